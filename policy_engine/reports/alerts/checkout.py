"""Paths as a code host knows them: from the top of the repository, with symlinks resolved."""

import os
from functools import cached_property


class Checkout:
    """The work tree that holds a folder. Outside any repository, the folder stands in for its top."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.realpath(folder)
        self._top = _top_of(self._folder) or self._folder
        self._known: dict[str, str | None] = {}

    @property
    def prefix(self) -> str:
        """From the top to the folder: empty, or ending in `/`."""
        return self._from_top(os.path.join(self._folder, ""))

    def file(self, path: str | None) -> str | None:
        """Give the path from the top for one from the folder, if it names a file that the host can show."""
        if path is None or "\0" in path:
            return None
        if path not in self._known:
            self._known[path] = self._find(path)
        return self._known[path]

    @cached_property
    def any_file(self) -> str:
        """Where to put what belongs to no file, since a code host hides a result that has no location."""
        for folder, folders, names in os.walk(self._folder):
            folders[:] = sorted(name for name in folders if name != ".git")
            for name in sorted(names, key=lambda name: (not name.startswith("README"), name.startswith("."), name)):
                if found := self.file(os.path.join(folder, name)):
                    return found
        return self.prefix or "."

    def _find(self, path: str) -> str | None:
        location = os.path.join(self._folder, path)
        if not os.path.isfile(location):
            return None
        real = os.path.realpath(location)
        if not real.startswith(os.path.join(self._top, "")):
            return None
        inside = self._from_top(real)
        return None if ".git" in inside.split("/") else inside

    def _from_top(self, real: str) -> str:
        return real.removeprefix(os.path.join(self._top, "")).replace(os.sep, "/")


def _top_of(folder: str) -> str | None:
    # Git itself would refuse a checkout that another user owns, as is usual in a CI container.
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder, below = os.path.split(folder)
        if not below:
            return None
    return folder
