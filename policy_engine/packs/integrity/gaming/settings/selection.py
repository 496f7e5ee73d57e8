"""Whether a runner's pattern names a file. Runners differ, so it may be a folder, a glob, a class or an expression."""

import re
from functools import lru_cache
from typing import Any

from .....model.errors import EvaluationError
from .....runtime.functions import compiled_pattern

_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|", "...": ".*"}


def selects(pattern: str, path: str) -> bool:
    searched = f"/{path}".encode(errors="surrogatepass")  # A file's name need not be UTF-8.
    return any(each.search(searched) for each in _readings(pattern))


@lru_cache(maxsize=256)
def _readings(pattern: str) -> list[Any]:
    bare = re.sub(r"^(?:<rootDir>/?|\./|\.$)|::.*|#.*|\.class$", "", pattern.strip("\"'")).strip("/")
    glob = re.sub(r"([?*+@])\(([^()]*)\)|\[[^\]]*\]|\*\*/?|\.\.\.|.", _translated, bare) or ".*"
    expressions = [rf"/(?:{glob})(?:/|\.\w+$|$)"]
    if re.search(r"[\\$^|]|\.\*", bare) or re.fullmatch(r"[\w.-]*\.[\w.-]*", bare):
        expressions.append(bare)
    readings = []
    for expression in expressions:
        try:
            readings.append(compiled_pattern(expression))
        except EvaluationError:
            continue
    return readings


def _translated(piece: re.Match[str]) -> str:
    if piece[1]:
        return "(?:" + "|".join(map(re.escape, piece[2].split("|"))) + ")" + piece[1].strip("@")
    return piece[0] if piece[0].startswith("[") else _GLOB.get(piece[0]) or re.escape(piece[0])
