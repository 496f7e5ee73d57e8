"""The `coverage(glob)` reader: one record a source file, from lcov and Cobertura reports."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from ...formats.xml import Element, parse_xml
from ...model.errors import EvaluationError, InputInvalid
from ...model.wording import counted, quoted
from ...project.files import Project
from ...project.registry import BuiltInRegistry, Traits
from .gathering import Record, Report, SourcePaths, is_inside, known_lines, reports, require_some_inside

REGISTRY = BuiltInRegistry()

_NUMBER = "([0-9]{1,20})"
_LCOV_VALUES = {
    "DA": f"{_NUMBER},{_NUMBER}(?:,[^,]*)?",
    "BRDA": f"{_NUMBER},(.+),(-|[0-9]{{1,20}})",
    "LF": _NUMBER,
    "LH": _NUMBER,
}


class _Measured:
    """One source file. Its counts are worked out from its lines, and never taken from a report's totals."""

    def __init__(self, path: str, line: int) -> None:
        self.path = path
        self.line = line  # in the report
        self.ran: dict[int, bool] = {}
        self.branches: dict[int, tuple[int, int]] = {}  # by line: how many were taken, of how many
        self.unlisted = 0  # lines that did not run, of which a report gives only the number

    def add_line(self, number: int, ran: bool) -> None:
        self.ran[number] = ran or self.ran.get(number, False)

    def add_branches(self, number: int, taken: int, total: int) -> None:
        # Reports do not name branches alike, so the best single count is all that is known for sure.
        known = self.branches.get(number, (0, 0))
        self.branches[number] = max(taken, known[0]), max(total, known[1])

    def merge(self, other: "_Measured") -> None:
        for number, ran in other.ran.items():
            self.add_line(number, ran)
        for number, counts in other.branches.items():
            self.add_branches(number, *counts)
        self.unlisted = max(self.unlisted, other.unlisted)

    @property
    def missed(self) -> list[int]:
        return sorted(number for number, ran in self.ran.items() if not ran)

    def record(self) -> Record:
        lines, covered = len(self.ran) + self.unlisted, sum(self.ran.values())
        return {
            "path": self.path,
            "lines": lines,
            "covered": covered,
            "percent": 100 * covered / lines if lines else 100.0,
            "missed": self.missed,
            "branches": sum(total for _, total in self.branches.values()),
            "branches_covered": sum(taken for taken, _ in self.branches.values()),
        }


@REGISTRY.reader_with(
    Traits(reports_a_run=True, never_empty=True),
    "coverage(glob: str, root: str? = null) -> "
    "list[{path: str, lines: int, covered: int, percent: float, missed: list[int], branches: int, "
    "branches_covered: int}]",
)
def coverage(project: Project, glob: str, root: str | None = None) -> list[Record]:
    """The source files in every lcov or Cobertura report that matches, merged, in path order."""
    paths = SourcePaths(project, root)
    merged: dict[str, _Measured] = {}
    first_seen: dict[Report, list[_Measured]] = {}
    for report in reports(project, glob):
        for source in _read(project, report, paths):
            if merged.setdefault(source.path, source) is source:
                first_seen.setdefault(report, []).append(source)
            else:
                merged[source.path].merge(source)
    records = {path: merged[path].record() for path in sorted(merged)}
    for report, sources in first_seen.items():
        report.place(project, [records[each.path] for each in sources], known_lines([each.line for each in sources]))
    return list(records.values())


def _read(project: Project, report: Report, paths: SourcePaths) -> list[_Measured]:
    is_xml = report.text.lstrip().startswith("<")
    sources = _cobertura(project, report, paths) if is_xml else list(_lcov(report, paths))
    if not (measured := [source.path for source in sources if source.ran]):
        raise EvaluationError(f"`{report.name}` measures no lines; see which files the tool includes", report.name)
    require_some_inside(measured, report.name)
    return sources


def _lcov(report: Report, paths: SourcePaths) -> Iterator[_Measured]:
    patterns = {key: re.compile(pattern) for key, pattern in _LCOV_VALUES.items()}
    source: _Measured | None = None
    totals: dict[str, int] = {}
    branches: dict[tuple[int, str], bool] = {}
    for line, row in enumerate(map(str.strip, report.text.split("\n")), 1):
        key, _, value = row.partition(":")
        if source is not None and key in patterns and (fields := patterns[key].fullmatch(value)):
            if key == "DA":
                source.add_line(int(fields[1]), int(fields[2]) > 0)
            elif key == "BRDA":
                branch = int(fields[1]), fields[2]
                branches[branch] = branches.get(branch, False) or fields[3].strip("-0") != ""
            else:
                totals[key] = int(fields[1])
        elif source is None and key == "SF" and value:
            source, totals, branches = _Measured(paths.of(value), line), {}, {}
        elif source is not None and row == "end_of_record":
            yield _finish_record(source, totals, branches, report)
            source = None
        elif key in patterns or key == "SF" or not re.fullmatch("|#.*|[A-Z]+:.*", row):
            raise InputInvalid(f"{quoted(row)} is not valid here in lcov, and this is no XML", report.name, line)
    if source is not None:
        raise InputInvalid("this record has no `end_of_record`; write the report again", report.name, source.line)


def _finish_record(
    source: _Measured, totals: dict[str, int], branches: dict[tuple[int, str], bool], report: Report
) -> _Measured:
    if totals.get("LF") and not source.ran:
        raise InputInvalid(
            f"this record counts {counted(totals['LF'], 'line')} but lists none", report.name, source.line
        )
    # llvm-cov counts a line once for each function on it, so totals that differ are no fault. The worse one holds.
    if "LF" in totals and "LH" in totals:
        source.unlisted = max(0, totals["LF"] - totals["LH"] - len(source.missed))
    taken = Counter(number for (number, _), was_taken in branches.items() if was_taken)
    for number, total in Counter(number for number, _ in branches).items():
        source.add_branches(number, taken[number], total)
    return source


def _cobertura(project: Project, report: Report, paths: SourcePaths) -> list[_Measured]:
    root = parse_xml(report.text, report.name)
    if root.tag != "coverage" or not any(child.tag == "packages" for child in root.children):
        raise root.invalid("this is not a Cobertura report, which has `packages` inside `coverage`")
    folders = [each.text for child in root.children if child.tag == "sources" for each in child.children] or [""]
    sources = [_class(each, _class_path(project, each, folders, paths)) for each in root.below("class")]
    if "lines-covered" in root.attributes:
        declared, shown = root.count("lines-valid") - root.count("lines-covered"), sum(len(s.missed) for s in sources)
        if declared > shown:
            raise root.invalid(f"the report counts {counted(declared, 'missed line')} but lists {shown}")
    return sources


def _class_path(project: Project, element: Element, folders: list[str], paths: SourcePaths) -> str:
    """A class's file is relative to one of the source folders, and the report does not say which."""
    if not (name := element.attributes.get("filename", "")):
        raise element.invalid("this class has no `filename`")
    if not is_inside(paths.of(name)) and not name.startswith(".."):
        return paths.of(name)
    candidates = list(dict.fromkeys(paths.of(posixpath.join(folder, name)) for folder in folders))
    candidates = [path for path in candidates if is_inside(path)] or candidates[:1]
    if len(candidates) > 1:
        candidates = [path for path in candidates if project.kind(path) != "missing"]
    if len(candidates) != 1:
        message = f"{quoted(name)} is in {len(candidates)} of the source folders; have the tool write fuller paths"
        raise EvaluationError(message, element.file, element.line)
    return candidates[0]


def _class(element: Element, path: str) -> _Measured:
    source = _Measured(path, element.line)
    # The lines below `methods` repeat these.
    for line in (line for child in element.children if child.tag == "lines" for line in child.below("line")):
        number = line.count("number", None)
        source.add_line(number, line.count("hits", None) > 0)
        if written := line.attributes.get("condition-coverage"):
            counts = re.search(rf"\({_NUMBER}/{_NUMBER}\)", written)
            if counts is None or int(counts[1]) > int(counts[2]):
                raise line.invalid(f"`condition-coverage` must be like `50% (1/2)`, not {quoted(written)}")
            source.add_branches(number, int(counts[1]), int(counts[2]))
    return source
