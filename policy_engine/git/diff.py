"""The files that differ between two trees, with their counts of lines."""

import os
import re
from typing import NamedTuple

from ..model.errors import EvaluationError
from .command import Git

_STATUSES = {b"A": "added", b"D": "deleted", b"M": "modified", b"T": "modified"}
# `--numstat` gives no counts for what git takes as binary, which an attribute or one NUL byte can bring about.
# So the lines are counted from a patch, where `--text` overrules both.
_PATCH = ("--submodule=short", "--patch", "--text", "--unified=0", "--diff-algorithm=myers")
RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_RAW_ENTRY = rb":(\d+) (\d+) (\w+) (\w+) ([ADMT])\0([^\0]*)\0"


class Version(NamedTuple):
    """A file's mode and blob. Both are all zeros where there is no file."""

    mode: str
    id: str


class Edit(NamedTuple):
    """How one path differs between two trees. The path is from the repository's top."""

    path: str
    status: str
    before: Version
    after: Version


class Difference(NamedTuple):
    edit: Edit
    added: int
    removed: int


def edits(git: Git, old: str, new: str) -> list[Edit]:
    """Compare two commits or trees."""
    return edits_in(git.run("diff-tree", *RAW, old, new, "--").stdout)


def edits_in(raw: bytes) -> list[Edit]:
    return [_edit(match) for match in re.finditer(_RAW_ENTRY, raw)]


def differences(git: Git, old: str, new: str) -> list[Difference]:
    """Compare two commits or trees, and count the lines."""
    output = git.run("diff-tree", *RAW, *_PATCH, old, new, "--").stdout
    entries, offset = [], 0
    raw_entry = re.compile(_RAW_ENTRY)
    while match := raw_entry.match(output, offset):
        entries.append((match[5], _edit(match)))
        offset = match.end()
    counts = _line_counts(output, offset) if offset < len(output) else []

    # A change of type has two patches: a deletion and an addition.
    widths = [2 if status == b"T" else 1 for status, _ in entries]
    if sum(widths) != len(counts):
        raise EvaluationError("cannot understand the output of `git diff-tree`")
    found, position = [], 0
    for (_, edit), width in zip(entries, widths, strict=True):
        added, removed = map(sum, zip(*counts[position : position + width], strict=True))
        found.append(Difference(edit, added, removed))
        position += width
    return found


def _edit(match: re.Match[bytes]) -> Edit:
    old_mode, new_mode, old_id, new_id = (part.decode() for part in match.group(1, 2, 3, 4))
    return Edit(os.fsdecode(match[6]), _STATUSES[match[5]], Version(old_mode, old_id), Version(new_mode, new_id))


def _line_counts(output: bytes, offset: int) -> list[tuple[int, int]]:
    """Count each patch's added and removed lines. Content always follows a sign, so it cannot pass for a header."""
    counts = []
    while offset >= 0:
        following = output.find(b"\ndiff --git ", offset + 1)
        end = len(output) if following < 0 else following
        hunks = output.find(b"\n@@ ", offset, end)
        counts.append((0, 0) if hunks < 0 else (output.count(b"\n+", hunks, end), output.count(b"\n-", hunks, end)))
        offset = following
    return counts
