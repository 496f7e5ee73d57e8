"""Policy text, and positions in it."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..model.diagnostics import Diagnostic, PolicyError


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    text: str

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1])]


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    def diagnostic(self, code: str, message: str, help: str | None = None, severity: str = "error") -> Diagnostic:
        line_start = self.source.line_starts[self.line - 1]
        line_end = self.source.text.find("\n", line_start)
        text = self.source.text[line_start : line_end if line_end >= 0 else None].rstrip()
        column = self.start - line_start + 1
        end_column = max(min(self.end - line_start, len(text)) + 1, column + 1)
        return Diagnostic(code, message, help, self.source.name, self.line, column, end_column, text, severity)

    def error(self, code: str, message: str, help: str | None = None) -> PolicyError:
        return PolicyError([self.diagnostic(code, message, help)])

    def __reduce__(self) -> tuple[object, ...]:
        """The packs' trees hold ten thousand, and this way none needs a call in Python to be loaded."""
        return tuple.__new__, (Span, tuple(self))


class Fragment(NamedTuple):
    """Text to parse, and where each of its characters (and its end) stands in a source.

    The text of a YAML scalar or of an interpolation is not always a plain slice of its file.
    """

    text: str
    source: Source
    offsets: range | list[int]

    @classmethod
    def whole(cls, source: Source) -> "Fragment":
        return cls(source.text, source, range(len(source.text) + 1))

    def span(self, start: int, end: int) -> Span:
        return Span(self.source, self.offsets[start], self.offsets[end - 1] + 1 if end > start else self.offsets[start])

    def slice(self, start: int, end: int) -> "Fragment":
        return Fragment(self.text[start:end], self.source, self.offsets[start : end + 1])
