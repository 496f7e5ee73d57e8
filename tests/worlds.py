"""Gates with all that they are judged on: generated ones, and those of every pack's own tests."""

import copy
import sys
from functools import cache
from typing import Any, NamedTuple

from generated import policies
from reference.inputs import Values

from policy_engine.authoring.testing.expectations import _Run
from policy_engine.compiler.pipeline import analyse_file
from policy_engine.project.files import FakeProject
from policy_engine.runtime.evaluation.lazy import LazyEvaluation
from policy_engine.runtime.evaluation.state import Request
from policy_engine.runtime.grading.summary import evaluate
from policy_engine.runtime.plan import InputPlan

# Under these the engine looks at something of its own accord, so an error there decides nothing.
LENIENT = {"attempt", "_ahead_of_time"}


def is_deciding():
    frame = sys._getframe()
    while frame is not None and frame.f_code.co_name not in LENIENT:
        frame = frame.f_back
    return frame is None


class Reads:
    """The inputs that a grade depended on."""

    def __init__(self):
        self.names = set()

    def begin(self, kind, name):
        if kind == "input" and is_deciding():
            self.names.add(name)

    def end(self):
        pass


class World(NamedTuple):
    title: str
    plan: Any
    gate: str
    params: dict
    inputs: dict
    attested: list
    files: dict
    is_test: bool
    overrides: dict

    def __repr__(self):
        return f"<{self.gate} in {self.title}, {self.attested} attested, {self.inputs}, {self.params}>"

    def judged(self):
        """The verdict, the evaluation and the inputs that it read."""
        request = Request(
            FakeProject(self.files), self.params, self.inputs, self.attested, self.params.get("now"), self.is_test
        )
        request.watcher = reads = Reads()
        code = self.plan.link()
        code.update(self.overrides)
        evaluation = LazyEvaluation(self.plan, code, request)
        return evaluate(evaluation, self.gate), evaluation, reads.names

    @property
    def verdict(self):
        return self.judged()[0]

    @property
    def evidence(self):
        return [name for name, each in self.plan.values.items() if isinstance(each, InputPlan) and each.is_evidence]


@cache
def generated_worlds(count):
    worlds = []
    for text, analysis, random in policies(count):
        plan = analysis.plan()
        for call in (Values(random).call() for _ in range(12)):
            worlds.append(World(text, plan, "g", call["params"], call["inputs"], call["attested"], {}, False, {}))
    return worlds


@cache
def pack_worlds(pack):
    plan = analyse_file(f"pack:{pack}", with_tests=True).plan()
    code, worlds = plan.link(), []
    for test in plan.tests:
        run = _Run(plan, code, test)
        run._set_up()
        attested = [given.name for given in test.givens if given.attested]
        for gate in dict.fromkeys(each.name for each in test.expectations if each.name in plan.gates):
            worlds.append(World(test.title, plan, gate, run._given, run._given, attested, run._files, True, {}))
    return worlds


def damaged(value, random):
    """A copy in which one part, at any depth, is deleted, emptied, truncated or of another type."""
    holder = {"value": copy.deepcopy(value)}
    container, key = holder, "value"
    while isinstance(container[key], list | dict) and container[key] and random.random() < 0.75:
        container = container[key]
        key = random.choice(list(container) if isinstance(container, dict) else range(len(container)))
    part, how = container[key], random.choice(["delete", "empty", "truncate", "retype"])
    if how == "delete" and container is not holder:
        del container[key]
    elif how != "retype" and isinstance(part, str | list):
        container[key] = part[: len(part) // 2 if how == "truncate" else 0]
    else:
        container[key] = random.choice(
            [each for each in (None, True, 1, 0.5, "1", [], {}) if type(each) is not type(part)]
        )
    return holder["value"]
