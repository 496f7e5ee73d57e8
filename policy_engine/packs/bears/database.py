"""A Bears workflow database as one typed value: its rows, its digest and what SQLite says about it."""

import hashlib
import json
import os
from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...model.limits import Pay
from ...project.files import Project
from ...readers.sqlite import size_of
from ...readers.sqlite.tables import stored_table, table_names

if TYPE_CHECKING:
    from sqlite3 import Connection

Row = dict[str, Any]

_GRAPH_RECORD = {"status": "str", "replacement_ref": "str?", "updated_revision": "int"}
# Only the columns that the pack reads. The others count towards the digest and nothing else.
_TABLES: dict[str, dict[str, str]] = {
    "metadata": {"key": "str", "value": "str"},
    "waves": {"wave_id": "str", "mode": "str", "owner_session_ref": "str"},
    "phases": {
        "wave_id": "str",
        "phase": "str",
        "ordinal": "int",
        "status": "str",
        "process_record_ref": "str?",
        "reopened_by": "str?",
        "revision": "int",
    },
    "process_records": {
        "record_ref": "str",
        "wave_id": "str",
        "phase": "str",
        "outcome": "str",
        "owner_session_ref": "str",
        "active": "int",
        "created_revision": "int",
    },
    "entities": {"entity_ref": "str", **_GRAPH_RECORD},
    "observations": {"observation_ref": "str", **_GRAPH_RECORD},
    "relations": {
        "relation_ref": "str",
        "from_entity_ref": "str",
        "to_entity_ref": "str",
        "relation_type": "str",
        **_GRAPH_RECORD,
    },
    "provenance": {"object_type": "str", "object_ref": "str", "source_ref": "str", "source_sha256": "str"},
    "tasks": {
        "task_ref": "str",
        "wave_id": "str",
        "sequence": "int",
        "status": "str",
        "record_status": "str",
        "replacement_ref": "str?",
        "owner_session_ref": "str",
        "worker_ref": "str?",
        "change_digest": "str?",
        "change_refs_json": "str",
        "updated_revision": "int",
    },
    "dependencies": {"task_ref": "str", "depends_on_ref": "str", "created_revision": "int"},
    "reviews": {
        "review_ref": "str",
        "task_ref": "str",
        "reviewer_ref": "str",
        "verdict": "str",
        "change_digest": "str",
        "created_revision": "int",
    },
    "findings": {"finding_ref": "str", "wave_id": "str", "status": "str"},
    "corrections": {"correction_ref": "str", "task_ref": "str", "status": "str"},
    "analyses": {"analysis_ref": "str", "wave_id": "str", "status": "str", "created_revision": "int"},
    "snapshot_files": {"path": "str", "sha256": "str"},
    "audit_attestations": {
        "audit_ref": "str",
        "wave_id": "str",
        "revision": "int",
        "logical_digest": "str",
        "snapshot_digest": "str",
        "status": "str",
    },
    "request_log": {},
}
_LISTS = {
    **{table: columns for table, columns in _TABLES.items() if columns},
    "integrity_check": {"result": "str"},
    "foreign_key_check": {"table": "str", "problem": "str"},
    "ill_typed_cells": {"table": "str", "row": "int", "column": "str", "found": "str"},
    "columns": {"table": "str", "name": "str", "text": "str"},
}
_CLASSES: dict[str, tuple[type, ...]] = {"str": (str,), "str?": (str, type(None)), "int": (int,)}
_STORAGE = {type(None): "NULL", int: "an integer", float: "a real number", str: "text", bytes: "a BLOB"}
_UNHASHED_TABLES = ("request_log", "audit_attestations")
_UNHASHED_METADATA = ("revision", "schema_version")
_FORMAT_VERSIONS = slice(18, 20)
_WAL_VERSION = 2


def _record_type(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f"{name}: {type}" for name, type in fields.items()) + "}"


DATABASE_TYPE = _record_type(
    {
        "state": '"read" | "missing" | "not-a-file" | "wal" | "malformed" | "unreadable"',
        "cause": "str?",
        "logical_digest": "str?",
        **{name: f"list[{_record_type(fields)}]" for name, fields in _LISTS.items()},
    }
)


def read_database(project: Project, path: str) -> dict[str, Any]:
    from ...readers.sqlite.snapshot import open_database

    try:
        if (kind := _kind(project, path)) == "missing":
            return _unread("missing", f"`{path}` does not exist")
        if kind != "file":
            return _unread("not-a-file", f"`{path}` is {'a symlink' if kind == 'symlink' else 'not a regular file'}")
        # Unlike a read-only file, this copy in memory has its CHECK constraints tested by `integrity_check`.
        with open_database(project, path, ignore_log=True) as database:
            if _WAL_VERSION in database.serialize()[_FORMAT_VERSIONS]:
                return _unread("wal", f"`{path}` is in WAL mode")
            return _contents(database, path, project.memory.meter.for_file(path, size_of(database)))
    except InputMissing:
        raise
    except InputInvalid as fault:
        return _unread("malformed", str(fault))
    except EvaluationError as fault:
        cause = str(fault)
        return _unread("unreadable", cause if path in cause else f"`{path}` cannot be read: {cause}")


def _unread(state: str, cause: str) -> dict[str, Any]:
    return {"state": state, "cause": cause, "logical_digest": None, **{name: [] for name in _LISTS}}


def _kind(project: Project, path: str) -> str:
    try:
        return project.kind(path)
    except EvaluationError:
        if project.kind(os.path.dirname(path) or ".") == "symlink":
            return "symlink"
        raise


def _contents(database: "Connection", path: str, pay: Pay) -> dict[str, Any]:
    names = [name for name in table_names(database) if not name.startswith("sqlite_")]
    if absent := [name for name in _TABLES if name not in names]:
        raise InputInvalid(f"`{path}` has no table `{absent[0]}`; restore or rebuild it", path)
    tables = {name: _rows(database, name, path, pay) for name in names}
    return {
        "state": "read",
        "cause": None,
        "logical_digest": _logical_digest(tables),
        **{name: [_typed(row, columns) for row in tables[name]] for name, columns in _TABLES.items() if columns},
        "integrity_check": [{"result": result} for (result,) in database.execute("PRAGMA integrity_check")],
        "foreign_key_check": [
            {"table": name, "problem": problem} for name in names for problem in _broken_keys(database, name)
        ],
        "ill_typed_cells": [cell for name, rows in tables.items() for cell in _ill_typed_cells(name, rows)],
        "columns": [
            {"table": name, "name": column, "text": _text_of(rows, column)}
            for name, rows in tables.items()
            for column in (rows[0] if rows else ())
        ],
    }


def _rows(database: "Connection", table: str, path: str, pay: Pay) -> list[Row]:
    """Cells stay as they are stored: the `sqlite` reader would pass a BLOB off as text."""
    columns, rows = stored_table(database, table, pay)
    if absent := [column for column in _TABLES.get(table, ()) if column not in columns]:
        raise InputInvalid(f"`{path}` has no column `{table}.{absent[0]}`; restore or rebuild it", path)
    return rows


def _typed(row: Row, columns: dict[str, str]) -> Row:
    """An ill-typed cell is listed apart. Here it reads as 0 or as empty text, so that its row can still be judged."""
    return {
        column: row[column] if type(row[column]) in _CLASSES[wanted] else 0 if wanted == "int" else ""
        for column, wanted in columns.items()
    }


def _ill_typed_cells(table: str, rows: list[Row]) -> Iterator[Row]:
    """A BLOB is ill-typed in any column, since the digest has no spelling for one."""
    classes = {column: _CLASSES[wanted] for column, wanted in _TABLES.get(table, {}).items()}
    for number, row in enumerate(rows, 1):
        for column, cell in row.items():
            if type(cell) is bytes or (column in classes and type(cell) not in classes[column]):
                yield {"table": table, "row": number, "column": column, "found": _STORAGE[type(cell)]}


def _text_of(rows: list[Row], column: str) -> str:
    """A column's distinct texts, to be searched. A NUL, which no path can hold, keeps them apart."""
    return "\0".join([cell for cell in dict.fromkeys(map(itemgetter(column), rows)) if type(cell) is str])


def _broken_keys(database: "Connection", table: str) -> list[str]:
    import sqlite3

    try:
        faults = database.execute("SELECT * FROM pragma_foreign_key_check(?)", [table]).fetchall()
    except sqlite3.OperationalError as error:
        # A key that is declared wrongly leaves the rows readable.
        return [str(error)]
    return [
        f"{'a row' if rowid is None else f'rowid {rowid}'} refers to no row of `{parent}`"
        for _, rowid, parent, _ in faults
    ]


def _logical_digest(tables: dict[str, list[Row]]) -> str:
    encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=bytes.hex).encode
    lines = sorted(
        f"{name}\t{encode(row)}".encode()
        for name, rows in tables.items()
        if name not in _UNHASHED_TABLES
        for row in rows
        if name != "metadata" or row["key"] not in _UNHASHED_METADATA
    )
    return "sha256:" + hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()
