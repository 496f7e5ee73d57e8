"""The limits that all formats share, so that a value is as safe to evaluate in one format as in another."""

from ..model.errors import EvaluationError
from ..model.limits import NESTING

# Python refuses to read or print a longer integer.
MAX_DIGITS = 4300
_TOO_LARGE: int = 10**MAX_DIGITS


def is_too_long(number: int) -> bool:
    return abs(number) >= _TOO_LARGE


def marks_in(content: bytes, marks: bytes) -> int:
    """Count the bytes that are among these. A CRLF is one."""
    return sum(map(content.count, marks)) - (content.count(b"\r\n") if b"\r" in marks and b"\r" in content else 0)


def too_deep(file: str | None, line: int | None = None) -> EvaluationError:
    return NESTING.exceeded("values are nested deeper than", "levels", file, line)


def too_long(file: str | None, line: int | None = None) -> EvaluationError:
    return EvaluationError(f"an integer is longer than the limit of {MAX_DIGITS} digits; quote it", file, line)
