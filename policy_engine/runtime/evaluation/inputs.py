"""Reading an input, checking it against its type, and cutting evidence down to what is attested."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from ...model.errors import Breakdown, EvaluationError, InputInvalid, InputMissing
from ...model.grades import FAILED, UNAVAILABLE
from ...model.tuples import LightTuple
from ...model.validation import mismatches
from ...model.values import revive
from ...project.documents import Document
from ...project.files import Project
from ..plan import InputPlan
from .attestation import is_all_signed, sealed, signed_part
from .metering import TEXT_COMPARED, TEXT_COPIED, weighed
from .notes import Blocked, Note, explain, notes_of
from .state import Evaluation, Reading

MAX_MISMATCHES = 100
_START_GIT = tuple(
    f"policy_engine.{each}" for each in ("readers.git", "readers.change", "readers.codeowners", "ledger.")
)


class Deferred(LightTuple):
    """A replacement for an input's reader, such as the file of `--input`."""

    read: Callable[[Project], Any]


class _Absent(EvaluationError):
    """An input's own reader found nothing. No other error lets a `default` stand in."""


def call_reader(evaluation: Evaluation, name: str, reader: Callable[..., Any], *arguments: Any) -> Any:
    """Read for the input `name`, once a check. Evidence is cut down here, before `from` can compute with it."""
    project, plan = evaluation.project, evaluation.plan.values[name]
    read = reader if isinstance(plan, InputPlan) and plan.is_claim else partial(_read_artifact, name, reader)
    weighed(evaluation.steps, list(arguments), 1, TEXT_COPIED)
    try:
        value = project.memory.once(
            (name, reader, repr(arguments)), lambda: _paid(project, reader, read(project, *arguments))
        )
    except InputMissing as absence:
        raise _Absent(str(absence), absence.file) from None
    except InputInvalid:
        raise
    except Exception as error:
        place = (error.file, error.line) if isinstance(error, EvaluationError) else ()
        raise Breakdown(explain(error), *place) from None
    if isinstance(plan, InputPlan) and plan.is_claim:
        value = _claimed(evaluation, name, value)
    evaluation.readings[name].from_reader = value
    return value


def _paid(project: Project, reader: Callable[..., Any], value: Any) -> Any:
    """Charge for a reader that starts git again and again. The readers of files draw their own steps."""
    meter = project.memory.meter
    # A reader may have taken the end of the steps for a file that it cannot read.
    meter.charge(1)
    if str(getattr(reader, "__module__", "")).startswith(_START_GIT) and meter.repeated(reader, 60_000, free=32):
        weighed(meter.steps, value, 4, TEXT_COPIED)
    return value


def _claimed(evaluation: Evaluation, name: str, value: Any) -> Any:
    if not evaluation.attested_only:
        evaluation.readings[name].read_unsigned |= not is_all_signed(value, evaluation.project.memory.attested)
        return value
    if (records := evaluation.attested_in(name, value)) is not None:
        return records
    raise _Absent("nothing that it reads is attested")


def _read_artifact(name: str, reader: Callable[..., Any], project: Project, *arguments: Any) -> Any:
    """Refuse a reader that attests, whatever it gives or raises. As an artifact, its unsigned records would count."""
    memory = project.memory
    known, memory.attested = memory.attested, {}
    try:
        return reader(project, *arguments)
    finally:
        attested, memory.attested = memory.attested, known
        if attested:
            cure = "declare it as `evidence`, and register its reader with `claims=True`"
            raise Breakdown(f"`{name}` is an artifact, but its reader attests records: {cure}")


def load_input(evaluation: Evaluation, name: str, plan: InputPlan) -> Any:
    reading = evaluation.readings[name] = Reading()
    try:
        reading.value = _read(evaluation, name, plan, reading)
    except _Absent as absence:
        if plan.default is None or evaluation.attested_only:
            message = f"`{name}` is missing: {absence}"
            raise Blocked(Note(plan.origin, "input-missing", UNAVAILABLE, message, file=absence.file)) from None
        return evaluation.code[plan.default](evaluation)
    except InputInvalid as fault:
        note = Note(plan.origin, "input-invalid", FAILED, str(fault), file=fault.file, line=fault.line)
        raise Blocked(note) from None
    except Blocked:
        raise
    except Exception as error:
        raise Blocked(*notes_of(error, plan.origin)) from None
    reading.present = True
    _validate(evaluation, name, plan, reading.value)
    reading.attested = plan.is_evidence and _is_attested(evaluation, name, plan, reading.value)
    if plan.is_claim and not (reading.attested or evaluation.request.takes_words):
        message = f"`{name}` is not attested, and under `ci` nobody's word counts"
        raise Blocked(Note(plan.origin, "input-missing", UNAVAILABLE, message))
    return revive(reading.value, plan.type) if plan.has_times else reading.value


def attested_part(evaluation: Evaluation, first: Evaluation, name: str, plan: InputPlan) -> Any:
    """Give an evidence input as the second evaluation sees it."""
    if not is_own_word(evaluation, name):
        return load_input(evaluation, name, plan)
    value = stated_value(first, name)
    if first.readings[name].attested:
        return value
    if name not in evaluation.request.inputs and (attested := evaluation.project.memory.attested):
        part = signed_part(load_input(evaluation, name, plan), attested)
        if part is not None:
            return sealed(part, attested, plan.type)
    raise Blocked(Note(plan.origin, "input-missing", UNAVAILABLE, f"`{name}` has nothing that is attested"))


def is_own_word(evaluation: Evaluation, name: str) -> bool:
    """Whether an input is evidence in its own right, and not just as good as what it is computed from."""
    plan, request = evaluation.plan.values[name], evaluation.request
    is_fixed = name in request.attested or name in request.inputs
    return isinstance(plan, InputPlan) and plan.is_evidence and (plan.is_claim or is_fixed)


def stated_value(first: Evaluation, name: str) -> Any:
    """Give evidence as it is before any cut. A fault in it is a breakdown: one bad record must not hide the rest."""
    try:
        return first[name]
    except Blocked as block:
        if block.notes[0].code == "input-missing":
            raise
        raise Blocked(*(note._replace(is_breakdown=True) for note in block.notes)) from None


def _read(evaluation: Evaluation, name: str, plan: InputPlan, reading: Reading) -> Any:
    project, given = evaluation.project, evaluation.request.inputs
    documents = project.memory.documents
    if name in given and not isinstance(value := given[name], Deferred):
        documents.append(document := Document(value, None))
        reading.documents = [document]
        return value
    before = len(documents)
    try:
        if name in given:
            return given[name].read(project)
        value = evaluation.code[plan.read](evaluation)
        # What `from` computes is about to be walked, and may hold one part any number of times.
        return value if value is reading.from_reader else weighed(evaluation.steps, value, 1, TEXT_COMPARED)
    finally:
        if len(documents) > before:
            of_others = {id(each) for other in evaluation.readings.values() for each in other.documents}
            reading.documents = [each for each in documents[before:] if id(each) not in of_others]


def _validate(evaluation: Evaluation, name: str, plan: InputPlan, value: Any) -> None:
    if evaluation.code[plan.accepts](value, id(value) in evaluation.project.memory.plain):
        return
    partial = evaluation.attested_only or (evaluation.request.is_test and plan.typed_by_reader)
    found = list(islice(mismatches(plan.type, value, partial=partial), MAX_MISMATCHES + 1))
    notes = [Note(plan.origin, "input-invalid", FAILED, each.message(name), each.fix, each.site) for each in found]
    if found and not isinstance(value, list | dict):
        # A bare value, such as the null of an empty file, has no identity to find it by.
        file = next((each.file for each in evaluation.readings[name].documents if each.value is value), None)
        notes[0] = notes[0]._replace(file=file, line=1 if file else None)
    if len(notes) > MAX_MISMATCHES:
        notes[-1] = notes[-1]._replace(message=f"`{name}` has more faults than these {MAX_MISMATCHES}", fix=None)
    if notes:
        raise Blocked(*notes)


def _is_attested(evaluation: Evaluation, name: str, plan: InputPlan, value: Any) -> bool:
    if name in evaluation.request.attested:
        return True
    readings = evaluation.readings
    if name in evaluation.request.inputs or not all(
        readings[each].attested for each in plan.sources if each in readings
    ):
        return False
    is_signed = not readings[name].read_unsigned and is_all_signed(value, evaluation.project.memory.attested, plan.type)
    return not plan.is_claim or is_signed
