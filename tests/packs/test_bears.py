"""`pack:bears` on real databases. Its rules are tested one by one in rules/bears/tests.policy."""

import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest
from support import REPOSITORY, findings, messages, run, write

import policy_engine

FIXTURE = REPOSITORY / "fixtures" / "bears"
DATABASE = ".bears/app-workflow.sqlite3"
DIGESTS = {
    "logical_digest": "sha256:233bbfca8d3ceafe3dbfc2713b8b82efe0565709e63e41b2a5d775d771efcdee",
    "snapshot_digest": "sha256:6b19c720afb3b19ef71fa4373aaa88d836a427869f47f4cbf0c9f7809cf3ffcb",
}


@pytest.fixture(scope="module")
def pack():
    return policy_engine.load("pack:bears")


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "project")


@pytest.fixture
def check(pack, root):
    def checked(gate="validate", **params):
        before = listing(root)
        verdict = pack.check(gate, root, {"wave_id": "frost", **params})
        assert "evaluation-error" not in {finding.code for finding in verdict.findings}
        assert listing(root) == before
        return verdict

    return checked


def listing(root):
    # Reading the files here would release the locks that a test holds on them.
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in root.rglob("*")}


def connect(root):
    return closing(sqlite3.connect(root / DATABASE, isolation_level=None))


def edit(root, script):
    with connect(root) as database:
        database.executescript("PRAGMA synchronous = OFF;" + script)


def failures(verdict):
    return {code for grade, code in findings(verdict) if grade == "failed"}


def assert_unread(verdict, grade, code, cause):
    assert findings(verdict) == [(grade, code)]
    assert verdict.findings[0].file == DATABASE
    assert DATABASE in messages(verdict)[0]
    assert cause in messages(verdict)[0]
    assert not verdict.open
    assert verdict.report == dict.fromkeys(DIGESTS)


@pytest.mark.parametrize("gate", ["validate", "audited"])
def test_the_fixture_is_verified(check, gate):
    verdict = check(gate, project_ref="PROJECT-GREENHOUSE")
    assert (verdict.grade, findings(verdict), verdict.report) == ("verified", [], DIGESTS)


def test_the_fixtures_sql_builds_its_database(root):
    with closing(sqlite3.connect(":memory:")) as built, connect(root) as kept:
        built.executescript((root / "build.sql").read_text(encoding="utf-8"))
        assert list(built.iterdump()) == list(kept.iterdump())


# The database as a file


def test_a_missing_database(root, check):
    (root / DATABASE).unlink()
    assert_unread(check(), "unavailable", "PROJECT_DATABASE_MISSING", "does not exist")


def test_a_symlinked_database(root, check):
    (root / DATABASE).rename(root / "real.sqlite3")
    (root / DATABASE).symlink_to("../real.sqlite3")
    assert_unread(check(), "failed", "PROJECT_DATABASE_MISSING", "symlink")


def test_a_database_whose_folder_leaves_the_root(root, check):
    (root / ".bears").rename(root.parent / "outside")
    (root / ".bears").symlink_to("../outside")
    assert_unread(check(), "failed", "PROJECT_DATABASE_MISSING", "symlink")


def test_a_fifo_is_not_opened(root, check):
    (root / DATABASE).unlink()
    os.mkfifo(root / DATABASE)
    assert_unread(check(), "failed", "PROJECT_DATABASE_MISSING", "not a regular file")


def test_wal_mode(root, check):
    edit(root, "PRAGMA journal_mode = WAL")
    assert_unread(check(), "failed", "DATABASE_PRAGMA_DRIFT", "WAL mode")


def test_wal_mode_with_a_live_writer(root, check):
    with connect(root) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; DELETE FROM reviews")
        assert_unread(check(), "failed", "DATABASE_PRAGMA_DRIFT", "WAL mode")


@pytest.mark.parametrize("content", [b"", b"left over" * 100])
@pytest.mark.parametrize("suffixes", [["-wal"], ["-shm"], ["-wal", "-shm"]])
def test_stray_sidecars_fail_and_the_rest_is_still_judged(root, check, suffixes, content):
    write(root, {DATABASE + suffix: content for suffix in suffixes})
    verdict = check()
    assert findings(verdict) == [("failed", "WAL_FORBIDDEN")] * len(suffixes)
    assert [finding.file for finding in verdict.findings] == [DATABASE + suffix for suffix in suffixes]
    assert verdict.report == DIGESTS


@pytest.mark.parametrize("sidecars", [[], ["-shm"]])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"x",
        lambda content: b"not a database" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:-1],
        lambda content: content[:512] + b"\xff" * (len(content) - 512),
    ],
)
def test_a_corrupt_database(root, check, damage, sidecars):
    write(root, {DATABASE: damage((root / DATABASE).read_bytes())} | {DATABASE + suffix: "" for suffix in sidecars})
    assert_unread(check(), "failed", "INTERNAL_ERROR", "restore or rebuild")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("DROP TABLE corrections", "no table `corrections`"),
        ("ALTER TABLE tasks DROP COLUMN change_digest", "no column `tasks.change_digest`"),
        ("UPDATE entities SET name = CAST(x'ff' AS TEXT)", "not UTF-8"),
    ],
)
def test_a_database_of_another_shape(root, check, script, cause):
    edit(root, script)
    assert_unread(check(), "failed", "INTERNAL_ERROR", cause)


def test_a_locked_database(root, check):
    with connect(root) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert_unread(check(), "unavailable", "DATABASE_UNREADABLE", "locked")


@pytest.mark.parametrize("sidecars", [[], ["-shm"]])
def test_a_crashed_write(root, check, sidecars):
    with connect(root) as writer:
        writer.executescript("PRAGMA synchronous = OFF; BEGIN; DELETE FROM reviews")
        journal = (root / f"{DATABASE}-journal").read_bytes()
    write(root, {f"{DATABASE}-journal": journal} | {DATABASE + suffix: "" for suffix in sidecars})
    assert_unread(check(), "unavailable", "DATABASE_UNREADABLE", "unfinished write")
    assert not check("graph_diagnostics").open


# Rows


def test_an_index_that_disagrees_with_its_table(root, check):
    edit(
        root,
        """CREATE INDEX by_name ON entities (name);
        PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = 'CREATE INDEX by_name ON entities (kind)' WHERE name = 'by_name'""",
    )
    verdict = check()
    assert (failures(verdict), verdict.report) == ({"DATABASE_INTEGRITY"}, DIGESTS)


def test_the_files_own_check_constraints_count(root, check):
    edit(root, "CREATE TABLE more (n CHECK (n > 0)); PRAGMA ignore_check_constraints = ON; INSERT INTO more VALUES (0)")
    assert failures(check()) == {"DATABASE_INTEGRITY"}


@pytest.mark.parametrize(
    ("script", "others"),
    [
        ("UPDATE relations SET relation_type = 'blocks' WHERE relation_ref = 'R-3'", set()),
        ("UPDATE tasks SET sequence = 'one' WHERE task_ref = 'read'", {"TASK_SEQUENCE_INVALID"}),
        ("UPDATE entities SET entity_ref = NULL WHERE entity_ref = 'heater'", {"SOURCE_REFS_MISSING"}),
        ("UPDATE entities SET name = x'00ff'", set()),
        ("UPDATE snapshot_files SET path = NULL WHERE path = 'src/alarm.sh'", {"SNAPSHOT_FILE_INVALID"}),
        ("UPDATE analyses SET created_revision = 9e999", set()),
    ],
)
def test_an_ill_valued_row_leaves_the_other_rules_running(root, check, script, others):
    edit(root, script + "; UPDATE findings SET status = 'open'")
    verdict = check()
    assert failures(verdict) == {"DATABASE_INTEGRITY", "FINDINGS_OPEN", *others}
    assert None not in verdict.report.values()


def test_no_cell_can_break_a_rule(root, check):
    values = ["NULL", "x'00'", "1.5", "''", "'../' || char(0)", "-1"]
    random, count = Random(1), len(values) if os.environ.get("DAMAGE_IN_FULL") else 2
    sound = (root / DATABASE).read_bytes()
    with connect(root) as database:
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
            " AND t.name NOT IN ('request_log', 'audit_attestations')"
        ).fetchall()
    for table, column, value in [(*each, value) for each in columns for value in random.sample(values, count)]:
        write(root, {DATABASE: sound})
        edit(root, f"UPDATE {table} SET {column} = {value} WHERE rowid = 2 OR (SELECT count(*) FROM {table}) = 1")
        verdict = check("audited")
        assert "input-invalid" not in failures(verdict)
        assert verdict.open == (verdict.report == DIGESTS), (table, column, value)


def test_a_finding_points_at_its_row(root, check):
    edit(root, "DELETE FROM provenance WHERE object_ref = 'R-2'")
    (finding,) = check().findings
    assert (finding.code, finding.file, finding.pointer) == ("SOURCE_REFS_MISSING", DATABASE, "/relations/2")


def test_the_latest_review_is_settled_by_rowid(root, check):
    edit(root, "UPDATE reviews SET created_revision = 15 WHERE review_ref = 'V-2'")
    assert check().open
    edit(root, "UPDATE reviews SET rowid = 9 WHERE review_ref = 'V-2'")
    assert failures(check()) == {"REVIEW_MISSING"}


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE observations SET entity_ref = 'nobody'",
        "CREATE TABLE notes (about REFERENCES entities (name)); INSERT INTO notes VALUES ('Heater')",
    ],
)
def test_a_broken_foreign_key_is_provisional(root, check, script):
    edit(root, script)
    assert findings(check()) == [("provisional", "FOREIGN_KEY_BROKEN")]


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("INSERT INTO metadata VALUES ('home', 'at {root}/src')", {"ABSOLUTE_PATH_STORED"}),
        ("INSERT INTO request_log (result_json) VALUES ('[\"{root}\"]')", {"ABSOLUTE_PATH_STORED"}),
        ("CREATE TABLE notes (xpath); INSERT INTO notes VALUES (1), ('{root}')", {"ABSOLUTE_PATH_STORED"}),
        ("INSERT INTO metadata VALUES ('home', '/somewhere/else')", set()),
        ("UPDATE observations SET content = '{root}'", set()),
    ],
)
def test_the_absolute_root(root, check, script, found):
    edit(root, script.format(root=root.resolve()))
    assert failures(check()) == found


# Digests


def test_the_logical_digest_covers_unknown_tables_and_spells_cells_as_python_does(root, check):
    with connect(root) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'metadata'")
        emptied = "".join(f"DELETE FROM {name};" for (name,) in tables)
    edit(
        root,
        f"""{emptied}
        CREATE TABLE Notes (z INTEGER PRIMARY KEY AUTOINCREMENT, b REAL, a_json TEXT, c);
        INSERT INTO Notes VALUES (2, 1.0, '["é🌡"]', NULL), (10, 0.5, '', 'x');
        CREATE VIEW seen AS SELECT * FROM Notes""",
    )
    lines = (
        'Notes\t{"a_json":"","b":0.5,"c":"x","z":10}\n'
        'Notes\t{"a_json":"[\\"\\u00e9\\ud83c\\udf21\\"]","b":1.0,"c":null,"z":2}\n'
        'metadata\t{"key":"project_ref","value":"PROJECT-GREENHOUSE"}\n'
    )
    assert check().report["logical_digest"] == "sha256:" + hashlib.sha256(lines.encode()).hexdigest()


def test_what_no_digest_covers_leaves_the_wave_audited(root, check):
    edit(root, "INSERT INTO request_log (request_id) VALUES ('1'); PRAGMA user_version = 7; ANALYZE; VACUUM")
    write(root, {"never-captured.txt": "new", f"{DATABASE}.lock": "", f"{DATABASE}-journal": ""})
    assert check("audited").grade == "verified"


def test_restoring_a_file_restores_the_attestation(root, check):
    spec = root / "waves/frost/spec.md"
    content = spec.read_bytes()
    spec.write_bytes(content.replace(b"\n", b"\r\n"))
    assert failures(check("audited")) == {"ATTESTATION_SNAPSHOT_DRIFT", "SNAPSHOT_FILE_DRIFT"}
    spec.write_bytes(content)
    assert check("audited").open


def test_editing_a_row_breaks_the_attestation(root, check):
    edit(root, "UPDATE entities SET name = 'Stove' WHERE entity_ref = 'heater'")
    assert findings(check("audited")) == [("failed", "ATTESTATION_LOGICAL_DRIFT")]


# Usable paths


@pytest.fixture
def naming(root):
    """Name a path wherever the database can, with the hashes of src/alarm.sh."""
    write(root.parent, {"outside/alarm.sh": (root / "src/alarm.sh").read_bytes()})
    links = {"link.sh": "src/alarm.sh", "in": "src", "out": "../outside", "db": ".bears", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)

    def name(path):
        sha256 = "sha256:" + hashlib.sha256((root / "src/alarm.sh").read_bytes()).hexdigest()
        records = json.dumps([{"path": path, "sha256": sha256}], separators=(",", ":"))
        change = "sha256:" + hashlib.sha256(records.encode()).hexdigest()
        with connect(root) as database:
            database.execute("INSERT INTO snapshot_files VALUES (?, ?, 1)", [path, sha256])
            database.execute("INSERT INTO provenance VALUES ('P', 'entity', 'alarm', ?, ?, 1)", [path, sha256])
            database.execute("UPDATE tasks SET change_refs_json = ?, change_digest = ?", [json.dumps([path]), change])
            database.execute("UPDATE reviews SET change_digest = ?", [change])

    return name


@pytest.mark.parametrize(
    "path",
    [
        *("link.sh", "out/alarm.sh", "loop/alarm.sh", DATABASE, "db/app-workflow.sqlite3", "src", "src/alarm.sh/x"),
        *("../outside/alarm.sh", "src//alarm.sh", "src\\alarm.sh", "C:/alarm.sh", "src/alarm.sh\0", "x" * 300),
    ],
    ids=lambda path: ascii(path[:30]),
)
def test_an_unusable_path(check, naming, path):
    naming(path)
    verdict = check()
    assert {code for _, code in findings(verdict)} == {
        "SNAPSHOT_FILE_INVALID",
        "TASK_CHANGE_REFS_INVALID",
        "PROVENANCE_STALE",
    }
    assert verdict.report["snapshot_digest"] is not None


def test_a_symlinked_folder_inside_the_root_is_usable(check, naming):
    naming("in/alarm.sh")
    assert check().grade == "verified"


@pytest.mark.parametrize("refs", ['["\\ud800"]', "[" * 5000], ids=["surrogate", "deep"])
def test_change_refs_that_python_cannot_hold(root, check, refs):
    edit(root, f"UPDATE tasks SET change_refs_json = '{refs}'")
    assert failures(check()) == {"TASK_CHANGE_REFS_INVALID"}


# Queries


def test_the_query_command_needs_no_params():
    ran = run("query", 'topological_plan("frost")', FIXTURE, "--policy", "pack:bears")
    assert json.loads(ran.out) == {"sequential_order": ["read", "warn"], "dependency_batches": [["read"], ["warn"]]}


def test_a_broken_plan_in_one_wave_leaves_the_others_to_be_asked(root):
    edit(
        root,
        """CREATE TEMP TABLE more AS SELECT * FROM tasks;
        UPDATE more SET wave_id = 'thaw', task_ref = task_ref || '-again';
        INSERT INTO tasks SELECT * FROM more;
        INSERT INTO dependencies (task_ref, depends_on_ref, created_revision)
        VALUES ('read-again', 'warn-again', 1), ('warn-again', 'read-again', 1)""",
    )
    frost, thaw = (
        json.loads(run("query", f'topological_plan("{wave}")', root, "--policy", "pack:bears").out)
        for wave in ("frost", "thaw")
    )
    assert (frost["dependency_batches"], thaw) == ([["read"], ["warn"]], {"error": "TASK_DEPENDENCY_CYCLE"})
