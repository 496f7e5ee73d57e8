"""What a command shows on standard error of its own work: progress on a terminal, and `--profile`."""

import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .. import printable

PATIENCE_SECONDS = 1.0
_REFRESH_SECONDS = 0.2
_BAR_WIDTH = 30
_CLEAR_LINE = "\r\x1b[K"


class Stopwatch:
    """Charges each moment to the innermost piece of work, so that a rule does not pay for the input it reads first."""

    def __init__(self) -> None:
        self.seconds: defaultdict[tuple[str, str], float] = defaultdict(float)
        self.current = [("engine", "grading")]
        self._since = time.perf_counter()

    def begin(self, kind: str, name: str) -> None:
        self._charge()
        self.current.append((kind, name))

    def end(self) -> None:
        self._charge()
        self.current.pop()

    def table(self) -> str:
        self._charge()
        rows = sorted(self.seconds.items(), key=lambda row: -row[1])
        lines = [f"{seconds * 1000:10.2f} ms  {kind:<6}  {printable(name)}" for (kind, name), seconds in rows]
        return "\n".join([*lines, f"{sum(self.seconds.values()) * 1000:10.2f} ms  in all"])

    def _charge(self) -> None:
        now = time.perf_counter()
        self.seconds[self.current[-1]] += now - self._since
        self._since = now


class Progress:
    """Once the check has taken a while, keeps one line up to date with what it is doing. It leaves nothing behind."""

    def __init__(self, stopwatch: Stopwatch) -> None:
        self._stopwatch = stopwatch
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    def _show(self) -> None:
        started = time.monotonic()
        if self._done.wait(PATIENCE_SECONDS):
            return
        while True:
            kind, name = self._stopwatch.current[-1]
            doing = {"input": f"reading {name}", "value": f"computing {name}", "rule": f"judging {name}"}.get(
                kind, name
            )
            _write(printable(f"{time.monotonic() - started:.0f} s: {doing}")[:70])
            if self._done.wait(_REFRESH_SECONDS):
                clear_line()
                return


@contextmanager
def progress_bar(noun: str, is_shown: bool) -> Iterator[Callable[[int, int], None]]:
    """Give a function to call with how many are done, and how many there are."""

    def show(done: int, total: int) -> None:
        if is_shown:
            _write(f"[{'#' * (_BAR_WIDTH * done // total):<{_BAR_WIDTH}}] {done}/{total} {noun}")

    try:
        yield show
    finally:
        if is_shown:
            clear_line()


def clear_line() -> None:
    _write("")


def _write(line: str) -> None:
    sys.stderr.write(_CLEAR_LINE + line)
    sys.stderr.flush()
