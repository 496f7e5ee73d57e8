import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from policy_engine.model.errors import EvaluationError, InputInvalid, InputMissing
from policy_engine.model.sites import Site
from policy_engine.project.documents import Place, find_places
from policy_engine.project.files import FakeProject, Project
from policy_engine.readers.sqlite.snapshot import open_database
from policy_engine.readers.sqlite.tables import sqlite, stored_table, table_names

TASKS = "CREATE TABLE tasks (id); INSERT INTO tasks VALUES (1);"
WAL = "PRAGMA journal_mode = WAL;"
SPILLED_WRITE = "PRAGMA cache_size = 1; BEGIN; UPDATE tasks SET id = 2; INSERT INTO tasks VALUES (zeroblob(500000));"


def run(root, script, name="a.db"):
    with closing(sqlite3.connect(root / name)) as database:
        database.executescript(script)
    return Project(root)


@contextmanager
def writer(root, script):
    """Another process that has run a script and keeps the database open, until it is killed."""
    program = (
        "import sqlite3, sys; c = sqlite3.connect('a.db'); c.executescript(sys.argv[1]); print(flush=True); input()"
    )
    command = [sys.executable, "-c", program, script]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


@contextmanager
def unchanged(root):
    def state():
        return root.stat().st_mtime_ns, {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.iterdir()}

    before = state()
    yield
    assert state() == before


def assert_refused(kind, message, project, table="tasks"):
    with pytest.raises(EvaluationError, match=message) as caught:
        sqlite(project, "a.db", table)
    assert (caught.type, caught.value.file) == (kind, "a.db")


def test_values_and_places(tmp_path):
    script = "CREATE TABLE t (a, b, c, d, e); INSERT INTO t VALUES (1, 1.5, 'é', x'AB00', NULL)"
    project = run(tmp_path, script, "é #1?%41.db")
    rows = sqlite(project, "é #1?%41.db", "t")
    assert rows == [{"a": 1, "b": 1.5, "c": "é", "d": "ab00", "e": None}]
    assert find_places([Site(rows[0], "c")], project.memory.documents) == [Place("é #1?%41.db", None, "/0/c")]


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("(id PRIMARY KEY)", "BaC"),
        ("(id, rowid AS (id))", "BaC"),
        ("(id, rowid AS (id), _rowid_ AS (id), oid AS (id))", "BaC"),
        ("(id PRIMARY KEY) WITHOUT ROWID", "BCa"),
        ("(id, PRIMARY KEY (id COLLATE NOCASE DESC)) WITHOUT ROWID", "CBa"),
    ],
)
def test_order(tmp_path, definition, expected):
    project = run(tmp_path, f"CREATE TABLE t {definition}; INSERT INTO t (id) VALUES ('B'), ('a'), ('C')")
    assert "".join(row["id"] for row in sqlite(project, "a.db", "t")) == expected


def test_a_table_name_is_only_a_name(tmp_path):
    project = run(tmp_path, TASKS + 'CREATE TABLE "a"" --" (b); INSERT INTO "a"" --" VALUES (2)')
    assert sqlite(project, "a.db", 'a" --') == [{"b": 2}]
    assert_refused(InputInvalid, "nearest is `tasks`", project, "tasks WHERE 0")


def test_an_absent_database_is_missing_and_stays_absent(tmp_path):
    with unchanged(tmp_path):
        assert_refused(InputMissing, "does not exist", Project(tmp_path))
    assert_refused(InputMissing, "does not exist", FakeProject({}))


@pytest.mark.parametrize("mode", ["", WAL])
def test_nothing_is_written(tmp_path, mode):
    project = run(tmp_path, mode + TASKS)
    with unchanged(tmp_path):
        assert sqlite(project, "a.db", "tasks") == [{"id": 1}]


def test_the_log_of_a_live_or_crashed_writer_gives_its_commits_only(tmp_path):
    with writer(tmp_path, WAL + TASKS + SPILLED_WRITE), unchanged(tmp_path):
        assert sqlite(Project(tmp_path), "a.db", "tasks") == [{"id": 1}]
    with unchanged(tmp_path):
        assert sqlite(Project(tmp_path), "a.db", "tasks") == [{"id": 1}]


def test_a_log_without_its_index_is_refused(tmp_path):
    (tmp_path / "copy").mkdir()
    with writer(tmp_path, WAL + TASKS):
        for name in ("a.db", "a.db-wal"):
            shutil.copy(tmp_path / name, tmp_path / "copy")
    with unchanged(tmp_path / "copy"):
        assert_refused(EvaluationError, "a.db-wal", Project(tmp_path / "copy"))


def test_a_locked_database_and_the_hot_journal_it_leaves_are_refused(tmp_path):
    with writer(tmp_path, TASKS + SPILLED_WRITE):
        assert_refused(EvaluationError, "locked", Project(tmp_path))
    with unchanged(tmp_path):
        assert_refused(EvaluationError, "unfinished write", Project(tmp_path))


def test_a_journal_that_is_only_kept_does_no_harm(tmp_path):
    assert sqlite(run(tmp_path, "PRAGMA journal_mode = PERSIST;" + TASKS), "a.db", "tasks") == [{"id": 1}]


@pytest.mark.parametrize("mode", ["", WAL])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda _: b"text" * 500, lambda b: b[:4096], lambda b: b[:-1], lambda b: b[:4096] + b"x" * 4096],
    ids=["empty", "text", "a page short", "a byte short", "overwritten"],
)
def test_a_corrupt_file_is_invalid(tmp_path, mode, damage):
    project = run(tmp_path, mode + TASKS)
    (tmp_path / "a.db").write_bytes(damage((tmp_path / "a.db").read_bytes()))
    assert_refused(InputInvalid, "restore or rebuild", project)


@pytest.mark.parametrize(("cell", "message"), [("9e999", "infinite"), ("CAST(x'ff' AS TEXT)", "not UTF-8")])
def test_a_cell_with_no_plain_value_is_invalid(tmp_path, cell, message):
    assert_refused(InputInvalid, message, run(tmp_path, f"{TASKS} INSERT INTO tasks VALUES ({cell})"))


def test_one_check_sees_one_snapshot(tmp_path):
    project = run(tmp_path, TASKS + "CREATE TABLE runs (id)")
    sqlite(project, "a.db", "tasks")
    later = run(tmp_path, "INSERT INTO runs VALUES (1)")
    assert sqlite(project, "a.db", "runs") == []
    assert sqlite(later, "a.db", "runs") == [{"id": 1}]


def test_the_snapshot_keeps_faults_for_an_integrity_check(tmp_path):
    mislabel = (
        "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = 'CREATE INDEX i ON tasks (-id)' WHERE name = 'i'"
    )
    project = run(tmp_path, TASKS + "CREATE INDEX i ON tasks (id);" + mislabel)
    with open_database(project, "a.db") as database:
        assert table_names(database) == ["tasks"]
        assert "missing from index" in database.execute("PRAGMA integrity_check").fetchone()[0]


@pytest.mark.parametrize("suffix", ["-wal", "-shm"])
def test_a_stray_log_can_be_ignored(tmp_path, suffix):
    project = run(tmp_path, TASKS)
    (tmp_path / f"a.db{suffix}").write_bytes(b"left over" * 100)
    with unchanged(tmp_path), open_database(project, "a.db", ignore_log=True) as database:
        assert stored_table(database, "tasks") == (["id"], [{"id": 1}])


def test_a_snapshot_without_the_log_does_not_stand_in_for_one_with_it(tmp_path):
    project = run(tmp_path, TASKS)
    with writer(tmp_path, WAL + "UPDATE tasks SET id = 2"):
        with open_database(project, "a.db", ignore_log=True) as database:
            assert stored_table(database, "tasks")[1] == [{"id": 1}]
        assert sqlite(project, "a.db", "tasks") == [{"id": 2}]
