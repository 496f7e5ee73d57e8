"""The tree that a commit of the work tree would have."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..model.errors import EvaluationError, InputMissing
from ..project.files import Project
from ..system.installation import LEDGER
from .command import Git, quoted
from .index import GITLINK, Entry, private_index, set_entries
from .repository import Repository, find_repository, repository_of, watching_repository


class Snapshot(NamedTuple):
    tree: str
    git: Git  # The only git that can read the tree's new objects.


def snapshot_of(project: Project) -> Snapshot:
    """Give the one snapshot of a check. It leaves out the ledger's file."""
    repository = repository_of(project)
    return project.memory.held(snapshot, lambda: snapshot(repository, without=repository.prefix + LEDGER))


def tree_now(root: str) -> str:
    """Give the id of the work tree as it is at this moment. It needs neither a base nor a commit."""
    repository = watching_repository(root)
    with snapshot(repository, without=repository.prefix + LEDGER) as work:
        return work.tree


@contextmanager
def snapshot(repository: Repository, *, without: str | None = None) -> Iterator[Snapshot]:
    """Stage the whole work tree in a private index, but for one regular file, given by its path from the top."""
    with private_index(repository) as git:
        git.scan("add", "--all")
        if without is not None and _may_be_staged_file(git, without):
            git.run("update-index", "--force-remove", "--", without)
        tree = _write_tree(git)
        if gitlinks := _updated_gitlinks(git, tree):
            set_entries(git, gitlinks)
            tree = _write_tree(git)
        yield Snapshot(tree, git)


def _may_be_staged_file(git: Git, path: str) -> bool:
    location = os.path.join(git.folder, path)
    if os.path.islink(location) or os.path.isdir(location):
        return False
    return os.path.exists(location) or bool(git.text("ls-files", "--", path))


def _write_tree(git: Git) -> str:
    # A partial clone lacks the files outside its sparse checkout.
    return git.text("write-tree", "--missing-ok")


def _updated_gitlinks(git: Git, tree: str) -> list[Entry]:
    listing = b"\0" + git.run("ls-tree", "-r", "-d", "-z", tree).stdout
    updated = []
    for recorded, path in re.findall(rb"\x00160000 commit (\w+)\t([^\0]*)", listing):
        folder = os.path.normpath(os.path.join(git.folder, os.fsdecode(path)))
        try:
            current = _nested_id(folder, recorded.decode()).encode()
        except EvaluationError as error:
            raise EvaluationError(f"in the submodule {quoted(os.fsdecode(path))}: {error}") from None
        if current != recorded:
            updated.append(Entry(GITLINK, current, path))
    return updated


def _nested_id(folder: str, recorded: str) -> str:
    """Give a nested repository's commit or, if it has edits, an id that stands for the commit and the edits."""
    if not os.path.isdir(folder) or not os.listdir(folder):
        return recorded
    try:
        repository = find_repository(folder)
    except InputMissing:
        repository = None
    if repository is None or os.path.normpath(repository.top) != folder:
        raise EvaluationError("there are files but no repository; remove them, or run `git submodule update --init`")
    head = repository.git.commit_id("HEAD")
    if head is None:
        raise EvaluationError("there is no commit yet; make one")
    with snapshot(repository) as work:
        if work.tree == repository.git.text("rev-parse", head + "^{tree}") and len(head) == len(recorded):
            return head
    import hashlib

    return hashlib.sha256(f"{head} {work.tree}".encode()).hexdigest()[: len(recorded)]
