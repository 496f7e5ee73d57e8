"""How much of a change is read. A file past a limit is reported, so that padding hides nothing."""

import re

from ...formats.code import language_of
from ...git.changes.contents import ChangedFile, lines_in

MOST_CHARACTERS = 2_000_000
_MOST_CHANGED_TOKENS = 150_000
_MOST_ADDED_LINES = 30_000  # of code, in the whole change
# The parser finds a node's place by reading its line from the start, so a long line costs its length for each token.
_MOST_READING = 2 * 10**9
_LONG_LINE = 2000


def unread_code(files: list[ChangedFile]) -> set[str]:
    """Give the paths of the code that is too large. Of a change that adds too much in all, that is the largest."""
    unread, room = set(), _MOST_ADDED_LINES
    for file in sorted((each for each in files if language_of(each.path)), key=_added_lines):
        if (room := room - _added_lines(file)) < 0 or is_too_large(file):
            unread.add(file.path)
    return unread


def is_too_large(file: ChangedFile, share: float = 1) -> bool:
    """`share` scales the limits, for a kind of file that costs more to read."""
    for side, text in enumerate((file.before or "", file.after or "")):
        if len(text) > MOST_CHARACTERS * share:
            return True
        if len(text) ** 2 > _MOST_READING * share:
            lines = lines_in(text)
            changed = _tokens("\n".join(lines[at - 1] for hunk in file.hunks for at in hunk[side]))
            reading = sum(len(line) * _tokens(line) for line in lines if len(line) > _LONG_LINE)
            if changed > _MOST_CHANGED_TOKENS * share or reading > _MOST_READING:
                return True
    return False


def _added_lines(file: ChangedFile) -> int:
    return sum(len(hunk.added) for hunk in file.hunks)


def _tokens(text: str) -> int:
    return len(re.findall(r"\w+|\S", text))
