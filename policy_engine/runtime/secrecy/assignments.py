"""Finds where the value of a key ends, in text of any format."""

import re

Span = tuple[int, int]
_SEPARATOR = re.compile(r"""\\?["']?\]?[ \t]*(?::[ \t]*\w+[ \t]+=(?=[ \t])|:=|=>|=(?!=)|:(?!:))[ \t]*""")
_AS_A_NAME = re.compile(r"""(?i)(?:name|key|variable)["']?[ \t]*[:= ][ \t]*["']?\Z""")
_ITS_VALUE = re.compile(r"""(?is).{0,200}?(?:value|default)["']?[ \t]*[:=][ \t]*""")
_ELEMENT = re.compile(r"(?s)(?:\s[^<>]{0,200})?(?<!/)>(<!\[CDATA\[.*?(?:\]\]>|\Z)|[^<]*)")
_QUOTED = re.compile(
    r"""(?s)(?:[rbuf]|[&!]\S*[ \t]+)?(?:\"\"\"(.{0,20000}?)\"\"\"|\'\'\'(.{0,20000}?)\'\'\'"""
    r"""|"((?:[^"\\]|\\.|""){0,20000}+)"|'((?:[^']|''){0,20000}+)'|\\"(.{0,4096}?)\\"|\[([^\]{]{0,20000}+)\](?=[,\s]|\Z)"""
    r"""|<<[-~]?["']?(?P<word>\w+)["']?((?:(?!\n[ \t]*+(?P=word)\b).){0,20000}+))"""
)
# To the end of the line, or to the next key on it. A backslash carries it on.
_BARE = re.compile(r"(?:[^\n\\ ,]|\\\r?\n(?![ \t]*[\w.-]+=)|\\.|[ ,][ \t]*+(?![\w.-]{1,100}+(?:=|: )))*+")
_BLOCK = re.compile(r"([&!]\S*+[ \t]*+)?([|>][-+0-9]{0,2})?[ \t]*+(?:#[^\n]*+)?\r?(?=\n|\Z)")
_NEXT_LINE = re.compile(r"\n([ \t\r\n]*\n)?([ \t]*)([^\n]*)")
# A mapping, a template, an application's tag with its argument, or a call.
_CODE = re.compile(
    r"\{(?![\w-]++\}\w|[^\s{}:=]++\s*+\Z)|![A-Za-z_:]++[ \t]++[^\s#]|(?:await |new )?[A-Za-z_][\w.]*[(\[].*[)\]];?\s*\Z"
)


def value_of(text: str, start: int, end: int) -> Span | None:
    """Find what the key at this place is set to."""
    head = text[max(start - 200, 0) : start].rpartition("\n")[2]
    if separator := _SEPARATOR.match(text, end):
        return _value_at(text, separator.end(), len(head))
    if re.search(r"<(?:\w+:)?\Z", head) and (element := _ELEMENT.match(text, end)):
        return element.span(1)
    if _AS_A_NAME.search(head):
        if value := _ITS_VALUE.match(text, end):
            return _value_at(
                text, value.end(), len(text[max(value.end() - 200, 0) : value.end()].rpartition("\n")[2]) - 7
            )
        return element.span(1) if "<" in head and (element := _ELEMENT.match(text, end + 1)) else None
    # A Dockerfile, a properties file and `.netrc` need no more than a space.
    is_instruction = re.fullmatch(r"(?i)[+-]?\s*(?:ENV|ARG)\s+", head)
    gap = re.compile(r"[ \t]+" if is_instruction else r"[ \t]+(?=\S+\s*$)", re.MULTILINE).match(text, end)
    is_setting = re.fullmatch(r"[+-]?\s*|.*\blogin\s+\S+\s+", head)
    return _value_at(text, gap.end(), len(head)) if gap and (is_instruction or is_setting) else None


def _value_at(text: str, start: int, column: int) -> Span | None:
    """`column` is that of the key. Lines that are indented further go on with its value."""
    if quoted := _QUOTED.match(text, start):
        return quoted.span(quoted.lastindex or 0)
    if block := _BLOCK.match(text, start):
        end = _end_of_block(text, block.end(), column, is_text=bool(block[2]))
        # A tag or an anchor with nothing after it is a password that lacks its quotes.
        return (start, start + len(block[1].rstrip())) if block[1] and end == block.end() else (block.end(), end)
    bare = _BARE.match(text, start)
    if bare is None or _CODE.match(bare[0]):
        return None
    return start, _end_of_block(text, bare.end(), column, is_text=False)


def _end_of_block(text: str, end: int, column: int, *, is_text: bool) -> int:
    while (line := _NEXT_LINE.match(text, end)) and len(line[2]) > column:
        if not is_text and re.match(r"""(?:- )?["']?[\w.-]+["']?(?::\s|:$|\s*=[^=\s]|\s+=)""", line[3]):
            break
        end = line.end()
    return end
