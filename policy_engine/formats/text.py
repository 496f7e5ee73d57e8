"""Bytes to text, and text as it is or as lines."""

import re
from codecs import BOM_UTF8
from typing import Any

from ..model.errors import InputInvalid
from ..model.limits import NESTING
from ..project.documents import LineFinder
from .bounds import too_deep
from .faults import line_at

_XML_CODE_PAGE = rb"""(?i)[^>]{0,80}encoding\s*=\s*["'](iso-8859-(?:[1-9]|1[013-6])|windows-125[0-8])["']"""


def decode(content: bytes, name: str) -> str:
    declared = re.match(_XML_CODE_PAGE, content) if content.startswith(b"<?xml") else None
    try:
        text = content.removeprefix(BOM_UTF8).decode(declared[1].decode() if declared else "utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        message = f"the byte `0x{byte:02x}` is not valid in this file, which may be Latin-1 or UTF-16; save it as UTF-8"
        if name.lower().endswith(".properties"):
            # `Properties.load` would misread the file once it is UTF-8.
            message += f", or if Java reads it as Latin-1, write the letter as `\\u{byte:04x}`"
        raise InputInvalid(message, name, line) from None
    # UTF-16 without a byte order mark decodes cleanly, to text in which no search would find anything.
    if "\0" in text:
        raise InputInvalid("the file holds a NUL byte; save it as UTF-8 text", name, line_at(text, text.index("\0")))
    return text


def rows_of(text: str) -> list[str]:
    """Split at what editors take for a line's end. `str.splitlines` knows eight more."""
    return re.split(r"\r\n?|\n", text)


def parse_text(text: str, file: str) -> tuple[str, None]:
    return text.replace("\r\n", "\n"), None


def parse_lines(text: str, file: str) -> tuple[list[dict[str, Any]], LineFinder]:
    """Give the lines that are not blank, each with those that it is indented under."""
    lines: list[dict[str, Any]] = []
    above: list[tuple[int, list[str]]] = [(-1, [])]  # an indentation, and what a deeper line is under
    most_levels = NESTING.value
    for number, row in enumerate(rows_of(text), 1):
        if not (trimmed := row.strip()):
            continue
        indentation = len(row[: row.index(trimmed[0])].expandtabs(4))
        is_comment = trimmed.startswith(("#", "//", ";"))
        under = next(each for depth, each in reversed(above) if depth < indentation)
        lines.append({"number": number, "text": trimmed, "under": under})
        # Code is often commented out at the margin, which must not end the block around it.
        if not is_comment:
            above[len(under) + 1 :] = [(indentation, [*under, trimmed])]
        if len(under) >= most_levels:
            raise too_deep(file, number)
    return lines, lambda paths: {path: lines[int(path[0])]["number"] if path else 1 for path in paths}
