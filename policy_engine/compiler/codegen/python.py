"""Small builders for Python's syntax tree. Policy text only ever becomes a constant in it, never source code."""

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_COMPARISONS: dict[str, type[ast.cmpop]] = {
    "==": ast.Eq,
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
    "in": ast.In,
    "is": ast.Is,
    "is not": ast.IsNot,
}
_OPERATORS: dict[str, type[ast.operator]] = {
    "+": ast.Add,
    "-": ast.Sub,
    "*": ast.Mult,
    "/": ast.Div,
    "//": ast.FloorDiv,
    "%": ast.Mod,
}
_NEEDING_NO_LINE = frozenset({str, ast.Load, ast.Name})  # `load` and `store` give a name its line
NONE = ast.Constant(None)


class Constants:
    """The objects that generated code refers to by name."""

    def __init__(self) -> None:
        self.by_name: dict[str, Any] = {}
        self._names: dict[int, str] = {}

    def __call__(self, value: Any) -> ast.expr:
        if value is None or type(value) in (str, int, float, bool):
            return ast.Constant(value)
        name = self._names.setdefault(id(value), f"constant {len(self._names)}")
        self.by_name[name] = value
        return load(name)


def module(body: list[ast.stmt]) -> ast.Module:
    """Python wants a line for each node. `ast.fix_missing_locations` would take a sixth of a compilation."""
    pending: list[object] = list(body)
    for node in pending:
        if type(node) in _NEEDING_NO_LINE:
            continue
        if isinstance(node, list):
            pending += node
        elif isinstance(node, ast.AST):
            pending += (fields := vars(node)).values()
            fields["lineno"] = fields["col_offset"] = 1
    return ast.Module(body, [])


@lru_cache(maxsize=4096)
def load(name: str) -> ast.expr:
    """Names are a third of all nodes. None is changed once it is made, so one can stand in many places."""
    return ast.Name(name, ast.Load(), lineno=1, col_offset=1)


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store(), lineno=1, col_offset=1)


def call(function: ast.expr, *arguments: ast.expr) -> ast.expr:
    return ast.Call(function, list(arguments), [])


def attribute(owner: ast.expr, name: str) -> ast.expr:
    return ast.Attribute(owner, name, ast.Load())


def class_of(value: ast.expr) -> ast.expr:
    """It is quicker to read than `type` is to call."""
    return attribute(value, "__class__")


def subscript(container: ast.expr, key: ast.expr) -> ast.expr:
    return ast.Subscript(container, key, ast.Load())


def binary(left: ast.expr, operator: str, right: ast.expr) -> ast.expr:
    if operator in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[operator]()], [right])
    return ast.BinOp(left, _OPERATORS[operator](), right)


def negation(operand: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), operand)


def logic(operator: str, *operands: ast.expr) -> ast.expr:
    return (
        operands[0] if len(operands) == 1 else ast.BoolOp(ast.And() if operator == "and" else ast.Or(), list(operands))
    )


def function(name: str, parameters: list[str], body: list[ast.stmt], defaults: Sequence[ast.expr] = ()) -> ast.stmt:
    return ast.FunctionDef(name=name, args=_parameters(parameters, defaults), body=body, decorator_list=[])


def anonymous(parameters: list[str], body: ast.expr) -> ast.expr:
    return ast.Lambda(_parameters(parameters), body)


def assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([store(name)], value)


def when(condition: ast.expr, *body: ast.stmt) -> ast.stmt:
    return ast.If(condition, list(body), [])


def loop(target: ast.expr, source: ast.expr, body: list[ast.stmt]) -> ast.stmt:
    return ast.For(target, source, body or [ast.Pass()], [])


def guarded(body: list[ast.stmt], caught: ast.expr, handler: list[ast.stmt], otherwise: list[ast.stmt]) -> ast.stmt:
    """The handler sees the exception as `error`."""
    return ast.Try(body, [ast.ExceptHandler(caught, "error", handler)], otherwise, [])


def _parameters(names: list[str], defaults: Sequence[ast.expr] = ()) -> ast.arguments:
    return ast.arguments(
        posonlyargs=[], args=[ast.arg(name) for name in names], kwonlyargs=[], kw_defaults=[], defaults=list(defaults)
    )
