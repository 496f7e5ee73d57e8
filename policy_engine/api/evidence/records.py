"""A record, as a call that writes or lists it gives it back."""

from typing import Any

from ...ledger.entries import Entry
from ...ledger.signing.trust import Trust
from ...model.wording import printable, shorten
from ...reports.records import standing, summary


class Record(dict[str, Any]):
    """A record with the fields that a policy sees. `str` says what it records, and `standing` who signed it."""

    def __init__(self, fields: dict[str, Any], entry: Entry, trust: Trust) -> None:
        super().__init__(fields)
        self.standing = standing(entry, trust)
        self.envelope = entry.line.decode(errors="replace")

    def __str__(self) -> str:
        return printable(f"{self['id'][:12]}: {shorten(summary(self), 400)} ({self.standing})")
