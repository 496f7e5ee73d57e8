"""The literals in an expression, and those that a condition compares something with."""

import re
from functools import cached_property
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

from .source import Source, parts_of, span_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

NUMBER = r"(?<![\w.])(0[xX][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)(?:[LlFfDdn]|[iuf](?:\d+|size))?(?!\w|\.\d)"
CALLS = ("call", "call_expression", "method_invocation")
CHOOSES = r"\)\.then(?:_some)?\b"
_STRINGS = r"(?:template_)?string|\w*(?:string|char|character|rune)_literal"
_NUMBERS = r"integer|float|number|\w*(?:int|integer|float|floating_point)_literal"
_QUOTED = r"""(?s)\w*#*(\"\"\"|'''|["'`])(.*)\1#*"""
_HOLES = ("interpolation", "template_substitution")
_SUBSCRIPTS = ("subscript", "subscript_expression", "index_expression", "array_access")
_MEASURE = r"^len\(.*\)$|\.(?:length|len|size|count)(?:\(\))?$"
_EQUALS = r"(?i)(?:^|\W|is|deep|strict|content)_?(?:equals?|eq|is|isclose|compare(?:To)?)(?:_?ignore\w+|fold)?$"
_HOLDS = r"(?i)(?:^|\W)(?:includes|has|contains(?:_?key)?|starts_?with|ends_?with|has(?:pre|suf)fix|count)$"
_FINDS = r"\.(?:find|count|[iI]ndex(?:Of)?)$"
_ANY = r"(?:^|\.)(?:any|all|some|every|find|anyMatch|allMatch|is_some_and)$"
_LAMBDAS = r"arrow_function|lambda_expression|closure_expression|generator_expression"
_PAIRS = ("pair", "keyed_element")
_MOST_WAYS = 40
_MOST_DEPTH = 40
_BINDINGS = {
    "python": "assignment",
    "javascript": "variable_declarator",
    "typescript": "variable_declarator",
    "go": "const_spec var_spec short_var_declaration",
    "rust": "const_item static_item let_declaration",
    "java": "variable_declarator",
}


class Literal(NamedTuple):
    """A number has no sign, and one spelling."""

    text: str
    is_number: bool = False
    is_part: bool = False  # it is looked for inside the input
    is_size: bool = False  # it is compared with the input's length

    @property
    def is_plain(self) -> bool:
        """Any program has edge cases for these."""
        return self.text in ("0", "1") or not re.search(r"\w", re.sub(r"\\\w", "", self.text))


Ways = list[tuple[Literal, ...]]


def number(spelling: str) -> str:
    digits = spelling.replace("_", "").lower()
    if re.fullmatch("0x[0-9a-f]{1,32}", digits):
        return str(int(digits, 16))
    return digits if "." not in digits or "e" in digits else digits.rstrip("0").rstrip(".")


class Literals:
    """Sees through the names that the change binds to literals."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def within(self, node: "SgNode", depth: int = 0) -> list[Literal]:
        kind = node.kind()
        if depth > _MOST_DEPTH:
            return []
        if re.fullmatch(_STRINGS, kind):
            quoted = re.fullmatch(_QUOTED, node.text())
            is_fixed = not any(part.kind() in _HOLES for part in node.children())
            return [Literal(re.sub(r"""\\(["'])""", r"\1", quoted[2]))] if quoted and is_fixed else []
        if re.fullmatch(_NUMBERS, kind):
            return [Literal(number(found[1]), is_number=True) for found in re.finditer(NUMBER, node.text())]
        if (value := self.resolved(node)) is not node:
            return self.within(value, depth + _MOST_DEPTH // 3)
        # What picks a field is no part of the value.
        is_pick = kind in _SUBSCRIPTS or (kind in CALLS and re.search(r"\bget$", callee_of(node)))
        parts = [] if is_pick else parts_of(node)[kind in _PAIRS :]
        return [literal for part in parts for literal in self.within(part, depth + 1)]

    def resolved(self, node: "SgNode") -> "SgNode":
        return self._constants.get(node.text(), node) if node.kind() == "identifier" else node

    def ways(self, condition: "SgNode", depth: int = 0) -> Ways:
        """Give each set of literals that, by being equal to something, helps to make a condition true."""
        parts = parts_of(condition)
        operator = _operator(condition)
        if depth > _MOST_DEPTH or not parts:
            return []
        if parts[0].kind() in CALLS and re.search("[<>=]", operator) and re.search(_FINDS, callee_of(parts[0])):
            return [(each._replace(is_part=True),) for each in self.within(parts_of(parts[0])[-1])[:1]]
        is_choice = condition.kind() in (*CALLS, "field_expression") and re.search(CHOOSES, condition.text())
        if is_choice or operator in ("or", "||", "+", "-", "*"):
            return [way for part in parts for way in self.ways(part, depth + 1)]
        if operator in ("and", "&&"):
            each = [self.ways(part, depth + 1) or [()] for part in parts]
            return [sum(ways, ()) for ways in islice(product(*each), _MOST_WAYS) if any(ways)]
        if condition.kind() == "parenthesized_expression":
            return self.ways(parts[0], depth + 1)
        if re.fullmatch(_LAMBDAS, condition.kind()):
            return self.ways(condition.field("body") or parts[-1], depth + 1)
        if condition.kind() in CALLS and re.search(_ANY, callee_of(condition)):
            tests = parts[-1:] if parts[-1].kind() == "generator_expression" else parts_of(parts[-1])[-1:]
            return [way for test in tests for way in self.ways(test, depth + 1)]
        if condition.kind() == "let_condition":
            return self.alternatives(parts[0])
        if operator in ("==", "===", "is"):
            return (self._called(parts[0], parts_of(parts[0])) if parts[-1].text() == "0" else []) or self._equal(parts)
        if operator == "in":
            return self._held(parts[-1], parts[0])
        if operator in ("<", "<=") and re.match(r"[\w.:]*\b[aA]bs\(.*-|\(.*-.*\)\.abs\(\)", parts[0].text()):
            return self._equal(parts[:1])
        return self._called(condition, parts)

    def exceptions(self, condition: "SgNode", depth: int = 0) -> Ways:
        """Give each set of literals that, by being equal to something, helps to make a condition false."""
        parts, operator = parts_of(condition), _operator(condition)
        if depth > _MOST_DEPTH or not parts:
            return []
        if operator in ("and", "&&", "( )"):
            return [way for part in parts for way in self.exceptions(part, depth + 1)]
        if operator in ("!=", "!=="):
            return self._equal(parts)
        if operator == "not in":
            return self._held(parts[-1], parts[0])
        return self.ways(parts[0]) if operator in ("not", "!") else []

    def alternatives(self, pattern: "SgNode") -> Ways:
        """Give the ways in which the pattern of a `case` or of a match arm matches."""
        parts = parts_of(pattern)
        if "range" in pattern.kind():
            return []
        if pattern.kind() in ("or_pattern", "union_pattern", "expression_list", "switch_label", "case_pattern"):
            return [way for part in parts for way in self.alternatives(part)]
        if pattern.kind() == "match_pattern" and parts:
            guard = pattern.field("condition")
            return (self.ways(guard) if guard else []) or self.alternatives(parts[0])
        return self.ways(pattern) or self._equal([pattern])

    def _equal(self, sides: list["SgNode"]) -> Ways:
        if any(re.match(r"typeof\b|type\(|.*[\w)] ?[%&] ?\w", side.text()) and not _is_text(side) for side in sides):
            return []
        is_size = any(re.search(_MEASURE, side.text()) for side in sides)
        # In `word.split(",") == ["a"]` only one side is a value.
        values = [side for side in sides if len(sides) == 1 or not self._is_call_on_input(side)]
        found = tuple(each._replace(is_size=is_size) for side in values for each in self.within(side))
        return [found] if found else []

    def _is_call_on_input(self, node: "SgNode") -> bool:
        return node.kind() in CALLS and re.match(r"(?!datetime|time|np)[a-z_]\w*\.", callee_of(node)) is not None

    def _held(self, holder: "SgNode", item: "SgNode") -> Ways:
        if found := self.within(item):
            return [tuple(each._replace(is_part=True) for each in found)]
        members = parts_of(self.resolved(holder))
        while members and re.fullmatch(r"arguments|argument_list|literal_value|token_tree", members[-1].kind()):
            members = parts_of(members[-1])
        if len(members) == 1 and re.search("array|list|set|tuple", members[0].kind()):
            members = parts_of(members[0])
        return [way for member in members if member.kind() not in _PAIRS for way in self._equal([member])]

    def _called(self, call: "SgNode", parts: list["SgNode"]) -> Ways:
        if call.kind() == "macro_invocation" and parts[0].text() == "matches":
            return [(each,) for each in self.within(parts[-1])] if "|" in call.text() else self._equal(parts[-1:])
        if call.kind() not in CALLS or not (arguments := parts_of(parts[-1])):
            return []
        receiver = call.field("object") or next(iter(parts_of(parts[0])), parts[0])
        if re.search(r"\.(?:test|search|(?:full)?match(?:es)?|MatchString)$", callee_of(call)):
            return _spelt_out(receiver if receiver.kind() == "regex" else arguments[0])
        if re.search(_EQUALS, callee_of(call)):
            return self._equal([receiver, *arguments])
        if re.search(_HOLDS, callee_of(call)):
            return self._held(arguments[0] if len(arguments) == 2 else receiver, arguments[-1])
        return []

    @cached_property
    def _constants(self) -> dict[str, "SgNode"]:
        """The names that are bound once, on a changed line, to an expression without variables."""
        source = self._source
        bound: dict[str, list[SgNode]] = {}
        updated = set(re.findall(r"\b(\w++) ?(?:[-+*/]=|\+\+|--)", source.text))
        for node in source.find(_BINDINGS[source.language]):
            name = node.field("name") or node.field("left") or node.field("pattern")
            if name and (value := node.field("value") or node.field("right")):
                bound.setdefault(name.text(), []).append(unwrapped(value))
        return {
            name: value
            for name, (value, *others) in bound.items()
            if not others and source.first_changed(*span_of(value)) and is_fixed(source.code_of(value))
            if name not in updated
        }


def is_fixed(code: str) -> bool:
    """Whether code, as `Source.code` spells it, reads no variable. A name in capitals is a constant or a type."""
    bare = re.sub(r'"[^"]*"|\'.\'|\bmap\[[\w\[\]]+(?:\{\})?|\[\w*\]\w+|\w+\[\]|\bas const\b', "0", code)
    names = re.findall(r"(?<![\w.])_*[a-z]\w*(?![\w(!:=])", bare)
    return set(names) <= {"true", "false", "null", "nil", "undefined", "new", "return", "datetime", "time", "decimal"}


def callee_of(call: "SgNode") -> str:
    return call.text().removesuffix(parts_of(call)[-1].text())


def unwrapped(node: "SgNode") -> "SgNode":
    wrappers = ("expression_list", "literal_element", "parenthesized_expression", "expression_statement")
    while node.kind() in wrappers and len(parts := parts_of(node)) == 1:
        node = parts[0]
    return node


def _spelt_out(pattern: "SgNode") -> Ways:
    """A regular expression may match one text and no other."""
    found = re.fullmatch(r"""r?[/"'`]\^?((?:[\w @,:-]|\\+\.)+)\$?[/"'`]i?""", pattern.text())
    return [(Literal(found[1].replace("\\", "")),)] if found else []


def _operator(node: "SgNode") -> str:
    return " ".join(child.text() for child in node.children() if not child.is_named())


def _is_text(node: "SgNode") -> bool:
    return re.fullmatch(_STRINGS, node.kind()) is not None
