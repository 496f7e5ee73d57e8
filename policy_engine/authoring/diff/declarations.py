"""Compares what one gate reaches in two policies."""

from collections.abc import Iterator
from itertools import product
from typing import assert_never

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from ...compiler.terms.forms import Schema, Term, walk
from ...compiler.terms.steps import Assert, Bind, Branch, Each, Routine
from ...model.grades import GRADES, PROVISIONAL
from ...runtime.plan import Link
from ...syntax import tree
from ..logic.implication import implies
from ..substance import binding_of, has_want, module_of_value, names_in, signature, substantial_reach
from .changes import REVIEW, STRICTER, WEAKER, Change, change, unproven
from .statements import BRINGS_A_WANT, HIDES_FAILURE, Statements

_MEMBERS = ("rule", "lineage", "gate")
_NOUNS = {"links": "lineage", "mode": "choice of"}


class Comparison:
    def __init__(self, old: Analysis, new: Analysis, old_top: Entity, new_top: Entity) -> None:
        self._reached = [
            {(each.kind, each.name): each for each in substantial_reach([top])} for top in (old_top, new_top)
        ]
        self._members = {each.name: each for each in self._reached[0].values() if each.kind in _MEMBERS}
        links = [link for member in self._members.values() for link in member.plan.links]
        self._dropped = {name for link in links for name in link.without}
        self._advisory = self._below([link for link in links if link.warns])
        takes_words = new_top.kind == "machine" or new_top.plan.accepts == PROVISIONAL
        self._weighed_twice: set[str] = set()
        if takes_words and any(old.graph.evidence[each] for each in self._members.values()):
            self._weighed_twice = self._below([link for link in links if link.when])
            self._weighed_twice |= {name for name, each in self._members.items() if old.graph.evidence[each]}
        rules = (self._members[name] for name in self._weighed_twice)
        self._needed = self._below([link for rule in rules if rule.kind != "gate" for link in rule.plan.links])
        self._modes = [analysis.graph.reported_modes for analysis in (old, new)]

    def changes(self) -> Iterator[Change]:
        """What only one side reaches shows as a change in whatever uses it."""
        before, after = self._reached
        for key, new in after.items():
            # A lineage's rule reaches its links, and the two have one declaration.
            if (old := before.get(key)) is None or (
                new.kind == "links" and ("lineage", new.name) in after.keys() & before
            ):
                continue
            doubt = None
            if new.kind in _MEMBERS and new.name in self._advisory:
                doubt = "which, under `as warn`, could skip a statement whose error closed the gate"
            elif (new.kind in _MEMBERS and new.name in self._needed) or (
                new.kind == "input" and self._weighed_twice and not new.plan.is_evidence
            ):
                doubt = HIDES_FAILURE
            name = f"{_NOUNS.get(new.kind, new.kind)} {new.name}"
            yield from (unproven(found, doubt)._replace(declaration=name) for found in self._entity(old, new))

    def _below(self, links: list[Link]) -> set[str]:
        reached = substantial_reach([self._members[link.name] for link in links])
        return {each.name for each in reached if each.kind in _MEMBERS}

    def _entity(self, old: Entity, new: Entity) -> Iterator[Change]:
        before, after = old.declaration, new.declaration
        yield from _meanings(old, new)
        if signature(binding_of(old)) != signature(binding_of(new)):
            yield change(
                REVIEW, "the import gives it another value", binding_of(old) or before, binding_of(new) or after
            )
        if new.kind == "gate":
            yield from self._gate(old, new)
        elif signature(before) == signature(after):
            return
        elif new.kind == "rule":
            yield from self._rule(old, new)
        elif new.kind == "input":
            yield from _input(before, after)
        else:
            yield change(REVIEW, "its definition is changed", before, after)

    def _rule(self, old: Entity, new: Entity) -> Iterator[Change]:
        before, after = old.declaration, new.declaration
        is_weighed_twice = old.name in self._weighed_twice
        for need in (each for each in before.needs if each not in after.needs):
            yield change(WEAKER, f"it no longer needs `{need.text}`", need, None)
        for need in (each for each in after.needs if each not in before.needs):
            doubt = HIDES_FAILURE if is_weighed_twice else _want_behind(need, new)
            yield unproven(change(STRICTER, f"it now needs `{need.text}`", None, need), doubt)
        for found in Statements(is_weighed_twice, names_in(before)).compare(before.body, after.body):
            yield unproven(found, "but the policy has an `all` of its own" if old.module.find("value", "all") else None)

    def _gate(self, old: Entity, new: Entity) -> Iterator[Change]:
        before, after = old.declaration, new.declaration
        if old.plan.accepts != new.plan.accepts:
            effect = STRICTER if new.plan.accepts > old.plan.accepts else WEAKER
            yield change(effect, f"it now accepts {GRADES[new.plan.accepts]}", before.name, after.name)
        modes = [{each.name for each in side.get(gate, ())} for side, gate in zip(self._modes, (old, new), strict=True)]
        if modes[0] - modes[1]:
            yield change(
                REVIEW, "its reports no longer read the declared mode, which checked it", before.name, after.name
            )
        always_applies = any(not (each.when or each.warns or each.name in self._dropped) for each in old.plan.links)
        doubt = None if always_applies else "which opens the gate where it was closed because no rule applied"
        kept = set(map(signature, before.members)) & set(map(signature, after.members))
        added = [each for each in after.members if signature(each) not in kept]
        for gone in (each for each in before.members if signature(each) not in kept):
            if (successor := next((each for each in added if each.name == gone.name), None)) is None:
                yield change(WEAKER, f"`{gone.name.text}` is no longer a member", gone, None)
            else:
                added.remove(successor)
                yield from (unproven(found, doubt) for found in _member(gone, successor))
        for member in added:
            found = change(STRICTER, f"`{member.name.text}` is a new member", None, member)
            yield unproven(found, doubt or _want_behind(member.name, new))


def _want_behind(name: tree.Name, owner: Entity) -> str | None:
    member = owner.module.find("member", name.text)
    reached = substantial_reach([member] if member else [])
    return BRINGS_A_WANT if any(has_want(each.declaration) for each in reached) else None


def _member(old: tree.Member, new: tree.Member) -> Iterator[Change]:
    name = new.name.text
    if (old.grade is None) != (new.grade is None):
        yield change(
            WEAKER if new.grade else STRICTER, f"`{name}` {'now only warns' if new.grade else 'now counts'}", old, new
        )
    for each in (each for each in new.without if each not in old.without):
        yield change(WEAKER, f"`{name}` is taken without `{each.text}`", old, new)
    for each in (each for each in old.without if each not in new.without):
        yield change(
            REVIEW, f"`{name}` is taken with `{each.text}`, which could be its only rule that applies", old, new
        )
    if old.when and not new.when:
        yield change(
            REVIEW, f"`{name}` always applies, and what its `when` read can no longer close the gate", old, new
        )
    elif new.when and old.when != new.when:
        is_rarer = old.when is None or implies(new.when, old.when)
        yield change(
            WEAKER if is_rarer else REVIEW,
            f"`{name}` applies {'less often' if is_rarer else 'at other times'}",
            old,
            new,
        )


def _input(old: tree.Input, new: tree.Input) -> Iterator[Change]:
    if old.kind != new.kind:
        is_promoted = new.kind == "artifact"
        yield change(WEAKER if is_promoted else REVIEW, f"it was {old.kind}, and is now {new.kind}", old, new)
    if old.default and not new.default:
        yield change(STRICTER, "it no longer has a default", old, new)
    elif old.default != new.default:
        yield change(REVIEW if old.default else WEAKER, f"it has {'another' if old.default else 'a'} default", old, new)
    for what, differs in (("type", old.type != new.type), ("source", old.source != new.source)):
        yield from [change(REVIEW, f"its {what} is changed", old, new)] if differs else []


def _meanings(old: Entity, new: Entity) -> Iterator[Change]:
    """The same text can mean something else: a new function hides a built-in one, or a schema file differs."""
    for name, space in product(sorted(_names(old) & _names(new)), ("value", "member")):
        meant = [_home(each, space, name) for each in (old, new)]
        kinds = [each and each.kind for each in meant]
        if kinds[0] != kinds[1] and (meant[0] in old.uses or meant[1] in new.uses):
            yield change(REVIEW, f"`{name}` now names something else", old.declaration, new.declaration)
    if "conforms" in _names(old) and not _schemas(old) <= _schemas(new):
        yield change(REVIEW, "a schema that it names is changed", old.declaration, new.declaration)


def _names(entity: Entity) -> set[str]:
    return names_in(binding_of(entity) or entity.declaration)


def _home(entity: Entity, space: str, name: str) -> Entity | None:
    return module_of_value(entity).find(space, name)


def _schemas(entity: Entity) -> set[str]:
    terms = (term for routine in entity.routines for top in _deciding_terms(routine) for term in walk(top))
    return {repr(term.rules) for term in terms if isinstance(term, Schema)}


def _deciding_terms(routine: Routine) -> Iterator[Term]:
    if not isinstance(routine.body, list):
        yield routine.body
    for step in routine.steps():
        match step:
            case Assert():
                yield from filter(None, (step.condition, step.want))
            case Branch():
                yield step.condition
            case Bind():
                yield step.value
            case Each():
                yield from filter(None, (step.source, step.filter))
            case _:
                assert_never(step)
