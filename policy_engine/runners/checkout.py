"""A work tree that holds one commit and nothing else, in which checks are run for `ci`."""

import os

from ..git.command import quoted
from ..git.committed import CommittedProject
from ..git.diff import Edit, edits
from ..git.repository import repository_of
from ..git.snapshot import snapshot_of
from ..model.errors import EvaluationError
from ..project.files import Project
from ..system.installation import LEDGER
from .copies import run_apart
from .running import Job, Result, Watch, in_place, start


class Checkout:
    """Refuses a work tree that differs from the commit. It may have ignored files, and empty new ones."""

    def __init__(self, project: CommittedProject, tree: str) -> None:
        self.files = Project(project.root)
        self._repository, self._commit, self._tree = repository_of(project), project.commit, tree
        top, work = self._repository.top, snapshot_of(self.files)
        paths = work.git.text("ls-tree", "-r", "-z", "--name-only", work.tree).split("\0")[:-1]
        folder = os.path.join(top, "")
        self._watch = Watch({folder + path: path for path in paths})
        for edit in self._edits(self.files):
            location = os.path.join(top, edit.path)
            # A redirection of this very command has made its file already.
            if edit.status != "added" or os.lstat(location).st_size:
                cure = "remove it, or have git ignore it" if edit.status == "added" else "commit or restore it"
                raise EvaluationError(
                    f"`ci` runs the commit at `HEAD`, and {quoted(edit.path)} differs from that; {cure}"
                )
        for path in self._watch.absent():
            raise EvaluationError(f"`ci` needs the whole commit, and this sparse checkout lacks {quoted(path)}")

    def run(self, job: Job, caught: list[int]) -> Result:
        """The command may add files, and must leave the commit's own as they are."""
        if result := run_apart(self.files.root, job, caught):
            return result._replace(tree=self._tree, tree_after=self._tree)
        ending, results, coverage = start(self.files.root, in_place(self._repository, job), caught)
        edited = self._edits(Project(self.files.root)) if any(self._watch.touched()) else []
        touched = next((self._repository.relative(each.path) for each in edited if each.status != "added"), None)
        return Result(ending, self._tree, self._tree, touched, results, coverage)

    def _edits(self, project: Project) -> list[Edit]:
        work = snapshot_of(project)
        found = edits(work.git, self._commit, work.tree)
        project.memory.release()
        return [each for each in found if each.path != self._repository.prefix + LEDGER]
