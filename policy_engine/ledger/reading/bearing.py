"""How an approval or a waiver bears on the work in hand."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from ...git.changes.change import change_of
from ...git.changes.history import Author
from ...git.committed import CommittedProject
from ...git.snapshot import snapshot_of
from ...model.errors import EvaluationError
from ...project.files import Project
from ..entries import Entry
from ..filing import change_key
from ..signing.trust import Trust
from ..writer import git_email
from .authorship import authors_of, may_be_author


class Bearing:
    """Without a `base`, a record is bound to its tree."""

    def __init__(self, project: Project, base: str | None, trust: Trust) -> None:
        self._project = project
        self._base = base
        self._change = None if base is None else change_of(project, base)
        self._trust = trust

    def of(self, entry: Entry, revoker: str | None) -> dict[str, Any]:
        """Give the fields `status`, `objection` and `by_author`."""
        status, objection = self._status(entry)
        if revoker is not None and status != "overtaken":
            status, objection = "revoked", f"{revoker} revoked it"
        # A squash by someone else takes a name off the commits, so the record keeps the authors that it was made for.
        earlier = [Author(*(each[name] for name in Author._fields)) for each in entry.body.get("authors") or ()]
        authors = [*self._authors, *earlier]
        by_author = may_be_author(self._trust, entry.body.get("key"), entry.body.get("author"), authors)
        return {"status": status, "objection": objection, "by_author": by_author}

    def _status(self, entry: Entry) -> tuple[str, str | None]:
        change, base, file = self._change, entry.body.get("base"), entry.body.get("file")
        if change is None or base is None:
            if entry.body["tree"] != snapshot_of(self._project).tree:
                return "stale", "it is of another tree"
            # It does not say which change it was given for, and this tree may have landed and been reverted.
            if change is not None and change.edits and change.restores_the_past:
                return "stale", "it is of a tree that may have been on the base before"
            return "current", None
        is_part = entry.subject.startswith("part ")
        paths = {change.repository.prefix + str(file)} if is_part else change.edits.keys()
        is_same, touched = entry.subject == change_key(change, file if is_part else None), change.touched_since(base)
        if touched and (is_same or is_part) and (both := sorted(touched & paths)):
            return "overtaken", f"the base has changed {change.repository.relative(both[0])} since"
        if not is_same and entry.body["tree"] == change.tree and base != change.history.base:
            return "stale", f"it was given against another base, {base[:12]}; fetch the base, and give it again"
        if not is_same:
            return "stale", f"{file if is_part else 'the change'} has been edited since"
        if touched is None:
            return "stale", f"it was made on the commit {base[:12]}, which the base does not have; fetch the base"
        return "current", None

    @cached_property
    def _authors(self) -> list[Author]:
        """Work that is not committed yet is taken to be by whoever would commit it."""
        project = self._project
        authors = authors_of(project, self._base)
        if isinstance(project, CommittedProject) or not (email := git_email(project)):
            return authors
        with suppress(EvaluationError):
            if not change_of(project, "HEAD").edits:
                return authors
        return [*authors, Author("", email, email)]
