"""Cerberus schemas, for `conforms`."""

from collections.abc import Iterator
from typing import Any

from ..model.sites import KeyPath, Site, as_read
from ..model.validation import MOST_EXPLAINED, Mismatch
from ..model.values import describe


def schema_mismatches(value: Any, schema: dict[str, Any]) -> list[Mismatch]:
    from copy import deepcopy

    from cerberus import Validator

    value = as_read(value)
    if not isinstance(value, dict):
        return [Mismatch((), Site(value), f"must be a mapping, but is {describe(value)}")]
    # Cerberus rewrites the schema it is given, and a policy is shared between threads.
    validator = Validator(deepcopy(schema))
    if validator.validate(value, normalize=False):
        return []
    found = list(_flattened(validator.errors, value, ()))[:MOST_EXPLAINED]
    return found or [Mismatch((), Site(value), "does not fit the schema")]


def _flattened(errors: dict[Any, list[Any]], container: Any, path: KeyPath) -> Iterator[Mismatch]:
    for key, problems in errors.items():
        is_there = (
            key in container if isinstance(container, dict) else isinstance(container, list) and isinstance(key, int)
        )
        for problem in problems:
            if not isinstance(problem, dict):
                yield Mismatch((*path, key), Site(container, key), f"breaks the schema ({problem})")
            elif is_there:
                yield from _flattened(problem, container[key], (*path, key))
