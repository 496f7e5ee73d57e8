"""TOML 1.1, with dates and times as text."""

import datetime
import math
from functools import partial
from typing import Any

import tomli

from ...model.errors import InputInvalid
from ...model.limits import NESTING
from ...model.sites import KeyPath
from ...model.wording import quoted
from ...project.documents import LineFinder
from ..bounds import is_too_long, too_deep, too_long
from ..faults import line_at, not_finite
from .positions import line_of_long_key, toml_lines


def parse_toml(text: str, file: str | None = None) -> tuple[dict[str, Any], LineFinder]:
    most_levels = NESTING.value

    def plain(value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict | list) and len(path) >= most_levels:
            raise too_deep(file)
        if isinstance(value, dict):
            return {key: plain(member, (*path, key)) for key, member in value.items()}
        if isinstance(value, list):
            return [plain(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat().replace("+00:00", "Z")
        if isinstance(value, float) and not math.isfinite(value):
            raise not_finite(str(value), file, toml_lines(text, [path]).get(path))
        if isinstance(value, int) and is_too_long(value):
            raise too_long(file, toml_lines(text, [path]).get(path))
        return value

    # The parser's work grows with the square of a key's length.
    if line := line_of_long_key(text, most_levels):
        raise too_deep(file, line)
    try:
        return plain(tomli.loads(text), ()), partial(toml_lines, text)
    except tomli.TOMLDecodeError as error:
        raise _syntax_fault(error, text, file) from None
    except RecursionError:
        raise too_deep(file) from None
    except ValueError:
        raise too_long(file) from None


def _syntax_fault(error: tomli.TOMLDecodeError, text: str, file: str | None) -> InputInvalid:
    line, cause = min(error.lineno, line_at(text, len(text.rstrip()))), error.msg
    is_repeat = any(word in cause for word in ("overwrite", "twice", "Duplicate", "redefine"))
    cure = "define each key once" if is_repeat else "correct it"
    found = quoted(text.split("\n")[line - 1].strip())
    return InputInvalid(f"invalid TOML at {found}: {cause[:1].lower()}{cause[1:]}; {cure}", file, line)
