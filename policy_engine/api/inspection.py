"""Looking into a policy at work: queries, explanations and graphs."""

from collections.abc import Sequence
from typing import Any

from ..authoring import graphs
from ..authoring.explaining import Explainer
from ..compiler.pipeline import QUERY
from ..model.diagnostics import PolicyError
from ..model.errors import EvaluationError
from ..model.wording import printable_json
from ..reports import explanation
from ..reports.drawing import Drawing
from ..reports.report import Report
from ..reports.text import Painter
from ..runtime.evaluation.notes import Blocked
from ..runtime.grading.summary import answer, summarise
from ..runtime.grading.verdict import Finding
from .arguments import choose_gate, require_format
from .program import Program, Setting


class QueryFailed(EvaluationError):
    """An expression cannot be computed. `findings` say why."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings[0].message, findings[0].file, findings[0].line)
        self.findings = tuple(findings)

    def __reduce__(self) -> tuple[Any, ...]:
        return QueryFailed, (self.findings,)


class Explanation(dict[str, Any]):
    """The JSON of `explain`. It is true if the gate is open, and `str` gives its text."""

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json"))
        return printable_json(dict(self)) if format == "json" else explanation.render(self, Painter(colour))

    def __bool__(self) -> bool:
        return bool(self["open"])

    def __str__(self) -> str:
        return self.render()


def query(program: Program, expression: str, setting: Setting) -> Any:
    asking = Program(program.analysis(expression).plan(), program.recipe)
    evaluation = asking.evaluation(asking.plan.members[QUERY].params, setting)
    value, findings = answer(evaluation, QUERY)
    evaluation.project.memory.release()
    if findings:
        raise QueryFailed(findings)
    return value


def explain(program: Program, gate: str | None, setting: Setting) -> Explanation:
    member, explainer = choose_gate(program.plan, gate), Explainer(program.analysis())
    evaluation = Program(explainer.plan, program.recipe).evaluation(member.params, setting)
    explained = Explanation(explainer.explain(evaluation, member.name))
    evaluation.project.memory.release()
    return explained


def draw_lineage(program: Program, name: str, setting: Setting) -> Drawing:
    lineages = [each.name for each in program.plan.members.values() if each.kind == "lineage"]
    if name not in lineages:
        raise PolicyError.unknown("lineage", name, lineages)
    try:
        return graphs.lineage(name, program.evaluation((), setting))
    except Blocked as error:
        raise EvaluationError(str(error)) from None


def draw_policy(program: Program, gate: str | None, machine: str | None, setting: Setting | None) -> Drawing:
    plan, analysis, reports = program.plan, program.analysis(), []
    for name in [choose_gate(plan, gate).name] if gate else plan.gates:
        if setting is not None:
            evaluation = program.evaluation(plan.members[name].params, setting)
            reports.append(Report(summarise(evaluation, name), evaluation))
    if machine is None:
        return graphs.dependencies(analysis, gate, reports)
    if machine not in plan.machines:
        raise PolicyError.unknown("machine", machine, plan.machines)
    entity = next(each for each in analysis.graph.order if (each.kind, each.name) == ("machine", machine))
    return graphs.machine(entity, analysis, reports)
