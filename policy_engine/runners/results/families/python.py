"""pytest and unittest, asked by a `sitecustomize` on PYTHONPATH."""

import os
import re
import shutil
from contextlib import suppress

from ..commands import Command
from ..family import Family, Found
from ..journals import PROBES, VARIABLE, read_journals
from ..shims import shims

_PROGRAMS = ("python", "python3", "pytest", "coverage", "uv", "poetry")
_PYTHON = r"(?:python|pypy)[\d.]*(?: -[WX] \S+| -\w\S*)*?"
_COVERAGE = rf"(?:{_PYTHON} -m ?)?coverage run(?: -\S+)*?"
_RUNNER = re.compile(rf"(?:(?:{_PYTHON}|{_COVERAGE}) -m ?(pytest|unittest)|py\.?test(?:-3)?)(?: |$)")
_RUN_NO_TESTS = {"-V", "-VV", "--markers", "--fixtures", "--fixtures-per-test", "--cache-show"}
_IGNORES_PYTHONPATH = re.compile(r" -[bBdOPqsuv]*[EIS]")


class Python(Family):
    def runner_of(self, command: Command) -> str | None:
        start = _start(command)
        return (start[1] or "pytest") if start and not _RUN_NO_TESTS.intersection(command.words) else None

    def can_hear(self, command: Command) -> bool:
        start = _start(command)
        options = start[0] if start and start[1] else self._first_line(command)
        return "PYTHONPATH" not in command.replaced and not _IGNORES_PYTHONPATH.search(options)

    def prepare(self) -> dict[str, str]:
        probe = str(PROBES / "python")
        return {
            VARIABLE: self.run.scratch,
            "PYTHONPATH": os.pathsep.join(filter(None, (probe, self.run.environment.get("PYTHONPATH")))),
            **shims(self.run, _PROGRAMS, "PYTHONPATH", probe, os.pathsep),
        }

    def read(self, output: str) -> Found:
        return read_journals(self.run, "pytest", "unittest")

    def _first_line(self, command: Command) -> str:
        """pipx puts `-E` in the `#!` line of the programs that it installs."""
        program = shutil.which(command.words[0], path=self.run.environment.get("PATH"))
        with suppress(OSError), open(program or os.devnull, errors="replace") as file:
            return file.readline(1000)
        return ""


def _start(command: Command) -> re.Match[str] | None:
    return _RUNNER.match(" ".join((command.program, *command.words[1:])))
