"""Stepping a machine from a harness."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from ...model.diagnostics import wrong_call
from ...model.types import ANY, INT, STR, Field, Type, list_of
from ...model.validation import mismatches
from ...model.values import plain
from ...runtime.machines import stepping
from ...runtime.machines.json_schema import json_schema
from ...runtime.machines.replay import STEP
from ...runtime.machines.stepping import Frame, Position
from ...runtime.plan import Code, MachinePlan
from .stepper import Stepper, Taker, given_type, refusal_of
from .stepper import StepRefused as StepRefused

RUN_FORMAT = 1
_STORED_RUN = Type(
    "record",
    fields=(
        Field("format", INT),
        Field("machine", STR),
        Field("state", STR),
        Field("data", list_of(ANY)),
        Field("steps", list_of(STEP)),
    ),
)


class Exit(NamedTuple):
    """A way out of a state. `schema` is the JSON Schema of its payload."""

    name: str
    schema: dict[str, Any]
    role: str | None
    gate: str | None


class Machine:
    """A policy's machine in one project. `Policy.machine` makes one."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._plan = stepper.plan
        self._machines = stepper.program.plan.machines

    def start(self) -> "Run":
        """Give a new run. Raises StepRefused if its first data cannot be computed."""
        try:
            return Run(self._stepper, stepping.start(self._stepper.evaluation(), self._plan), None)
        except Exception as error:
            raise refusal_of(error, self._plan) from None

    def restore(self, stored: Mapping[str, Any]) -> "Run":
        """Give back the run that `Run.to_dict` gave. Raises PolicyError if it is not a run of this machine."""
        if isinstance(stored, Mapping) and stored.get("format") != RUN_FORMAT:
            raise wrong_call(
                "bad-run", f"unknown run format `{stored.get('format')}`", f"this release reads {RUN_FORMAT}"
            )
        stored = dict(stored) if isinstance(stored, Mapping) else stored
        _require_stored(_STORED_RUN, stored, "run")
        stored = plain(stored)
        if stored["machine"] != self._plan.name:
            raise wrong_call("bad-run", f"this is a run of `{stored['machine']}`, not of `{self._plan.name}`")
        position = Position(self._frames(self._plan, stored["state"].split("."), stored["data"]))
        reached = stored["steps"][-1].get("to") if stored["steps"] else self._first_state(self._plan)
        if reached != position.state:
            raise wrong_call("bad-run", f"the run stands in `{position.state}`, but its steps lead to `{reached}`")
        return Run(self._stepper, position, _history_of(stored["steps"]))

    def _first_state(self, machine: MachinePlan) -> str:
        embeds = machine.states[machine.initial].embeds
        return f"{machine.initial}.{self._first_state(self._machines[embeds[0]])}" if embeds else machine.initial

    def _frames(self, machine: MachinePlan, states: list[str], data: list[Any]) -> tuple[Frame, ...]:
        state = machine.states.get(states[0])
        is_end = machine is self._plan and states[0] in machine.finals
        embeds = state.embeds if state else None
        if (state is None and not is_end) or len(states) != len(data) or (embeds is None) != (len(states) == 1):
            raise wrong_call("bad-run", f"`{machine.name}` cannot stand in `{'.'.join(states)}`")
        _require_stored(machine.data, data[0], "data")
        inner = self._frames(self._machines[embeds[0]], states[1:], data[1:]) if embeds else ()
        return (Frame(machine, states[0], data[0]), *inner)


class Run:
    """One run of a machine, held in memory. It is immutable: `step` gives a new run, and what it tells is a copy."""

    __slots__ = ("_history", "_position", "_stepper")

    def __init__(self, stepper: Stepper, position: Position, history: list[Any] | None) -> None:
        self._stepper = stepper
        self._position = position
        self._history = history  # [earlier history, step], so that a step does not copy all before it

    @property
    def state(self) -> str:
        """The name of the present state. Inside an embedded machine it is `outer.inner`."""
        return self._position.state

    @property
    def outcome(self) -> str | None:
        """How the run ended, `success` or `failure`, or None while it goes on."""
        return self._position.outcome

    @property
    def data(self) -> dict[str, Any]:
        """The present values of the machine's `data`."""
        data: dict[str, Any] = plain(self._position.frames[0].data)
        return data

    @property
    def prompt(self) -> str | None:
        """What the present state asks of whoever is working, if it has a prompt."""
        state = self._position.plan
        return self._compute(state.prompt, self._position.frames[-1]) if state and state.prompt else None

    @property
    def meta(self) -> dict[str, Any]:
        """The present state's metadata, merged over that of the states that embed it."""
        states = ((frame.machine.states.get(frame.state), frame) for frame in self._position.frames)
        return {
            key: value for state, frame in states if state for key, value in self._compute(state.meta, frame).items()
        }

    @property
    def exits(self) -> tuple[Exit, ...]:
        """The ways out of the present state. A run that has ended has none."""
        exits = self._position.plan.exits.values() if self._position.plan else ()
        return tuple(
            Exit(each.name, json_schema(given_type(each)), each.role, each.gate[0] if each.gate else None)
            for each in exits
        )

    @property
    def steps(self) -> list[dict[str, Any]]:
        """The steps so far, as `replay` reads them."""
        steps, history = [], self._history
        while history is not None:
            history, step = history
            steps.append(plain(step))
        return steps[::-1]

    def step(
        self,
        exit: str,
        payload: Mapping[str, Any] | None = None,
        actor: str = "agent",
        *,
        inputs: Mapping[str, Any] | None = None,
        attested: Collection[str] | None = None,
        now: datetime | str | None = None,
    ) -> "Run":
        """Take an exit, or raise StepRefused. The keywords replace the machine's own for this step."""
        if not isinstance(exit, str) or not isinstance(actor, str):
            raise StepRefused("bad-step", "`exit` and `actor` must be text")
        changes: dict[str, Any] = {"inputs": inputs, "attested": attested, "now": now}
        given = {name: each for name, each in changes.items() if each is not None}
        position, step = self._stepper.stepped(self._position, exit, payload, Taker(actor), **given)
        return Run(self._stepper, position, [self._history, step])

    def to_dict(self) -> dict[str, Any]:
        """Give the run as data that JSON can hold, for `Machine.restore`."""
        data = [plain(frame.data) for frame in self._position.frames]
        return {
            "format": RUN_FORMAT,
            "machine": self._stepper.plan.name,
            "state": self.state,
            "data": data,
            "steps": self.steps,
        }

    def _compute(self, code: Code, frame: Frame) -> Any:
        evaluation = self._stepper.evaluation()
        try:
            return plain(evaluation.code[code](evaluation, frame.data))
        except Exception as error:
            raise refusal_of(error, frame.machine) from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self._stepper.plan.name, self.state))

    def __reduce__(self) -> tuple[Any, ...]:
        return Machine(self._stepper).restore, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Run of {self._stepper.plan.name} in {self.state}>"


def _history_of(steps: list[Any]) -> list[Any] | None:
    history = None
    for step in steps:
        history = [history, step]
    return history


def _require_stored(type: Type, value: Any, name: str) -> None:
    for mismatch in mismatches(type, value):
        raise wrong_call("bad-run", f"this is not a stored run of the machine: {mismatch.message(name)}")
