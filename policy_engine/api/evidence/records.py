"""What a call that writes or lists records gives back."""

from typing import Any

from ...ledger.entries import Entry
from ...ledger.trust import Trust
from ...model.times import to_time
from ...model.wording import counted, printable, printable_json, shorten
from ...reports.records import standing, summary
from ...reports.text import Painter
from ..arguments import require_format


class Record(dict[str, Any]):
    """A record with the fields that a policy sees. `standing` says who signed it, and `str` what it records."""

    def __init__(self, fields: dict[str, Any], entry: Entry, trust: Trust) -> None:
        super().__init__(fields)
        self.standing = standing(entry, trust)

    def __str__(self) -> str:
        return printable(f"{self['id'][:12]}: {shorten(summary(self), 400)} ({self.standing})")


class Log(list[Record]):
    """Records, oldest first, each with the field `current`. `heads` are the ids of those that no other follows."""

    def __init__(self, records: list[Record], tree: str, heads: list[str]) -> None:
        super().__init__(records)
        self.tree = tree
        self.heads = heads

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json"))
        if format == "json":
            return printable_json({"tree": self.tree, "heads": self.heads, "records": self})
        paint, lines = Painter(colour), []
        for record in self:
            is_current, past = record["current"], {"waiver": "expired", "step": "past"}.get(record["kind"], "stale")
            when = f"{to_time(record['time']):%Y-%m-%d %H:%M:%S}Z"
            head = f"{record['id'][:12]}  {when}  {'current' if is_current else past:<7}  {record.standing}"
            lines.append(paint(head, None if is_current else "faint"))
            lines.append(paint(f"    {shorten(summary(record), 400)}", "strong" if is_current else "faint"))
        heads = f"; head {', '.join(id[:12] for id in self.heads)}" if self.heads else ""
        return "\n".join([*lines, f"{counted(len(self), 'record')}; the tree is {self.tree[:12]}{heads}"])
