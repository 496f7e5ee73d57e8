"""Most conditions plainly go either way. Seeing that from their syntax spares making formulas of them."""

from collections.abc import Iterable

from ...syntax import tree
from ..substance import dotted_name
from .subject import Subject

_OPEN_KINDS = ("str", "int", "float", "bool", "time", "duration", "any", "list")


class Unknowns:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._known: dict[int, list[str | None]] = {}

    def are_independent(self, conditions: Iterable[tree.Expression]) -> bool:
        """Whether they only test fields, and none twice. Then every outcome of them and their parts is possible."""
        names = [name for each in conditions for name in self._in(each)]
        return None not in names and len(set(names)) == len(names)

    def _in(self, node: tree.Expression) -> list[str | None]:
        """The fields that it tests, and None for anything else."""
        if id(node) not in self._known:
            self._known[id(node)] = self._found(node)
        return self._known[id(node)]

    def _found(self, node: tree.Expression) -> list[str | None]:
        match node:
            case tree.Logic():
                parts = node.operands
            case tree.Not():
                parts = (node.operand,)
            case tree.Comparison(operators=("==" | "!=" | "<" | "<=" | ">" | ">=",)):
                parts = tuple(each for each in node.operands if not _is_literal(each))
            case tree.Call(arguments=(tree.Comprehension(loops=(loop,)) as items,)) if self._quantifies(node):
                parts = (loop.source, items.element, *filter(None, [loop.filter]))
            case _:
                return [dotted_name(node) if self._is_open(node) else None]
        return [name for each in parts for name in self._in(each)] or [None]

    def _quantifies(self, call: tree.Call) -> bool:
        return self._subject.built_in(call) in ("any", "all")

    def _is_open(self, node: tree.Expression) -> bool:
        """Whether it can be any value of its type."""
        term, start = self._subject.term(node), node
        while (entity := self._subject.referent(start)) is None and isinstance(start, tree.Access):
            start = start.target
        is_given = entity is None or entity.kind in ("input", "param")
        return is_given and term is not None and term.type.kind in _OPEN_KINDS


def _is_literal(node: tree.Expression) -> bool:
    return isinstance(node, tree.Constant) and node.value is not None
