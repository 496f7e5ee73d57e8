"""Taking one step of a machine. A live run and a replay both go through here, so they cannot disagree."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...model.diagnostics import suggest
from ...model.grades import FAILED
from ...model.validation import mismatches
from ..evaluation.notes import Blocked, Note, Notebook
from ..evaluation.state import Evaluation
from ..plan import ExitPlan, MachinePlan, Origin, StatePlan


class Frame(NamedTuple):
    machine: MachinePlan
    state: str
    data: dict[str, Any]


class Position(NamedTuple):
    """Where a run stands: its machine's frame, then one for each machine embedded in the state before."""

    frames: tuple[Frame, ...]

    @property
    def state(self) -> str:
        frames = self.frames
        return frames[0].state if len(frames) == 1 else ".".join([frame.state for frame in frames])

    @property
    def outcome(self) -> str | None:
        return self.frames[0].machine.finals.get(self.frames[0].state)

    @property
    def plan(self) -> StatePlan | None:
        """Of the innermost state; None once the run has ended."""
        return self.frames[-1].machine.states.get(self.frames[-1].state)


def start(evaluation: Evaluation, machine: MachinePlan) -> Position:
    return Position(_begin(evaluation, machine, {}))


def advance(
    evaluation: Evaluation,
    position: Position,
    name: str,
    payload: Any,
    actor: str | None,
    pass_gate: Callable[[ExitPlan], None],
) -> Position:
    """Give the position after an exit, or raise Blocked with the reason to refuse it."""
    exit = _exit(position, name)
    if exit.role is not None and actor != exit.role:
        who = "has no actor" if actor is None else f"is by `{actor}`"
        raise refusal(exit.origin, "wrong-actor", f"only `{exit.role}` may take `{name}`, and this step {who}")
    if not evaluation.code[exit.accepts](payload) and (faults := list(mismatches(exit.payload, payload))):
        raise Blocked(*(Note(exit.origin, "bad-payload", FAILED, each.message("payload"), each.fix) for each in faults))
    if exit.requires is not None:
        notebook = Notebook()
        evaluation.code[exit.requires](evaluation, notebook, position.frames[-1].data, payload)
        if notebook.notes:
            raise Blocked(*notebook.notes)
    if exit.gate is not None:
        pass_gate(exit)
    return destination(evaluation, position, exit, payload)


def destination(evaluation: Evaluation, position: Position, exit: ExitPlan, payload: Any) -> Position:
    """Give where an exit's routes lead, whether or not the step would be refused."""
    return Position(_follow(evaluation, position.frames, exit, payload))


def refusal(origin: Origin, code: str, message: str, fix: str | None = None) -> Blocked:
    return Blocked(Note(origin, code, FAILED, message, fix))


def _exit(position: Position, name: str) -> ExitPlan:
    state = position.plan
    if state is None:
        raise refusal(position.frames[0].machine.origin, "run-ended", f"the run has ended in `{position.state}`")
    if name not in state.exits:
        message = f"`{position.state}` has no exit `{name}`"
        nearest = suggest(name, state.exits, "exits")
        raise refusal(state.origin, "unknown-exit", f"{message}; {nearest}" if nearest else message)
    return state.exits[name]


def _begin(evaluation: Evaluation, machine: MachinePlan, given: dict[str, Any]) -> tuple[Frame, ...]:
    data = {
        name: given[name] if name in given else evaluation.code[code or ""](evaluation) for name, code in machine.start
    }
    return _enter(evaluation, Frame(machine, machine.initial, data))


def _enter(evaluation: Evaluation, frame: Frame) -> tuple[Frame, ...]:
    state = frame.machine.states.get(frame.state)
    if state is None or state.embeds is None:
        return (frame,)
    child, bindings = state.embeds
    given = evaluation.code[bindings](evaluation, frame.data)
    return (frame, *_begin(evaluation, evaluation.plan.machines[child], given))


def _follow(evaluation: Evaluation, frames: tuple[Frame, ...], exit: ExitPlan, payload: Any) -> tuple[Frame, ...]:
    *outer, (machine, _, data) = frames
    target, data = evaluation.code[exit.route](evaluation, data, payload)
    if not outer or target not in machine.finals:
        return (*outer, *_enter(evaluation, Frame(machine, target, data)))
    # An embedded machine's final is an exit of the state that embeds it, taken in the same step.
    return _follow(evaluation, tuple(outer), outer[-1].machine.states[outer[-1].state].exits[target], data)
