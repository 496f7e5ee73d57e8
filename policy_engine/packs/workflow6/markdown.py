"""Headings and tables as Workflow 6 reads them, which is by lines and not by CommonMark."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# What JavaScript trims. Python's own set differs, and the trimmed text is hashed.
_BLANKS = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})(.*)", re.DOTALL)
_SEPARATOR = re.compile(r":?-{3,}:?")
_CELL_PIECE = re.compile(r"\\(.?)|(\|)|([^\\|]+)", re.DOTALL)


class Part(NamedTuple):
    """A heading, its line, and the untrimmed text from the next line up to the next heading of its level."""

    title: str
    line: int
    text: str


class Table(NamedTuple):
    """Its rows start two lines below `line`."""

    line: int
    columns: list[str]
    rows: list[list[str]]


def trim(text: str) -> str:
    return text.strip(_BLANKS)


def fold(name: str) -> str:
    return re.sub("[^a-z0-9]+", " ", name.lower()).strip()


def visible_rows(text: str) -> list[str]:
    """The text's lines, with those of code fences left blank."""
    rows, opener = [], ""
    for row in text.split("\n"):
        fence = _FENCE.match(row)
        rows.append("" if opener or fence else row.removesuffix("\r"))
        if fence and not opener:
            opener = fence[1]
        elif fence and fence[1].startswith(opener) and not fence[2].strip(" \t\r"):
            opener = ""
    return rows


def split_at_headings(text: str, marker: str, first_line: int) -> list[Part]:
    rows = text.split("\n")
    starts = [number for number, row in enumerate(visible_rows(text)) if row.startswith(marker) and row != marker]
    return [
        Part(trim(rows[start][len(marker) :]), first_line + start, "\n".join(rows[start + 1 : end]))
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=False)
    ]


def tables_in(part: Part) -> Iterator[Table]:
    rows = visible_rows(part.text)
    number = 0
    while number + 1 < len(rows):
        columns, rule = _cells(rows[number]), _cells(rows[number + 1])
        if len(columns) < 2 or len(rule) != len(columns) or not all(map(_SEPARATOR.fullmatch, rule)):
            number += 1
            continue
        table = Table(part.line + 1 + number, columns, [])
        number += 2
        while number < len(rows) and len(cells := _cells(rows[number])) == len(columns):
            table.rows.append(cells)
            number += 1
        yield table


def _cells(row: str) -> list[str]:
    pieces: list[list[str]] = [[]]
    for escaped, bar, plain in _CELL_PIECE.findall(trim(row)):
        if bar:
            pieces.append([])
        else:
            pieces[-1].append(escaped or plain)
    cells = [trim("".join(cell)) for cell in pieces]
    # The outer bars are optional.
    cells = cells if cells[0] else cells[1:]
    return cells[:-1] if cells and not cells[-1] else cells
