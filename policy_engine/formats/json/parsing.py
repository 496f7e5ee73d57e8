"""Strict JSON and JSON Lines, at close to the speed of `json.loads`.

A repeated key makes the objects hold fewer members than the text spells, so two counts reveal it. Only a text that is
known to be at fault is scanned token by token, to say where.
"""

import json
import math
import re
from collections.abc import Collection
from typing import Any

from ...model.errors import Breakdown, EvaluationError, InputInvalid
from ...model.limits import NESTING
from ...model.sites import KeyPath
from ...model.wording import quoted
from ...project.documents import LineFinder
from ..bounds import MAX_DIGITS, too_deep, too_long
from ..faults import duplicate_key, line_at, not_finite

_SPACE = " \t\r\n"
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'{}[]:"')
_LONE_SURROGATE = r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]..\\u[dD])[c-fC-F]..)"
_TOKEN = r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[][{}]|-?Infinity|NaN|-?[0-9]++((?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)'


def parse_json(text: str, file: str | None = None) -> tuple[Any, LineFinder]:
    parser = _Parser(text, file)
    value = parser.decode(text, first_line=1)
    parser.finish()

    def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
        from .positions import find_json_lines

        return find_json_lines(text.encode(errors="surrogatepass"), paths)

    return value, find_lines


def parse_json_lines(text: str, file: str | None = None) -> tuple[list[Any], LineFinder]:
    parser = _Parser(text, file)
    records, lines = [], []
    for line, row in enumerate(text.split("\n"), 1):
        if row.strip(_SPACE):
            records.append(parser.decode(row, first_line=line))
            lines.append(line)
    parser.finish()

    def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
        return {path: lines[int(path[0])] for path in paths if path}

    return records, find_lines


class _Parser:
    """Decodes the values in a text, then checks that together they hold all that it spells."""

    def __init__(self, text: str, file: str | None) -> None:
        self._text = text
        self._file = file
        # Measured first, so that its scratch copies are gone before the value takes up memory.
        self._spelled_members, self._is_too_deep = _measure(text)
        sizes: list[int] = []
        self._sizes = sizes

        def counted(members: dict[str, Any]) -> dict[str, Any]:
            sizes.append(len(members))
            return members

        self._decoder = json.JSONDecoder(object_hook=counted, parse_float=_finite, parse_constant=_finite)

    def decode(self, source: str, first_line: int) -> Any:
        try:
            return self._decoder.decode(source)
        except json.JSONDecodeError as error:
            # Whether Python gives up on deep nesting before it comes to bad syntax depends on its version.
            start = source[: error.pos]
            is_deep = sum(map(start.count, "[{")) - sum(map(start.count, "]}")) > NESTING.value
            if is_deep and isinstance(fault := _first_fault("\n" * (first_line - 1) + start, self._file), Breakdown):
                raise fault from None
            raise _syntax_fault(error, self._file, first_line) from None
        except (ValueError, RecursionError):
            raise _first_fault(self._text, self._file) from None

    def finish(self) -> None:
        if self._is_too_deep or sum(self._sizes) != self._spelled_members:
            raise _first_fault(self._text, self._file)
        if "\\" in self._text and (lone := re.search(_LONE_SURROGATE, self._text.replace("\\\\", "__"))):
            message = f"{quoted(lone[0])} is half of a surrogate pair; write the whole character"
            raise InputInvalid(message, self._file, line_at(self._text, lone.start()))


def _finite(spelling: str) -> float:
    number = float(spelling)
    if not math.isfinite(number):
        raise ValueError(spelling)
    return number


def _measure(text: str) -> tuple[int, bool]:
    """Count the object members in valid JSON, and tell whether it is nested too deeply."""
    source = text.encode("utf-8", "surrogatepass")
    if b"\\" in source:
        source = source.replace(b"\\\\", b"").replace(b'\\"', b"")
    # Dropping two adjacent quotes leaves every other byte inside or outside a string, as it was.
    structure = source.translate(_ONE_BRACKET, _NOT_STRUCTURE).replace(b'""', b"")
    structure = b"".join(structure.split(b'"')[::2])
    brackets = structure.translate(None, b":")
    members = len(structure) - len(brackets)
    if len(brackets) <= 2 * NESTING.value:
        return members, False
    for _ in range(NESTING.value):
        brackets = brackets.replace(b"[]", b"")
    return members, bool(brackets)


def _first_fault(text: str, file: str | None) -> EvaluationError:
    open_keys: list[set[str]] = []
    most_levels = NESTING.value
    for token in re.finditer(_TOKEN, text):
        spelling, (string, colon, fraction) = token[0], token.groups()
        if colon:
            key = json.loads(string) if "\\" in string else string[1:-1]
            if key in open_keys[-1]:
                return duplicate_key(key, file, line_at(text, token.start()))
            open_keys[-1].add(key)
        elif string:
            continue
        elif spelling in "[{":
            open_keys.append(set())
            if len(open_keys) > most_levels:
                return too_deep(file, line_at(text, token.start()))
        elif spelling in "]}":
            open_keys.pop()
        elif fraction == "":
            if len(spelling.lstrip("-")) > MAX_DIGITS:
                return too_long(file, line_at(text, token.start()))
        elif not math.isfinite(float(spelling)):
            return not_finite(spelling, file, line_at(text, token.start()))
    return EvaluationError("the JSON is past this Python's limit on recursion or on digits; raise the limit", file)


def _syntax_fault(error: json.JSONDecodeError, file: str | None, first_line: int) -> InputInvalid:
    source = error.doc.rstrip(_SPACE)
    offset = min(error.pos, len(source))
    found = quoted(source[offset : offset + 1] + source[offset + 1 : offset + 20].partition("\n")[0].rstrip())
    if not source:
        cause = "there is no value; write one, such as `{}`"
    elif offset == len(source) or error.msg.startswith("Unterminated"):
        cause = "it ends in the middle of a value; write it again in full"
    elif error.msg == "Extra data":
        cause = f"{found} follows the value; keep one value in a JSON file, or one a line in JSON Lines"
    elif (source[offset] in "]}" and source[:offset].rstrip().endswith(",")) or "trailing comma" in error.msg:
        offset = source.rindex(",", 0, offset + 1)
        cause = "a comma has nothing after it; remove it"
    elif source.startswith("```", offset):
        cause = "it is inside a Markdown fence; remove the lines of backticks"
    elif source.startswith(("//", "/*", "#"), offset):
        cause = 'comments are not allowed; remove this one, or read the file with `format="jsonc"`'
    else:
        problem = error.msg.removesuffix(" at").replace("'", "`").lower()
        cause = f"{problem} at {found}; correct it"
    return InputInvalid(f"invalid JSON: {cause}", file, line_at(source, offset) + first_line - 1)
