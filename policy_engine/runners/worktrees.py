"""Finds what a git worktree takes from the repository's other worktrees."""

import glob
import os
import re

from ..git.repository import Repository

PACKAGES = "node_modules"


class Worktrees:
    """All folders are real paths."""

    def __init__(self, repository: Repository) -> None:
        self.own, self._git = os.path.realpath(repository.top), repository.git
        has_others = os.path.isdir(os.path.join(repository.common, "worktrees"))
        listed = self._git.text("worktree", "list", "--porcelain") if has_others else ""
        self.all = {self.own, *map(os.path.realpath, re.findall(r"(?m)^worktree (.+)\n(?!bare$)", listed))}

    def holder_of(self, location: str) -> str | None:
        """Give the worktree that a path lies in. One may lie inside another."""
        return max((each for each in self.all if f"{location}/".startswith(f"{each}/")), key=len, default=None)

    def packages(self) -> dict[str, str]:
        """Give the folder in which Node finds what is installed, for each `node_modules` that a package may have.

        It may be a link, or lacking, in which case Node looks in the worktree that this one lies in.
        """
        if len(self.all) == 1:
            return {}
        outer = self.holder_of(os.path.dirname(self.own))
        manifests = (os.path.split(path) for path in self._git.text("ls-files", "-z").split("\0"))
        found = {}
        for path in (os.path.join(folder, PACKAGES) for folder, name in manifests if name == "package.json"):
            places = (os.path.join(top, path) for top in filter(None, (self.own, outer)))
            if place := next((each for each in places if any(glob.iglob("*", root_dir=each))), None):
                found[path] = os.path.realpath(place)
        return found

    def stray_package(self) -> str | None:
        """Name a package that Node would load from the source of another worktree."""
        for folder in self.packages().values():
            for name in (*glob.glob("*", root_dir=folder), *glob.glob("@*/*", root_dir=folder)):
                real = os.path.realpath(os.path.join(folder, name))
                holder = self.holder_of(real) or self.own
                if holder != self.own and PACKAGES not in os.path.relpath(real, holder).split(os.sep):
                    return name
        return None
