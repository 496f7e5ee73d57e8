"""Matches many paths against many patterns at once, by walking a tree of the patterns' segments."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cached_property

from ...model.limits import Pay

ANY_FOLDERS = "**"
_TOKEN = re.compile(r"\\.|\[[!^]?[^\]]+\]|.", re.DOTALL)


class _Node:
    __slots__ = ("deep", "ends", "is_deep", "literal", "wild")

    def __init__(self, *, is_deep: bool = False) -> None:
        self.is_deep = is_deep  # it follows a `**`, so it lasts through any folder
        self.deep: _Node | None = None
        self.literal: dict[str, _Node] = {}
        # By the lengths of the plain text at a segment's two ends, then by those texts, then by the segment.
        self.wild: dict[tuple[int, int], dict[tuple[str, str], dict[str, _Wild]]] = {}
        self.ends: list[int] = []

    def child(self, segment: str) -> "_Node":
        if segment == ANY_FOLDERS:
            self.deep = self.deep or (self if self.is_deep else _Node(is_deep=True))
            return self.deep
        tokens = _TOKEN.findall(segment)
        wild = [at for at, token in enumerate(tokens) if _is_wild(token)]
        plain = "".join(token[-1] for token in tokens)
        if not wild:
            return self.literal.setdefault(plain, _Node())
        start, end = plain[: wild[0]], plain[wild[-1] + 1 :]
        alike = self.wild.setdefault((len(start), len(end)), {}).setdefault((start, end), {})
        return alike.setdefault(segment, _Wild(tokens)).node

    def after(self, name: str, pay: Pay) -> Iterator["_Node"]:
        pay(2 + len(self.wild))
        if self.is_deep:
            yield self
        if name in self.literal:
            yield self.literal[name]
        for (start, end), by_ends in self.wild.items():
            if alike := by_ends.get((name[:start], name[len(name) - end :])):
                pay(len(alike))
                yield from (each.node for each in alike.values() if each.core in name and each.pattern.match(name))


class _Wild:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self.node = tokens, _Node()
        # Its longest plain text rules out most names, and then the pattern is never compiled.
        self.core = max("".join("/" if _is_wild(each) else each[-1] for each in tokens).split("/"), key=len)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(translate("".join(map(_for_fnmatch, self._tokens))))


class Patterns:
    """A pattern is a list of segments from the top. Each is `**`, or a name with `*`, `?`, `[a-z]` and `\\` escapes."""

    def __init__(self, pay: Pay) -> None:
        self._pay = pay
        self._top = _Node()
        self._folders: dict[str, set[_Node]] = {}

    def add(self, segments: Sequence[str], number: int) -> None:
        node = self._top
        for segment in segments:
            # A wildcard may have to be compiled, and the end of each `[` is sought to the end of the segment.
            wildcards = sum(map(segment.count, "*?[")) if segment.strip("*") else 0
            self._pay(24 + len(segment) + 40 * wildcards + segment.count("[") * len(segment) // 8)
            node = node.child(segment)
        node.ends.append(number)

    def matching(self, path: str) -> list[int]:
        """Give the numbers of the patterns that match, in rising order. Call it only after the last `add`."""
        folder, _, name = path.rpartition("/")
        if folder not in self._folders:
            nodes = {self._top, self._top.deep or self._top}
            for each in filter(None, folder.split("/")):
                nodes = _step(nodes, each, self._pay)
            self._folders[folder] = nodes
        return sorted(number for node in _step(self._folders[folder], name, self._pay) for number in node.ends)


def _step(nodes: set[_Node], name: str, pay: Pay) -> set[_Node]:
    reached = {each for node in nodes for each in node.after(name, pay)}
    return reached | {node.deep for node in reached if node.deep}


def _is_wild(token: str) -> bool:
    return token in ("*", "?") or (token[0] == "[" and len(token) > 1)


def _for_fnmatch(token: str) -> str:
    if _is_wild(token):
        return token.replace("[^", "[!", 1)
    return f"[{token[-1]}]" if token[-1] in "*?[" else token[-1]
