"""What the parts of a policy cost, as far as that is known when it is compiled.

A loop draws, for each item, the steps that its body adds up to here. What grows with the size of a value is drawn at
run time, by `runtime.evaluation.metering` and `runtime.metered`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...model import validation
from ...model.types import Type
from ...readers import code
from ...runtime import conformance, functions, metered
from ...runtime.evaluation import lookups, operations
from ...runtime.evaluation.metering import (
    ITEMS_COMPARED,
    ITEMS_COPIED,
    TEXT_COMPARED,
    TEXT_COPIED,
    TEXT_PARSED,
    TEXT_WRITTEN,
)
from ..terms import forms

TICKS_IN_A_STEP = 12

# Any other form costs one tick. One that makes a value also pays for its memory.
TICKS: dict[type, int] = {
    forms.Constant: 0,
    forms.LocalValue: 0,
    forms.Not: 0,
    forms.Equal: 2,
    forms.Member: 4,
    forms.Arithmetic: 3,
    forms.In: 4,
    forms.IsOfType: 3,
    forms.Cast: 3,
    forms.Adapt: 4,
    forms.Let: 8,
    forms.Lambda: 6,
    forms.Slice: 24,
    forms.Concatenation: 24,
    forms.UntypedSum: 36,
    forms.ComparisonKey: 24,
    forms.Comprehension: 24,
    forms.Convert: 12,
    forms.Now: 4,
    forms.ListOf: 18,
    forms.RecordOf: 56,
    forms.ReaderCall: 240,
    forms.Replay: 240,
}


class Length(NamedTuple):
    """An argument is charged for by its length."""

    per_step: float


class Depth(NamedTuple):
    """An argument is charged for by all that it holds."""

    per_value: int
    text_per_step: int


class Cost(NamedTuple):
    """Of a call: the steps that any takes, and what its first arguments add."""

    steps: float
    arguments: tuple[Length | Depth | None, ...] = ()


_PARSED, _COPIED, _EACH_ITEM = Length(TEXT_PARSED), Length(TEXT_COPIED), Length(1)
ENTRIES = Length(1 / 6)
_FILE = Cost(6, (_COPIED,))
_SCHEMA = Cost(400, (Depth(20, TEXT_COPIED),))

OF_BUILT_INS: dict[str, Cost] = {
    "len": Cost(0.25),
    "first": Cost(0.5),
    "last": Cost(0.25),
    "get": Cost(0.25),
    "count": Cost(1, (Length(3),)),
    "sum": Cost(2, (Length(3),)),
    "min": Cost(10),
    "max": Cost(10),
    "sorted": Cost(12),
    "unique": Cost(6),
    "keys": Cost(4, (Length(ITEMS_COPIED),)),
    "values": Cost(3, (Length(ITEMS_COPIED),)),
    "omit": Cost(6, (_EACH_ITEM, Length(ITEMS_COPIED))),
    "index_of": Cost(2),
    "range": Cost(4),
    "lower": Cost(2, (_COPIED,)),
    "trim": Cost(2, (_COPIED,)),
    "split": Cost(6),
    "join": Cost(4),
    "replace": Cost(3),
    "starts_with": Cost(0.75, (None, Length(TEXT_COMPARED))),
    "ends_with": Cost(0.75, (None, Length(TEXT_COMPARED))),
    "shell_words": Cost(12, (Length(0.5),)),
    "command_sha256": Cost(60, (Length(0.25),)),
    "matches": Cost(12),
    "find_all": Cost(16),
    "glob": Cost(4),
    "matching": Cost(20),
    "not_matching": Cost(20),
    "parse_number": Cost(10, (_COPIED,)),
    "parse_int": Cost(10, (_COPIED,)),
    "compare_versions": Cost(24, (_PARSED, _PARSED)),
    "sha256": Cost(6, (Length(64),)),
    "canonical_json": Cost(10, (Depth(5, TEXT_WRITTEN),)),
    "parse_json": Cost(16, (_PARSED,)),
    "time": Cost(12, (_COPIED,)),
    "duration": Cost(16, (_PARSED,)),
    "conforms": _SCHEMA,
    "exists": _FILE,
    "file_kind": _FILE,
    "file_size": _FILE,
    "file_sha256": _FILE,
    "is_ignored": Cost(200, (_PARSED,)),
    "xml_find": Cost(20, (None, _PARSED)),
    "xml_text": Cost(20, (None, _PARSED)),
    "code_parses": Cost(400),
    "code_matches": Cost(800, (None, None, Length(1 / 2))),
}
OF_HELPERS: dict[Callable[..., Any], Cost] = {
    str.startswith: Cost(0.25),
    len: Cost(0.1),
    frozenset: Cost(3, (Depth(1, TEXT_COMPARED),)),
    lookups.matching: Cost(0.5),
    lookups.one_matching: Cost(0.5),
    lookups.matching_computed: Cost(3),
    lookups.matching_any: Cost(6),
    validation.first_mismatches: Cost(12),
    conformance.schema_mismatches: _SCHEMA,
    operations.item_site: Cost(1, (Length(ITEMS_COMPARED * 8),)),
    operations.first_item_that_is: Cost(30, (Length(ITEMS_COMPARED),)),
}
OF_OTHER_CALLS = Cost(1)

# These take the evaluation first, and stand in for the function of the same arguments.
METERED: dict[Callable[..., Any], Callable[..., Any]] = {
    functions.numbers: metered.numbers,
    functions.smallest: metered.smallest,
    functions.largest: metered.largest,
    functions.in_order: metered.in_order,
    functions.unique: metered.unique,
    functions.index_of: metered.index_of,
    functions.split: metered.split,
    functions.join: metered.join,
    functions.replace: metered.replace,
    functions.matches: metered.matches,
    functions.find_all: metered.find_all,
    functions.glob: metered.glob,
    code.code_parses: code.metered_parses,
    code.code_matches: code.metered_matches,
}
# These take the evaluation and then the function itself.
AROUND: dict[str, Callable[..., Any]] = {
    "matching": metered.sifted,
    "not_matching": metered.sifted,
    "exists": metered.on_file,
    "file_kind": metered.on_file,
    "file_size": metered.on_file,
    "file_sha256": metered.on_file,
    "xml_find": metered.in_xml,
    "xml_text": metered.in_xml,
}


def steps_of(ticks: float) -> int:
    return round(ticks / TICKS_IN_A_STEP)


def ticks_to_check(type: Type) -> int:
    """Leaves out the items of lists and maps, which the check draws steps for as it comes to them."""
    type = type.present
    parts = [each.type for each in type.fields] if not type.variants else type.variants
    return 2 + sum(map(ticks_to_check, parts))
