"""JaCoCo's XML. It names a file by its package, and says nothing of the folder that the package is in."""

from collections.abc import Callable, Iterator

from ....formats.xml import Element
from ....model.errors import EvaluationError
from ....model.wording import quoted
from ..paths import SourcePaths, folders_above
from .measured import Measured


def read_jacoco(root: Element, paths: SourcePaths) -> list[Measured]:
    return list(_sources(root, "", paths))


def _sources(parent: Element, group: str, paths: SourcePaths) -> Iterator[Measured]:
    for child in parent.children:
        name = child.attributes.get("name", "")
        if child.tag == "group":
            yield from _sources(child, name, paths)
        elif child.tag == "package":
            yield from (_source(each, _path(each, name, group, paths)) for each in child.below("sourcefile"))


def _source(element: Element, path: str) -> Measured:
    source = Measured(path, element.line)
    for child in element.children:
        if child.tag == "line":
            if "ci" not in child.attributes and "mi" not in child.attributes:
                message = "the report does not say which lines ran; have the tool write lcov or Cobertura"
                raise EvaluationError(message, child.file, child.line)
            number, taken = child.count("nr", None), child.count("cb")
            source.add_line(number, child.count("ci") > 0)
            source.add_branches(number, taken, taken + child.count("mb"))
        elif child.tag == "counter" and child.attributes.get("type") == "LINE":
            source.count_missed(child.count("missed"))
    return source


def _path(element: Element, package: str, group: str, paths: SourcePaths) -> str:
    if not (name := element.attributes.get("name")):
        raise element.invalid("this source file has no `name`")
    tail = paths.of(name, package or ".")
    # Kotlin leaves the first folders of a package out.
    steps = tail.split("/")
    paths.pay(len(steps) * len(tail) // 16 + len(group))
    tails = ["/".join(steps[start:]) for start in range(len(steps) if name.endswith(".kt") else 1)]
    found = next(filter(None, map(paths.ending_in, tails)), [tail])
    found = _preferring(found, lambda path: f"/{group}/" in f"/{path}")
    for folder in folders_above(element.file):
        if near := [path for path in found if path.startswith(folder + "/") and "/src/" in f"/{path}"]:
            found = near
            break
    found = _preferring(_preferring(found, lambda path: "/src/" in f"/{path}"), lambda path: "/main/" in path)
    if len(found) > 1:
        cause = f"{quoted(tail)} could be {quoted(found[0])} or {quoted(found[1])}"
        raise EvaluationError(f"{cause}; leave each module's report in its folder", element.file, element.line)
    return found[0]


def _preferring(paths: list[str], is_likely: Callable[[str], bool]) -> list[str]:
    return list(filter(is_likely, paths)) or paths
