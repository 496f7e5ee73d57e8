"""Where else a project spells some literals."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from .....formats.code import language_of
from .....git.changes.contents import Contents
from .literals import NUMBER, Literal, number

_WITH_UNIT = r"(?<![\w.])(\d+(?:\.\d+)?)[a-z]{1,3}\b"
_FEW_FILES = 60
_MOST_NEEDLES = 400


class Text:
    """In code a string is sighted only between quotes, and in prose or data as a whole word."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self._is_code = language_of(path) is not None
        self._sighted: dict[Literal, list[int]] = {}

    def lines_with(self, literal: Literal) -> list[int]:
        if literal.is_number:
            return self._numbers.get(literal.text, [])
        if literal not in self._sighted:
            self._sighted[literal] = [self._line_at(offset) for offset in self._offsets(literal)]
        return self._sighted[literal]

    def together(self, literals: Collection[Literal], reach: int) -> list[int]:
        """Give the lines that hold the rarest of some literals, and have all the others within reach."""
        if not literals or not all(map(self.lines_with, literals)):
            return []
        rarest = min(map(self.lines_with, literals), key=len)
        return [line for line in rarest if all(self.is_near(each, line, reach) for each in literals)]

    def is_near(self, literal: Literal, line: int, reach: int) -> bool:
        lines = self.lines_with(literal)
        return bisect_left(lines, line - reach) < bisect_left(lines, line + reach + 1)

    def _offsets(self, literal: Literal) -> list[int]:
        wanted = literal.text.lower()
        if wanted not in self._folded:
            return []
        if not self._is_code:
            pattern = rf"(?<!\w){re.escape(wanted)}(?!\w)"
        elif literal.is_part:
            pattern = rf"""["'`][^"'`\n]{{0,200}}{re.escape(wanted)}"""
        else:
            pattern = rf"""["'`] *{re.escape(wanted)} *["'`]"""
        return [found.start() for found in re.finditer(pattern, self._folded)]

    def _line_at(self, offset: int) -> int:
        return bisect_left(self._breaks, offset) + 1

    @cached_property
    def _folded(self) -> str:
        return re.sub(r"""\\(["'])""", r"\1", self.text.lower())

    @cached_property
    def _breaks(self) -> list[int]:
        return [each.start() for each in re.finditer("\n", self._folded)]

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for found in re.finditer(f"{NUMBER}|{_WITH_UNIT}", self._folded):
            lines.setdefault(number(found[1] or found[2]), []).append(self._line_at(found.start()))
        return lines


def files_with(
    contents: Contents, tree: str, needles: Iterable[str], is_wanted: Callable[[str], bool]
) -> list[tuple[str, str]]:
    """Read the wanted files of a tree that may hold one of some texts, in any case."""
    words = sorted({_longest_run(needle) for needle in needles} - {""})
    paths = [path for path in contents.paths(tree) if is_wanted(path)] if words else []
    # A search of the tree costs more than reading a few files, and grows with the number of words.
    if len(paths) > _FEW_FILES and len(words) <= _MOST_NEEDLES:
        holding = _search(contents, tree, words)
        paths = [path for path in paths if path in holding]
    return [(path, text) for path, text in zip(paths, contents.texts(tree, paths), strict=True) if text]


def _search(contents: Contents, tree: str, words: Sequence[str]) -> set[str]:
    """Give the paths that match, from each folder above them: git gives them from the top of the repository."""
    options = ("-l", "-z", "-I", "-i", "-F", "--no-color", "--full-name", "-f", "-")
    listed = contents.git.run("grep", *options, tree, "--", stdin="\n".join(words).encode(), ok=(0, 1)).stdout
    paths = [name.partition(":")[2].split("/") for name in os.fsdecode(listed).split("\0")]
    return {"/".join(steps[start:]) for steps in paths for start in range(len(steps))}


def _longest_run(text: str) -> str:
    """Quotes and escapes are spelt differently from file to file, and git folds only ASCII's case."""
    return max(re.findall(r"[ !#-&(-\[\]-~]+", text), key=len, default="")[:80]
