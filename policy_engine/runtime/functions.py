"""The functions that every policy can call. Each docstring is its entry in the manual.

In a signature, `T` is any one type, `Number` is int or float, `Sized` is text, a list or a map, and `Patterns` is
text or a list of it. The compiler turns `by="field"` into a key function.
"""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from operator import call
from typing import Any

from ..model.digests import sha256_of
from ..model.errors import EvaluationError, InputMissing
from ..model.sites import Keys, as_read, keys_of, refuse_tag
from ..model.times import to_duration, to_time
from ..model.values import canonical, describe
from ..model.wording import shorten
from ..project.files import Project
from ..project.paths import glob_matcher, glob_matchers, normalise
from ..project.registry import Registry
from .evaluation.operations import compare, finite, ordered

MAX_RANGE = 10_000_000
REGISTRY = Registry()
Key = Callable[[Any], Any]


class NotGiven:
    """Stands for an argument that was left out, where null would be a value like any other."""


# Lists and maps


@REGISTRY.function("len(value: Sized) -> int")
def length(value: Any) -> int:
    """The number of characters, items or keys."""
    if not isinstance(value, (str, list, dict)):
        raise EvaluationError(f"{describe(value)} has no length")
    return len(value)


@REGISTRY.function("any(conditions: list[bool]) -> bool")
def any_holds(conditions: Iterable[bool]) -> bool:
    """Whether one is true. Stops at the first that is. False for an empty list."""
    return any(conditions)


@REGISTRY.function("all(conditions: list[bool]) -> bool")
def all_hold(conditions: Iterable[bool]) -> bool:
    """Whether none is false. Stops at the first that is. True for an empty list."""
    return all(conditions)


@REGISTRY.function("count(items: list[T]) -> int")
def count(items: list[Any]) -> int:
    """How many conditions are true, or how many other items there are. Untyped items must be bools or records."""
    for item in items:
        if not isinstance(item, (bool, dict)):
            raise EvaluationError(
                f"`count` cannot tell whether {describe(item)} is a condition; compare it, or use `len`"
            )
    return len(items) - items.count(False)


@REGISTRY.function("sum(numbers: list[Number]) -> Number")
def total(numbers: list[float]) -> float:
    """The total; 0 for an empty list."""
    return finite(math.fsum(numbers)) if any(map(isinstance, numbers, repeat(float))) else sum(numbers)


@REGISTRY.function("min(items: list[T], by: str? = null) -> T")
def smallest(items: list[Any], by: Key | None) -> Any:
    """The first smallest item, or the one whose field `by` is smallest. An error on nothing. `min(a, b)` works too."""
    return _extreme(min, items, by)


@REGISTRY.function("max(items: list[T], by: str? = null) -> T")
def largest(items: list[Any], by: Key | None) -> Any:
    """The first largest item, or the one whose field `by` is largest. An error on nothing. `max(a, b)` works too."""
    return _extreme(max, items, by)


def _extreme(choose: Callable[[list[Any]], Any], items: list[Any], by: Key | None) -> Any:
    if not items:
        raise EvaluationError(f"an empty list has no `{choose.__name__}`")
    keys = ordered(map(by, items) if by else items)
    best = choose(keys)
    for key in keys if isinstance(best, str) else ():
        compare(best, key)
    return items[keys.index(best)]


@REGISTRY.function("first(items: list[T]) -> T?")
def first(items: Iterable[Any]) -> Any:
    """The first item, or null. Looks no further."""
    return next(iter(items), None)


@REGISTRY.function("last(items: list[T]) -> T?")
def last(items: list[Any]) -> Any:
    """The last item, or null."""
    return items[-1] if items else None


@REGISTRY.function("sorted(items: list[T], by: str? = null) -> list[T]")
def in_order(items: list[Any], by: Key | None) -> list[Any]:
    """In rising order, of the field `by` if given. Ties keep their order. Text is ordered by code point."""
    keys = ordered(map(by, items) if by else items)
    result = [items[position] for position in sorted(range(len(items)), key=keys.__getitem__)]
    return keys_of(items.mapping, result) if isinstance(items, Keys) else result


@REGISTRY.function("unique(items: list[T], by: str? = null) -> list[T]")
def unique(items: list[Any], by: Key | None) -> list[Any]:
    """The first of each set of equal items, or of items whose field `by` is equal."""
    firsts: dict[Any, Any] = {}
    for item in items:
        firsts.setdefault(by(item) if by else item, item)
    return list(firsts.values())


@REGISTRY.function("keys(mapping: map[any]) -> list[str]")
def keys(mapping: dict[str, Any]) -> list[str]:
    """The keys of a map or record, in the order they were written."""
    return keys_of(mapping, mapping)


@REGISTRY.function("values(mapping: map[T]) -> list[T]")
def values(mapping: dict[str, Any]) -> list[Any]:
    """The values of a map, in the order they were written."""
    return list(mapping.values())


@REGISTRY.function("get(mapping: map[T], key: str) -> T?")
def get(mapping: dict[str, Any], key: str) -> Any:
    """The value under a key, or null where `mapping[key]` would be an error."""
    if len(mapping) == 1 and not key.startswith("!"):
        refuse_tag(mapping, "mapping")
    return mapping.get(key)


@REGISTRY.function("omit(mapping: map[any], keys: list[str]) -> map[any]")
def omit(mapping: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    """A copy of a map or record without these keys. A record is copied as it was read, to be hashed."""
    omitted = set(keys)
    return {key: value for key, value in as_read(mapping).items() if key not in omitted}


@REGISTRY.function("index_of(items: list[str], item: str) -> int?")
def index_of(items: list[str], item: str) -> int | None:
    """Where a text first stands in a list, or null."""
    return items.index(item) if item in items else None


@REGISTRY.function("range(start: int, stop: int? = null) -> list[int]")
def numbers(start: int, stop: int | None) -> list[int]:
    """The whole numbers from `start` up to but not including `stop`. `range(n)` starts at 0."""
    start, stop = (0, start) if stop is None else (start, stop)
    if stop - start > MAX_RANGE:
        raise EvaluationError(f"a range is limited to {MAX_RANGE} numbers")
    return list(range(start, stop))


# Text


@REGISTRY.function("lower(text: str) -> str")
def lower(text: str) -> str:
    """In lower case."""
    return text.lower()


@REGISTRY.function("trim(text: str) -> str")
def trim(text: str) -> str:
    """Without white space at either end."""
    return text.strip()


@REGISTRY.function("split(text: str, separator: str) -> list[str]")
def split(text: str, separator: str) -> list[str]:
    """The pieces between separators, empty ones included."""
    if not separator:
        raise EvaluationError("`split` needs a separator that is not empty")
    return text.split(separator)


@REGISTRY.function("shell_words(command: str) -> list[str]")
def shell_words(command: str) -> list[str]:
    """The words of a command, with its quotes read as a POSIX shell reads them. Nothing is expanded."""
    from ..model import commands

    return commands.shell_words(command)


@REGISTRY.function("command_sha256(command: str) -> str")
def command_sha256(command: str) -> str:
    """The `argv_sha256` of a run of this command, as `wants run` has it made. See [Runs](ledger.md#runs)."""
    from ..model import commands

    return commands.argv_sha256(commands.command_words(command))


@REGISTRY.function("join(pieces: list[str], separator: str) -> str")
def join(pieces: list[str], separator: str) -> str:
    """The pieces with the separator between them."""
    return separator.join(pieces)


@REGISTRY.function("starts_with(text: str, prefix: str) -> bool")
def starts_with(text: str, prefix: str) -> bool:
    """Whether the text begins so."""
    return text.startswith(prefix)


@REGISTRY.function("ends_with(text: str, suffix: str) -> bool")
def ends_with(text: str, suffix: str) -> bool:
    """Whether the text ends so."""
    return text.endswith(suffix)


@REGISTRY.function("replace(text: str, old: str, new: str) -> str")
def replace(text: str, old: str, new: str) -> str:
    """With every `old` turned into `new`. Neither is a pattern."""
    return text.replace(old, new)


@REGISTRY.function("matches(text: str, pattern: str) -> bool")
def matches(text: str, pattern: str) -> bool:
    """Whether an RE2 pattern matches anywhere in the text. Write `^...$` to match all of it."""
    return compiled_pattern(pattern).search(_searchable(text)) is not None


@REGISTRY.function("find_all(text: str, pattern: str) -> list[str]")
def find_all(text: str, pattern: str) -> list[str]:
    """Every match of an RE2 pattern, from the left. If the pattern has a group, what the first group matched."""
    return list(each_match(text, pattern))


def each_match(text: str, pattern: str) -> Iterator[str]:
    compiled = compiled_pattern(pattern)
    group = min(compiled.groups, 1)
    parts = (found.group(group) or "" for found in compiled.finditer(_searchable(text)))
    return (part if isinstance(part, str) else part.decode(errors="surrogatepass") for part in parts)


def _searchable(text: str) -> str | bytes:
    """A file name that is not UTF-8 holds lone surrogates, which RE2 takes only as bytes."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")
    return text


@lru_cache(maxsize=1024)
def compiled_pattern(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise EvaluationError(f"`{shorten(pattern, 1000)}` is not an RE2 pattern: {shorten(reason, 1000)}") from None


@REGISTRY.function("glob(path: str, patterns: Patterns) -> bool")
def glob(path: str, patterns: str | list[str]) -> bool:
    """Whether a path matches the glob, or one of a list of them. See [Globs](#globs)."""
    normal = normalise(path)
    if isinstance(patterns, str):
        return glob_matcher(patterns)(normal) is not None
    return any(map(call, glob_matchers(*patterns), repeat(normal)))


# Numbers and versions


@REGISTRY.function("parse_number(value: any) -> float")
def parse_number(value: Any) -> float:
    """The number that a text such as `-1.5` or `8080` spells. A number is given as it is; anything else is an error."""
    from .numerals import to_number

    return to_number(value)


@REGISTRY.function("parse_int(value: any) -> int")
def parse_int(value: Any) -> int:
    """The same for a whole number. A fraction is an error, and is not rounded."""
    number = parse_number(value)
    if number != int(number):
        raise EvaluationError(f"{describe(value)} is not a whole number")
    return int(number)


@REGISTRY.function("compare_versions(left: str, right: str) -> int")
def compare_versions(left: str, right: str) -> int:
    """-1, 0 or 1 as `left` is older than, the same as or newer than `right`: `compare_versions(v, "3.10") >= 0`.

    `3.10` is `v3.10.0`. A version with a suffix, such as `3.10-rc.1` or `3.10rc1`, comes before the one without, and
    `+build` is ignored. Text that is no version, such as `latest` or `^1.2`, is an error.
    """
    from .numerals import version_order

    return version_order(left, right)


# Hashes, JSON and time


@REGISTRY.function("sha256(text: str) -> str")
def sha256(text: str) -> str:
    """The SHA-256 of the text as UTF-8, in lower-case hex."""
    return sha256_of(text.encode())


@REGISTRY.function("canonical_json(value: any, ascii: bool = false, indent: int? = null) -> str")
def canonical_json(value: Any, ascii: bool, indent: int | None) -> str:
    """JSON with sorted keys, no spaces unless indented, and `5.0` as `5`. `ascii` escapes other characters.

    A record is written as it was read, without its type's defaults.
    """
    if indent is not None and not 0 <= indent <= 16:
        raise EvaluationError("`indent` must be from 0 to 16")
    return canonical(value, ascii, indent)


@REGISTRY.function("parse_json(text: str, default: any = null) -> any")
def parse_json(text: str, default: Any) -> Any:
    """The value that the text spells. Bad JSON or a duplicate key gives `default`, or an error if there is none."""
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates, parse_float=_real, parse_constant=_real)
    except (ValueError, RecursionError) as error:
        if default is NotGiven:
            raise EvaluationError(f"{describe(text)} is not JSON: {error}") from None
        return default


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("a key appears twice")
    return mapping


def _real(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"`{spelling}` is not a valid number")
    return number


@REGISTRY.function("time(text: str) -> time")
def time(text: str) -> datetime:
    """An RFC 3339 time, such as `2026-01-31T09:30:00+01:00`. A bare date is its midnight in UTC."""
    return to_time(text)


@REGISTRY.function("duration(text: str) -> duration")
def duration(text: str) -> timedelta:
    """A length of time, such as `90s` or `1h30m`. The units are `ms`, `s`, `m`, `h`, `d` and `w`."""
    return to_duration(text)


@REGISTRY.function("conforms(value: any, schema: str) -> bool")
def conforms(value: Any, schema: dict[str, Any]) -> bool:
    """Whether a value is a mapping that a Cerberus schema accepts.

    `schema` is a literal path, relative to the policy file. The schema is part of the policy and is read with it.
    """
    from .conformance import schema_mismatches

    return not schema_mismatches(value, schema)


# The caller


@REGISTRY.reader("caller() -> any")
def caller(project: Project) -> Any:
    """Nothing: the input must come from the caller, by `inputs=` or `--input`. No file can stand in for it."""
    raise InputMissing("only the caller can give it, with `inputs=` or `--input`")


# The project's files


@REGISTRY.function("exists(path: str) -> bool", project=True)
def exists(project: Project, path: str) -> bool:
    """Whether there is a file or directory at the path, symlinks followed."""
    return project.kind(_consult(project, path), follow=True) != "missing"


@REGISTRY.function(
    'file_kind(path: str) -> "file" | "directory" | "symlink" | "other" | "missing"',
    project=True,
)
def file_kind(project: Project, path: str) -> str:
    """What is at the path. A symlink at its end is not followed."""
    return project.kind(_consult(project, path))


@REGISTRY.function("file_sha256(path: str) -> str", project=True)
def file_sha256(project: Project, path: str) -> str:
    """The SHA-256 of a file's bytes, in lower-case hex. An error if there is no such file."""
    return project.sha256(_consult(project, path))


@REGISTRY.function("file_size(path: str) -> int", project=True)
def file_size(project: Project, path: str) -> int:
    """A file's size in bytes. An error if there is no such file."""
    known = project.memory.sizes.get(normalise(_consult(project, path)))
    return project.size(path) if known is None or normalise(path) in project.memory.contents else known


def _consult(project: Project, path: str) -> str:
    project.memory.consulted.add(normalise(path))
    return path
