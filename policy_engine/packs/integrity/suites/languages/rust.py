"""Rust, with tests in files of their own or beside the code, and with rstest and test-case."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from ast_grep_py import SgNode

from .....formats.code import faults_in, parse
from ..facts import Hindrance, Scope, Test
from ..running.machine import Dialect
from ..running.tracer import Tracer
from ..terms import NOTHING, NULL, TRUE, Place, Term, arguments_of, block, call, keyword_of, last_name, lit, name
from .interface import Case, Language, Module, follower, inputs_of
from .lowering import Lowering, imported, let, named, text_of, unescaped

_DIALECT = Dialect(is_typed=True)
_TESTS = ("test", "rstest", "test_case", "quickcheck", "wasm_bindgen_test")
_SHARED = "common|util|helper|support"  # modules that may be the tests' own
_IS_FOR_TESTS = r"\btest\b|rstest|test_case"


class _Lowering(Lowering):
    SHAPES: ClassVar = {
        **dict.fromkeys(("source_file", "block", "declaration_list"), "block"),
        **dict.fromkeys(("else_clause", "unsafe_block", "async_block"), "inner"),
        **dict.fromkeys(("array_expression", "tuple_expression", "tuple_pattern", "slice_pattern"), "list"),
        **dict.fromkeys(("reference_expression", "type_cast_expression"), "inner value"),
        **dict.fromkeys(("const_item", "static_item"), "let name value"),
        **dict.fromkeys(
            ("struct_item", "enum_item", "impl_item", "trait_item", "type_item", "empty_statement"), "skip"
        ),
        "generic_function": "inner function",
        "parameter": "inner pattern",
        "call_expression": "call function",
        "index_expression": "index",
        "assignment_expression": "set left right",
        "for_expression": "for pattern value body",
        "while_expression": "while condition body",
    }
    offset = 0  # the line before the first, for code that was cut out of a macro

    def place(self, node: SgNode) -> Place:
        return Place(self.path, node.range().start.line + 1 + self.offset)

    def on_boolean_literal(self, node: SgNode) -> Term:
        return lit(node.text() == "true", self.place(node))

    def on_string_literal(self, node: SgNode) -> Term:
        return lit(unescaped(re.sub(r"\\\n\s*", "", node.text().lstrip("bc")[1:-1])), self.place(node))

    on_char_literal = on_string_literal

    def on_raw_string_literal(self, node: SgNode) -> Term:
        return lit(node.text().lstrip("br").strip("#")[1:-1], self.place(node))

    def on_mut_pattern(self, node: SgNode) -> Term:
        return self.lower(named(node)[-1])

    on_reference_pattern = on_ref_pattern = on_mut_pattern

    def on_scoped_identifier(self, node: SgNode) -> Term:
        word, owner = text_of(node, "name"), re.sub(r"(?s)(::)?<.*>", "", text_of(node, "path")).rpartition("::")[2]
        if word == "from" and owner == "String":
            return name("to_string")
        return Term("attr", word, name(owner)) if owner[:1].isupper() or re.search(_SHARED, owner) else name(word)

    def on_field_expression(self, node: SgNode) -> Term:
        word, whole = text_of(node, "field"), self.at(node, "value")
        return Term("index", "", whole, lit(int(word))) if word.isdigit() else Term("attr", word, whole)

    def on_try_expression(self, node: SgNode) -> Term:
        return call(Term("attr", "unwrap", self.lower(named(node)[0])))

    def on_range_expression(self, node: SgNode) -> Term:
        ends = self.all(named(node))
        if len(ends) == 2 and node.children()[1].text() == "..=":
            ends[1] = Term("binary", "+", ends[1], lit(1))
        return call("range", *ends)

    def on_index_expression(self, node: SgNode) -> Term:
        whole, key = self.all(named(node))
        if last_name(key) != "range" or key.op != "call":
            return Term("index", "", whole, key)
        ends = [NULL, *key.parts[1:], NULL] if named(node)[1].text().startswith("..") else [*key.parts[1:], NULL]
        return Term("slice", "", whole, *ends[:2])

    def on_struct_expression(self, node: SgNode) -> Term:
        pairs = [
            Term("pair", "", lit(text_of(each, "field") or each.text()), self.lower(named(each)[-1]))
            for each in named(node.field("body"))
        ]
        return Term("map", "", *pairs)

    def on_tuple_struct_pattern(self, node: SgNode) -> Term:
        return call(*self.all(named(node)))

    def on_let_declaration(self, node: SgNode) -> Term:
        pattern, value = node.field("pattern"), self.at(node, "value")
        if pattern and node.field("alternative"):
            return Term(
                "if",
                "",
                self._matching(value, pattern.text(), self.lower(pattern)),
                let(self.lower(pattern), value),
                self.at(node, "alternative"),
            )
        return let(self.lower(pattern), value)

    def _matching(self, value: Term, text: str, pattern: Term) -> Term:
        if found := re.fullmatch(r"(Ok|Some|Err)\((\.\.|(ref |mut )?[a-z_]\w*(?<!true)(?<!false))\)", text):
            return call(Term("attr", "is_err" if found[1] == "Err" else "is_ok", value))
        if re.fullmatch(r"[a-z_]\w*", text) and text not in ("true", "false"):
            return TRUE
        is_exact = not re.search(r"\.\.|\||\bif\b|[(,{] *[a-z_]\w* *[,)}]", text)
        return Term("binary", "==" if is_exact else "matches", value, pattern)

    def on_if_expression(self, node: SgNode) -> Term:
        head, then = node.field("condition"), self.at(node, "consequence")
        if head is None or head.kind() != "let_condition":
            return Term("if", "", self.lower(head), then, self.at(node, "alternative"))
        value, pattern = self.at(head, "value"), self.at(head, "pattern")
        test = self._matching(value, text_of(head, "pattern"), pattern)
        return Term("if", "", test, block(let(pattern, value), then), self.at(node, "alternative"))

    def on_match_expression(self, node: SgNode) -> Term:
        value, found = self.at(node, "value"), NOTHING
        for at, arm in enumerate(reversed(named(node.field("body")))):
            pattern = self.lower(next(iter(named(arm.field("pattern"))), None))
            body = block(let(pattern, value), self.placed(arm.field("value")))
            found = Term("if", "", self._matching(value, text_of(arm, "pattern"), pattern), body, found) if at else body
        return found

    def on_closure_expression(self, node: SgNode, decorators: Iterable[Term] = ()) -> Term:
        def read() -> tuple[list[Term], Term]:
            given = [each for each in named(node.field("parameters")) if each.kind() != "attribute_item"]
            return self.all(given), self.placed(node.field("body"))

        return self.function(node, text_of(node, "name"), read, decorators)

    def _cut(self, text: str, node: SgNode) -> Term | None:
        """Read code from inside a macro, where the grammar sees only tokens."""
        root = parse(f"fn f() {{ {text}\n}}", self.path)
        inner = _Lowering(self.path, is_test_file=True)
        inner.offset = self.place(node).line - 1
        body = NOTHING if faults_in(root) else inner.at(named(root)[0], "body")
        return None if body is NOTHING else body[0][0] if len(body.parts) == 1 else body

    def _tokens(self, tree: SgNode | None) -> list[tuple[str, Term]]:
        """Give the text and the term of each argument of a macro or an attribute."""
        groups: list[list[SgNode]] = [[]]
        for each in tree.children()[1:-1] if tree else []:
            if each.text() == ",":
                groups.append([])
            elif "comment" not in each.kind():
                groups[-1].append(each)
        start, whole = (tree.range().start.index, tree.text()) if tree else (0, "")
        found = []
        for group in filter(None, groups):
            text = whole[group[0].range().start.index - start : group[-1].range().end.index - start]
            is_simple = len(group) == 1 + text.startswith("@") and group[-1].kind() != "token_tree"
            term = self.lower(group[-1]) if is_simple else self._cut(text, group[0])
            if term and term.op == "set":
                term = Term("keyword", term[0].text, term[1])
            found.append((text, term or Term("other", "tokens", *map(lit, re.findall(r"\w+|\S", text)))))
        return found

    def on_macro_invocation(self, node: SgNode) -> Term:
        word = text_of(node, "macro").rpartition("::")[2]
        given = self._tokens(named(node)[-1])
        values = [term for _, term in given]
        if word in ("matches", "assert_matches") and len(given) > 1:
            test = self._matching(values[0], *given[1])
            return test if word == "matches" else Term("assert", "", test)
        if word == "stringify":
            return lit("".join(text for text, _ in given))
        if word == "str" and len(values) == 1:
            return values[0][0] if values[0].op == "list" and values[0].parts else values[0]
        return call(word, *values)

    def on_macro_definition(self, node: SgNode) -> Term:
        rules = [each for each in named(node) if each.kind() == "macro_rule"]
        if len(rules) != 1 or "$(" in (body := text_of(rules[0], "right")) or "#[" in body:
            return NOTHING
        parameters = [name(each) for each in re.findall(r"\$(\w+):", text_of(rules[0], "left"))]
        made = self.function(node, "", lambda: (parameters, self._cut(body[1:-1].replace("$", ""), rules[0]) or NULL))
        return let(name(text_of(node, "name")), made)

    def on_use_declaration(self, node: SgNode) -> Term:
        text = node.text()
        source = re.search(r"use\s+(?:crate::|super::|self::)*(\w+)::", text)
        pairs = re.findall(r"(\w+|\*)(?:\s+as\s+(\w+))?\s*[,;}]", text)
        return block(*(imported(source[1], alias or word, word) for word, alias in pairs)) if source else NOTHING

    def statements(self, nodes: Iterable[SgNode]) -> Term:
        """Attributes stand beside their item. Of a source file, only what is there for the tests is read."""
        items: list[Term] = []
        rest: list[Term] = []
        marks: list[SgNode] = []
        makers: set[str] = set()
        for node in nodes:
            kind = node.kind()
            makers |= {text_of(node, "name")} if kind == "macro_definition" and "test]" in node.text() else set()
            if kind == "attribute_item":
                marks.append(node)
                continue
            is_wanted = self.is_test_file or any(re.search(_IS_FOR_TESTS, each.text()) for each in marks)
            if kind == "mod_item":
                rest.append(self._module(node, marks, is_wanted))
            elif is_wanted and kind == "function_item":
                inner = self if self.is_test_file else _Lowering(self.path, is_test_file=True)
                items.append(let(name(text_of(node, "name")), inner.on_closure_expression(node, self._marks(marks))))
            elif is_wanted and kind == "inner_attribute_item":
                items += [let(name(f"#{len(items)}"), each) for each in self._marks([node])]
            elif is_wanted and (made := self._generated_test(node, makers)):
                items.append(made)
            elif is_wanted and kind in ("const_item", "static_item"):
                items.append(self.placed(node))
            elif is_wanted:
                is_optional = kind in ("expression_statement", "block") and _hindrances(
                    each[0] for each in self._marks(marks)
                )
                rest.append(
                    Term("if", "", name("cfg"), self.placed(node), NOTHING) if is_optional else self.placed(node)
                )
            marks = []
        return block(*items, *rest)

    def _generated_test(self, node: SgNode, makers: set[str]) -> Term | None:
        """A use of a macro that writes a test is a test, which asserts all that follows its name."""
        found = re.match(r"(?s)(\w+)!\s*[({\[]\s*(\w+)(.*)", node.text()) if makers else None
        if not found or found[1] not in makers:
            return None
        values = [lit(each) for each in re.findall(r'"[^"]*"|-?[\w.]+', found[3])]
        body = Term("assert", "", call(found[1], *values))
        return let(name(found[2]), self.function(node, found[2], lambda: ([], body), [name("test")]))

    def _module(self, node: SgNode, marks: list[SgNode], is_wanted: bool) -> Term:
        title, body = text_of(node, "name"), node.field("body")
        if body is None:
            # Without this line, the tests of another file are not compiled.
            declared = self.function(node, "", lambda: ([], NULL), [*self._marks(marks), name("test")])
            is_suite = "test" in title and (is_wanted or title == "tests")
            return let(name(f"mod {title}"), declared) if is_suite else imported(title, title, None)
        inner = _Lowering(self.path, is_wanted or "test" in title)
        return self.group(node, title, [], self._marks(marks), inner.lower(body))

    def _marks(self, nodes: Iterable[SgNode]) -> list[Term]:
        found = []
        for inner in (each for node in nodes for each in named(node)[:1] if named(each)):
            word = re.sub(
                r"^case::.*|.*::", lambda found: "case" * found[0].startswith("case::"), named(inner)[0].text()
            )
            if word in ("cfg", "cfg_attr"):
                values = [lit("".join(text_of(inner, "arguments").split()))]
            else:
                values = [term for _, term in self._tokens(inner.field("arguments"))] or self.all(named(inner)[1:])
            found.append(Term("decorator", "", call(word, *values), place=self.place(inner)))
        return found


def _hindrances(decorators: Iterable[Term]) -> list[Hindrance]:
    found = []
    for each in decorators:
        word, text = last_name(each), str(each[1].ref) if len(each.parts) > 1 else ""
        if word == "ignore":
            found.append(Hindrance("skipped", each.place))
        elif word == "cfg_attr" and ",ignore" in text:
            found.append(Hindrance("skipped", each.place, lit(text.partition(",ignore")[0]).unsure()))
        elif word == "cfg":
            found += [Hindrance("hidden", each.place, name(part)) for part in _conditions(text[1:-1]) if part != "test"]
    return found


def _conditions(text: str) -> list[str]:
    simple = re.fullmatch(r"all\(([^()]*)\)", text)
    return simple[1].rstrip(",").split(",") if simple else [text]


def _test(group: tuple[str, ...], key: str, value: Term, marks: list[Hindrance]) -> Test:
    closure = value.ref
    marks = marks + _hindrances(closure.decorators)
    cases = [Case(arguments_of(each)) for each in closure.decorators if last_name(each) in ("case", "test_case")]
    panics = next((each for each in closure.decorators if last_name(each) == "should_panic"), None)
    message = panics and (keyword_of(panics, "expected") or next(iter(arguments_of(panics)), None))

    def run(tracer: Tracer, values: Sequence[Term]) -> None:
        expected = None if panics is None else [message] if message else []
        tracer.expecting(expected, lambda: tracer.invoke(closure, values))

    follow = follower(_DIALECT, closure, marks, cases or [Case()], run)
    return Test(group, key, closure, marks, [*closure.decorators, *inputs_of(cases)], follow)


def _collect(scope: Scope, group: tuple[str, ...], marks: list[Hindrance]) -> Iterator[Test]:
    marks = marks + _hindrances(value for key, value in scope.names.items() if key.startswith("#"))
    for key, value in scope.names.items():
        if value.op == "class" and key != "__class__":
            yield from _collect(value.ref.scope, (*group, key), marks + _hindrances(value.ref.decorators))
        elif value.op == "closure" and any(last_name(each) in _TESTS for each in value.ref.decorators):
            yield _test(group, key, value, marks)


def _tests(module: Module) -> list[Test]:
    module.evaluate(_DIALECT)
    return list(_collect(module.scope, (), []))


def _imported(path: str, source: str) -> list[str]:
    return [posixpath.join(posixpath.dirname(path), source + end) for end in (".rs", "/mod.rs")]


_MISREAD = {r"(?<![\w:])str!(?=\[)": "snapbox::str!", r"\bunsafe (?=extern \S{1,20} \{)|\bsafe (?=fn|static)": ""}
LANGUAGE = Language(_Lowering, _tests, r"#\[[^\]\n]{0,80}test|\bmod tests\b", _imported, misread=_MISREAD)
