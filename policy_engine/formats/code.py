"""Source code as syntax trees. ast-grep is imported only when something is parsed."""

import posixpath
import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from ..model.errors import Breakdown, EvaluationError
from ..model.wording import quoted

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_LANGUAGES = {
    "python": ".py .pyi",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .tsx .mts .cts",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
}
_BY_EXTENSION = {extension: name for name, extensions in _LANGUAGES.items() for extension in extensions.split()}
_FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "method_definition",
    "method_declaration",
    "constructor_declaration",
    "function_item",
)
# What the language takes for the end of a comment's line, or for other text, and the parser does not.
_LONE_RETURN = r"\r(?![\r\n])(?=.)"
_FIRST_COMMENT = r"(?<![^\n])(?>[^\n]*?//)"
_DISGUISES = {
    "python": rf"{_LONE_RETURN}|\A(?:.*\n)?\s*+#.*coding[:=]\s*+(?i:utf.?7|\w*unicode.escape|u7)",
    **dict.fromkeys(("javascript", "typescript"), rf"{_LONE_RETURN}|{_FIRST_COMMENT}[^\n]*[\u2028\u2029]"),
    "java": rf"{_LONE_RETURN}|{_FIRST_COMMENT}[^\n]*(?<!\\)\\u+000[aAdD]",
}
# Some texts take the parser time and memory by the square of their length. Up to this length, there is enough.
_LONGEST_UNTRIED = 16_000
_GO_BODY = "func _() {{\n{}\n}}"


def language_of(path: str) -> str | None:
    return _BY_EXTENSION.get(posixpath.splitext(path)[1].lower())


def parse(text: str, path: str) -> "SgNode":
    """Give the root of the tree, which has `ERROR` nodes where the text is not of the path's language."""
    from ast_grep_py import SgRoot

    if (language := language_of(path)) is None:
        raise EvaluationError(f"{quoted(path)} is in no language that can be parsed", path)
    grammar = "tsx" if path.lower().endswith(".tsx") else language
    text = text.removeprefix("\ufeff").encode(errors="replace").decode()
    if len(text) > _LONGEST_UNTRIED and not _parses_in_time(text, grammar):
        raise Breakdown(f"parsing {quoted(path)} is past the limit of {_seconds_for(text):.1f} seconds", path)
    return SgRoot(text, grammar).root()


@lru_cache(maxsize=8)
def _parses_in_time(text: str, grammar: str) -> bool:
    from ast_grep_py import SgRoot

    from ..system.trials import ends_within

    return ends_within(_seconds_for(text), lambda: SgRoot(text, grammar))


def _seconds_for(text: str) -> float:
    return 0.5 + len(text) / 400_000


def line_of(node: "SgNode") -> int:
    return node.range().start.line + 1


def faults_in(root: "SgNode") -> list["SgNode"]:
    return root.find_all(kind="ERROR")


def disguised_lines(text: str, path: str) -> list[int]:
    """Give the lines on which code could pass for a comment."""
    pattern = _DISGUISES.get(language_of(path) or "")
    starts = [each.start() for each in re.finditer(pattern, text)] if pattern else []
    return list(accumulate((text.count("\n", *between) for between in pairwise([0, *starts])), initial=1))[1:]


def enclosing_function(node: "SgNode") -> str | None:
    """Name the innermost function around a node that has a name, of its own or from the variable that holds it."""
    for outer in node.ancestors():
        holds_one = outer.kind() == "variable_declarator" and (value := outer.field("value")) is not None
        is_function = outer.kind() in _FUNCTIONS or (holds_one and value is not None and "function" in value.kind())
        if is_function and (name := outer.field("name")) is not None:
            return name.text()
    return None


def search(root: "SgNode", pattern: str, path: str) -> list["SgNode"]:
    """Find an ast-grep pattern. One that is not code is an error, since it would match nothing."""
    plain = re.sub(r"\$(?=\$*[A-Z_]|\$)|(?<=\$\$)\$", "_", pattern.strip())
    try:
        # Outside a function, Go's grammar takes a call for a conversion.
        if language_of(path) == "go" and (kind := _statement_kind(plain, path)):
            return root.find_all(pattern={"context": _GO_BODY.format(pattern), "selector": kind, "strictness": None})
        if "$$" in pattern or any(not faults_in(parse(plain + end, path)) for end in ("", ";")):
            return root.find_all(pattern=pattern)
    except RuntimeError:
        pass
    raise EvaluationError(f"the pattern {quoted(pattern)} is not one piece of {language_of(path)} code")


def _statement_kind(code: str, path: str) -> str | None:
    root = parse(_GO_BODY.format(code), path)
    whole = [] if faults_in(root) else [each for each in root.find_all(pattern="$_") if each.text() == code]
    return whole[-1].kind() if whole else None
