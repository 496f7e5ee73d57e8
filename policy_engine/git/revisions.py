"""A file as a git revision has it."""

import os

from ..model.errors import EvaluationError, InputMissing
from ..model.limits import require_size
from ..project.files import Project
from ..project.paths import normalise
from .command import Git, quoted
from .committed import commit_named
from .repository import find_repository

_NOT_FILES = {"040000": "a directory", "120000": "a symlink", "160000": "a submodule"}


def read_at_revision(project: Project, path: str, rev: str) -> bytes:
    """Give a file's bytes as committed. Only a file that the revision is known to lack raises InputMissing."""
    root = project.root
    path = normalise(path)
    if "\0" in path:
        raise EvaluationError("a path cannot hold a NUL character")
    name = f"{quoted(path)} at {quoted(rev)}"
    if path == ".":
        raise EvaluationError(f"{name} is a directory, not a regular file", path)
    try:
        repository = find_repository(root)
    except InputMissing as error:
        raise EvaluationError(f"cannot read {name}: {error}", path) from None
    git = repository.git
    commit = commit_named(project, git, rev)
    if commit is None:
        raise EvaluationError(f"the revision {quoted(rev)} does not name a commit; fetch it, or correct it", path)

    entry = _entry(git, commit, repository.prefix + path)
    if entry is None:
        if obstacle := _link_above(git, commit, repository.prefix + path):
            raise EvaluationError(f"{name} is below {obstacle}", path)
        raise InputMissing(f"{quoted(path)} does not exist at {quoted(rev)}", path)
    mode, blob = entry
    if mode in _NOT_FILES:
        raise EvaluationError(f"{name} is {_NOT_FILES[mode]}, not a regular file", path)
    require_size(int(git.text("cat-file", "-s", blob)), name, path)
    return git.run("cat-file", "blob", blob).stdout


def _entry(git: Git, commit: str, path: str) -> tuple[str, str] | None:
    """Give the mode and id at a path from the repository's top."""
    fields = git.text("ls-tree", "-z", commit, "--", path).partition("\t")[0].split()
    return (fields[0], fields[2]) if fields else None


def _link_above(git: Git, commit: str, path: str) -> str | None:
    """Say whether the path leads through a symlink or a submodule, where the file may well exist."""
    while path := os.path.dirname(path):
        if entry := _entry(git, commit, path):
            return _NOT_FILES[entry[0]] if entry[0] in ("120000", "160000") else None
    return None
