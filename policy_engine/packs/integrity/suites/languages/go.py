"""Go, with its `testing` package and testify."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from ast_grep_py import SgNode

from ..facts import Hindrance, Test
from ..running.machine import Dialect
from ..running.tracer import TESTER, Tracer
from ..terms import FALSE, NOTHING, NULL, TRUE, Place, Term, block, call, listed, lit, name
from .interface import Case, Language, Module, follower
from .lowering import Lowering, let, named, text_of, unescaped, updated

_DIALECT = Dialect(is_typed=True)
_PLATFORM = r"_(aix|android|darwin|\w+bsd|ios|js|linux|plan9|solaris|wasip1|windows|386|amd64|arm|arm64|wasm)_test\.go$"


def _zero(kind: str) -> Term:
    is_number = re.fullmatch(r"u?int\d*|float\d+|byte|rune|time\.Duration", kind)
    return lit(0) if is_number else {"string": lit(""), "bool": FALSE}.get(kind, NULL)


class _Lowering(Lowering):
    SHAPES: ClassVar = {
        **dict.fromkeys(("block", "statement_list", "var_declaration", "const_declaration", "var_spec_list"), "block"),
        **dict.fromkeys(("import_declaration", "package_clause"), "skip"),
        "literal_element": "inner",
        "type_assertion_expression": "inner operand",
        "selector_expression": "attr operand field",
        "index_expression": "index operand index",
        "variadic_argument": "spread",
        "defer_statement": "defer",
        "goto_statement": "leave:return",
    }

    @cached_property
    def types(self) -> dict[str, SgNode | None]:
        return {}

    def on_source_file(self, node: SgNode) -> Term:
        """Order means nothing at the top level."""
        order = {"type_declaration": 0, "const_declaration": 1, "var_declaration": 3}
        return self.statements(sorted(named(node), key=lambda each: order.get(each.kind(), 2)))

    def on_type_declaration(self, node: SgNode) -> Term:
        self.types |= {text_of(each, "name"): each.field("type") for each in named(node)}
        return NOTHING

    def on_interpreted_string_literal(self, node: SgNode) -> Term:
        text = node.text()
        return lit(text[1:-1] if text[0] == "`" else unescaped(text[1:-1]), self.place(node))

    on_raw_string_literal = on_rune_literal = on_interpreted_string_literal

    def on_expression_list(self, node: SgNode) -> Term:
        parts = self.all(named(node))
        return parts[0] if len(parts) == 1 else listed(*parts)

    def on_call_expression(self, node: SgNode) -> Term:
        callee, values = self.at(node, "function"), self.all(named(node.field("arguments")))
        if callee == name("append") and values:
            return Term("binary", "+", values[0], listed(*values[1:]))
        return Term("leave", "end") if callee.text == "Goexit" else call(callee, *values)

    def on_go_statement(self, node: SgNode) -> Term:
        return Term("statement", "", call("go", self.lower(named(node)[0])))

    def on_slice_expression(self, node: SgNode) -> Term:
        ends = [self.at(node, end) if node.field(end) else NULL for end in ("start", "end")]
        return Term("slice", "", self.at(node, "operand"), *ends)

    def on_composite_literal(self, node: SgNode) -> Term:
        return self._value(node.field("body"), node.field("type"))

    def _value(self, node: SgNode | None, kind: SgNode | None) -> Term:
        """Read a literal of a type. A row of a table gets the names of its fields, and zero for those it omits."""
        if node and node.kind() == "literal_element":
            node = named(node)[0]
        if node is None or node.kind() != "literal_value":
            return self.lower(node)
        title = kind.text().lstrip("*") if kind else ""
        kind = self.types.get(title) or kind
        inner = kind and (kind.field("element") or kind.field("value"))
        fields = self._fields(kind)
        entries: dict[Term, Term] = {lit(key): _zero(each.text() if each else "") for key, each in fields.items()}
        items = []
        for at, element in enumerate(named(node)):
            if element.kind() == "keyed_element":
                key, value = named(element)[:2]
                entries[self.lower(key) if inner else lit(key.text())] = self._value(
                    value, inner or fields.get(key.text())
                )
            elif at < len(fields):
                entries[lit(list(fields)[at])] = self._value(element, list(fields.values())[at])
            else:
                items.append(self._value(element, inner))
        found = Term("map", "", *(Term("pair", "", *pair) for pair in entries.items())) if entries else listed(*items)
        return found if inner or fields else call(title.rpartition(".")[2], found)

    def _fields(self, kind: SgNode | None) -> dict[str, SgNode | None]:
        declared = named(named(kind)[0]) if kind and kind.kind() == "struct_type" else []
        return {
            key.text(): each.field("type") for each in declared for key in each.field_children("name") if key.is_named()
        }

    def on_short_var_declaration(self, node: SgNode) -> Term:
        return let(self.at(node, "left"), self.at(node, "right"))

    def on_var_spec(self, node: SgNode) -> Term:
        names = [name(each.text()) for each in node.field_children("name") if each.is_named()]
        target = names[0] if len(names) == 1 else listed(*names)
        return let(target, self.at(node, "value") if node.field("value") else Term("other", text_of(node, "type")))

    on_const_spec = on_var_spec

    def on_inc_statement(self, node: SgNode) -> Term:
        return updated(self.lower(named(node)[0]), "+=", lit(1))

    def on_if_statement(self, node: SgNode) -> Term:
        test = Term(
            "if", "", self.at(node, "condition"), self.at(node, "consequence"), self.placed(node.field("alternative"))
        )
        return block(self.at(node, "initializer"), test)

    def on_expression_switch_statement(self, node: SgNode) -> Term:
        subject, found = self.at(node, "value") if node.field("value") else None, NOTHING
        cases = [each for kind in ("expression_case", "default_case") for each in named(node) if each.kind() == kind]
        for case in reversed(cases):
            value = case.field("value")
            body = self.statements(named(case)[1 if value else 0 :])
            test = Term("binary", "==", subject, self.lower(value)) if subject else self.lower(value)
            found = Term("at", "", Term("if", "", test, body, found), place=self.place(case)) if value else body
        return block(self.at(node, "initializer"), found)

    def on_communication_case(self, node: SgNode) -> Term:
        head, *body = named(node)
        return Term("if", "", Term("other", "ready", self.lower(head)), self.statements(body), NOTHING)

    def on_for_statement(self, node: SgNode) -> Term:
        head, body = named(node)[0], self.at(node, "body")
        if head.kind() == "range_clause":
            target = self.at(head, "left")
            return Term("for", "keyed", target if target.op == "list" else listed(target), self.at(head, "right"), body)
        if head.kind() == "for_clause":
            return self.counted(node, self.at(head, "initializer"), self.at(head, "condition"), body)
        return Term("while", "", TRUE if head.kind() == "block" else self.lower(head), body)

    def on_func_literal(self, node: SgNode) -> Term:
        def read() -> tuple[list[Term], Term]:
            parameters, testers = [], []
            for each in [*named(node.field("receiver")), *named(node.field("parameters"))]:
                names = [name(key.text()) for key in each.field_children("name") if key.is_named()] or [name("_")]
                parameters += [Term("spread", "", *names)] if each.kind().startswith("variadic") else names
                testers += names if text_of(each, "type").lstrip("*").startswith("testing.") else []
            return parameters, block(*(let(each, TESTER) for each in testers), self.at(node, "body"), NULL)

        return self.function(node, text_of(node, "name"), read)

    def on_function_declaration(self, node: SgNode) -> Term:
        return let(name(text_of(node, "name")), self.on_func_literal(node))

    def on_method_declaration(self, node: SgNode) -> Term:
        """A fake's methods share their names with the real ones, so only those that test are entered."""
        is_testing = re.search(r"\bTest|testing\.|\b(assert|require|Require)\b|\bt\.|\.(Equal|NoError)\(", node.text())
        return let(name("." + text_of(node, "name")), self.on_func_literal(node)) if is_testing else NOTHING


def _marks(module: Module) -> list[Hindrance]:
    marks = []
    if found := re.search(r"(?m)^//(?:go:build| \+build) (.*)", module.text.partition("\npackage ")[0]):
        place = Place(module.path, module.text.count("\n", 0, found.start()) + 1)
        marks.append(Hindrance("hidden", place, name(found[1].strip())))
    if not re.fullmatch(r"[^_.].*_test\.go", posixpath.basename(module.path)) or "/testdata/" in f"/{module.path}":
        marks.append(Hindrance("hidden", None))
    elif platform := re.search(_PLATFORM, module.path):
        marks.append(Hindrance("hidden", None, name(platform[1])))
    return marks


def _test(key: str, value: Term, marks: list[Hindrance]) -> Test:
    output = re.search(r"(?is)// *(unordered )?output:(.*)", value.text)

    def run(tracer: Tracer, _: Sequence[Term]) -> None:
        tracer.invoke(value.ref, [TESTER])
        if output and key.startswith("Example"):
            sign = "has" if output[1] else "=="
            tracer.demand(Term("binary", sign, call("output", name(key)), lit(" ".join(output[2].split()))))

    return Test((), key.lstrip("."), value.ref, marks, [], follower(_DIALECT, value.ref, marks, [Case()], run))


def _tests(module: Module) -> list[Test]:
    module.evaluate(_DIALECT)
    marks = _marks(module)
    return [
        _test(key, value, marks)
        for key, value in module.scope.names.items()
        if value.op == "closure" and re.match(r"\.?(Test|Fuzz|Example)(?![a-z]|Main$)", key)
    ]


def _ambient(path: str, other: str) -> bool:
    return other.endswith("_test.go") and posixpath.dirname(path) == posixpath.dirname(other)


_DECLARED = r"(?m)^(?:func|var|const) (?!Test|Benchmark)(\w+)"
LANGUAGE = Language(_Lowering, _tests, r"(?m)^func .*\b(Test|Fuzz|Example)", ambient=_ambient, declared=_DECLARED)
