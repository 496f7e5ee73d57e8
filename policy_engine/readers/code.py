"""The functions that look at the syntax of source code."""

import re
from collections.abc import Iterator
from typing import Any

from ..formats import code
from ..model.errors import EvaluationError
from ..model.limits import Pay
from ..model.wording import quoted
from ..project.registry import Registry
from ..runtime.evaluation.metering import TEXT_COPIED, weighed
from ..runtime.evaluation.state import Evaluation

REGISTRY = Registry()
_FREE_SEARCHES = 16


@REGISTRY.function('code_language(path: str) -> ("python"|"javascript"|"typescript"|"go"|"rust"|"java")?')
def code_language(path: str) -> str | None:
    """The language that a path's extension stands for, if `code_matches` knows it."""
    return code.language_of(path)


@REGISTRY.function("code_parses(text: str, path: str) -> bool")
def code_parses(text: str, path: str) -> bool:
    """Whether the text can be parsed in the path's language."""
    return not (code.faults_in(code.parse(text, path)) or code.disguised_lines(text, path))


@REGISTRY.function(
    "code_matches(text: str, path: str, pattern: str) -> "
    "list[{line: int, text: str, function: str?, captures: map[str]}]"
)
def code_matches(text: str, path: str, pattern: str) -> list[dict[str, Any]]:
    """Every match of [a syntax pattern](git.md#syntax), in the path's language. An error if the text does not parse."""
    return list(_each_match(text, path, pattern))


def metered_parses(evaluation: Evaluation, text: str, path: str) -> bool:
    look = _watch(evaluation, text, path)
    parses = code_parses(text, path)
    look(0)
    return parses


def metered_matches(evaluation: Evaluation, text: str, path: str, pattern: str) -> list[dict[str, Any]]:
    """Matches inside matches each hold their text, so each is paid for before the next is made."""
    look, found = _watch(evaluation, text, path), []
    for match in _each_match(text, path, pattern):
        found.append(weighed(evaluation.steps, match, 12, TEXT_COPIED))
        look(100)
    look(0)
    return found


def _watch(evaluation: Evaluation, text: str, path: str) -> Pay:
    """Charge for parsing a text, and time it. To search each file of a project a few times is honest at any size."""
    memory, steps = evaluation.project.memory, 2 * len(text)
    if len(text) <= len(memory.contents.get(path, b"")):
        memory.meter.repeated((_watch, path), steps, free=_FREE_SEARCHES)
    else:
        memory.meter.charge(steps)
    return memory.meter.watch("the search through code", 400 + steps)


def _each_match(text: str, path: str, pattern: str) -> Iterator[dict[str, Any]]:
    root = code.parse(text, path)
    for line in (*map(code.line_of, code.faults_in(root)), *code.disguised_lines(text, path)):
        raise EvaluationError(f"{quoted(path)} does not parse", path, line)
    names = dict.fromkeys(re.findall(r"(?<!\$)\$([A-Z][A-Z0-9_]*)", pattern))
    return (
        {
            "line": code.line_of(node),
            "text": node.text(),
            "function": code.enclosing_function(node),
            "captures": {name: found.text() for name in names if (found := node.get_match(name))},
        }
        for node in code.search(root, pattern, path)
    )
