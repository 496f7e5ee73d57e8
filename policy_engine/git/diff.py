"""The files that differ between two trees, with their counts of lines."""

import os
import re
from typing import NamedTuple

from ..model.errors import EvaluationError
from .command import Git

_STATUSES = {b"A": "added", b"D": "deleted", b"M": "modified", b"T": "modified"}
# `--numstat` gives no counts for what git takes as binary, which an attribute or one NUL byte can bring about.
# So the lines are counted from a patch, where `--text` overrules both.
_OPTIONS = (
    *("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", "--submodule=short"),
    *("--patch", "--text", "--unified=0", "--diff-algorithm=myers"),
)
_RAW_ENTRY = rb":\d+ \d+ \w+ \w+ ([ADMT])\0([^\0]*)\0"


class Difference(NamedTuple):
    path: str
    status: str
    added: int
    removed: int


def differences(git: Git, old: str, new: str) -> list[Difference]:
    """Compare two commits or trees. Paths are from the repository's top."""
    output = git.run("diff-tree", *_OPTIONS, old, new, "--").stdout
    entries, offset = [], 0
    raw_entry = re.compile(_RAW_ENTRY)
    while match := raw_entry.match(output, offset):
        entries.append((match[1], match[2]))
        offset = match.end()
    counts = _line_counts(output, offset) if offset < len(output) else []

    # A change of type has two patches: a deletion and an addition.
    widths = [2 if status == b"T" else 1 for status, _ in entries]
    if sum(widths) != len(counts):
        raise EvaluationError("cannot understand the output of `git diff-tree`")
    found, position = [], 0
    for (status, path), width in zip(entries, widths, strict=True):
        added, removed = map(sum, zip(*counts[position : position + width], strict=True))
        found.append(Difference(os.fsdecode(path), _STATUSES[status], added, removed))
        position += width
    return found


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
