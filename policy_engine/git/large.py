"""Stores a large binary in one pass. Git would hash it twice, and under `text=auto` hold it all in memory."""

import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from .command import LARGE_BYTES, Git

_CHUNK_BYTES = 1 << 16
# The lines of each blob that was stored here, which spares reading it again.
LINES: dict[str, int] = {}


def stored_binaries(git: Git, paths: Sequence[bytes], algorithm: str) -> Iterator[tuple[bytes, bytes, bytes]]:
    """Store those of the files that are large and that git would take as they are. Give each mode, id and path."""
    top = os.path.join(os.fsencode(git.folder), b"")
    for path in paths:
        with suppress(OSError):  # Git has its own way with a file that is gone or unreadable.
            status = os.lstat(location := top + path)
            is_large = stat.S_ISREG(status.st_mode) and status.st_size > LARGE_BYTES
            is_plain = is_large and os.path.realpath(location) == location and not _is_converted(git, path)
            if is_plain and (id := _store(git, location, status.st_size, algorithm)):
                yield b"100755" if status.st_mode & stat.S_IXUSR else b"100644", id.encode(), path


def _is_converted(git: Git, path: bytes) -> bool:
    fields = git.run("check-attr", "-z", "--all", "--stdin", stdin=path + b"\0").stdout.decode("latin-1").split("\0")
    given = dict(zip(fields[1::3], fields[2::3], strict=True))
    is_text = given.get("text", "set" if "eol" in given else "auto") not in ("auto", "unset")
    return is_text or not given.keys().isdisjoint(("filter", "ident", "crlf", "working-tree-encoding"))


def _store(git: Git, location: bytes, size: int, algorithm: str) -> str | None:
    """Write a loose object, unless the file may be text or changes meanwhile."""
    import hashlib

    objects, header = dict(git.variables)["GIT_OBJECT_DIRECTORY"], b"blob %d\0" % size
    digest, packer, lines, last = hashlib.new(algorithm, header), zlib.compressobj(0), 0, b""
    with open(location, "rb") as source, open(draft := os.path.join(objects, "draft"), "wb") as target:
        target.write(packer.compress(header))
        while chunk := source.read(_CHUNK_BYTES):
            if not last and b"\0" not in chunk:
                return None
            digest.update(last := chunk)
            lines += chunk.count(b"\n")
            target.write(packer.compress(chunk))
        target.write(packer.flush())
        if source.tell() != size:
            return None
    id = digest.hexdigest()
    os.renames(draft, os.path.join(objects, id[:2], id[2:]))
    LINES[id] = lines + (not last.endswith(b"\n"))
    return id
