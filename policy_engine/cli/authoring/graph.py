"""`policy-engine graph`: exit 1 if a lineage cannot be read."""

import argparse

from ...api.arguments import choose_gate
from ...api.discovery import analyse_for
from ...api.policy import Policy
from ...authoring import graphs
from ...compiler.pipeline import Analysis
from ...model.diagnostics import suggest, wrong_call
from ...model.errors import EvaluationError
from ...reports.drawing import Drawing
from ...reports.report import Report
from ...runtime.evaluation.notes import Blocked
from ...runtime.evaluation.state import Evaluation
from ...runtime.grading.summary import evaluate
from .. import options
from ..evidence import signing


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    parser.set_defaults(root=None)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--machine", metavar="NAME", help="draw this machine's states and exits")
    subject.add_argument("--lineage", metavar="NAME", help="draw this lineage's records")
    parser.add_argument("--format", choices=("mermaid", "dot", "json"), default="mermaid")


def run(arguments: argparse.Namespace) -> int:
    analysis = analyse_for(arguments.root or ".", arguments.policy, arguments.policy_ref)
    try:
        drawing = _drawing(analysis, arguments)
    except (Blocked, EvaluationError) as error:
        signing.say(f"cannot draw `{arguments.lineage}`: {error}")
        return 1
    print(getattr(drawing, arguments.format)())
    return 0


def _drawing(analysis: Analysis, arguments: argparse.Namespace) -> Drawing:
    policy = Policy(analysis.plan())
    plan, gate = policy._plan, options.only(arguments.gate, "--gate")

    def evaluation(needed: tuple[str, ...]) -> Evaluation:
        params, inputs = options.params_of(arguments, plan), options.inputs_of(arguments)
        return policy._evaluation(needed, arguments.root or ".", params, inputs, arguments.attested, arguments.now)

    if (name := arguments.lineage) is not None:
        _require(name, [each.name for each in plan.members.values() if each.kind == "lineage"], "lineage")
        return graphs.lineage(name, evaluation(()))
    gates = [choose_gate(plan, gate).name] if gate else plan.gates
    evaluations = {name: evaluation(plan.members[name].params) for name in gates if arguments.root is not None}
    reports = [Report(evaluate(each, name), each) for name, each in evaluations.items()]
    if (name := arguments.machine) is not None:
        _require(name, list(plan.machines), "machine")
        entity = next(each for each in analysis.graph.order if (each.kind, each.name) == ("machine", name))
        return graphs.machine(entity, analysis, reports)
    return graphs.dependencies(analysis, gate, reports)


def _require(name: str, known: list[str], noun: str) -> None:
    if name not in known:
        raise wrong_call(f"unknown-{noun}", f"there is no {noun} `{name}`", suggest(name, known, f"{noun}s"))
