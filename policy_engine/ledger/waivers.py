"""Lifts the findings of `waivable` checks that a waiver covers."""

from ..git.snapshot import snapshot_of
from ..model.errors import InputMissing
from ..model.grades import PROVISIONAL, WARN
from ..model.times import to_time
from ..runtime.evaluation.notes import ENGINE_CODES, Note, explain
from ..runtime.evaluation.state import Evaluation
from ..runtime.grading.locator import Locator
from .records import Record


def base_of(evaluation: Evaluation) -> str | None:
    """Give the policy's `base`, or else that of its first import which has one."""
    names = (name for name in evaluation.plan.values if name.rpartition(".")[2] == "base")
    name = min(names, key=lambda name: (name.count("."), name), default=None)
    return base if name is not None and isinstance(base := evaluation[name], str) else None


def waive(evaluation: Evaluation, notes: list[Note]) -> list[Note]:
    waivable = [
        number
        for number, note in enumerate(notes)
        if note.origin.waivable and note.grade < PROVISIONAL and note.code not in ENGINE_CODES
    ]
    if not waivable:
        return notes
    try:
        waivers = _waivers(evaluation)
    except Exception as error:
        return [*notes, _ignored(notes[waivable[0]], f"no waiver can count: {explain(error)}")]
    locator, lifted, warnings = Locator(evaluation, notes), list(notes), {}
    items = Locator(evaluation, [note._replace(site=note.item or note.site) for note in notes])
    for number in waivable:
        note, files = notes[number], (locator.place(number).file, items.place(number).file)
        covering = [each for each in waivers if each["code"] == note.code and _covers(evaluation, each, *files)]
        _met(evaluation).update(each["id"] for each in covering)
        if valid := [each for each in covering if _objection(evaluation, each) is None]:
            lifted[number] = _lifted(note, valid[-1])
        elif covering:
            message = f"a waiver of `{note.code}` does not count: {_objection(evaluation, covering[-1])}"
            warnings[message] = _ignored(note, message)
    return [*lifted, *warnings.values()]


def warn_of_unused(evaluation: Evaluation) -> None:
    """Once a gate has been judged, note each waiver that would count and has met no finding."""
    try:
        waivers = _waivers(evaluation)
    except Exception:
        return  # Whatever else rests on the ledger says what is wrong with it.
    for each in waivers:
        if each["id"] not in _met(evaluation) and _objection(evaluation, each) is None:
            where = f" in {each['file']}" if each["file"] else ""
            message = f"the waiver {each['id'][:12]} of `{each['code']}`{where} lifts nothing in this gate"
            evaluation.project.memory.warnings[message] = "waiver-unused"


def _waivers(evaluation: Evaluation) -> list[Record]:
    from .reading.opening import ledger_of_change

    try:
        records = ledger_of_change(evaluation.project, base_of(evaluation)).records
    except InputMissing:
        return []
    return [record for record in records if record["kind"] == "waiver"]


def _covers(evaluation: Evaluation, waiver: Record, pointed_at: str | None, about: str | None) -> bool:
    """A finding may point at one file, such as a plan, and be about another, which could have been edited since."""
    if waiver["file"] in (None, about or pointed_at):
        return True
    return bool(waiver["file"] == pointed_at and waiver["tree"] == snapshot_of(evaluation.project).tree)


def _met(evaluation: Evaluation) -> set[str]:
    return evaluation.project.memory.once(_met, set)


def _objection(evaluation: Evaluation, waiver: Record) -> str | None:
    if waiver["signer"] is None:
        return "no key that is trusted with waivers signed it"
    if waiver["objection"] is not None:
        return str(waiver["objection"])
    if waiver["by_author"]:
        return f"{waiver['signer']} cannot be told from the authors of this change"
    return None if to_time(waiver["expires"]) > evaluation.now() else f"it expired at {waiver['expires']}"


def _lifted(note: Note, waiver: Record) -> Note:
    terms = f"waived by {waiver['signer']} until {waiver['expires']}: {waiver['reason']}"
    return note._replace(grade=PROVISIONAL, message=f"{note.message} ({terms})")


def _ignored(note: Note, message: str) -> Note:
    return Note(note.origin, "waiver-ignored", WARN, message)
