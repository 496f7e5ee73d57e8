"""The limits that a user can set, each through a variable such as POLICY_ENGINE_MAX_STEPS."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache
from itertools import chain, islice, repeat
from time import thread_time

from .errors import Breakdown
from .tuples import LightTuple


class Limit(LightTuple):
    variable: str
    default: int
    ceiling: int = 2**62  # nesting is followed by recursion, for which Python has only so much room

    @property
    def value(self) -> int:
        return read_once(self)

    def exceeded(self, what: str, unit: str, file: str | None = None, line: int | None = None) -> Breakdown:
        return Breakdown(f"{what} the limit of {self.value:,} {unit} (${self.variable})", file, line)


@cache
def read_once(limit: Limit) -> int:
    if not (given := os.environ.get(limit.variable, "").strip()):
        return limit.default
    if not (given.isascii() and given.isdecimal() and len(given) < 20 and 0 < int(given) <= limit.ceiling):
        raise Breakdown(f"${limit.variable} must be a whole number from 1 to {limit.ceiling}")
    return int(given)


FILE_BYTES = Limit("POLICY_ENGINE_MAX_FILE_BYTES", 256 * 1024 * 1024)
NESTING = Limit("POLICY_ENGINE_MAX_NESTING", 128, 256)
YAML_ALIASES = Limit("POLICY_ENGINE_MAX_YAML_ALIASES", 10_000_000)
IMPORT_DEPTH = Limit("POLICY_ENGINE_MAX_IMPORT_DEPTH", 32, 128)
STEPS = Limit("POLICY_ENGINE_MAX_STEPS", 20_000_000)
FINDINGS = Limit("POLICY_ENGINE_MAX_FINDINGS", 100_000)
MAX_DIGITS = 4300  # Python refuses to read or write a longer integer

Budget = Iterator[bool]
Pay = Callable[[int], None]
UNLIMITED: Budget = repeat(True)
# Work that grows no faster than its input is honest at any size, so each so many bytes of files earn the steps again.
_BYTES_FOR_A_BUDGET = 16 * 1024 * 1024
_STEPS_IN_A_BATCH = 4096
OVERTIME_SECONDS = 4
# Four times what a step stands for, so that a slow machine runs up no overtime.
_SECONDS_FOR_A_STEP = 1e-6


class Meter:
    """Draws a check's steps for what its readers and functions do. Outside a check there is no limit."""

    __slots__ = ("_overtime", "_times", "steps")

    def __init__(self) -> None:
        self.steps = UNLIMITED
        self._overtime = 0.0
        self._times: dict[Hashable, int] = {}

    def charge(self, steps: int) -> None:
        spend(self.steps, max(steps, 0))

    def repeated(self, work: Hashable, steps: int, free: int = 4) -> bool:
        """Charge for work once it has been done `free` times, and say so. To read a project is honest at any size."""
        times = self._times[work] = self._times.get(work, 0) + 1
        if times > free:
            self.charge(steps)
        return times > free

    def for_path(self, path: str) -> None:
        """Charge for looking a path up in the file system."""
        depth = path.count("/")
        self.charge(80 + len(path) // 4 + depth * (20 + depth // 4))

    def for_file(self, name: str, size: int, ordinary: int = 2) -> Pay:
        """Give what a reader pays through. What an `ordinary` file costs for each byte is free, the first few times."""
        free = 0 if self.repeated((name, size), 200 + size // 2) else 1000 + ordinary * size

        def pay(steps: int) -> None:
            nonlocal free
            free -= steps
            if free < 0:
                free = spend(self.steps, -free)

        return pay

    def watch(self, what: str, steps: int, clock: Callable[[], float] = thread_time) -> Pay:
        """Time a library whose work cannot be counted, and for which `steps` are paid.

        Call the result as the work goes on and when it ends, with any more steps that were paid.
        """
        paid_until = clock() + steps * _SECONDS_FOR_A_STEP

        def look(more: int) -> None:
            nonlocal paid_until
            paid_until += more * _SECONDS_FOR_A_STEP
            if (late := clock() - paid_until) > 0:
                paid_until, self._overtime = paid_until + late, self._overtime + late
            if self._overtime > (most := OVERTIME_SECONDS * max(1, STEPS.value // STEPS.default)):
                raise Breakdown(f"{what} is past the limit of {most} seconds of overtime (${STEPS.variable})")

        look(0)
        return look


def unpaid(steps: int) -> None:
    """Stand for a `Pay` outside a check."""


def require_size(size: int, name: str, file: str | None) -> None:
    if size > FILE_BYTES.value:
        raise FILE_BYTES.exceeded(f"{name} is larger than", "bytes", file)


class _Account(chain[bool]):
    """Hands its steps out one by one, a batch at a time. Those that are still `held` can be taken in one go."""

    __slots__ = ("held",)
    held: list[int]  # one number, shared with the source of the batches, which must not hold the account


def step_budget(limit: int, files_read: Mapping[str, bytes]) -> Budget:
    """A comprehension draws on it with `itertools.compress`. A rule's own loops count, and `spend` in batches."""
    held = [limit]
    # An error in the generator, such as running out of stack, ends its chain. A budget that ended would empty every
    # comprehension in silence, so the refusal stands outside that chain.
    account = _Account(chain.from_iterable(_batches(held, limit, files_read)), iter(_out_of_steps, None))
    account.held = held
    return account


def spend(budget: Budget, steps: int) -> int:
    """Draw steps. It gives 0, which is the new count of a caller that counts for itself."""
    if type(budget) is _Account and (held := budget.held)[0] >= steps:
        held[0] -= steps
    else:
        next(islice(budget, steps, steps), None)
    return 0


def _batches(held: list[int], limit: int, files_read: Mapping[str, bytes]) -> Iterator[Budget]:
    granted = limit
    while True:
        if not held[0]:
            earned = limit * sum(map(len, files_read.values())) // _BYTES_FOR_A_BUDGET
            if earned <= granted:
                return
            held[0], granted = earned - granted, earned
        held[0] -= (batch := min(held[0], _STEPS_IN_A_BATCH))
        yield repeat(True, batch)


def _out_of_steps() -> bool:
    raise STEPS.exceeded("the evaluation is past", "steps")
