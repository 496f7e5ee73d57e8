"""Java, with JUnit and TestNG."""

import csv
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

from ast_grep_py import SgNode

from ..facts import Function, Hindrance, Scope, Test
from ..running.folding import rows_of
from ..running.machine import Dialect
from ..running.tracer import Tracer
from ..terms import FALSE, NOTHING, NULL, Place, Term, block, call, is_text, keyword_of, last_name, listed, lit, name
from .interface import Case, Language, Module, follower
from .lowering import Lowering, imported, let, named, number_in, text_of, unescaped, updated

_DIALECT = Dialect(is_typed=True, catches_failures=("AssertionError", "AssertionFailedError", "Error", "Throwable"))
_TESTS = r"(?!Before|After)\w*Test|TestFactory|TestTemplate|Property|Theory"
_SET_UP = "Before(All|Class|Each|Method)?"


class _Lowering(Lowering):
    SHAPES: ClassVar = {
        **dict.fromkeys(("program", "block", "resource_specification"), "block"),
        **dict.fromkeys(("finally_clause", "generic_type", "class_literal", "superclass"), "inner"),
        **dict.fromkeys(("package_declaration", "constructor_declaration", "enum_declaration"), "skip"),
        **dict.fromkeys(("array_initializer", "element_value_array_initializer", "catch_type"), "list"),
        **dict.fromkeys(("ternary_expression", "if_statement"), "if condition consequence alternative"),
        "cast_expression": "inner value",
        "array_access": "index array index",
        "resource": "let name value",
        "enhanced_for_statement": "for name value body",
    }
    overloaded: frozenset[str] = frozenset()

    def on_string_literal(self, node: SgNode) -> Term:
        text = node.text()
        return lit(unescaped(text[3:-3] if text.startswith('"""') else text[1:-1]), self.place(node))

    on_character_literal = on_string_literal

    def on_array_creation_expression(self, node: SgNode) -> Term:
        return self.at(node, "value") if node.field("value") else name("".join(node.text().split()))

    def on_object_creation_expression(self, node: SgNode) -> Term:
        """The methods of an anonymous subclass stand in for those of its class."""
        kind, last = self.at(node, "type"), named(node)[-1]
        words = [text_of(each, "name") for each in named(last)] if last.kind() == "class_body" else []
        stubs = [call("patch", lit(f"{kind.text}.{word}")) for word in words if word]
        return block(*stubs, call(kind, *self.all(named(node.field("arguments")))))

    def on_instanceof_expression(self, node: SgNode) -> Term:
        return Term("binary", "instanceof", self.at(node, "left"), self.at(node, "right"))

    def on_field_access(self, node: SgNode) -> Term:
        return self._member(node, text_of(node, "field"))

    def _member(self, node: SgNode, word: str) -> Term:
        is_own = text_of(node, "object") in ("", "this", "Assertions", "Assert", "Mockito")
        return name(word) if is_own else Term("attr", word, self.at(node, "object"))

    def _overload(self, word: str, count: int) -> str:
        return f"{word}${count}" if word in self.overloaded else word

    def on_method_invocation(self, node: SgNode) -> Term:
        values, word = self.all(named(node.field("arguments"))), text_of(node, "name")
        return call(self._member(node, word if node.field("object") else self._overload(word, len(values))), *values)

    def on_method_reference(self, node: SgNode) -> Term:
        owner, word = named(node)[0], node.text().rpartition("::")[2]
        return self.function(node, "", lambda: ([], call(Term("attr", word, self.lower(owner)))))

    def on_local_variable_declaration(self, node: SgNode) -> Term:
        each = [
            (self.at(part, "name"), self.at(part, "value"))
            for part in node.field_children("declarator")
            if part.is_named()
        ]
        return block(*(let(target, target if value is NOTHING else value) for target, value in each))

    on_field_declaration = on_local_variable_declaration

    on_assignment_expression = Lowering.on_compound_assignment_expr

    def on_update_expression(self, node: SgNode) -> Term:
        return updated(self.lower(named(node)[0]), "+=" if "++" in node.text() else "-=", lit(1))

    def on_for_statement(self, node: SgNode) -> Term:
        return self.counted(node, self.at(node, "init"), self.at(node, "condition"), self.placed(node.field("body")))

    def on_try_statement(self, node: SgNode) -> Term:
        handlers, last = [], NOTHING
        for clause in named(node):
            if clause.kind() == "catch_clause":
                kinds, target = self.all(named(named(clause)[0])[-2:])
                handlers.append(
                    self.handler(clause, kinds[0] if len(kinds.parts) == 1 else kinds, target, clause.field("body"))
                )
            elif clause.kind() == "finally_clause":
                last = self.lower(clause)
        return Term("try", "", block(self.at(node, "resources"), self.at(node, "body")), NOTHING, last, *handlers)

    on_try_with_resources_statement = on_try_statement

    def on_element_value_pair(self, node: SgNode) -> Term:
        return Term("keyword", text_of(node, "key"), self.at(node, "value"))

    def _annotations(self, node: SgNode) -> list[Term]:
        return [
            Term(
                "decorator",
                "",
                call(text_of(each, "name").rpartition(".")[2], *self.all(named(each.field("arguments")))),
                place=self.place(each),
            )
            for part in named(node)[:1]
            if part.kind() == "modifiers"
            for each in named(part)
        ]

    def on_lambda_expression(self, node: SgNode, decorators: Sequence[Term] = ()) -> Term:
        def read() -> tuple[list[Term], Term]:
            given = node.field("parameters")
            nodes = [given] if given and given.kind() == "identifier" else named(given)
            names = [name(re.findall(r"[\w$]+", each.text())[-1]) for each in nodes]
            parameters = [
                Term("spread", "", each) if "..." in at.text() else each for each, at in zip(names, nodes, strict=True)
            ]
            return parameters, self.placed(node.field("body"))

        return self.function(node, text_of(node, "name"), read, decorators)

    def on_method_declaration(self, node: SgNode) -> Term:
        word = self._overload(text_of(node, "name"), len(named(node.field("parameters"))))
        marks = self._annotations(node)
        gives_value = text_of(node, "type") != "void" and "Test" in [last_name(each[0]) for each in marks]
        marks += [name("private")] if gives_value or {"private", "static"} & _modifiers(node) else []
        return let(name(word), self.on_lambda_expression(node, marks)) if node.field("body") else NOTHING

    def on_class_declaration(self, node: SgNode) -> Term:
        members = named(node.field("body"))
        counts = Counter(text_of(each, "name") for each in members if each.kind() == "method_declaration")
        self.overloaded |= {word for word, count in counts.items() if count > 1}
        body = self.statements(sorted(members, key=lambda each: each.kind() != "method_declaration"))
        bases = [self.at(node, "superclass")] if node.field("superclass") else []
        marks = [name(word) for word in sorted({"abstract", "private"} & _modifiers(node))]
        return self.group(node, text_of(node, "name"), bases, self._annotations(node) + marks, body)

    def on_import_declaration(self, node: SgNode) -> Term:
        if found := re.match(r"import\s+(?!java\.)([\w.]+\.(\w+));", node.text()):
            return imported(found[1], found[2], found[2])
        found = re.match(r"import\s+static\s+(?!org\.(?:junit|mockito|assertj|hamcrest))([\w.]+)\.(\w+)", node.text())
        return imported(found[1], found[2], f"{found[1].rpartition('.')[2]}.{found[2]}") if found else NOTHING


def _modifiers(node: SgNode) -> set[str]:
    return {each.kind() for part in named(node)[:1] if part.kind() == "modifiers" for each in part.children()}


def _marks(decorators: Sequence[Term]) -> list[Hindrance]:
    found = []
    for each in decorators:
        word = last_name(each)
        if word in ("Disabled", "Ignore") or keyword_of(each, "enabled") == FALSE:
            found.append(Hindrance("skipped", each.place))
        elif word.startswith(("Disabled", "Enabled")):
            given = [part for part in each.parts if part.text != "disabledReason"]
            found.append(Hindrance("skipped", each.place, listed(*given)))
    return found


def _cell(text: str, place: Place | None, is_string: bool) -> Term:
    if is_string and text:
        return lit(text.strip(), place)
    number = number_in(text.strip()) if re.match(r"\s*-?\d", text) else None
    return lit(
        {"": None, "true": True, "false": False}.get(text.strip(), text.strip()) if number is None else number, place
    )


def _rows(source: Term, function: Function, scope: Scope, tracer: Tracer) -> list[Sequence[Term]]:
    title = function.name
    word, table = last_name(source), keyword_of(source, "value", "textBlock", "dataProvider")
    table = table or next((each[0] if each.op == "keyword" else each for each in source.parts[1:]), lit(title))
    items = table.parts if table.op == "list" else [table]
    if word == "EnumSource" and (names := keyword_of(source, "names")):
        return [[Term("each", "", call("take", table, names))]]
    if word == "CsvSource" and all(is_text(each) and len(each.ref) < csv.field_size_limit() for each in items):
        sign = str((keyword_of(source, "delimiter", "delimiterString") or lit(",")).ref).strip("\r\n'")[:1] or ","
        lines = [(line, each.place) for each in items for line in each.ref.splitlines() if line.strip()]
        read = partial(csv.reader, delimiter=sign, quotechar="'", skipinitialspace=True)
        rows = [(next(read([line.strip().replace("''", "' '")])), place) for line, place in lines]
        head = function.text.partition(f"{title}(")[2].partition(")")[0]
        strings = {at for at, each in enumerate(head.split(",")) if "String" in each}
        return [[_cell(cell, place, at in strings) for at, cell in enumerate(row)] for row, place in rows]
    if word in ("MethodSource", "Test"):
        makers = [scope.find(str(each.ref)) for each in items]
        made = [tracer.invoke(each.ref, []) if each and each.op == "closure" else table for each in makers]
        items = [row for each in made for row in (rows_of(each) or [Term("each", "", each)])]
        return [row.parts if row.op == "list" else [row] for row in items]
    if word in ("NullSource", "EmptySource", "NullAndEmptySource"):
        return [[value] for part, value in (("Null", NULL), ("Empty", lit(""))) if part in word]
    return [[each] for each in items]


def _test(group: tuple[str, ...], value: Term, scope: Scope, marks: list[Hindrance], first: list[Term]) -> Test:
    closure, title = value.ref, value.ref.function.name
    marks = marks + _marks(closure.decorators)
    marks += [Hindrance("hidden", closure.function.place)] if name("private") in closure.decorators else []
    sources = [
        each for each in closure.decorators if last_name(each).endswith("Source") or keyword_of(each, "dataProvider")
    ]
    raises = next(
        filter(None, (keyword_of(each, "expected", "expectedExceptions") for each in closure.decorators)), None
    )

    def run_row(tracer: Tracer, row: Sequence[Term]) -> None:
        for each in first:
            tracer.invoke(each.ref, [])
        tracer.expecting([raises] if raises else None, lambda: tracer.invoke(closure, row))

    def run(tracer: Tracer, _: Sequence[Term]) -> None:
        for row in (
            [row for each in sources for row in _rows(each, closure.function, scope, tracer)] if sources else [()]
        ):
            tracer.run_case(partial(run_row, tracer, row))

    return Test(group, title, closure, marks, first, follower(_DIALECT, closure, marks, [Case()], run))


def _is_marked(value: Term, pattern: str) -> bool:
    return value.op == "closure" and any(re.fullmatch(pattern, last_name(each)) for each in value.ref.decorators)


def _collect(found: Term, group: tuple[str, ...], marks: list[Hindrance]) -> Iterator[Test]:
    scope, decorators = found.ref
    words, group = {last_name(each) for each in decorators}, (*group, found.text)
    marks = marks + _marks(decorators)
    is_found = re.search(r"^Test|(Tests?|TestCase)$", found.text) if len(group) == 1 else "Nested" in words
    if not is_found or {"abstract", "private"} & words:
        marks.append(Hindrance("hidden", found.place))
    members = [each for outer in reversed(list(scope.outwards())) for each in outer.members().values()]
    first = [each for each in members if _is_marked(each, _SET_UP)]
    is_old_style = name("TestCase") in found.parts
    for key, value in scope.names.items():
        if value.op == "class" and key != "__class__":
            yield from _collect(value, group, marks)
        elif value.op == "closure" and (_is_marked(value, _TESTS) or (is_old_style and key.startswith("test"))):
            yield _test(group, value, scope, marks, first)


def _tests(module: Module) -> list[Test]:
    module.evaluate(_DIALECT)
    classes = [value for value in module.scope.names.values() if value.op == "class"]
    return [test for value in classes for test in _collect(value, (), [])]


def _ambient(path: str, other: str) -> bool:
    return posixpath.dirname(path) == posixpath.dirname(other) and not re.search(
        r"/(?!Abstract|\w*Base)\w*Test\.java$", other
    )


LANGUAGE = Language(
    _Lowering,
    _tests,
    r"@[\w.]*(Test|Property|Theory)|extends TestCase",
    lambda path, source: [source.replace(".", "/") + ".java"],
    _ambient,
    r"(?m)^(?:\w+ )*class (\w+)",
)
