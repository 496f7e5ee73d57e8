"""The checked form of a policy: every name resolved, every conversion spelt out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from ..model.types import ANY, BOOL, BROKEN, NULL, STR, Type
from ..runtime.plan import Origin
from ..syntax import tree

# A name or a field path, and the narrower types that a condition gives to some of them.
Path = tuple[Any, ...]
Facts = dict[Path, Type]


@dataclass(eq=False)
class Local:
    name: str
    type: Type
    inputs: tuple[str, ...] = ()
    site: Term | None = None
    number: int = field(default_factory=count().__next__)  # to put locals in a steady order


@dataclass(eq=False)
class Term:
    """An expression. What `value` and `operands` hold depends on `op`:

    constant       the value                       local, global   a Local; a full name
    context        an attribute of the evaluation, or None for itself, or "notebook"
    field          a Field; the record             attribute       a name; the lineage
    call           a Python function; arguments    apply           a routine's name; arguments
    member         as `call`, where the first two arguments are a container and a key
    convert        as `call`, where the result stands for the first argument
    binary         an operator; left, right        negative, not   the operand
    and, or        the operands                    if              condition, then, otherwise
    is_null        the operand                     checker         a Type, whose compiled check this is
    list, tuple    the items                       concat          texts
    record         keys, None for a base; values   slice           sequence, start, stop
    bind           a Local; its value, the body    lambda          Locals; the body
    conforms       a Type; what is tested          subscript       container, key, known to be there
    routine        the name of one, as a value     grouped         a comprehension of (key, item), to be indexed
    comprehension  whether it is lazy; element, loops              loop    a Local; source, and maybe a filter
    """

    op: str
    type: Type
    operands: tuple[Term, ...] = ()
    value: Any = None
    node: tree.Expression | None = None
    path: Path | None = None
    narrowed: bool = False
    when_true: Facts = field(default_factory=dict)
    when_false: Facts = field(default_factory=dict)
    when_present: Facts = field(default_factory=dict)

    def walk(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            term = pending.pop()
            yield term
            pending += reversed(term.operands)

    @cached_property
    def free(self) -> frozenset[Local]:
        """The locals that it reads and does not itself bind."""
        if self.op == "local":
            return frozenset({self.value})
        used = frozenset[Local]().union(*(operand.free for operand in self.operands))
        if self.op == "comprehension":
            return used - {loop.value for loop in self.operands[1:]}
        return used.difference([self.value] if self.op == "bind" else self.value if self.op == "lambda" else ())

    def facts(self, holds: bool) -> Facts:
        return self.when_true if holds else self.when_false


@dataclass(eq=False)
class Step:
    """A statement. `site` is the innermost loop's item, where an error in the statement is shown."""

    origin: Origin
    site: Term | None


@dataclass(eq=False)
class Assert(Step):
    condition: Term
    message: Term
    fallback: str
    at: Term | None
    fix: Term | None
    code: Term | None
    stops: bool


@dataclass(eq=False)
class Bind(Step):
    local: Local
    value: Term
    stops: bool = True


@dataclass(eq=False)
class Each(Step):
    """`items` and `position` are set if the item has no identity by which to find it in its file."""

    local: Local
    source: Term
    filter: Term | None
    body: list[Step]
    items: Local | None
    position: Local | None
    visited: Term | None = None  # the part of `items` that the body can do anything for


@dataclass(eq=False)
class Branch(Step):
    condition: Term
    then: list[Step]
    otherwise: list[Step]


@dataclass(eq=False)
class Routine:
    """One generated function. It takes the evaluation and, if its body is statements, a notebook."""

    name: str
    parameters: tuple[Local, ...]
    body: Term | list[Step]


def constant(value: Any, type: Type = ANY) -> Term:
    return Term("constant", type, value=value)


def call(function: Callable[..., Any], type: Type, *arguments: Term, op: str = "call") -> Term:
    return Term(op, type, arguments, function)


def read(local: Local) -> Term:
    return Term("local", local.type, value=local, path=(local,))


def binary(left: Term, operator: str, right: Term, type: Type = BOOL) -> Term:
    return Term("binary", type, (left, right), operator)


def negation(term: Term) -> Term:
    return Term("not", BOOL, (term,), when_true=term.when_false, when_false=term.when_true)


def is_null(term: Term) -> Term:
    return Term("is_null", BOOL, (term,))


def choose(condition: Term, then: Term, otherwise: Term, type: Type) -> Term:
    return Term("if", type, (condition, then, otherwise))


def thunk(body: Term, *parameters: Local) -> Term:
    return Term("lambda", ANY, (body,), parameters)


def once(value: Term, body: Callable[[Term], Term]) -> Term:
    """Build a term that uses a value several times but computes it once."""
    root = value
    while root.op == "field":
        root = root.operands[0]
    if root.op in ("local", "global", "constant"):
        return body(value)
    local = Local("value", value.type)
    inner = body(read(local))
    return Term("bind", inner.type, (value, inner), local)


def mapped(source: Term, element: Callable[[Term], Term]) -> Term:
    item = Local("item", source.type.item)
    result = element(read(item))
    return Term("comprehension", Type("list", (result.type,)), (result, Term("loop", ANY, (source,), item)), False)


def text(value: str) -> Term:
    return constant(value, STR)


def null() -> Term:
    return constant(None, NULL)


def broken() -> Term:
    return constant(None, BROKEN)
