"""The `ledger` reader."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from ..model.errors import EvaluationError, InputMissing
from ..model.types import list_of
from ..project.files import Project
from ..project.registry import BuiltInRegistry, Traits
from ..system.installation import LEDGER
from .records import ALL, KINDS, RECORD_TYPES, Record, record_of

if TYPE_CHECKING:
    from .entries import Entry
    from .trust import Trust

REGISTRY = BuiltInRegistry()
_KIND = "|".join(f'"{kind}"' for kind in (*KINDS, ALL))


class Ledger(NamedTuple):
    records: list[Record]  # oldest first
    entries: "dict[str, Entry]"
    heads: list[str]


def _traits(literals: Mapping[str, object]) -> Traits:
    kind = str(literals.get("kind"))
    return Traits(
        claims=True,
        signed_by_people=kind in ("approval", "waiver"),
        vouches_for_a_tree=kind in ("run", "approval"),
        never_empty=True,
        result=list_of(RECORD_TYPES[kind]) if kind in RECORD_TYPES else None,
    )


@REGISTRY.reader_with(_traits, f"ledger(kind: {_KIND}) -> list[any]")
def read_ledger(project: Project, kind: str) -> list[Record]:
    """The ledger's records of one kind, oldest first. Those that a trusted key signed are attested.
    If there are none, the input is missing. It can be read only as `evidence`.
    """
    ledger = open_ledger(project)
    records = [record for record in ledger.records if kind in (record["kind"], ALL)]
    if not records:
        raise InputMissing(f"the ledger has no {'record' if kind == ALL else kind} yet", LEDGER)
    for record in records:
        if record["signer"] is not None:
            project.attest(record)
    project.place(
        records,
        LEDGER,
        lines=lambda paths: {path: ledger.entries[records[int(path[0])]["id"]].line for path in paths if path},
        pointers=False,
    )
    return records


@REGISTRY.reader("ledger_ids(rev: str) -> list[str]")
def read_ledger_ids(project: Project, rev: str) -> list[str]:
    """The ids of the records that the ledger holds at a git revision, to tell a change's own from earlier ones."""
    from ..git.revisions import read_at_revision
    from .entries import ids_in

    return ids_in(read_at_revision(project, LEDGER, rev))


def open_ledger(project: Project) -> Ledger:
    """Read and verify the ledger, once for a project. One that does not exist is empty."""
    return project.memory.once(open_ledger, lambda: _read(project))


def ledger_of(entries: "dict[str, Entry]", trust: "Trust") -> Ledger:
    from .chain import heads_of, in_order

    records = {id: attributed(entry, trust) for id, entry in entries.items()}
    attested = {id for id, record in records.items() if record["signer"] is not None}
    return Ledger([records[entry.id] for entry in in_order(entries, attested)], entries, heads_of(entries))


def _read(project: Project) -> Ledger:
    try:
        content = project.read(LEDGER)
    except InputMissing:
        if project.kind(LEDGER) == "symlink":
            raise EvaluationError(f"`{LEDGER}` is a symlink that leads nowhere; mend or remove it", LEDGER) from None
        return Ledger([], {}, [])
    from .entries import read_entries
    from .trust import read_trust

    trust = read_trust(project)
    return ledger_of(read_entries(content, {}), trust)


def attributed(entry: "Entry", trust: "Trust") -> Record:
    record, key = record_of(entry.id, entry.body), entry.body.get("key")
    signer, roles = trust.signer_of(key), trust.roles_for(key, record["kind"])
    if signer is not None and roles:
        record.update(signer=signer.name, key=key, roles=roles, emails=list(signer.emails))
    if record["kind"] == "step" and record["actor"] not in roles and trust.has_signer(record["actor"]):
        record["actor"] = None
    return record
