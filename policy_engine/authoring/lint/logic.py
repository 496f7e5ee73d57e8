"""Whether conditions can hold together, as far as their form and their literals tell. In doubt, they can."""

import operator
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from ...syntax import tree
from .subject import Subject

Claim = tuple[tree.Expression, bool]
# What is compared with literals, the values that it can have if they are known, a comparator, a literal, the outcome.
_Fact = tuple[str, tuple[Any, ...] | str | None, str, Any, bool]

COMPARATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
}
_MIRRORED: dict[str, tree.Comparator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_MOST_STEPS = 400
_NO_LITERAL = object()


def can_hold(subject: Subject, claims: Iterable[Claim]) -> bool:
    return _Search(subject).can_hold(list(claims), [])


class _Search:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._steps = 0

    def can_hold(self, claims: list[Claim], facts: list[_Fact]) -> bool:
        choices: list[tuple[tree.Logic, bool]] = []
        while claims:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                return True
            node, holds = claims.pop()
            match node := self._subject.definition(node):
                case tree.Not():
                    claims.append((node.operand, not holds))
                case tree.Logic() | tree.Comparison(operators=(_, _, *_)):
                    word, operands = _operands(node)
                    if (word == "and") == holds:
                        claims += [(each, holds) for each in operands]
                    else:
                        choices.append((tree.Logic(node.span, word, operands), holds))
                case _:
                    if (id(node), holds) not in self._subject.facts:
                        self._subject.facts[id(node), holds] = (node, self._fact(node, holds))
                    facts = [*facts, fact := self._subject.facts[id(node), holds][1]]
                    if not _agree([each for each in facts if each[0] == fact[0]]):
                        return False
        if not choices:
            return True
        (first, holds), *rest = choices
        return any(self.can_hold([*rest, (each, holds)], facts) for each in first.operands)

    def _fact(self, node: tree.Expression, holds: bool) -> _Fact:
        if isinstance(node, tree.Constant):
            return repr(node), (node.value,), "==", True, holds
        if isinstance(node, tree.Comparison):
            (left, right), (comparator,) = map(self._subject.definition, node.operands), node.operators
            if comparator in _MIRRORED and _literal(left) is not _NO_LITERAL and _literal(right) is _NO_LITERAL:
                left, right, comparator = right, left, _MIRRORED[comparator]
            is_searched_text = comparator not in _MIRRORED and isinstance(_literal(right), str)
            if _literal(right) is not _NO_LITERAL and not is_searched_text:
                return repr(left), self._values(left), comparator, _literal(right), holds
            # Two unknowns are less, equal or more, as their difference is.
            if comparator in _MIRRORED:
                if repr(left) > repr(right):
                    left, right, comparator = right, left, _MIRRORED[comparator]
                return repr((left, right)), (0,) if left == right else (-1, 0, 1), comparator, 0, holds
            return f"{left!r} in {right!r}", (True, False), "==", comparator == "in", holds
        if isinstance(node, tree.Is):
            return f"{node.operand!r} is {node.type!r}", (True, False), "==", not node.negated, holds
        return repr(node), self._values(node), "==", True, holds

    def _values(self, node: tree.Expression) -> tuple[Any, ...] | str | None:
        if _literal(node) is not _NO_LITERAL:
            return (_literal(node),)
        if self._subject.built_in(node) in ("len", "count"):
            return "natural"
        term = self._subject.term(node)
        type = term.type if term and not term.narrowed else None
        if type is None or (type.kind == "choice" and not type.closed):
            return None
        return "whole" if type.kind == "int" else (True, False) if type.kind == "bool" else type.choices or None


def _operands(node: tree.Logic | tree.Comparison) -> tuple[tree.Connective, tuple[tree.Expression, ...]]:
    if isinstance(node, tree.Logic):
        return node.operator, node.operands
    links = zip(pairwise(node.operands), node.operators, strict=True)
    return "and", tuple(tree.Comparison(node.span, pair, (comparator,)) for pair, comparator in links)


def _literal(node: tree.Expression) -> Any:
    if isinstance(node, tree.ListLiteral) and all(isinstance(item, tree.Constant) for item in node.items):
        return [_literal(item) for item in node.items]
    return node.value if isinstance(node, tree.Constant) else _NO_LITERAL


def _agree(facts: list[_Fact]) -> bool:
    """Whether one value satisfies all. If any does, one does that is a literal of theirs or next to it."""
    known = facts[0][1]
    if len(facts) == 1 and known in (None, "whole") and facts[0][2] in _MIRRORED:
        return True
    if isinstance(known, tuple):
        candidates: list[Any] = list(known)
    else:
        literals = [each for *_, literal, _ in facts for each in (literal, *(literal if type(literal) is list else ()))]
        numbers = sorted({0, *(each for each in literals if type(each) in (int, float))})
        candidates = [int(each) + step for each in numbers for step in (-1, 0, 1)]
        if known is None:
            texts = [text for each in literals if isinstance(each, str) for text in ("", each + "\0")]
            candidates += [*literals, *texts, *((low + high) / 2 for low, high in pairwise(numbers)), object()]
        candidates = [each for each in candidates if known != "natural" or each >= 0]
    return any(all(_satisfies(candidate, *fact[2:]) for fact in facts) for candidate in candidates)


def _satisfies(value: Any, comparator: str, literal: Any, holds: bool) -> bool:
    try:
        return bool(COMPARATORS[comparator](value, literal)) == holds
    except TypeError:
        # An order is asked only where a guard has ruled out null and other types, so the answer does not matter.
        return value is None
