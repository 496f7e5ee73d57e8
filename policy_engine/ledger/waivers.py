"""Lifts the findings of `waivable` checks that a waiver covers."""

from typing import TYPE_CHECKING

from ..model.errors import InputMissing
from ..model.grades import PROVISIONAL, WARN
from ..model.times import to_time
from ..runtime.evaluation.notes import ENGINE_CODES, Note, explain
from ..runtime.grading.locator import Locator
from ..system.installation import LEDGER
from .reader import read_ledger
from .records import Record

if TYPE_CHECKING:
    from ..runtime.evaluation.state import Evaluation


def waive(evaluation: "Evaluation", notes: list[Note]) -> list[Note]:
    waivable = [
        number
        for number, note in enumerate(notes)
        if note.origin.waivable and note.grade < PROVISIONAL and note.code not in ENGINE_CODES
    ]
    if not waivable:
        return notes
    evaluation.project.memory.consulted.add(LEDGER)
    try:
        waivers = read_ledger(evaluation.project, "waiver")
    except InputMissing:
        return notes
    except Exception as error:
        return [*notes, _ignored(notes[waivable[0]], f"no waiver can count: {explain(error)}")]
    locator, lifted, warnings = Locator(evaluation, notes), list(notes), {}
    for number in waivable:
        note = notes[number]
        covering = [
            each for each in waivers if each["code"] == note.code and each["file"] in (None, locator.place(number).file)
        ]
        if valid := [each for each in covering if _objection(evaluation, each) is None]:
            lifted[number] = _lifted(note, valid[-1])
        elif covering:
            message = f"a waiver of `{note.code}` does not count: {_objection(evaluation, covering[-1])}"
            warnings[message] = _ignored(note, message)
    return [*lifted, *warnings.values()]


def _objection(evaluation: "Evaluation", waiver: Record) -> str | None:
    if waiver["signer"] is None:
        return "no key that is trusted with waivers signed it"
    return None if to_time(waiver["expires"]) > evaluation.now() else f"it expired at {waiver['expires']}"


def _lifted(note: Note, waiver: Record) -> Note:
    terms = f"waived by {waiver['signer']} until {waiver['expires']}: {waiver['reason']}"
    return note._replace(grade=PROVISIONAL, message=f"{note.message} ({terms})")


def _ignored(note: Note, message: str) -> Note:
    return Note(note.origin, "waiver-ignored", WARN, message, file=LEDGER)
