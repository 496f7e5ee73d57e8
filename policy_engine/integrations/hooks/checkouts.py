"""Finds the project that an event is about, among a repository's worktrees. It starts no git, to stay quick."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .events import Event


def workspace_root(event: Event) -> str:
    """The nearest folder with a `.policy`, or else with a `.git`. An agent's `cd` does not move a workspace."""
    workspace = os.environ.get("CLAUDE_PROJECT_DIR") if event.host == "claude-code" else None
    own = event.folders[1:] + event.folders[:1] if event.fields.get("cwd") else event.folders
    # Cursor starts each hook of a workspace with several folders in the one whose settings name it.
    if event.host == "cursor":
        own.sort(key=lambda folder: os.path.realpath(folder) != os.path.realpath("."))
    starts = [workspace] if workspace else own or ["."]
    for mark in (".policy", ".git"):
        for folder in (folder for start in starts for folder in _upwards(os.path.abspath(start))):
            if os.path.lexists(os.path.join(folder, mark)):
                return folder
    return starts[0]


def roots_for(folders: Iterable[str], root: str) -> set[str]:
    """Give the project's root in each other worktree that holds one of the folders."""
    real = os.path.realpath(root)
    if (own := top_of(real)) is None or len(tops := _worktrees(own)) == 1:
        return set()
    places = (os.path.join(os.path.realpath(folder), "") for folder in set(folders))
    holders = {max((top for top in tops if place.startswith(top + os.sep)), key=len, default=own) for place in places}
    return {os.path.normpath(os.path.join(top, os.path.relpath(real, own))) for top in holders - {own}}


def top_of(folder: str) -> str | None:
    *_, top = _upwards(os.path.abspath(folder))
    return top if os.path.lexists(os.path.join(top, ".git")) else None


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    if not os.path.lexists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        yield from _upwards(os.path.dirname(folder))


def _worktrees(top: str) -> set[str]:
    """Git links a worktree and its repository by small files, each of which names a path."""
    own = _named_in(top, ".git") or os.path.join(top, ".git")
    common = _named_in(own, "commondir") or own
    links: list[str | None] = [common]
    with suppress(OSError):
        links += [_named_in(each.path, "gitdir") for each in os.scandir(os.path.join(common, "worktrees"))]
    return {top, *(os.path.dirname(link) for link in links if link and os.path.basename(link) == ".git")}


def _named_in(folder: str, name: str) -> str | None:
    if not os.path.isfile(location := os.path.join(folder, name)):
        return None
    with open(location, "rb") as file:
        return os.path.realpath(os.path.join(folder, os.fsdecode(file.readline().strip().removeprefix(b"gitdir: "))))
