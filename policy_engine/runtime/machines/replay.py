"""The `replay` statement: judges recorded steps against a machine."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...model.grades import FAILED, GRADES, PROVISIONAL, RANKS, UNAVAILABLE
from ...model.sites import Site
from ...model.types import ANY, STR, Field, Type, map_of, optional
from ...model.validation import mismatches
from ..evaluation.notes import Blocked, Note, Notebook, attempt, notes_of
from ..evaluation.state import Evaluation
from ..plan import ExitPlan, Origin
from .stepping import Position, advance, refusal, start

STEP = Type(
    "record",
    fields=(
        Field("exit", STR),
        Field("payload", optional(ANY), "null"),
        Field("actor", optional(STR)),
        Field("from", optional(STR)),
        Field("to", optional(STR)),
        Field("gates", optional(map_of(Type("choice", choices=tuple(grade.value for grade in GRADES), closed=True)))),
    ),
)


def replay(
    evaluation: Evaluation,
    notebook: Notebook,
    origin: Origin,
    machine: str,
    steps: list[Any],
    is_step: Callable[[Any], bool],
    fix: Callable[[], str | None],
) -> dict[str, Any]:
    """The same as `replay_so_far`, with a finding unless the run has ended in a success."""
    run = replay_so_far(evaluation, notebook, origin, machine, steps, is_step, fix)
    last = _site(steps, len(steps) - 1) if steps else Site(steps)
    if run["outcome"] is None:
        message = f"the run is unfinished: it stands in `{run['state']}`"
        notebook.notes.append(Note(origin, "unfinished", UNAVAILABLE, message, attempt(fix), last))
    elif run["outcome"] == "failure":
        message = f"the run ended in the failure `{run['state']}`"
        notebook.notes.append(Note(origin, "failure-final", FAILED, message, attempt(fix), last))
    return run


def replay_so_far(
    evaluation: Evaluation,
    notebook: Notebook,
    origin: Origin,
    machine: str,
    steps: list[Any],
    is_step: Callable[[Any], bool],
    fix: Callable[[], str | None],
) -> dict[str, Any]:
    """Give the last state and the data. Raises Blocked at the first illegal step."""
    position = follow(evaluation, notebook, origin, machine, steps, is_step, fix)
    return {"state": position.state, "outcome": position.outcome, "data": position.frames[0].data}


def follow(
    evaluation: Evaluation,
    notebook: Notebook,
    origin: Origin,
    machine: str,
    steps: list[Any],
    is_step: Callable[[Any], bool],
    fix: Callable[[], str | None],
) -> Position:
    position = start(evaluation, evaluation.plan.machines[machine])
    states = [position.state]
    evaluation.replays.append((machine, steps, states))
    for number, step in enumerate(steps):
        notebook.examined += 1
        doubts: list[Note] = []
        try:
            for mismatch in () if is_step(step) else mismatches(STEP, step):
                raise refusal(origin, "bad-step", mismatch.message("step"))
            position = _take(evaluation, position, step, origin, doubts)
        except Exception as error:
            if isinstance(error, Blocked) and error in evaluation.errors.values():
                raise
            raise Blocked(*(_at(note, steps, number, origin, fix) for note in notes_of(error, origin))) from None
        states.append(position.state)
        for note in doubts:
            notebook.notes.append(_at(note, steps, number, origin, fix))
    return position


def _take(
    evaluation: Evaluation, position: Position, step: dict[str, Any], origin: Origin, doubts: list[Note]
) -> Position:
    if step.get("from") not in (None, position.state):
        raise refusal(origin, "wrong-state", f"it leaves `{step['from']}`, but the run stands in `{position.state}`")
    payload = {} if step.get("payload") is None else step["payload"]
    pass_gate = partial(_recorded_gate, evaluation, step.get("gates") or {}, doubts)
    after = advance(evaluation, position, step["exit"], payload, step.get("actor"), pass_gate)
    if step.get("to") not in (None, after.state):
        raise refusal(
            origin, "wrong-target", f"it goes to `{step['to']}`, but `{step['exit']}` leads to `{after.state}`"
        )
    return after


def _recorded_gate(evaluation: Evaluation, recorded: dict[str, str], doubts: list[Note], exit: ExitPlan) -> None:
    label, gate = exit.gate or ("", "")
    if label not in recorded:
        message = f"`{exit.name}` needs the gate `{label}`, and the step has no record of it"
        doubts.append(Note(exit.origin, "gate-unrecorded", UNAVAILABLE, message))
    elif RANKS[recorded[label]] < evaluation.plan.members[gate].accepts:
        raise refusal(
            exit.origin, "gate-closed", f"`{exit.name}` was taken while `{label}` was closed: {recorded[label]}"
        )
    elif RANKS[recorded[label]] == PROVISIONAL:
        doubts.append(
            Note(exit.origin, "gate-provisional", PROVISIONAL, f"`{label}` was only provisional at `{exit.name}`")
        )


def _at(note: Note, steps: list[Any], number: int, origin: Origin, fix: Callable[[], str | None]) -> Note:
    return note._replace(
        origin=note.origin._replace(inputs=origin.inputs, binding=False),
        message=f"step {number + 1}: {note.message}",
        fix=note.fix or attempt(fix),
        site=_site(steps, number),
    )


def _site(steps: list[Any], number: int) -> Site:
    """A step that was computed from other records can say with `at` which of them to point at."""
    step = steps[number]
    return Site(step["at"]) if isinstance(step, dict) and isinstance(step.get("at"), dict) else Site(steps, number)
