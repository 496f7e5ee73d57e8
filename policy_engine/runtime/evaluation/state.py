"""What one evaluation of a policy holds: the caller's request, its values so far, and what became of its inputs."""

from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from typing import Any, Protocol

from ...model.diagnostics import wrong_call
from ...model.errors import Breakdown, EvaluationError, Premature
from ...model.limits import FINDINGS, STEPS, step_budget
from ...project.documents import Document
from ...project.files import Project
from ..plan import Code, InputPlan, Plan
from .attestation import signed_part


class Watcher(Protocol):
    """Is told what a check is working on, so that it can show progress. Pieces of work nest: a rule reads an input."""

    def begin(self, kind: str, name: str) -> None:
        """Hear that a piece of work starts. `kind` is `input`, `value` or `rule`."""

    def end(self) -> None:
        """Hear that the innermost piece of work has ended."""


class Request:
    """What the caller gives to one check. Its params are already known to be of their types."""

    __slots__ = (
        "attested",
        "globs_paid_for",
        "inputs",
        "is_test",
        "most_findings",
        "now",
        "now_was_read",
        "params",
        "patterns",
        "patterns_paid_for",
        "project",
        "steps",
        "takes_words",
        "watcher",
    )

    def __init__(
        self,
        project: Project,
        params: Mapping[str, Any],
        inputs: Mapping[str, Any],
        attested: Collection[str],
        now: datetime | None,
        is_test: bool = False,
    ) -> None:
        self.project = project
        self.params = params
        self.inputs = inputs
        self.attested = attested
        self.now = now
        self.now_was_read = False
        self.is_test = is_test
        self.takes_words = True  # if false, evidence that is not attested cannot be read at all
        self.patterns: set[str] = set()  # those that the rules have looked for
        self.patterns_paid_for: set[str] = set()  # the steps for compiling one are drawn once
        self.globs_paid_for: set[str] = set()
        self.watcher: Watcher | None = None
        try:
            self.steps, self.most_findings = step_budget(STEPS.value, project.memory.contents), FINDINGS.value
        except Breakdown as error:
            raise wrong_call("usage", str(error)) from None
        project.memory.meter.steps = self.steps


class Reading:
    """What became of an input in one evaluation."""

    __slots__ = ("attested", "documents", "from_reader", "present", "read_unsigned", "value")

    def __init__(self) -> None:
        self.value: Any = None
        self.from_reader: Any = None  # what its latest call to a reader gave
        self.present = False
        self.attested = False
        self.read_unsigned = False
        self.documents: list[Document] = []


class Evaluation(dict[str, Any]):
    """Values by name. Generated code indexes it, so a value that is known costs one lookup.

    Given `first`, it is the second evaluation, which sees attested evidence alone.
    """

    __slots__ = (
        "attested_only",
        "code",
        "errors",
        "first",
        "grades",
        "is_ahead",
        "lists_met",
        "plan",
        "project",
        "readings",
        "remembered",
        "replays",
        "request",
        "steps",
    )

    def __init__(
        self, plan: Plan, code: Mapping[Code, Callable[..., Any]], request: Request, first: "Evaluation | None" = None
    ) -> None:
        self.plan = plan
        self.code = code
        self.request = request
        self.project = request.project
        self.steps = request.steps
        self.first = first
        self.attested_only = first is not None
        self.readings: dict[str, Reading] = {}
        self.errors: dict[str, Exception] = {}
        self.grades: dict[str, str] = {}
        self.remembered: dict[Callable[..., Any], Any] = {}
        self.lists_met: dict[Callable[..., Any], dict[int, Any]] = {}
        self.is_ahead = False
        self.replays: list[tuple[str, list[Any], list[str]]] = []  # the machine, its steps, the states it reached

    def now(self) -> datetime:
        request = self.request
        if self.is_ahead and not request.now_was_read:
            raise Premature
        if request.now is None:
            if request.is_test:
                raise EvaluationError("the test does not give `now`")
            request.now = datetime.now(UTC)
        request.now_was_read = True
        return request.now

    def files(self) -> Project:
        if self.is_ahead:
            raise Premature
        return self.project

    def attested_in(self, name: str, value: Any) -> Any:
        """Cut what the input `name` read down to what is attested, or give None."""
        return signed_part(value, self.project.memory.attested)

    def unattested(self) -> list[str]:
        """The evidence that has been read and is unattested or absent."""
        values = self.plan.values
        return [
            name
            for name, reading in self.readings.items()
            if not reading.attested and isinstance(plan := values[name], InputPlan) and plan.is_evidence
        ]
