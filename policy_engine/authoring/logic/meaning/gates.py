"""When a gate is open. This follows `runtime/grading/`, and asks of each grade only whether it reaches a bar.

There is one trial here, which stands for any of those that the search for a hidden failure makes. A gate is open if it
is open whichever that is, so what is proven for each holds of the engine.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from ....compiler.checking.names import Entity
from ....compiler.terms.forms import IsOfType
from ....model.grades import FAILED, PROVISIONAL, VERIFIED, WARN
from ....runtime.evaluation.notes import ENGINE_CODES
from ....runtime.plan import Link, MemberPlan
from ...substance import has_want
from ..formulas import BOOL, FALSE, ONE, TRUE, ZERO, Node, all_of, any_of, constant, implies, same
from . import lineages
from .library import indexed
from .lists import Item, total
from .results import Result, Unmodelled
from .statements import (
    BINDING,
    BREAKDOWN,
    ERROR,
    LOOSE,
    WANT,
    Fault,
    Faults,
    errors_of,
    failures,
    falls_below,
    for_each,
    merged,
    only_if,
)
from .values import viewed
from .worlds import Reading, Standing, World, unknown_fields

_MEMBER_FIELDS = (
    "name kind title links evidence origin body accepts reports params reported_modes sees_tool_call awaits_people "
    "has_waivable replays description link"
)
_LINK_FIELDS = "name origin without when warns code"
_ANY_FAULT = [
    Fault(BREAKDOWN),
    *(Fault(ERROR, grade) for grade in (*range(VERIFIED), WARN)),
    *(Fault(kind, grade, (), own) for kind in (BINDING, LOOSE) for grade in range(VERIFIED) for own in (False, True)),
]
Method = TypeVar("Method", bound=Callable[..., Any])


def _remembered(method: Method) -> Method:
    @wraps(method)
    def once(self: "Gates", *arguments: Hashable) -> Any:
        if (key := (method, *arguments)) not in self.known:
            self.known[key] = method(self, *arguments)
        return self.known[key]

    return cast(Method, once)


class Use(NamedTuple):
    """A member, with what the gates above have said of it."""

    name: str
    without: frozenset[str] = frozenset()
    warns: bool = False


class Gates:
    """`changed` has a mutant's plans, in place of the policy's own.

    The rules that are `opaque` are not spelt out. They may find anything, and find the same in both policies.
    """

    def __init__(
        self, reading: Reading, changed: Mapping[str, Any] | None = None, opaque: frozenset[str] = frozenset()
    ) -> None:
        self.reading, self._changed, self.opaque = reading, changed or {}, opaque
        self.known: dict[Hashable, Any] = {}

    def is_open(self, name: str, bar: int = PROVISIONAL) -> Node:
        """Whether it reaches the bar, and a gate what it accepts too."""
        top = Use(name)
        return self._first(top, bar) & self._stands(top, bar, name)

    def holds_at_first(self, name: str) -> Node:
        return self._first(Use(name), PROVISIONAL)

    def applies(self, member: str, gate: str) -> Node:
        """Whether the gate's verdict lists the member."""
        return any_of(when for use, when in self._reached(Use(gate), TRUE) if use.name == member)

    def wanting(self, gate: str) -> dict[Use, Node]:
        """For each of the gate's rules that has a want, when it is run."""
        members = self.reading.members
        return {
            use: applies & ~self._is_held_back(use.name)
            for use, applies in self._reached(Use(gate), TRUE)
            if has_want(members[use.name].declaration)
        }

    def wants(self, wanting: Mapping[Use, Node]) -> Faults:
        """When those rules have each want, with the grade of its finding."""
        found = []
        for use, is_run in wanting.items():
            for fault, when in self.own_faults(use.name, self.reading.first).items():
                if fault.kind == WANT:
                    found.append({fault._replace(grade=WARN) if use.warns else fault: is_run & when})
        return merged(*found)

    def _reached(self, top: Use, applies: Node) -> Iterator[tuple[Use, Node]]:
        order: dict[Use, None] = {}

        def visit(use: Use) -> None:
            if use not in order:
                for _, part in self._parts(use):
                    visit(part)
                order[use] = None

        visit(top)
        when = {top: applies}
        for use in reversed(order):
            if (own := when.get(use, FALSE)) is not FALSE:
                yield use, own
                for link, part in self._parts(use):
                    test = self._when(link, self.reading.first)
                    when[part] = when.get(part, FALSE) | (own & ~test.fails & test.value)

    def faults(self, name: str, world: World) -> Faults:
        """Of a rule's or a lineage's own body."""
        world = world if self._evidence(name) else self.reading.first
        if name in self.opaque:
            return {each: self.reading.unknown("finds", name, world.kind, each) for each in _ANY_FAULT}
        return self.own_faults(name, world)

    def own_faults(self, name: str, world: World) -> Faults:
        """Spelt out, even if the rule is opaque."""
        if lender := self.reading.lender(self.reading.members[name]):
            return Gates(lender).own_faults(name, world.twin_in(lender))
        if name not in world.faults:
            world.faults[name] = self._spelt_out(name, world)
        return world.faults[name]

    def _spelt_out(self, name: str, world: World) -> Faults:
        entity, plan = self.reading.members[name], self._plan(name)
        statements = world.statements(entity)
        if plan.body is not None:
            steps = self.reading.routines[plan.body].body
            assert isinstance(steps, list)
            return statements.block(steps, {})
        links, lineage = self._changed.get(f"links {name}", self.reading.values[name].plan), world.value(name)
        if not ENGINE_CODES.isdisjoint(links.codes.values()):
            raise Unmodelled("a lineage with one of the engine's codes")
        found = {Fault(LOOSE, FAILED): lineages.is_misshapen(lineage.value, links.shape)}
        if links.pin is not None:
            pins = self.reading.routines[links.pin]

            def pinned(pair: Node) -> Faults:
                assert isinstance(pins.body, list)
                records = (indexed(pair, each).value for each in (ZERO, constant(-1)))
                return statements.block(pins.body, dict(zip(pins.parameters, records, strict=True)))

            found = merged(found, for_each(lineages.links_of(lineage.value), pinned))
        return merged(errors_of(lineage), only_if(~lineage.fails, found))

    @_remembered
    def _plan(self, name: str) -> MemberPlan:
        plan: MemberPlan = self._changed.get(name, self.reading.members[name].plan)
        if unknown_fields(plan, _MEMBER_FIELDS) or any(
            unknown_fields(link, _LINK_FIELDS) or link.code in ENGINE_CODES for link in plan.links
        ):
            raise Unmodelled(f"the declaration of `{name}`")
        return plan

    def _evidence(self, name: str) -> frozenset[str]:
        return self.reading.evidence(self.reading.members[name])

    def _parts(self, use: Use) -> list[tuple[Link, Use]]:
        plan = self._plan(use.name)
        without = use.without if plan.kind == "gate" else frozenset()
        return [
            (
                link,
                Use(
                    link.name,
                    without | link.without if self._is_gate(link.name) else frozenset(),
                    use.warns or link.warns,
                ),
            )
            for link in plan.links
            if link.name not in without
        ]

    def _is_gate(self, name: str) -> bool:
        return self._plan(name).kind == "gate"

    def _when(self, link: Link, world: World) -> Result:
        if link.when is None:
            return Result(TRUE)
        test = world.expressions.call(link.when)
        return test._replace(value=viewed(test.value, BOOL))

    def _declared_modes(self, name: str) -> list[Entity]:
        modes = self.reading.analysis.graph.reported_modes.get(self.reading.members[name], [])
        return sorted(modes, key=lambda each: each.name)

    def _gate(self, use: Use, world: World, reaches: Callable[[Use], Node]) -> Node:
        tests = [(link, part, self._when(link, world)) for link, part in self._parts(use)]
        return all_of(
            [
                *(
                    ~test.fails & implies(test.value, reaches(part))
                    for _, part, test in tests
                    if test.value is not FALSE
                ),
                *(~test.fails for _, _, test in tests),
                any_of(test.value for link, _, test in tests if not link.warns),
                *(~world.is_wrong(mode.name) for mode in self._declared_modes(use.name)),
            ]
        )

    # The first evaluation

    @_remembered
    def _first(self, use: Use, bar: int) -> Node:
        bar = max(bar, self._plan(use.name).accepts)
        if self._is_gate(use.name):
            return self._gate(use, self.reading.first, lambda part: self._first(part, bar))
        own = ~falls_below(self.faults(use.name, self.reading.first), bar, use.warns)
        needs = all_of(self._first(part, bar) for _, part in self._parts(use))
        return needs & (implies(~self._is_held_back(use.name), own) if use.warns else own)

    def _is_held_back(self, name: str) -> Node:
        return any_of(~self._first(part, PROVISIONAL) for _, part in self._parts(Use(name)))

    # The second evaluation. `top` is the gate that is being checked.

    @_remembered
    def _stands(self, use: Use, bar: int, top: str) -> Node:
        """Given that it applied and reached the bar the first time, whether it still does when the two are weighed."""
        if not self._evidence(use.name):
            return TRUE
        bar, parts = max(bar, self._plan(use.name).accepts), []
        for link, part in self._parts(use):
            first, second = self._when(link, self.reading.first), self._when(link, self.reading.second)
            if first.value is not FALSE:
                applies_again = ~second.fails & second.value if bar == VERIFIED and first[:2] != second[:2] else TRUE
                parts.append(implies(first.value, self._stands(part, bar, top) & applies_again))
            if first[:2] != second[:2]:
                parts.append(first.value | ~self._link_is_refuted(link, part, top))
        if bar == VERIFIED:
            parts.append(self._second(use, bar, top))
        if not self._is_gate(use.name):
            parts.append(implies(self._runs_again(use, top), ~self._refutation(use)))
        return all_of(parts)

    @_remembered
    def _second(self, use: Use, bar: int, top: str) -> Node:
        if not self._evidence(use.name):
            return self._first(use, bar)
        bar = max(bar, self._plan(use.name).accepts)
        if self._is_gate(use.name):
            return self._gate(use, self.reading.second, lambda part: self._second(part, bar, top))
        own = ~falls_below(self.faults(use.name, self.reading.second), bar, use.warns) & ~self._hidden(use)
        needs = all_of(self._second(part, bar, top) for _, part in self._parts(use))
        return needs & (implies(self._runs_again(use, top), own) if use.warns else own)

    def _runs_again(self, use: Use, top: str, *, was_reached: bool | None = None) -> Node:
        """Whether a rule's needs let it run the second time."""
        parts = [part for _, part in self._parts(Use(use.name))]
        if not use.warns and was_reached is None:
            return TRUE  # or else it has closed the gate the first time
        on_evidence = tuple(self._second(part, PROVISIONAL, top) for part in parts if self._evidence(part.name))
        is_unmet = self.reading.unknown("unmet", on_evidence) if on_evidence else FALSE
        is_held = self._is_held_back(use.name) & self.applies(use.name, top) & is_unmet
        return ~is_held & all_of(self._first(part, PROVISIONAL) for part in parts if not self._evidence(part.name))

    def _refutation(self, use: Use) -> Node:
        faults = self.faults(use.name, self.reading.second)
        return any_of(
            [faults.get(Fault(BREAKDOWN), FALSE), *failures(faults, BINDING, use.warns).values(), self._hidden(use)]
        )

    def _link_is_refuted(self, link: Link, use: Use, top: str) -> Node:
        """Of a member that was skipped the first time, whether the second finds a failure in it."""
        reading, test = self.reading, self._when(link, self.reading.second)
        inside = self._is_refuted(use, top)
        if test.fails is FALSE:
            return test.value & inside
        owner = next(
            each for each in reading.members.values() if any(link is own for own in self._plan(each.name).links)
        )
        behind = (reading.values[name] for name in sorted(link.origin.inputs) if name in self._evidence(owner.name))
        keys = tuple((reading.key(each), reading.standing(each)) for each in behind)
        may_apply = reading.unknown("may apply", self._when(link, reading.trial), test, keys)
        undecided = test.breaks | self._loose_error(test.fails, owner, use, top) | (may_apply & inside)
        return (test.fails & undecided) | (~test.fails & test.value & inside)

    @_remembered
    def _is_refuted(self, use: Use, top: str) -> Node:
        reading, entity = self.reading, self.reading.members[use.name]
        found = [self._link_is_refuted(link, part, top) for link, part in self._parts(use)]
        if self._is_gate(use.name):
            for mode in self._declared_modes(use.name):
                is_wrong = reading.second.is_wrong(mode.name)
                found.append(is_wrong & self._is_uncut(use, top) if reading.evidence(mode) else is_wrong)
            return any_of(found)
        faults = self.faults(use.name, reading.second)
        loose = any_of(failures(faults, LOOSE, use.warns).values()) & self._is_uncut(use, top)
        errors = self._loose_error(falls_below(faults, FAILED, True), entity, use, top)
        return any_of(
            [*found, self._runs_again(use, top, was_reached=False) & (self._refutation(use) | loose | errors)]
        )

    def _loose_error(self, fails: Node, reader: Entity, use: Use, top: str) -> Node:
        """A wrong mode, or ill-typed data that is found in evidence, is `failed` and yet no breakdown."""
        inputs = (self.reading.values[name] for name in self._evidence(reader.name))
        has_claims = any(isinstance(each, IsOfType) and each.claim for each in self.reading.terms_reached(reader))
        is_flat = all(self.reading.standing(each).is_flat for each in inputs)
        if is_flat and not has_claims and not self.reading.has_wrong_modes(reader):
            return FALSE
        return fails & self.reading.unknown("is failed", self._own_label()) & self._is_uncut(use, top)

    def _is_uncut(self, use: Use, top: str) -> Node:
        """Whether none of its evidence is both unattested and read, by any rule."""
        return self.reading.unknown("uncut", use.name, self._own_label()) if self._evidence(use.name) else TRUE

    def _own_label(self) -> Hashable:
        """Names an unknown that depends on the whole policy, and so is not the other policy's."""
        return self.reading.analysis.sources.sha256, repr(sorted(self._changed)), bool(self.reading.forced)

    @_remembered
    def _hidden(self, use: Use) -> Node:
        """Whether the trial finds a failure that somebody's word kept the second evaluation from reaching."""
        reading, entity = self.reading, self.reading.members[use.name]
        if use.name in self.opaque:
            return reading.unknown("hides", use.name, use.warns)
        evidence = (reading.values[name] for name in sorted(self._evidence(use.name)))
        inputs = {each.name: reading.standing(each) for each in evidence if not reading.is_computed(each)}
        is_flat = all(each.is_flat for each in inputs.values())
        if (
            entity.kind != "rule"
            or not inputs
            or (is_flat and len(inputs) == 1 and not reading.has_wrong_modes(entity))
        ):
            return FALSE
        if reading.emptied:
            return FALSE  # A first look for an example in a large policy may leave this to the engine.
        faults = self.faults(use.name, reading.trial)
        needs_no_word = ~falls_below(self.faults(use.name, reading.blank), PROVISIONAL)
        failing = failures(faults, BINDING, use.warns)
        plans = [reading.values[name].plan for name in inputs]
        is_exact = (
            is_flat
            and not reading.has_wrong_modes(entity)
            and all(each.default or each.type.kind == "list" for each in plans)
        )

        def counts(reads: tuple[str, ...] | None, what: str) -> Node:
            own = [
                (reading.key(reading.values[name]), reading.blank.value(name), name in (reads or ())) for name in inputs
            ]
            return reading.unknown(what, tuple(sorted(own, key=repr)), reads is None)

        found = []
        for fault, when in failing.items():
            if is_exact:
                found.append(when & self._counts(inputs, fault.reads, needs_no_word))
            else:
                found.append(when & (counts(fault.reads, "counts") | (counts(fault.reads, "unclear") & needs_no_word)))
        is_tried = self._counts(inputs, None, TRUE) if is_exact else counts(None, "tried")
        found.append(faults.get(Fault(BREAKDOWN), FALSE) & is_tried)
        if not is_flat:
            return any_of(found)
        return (
            any_of(found)
            & any_of(each.is_signed for each in inputs.values())
            & ~all_of(each.is_attested for each in inputs.values())
        )

    def _counts(self, inputs: Mapping[str, Standing], reads: tuple[str, ...] | None, needs_no_word: Node) -> Node:
        """Whether the trial is one that is made, and a failure in it counts. With no `reads`, it is a breakdown."""
        standings = list(inputs.values())
        read = standings if reads is None else [inputs[name] for name in reads if name in inputs]
        believed = [~each.is_signed & each.is_believed for each in standings]
        silenced = [~each.is_signed & ~each.is_believed for each in standings]
        is_cut = any_of(each.is_partly_signed & ~each.is_attested & ~each.is_believed for each in standings)
        all_are_cut = ~any_of(each.is_partly_signed & ~each.is_attested & each.is_believed for each in standings)
        is_alone = any_of(same(total([Item(each, None) for each in words]), ONE) for words in (believed, silenced))
        in_silence = all_are_cut & ~any_of(believed)
        in_a_split = all_are_cut & any_of(believed) & any_of(silenced) & is_alone
        if reads is not None:
            in_silence &= needs_no_word | (all_of(each.is_signed for each in read) if read else FALSE)
            in_a_split &= any_of(each.is_signed for each in read) & all_of(
                each.is_signed | each.is_believed for each in read
            )
        return in_silence | in_a_split | (is_cut & ~any_of(silenced))
