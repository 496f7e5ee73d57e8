"""lcov's tracefiles."""

import re
from collections import Counter
from collections.abc import Iterator

from ....model.errors import InputInvalid
from ....model.wording import counted, quoted
from ..gathering import Report
from ..paths import SourcePaths
from .measured import HITS, NUMBER, Measured

_VALUES = {
    "DA": re.compile(f"({NUMBER}),({HITS})(?:,[^,]*)?"),
    "BRDA": re.compile(f"({NUMBER}|undefined),(.+),({HITS}|-|undefined|)"),
    "LF": re.compile(NUMBER),
    "LH": re.compile(NUMBER),
}


def read_lcov(report: Report, paths: SourcePaths) -> list[Measured]:
    report.pay(10 * report.text.count("\n"))
    sources = list(_records(report))
    base = paths.base_of(report.name, [source.path for source in sources], search=True)
    for source in sources:
        source.path = paths.of(source.path, base)
    return sources


def _records(report: Report) -> Iterator[Measured]:
    source: Measured | None = None
    totals: dict[str, int] = {}
    branches: dict[tuple[int, str], bool] = {}
    for line, row in enumerate(map(str.strip, report.text.split("\n")), 1):
        key, _, value = row.partition(":")
        if source is not None and key in _VALUES and (fields := _VALUES[key].fullmatch(value)):
            if key == "DA":
                source.add_line(int(fields[1]), float(fields[2]) > 0)
            elif key == "BRDA":
                branch = int(fields[1].replace("undefined", "0")), fields[2]
                was_taken = fields[3] not in ("-", "undefined", "") and float(fields[3]) > 0
                branches[branch] = branches.get(branch, False) or was_taken
            else:
                totals[key] = int(value)
        elif source is None and key == "SF" and value:
            source, totals, branches = Measured(value, line), {}, {}
        elif source is not None and row == "end_of_record":
            yield _finished(source, totals, branches, report)
            source = None
        elif key in _VALUES or key == "SF" or not re.fullmatch("|#.*|[A-Z]+:.*", row):
            message = f"{quoted(row)} is not valid here in lcov, and this is neither XML nor a Go profile"
            raise InputInvalid(message, report.name, line)
    if source is not None:
        raise InputInvalid("this record has no `end_of_record`; write the report again", report.name, source.line)


def _finished(
    source: Measured, totals: dict[str, int], branches: dict[tuple[int, str], bool], report: Report
) -> Measured:
    if totals.get("LF") and not source.ran:
        message = f"this record counts {counted(totals['LF'], 'line')} but lists none"
        raise InputInvalid(message, report.name, source.line)
    if "LF" in totals and "LH" in totals:
        source.count_missed(totals["LF"] - totals["LH"])
    taken = Counter(number for (number, _), was_taken in branches.items() if was_taken)
    for number, total in Counter(number for number, _ in branches).items():
        source.add_branches(number, taken[number], total)
    return source
