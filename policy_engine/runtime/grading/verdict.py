"""The answer to a check."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

from ...model.grades import GRADES, RANKS, WARN, Grade
from ...project.documents import Place
from ..evaluation.notes import ENGINE_CODES, Note
from ..plan import Origin

VERDICT_FORMAT = 1
LINES_AROUND = 2  # how many of a finding's neighbours a report may show


class Locates(Protocol):
    def place(self, number: int) -> Place: ...

    def policy_file(self, number: int) -> str: ...

    @property
    def hide(self) -> Callable[[str], str]: ...


class Lines(Protocol):
    def line(self, file: str, number: int) -> str | None: ...


class _KeptLines(dict[tuple[str, int], str | None]):
    def line(self, file: str, number: int) -> str | None:
        return self.get((file, number))


class Finding:
    """One thing that is wrong or doubtful. Its `grade` is a Grade, or `warn`.

    Files are searched for a finding's line only when some finding's `file`, `line` or `pointer` is read. Inputs are
    searched for the secrets that its words must not repeat only when some finding's words are read.
    """

    __slots__ = ("_locator", "_note", "_number", "grade", "policy_line", "want")

    def __init__(self, note: Note, locator: Locates, number: int) -> None:
        self.grade: str = "warn" if note.grade == WARN else GRADES[note.grade]
        self.want = note.want
        self.policy_line = note.origin.line
        self._note = note
        self._locator = locator
        self._number = number

    @property
    def code(self) -> str:
        """The name by which tests, waivers and programs know it. By default it is the rule's name."""
        note = self._note
        return (
            note.code if note.code == note.origin.code or note.code in ENGINE_CODES else self._locator.hide(note.code)
        )

    @property
    def message(self) -> str:
        """What is wrong, with any secret masked."""
        return self._locator.hide(self._note.message)

    @property
    def fix(self) -> str | None:
        """What to do about it, if that is known."""
        return self._note.fix and self._locator.hide(self._note.fix)

    @property
    def file(self) -> str | None:
        """The file that it points at, from the project root, if there is one."""
        return self._locator.place(self._number).file

    @property
    def line(self) -> int | None:
        """The line in `file`, counted from 1, if it is known."""
        return self._locator.place(self._number).line

    @property
    def pointer(self) -> str | None:
        """The JSON Pointer of the value that it points at, such as `/owns/2`, if there is one."""
        return self._locator.place(self._number).pointer

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs that it rests on."""
        return self._note.origin.inputs

    @property
    def policy_file(self) -> str:
        """The policy file that has the statement which found it, at `policy_line`."""
        return self._locator.policy_file(self._number)

    def to_dict(self) -> dict[str, Any]:
        """Give the finding as the verdict's JSON has it."""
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

    def hide(self, text: str) -> str:
        return text


class RuleResult(NamedTuple):
    """The result of a rule, lineage or nested gate. `blocked_by` names its needs or members below provisional."""

    name: str
    kind: str
    title: str | None
    grade: Grade
    examined: int
    findings: tuple[Finding, ...]
    blocked_by: tuple[str, ...]
    description: str | None = None
    link: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the result as the verdict's JSON has it."""
        findings = [finding.to_dict() for finding in self.findings]
        entry = {"name": self.name, "grade": self.grade.value, "examined": self.examined, "findings": findings}
        more = {"blocked_by": list(self.blocked_by), "description": self.description, "link": self.link}
        return entry | {key: value for key, value in more.items() if value}


class Details(Protocol):
    """The parts of a verdict that cost something, and so are worked out only when asked for."""

    def findings(self) -> tuple[Finding, ...]: ...

    def rules(self) -> tuple[RuleResult, ...]: ...

    def skipped(self) -> tuple[str, ...]: ...

    def inputs(self) -> list[dict[str, Any]]: ...

    def excerpts(self) -> Lines: ...

    def report(self) -> dict[str, Any]: ...

    def hide(self) -> Callable[[str], str]:
        """Give a function that masks the secrets that the check has met."""

    def params(self) -> dict[str, Any]:
        """Give the params as they are shown, less any secret."""

    def applied(self) -> dict[str, set[str]]:
        """Give, of each gate's members or rule's needs, those that were not skipped."""


class Summary(NamedTuple):
    """All that grading a gate gives."""

    gate: str
    grade: Grade
    accepts: Grade
    mode: str | None
    params: dict[str, Any]
    now: str | None
    policy_sha256: str
    details: Details

    def settled(self) -> "Summary":
        """Give a copy that has its details worked out, and so no longer needs the evaluation."""
        from ...model.masking import masked

        details, lines = self.details, _KeptLines()
        for file, line in {(each.file, each.line) for each in details.findings()}:
            for number in range(line - LINES_AROUND, line + LINES_AROUND + 1) if file and line else ():
                lines[file or "", number] = details.excerpts().line(file or "", number)
        known = {name: getattr(details, name)() for name in vars(Details) if not name.startswith("_")}
        known |= {"excerpts": lines, "hide": masked}
        return self._replace(details=SimpleNamespace(**{name: partial(_same, each) for name, each in known.items()}))


class Judgement:
    """Whether a gate is open, and why. The public Verdict is one of these that can also be rendered."""

    __slots__ = ("_details", "_grade", "accepts", "gate", "mode", "now", "params", "policy_sha256")

    def __init__(self, summary: Summary) -> None:
        self.gate, self._grade, self.accepts, self.mode, self.params, self.now, self.policy_sha256, self._details = (
            summary
        )

    @property
    def grade(self) -> Grade:
        """The gate's grade, which is the lowest of its members'."""
        return self._grade

    @property
    def open(self) -> bool:
        """Whether the grade reaches what the gate accepts."""
        return self._grade >= self.accepts

    @property
    def rules(self) -> tuple[RuleResult, ...]:
        """The result of each rule, lineage and nested gate, each after those that it rests on."""
        return self._details.rules()

    @property
    def report(self) -> dict[str, Any]:
        """The value of each of the gate's `report` lines, by name."""
        return self._details.report()

    @property
    def skipped(self) -> tuple[str, ...]:
        """The names of the members that did not apply."""
        return self._details.skipped()

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Every finding, warnings included."""
        return self._details.findings()

    def excerpt(self, finding: Finding) -> str | None:
        """Give the line that a finding points at, as it was when it was judged, with any secret masked."""
        line = self._details.excerpts().line(finding.file, finding.line) if finding.file and finding.line else None
        return line and line.strip()

    def to_dict(self) -> dict[str, Any]:
        """Give the whole verdict as `--format json` shows it."""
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
            "params": self._details.params(),
            "now": self.now,
            "policy_sha256": self.policy_sha256,
            "inputs": self._details.inputs(),
        }

    def __bool__(self) -> bool:
        return self.open

    def __repr__(self) -> str:
        return f"<Verdict {self.gate}: {'open' if self.open else 'closed'}, {self.grade}>"


def _same(value: Any) -> Any:
    return value
