"""The files that differ between two trees, with their counts of lines."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..model.errors import EvaluationError
from .command import LARGE_BYTES, Git
from .large import LINES
from .objects import object_sizes

_STATUSES = {b"A": "added", b"D": "deleted", b"M": "modified", b"T": "modified"}
_NONE, _GITLINK = "0", "160000"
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
    output = git.run("diff-tree", *RAW, "--numstat", "--diff-algorithm=myers", old, new, "--").stdout
    found, offset = [], 0
    raw_entry = re.compile(_RAW_ENTRY)
    while match := raw_entry.match(output, offset):
        found.append(_edit(match))
        offset = match.end()
    rows = re.findall(rb"([\d-]+)\t([\d-]+)\t[^\0]*\0", output[offset:])
    if len(rows) != len(found):
        raise EvaluationError("cannot understand the output of `git diff-tree`")
    # There are no counts for what git takes as binary, which an attribute or one NUL byte can bring about.
    counts = {
        edit: (int(added), int(removed))
        for edit, (added, removed) in zip(found, rows, strict=True)
        if added != b"-" and not _changes_kind(edit)
    }
    counts |= _as_text(git, [edit for edit in found if edit not in counts])
    return [Difference(edit, *counts[edit]) for edit in found]


def numbered_patches(git: Git, pairs: Sequence[tuple[str, str]], *options: str) -> list[bytes]:
    """Compare pairs of blobs as text, whatever their files' names and attributes. An id of zeros is no file."""
    if not pairs:
        return []
    listings = (
        "".join(f"100644 blob {id}\t{at}\n" for at, id in enumerate(ids) if id.strip(_NONE))
        for ids in zip(*pairs, strict=True)
    )
    trees = [git.run("mktree", stdin=each.encode()).stdout.decode().strip() for each in listings]
    output = b"\n" + git.run("diff-tree", "--patch", "--text", "--unified=0", *options, *trees).stdout
    found = [b""] * len(pairs)
    for part in output.split(b"\ndiff --git a/")[1:]:
        if not (number := part.partition(b" ")[0]).isdigit():
            raise EvaluationError("cannot understand the output of `git diff-tree`")
        found[int(number)] = part
    return found


def _as_text(git: Git, found: list[Edit]) -> dict[Edit, tuple[int, int]]:
    """Count the lines of what git takes as binary. A large file, or one of another kind, counts as written anew."""
    files = [each for each in found if not _changes_kind(each) and _GITLINK not in (each.before.mode, each.after.mode)]
    ids = [id for each in files for id in (each.before.id, each.after.id) if id.strip(_NONE)]
    large = {id for id, size in zip(ids, object_sizes(git, ids), strict=True) if (size or 0) > LARGE_BYTES}
    small = {each: pair for each in files if large.isdisjoint(pair := (each.before.id, each.after.id))}
    patches = dict(zip(small, numbered_patches(git, list(small.values()), "--diff-algorithm=myers"), strict=True))
    return {
        each: _count(patches[each]) if each in patches else (_lines_of(git, each.after), _lines_of(git, each.before))
        for each in found
    }


def _changes_kind(edit: Edit) -> bool:
    return edit.status == "modified" and edit.before.mode[:3] != edit.after.mode[:3]


def _lines_of(git: Git, version: Version) -> int:
    if version.mode == _GITLINK:
        return 1
    if (blob := version.id) in LINES:
        return LINES[blob]
    count, last = 0, b"\n"
    for last in git.chunks("cat-file", "blob", blob) if blob.strip(_NONE) else ():
        count += last.count(b"\n")
    return count + (not last.endswith(b"\n"))


def _edit(match: re.Match[bytes]) -> Edit:
    old_mode, new_mode, old_id, new_id = (part.decode() for part in match.group(1, 2, 3, 4))
    return Edit(os.fsdecode(match[6]), _STATUSES[match[5]], Version(old_mode, old_id), Version(new_mode, new_id))


def _count(patch: bytes) -> tuple[int, int]:
    """Content always follows a sign, so it cannot pass for a header."""
    hunks = patch.partition(b"\n@@ ")[2]
    return hunks.count(b"\n+"), hunks.count(b"\n-")
