"""Temporary folders."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..model.errors import EvaluationError


@contextmanager
def scratch_folder(outside: str) -> Iterator[str]:
    """Make a folder that lasts for the block, and is not below `outside`."""
    import tempfile

    avoided = os.path.join(os.path.realpath(outside), "")
    for place in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        if os.path.isdir(place) and not os.path.join(os.path.realpath(place), "").startswith(avoided):
            with orderly_end(), tempfile.TemporaryDirectory(prefix="policy-engine-", dir=place) as folder:
                yield folder
            return
    raise EvaluationError("every temporary folder is inside the repository; set `TMPDIR` to one outside it")


@contextmanager
def orderly_end() -> Iterator[None]:
    """Turn a signal that would kill the process into an exit, which cleans up. A host's own handler stays."""
    import signal

    taken = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    with suppress(ValueError):  # Only the main thread may.
        for each in taken:
            signal.signal(each, _exit)
    try:
        yield
    finally:
        with suppress(ValueError):
            for each in (each for each in taken if signal.getsignal(each) is _exit):
                signal.signal(each, signal.SIG_DFL)


def _exit(number: int, _: object) -> None:
    raise SystemExit(128 + number)
