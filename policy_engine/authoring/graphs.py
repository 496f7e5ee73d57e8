"""The dependency graph, a machine or a lineage, as a drawing. Reports of checked gates give it its grades."""

from ..compiler.checking.names import Entity
from ..compiler.pipeline import Analysis
from ..model.grades import GRADES, PROVISIONAL, RANKS, UNAVAILABLE, VERIFIED
from ..model.sites import as_read
from ..model.wording import shorten
from ..reports.drawing import Drawing, Edge, Node
from ..reports.report import Report
from ..runtime.evaluation.notes import Note
from ..runtime.evaluation.state import Evaluation
from ..runtime.grading.judging import judge
from ..syntax.printer import expression_text

_UNDRAWN = ("type", "links", "reports", "exit gates")
_INPUT_GRADES = {
    "missing": "unavailable",
    "unreadable": "unavailable",
    "invalid": "failed",
    "not attested": "provisional",
}


def dependencies(analysis: Analysis, gate: str | None, reports: list[Report]) -> Drawing:
    """An edge leads from a declaration to what it uses."""
    graph = analysis.graph
    top = analysis.root.find("member", gate) if gate else None
    reached = graph.reach(top) if top else set(graph.order)
    # A lineage is one declaration, drawn once.
    drawn = {
        each: each.module.find("member", each.declaration.name.text) if each.kind == "links" else each
        for each in reached
    }
    entities = list(dict.fromkeys(drawn[each] for each in reversed(graph.order) if each in reached))
    numbers = {
        each: number for number, each in enumerate(each for each in entities if each and each.kind not in _UNDRAWN)
    }
    pairs = ((drawn[user], drawn[used]) for user in graph.order if user in reached for used in user.uses)
    edges = [
        Edge(numbers[user], numbers[used])
        for user, used in pairs
        if user in numbers and used in numbers and user is not used
    ]
    return Drawing([_node(each, reports) for each in numbers], sorted(set(edges)))


def _node(entity: Entity, reports: list[Report]) -> Node:
    if entity.kind == "input":
        found = (each for report in reports for each in report.inputs if each.name == entity.name)
        grades = [
            "provisional"
            if each.kind == "evidence" and each.standing.startswith("absent")
            else _INPUT_GRADES.get(each.standing, "verified")
            for each in found
        ]
        return Node(entity.name, entity.declaration.kind, _lowest(grades))
    is_graded = entity.kind in ("rule", "lineage", "gate")
    results = [report.results[entity.name] for report in reports if is_graded and entity.name in report.results]
    return Node(entity.name, entity.kind, _lowest([each.grade.value for each in results]))


def machine(entity: Entity, analysis: Analysis, reports: list[Report]) -> Drawing:
    """Of a replayed run, the last state has the grade of the rule that replays it. Those before it were passed."""
    node = entity.declaration
    kinds = {each.name.text: "state" for each in node.states} | {
        each.name.text: each.outcome.text for each in node.finals
    }
    kinds[node.initial.text] = "initial"
    grades: dict[str, str | None] = {}
    for report in reports:
        rules = (each.name for each in analysis.graph.network.predecessors(entity) if each.name in report.results)
        grade = _lowest([report.results[name].grade.value for name in rules])
        for history in (each for each in report.histories if each.machine == entity.name):
            *passed, last = (state.partition(".")[0] for state in history.states)
            grades |= dict.fromkeys(passed, "verified" if grade == "verified" else "provisional") | {last: grade}
    numbers = {name: number for number, name in enumerate(kinds)}
    edges = []
    for state in node.states:
        for exit in state.exits:
            terms = [exit.name.text, exit.role and f"by {exit.role.text}", exit.gate and f"needs {exit.gate.text}"]
            for route in exit.routes:
                guard = route.guard and f"if {shorten(expression_text(route.guard), 60)}"
                label = " ".join(filter(None, [*terms, guard]))
                edges.append(Edge(numbers[state.name.text], numbers[route.target.text], label))
    return Drawing([Node(name, kind, grades.get(name)) for name, kind in kinds.items()], edges)


def lineage(name: str, evaluation: Evaluation) -> Drawing:
    """An edge leads from a record to its child. A record has the grade of its findings, or else of its source."""
    outcome, value = judge(evaluation, name), evaluation[name]
    sound = UNAVAILABLE if not outcome.evaluated else PROVISIONAL if evaluation.unattested() else VERIFIED
    ranks = {id(as_read(record)): sound for record in value.records}
    for note in outcome.notes:
        if (record := _record_of(note)) in ranks:
            ranks[record] = min(ranks[record], note.grade)
    nodes = [
        Node(label, "record", GRADES[ranks[id(as_read(record))]].value)
        for label, record in zip(value.labels, value.records, strict=True)
    ]
    return Drawing(nodes, [Edge(*link) for link in value.links])


def _record_of(note: Note) -> int:
    return id(as_read(note.site.container)) if note.site else 0


def _lowest(grades: list[str]) -> str | None:
    return min(grades, key=RANKS.__getitem__, default=None)
