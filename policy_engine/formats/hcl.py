"""HCL, as Terraform writes it. Literals become values, and an expression stays text inside `${` and `}`."""

import math
import re
import string
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from ..model.errors import EvaluationError, InputInvalid
from ..model.limits import NESTING, Pay, unpaid
from ..model.sites import KeyPath
from ..model.wording import quoted
from ..project.documents import LineFinder
from .bounds import MAX_DIGITS, marks_in, too_deep, too_long
from .faults import duplicate_key, line_at, not_finite
from .places import nearest_lines

# The syntax tree takes some 300 bytes for each byte of the file, and the parser aborts when memory runs out.
MAX_BYTES = 2 * 1024 * 1024

_MARKS = (string.punctuation.replace("_", "") + "\n").encode()
_PIECE = 256
_BARE_EXPONENT = re.compile(rb"(?<![\w.])[0-9]++[eE][-+]?[0-9]++")
_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr")
_STRINGS = ("string_lit", "quoted_template")
_WORDS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"(?:-[ \t]*+)?[0-9]++(\.[0-9]++)?([eE][-+]?[0-9]++)?")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\$\$\{|%%\{")
_ESCAPED = {"\\n": "\n", "\\r": "\r", "\\t": "\t", '\\"': '"', "\\\\": "\\", "$${": "${", "%%{": "%{"}


def parse_hcl(text: str, file: str, pay: Pay = unpaid) -> tuple[dict[str, Any], LineFinder]:
    source = text.replace("\r\n", "\n").encode() + b"\n"
    if len(source) > MAX_BYTES:
        raise EvaluationError(f"the file is larger than the limit of {MAX_BYTES:,} bytes for HCL; split it", file)
    if deep := re.search(rf"(?:[\[{{(]\s*+){{{NESTING.value + 1}}}", text):
        raise too_deep(file, line_at(text, deep.start()))
    # The grammar lacks `1e3`. It only has to find each value's extent, so it is given digits instead.
    plain = _BARE_EXPONENT.sub(lambda found: b"0" * len(found[0]), source)
    pay(32 * marks_in(source, _MARKS))
    root = _tree(plain, pay)
    builder = _Builder(source, file, pay)
    if root.has_error:
        raise builder.syntax_fault(root)
    return builder.body(root, ()), nearest_lines(builder.lines)


def _tree(source: bytes, pay: Pay) -> Node:
    """Pay for each piece that the parser asks for. It goes through some texts, such as spaces, again and again."""

    def piece(offset: int, point: object) -> bytes:
        with suppress(EvaluationError):
            pay(_PIECE // 4)
            return source[offset : offset + _PIECE]
        return b""

    root = Parser(Language(tree_sitter_hcl.language())).parse(piece).root_node
    pay(_PIECE)  # raises again what was held back from the parser
    return root


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _expression_in(part: Node) -> Node | None:
    expressions = (child for child in part.named_children if child.type == "expression")
    return next(expressions, None) if part.type == "template_interpolation" else None


def _line(node: Node) -> int:
    return node.start_point[0] + 1


class _Builder:
    def __init__(self, source: bytes, file: str, pay: Pay) -> None:
        self._pay = pay
        self._source = source
        self._file = file
        self._most_levels = NESTING.value
        self._label_counts: dict[KeyPath, int] = {}
        self.lines: dict[KeyPath, int] = {}

    def body(self, owner: Node, path: KeyPath) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for part in _parts(owner):
            if part.type == "object":
                raise InputInvalid('this is JSON, not HCL; read it with `format="json"`', self._file, _line(part))
            for item in _parts(part) if part.type == "body" else ():
                if item.type == "block":
                    self._block(item, members, path)
                else:
                    name, expression = _parts(item)
                    self._put(self._text(name), expression, members, path, _line(item))
        return members

    def _block(self, block: Node, members: dict[str, Any], path: KeyPath) -> None:
        """File a block under its type and then each label, in a list however many there are."""
        names = [self._name(part) for part in _parts(block) if part.type in ("identifier", "string_lit")]
        kind = (*path, names[0])
        if names[0] in members and self._label_counts.get(kind) != len(names):
            message = f"{quoted(names[0])} is above as an attribute or with another number of labels; use one form"
            raise InputInvalid(message, self._file, _line(block))
        self._label_counts[kind] = len(names)
        holder: Any = members
        for index, name in enumerate(names, 1):
            holder = holder.setdefault(name, [] if index == len(names) else {})
            path = self._enter(path, name, _line(block))
        holder.append(self.body(block, self._enter(path, len(holder), _line(block))))

    def _put(self, key: str, expression: Node, members: dict[str, Any], path: KeyPath, line: int) -> None:
        if key in members:
            raise duplicate_key(key, self._file, line)
        members[key] = self._value(expression, self._enter(path, key, line))

    def _enter(self, path: KeyPath, key: str | int, line: int) -> KeyPath:
        if len(path) >= self._most_levels:
            raise too_deep(self._file, line)
        self._pay(8 + len(path) // 2)
        self.lines.setdefault((*path, key), line)
        return (*path, key)

    def _value(self, node: Node, path: KeyPath) -> Any:
        node = self._unwrapped(node)
        if node.type == "tuple":
            items = [part for part in _parts(node) if part.type == "expression"]
            return [self._value(item, self._enter(path, index, _line(item))) for index, item in enumerate(items)]
        if node.type == "object":
            members: dict[str, Any] = {}
            for key, value in (_parts(part) for part in _parts(node) if part.type == "object_elem"):
                self._put(self._name(key), value, members, path, _line(key))
            return members
        return self._scalar(node)

    def _name(self, node: Node) -> str:
        inner, written = self._unwrapped(node), self._text(node)
        if inner.type in _STRINGS:
            return self._string(inner)
        return written if re.fullmatch(r"[\w-]+", written) else f"${{{self._text(inner)}}}"

    def _scalar(self, node: Node) -> Any:
        if node.type in _STRINGS:
            return self._string(node)
        if node.type == "heredoc_template":
            return self._heredoc(node)
        written = self._text(node)
        if written in _WORDS:
            return _WORDS[written]
        if (number := _NUMBER.fullmatch(written)) is None:
            return f"${{{written}}}"
        written = "".join(written.split())
        if number.lastindex is None:
            if len(written) > MAX_DIGITS:
                raise too_long(self._file, _line(node))
            return int(written)
        if math.isinf(float(written)):
            raise not_finite(written, self._file, _line(node))
        return float(written)

    def _string(self, node: Node, depth: int = 0) -> str:
        """Undo the escapes, but leave an expression inside `${` or `%{` as it is written."""

        def unescaped(found: re.Match[str]) -> str:
            if found[0] in _ESCAPED:
                return _ESCAPED[found[0]]
            if len(found[0]) > 2 and (code := int(found[0][2:], 16)) < 0x110000 and not 0xD800 <= code < 0xE000:
                return chr(code)
            raise InputInvalid(f"{quoted(found[0])} is no escape; write a backslash as `\\\\`", self._file, _line(node))

        return self._template(node, lambda text: _ESCAPE.sub(unescaped, text), depth).strip()[1:-1]

    def _heredoc(self, node: Node) -> str:
        opening, *rows, _ = self._template(node, str, 0).strip().split("\n")
        if opening.startswith("<<-"):
            margin = min((len(row) - len(row.lstrip()) for row in rows if row.strip()), default=0)
            rows = [row[margin:] if row.strip() else row for row in rows]
        return "".join(row + "\n" for row in rows).replace("$${", "${").replace("%%{", "%{")

    def _template(self, node: Node, unescape: Callable[[str], str], depth: int) -> str:
        """Give a string with its quotes or markers, and with each literal that it interpolates in its place."""
        if depth >= self._most_levels // 4:
            raise too_deep(self._file, _line(node))
        pieces, offset = [], node.start_byte
        for part in node.named_children:
            if part.type in ("template_interpolation", "template_directive"):
                before, written = self._source[offset : part.start_byte], self._source[part.start_byte : part.end_byte]
                literal, offset = self._interpolated(part, depth), part.end_byte
                # In a string, `~` takes the blanks beside it.
                if literal is not None and node.type in _STRINGS:
                    before = before.rstrip() if written.startswith(b"${~") else before
                    while written.endswith(b"~}") and self._source[offset] in b" \t":
                        offset += 1
                pieces += [unescape(before.decode()), written.decode() if literal is None else literal]
        return "".join([*pieces, unescape(self._source[offset : node.end_byte].decode())])

    def _interpolated(self, part: Node, depth: int) -> str | None:
        if (inner := _expression_in(part)) is None:
            return None
        if (inner := self._unwrapped(inner)).type in _STRINGS:
            return self._string(inner, depth + 1)
        return written if re.fullmatch("true|false|0|-?[1-9][0-9]*+", written := self._text(inner)) else None

    def _unwrapped(self, node: Node) -> Node:
        """A string that is one interpolation and nothing else stands for the value inside, of whatever type."""
        while True:
            while node.type in _WRAPPERS and len(parts := _parts(node)) == 1:
                node = parts[0]
            if (inner := self._whole_interpolation(node)) is None:
                return node
            node = inner

    def _whole_interpolation(self, node: Node) -> Node | None:
        if node.type != "quoted_template" or len(parts := _parts(node)) != 3:
            return None
        if (inner := _expression_in(parts[1])) is None or self._text(node) != f'"{self._text(parts[1])}"':
            return None
        return inner

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode().strip()

    def syntax_fault(self, node: Node) -> InputInvalid:
        while inner := next((child for child in node.children if child.has_error), None):
            node = inner
        rows = self._source.rstrip().split(b"\n")
        line = min(_line(node), len(rows))
        found = quoted(rows[line - 1].decode().strip())
        return InputInvalid(f"invalid HCL at {found}; check the brackets and quotes from here on", self._file, line)
