"""Findings as evaluation makes them, before anyone has asked where their values stand in a file."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from ...model.errors import EvaluationError, is_breakdown
from ...model.grades import UNAVAILABLE
from ...model.limits import FINDINGS, UNLIMITED, Budget, spend
from ...model.sites import Site, as_read, site_at
from ...model.wants import Want
from ..plan import Origin

# What the engine finds of its own accord. No waiver lifts these, and no gate restates them.
ENGINE_CODES = {
    "input-missing",
    "input-invalid",
    "evaluation-error",
    "unattested",
    "nothing-applied",
    "no-mode-fits",
    "wrong-mode",
}
_FREE_CHARACTERS = 300
_STEPS_FOR_AN_ERROR = 4


class Note(NamedTuple):
    origin: Origin
    code: str
    grade: int
    message: str
    fix: str | None = None
    site: Site | None = None
    file: str | None = None
    line: int | None = None
    is_breakdown: bool = False
    want: Want | None = None
    item: Site | None = None  # for a waivable check, the innermost loop's item


class Blocked(Exception):
    """A value cannot be had, for reasons that are findings in their own right, such as a missing input."""

    def __init__(self, *notes: Note) -> None:
        super().__init__(notes[0].message)
        self.notes = notes

    @property
    def identity(self) -> Hashable:
        """A rule tells of each only once."""
        return self


class Malformed(Blocked):
    """A record that is not of the type that it says it is. It is one fault, however often a loop comes back to it."""

    def __init__(self, record: Any, *notes: Note) -> None:
        super().__init__(*notes)
        self._record = as_read(record)

    @property
    def identity(self) -> Hashable:
        return id(self._record), self.notes[0].origin, self.notes[0].message


def notes_of(error: Exception, origin: Origin, site: Site | None = None) -> tuple[Note, ...]:
    if isinstance(error, Blocked):
        return error.notes
    file, line = (error.file, error.line) if isinstance(error, EvaluationError) else (None, None)
    return (
        Note(
            origin,
            "evaluation-error",
            UNAVAILABLE,
            explain(error),
            None,
            site,
            file,
            line,
            is_breakdown(error),
        ),
    )


def explain(error: Exception) -> str:
    if isinstance(error, EvaluationError | Blocked):
        return str(error)
    if isinstance(error, KeyError) and error.args:
        return f"there is no field `{error.args[0]}`"
    if isinstance(error, ZeroDivisionError):
        return "division by zero"
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, RecursionError):
        return "a value is nested too deeply"
    return f"{type(error).__name__}: {error}"


class Notebook:
    """Collects one rule's findings. Generated code calls it, and only when a statement does not hold."""

    __slots__ = ("_blocks", "_room", "_steps", "examined", "notes")

    def __init__(self, room: int = FINDINGS.default, steps: Budget = UNLIMITED) -> None:
        self._steps = steps
        self._room = room
        self.notes: list[Note] = []
        self.examined = 0  # beyond what the rule's own loops count
        self._blocks: set[Hashable] = set()

    def fail(
        self,
        origin: Origin,
        message: Callable[[], str],
        site: Callable[[], tuple[Any, Any]] | None,
        fix: Callable[[], str] | None,
        code: Callable[[], str] | None,
        want: Callable[[], dict[str, Any] | None] | None,
        fallback: str,
        item: Callable[[], tuple[Any, Any]] | None = None,
    ) -> None:
        """Note a false condition. It stays noted if its wording or its want cannot be computed; that is noted too."""
        self.require_room()
        place = site and self._attempt(origin, site)
        wording = self._attempt(origin, message) or fallback
        named = (code and self._attempt(origin, code)) or origin.code
        advice = fix and self._attempt(origin, fix)
        fields = want and self._attempt(origin, want)
        wanted = Want(**fields) if fields else None
        if fields or len(wording) + len(named) + len(advice or "") > _FREE_CHARACTERS:
            self._pay_for(wording, named, advice, *(fields or {}).values())
        at, about = place and site_at(*place), site_at(*item()) if item else None
        self.notes.append(Note(origin, named, origin.grade, wording, advice, at, None, None, False, wanted, about))

    def error(self, origin: Origin, error: Exception, site: tuple[Any, Any] | None = None) -> None:
        self.require_room()
        if isinstance(error, Blocked):
            if error.identity in self._blocks:
                spend(self._steps, _STEPS_FOR_AN_ERROR)
                return
            self._blocks.add(error.identity)
        notes = notes_of(error, origin, site and site_at(*site))
        self._pay_for(*(note.message for note in notes))
        self.notes += notes

    def require_room(self, more: int = 1) -> None:
        if len(self.notes) + more > self._room:
            raise FINDINGS.exceeded("the rule was stopped, since the check is at", "findings")

    def _pay_for(self, *words: Any) -> None:
        """Charge for long words, which every report searches for secrets and copies, though a rule made them once."""
        length = 0
        for each in words:
            if type(each) is str:
                length += len(each)
        if length > _FREE_CHARACTERS:
            spend(self._steps, (length - _FREE_CHARACTERS) // 2)

    def _attempt(self, origin: Origin, compute: Callable[[], Any]) -> Any:
        try:
            return compute()
        except Exception as error:
            self.error(origin, error)
            return None


def attempt(compute: Callable[[], Any]) -> Any:
    """Give null for what the engine only looks at of its own accord, such as the default place of a finding."""
    try:
        return compute()
    except Exception:
        return None
