"""Generates the code that draws steps. For a small value it is one comparison, with no call."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress, count, islice
from typing import TypeVar

from ...model import limits
from ...runtime.evaluation import metering
from ..terms.forms import Constant, ListOf, Local, LocalValue, Term
from . import python
from .costs import Depth, Length, steps_of
from .python import NONE, attribute, binary, call, load, store

T = TypeVar("T")
EVALUATION = "evaluation"


def steps_left() -> ast.expr:
    return attribute(load(EVALUATION), "steps")


def counted(constant: python.Constants, items: ast.expr, budget: ast.expr, steps: int) -> ast.expr:
    """Each item of a loop draws its steps, and at least one."""
    if steps > 1:
        budget = call(constant(islice), budget, ast.Constant(steps - 1), NONE, ast.Constant(steps))
    return call(constant(compress), items, budget)


def is_small(number: ast.expr) -> ast.expr:
    low, high = ast.Constant(-metering.SMALL_NUMBER), ast.Constant(metering.SMALL_NUMBER)
    return ast.Compare(low, [ast.Lt(), ast.Lt()], [number, high])


class Charges:
    """`ticks` adds up the cost of the code that is generated, until a loop or a function takes it on."""

    def __init__(self, constant: python.Constants) -> None:
        self._constant = constant
        self.can_assign = True
        self._operands = count()
        self._longest: dict[Local, int] = {}  # of the loops over texts that the policy spells out
        self.ticks = 0.0

    def measured(self, generate: Callable[[], T]) -> tuple[T, int]:
        """Give some code and its steps, for which the caller must charge."""
        outer, self.ticks = self.ticks, 0
        code = generate()
        own, self.ticks = self.ticks, outer
        return code, steps_of(own)

    def call(self, function: Callable[..., object], *arguments: ast.expr) -> ast.expr:
        return call(self._constant(function), steps_left(), *arguments)

    def spending(self, steps: int) -> ast.expr:
        if steps <= 1:
            return call(self._constant(next), steps_left())
        return self.call(limits.spend, ast.Constant(steps))

    def after_spending(self, steps: int, value: ast.expr) -> ast.expr:
        return python.logic("or", self.call(limits.spend, ast.Constant(steps)), value)

    @contextmanager
    def in_source(self) -> Iterator[None]:
        """Python allows no `:=` anywhere in the source of a comprehension."""
        outer, self.can_assign = self.can_assign, False
        yield
        self.can_assign = outer

    def shortcut(
        self,
        operand: ast.expr,
        applies: Callable[[ast.expr], ast.expr],
        otherwise: Callable[[ast.expr], ast.expr],
        quick: Callable[[ast.expr], ast.expr] = lambda operand: operand,
    ) -> ast.expr:
        """Compute the operand once, and do the quick thing with it if that applies. `otherwise` must serve for all."""
        if not (self.can_assign or isinstance(operand, ast.Name)):
            return otherwise(operand)
        first, again = self.kept(operand)
        return ast.IfExp(applies(first), quick(again), otherwise(again))

    def kept(self, operand: ast.expr) -> tuple[ast.expr, ast.expr]:
        """Give the code for the first use of an operand, which computes it, and for any later one."""
        if isinstance(operand, ast.Name | ast.Constant):
            return operand, operand
        name = f"operand {next(self._operands)}"
        return ast.NamedExpr(store(name), operand), load(name)

    def expect(self, item: Local, source: Term) -> None:
        """Hear of a loop before its body is generated, since its items may be known to be short."""
        if isinstance(source, ListOf) and None not in (lengths := list(map(self._length_of, source.items))):
            self._longest[item] = max(filter(None, lengths), default=0)

    def _length_of(self, term: Term) -> int | None:
        if isinstance(term, Constant) and isinstance(term.value, str):
            return len(term.value)
        return self._longest.get(term.local) if isinstance(term, LocalValue) else None

    def by_size(self, term: Term, value: ast.expr, rate: Length | Depth | None) -> ast.expr:
        if rate is None:
            return value
        if isinstance(rate, Depth):
            return self.call(metering.weighed, value, *map(ast.Constant, rate))
        if (length := self._length_of(term)) is not None and length <= 2 * rate.per_step:
            return value

        def charged(operand: ast.expr) -> ast.expr:
            return self.call(metering.sized, operand, ast.Constant(rate.per_step))

        if term.type.kind not in ("str", "choice", "list", "map"):
            return charged(value)
        return self.unless_short(value, int(2 * rate.per_step), charged)

    def unless_short(self, value: ast.expr, longest: int, charged: Callable[[ast.expr], ast.expr]) -> ast.expr:
        length = self._constant(len)
        return self.shortcut(value, lambda each: binary(call(length, each), "<=", ast.Constant(longest)), charged)

    def number(self, value: ast.expr) -> ast.expr:
        return self.shortcut(value, is_small, lambda each: self.call(metering.number, each))
