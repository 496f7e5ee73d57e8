"""A limit on the time of work in the main thread."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.diagnostics import wrong_call

_REPEAT_SECONDS = 0.25


class OutOfTime(BaseException):
    """The time of a `deadline` is up.

    It is no Exception, so that the evaluation does not take it for one statement's error and carry on.
    """


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raise OutOfTime in the block once it has taken this long. It works in the main thread only."""

    def give_up(*_: object) -> None:
        raise OutOfTime(f"the check took more than {seconds:g} seconds")

    # The timer takes zero for "never", and a host that tires of waiting lets the action through.
    if not seconds > 0:
        raise wrong_call("usage", f"the time limit must be above zero, not {seconds:g}")
    before = signal.signal(signal.SIGALRM, give_up)
    # Python drops an exception that is raised inside a finaliser, so the alarm repeats.
    signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
