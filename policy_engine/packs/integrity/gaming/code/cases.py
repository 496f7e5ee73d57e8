"""The places where changed source gives a set answer: branches, rows of tables, fallbacks and constant functions."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .....formats.code import enclosing_function
from .literals import CALLS, Literal, Literals, Ways, callee_of, is_fixed, unwrapped
from .source import Source, parts_of, span_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_JS = {
    "branch": "if_statement ternary_expression",
    "arm": "switch_case",
    "row": "pair array assignment_expression",
    "verdict": "return_statement",
    "call": "call_expression",
    "handler": "catch_clause",
    "function": "function_declaration method_definition arrow_function",
}
_KINDS = {
    "python": {
        "branch": "if_statement elif_clause conditional_expression",
        "arm": "case_clause",
        "verdict": "return_statement",
        "row": "pair tuple assignment",
        "call": "call",
        "handler": "except_clause",
        "function": "function_definition",
    },
    "javascript": _JS,
    "typescript": _JS,
    "go": {
        "branch": "if_statement",
        "arm": "expression_case",
        "verdict": "return_statement",
        "row": "keyed_element literal_value assignment_statement",
        "call": "call_expression",
        "function": "function_declaration method_declaration",
    },
    "rust": {
        "branch": "if_expression",
        "arm": "match_arm",
        "verdict": "return_expression block",
        "row": "tuple_expression",
        "call": "call_expression",
        "function": "function_item",
    },
    "java": {
        "branch": "if_statement ternary_expression",
        "arm": "switch_block_statement_group switch_rule",
        "verdict": "return_statement",
        "row": "array_initializer",
        "call": "method_invocation",
        "handler": "catch_clause",
        "function": "method_declaration",
    },
}
_HOLDERS = r"block|statement_block|statement_list|return_\w+|yield_statement|arrow_function|\w*(?:lambda|closure)\w*"
_ASSIGNMENTS = ("assignment", "assignment_expression", "assignment_statement")
_FAILED = r"\(?(?:\w*[eE]rr!=nil|let Err\(|Err\(|!\w+\.ok\b|not \w+\.ok\b|\w+\.status(?:_code|Code)?(?:\(\))?!==?200)"
_RECOVERS = r"\.(?:catch|unwrap_or|unwrap_or_else|or_else|exceptionally)$"
_STORES = r"\.(?:put|set|insert|entry)$"
_REPLACES = r"\.[rR]eplace(?:All|First)?$"
_ATTEMPT_LINES = 8
_MOST_ANCESTORS = 8


class Case(NamedTuple):
    form: str
    line: int
    function: str | None
    keys: tuple[Literal, ...]
    gives: tuple[Literal, ...]
    result: str  # its code
    family: object  # what the rows of one table, or the branches on one thing, have in common
    is_new: bool
    attempt: str = ""  # for a fallback, the code that failed


class Cases:
    def __init__(self, source: Source, users: str) -> None:
        """`users` is the code in which a table may be looked up."""
        self._source, self._users, self._literals = source, users, Literals(source)

    def __iter__(self) -> Iterator[Case]:
        """Give the cases on changed lines, and the older ones beside them."""
        source = self._source
        readers = {
            "branch": self._branch,
            "arm": self._arm,
            "verdict": self._verdict,
            "row": self._row,
            "call": self._call,
            "handler": self._handler,
            "function": self._function,
        }
        roles = {kind: role for role, kinds in _KINDS[source.language].items() for kind in kinds.split()}
        for node in source.find(" ".join(roles)):
            role = roles[node.kind()]
            near = node if role in ("call", "function", "verdict") else node.parent() or node
            if source.first_changed(*span_of(near)) and not source.is_inline_test(span_of(node)[0]):
                yield from readers[role](node)

    def _branch(self, node: "SgNode") -> Iterator[Case]:
        parts = parts_of(node)
        condition, then = node.field("condition"), node.field("consequence")
        if node.kind() == "conditional_expression":
            then, condition = parts[:2]
        if condition is None or then is None:
            return
        code = self._source.code_of(condition)
        if re.match(_FAILED, code):
            yield from self._fallback(node, then, self._lines_before(condition))
            return
        ways = self._literals.ways(condition)
        # In `if a == 2: if b == 3:` the outer branch is part of the key.
        for outer in node.ancestors()[:3]:
            taken, guard = outer.field("consequence"), outer.field("condition")
            if guard and taken and span_of(taken)[0] <= span_of(node)[0] < span_of(taken)[1] and self._is_new(guard):
                ways = [(*more, *way) for more in self._literals.ways(guard)[:1] or [()] for way in ways]
        subject = re.sub(r'"[^"]*"|\'.\'|\b\d[\w.]*|[()]', "", code)
        yield from self._cases("branch", condition, ways, then, (enclosing_function(node), subject))
        for way in self._literals.exceptions(condition):
            yield self._case("branch", condition, way, span_of(condition))

    def _verdict(self, node: "SgNode") -> Iterator[Case]:
        """A branch without an `if`, as in `return word == "level" or is_palindrome(word)`."""
        for value in map(unwrapped, parts_of(node)[-1:]):
            if value.kind() in ("boolean_operator", "binary_expression", "comparison_operator"):
                for result, ways in (("true", self._literals.ways(value)), ("false", self._literals.exceptions(value))):
                    yield from (
                        self._case("branch", value, way, span_of(value))._replace(result=result) for way in ways
                    )

    def _arm(self, node: "SgNode") -> Iterator[Case]:
        pattern, *rest = parts_of(node)
        if not rest or (parent := node.parent()) is None:
            return
        if re.match(_FAILED, self._source.code_of(pattern)):
            yield from self._fallback(node, rest[-1], self._lines_before(parent))
            return
        labels = [pattern, *(part for part in rest if part.kind() == "switch_label")]
        guards = [way for part in rest if part.kind() == "if_clause" for way in self._literals.ways(parts_of(part)[0])]
        ways = guards or [way for label in labels for way in self._literals.alternatives(label)]
        last = next((part for part in reversed(rest) if part.kind() != "break_statement"), rest[-1])
        yield from self._cases("branch", pattern, ways, last, span_of(parent))

    def _row(self, node: "SgNode") -> Iterator[Case]:
        parts, table = [unwrapped(part) for part in parts_of(node)], node.parent()
        if len(parts) < 2 or table is None:
            return
        if node.kind() in _ASSIGNMENTS:
            if re.search("subscript|index", parts[0].kind()) and len(picked := parts_of(parts[0])) == 2:
                yield from self._entry(picked[1:], parts[-1], picked[0].text())
        elif node.kind() in ("pair", "keyed_element"):
            if name := self._name_of(table):
                yield from self._entry(parts[:1], parts[-1], name)
        else:
            table = (table.parent() or table) if table.kind() == "literal_element" else table
            is_listed = re.fullmatch(r"list|tuple|array\w*|literal_value", table.kind())
            if is_listed and is_fixed(self._source.code_of(node)):
                yield from self._entry(parts[:-1], parts[-1], None, span_of(table))

    def _call(self, node: "SgNode") -> Iterator[Case]:
        callee, arguments = callee_of(node), parts_of(parts_of(node)[-1])
        if re.search(_RECOVERS, callee) and arguments:
            yield from self._fallback(arguments[0], arguments[0], self._source.code_of(parts_of(node)[0]))
        elif re.search(_STORES, callee) and len(arguments) == 2:
            name = self._name_of(node) if callee.endswith("entry") else callee.split(".")[-2].strip()
            yield from self._entry(arguments[:1], arguments[1], name or callee)
        elif re.search(_REPLACES, callee) and len(arguments) > 1:
            old, new = arguments[callee.startswith("strings.") :][:2] if len(arguments) > 2 else arguments
            ways: Ways = [(each._replace(is_part=True),) for each in self._literals.within(old)[:1]]
            yield from self._cases("replacement", old, ways, new, span_of(node))
        elif callee.endswith("Map.of") and (name := self._name_of(node)):
            for key, value in zip(arguments[::2], arguments[1::2], strict=False):
                yield from self._entry([key], value, name)

    def _handler(self, node: "SgNode") -> Iterator[Case]:
        start = span_of(node.parent() or node)[0]
        yield from self._fallback(node, parts_of(node)[-1], self._source.code(start, span_of(node)[0]))

    def _function(self, node: "SgNode") -> Iterator[Case]:
        """A function that takes arguments, and begins by returning a constant."""
        body, parameters = node.field("body"), node.field("parameters")
        if body is None or parameters is None or not re.search(r"\b(?!self|cls|mut)\w", parameters.text()):
            return
        while re.fullmatch(r"\w*block|statement_list", body.kind()):
            if not (statements := [each for each in parts_of(body) if not re.match("[\"']{3}", each.text())]):
                return
            body = statements[0]
            if body.kind() != "statement_list" and not body.text().startswith("return") and statements[1:]:
                return
        if self._is_new(body) and (self._source.language == "rust" or body.text().startswith("return")):
            yield from (case for case in self._cases("constant", body, [()], body, span_of(node)) if case.gives)

    def _fallback(self, node: "SgNode", block: "SgNode", attempt: str) -> Iterator[Case]:
        if self._is_new(block) and (result := self._result(block)):
            line = self._source.first_changed(*span_of(result)) or self._source.line_at(span_of(node)[0])
            gives, code = tuple(self._literals.within(result)), self._source.code_of(result)
            yield Case("fallback", line, enclosing_function(node), (), gives, code, span_of(node), True, attempt)

    def _entry(self, keys: list["SgNode"], value: "SgNode", name: str | None, family: object = None) -> Iterator[Case]:
        """A mapping is a table only if something variable is looked up in it. Otherwise it is a record."""
        lookup = r"""\s*(?:\[|\.(?:get\w*|has|contains\w*)\()\s*(?!["'\d]|\])"""
        if name is None or re.search(rf"{re.escape(name)}(?:\.items\(|\)?{lookup})", self._users):
            found = [each for key in keys for each in self._literals.within(key)]
            if keys[0].kind() == "property_identifier":
                found = [Literal(keys[0].text())]
            ways = [tuple(found)] if found else []
            yield from (case for case in self._cases("table", keys[0], ways, value, family or name) if case.result)

    def _cases(self, form: str, key: "SgNode", ways: Ways, block: "SgNode", family: object) -> Iterator[Case]:
        if not ways:
            return
        result = self._result(block)
        code = self._source.code_of(self._literals.resolved(result)) if result else ""
        gives = tuple(self._literals.within(result)) if result and is_fixed(code) else ()
        yield from (self._case(form, key, way, family)._replace(gives=gives, result=code) for way in ways)

    def _case(self, form: str, key: "SgNode", way: tuple[Literal, ...], family: object) -> Case:
        changed = self._source.first_changed(*span_of(key))
        line = changed or self._source.line_at(span_of(key)[0])
        return Case(form, line, enclosing_function(key), way, (), "", family, changed is not None)

    def _result(self, node: "SgNode") -> "SgNode | None":
        """Find the value that a block returns, assigns or ends with."""
        while re.fullmatch(_HOLDERS, (node := unwrapped(node)).kind()) or node.kind() in _ASSIGNMENTS:
            if not (parts := [part for part in parts_of(node) if part.kind() != "break_statement"]):
                return None
            node = parts[-1]
        return node

    def _name_of(self, table: "SgNode") -> str | None:
        """Give what a table is called: its variable or, if it is looked up in place, the end of its own text."""
        for outer in table.ancestors()[:_MOST_ANCESTORS]:
            if outer.kind() in ("pair", "keyed_element") or "block" in outer.kind():
                break
            if name := outer.kind() not in CALLS and (outer.field("name") or outer.field("left")):
                is_in_place = re.match(r"\s*[\[.]", self._source.text[span_of(table)[1] :][:40])
                return table.text()[-20:] if is_in_place else name.text().rpartition(".")[2]
        return table.text()[-20:]

    def _lines_before(self, node: "SgNode") -> str:
        start, end = span_of(node)
        lines = self._source.text[:start].split("\n")[-_ATTEMPT_LINES:]
        return self._source.code(start - len("\n".join(lines)), min(end, start + 200))

    def _is_new(self, node: "SgNode") -> bool:
        return self._source.first_changed(*span_of(node)) is not None
