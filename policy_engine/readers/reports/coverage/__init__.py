"""The `coverage(glob)` reader: one record a source file, from lcov, Cobertura, JaCoCo, Clover and Go reports."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ....model.errors import EvaluationError
from ....model.wording import quoted
from ....project.files import Project
from ....project.registry import BuiltInRegistry, Traits
from ..gathering import Record, Report, known_lines, report_of, reports
from ..paths import SourcePaths, is_inside

if TYPE_CHECKING:
    from .measured import Measured

REGISTRY = BuiltInRegistry()


@REGISTRY.reader_with(
    Traits(reports_a_run=True, never_empty=True),
    "coverage(glob: Patterns, root: str? = null) -> "
    "list[{path: str, lines: int, covered: int, percent: float, missed: list[int], branches: int, "
    "branches_covered: int}]",
)
def coverage(project: Project, glob: str | list[str], root: str | None = None) -> list[Record]:
    """The source files in every lcov, Cobertura, JaCoCo, Clover or Go report that matches, merged, in path order."""
    records: list[Record] = []
    for report, sources in _merged(reports(project, glob), SourcePaths(project, root)).items():
        own = [source.record() for source in sources]
        report.place(project, own, known_lines([source.line for source in sources]))
        records += own
    return sorted(records, key=lambda record: record["path"])


def line_hits(project: Project, contents: Mapping[str, bytes]) -> dict[str, dict[int, bool]]:
    """For each source file, say of each measured line whether it ran.

    `contents` has each report's bytes under its path. The project is asked only which source files it has.
    """
    given = (report_of(project, name, content) for name, content in contents.items())
    return {each.path: each.ran for sources in _merged(given, SourcePaths(project, None)).values() for each in sources}


def _merged(found: Iterable[Report], paths: SourcePaths) -> "dict[Report, list[Measured]]":
    """Give each source file once, under the first report that has it."""
    first: dict[str, tuple[Report, Measured]] = {}
    by_report: dict[Report, list[Measured]] = {}
    for report in found:
        paths.pay = report.pay
        sources = _read(report, paths)
        is_adrift = not any(paths.exists(source.path) for source in sources)
        for source in sources:
            owner, known = first.setdefault(source.path, (report, source))
            if known is source:
                by_report.setdefault(report, []).append(source)
            elif is_adrift and owner is not report and _may_differ(known, source, (owner, report), paths):
                cause = f"{quoted(source.path)} is no file of the project, so `{owner.name}` and `{report.name}`"
                raise EvaluationError(f"{cause} may mean two files; have the tool write fuller paths", report.name)
            else:
                known.merge(source)
    return by_report


def _may_differ(one: "Measured", other: "Measured", found_in: Iterable[Report], paths: SourcePaths) -> bool:
    """Whether a name that fits no file may stand for two. Runs of one file measure the same lines."""
    if not is_inside(one.path):
        return False
    if len({posixpath.dirname(report.name) for report in found_in}) > 1:
        return True
    # Where there are only reports, as in a policy's test, no name can fit a file.
    return one.ran.keys() != other.ran.keys() and posixpath.splitext(one.path)[1] in paths.extensions


def _read(report: Report, paths: SourcePaths) -> "list[Measured]":
    from .formats import read_any

    sources = read_any(report, paths)
    if not (measured := [source.path for source in sources if source.ran]):
        raise EvaluationError(f"`{report.name}` measures no lines; see which files the tool includes", report.name)
    paths.require_some_inside(measured, report.name)
    return sources
