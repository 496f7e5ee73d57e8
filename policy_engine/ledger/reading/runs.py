"""Finds the run that the work in hand is in. That takes no policy, so a rule finds the same one as `status`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ...git.changes.whereabouts import Place, Whereabouts
from ...git.command import NoGit
from ...git.repository import repository_of
from ...model.errors import InputMissing
from ...model.times import to_time
from ...model.types import BOOL, STR, Field, Type, optional
from ...model.validation import mismatches
from ...project.files import Project
from ..chain import starts_of
from ..entries import Entry
from ..filing import steps_key
from ..records import Record
from ..storage.bookmarks import Bookmark, read_bookmarks
from ..storage.store import Store
from .opening import ledger_of_change, ledger_of_subjects
from .sifting import Sieve
from .view import view_of

DETACHED, AGAIN = "HEAD", "~"  # No branch's name is the one, or holds the other.
_FLAGS = (Field("ended", BOOL), Field("limits", BOOL))
_PLACE = Type("record", fields=(*(Field(name, optional(STR)) for name in Place._fields), *_FLAGS))


class Found(NamedTuple):
    """`place` is that of its last step. A run that was named by hand has none."""

    machine: str
    id: str
    steps: list[Record]
    place: Place | None = None
    has_ended: bool = False
    has_limits: bool = False


def runs_key(branch: str | None) -> str:
    return f"runs {json.dumps(branch or DETACHED)}"


def is_called(machine: str, name: str) -> bool:
    """A pack does not know the prefix under which it is imported."""
    return f".{machine}".endswith(f".{name}")


def hold(project: Project, run: Found) -> None:
    """Have a check see this run as the one in hand, as the gate of its next step must."""
    project.memory.once(hold, list[Found]).append(run)


def run_in_hand(project: Project, name: str, base: str | None) -> Found | None:
    """The run that a check is to judge. With no repository there is none."""
    try:
        repository_of(project)
    except NoGit:
        raise
    except InputMissing:
        return None
    held = (run for run in project.memory.once(hold, list[Found]) if is_called(run.machine, name))
    return next(held, None) or project.memory.once((Runs, name, base), lambda: Runs(project, base).in_hand(name))


def steps_in_hand(project: Project, name: str, base: str | None) -> list[Record]:
    run = run_in_hand(project, name, base)
    return run.steps if run else []


class Runs:
    def __init__(self, project: Project, base: str | None) -> None:
        self.here = Whereabouts(project, base)
        self._project = project
        self._base = base

    def in_hand(self, name: str, *, is_exact: bool = False) -> Found | None:
        """Give the run of the machine of that name. One that a person has just started again has no steps."""

        def is_sought(machine: str) -> bool:
            return machine == name if is_exact else is_called(machine, name)

        marks = {machine: mark for machine, mark in self.bookmarks.items() if is_sought(machine)}
        of_branch = (self.named(*run) for run in reversed(self._of_branch) if is_sought(run[0]))
        own = next((each for each in of_branch if each.steps), None)
        run = own and self._if_here(own)
        if run is None or run.has_ended:
            marked = (self.named(machine, mark.replaces or mark.run) for machine, mark in marks.items())
            brought = next((each for each in marked if self._is_brought(each) and self._if_here(each)), None)
            run = brought if brought and not (run and brought.has_ended) else run
        if run is None and self.here.branch is None:
            run = next((each for each in self._of_change(name) if is_sought(each.machine)), None)
        if run is None and is_exact:
            run = self._unplaced(name)
        if run and (mark := marks.get(run.machine)) and mark.replaces == run.id:
            return self.named(run.machine, mark.run)
        return run

    def named(self, machine: str, id: str) -> Found:
        return self._project.memory.once((Found, machine, id), lambda: self._read(machine, id))

    def _read(self, machine: str, id: str) -> Found:
        ledger = ledger_of_subjects(self._project, [steps_key(machine, id)], self._base)
        starts, namesakes = starts_of(ledger.entries), dict[str | None, list[Record]]()
        # Under `ci`, every reading of the ledger also holds the runs that the job made.
        for step in (each for each in ledger.records if each["kind"] == "step"):
            namesakes.setdefault(starts.get(step["id"]), []).append(step)
        runs = [_placed(Found(machine, id, each), ledger.entries[each[-1]["id"]]) for each in namesakes.values()]
        return max(reversed(runs), key=self._nearness) if len(runs) > 1 else next(iter(runs), Found(machine, id, []))

    def _nearness(self, run: Found) -> tuple[bool, ...]:
        here, there = self.here.place(), run.place or Place(None, None, None, None)
        is_of_this_work = here.first_commit is not None and here.first_commit == there.first_commit
        return self._if_here(run) is not None, is_of_this_work, here.birth == there.birth

    def unused_id(self, machine: str) -> str:
        branch = self.here.branch or DETACHED
        used = {id for each, id in self._of_branch if each == machine}
        ids = (f"{branch}{AGAIN}{number}" if number > 1 else branch for number in range(1, 1 << 32))
        return next(id for id in ids if id not in used and not self.named(machine, id).steps)

    def filing(self, run: Found, *, has_ended: bool, has_limits: bool) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Give the fields and the trails by which a run is found again after its next step."""
        place = self.here.place()._asdict() | {"ended": has_ended, "limits": has_limits}
        return {"place": place}, () if (run.machine, run.id) in self._of_branch else (runs_key(self.here.branch),)

    @cached_property
    def bookmarks(self) -> dict[str, Bookmark]:
        return read_bookmarks(self._project.root)

    @cached_property
    def _of_branch(self) -> list[tuple[str, str]]:
        """The machine and the id of each run that has taken a step on a branch of this name, oldest first."""
        key = runs_key(self.here.branch)
        store = Store(repository_of(self._project), view_of(self._project).other_tips)
        found = Sieve(self._project, self._base).believed(line for each in store.read([key]).values() for line in each)
        firsts = [entry for entry in found if key in entry.keys and entry.is_step]
        firsts.sort(key=lambda entry: (to_time(entry.body["time"]), entry.id))
        return [(entry.body["machine"], entry.body["run"]) for entry in firsts]

    def _if_here(self, run: Found) -> Found | None:
        return run if run.place and self.here.holds(run.place, was_done=run.has_ended) else None

    def _is_brought(self, run: Found) -> bool:
        """A run with limits goes along to another branch, or else making one would be a way out of them."""
        return run.has_limits or self.here.branch is None

    def _of_change(self, name: str) -> Iterator[Found]:
        """A fresh clone with a detached HEAD, as in CI, has only the change's own trails to go by."""
        with suppress(InputMissing):
            records = ledger_of_change(self._project, self._base).records
            steps = (each for each in reversed(records) if each["kind"] == "step" and is_called(each["machine"], name))
            runs = (self.named(*run) for run in dict.fromkeys((each["machine"], each["run"]) for each in steps))
            yield from (run for run in runs if run.place and self.here.holds(run.place, was_done=False))

    def _unplaced(self, machine: str) -> Found | None:
        run = self.named(machine, self.here.branch or DETACHED)
        return run if run.steps and run.place is None else None


def _placed(run: Found, last: Entry) -> Found:
    place = last.body.get("place")
    if place is None or any(mismatches(_PLACE, place)):
        return run
    return run._replace(
        place=Place(*map(place.get, Place._fields)), has_ended=place["ended"], has_limits=place["limits"]
    )
