"""Which machine a project follows, and where its run stands."""

from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...ledger.reading.runs import AGAIN, Found, Runs, hold
from ...ledger.signing.trust import Trust, trust_with_base
from ...ledger.storage.bookmarks import Bookmark, set_bookmark
from ...model.diagnostics import PolicyError, wrong_call
from ...model.errors import EvaluationError, InputMissing
from ...model.times import to_time
from ...runtime.machines.stepping import Position
from ...runtime.plan import Plan
from ..evidence.projects import base_in, project_at
from ..program import Program, Setting
from .stepper import Fault, Stepper, StepRefused
from .stepping import Run

HUMAN = "human"


class Course(NamedTuple):
    """A recorded run, replayed. With a `fault` it is broken, and `position` is where its legal steps end."""

    found: Found
    stepper: Stepper
    position: Position
    fault: Fault | None
    is_in_hand: bool

    @property
    def run(self) -> Run:
        return Run(self.stepper, self.position, None)

    @property
    def allowed(self) -> list[str]:
        """The gates that the state allows, after those of the states that embed it."""
        states = (frame.machine.states.get(frame.state) for frame in self.position.frames)
        return [state.allows for state in states if state and state.allows]

    def facts(self) -> dict[str, Any]:
        run, found = self.run, self.found
        where = {"machine": found.machine, "run": found.id, "state": run.state, "outcome": run.outcome}
        return where | {"revision": len(found.steps), "prompt": run.prompt, "meta": run.meta, "data": run.data}

    def require_sound(self) -> None:
        if self.fault is not None:
            cure = "a person can start it again with `--restart`" if self.is_in_hand else "start another with `--run`"
            message = f"the recorded run `{self.found.id}` is broken: {self.fault.message}; {cure}"
            raise StepRefused("broken-run", message)


class Following:
    """The runs of one project, as they are at one moment."""

    def __init__(self, program: Program, setting: Setting) -> None:
        self._program, self._setting = program, setting
        self.project = project_at(setting.root, program.plan.commit)

    @cached_property
    def base(self) -> str | None:
        with suppress(PolicyError):
            return base_in(self._program, self._setting)
        return None

    @property
    def trust(self) -> Trust:
        return trust_with_base(self.project, self.base)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.project, self.base)

    def followed(self) -> list[Course]:
        """The policy's own machine comes first. Any other is followed from its first step, unfinished ones first."""
        plan = self._program.plan
        try:
            others = [self.runs.in_hand(name, is_exact=True) for name in plan.machines if name != plan.followed]
        except InputMissing:
            others = []  # With no repository there is no step.
        begun = sorted(filter(None, others), key=_urgency, reverse=True)
        own = [self.course(plan.followed, None)] if plan.followed else []
        courses = own + [self._replayed(each, is_in_hand=True) for each in begun]
        for found in (each.found for each in courses if each.found.has_limits):
            # A run that came with `sync`, or with a return to its branch, must go along to the next branch too.
            with suppress(EvaluationError):
                set_bookmark(self.project.root, found.machine, Bookmark(found.id))
        return courses

    def course(self, machine: str, id: str | None) -> Course:
        """Give the run in hand, which may have no step yet, or else the one with this id."""
        in_hand = self.runs.in_hand(machine, is_exact=True) or Found(machine, self.runs.unused_id(machine), [])
        if id in (None, in_hand.id):
            return self._replayed(in_hand, is_in_hand=True)
        found = self.runs.named(machine, id or "")
        if AGAIN in found.id and not found.steps:
            raise wrong_call("usage", f"there is no run `{id}`", f"an id with `{AGAIN}` is given only by `--restart`")
        return self._replayed(found, is_in_hand=False)

    def filing(self, course: Course, after: Position) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Give the further fields and trails of a step, by which its run stays the one in hand."""
        has_limits = _has_limits(self._program.plan, course.found.machine)
        return self.runs.filing(course.found, has_ended=after.outcome is not None, has_limits=has_limits)

    def _replayed(self, found: Found, *, is_in_hand: bool) -> Course:
        stepper = Stepper(self._program, found.machine, self._setting, partial(hold, run=found))
        try:
            return Course(found, stepper, *stepper.replayed(found.steps), is_in_hand)
        except StepRefused as refusal:
            raise StepRefused(refusal.code, f"`{found.machine}` cannot start: {refusal}") from None


def _urgency(run: Found) -> tuple[bool, float]:
    return not run.has_ended, to_time(run.steps[-1]["time"]).timestamp() if run.steps else float("inf")


def _has_limits(plan: Plan, machine: str) -> bool:
    states = plan.machines[machine].states.values()
    return any(state.allows or (state.embeds and _has_limits(plan, state.embeds[0])) for state in states)
