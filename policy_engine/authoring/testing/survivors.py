"""What the solver can say of a mutant that no test catches: a test that would, or that none needs to."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from ...model.grades import GRADES, PROVISIONAL, VERIFIED
from ...model.wants import Want
from ...runtime.grading.judging import Outcome
from ...runtime.plan import Plan
from ...syntax import tree
from ...syntax.source import Span
from ..logic.examples.calls import Call, Engine, expectation, findings_of, spelt
from ..logic.examples.searching import shrunk
from ..logic.formulas import Allowance, Node, TooLarge, any_of, same
from ..logic.meaning.gates import Gates
from ..logic.meaning.results import Unmodelled
from ..logic.meaning.twins import unaffected
from ..logic.meaning.worlds import Reading
from ..logic.questions import Questions, Scale, bulk_of, scales_for
from ..substance import own_gates
from .probing import FLIPPED, Change, Probes

_UNITS, _UNITS_EACH, _WORK, _WORK_EACH = 20_000_000, 3_000_000, 3_000_000, 600_000
_MOST_MEMBERS = 2


class Mutant(NamedTuple):
    span: Span
    what: str
    change: Change | Plan
    member: str | None = None  # of a changed plan, the one that differs


class Verdict(NamedTuple):
    """With neither a test nor a proof, the solver could not tell."""

    test: str | None = None
    is_harmless: bool = False


class Survivors:
    """All share one budget, so a policy with few tests does not wait for each of its many survivors."""

    def __init__(self, analysis: Analysis, probes: Probes) -> None:
        self._analysis, self._probes = analysis, probes
        self._units, self._work = _UNITS, _WORK
        self._gates = own_gates(analysis)
        self._originals: dict[Scale, Gates] = {}

    def verdict(self, mutant: Mutant, owner: Entity) -> Verdict:
        questions, allowance = (
            Questions(units := min(self._units, _UNITS_EACH)),
            Allowance(work := min(self._work, _WORK_EACH)),
        )
        if not questions.has_solver or (owner.kind == "machine" and isinstance(mutant.change, Plan)):
            return Verdict()
        try:
            with allowance:
                return self._decided(_Case(self, mutant, owner), questions)
        except (Unmodelled, TooLarge, RecursionError):
            return Verdict()
        finally:
            self._units -= units - questions.budget.left
            self._work -= work - int(allowance.left)

    def _decided(self, case: "_Case", questions: Questions) -> Verdict:
        graph = self._analysis.graph
        members = [
            each for each in graph.order if each.kind in ("rule", "lineage", "gate") and case.owner in graph.reach(each)
        ]
        for member in members[:_MOST_MEMBERS] if case.owner.kind != "machine" else ():
            if test := self._test_on(member, case, questions):
                return Verdict(test)
        machines = [each for each in graph.order if each.kind == "machine"]
        in_facts = [used for each in machines if each.aside for used in each.aside.uses if used.kind != "gate"]
        if case.is_a_want or any(case.owner in graph.reach(each) for each in machines + in_facts):
            return Verdict()
        original, changed = case.sides(Scale())
        # A gate that nests the nearest members differs only if they do, but a `when` may hide that they do.
        judged = [each.name for each in members if each.kind == "gate"] or [each.name for each in members]
        pairs = (
            (changed.is_open(name, bar), original.is_open(name, bar))
            for name in judged
            for bar in (PROVISIONAL, VERIFIED)
        )
        return Verdict(is_harmless=all(questions.implies(*pair) for pair in pairs))

    def _test_on(self, member: Entity, case: "_Case", questions: Questions) -> str | None:
        needed = {each.name for each in self._analysis.graph.reach(member) if each.kind == "param"}
        scales, expected = scales_for(bulk_of(self._analysis, member))[:2], partial(case.expected, member)
        call = questions.example(
            partial(case.sketch, member), lambda each: each if expected(each) else None, needed, scales
        )
        if call is None or (line := expected(call)) is None:
            return None
        for leaves_out in (False, True):
            found = findings_of(self.outcome(call, member.name, None))
            call = shrunk(
                call, partial(self._is_alike, member, case, line, found if leaves_out else None), leaves_out=leaves_out
            )
        return call.as_test(f"{member.name} at line {case.mutant.span.line}", line)

    def _is_alike(self, member: Entity, case: "_Case", line: str, found: object, call: Call) -> bool:
        """A field that is left out must not become an error that stands in for a finding."""
        return case.expected(member, call) == line and found in (
            None,
            findings_of(self.outcome(call, member.name, None)),
        )

    def original(self, scale: Scale) -> Gates:
        if scale not in self._originals:
            self._originals[scale] = Gates(Reading(self._analysis, None, scale.width, emptied=scale.emptied))
        return self._originals[scale]

    def mutated(self, scale: Scale, mutant: Mutant, owner: Entity) -> Gates:
        forced = {}
        changed: Mapping[str, Any] = {}
        if isinstance(mutant.change, Plan):
            changed = _changed_plans(self._probes.plan, mutant.change)
        else:
            forced = {id(self._probes.conditions[mutant.change[0]]): mutant.change[1]}
        reading = Reading(self._analysis, None, scale.width, forced, scale.emptied)
        reading.borrow(self.original(scale).reading, unaffected(self._analysis, owner))
        return Gates(reading, changed)

    def outcome(self, call: Call, member: str, mutant: Mutant | None) -> Outcome | None:
        probes, change = self._probes, mutant and mutant.change
        probes.change = (len(probes.conditions), FLIPPED) if change is None or isinstance(change, Plan) else change
        return Engine(change if isinstance(change, Plan) else probes.plan, probes.code).outcome(
            call, member, is_test=True
        )

    def having(self, member: Entity) -> list[str]:
        """A test's expectation is not met if all these gates skip the member."""
        return (
            []
            if member in self._gates
            else [each.name for each in self._gates if member in self._analysis.graph.reach(each)]
        )

    def is_a_want(self, mutant: Mutant) -> bool:
        return not isinstance(mutant.change, Plan) and isinstance(self._probes.conditions[mutant.change[0]], tree.Want)


class _Case:
    def __init__(self, survivors: Survivors, mutant: Mutant, owner: Entity) -> None:
        self._survivors, self.mutant, self.owner = survivors, mutant, owner
        self.is_a_want = survivors.is_a_want(mutant)
        self._sides: dict[Scale, tuple[Gates, Gates]] = {}

    def sides(self, scale: Scale) -> tuple[Gates, Gates]:
        if scale not in self._sides:
            self._sides[scale] = (
                self._survivors.original(scale),
                self._survivors.mutated(scale, self.mutant, self.owner),
            )
        return self._sides[scale]

    def sketch(self, member: Entity, scale: Scale) -> tuple[Node, list[Reading]]:
        original, changed = self.sides(scale)
        if self.is_a_want:
            before, after = (any_of(each.wants(each.wanting(member.name)).values()) for each in (original, changed))
            differs = before & ~after
        else:
            differs = any_of(
                ~same(original.is_open(member.name, bar), changed.is_open(member.name, bar))
                for bar in (PROVISIONAL, VERIFIED)
            )
        if gates := self._survivors.having(member):
            differs &= any_of(original.applies(member.name, gate) for gate in gates)
        return differs, [original.reading]

    def expected(self, member: Entity, call: Call) -> str | None:
        """An expectation that the policy meets on this call, and the mutant does not."""
        outcome, name = self._survivors.outcome, member.name
        before, after = outcome(call, name, None), outcome(call, name, self.mutant)
        if before is None or after is None:
            return None
        grade = GRADES[before.grade].value
        if lost := [each for each in _wants(before) if self.is_a_want and each not in _wants(after)]:
            line = f"{expectation(name, grade, None)} wants {_spelt(lost[0])}"
        elif before.grade != after.grade:
            line = expectation(name, grade, before)
        elif before.standing < PROVISIONAL <= after.standing:
            line = expectation(name, "closed", before)
        elif codes := [code for code, _ in findings_of(before) if code not in dict(findings_of(after))]:
            line = f"{expectation(name, grade, None)} code {spelt(codes[0])}"
        else:
            return None
        gates = [outcome(call, gate, None) for gate in self._survivors.having(member)]
        return (
            line
            if not gates or any(part.plan.name == name for each in gates if each for part in _within(each))
            else None
        )


def _changed_plans(original: Plan, mutant: Plan) -> Mapping[str, Any]:
    members = {name: each for name, each in mutant.members.items() if each is not original.members[name]}
    return members | {
        f"links {name}": each for name, each in mutant.values.items() if each is not original.values[name]
    }


def _within(outcome: Outcome) -> Iterator[Outcome]:
    yield outcome
    yield from (inner for part in outcome.parts if part for inner in _within(part))


def _wants(outcome: Outcome) -> list[Want]:
    return [note.want for each in _within(outcome) for note in each.notes if note.want]


def _spelt(want: Want) -> str:
    given = (f"{name}={spelt(value)}" for name, value in want.to_dict().items() if name != "kind" and value is not None)
    return f"{want.kind}({', '.join(given)})"
