"""The statements and comments that a change adds. One that was only moved or laid out again is not new."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from .source import Source, Versions, parts_of, span_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MOST_CODE = 4000
_MOST_HEADINGS = 12  # of deeper code, the outermost heading is kept and the innermost ones
# Shorter code, such as `return true`, is the same statement only under the same heading.
_DISTINCTIVE = 24
_LOOP = r"\b(?:for|while|loop)\b"
_ADDS_ONE = r"\.(?:fetch_add|incrementAndGet|getAndIncrement|Add\w*)\("
_INCREMENT = (
    rf'(?<![\w.])(?:([\w.]+(?:\[[\w"]+\])?)(?:\+=1\b|\+\+)|(\w+):?=\w+{_ADDS_ONE}|(\w+){_ADDS_ONE})|\+\+([\w.]+)'
)
_MAY_COUNT = re.compile(rf"\+[+=]|{_ADDS_ONE}")
_LISTS = ("statement_list", "enum_body_declarations")


class _Piece(NamedTuple):
    """A statement, or the part of one that leads up to a block, such as `else if (ready)`."""

    line: int
    start: int
    code: str
    within: tuple[str, ...] = ()
    around: tuple[tuple[int, int], ...] = ()  # the last two blocks that `within` leads up to
    block: tuple[int, int] = (0, 0)

    @property
    def identity(self) -> tuple[str, ...]:
        code = re.sub(r"[,;()]", "", self.code)
        return (code,) if len(code) > _DISTINCTIVE else (code, *self.within[-1:])


def new_statements(changed: list[Versions], is_wanted: Callable[[str, str], bool]) -> list[dict[str, Any]]:
    return [
        {
            **_written(versions, piece, was),
            "within": "\n".join(piece.within),
            "block": _code(versions.new, piece.block),
            "beside": _code(versions.new, *piece.around[-1:]),
            "outside": _code(versions.new, *piece.around[-2:-1]),
            "reads_counter": reads_counter,
            "inline_test": versions.new.is_inline_test(piece.start),
            "new_file": versions.file.before is None,
        }
        for versions, piece, was in _new(changed, lambda source: _Walk(source).pieces())
        if (reads_counter := _reads_counter(versions.new, piece)) or is_wanted(piece.code, "\n".join(piece.within))
    ]


def new_comments(changed: list[Versions]) -> list[dict[str, Any]]:
    return [_written(*each) for each in _new(changed, _comments)]


def _new(changed: list[Versions], read: Callable[[Source], Iterator[_Piece]]) -> Iterator[tuple[Versions, _Piece, str]]:
    """Give each new piece, with the code that its hunk took away."""
    added = [list(read(each.new)) if each.new.changed else [] for each in changed]
    removed = [list(read(each.old)) if each.old.changed and any(added) else [] for each in changed]
    moved = Counter(piece.identity for pieces in removed for piece in pieces)
    for versions, old, new in zip(changed, removed, added, strict=True):
        codes = defaultdict(list)
        for piece in old:
            codes[piece.line].append(piece.code)
        was = {hunk: "\n".join(code for at in hunk.removed for code in codes[at]) for hunk in versions.file.hunks}
        for piece in new:
            moved[piece.identity] -= 1
            if moved[piece.identity] < 0 and not _was_there(piece, versions):
                yield versions, piece, was[versions.hunk_at(piece.line)]


def _was_there(piece: _Piece, versions: Versions) -> bool:
    """A statement that gains a line holding only a comment has no removed line to stand against."""
    source = versions.new
    begins_earlier = source.line_at(piece.start) != piece.line
    return begins_earlier and not versions.old.changed and piece.code in versions.old.code(0, len(versions.old.text))


def _written(versions: Versions, piece: _Piece, was: str) -> dict[str, Any]:
    hunk = versions.hunk_at(piece.line)
    is_rewritten = len(hunk.removed) == len(hunk.added)
    before = versions.old.shown(hunk.removed[piece.line - hunk.added.start]) if is_rewritten else None
    place = {"path": versions.new.path, "line": piece.line, "text": versions.new.shown(piece.line)}
    return place | {"before": before, "code": piece.code, "was": was[:_MOST_CODE]}


def _reads_counter(source: Source, piece: _Piece) -> bool:
    """Whether a statement compares, or picks by, something that its function adds one to and never resets."""
    if not re.search(r"[=<>]\d|\[|^(?:switch|match)", piece.code) or re.match(_LOOP, "".join(piece.within[-1:])):
        return False
    if not any(_MAY_COUNT.search(source.text, start, min(end, start + _MOST_CODE)) for start, end in piece.around[-1:]):
        return False
    beside = _code(source, *piece.around[-1:])
    for found in (each for each in _increments(beside) if each in piece.code):
        name = rf"(?<![\w.]){re.escape(found)}"
        uses = (
            rf"{name}(?:\+\+|\.\w+\([^)]*\))?(?:%\d+)?(?:===?\d|[<>]=?[012]\b)|\[{name}\b|^(?:switch|match)\W*{name}\b"
        )
        if re.search(uses, piece.code) and not re.search(rf"{name}:?=0|{_LOOP}", beside):
            return True
    return False


@lru_cache(maxsize=32)
def _increments(code: str) -> list[str]:
    return sorted({next(filter(None, found)) for found in re.findall(_INCREMENT, code)})


def _code(source: Source, span: tuple[int, int] = (0, 0)) -> str:
    return source.code(span[0], min(span[1], span[0] + _MOST_CODE)).removeprefix("{").removesuffix("}")


def _comments(source: Source) -> Iterator[_Piece]:
    for node in source.all("comment"):
        start, end = span_of(node)
        if line := source.first_changed(start, end):
            yield _Piece(line, start, node.text().strip())


class _Walk:
    """Descends only into what holds a changed line."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._blocks = source.all("block")
        self._spans = [span_of(block) for block in self._blocks]

    def pieces(self) -> Iterator[_Piece]:
        source = self._source
        waiting: list[tuple[SgNode, _Piece]] = [(source.root, _Piece(0, 0, ""))]
        while waiting:
            block, outer = waiting.pop()
            for statement in parts_of(block):
                if not source.first_changed(*span_of(statement)):
                    continue
                if statement.kind() in _LISTS:
                    waiting.append((statement, outer))
                    continue
                for start, end, inner in self._split(*span_of(statement)):
                    code, span = source.code(start, end), span_of(inner) if inner else (0, 0)
                    text = source.text[start:end]
                    start, end = end - len(text.lstrip()), start + len(text.rstrip())
                    if re.search(r"\w", code) and (line := source.first_changed(start, end)):
                        yield outer._replace(line=line, start=start, code=code, block=span)
                    if inner:
                        within = (*outer.within[:1], *outer.within[1:][-_MOST_HEADINGS:], code)
                        around = (*outer.around[-1:], span)
                        waiting.append((inner, outer._replace(within=within, around=around)))

    def _split(self, start: int, end: int) -> Iterator[tuple[int, int, "SgNode | None"]]:
        """Give the stretches between a statement's outermost blocks, each with the block that follows it."""
        # Python's blocks begin where their first statement does, which is never a block itself.
        least = start + (self._source.language == "python")
        while (at := bisect_left(self._spans, (least, 0))) < len(self._spans) and self._spans[at][0] < end:
            yield start, self._spans[at][0], self._blocks[at]
            start = self._spans[at][1]
            least = max(start, self._spans[at][0] + 1)
        yield start, end, None
