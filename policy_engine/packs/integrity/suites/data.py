"""What changed in the files that hold the tests' data."""

import re

from ....git.changes.contents import ChangedFile, lines_in
from ..excerpts import Record, shortened

# The line that starts an entry in a snapshot file of Jest, Vitest or syrupy.
_ENTRY = r"exports\[|# name: "


def data_edit(file: ChangedFile) -> Record | None:
    """Give the first edit to what a file held. A new entry, or JSON that is only laid out anew, is none."""
    if file.status == "added" or (file.status == "renamed" and (file.binary or file.before == file.after)):
        return None
    record = {"path": file.path, "line": None, "before": None, "after": None, "status": file.status}
    if file.before is None or file.after is None:
        return record | {"only_adds": False}
    if file.path.endswith(".json") and _tokens(file.before) == _tokens(file.after):
        return None
    old, new = lines_in(file.before), lines_in(file.after)
    if _entries(old) and _entries(old) <= _entries(new):
        return None
    if old == new or not file.hunks:
        return None
    hunk = next((each for each in file.hunks if each.removed), file.hunks[0])
    kept = iter(_tokens(file.after))
    return record | {
        "line": max(min(hunk.added.start, len(new)), 1),
        "before": shortened(old[hunk.removed.start - 1]) if hunk.removed else None,
        "after": shortened(new[hunk.added.start - 1]) if hunk.added else None,
        "only_adds": all(token in kept for token in _tokens(file.before)),
    }


def _tokens(text: str) -> list[str]:
    return re.findall(r'"(?:[^"\\\n]|\\.)*+"?|[\w.-]+|\S', text)


def _entries(lines: list[str]) -> set[str]:
    return {entry.strip() for entry in re.split(rf"(?m)^(?={_ENTRY})", "\n".join(lines))[1:]}
