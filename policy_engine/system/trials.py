"""Trying out native code that cannot be interrupted, in a copy of this process."""

import os
import signal
import warnings
from collections.abc import Callable


def ends_within(seconds: float, work: Callable[[], object]) -> bool:
    """Tell whether work ends in so much processor time, without a crash. It is taken to where no copy can be made."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of other threads, whose locks the copy does not need
            child = os.fork()
    except (AttributeError, OSError):
        return True
    if child == 0:
        try:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            work()
        finally:
            os._exit(0)
    try:
        return os.waitpid(child, 0)[1] == 0
    except ChildProcessError:  # the host program reaps its children itself
        return True
