"""Find the lines of keys, tables and items in TOML text that `tomli`, which keeps no positions, has accepted."""

import re
from collections.abc import Collection, Iterator

import tomli

from ...model.sites import KeyPath

_TOKEN = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\]++|\\.)*+"?'
    r"|'''.*?'{3,5}|'[^']*+'"
    r"|#[^\n]*+|[][{}=,.\n]|[^][{}=,. \t\r\n#\"']++",
    re.DOTALL,
)


def toml_lines(text: str, paths: Collection[KeyPath]) -> dict[KeyPath, int]:
    return _Scanner(text, set(paths)).document()


def line_of_long_key(text: str, most_parts: int) -> int | None:
    """Find a dotted key with too many parts, in text that need not be valid."""
    if all(row.count(".") < most_parts for row in text.split("\n")):
        return None
    dots = 0
    for token, line in _tokens(text):
        dots = 0 if token in "[]{}=,\n" else dots + (token == ".")
        if dots >= most_parts:
            return line
    return None


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for token in _TOKEN.findall(text):
        if token[0] != "#":
            yield token, line
        line += token.count("\n")


class _Scanner:
    def __init__(self, text: str, wanted: set[KeyPath]) -> None:
        self._wanted = wanted
        self._tokens = _tokens(text)
        self._token, self._line = "\n", 1
        self._lines: dict[KeyPath, int] = {(): 1} if () in wanted else {}
        self._last_items: dict[KeyPath, int] = {}

    def document(self) -> dict[KeyPath, int]:
        table: KeyPath = ()
        while self._skip("\n"):
            if self._token == "[":
                table = self._header()
            else:
                self._pair(table)
        return self._lines

    def _header(self) -> KeyPath:
        line = self._line
        self._take()
        is_array = self._token == "["
        self._skip("[")
        path = self._dotted_key(())
        self._skip("]")
        if is_array:
            self._last_items[path] = self._last_items.get(path, -1) + 1
            path = (*path, self._last_items[path])
        if path in self._wanted:
            self._lines[path] = line
        return path

    def _pair(self, table: KeyPath) -> None:
        path = self._dotted_key(table)
        self._skip("=")
        self._value(path)

    def _dotted_key(self, path: KeyPath) -> KeyPath:
        while True:
            line, key = self._line, self._take()
            path = (*path, tomli.loads(f"key = {key}")["key"] if key[0] in "\"'" else key)
            if path in self._wanted:
                self._lines.setdefault(path, line)
            if self._token != ".":
                return path
            self._take()
            if path in self._last_items:
                path = (*path, self._last_items[path])

    def _value(self, path: KeyPath) -> None:
        first = self._take()
        if first == "[":
            index = 0
            while self._skip(",", "\n") != "]":
                if (item := (*path, index)) in self._wanted:
                    self._lines[item] = self._line
                self._value(item)
                index += 1
            self._take()
        elif first == "{":
            while self._skip(",", "\n") != "}":
                self._pair(path)
            self._take()
        else:
            # A float or a date is several tokens.
            while self._token not in (",", "]", "}", "\n", ""):
                self._take()

    def _take(self) -> str:
        token = self._token
        self._token, self._line = next(self._tokens, ("", self._line))
        return token

    def _skip(self, *tokens: str) -> str:
        while self._token in tokens:
            self._take()
        return self._token
