"""A project whose files are those of one commit, byte for byte, whatever the work tree holds."""

import os
import posixpath
from functools import cached_property, lru_cache

from ..model.errors import EvaluationError, InputMissing
from ..model.limits import require_size
from ..project.files import Project
from ..project.paths import normalise
from ..system.reading import kind_of, read_regular_file
from .command import Git
from .objects import object_sizes

_KINDS = {"040000": "directory", "160000": "directory", "120000": "symlink"}
_MOST_LINKS = 40


class CommittedProject(Project):
    def __init__(self, root: str | os.PathLike[str], commit: str, policy_commit: str | None) -> None:
        super().__init__(root, policy_commit)
        self.commit = commit

    def resolve(self, path: str) -> str:
        """For a reader that opens a file itself. It is refused a file that is not on disk as the commit has it."""
        inside = self._followed(normalise(path))
        location = os.path.normpath(os.path.join(self.root, inside))
        is_file = self.kind(inside) == "file"
        if is_file and not (
            kind_of(location, path) == "file" and read_regular_file(location, path) == self.read(inside)
        ):
            raise EvaluationError(f"`{path}` is not on disk as it was committed; restore it", normalise(path))
        return location

    def kind(self, path: str, *, follow: bool = False) -> str:
        folder, _, name = normalise(path).rpartition("/")
        inside = posixpath.normpath(posixpath.join(self._followed(folder or "."), name))
        entry = self._entries.get(self._followed(inside) if follow else inside)
        return "missing" if entry is None else _KINDS.get(entry[0], "file")

    def read(self, path: str) -> bytes:
        path = normalise(path)
        if path not in self.memory.contents:
            require_size(self.size(path), f"`{path}`", path)
            self.memory.contents[path] = self._blob(self._followed(path))
        return self.memory.contents[path]

    def size(self, path: str) -> int:
        path = normalise(path)
        if (kind := self.kind(path, follow=True)) == "missing":
            raise InputMissing(f"`{path}` does not exist in the commit", path)
        (size,) = object_sizes(Git(self.root), [self._entries[self._followed(path)][1]]) if kind == "file" else [None]
        if size is None:
            raise EvaluationError(f"`{path}` is not a regular file that this clone has", path)
        return size

    def names(self, folder: str) -> list[str]:
        if self.kind(folder, follow=True) != "directory":
            raise InputMissing(f"there is no directory `{folder}`", folder)
        return sorted(self._children.get(self._followed(normalise(folder)), ()))

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        return _entries_of(self.root, self.commit)

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for folder, _, name in (path.rpartition("/") for path in self._entries):
            if name not in ("", "."):
                children.setdefault(folder or ".", []).append(name)
        return children

    def _blob(self, path: str) -> bytes:
        return Git(self.root).run("cat-file", "blob", self._entries[path][1]).stdout

    def _followed(self, path: str) -> str:
        """Give the path that is left once every symlink on the way has been followed."""
        reached, pending, links = ".", path.split("/")[::-1], 0
        while pending:
            step = posixpath.normpath(posixpath.join(reached, pending.pop()))
            is_link = self._entries.get(step, ("",))[0] == "120000"
            target = os.fsdecode(self._blob(step)) if is_link else ""
            if step.partition("/")[0] == ".." or target.startswith("/") or (links := links + is_link) > _MOST_LINKS:
                raise EvaluationError(f"`{path}` leaves the project root, or loops, through a symlink", path)
            reached, pending = (reached, pending + target.split("/")[::-1]) if is_link else (step, pending)
        return reached


@lru_cache(maxsize=1)
def _entries_of(root: str, commit: str) -> dict[str, tuple[str, str]]:
    """The mode and the id of each path, from the root. `ci` judges one commit after each round of runs."""
    rows = Git(root).text("ls-tree", "-r", "-t", "-z", commit).split("\0")[:-1]
    entries = {path: (head[:6], head.split()[2]) for head, _, path in (row.partition("\t") for row in rows)}
    return entries | {".": ("040000", "")}


def commit_named(project: Project, git: Git, revision: str) -> str | None:
    """Give the commit that a revision names. Where a commit is judged, `HEAD` is that one."""
    return project.commit if revision == "HEAD" and isinstance(project, CommittedProject) else git.commit_id(revision)
