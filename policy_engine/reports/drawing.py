"""A graph as Mermaid, DOT or JSON. Nodes are numbered, so that no name is ever read as syntax."""

import re
from typing import NamedTuple

from ..model.diagnostics import PolicyError
from ..model.wording import printable, printable_json, shorten

_FILLS = {"failed": "#f8b4b4", "unavailable": "#dcc6f2", "provisional": "#fde68a", "verified": "#b7ebc0"}
# Mermaid's brackets, and Graphviz's shape.
_SHAPES = {
    "gate": ("{{", "}}", "hexagon"),
    "artifact": ("[(", ")]", "cylinder"),
    "evidence": ("[/", "/]", "parallelogram"),
    "success": ("(((", ")))", "doublecircle"),
    "failure": ("(((", ")))", "doublecircle"),
}
_SHAPES |= dict.fromkeys(("rule", "lineage", "machine", "record"), ("[", "]", "box"))
_ROUND = ("([", "])", "ellipse")


class Node(NamedTuple):
    name: str
    kind: str
    grade: str | None = None


class Edge(NamedTuple):
    source: int
    target: int
    label: str | None = None


class Drawing(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]

    def render(self, format: str = "mermaid") -> str:
        """Write the graph as `mermaid`, `dot` or `json`."""
        writers = {"mermaid": self._mermaid, "dot": self._dot, "json": self._json}
        if format not in writers:
            raise PolicyError.unknown("format", format, writers, "usage")
        return writers[format]()

    def _json(self) -> str:
        nodes = [{"id": number} | node._asdict() for number, node in enumerate(self.nodes)]
        return printable_json({"nodes": nodes, "edges": [edge._asdict() for edge in self.edges]})

    def _mermaid(self) -> str:
        lines = []
        for number, node in enumerate(self.nodes):
            opening, closing, _ = _SHAPES.get(node.kind, _ROUND)
            lines.append(
                f"n{number}{opening}{_mermaid(_label(node))}{closing}" + (f":::{node.grade}" if node.grade else "")
            )
        lines += [f"n{start} -->{f'|{_mermaid(label)}|' if label else ''} n{end}" for start, end, label in self.edges]
        grades = {node.grade for node in self.nodes}
        lines += [f"classDef {grade} fill:{fill},color:#111" for grade, fill in _FILLS.items() if grade in grades]
        return "\n  ".join(["flowchart LR", *lines])

    def _dot(self) -> str:
        lines = ["rankdir=LR"]
        for number, node in enumerate(self.nodes):
            fill = f', style=filled, fillcolor="{_FILLS[node.grade]}"' if node.grade else ""
            lines.append(f"n{number} [label={_dot(_label(node))}, shape={_SHAPES.get(node.kind, _ROUND)[2]}{fill}]")
        lines += [
            f"n{start} -> n{end}" + (f" [label={_dot(label)}]" if label else "") for start, end, label in self.edges
        ]
        return "\n  ".join(["digraph {", *lines]) + "\n}"


def _label(node: Node) -> str:
    """The grade is spelt out too, for a reader who cannot tell the colours apart."""
    return shorten(node.name, 80) + (f": {node.grade}" if node.grade else "")


def _mermaid(text: str) -> str:
    return (
        '"' + (re.sub(r"[^\w .,:-]|(?<!\w)_|:(?! )", lambda found: f"#{ord(found[0])};", printable(text)) or " ") + '"'
    )


def _dot(text: str) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
