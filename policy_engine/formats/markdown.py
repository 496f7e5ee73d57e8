"""Markdown (CommonMark with tables) as front matter, sections and tables."""

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_block.table import table as table_rule
from markdown_it.token import Token

from ..model.errors import EvaluationError, InputInvalid
from ..model.limits import NESTING, Pay, unpaid
from ..model.sites import KeyPath
from ..model.wording import quoted
from ..project.documents import LineFinder
from .bounds import too_deep
from .places import nearest_lines
from .text import rows_of

# markdown-it ends a table, without a word, once it has filled in this many cells of short rows.
MAX_OMITTED_CELLS = 0x10000


class _Table(NamedTuple):
    value: dict[str, Any]
    line: int
    row_lines: list[int]


class _Heading(NamedTuple):
    title: str
    level: int
    line: int
    last_line: int
    tables_before: int


def parse_markdown(text: str, file: str | None = None, pay: Pay = unpaid) -> tuple[dict[str, Any], LineFinder]:
    pay(8 * max(text.count("\n"), text.count("\r")) + 8 * text.count("|"))
    rows = rows_of(text)
    value: dict[str, Any] = {}
    front_lines: LineFinder | None = None
    body_start = _front_matter_length(rows, file)
    if body_start:
        pay(8 * sum(map(len, rows[:body_start])))
        value["front_matter"], front_lines = _front_matter(rows[1 : body_start - 1], file)
    body = "\n".join(rows[body_start:])
    value["body"] = body.strip()

    # Blank lines stand in for the front matter, so that the parser's lines are the file's.
    tokens = _block_tokens("\n" * body_start + body, file, pay)
    headings, tables = _outline(tokens, rows, file)
    lines: dict[KeyPath, int] = {(): 1, ("front_matter",): 1, ("body",): body_start + 1 + _blank_lines_before(body)}
    lines[("sections",)] = headings[0].line if headings else 1
    value["sections"] = [_section(index, headings, tables, rows, lines) for index in range(len(headings))]
    value["tables"] = _listed(tables, ("tables",), lines)

    def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
        found = dict(nearest_lines(lines)(paths))
        inner = [path[1:] for path in paths if len(path) > 1 and path[0] == "front_matter"]
        if front_lines:
            found |= {("front_matter", *path): line for path, line in front_lines(inner).items()}
        return found

    return value, find_lines


def _front_matter_length(rows: list[str], file: str | None) -> int:
    if rows[0].rstrip() != "---":
        return 0
    for line, row in enumerate(rows[1:], 2):
        if row.rstrip() in ("---", "..."):
            return line
    raise InputInvalid("the front matter is never closed; end it with a line of `---`", file, 1)


def _front_matter(rows: list[str], file: str | None) -> tuple[dict[str, Any], LineFinder]:
    from .yaml import parse_yaml

    value, find_lines = parse_yaml("".join(row + "\n" for row in rows), file, first_line=2)
    if value is not None and not isinstance(value, dict):
        message = "the front matter is not a mapping; write it as `key: value` lines"
        raise InputInvalid(message, file, find_lines([()])[()])
    return value or {}, find_lines


def _block_tokens(body: str, file: str | None, pay: Pay) -> list[Token]:
    def paying_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Is tried wherever a block may start or end. In quotations, that can be many times for each line."""
        pay((40 if silent else 120 + 2 * state.level) + (state.eMarks[start] - state.bMarks[start]) // 4)
        if silent and state.parentType == "reference":
            # The definition of a link is copied for each line that it gains.
            pay((state.bMarks[start] - state.bMarks[state.line]) // 256)
        return False

    most_levels = NESTING.value
    parser = MarkdownIt("commonmark", {"maxNesting": most_levels}).enable("table").disable("inline")
    parser.block.ruler.at("table", partial(_lean_table_rule, pay), {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("table", "pay", paying_rule, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    try:
        tokens = parser.parse(body)
    except RecursionError:
        raise too_deep(file) from None
    # At its nesting limit markdown-it drops the rest of the file, without a word.
    for token in tokens:
        if token.level >= most_levels - 1 and token.map:
            raise too_deep(file, token.map[0] + 1)
    return tokens


class _Cells:
    """Stands in for every token inside a table. markdown-it would make three for each cell, of 600 bytes together."""

    map: list[int]

    def __init__(self) -> None:
        self.by_line: dict[int, list[str]] = {}

    @property
    def content(self) -> str:
        return ""

    @content.setter
    def content(self, cell: str) -> None:
        self.by_line.setdefault(self.map[0] + 1, []).append(cell)


def _lean_table_rule(pay: Pay, state: StateBlock, start: int, end: int, silent: bool) -> bool:
    cells = _Cells()
    vars(state)["push"] = lambda *token: cells
    try:
        is_table = table_rule(state, start, end, silent)
    finally:
        del vars(state)["push"]
    if cells.by_line:
        pay(8 * sum(map(len, cells.by_line.values())))
        state.push("table", "table", 0).meta["cells"] = cells.by_line
    return is_table


def _outline(tokens: list[Token], rows: list[str], file: str | None) -> tuple[list[_Heading], list[_Table]]:
    headings: list[_Heading] = []
    tables: list[_Table] = []
    for index, token in enumerate(tokens):
        # A heading in a quotation or a list item does not divide the document.
        if token.type == "heading_open" and token.level == 0 and token.map:
            title, level = tokens[index + 1].content, int(token.tag[1])
            headings.append(_Heading(title, level, token.map[0] + 1, token.map[1], len(tables)))
        elif token.type == "table":
            tables.append(_table(token.meta["cells"], rows, file))
    return headings, tables


def _table(cells: dict[int, list[str]], rows: list[str], file: str | None) -> _Table:
    header_line, *row_lines = cells
    names = cells[header_line]
    # A table that only lays text out has a blank header.
    first_blank = names.index("") if "" in names else None
    columns = [name if name or at == first_blank else str(at + 1) for at, name in enumerate(names)]
    seen = set()
    for column in columns:
        if column in seen:
            raise InputInvalid(f"the column {quoted(column)} appears twice; rename one", file, header_line)
        seen.add(column)
    omitted = 0
    for line in row_lines:
        written = escapedSplit(rows[line - 1].lstrip("> \t").strip().removeprefix("|"))
        # markdown-it drops the extra cells, and a stray `|` has shifted the others.
        if any(cell.strip() for cell in written[len(columns) :]):
            raise InputInvalid("the row has more cells than the header; write a `|` in a cell as `\\|`", file, line)
        omitted += max(len(columns) - len(written) + (written[-1] == ""), 0)
        if omitted + len(columns) > MAX_OMITTED_CELLS:
            message = f"the table's rows leave out more than the limit of {MAX_OMITTED_CELLS} cells; fill them in"
            raise EvaluationError(message, file, line)
    records = [dict(zip(columns, cells[line], strict=True)) for line in row_lines]
    return _Table({"columns": columns, "rows": records}, header_line, row_lines)


def _section(
    index: int, headings: list[_Heading], tables: list[_Table], rows: list[str], lines: dict[KeyPath, int]
) -> dict[str, Any]:
    heading = headings[index]
    later = (headings[each] for each in range(index + 1, len(headings)))
    closer = next((each for each in later if each.level <= heading.level), None)
    text = "\n".join(rows[heading.last_line : closer.line - 1 if closer else None])
    own_tables = tables[heading.tables_before : closer.tables_before if closer else None]
    lines["sections", index] = heading.line
    if text.strip():
        lines["sections", index, "text"] = heading.last_line + 1 + _blank_lines_before(text)
    return {
        "title": heading.title,
        "level": heading.level,
        "text": text.strip(),
        "tables": _listed(own_tables, ("sections", index, "tables"), lines),
    }


def _blank_lines_before(text: str) -> int:
    return text.count("\n", 0, len(text.rstrip()) - len(text.strip()))


def _listed(tables: list[_Table], path: KeyPath, lines: dict[KeyPath, int]) -> list[dict[str, Any]]:
    """Give the tables' values, and note their lines under `path`."""
    for index, table in enumerate(tables):
        lines.setdefault(path, table.line)
        lines[(*path, index)] = table.line
        lines.update({(*path, index, "rows", row): line for row, line in enumerate(table.row_lines)})
    return [table.value for table in tables]
