"""What `collecting` needs of a family of runners."""

import glob
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from .commands import Command
from .outcomes import Outcome, Test

# The tests of each runner that showed itself. None says that it ran tests, but that they cannot be known.
Found = dict[str, list[Test] | None]
_MOST_UNNAMED = 200_000


class Run(NamedTuple):
    root: str
    scratch: str  # a folder outside the project, which is removed after the run
    environment: Mapping[str, str]
    commands: list[Command]


class Family(ABC):
    """One is made for each run."""

    # Where the words do not tell, the family is asked only in a project with one of these files.
    manifests: tuple[str, ...] = ("*",)
    telling = "(?!)"  # is found in each line of the output that `read` cannot do without

    def __init__(self, run: Run) -> None:
        self.run = run

    @abstractmethod
    def runner_of(self, command: Command) -> str | None:
        """Name the runner that this command asks to run tests."""

    @abstractmethod
    def can_hear(self, command: Command) -> bool:
        """Say whether the results of this command, which starts a runner, are sure to reach `read`."""

    @abstractmethod
    def prepare(self) -> dict[str, str]:
        """Give the variables to set. This is called before the command starts."""

    @abstractmethod
    def read(self, output: str) -> Found:
        """Ids may still repeat, and hold the project's folder."""

    def suits_project(self) -> bool:
        patterns = (os.path.join(folder, name) for folder in ("", "*") for name in self.manifests)
        return any(next(glob.iglob(pattern, root_dir=self.run.root), None) for pattern in patterns)


def fault(where: str, message: str) -> Test:
    """Make the entry for a failure that is no one test's, such as a file that does not compile."""
    return Test(where, where, "failed", message)


def unnamed(outcome: Outcome, count: int) -> list[Test]:
    """Make entries for tests that are only counted. They still show that there are fewer tests, or more skips."""
    return [Test(f"(unnamed, {outcome})", f"(unnamed, {outcome})", outcome)] * min(count, _MOST_UNNAMED)


def unfinished(runner: str, detail: str = "") -> Test:
    return fault(f"({runner} did not finish)", f"the run ended before all its tests had finished\n{detail}")
