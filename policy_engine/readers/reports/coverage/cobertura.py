"""Cobertura's XML, which coverage.py, gcovr, Coverlet and many others write."""

import re

from ....formats.xml import Element
from ....model.errors import EvaluationError
from ....model.wording import counted, quoted
from ..paths import SourcePaths, is_absolute, is_inside
from .measured import NUMBER, Measured, was_hit


def read_cobertura(root: Element, paths: SourcePaths) -> list[Measured]:
    folders = [each.text for child in root.children if child.tag == "sources" for each in child.children] or [""]
    elements = list(root.below("class"))
    names = sum(len(each.attributes.get("filename", "")) for each in elements)
    paths.pay(len(elements) * sum(4 + len(each) // 8 for each in folders) + len(folders) * names // 8)
    classes = [(each, _spellings(each, folders)) for each in elements]
    base = paths.base_of(root.file, [each for _, spellings in classes for each in spellings], search=len(folders) == 1)
    found = [
        (element, _class(element, path))
        for element, spellings in classes
        for path in _meant(element, [paths.of(each, base) for each in spellings], paths)
    ]
    if "lines-covered" in root.attributes:
        _check_totals(root, found)
    return [source for _, source in found]


def _spellings(element: Element, folders: list[str]) -> list[str]:
    """A class's file is relative to one of the source folders, and the report does not say which."""
    if not (name := element.attributes.get("filename", "")):
        raise element.invalid("this class has no `filename`")
    return [name] if is_absolute(name) else [f"{folder.rstrip('/') if folder else '.'}/{name}" for folder in folders]


def _meant(element: Element, candidates: list[str], paths: SourcePaths) -> list[str]:
    candidates = list(dict.fromkeys(candidates))
    if len(candidates) == 1:
        return candidates
    present = [path for path in candidates if paths.exists(path)]
    # Of a file without lines, such as an `__init__.py`, the same is true whichever is meant.
    if len(present) == 1 or next(element.below("line"), None) is None:
        return present
    outside = [path for path in candidates if not is_inside(path)]
    if outside and not present:
        return [next(filter(paths.likely_root, outside), outside[0])]
    name = quoted(element.attributes["filename"])
    message = f"{name} is in {len(present)} of the source folders; have the tool write fuller paths"
    raise EvaluationError(message, element.file, element.line)


def _class(element: Element, path: str) -> Measured:
    source = Measured(path, element.line)
    # The lines below `methods` repeat these.
    for line in (line for child in element.children if child.tag == "lines" for line in child.below("line")):
        number = line.count("number", None)
        source.add_line(number, was_hit(line, "hits"))
        if written := line.attributes.get("condition-coverage"):
            counts = re.search(rf"\(({NUMBER})/({NUMBER})\)", written)
            if counts is None or int(counts[1]) > int(counts[2]):
                raise line.invalid(f"`condition-coverage` must be like `50% (1/2)`, not {quoted(written)}")
            source.add_branches(number, int(counts[1]), int(counts[2]))
    return source


def _check_totals(root: Element, found: list[tuple[Element, Measured]]) -> None:
    """gcovr counts a template's line once for each instance, and lists it once. A class's own rate shows where."""
    declared = root.count("lines-valid") - root.count("lines-covered")
    if declared <= (shown := sum(len(source.missed) for _, source in found)):
        return
    for element, source in found:
        rate, covered = element.attributes.get("line-rate", ""), sum(source.ran.values())
        if re.fullmatch(r"0\.[0-9]{1,20}", rate) and float(rate) > 0:
            source.count_missed(min(round(covered / float(rate)) - covered, len(source.missed) + declared - shown))
    if not (root.attributes.get("version", "").startswith("gcovr") or any(source.unlisted for _, source in found)):
        raise root.invalid(f"the report counts {counted(declared, 'missed line')} but lists {shown}")
