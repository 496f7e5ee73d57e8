"""Which parts of a value attested records cover."""

from typing import Any

# The records that readers have attested, by their identity.
Attested = dict[int, Any]


def is_all_signed(value: Any, attested: Attested) -> bool:
    return isinstance(value, list) and 0 < len(value) == len(signed_part(value, attested))


def signed_part(value: Any, attested: Attested) -> list[Any]:
    return [record for record in value if id(record) in attested] if attested and isinstance(value, list) else []
