"""The answer to a check."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from ...model.grades import GRADES, RANKS, WARN, Grade
from ...project.documents import Place
from ..evaluation.notes import Note
from ..plan import Origin

VERDICT_FORMAT = 1


class Locates(Protocol):
    def place(self, number: int) -> Place: ...

    def policy_file(self, number: int) -> str: ...


class Finding:
    """One thing that is wrong or doubtful. Its `grade` is a Grade, or `warn`.

    Files are searched for a finding's line only when some finding's `file`, `line` or `pointer` is read.
    """

    __slots__ = ("_locator", "_note", "_number", "code", "fix", "grade", "message", "policy_line", "want")

    def __init__(self, note: Note, locator: Locates, number: int) -> None:
        self.code = note.code
        self.grade: str = "warn" if note.grade == WARN else GRADES[note.grade]
        self.message = note.message
        self.fix = note.fix
        self.want = note.want
        self.policy_line = note.origin.line
        self._note = note
        self._locator = locator
        self._number = number

    @property
    def file(self) -> str | None:
        return self._locator.place(self._number).file

    @property
    def line(self) -> int | None:
        return self._locator.place(self._number).line

    @property
    def pointer(self) -> str | None:
        return self._locator.place(self._number).pointer

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs that it rests on."""
        return self._note.origin.inputs

    @property
    def policy_file(self) -> str:
        return self._locator.policy_file(self._number)

    def to_dict(self) -> dict[str, Any]:
        file, line, pointer = self._locator.place(self._number)
        return {
            "code": self.code,
            "grade": str(self.grade),
            "message": self.message,
            "fix": self.fix,
            "file": file,
            "line": line,
            "pointer": pointer,
            "policy_file": self.policy_file,
            "policy_line": self.policy_line,
            "want": None if self.want is None else self.want.to_dict(),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Finding) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(tuple((self.to_dict() | {"want": self.want}).values()))

    def __repr__(self) -> str:
        return f"Finding({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        origin = Origin(self.policy_file, self.policy_line, inputs=self.inputs)
        note = Note(origin, self.code, RANKS[self.grade], self.message, self.fix, want=self.want)
        return Finding, (note, _Located(self._locator.place(self._number), self.policy_file), 0)


class _Located:
    def __init__(self, place: Place, policy_file: str) -> None:
        self._place = place
        self._policy_file = policy_file

    def place(self, number: int) -> Place:
        return self._place

    def policy_file(self, number: int) -> str:
        return self._policy_file


class RuleResult(NamedTuple):
    """A rule, lineage or nested gate. `blocked_by` names those of its needs or members that are below provisional."""

    name: str
    kind: str
    title: str | None
    grade: Grade
    examined: int
    findings: tuple[Finding, ...]
    blocked_by: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        findings = [finding.to_dict() for finding in self.findings]
        entry = {"name": self.name, "grade": self.grade.value, "examined": self.examined, "findings": findings}
        return entry | {"blocked_by": list(self.blocked_by)} if self.blocked_by else entry


class Details(NamedTuple):
    """The parts of a verdict that cost something, and so are worked out only when asked for."""

    findings: Callable[[], tuple[Finding, ...]]
    rules: Callable[[], tuple[RuleResult, ...]]
    skipped: Callable[[], tuple[str, ...]]
    inputs: Callable[[], list[dict[str, Any]]]
    excerpts: Callable[[], dict[tuple[str, int], str]]
    applied: Callable[[], dict[str, set[str]]]  # of each gate's members or rule's needs, those that were not skipped


class Summary(NamedTuple):
    """All that grading a gate gives."""

    gate: str
    grade: Grade
    accepts: Grade
    mode: str | None
    report: dict[str, Any]
    params: dict[str, Any]
    now: str | None
    policy_sha256: str
    details: Details

    def settled(self) -> "Summary":
        """Give a copy that has its details worked out, and so no longer needs the evaluation."""
        return self._replace(details=Details._make(_Known(part()) for part in self.details))


class Judgement:
    """Whether a gate is open, and why. The public Verdict is one of these that can also be rendered."""

    __slots__ = ("_details", "_grade", "accepts", "gate", "mode", "now", "params", "policy_sha256", "report")

    def __init__(self, summary: Summary) -> None:
        self.gate, self._grade, self.accepts, self.mode, self.report, self.params = summary[:6]
        self.now, self.policy_sha256, self._details = summary[6:]

    @property
    def grade(self) -> Grade:
        return self._grade

    @property
    def open(self) -> bool:
        return self._grade >= self.accepts

    @property
    def rules(self) -> tuple[RuleResult, ...]:
        return self._details.rules()

    @property
    def skipped(self) -> tuple[str, ...]:
        return self._details.skipped()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._details.findings()

    def excerpt(self, finding: Finding) -> str | None:
        """The line that a finding points at, as it was when it was judged."""
        return self._details.excerpts().get((finding.file or "", finding.line or 0))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": VERDICT_FORMAT,
            "gate": self.gate,
            "open": self.open,
            "grade": self.grade.value,
            "accepts": self.accepts.value,
            "mode": self.mode,
            "rules": [rule.to_dict() for rule in self.rules],
            "skipped": list(self.skipped),
            "report": self.report,
            "params": self.params,
            "now": self.now,
            "policy_sha256": self.policy_sha256,
            "inputs": self._details.inputs(),
        }

    def __bool__(self) -> bool:
        return self.open

    def __repr__(self) -> str:
        return f"<Verdict {self.gate}: {'open' if self.open else 'closed'}, {self.grade}>"


class _Known(NamedTuple):
    value: Any

    def __call__(self) -> Any:
        return self.value
