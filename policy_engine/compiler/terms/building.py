"""Short ways to build the commonest terms."""

from collections.abc import Callable

from ...model.types import BROKEN, NULL, STR, Type, list_of
from .forms import (
    Comprehension,
    Constant,
    FieldOf,
    Fixed,
    GlobalValue,
    Lambda,
    Let,
    Local,
    LocalValue,
    Loop,
    Not,
    RuntimeCall,
    Term,
    TupleOf,
)


def text(value: str) -> Term:
    return Constant(value, STR)


def null() -> Term:
    return Constant(None, NULL)


def broken() -> Term:
    return Constant(None, BROKEN)


def read(local: Local) -> Term:
    return LocalValue(local, local.type).but(path=(local,))


def negation(term: Term) -> Term:
    return Not(term).but(when_true=term.when_false, when_false=term.when_true)


def call(function: Callable[..., object], type: Type, *arguments: Term) -> Term:
    return RuntimeCall(function, arguments, type)


def tuple_of(*items: Term) -> Term:
    return TupleOf(items)


def thunk(body: Term, *parameters: Local) -> Term:
    return Lambda(parameters, body)


def once(value: Term, body: Callable[[Term], Term]) -> Term:
    """Build a term that uses a value several times but computes it once."""
    root = value
    while isinstance(root, FieldOf):
        root = root.record
    if isinstance(root, LocalValue | GlobalValue | Fixed):
        return body(value)
    local = Local("value", value.type)
    inner = body(read(local))
    return Let(local, value, inner, inner.type)


def mapped(source: Term, element: Callable[[Term], Term]) -> Term:
    item = Local("item", source.type.item)
    result = element(read(item))
    return Comprehension(result, (Loop(item, source),), list_of(result.type))
