"""Keeps text from artifacts inert in JSON, Markdown and HTML."""

import html
import re

from ..model.wording import printable, printable_json

__all__ = [
    "Markup",
    "code_block",
    "code_span",
    "element",
    "html_prose",
    "markdown_cell",
    "markdown_prose",
    "printable_json",
]

# Messages quote a name or a command in backticks.
_QUOTED = re.compile(r"(?<![^ (])`([^` ](?:[^`]*[^` ])?)`(?=[.,;:?!)]*(?: |$))")
_PUNCTUATION = ".,;:?!)"
# A code host makes links of far more than Markdown does: of `@name`, `#12`, `GH-12`, addresses and commit ids.
_ORDINARY_WORD = re.compile(r"(?![0-9a-fA-F]{7,}\b)(?:[^\W\d_]+(?:['-][^\W\d_]+)*|\d{1,6})")


def code_span(text: str) -> str:
    """Markdown that shows exactly this text, anywhere but in a table."""
    text = printable(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def code_block(lines: list[str], indent: int) -> str:
    """Markdown that shows exactly these lines. None of them can close its fence."""
    shown = list(map(printable, lines))
    fence = "`" * (1 + max([2, *map(len, re.findall("`+", " ".join(shown)))]))
    return "\n".join(" " * indent + line for line in (f"{fence}text", *shown, fence))


def markdown_cell(text: str) -> str:
    """A bar ends a cell even in code, and renderers differ on one after a backslash, so none is written."""
    return markdown_prose(text.replace("|", r"\x7c"))


def markdown_prose(text: str) -> str:
    """Ordinary words stay as they are, and all else becomes code. It must not start a line: `1.` would start a list."""
    pieces = _QUOTED.split(printable(text))
    return "".join(
        code_span(piece) if number % 2 else " ".join(map(_markdown_word, piece.split(" ")))
        for number, piece in enumerate(pieces)
    )


def _markdown_word(word: str) -> str:
    core = word.lstrip("(").rstrip(_PUNCTUATION)
    if not core or _ORDINARY_WORD.fullmatch(core):
        return word
    before, _, after = word.partition(core)
    return before + code_span(core) + after


class Markup(str):
    """HTML that is ready. Any other text is escaped when it is put into an element."""


def element(tag: str, *children: str | int | None, **attributes: str | float | bool | None) -> Markup:
    """`tag` may name classes, as in `p.note`. An attribute that is None or false is left out."""
    name, *classes = tag.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else _escaped(value)}"'
        for key, value in ({"class": " ".join(classes) or None} | attributes).items()
        if value is not None and value is not False
    )
    content = "".join(each if isinstance(each, Markup) else _escaped(each) for each in children if each is not None)
    return Markup(f"<{name}{written}>{content}</{name}>")


def html_prose(text: str) -> Markup:
    pieces = _QUOTED.split(text)
    return element("span", *(element("code", piece) if number % 2 else piece for number, piece in enumerate(pieces)))


def _escaped(value: str | float) -> str:
    return html.escape(printable(str(value)))
