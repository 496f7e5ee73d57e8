"""One version of a source file, with its code told apart from its comments and its prose."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .....formats.code import language_of, parse
from .....git.changes.contents import ChangedFile, Hunk, contents_of, lines_in
from .....project.files import Project
from ...excerpts import shortened
from ...limits import unread_code

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_DEFINED = r"\b(?:def|fn|func|function|class)\s+(?:\([^)]{0,200}\)\s*)?(\w{3,})"
_JS = {
    "comment": "comment",
    "string": "string template_string regex",
    "block": "statement_block class_body switch_body",
}
_KINDS = {
    "python": {"comment": "comment", "string": "string", "block": "block"},
    "javascript": _JS,
    "typescript": _JS,
    "go": {"comment": "comment", "string": "interpreted_string_literal raw_string_literal", "block": "block"},
    "rust": {
        "comment": "line_comment block_comment",
        "string": "string_literal raw_string_literal",
        "block": "block declaration_list match_block",
    },
    "java": {
        "comment": "line_comment block_comment",
        "string": "string_literal",
        "block": "block class_body constructor_body enum_body interface_body switch_block",
    },
}
_NAME_IN_QUOTES = r"""(\w*)["'`/]([\w.:/@*$+=|\\-]*)["'`/]"""
_RUST_MARK = r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)"
_RUST_ITEM = r"(?m)^([ \t]*)" + _RUST_MARK + r"[^{;]{0,500}?\b(?:mod|fn|impl)\b[^{;]{0,2000}+\{(.*)"


class Source:
    def __init__(self, path: str, text: str, changed: Iterable[int] = ()) -> None:
        self.path, self.text, self.language = path, text, language_of(path) or ""
        self.changed = sorted(changed)
        self._spelt: dict[tuple[int, int], str] = {}

    @cached_property
    def root(self) -> "SgNode":
        return parse(self.text, self.path)

    @cached_property
    def lines(self) -> list[str]:
        return lines_in(self.text)

    @cached_property
    def defined(self) -> list[str]:
        """The names of its functions and classes."""
        return re.findall(_DEFINED, self.text)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[\w$#]+", self.text))

    def find(self, kinds: str) -> list["SgNode"]:
        """Give the nodes of these kinds, outermost first. Each must be a kind of this language."""
        return self.root.find_all(any=[{"kind": kind} for kind in kinds.split()])

    def all(self, role: str) -> list["SgNode"]:
        """Give each `comment`, `string` or `block`."""
        return self._by_role[role]

    def code(self, start: int, end: int) -> str:
        """Spell a stretch in one way: no comments, spaces only between words, and `"_"` for a string of prose."""
        if (start, end) not in self._spelt:
            words = self._masked[start:end].replace("\0", "").split()
            self._spelt[start, end] = re.sub(r" (?:(?<!\w )|(?!\w))", "", " ".join(words))
        return self._spelt[start, end]

    def code_of(self, node: "SgNode") -> str:
        return self.code(*span_of(node))

    def line_at(self, offset: int) -> int:
        return bisect_left(self._breaks, offset) + 1

    def shown(self, line: int) -> str:
        return shortened(self.lines[line - 1]) if line <= len(self.lines) else ""

    def first_changed(self, start: int, end: int, reach: int = 0) -> int | None:
        """Give the first changed line of a stretch, or within so many lines of it."""
        at = bisect_left(self.changed, self.line_at(start) - reach)
        return next((line for line in self.changed[at : at + 1] if line <= self.line_at(end - 1) + reach), None)

    def is_inline_test(self, offset: int) -> bool:
        at = bisect_left(self._inline_tests, (offset + 1, 0))
        return at > 0 and offset < self._inline_tests[at - 1][1]

    @cached_property
    def _by_role(self) -> dict[str, list["SgNode"]]:
        roles = {kind: role for role, kinds in _KINDS[self.language].items() for kind in kinds.split()}
        found: dict[str, list[SgNode]] = {role: [] for role in roles.values()}
        for node in self.find(" ".join(roles)):
            found[roles[node.kind()]].append(node)
        return found

    @cached_property
    def _inline_tests(self) -> list[tuple[int, int]]:
        return inline_tests(self.path, self.text)

    @cached_property
    def _breaks(self) -> list[int]:
        return [each.start() for each in re.finditer("\n", self.text)]

    @cached_property
    def _masked(self) -> str:
        """The text, padded with NUL so that offsets stay as they are."""
        spans = [(*span_of(node), role) for role in ("comment", "string") for node in self.all(role)]
        pieces, done = [], 0
        for start, end, role in sorted(spans):
            if start >= done:
                name = re.fullmatch(_NAME_IN_QUOTES, self.text[start:end])
                kept = " " if role == "comment" else f'"{name[2]}"'.replace("\\", "") if name else '"_"'
                pieces += [self.text[done:start], kept.ljust(end - start, "\0")[: end - start]]
                done = end
        return "".join(pieces) + self.text[done:]


class Versions(NamedTuple):
    """A changed file. Each side knows its own changed lines, and is empty where there is no file."""

    file: ChangedFile
    old: Source
    new: Source

    def hunk_at(self, line: int) -> Hunk:
        """Give the hunk that adds a line."""
        return self.file.hunks[bisect_left(self.file.hunks, line, key=lambda hunk: hunk.added.stop - 1)]


def changed_sources(project: Project, base: str) -> list[Versions]:
    return project.memory.once((Versions, base), lambda: list(_versions(contents_of(project, base).files)))


def inline_tests(path: str, text: str) -> list[tuple[int, int]]:
    """Give the stretches of a Rust file that are compiled only for its tests."""
    spans, pattern, done = [], re.compile(_RUST_ITEM), 0
    while path.endswith(".rs") and (found := pattern.search(text, done)):
        done = found.end() if found[2].rstrip().endswith("}") else text.find(f"\n{found[1]}}}", found.end())
        if done < 0:
            break
        spans.append((found.start(), done))
    return spans


def span_of(node: "SgNode") -> tuple[int, int]:
    span = node.range()
    return span.start.index, span.end.index


def parts_of(node: "SgNode") -> list["SgNode"]:
    return [child for child in node.children() if child.is_named() and not child.kind().endswith("comment")]


def _versions(files: list[ChangedFile]) -> Iterator[Versions]:
    unread = unread_code(files)
    for file in files:
        before, after = file.before or "", file.after or ""
        if language_of(file.path) and file.path not in unread:
            old = Source(file.path, before, (line for hunk in file.hunks for line in hunk.removed))
            yield Versions(file, old, Source(file.path, after, (line for hunk in file.hunks for line in hunk.added)))
