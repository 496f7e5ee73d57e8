"""Which declarations a change leaves alone, along with all that they use. Their formulas need be made only once."""

from typing import Any

from ....compiler.checking.names import Entity
from ....compiler.pipeline import Analysis
from ....compiler.terms import forms
from ....compiler.terms.steps import Routine
from ...substance import binding_of


def untouched(old: Analysis, new: Analysis) -> frozenset[tuple[str, str]]:
    """The kind and the name of each."""
    before = {(each.kind, each.name): each for each in old.root.entities()}
    found: set[tuple[str, str]] = set()
    for entity in new.graph.order:
        twin, used = before.get((entity.kind, entity.name)), _used(entity)
        if twin and _used(twin) == used and found.issuperset(used) and _own(twin) == _own(entity):
            found.add((entity.kind, entity.name))
    return frozenset(found)


def unaffected(analysis: Analysis, mutated: Entity) -> frozenset[tuple[str, str]]:
    """The same for a mutant. A lineage is two declarations of one name."""
    affected: set[Entity] = set()
    for entity in analysis.graph.order:
        if entity.declaration is mutated.declaration or not affected.isdisjoint(entity.uses):
            affected.add(entity)
    return frozenset((each.kind, each.name) for each in analysis.graph.order if each not in affected)


def terms_of(routine: Routine) -> list[forms.Term]:
    parts: list[Any] = [routine.body, *(part for step in routine.steps() for part in vars(step).values())]
    return [term for part in parts if hasattr(part, "operands") for term in forms.walk(part)]


def schemas_of(entity: Entity) -> list[str]:
    terms = (term for routine in entity.routines for term in terms_of(routine))
    return [repr(term.rules) for term in terms if isinstance(term, forms.Schema)]


def _used(entity: Entity) -> list[tuple[str, str]]:
    """A machine's gates are beside it, and what they accept bears on a replay."""
    aside = entity.aside.uses if entity.aside and entity.kind == "machine" else ()
    return [(each.kind, each.name) for each in (*entity.uses, *aside)]


def _own(entity: Entity) -> object:
    """The same text can name another schema or, in another pack, another function."""
    outside = [
        repr(term.rules)
        if isinstance(term, forms.Schema)
        else term.reader
        if isinstance(term, forms.ReaderCall)
        else term.function
        for routine in (*entity.routines, *(entity.aside.routines if entity.aside else ()))
        for term in terms_of(routine)
        if isinstance(term, forms.Schema | forms.LibraryCall | forms.ReaderCall)
    ]
    return entity.declaration, binding_of(entity), entity.type, outside
