"""What a gate makes of past commits, as a table or as JSON."""

from collections import Counter
from typing import Any, Literal, NamedTuple, get_args

from ..model.diagnostics import PolicyError
from ..model.grades import RANKS, Grade
from ..model.wording import counted, printable, printable_json, shorten
from ..runtime.grading.verdict import Finding
from .report import lines_of
from .text import Painter

BACKTEST_FORMAT = 1
Outcome = Literal["closed", "open", "not run", "skipped"]
_FORMATS = ("text", "json")
_HEADINGS = ("commit", "subject", "grade", "codes", "first message")
_MOST_CHARACTERS = (12, 40, 11, 50, 120)


class PastCommit(NamedTuple):
    """`closing` are those of the findings that make it `closed`, and `reason` says why it was `skipped`."""

    commit: str
    subject: str
    outcome: Outcome
    grade: Grade | None = None
    findings: tuple[Finding, ...] = ()
    closing: tuple[Finding, ...] = ()
    seconds: float = 0
    reason: str | None = None

    @property
    def codes(self) -> list[str]:
        return sorted({finding.code for finding in self.closing})

    def to_dict(self) -> dict[str, Any]:
        closing = set(map(id, self.closing))
        return {
            "commit": self.commit,
            "subject": self.subject,
            "outcome": self.outcome,
            "grade": None if self.grade is None else self.grade.value,
            "reason": self.reason,
            "seconds": round(self.seconds, 3),
            "findings": [each.to_dict() | {"closes": id(each) in closing} for each in self.findings],
        }


class Backtest(NamedTuple):
    gate: str
    commits: tuple[PastCommit, ...]  # newest first

    @property
    def outcomes(self) -> dict[str, int]:
        return {outcome: sum(each.outcome == outcome for each in self.commits) for outcome in get_args(Outcome)}

    @property
    def codes(self) -> dict[str, int]:
        """How many commits each code closes, the most first."""
        return dict(Counter(code for each in self.commits for code in each.codes).most_common())

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": BACKTEST_FORMAT,
            "gate": self.gate,
            "outcomes": self.outcomes,
            "codes": [{"code": code, "commits": count} for code, count in self.codes.items()],
            "commits": [each.to_dict() for each in self.commits],
        }

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        if format not in _FORMATS:
            raise PolicyError.unknown("format", format, _FORMATS, "usage")
        if format == "json":
            return printable_json(self.to_dict())
        paint = Painter(colour)
        blocks = (self._table(paint), self._counts(paint), self._ending(paint))
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)

    def __str__(self) -> str:
        return self.render()

    def _table(self, paint: Painter) -> list[str]:
        rows = [_row(each) for each in self.commits if each.outcome == "closed"]
        if not rows:
            return []
        widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]

        def line(cells: tuple[str, ...], styles: tuple[str | None, ...]) -> str:
            columns = zip(cells, styles, widths, strict=True)
            return "  ".join(paint(cell, style) + " " * (width - len(cell)) for cell, style, width in columns).rstrip()

        heading = line(_HEADINGS, ("strong",) * len(_HEADINGS))
        return [heading, *(line(row, ("faint", None, row[2], None, None)) for row in rows)]

    def _counts(self, paint: Painter) -> list[str]:
        lines = [f"{count:>7}  {paint(shorten(code))}" for code, count in self.codes.items()]
        warned = (dict.fromkeys(each.code for each in past.findings if each.grade == "warn") for past in self.commits)
        for code, count in Counter(code for codes in warned for code in codes).most_common():
            lines.append(f"{count:>7}  {paint(shorten(code))} {paint('(a warning)', 'warn')}")
        return [paint("commits  code", "strong"), *lines] if lines else []

    def _ending(self, paint: Painter) -> list[str]:
        reasons = Counter(each.reason for each in self.commits if each.reason)
        notes = [f"{count} skipped: {shorten(reason, 300)}" for reason, count in reasons.items()]
        if waiting := self.outcomes["not run"]:
            notes.append(f"{waiting} not run: only runs are lacking, which `--run` would make")
        counts = ", ".join(f"{count} {outcome}" for outcome, count in self.outcomes.items() if count)
        total = paint(f"{self.gate} on {counted(len(self.commits), 'commit')}", "strong")
        return [*(paint(note, "faint") for note in notes), f"{total}: {counts}."]


def _row(past: PastCommit) -> tuple[str, ...]:
    worst = min(past.closing, key=lambda finding: RANKS[finding.grade], default=None)
    message = lines_of(worst, 0)[0] if worst else ""
    cells = (past.commit[:12], past.subject, str(past.grade), ", ".join(past.codes), message)
    return tuple(shorten(printable(cell), most) for cell, most in zip(cells, _MOST_CHARACTERS, strict=True))
