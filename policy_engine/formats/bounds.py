"""The limits that all formats share, so that a value is as safe to evaluate in one format as in another."""

from ..model.errors import EvaluationError
from ..model.limits import MAX_DIGITS, NESTING

__all__ = ["MAX_DIGITS", "is_too_long", "marks_in", "too_deep", "too_long"]


def is_too_long(number: int) -> bool:
    return number.bit_length() > 3 * MAX_DIGITS and bool(abs(number) >= 10**MAX_DIGITS)


def marks_in(content: bytes, marks: bytes) -> int:
    """Count the bytes that are among these. A CRLF is one."""
    return sum(map(content.count, marks)) - (content.count(b"\r\n") if b"\r" in marks and b"\r" in content else 0)


def too_deep(file: str | None, line: int | None = None) -> EvaluationError:
    return NESTING.exceeded("values are nested deeper than", "levels", file, line)


def too_long(file: str | None, line: int | None = None) -> EvaluationError:
    return EvaluationError(f"an integer is longer than the limit of {MAX_DIGITS} digits; quote it", file, line)
