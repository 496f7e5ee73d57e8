"""Where a write to a path could land, for thousands of paths at once."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat

from ... import PolicyError

# With more names than this for each folder, listing it is quicker than asking about each.
_MOST_ASKED_SINGLY = 8
_MOST_DEPTH = 64
_NO_NAMES = ("", ".", "..")


def places_of(targets: Sequence[str], *, through_links: bool) -> list[str]:
    """A tool may write through a symlink, replace it, or tidy `..` away before it looks at the disk."""
    _require_names(targets)
    slashed = list(targets) if os.sep == "/" else [each.replace(os.sep, "/") for each in targets]
    folders = {each.rpartition("/")[0] for each in slashed}
    is_dense = len(slashed) > _MOST_ASKED_SINGLY * len(folders)
    real: dict[str, str] = {}
    without_links = {each for each in folders if not through_links or (is_dense and not _has_links(each))}
    is_direct = all(_resolved(each or "/", real) == each for each in folders)
    if is_direct and without_links == folders and not any(map(str.endswith, slashed, repeat(("/", ".")))):
        return slashed
    places = []
    for target in slashed:
        folder, _, name = target.rpartition("/")
        places += [os.path.join(_resolved(folder or "/", real), name)] if name not in _NO_NAMES else []
        if name in _NO_NAMES or "/../" in target or (folder not in without_links and os.path.islink(target)):
            places += [os.path.realpath(target), os.path.realpath(os.path.normpath(target))]
    return places


def within(places: list[str], root: str) -> tuple[list[str], list[str]]:
    """Give the places inside the root, as paths from it, and the others. What holds the root stands for all of it."""
    inside = os.path.join(os.path.realpath(root), "")
    start = len(inside)
    paths = [each[start:] for each in places if each.startswith(inside)]
    others = [each for each in places if not each.startswith(inside)] if len(paths) < len(places) else []
    paths += ["."] * any(inside.startswith(os.path.join(each, "")) for each in others)
    outside = [each for each in others if os.path.join(each, "") != inside]
    return paths if os.sep == "/" else [each.replace(os.sep, "/") for each in paths], outside


def require_plain(paths: list[str]) -> None:
    """Refuse a name that globs would take for a path to another folder."""
    together = "".join(paths)
    if "\\" in together or ":/" in together:
        for path in (each for each in paths if "\\" in each or each[1:3] == ":/"):
            raise PolicyError.wrong_call("bad-event", f"the name `{path}` reads as a path to another folder")


def without_hosts_notes(places: list[str]) -> list[str]:
    """Leave out where a host has its agent keep plans, memories and scratch files. No settings are there."""
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    scratch = os.environ.get("CLAUDE_CODE_TMPDIR") or os.environ.get("TMPDIR") or "/tmp"
    notes = [
        (claude, "plans|todos|tasks|agent-memory|projects/[^/]+/memory"),
        (os.environ.get("CODEX_HOME") or "~/.codex", "memories"),
        ("~/.cursor", "plans"),
        *((folder, "claude[^/]*/.+/scratchpad") for folder in (scratch, "/tmp")),
    ]
    for home, folders in notes if places else ():
        pattern = f"{re.escape(os.path.realpath(os.path.expanduser(home)).replace(os.sep, '/'))}/({folders})/"
        places = [place for place in places if not re.match(pattern, place.replace(os.sep, "/"))]
    return places


def _resolved(folder: str, real: dict[str, str]) -> str:
    """`real` remembers where each folder really is."""
    if folder not in real:
        parent, _, name = folder.rpartition("/")
        is_plain = parent and name not in _NO_NAMES and folder.count("/") < _MOST_DEPTH and not os.path.islink(folder)
        real[folder] = _resolved(parent, real).rstrip(os.sep) + os.sep + name if is_plain else os.path.realpath(folder)
    return real[folder]


def _has_links(folder: str) -> bool:
    with suppress(OSError):
        return any(map(os.DirEntry.is_symlink, list(os.scandir(folder or "/"))))
    return os.path.isdir(folder)


def _require_names(targets: Sequence[str]) -> None:
    together = "".join(targets)
    if "\0" in together or not together.isascii():
        for target in (each for each in targets if re.search("[\0\ud800-\udc7f\udd00-\udfff]", each)):
            raise PolicyError.wrong_call("bad-event", f"`{target}` is no file's name")
