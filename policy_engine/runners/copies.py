"""Runs a check on another tree than the work tree's, in a temporary copy that has the work tree's dependencies."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..git.changes.mixing import Mix, check_out
from ..git.command import quoted
from ..git.repository import Repository, repository_of
from ..git.snapshot import snapshot_of
from ..model.diagnostics import warn
from ..model.errors import EvaluationError
from ..project.files import Project
from ..system.scratch import scratch_folder
from .redirecting import redirection
from .running import Job, Result, start
from .untracked import Supply, moved
from .worktrees import Worktrees

# How the names of the variables end that say where the project and its dependencies are.
_PLACES = ("PATH", "VIRTUAL_ENV", "_PREFIX", "_ENVIRONMENT", "_WORKSPACE", "_PROJECT_DIR")


def run_in_copy(project: Project, mix: Mix, tree: str, job: Job, caught: list[int]) -> Result:
    """`tree` is what the mix must come to. Raises OSError if the command cannot start."""
    repository = repository_of(project)
    with scratch_folder(outside=repository.top) as scratch:
        os.mkdir(top := os.path.join(os.path.realpath(scratch), os.path.basename(repository.top) or "project"))
        if check_out(project, mix, top) != tree:
            raise EvaluationError("the files changed while the checks ran; run them again")
        copy = Copy(repository, top)
        there = job._replace(argv=list(map(copy.moved, job.argv)), environment=copy.environment(job.environment))
        ending, results, coverage = start(os.path.normpath(os.path.join(copy.top, repository.prefix)), there, caught)
    project.memory.release()
    return Result(ending, tree, tree, None, results, coverage)


def run_apart(root: str, job: Job, caught: list[int]) -> Result | None:
    """Run a check of the work tree in a copy, if in place it would test the packages of another worktree.

    Jest, Vite and the bundlers each follow links in their own way, so only other links can lead them all elsewhere.
    """
    project = Project(root)
    if not (name := Worktrees(repository_of(project)).stray_package()):
        return None
    warn(f"the package {quoted(name)} leads to another worktree, so this runs in a copy; install it here")
    return run_in_copy(project, Mix("HEAD", frozenset()), snapshot_of(project).tree, job, caught)


class Copy:
    """A checkout at `top`, which is given what the repository's work tree has and git does not track."""

    def __init__(self, repository: Repository, top: str) -> None:
        self._original, self.top = os.path.realpath(repository.top), os.path.realpath(top)
        self._repository = repository
        try:
            Supply(repository, self.top).fill()
        except OSError as error:
            raise EvaluationError(f"cannot copy the project's ignored files: {error}") from None

    def moved(self, text: str) -> str:
        return moved(text, self._original, self.top)

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """`inherited` is the environment of the original, if that is a copy itself."""
        given = {**os.environ, **inherited}
        paths = {name: self.moved(value) for name, value in given.items() if name.endswith(_PLACES)}
        if _shares_cargo_builds(given):
            # Cargo goes by the files' times, so the work tree's next run would take the copy's build for its own.
            paths["CARGO_TARGET_DIR"] = os.path.join(self.top, "target")
        # Else uv would install the copy into an environment that lies outside the project.
        return paths | redirection(self._repository, self.top, given | paths) | {"UV_NO_SYNC": "1"}


def _shares_cargo_builds(variables: Mapping[str, str]) -> bool:
    settings = Path(variables.get("CARGO_HOME") or os.path.expanduser("~/.cargo"), "config.toml")
    is_set = not variables.keys().isdisjoint(("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"))
    return is_set or (os.path.isfile(settings) and b"target-dir" in settings.read_bytes())
