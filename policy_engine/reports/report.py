"""A verdict with what the larger formats show around it: the gate's shape, the change, the inputs, a run's history."""

from functools import cached_property
from typing import Any

from ..model.grades import RANKS, Grade
from ..model.tuples import LightTuple
from ..model.wording import counted, shorten
from ..runtime.evaluation.state import Evaluation
from ..runtime.grading.verdict import LINES_AROUND, Finding, Judgement, RuleResult, Summary
from ..runtime.plan import InputPlan, Link, MemberPlan

NOT_EVALUATED, SKIPPED = "not evaluated", "skipped"
_KEPT = ("root", "gate", "results", "repositories", "inputs", "histories")
_GIT_FIELDS = {"head", "tree", "changes"}


class Input(LightTuple):
    name: str
    kind: str  # `artifact` or `evidence`
    standing: str
    files: list[str]
    sha256: str | None


class History(LightTuple):
    """A replay. `states` starts with the initial one and has one more for each step that the machine took."""

    machine: str
    steps: list[Any]
    states: list[str]
    outcome: str | None

    @property
    def taken(self) -> int:
        return len(self.states) - 1


class Report:
    """It shows what the check saw, and reads nothing more of the project."""

    def __init__(self, summary: Summary, evaluation: Evaluation) -> None:
        self.summary = summary
        self.verdict = verdict = Judgement(summary)
        self.plan = evaluation.plan
        self.root = evaluation.project.root
        self.gate = self.plan.members[verdict.gate]
        self._evaluation = evaluation
        itself = RuleResult(verdict.gate, "gate", self.gate.title, verdict.grade, 0, (), ())
        self.results = {rule.name: rule for rule in verdict.rules}
        self.results.setdefault(verdict.gate, itself)

    def __getstate__(self) -> dict[str, Any]:
        """What a format may ask for is worked out now, since neither the evaluation nor the code can be pickled."""
        summary = self.summary.settled()
        return {name: getattr(self, name) for name in _KEPT} | {
            "summary": summary,
            "verdict": Judgement(summary),
            "plan": self.plan._replace(bytecode=b"", constants={}),
        }

    @cached_property
    def _applied(self) -> dict[str, set[str]]:
        return self.summary.details.applied()

    @property
    def headline(self) -> str:
        return f"is {'open' if self.verdict.open else 'closed'}: {self.verdict.grade}"

    def closes(self, grade: str) -> bool:
        """Whether a finding or rule of this grade keeps the gate closed."""
        return RANKS[grade] < RANKS[self.verdict.accepts]

    def state(self, name: str) -> str:
        """A member's grade, or else `warn`, `not evaluated` or `skipped`."""
        rule = self.results.get(name)
        if rule is None:
            return SKIPPED
        if rule.kind != "gate" and rule.blocked_by and not rule.findings:
            return NOT_EVALUATED
        return "warn" if rule.grade == Grade.VERIFIED and rule.findings else rule.grade.value

    def is_closed(self, name: str) -> bool:
        return name in self.results and RANKS[self.results[name].grade] < self.plan.members[name].accepts

    def applied(self, member: MemberPlan, link: Link) -> bool:
        return link.name in self._applied.get(member.name, ())

    def weakest_parts(self, rule: RuleResult) -> list[str]:
        """The members or needs from which a rule has its grade."""
        member = self.plan.members[rule.name]
        parts = [self.results[link.name] for link in member.links if self.applied(member, link)]
        return list(dict.fromkeys(rule.blocked_by or (part.name for part in parts if part.grade == rule.grade)))

    @cached_property
    def repositories(self) -> dict[str, dict[str, Any]]:
        """What `git(base)` gave, by the input's name. An import may have read the same again."""
        found: dict[str, dict[str, Any]] = {}
        for name, reading in sorted(self._evaluation.readings.items()):
            plan = self.plan.values[name]
            if not isinstance(plan, InputPlan) or not plan.typed_by_reader or not reading.present:
                continue
            is_git = _GIT_FIELDS.issubset(field.name for field in plan.type.fields)
            if is_git and name in self._evaluation and reading.value not in found.values():
                found[name] = reading.value
        return found

    @cached_property
    def inputs(self) -> list[Input]:
        inputs = []
        for entry in self.summary.details.inputs():
            if entry["kind"] != "file":
                documents = self._evaluation.readings[entry["name"]].documents
                files = list(dict.fromkeys(each.file for each in documents if each.file and each.has_pointers))
                inputs.append(Input(entry["name"], entry["kind"], self._standing(entry), files, entry["sha256"]))
        return inputs

    @cached_property
    def histories(self) -> list[History]:
        return [
            History(machine, steps, states, self.plan.machines[machine].finals.get(states[-1]))
            for machine, steps, states in self._evaluation.replays
        ]

    def source(self, finding: Finding) -> dict[int, str]:
        """A finding's line and its neighbours, as they were when they were judged."""
        if not finding.file or not finding.line:
            return {}
        excerpts = self.summary.details.excerpts()
        numbers = range(finding.line - LINES_AROUND, finding.line + LINES_AROUND + 1)
        return {number: line for number in numbers if (line := excerpts.line(finding.file, number)) is not None}

    def _standing(self, entry: dict[str, Any]) -> str:
        name = entry["name"]
        if name not in self._evaluation:
            notes = getattr(self._evaluation.errors.get(name), "notes", ())
            codes = {"input-missing": "missing", "input-invalid": "invalid"}
            return codes.get(notes[0].code, "unreadable") if notes else "unreadable"
        if not self._evaluation.readings[name].present:
            return "absent, so its default stands in"
        if entry["kind"] == "artifact":
            return "seen first-hand"
        if name in self._evaluation.request.attested:
            return "vouched for by the caller"
        return "attested" if entry["attested"] else "not attested"


def place_of(finding: Finding) -> str | None:
    if finding.file and finding.line:
        return f"{finding.file}:{finding.line}"
    return " at ".join(filter(None, (finding.file, finding.pointer))) or None


def lines_of(finding: Finding, most: int) -> tuple[str, list[str]]:
    """A message's first line, and up to `most` of the others. A format must set those apart from its own lines."""
    first, *rest = finding.message.split("\n")
    # Only a colon announces a block. Any other newline may be part of a name, in the middle of a sentence.
    if not first.rstrip().endswith(":") or not any(map(str.strip, rest)):
        return finding.message, []
    lines = [line.removesuffix("\r").expandtabs(4) for line in "\n".join(rest).rstrip().split("\n")]
    cut = [f"... and {counted(len(lines) - most, 'more line')}"] if len(lines) > most else []
    return first.removesuffix("\r"), lines[:most] + cut


def description_of(rule: RuleResult) -> str:
    """On one line, for a format that wraps text itself."""
    return shorten(" ".join((rule.description or "").split()), 1000)


def about(rule: RuleResult) -> list[str]:
    """The rule's description and link, as lines of plain text."""
    return [f"{label}: {text}" for label, text in (("why", description_of(rule)), ("see", rule.link)) if text]


def statement_of(finding: Finding) -> str:
    return f"{finding.policy_file}:{finding.policy_line}"


def extent_of(changes: list[dict[str, Any]]) -> str:
    added, removed = (sum(change[key] for change in changes) for key in ("added", "removed"))
    return f"{counted(len(changes), 'file')}, {counted(added, 'line')} added and {removed} removed"
