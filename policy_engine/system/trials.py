"""Trying out native code that cannot be interrupted, in a copy of this process."""

import mmap
import os
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress

from .collector import collector_paused


def ends_within(seconds: float, work: Callable[[], object]) -> bool:
    """Tell whether work ends in so much processor time, without a crash. It is taken to where no copy can be made."""
    # The answer is in shared memory, since the host program may take its children's statuses itself.
    with mmap.mmap(-1, 1) as ended:
        try:
            child = _copy(seconds, work, ended)
        except (AttributeError, OSError):
            return True
        try:
            with suppress(ChildProcessError):
                os.waitpid(child, 0)
        except BaseException:
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
            raise
        return bool(ended[0])


def _copy(seconds: float, work: Callable[[], object], ended: mmap.mmap) -> int:
    """Start the work in a child, where none of the host's signal handlers or destructors may run a second time."""
    blocked = signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals())
    try:
        # Python warns of other threads, whose locks the copy does not need.
        with collector_paused(), warnings.catch_warnings(action="ignore"):
            if child := os.fork():
                return child
            try:
                signal.signal(signal.SIGPROF, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
                signal.setitimer(signal.ITIMER_PROF, seconds)
                work()
            finally:
                ended[0] = 1
                os._exit(0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
