"""Pairs each setting that a change adds, alters or removes with what it was."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

from .....git.changes.contents import ChangedFile, lines_in
from ...excerpts import Record, shortened
from ...limits import is_too_large
from .entries import Entry, Place, entries_in

_MOST_BESIDE = 200
_MOST_CHANGES = 1500
_SHARE = 0.25  # of the limits for code
_Values = dict[str, list[str]]


def changed_settings(files: list[ChangedFile]) -> list[Record]:
    edits, unread = [], []
    for file in files:
        is_read = not is_too_large(file, _SHARE) and (file.after is not None or file.status == "deleted")
        old = entries_in(file.old_path or file.path, file.before) if is_read else None
        new = entries_in(file.path, file.after) if is_read else None
        edit = _Edit(file, old or [], new or [])
        if is_read and new is None:
            unread.append((file, "syntax" if old is not None and file.before else "still"))
        elif not is_read or max(len(edit.removed), len(edit.added)) > _MOST_CHANGES:
            unread.append((file, "too large" if file.after else "binary" if file.before else "still"))
        else:
            edits.append(edit)
    gone = _grouped((each for edit in edits for each in edit.removed), _name)
    come = _grouped((each for edit in edits for each in edit.added), _name)
    blank: Record = {"had": [], "has": [], **dict.fromkeys(("line", "before", "after"))}
    blank |= dict.fromkeys(("key", "shown", "beside"), "")
    faults = [{**blank, "path": file.path, "new_file": True, "fault": fault} for file, fault in unread if file.hunks]
    return [record for edit in edits for record in edit.records(gone, come)] + faults


class _Edit:
    def __init__(self, file: ChangedFile, old: list[Entry], new: list[Entry]) -> None:
        self._file, self._old, self._new = file, old, new
        self.removed, self.added = _lacking(old, new), _lacking(new, old)

    def records(self, gone: _Values, come: _Values) -> Iterator[Record]:
        """`gone` and `come` are the whole change's values by name, so that a setting may move between files."""
        had, has = (_grouped(side, lambda each: each.key) for side in (self._old, self._new))
        pairs = list(self._pairs())
        # A value that is only edited, as a command is that gains an option, is kept.
        edited = {each for old, new, _ in pairs if old and new and _share(old, new) > 0.3 for each in (old, new)}
        dropped = {*self.removed, *self.added} - edited
        beside = [_by_place(each for each in side if each not in dropped) for side in (self._old, self._new)]
        for old, new, entry in pairs:
            name = _name(entry)
            if (new is None and entry.value in come.get(name, [])) or (
                old is None and entry.value in gone.get(name, [])
            ):
                continue
            yield {
                "path": self._file.path,
                "line": self._line(new) if new else None,
                "key": entry.key,
                "before": old and old.value,
                "after": new and new.value,
                "shown": " is now ".join(f"`{shortened(each.value)}`" for each in (old, new) if each),
                "had": had.get(entry.key) or gone.get(name, []),
                "has": has.get(entry.key) or come.get(name, []),
                "beside": "\n".join(beside[new is not None][_mapping_of(entry)][:_MOST_BESIDE]),
                "new_file": self._file.before is None,
                "fault": None,
            }

    def _pairs(self) -> Iterator[tuple[Entry | None, Entry | None, Entry]]:
        """Under each key, a removed value is paired with the added one that is most like it."""
        waiting: dict[str, list[Entry]] = {}
        for entry in self.added:
            waiting.setdefault(entry.key, []).append(entry)
        for old in sorted(self.removed, key=lambda each: -max(_likeness(each, waiting), default=0)):
            if likeness := _likeness(old, waiting):
                new = waiting[old.key].pop(likeness.index(max(likeness)))
                yield old, new, new
            else:
                yield old, None, old
        yield from ((None, new, new) for entries in waiting.values() for new in entries)

    def _line(self, entry: Entry) -> int | None:
        if entry.line:
            return entry.line
        lines, name = self._added_lines, entry.key.rpartition(".")[2]
        return max(lines, key=lambda at: (entry.value in lines[at], name in lines[at]), default=None)

    @cached_property
    def _added_lines(self) -> dict[int, str]:
        lines = lines_in(self._file.after)
        return {at: lines[at - 1] for hunk in self._file.hunks for at in hunk.added[:_MOST_CHANGES]}


def _lacking(entries: list[Entry], others: list[Entry]) -> list[Entry]:
    """Give the entries that have no equal among the others. One that kept its very place is matched first."""
    in_place = {(each.place, each.value) for each in others}
    counts = Counter((each.key, each.value) for each in others)
    found = []
    for each in sorted(entries, key=lambda each: (each.place, each.value) not in in_place):
        counts[each.key, each.value] -= 1
        if counts[each.key, each.value] < 0:
            found.append(each)
    return found


def _likeness(old: Entry, waiting: dict[str, list[Entry]]) -> list[float]:
    return [_share(old, each) + (each.place == old.place) / 10 for each in waiting.get(old.key, [])[:_MOST_BESIDE]]


def _share(old: Entry, new: Entry) -> float:
    return len(_words(old.value) & _words(new.value)) / (len(_words(old.value) | _words(new.value)) or 1)


@lru_cache(maxsize=_MOST_CHANGES * 2)
def _words(value: str) -> set[str]:
    return set(re.findall(r"\w+", value))


def _name(entry: Entry) -> str:
    return re.sub("[-_]", "", entry.key.rpartition(".")[2].lower())


def _grouped(entries: Iterable[Entry], by: Callable[[Entry], str]) -> _Values:
    values = defaultdict(list)
    for entry in entries:
        values[by(entry)].append(entry.value)
    return values


def _mapping_of(entry: Entry) -> Place:
    return entry.place[: max((at for at, step in enumerate(entry.place) if isinstance(step, str)), default=0)]


def _by_place(entries: Iterable[Entry]) -> dict[Place, list[str]]:
    """Give the values at or below each place, such as a job's commands."""
    values = defaultdict(list)
    for entry in entries:
        for depth in range(len(entry.place) + 1):
            values[entry.place[:depth]].append(entry.value)
    return values
