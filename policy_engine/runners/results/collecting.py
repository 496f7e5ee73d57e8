"""Sets up one run so that its runners tell of each test, and gathers what they told."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

from ...model.masking import masked
from .commands import commands_of
from .families.cargo import Cargo
from .families.go import Go
from .families.jvm import Gradle, Maven
from .families.node import Node
from .families.python import Python
from .family import Family, Found, Run, fault
from .outcomes import Results, Test
from .reports import Reports, files_matching, tests_in
from .secrets import without_secrets_of
from .summaries import SUMMARY_LINES, read_summaries
from .transcript import COLOUR, Transcript

_FAMILIES: tuple[type[Family], ...] = (Python, Node, Go, Cargo, Maven, Gradle)
_MESSAGE_CHARACTERS = 1500


class Collector(Protocol):
    environment: dict[str, str]  # the whole environment to start the command with

    def hear(self, chunk: bytes) -> None:
        """Call this with all that the command prints, on both its streams."""

    def results(self) -> Results:
        """Call this after the command has ended."""


@contextmanager
def collecting(
    argv: Sequence[str], root: str, environment: Mapping[str, str], junit: Sequence[str] = ()
) -> Iterator[Collector]:
    """`junit` holds globs, from `root`. With any, those files are the only source of results."""
    root = os.path.abspath(root)
    if junit:
        yield _NamedReports(root, environment, junit)
        return
    with tempfile.TemporaryDirectory(prefix="policy-engine-results-", ignore_cleanup_errors=True) as scratch:
        yield _Runners(Run(root, scratch, environment, commands_of(argv, root)))


class _NamedReports:
    def __init__(self, root: str, environment: Mapping[str, str], globs: Sequence[str]) -> None:
        self.environment = dict(environment)
        self._root = root
        self._reports = Reports(lambda: files_matching(root, globs))

    def hear(self, chunk: bytes) -> None:
        pass

    def results(self) -> Results:
        return Results("junit", _tidied(tests_in(self._reports.written()), self._root, self.environment))


class _Runners:
    def __init__(self, run: Run) -> None:
        self._root = run.root
        families = [family(run) for family in _FAMILIES]
        named = [
            (family, command, runner)
            for command in run.commands
            for family in families
            if (runner := family.runner_of(command))
        ]
        self._expected = {runner for family, each, runner in named if each.is_certain and family.can_hear(each)}
        self._reachable = self._expected - {Maven.runner}  # A project can switch Maven's reports off.
        # Where the words tell all, any other runner is one that a test starts, whose failures may be meant.
        may_start_others = len(named) < len(run.commands)
        self._asked = [
            family
            for family in families
            if any(family is each for each, _, _ in named) or (may_start_others and family.suits_project())
        ]
        self.environment = dict(run.environment)
        for family in self._asked:
            self.environment |= family.prepare()
        self._transcript = Transcript("|".join([SUMMARY_LINES, *(family.telling for family in self._asked)]))

    def hear(self, chunk: bytes) -> None:
        self._transcript.hear(chunk)

    def results(self) -> Results:
        text = self._transcript.text()
        found: Found = {runner: tests for family in self._asked for runner, tests in family.read(text).items()}
        if not found:
            # A runner that the words name must be heard itself, or a stand-in could print its summary.
            found = {runner: tests for runner, tests in read_summaries(text).items() if runner not in self._reachable}
        tests = [test for each in found.values() for test in each or ()]
        runners = {runner for runner in self._expected | found.keys() if found.get(runner, []) is not None}
        if tests:
            # One runner's tests must not cover for another that never started.
            silent = self._expected - found.keys()
            tests += [
                fault(f"({runner} did not run)", f"the command names {runner}, which gave no results")
                for runner in silent
            ]
        return Results("+".join(sorted(runners)) or None, _tidied(tests, self._root, self.environment))


def _tidied(tests: list[Test], root: str, environment: Mapping[str, str]) -> list[Test]:
    """Take the folder out of every text, number the ids that repeat, and cut the messages.

    A message is masked before it is cut, since half of a secret has no shape to be known by.
    """
    folders = sorted({root, os.path.realpath(root)}, key=len, reverse=True)
    folder = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, folders))})(?:(/)|(?!\w))")

    def portable(text: str) -> str:
        plain = COLOUR.sub("", text).encode(errors="backslashreplace").decode()
        return folder.sub(lambda found: "" if found[1] else ".", plain)

    tidied: dict[str, Test] = {}
    counts: Counter[str] = Counter()
    for test in tests:
        identity = first = portable(test.id)
        while identity in tidied:
            counts[first] += 1
            identity = f"{first} #{counts[first] + 1}"
        message = test.message and _cut(masked(without_secrets_of(environment, portable(test.message).strip())))
        tidied[identity] = Test(identity, portable(test.name), test.outcome, message or None)
    return [tidied[identity] for identity in sorted(tidied)]


def _cut(message: str) -> str:
    """Some runners put the cause first and some last, so both ends are kept."""
    if len(message) <= _MESSAGE_CHARACTERS:
        return message
    half = _MESSAGE_CHARACTERS // 2 - 4
    return f"{message[:half]}\n[...]\n{message[-half:]}"
