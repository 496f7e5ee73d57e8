"""Bash's syntax tree, and the places where tree-sitter's grammar reads a script otherwise than Bash does."""

import re
from bisect import bisect_left
from functools import cache
from importlib.machinery import ExtensionFileLoader, PathFinder

from tree_sitter import Language, Node, Parser, Range

_CHUNK_BYTES = 4096
_PLAIN_WORDS = rb"[\w./,:@%+ -]+ "
_LONG_ROW = rb"(?<![\w./,:@%+ -])[\w./,:@%+ -]{1024,}"
_KEPT_WORDS = 16
_HEREDOC = rb"""(?<!<)<<-?[ \t]*(['"]?)\\?(\w+)\1"""


def parsed(script: str) -> tuple[Node, bytes]:
    """Give the tree and the bytes that it points into."""
    source = script.encode(errors="replace")
    tree = _tree(source)
    # The grammar gives up on some lines that open a here-document, such as `cat <<EOF; make`.
    if tree.has_error and b"<<" in source:
        source = _without_heredocs(source)
        tree = _tree(source)
    return tree, source


def lines_of(nodes: list[Node], source: bytes) -> list[list[list[Node] | str]]:
    """Group a command's nodes into words, and those into lines. A row of words that need no expansion is one text.

    The grammar cuts a word at some backslashes, and carries a command on into a line that starts with one.
    """
    lines: list[list[list[Node] | str]] = [[]]
    word: list[Node] = []
    at, end, plain_words = 0, None, re.compile(_PLAIN_WORDS)
    while at < len(nodes):
        node = nodes[at]
        start = node.start_byte + (source[node.start_byte : node.start_byte + 1] == b"\n")
        gap = b" " if end is None else source[end:start].replace(b"\\\n", b"")
        if b"\n" in gap or b";" in gap:
            lines.append([])
        if gap and (row := plain_words.match(source, start, nodes[-1].end_byte)):
            lines[-1].append(row[0].decode())
            at, end = bisect_left(nodes, row.end(), at, key=lambda each: each.start_byte), row.end() - 1
            continue
        if gap:
            lines[-1].append(word := [])
        word.append(node)
        at, end = at + 1, node.end_byte
    return lines


def _tree(source: bytes) -> Node:
    parser = Parser(_language())
    if len(source) > _CHUNK_BYTES:
        edges = [0, *(edge for row in re.finditer(_LONG_ROW, source) for edge in _middle(row)), len(source)]
        spans = zip(edges[::2], edges[1::2], strict=True)
        parser.included_ranges = [Range((0, start), (0, end), start, end) for start, end in spans]
    # Reading by chunks runs Python code now and then, without which no deadline could end a slow parse.
    return parser.parse(lambda at, _: source[at : at + _CHUNK_BYTES]).root_node


def _middle(row: re.Match[bytes]) -> tuple[int, ...]:
    """The part of a long row of plain words that the parser can skip, from inside one word to inside another.

    It then takes all between for one word, whose text is still read from the source itself.
    """
    head = row[0].split(None, _KEPT_WORDS)[_KEPT_WORDS:]
    if not head or len(parts := head[0].rsplit(None, _KEPT_WORDS)) <= _KEPT_WORDS or len(parts[0]) < 3:
        return ()
    start = row.end() - len(head[0])
    return start + 1, start + len(parts[0]) - 1


@cache
def _language() -> Language:
    """Load the grammar without its package, whose import of `importlib.resources` takes a fifth of a hook's time."""
    package = PathFinder.find_spec("tree_sitter_bash")
    binding = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if not binding or not isinstance(binding.loader, ExtensionFileLoader):
        raise ModuleNotFoundError("tree-sitter-bash is not installed")
    module = binding.loader.create_module(binding)
    binding.loader.exec_module(module)
    return Language(module.language())


def _without_heredocs(source: bytes) -> bytes:
    kept: list[bytes] = []
    endings: list[bytes] = []
    for line in source.split(b"\n"):
        if not endings:
            endings = [found[2] for found in re.finditer(_HEREDOC, line)]
            kept.append(re.sub(_HEREDOC, b"", line))
        elif line.strip() == endings[0]:
            del endings[0]
    return b"\n".join(kept)
