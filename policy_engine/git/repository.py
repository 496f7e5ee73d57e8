"""Finds the repository that holds a folder."""

import os
import posixpath
from typing import NamedTuple

from ..model.errors import EvaluationError, InputMissing
from ..project.files import Project
from .command import Git, failure, quoted


class Repository(NamedTuple):
    top: str
    prefix: str  # From the top to the folder that was asked about: empty, or ending in `/`.
    index_file: str
    objects: str
    common: str  # The part of `.git` that all worktrees share.
    object_format: str

    @property
    def git(self) -> Git:
        """Git on the real index and objects, so only for commands that read history."""
        return Git(self.top)

    def relative(self, path: str) -> str:
        """Turn a path from the top into one from the folder that was asked about."""
        if path.startswith(self.prefix):
            return path.removeprefix(self.prefix)
        return posixpath.relpath("/" + path, "/" + self.prefix) + ("/" if path.endswith("/") else "")


def repository_of(project: Project) -> Repository:
    return project.memory.once(watching_repository, lambda: watching_repository(project.root))


def watching_repository(folder: str) -> Repository:
    """Give the repository that sees a folder's changes. One that ignores the folder would report none."""
    repository = find_repository(folder)
    path = repository.prefix.removesuffix("/")
    if path and repository.git.run("check-ignore", "--quiet", "--", "./" + path, ok=(0, 1)).status == 0:
        raise InputMissing(f"the enclosing git repository ignores {quoted(path)}; track it, or run `git init` in it")
    return repository


def find_repository(folder: str) -> Repository:
    """Give the repository whose work tree holds a folder. Raises InputMissing if there is none."""
    git = Git(folder)
    questions = (
        ["--show-toplevel"],
        ["--show-prefix"],
        ["--git-path", "index"],
        ["--git-path", "objects"],
        ["--git-common-dir"],
        ["--show-object-format"],
    )
    words = [word for question in questions for word in question]
    result = git.run("rev-parse", "--path-format=absolute", "--is-inside-work-tree", *words, ok=(0, 128))
    inside, *answers = os.fsdecode(result.stdout).removesuffix("\n").split("\n")
    if inside.startswith("--"):
        raise EvaluationError("this git is too old; install version 2.31 or later")
    if inside == "false" or b"not a git repository" in result.stderr:
        raise InputMissing("the project is not in a git repository's work tree; run `git init`, or check a clone")
    if result.status:
        raise failure("rev-parse", result.stderr)
    if len(answers) != len(questions):  # A folder's name holds a newline.
        answers = [git.text("rev-parse", "--path-format=absolute", *question) for question in questions]
    return Repository(*answers)


def usual_base(git: Git) -> str | None:
    """Name the main branch. A remote's comes first, since the agent can commit to a local one and so empty the diff."""
    remote = git.text("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD", ok=(0, 1, 128))
    names = filter(None, (remote, "origin/main", "origin/master", "main", "master"))
    return next((name for name in names if git.commit_id(name)), None)
