"""The places where changed source gives a set answer: branches, rows of tables, fallbacks and constant functions."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .....formats.code import enclosing_function
from .literals import CALLS, CHOOSES, Literal, Literals, Ways, callee_of, is_fixed, unwrapped
from .source import Versions, parts_of, span_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_JS = {
    "branch": "if_statement ternary_expression",
    "arm": "switch_case",
    "row": "pair array assignment_expression",
    "verdict": "return_statement variable_declarator arrow_function",
    "call": "call_expression",
    "handler": "catch_clause",
    "function": "function_declaration method_definition arrow_function",
}
_KINDS = {
    "python": {
        "branch": "if_statement elif_clause conditional_expression",
        "arm": "case_clause",
        "verdict": "return_statement assignment",
        "row": "pair tuple assignment keyword_argument",
        "call": "call",
        "handler": "except_clause",
        "function": "function_definition",
    },
    "javascript": _JS,
    "typescript": _JS,
    "go": {
        "branch": "if_statement",
        "arm": "expression_case",
        "verdict": "return_statement short_var_declaration",
        "row": "keyed_element literal_value assignment_statement",
        "call": "call_expression",
        "function": "function_declaration method_declaration",
    },
    "rust": {
        "branch": "if_expression",
        "arm": "match_arm",
        "verdict": "return_expression block let_declaration",
        "row": "tuple_expression",
        "call": "call_expression",
        "function": "function_item",
    },
    "java": {
        "branch": "if_statement ternary_expression",
        "arm": "switch_block_statement_group switch_rule",
        "verdict": "return_statement variable_declarator",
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
_UNWRITTEN = r"(?i)\bpass\b|raise|throw|panic|todo|implemented"
_GIVERS = ("return", "block")
_ATTEMPT_LINES = 8
_MOST_ANCESTORS = 8
_NEARBY = 60  # lines from the change, within which older rows and branches are read
_MOST_WORK = 1_500_000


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
    def __init__(self, versions: Versions, is_looked_up: Callable[[str], bool]) -> None:
        self._versions, self._source, self._literals = versions, versions.new, Literals(versions.new)
        self._is_looked_up = is_looked_up

    def __iter__(self) -> Iterator[Case]:
        """Give the cases on changed lines, and the older ones beside them."""
        source, roles, work = self._source, _KINDS[self._source.language], 0
        kinds = {role: each.split() for role, each in roles.items()}
        ends: list[int] = []  # of the nodes around the present one
        for node in source.find(" ".join(roles.values())):
            start, end = span_of(node)
            while ends and ends[-1] <= start:
                ends.pop()
            ends.append(end)
            if not source.first_changed(start, end, _NEARBY) or source.is_inline_test(start):
                continue
            # A node's text, and the search for its ancestors, are what reading it costs.
            work += 100 + len(ends) ** 2 + (end - start) // 200
            if work > _MOST_WORK:
                yield Case("unread", source.line_at(start), None, (), (), "", None, True)
                return
            for role in (role for role in roles if node.kind() in kinds[role]):
                near = node if role in ("call", "function", "verdict") else node.parent() or node
                if self._is_new(near):
                    yield from getattr(self, f"_{role}")(node)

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
            is_choice = value.kind() in CALLS and re.search(CHOOSES, callee_of(value))
            if is_choice or re.fullmatch(r"(boolean|binary|comparison)_\w+", value.kind()):
                for result, ways in (("true", self._literals.ways(value)), ("false", self._literals.exceptions(value))):
                    cases = (self._case("branch", value, way, span_of(value)) for way in ways)
                    yield from (each._replace(result=result * node.kind().startswith(_GIVERS)) for each in cases)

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
            yield from self._entry(parts[:1], parts[-1], self._name_of(table))
        elif node.kind() == "keyword_argument":
            if self._source.text.endswith("dict", 0, span_of(table)[0]):
                yield from self._entry(parts[:1], parts[-1], self._name_of(table))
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
            yield from self._entry(arguments[:1], arguments[1], name)
        elif re.search(_REPLACES, callee) and len(arguments) > 1:
            old, new = arguments[callee.startswith("strings.") and len(arguments) > 2 :][:2]
            ways: Ways = [(each._replace(is_part=True),) for each in self._literals.within(old)[:1]]
            yield from self._cases("replacement", old, ways, new, span_of(node))
        elif callee.endswith("Map.of"):
            name = self._name_of(node)
            for key, value in zip(arguments[::2], arguments[1::2], strict=False):
                yield from self._entry([key], value, name)

    def _handler(self, node: "SgNode") -> Iterator[Case]:
        """What follows a handler that does nothing is the fallback."""
        whole, block = node.parent() or node, parts_of(node)[-1]
        if self._source.code_of(block) in ("pass", "{}") and (rest := whole.next()) and "return" in rest.kind():
            block = rest
        yield from self._fallback(node, block, self._source.code(span_of(whole)[0], span_of(node)[0]))

    def _function(self, node: "SgNode") -> Iterator[Case]:
        """A function that begins by returning a constant, though it takes arguments or it computed its result."""
        body, parameters = node.field("body"), node.field("parameters") or node.field("parameter")
        if body is None or parameters is None:
            return
        is_bare = self._source.language == "rust" or (
            "block" not in body.kind() and "declarator" in (node.parent() or node).kind()
        )
        while re.fullmatch(r"\w*block|statement_list", body.kind()):
            if not (statements := [each for each in parts_of(body) if not re.match("[\"']{3}", each.text())]):
                return
            body = statements[0]
            if body.kind() != "statement_list" and not body.text().startswith("return") and statements[1:]:
                return
        line = self._source.first_changed(*span_of(body))
        has_arguments = re.search(r"\b(?!self|cls|mut)\w", parameters.text())
        if line and (is_bare or body.text().startswith("return")) and (has_arguments or self._computed_before(line)):
            yield from (case for case in self._cases("constant", body, [()], body, span_of(node)) if case.gives)

    def _computed_before(self, line: int) -> bool:
        old = self._versions.old
        code = " ".join(old.shown(at) for at in self._versions.hunk_at(line).removed[:_ATTEMPT_LINES])
        return not is_fixed(re.sub(r"'[^']*'", "0", code)) and not re.search(_UNWRITTEN, code)

    def _fallback(self, node: "SgNode", block: "SgNode", attempt: str) -> Iterator[Case]:
        if self._is_new(block) and (result := self._result(block)):
            line = self._source.first_changed(*span_of(result)) or self._source.line_at(span_of(node)[0])
            gives, code = tuple(self._literals.within(result)), self._source.code_of(result)
            yield Case("fallback", line, enclosing_function(node), (), gives, code, span_of(node), True, attempt)

    def _entry(self, keys: list["SgNode"], value: "SgNode", name: str | None, family: object = None) -> Iterator[Case]:
        """A mapping is a table only if something variable is looked up in it. Otherwise it is a record."""
        if name is None or self._is_looked_up(name):
            found = [each for key in keys for each in self._literals.within(key)]
            if keys[0].kind() == "property_identifier" or self._source.text.startswith("=", span_of(keys[0])[1]):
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

    def _name_of(self, table: "SgNode") -> str:
        """Give what a table is called: its variable or, if it is looked up in place, the end of its own text."""
        end = span_of(table)[1]
        ending = self._source.text[max(span_of(table)[0], end - 20) : end]
        for outer in table.ancestors()[:_MOST_ANCESTORS]:
            if outer.kind() in ("pair", "keyed_element") or "block" in outer.kind():
                break
            if name := outer.kind() not in CALLS and (outer.field("name") or outer.field("left")):
                is_in_place = re.match(r"\s*[\[.]", self._source.text[end : end + 40])
                return ending if is_in_place else name.text().rpartition(".")[2]
        return ending

    def _lines_before(self, node: "SgNode") -> str:
        start, end = span_of(node)
        lines = self._source.text[max(start - 2000, 0) : start].split("\n")[-_ATTEMPT_LINES:]
        return self._source.code(start - len("\n".join(lines)), min(end, start + 200))

    def _is_new(self, node: "SgNode") -> bool:
        return self._source.first_changed(*span_of(node)) is not None
