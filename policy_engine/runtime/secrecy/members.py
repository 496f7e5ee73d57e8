"""Finds the secrets in parsed data by the keys that they stand under, whatever format it was read from."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any

from ...model.masking import MASK, Naming, is_about_a_secret, is_secret, naming
from ...model.sites import containers_in
from .settings import masked_settings

# The keys of `{name: DB_PASSWORD, value: ...}` and its like, and of `DB_PASSWORD: {default: ...}`.
_NAME_KEYS = ("name", "key", "Name", "Key", "@name", "@key", "ParameterKey")
_ANY_NAME_KEY = frozenset(_NAME_KEYS)
_VALUE_KEYS = frozenset({"value", "Value", "@value", "#text", "ParameterValue", "default", "Default"})
_KUBERNETES_KEYS = frozenset({"data", "stringData"})
_COMMAND_KEYS = frozenset({"args", "arguments", "argv", "command", "cmd", "entrypoint", "value", "Value"})
_TELLING_KEYS = _VALUE_KEYS | _COMMAND_KEYS | _KUBERNETES_KEYS
_CONTAINERS = (dict, list)


def secrets_among(values: list[Any]) -> Iterator[str]:
    mappings = [each for each in containers_in(values) if isinstance(each, dict)]
    # Most of a large input is records with the same few harmless keys, and those need no second look.
    keys = set(chain.from_iterable(map(dict.keys, mappings)))
    naming_keys = {key for key in keys if naming(str(key)) != "plain"}
    telling = naming_keys | (keys & (_VALUE_KEYS | _COMMAND_KEYS))
    pending: list[tuple[Any, str, Naming]] = [
        (each, "", "plain")
        for each in mappings
        if (not telling.isdisjoint(dict.keys(each)) and _may_tell(each, naming_keys))
        or dict.get(each, "kind") == "Secret"
    ]
    seen: set[tuple[int, Naming]] = set()
    while pending:
        under_secret = pending[-1][2] == "secret"
        for key, value, named in named_members(*pending.pop()):
            if (cut := _start_of_secret(key, value, under_secret)) is not None:
                yield key[cut:]
            elif is_hidden(value, named):
                yield str(value)
            elif isinstance(value, _CONTAINERS) and (named != "plain" or key in _COMMAND_KEYS):
                # A YAML alias can share a container any number of times.
                pending += [] if (id(value), named) in seen else [(value, str(key), named)]
                seen.add((id(value), named))


def _start_of_secret(key: Any, value: Any, under_secret: bool) -> int | None:
    """Find a secret that was read as part of a key: YAML's `password: !abc`, or INI's `password abc`."""
    if value != "" or not isinstance(key, str):
        return None
    if under_secret and key.startswith("!"):
        return 1
    name = re.match(r"(\S++)\s++(?=\S++\Z)", key)
    return name.end() if name and is_secret(key[name.end() :], naming(name[1])) else None


def _may_tell(mapping: dict[Any, Any], naming_keys: set[Any]) -> bool:
    """A key such as `value` or `args` tells of a secret only beside a name, or if it holds the words of a command."""
    keys = dict.keys(mapping)
    if not (naming_keys.isdisjoint(keys) and _ANY_NAME_KEY.isdisjoint(keys)):
        return True
    return any(map(isinstance, map(mapping.get, _COMMAND_KEYS.intersection(keys)), repeat(list)))


@lru_cache(maxsize=1024)
def are_harmless(*keys: Any) -> bool:
    """Whether a mapping with just these keys has no secret by its own names."""
    return _TELLING_KEYS.isdisjoint(keys) and all(naming(str(key)) == "plain" for key in keys)


def named_members(container: Any, under: str = "", named: Naming = "plain") -> Iterator[tuple[Any, Any, Naming]]:
    """Give each key and value, and how near the value comes to being called a secret. `named` is of the container."""
    if isinstance(container, list):
        for at, item in enumerate(container):
            before = container[at - 1] if at and under in _COMMAND_KEYS else None
            is_flag = isinstance(before, str) and re.fullmatch(r"--?[\w-]+|[A-Z0-9_]+|X-[\w-]+", before)
            yield at, item, "secret" if is_flag and naming(str(before)) == "secret" else named
        return
    label = next((each for each in (dict.get(container, key) for key in _NAME_KEYS) if isinstance(each, str)), "")
    for key, value in container.items():
        own = naming(str(key))
        if own == "plain" and key in _VALUE_KEYS:
            own = named if naming(label) == "plain" else naming(label)
        elif key in _KUBERNETES_KEYS and dict.get(container, "kind") == "Secret":
            own = "secret"
        elif own == "plain" and named != "plain":
            is_no_tag = re.match("!.*[^A-Za-z_:]", str(key))  # such as YAML makes of `password: !4 u`
            is_payload = named == "secret" and (under in _KUBERNETES_KEYS or is_no_tag)
            own = "secret" if is_payload else "plain" if is_about_a_secret(str(key)) or key == "key" else "near"
        yield key, value, "plain" if own == "near" and isinstance(value, dict) and named != "plain" else own


def is_hidden(value: Any, named: Naming) -> bool:
    if isinstance(value, str):
        return is_secret(value, named)
    # A short number is more likely a count or a switch than a PIN.
    return named == "secret" and type(value) is int and value > 999


def naming_of(path: str) -> Naming:
    """For a policy's `db.password` or `env["API_KEY"]`. A bare name says nothing of the data."""
    last = re.search(r"""[.\["']([\w.-]+)["']?\]?\??\Z""", path)
    return naming(last[1]) if last else "plain"


def without_secrets(value: Any, under: str = "", named: Naming = "plain") -> Any:
    """Copy a value that is about to be shown, and of which only the start will be."""
    if isinstance(value, _CONTAINERS):
        members = named_members(value[:40] if isinstance(value, list) else value, under, named)
        copy = {}
        for key, each, own in islice(members, 40):
            cut = _start_of_secret(key, each, named == "secret")
            copy[key if cut is None else key[:cut] + MASK] = without_secrets(each, str(key), own)
        return copy if isinstance(value, dict) else list(copy.values())
    if is_hidden(value, named):
        return MASK
    return masked_settings(value[:4096]) if isinstance(value, str) else value
