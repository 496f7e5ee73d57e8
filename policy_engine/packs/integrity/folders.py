"""What the base's listing tells: which folders are the product's, and whether a known runner has anything to run."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ...project.files import Project
from ...project.registry import Registry
from .globs import among

if TYPE_CHECKING:
    from ...git.changes.contents import Contents

REGISTRY = Registry()

_PYTHON_IMPORT = r"\s*(?:from\s+(\.*)([\w.]*)\s+)?import\s+([^#]*)"
_SCRIPT_IMPORT = r"""\b(?:from|import|require)\s*\(?\s*["'](?:(\.[^"']*)|[@~#]/([^"']*))["']"""
_JVM_BUILD = r"(^|/)pom\.xml$|\.gradle(\.kts)?$"
_GO_IMPORT = r'\s*(?:import\s+)?(?:[\w.]+\s+)?"([^"]+)"\s*(?://.*)?$'


@REGISTRY.reader(
    "integrity_folders(base: str, folders: list[str], tests: list[str])"
    " -> list[{folder: str, imported: bool, holds: list[str], beside: list[str]}]"
)
def read_folders(project: Project, base: str, folders: list[str], tests: list[str]) -> list[dict[str, Any]]:
    """Whether code outside `tests` imports each folder, and the names of the files in it and beside it.
    That is as the base has it, so a change cannot choose. Only a new folder is as the change has it.
    """
    from ...git.changes.contents import contents_of

    if not folders:
        return []
    contents = contents_of(project, base)
    old, new = contents.paths(contents.old_tree), contents.paths(contents.new_tree)
    found = []
    for folder in folders:
        is_old = any(path.startswith(folder + "/") for path in old)
        tree, paths = (contents.old_tree, old) if is_old else (contents.new_tree, new)
        imported = _is_imported(contents, tree, folder, among(tests))
        holds, beside = (_names_in(each, paths) for each in (folder, posixpath.dirname(folder)))
        found.append({"folder": folder, "imported": imported, "holds": holds, "beside": beside})
    return found


@REGISTRY.reader("integrity_runnable(base: str) -> bool")
def read_runnable(project: Project, base: str) -> bool:
    """Whether the base has a file, in the project or beside it, that a known runner could take tests from."""
    from ...formats.code import language_of
    from ...git.changes.contents import contents_of

    contents = contents_of(project, base)
    listed = contents.git.text("ls-tree", "-r", "-z", "--name-only", "--full-tree", contents.old_tree)
    return any(language_of(path) or re.search(_JVM_BUILD, path) for path in listed.split("\0"))


def _names_in(folder: str, paths: list[str]) -> list[str]:
    return [name for parent, name in map(posixpath.split, paths) if parent == folder]


def _is_imported(contents: "Contents", tree: str, folder: str, is_test: Callable[[str], bool]) -> bool:
    """An import that is not relative may start from any folder, so it is known by its last two names."""
    ending = "/" + "/".join(folder.split("/")[-2:]) + "/"
    return any(
        ending in f"/{target}/" if is_absolute else f"{target}/".startswith(folder + "/")
        for path, line in contents.lines_with(tree, posixpath.basename(folder))
        if not is_test(path)
        for target, is_absolute in _targets(path, line)
    )


def _targets(path: str, line: str) -> Iterator[tuple[str, bool]]:
    """Give what a line imports, as a path, and whether that is as the line spells it and not from the root."""
    from ...formats.code import language_of

    here, language = posixpath.dirname(path), language_of(path)
    if language == "python" and (found := re.match(_PYTHON_IMPORT, line)):
        dots, module, names = found.groups("")
        start = posixpath.join(here, *[".."] * (len(dots) - 1)) if dots else ""
        for name in re.findall(r"[\w.]+", names) or [""]:
            yield posixpath.normpath(posixpath.join(start, *module.split("."), *name.split("."))), not dots
    elif language == "go" and (found := re.match(_GO_IMPORT, line)):
        yield found[1], True
    elif language in ("javascript", "typescript"):
        for relative, aliased in re.findall(_SCRIPT_IMPORT, line):
            yield (posixpath.normpath(posixpath.join(here, relative)), False) if relative else (f"src/{aliased}", True)
