"""What the readers of tools' reports share: finding the reports, pointing into them, and the paths that they name."""

import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ...formats.text import decode
from ...model.errors import EvaluationError, InputMissing
from ...model.sites import KeyPath
from ...model.wording import quoted
from ...project.documents import LineFinder
from ...project.files import Project
from ..files import read_matches

Record = dict[str, Any]


class Report(NamedTuple):
    name: str
    text: str

    def place(self, project: Project, records: list[Record], lines: LineFinder) -> None:
        """`lines` is asked only about whole records, since their fields are not spelt so in the report."""

        def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
            found = lines({path[:1] for path in paths if path})
            return {path: found[path[:1]] for path in paths if path[:1] in found}

        project.place(records, self.name, content=project.read(self.name), lines=find_lines, pointers=False)


def reports(project: Project, glob: str) -> Iterator[Report]:
    return (Report(name, decode(content, name)) for name, content in read_matches(project, glob))


def known_lines(lines: list[int]) -> LineFinder:
    return lambda paths: {path: lines[int(path[0])] for path in paths}


class SourcePaths:
    """Turns the paths that a tool wrote into the project's own, where they lie inside it."""

    def __init__(self, project: Project, root: str | None) -> None:
        if root is not None and not _is_absolute(_spelling(root)):
            raise EvaluationError(f"`root=` is the absolute path at which the tool saw the project, not {quoted(root)}")
        roots = [] if root is None else [root]
        # A policy's test has files, but no root.
        with suppress(InputMissing):
            roots.append(project.root)
        self._prefixes = [_spelling(each).rstrip("/") + "/" for each in roots]

    def of(self, written: str) -> str:
        path = _spelling(written)
        return next((path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix)), path)


def is_inside(path: str) -> bool:
    return not (_is_absolute(path) or path.partition("/")[0] == "..")


def require_some_inside(paths: list[str], report: str) -> None:
    """A report from another folder names no file as the project does, so a rule that joins on paths would see none."""
    if paths and not any(map(is_inside, paths)):
        cure = "pass `root=` with the path at which the tool saw the project"
        raise EvaluationError(f"every file in `{report}` is outside the project, as {quoted(paths[0])}; {cure}", report)


def _spelling(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    drive = path.removeprefix("/")
    return drive[0].upper() + drive[1:] if drive[1:3] == ":/" else path


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or path.partition("/")[0].endswith(":")
