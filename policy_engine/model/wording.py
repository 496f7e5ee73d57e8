"""Small helpers for text that people read."""

import re

_LONGEST_QUOTE = 60


def printable(text: str) -> str:
    """Escape whatever a terminal or a CI log would act on or hide: control characters, direction marks, commands."""
    if "::" in text or "##" in text:
        # A CI runner obeys a line that starts with `::`, and `##[` or `##vso[` anywhere in one.
        text = re.sub(r"(##[a-z]*)\[", r"\1\\x5b", re.sub(r"^( *)::", r"\1\\x3a:", text))
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def shorten(text: str, most: int = 120) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def quoted(text: str) -> str:
    """Put a file's own text in backticks, short and on one line."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:_LONGEST_QUOTE])
    return f"`{shown}...`" if len(text) > _LONGEST_QUOTE else f"`{shown}`"


def printable_json(value: object) -> str:
    """Write JSON that a CI runner will not obey, as it would `##[command]` even in a string. The value is unchanged."""
    import json

    return re.sub(r"(##[a-z]*)\[", r"\1\\u005b", json.dumps(value, indent=2))
