"""What a policy's names stand for: on all the evidence, on what is attested, and in the trials between the two."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ....compiler.checking.names import Entity
from ....compiler.pipeline import Analysis
from ....compiler.terms import forms
from ....ledger.reader import read_ledger
from ....model.types import Type
from ....runtime.plan import InputPlan, LineagePlan, ModesPlan, ParamPlan, ValuePlan
from ..formulas import BOOL, DATA, FALSE, NULL, TEXT, TIME, TRUE, Node, constant, root, same
from . import lineages
from .expressions import Expressions
from .lists import literal
from .machines import Machines
from .results import Result, Unmodelled, after, either
from .statements import Faults, Statements
from .twins import terms_of
from .values import converted, fits, keeps_to_choices, nameless, viewed

FIRST, SECOND, TRIAL, BLANK = "first", "second", "trial", "blank"
_MODELLED: dict[type, str] = {
    ValuePlan: "compute",
    ParamPlan: "type default origin",
    InputPlan: "type accepts read default is_evidence sources is_claim typed_by_reader has_times origin",
    ModesPlan: "declared declared_site modes origin",
    LineagePlan: "describe pin fix shape codes origin",
}


def unknown_fields(plan: Any, modelled: str) -> tuple[tuple[str, Any], ...]:
    """Those that a plan has gained since it was modelled, where they are not at their default."""
    own = ((name, value) for name, value in plan._asdict().items() if name not in modelled.split())
    return tuple(each for each in own if each not in plan._field_defaults.items())


class Standing(NamedTuple):
    """Of an evidence input. If it `is_flat`, a cut leaves whole records of it, or nothing."""

    is_attested: Node
    is_partly_signed: Node
    is_believed: Node  # in the trial
    is_flat: bool

    @property
    def is_signed(self) -> Node:
        return self.is_attested | self.is_partly_signed


class Reading:
    """One policy as formulas. Its unknowns are those of `other`, the policy that it is compared with.

    With a `width`, every input is given by the caller and lists are short, so that an example can be read off.
    The inputs that are `emptied` are then empty lists.
    """

    def __init__(
        self,
        analysis: Analysis,
        other: Analysis | None = None,
        width: int = 0,
        forced: Mapping[int, bool | str] | None = None,
        emptied: frozenset[str] = frozenset(),
    ) -> None:
        self.emptied = emptied
        self.narrowed: dict[str, Reading] = {}  # machines that refuse all that they do in that other reading
        self._lender: tuple[Reading, frozenset[tuple[str, str]]] | None = None
        self.analysis, self.width, self.forced = analysis, width, forced or {}
        entities = list(analysis.root.entities())
        self.values = {each.name: each for each in entities if each.is_value}
        self.machines = {each.name: each for each in entities if each.kind == "machine"}
        self.members = {each.name: each for each in entities if each.kind in ("rule", "lineage", "gate")}
        entities += [each.aside for each in self.machines.values() if each.aside]  # They hold the facts.
        self.routines = {routine.name: routine for each in entities for routine in each.routines}
        self.on_evidence = {routine.name for each in entities if self.evidence(each) for routine in each.routines}
        self._others = {each.name: each for each in (other or analysis).root.entities() if each.is_value}
        self.first, self.second, self.trial, self.blank = (World(self, each) for each in (FIRST, SECOND, TRIAL, BLANK))
        self._terms: dict[Entity, list[forms.Term]] = {}
        self._keys: dict[str, Hashable] = {}

    def borrow(self, other: Reading, untouched: frozenset[tuple[str, str]]) -> None:
        """Take the formulas of these declarations from the other policy's reading."""
        if _name_of_base(self) == _name_of_base(other) and (
            (base := self.values.get(_name_of_base(self) or "")) is None or (base.kind, base.name) in untouched
        ):
            self._lender = other, untouched

    def lender(self, entity: Entity) -> Reading | None:
        return self._lender[0] if self._lender and (entity.kind, entity.name) in self._lender[1] else None

    def unknown(self, *key: Hashable, sort: str = BOOL) -> Node:
        return root(key, sort, self.width)

    def evidence(self, entity: Entity) -> frozenset[str]:
        return self.analysis.graph.evidence[entity]

    def counterpart(self, entity: Entity) -> Entity | None:
        """The other policy's input or param of this name."""
        found = self._others.get(entity.name)
        return found if found and type(found.plan) is type(entity.plan) else None

    def key(self, entity: Entity) -> Hashable:
        """Two inputs are the same unknown if they read the same, and no call can replace just one of them."""
        if entity.name not in self._keys:
            name = entity.name if self.counterpart(entity) else None
            if self.width:
                self._keys[entity.name] = name or self.file_of(entity) or entity.name
            else:
                self._keys[entity.name] = (name or self._rank(entity), self.source(entity))
        return self._keys[entity.name]

    def _rank(self, entity: Entity) -> int:
        """Inputs that were all renamed are matched in their order, since a host may give each its own value."""
        own = (each for each in self.values.values() if each.kind == "input" and not self.counterpart(each))
        return [each for each in own if each.declaration.source == entity.declaration.source].index(entity)

    def source(self, entity: Entity) -> tuple[Result, Hashable, Hashable]:
        """What an input reads. Where records can be signed, a copy of them is not as good as they are."""
        terms = forms.walk(self._source_term(entity)) if self.can_be_signed(entity) else ()
        copies = tuple(type(each).__name__ for each in terms if each.type.present.kind in ("list", "map", "record"))
        return self.first.expressions.call(entity.plan.read), copies, unknown_fields(entity.plan, _MODELLED[InputPlan])

    def file_of(self, entity: Entity) -> tuple[str, str | None] | None:
        """The path and the format, if the input is just a file that the policy names."""
        term = self._source_term(entity)
        if not isinstance(term, forms.ReaderCall) or term.reader.name != "file" or not _is_built_in(term):
            return None
        path, format, revision = (getattr(each, "value", ...) for each in term.arguments[:3])
        return (path, format) if isinstance(path, str) and revision is None and format is not ... else None

    def _source_term(self, entity: Entity) -> forms.Term:
        body = self.routines[entity.plan.read].body
        assert not isinstance(body, list)
        return body

    def can_be_signed(self, entity: Entity) -> bool:
        """A host's code may attest records, whatever it declares."""
        if self.width or not self.evidence(entity):
            return False
        return any(
            (isinstance(each, forms.ReaderCall) and (each.traits.claims or not _is_built_in(each)))
            or (isinstance(each, forms.LibraryCall) and each.is_hosted and each.function.takes_project)
            for each in self.terms_reached(entity)
        )

    def terms_reached(self, entity: Entity) -> list[forms.Term]:
        """The calls to outside code, and the tests of types, in all that it uses."""
        if entity not in self._terms:
            own = (term for routine in entity.routines for term in terms_of(routine))
            below = (term for used in entity.uses for term in self.terms_reached(used))
            self._terms[entity] = list(dict.fromkeys([*filter(_is_notable, own), *below]))
        return self._terms[entity]

    def is_computed(self, entity: Entity) -> bool:
        """An example leaves such an input to its `from`."""
        return bool(self.width) and not entity.readers and not entity.plan.is_evidence

    def standing(self, entity: Entity) -> Standing:
        key, term = self.key(entity), self._source_term(entity)
        is_whole = ~self.is_absent(entity) & ~self.first.value(entity.name).fails
        is_attested = is_whole & self.unknown("attested", key)
        is_ledger = isinstance(term, forms.ReaderCall) and term.reader.target is read_ledger
        is_flat = bool(self.width) or (
            self.evidence(entity) == {entity.name}
            and (is_ledger or not self.can_be_signed(entity))
            and not unknown_fields(entity.plan, _MODELLED[InputPlan])
        )
        is_partly = ~self.is_absent(entity) & self.unknown("signed", key) if self.can_be_signed(entity) else FALSE
        return Standing(is_attested, is_partly, self.unknown("believed", key), is_flat)

    def is_absent(self, entity: Entity) -> Node:
        return self.unknown("absent", self.key(entity)) if entity.readers or not self.width else FALSE

    def is_valid(self, value: Node, entity: Entity, *key: Hashable) -> Node:
        """A type is spelt out only if the two policies differ in it."""
        type: Type = entity.plan.type
        other = self.counterpart(entity)
        if other and nameless(other.plan.type) != nameless(type):
            return fits(value, type)
        return (self.unknown("valid", *key, nameless(type)) if key else TRUE) & keeps_to_choices(value, type)

    def has_wrong_modes(self, entity: Entity) -> bool:
        """Whether it reads a declared mode that may fit only on somebody's word."""
        reached = self.analysis.graph.reach(entity)
        return any(each.kind == "mode" and each.plan.declared and self.evidence(each) for each in reached)


class World:
    def __init__(self, reading: Reading, kind: str) -> None:
        self._reading, self.kind = reading, kind
        self.width, self.forced = reading.width, reading.forced
        self.expressions = Expressions(self, reading.routines)
        self.faults: dict[str, Faults] = {}  # of the rules that have been spelt out
        self._values: dict[str, Result] = {}
        self._wrong_modes: dict[str, Node] = {}

    def twin_in(self, reading: Reading) -> World:
        return {FIRST: reading.first, SECOND: reading.second, TRIAL: reading.trial, BLANK: reading.blank}[self.kind]

    def statements(self, owner: Entity) -> Statements:
        return Statements(self.expressions, self._replayed, lambda: self._base, self._reading.evidence(owner))

    def caller_of(self, code: str) -> Expressions:
        """A function that reads no evidence means the same in every evaluation."""
        return (self if code in self._reading.on_evidence else self._reading.first).expressions

    def now(self) -> Result:
        return Result(self._reading.unknown("now", sort=TIME))

    def value(self, name: str) -> Result:
        if name not in self._values:
            entity = self._reading.values[name]
            if entity.kind == "value" and (lender := self._reading.lender(entity)):
                self._values[name] = self.twin_in(lender).value(name)
            elif self._reading.evidence(entity):
                self._values[name] = self._computed(entity)
            elif self.kind != FIRST:
                self._values[name] = self._reading.first.value(name)
            else:
                # Fewer records cannot explain an error in what rests on no evidence.
                value, fails, _ = self._computed(entity)
                self._values[name] = Result(value, fails, fails)
        return self._values[name]

    def is_wrong(self, mode: str) -> Node:
        """Whether the declared mode is unknown or does not fit."""
        self.value(mode)
        return self._wrong_modes[mode] if mode in self._wrong_modes else self._reading.first.is_wrong(mode)

    @cached_property
    def _base(self) -> Node:
        chosen = _name_of_base(self._reading)
        return NULL if chosen is None else literal(*self.value(chosen)[:2])

    def _computed(self, entity: Entity) -> Result:
        plan, call = entity.plan, self.expressions.call
        if isinstance(plan, InputPlan):
            return self._input(entity)
        if type(plan) not in _MODELLED or unknown_fields(plan, _MODELLED[type(plan)]):
            raise Unmodelled(f"the declaration of `{entity.name}`")
        if isinstance(plan, ValuePlan):
            return call(plan.compute)
        if isinstance(plan, ParamPlan):
            return self._param(entity, plan)
        if isinstance(plan, ModesPlan):
            return self._mode(entity, plan)
        described = call(plan.describe)
        return after([described], lineages.lineage_of(described.value, bool(self._reading.evidence(entity))))

    def _param(self, entity: Entity, plan: ParamPlan) -> Result:
        reading = self._reading
        default = self.expressions.call(plan.default) if plan.default else Result(NULL, TRUE)
        # A call that both policies take cannot set a param that only one has. But `ci` sets each `base` that it finds.
        if plan.default and not reading.counterpart(entity) and entity.name.rpartition(".")[2] != "base":
            return default
        value = reading.unknown("param", entity.name, sort=DATA)
        given = Result(converted(value, plan.type, "revive"), ~reading.is_valid(value, entity))
        return either(reading.unknown("given", entity.name), given, default)

    def _mode(self, entity: Entity, plan: ModesPlan) -> Result:
        tests = [(constant(name), self.expressions.call(code) if code else Result(TRUE)) for name, code in plan.modes]
        lightest = Result(tests[-1][0], TRUE)
        for name, test in reversed(tests):
            lightest = after([test], either(viewed(test.value, BOOL), Result(name), lightest))
        if plan.declared is None:
            return lightest
        if any(
            each.kind == "mode" and each.plan.declared for each in self._reading.analysis.graph.reach(entity) - {entity}
        ):
            raise Unmodelled("a declared mode that rests on another")
        declared, own = self.expressions.call(plan.declared), Result(FALSE)
        for name, test in tests:
            own = either(same(viewed(declared.value, TEXT), name), test, own)
        result = after([declared, own], Result(declared.value))
        is_wrong = self._wrong_modes[entity.name] = ~result.fails & ~viewed(own.value, BOOL)
        if self.kind in (TRIAL, BLANK):
            return either(is_wrong, lightest, result)
        return result._replace(fails=result.fails | is_wrong)

    def _input(self, entity: Entity) -> Result:
        reading, plan = self._reading, entity.plan
        if entity.name in reading.emptied:
            return Result(literal())
        if reading.is_computed(entity):
            source = self.expressions.call(plan.read)
            body = reading.routines[plan.read].body
            is_checked = not isinstance(body, list) and nameless(body.type) != nameless(plan.type)
            is_invalid = ~fits(source.value, plan.type) if is_checked else FALSE
            return after([source], Result(converted(source.value, plan.type, "revive"), is_invalid))
        key = reading.key(entity)
        default = self.expressions.call(plan.default) if plan.default else Result(NULL, TRUE)
        if self.kind != FIRST:
            return self._evidence(entity, default)
        raw = reading.unknown("input", key, sort=DATA)
        is_unreadable = FALSE if self.width else reading.unknown("unreadable", key)
        present = Result(converted(raw, plan.type, "revive"), ~reading.is_valid(raw, entity, key))
        return after([Result(NULL, is_unreadable)], either(reading.is_absent(entity), default, present))

    def _evidence(self, entity: Entity, default: Result) -> Result:
        reading, plan, key = self._reading, entity.plan, self._reading.key(entity)
        first, standing = reading.first.value(entity.name), reading.standing(entity)
        is_plain = plan.default or plan.type.kind == "list"
        if not standing.is_flat or (self.kind != SECOND and not is_plain):
            sources = (reading.values[name] for name in sorted(reading.evidence(entity) - {entity.name}))
            behind = tuple((reading.key(each), self.value(each.name)) for each in sources)
            claims = (plan.is_evidence, entity.reads_project, self._claims_more(entity))
            own = (
                self.kind,
                key,
                first,
                default,
                nameless(plan.type),
                self.expressions.call(plan.read),
                behind,
                claims,
            )
            fails = reading.unknown("fails", own)
            value = root(own, DATA, self.width, is_cut=reading.can_be_signed(entity))
            return Result(value, fails, fails & reading.unknown("breaks", own))
        silent = default if plan.default else Result(literal())
        if self.kind == BLANK:
            return silent
        raw = reading.unknown("cut", key, sort=DATA)
        cut = Result(converted(raw, plan.type, "revive"), ~keeps_to_choices(raw, plan.type))
        is_absent, is_unreadable = reading.is_absent(entity), reading.unknown("unreadable", key)
        if self.kind == SECOND:
            # A fault in evidence is a breakdown, since one bad record must not hide the rest. Its absence is not.
            is_faulty = ~is_absent | (reading.unknown("default breaks", default) if plan.default else FALSE)
            if not self.width:
                is_faulty = (is_unreadable & reading.unknown("breaks", key)) | (~is_unreadable & is_faulty)
            kept = after(
                [first._replace(breaks=first.fails & is_faulty)],
                either(standing.is_partly_signed, cut, Result(first.value, TRUE)),
            )
        else:
            faulty = Result(NULL, *(reading.unknown(each, key, first.fails) for each in ("cut fails", "cut breaks")))
            cut = after([either(first.fails, faulty._replace(breaks=faulty.fails & faulty.breaks), Result(NULL))], cut)
            believed = first._replace(breaks=first.fails & reading.unknown("word breaks", key, first.fails))
            kept = either(standing.is_believed, believed, either(standing.is_partly_signed, cut, silent))
        return either(standing.is_attested, Result(first.value), kept)

    def _claims_more(self, entity: Entity) -> bool:
        """Whether it draws on something besides other evidence, and so is a claim of its own."""
        graph = self._reading.analysis.graph
        sources = {self._reading.values[name] for name in self._reading.evidence(entity)} - {entity}
        return any(
            each.kind == "input" or each.reads_project for each in graph.reach(entity, avoiding=sources) - {entity}
        )

    def machines(self, name: str) -> Machines:
        return Machines(self._reading.machines, self.statements(self._reading.machines[name]))

    def _replayed(self, name: str) -> tuple[Node, Node | None]:
        """The machine, and the other policy's if this one is known only to refuse more."""
        own, other = self.machines(name).replayed(name), self._reading.narrowed.get(name)
        wider = self.twin_in(other).machines(name).replayed(name) if other else None
        return own, None if wider is own else wider


def _name_of_base(reading: Reading) -> str | None:
    names = [name for name in reading.values if name.rpartition(".")[2] == "base"]
    return min(names, key=lambda name: (name.count("."), name), default=None)


def _is_built_in(call: forms.ReaderCall) -> bool:
    return getattr(call.reader.target, "__module__", "").startswith(__name__.partition(".")[0] + ".")


def _is_notable(term: forms.Term) -> bool:
    return isinstance(term, forms.ReaderCall | forms.IsOfType) or (
        isinstance(term, forms.LibraryCall) and term.is_hosted
    )
