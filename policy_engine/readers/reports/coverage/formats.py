"""Tell the formats of coverage apart by their content."""

from ....model.errors import EvaluationError
from ....model.wording import quoted
from ..gathering import Report
from ..paths import SourcePaths
from .clover import read_clover
from .cobertura import read_cobertura
from .go import read_go
from .jacoco import read_jacoco
from .lcov import read_lcov
from .measured import Measured

_CURE = "have the tool write lcov, Cobertura, JaCoCo, Clover or a Go profile"


def read_any(report: Report, paths: SourcePaths) -> list[Measured]:
    start = report.text.lstrip()[:5]
    if start == "mode:":
        return read_go(report, paths)
    if start.startswith(("{", "[")):
        raise EvaluationError(f"coverage in JSON is not read; {_CURE}", report.name)
    if not start.startswith("<"):
        return read_lcov(report, paths)
    root = report.xml()
    inside = {child.tag for child in root.children}
    if root.tag == "report":
        return read_jacoco(root, paths)
    if root.tag == "coverage" and "packages" in inside:
        return read_cobertura(root, paths)
    if root.tag == "coverage" and "project" in inside:
        return read_clover(root, paths)
    raise EvaluationError(f"this kind of {quoted(root.tag)} is not read as coverage; {_CURE}", report.name, root.line)
