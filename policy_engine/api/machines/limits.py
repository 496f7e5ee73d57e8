"""The limits that a state puts on tool calls. A hook asks before every call, so the last answer is kept."""

import os
from contextlib import suppress
from typing import NamedTuple

from ...ledger.storage.bookmarks import read_bookmarks, read_note, write_note
from ...model.diagnostics import wrong_call
from ...model.errors import EvaluationError
from ..program import Program, Setting

_NOTE = "limits"


class Limit(NamedTuple):
    """A gate that each tool call must pass while a machine's run is in a state."""

    gate: str
    machine: str
    state: str
    prompt: str | None


def limits_of(program: Program, setting: Setting) -> tuple[Limit, ...]:
    root = os.fspath(setting.root)
    if program.plan.followed is None and not read_bookmarks(root):
        return ()
    with suppress(EvaluationError, KeyError, TypeError):
        kept = read_note(root, _NOTE)
        if kept["stamp"] == _stamp(program, setting, kept["base"]):
            return tuple(Limit(*each) for each in kept["limits"])
    return _found_afresh(program, setting)


def _found_afresh(program: Program, setting: Setting) -> tuple[Limit, ...]:
    from ..evidence.projects import explained
    from .following import Following
    from .stepper import StepRefused

    try:
        with explained():
            following = Following(program, setting)
            base = following.runs.here.base
            # Taken first, so that a step which is recorded meanwhile makes the answer stale.
            stamp, courses = _stamp(program, setting, base), following.followed()
            limits = tuple(
                Limit(gate, each.found.machine, each.run.state, each.run.prompt)
                for each in courses
                for gate in each.allowed
            )
    except StepRefused as refusal:
        raise wrong_call(refusal.code, refusal.message) from None
    with suppress(EvaluationError):
        # What is read from files can change with no ref moving, and so can mend or break a run.
        if not any(each.fault for each in courses):
            write_note(os.fspath(setting.root), _NOTE, {"stamp": stamp, "base": base, "limits": limits})
    return limits


def _stamp(program: Program, setting: Setting, base: str | None) -> str:
    """All that decides which run is in hand, and what steps it has."""
    from ...git.command import Git

    root = os.fspath(setting.root)
    git = Git(root)
    refs = git.text("show-ref", "--head", "--", "policy-engine/ledger", *filter(None, [base]), ok=(0, 1))
    branch = git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    return repr((program.plan.sha256, setting.params or {}, refs, branch, read_bookmarks(root)))
