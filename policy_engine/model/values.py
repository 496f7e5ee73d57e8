"""Values as text, as JSON and as keys.

A record is the dict that was read, untouched: its defaults and times are applied when a field is accessed. Whatever
looks at a record as a whole goes through `complete` or `identity`, which apply them too.
"""

import json
from collections.abc import Callable, Hashable
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from .errors import EvaluationError
from .limits import MAX_DIGITS, UNLIMITED, Budget, spend
from .sites import as_read, standing_for
from .times import duration_text, time_text, to_duration, to_time
from .types import Field, Type
from .wording import shorten

# NaN is not below it either.
LARGEST = 10**MAX_DIGITS
_MOST_SHOWN = 120


def revive(value: Any, type: Type, steps: Budget = UNLIMITED) -> Any:
    """Turn text into the times and durations that the type promises, leaving records alone."""
    return _convert(type, value, None, steps)


def complete(value: Any, type: Type, steps: Budget = UNLIMITED) -> Any:
    """Like `revive`, but records are copied, with their times read and their defaults filled in."""
    return _convert(type, value, lambda field: field.default is not None, steps)


def filled(value: Any, type: Type, steps: Budget = UNLIMITED) -> Any:
    """Like `complete`, but an optional field that is absent is filled in too, with null."""
    return _convert(type, value, lambda field: not field.required, steps)


def _convert(type: Type, value: Any, fills: Callable[[Field], bool] | None, steps: Budget) -> Any:
    if value is None:
        return None
    type = type.present
    if type.kind in ("time", "duration"):
        spend(steps, 16 + len(value) // 4 if isinstance(value, str) else 2)
        return to_time(value) if type.kind == "time" else to_duration(value)
    if type.kind == "list" and type.item.kind == "str":
        return value
    if type.kind == "list":
        spend(steps, 6 + len(value))
        return standing_for(value, [_convert(type.item, item, fills, steps) for item in value])
    if type.kind == "map":
        spend(steps, 6 + 2 * len(value))
        return standing_for(value, {key: _convert(type.item, item, fills, steps) for key, item in value.items()})
    if type.kind == "record" and fills is not None:
        fields = ((type.variants and type.variant_for(value.get(type.tag))) or type).fields
        spend(steps, 16 + len(value) + len(fields))
        record = dict(value)
        for field in fields:
            # Only a test's record can lack a required field, which is an error just where it is read.
            if field.name in value:
                record[field.name] = _convert(field.type, value[field.name], fills, steps)
            elif fills(field):
                default = field.default and json.loads(field.default)
                record[field.name] = _convert(field.type, default, fills, steps)
        return standing_for(value, record)
    return value


def identity(value: Any, type: Type, steps: Budget = UNLIMITED) -> Hashable:
    """Give a key that two values of a type share just when they are equal. `true` is not `1`, as it is in Python."""
    return _frozen(filled(value, type, steps))


def _frozen(value: Any) -> Hashable:
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    if isinstance(value, dict):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    scalar: Hashable = value
    return scalar


def plain(value: Any) -> Any:
    """Copy a value as JSON can hold it."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, datetime):
        return time_text(value)
    if isinstance(value, timedelta):
        return duration_text(value)
    if isinstance(value, int | float) and not abs(value) < LARGEST:
        raise EvaluationError("a number is too large to be written")
    if value is None or isinstance(value, str | int | float):
        return value
    raise EvaluationError(f"{describe(value)} cannot be written as JSON")


def text(value: Any) -> str:
    """What `{value}` gives in a string."""
    simple = plain(value)
    return simple if isinstance(simple, str) else json.dumps(simple, ensure_ascii=False)


def scalar_text(value: Any) -> str:
    """The same for an untyped value outside a message, where `null` or `["a"]` would make a path that misleads."""
    if value is None or isinstance(value, list | dict):
        raise EvaluationError(f"{describe(value)} cannot be put in a text")
    return text(value)


def brief(value: Any) -> str:
    """A value as a policy would spell it, cut short."""
    return shorten(json.dumps(plain(abridged(value, _MOST_SHOWN)), ensure_ascii=False), _MOST_SHOWN)


def abridged(value: Any, longest_text: int) -> Any:
    """Copy enough of a value for `brief`. A small mapping keeps every key, since one may say that another is secret."""
    containers = 0

    def cut(value: Any) -> Any:
        nonlocal containers
        if not isinstance(value, list | dict):
            return value[:longest_text] if isinstance(value, str) else value
        if (containers := containers + 1) > _MOST_SHOWN:
            return None
        if isinstance(value, list):
            return [cut(item) for item in value[: _MOST_SHOWN // 3]]
        return {cut(key): cut(item) for key, item in islice(value.items(), _MOST_SHOWN)}

    return cut(value)


def describe(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str | int | float):
        return f"the {'text' if isinstance(value, str) else 'number'} {brief(value)}"
    for kind, name in ((list, "list"), (dict, "mapping"), (datetime, "time"), (timedelta, "duration")):
        if isinstance(value, kind):
            return f"a {name}"
    return f"a Python {type(value).__name__}"


def canonical(value: Any, ascii: bool = False, indent: int | None = None) -> str:
    """JSON with sorted keys, and numbers as RFC 8785 writes them."""
    quote = json.encoder.encode_basestring_ascii if ascii else json.encoder.encode_basestring
    colon, step = (":", "") if indent is None else (": ", " " * indent)
    heads: dict[tuple[str, ...], list[tuple[str, str]]] = {}

    def write(value: Any, margin: str) -> str:
        if isinstance(value, str):
            return quote(value)
        if value is None or isinstance(value, bool):
            return "null" if value is None else "true" if value else "false"
        if type(value) is int and abs(value) < LARGEST:
            return str(value)
        if isinstance(value, float):
            return _number(value)
        value = as_read(value)
        if not value or not isinstance(value, (list, dict)):
            return "[]" if value == [] else json.dumps(plain(value))
        inner = margin + step
        if isinstance(value, list):
            return f"[{inner}{f',{inner}'.join([write(item, inner) for item in value])}{margin}]"
        # Records come in thousands with the same keys, and most of their values are text or null.
        if (keys := tuple(value)) not in heads:
            heads[keys] = [(key, quote(key) + colon) for key in sorted(keys)]
        members = [
            head + (quote(item) if type(item := value[key]) is str else "null" if item is None else write(item, inner))
            for key, head in heads[keys]
        ]
        return f"{{{inner}{f',{inner}'.join(members)}{margin}}}"

    return write(value, "" if indent is None else "\n")


def _number(number: float) -> str:
    from decimal import Decimal

    if number == 0:
        return "0"
    return format(Decimal(repr(number)).normalize(), "f" if 1e-6 <= abs(number) < 1e21 else "e")
