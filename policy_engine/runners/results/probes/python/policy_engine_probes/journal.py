"""Writes a run's events as they happen, so that a sudden exit loses none. `journals.py` reads them."""

import json
import os
import time

QUESTIONS = {"-h", "--help", "-V", "-VV", "--version", "--markers", "--fixtures", "--fixtures-per-test", "--cache-show"}
_VARIABLE = "POLICY_ENGINE_JOURNALS"
# Tests patch these, or fake the whole file system.
_open, _write, _close, _pid, _now, _encode = (
    os.open,
    os.write,
    os.close,
    os.getpid,
    time.time,
    json.JSONEncoder().encode,
)


def is_wanted() -> bool:
    return os.path.isdir(os.environ.get(_VARIABLE, ""))


def note(runner: str) -> None:
    """Say only that the runner was asked for."""
    if is_wanted():
        _close(_create(runner))


def _create(runner: str) -> int:
    path = os.path.join(os.environ[_VARIABLE], f"{runner}-{_now():.6f}-{_pid()}.jsonl")
    return _open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)


class Journal:
    """While one is open the variable is unset, so that workers, and runners that tests start, write none."""

    def __init__(self, runner: str) -> None:
        self._file, self._owner = _create(runner), _pid()
        self._folder = os.environ.pop(_VARIABLE)
        self._add(event="start")

    def test(self, file: str, title: str, name: str, outcome: str, message: str = "") -> None:
        self._add(event="test", file=file, title=title, name=name, outcome=outcome, message=message)

    def end(self, missing: "list[str]") -> None:
        self._add(event="end", missing=missing)
        _close(self._file)
        os.environ[_VARIABLE] = self._folder

    def _add(self, **event: object) -> None:
        if _pid() == self._owner:  # and not a test's fork
            _write(self._file, _encode(event).encode() + b"\n")
