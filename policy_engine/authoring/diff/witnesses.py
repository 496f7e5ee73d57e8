"""Looks for a call on which the old gate is closed and the new one is open."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...compiler.checking.names import Entity
from ...compiler.terms import forms
from ...model.grades import GRADES, PROVISIONAL
from ...runtime.evaluation.notes import ENGINE_CODES, Note
from ...runtime.evaluation.state import Evaluation
from ..logic.examples.calls import Call, Engine, expectation
from ..logic.examples.runs import Runs, runs_of
from ..logic.examples.searching import shortened, shrunk
from ..logic.formulas import Node
from ..logic.meaning.twins import terms_of
from ..logic.meaning.worlds import Reading
from ..logic.questions import Questions, Scale, bulk_of, scales_for
from .sides import Sides

Engines = tuple[Engine, Engine]


class Example(NamedTuple):
    call: Call
    old_grade: str
    new_grade: str
    test: str | None  # unless it needs an input that only one of the policies has


class Witnesses:
    def __init__(self, sides: Sides, questions: Questions) -> None:
        self._sides, self._questions = sides, questions
        self._found: list[Call] = []
        self._runs: dict[Entity, Runs] = {}

    def example(self, gate: str, looks: slice) -> Example | None:
        """Try those found for other gates, then the sizes that `looks` chooses, which start with the smallest."""
        if not self._questions.has_solver or not (self._found or scales_for(frozenset())[looks]):
            return None
        if (call := self._call(gate, engines := self._sides.engines, looks)) is None:
            return None
        grades = _grades(engines, gate, call)
        self._found.append(call := shrunk(call, lambda each: _grades(engines, gate, each) == grades))
        test = None
        if all(each.takes(call) for each in engines) and _grades(engines, gate, call, is_test=True) == grades:
            expected = expectation(gate, "closed", engines[0].outcome(call, gate))
            test = shortened(call, gate, engines).as_test(f"{gate} stays closed", expected)
        return grades and Example(call, *grades, test)

    def opens_by_waiver(self, gate: str) -> bool:
        """No call can give a waiver. So the engine is run with a stand-in, which lifts all that one could."""
        old, new = (Engine(each.plan._replace(waive=_lift_all, warn_of_waivers=None)) for each in self._sides.engines)
        return self._call(gate, (old, new), slice(None)) is not None

    def runs(self, machine: Entity) -> Runs:
        if machine not in self._runs:
            self._runs[machine] = runs_of(machine, *self._sides.engines)
        return self._runs[machine]

    def _call(self, gate: str, engines: Engines, looks: slice) -> Call | None:
        def judge(call: Call) -> Call | None:
            return next((each for each in (call, *self._with_runs(gate, call)) if _grades(engines, gate, each)), None)

        # An example for one gate is often one for those that nest it, if its evidence is vouched for.
        for call in self._found:
            vouched = call._replace(attested=tuple(each for each in call.inputs if each in engines[1].plan.on_evidence))
            if found := judge(call) or judge(vouched):
                return found
        needed = {param for each in engines for param in each.plan.members[gate].params}
        old, new = self._sides.readings()
        bulk = bulk_of(old.analysis, old.members[gate]) & bulk_of(new.analysis, new.members[gate])
        scales = scales_for(bulk, bulk.difference(self._read_by_edits(gate)))[looks]
        return self._questions.example(partial(self._sketch, gate), judge, needed, scales)

    def _read_by_edits(self, gate: str) -> Iterator[str]:
        """The names behind each `when`, and behind the rules that the two gates do not have alike."""
        graphs = [(each.analysis.graph, each.members[gate]) for each in self._sides.readings()]
        reached = [(graph, each) for graph, top in graphs for each in graph.reach(top)]
        sides = Counter(each.name for _, each in reached if each.kind in ("rule", "lineage"))
        for graph, entity in reached:
            if entity.kind == "gate":
                starts = [each for each in entity.uses if each.kind not in ("gate", "rule", "lineage")]
            else:
                is_alike = sides[entity.name] == len(graphs) and self._sides.is_untouched(entity)
                starts = [entity] if entity.kind in ("rule", "lineage") and not is_alike else []
            yield from (each.name for start in starts for each in graph.reach(start))

    def _sketch(self, gate: str, scale: Scale) -> tuple[Node, list[Reading]]:
        old, new = self._sides.gates(scale)
        return new.is_open(gate) & ~old.is_open(gate), [old.reading, new.reading]

    def _with_runs(self, gate: str, call: Call) -> Iterator[Call]:
        """The solver knows nothing of a replay, so its steps come from stepping the machine."""
        reading = self._sides.readings()[1]
        reached = reading.analysis.graph.reach(reading.members[gate])
        for rule in (each for each in reading.members.values() if each in reached and each.kind == "rule"):
            routines = rule.routines if any(each.kind == "machine" for each in rule.uses) else ()
            terms = (term for routine in routines for term in terms_of(routine))
            for replay in (each for each in terms if isinstance(each, forms.Replay)):
                inputs = (each.name for each in forms.walk(replay.steps) if isinstance(each, forms.GlobalValue))
                for name in (each for each in inputs if each in call.inputs):
                    runs = filter(None, self.runs(reading.machines[replay.machine]))
                    yield from (call._replace(inputs=call.inputs | {name: steps}) for steps in runs)


def _grades(engines: Engines, gate: str, call: Call, *, is_test: bool = False) -> tuple[str, str] | None:
    """The two grades, if the old gate is closed and the new one open."""
    needed = (
        each.plan.values[name] for each in engines for name in each.plan.members[gate].params if name not in call.params
    )
    if any(getattr(each, "default", None) is None for each in needed):
        return None
    new = engines[1].outcome(call, gate, is_test=is_test)
    old = engines[0].outcome(call, gate, is_test=is_test) if new and new.standing >= PROVISIONAL else None
    return (GRADES[old.grade].value, GRADES[new.grade].value) if old and new and old.standing < PROVISIONAL else None


def _lift_all(evaluation: Evaluation, notes: list[Note]) -> list[Note]:
    def lifted(note: Note) -> Note:
        is_lifted = note.origin.waivable and note.code not in ENGINE_CODES
        return note._replace(grade=max(note.grade, PROVISIONAL)) if is_lifted else note

    return list(map(lifted, notes))
