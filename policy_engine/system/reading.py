"""Reading a file that may be anything: absent, huge, a FIFO or a device."""

import os
import stat

from ..model.errors import EvaluationError, InputMissing
from ..model.limits import require_size


def read_regular_file(location: str, name: str) -> bytes:
    """Read the file at `location`, calling it `name` in messages."""
    try:
        status = os.stat(location)
        # Opening a FIFO or a device could block for ever.
        if not stat.S_ISREG(status.st_mode):
            raise EvaluationError(f"`{name}` is not a regular file", name)
        require_size(status.st_size, f"`{name}`", name)
        with open(location, "rb") as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        raise InputMissing(f"`{name}` does not exist", name) from None
    except OSError as error:
        raise EvaluationError(f"cannot read `{name}`: {error.strerror}", name) from None


def kind_of(location: str, name: str) -> str:
    try:
        mode = os.lstat(location).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except OSError as error:
        raise EvaluationError(f"cannot look at `{name}`: {error.strerror}", name) from None
    return {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}.get(stat.S_IFMT(mode), "other")


def stamp_of(location: str) -> tuple[int, int] | None:
    """Give what any write to a file changes, and no program can set. A directory, like nothing at all, has none."""
    try:
        status = os.lstat(location)
    except OSError:
        return None
    return None if stat.S_ISDIR(status.st_mode) else (status.st_ino, status.st_ctime_ns)
