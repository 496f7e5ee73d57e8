"""A gate's reports, sorted into plain values and tables. A table is a list of flat records."""

from collections import Counter
from typing import Any

from ..model.tuples import LightTuple
from ..model.values import text
from ..model.wording import counted, shorten

_MOST_COLUMNS = 8
_MOST_KINDS = 6


class Table(LightTuple):
    name: str
    columns: list[str]
    rows: list[list[str]]

    @property
    def counts(self) -> list[tuple[str, int]]:
        """The rows by their first column, unless it has too many values to take in at a glance."""
        counts = Counter(row[0] for row in self.rows)
        return list(counts.items()) if len(counts) <= _MOST_KINDS and "" not in counts else []

    @property
    def tally(self) -> list[str]:
        return [f"{count} {shorten(kind, 30)}" for kind, count in self.counts] or [counted(len(self.rows), "row")]

    def shown(self, most: int) -> list[list[str]]:
        """The kinds of row share the room, so that many of one cannot push out the only one of another."""
        seen: Counter[str] = Counter()
        turns = []
        for number, row in enumerate(self.rows):
            seen[row[0]] += 1
            turns.append((seen[row[0]], number))
        return [self.rows[number] for number in sorted(number for _, number in sorted(turns)[:most])]


def values_in(report: dict[str, Any]) -> dict[str, Any]:
    """An empty list may be a table with no rows, so it is left out."""
    return {name: value for name, value in report.items() if not _is_records(value)}


def tables_in(report: dict[str, Any]) -> list[Table]:
    return [_table(name, value) for name, value in report.items() if _is_records(value) and value]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict) and each and not any(isinstance(cell, dict | list) for cell in each.values())
        for each in value
    )


def _table(name: str, records: list[dict[str, Any]]) -> Table:
    columns = list(dict.fromkeys(key for each in records for key in each))[:_MOST_COLUMNS]
    rows = [["" if each.get(key) is None else text(each[key]) for key in columns] for each in records]
    return Table(name, columns, rows)
