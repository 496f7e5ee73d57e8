"""Find the lines of key paths in JSON text that has already been parsed.

The nth object that the parser finished ends at the nth `}`. So the search jumps, by counting braces, to the object
nearest each path, and scans only that. If a string holds a brace, the count is off, and it scans from the top.
"""

import json
import re
from collections.abc import Collection, Iterator
from itertools import compress, count
from typing import Any

from ...model.sites import KeyPath

_GAP = re.compile(r"[ \t\r\n,:]*")
_CHUNK = 1024
_decode_at = json.JSONDecoder().raw_decode


def find_json_lines(
    text: str, value: Any, objects: list[dict[str, Any]], paths: Collection[KeyPath]
) -> dict[KeyPath, int]:
    """`objects` are the value's objects in the order in which they close."""
    top = _after_gap(text, 0)
    if text.find("\n", top, len(text) - 1) < 0:
        return dict.fromkeys(paths, text.count("\n", 0, top) + 1)
    nearest = {path: _nearest_object(value, path) for path in paths}
    starts = _object_starts(text, objects, {id(each) for each, depth in nearest.values() if depth})
    searches: dict[tuple[int, int], list[KeyPath]] = {}
    for path, (container, depth) in nearest.items():
        origin = (starts[id(container)], depth) if id(container) in starts else (top, 0)
        searches.setdefault(origin, []).append(path)
    offsets = [found for (start, depth), group in searches.items() for found in _scan(text, start, start, depth, group)]

    lines = {}
    line, counted = 1, 0
    for offset, path in sorted(offsets, key=lambda found: found[0]):
        line += text.count("\n", counted, offset)
        lines[path], counted = line, offset
    return lines


def _nearest_object(value: Any, path: KeyPath) -> tuple[Any, int]:
    """Give the last object that starts at or before a path's place, and how many keys lead to it."""
    nearest = (value, 0)
    for depth, key in enumerate(path, 1):
        try:
            value = value[key]
        except (LookupError, TypeError):
            break
        # A member's place is its key, which comes before its value.
        if isinstance(value, dict) and (depth < len(path) or isinstance(key, int)):
            nearest = (value, depth)
    return nearest


def _object_starts(text: str, objects: list[dict[str, Any]], wanted: set[int]) -> dict[int, int]:
    """Give the offset of each wanted object's `{` by the object's id, or nothing if braces cannot be counted."""
    if not wanted or not text.count("{") == text.count("}") == len(objects):
        return {}
    starts = {}
    offset = passed = 0
    for index in compress(count(), map(wanted.__contains__, map(id, objects))):
        while passed + (in_chunk := text.count("}", offset, offset + _CHUNK)) <= index:
            passed += in_chunk
            offset += _CHUNK
        while passed <= index:
            offset = text.index("}", offset) + 1
            passed += 1
        starts[id(objects[index])] = _opening_brace(text, offset - 1)
    return starts


def _opening_brace(text: str, offset: int) -> int:
    unmatched = 1
    while unmatched:
        previous = text.rindex("{", 0, offset)
        unmatched += text.count("}", previous, offset) - 1
        offset = previous
    return offset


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
