"""Numbers and versions that are written as text."""

import math
import re
from typing import Any

from ..model.errors import EvaluationError
from ..model.values import brief, describe

_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,300}(\.[0-9]*)?|(\.[0-9]+))([eE][+-]?[0-9]+)?")
_VERSION = re.compile(
    r"[vV]?([0-9]{1,50}(?:\.[0-9]{1,50})*+)(-[0-9A-Za-z][0-9A-Za-z.-]{0,200}|(?:a|b|rc)[0-9]{1,50})?(?:\+[0-9A-Za-z.-]+)?"
)
# Not `2026-01-31`, which could be read as a version but is in order as text.
_NUMERAL = re.compile(r"v?[0-9]++(?:\.[0-9].*)?")


def to_number(value: Any) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if isinstance(value, str) and (found := _NUMBER.fullmatch(value.strip())):
        number = float(found[0]) if any(found.groups()) else int(found[0])
        if math.isfinite(number):
            return number
    raise EvaluationError(f"{describe(value)} is not a number")


def version_order(left: str, right: str) -> int:
    """Give -1, 0 or 1."""
    one, other = version_key(left), version_key(right)
    return int(one > other) - int(one < other)


def version_key(text: str) -> tuple[Any, ...]:
    if not (found := _VERSION.fullmatch(text.strip())):
        raise EvaluationError(f"{describe(text)} is not a version such as `3.10` or `v1.2.0-rc.1`")
    release = [int(part) for part in found[1].split(".")]
    while release and release[-1] == 0:
        release.pop()
    parts = re.findall(r"[0-9]+|[A-Za-z]+", found[2] or "")
    return release, not parts, [(0, int(part)) if part.isdigit() else (1, part) for part in parts]


def is_numeral(text: str) -> bool:
    return bool(_NUMERAL.fullmatch(text) and _VERSION.fullmatch(text))


def refuse_text_order(left: str, right: str) -> None:
    """As text "3.4" comes after "3.10", and "9" after "10". Nobody who compares them means that."""
    if is_numeral(left) and is_numeral(right) and version_order(left, right) != (left > right) - (left < right):
        raise EvaluationError(
            f"{brief(left)} and {brief(right)} have one order as text and another as numbers or versions: "
            "use `parse_number` or `compare_versions`"
        )
