"""One evaluation of a gate, as a tree of outcomes."""

from dataclasses import dataclass, field, replace

from policy_engine.syntax import tree

from .expressions import Scope
from .lineage import Graph
from .statements import Finding, Sheet
from .trials import hidden_failures, may_apply
from .values import Fault

GRADES = ["failed", "unavailable", "provisional", "verified"]


def lowest(grades):
    return min((grade for grade in grades if grade != "warn"), key=GRADES.index, default="verified")


def reaches(grade, bar):
    return GRADES.index(grade) >= GRADES.index(bar)


@dataclass
class Outcome:
    name: str
    findings: list = field(default_factory=list)
    examined: int = 0
    # Its needs or members. One that is skipped keeps its place, so that two evaluations line up.
    parts: list = field(default_factory=list)
    accepts: str = "provisional"
    skipped: bool = False
    # None unless it was evaluated.
    terms: "Terms | None" = field(default=None, compare=False)
    # What failed only on attested evidence.
    refuted: list = field(default_factory=list)

    @property
    def applied(self):
        return [part for part in self.parts if not part.skipped]

    @property
    def all_findings(self):
        closed = [part for part in self.applied if part.grade == "provisional" and not part.is_open]
        return self.findings + [Finding("unavailable", "gate-closed") for _ in closed]

    @property
    def is_open(self):
        return reaches(self.grade, self.accepts)

    @property
    def grade(self):
        return lowest(each.grade for each in self.all_findings + self.refuted + self.applied)

    def walk(self):
        for part in self.parts:
            yield from part.walk()
        yield self


@dataclass(frozen=True)
class Terms:
    """What the gates above have said about a member."""

    without: frozenset = frozenset()
    warn: bool = False
    code: str | None = None

    def under(self, member):
        without = self.without | {name.text for name in member.without}
        return Terms(without, self.warn or member.grade is not None, self.code or member.code)

    def applied_to(self, finding):
        if finding.keyword is None:
            return finding
        return finding._replace(grade="warn" if self.warn else finding.grade, code=self.code or finding.code)


def mentions_mode(node):
    return (isinstance(node, tree.Variable) and node.name == "mode") or any(map(mentions_mode, node.children()))


class Judge:
    """Given the first judge, it is the second, which runs whatever attested evidence does not rule out."""

    def __init__(self, members, world, first=None):
        self.members, self.scope, self.first = members, Scope(world), first
        self.held_back = set()

    def claims(self, name):
        node, behind = self.members[name], self.scope.world.claims_behind
        if isinstance(node, tree.Gate):
            parts = [self.claims(each.name.text) for each in node.members]
            parts += [behind(each.when) for each in node.members if each.when]
            parts += [behind(self.scope.world.declared["mode"])] if self.reports_mode(node) else []
            return set().union(*parts)
        own = node.body if isinstance(node, tree.Rule) else [node, *node.pins]
        return set().union(*map(behind, own), *(self.claims(need.text) for need in node.needs))

    def reports_mode(self, node):
        return any(map(mentions_mode, node.reports)) and self.scope.world.declared["mode"].declared

    def may_run(self, node):
        unmet = [need.text for need in node.needs if not self.outcome(need.text, Terms()).is_open]
        if self.first is not None and node.name.text not in self.first.held_back:
            return all(map(self.claims, unmet))
        self.held_back |= {node.name.text} if unmet else set()
        return not unmet

    def outcome(self, name, terms):
        node = self.members[name]
        if self.first is not None and not self.claims(name):
            return self.first.outcome(name, terms)
        return replace(self.gate(node, terms) if isinstance(node, tree.Gate) else self.rule(node, terms), terms=terms)

    def rule(self, node, terms):
        needs = [self.outcome(need.text, replace(terms, without=frozenset())) for need in node.needs]
        sheet = Sheet(node.name.text)
        if self.may_run(node):
            if isinstance(node, tree.Rule):
                sheet.block(node.body, self.scope)
                if self.first is not None:
                    sheet.findings += hidden_failures(self.first.scope.world, node, self.claims(sheet.name))
            elif graph := sheet.attempt(lambda node: Graph(node, self.scope), node):
                graph.judge(sheet)
        return Outcome(sheet.name, [terms.applied_to(finding) for finding in sheet.findings], sheet.examined, needs)

    def gate(self, node, terms):
        sheet, parts = Sheet(node.name.text), [self.member(member, terms) for member in node.members]
        if all(part.skipped or member.grade for member, part in zip(node.members, parts, strict=True)):
            sheet.fault(Fault("nothing-applied"))
        if self.reports_mode(node):
            sheet.attempt(self.scope.world.value, "mode")
            sheet.findings = [each for each in sheet.findings if each.code in ("nothing-applied", "wrong-mode")]
        return Outcome(sheet.name, sheet.findings, 0, parts, node.accepts.text if node.accepts else "verified")

    def member(self, member, terms):
        try:
            applies = member.name.text not in terms.without and self.scope.holds(member.when)
        except Fault as fault:
            undecided = Outcome(member.name.text, [Finding(fault.grade, fault.code, is_breakdown=fault.is_breakdown)])
            if self.first is None or not may_apply(self.first.scope.world, member):
                return undecided
            outcome = self.outcome(member.name.text, terms.under(member))
            return replace(outcome, findings=undecided.findings + outcome.findings, terms=None)
        if not applies:
            return Outcome(member.name.text, skipped=True)
        return self.outcome(member.name.text, terms.under(member))
