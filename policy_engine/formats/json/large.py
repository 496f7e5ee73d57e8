"""Parses a large file with jiter, in half the time. It only accepts: whatever it has doubts of goes to `parsing`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import re2
from jiter import from_json

from ...model.limits import NESTING
from ...project.documents import LineFinder
from ...system.background import in_background
from .positions import find_json_lines

_STRING = rb'"(?:[^"\\\n]|\\.)*"'
# jiter reads as infinite a number that is too large for a float. Such a number has a long exponent, or many digits.
_SCALAR = rb"(?:true|false|null|-?[0-9]{1,24}(?:\.[0-9]+)?(?:[eE](?:-[0-9]+|\+?[0-9]{1,2}))?)"
# The patterns grow with the depth that they follow. Few files are deeper, and those only take longer.
_DEEPEST_PARSED, _DEEPEST_PASSED = 32, 6
_LONGEST_STRIDE = 64


def parse_large(content: bytes, format: str) -> tuple[Any, LineFinder] | None:
    """Give what `parse_json` or `parse_json_lines` would, or None."""
    with vetting(content) as was_ordinary:
        try:
            parsed = _whole(content) if format == "json" else _by_lines(content)
        except ValueError:
            return None
        return parsed if was_ordinary() else None


def is_ordinary(content: bytes) -> bool:
    """Say whether `value_of` can be trusted with a text or any of its lines: nothing is too deep, or may overflow."""
    return _ordinary(min(NESTING.value, _DEEPEST_PARSED)).fullmatch(content) is not None


def vetting(content: bytes) -> AbstractContextManager[Callable[[], object]]:
    """Start on `is_ordinary`, and give what waits for its answer. RE2 lets go of Python's lock, so jiter can go on."""
    return in_background(partial(_ordinary(min(NESTING.value, _DEEPEST_PARSED)).fullmatch, content))


def value_of(source: bytes) -> Any:
    """Raises ValueError for a text that is not sound."""
    return from_json(source, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys")


def _whole(content: bytes) -> tuple[Any, LineFinder]:
    return value_of(content), partial(find_json_lines, content, leap=_leap)


def _by_lines(content: bytes) -> tuple[list[Any], LineFinder]:
    records, lines = [], []
    for line, row in enumerate(content.split(b"\n"), 1):
        if row.strip(b" \t\r"):
            records.append(value_of(row))
            lines.append(line)
    return records, lambda paths: {path: lines[int(path[0])] for path in paths if path}


def _leap(source: bytes, offset: int, most: int) -> tuple[int, int]:
    """Pass over up to `most` members at once. Give the new offset and their number, which is 0 if one is too deep."""
    stride = min(1 << most.bit_length() - 1, _LONGEST_STRIDE)
    passed = _members(stride).match(source, offset)
    return (passed.end(), stride) if passed else (offset, 0)


@cache
def _ordinary(depth: int) -> Any:
    inner = b""
    for _ in range(depth + 1):
        tokens = rb"(?:%s?(?:[\s,:]|%s%s))*%s?" % (_SCALAR, _STRING, inner, _SCALAR)
        inner = rb"|[\[{]%s[\]}]" % tokens
    return _compiled(tokens)


@cache
def _members(count: int) -> Any:
    inner = b""
    for _ in range(_DEEPEST_PASSED):
        inner = rb'|[\[{](?:[^"\[\]{}]|%s%s)*[\]}]' % (_STRING, inner)
    return _compiled(rb'(?:(?:[^"\[\]{},]|%s%s)*,){%d}' % (_STRING, inner, count))


def _compiled(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    return re2.compile(pattern, options)
