"""Find the lines of key paths in JSON text that has already been parsed.

One scan from the top enters only the values that hold a wanted path, and passes over the others.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator

from ...model.sites import KeyPath

# A quicker way past members. It is given the text, an offset and how many to pass, and may pass fewer or none.
Leap = Callable[[bytes, int, int], tuple[int, int]]

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_GAP, _KEY = re.compile(rb"[ \t\r\n:]*"), re.compile(_STRING)
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|%s)*+' % _STRING)
_TO_COMMA_OR_BRACKET = re.compile(rb'(?:[^"\[\]{},]++|%s)*+' % _STRING)


def find_json_lines(source: bytes, paths: Collection[KeyPath], leap: Leap | None = None) -> dict[KeyPath, int]:
    top = _end(_GAP, source, 0)
    if source.find(b"\n", top, len(source) - 1) < 0:
        return dict.fromkeys(paths, source.count(b"\n", 0, top) + 1)
    lines = {}
    line, counted = 1, 0
    for offset, path in _Scanner(source, leap).scan(top, top, 0, list(paths)):
        line += source.count(b"\n", counted, offset)
        lines[path], counted = line, offset
    return lines


class _Scanner:
    def __init__(self, source: bytes, leap: Leap | None) -> None:
        self._source = source
        self._leap = leap

    def scan(self, place: int, start: int, depth: int, paths: list[KeyPath]) -> Iterator[tuple[int, KeyPath]]:
        """Give the offsets of paths whose first `depth` keys lead to the value at `start`, which stands at `place`."""
        below: dict[str | int, list[KeyPath]] = {}
        for path in paths:
            if len(path) == depth:
                yield place, path
            else:
                below.setdefault(path[depth], []).append(path)
        opening = self._source[start : start + 1]
        if not below or opening not in b"[{":
            return
        members = self._items(start, sorted(map(int, below))) if opening == b"[" else self._members(start)
        for key, member_place, member_start in members:
            if key in below:
                yield from self.scan(member_place, member_start, depth + 1, below.pop(key))
                if not below:
                    return

    def _members(self, start: int) -> Iterator[tuple[str | int, int, int]]:
        """Give each member's key, its place, and its value's offset."""
        source, offset = self._source, _end(_GAP, self._source, start + 1)
        while key := _KEY.match(source, offset):
            name = json.loads(key[0]) if b"\\" in key[0] else key[0][1:-1].decode(errors="surrogatepass")
            yield name, offset, _end(_GAP, source, key.end())
            offset = self._after(offset, 1)

    def _items(self, start: int, wanted: list[int]) -> Iterator[tuple[str | int, int, int]]:
        offset, index = start + 1, 0
        for target in wanted:
            offset, index = self._after(offset, target - index), target
            if self._source[offset] != ord("]"):
                yield index, offset, offset

    def _after(self, offset: int, count: int) -> int:
        """Give the offset of the member that is `count` further on, or else of the closing bracket."""
        source, depth = self._source, 0
        while count and self._leap:
            offset, passed = self._leap(source, offset, count)
            if not passed:
                break
            count -= passed
        while count:
            offset = _end(_TO_BRACKET if depth else _TO_COMMA_OR_BRACKET, source, offset)
            if source[offset] == ord(","):
                count -= 1
            elif (depth := depth + (1 if source[offset] in b"[{" else -1)) < 0:
                break
            offset += 1
        return _end(_GAP, source, offset)


def _end(pattern: re.Pattern[bytes], source: bytes, offset: int) -> int:
    found = pattern.match(source, offset)
    return found.end() if found else offset
