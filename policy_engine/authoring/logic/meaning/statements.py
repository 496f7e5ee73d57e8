"""The meaning of a rule's statements: for each kind of finding, when there is one."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import NamedTuple

from ....compiler.terms import forms
from ....compiler.terms.steps import Assert, Bind, Branch, Each, Step
from ....model.grades import FAILED, PROVISIONAL, UNAVAILABLE, WARN
from ....runtime.evaluation import operations
from ....runtime.evaluation.notes import ENGINE_CODES
from ..formulas import BOOL, FALSE, NULL, TRUE, Node, any_of, choice, constant, same
from .expressions import Expressions, Names
from .lists import leaves, rows_of, some
from .results import Result, Unmodelled, unknown
from .values import applied, written

ERROR, BREAKDOWN, BINDING, LOOSE, WANT = "error", "breakdown", "binding", "loose", "want"
WAIVED = "waived"
_MODELLED = {
    Assert: "origin site condition message fallback at fix code want stops",
    Bind: "origin site local value stops",
    Each: "origin site local source filter body items position visited",
    Branch: "origin site condition then otherwise",
}


class Fault(NamedTuple):
    """A false `require` or `check` is BINDING. What a lineage or a replay finds is LOOSE, since a cut can cause it.

    An ERROR in wording a finding has that finding's grade here, and any other has WARN.
    """

    kind: str
    grade: int = WARN
    reads: tuple[str, ...] = ()  # the evidence behind it
    is_engines: bool = False  # its code is one of the engine's, so `as warn` leaves it as it is
    want: Node | None = None


Faults = dict[Fault, Node]


def merged(*several: Faults) -> Faults:
    faults: Faults = {}
    for each in several:
        for fault, when in each.items():
            faults[fault] = faults[fault] | when if fault in faults else when
    return {fault: when for fault, when in faults.items() if when is not FALSE}


def only_if(condition: Node, faults: Faults) -> Faults:
    return {} if condition is FALSE else {fault: condition & when for fault, when in faults.items()}


def errors_of(result: Result, grade: int = WARN) -> Faults:
    return merged({Fault(ERROR, grade): result.fails, Fault(BREAKDOWN): result.breaks})


def falls_below(faults: Faults, bar: int, warns: bool = False) -> Node:
    """Whether some finding has a grade under `bar`, which is `provisional` or `verified`."""

    def counts(fault: Fault) -> bool:
        if fault.kind == ERROR:
            return warns or fault.grade >= bar  # or else the finding that it words counts anyway
        return fault.kind in (BINDING, LOOSE) and fault.grade < bar and (fault.is_engines or not warns)

    return any_of(when for fault, when in faults.items() if counts(fault))


def failures(faults: Faults, kind: str, warns: bool) -> Faults:
    failing = ((fault, when) for fault, when in faults.items() if (fault.kind, fault.grade) == (kind, FAILED))
    return {fault: when for fault, when in failing if fault.is_engines or not warns}


class Statements(NamedTuple):
    expressions: Expressions
    machine: Callable[[str], tuple[Node, Node | None]]
    base: Callable[[], Node]  # the branch whose waivers count
    evidence: frozenset[str]

    def block(self, steps: Iterable[Step], names: Names) -> Faults:
        known, found = dict(names), []
        for step in steps:
            modelled = _MODELLED.get(type(step), "").split()
            if not modelled or any(getattr(step, each.name) for each in fields(step) if each.name not in modelled):
                raise Unmodelled("a statement of this form")
            found.append(self._step(step, known))
        faults: Faults = {}
        for own, stops in reversed(found):
            faults = merged(own, only_if(~stops, faults))
        return faults

    def _step(self, step: Step, names: dict[forms.Local, Node]) -> tuple[Faults, Node]:
        """Give its findings, and whether it skips the rest of its block."""
        if isinstance(step, Assert):
            test = self.expressions.condition(step.condition, names)
            faults = merged(errors_of(test), only_if(~test.fails & ~test.value, self._findings(step, names)))
            return faults, test.fails | ~test.value if step.stops else FALSE
        if isinstance(step, Bind):
            if isinstance(step.value, forms.Replay):
                return self._replay(step, step.value, names)
            result = self.expressions.result(step.value, names)
            names[step.local] = result.value
            return errors_of(result), result.fails if step.stops else FALSE
        if isinstance(step, Branch):
            test = self.expressions.condition(step.condition, names)
            then, otherwise = (self.block(branch, names) for branch in (step.then, step.otherwise))
            inside = merged(only_if(test.value, then), only_if(~test.value, otherwise))
            return merged(errors_of(test), only_if(~test.fails, inside)), FALSE
        source = self.expressions.result(step.source, names)
        inside = for_each(source.value, lambda item: self._round(step, names, source.value, item))
        return merged(errors_of(source), only_if(~source.fails, inside)), FALSE

    def _round(self, step: Each, names: Names, items: Node, item: Node) -> Faults:
        inner = {**names, step.local: item}
        if step.items and step.position:
            inner |= {step.items: items, step.position: item}  # They only place findings, and equal items are alike.
        test = self.expressions.condition(step.filter, inner) if step.filter else Result(TRUE)
        inside = {} if test.value is FALSE else self.block(step.body, inner)
        return merged(errors_of(test), only_if(~test.fails & test.value, inside))

    def _findings(self, step: Assert, names: Names) -> Faults:
        """What follows from its condition being false."""
        origin, result = step.origin, self.expressions.result
        is_default = isinstance(step.message, forms.RuntimeCall) and step.message.function is operations.with_reasons
        at = result(step.at, names) if step.at and (origin.waivable or not _is_lenient(step.at)) else Result(NULL)
        code = result(step.code, names) if step.code else Result(constant(origin.code))
        want = result(step.want, names) if step.want else Result(NULL)
        texts = [result(each, names) for each in (None if is_default else step.message, step.fix) if each]
        is_engines = any_of(same(code.value, constant(each)) for each in sorted(ENGINE_CODES))
        is_waived = FALSE
        if origin.waivable and origin.grade < PROVISIONAL:
            item = result(step.site, names).value if step.site else NULL
            covered = (self.base(), code.value, code.fails, at.value, at.fails, item, written(list(origin.inputs)))
            is_waived = ~is_engines & applied(WAIVED, None, BOOL, *covered)
        reads = tuple(sorted(self.evidence.intersection(origin.inputs)))
        fault = Fault(BINDING if origin.binding else LOOSE, origin.grade, reads)
        own = {fault: ~is_waived & ~is_engines, fault._replace(is_engines=True): is_engines}
        wording = (errors_of(each, WARN if origin.waivable else origin.grade) for each in (at, code, want, *texts))
        wanted = {}
        if want.value.op != "const":
            grade = max(origin.grade, PROVISIONAL) if origin.waivable else origin.grade
            wanted[Fault(WANT, grade, want=want.value)] = ~want.fails & applied(WANT, None, BOOL, want.value)
        return merged(own, {fault._replace(grade=PROVISIONAL): is_waived}, wanted, *wording)

    def _replay(self, step: Bind, replay: forms.Replay, names: dict[forms.Local, Node]) -> tuple[Faults, Node]:
        if replay._fields != ("machine", "steps", "fix", "origin", "type", "so_far"):
            raise Unmodelled("a replay of this form")
        steps, fix = (self.expressions.result(each, names) for each in (replay.steps, replay.fix))
        machine, wider = self.machine(replay.machine)
        given = (steps.value, fix.fails, fix.breaks)
        run, found, stops = _replayed(replay.so_far, machine, *given)
        if wider is not None:
            # It does what the wider machine does, but for doubts about its own gates, unless it refuses a step.
            refuses = applied("refuses", None, BOOL, machine, *given) & falls_below(found, PROVISIONAL)
            doubts = {fault: when for fault, when in found.items() if fault.grade == PROVISIONAL}
            old_run, old_found, old_stops = _replayed(replay.so_far, wider, *given)
            found = merged(only_if(refuses, found), only_if(~refuses, merged(old_found, doubts)))
            run, stops = choice(refuses, run, old_run), choice(refuses, stops, old_stops)
        names[step.local] = run
        return merged(errors_of(steps), only_if(~steps.fails, found)), steps.fails | stops if step.stops else FALSE


def _replayed(so_far: bool, *given: Node) -> tuple[Node, Faults, Node]:
    """The run, its findings, and whether a step was illegal."""
    run = unknown("replay", None, *given)
    grades = (FAILED, UNAVAILABLE, PROVISIONAL)
    kinds = [Fault(LOOSE, grade, is_engines=is_engines) for grade in grades for is_engines in (False, True)]
    found = merged(errors_of(run), {each: applied(("replay", each), None, BOOL, *given) for each in kinds})
    if not so_far:
        endings = (Fault(LOOSE, FAILED), Fault(LOOSE, UNAVAILABLE))
        found = merged(found, {each: applied(("ending", each), None, BOOL, *given) for each in endings})
    return run.value, found, applied("replay stops", None, BOOL, *given)


def for_each(items: Node, faults_of: Callable[[Node], Faults]) -> Faults:
    rows = rows_of(items, faults_of)
    kinds = dict.fromkeys(fault for item in leaves(rows) for fault in item.held)
    return merged({kind: some(rows, lambda held: held.get(kind, FALSE)) for kind in kinds})  # noqa: B023


def _is_lenient(term: forms.Term) -> bool:
    return isinstance(term, forms.RuntimeCall) and term.function.__name__ == "attempt"
