"""Gives a copy of a project what the work tree has and git does not track: dependencies, builds and submodules.

They are copied, not linked, since a check may write to them or install into them.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from ..git.command import Git, quoted
from ..git.index import GITLINK, list_entries
from ..git.repository import Repository
from ..model.diagnostics import warn
from ..system.scratch import scratch_folder
from .worktrees import PACKAGES, Worktrees

# What a runner makes again for itself. Taken from the work tree, it would be stale.
_REMADE = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".gradle", "target", ".policy"}
_PACKAGE_CACHES = {".cache", ".vite", ".vite-temp", ".vitest"}
# An installer writes the project's folder, or the environment's, into these.
_HOLDS_A_FOLDER = re.compile(r"/\.?bin/[^/]+$|/site-packages/(?:__editable__[^/]*|[^/]*\.(?:pth|egg-link))$")
_MOST_SCRIPT_BYTES = 1 << 20
MOST_COPIED_BYTES = 2 << 30
MOST_FILES = 300_000


def moved(text: str, original: str, top: str) -> str:
    """Give the text with each mention of the folder `original` turned into `top`."""
    return re.sub(rf"(?<![\w/.]){re.escape(original)}(?![^/:\s'\"])", lambda _: top, text)


class Supply:
    """`top` is a checkout of some tree of the repository."""

    def __init__(self, repository: Repository, top: str) -> None:
        self._original, self._top = os.path.realpath(repository.top), top
        listed = repository.git.text("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        self._ignored = [path.removesuffix("/") for path in listed.split("\0")[:-1]]
        self._worktrees = Worktrees(repository)
        packages = self._worktrees.packages().items()
        self._borrowed = {path: place for path, place in packages if place != os.path.join(self._original, path)}
        self._ignored = [*self._borrowed, *(path for path in self._ignored if path not in self._borrowed)]

    def fill(self) -> None:
        """Raises OSError."""
        modules = [each for each in list_entries(Git(self._top)) if each.mode == GITLINK]
        for each in modules:
            self._check_out_module(os.fsdecode(each.path), each.id.decode())
        for link in filter(os.path.islink, (os.path.join(self._top, path) for path in self._borrowed)):
            if os.path.realpath(os.path.dirname(link)) == os.path.dirname(link):
                os.unlink(link)
        wanted = [*self._ignored, *(os.fsdecode(each.path) for each in modules)]
        self._copy([found for path in wanted if self._make_room(path) for found in self._listed(path)])
        # A pattern for a folder does not cover a link that stands in for it.
        with open(os.path.join(self._top, ".git", "info", "exclude"), "ab") as file:
            file.writelines(b"\n/" + re.sub(rb"([][*?\\ ])", rb"\\\1", os.fsencode(path)) for path in self._ignored)

    def _source(self, path: str) -> str:
        """Give where a path of the copy is taken from."""
        folder, name, inside = path.partition(PACKAGES)
        place = self._borrowed.get(folder + name) if inside[:1] in ("", "/") else None
        return place + inside if place else os.path.join(self._original, path)

    def _check_out_module(self, path: str, commit: str) -> None:
        """The work tree's files serve, unless the tree wants another commit of the submodule."""
        git = Git(os.path.join(self._original, path))
        if not os.path.exists(os.path.join(git.folder, ".git")) or git.commit_id("HEAD") == commit:
            return
        if git.commit_id(commit) is None:
            warn(f"the submodule {quoted(path)} lacks the commit {commit[:12]}, so the copy has it as it stands")
            return
        with scratch_folder(outside=self._original) as scratch:
            git = git._replace(variables=(("GIT_INDEX_FILE", os.path.join(scratch, "index")),))
            git.run("read-tree", commit)
            git.run("checkout-index", "--all", f"--prefix={os.path.join(self._top, path, '')}")

    def _make_room(self, path: str) -> bool:
        """Say whether the copy lacks this path and can be given it."""
        source, target = self._source(path), os.path.join(self._top, path)
        parent = os.path.dirname(target)
        # The tree may have a symlink where the work tree has a folder, and nothing may be written through it.
        if _REMADE.intersection(path.split("/")) or os.path.realpath(parent) != parent or not os.path.lexists(source):
            return False
        if os.path.isdir(target) and not os.path.islink(target) and not os.listdir(target):
            os.rmdir(target)
        os.makedirs(parent, exist_ok=True)
        return not os.path.lexists(target)

    def _listed(self, path: str) -> list[str]:
        found = list(islice(self._walk(path, is_installed=False), MOST_FILES + 1))
        if len(found) <= MOST_FILES:
            return found
        warn(f"{quoted(path)} has too many files to copy, so the copy shares it with the work tree")
        os.symlink(self._source(path), os.path.join(self._top, path))
        return []

    def _walk(self, path: str, *, is_installed: bool) -> Iterator[str]:
        """Give a path and all below it, each folder first. Only an environment's compiled files are worth keeping."""
        if (source := self._source(path)) in self._worktrees.all:
            return
        yield path
        if os.path.islink(source) or not os.path.isdir(source) or not os.access(source, os.R_OK | os.X_OK):
            return
        names = set(os.listdir(source)) - {".git"}  # A submodule's would lead back to the original.
        is_installed = is_installed or not names.isdisjoint(("pyvenv.cfg", "conda-meta"))
        names -= _PACKAGE_CACHES if os.path.basename(path) == PACKAGES else set()
        for name in names if is_installed else names - {"__pycache__"}:
            yield from self._walk(f"{path}/{name}", is_installed=is_installed)

    def _copy(self, paths: Sequence[str]) -> None:
        """The smallest files come first, so that only the largest can be past the limit. A socket is left out."""
        files = []
        for path in dict.fromkeys(paths):
            source, target = self._source(path), os.path.join(self._top, path)
            if os.path.islink(source):
                os.symlink(self._link_of(source), target)
            elif os.path.isdir(source):
                os.makedirs(target, exist_ok=True)
            elif os.path.isfile(source) and os.access(source, os.R_OK):
                files.append((os.path.getsize(source), source, target))
        files.sort()
        room = min(MOST_COPIED_BYTES, shutil.disk_usage(self._top).free // 2)
        fitting = sum(total <= room for total in accumulate(size for size, _, _ in files))
        for size, source, target in files[:fitting]:
            shutil.copy2(source, target)
            if size <= _MOST_SCRIPT_BYTES and _HOLDS_A_FOLDER.search(target):
                self._point_at_the_copy(target)
        for _, source, target in files[fitting:]:
            os.symlink(source, target)
        if shared := files[fitting:]:
            largest = quoted(os.path.relpath(shared[-1][1], self._original))
            warn(f"the copy has no room for the largest ignored files, such as {largest}, and shares them")

    def _link_of(self, link: str) -> str:
        """One that leads into the project, as a workspace's does, leads into the copy."""
        aim = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        for location in (aim, os.path.realpath(aim)):
            for path, place in self._borrowed.items():
                if f"{location}/".startswith(f"{place}/"):
                    return os.path.join(self._top, path) + location[len(place) :]
            holder = self._worktrees.holder_of(location)
            is_workspace = f"/{PACKAGES}/" in link and f"/{PACKAGES}/" not in location
            if holder and (holder == self._original or is_workspace):
                return os.path.join(self._top, os.path.relpath(location, holder))
        return aim

    def _point_at_the_copy(self, file: str) -> None:
        with open(file, "rb") as opened:
            text = os.fsdecode(opened.read())
        if "\0" not in text and (pointed := moved(text, self._original, self._top)) != text:
            os.chmod(file, os.stat(file).st_mode | 0o200)
            with open(file, "wb") as opened:
                opened.write(os.fsencode(pointed))
