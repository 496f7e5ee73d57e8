"""Appending to the ledger."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from ..git.command import Git
from ..model.errors import EvaluationError, InputInvalid, InputMissing
from ..model.limits import require_size
from ..model.times import time_text
from ..project.files import Project
from ..system import storage
from ..system.installation import LEDGER
from ..system.reading import read_regular_file
from .chain import heads_of
from .entries import Entry, is_torn, line_of, parse_line, read_entries
from .folder import FOLDER, locked_folder
from .keys import SigningKey


class Writer:
    """Refuses a broken ledger: a record that followed a bad one would make it impossible to take out."""

    def __init__(self, project: Project, key: SigningKey | None) -> None:
        self._project = project
        self._key = key
        self._author = git_email(project)
        self._verified: dict[bytes, Entry] = {}
        self._is_locked = False
        # Most of the work of reading is done here, before anyone has to wait for it.
        self.entries()

    def entries(self) -> dict[str, Entry]:
        return read_entries(self._content(), self._verified)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, for a caller whose record depends on what it has just read."""
        if self._is_locked:
            yield
            return
        with locked_folder(self._project):
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    def append(self, kind: str, tree: str, fields: dict[str, Any]) -> Entry:
        """Once this returns, the record is on disk."""
        with self.locked():
            content = self._content()
            heads = heads_of(read_entries(content, self._verified))
            body = {"kind": kind, "time": time_text(datetime.now(UTC)), "tree": tree, "previous": heads}
            line = line_of(body | {"author": self._author} | fields, self._key)
            last = content.rpartition(b"\n")[2]
            if is_torn(last):
                content, last = content[: len(content) - len(last)], b""
            addition = b"\n" * bool(last) + line + b"\n"
            require_size(len(content) + len(addition), f"with this record, `{LEDGER}`", None)
            try:
                entry = parse_line(line, content.count(b"\n") + addition.count(b"\n"))
            except InputInvalid as fault:
                raise EvaluationError(f"this cannot be recorded: {fault}") from None
            with storage.reporting(LEDGER):
                storage.append_at(self._location(), len(content), addition)
            return entry

    def _location(self) -> str:
        location = os.path.join(self._project.resolve(FOLDER), os.path.basename(LEDGER))
        if os.path.join(self._project.root, LEDGER) != os.path.realpath(location):
            raise EvaluationError(f"`{LEDGER}` is reached through a symlink, so writing to it would change the tree")
        return location

    def _content(self) -> bytes:
        try:
            return read_regular_file(self._location(), LEDGER)
        except InputMissing:
            return b""


def git_email(project: Project) -> str | None:
    """The address that a commit made now would have as its author's."""
    configured = os.environ.get("GIT_AUTHOR_EMAIL") or Git(project.root).text("config", "user.email", ok=(0, 1))
    return as_text(configured) or None


def as_text(word: str) -> str:
    """Spell out the bytes of an argument that are not UTF-8, which JSON cannot hold."""
    return os.fsencode(word).decode(errors="backslashreplace")
