"""Runs the user's command: no shell, its output passed on and kept, and an end that leaves nothing of it running."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from .storage import write_all

SIGNALLED = 128
MAX_LOG_BYTES = 8 * 1024 * 1024
GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.05
_CHUNK_BYTES = 64 * 1024
_CHUNKS_IN_A_PIPE = 16


class Ending(NamedTuple):
    outcome: str
    exit_code: int
    seconds: float
    output: bytes


def run_command(
    argv: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    timeout: float | None,
    caught: list[int],
    stdout: int,
    hear: Callable[[bytes], None] = lambda chunk: None,
) -> Ending:
    """`caught` is from `held_signals`, and `stdout` the descriptor that gets the command's standard output.

    `hear` is given all of both streams, as it arrives. Raises OSError if the command cannot be started.
    """
    started, output = time.monotonic(), _Output(hear)
    with (
        subprocess.Popen(
            argv, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
        ) as process,
        output.passing_on(process, stdout),
    ):
        is_late = False
        while not (caught or is_late or _ends_within(process, _POLL_SECONDS)):
            is_late = timeout is not None and time.monotonic() - started >= timeout
        if caught or is_late:
            _end_group(process, caught[0] if caught else signal.SIGTERM)
        seconds = round(time.monotonic() - started, 3)
    # A command may catch the signal and exit with 0, which is no pass.
    signalled = caught[0] if caught else max(-process.returncode, 0)
    exit_code = SIGNALLED + signalled if signalled else process.returncode
    return Ending("timeout" if is_late else "signal" if signalled else "exited", exit_code, seconds, output.kept())


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _end_group(process: "subprocess.Popen[bytes]", first: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, first)
        _ends_within(process, GRACE_SECONDS)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Note the signals that would end this process, and carry on. What `nohup` ignores stays ignored.

    A command has its own session, so a Ctrl-C reaches only this process. Only the main thread can hold signals.
    """
    caught: list[int] = []
    ending = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    before = {
        each: signal.signal(each, lambda number, _: caught.append(number))
        for each in ending
        if signal.getsignal(each) != signal.SIG_IGN and threading.current_thread() is threading.main_thread()
    }
    try:
        yield caught
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


class _Output:
    """Both streams as they arrive. Only the end of a long output is kept."""

    def __init__(self, hear: Callable[[bytes], None]) -> None:
        self._hear = hear
        self._kept = bytearray()
        self._is_cut = False
        self._lock = threading.Lock()
        self._has_ended = False

    @contextmanager
    def passing_on(self, process: "subprocess.Popen[bytes]", stdout: int) -> Iterator[None]:
        pairs = ((process.stdout, stdout), (process.stderr, 2))
        pumps = [threading.Thread(target=self._pump, args=pair) for pair in pairs]
        for pump in pumps:
            pump.start()
        try:
            yield
        finally:
            self._has_ended = True
            for pump in pumps:
                pump.join()

    def kept(self) -> bytes:
        if not self._is_cut:
            return bytes(self._kept)
        # The rest of the line that was cut could be half a secret, which no pattern would find.
        return b"[earlier output was cut]\n" + self._kept.partition(b"\n")[2]

    def _pump(self, source: IO[bytes], target: int) -> None:
        """A process that the command leaves behind may hold the pipe for ever, so its end is not waited for."""
        last_chunks = _CHUNKS_IN_A_PIPE
        while last_chunks:
            has_ended = self._has_ended
            if not select.select([source], [], [], _POLL_SECONDS)[0]:
                if has_ended:
                    return
                continue
            if not (chunk := os.read(source.fileno(), _CHUNK_BYTES)):
                return
            last_chunks -= has_ended
            with self._lock:
                self._hear(chunk)
                self._kept += chunk
                self._is_cut |= len(self._kept) > MAX_LOG_BYTES
                del self._kept[:-MAX_LOG_BYTES]
            with suppress(OSError):
                write_all(target, chunk)
