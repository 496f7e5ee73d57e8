"""Bytes to text."""

from ..model.errors import InputInvalid
from .faults import line_at


def decode(content: bytes, name: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"the byte `0x{error.object[error.start]:02x}` is not valid in this file; save it as UTF-8"
        raise InputInvalid(message, name, line) from None
    # UTF-16 without a byte order mark decodes cleanly, to text in which no search would find anything.
    if "\0" in text:
        raise InputInvalid("the file holds a NUL byte; save it as UTF-8 text", name, line_at(text, text.index("\0")))
    return text
