"""The meaning of the library's functions. Any that is not named here is an unknown function."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ....compiler.terms import forms
from ....model.digests import sha256_of
from ....model.sites import entries_of
from ....model.types import ANY, Type
from ....project.paths import glob_matcher, normalise
from ....runtime import functions
from ....runtime.evaluation import operations
from ....runtime.numerals import version_key
from ..formulas import (
    BOOL,
    DATA,
    FALSE,
    INT,
    NULL,
    ONE,
    REAL,
    TEXT,
    TRUE,
    ZERO,
    Node,
    any_of,
    choice,
    computed,
    constant,
    less,
    root,
    same,
)
from .lists import Item, changed, item_of, list_of, pick, rows_of, singles, some, total
from .results import Result, Unmodelled, after, first_error, raises, unknown
from .values import (
    LIST,
    MAPPING,
    SORT_OF_TYPE,
    applied,
    end_of,
    has,
    is_kind,
    is_tagged,
    keys_of,
    member,
    record,
    size_of,
    typed,
    viewed,
)

FILES, FILE_SIZES, HOSTED = "files", "file sizes", "hosted"
_NEVER_FAIL = {"lower", "trim", "join", "replace", "starts_with", "ends_with", "omit", "index_of", "code_language"}
_NEVER_BREAK = {"split", "shell_words", "time", "duration", "range", "count"}
_LONGEST_RANGE, _EXTREME = 1000, "extreme"
KEYED = ("min", "max", "sorted", "unique")
_TAKE_PATTERNS = ("matches", "find_all")
_KIND_OF_SIZED = {"str": TEXT, "choice": TEXT, "list": LIST, "map": MAPPING, "record": MAPPING}


def called(term: forms.LibraryCall, values: list[Node], width: int) -> Result:
    function = term.function
    name, sort = function.name, SORT_OF_TYPE.get(term.type.kind, DATA)
    if name == "file_of":
        raise Unmodelled("`file_of`, which tells equal values apart")
    if term.is_hosted or function.takes_project:
        found = _on_files(name, values, width) if width and not term.is_hosted else None
        if width and not function.takes_project:
            return unknown((HOSTED, function.signature), function.target, *values)
        return found or unknown(("outside", function.signature), None, *values)
    if (found := _modelled(term, values)) is not None:
        return found
    sort = DATA if sort == REAL else sort
    if name in _NEVER_FAIL:
        return Result(applied(name, function.target, sort, *values))
    if name in _TAKE_PATTERNS:
        return Result(
            applied(name, function.target, sort, *values), raises("pattern", functions.compiled_pattern, values[1])
        )
    result = unknown(name, function.target, *values, sort=sort)
    return result._replace(breaks=FALSE) if name in _NEVER_BREAK else result


def _modelled(term: forms.LibraryCall, values: list[Node]) -> Result | None:
    first, type = (values[0], term.arguments[0].type) if values else (NULL, term.type)
    match term.function.name, len(values):
        case "len", 1 if type.kind in _KIND_OF_SIZED:
            return Result(size_of(first, _KIND_OF_SIZED[type.kind]))
        case "len", 1 if type.kind == "any":
            is_text, is_list = is_kind(first, TEXT), is_kind(first, LIST)
            size = choice(is_list, size_of(first, LIST), choice(is_text, size_of(first, TEXT), size_of(first, MAPPING)))
            return Result(size, ~(is_text | is_list | is_kind(first, MAPPING)))
        case "count", 1 if type.item.kind == "bool":
            return Result(total(changed(rows_of(first), _if_true)))
        case "sum", 1 if term.type.kind == "int":
            return Result(total(rows_of(first), lambda item: viewed(item, INT)))
        case "last", 1:
            return Result(end_of(first, type.item, "last"))
        case "keys", 1:
            return Result(keys_of(first))
        case "values", 1:
            return Result(list_of(rows_of(keys_of(first), lambda key: member(first, viewed(key, TEXT)))))
        case "get", 2:
            return Result(choice(has(first, values[1]), member(first, values[1]), NULL), is_tagged(first, values[1]))
        case "range", 2 if any(each.op == "const" and abs(each.detail or 0) > _LONGEST_RANGE for each in values):
            return unknown("long range", None, *values)
        case "compare_versions", 2:
            is_refused = any_of(raises("version", version_key, each) for each in values)
            return Result(applied(term.function.name, term.function.target, INT, *values), is_refused)
        case "glob", 2:
            return _glob(first, values[1])
        case "min" | "max" | "sorted", 2:
            return keyed(term, first, lambda item: Result(typed(item, type.item)))
    return None


def _if_true(item: Item) -> Item:
    return item._replace(guard=item.guard & viewed(item.held, BOOL))


@lru_cache(maxsize=256)
def _glob(path: Node, patterns: Node) -> Result:
    rows = [Item(TRUE, patterns)] if patterns.sort == TEXT else rows_of(patterns)
    is_refused = some([*rows], lambda each: raises("glob pattern", glob_matcher, viewed(each, TEXT)))
    matches = some([*rows], lambda each: applied("glob", functions.glob, BOOL, path, viewed(each, TEXT)))
    return Result(matches, bad_path(path) | is_refused)


def bad_path(path: Node) -> Node:
    return raises("path", normalise, path)


def _on_files(name: str, values: list[Node], width: int) -> Result | None:
    """In an example the project holds only plain files, each empty unless its size is asked for."""
    if name not in ("exists", "file_kind", "file_sha256", "file_size"):
        return None
    (path,) = values
    exists = has(root(FILES, DATA, width), path)
    if name in ("exists", "file_kind"):
        return Result(
            exists if name == "exists" else choice(exists, constant("file"), constant("missing")), bad_path(path)
        )
    size = viewed(member(root(FILE_SIZES, DATA, width), path), INT)
    return Result(size if name == "file_size" else constant(sha256_of(b"")), bad_path(path) | ~exists)


def keyed(term: forms.LibraryCall, items: Node, key: Callable[[Node], Result]) -> Result:
    """`min`, `max`, `sorted` and `unique`, which look at each item's key."""
    name, rows = term.function.name, rows_of(items, lambda item: (item, key(item)))
    keys = changed(rows, lambda item: item._replace(held=item.held[1]))
    pairs = list_of(
        changed(
            rows, lambda item: item._replace(held=list_of([Item(TRUE, item.held[0]), Item(TRUE, item.held[1].value)]))
        )
    )
    run = partial(_on_pairs, term.function.target)
    is_ordered = name == "unique" or _has_order(term)
    own = Result(applied(name, run, DATA, pairs), FALSE if is_ordered else raises(name, run, pairs))
    if name in ("min", "max"):
        is_plain = is_ordered and not isinstance(term.arguments[-1], forms.Lambda)
        value = applied((_EXTREME, name), min if name == "min" else max, DATA, items) if is_plain else own.value
        own = Result(value, own.fails | ~some(rows))
    if (few := singles(rows)) is not None and (worked_out := _on_few(name, few, bool(items.width))):
        own = own._replace(value=worked_out)
    return after([first_error(keys, NULL)], own)


def extreme_in(value: Node) -> tuple[str, Node] | None:
    """If it is the `min` or the `max` of a list of numbers or times: which, and the list."""
    call = value.args[0] if value.op == "as" else value
    name = call.detail.name if call.op == "call" else None
    return (name[1], call.args[0]) if isinstance(name, tuple) and name[0] == _EXTREME else None


def _has_order(term: forms.LibraryCall) -> bool:
    key = term.arguments[-1]
    type = key.body.type if isinstance(key, forms.Lambda) else term.arguments[0].type.item
    return type.kind in ("int", "float", "time", "duration")


def _on_pairs(function: Callable[..., Any], pairs: list[list[Any]]) -> Any:
    found = function(pairs, operator.itemgetter(1))
    return found[0] if function in (functions.smallest, functions.largest) else [pair[0] for pair in found]


def _on_few(name: str, items: list[Item], is_for_example: bool) -> Node | None:
    keys = [item.held[1].value for item in items]
    sorts = {key.sort for key in keys}
    if name in ("min", "max") and len(sorts) == 1 and sorts.isdisjoint((DATA, TEXT, BOOL)):
        best: Node = items[0].held[0]
        found, best_key = FALSE, keys[0]
        for item, key in zip(items, keys, strict=True):
            wins = item.guard & (~found | (less(key, best_key) if name == "min" else less(best_key, key)))
            found, best, best_key = found | item.guard, choice(wins, item.held[0], best), choice(wins, key, best_key)
        return best
    is_comparable = len(sorts) <= 1 and DATA not in sorts
    if name == "unique" and (is_comparable or is_for_example):
        kept = []
        for number, (item, key) in enumerate(zip(items, keys, strict=True)):
            earlier = zip(items[:number], keys, strict=False)
            is_repeat = any_of(each.guard & same(key, other) for each, other in earlier) if is_comparable else FALSE
            kept.append(Item(item.guard & ~is_repeat, item.held[0]))
        return list_of([*kept])
    if not is_for_example:
        return None
    # A guess, which the engine will judge: the list is in order as it stands.
    as_it_stands = list_of([item._replace(held=item.held[0]) for item in items])
    return as_it_stands if name == "sorted" else end_of(as_it_stands, ANY, "first" if name == "min" else "last")


def _positions(items: list[Item]) -> list[Node]:
    return [total([*items[:number]]) for number in range(len(items))]


def entries(container: Node, type: Type) -> Node:
    """What `for key, value in` goes through."""

    def entry(key: Node, value: Node) -> Node:
        return record(NULL, {"key": key, "value": value})

    if type.kind in ("map", "record"):
        return list_of(rows_of(keys_of(container), lambda key: entry(key, member(container, viewed(key, TEXT)))))
    if type.kind != "list" or (few := singles(rows_of(container))) is None:
        return applied("entries", entries_of, DATA, container)
    return list_of([item._replace(held=entry(at, item.held)) for item, at in zip(few, _positions(few), strict=True)])


def indexed(items: Node, index: Node) -> Result:
    rows = rows_of(items)
    if index in (ZERO, constant(-1)):
        return Result(pick(rows, lambda held: TRUE, end="first" if index is ZERO else "last") or NULL, ~some(rows))
    length = total(rows)
    position = choice(less(index, ZERO), computed("+", index, length), index)
    fails = less(position, ZERO) | ~less(position, length)
    if (few := singles(rows)) is not None:
        placed = [
            item._replace(guard=item.guard & ~less(position, at)) for item, at in zip(few, _positions(few), strict=True)
        ]
        return Result(pick([*placed], lambda held: TRUE, end="last") or NULL, fails)
    return Result(item_of(items, position), fails)


def sliced(term: forms.Slice, sequence: Node, start: Node, stop: Node) -> Result:
    if term.is_untyped:
        return unknown("untyped slice", operations.sliced, sequence, start, stop)
    if term.type.kind != "list" or (few := singles(rows_of(sequence))) is None:
        return Result(
            applied("slice", operations.sliced, TEXT if sequence.sort == TEXT else DATA, sequence, start, stop)
        )
    length = total([*few])
    low, high = (
        otherwise if bound is NULL else choice(less(bound, ZERO), computed("+", bound, length), bound)
        for bound, otherwise in ((start, ZERO), (stop, length))
    )
    placed = zip(few, _positions(few), strict=True)
    return Result(list_of([Item(item.guard & ~less(at, low) & less(at, high), item.held, ONE) for item, at in placed]))
