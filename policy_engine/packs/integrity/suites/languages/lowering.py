"""Turns a syntax tree into terms: what the grammars have in common."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import ClassVar

from ast_grep_py import SgNode

from ..facts import Function
from ..terms import FALSE, NOTHING, NULL, TRUE, Place, Term, block, is_number, listed, lit, name

_WORDS = {"true": TRUE, "false": FALSE, **dict.fromkeys(("null", "nil", "none", "undefined", "null_literal"), NULL)}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}
_LEAVES = ("return", "break", "continue")
_SHARED_SHAPES = {
    **{f"{word}_{form}": f"leave:{word}" for word in _LEAVES for form in ("statement", "expression")},
    "parenthesized_expression": "inner",
    "binary_expression": "binary",
    "while_statement": "while condition body",
    "assert_statement": "assert",
    "throw_statement": "throw",
    "await_expression": "await",
}
_NUMBERS = ("integer", "float", "number", "int_literal", "float_literal", "integer_literal", "floating_point_literal")


def named(node: SgNode | None) -> list[SgNode]:
    return [each for each in node.children() if each.is_named() and "comment" not in each.kind()] if node else []


def text_of(node: SgNode, field: str) -> str:
    found = node.field(field)
    return found.text() if found else ""


def unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPES.get(found[1], found[1])

    return re.sub(r"\\([ntr0\n\\'\"`]|x[0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})", character, text)


def number_in(text: str) -> int | float | None:
    plain = re.sub(r"([iuf](8|16|32|64|128|size)|[lLn])$", "", text.replace("_", ""))
    for read in (lambda: int(plain, 0), lambda: float(plain.rstrip("fFdD"))):
        try:
            return read()
        except ValueError:
            continue
    return None


class Lowering:
    """A node of the kind `x` is read by the method `on_x`, or else as `SHAPES` says: an op and the fields it takes.

    With no fields, it takes every child. The op `inner` stands for the first child, and `skip` for nothing.
    """

    SHAPES: ClassVar[dict[str, str]] = {}

    def __init__(self, path: str, is_test_file: bool) -> None:
        self.path, self.is_test_file = path, is_test_file

    def place(self, node: SgNode) -> Place:
        return Place(self.path, node.range().start.line + 1)

    def lower(self, node: SgNode | None) -> Term:
        if node is None:
            return NOTHING
        kind = node.kind()
        if kind.endswith("identifier") and kind != "scoped_identifier":
            return NULL if (text := node.text()) in ("undefined", "None") else name(text)
        if method := getattr(self, f"on_{kind}", None):
            # A node that the grammar misread can lack its usual parts, and is then taken as it is.
            with suppress(ValueError, IndexError):
                term: Term = method(node)
                return term
        if shape := self.SHAPES.get(kind) or _SHARED_SHAPES.get(kind):
            return self._shaped(node, *shape.split())
        if kind in _WORDS:
            return lit(_WORDS[kind].ref, self.place(node))
        if kind.endswith(_NUMBERS) and (number := number_in(node.text())) is not None:
            return lit(number, self.place(node))
        parts = self.all(named(node))
        return Term("other", kind, *parts) if parts else name(node.text())

    def _shaped(self, node: SgNode, op: str, *fields: str) -> Term:
        if op == "skip":
            return NOTHING
        if op == "block":
            return self.statements(named(node))
        if op == "inner":
            return self.lower(node.field(fields[0]) if fields else next(iter(named(node)), None))
        if op == "attr":
            return Term("attr", text_of(node, fields[1]), self.lower(node.field(fields[0])))
        if op == "binary":
            return Term("binary", text_of(node, "operator"), self.at(node, "left"), self.at(node, "right"))
        if op == "call":
            return Term("call", "", self.at(node, fields[0]), *self.all(named(node.field("arguments"))))
        op, _, text = op.partition(":")
        return Term(op, text, *([self.at(node, field) for field in fields] or self.all(named(node))))

    def at(self, node: SgNode, field: str) -> Term:
        return self.lower(node.field(field))

    def all(self, nodes: Iterable[SgNode]) -> list[Term]:
        return [self.lower(node) for node in nodes]

    def statements(self, nodes: Iterable[SgNode]) -> Term:
        return block(*map(self.placed, nodes))

    def placed(self, node: SgNode | None) -> Term:
        return Term("at", "", self.lower(node), place=self.place(node)) if node else NOTHING

    def on_expression_statement(self, node: SgNode) -> Term:
        return Term("statement", "", self.lower(next(iter(named(node)), None)))

    def on_compound_assignment_expr(self, node: SgNode) -> Term:
        return updated(self.at(node, "left"), text_of(node, "operator"), self.at(node, "right"))

    on_assignment_statement = on_augmented_assignment_expression = on_compound_assignment_expr

    def on_unary_expression(self, node: SgNode) -> Term:
        sign, value = node.children()[0].text(), self.lower(named(node)[-1])
        if sign == "-" and is_number(value):
            return lit(-value.ref, value.place)
        if sign in ("&", "*", "+") or (sign == "void" and value.op == "call"):
            return value
        return Term("not", "", value) if sign in ("!", "not") else Term("other", sign, value)

    on_unary_operator = on_unary_expression

    def counted(self, node: SgNode, start: Term, condition: Term, body: Term) -> Term:
        """Read `for (i = a; i < b; i++)` as a loop over a range, and any other loop as one of unknown length."""
        first = next((each for each in start.walk() if each.op == "let"), None)
        counts = first and condition.op == "binary" and condition.text in ("<", "<=") and condition[0] == first[0]
        if not (first and counts and re.search(r"\+\+", node.text().partition("{")[0])):
            return block(start, Term("while", "", condition if condition != NOTHING else TRUE, body))
        stop = Term("binary", "+", condition[1], lit(1)) if condition.text == "<=" else condition[1]
        return Term("for", "", first[0], Term("call", "", name("range"), first[1], stop), body)

    def function(
        self, node: SgNode, title: str, read: Callable[[], tuple[list[Term], Term]], decorators: Iterable[Term] = ()
    ) -> Term:
        def code() -> tuple[list[Term], Term]:
            with suppress(ValueError, IndexError):  # as in `lower`
                return read()
            return [], NOTHING

        text = node.text()
        found = Function(title, text, self.place(node), code, list(decorators), text.startswith("async"))
        return Term("function", text, ref=found)

    def group(self, node: SgNode, title: str, bases: list[Term], decorators: list[Term], body: Term) -> Term:
        return Term("class", title, listed(*bases), listed(*decorators), body, place=self.place(node))

    def handler(self, node: SgNode, kinds: Term, target: Term, body: SgNode | None) -> Term:
        return Term("handler", "", kinds, target, self.lower(body), place=self.place(node))


def let(target: Term, value: Term) -> Term:
    return Term("let", "", target, value)


def updated(target: Term, sign: str, value: Term, op: str = "set") -> Term:
    """Read `=`, `+=` and their like."""
    return Term(op, "", target, value if sign == "=" else Term("binary", sign[:-1], target, value))


def imported(source: str, alias: str, original: str | None) -> Term:
    """With no original name, the alias stands for the whole module."""
    return Term("import", source, name(alias), lit(original))
