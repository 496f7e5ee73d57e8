"""Which parts of a value attested records cover. They may stand at any depth; what holds them is nobody's signature."""

from itertools import chain
from typing import Any, NoReturn

from ...model.errors import EvaluationError
from ...model.sites import as_read
from ...model.types import ANY, Type

# The records that readers have attested, by their identity.
Attested = dict[int, Any]
_CONTAINERS = (dict, list)


def is_all_signed(value: Any, attested: Attested, type: Type = ANY) -> bool:
    """Whether it holds attested records and nothing else. An empty list, or a field left out, is a claim too."""
    if id(as_read(value)) in attested:
        return True
    if not attested or not isinstance(value, _CONTAINERS) or not value:
        return False
    if isinstance(value, list):
        return all(is_all_signed(item, attested, _inner(type)) for item in value if id(item) not in attested)
    return all(field.name in value for field in type.present.fields) and all(
        is_all_signed(item, attested, _inner(type, key)) for key, item in value.items()
    )


def signed_part(value: Any, attested: Attested, *, keeps_rest: bool = False) -> Any:
    """Give the attested records, each where it stood, or None if there are none.

    In a list of attested records any other item is an unattested one, and goes whole, lest it stand in for them.
    With `keeps_rest`, nothing goes but the items of a list that hold no attested record, where another item does.
    """
    if id(as_read(value)) in attested:
        return value
    if not attested or not isinstance(value, _CONTAINERS):
        return None
    if isinstance(value, list):
        records = [item for item in value if id(item if type(item) is dict else as_read(item)) in attested]
        has_them_all = len(records) >= len(attested) and len(set(map(id, records))) == len(attested)
        if (records and not keeps_rest) or has_them_all or not _holds_signed(value, attested):
            return records or None
        parts = (signed_part(item, attested, keeps_rest=keeps_rest) for item in value)
        return [part for part in parts if part is not None] or None
    pairs = ((key, signed_part(item, attested, keeps_rest=keeps_rest)) for key, item in value.items())
    found = {key: part for key, part in pairs if part is not None}
    return (value | found if keeps_rest else found) if found else None


def sealed(part: Any, attested: Attested, type: Type) -> Any:
    """Make what `signed_part` took out of a mapping unreadable, lest it read as null or as its field's default."""
    if id(as_read(part)) in attested:
        return part
    if isinstance(part, list):
        return [item if id(item) in attested else sealed(item, attested, _inner(type)) for item in part]
    holder = _RecordHolder if type.present.kind == "record" else _Holder
    return holder({key: sealed(item, attested, _inner(type, key)) for key, item in part.items()})


class _Holder(dict[str, Any]):
    """A mapping that is not attested itself, with only the keys that lead to attested records."""

    def __missing__(self, key: str) -> NoReturn:
        raise EvaluationError(f"no attested record covers `{key}`")

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key]


class _RecordHolder(_Holder):
    """A copy of it would have its defaults back, so it cannot be copied."""

    def __iter__(self) -> NoReturn:
        raise EvaluationError("no attested record covers the whole of this one")

    def keys(self) -> NoReturn:
        self.__iter__()


def _holds_signed(items: list[Any], attested: Attested) -> bool:
    """Whether an unattested item holds an attested record. Going level by level is quicker than a call for each."""
    level = [each for each in items if isinstance(each, _CONTAINERS) and id(each) not in attested]
    seen: set[int] = set()
    while level:
        members = chain.from_iterable([each.values() if isinstance(each, dict) else each for each in level])
        below = {id(as_read(each)): each for each in members if isinstance(each, _CONTAINERS)}
        if not attested.keys().isdisjoint(below):
            return True
        level = [each for key, each in below.items() if key not in seen]
        seen.update(below)
    return False


def _inner(type: Type, key: str = "") -> Type:
    type = type.present
    if field := type.field(key):
        return field.type
    return type.item if type.arguments else ANY
