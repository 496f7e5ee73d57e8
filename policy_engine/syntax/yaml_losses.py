"""Refuses what YAML would take out of an expression, a message or a name without a word."""

import re

from ruamel.yaml import YAML, AliasToken, AnchorToken, ScalarToken, TagToken

from .source import Fragment, Source, Span

TAG_CURE = "write `not x`, not `! x`; put quotes round text that starts with `!`, or that would read as a number"
ANCHOR_CURE = "put quotes round text that starts with `&` or `*`"
_COMMENT_CURE = "put quotes round the whole value; if this is a comment, write two spaces before the `#` and one after"
_COMMENT = re.compile(r"([ \t]+)(#+(.?)[^\n]*)")
# In a pattern or a Windows path these mean something else, and nobody wants the control character.
_SURPRISING_ESCAPE = re.compile(r"(?s)\\(?:([abefvLNP_])|.)")
_STRING_OR_COMMENT = re.compile(r"""'''[\s\S]*?'''|'[^'\n]*'|"(?:[^"\\\n]|\\.)*+"|(#[^\n]*)""")


def refuse_lost_marks(source: Source) -> None:
    """A tag, an anchor that nothing uses and some escapes vanish from the text that they start or stand in."""
    if not re.search(r"[!&\\]", source.text):
        return
    unused: dict[str, Span] = {}
    for token in YAML().scan(source.text):
        span = Span(source, token.start_mark.index, token.end_mark.index)
        if isinstance(token, TagToken):
            raise span.error("syntax", f"YAML takes `{_written(span)}` for a tag, and drops it", TAG_CURE)
        if isinstance(token, AnchorToken) and unused.setdefault(token.value, span) != span:
            _refuse_anchor(unused[token.value])
        elif isinstance(token, AliasToken):
            unused.pop(token.value, None)
        elif isinstance(token, ScalarToken) and token.style == '"':
            _refuse_escapes(span)
    for span in unused.values():
        _refuse_anchor(span)


def refuse_cut(plain: Span, *, is_prose: bool) -> None:
    """` #` ends an unquoted value. Refuse a comment there that looks like the rest of the value."""
    comment = _COMMENT.match(plain.source.text, plain.end)
    if comment is None:
        return
    is_in_quotes = any(_written(plain).count(quote) % 2 and quote in comment[2] for quote in "\"'")
    if comment[3].strip() or (len(comment[1]) == 1 and (is_prose or is_in_quotes)):
        message = f"YAML takes `{comment[2].rstrip()}` for a comment, and drops it"
        raise Span(plain.source, *comment.span(2)).error("syntax", message, _COMMENT_CURE)


def refuse_folded_comment(code: Fragment) -> None:
    """Once YAML has joined the lines of an expression, a comment on one of them runs on over the next."""
    for found in _STRING_OR_COMMENT.finditer(code.text) if "#" in code.text else ():
        if found[1] and "\n" in _written(span := code.span(found.start(), found.start() + len(found[1].rstrip()))):
            message = "YAML joins these lines, so this comment swallows the next one"
            raise span.error("syntax", message, "write the expression in a `|` block, which keeps its line breaks")


def _refuse_anchor(span: Span) -> None:
    message = f"YAML takes `{_written(span)}` for an anchor, and drops it; no alias uses it"
    raise span.error("syntax", message, f"remove it, or {ANCHOR_CURE}")


def _refuse_escapes(quoted: Span) -> None:
    for escape in _SURPRISING_ESCAPE.finditer(quoted.source.text, quoted.start, quoted.end):
        if escape[1]:
            message = f"in double quotes, YAML turns `{escape[0]}` into an invisible character"
            cure = f"write `\\{escape[0]}`, or use single quotes or a `|` block; for that character, use `\\uXXXX`"
            raise Span(quoted.source, *escape.span()).error("syntax", message, cure)


def _written(span: Span) -> str:
    return span.source.text[span.start : span.end]
