"""Looks up and walks the paths that Apex's files name. Any text may stand there, so a bad path is an answer."""

import os
import posixpath
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...model.errors import EvaluationError, InputMissing
from ...project.files import Project
from ...project.paths import normalise


class Found(NamedTuple):
    path: str
    kind: str


class Entry(NamedTuple):
    path: str
    kind: str
    sha256: str | None = None


def find(project: Project, written: str) -> Found:
    """Go by the listings, so that the answer is the same on a file system that ignores case."""
    if not written:
        return Found(written, "missing")
    project.memory.meter.for_path(written)
    try:
        normalise(written)
        wanted = posixpath.normpath(written.replace(os.sep, "/"))
        path = _as_listed(project, wanted)
        kind = "missing" if path is None else _kind(project, path)
    except EvaluationError:
        _require_steps(project)
        return Found(written, "unreachable")
    if path is None or kind == "missing":
        return Found(wanted, "missing")
    return Found(path, kind if path == wanted else "miscased")


def text(project: Project, written: str) -> str | None:
    found = find(project, written)
    try:
        content = project.read(found.path) if found.kind == "file" else None
    except EvaluationError:
        _require_steps(project)
        return None
    project.memory.meter.charge(len(content or b"") // 16)
    return None if content is None else content.decode("utf-8-sig", "replace")


def walk(project: Project, written: str, skip: Collection[str], limit: int) -> Iterator[Entry]:
    found = find(project, written)
    if found.kind == "unreachable":
        yield Entry(written, "unreachable")
    # Where the file system ignores case, Apex hashes a miscased path too.
    elif found.kind != "missing" and (found.kind != "miscased" or project.kind(written) != "missing"):
        pending: list[tuple[str, str, tuple[str, ...]]] = [(written, found.path, ())]
        while pending:
            label, path, above = pending.pop()
            project.memory.meter.for_path(path)
            try:
                entry = _entry(project, label, path, skip, limit)
                if entry.kind == "directory":
                    inside = (*above, _unvisited(project, path, above))
                    pending += [(child, child, inside) for child in reversed(_children(project, path))]
            except EvaluationError:
                _require_steps(project)
                entry = Entry(label.encode(errors="replace").decode(), "unreachable")
            yield entry


def _require_steps(project: Project) -> None:
    """The end of the steps must not pass for a path that cannot be read."""
    project.memory.meter.charge(1)


def _as_listed(project: Project, wanted: str) -> str | None:
    if wanted == ".":
        return wanted
    path = ""
    for part in wanted.split("/"):
        try:
            names = project.names(path or ".")
        except InputMissing:
            return None
        name = part if part in names else next((name for name in names if name.lower() == part.lower()), None)
        if name is None:
            return None
        path = posixpath.join(path, name)
    return path


def _kind(project: Project, path: str) -> str:
    # The project would take a backslash for a separator, and a name that is not UTF-8 cannot be hashed as text.
    if "\\" in path or path.encode(errors="replace").decode() != path:
        raise EvaluationError("the name cannot be told from another")
    kind = project.kind(path, follow=True)
    return "missing" if kind == "symlink" else kind  # Only a loop is still a symlink once it is followed.


def _entry(project: Project, label: str, path: str, skip: Collection[str], limit: int) -> Entry:
    kind = _kind(project, path)
    if kind == "file":
        return Entry(label, "too-large") if project.size(path) > limit else Entry(label, kind, project.sha256(path))
    if kind == "directory":
        return Entry(label, "skipped" if posixpath.basename(path) in skip else kind)
    return Entry(label, "other")


def _unvisited(project: Project, path: str, above: tuple[str, ...]) -> str:
    """Give a directory's real path, unless a symlink has led back to one that is being walked."""
    try:
        real = project.resolve(path)
    except InputMissing:  # A test's files have no root, and no symlinks.
        return path
    if real in above:
        raise EvaluationError("a symlink leads back to a directory above it")
    return real


def _children(project: Project, path: str) -> list[str]:
    """In JavaScript's order, which is by UTF-16 code unit."""
    names = sorted(project.names(path), key=lambda name: name.encode("utf-16-be", "surrogatepass"))
    return [posixpath.normpath(posixpath.join(path, name)) for name in names]
