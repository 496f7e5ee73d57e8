"""Root-relative paths and the globs that match them."""

import posixpath
import re
from collections.abc import Callable
from functools import cache, lru_cache, partial

from ..model.errors import EvaluationError

_WILDCARD = r"((?<![^/])\*\*+/|\*+|\?)"
# `re` is quicker on plain globs, but its backtracking grows with each star. RE2 takes the rest.
_MOST_STARS_FOR_RE = 2


def normalise(path: str) -> str:
    """Give the one spelling of a path, or refuse it if it is not inside the root."""
    if not path:
        raise EvaluationError("a path cannot be empty")
    if not (path[0] == "/" or path[-1] in "/." or "./" in path or "//" in path or "\\" in path or ":" in path):
        return path
    slashed = path.replace("\\", "/")
    if slashed[0] == "/" or (slashed[1:3] == ":/" and slashed[0].isalpha()):
        raise EvaluationError(f"`{path}` is absolute; paths are relative to the project root")
    normal = posixpath.normpath(slashed)
    if normal == ".." or normal.startswith("../"):
        raise EvaluationError(f"`{path}` leaves the project root")
    return normal


def normalise_glob(pattern: str) -> str:
    """Give the one spelling of a glob, with a closing `/` written as `/**`."""
    normal = normalise(pattern)
    if pattern[-1] in "/\\":
        return "**" if normal == "." else normal + "/**"
    return normal


@lru_cache(maxsize=4096)
def glob_matcher(pattern: str) -> Callable[[str], object]:
    """Compile a glob to a function that gives None for a normalised path that it does not match."""
    pieces = re.split(_WILDCARD, normalise_glob(pattern))
    expression = "(?s)" + "".join(_translate(piece) for piece in pieces)
    if sum(piece.startswith("*") for piece in pieces) <= _MOST_STARS_FOR_RE:
        return re.compile(expression).fullmatch
    import re2

    # A file name that is not UTF-8 holds lone surrogates.
    compiled = re2.compile(expression.encode(errors="surrogatepass"))
    return lambda path: compiled.fullmatch(path.encode(errors="surrogatepass"))


@lru_cache(maxsize=256)
def glob_matchers(*patterns: str) -> list[Callable[[str], object]]:
    """The same for several. A bad pattern is an error wherever it stands in the list."""
    return [_lazy_matcher(pattern) for pattern in patterns]


def _lazy_matcher(pattern: str) -> Callable[[str], object]:
    """A pack has scores of globs. Each is compiled only when a path holds its longest plain part."""
    plain = max(re.split(_WILDCARD, normalise_glob(pattern))[::2], key=len)
    compiled = cache(partial(glob_matcher, pattern))
    return lambda path: compiled()(path) if plain in path else None


def _translate(piece: str) -> str:
    if piece.startswith("**"):
        return "(?:.*/)?" if piece.endswith("/") else ".*"
    return {"*": "[^/]*", "?": "[^/]"}.get(piece) or re.escape(piece)
