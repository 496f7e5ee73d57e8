"""The profiles of `go test -coverprofile`. They measure blocks, and name a file by its import path."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from ....formats.text import rows_of
from ....model.errors import EvaluationError, InputInvalid
from ....model.wording import quoted
from ..gathering import Report
from ..paths import SourcePaths, folders_above
from .measured import NUMBER, Measured

MAX_LINES = 5_000_000

_BLOCK = re.compile(rf"({NUMBER})\.{NUMBER},({NUMBER})\.({NUMBER}) ({NUMBER}) ({NUMBER})")


def read_go(report: Report, paths: SourcePaths) -> list[Measured]:
    sources: dict[str, Measured] = {}
    modules = _Modules(report.name, paths)
    spanned = 0
    seen: set[tuple[str, range, bool]] = set()  # with `-coverpkg`, each package's tests list every block again
    report.pay(24 * max(map(report.text.count, "\n\r")))
    for line, row in enumerate(map(str.strip, rows_of(report.text)), 1):
        if row in ("", "mode: set", "mode: count", "mode: atomic"):
            continue
        name, _, numbers = row.rpartition(":")
        if not name or (block := _BLOCK.fullmatch(numbers)) is None or int(block[1]) > int(block[2]):
            raise InputInvalid(f"{quoted(row)} is not a block of a Go profile; write it again", report.name, line)
        first, last, last_column, statements, hits = map(int, block.groups())
        if name not in sources:
            sources[name] = Measured(modules.path_of(name), line)
        # A block's end is exclusive, so one that ends in the first column has nothing on that line.
        lines = range(first, max(first, last - (last_column <= 1)) + 1)
        if statements and (name, lines, hits > 0) not in seen:
            seen.add((name, lines, hits > 0))
            if (spanned := spanned + lines.stop - first) > MAX_LINES:
                raise EvaluationError(f"the blocks span more than the limit of {MAX_LINES:,} lines", report.name, line)
            report.pay(4 * len(lines))
            for number in lines:
                sources[name].add_line(number, hits > 0)
    return list(sources.values())


class _Modules:
    def __init__(self, report: str, paths: SourcePaths) -> None:
        self._paths = paths
        self._above = self._declared_in(paths.of("go.mod", folder) for folder in folders_above(report))

    def path_of(self, name: str) -> str:
        near = self._in(self._above, name)
        if near is not None and self._paths.exists(near):
            return near
        return self._in(self._all, name) or self._paths.of(name)

    @cached_property
    def _all(self) -> list[tuple[str, str]]:
        return self._declared_in(self._paths.ending_in("go.mod"))

    def _declared_in(self, files: Iterable[str]) -> list[tuple[str, str]]:
        """Give each module's path and folder, the longest path first."""
        texts = {
            file: self._paths.project.read(file).decode(errors="replace") for file in files if self._paths.exists(file)
        }
        found = {file: re.search(r'(?m)^[ \t\ufeff]*+module[ \t]+"?([^\s"]+)', text) for file, text in texts.items()}
        modules = [(each[1] + "/", posixpath.dirname(file) or ".") for file, each in found.items() if each]
        return sorted(modules, key=lambda module: -len(module[0]))

    def _in(self, modules: list[tuple[str, str]], name: str) -> str | None:
        self._paths.pay(len(modules))
        found = [self._paths.of(name.removeprefix(path), folder) for path, folder in modules if name.startswith(path)]
        return next(filter(self._paths.exists, found), found[0] if found else None)
