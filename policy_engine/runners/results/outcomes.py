"""What a run says of its tests."""

from typing import Literal, NamedTuple

Outcome = Literal["passed", "failed", "skipped"]


class Test(NamedTuple):
    """`id` is the same in any folder and on any machine, and no two tests of a run share one."""

    id: str
    name: str  # as the source spells it: the function's name or the title, with no group and no parameters
    outcome: Outcome
    message: str | None = None  # why it failed


class Results(NamedTuple):
    """With no `runner`, the command is not known to run tests, and nothing is expected of it."""

    runner: str | None
    tests: list[Test]
