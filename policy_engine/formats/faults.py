"""Wording that the formats share."""

from ..model.errors import InputInvalid
from ..model.wording import quoted


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def duplicate_key(key: str, file: str | None, line: int) -> InputInvalid:
    return InputInvalid(f"the key {quoted(key)} appears twice; keep one", file, line)


def not_finite(spelling: str, file: str | None, line: int | None) -> InputInvalid:
    return InputInvalid(f"{quoted(spelling)} is not a finite number; write one that is, or quote it", file, line)
