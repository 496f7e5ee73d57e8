"""A place inside a value. Values stay plain dicts and lists, so a container is known by its identity."""

from operator import is_
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]


class Site(NamedTuple):
    """What a failing branch hands over: `container[key]`, or a bare `container` if the key is None."""

    container: Any
    key: str | int | None = None


class _DictCopy(dict[str, Any]):
    original: Any


class _ListCopy(list[Any]):
    original: Any


def standing_for(original: Any, converted: dict[str, Any] | list[Any]) -> Any:
    """Give a converted container in a form that is found where the original is: itself, if nothing changed."""
    before, after = (each.values() if isinstance(each, dict) else each for each in (original, converted))
    if len(before) == len(after) and all(map(is_, before, after)):
        return original
    copy = _DictCopy(converted) if isinstance(converted, dict) else _ListCopy(converted)
    copy.original = as_read(original)
    return copy


def as_read(value: Any) -> Any:
    """Give a container as it was before its type's defaults and times were written into a copy of it."""
    return value.original if isinstance(value, (_DictCopy, _ListCopy)) else value
