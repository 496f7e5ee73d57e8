"""From gathered entries to the records that a policy sees: attributed, in order, and without what was revoked."""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from ...git.repository import repository_of
from ...git.snapshot import snapshot_of
from ...model.errors import EvaluationError, InputMissing
from ...model.wording import quoted
from ...project.files import Project
from ..chain import in_order
from ..entries import Entry
from ..filing import tree_key
from ..records import REVOCATION, Record, record_of
from ..signing.trust import Trust, earlier_trusts, read_trust, trust_with_base
from . import gathering
from .bearing import Bearing
from .gathering import Gathered
from .view import View, view_of

_WITNESS = "ci"


class Opened(NamedTuple):
    records: list[Record]  # oldest first, revocations and what they revoke included
    entries: dict[str, Entry]
    numbers: dict[bytes, int]  # of the lines that the project's file has
    revokers: dict[str, str]  # who revoked a record, by its id

    def stands(self, record: Record) -> bool:
        return record["id"] not in self.revokers and record["kind"] != REVOCATION


def whole_ledger(project: Project) -> Opened:
    return project.memory.once(whole_ledger, lambda: _opened(project, gathering.everything(project)))


def ledger_of_change(project: Project, base: str | None) -> Opened:
    """The records about the change to `base` or, with none, about the tree, and how they bear on it."""

    def read() -> Opened:
        if base is None:
            opened = ledger_of_subjects(project, [tree_key(snapshot_of(project).tree)])
        else:
            opened = _opened(project, gathering.of_change(project, base), base)
            _warn_of_left_out(project, opened)
        _add_bearings(project, opened, base)
        return opened

    return project.memory.once((ledger_of_change, base), read)


def ledger_of_subjects(project: Project, subjects: Collection[str], base: str | None = None) -> Opened:
    return _opened(project, gathering.of_subjects(project, subjects, base), base)


def _add_bearings(project: Project, opened: Opened, base: str | None) -> None:
    if given := [record for record in opened.records if record["kind"] in ("approval", "waiver")]:
        bearing = Bearing(project, base, trust_with_base(project, base))
        for record in given:
            record.update(bearing.of(opened.entries[record["id"]], opened.revokers.get(record["id"])))


def entries_opened(project: Project) -> dict[str, Entry]:
    """All the records that a check has read so far."""
    return project.memory.once(entries_opened, dict)


def attributed(entry: Entry, trust: Trust) -> Record:
    record, key = record_of(entry.id, entry.body), entry.body.get("key")
    signer, roles = trust.signer_of(key), trust.roles_for(key, record["kind"])
    if signer is not None and roles:
        record.update(signer=signer.name, key=key, roles=roles, emails=list(signer.emails))
    if record["kind"] == "step" and record["actor"] not in roles and trust.has_signer(record["actor"]):
        record["actor"] = None
    return record


def may_revoke(trust: Trust, key: str | None, target: Entry) -> bool:
    """Whoever could sign such a record may revoke it, and anyone may revoke what is only somebody's word."""
    kind = target.body["kind"]
    is_attested = bool(trust.roles_for(target.body.get("key"), kind))
    return kind not in ("step", REVOCATION) and (not is_attested or bool(trust.roles_for(key, kind)))


def _opened(project: Project, gathered: Gathered, base: str | None = None) -> Opened:
    view = view_of(project)
    trust = trust_with_base(project, base) if gathered.entries else Trust((), {})
    understood = (each for each in gathered.entries.values() if _is_understood(project, each, trust))
    entries = {each.id: each for each in understood if _is_own(project, each)}
    entries_opened(project).update(entries)
    records = {id: attributed(entry, trust) for id, entry in entries.items()}
    attested = {id for id, record in records.items() if record["signer"] is not None}
    ordered = [records[entry.id] for entry in in_order(entries, attested)]
    shown = [record for record in ordered if _is_shown(view, record)]
    witnessed = [record_of(each.id, each.body) | {"signer": _WITNESS, "roles": [_WITNESS]} for each in view.witnessed]
    revokers = _revokers(entries, trust, cache(lambda: earlier_trusts(project, base)))
    return Opened(shown + witnessed, entries | {each.id: each for each in view.witnessed}, gathered.numbers, revokers)


def _is_understood(project: Project, entry: Entry, trust: Trust) -> bool:
    if not entry.is_understood:
        what = f"a record of the kind {quoted(entry.body['kind'])} and format {entry.format}"
        if entry.body.get("critical") is True and (signer := trust.signer_of(entry.body.get("key"))):
            raise EvaluationError(f"{signer.name} signed {what} that must be understood, and it is not; upgrade")
        project.memory.warnings[f"{what} is from a later release, and is left out"] = "record-ignored"
    return entry.is_understood


def _is_own(project: Project, entry: Entry) -> bool:
    """A record of format 1 does not name its project."""
    is_own = entry.format == 1 or entry.body.get("project", "") == _folder_of(project)
    if not is_own:
        project.memory.warnings[f"the record {entry.id[:12]} is of another project, and is left out"] = "record-ignored"
    return is_own


def _folder_of(project: Project) -> str:
    try:
        return repository_of(project).prefix
    except InputMissing:  # A bundle can be read where there is no repository.
        return ""


def _is_shown(view: View, record: Record) -> bool:
    kind, is_attested = record["kind"], record["signer"] is not None
    if kind == "run" and not record["manual"] and view.runs != "all":
        return view.runs == "signed" and is_attested
    return is_attested or view.takes_words


def _warn_of_left_out(project: Project, opened: Opened) -> None:
    for id in sorted(opened.entries.keys() - {record["id"] for record in opened.records}):
        key, kind = (opened.entries[id].body.get(name) for name in ("key", "kind"))
        if kind in ("approval", "waiver"):
            cause = read_trust(project).objection(key, kind) if key else "it is unsigned"
            project.memory.warnings[f"the {kind} {id[:12]} does not count: {cause}"] = "record-ignored"


def _revokers(entries: dict[str, Entry], trust: Trust, earlier: Callable[[], list[Trust]]) -> dict[str, str]:
    """What was withdrawn stays so when its revoker leaves. A failed run comes back, which can only close a gate."""
    revokers = {}
    for entry in (entries[id] for id in sorted(entries) if entries[id].body["kind"] == REVOCATION):
        key, target = entry.body.get("key"), entries.get(entry.body["revokes"])
        if target is None:
            continue
        signer, is_allowed = trust.signer_of(key), may_revoke(trust, key, target)
        if key and not is_allowed and not record_of(target.id, target.body).get("exit_code"):
            kind = target.body["kind"]
            then = (each for each in earlier() if each.roles_for(key, kind) and may_revoke(each, key, target))
            signer = next((each.signer_of(key) for each in then), None)
            is_allowed = signer is not None
        if is_allowed:
            revokers[target.id] = signer.name if signer else "somebody"
    return revokers
