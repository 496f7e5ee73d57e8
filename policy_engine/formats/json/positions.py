"""Find the lines of key paths in JSON text that has already been parsed.

One scan from the top enters only the values that hold a wanted path. The C decoder skips the others.
"""

import json
import re
from collections.abc import Collection, Iterator
from itertools import count

from ...model.sites import KeyPath

_GAP = re.compile(r"[ \t\r\n,:]*")
_decode_at = json.JSONDecoder().raw_decode


def find_json_lines(text: str, paths: Collection[KeyPath]) -> dict[KeyPath, int]:
    top = _after_gap(text, 0)
    if text.find("\n", top, len(text) - 1) < 0:
        return dict.fromkeys(paths, text.count("\n", 0, top) + 1)
    lines = {}
    line, counted = 1, 0
    for offset, path in _scan(text, top, top, 0, list(paths)):
        line += text.count("\n", counted, offset)
        lines[path], counted = line, offset
    return lines


def _scan(text: str, place: int, start: int, depth: int, paths: list[KeyPath]) -> Iterator[tuple[int, KeyPath]]:
    """Give the offsets of paths whose first `depth` keys lead to the value at `start`, whose own place is `place`."""
    below: dict[str | int, list[KeyPath]] = {}
    for path in paths:
        if len(path) == depth:
            yield place, path
        else:
            below.setdefault(path[depth], []).append(path)
    if not below or text[start] not in "[{":
        return
    for key, member_place, member_start in _members(text, start):
        if key in below:
            yield from _scan(text, member_place, member_start, depth + 1, below.pop(key))
            if not below:
                return


def _members(text: str, start: int) -> Iterator[tuple[str | int, int, int]]:
    """Give each member's key or index, its place, and its value's offset."""
    offset = _after_gap(text, start + 1)
    for index in count():
        if text[offset] in "]}":
            return
        key, place = index, offset
        if text[start] == "{":
            key, end = _decode_at(text, offset)
            offset = _after_gap(text, end)
        yield key, place, offset
        offset = _after_gap(text, _decode_at(text, offset)[1])


def _after_gap(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset
