"""Whether one formula implies another: by form where that is enough, and else by the solver if it is installed."""

from collections.abc import Callable
from typing import NamedTuple

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from .examples.calls import Call
from .examples.searching import Judge, find_call
from .formulas import TRUE, Node, all_of, conjuncts, parts_of
from .meaning.worlds import Reading
from .solving.by_form import can_hold
from .solving.patterns import Test, test_of
from .solving.proving import Prover
from .solving.session import Budget, has_solver

_LARGEST_TO_TRY_IN_FULL, _LARGEST_TO_WIDEN, _UNITS_A_NODE, _MANY_INPUTS = 1_000, 4_000, 300, 10


class Scale(NamedTuple):
    """How large an example may be. A proof has no such bounds."""

    width: int = 0
    emptied: frozenset[str] = frozenset()


# Gives the formula that a call must satisfy, and the readings of the policies that it is made of.
Sketch = Callable[[Scale], tuple[Node, list[Reading]]]


class Questions:
    """They share `units` of the solver's work. With none, the solver is never loaded."""

    def __init__(self, units: int, units_a_proof: int = 400_000) -> None:
        self._units_a_proof = units_a_proof
        self.has_solver = units > 0 and has_solver()
        self.budget = Budget(units if self.has_solver else 0)
        self._prover = Prover(self.budget)
        self._by_their_form: dict[tuple[Node, Node], bool] = {}
        self._refuted: dict[tuple[Node, int], bool] = {}

    def implies(self, premise: Node, conclusion: Node, *, is_brief: bool = False) -> bool:
        """True is a proof, for inputs of any size. False is only the lack of one.

        What the two share is seldom what the proof needs, and in a large policy it is nearly all. A brief attempt
        does not give the solver that.
        """
        known, asked = set(conjuncts(premise)), set(conjuncts(conclusion))
        own = all_of(each for each in conjuncts(premise) if each not in asked)
        goals = (each for each in conjuncts(conclusion) if each not in known)
        goal = all_of(each for each in goals if not (self._by_form(own, each) or self._by_form(premise, each)))
        if goal is TRUE:
            return True
        if self.budget.left <= 0:
            return False
        before, after = (set(parts_of(side)) for side in (premise, conclusion))
        edited = {test for each in before ^ after if (test := test_of(each))}
        is_brief &= len(before) > _LARGEST_TO_TRY_IN_FULL
        units = self._units_a_proof // (4 if is_brief else 1)
        return any(self._by_solver(given & ~goal, units, edited) for given in ((own,) if is_brief else (own, premise)))

    def _by_form(self, premise: Node, goal: Node) -> bool:
        if (premise, goal) not in self._by_their_form:
            # The solver is the better at a long search.
            self._by_their_form[premise, goal] = not can_hold(premise, ~goal, steps=120 if self.has_solver else 3000)
        return self._by_their_form[premise, goal]

    def _by_solver(self, formula: Node, units: int, edited: set[Test]) -> bool:
        if (formula, units) not in self._refuted:
            self._refuted[formula, units] = self._prover.refutes(formula, units, edited or None)
        return self._refuted[formula, units]

    def example(self, sketch: Sketch, judge: Judge, needed_params: set[str], scales: list[Scale]) -> Call | None:
        sizes: dict[frozenset[str], int] = {}
        for scale in scales:
            if self.budget.left <= 0 or sizes.get(scale.emptied, 0) > _LARGEST_TO_WIDEN:
                continue
            formula, readings = sketch(scale)
            sizes[scale.emptied] = size = sum(1 for _ in parts_of(formula))
            if call := find_call(formula, readings, judge, self.budget, self._prover.witnesses, needed_params):
                return call
            self.budget.left -= size * _UNITS_A_NODE
        return None


def scales_for(bulk: frozenset[str], idle: frozenset[str] = frozenset()) -> list[Scale]:
    """The smallest examples come first: lists of one item, with the `bulk` inputs empty, and then just the `idle`."""
    return list(dict.fromkeys(Scale(width, emptied) for width in (1, 2, 3) for emptied in (bulk, idle)))


def bulk_of(analysis: Analysis, member: Entity) -> frozenset[str]:
    """The lists that an example can most likely leave empty, if the member reads so many that it is worth trying."""
    inputs = [each for each in analysis.graph.reach(member) if each.kind == "input"]
    lists = (each for each in inputs if each.plan.type.kind == "list" and not analysis.graph.evidence[each])
    return frozenset(each.name for each in lists if each.readers and len(inputs) > _MANY_INPUTS)
