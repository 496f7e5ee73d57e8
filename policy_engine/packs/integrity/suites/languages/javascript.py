"""JavaScript and TypeScript, with Jest, Vitest, Mocha and `node --test`."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from ast_grep_py import SgNode

from ..facts import Closure, Hindrance, Scope, Stub, Test
from ..running.doubles import skip_options
from ..running.folding import negated, rows_of, truth_of
from ..running.machine import Dialect
from ..running.tracer import TESTER, Tracer
from ..terms import (
    NOTHING,
    NULL,
    TRUE,
    Place,
    Term,
    arguments_of,
    block,
    call,
    chain_of,
    is_text,
    last_name,
    listed,
    lit,
    name,
)
from .interface import Case, Language, Module, follower, inputs_of
from .lowering import Lowering, imported, let, named, text_of, unescaped, updated

_DIALECT = Dialect(catches_failures=("Exception",))
_GROUPS = ("describe", "suite", "context", "xdescribe", "fdescribe", "xcontext")
_TESTS = ("it", "test", "specify", "xit", "xtest", "fit", "xspecify")
_HOOKS = ("beforeEach", "beforeAll", "before", "afterEach", "afterAll", "after")
_MOCKS = ("mock", "doMock", "unstable_mockModule", "module")
_SKIPS = {"skip", "todo", "fails", "failing", "fixme"}
_MODIFIERS = {*_SKIPS, "only", "each", "for", "concurrent", "sequential", "serial", "skipIf", "runIf"}
_MODIFIERS |= {"describe", "extend"}
_EXTENSIONS = (".ts", ".js", ".tsx", ".jsx", ".mjs", ".cjs", ".mts")


class _Lowering(Lowering):
    SHAPES: ClassVar = {
        **dict.fromkeys(
            ("program", "statement_block", "lexical_declaration", "variable_declaration", "class_body"), "block"
        ),
        **dict.fromkeys(("as_expression", "satisfies_expression", "non_null_expression"), "inner"),
        **dict.fromkeys(("else_clause", "template_substitution", "computed_property_name"), "inner"),
        **dict.fromkeys(("type_alias_declaration", "interface_declaration", "empty_statement"), "skip"),
        **dict.fromkeys(("array", "array_pattern"), "list"),
        **dict.fromkeys(("spread_element", "rest_pattern"), "spread"),
        "assignment_pattern": "default left right",
        "member_expression": "attr object property",
        "subscript_expression": "index object index",
        "new_expression": "call constructor",
        "ternary_expression": "if condition consequence alternative",
        "if_statement": "if condition consequence alternative",
        "finally_clause": "inner body",
    }

    def on_string(self, node: SgNode) -> Term:
        return lit(unescaped(node.text()[1:-1]), self.place(node))

    def on_regex(self, node: SgNode) -> Term:
        flag = "(?i)" * ("i" in text_of(node, "flags"))
        return call("regex", lit(flag + text_of(node, "pattern"), self.place(node)))

    def on_template_string(self, node: SgNode) -> Term:
        parts = [
            self.lower(each) if each.kind() == "template_substitution" else lit(unescaped(each.text()))
            for each in named(node)
        ]
        return Term("template", "", lit(""), *parts, place=self.place(node))

    def on_call_expression(self, node: SgNode) -> Term:
        given, callee = node.field("arguments"), self.at(node, "function")
        if given and given.kind() == "template_string":
            return call(callee, self._table(given) if last_name(callee) == "each" else self.lower(given))
        return call(callee, *self.all(named(given)))

    def _table(self, node: SgNode) -> Term:
        heads = re.findall(r"\w+", node.text().partition("${")[0]) or [""]
        cells = self.all(each for each in named(node) if each.kind() == "template_substitution")
        pairs = [Term("pair", "", lit(heads[at % len(heads)]), cell) for at, cell in enumerate(cells)]
        return listed(*(Term("map", "", *pairs[at : at + len(heads)]) for at in range(0, len(pairs), len(heads))))

    def on_object(self, node: SgNode) -> Term:
        return Term("map", "", *map(self._entry, named(node)))

    on_object_pattern = on_object

    def _entry(self, node: SgNode) -> Term:
        if key := node.field("key"):
            title = lit(key.text()) if key.kind() == "property_identifier" else self.lower(key)
            return Term("pair", "", title, self.at(node, "value"))
        if node.kind() == "method_definition":
            return Term("pair", "", lit(text_of(node, "name")), self.on_arrow_function(node))
        if node.kind().startswith("shorthand") or node.kind() == "object_assignment_pattern":
            word = text_of(node, "left") or node.text()
            return Term("pair", "", lit(word), name(word))
        return self.lower(node)

    def on_required_parameter(self, node: SgNode) -> Term:
        target = self.at(node, "pattern")
        return Term("default", "", target, self.at(node, "value")) if node.field("value") else target

    on_optional_parameter = on_required_parameter

    def on_arrow_function(self, node: SgNode) -> Term:
        def read() -> tuple[list[Term], Term]:
            single, body = node.field("parameter"), node.field("body")
            parameters = self.all([single] if single else named(node.field("parameters")))
            is_block = body is not None and body.kind() == "statement_block"
            return parameters, block(self.lower(body), NULL) if is_block else self.placed(body)

        return self.function(node, text_of(node, "name"), read)

    on_function_expression = on_arrow_function

    def on_function_declaration(self, node: SgNode) -> Term:
        return let(name(text_of(node, "name")), self.on_arrow_function(node))

    on_method_definition = on_function_declaration

    def on_class_declaration(self, node: SgNode) -> Term:
        return self.group(node, text_of(node, "name"), [], [], self.at(node, "body"))

    def on_export_statement(self, node: SgNode) -> Term:
        return self.at(node, "declaration")

    def on_variable_declarator(self, node: SgNode) -> Term:
        target, value = self.at(node, "name"), self.at(node, "value")
        loader = value[0] if value.op == "await" else value
        if last_name(loader) not in ("require", "import") or not any(map(is_text, arguments_of(loader))):
            return let(target, target if value is NOTHING else value)
        pairs = [(pair[1].text, pair[0].ref) for pair in target.parts if pair.op == "pair"]
        return block(*(self._import(loader[1].ref, *each) for each in pairs or [(target.text, None)]))

    def _import(self, source: str, alias: str, original: str | None) -> Term:
        if re.fullmatch(r"(node:)?assert(/strict)?", source):
            library = name("strict" if "strict" in source else "assert")
            return let(name(alias), Term("attr", original, library) if original else library)
        return imported(source, alias, original or (alias if alias in _TESTS or not source.startswith(".") else None))

    def on_import_statement(self, node: SgNode) -> Term:
        source, found = text_of(node, "source")[1:-1], []
        for clause in (part for each in named(node) if each.kind() == "import_clause" for part in named(each)):
            if clause.kind() == "named_imports":
                pairs = [(text_of(each, "alias"), text_of(each, "name")) for each in named(clause)]
                found += [self._import(source, alias or original, original) for alias, original in pairs]
            else:
                alias = clause.text().split()[-1]
                is_whole = clause.kind() == "namespace_import" or "assert" in source
                found.append(self._import(source, alias, None if is_whole else alias))
        return block(*found)

    def on_assignment_expression(self, node: SgNode) -> Term:
        target, value = self.at(node, "left"), self.at(node, "right")
        if chain_of(target) == ["module", "exports"]:
            return block(*(let(name(str(pair[0].ref)), pair[1]) for pair in value.parts if pair.op == "pair"))
        return let(name(target.text), value) if "exports" in chain_of(target)[:2] else Term("set", "", target, value)

    def on_update_expression(self, node: SgNode) -> Term:
        return updated(self.at(node, "argument"), text_of(node, "operator"), lit(1))

    def on_for_in_statement(self, node: SgNode) -> Term:
        return Term("for", "", self.at(node, "left"), self.at(node, "right"), self.placed(node.field("body")))

    def on_for_statement(self, node: SgNode) -> Term:
        condition = self.at(node, "condition")
        condition = condition[0] if condition.op == "statement" else condition
        return self.counted(node, self.at(node, "initializer"), condition, self.placed(node.field("body")))

    def on_try_statement(self, node: SgNode) -> Term:
        clause = node.field("handler")
        handlers = (
            [self.handler(clause, name("Exception"), self.at(clause, "parameter"), clause.field("body"))]
            if clause
            else []
        )
        return Term("try", "", self.at(node, "body"), NOTHING, self.at(node, "finalizer"), *handlers)

    def statements(self, nodes: Iterable[SgNode]) -> Term:
        """A function can be called above its declaration."""
        return super().statements(sorted(nodes, key=lambda node: node.kind() != "function_declaration"))


@dataclass
class _Group:
    names: tuple[str, ...] = ()
    marks: list[Hindrance] = field(default_factory=list)
    hooks: list[tuple[str, Term]] = field(default_factory=list)
    outer: "_Group | None" = None
    is_focused: bool = False

    def all_hooks(self) -> list[tuple[str, Term]]:
        return [*(self.outer.all_hooks() if self.outer else []), *self.hooks]


class _Collector(Tracer):
    """Evaluates a file as its runner does to collect it: the bodies of groups, but not those of tests."""

    def __init__(self, module: Module) -> None:
        super().__init__(_DIALECT, Place(module.path, 1))
        self.module, self.group = module, _Group()
        self.found: list[tuple[_Group, Term, list[Case]]] = []
        self.mocks: list[tuple[list[Term], Place]] = []
        self.focus: Place | None = None

    def call_foreign(self, term: Term, scope: Scope) -> Term:
        (first, *rest), values = chain_of(term), arguments_of(term)
        first, rest = (rest[0], rest[1:]) if first in ("Deno", "QUnit") and rest else (first, rest)
        if first in ("vi", "jest", "mock") and rest[:1] and rest[0] in _MOCKS and values:
            self.mocks.append((values, self.trail[-1]))
        elif (first in _HOOKS or (first in _TESTS and rest[-1:] and rest[-1] in _HOOKS)) and values:
            self.group.hooks += [(last_name(term), each) for each in values if each.op == "closure"]
        elif first in _GROUPS + _TESTS and _MODIFIERS.issuperset(rest):
            # The test's function may be handed to a wrapper, as in `it("a", inject(() => {}))`.
            bodies = [each for value in values[1:] for each in (value, *arguments_of(value)) if each.op == "closure"]
            if bodies:
                self._declare(term, first, rest, bodies[0])
        else:
            return super().call_foreign(term, scope)
        return term

    def stub_mocked_modules(self) -> None:
        """This comes last, since the runner applies a mock to the imports below it as well."""
        for values, place in self.mocks:
            source = _stem(next((each.ref for each in values[0].walk() if is_text(each)), ""))
            factory = values[1] if len(values) > 1 else NULL
            words = factory.ref.function.words if factory.op == "closure" else set()
            keeps_rest = factory.holds(lit("spy")) or any(re.search("Actual|Original", word) for word in words)
            for alias in (alias for alias, origin in self.module.origins.items() if _stem(origin) == source):
                names = [alias, *re.findall(rf"\b{re.escape(alias)}\.(\w+)\(", self.module.text)]
                self.trace.stubs |= {
                    Stub(each, frozenset([alias.lower()])): place for each in names if each in words or not keeps_rest
                }

    def _declare(self, term: Term, first: str, modifiers: list[str], body: Term) -> None:
        values, place = arguments_of(term), self.trail[-1]
        given = {last_name(each): each[1] for each in _calls_along(term[0]) if len(each.parts) > 1}
        conditions = skip_options(values[1:])
        conditions += [TRUE] if first[0] == "x" or _SKIPS & {*modifiers} else []
        conditions += [given["skipIf"]] if "skipIf" in given else [negated(given["runIf"])] if "runIf" in given else []
        marks = [
            Hindrance("skipped", place, TRUE if truth_of(each) else each)
            for each in conditions
            if truth_of(each) is not False
        ]
        marks += [
            each._replace(kind="skipped", condition=negated(each.condition))
            for each in self.hindrances
            if each.kind == "conditional"
        ]
        options = [pair for each in values[1:] if each.op == "map" for pair in each.parts]
        is_focused = first[0] == "f" or "only" in modifiers or Term("pair", "", lit("only"), TRUE) in options
        self.focus = place if is_focused else self.focus
        outer = self.group
        group = _Group(
            (*outer.names, _title(values[0])), outer.marks + marks, [], outer, is_focused or outer.is_focused
        )
        cases = _cases(given.get("each") or given.get("for"), spreads="each" in given)
        if first in _TESTS and "describe" not in modifiers:
            self.found.append((group, body, cases))
            return
        for case in cases:
            self.group = _Group(group.names, group.marks, [], outer, group.is_focused)
            self.run_case(partial(self.invoke, body.ref, case.values))
        self.group = outer


def _calls_along(term: Term) -> list[Term]:
    found = []
    while term.op in ("call", "attr"):
        found += [term] if term.op == "call" else []
        term = term[0]
    return found


def _stem(source: str) -> str:
    return re.sub(r"\.[cm]?[jt]sx?$", "", source)


def _title(term: Term) -> str:
    return "".join(str(each.ref) for each in term.walk() if each.op == "lit") or last_name(term)


def _cases(table: Term | None, spreads: bool) -> list[Case]:
    if table is None:
        return [Case()]
    rows = rows_of(table)
    return [
        Case(row.parts if row.op == "list" and spreads else [row])
        for row in ([Term("each", "", table)] if rows is None else rows)
    ]


def _test(collector: _Collector, group: _Group, body: Term, cases: list[Case], marks: list[Hindrance]) -> Test:
    hooks = group.all_hooks()
    marks = marks + group.marks
    if collector.focus and not group.is_focused:
        marks.append(Hindrance("unfocused", collector.focus))

    def run(tracer: Tracer, values: Sequence[Term]) -> None:
        for hook in (each for word, each in hooks if word.startswith("before")):
            tracer.invoke(hook.ref, [TESTER])
        tracer.invoke(body.ref, [*values, TESTER])
        for hook in (each for word, each in hooks if word.startswith("after")):
            tracer.invoke(hook.ref, [TESTER])

    closure: Closure = body.ref
    inputs = [*inputs_of(cases), *(each for _, each in hooks), *(name(each.word) for each in collector.trace.stubs)]
    follow = follower(_DIALECT, closure, marks, cases, run, collector.trace)
    return Test(group.names[:-1], group.names[-1], closure, marks, inputs, follow)


def _tests(module: Module) -> list[Test]:
    collector = _Collector(module)
    module.evaluate(_DIALECT, collector)
    collector.stub_mocked_modules()
    is_found = re.search(r"[._-](test|spec)\.[cm]?[jt]sx?$|(^|/)(__tests__/|test[-.][^/]*$)", module.path)
    marks = [] if is_found else [Hindrance("hidden", None)]
    return [_test(collector, *each, marks) for each in collector.found]


def _imported(path: str, source: str) -> list[str]:
    stem = posixpath.normpath(posixpath.join(posixpath.dirname(path), _stem(source)))
    return [stem + middle + end for middle in ("", "/index") for end in _EXTENSIONS] if source.startswith(".") else []


_MISREAD = {
    r"<typeof import\([^()\n]*\)>": "",
    r"\bexport type \*": "export *",
    r"(?<=[<,] )(?:in out|in|out) (?=[A-Z])|(?<=<)(?:in out|in|out) (?=[A-Z])": "",
    r"""(?<=["']) with \{ ?type: ?["']\w+["'] ?\}""": "",
    r"(?<=[\w ])&(?=\w+=|[ \n])": "|",  # in the text of JSX
}
LANGUAGE = Language(_Lowering, _tests, r"\b[xf]?(it|test|specify)\b[.(]", _imported, misread=_MISREAD)
