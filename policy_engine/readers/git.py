"""The `git(base)` reader: what the work changes, and the tree that evidence is about."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ..model.errors import EvaluationError, InputMissing
from ..model.limits import Meter
from ..model.sites import KeyPath
from ..project.documents import LineFinder
from ..project.files import Project
from ..project.matching import matching_files
from ..project.paths import normalise
from ..project.registry import Registry

if TYPE_CHECKING:
    from ..git.diff import Difference
    from ..git.repository import Repository

REGISTRY = Registry()
_STEPS_TO_ASK_GIT = 12_000


@REGISTRY.reader(
    'git(base: str) -> {head: str, merge_base: str = "", branch: str?, authors: list[str], tree: str, '
    'changes: list[{path: str, status: "added"|"modified"|"deleted", added: int, removed: int}]}'
)
def read_git(project: Project, base: str) -> dict[str, Any]:
    """Everything that differs between the merge base with `base` and the work tree, untracked files included.
    `tree` is the id that a commit of the work tree would have. Both leave out ignored files and the ledger.
    """
    from ..git.changes.change import change_of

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
    from ..git.changes.mixing import mixed_tree

    return mixed_tree(project, base, without)


@REGISTRY.reader("git_edited(base: str, patterns: list[str], format: str) -> list[{path: str, value: any}]")
def read_edited(project: Project, base: str, patterns: list[str], format: str) -> list[dict[str, Any]]:
    """The files that match a glob and that the change adds or edits, each read as `file` would. It needs no diff."""
    from ..git.changes.edited import edited_among, remembered

    def parsed(path: str, meter: Meter) -> tuple[Any, LineFinder | None]:
        from ..formats.choosing import format_of
        from . import files

        return files.parsed(path, project.read(path), format_of(path, format), meter)

    def find() -> list[dict[str, Any]]:
        edited = edited_among(project, base, paths)
        return [{"path": path, "value": parsed(path, project.memory.meter)[0]} for path in edited]

    def lines(path: str, wanted: Collection[KeyPath]) -> Mapping[KeyPath, int]:
        return finder(wanted) if (finder := parsed(path, Meter())[1]) else {}

    paths = sorted({path for pattern in patterns for path in matching_files(project, pattern)})
    if not paths:
        return []
    # Starting git and loading a parser would take a third of a hook's time.
    files = remembered(project, base, paths, format, find) if project.memory.tool_call else find()
    for each in files:
        project.place(each["value"], each["path"], lines=partial(lines, each["path"]))
    return list(files)


@REGISTRY.reader("git_existed(base: str, paths: list[str]) -> list[str]")
def read_existed(project: Project, base: str, paths: list[str]) -> list[str]:
    """Those of the paths that are files in the merge base with `base`."""
    from ..git.listing import blobs_before

    normal = [normalise(path) for path in paths]
    blobs = blobs_before(project.root, base, normal) if paths else {}
    return [path for path, name in zip(paths, normal, strict=True) if name in blobs]


@REGISTRY.reader("git_ignored(paths: list[str]) -> list[str]")
def read_ignored(project: Project, paths: list[str]) -> list[str]:
    """Those of the paths that git ignores. They need not exist."""
    from ..git.listing import ignored_among

    normal = [normalise(path) for path in paths]
    ignored = ignored_among(project.root, normal)
    return [path for path, name in zip(paths, normal, strict=True) if name in ignored]


@REGISTRY.function("is_ignored(path: str) -> bool", project=True)
def is_ignored(project: Project, path: str) -> bool:
    """Whether git ignores a path, which need not exist. False for a tracked file, and outside a repository."""
    from ..git.listing import ignored_among

    path, call = normalise(path), project.memory.tool_call or {}

    def ask_git() -> bool:
        project.memory.meter.repeated(is_ignored, _STEPS_TO_ASK_GIT, free=32)
        return bool(ignored_among(project.root, [path]))

    try:
        # A rule that asks of one path of a tool call will ask of the others.
        asked = project.memory.once((is_ignored, "asked"), lambda: set(call.get("paths", ())))
        if path in asked:
            return path in project.memory.once(is_ignored, lambda: ignored_among(project.root, asked))
        return project.memory.once((ask_git.__name__, path), ask_git)
    except InputMissing:
        return False


def _entry(difference: "Difference", repository: "Repository") -> dict[str, Any]:
    # Globs read `\` as `/`, so a file named `docs\x` would pass for one inside `docs/`.
    if "\\" in difference.edit.path:
        from ..git.command import quoted

        raise EvaluationError(
            f"the name {quoted(difference.edit.path)} reads as a path to another folder; rename the file"
        )
    edit, added, removed = difference
    return {"path": repository.relative(edit.path), "status": edit.status, "added": added, "removed": removed}
