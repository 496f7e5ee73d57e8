"""The git ref that holds the ledger. It knows lines and the keys that they are filed under, and nothing of records.

Each commit's tree has a line at `v2/PROJECT/AB/CD/REST/BLOB`, where `ABCDREST` is the digest of a key and `BLOB` the
line's own id. So two ledgers are united by keeping every path of both, and nothing can conflict.
"""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache

from ...git.diff import edits
from ...git.objects import object_sizes, read_objects
from ...git.repository import Repository
from ...model.errors import EvaluationError
from ...system import storage

REF = "refs/policy-engine/ledger"
MAX_RECORD_BYTES = 32 * 1024 * 1024
_LAYOUT = "v2"
_PATH = _LAYOUT + r"/[0-9a-f]{16}/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/[0-9a-f]+"
_FILE = "100644"
_DURABLE = (("core.fsync", "loose-object,pack,pack-metadata,reference"), ("core.fsyncObjectFiles", "true"))
_LOCK_WAIT_SECONDS = 1.0

# By folder. A file that cannot be read is an empty line, which is no record.
Lines = dict[str, list[bytes]]


@lru_cache(maxsize=64)
def folder_of(key: str) -> str:
    digest = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
    return f"{digest[:2]}/{digest[2:4]}/{digest[4:]}"


class Store:
    """`others` are commits of another clone's ledger, to be read together with this one."""

    def __init__(self, repository: Repository, others: Sequence[str] = ()) -> None:
        self._repository = repository
        self._git = repository.git
        self._tips = (REF, *others)
        # Two projects in one repository share a tree, and must not share its evidence.
        self._home = f"{_LAYOUT}/{hashlib.sha256(os.fsencode(repository.prefix)).hexdigest()[:16]}"
        self._lock: int | None = None

    def read(self, keys: Iterable[str]) -> Lines:
        folders = [folder for folder in dict.fromkeys(map(folder_of, keys)) for _ in self._tips]
        names = [f"{self._tips[at % len(self._tips)]}:{self._home}/{each}" for at, each in enumerate(folders)]
        trees = zip(folders, read_objects(self._git, names), strict=True)
        return self._lines([(at, id) for at, tree in trees if tree and tree.kind == "tree" for _, id in tree.entries()])

    def read_all(self) -> Lines:
        listings = (self._git.run("ls-tree", "-r", "-z", f"{tip}:{self._home}", ok=(0, 128)) for tip in self._tips)
        found = (
            row for each in listings for row in re.findall(rb"\d+ blob (\w+)\t(\w\w/\w\w/\w+)/[^\0]*\0", each.stdout)
        )
        return self._lines([(folder.decode(), id.decode()) for id, folder in found])

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out the other writers of this repository, in any of its worktrees."""
        if self._lock is not None:
            yield
            return
        with storage.locked(self._repository.common, REF) as self._lock:
            try:
                yield
            finally:
                self._lock = None

    def add(self, filed: Iterable[tuple[bytes, Sequence[str]]]) -> None:
        """File lines under their keys. Once this returns, they are on disk."""
        blobs, changes = [], []
        for line, keys in filed:
            if len(content := line + b"\n") > MAX_RECORD_BYTES:
                raise EvaluationError(f"a record is limited to {MAX_RECORD_BYTES >> 20} MiB")
            id = hashlib.new(self._repository.object_format, b"blob %d\0%b" % (len(content), content)).hexdigest()
            blobs.append(b"blob\ndata %d\n%b\n" % (len(content), content))
            changes += [(id, f"{self._home}/{folder_of(key)}/{id}") for key in keys]
        if changes:
            with self.locked():
                self._commit([self._git.commit_id(REF)], changes, b"".join(blobs))

    def unite(self, theirs: str | None) -> str | None:
        """Add all that another ledger's commit holds, and give the result. What it has dropped or changed is kept."""
        with self.locked():
            ours = self._git.commit_id(REF)
            if theirs is None or (ours and self._git.is_ancestor(theirs, ours)):
                return ours
            found = edits(self._git, ours or self._git.text("hash-object", "-t", "tree", "--stdin"), theirs)
            files = [(each.after.id, each.path) for each in found if each.after.mode == _FILE]
            changes = [(id, f"{path.rpartition('/')[0]}/{id}") for id, path in files if re.fullmatch(_PATH, path)]
            changes += [
                (id, path) for id, path in files if re.fullmatch(rf"(?!{_LAYOUT}\b)v\d+(/\w+)+", path, re.ASCII)
            ]
            only_adds = changes == [(each.after.id, each.path) for each in found]
            if only_adds and (ours is None or self._git.is_ancestor(ours, theirs)):
                self._write(f"reset {REF}\nfrom {theirs}\n".encode())
            else:
                self._commit([ours, theirs], changes)
            return self._git.commit_id(REF)

    def _lines(self, files: list[tuple[str, str]]) -> Lines:
        ids = list(dict.fromkeys(id for _, id in files))
        sizes = zip(ids, object_sizes(self._git, ids), strict=True)
        blobs = read_objects(self._git, [id for id, size in sizes if size is not None and size <= MAX_RECORD_BYTES])
        contents = {blob.id: blob.content.strip() for blob in blobs if blob}
        lines: Lines = {}
        for folder, id in dict.fromkeys(files):
            lines.setdefault(folder, []).append(contents.get(id, b""))
        return lines

    def _commit(self, parents: list[str | None], changes: list[tuple[str, str]], blobs: bytes = b"") -> None:
        """The new commit starts from the tree of the first parent, or with none from an empty one."""
        ours, *others = parents
        lines = [f"commit {REF}", f"committer policy-engine <> {int(time.time())} +0000", "data 7", "Record"]
        lines += [f"from {ours}"] * bool(ours) + [f"merge {each}" for each in others]
        lines += [f"M {_FILE} {id} {path}" for id, path in changes]
        self._write(blobs + "\n".join([*lines, ""]).encode())

    def _write(self, stream: bytes) -> None:
        """Git moves the ref only forward, and only once it has seen `done`, so a writer that dies changes nothing."""
        self._remove_stale_lock()
        try:
            held = [] if self._lock is None else [self._lock]
            self._git.configured(*_DURABLE).run(
                "fast-import", "--quiet", "--done", stdin=stream + b"\ndone\n", holding=held
            )
        except EvaluationError as error:
            raise EvaluationError(f"cannot write `{REF}`: {error}") from None

    def _remove_stale_lock(self) -> None:
        """No other writer of ours is running, and git's own upkeep holds a ref for a moment only."""
        lock, patience = os.path.join(self._repository.common, REF + ".lock"), time.monotonic() + _LOCK_WAIT_SECONDS
        while os.path.exists(lock) and time.monotonic() < patience:
            time.sleep(0.02)
        with suppress(OSError):
            os.unlink(lock)
