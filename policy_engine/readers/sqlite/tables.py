"""The `sqlite` reader: a table's rows as records."""

import math
from operator import length_hint
from typing import TYPE_CHECKING, Any

from ...model.errors import InputInvalid
from ...model.limits import Pay, unpaid
from ...model.wording import quoted
from ...project.files import Project
from ...project.paths import normalise
from ...project.registry import Registry
from . import size_of

if TYPE_CHECKING:
    from sqlite3 import Connection

REGISTRY = Registry()
_LONGEST_COMPUTED_CELL = 100_000


@REGISTRY.reader("sqlite(path: str, table: str) -> list[any]")
def sqlite(project: Project, path: str, table: str) -> list[Any]:
    """Read the rows of a table in an SQLite database as records, in rowid order. A BLOB becomes hexadecimal text."""
    from .snapshot import open_database

    path = normalise(path)
    with open_database(project, path) as database:
        pay = project.memory.meter.for_file(f"{path} {table}", size_of(database))
        rows = _table_rows(database, table, path, pay)
    project.place(rows, path)
    return rows


def table_names(database: "Connection") -> list[str]:
    # Views are left out: they have no row order, and their queries need not end.
    return [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name")]


def _table_rows(database: "Connection", table: str, file: str, pay: Pay) -> list[dict[str, Any]]:
    names = table_names(database)
    if table not in names:
        raise InputInvalid(f"`{file}` has no table {quoted(table)}; {_suggestion(table, names)}", file)
    _, rows = stored_table(database, table, pay)
    for number, row in enumerate(rows, 1):
        for column, cell in row.items():
            if type(cell) is bytes:
                row[column] = cell.hex()
            elif type(cell) is float and math.isinf(cell):
                where = f"{quoted(column)} in row {number} of {quoted(table)} in `{file}`"
                raise InputInvalid(f"{where} is infinite; store a finite number", file)
    return rows


def stored_table(database: "Connection", table: str, pay: Pay = unpaid) -> tuple[list[str], list[dict[str, Any]]]:
    """Give a table's columns, and its rows with each cell as it is stored, BLOBs and infinities included."""
    from sqlite3 import SQLITE_LIMIT_LENGTH

    # A stored cell is no longer than the file. Generated ones are all made before the row can be paid for.
    (generated,) = database.execute("SELECT count(*) FROM pragma_table_xinfo(?) WHERE hidden = 2", [table]).fetchone()
    longest = min(size_of(database), (1 << 30) // max(1, 8 * generated))
    database.setlimit(SQLITE_LIMIT_LENGTH, max(longest, _LONGEST_COMPUTED_CELL))
    cursor = database.execute(f"SELECT * FROM {_identifier(table)} {_ordering(database, table)}")
    columns = [description[0] for description in cursor.description]
    rows = []
    for cells in cursor:
        pay(8 + 2 * len(cells) + sum(map(length_hint, cells)) // 8)
        rows.append(dict(zip(columns, cells, strict=True)))
    return columns, rows


def _ordering(database: "Connection", table: str) -> str:
    # Given a table's name, this pragma describes the primary key if the table is WITHOUT ROWID, and else nothing.
    key = database.execute('SELECT name, coll, "desc" FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno', [table])
    terms = [
        f"{_identifier(name)} COLLATE {_identifier(order)} {'DESC' if down else 'ASC'}" for name, order, down in key
    ]
    if terms:
        return "ORDER BY " + ", ".join(terms)
    columns = {name.lower() for (name,) in database.execute("SELECT name FROM pragma_table_xinfo(?)", [table])}
    # A column can shadow each name of the rowid. A scan that uses no index is in rowid order too.
    return next((f"ORDER BY {name}" for name in ("rowid", "_rowid_", "oid") if name not in columns), "NOT INDEXED")


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _suggestion(table: str, names: list[str]) -> str:
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in names}
    nearest = get_close_matches(table.lower(), spellings, n=1, cutoff=0)
    return f"the nearest is {quoted(spellings[nearest[0]])}" if nearest else "it has no tables at all"
