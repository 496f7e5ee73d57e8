"""Expands a word as Bash would, as far as that can be done without running anything."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_EXPANSIONS = 10_000
_MOST_BRACES = 256
_DEVICES = ("/dev/", "/proc/")
_WHOLE_ARRAY = r"\s*\$(?:[@*]|\{(?:[@*]|(\w+)\[[@*]\])\})"


class Unknown(str):
    """A word whose value shows only when the command runs. Its text is as it was written."""

    __slots__ = ()


class Found(Unknown):
    """A word that stands for all the paths that a search prints. It is made only if one of them would change."""

    __slots__ = ("folder", "guess", "stdin", "words")

    def __new__(cls, *_: object) -> "Found":
        return super().__new__(cls, "{}")

    def __init__(self, words: list[str], folder: str | None, stdin: "Found | None", guess: list[str]) -> None:
        self.words, self.folder, self.stdin, self.guess = words, folder, stdin, guess


class Scope:
    """What a subshell copies. Each variable is an array, and `@` is that of the arguments."""

    __slots__ = ("folder", "made", "variables")

    def __init__(self, folder: str | None, variables: dict[str, list[str]], made: set[str]) -> None:
        self.folder, self.variables = folder, variables
        self.made = made  # the folders that the script has made so far

    def copy(self) -> "Scope":
        return Scope(self.folder, dict(self.variables), self.made)

    def value(self, name: str) -> str | None:
        name, at = ("@", int(name) - 1) if name.isdecimal() and len(name) < 4 and int(name) else (name, 0)
        values = self.variables.get(name)
        if values is None or at >= len(values):
            # One unknown word may be many.
            return "" if values is not None and not any(isinstance(each, Unknown) for each in values) else None
        return values[at]

    def place(self, path: str) -> str | None:
        """Give a word as an absolute path. Of one such as `out/$name`, the folder is worth knowing."""
        if isinstance(path, Unknown):
            if not re.match(r"(\./)*+[^$`{<>/]*/", path):
                return None
            path = re.sub(r"(?s)(\$\(|`|\$\{(?!\w+\})|\\).*", "*", path)
        return path if path[:1] == "/" or path[1:3] == ":/" else self.folder and f"{self.folder}/{path}"

    def places(self, paths: Sequence[str]) -> list[str | None]:
        """The same for many words, leaving out devices and `-`."""
        together = "\0".join(["", *paths, ""])
        is_plain = not any(mark in together for mark in ("\0/", ":", "\0\0", "\0-\0"))
        if self.folder and is_plain and set(map(type, paths)) <= {str}:
            start = f"{self.folder}/"
            return [start + path for path in paths]
        return [self.place(path) for path in paths if path not in ("", "-") and not path.startswith(_DEVICES)]

    def is_folder(self, path: str) -> bool:
        place = self.place(path) or ""
        return os.path.basename(path) in (".", "..") or os.path.isdir(place) or os.path.normpath(place) in self.made

    def inside(self, folder: str) -> "Scope":
        return Scope(None if isinstance(folder, Unknown) else self.place(folder), dict(self.variables), self.made)


class _Piece(NamedTuple):
    text: str
    is_quoted: bool


def expanded(nodes: "list[Node]", source: bytes, scope: Scope, *, splits: bool = True) -> list[str]:
    """Give the words that one word becomes. An assignment's value is neither split nor matched against files."""
    pieces = [piece for node in nodes for piece in _pieces(node, source, scope, is_quoted=False)]
    if any(isinstance(piece.text, Unknown) for piece in pieces):
        texts = [piece.text for piece in pieces if piece.text]
        if len(texts) == 1 and (array := re.fullmatch(_WHOLE_ARRAY, texts[0])):
            return scope.variables.get(array[1] or "@", texts)
        return texts if len(texts) == 1 else [Unknown("".join(texts))]
    if pieces and not pieces[0].is_quoted and pieces[0].text.startswith("~"):
        pieces[0] = _Piece(os.path.expanduser(pieces[0].text), False)
    if not splits or not any(mark in each.text for each in pieces if not each.is_quoted for mark in "*?[{ \n\t"):
        return ["".join(piece.text for piece in pieces)]
    escaped = [re.sub(r"[\\*?[{},\s]", r"\\\g<0>", text) if is_quoted else text for text, is_quoted in pieces]
    fields = re.findall(r"(?s)(?:\\.|[^\s\\]++)++", "".join(escaped))
    patterns = islice((each for field in fields for each in _braces(field)), MOST_EXPANSIONS)
    return [word for pattern in patterns for word in _matches(pattern, scope)]


def text_of(node: "Node", source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def _pieces(node: "Node", source: bytes, scope: Scope, *, is_quoted: bool) -> Iterable[_Piece]:
    kind, text = node.type, text_of(node, source)
    if kind in ("concatenation", "command_name", "translated_string"):
        return [piece for child in node.children for piece in _pieces(child, source, scope, is_quoted=False)]
    if kind == "string":
        return _string(node, source, scope)
    if kind == "raw_string":
        return [_Piece(text[1:-1], True)]
    if kind == "ansi_c_string":
        return [_Piece(re.sub(r"\\(x[\da-fA-F]{1,2}|[0-7]{1,3}|.)", _escape, text[2:-1]), True)]
    if kind in ("simple_expansion", "expansion", "command_substitution"):
        value = _value(text.strip(), scope)
        return [_Piece(Unknown(text) if value is None else value, is_quoted)]
    if kind in ("arithmetic_expansion", "process_substitution", "array"):
        return [_Piece(Unknown(text), True)]
    parts = re.split(r"(?s)\\(.)", text.lstrip("\n")) if "\\" in text else [text]
    return [_Piece(part, at % 2 == 1) for at, part in enumerate(parts) if part != "\n"]


def _string(node: "Node", source: bytes, scope: Scope) -> Iterator[_Piece]:
    def literal(start: int, end: int) -> _Piece:
        text = source[start:end].decode(errors="replace")
        return _Piece(re.sub(r'\\([$`"\\])|\\\n', r"\1", text) if "\\" in text else text, True)

    at = source.index(b'"', node.start_byte) + 1
    for child in node.named_children:
        if child.type != "string_content":
            # The grammar counts the blanks before an expansion as part of it.
            text = source[child.start_byte : child.end_byte]
            yield literal(at, child.end_byte - len(text.lstrip()))
            yield from _pieces(child, source, scope, is_quoted=True)
            at = child.end_byte
    yield literal(at, node.end_byte - 1)


def _value(expansion: str, scope: Scope) -> str | None:
    inner = expansion.strip("$(){}` ")
    is_command = expansion.startswith(("$(", "`"))
    if inner == ("pwd" if is_command else "PWD"):
        return scope.folder
    if not is_command:
        # The environment is not known, so a default is the likeliest value of a name that the script does not set.
        if found := re.fullmatch(r"(\w+):-([\w./-]+)", inner):
            return scope.value(found[1]) or found[2]
        return None if inner == "@" else scope.value(inner)
    if inner in ("mktemp", "mktemp -d"):
        return "/tmp/tmp.XXXXXXXXXX"
    if inner == "git rev-parse --show-toplevel" and scope.folder:
        from ..checkouts import top_of

        return top_of(scope.folder)
    return scope.value(expansion)


def _escape(found: re.Match[str]) -> str:
    code = found[1]
    if code[0] in "01234567" or (code[0] == "x" and code[1:]):
        return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8)).strip("\0")
    return {"n": "\n", "t": "\t"}.get(code, code)


def _braces(word: str) -> Iterable[str]:
    done: list[str] = []
    pending = [word]
    while pending and len(done) < MOST_EXPANSIONS:
        word = pending.pop()
        can_expand = "," in word and 0 < word.count("{") <= _MOST_BRACES
        if found := can_expand and re.search(r"(?<!\\)\{([^{},]*+(?<!\\),[^{}]*+)\}", word):
            choices = re.split(r"(?<!\\),", found[1])
            pending += [word[: found.start()] + choice + word[found.end() :] for choice in reversed(choices)]
        else:
            done.append(word)
    return done


def _matches(pattern: str, scope: Scope) -> list[str]:
    plain = re.sub(r"(?s)\\(.)", r"\1", pattern)
    if not re.search(r"(?<!\\)(?:[*?]|\[.{1,64}\])", pattern) or not scope.place(plain):
        return [plain]
    from glob import escape, iglob

    found = iglob(re.sub(r"(?s)\\(.)", lambda each: escape(each[1]), pattern), root_dir=scope.folder)
    return sorted(islice(found, MOST_EXPANSIONS)) or [plain]
