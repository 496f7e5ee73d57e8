"""Files that many processes change, and that must survive a crash."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..model.errors import EvaluationError


@contextmanager
def locked(folder: str, name: str) -> Iterator[int]:
    """Hold the lock on a folder, and give the descriptor that holds it. A process that dies lets go."""
    import fcntl

    with reporting(name):
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        with reporting(name):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def create(location: str, content: bytes, mode: int) -> None:
    """Write a file that must not exist yet, in full or not at all."""
    descriptor = os.open(location, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        write_all(descriptor, content)
        os.fsync(descriptor)
    except OSError:
        os.unlink(location)
        raise
    finally:
        os.close(descriptor)
    sync_folder(os.path.dirname(location))


def replace(location: str, content: bytes, mode: int = 0o666) -> None:
    """Write a file so that a reader sees the old content or the new. One that exists keeps its mode."""
    draft = f"{location}.{os.urandom(6).hex()}.tmp"
    create(draft, content, mode)
    try:
        with suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(location).st_mode))
        os.replace(draft, location)
    except OSError:
        os.unlink(draft)
        raise
    sync_folder(os.path.dirname(location))


def write_all(descriptor: int, content: bytes) -> None:
    while content:
        content = content[os.write(descriptor, content) :]


def sync_folder(folder: str) -> None:
    descriptor = os.open(folder or ".", os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def reporting(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EvaluationError(f"cannot write `{name}`: {error.strerror}") from None
