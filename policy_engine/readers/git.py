"""The `git(base)` reader: what the work changes, and the tree that evidence is about."""

import os
from typing import Any

from ..git.change import change_of
from ..git.command import Git, quoted
from ..git.diff import Difference
from ..git.repository import Repository
from ..model.errors import EvaluationError, InputMissing
from ..project.files import Project
from ..project.paths import normalise
from ..project.registry import Registry

REGISTRY = Registry()


@REGISTRY.reader(
    "git(base: str) -> {head: str, merge_base: str, branch: str?, authors: list[str], tree: str, "
    'changes: list[{path: str, status: "added"|"modified"|"deleted", added: int, removed: int}]}'
)
def read_git(project: Project, base: str) -> dict[str, Any]:
    """Everything that differs between the merge base with `base` and the work tree, untracked files included.
    `tree` is the id that a commit of the work tree would have. Both leave out ignored files and the ledger.
    """
    change = change_of(project, base)
    history, changes = change.history, [_entry(each, change.repository) for each in change.differences]
    changes.sort(key=lambda entry: entry["path"])
    for entry in changes:
        project.place(entry, entry["path"], pointers=False)
    return {
        "head": history.head,
        "merge_base": history.merge_base,
        "branch": history.branch,
        "authors": sorted({author.email for author in history.authors}),
        "tree": change.tree,
        "changes": changes,
    }


@REGISTRY.reader("git_tree(base: str, without: list[str]) -> str")
def read_tree(project: Project, base: str, without: list[str]) -> str:
    """The id of the tree that the change would give if it left these paths as the merge base has them."""
    from ..git.mixing import mixed_tree

    return mixed_tree(project, base, without)


@REGISTRY.function("is_ignored(path: str) -> bool", project=True)
def is_ignored(project: Project, path: str) -> bool:
    """Whether git ignores a path, which need not exist. False for a tracked file, and outside a repository."""
    try:
        asked = os.fsencode(f"./{normalise(path)}\0")
        return Git(project.root).run("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)).status == 0
    except InputMissing:
        return False


def _entry(difference: Difference, repository: Repository) -> dict[str, Any]:
    # Globs read `\` as `/`, so a file named `docs\x` would pass for one inside `docs/`.
    if "\\" in difference.edit.path:
        raise EvaluationError(
            f"the name {quoted(difference.edit.path)} reads as a path to another folder; rename the file"
        )
    edit, added, removed = difference
    return {"path": repository.relative(edit.path), "status": edit.status, "added": added, "removed": removed}
