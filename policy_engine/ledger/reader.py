"""The `ledger` reader."""

from collections.abc import Mapping

from ..model.errors import EvaluationError, InputMissing
from ..model.types import list_of
from ..project.files import Project
from ..project.registry import BuiltInRegistry, Traits
from ..system.installation import LEDGER
from .records import ALL, KINDS, RECORD_TYPES, Record

REGISTRY = BuiltInRegistry()
_KIND = "|".join(f'"{kind}"' for kind in (*KINDS, ALL))


def _traits(literals: Mapping[str, object]) -> Traits:
    kind = str(literals.get("kind"))
    return Traits(
        claims=True,
        signed_by_people=kind in ("approval", "waiver"),
        vouches_for_a_tree=kind in ("run", "approval"),
        never_empty=True,
        result=list_of(RECORD_TYPES[kind]) if kind in RECORD_TYPES else None,
    )


@REGISTRY.reader_with(_traits, f"ledger(kind: {_KIND}, base: str? = null) -> list[any]")
def read_ledger(project: Project, kind: str, base: str | None = None) -> list[Record]:
    """The ledger's records of one kind, oldest first: those about the change to `base` or, without one, all of them.
    Those that a trusted key signed are attested. If there are none, the input is missing. Read it as `evidence`.
    """
    from .reading.opening import ledger_of_change, whole_ledger

    project.resolve(".")  # Under a policy's test there is no project, and so no record.
    try:
        ledger = whole_ledger(project) if base is None else ledger_of_change(project, base)
    except InputMissing as error:
        # A `default` must not stand in for records that could not be looked up.
        raise EvaluationError(str(error)) from None
    of_kind = (each for each in ledger.records if kind in (each["kind"], ALL))
    records = [each for each in of_kind if ledger.stands(each) or (base and "status" in each)]
    for record in records if ledger.numbers else ():
        if (number := ledger.numbers.get(ledger.entries[record["id"]].line)) is not None:
            _place(project, record, number)
    if base is not None and kind in ("approval", ALL) and project.memory.host is not None:
        from .reading.reviews import approvals_of_host

        records += approvals_of_host(project, base)
    if not records:
        raise InputMissing(f"the ledger has no {'record' if kind == ALL else kind} yet")
    for record in records:
        if record["signer"] is not None:
            project.attest(record)
    return records


@REGISTRY.reader_with(lambda _: _traits({"kind": "step"}), "current_run(machine: str, base: str? = null) -> list[any]")
def read_current_run(project: Project, machine: str, base: str | None = None) -> list[Record]:
    """The steps of a machine's run in hand, oldest first: the run that `status` shows, or that is being advanced.
    Those that a trusted key signed are attested. If there are none, the input is missing. Read it as `evidence`.
    """
    from .reading.runs import steps_in_hand

    project.resolve(".")
    try:
        steps = steps_in_hand(project, machine, base)
    except InputMissing as error:
        raise EvaluationError(str(error)) from None
    if not steps:
        raise InputMissing(f"no step of `{machine}` is recorded for this work")
    for step in (step for step in steps if step["signer"] is not None):
        project.attest(step)
    return steps


@REGISTRY.reader("ledger_ids(rev: str) -> list[str]")
def read_ledger_ids(project: Project, rev: str) -> list[str]:
    """The ids of the records that are not about the change to a revision, such as those of earlier changes."""
    from .reading.gathering import all_claims
    from .reading.opening import ledger_of_change

    return sorted({each.id for each in all_claims(project)} - ledger_of_change(project, rev).entries.keys())


def _place(project: Project, record: Record, number: int) -> None:
    project.place(record, LEDGER, lines=lambda paths: dict.fromkeys(paths, number), pointers=False)
