"""`log`."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from ...git.snapshot import snapshot_of
from ...ledger.chain import followed_by, heads_of
from ...ledger.entries import Entry
from ...ledger.reading.opening import Opened, ledger_of_change, whole_ledger
from ...ledger.signing.trust import trust_with_base
from ...model.diagnostics import warn
from ...model.errors import EvaluationError
from ...model.times import to_time
from ...model.wording import counted, printable_json, shorten
from ...project.files import Project
from ...reports.records import summary
from ...reports.text import Painter
from ..arguments import require_format
from .records import Record

if TYPE_CHECKING:
    from .timeline import Shown


class Log(list[Record]):
    """Records, oldest first, with the further fields `current` and `revoked`. No record follows one of `heads`."""

    def __init__(
        self, records: list[Record], tree: str, heads: list[str], page: Callable[[], str], bundle: list[str]
    ) -> None:
        super().__init__(records)
        self.tree = tree
        self.heads = heads
        self._page = page
        self._bundle = bundle

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json", "bundle", "html"))
        if format == "html":
            return self._page()
        if format == "bundle":
            return "\n".join(self._bundle)
        if format == "json":
            return printable_json({"tree": self.tree, "heads": self.heads, "records": self})
        paint, lines = Painter(colour), []
        for record in self:
            is_current, past = record["current"], "revoked" if record["revoked"] else _past(record)
            when = f"{to_time(record['time']):%Y-%m-%d %H:%M:%S}Z"
            head = f"{record['id'][:12]}  {when}  {'current' if is_current else past:<7}  {record.standing}"
            lines.append(paint(head, None if is_current else "faint"))
            lines.append(paint(f"    {shorten(summary(record), 400)}", "strong" if is_current else "faint"))
        return "\n".join([*lines, f"{counted(len(self), 'record')}; the tree is {self.tree[:12]}"])


def log_of(
    project: Project, base: str | None, kinds: Collection[str], only_current: bool, shown: "Callable[[], Shown | None]"
) -> Log:
    """`shown` gives the run for the page of HTML."""
    ledger, trust, tree = whole_ledger(project), trust_with_base(project, base), snapshot_of(project).tree
    current, bearings = _current(project, ledger), _bearings(project, base)
    current |= {id for id, each in bearings.items() if each["status"] == "current" and not _has_expired(each)}
    records = []
    for each in (bearings.get(each["id"], each) for each in ledger.records):
        is_revoked = each["id"] in ledger.revokers
        flags = {"current": each["id"] in current and not is_revoked, "revoked": is_revoked}
        records.append(Record(each | flags, ledger.entries[each["id"]], trust))
    chosen = [each for each in records if each["kind"] in kinds and (each["current"] or not only_current)]
    project.memory.release()
    for message in project.memory.warnings:
        warn(message)
    ids = {each["id"] for each in chosen}
    page = partial(_page, records, ids, ledger.entries, tree, shown)
    needed = _with_their_chains(ledger.entries, ids)
    bundle = [each.envelope for each in records if each["id"] in needed]
    return Log(chosen, tree, heads_of(ledger.entries), page, bundle)


def _with_their_chains(entries: dict[str, Entry], ids: set[str]) -> set[str]:
    """Whoever takes a bundle in must find no gap, and must learn what was revoked."""
    revoked = {id: each.body["revokes"] for id, each in entries.items() if each.body["kind"] == "revocation"}
    found = followed_by(entries, ids)
    while lacking := {id for id, target in revoked.items() if target in found} - found:
        found = followed_by(entries, found | lacking)
    return found


def _page(
    records: list[Record], chosen: set[str], entries: dict[str, Entry], tree: str, shown: "Callable[[], Shown | None]"
) -> str:
    """A run's steps are what its timeline hangs on, so no choice of records leaves them out."""
    from .timeline import timeline_of

    run = shown()
    kept = [each for each in records if each["id"] in chosen or (run and each["kind"] == "step")]
    return timeline_of(kept, entries, tree, run)


def _current(project: Project, ledger: Opened) -> set[str]:
    """The runs of this tree, each run's last step, revocations, and approvals that rest on a file's bytes alone."""
    tree = snapshot_of(project).tree
    current = set(
        {(each["machine"], each["run"]): each["id"] for each in ledger.records if each["kind"] == "step"}.values()
    )
    for each in ledger.records:
        is_of_bytes = each["kind"] == "approval" and each["file"] and not ledger.entries[each["id"]].body.get("base")
        with suppress(EvaluationError):
            holds = is_of_bytes and project.sha256(each["file"]) == each["sha256"]
            if holds or each["kind"] == "revocation" or (each["kind"], each["tree"]) == ("run", tree):
                current.add(each["id"])
    return current


def _bearings(project: Project, base: str | None) -> dict[str, dict[str, Any]]:
    try:
        return {each["id"]: each for each in ledger_of_change(project, base).records if "status" in each}
    except EvaluationError as error:
        warn(f"cannot tell which approvals and waivers are current: {error}")
        return {}


def _has_expired(record: dict[str, Any]) -> bool:
    return record["kind"] == "waiver" and to_time(record["expires"]) <= datetime.now(UTC)


def _past(record: dict[str, Any]) -> str:
    return "expired" if _has_expired(record) else "past" if record["kind"] == "step" else "stale"
