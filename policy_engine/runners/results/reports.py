"""Reads the reports that a run writes, and none that an earlier run left."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...model.errors import EvaluationError
from ...system.reading import stamp_of
from .family import fault
from .outcomes import Test


class Reports:
    """Make this before the command starts. `find` gives the files that there are at the time."""

    def __init__(self, find: Callable[[], Iterable[str]]) -> None:
        self._find = find
        self._earlier = {path: stamp_of(path) for path in find()}

    def written(self) -> list[str]:
        return sorted({path for path in self._find() if stamp_of(path) != self._earlier.get(path)})


def files_matching(root: str, globs: Iterable[str]) -> Iterator[str]:
    found = (path for each in globs for path in glob.iglob(each, root_dir=root, recursive=True, include_hidden=True))
    return filter(os.path.isfile, (os.path.normpath(os.path.join(root, path)) for path in found))


def tests_in(paths: Iterable[str]) -> list[Test]:
    return [test for path in paths for test in _read(path)]


def _read(path: str) -> list[Test]:
    from ...readers.reports.junit import cases_in

    try:
        cases = cases_in(Path(path).read_bytes().decode("utf-8-sig", "replace"), os.path.basename(path))
    except (OSError, EvaluationError) as error:
        return [fault(os.path.basename(path), str(error))]
    return [
        Test(
            "::".join(filter(None, (case["classname"] or case["suite"], case["name"]))),
            re.sub(r"(?s)^(\w+)[(\[{].*", r"\1", case["name"]),
            case["status"],
            case["message"] if case["status"] == "failed" else None,
        )
        for case in cases
    ]
