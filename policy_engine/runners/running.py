"""Runs one check in the work tree, and finds out whether the files stayed as they were meanwhile."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..git.diff import edits
from ..git.index import Entry, list_entries
from ..git.repository import Repository, repository_of
from ..git.snapshot import snapshot_of, tree_now
from ..model.diagnostics import warn
from ..model.errors import EvaluationError
from ..project.files import Project
from ..system.installation import KEY_VARIABLE
from ..system.processes import Ending, run_command
from ..system.reading import stamp_of
from .redirecting import redirection
from .results.collecting import collecting
from .results.coverage import Coverage, CoverageReports
from .results.outcomes import Results
from .results.secrets import without_secrets_of

# Git writes this whenever it moves the work tree about for a stash, a reset, a merge or a rebase.
_LAST_MOVE = "ORIG_HEAD"
# A git hook inherits these. With them, a test's git would write to the user's repository, wherever it starts.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class Job(NamedTuple):
    argv: Sequence[str]
    stdout: int  # the descriptor that gets the command's standard output
    timeout: float | None = None
    junit: Sequence[str] = ()  # globs of the reports that it writes
    environment: Mapping[str, str] = {}  # to set beside this process's own
    coverage: str | None = None  # a glob of the coverage reports that it writes
    public: str = ""  # the texts that the command may have come from, and that are no secret


class Result(NamedTuple):
    ending: Ending
    tree: str
    tree_after: str | None
    touched: str | None  # a file that was written during the run, even if it was then put back
    results: Results = Results(None, [])
    coverage: Coverage | None = None


def run_in_work_tree(root: str, job: Job, caught: list[int], *, watches_all: bool) -> Result:
    """Run a command on the files as they stand. Raises OSError if it cannot be started.

    A file that is swapped out and back leaves the tree as it was, so files are watched too: the uncommitted ones, or
    with `watches_all` every one. Some commands write a committed file again, with the same content.
    """
    project = Project(root)
    repository, work = repository_of(project), snapshot_of(project)
    entries = list_entries(work.git)
    if watches_all or repository.git.commit_id("HEAD") is None:
        paths = [os.fsdecode(each.path) for each in entries]
    else:
        paths = [each.path for each in edits(work.git, "HEAD", work.tree)]
    project.memory.release()
    watched = {os.path.join(repository.top, path): repository.relative(path) for path in paths}
    moved = os.path.join(os.path.dirname(repository.index_file), _LAST_MOVE)
    watch = Watch(watched | {moved: f".git/{_LAST_MOVE}"})
    ending, results, coverage = start(root, in_place(repository, job), caught)
    try:
        after: str | None = tree_now(root)
        touched = next(iter(watch.touched()), None) if after == work.tree else _differing(root, entries)
    except EvaluationError as error:
        # This must not keep a failure out of the ledger. A run with no tree after it is no pass.
        warn(str(error))
        after = touched = None
    return Result(ending, work.tree, after, touched, results, coverage)


def _differing(root: str, entries: list[Entry]) -> str | None:
    """Name a file in which the work tree differs from these entries."""
    project = Project(root)
    changed = set(entries).symmetric_difference(list_entries(snapshot_of(project).git))
    paths = [repository_of(project).relative(os.fsdecode(each.path)) for each in changed]
    project.memory.release()
    return min(paths, default=None)


def in_place(repository: Repository, job: Job) -> Job:
    """Set a job up to run in the repository's own work tree."""
    variables = redirection(repository, repository.top, {**os.environ, **job.environment})
    return job._replace(environment={**job.environment, **variables})


def start(root: str, job: Job, caught: list[int]) -> tuple[Ending, Results, Coverage | None]:
    # A secret is often mapped from another variable, which holds the same text.
    secret = os.environ.get(KEY_VARIABLE, "").strip()
    given = {**os.environ, **job.environment, "PWD": root}
    withheld = (KEY_VARIABLE, *_OF_A_HOOK)
    environment = {
        name: value for name, value in given.items() if name not in withheld and not (secret and secret in value)
    }
    reports = CoverageReports(root, job.coverage) if job.coverage else None
    with collecting(job.argv, root, environment, job.junit) as collector:
        ending = run_command(job.argv, root, collector.environment, job.timeout, caught, job.stdout, collector.hear)
        results = collector.results()
    output = os.fsencode(without_secrets_of(environment, os.fsdecode(ending.output)))
    return ending._replace(output=output), results, reports.measured() if reports else None


class Watch:
    """Files as they are now. `names` gives, by its location, what each is called."""

    def __init__(self, names: dict[str, str]) -> None:
        self._before = [(location, name, stamp_of(location)) for location, name in names.items()]

    def absent(self) -> Iterable[str]:
        return (name for location, name, stamp in self._before if stamp is None and not os.path.lexists(location))

    def touched(self) -> Iterable[str]:
        """Name the files that have been written since."""
        return (name for location, name, stamp in self._before if stamp_of(location) != stamp)
