"""Copy an SQLite database's last committed state into memory, without writing to it or to the files beside it.

Only SQLite opens the file. Closing a descriptor of our own would drop the locks that the host process holds on it.
"""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import quote

from ...model.errors import EvaluationError, InputInvalid, InputMissing
from ...model.limits import require_size
from ...project.files import Project
from . import size_of

_LOCK_WAIT_SECONDS = 0.25
_SMALLEST_DATABASE_BYTES = 512
_LOG_FILES = ("-wal", "-shm")
_RECOVER = "open it once with the program that writes it"


@contextmanager
def open_database(project: Project, path: str, *, ignore_log: bool = False) -> Iterator[sqlite3.Connection]:
    """Give a read-only snapshot, the same one throughout a check. SQLite's errors in the block become the engine's.

    `ignore_log` is for a database that keeps no log: SQLite would take any stray `-wal` for its own.
    """
    kind = project.kind(path, follow=True)
    if kind == "missing":
        raise InputMissing(f"`{path}` does not exist", path)
    if kind != "file":
        raise EvaluationError(f"`{path}` is not a regular file", path)
    location = project.resolve(path)
    try:
        key = (open_database, location, ignore_log)
        database = project.memory.held(key, lambda: closing(_snapshot(location, path, ignore_log)))
        # A generated column, a virtual table or a constraint can compute for as long as it likes.
        look = project.memory.meter.watch(f"reading `{path}`", 4 * size_of(database))
        database.set_progress_handler(lambda: look(0), 1000)
        try:
            yield database
        finally:
            database.set_progress_handler(None, 0)
            look(0)  # SQLite stops at an error in the handler, but drops it
    except sqlite3.Error as error:
        raise _fault(error, path) from None
    except UnicodeDecodeError:
        raise InputInvalid(f"`{path}` holds text that is not UTF-8; store it as a BLOB", path) from None
    except OSError as error:
        raise EvaluationError(f"cannot read `{path}`: {error.strerror}", path) from None


def _snapshot(location: str, path: str, ignore_log: bool) -> sqlite3.Connection:
    size, _ = (_size(location, path, suffix) for suffix in ("", "-journal"))
    has_strays = ignore_log and any(os.path.lexists(location + suffix) for suffix in _LOG_FILES)
    log, index = (0 if has_strays else _size(location, path, suffix) for suffix in _LOG_FILES)
    # SQLite takes an empty file for a new database, and deletes the log beside it.
    if size < _SMALLEST_DATABASE_BYTES:
        raise InputInvalid(f"`{path}` is too short to be an SQLite database; restore or rebuild it", path)
    require_size(size + log, f"`{path}`", path)
    if log and not index:
        raise EvaluationError(f"`{path}` has changes in `{path}-wal` but no `{path}-shm`; {_RECOVER}", path)
    if has_strays or (not log and _uses_log(location)):
        copy = _copy_without_log(location, path, ignore_log)
    else:
        copy = _copy(location, "readonly_shm=1")
    # SQLite pads a torn last page with zeros.
    if size % copy.execute("PRAGMA page_size").fetchone()[0]:
        copy.close()
        raise InputInvalid(f"`{path}` ends in the middle of a page; restore or rebuild it", path)
    return copy


def _copy_without_log(location: str, path: str, ignore_log: bool) -> sqlite3.Connection:
    # Even a read-only connection would create the log and its index. `immutable` does not, but it takes no locks.
    before = _fingerprint(location)
    if _size(location, path, "-journal"):
        raise _unfinished_write(path)
    try:
        return _copy(location, "immutable=1")
    finally:
        if (not ignore_log and _size(location, path, "-wal")) or _fingerprint(location) != before:
            raise EvaluationError(f"`{path}` changed while it was read; check again when the writer is done", path)


def _size(location: str, path: str, suffix: str) -> int:
    try:
        status = os.lstat(location + suffix)
    except FileNotFoundError:
        return 0
    if not stat.S_ISREG(status.st_mode):
        raise EvaluationError(f"`{path}{suffix}` is not a regular file; remove it", path)
    return status.st_size


def _fingerprint(location: str) -> tuple[int, int, int]:
    status = os.stat(location)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _uses_log(location: str) -> bool:
    """Tell whether a database is in WAL mode, which SQLite refuses to open without locks."""
    with closing(_connect(location, "nolock=1")) as probe:
        try:
            probe.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            # Any other fault may be a write in progress. The read under a lock will tell.
            return _code(error) == sqlite3.SQLITE_CANTOPEN
    return False


def _connect(location: str, option: str) -> sqlite3.Connection:
    address = f"file:{quote(os.fsencode(location))}?mode=ro&{option}"
    return sqlite3.connect(address, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)


def _copy(location: str, option: str) -> sqlite3.Connection:
    with closing(_connect(location, option)) as source:
        # Take the read lock first: `backup` would wait for it for ever.
        source.execute("BEGIN")
        source.execute("SELECT count(*) FROM sqlite_master").fetchall()
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        source.backup(copy)
    copy.text_factory = bytes.decode
    copy.execute("PRAGMA trusted_schema = OFF")
    copy.execute("PRAGMA temp_store = MEMORY")
    copy.execute("PRAGMA query_only = ON")
    return copy


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)


def _unfinished_write(path: str) -> EvaluationError:
    return EvaluationError(f"`{path}` has an unfinished write in `{path}-journal`; {_RECOVER}", path)


def _fault(error: sqlite3.Error, path: str) -> EvaluationError:
    if _code(error) == sqlite3.SQLITE_READONLY_ROLLBACK:
        return _unfinished_write(path)
    primary = _code(error) & 0xFF
    cause = " ".join(str(error).split())
    if primary in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return InputInvalid(f"`{path}` is not a sound SQLite database: {cause}; restore or rebuild it", path)
    if primary in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return EvaluationError(f"`{path}` is locked; check again when the writer is done", path)
    if primary == sqlite3.SQLITE_TOOBIG:
        return EvaluationError(f"`{path}` computes a cell that is past the limit of its own size", path)
    return EvaluationError(f"cannot read `{path}`: {cause}", path)
