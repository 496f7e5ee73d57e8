"""The project as one check sees it: confined to its root, read once, never written."""

import os
from collections.abc import Mapping
from typing import Any

from ..model.digests import sha256_of
from ..model.errors import EvaluationError, InputMissing
from ..system.reading import kind_of, read_regular_file
from .documents import Document, LineFinder
from .memory import Memory
from .paths import normalise


class Project:
    """The project's files, as a reader or function sees them. All paths are relative to the project root."""

    def __init__(self, root: str | os.PathLike[str], policy_commit: str | None = None) -> None:
        self._given_root = root
        self._root: str | None = None
        self.memory = Memory(policy_commit)

    @property
    def root(self) -> str:
        """The root's real path. Under a policy's `test` there is none, and the input counts as missing."""
        if self._root is None:
            self._root = os.path.realpath(self._given_root)
        return self._root

    def resolve(self, path: str) -> str:
        """Give the real path, symlinks followed, and refuse one that ends up outside the root."""
        if "\0" in path:
            raise EvaluationError("a path cannot hold a NUL character")
        real = os.path.realpath(os.path.join(self.root, normalise(path)))
        if os.path.commonpath([self.root, real]) != self.root:
            raise EvaluationError(f"`{path}` leaves the project root through a symlink", normalise(path))
        return real

    def kind(self, path: str, *, follow: bool = False) -> str:
        """Say what is at a path: `file`, `directory`, `other`, `missing` or, unless it is followed, `symlink`."""
        path = normalise(path)
        if path not in self.memory.kinds:
            folder, _, name = path.rpartition("/")
            self.memory.kinds[path] = kind_of(os.path.join(self.resolve(folder or "."), name), path)
        if follow and self.memory.kinds[path] == "symlink":
            return kind_of(self.resolve(path), path)
        return self.memory.kinds[path]

    def read(self, path: str) -> bytes:
        """Give a regular file's bytes, the same ones each time. Raises InputMissing if there is no such file."""
        path = normalise(path)
        if path not in self.memory.contents:
            content = read_regular_file(location := self.resolve(path), path)
            # Symlinks can give one file any number of names.
            self.memory.meter.repeated(location, 4 * len(content))
            self.memory.contents[path] = content
        return self.memory.contents[path]

    def size(self, path: str) -> int:
        """Give a regular file's size in bytes, without reading it."""
        if self.kind(path, follow=True) != "file" or normalise(path) in self.memory.contents:
            return len(self.read(path))
        return self.memory.sizes.setdefault(normalise(path), os.path.getsize(self.resolve(path)))

    def sha256(self, path: str) -> str:
        """Give the SHA-256 of a regular file's bytes, in hex."""
        path = normalise(path)
        if path not in self.memory.digests:
            self.memory.digests[path] = sha256_of(self.read(path))
        return self.memory.digests[path]

    def names(self, folder: str) -> list[str]:
        """List a directory, sorted."""
        try:
            names = sorted(os.listdir(location := self.resolve(folder)))
        except (FileNotFoundError, NotADirectoryError):
            raise InputMissing(f"there is no directory `{folder}`", folder) from None
        except OSError as error:
            raise EvaluationError(f"cannot list `{folder}`: {error.strerror}", folder) from None
        self.memory.meter.repeated(location, 100 + 20 * folder.count("/") + 6 * len(names), free=32)
        return names

    def place(
        self,
        value: Any,
        file: str | None,
        *,
        content: bytes | None = None,
        lines: LineFinder | None = None,
        pointers: bool = True,
    ) -> None:
        """Say that a value came from a file, so that findings about it or its parts point there.

        `lines` is called only if a finding needs it. It gets key paths into the value and gives their line numbers.
        """
        self.memory.documents.append(Document(value, file, content, lines, pointers))

    def attest(self, record: Mapping[str, Any]) -> None:
        """Mark one record, at any depth, as attested. Only for a reader that has verified a trusted signature on it."""
        # Equal numbers and texts are often one object, so attesting one would attest them all.
        if not isinstance(record, Mapping | list):
            raise TypeError(f"`attest` takes a record, not a `{type(record).__name__}`")
        self.memory.attested[id(record)] = record


class FakeProject(Project):
    """The files that a `test` block gives, and nothing else."""

    def __init__(self, files: Mapping[str, str]) -> None:
        super().__init__("")
        self._files = {normalise(path): text.encode() for path, text in files.items()}

    @property
    def root(self) -> str:
        raise InputMissing("the test does not give it")

    def kind(self, path: str, *, follow: bool = False) -> str:
        if normalise(path) in self._files:
            return "file"
        return "directory" if normalise(path) == "." or self._below(path) else "missing"

    def read(self, path: str) -> bytes:
        path = normalise(path)
        if path not in self._files:
            raise InputMissing(f"`{path}` does not exist", path)
        return self.memory.contents.setdefault(path, self._files[path])

    def size(self, path: str) -> int:
        return len(self.read(path))

    def names(self, folder: str) -> list[str]:
        if self.kind(folder) != "directory":
            raise InputMissing(f"there is no directory `{folder}`", folder)
        return sorted({rest.partition("/")[0] for rest in self._below(folder)})

    def _below(self, folder: str) -> list[str]:
        prefix = "" if normalise(folder) == "." else normalise(folder) + "/"
        return [path.removeprefix(prefix) for path in self._files if path.startswith(prefix)]
