"""Finds the values of keys that are named like secrets, in text of any format.

An excerpt may be of a file that no reader parsed, or of one that it refused, so this goes by spelling alone.
"""

import re
from collections.abc import Iterator

from ...model.masking import MASK, NAME_PARTS, is_secret, masked, may_hold_secrets, naming, secrets_in

_WORD, _KEY = "(?i)" + "|".join(NAME_PARTS), r"[\w.-]{0,100}"


def masked_settings(text: str) -> str:
    """Mask by shape and by name. The text keeps its line breaks, so that lines keep their numbers."""
    if not may_hold_secrets(text):
        return text
    pieces, done = [], 0
    for start, end in sorted(secret_spans(text)):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], re.sub(r"\S(?:[^\n]*\S)?", MASK, text[start:end])]
            done = end
    return "\n".join(map(masked, "".join([*pieces, text[done:]]).split("\n")))


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from ((start, end) for start, end, _ in secrets_in(text))
    if "</key>" in text or "Secret" in text:
        from .layouts import spans_by_layout

        yield from spans_by_layout(text)
    position, words, key_start, key_end = 0, re.compile(_WORD), re.compile(_KEY + r"\Z"), re.compile(_KEY)
    while word := words.search(text, position):
        before = key_start.search(text, max(word.start() - 100, position), word.start())
        after = key_end.match(text, word.end())
        start, position = before.start() if before else word.start(), after.end() if after else word.end()
        named = naming(text[start:position])
        if named == "plain":
            continue
        # Its patterns are slow to compile, and most text names no secret.
        from .assignments import value_of

        span = value_of(text, start, position)
        if span and is_secret(text[slice(*span)], named):
            yield span
            position = max(position, span[1])
