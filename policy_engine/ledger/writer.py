"""Appending to the ledger."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ..git.command import Git
from ..git.repository import repository_of
from ..model.errors import EvaluationError, InputInvalid
from ..model.times import time_text
from ..project.files import Project
from .chain import heads_of
from .entries import Entry, decoded, signed_entry, verified
from .filing import Filing
from .signing.keys import SigningKey
from .storage.store import Store


class Writer:
    def __init__(self, project: Project, key: SigningKey | None) -> None:
        self.store = Store(repository_of(project))
        self._key = key
        self._project = repository_of(project).prefix
        self._author = git_email(project)

    def append(self, kind: str, filing: Filing, fields: dict[str, Any]) -> Entry:
        """Once this returns, the record is on disk."""
        with self.store.locked():
            entry = self.entry(kind, filing, fields, heads_of(self.about(filing.subject)))
            self.store.add([(entry.line, entry.keys)])
        return entry

    def entry(self, kind: str, filing: Filing, fields: dict[str, Any], previous: list[str]) -> Entry:
        """Make a record, without filing it."""
        body = {"kind": kind, "time": time_text(datetime.now(UTC)), "author": self._author, "previous": previous}
        # A repository's projects share their trees, so a signature must say which of them it is for.
        body |= {"project": self._project} if self._project else {}
        try:
            return signed_entry(body | filing._asdict() | fields, self._key)
        except InputInvalid as fault:
            raise EvaluationError(f"this cannot be recorded: {fault}") from None

    def about(self, subject: str) -> dict[str, Entry]:
        """Give the records that a new one of this subject can follow."""
        entries = {}
        for line in (line for lines in self.store.read([subject]).values() for line in lines):
            with suppress(InputInvalid):
                if (entry := verified(decoded(line))).subject == subject and entry.is_understood:
                    entries[entry.id] = entry
        return entries


def git_email(project: Project) -> str | None:
    """The address that a commit made now would have as its author's."""
    return as_text(os.environ.get("GIT_AUTHOR_EMAIL", "")) or configured_email(project)


def configured_email(project: Project) -> str | None:
    return as_text(Git(project.root).text("config", "user.email", ok=(0, 1))) or None


def as_text(word: str) -> str:
    """Spell out the bytes of an argument that are not UTF-8, which JSON cannot hold."""
    return os.fsencode(word).decode(errors="backslashreplace")
