"""Compiles a policy once with a probe on each condition, which notes its value and can be told to change it."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import assert_never

from ...compiler.pipeline import Analysis
from ...compiler.terms.building import call, null
from ...compiler.terms.forms import Conditional, Constant, Term
from ...compiler.terms.steps import Assert, Bind, Branch, Each, Routine, Step
from ...model.types import ANY, BOOL
from ...syntax import tree
from ..substance import conditions_of, substantial_nodes, substantial_reach
from .expectations import TestResult, run_test

FLIPPED = "flipped"
Change = tuple[int, bool | str]  # a probe's number, and the value that it must give or else FLIPPED


class Probes:
    """Of the policy's own declarations, those that a gate or a machine reaches. An import has its own tests."""

    def __init__(self, analysis: Analysis) -> None:
        root = analysis.root
        starts = [each for each in root.entities() if each.kind in ("gate", "machine") and each.module is root]
        starts = starts or list(root.spaces["member"].values())
        self.entities = [each for each in substantial_reach(starts) if each.module is root and each.kind != "links"]
        self.conditions: list[tree.Expression] = []  # a want is probed as a condition that always holds
        self._numbers: dict[int, int] = {}
        for node in (node for entity in self.entities for node in substantial_nodes(entity.declaration)):
            self._note(node)
        self.outcomes: defaultdict[int, set[bool]] = defaultdict(set)
        self.change: Change = (-1, FLIPPED)
        self._entered: Counter[int] = Counter()
        self._given: Counter[tuple[int, bool]] = Counter()
        self.plan = analysis.plan(self._routine)
        self.code = self.plan.link()
        self.results: list[TestResult] = []
        # Only a test in which a change makes some difference to the condition can catch it.
        self.tests_touched: defaultdict[Change, list[int]] = defaultdict(list)
        for number, test in enumerate(self.plan.tests):
            self._entered.clear()
            self._given.clear()
            self.results.append(run_test(self.plan, self.code, test))
            for probe, times in self._entered.items():
                self.outcomes[probe].update(value for value in (True, False) if self._given[probe, value])
                for forced in (FLIPPED, *(value for value in (True, False) if self._given[probe, value] < times)):
                    self.tests_touched[probe, forced].append(number)

    def number_of(self, node: tree.Node) -> int:
        return self._numbers[id(node)]

    def _note(self, node: tree.Node) -> None:
        operands = (
            node.operands if isinstance(node, tree.Logic) else (node,) if isinstance(node, tree.Comparison) else ()
        )
        wants = (node,) if isinstance(node, tree.Want) else ()
        for condition in (*conditions_of(node), *operands, *wants):
            if id(condition) not in self._numbers:
                self._numbers[id(condition)] = len(self.conditions)
                self.conditions.append(condition)

    def _is_forced(self, probe: int) -> bool:
        if self.change[0] < 0:
            self._entered[probe] += 1
        return self.change[0] == probe and self.change[1] != FLIPPED

    def _forced(self) -> bool | str:
        return self.change[1]

    def _seen(self, probe: int, value: bool) -> bool:
        if self.change[0] < 0:
            self._given[probe, value] += 1
        return value != (self.change[0] == probe)

    def _routine(self, routine: Routine) -> Routine:
        body = routine.body
        return replace(routine, body=list(map(self._step, body)) if isinstance(body, list) else self._term(body))

    def _step(self, step: Step) -> Step:
        match step:
            case Assert():
                want = None if step.want is None else self._want(step.want)
                return replace(step, condition=self._term(step.condition), want=want)
            case Bind():
                return replace(step, value=self._term(step.value))
            case Branch():
                then, otherwise = list(map(self._step, step.then)), list(map(self._step, step.otherwise))
                return replace(step, condition=self._term(step.condition), then=then, otherwise=otherwise)
            case Each():
                filter = None if step.filter is None else self._term(step.filter)
                return replace(
                    step, source=self._term(step.source), filter=filter, body=list(map(self._step, step.body))
                )
            case _:
                assert_never(step)

    def _term(self, term: Term, probed: int | None = None) -> Term:
        """A conversion has the node of what it converts, so `probed` keeps one condition from getting two probes."""
        number = self._numbers.get(id(term.node))
        inner = term.with_operands([self._term(operand, number) for operand in term.operands])
        return inner if number is None or number == probed else self._probed(number, inner)

    def _want(self, want: Term) -> Term:
        number = self._numbers.get(id(want.node))
        inner = self._term(want, number)
        return inner if number is None else Conditional(self._probed(number, Constant(True)), inner, null(), ANY)

    def _probed(self, number: int, condition: Term) -> Term:
        probe = Constant(number)
        seen = call(self._seen, BOOL, probe, condition)
        return Conditional(call(self._is_forced, BOOL, probe), call(self._forced, BOOL), seen, BOOL)
