"""An nginx configuration as its directives. `include` is a directive like any other, and is not followed.

crossplane, the parser on PyPI, takes `${port} ssl` for one word.
"""

import re
from collections.abc import Iterator
from typing import Any

from ..model.errors import InputInvalid
from ..model.limits import NESTING
from ..model.sites import KeyPath
from ..model.wording import quoted
from ..project.documents import LineFinder
from .bounds import too_deep

# As in nginx, `#`, `}` and quotes have a meaning only at the start of a word.
_TOKEN = re.compile(
    r"""#[^\n]*+|[{};]|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|["']|(?:\\.|\$\{|[^\s{;])++""", re.DOTALL
)
# What can hold a brace in Lua: long brackets, comments and strings. One that is never closed takes all the rest.
_LUA = re.compile(
    r"""(?:--)?\[(=*+)\[.*?(?:\]\1\]|\Z)|--[^\n]*+|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|[{}]""", re.DOTALL
)
_ESCAPE = re.compile(r"""\\(["'\\trn])""")
_ESCAPED = {"t": "\t", "r": "\r", "n": "\n"}


def parse_nginx(text: str, file: str) -> tuple[list[dict[str, Any]], LineFinder]:
    top: list[dict[str, Any]] = []
    opened = [top]
    lines: dict[int, int] = {}  # of each directive, by the identity of its block
    words: list[str] = []
    start = 1
    for token, line in _tokens(text.replace("\r\n", "\n"), file):
        if token in ("{", ";") and words:
            block: list[dict[str, Any]] = []
            lines[id(block)] = start
            opened[-1].append({"name": words[0], "arguments": words[1:], "block": block})
            opened += [block] if token == "{" else []
            words = []
        elif token == "}" and not words and len(opened) > 1:
            opened.pop()
        elif words and token.startswith("{"):
            words.append(token[1:-1].strip())
        elif token in ("{", "}", ";", '"', "'"):
            raise InputInvalid(f"{quoted(token)} is out of place; check the `;`, braces and quotes above", file, line)
        else:
            start = start if words else line
            word = token[1:-1] if token[0] in "\"'" else token
            words.append(_ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), word))
        if 2 * (len(opened) - 1) >= NESTING.value:
            raise too_deep(file, line)
    if words or len(opened) > 1:
        line = start if words else lines[id(opened[-1])]
        raise InputInvalid(f"this directive never ends; add its `{';' if words else '}'}`", file, line)

    def line_of(path: KeyPath) -> int:
        block = top
        for key, index in zip(("block", *path[1::2]), path[::2], strict=False):
            block = block[int(index)]["block"] if key == "block" else block
        return lines.get(id(block), 1)

    return top, lambda paths: {path: line_of(path) for path in paths}


def _tokens(text: str, file: str) -> Iterator[tuple[str, int]]:
    """Give each token with its line. A block of Lua is one token, and a `;` follows it."""
    line, counted, offset, directive = 1, 0, 0, ""
    while found := _TOKEN.search(text, offset):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        token, offset = found[0], found.end()
        if token == "{" and directive.endswith("_by_lua_block"):
            offset = _end_of_lua(text, found.start(), file, line)
            yield text[found.start() : offset], line
            token = ";"
        if token[0] != "#":
            directive = "" if token in ("{", "}", ";") else directive or token
            yield token, line


def _end_of_lua(text: str, start: int, file: str, line: int) -> int:
    depth = 0
    for found in _LUA.finditer(text, start):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return found.end()
    raise InputInvalid("this block of Lua never ends; add its `}`", file, line)
