"""What each language provides."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ..facts import Closure, Hindrance, Scope, Test, Trace
from ..running.machine import Dialect
from ..running.tracer import Tracer
from ..terms import Place, Term, listed
from .lowering import Lowering


@dataclass
class Module:
    """A file whose top level is yet to be evaluated into `scope`. `origins` says where each import comes from."""

    path: str
    text: str
    code: Term
    scope: Scope
    origins: dict[str, str]
    neighbours: Callable[[str], list[Scope]]  # the ambient files that hold a word
    is_cut: bool = False

    def evaluate(self, dialect: Dialect, tracer: Tracer | None = None) -> Trace:
        tracer = tracer or Tracer(dialect, Place(self.path, 1))
        trace = tracer.follow([], lambda: tracer.run(self.code, self.scope))
        self.is_cut = not trace.complete
        return trace


@dataclass(frozen=True)
class Language:
    """`tests` evaluates a module and lists its tests. `holds_tests` says, from a text, whether it is worth parsing.

    `imported` gives the endings of the paths that an import in a file may mean. `ambient` says whether a file may
    see a name of another file without importing it, and `declared` is a pattern for such names. `misread` has
    patterns for valid code that the grammar rejects, each with what to read in its place.
    """

    lowering: type[Lowering]
    tests: Callable[[Module], list[Test]]
    holds_tests: str
    imported: Callable[[str, str], list[str]] = lambda path, source: []
    ambient: Callable[[str, str], bool] = lambda path, other: False
    declared: str = ""
    misread: dict[str, str] = field(default_factory=dict)


class Case(NamedTuple):
    values: Sequence[Term] = ()
    marks: Sequence[Hindrance] = ()


def follower(
    dialect: Dialect,
    closure: Closure,
    marks: list[Hindrance],
    cases: Sequence[Case],
    run: Callable[[Tracer, Sequence[Term]], object],
    around: Trace | None = None,
) -> Callable[[], Trace]:
    """Give the function that follows a test through each of its cases. `around` is the trace of its module."""

    def follow() -> Trace:
        tracer = Tracer(dialect, closure.function.place)
        tracer.trace.stubs |= around.stubs if around else {}

        def run_all() -> None:
            for case in cases:
                tracer.run_case(partial(run, tracer, case.values), case.marks)

        return tracer.follow(marks, run_all)

    return follow


def inputs_of(cases: Iterable[Case]) -> list[Term]:
    return [listed(*case.values, *(mark.condition for mark in case.marks)) for case in cases]
