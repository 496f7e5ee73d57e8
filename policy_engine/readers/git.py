"""The `git(base)` reader: what the work changes, and the tree that evidence is about."""

import os
from typing import Any

from ..git.command import Git, quoted
from ..git.diff import Difference, differences
from ..git.history import history_of
from ..git.repository import Repository, repository_of
from ..git.snapshot import snapshot_of
from ..model.errors import EvaluationError, InputMissing
from ..project.files import Project
from ..project.paths import normalise
from ..project.registry import Registry
from ..system.background import in_background
from ..system.installation import LEDGER

REGISTRY = Registry()


@REGISTRY.reader(
    "git(base: str) -> {head: str, branch: str?, authors: list[str], tree: str, "
    'changes: list[{path: str, status: "added"|"modified"|"deleted", added: int, removed: int}]}'
)
def read_git(project: Project, base: str) -> dict[str, Any]:
    """Everything that differs between the merge base with `base` and the work tree, untracked files included.
    `tree` is the id that a commit of the work tree would have. Both leave out ignored files and the ledger.
    """
    repository = repository_of(project)
    ledger = repository.prefix + LEDGER
    with in_background(lambda: history_of(repository.git, base, ledger)) as await_history:
        work = snapshot_of(project)
        history = await_history()
    found = differences(work.git, history.merge_base, work.tree)
    # A ledger that the base has looks deleted, since the snapshot never has one.
    changes = [_change(each, repository) for each in found if (each.path, each.status) != (ledger, "deleted")]
    changes.sort(key=lambda change: change["path"])
    for change in changes:
        project.place(change, change["path"], pointers=False)
    return {
        "head": history.head,
        "branch": history.branch,
        "authors": history.authors,
        "tree": work.tree,
        "changes": changes,
    }


@REGISTRY.function("is_ignored(path: str) -> bool", project=True)
def is_ignored(project: Project, path: str) -> bool:
    """Whether git ignores a path, which need not exist. False for a tracked file, and outside a repository."""
    try:
        asked = os.fsencode(f"./{normalise(path)}\0")
        return Git(project.root).run("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)).status == 0
    except InputMissing:
        return False


def _change(difference: Difference, repository: Repository) -> dict[str, Any]:
    # Globs read `\` as `/`, so a file named `docs\x` would pass for one inside `docs/`.
    if "\\" in difference.path:
        raise EvaluationError(f"the name {quoted(difference.path)} reads as a path to another folder; rename the file")
    return difference._asdict() | {"path": repository.relative(difference.path)}
