"""Python, with pytest and unittest."""

import itertools
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import ClassVar, NamedTuple

from ast_grep_py import SgNode

from ..facts import Closure, Hindrance, Scope, Test, Trace
from ..running.doubles import stubbed_by
from ..running.folding import MOST_ROWS, negated, rows_of, truth_of
from ..running.machine import Dialect
from ..running.tracer import TESTER, Tracer
from ..terms import (
    FALSE,
    NOTHING,
    NULL,
    TRUE,
    Place,
    Term,
    arguments_of,
    block,
    call,
    is_text,
    keyword_of,
    last_name,
    listed,
    lit,
    name,
)
from .interface import Case, Language, Module, follower, inputs_of
from .lowering import Lowering, imported, let, named, text_of, unescaped, updated

_DIALECT = Dialect(has_self=True, catches_failures=("AssertionError", "Exception", "BaseException"))
_SET_UP = (
    "setUpModule",
    "setup_module",
    "setup_function",
    "setUpClass",
    "setup_class",
    "setUp",
    "asyncSetUp",
    "setup_method",
)
_TEAR_DOWN = ("tearDown", "asyncTearDown", "teardown_method")


class _Lowering(Lowering):
    SHAPES: ClassVar = {
        **dict.fromkeys(("module", "block"), "block"),
        **dict.fromkeys(("list", "tuple", "expression_list", "pattern_list", "tuple_pattern", "list_pattern"), "list"),
        **dict.fromkeys(("list_splat", "dictionary_splat", "list_splat_pattern"), "spread"),
        **dict.fromkeys(("decorator", "typed_parameter", "as_pattern_target"), "inner"),
        **dict.fromkeys(("default_parameter", "typed_default_parameter"), "default name value"),
        **dict.fromkeys(("binary_operator", "boolean_operator"), "binary"),
        "set": "set_of",
        "dictionary": "map",
        "pair": "pair key value",
        "attribute": "attr object attribute",
        "not_operator": "not argument",
        "named_expression": "let name value",
        "await": "await",
        "else_clause": "inner body",
        "finally_clause": "inner",
        "concatenated_string": "template",
        "interpolation": "inner",
        "pass_statement": "skip",
    }

    def on_string(self, node: SgNode) -> Term:
        start, *inside, _ = node.children()
        read = str if "r" in start.text().lower() else unescaped
        place = self.place(node)
        parts = [
            self.lower(each) if each.kind() == "interpolation" else lit(read(each.text()), place) for each in inside
        ]
        return parts[0] if len(parts) == 1 and is_text(parts[0]) else Term("template", "", lit(""), *parts, place=place)

    def on_call(self, node: SgNode) -> Term:
        given = node.field("arguments")
        values = self.all([given] if given and given.kind() == "generator_expression" else named(given))
        return call(self.at(node, "function"), *values)

    def on_keyword_argument(self, node: SgNode) -> Term:
        return Term("keyword", text_of(node, "name"), self.at(node, "value"))

    def on_subscript(self, node: SgNode) -> Term:
        whole, key, *more = named(node)
        if key.kind() != "slice" or key.text().count(":") > 1:
            return Term("index", "", self.lower(whole), listed(*self.all([key, *more])) if more else self.lower(key))
        ends = self.all(named(key))
        start, stop = ([NULL, *ends] if key.text().startswith(":") else ends)[:1], ends[-1:]
        return Term("slice", "", self.lower(whole), start[0], NULL if key.text().endswith(":") else stop[0])

    def on_comparison_operator(self, node: SgNode) -> Term:
        values = self.all(named(node))
        signs = [" ".join(each.text().split()) for each in node.children() if not each.is_named()]
        pairs = [Term("binary", sign, *pair) for sign, pair in zip(signs, itertools.pairwise(values), strict=False)]
        return reduce(partial(Term, "binary", "and"), pairs)

    def on_conditional_expression(self, node: SgNode) -> Term:
        then, condition, otherwise = self.all(named(node))
        return Term("if", "", condition, then, otherwise)

    def on_list_comprehension(self, node: SgNode) -> Term:
        body, *clauses = named(node)
        found = self.lower(body)
        for clause in reversed(clauses):
            if clause.kind() == "if_clause":
                found = Term("if", "", self.lower(named(clause)[0]), found, Term("leave", "continue"))
            else:
                found = Term("for", "", self.at(clause, "left"), self.at(clause, "right"), found)
        return found

    on_generator_expression = on_list_comprehension

    def on_assignment(self, node: SgNode) -> Term:
        target = self.at(node, "left")
        return let(target, self.at(node, "right") if node.field("right") else target)

    def on_augmented_assignment(self, node: SgNode) -> Term:
        return updated(self.at(node, "left"), text_of(node, "operator"), self.at(node, "right"), "let")

    def on_if_statement(self, node: SgNode) -> Term:
        found = NOTHING
        for clause in reversed([node, *node.field_children("alternative")]):
            if clause.kind() == "else_clause":
                found = self.lower(clause)
            else:
                test = Term("if", "", self.at(clause, "condition"), self.at(clause, "consequence"), found)
                found = Term("at", "", test, place=self.place(clause))
        return found

    def on_case_clause(self, node: SgNode) -> Term:
        guard = named(node.field("guard"))
        condition = self.lower(guard[0]) if guard else Term("other", named(node)[0].text())
        return Term("if", "", condition, self.at(node, "consequence"), NOTHING)

    def on_for_statement(self, node: SgNode) -> Term:
        loop = Term("for", "", self.at(node, "left"), self.at(node, "right"), self.at(node, "body"))
        return block(loop, self.at(node, "alternative"))

    def on_raise_statement(self, node: SgNode) -> Term:
        return Term("throw", "", self.lower(next(iter(named(node)), None)))

    def on_delete_statement(self, node: SgNode) -> Term:
        target = self.lower(named(node)[0])
        return let(target, Term("other", "deleted")) if target.op == "name" else NOTHING

    def on_yield(self, node: SgNode) -> Term:
        return Term("yield", "", self.lower(next(iter(named(node)), None)))

    def _aliased(self, node: SgNode) -> tuple[Term, Term]:
        parts = named(node)
        return (
            (self.lower(parts[0]), self.lower(parts[-1]))
            if node.kind() == "as_pattern"
            else (self.lower(node), NOTHING)
        )

    def on_try_statement(self, node: SgNode) -> Term:
        clauses, handlers = {each.kind(): each for each in named(node)}, []
        for clause in (each for each in named(node) if each.kind().startswith("except")):
            *head, body = named(clause)
            handlers.append(
                self.handler(clause, *(self._aliased(head[0]) if head else (name("Exception"), NOTHING)), body)
            )
        ends = [self.lower(clauses.get(kind)) for kind in ("else_clause", "finally_clause")]
        return Term("try", "", self.at(node, "body"), *ends, *handlers)

    def on_with_statement(self, node: SgNode) -> Term:
        found = self.at(node, "body")
        for each in reversed(named(named(node)[0])):
            found = Term("with", "", *self._aliased(named(each)[0]), found)
        return found

    def on_lambda(self, node: SgNode) -> Term:
        return self._function(node, [])

    def _function(self, node: SgNode, decorators: list[Term]) -> Term:
        def read() -> tuple[list[Term], Term]:
            given = [each for each in named(node.field("parameters")) if not each.kind().endswith("separator")]
            body = self.at(node, "body")
            return self.all(given), body if node.kind() == "lambda" else block(body, NULL)

        return self.function(node, text_of(node, "name"), read, decorators)

    def on_function_definition(self, node: SgNode, decorators: Sequence[Term] = ()) -> Term:
        return let(self.at(node, "name"), self._function(node, list(decorators)))

    def on_class_definition(self, node: SgNode, decorators: Sequence[Term] = ()) -> Term:
        bases = self.all(named(node.field("superclasses")))
        return self.group(node, text_of(node, "name"), bases, list(decorators), self.at(node, "body"))

    def on_decorated_definition(self, node: SgNode) -> Term:
        *marks, inner = named(node)
        read = self.on_class_definition if inner.kind() == "class_definition" else self.on_function_definition
        return read(inner, [Term("decorator", "", self.lower(each), place=self.place(each)) for each in marks])

    def on_import_statement(self, node: SgNode) -> Term:
        pairs = [(text_of(each, "name") or each.text(), text_of(each, "alias") or each.text()) for each in named(node)]
        return block(*(imported(source, alias, None) for source, alias in pairs))

    def on_import_from_statement(self, node: SgNode) -> Term:
        source, *names = named(node)
        pairs = [(text_of(each, "name") or each.text(), text_of(each, "alias") or each.text()) for each in names]
        return block(*(imported(source.text(), alias, original) for original, alias in pairs))


def _marks(decorators: Sequence[Term], place: Place) -> list[Hindrance]:
    found = []
    for each in decorators:
        word, values = last_name(each), arguments_of(each)
        condition = keyword_of(each, "condition") or (values[0] if values else TRUE)
        if word in ("skip", "expectedFailure", "skipif", "skipIf", "skipUnless", "xfail"):
            condition = TRUE if word == "skip" else negated(condition) if word == "skipUnless" else condition
            if truth_of(condition) is not False:
                found.append(Hindrance("skipped", each.place or place, TRUE if truth_of(condition) else condition))
    return found


def _cases(decorators: Sequence[Term], place: Place) -> list[Case]:
    """Give each combination of rows, with its values as keywords."""
    tables = []
    for each in decorators:
        values = [*arguments_of(each), *filter(None, (keyword_of(each, word) for word in ("argnames", "argvalues")))]
        if last_name(each) == "parametrize" and len(values) > 1:
            names = re.findall(r"\w+", str(values[0].ref or [part.ref for part in values[0].parts]))
            tables.append([_case(row, names, place) for row in _rows(values[1])])
        elif last_name(each) == "expand" and values:
            tables.append([Case(row.parts if row.op == "list" else [row]) for row in _rows(values[0])])
    return [
        Case([value for case in row for value in case.values], [mark for case in row for mark in case.marks])
        for row in itertools.islice(itertools.product(*tables), MOST_ROWS * 5)
    ]


def _rows(table: Term) -> Sequence[Term]:
    return rows if (rows := rows_of(table)) is not None else [Term("each", "", table)]


def _case(row: Term, names: list[str], place: Place) -> Case:
    marks = NOTHING
    if last_name(row) == "param":
        marks, values = keyword_of(row, "marks") or NOTHING, arguments_of(row)
    elif len(names) == 1:
        values = [row]
    else:
        values = list(row.parts) if row.op == "list" else [Term("index", "", row, lit(at)) for at in range(len(names))]
    place = next((each.place for each in row.walk() if each.place), place)
    keywords = [Term("keyword", key, value) for key, value in zip(names, values, strict=False)]
    return Case(keywords, _marks(marks.parts if marks.op == "list" else [marks], place))


def _fixture_mark(value: Term | None) -> Term | None:
    decorators = value.ref.decorators if value and value.op == "closure" else ()
    return next((each for each in decorators if last_name(each) == "fixture"), None)


def _is_autouse(value: Term) -> bool:
    return keyword_of(_fixture_mark(value) or NULL, "autouse") == TRUE


def _parameters(closure: Closure) -> list[str]:
    return [each.text for each in closure.function.code[0] if each.op == "name" and each.text not in ("self", "cls")]


class _Run:
    """One case of a test. Each fixture is entered in turn, and the rest goes on where it yields or returns."""

    def __init__(self, tracer: Tracer, scope: Scope, owner: Term | None, given: Sequence[Term]) -> None:
        self.tracer, self.scope, self.owner = tracer, scope, owner
        self.known = {each.text: each[0] for each in given if each.op == "keyword"}

    def supply(self, names: Sequence[str], then: Callable[[], object]) -> None:
        key = next((each for each in names if each not in self.known), None)
        if key is None:
            then()
            return
        fixture, self.known[key] = self.scope.find(key), name(key)
        if fixture and (mark := _fixture_mark(fixture)):
            wanted = _parameters(fixture.ref)
            self.supply(wanted, lambda: self._enter(key, fixture.ref, mark, lambda: self.supply(names, then)))
        else:
            self.supply(names, then)

    def _enter(self, key: str, fixture: Closure, mark: Term, then: Callable[[], object]) -> None:
        rows, known = keyword_of(mark, "params"), dict(self.known)
        for row in _rows(rows) if rows else [name("param")]:
            self.known = known | {"request": Term("map", "", Term("pair", "", lit("param"), row)).unsure()}
            resumed: list[Term] = []

            def resume(value: Term, resumed: list[Term] = resumed) -> None:
                resumed.append(value)
                self.known[key] = value
                self.tracer.run_case(then)

            self.tracer.on_yield = resume if "yield" in fixture.function.words else None
            value = self.call(fixture)
            if not resumed:
                resume(value)

    def call(self, closure: Closure, values: Sequence[Term] = ()) -> Term:
        keywords = [Term("keyword", key, self.known[key]) for key in _parameters(closure) if key in self.known]
        first = closure.function.code[0][:1]
        receiver = self.owner if first and first[0].text in ("self", "cls") else None
        return self.tracer.invoke(closure._replace(receiver=receiver), values or keywords)


class _Group(NamedTuple):
    """A module or a class, with what it gives to each of its tests. `top` is the trace of the module."""

    names: tuple[str, ...]
    scope: Scope
    owner: Term | None
    decorators: list[Term]
    marks: list[Hindrance]
    autouse: list[str]
    top: Trace


def _test(group: _Group, key: str, value: Term) -> Test:
    _, scope, owner, inherited, marks, autouse, top = group
    closure: Closure = value.ref
    place, decorators = closure.function.place, [*closure.decorators, *inherited]
    marks, cases = marks + _marks(decorators, place), _cases(decorators, place)
    first, last = (
        [each for word in words if (each := scope.find(word)) and each.op == "closure"]
        for words in (_SET_UP, _TEAR_DOWN)
    )
    if closure.function.is_async and owner and list(map(last_name, scope.names["__class__"].parts)) == ["TestCase"]:
        marks.append(Hindrance("unawaited", place))
    used = [str(each.ref) for mark in decorators if last_name(mark) == "usefixtures" for each in arguments_of(mark)]
    used += autouse

    def run(tracer: Tracer, given: Sequence[Term]) -> None:
        tracer.trace.stubs |= {
            stub: each.place or place for each in decorators if each.op == "call" and (stub := stubbed_by(each))
        }
        case, final = _Run(tracer, scope, owner, given), value
        for wrapper in (each for each in reversed(closure.decorators) if each.op == "closure"):
            wrapped = tracer.invoke(wrapper.ref, [final])
            final = wrapped if wrapped.op == "closure" else final
            for mark in _marks([wrapped[0] if wrapped.op == "call" else wrapped], place):
                tracer.skip(mark.condition)

        def body() -> None:
            for each in first:
                case.call(each.ref)
            case.call(final.ref, [each for each in given if each.op != "keyword"])
            for each in last:
                case.call(each.ref)

        case.known["monkeypatch"] = case.known["mocker"] = TESTER
        case.supply([*used, *_parameters(closure)], body)

    around = [*first, *last, *filter(None, map(scope.find, used)), *(name(each.word) for each in top.stubs)]
    follow = follower(_DIALECT, closure, marks, cases, run, top)
    return Test(
        group.names, key, closure._replace(scope=scope), marks, [*decorators, *inputs_of(cases), *around], follow
    )


def _collect(group: _Group) -> Iterator[Test]:
    members = group.scope.members()
    shared, switch = members.get("pytestmark", NOTHING), members.get("__test__", TRUE)
    group = group._replace(
        decorators=[*group.decorators, *(shared.parts if shared.op == "list" else [shared])],
        marks=group.marks + [Hindrance("hidden", switch.place)] * (switch == FALSE),
        autouse=[key for key, each in members.items() if _is_autouse(each)] + group.autouse,
    )
    for key, value in members.items():
        if value.op == "closure" and key.startswith("test") and not _fixture_mark(value):
            yield _test(group, key, value)
        elif value.op == "class" and key != "__class__" and _is_collected(value):
            inner = group._replace(names=(*group.names, key), decorators=[*group.decorators, *value.ref.decorators])
            yield from _collect(inner._replace(scope=value.ref.scope, owner=Term("object", "self", ref=value.ref)))


def _is_collected(group: Term) -> bool:
    is_case = any(re.search("Test(Case|s?$)", last_name(each)) for each in group.walk() if each.op in ("name", "attr"))
    return is_case or (group.text.startswith("Test") and "__init__" not in group.ref.scope.members())


def _tests(module: Module) -> list[Test]:
    top = module.evaluate(_DIALECT)
    for shared in module.neighbours("autouse"):
        module.scope.names = {
            key: value for key, value in shared.names.items() if _is_autouse(value)
        } | module.scope.names
    marks = list(top.skips)
    if not re.fullmatch(r"test_.*|.*_test\.py|tests?\.py", posixpath.basename(module.path)):
        marks.append(Hindrance("hidden", None))
    return list(_collect(_Group((), module.scope, None, [], marks, [], top)))


def _imported(path: str, source: str) -> list[str]:
    bare = source.lstrip(".").replace(".", "/")
    near = posixpath.normpath(posixpath.join(posixpath.dirname(path), "../" * (len(source) - len(bare) - 1), bare))
    return [f"{stem}{end}" for stem in (near, bare) if stem for end in (".py", "/__init__.py")]


def _ambient(path: str, other: str) -> bool:
    return posixpath.basename(other) == "conftest.py" and path.startswith(other.removesuffix("conftest.py"))


_HOLDS_TESTS, _DECLARED = r"(?m)^[ \t]*(async )?def test|^class .*\(", r"(?m)^(?:async )?def (\w+)"
_MISREAD = {r"(?m)^( *(?:type|class|(?:async )?def) \w+\[[^=\n]{1,80}) = [^\]\n]{1,80}\]": r"\1]"}
LANGUAGE = Language(_Lowering, _tests, _HOLDS_TESTS, _imported, _ambient, _DECLARED, _MISREAD)
