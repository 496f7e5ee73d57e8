"""The tree that a commit of the work tree would have."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..model.errors import EvaluationError, InputMissing
from ..project.files import Project
from ..system.background import in_background
from ..system.installation import LEDGER
from .command import Git, quoted
from .committed import CommittedProject
from .diff import RAW, edits_in
from .index import GITLINK, Entry, private_index, scratch_git, set_entries
from .objects import object_sizes, read_objects
from .repository import Repository, find_repository, repository_of, watching_repository

_CONVERTED = rb"\r(?=\n)|(?<=\$Id):[^$\n]*(?=\$)"


class Snapshot(NamedTuple):
    tree: str
    git: Git  # The only git that can read the tree's new objects.


def snapshot_of(project: Project) -> Snapshot:
    """Give the one snapshot of a check. It leaves out the ledger's file."""
    repository = repository_of(project)
    ledger = repository.prefix + LEDGER
    if isinstance(project, CommittedProject):
        return project.memory.held(snapshot, lambda: _of_commit(repository, project.commit, ledger))
    return project.memory.held(snapshot, lambda: snapshot(repository, without=ledger))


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
        with in_background(lambda: _updated_gitlinks(git, tree)) as await_gitlinks:
            corrections = _hidden_by_conversion(git, tree) + await_gitlinks()
        if corrections:
            set_entries(git, corrections)
            tree = _write_tree(git)
        yield Snapshot(tree, git)


@contextmanager
def _of_commit(repository: Repository, commit: str, without: str) -> Iterator[Snapshot]:
    with scratch_git(repository) as git:
        if git.text("ls-tree", commit, "--", without).startswith("100"):
            git.run("read-tree", commit)
            git.run("update-index", "--force-remove", "--", without)
            yield Snapshot(_write_tree(git), git)
        else:
            yield Snapshot(git.text("rev-parse", commit + "^{tree}"), git)


def _hidden_by_conversion(git: Git, tree: str) -> list[Entry]:
    """Find the files that differ from `HEAD` only by what staging took out: line endings, and the text of an `$Id$`.

    They keep the blob of `HEAD`. Else bytes that were committed past the conversion would be in no tree that is judged.
    """
    raw = git.run("diff-tree", *RAW, "--diff-filter=M", "HEAD", tree, "--", ok=(0, 128)).stdout
    files = [each for each in edits_in(raw) if each.before.mode.startswith("100") and each.before.id != each.after.id]
    sizes = object_sizes(git, [each.after.id for each in files])
    converted = [each for each, size in zip(files, sizes, strict=True) if size != _size_on_disk(git, each.path, size)]
    blobs = read_objects(git, [version.id for each in converted for version in (each.before, each.after)])
    return [
        Entry(each.after.mode.encode(), each.before.id.encode(), os.fsencode(each.path))
        for each, old, new in zip(converted, blobs[::2], blobs[1::2], strict=True)
        if old and new and re.sub(_CONVERTED, b"", old.content) == re.sub(_CONVERTED, b"", new.content)
    ]


def _size_on_disk(git: Git, path: str, if_absent: int | None) -> int | None:
    try:
        return os.lstat(os.path.join(git.folder, path)).st_size
    except OSError:
        return if_absent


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
