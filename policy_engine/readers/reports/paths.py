"""Which of the project's files a tool means by a path that it wrote."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property

from ...model.errors import EvaluationError, InputMissing
from ...model.limits import Pay, unpaid
from ...model.wording import quoted
from ...project.files import Project

# A tool is run in the folder that has one of these.
_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pubspec.yaml", "composer.json")
_NOT_SOURCE = ("node_modules", "site-packages", "__pycache__")


class SourcePaths:
    """Turns the paths that a tool wrote into the project's own, where they lie inside it."""

    def __init__(self, project: Project, root: str | None) -> None:
        if root is not None and not is_absolute(root):
            raise EvaluationError(f"`root=` is the absolute path at which the tool saw the project, not {quoted(root)}")
        self.project = project
        self.pay: Pay = unpaid  # that of the report which is being read
        self._listings: dict[str, set[str] | None] = {}
        roots = [] if root is None else [root]
        # A policy's test has files, but no root.
        with suppress(InputMissing):
            roots.append(project.root)
        self._prefixes = [_spelling(each).rstrip("/") + "/" for each in roots]

    def of(self, written: str, base: str = ".") -> str:
        """`base` is the folder at which a relative path starts."""
        self.pay(12 + (len(written) + len(base)) // 8)
        path = _spelling(written if is_absolute(written) else f"{base}/{written}")
        return next((path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix)), path)

    def exists(self, path: str) -> bool:
        if not is_inside(path) or self._is_unlisted(path):
            return False
        self.pay(8 if path in self.project.memory.kinds else _steps_to_look_up(path))
        try:
            return self.project.kind(path, follow=True) == "file"
        except EvaluationError:
            return False

    def _is_unlisted(self, path: str) -> bool:
        """A name is tried in many folders, and is in one. Their listings, in any case of letters, rule out the rest."""
        self.pay(4 + path.count("/") + len(path) // 32)
        folder = "."
        for name in _spelling(path).split("/"):
            if folder not in self._listings:
                self.pay(_steps_to_look_up(folder))
                self._listings[folder] = None
                with suppress(EvaluationError):
                    self._listings[folder] = {each.lower() for each in self.project.names(folder)}
            if (names := self._listings[folder]) is None or not name.isascii():
                return False
            if name.lower() not in names:
                return True
            folder += "/" + name
        return False

    def base_of(self, report: str, written: Collection[str], *, search: bool) -> str:
        """Find the folder in which a report's tool ran: the one that has the most of the files that it names.

        That is usually a folder above the report. With `search`, it may be any, since CI often moves reports.
        """
        names = {_spelling(each) for each in written if not is_absolute(each)}
        above = list(folders_above(report))
        if not names or (above == ["."] and not search):
            return "."
        held = {folder: sum(self.exists(self.of(name, folder)) for name in names) for folder in above}
        if search and (most := max(held.values())) < len(names):
            others = Counter(path.removesuffix("/" + name) for name in names for path in self.ending_in(name))
            held |= {folder: count for folder, count in others.items() if count > max(most, len(names) // 2)}
        if not (most := max(held.values())):
            return "."
        best = [folder for folder, count in held.items() if count == most]
        package = next((each for each in best if each in above[:-1] and self._is_package(each)), None)
        if len(best) > 1 and package is None:
            cause = f"the paths in `{report}` could start at {quoted(best[0])} or at {quoted(best[1])}"
            raise EvaluationError(
                f"{cause}; have the tool write fuller paths, or leave the report in its package", report
            )
        return package or best[0]

    def ending_in(self, tail: str) -> list[str]:
        """Give the project's files whose paths end in these segments."""
        candidates = self._by_ending.get("/".join(tail.rsplit("/", 2)[-2:]), ())
        self.pay(4 + len(candidates))
        return [path for path in candidates if f"/{path}".endswith(f"/{tail}")]

    def require_some_inside(self, paths: list[str], report: str) -> None:
        """A report from elsewhere names no file as the project does, so a rule that joins on paths would see none."""
        if paths and not any(map(is_inside, paths)):
            cure = "pass `root=` with the path at which the tool saw the project"
            if root := self.likely_root(paths[0]):
                cure += f", which seems to be {quoted(root)}"
            raise EvaluationError(
                f"every file in `{report}` is outside the project, as {quoted(paths[0])}; {cure}", report
            )

    def likely_root(self, path: str) -> str | None:
        cuts = [index for index, character in enumerate(path[:4096]) if character == "/"] if is_absolute(path) else []
        return next((path[:cut] or "/" for cut in cuts if self.exists(path[cut + 1 :])), None)

    @cached_property
    def extensions(self) -> set[str]:
        """Those of the project's files."""
        return {posixpath.splitext(each)[1] for each in self._by_ending} - {""}

    def _is_package(self, folder: str) -> bool:
        return any(self.exists(f"{folder}/{name}") for name in _MANIFESTS)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """The project's files, by their last segment and by their last two."""
        by_ending: dict[str, list[str]] = {}
        folders = ["."]
        while folders:
            folder = folders.pop()
            with suppress(EvaluationError):
                for name in self.project.names(folder):
                    if name.startswith(".") or name in _NOT_SOURCE:
                        continue
                    path = f"{folder}/{name}".removeprefix("./")
                    if self.project.kind(path) == "directory":
                        folders.append(path)
                        continue
                    for ending in {name, "/".join(path.rsplit("/", 2)[-2:])}:
                        by_ending.setdefault(ending, []).append(path)
        return by_ending


def _steps_to_look_up(path: str) -> int:
    depth = path.count("/")
    return 100 + depth * (20 + depth // 4) + len(path) // 8


def folders_above(path: str) -> Iterator[str]:
    """From the nearest to the root."""
    while is_inside(path) and (path := posixpath.dirname(path)):
        yield path
    yield "."


def is_inside(path: str) -> bool:
    return not (is_absolute(path) or path.partition("/")[0] == "..")


def is_absolute(path: str) -> bool:
    first = path.replace("\\", "/").partition("/")[0]
    return bool(path) and (not first or first.endswith(":"))


def _spelling(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    drive = path.removeprefix("/")
    return drive[0].upper() + drive[1:] if drive[1:3] == ":/" else path
