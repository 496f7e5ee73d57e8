"""The new text that a tool call would write, wherever the host's tool keeps it."""

import re
from typing import Any

_TEXT_KEYS = ("content", "contents", "new_string", "new_source", "newText")
_PATCH_KEYS = ("command", "cmd", "patch", "input")
_HEADER = r"\*\*\* (?:Add|Update) File:"


def replacements(given: dict[str, Any]) -> list[str]:
    """A whole file, or the text that each edit puts in."""
    edits = given.get("edits")
    parts = [each for each in (given, *(edits if isinstance(edits, list) else ())) if isinstance(each, dict)]
    return [part[key] for part in parts for key in _TEXT_KEYS if isinstance(part.get(key), str)]


def added_lines(given: dict[str, Any]) -> list[str]:
    """Of a patch in Codex's format. It may be one word of a command, which must be read before it is quoted."""
    values = [given.get(key) for key in _PATCH_KEYS]
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    # A line of context may read like the patch's end, so everything after the first header counts.
    patches = [word[found.end() :] for word in words if isinstance(word, str) and (found := re.search(_HEADER, word))]
    return [line[1:].removesuffix("\r") for patch in patches for line in patch.split("\n") if line.startswith("+")]


def content_of(texts: list[str]) -> str | None:
    """JSON can spell half of a surrogate pair, which no parser or pattern accepts."""
    return "\n".join(texts).encode(errors="replace").decode() if texts else None
