"""What the readers of tools' reports share: finding the reports, and pointing into them."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ...formats.text import decode
from ...model.limits import Pay
from ...model.sites import KeyPath
from ...project.documents import LineFinder
from ...project.files import Project
from ..files import read_matches

if TYPE_CHECKING:
    from ...formats.xml import Element

Record = dict[str, Any]


class Report(NamedTuple):
    name: str
    text: str
    pay: Pay

    def xml(self) -> "Element":
        """Parse it. Each element is gone through again for each one around it, so deep ones pay more."""
        from ...formats.xml import parse_xml

        self.pay(48 * self.text.count("/"))
        level, depth = [root := parse_xml(self.text, self.name)], 0
        while level := [child for each in level for child in each.children]:
            self.pay(len(level) * (depth := depth + 1) ** 2 // 2)
        return root

    def place(self, project: Project, records: list[Record], lines: LineFinder) -> None:
        """`lines` is asked only about whole records, since their fields are not spelt so in the report."""

        def find_lines(paths: Collection[KeyPath]) -> dict[KeyPath, int]:
            found = lines({path[:1] for path in paths if path})
            return {path: found[path[:1]] for path in paths if path[:1] in found}

        project.place(records, self.name, content=project.read(self.name), lines=find_lines, pointers=False)


def reports(project: Project, glob: str | list[str]) -> Iterator[Report]:
    return (report_of(project, name, content) for name, content in read_matches(project, glob))


def report_of(project: Project, name: str, content: bytes) -> Report:
    return Report(name, decode(content, name), project.memory.meter.for_file(name, len(content), ordinary=3))


def known_lines(lines: list[int]) -> LineFinder:
    return lambda paths: {path: lines[int(path[0])] for path in paths}
