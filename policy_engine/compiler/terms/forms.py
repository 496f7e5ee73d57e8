"""Expressions, with one class for each form.

`Meaning` is the forms in which the checker writes a policy's values and conditions. `Plumbing` is the forms that word
and place findings, pack results for the runtime, and come out of the optimiser. They hold each other, so they share
this file.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from types import EllipsisType
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypedDict, Unpack, dataclass_transform, get_args

from ...model.types import ANY, BOOL, STR, TIME, Field, Type
from ...project.registry import Extension, Traits
from ...runtime.plan import Code, Origin
from ...syntax import tree

# A name or a field path, and the narrower types that a condition gives to some of them.
Path = tuple[object, ...]
Facts = dict[Path, Type]
_NO_FACTS: Facts = {}

Scalar = str | int | float | bool | None
Conversion = Literal["revive", "complete", "fill"]
Adaptation = Literal["entries", "finite", "members", "untagged", "one_or_many", "plain", "scalar_text", "text"]


@dataclass(eq=False, repr=False)
class Local:
    name: str
    type: Type
    inputs: tuple[str, ...] = ()
    site: Term | None = None
    parts: dict[str, Term] = field(default_factory=dict)  # for `for key, value in`: the two names, as fields of this
    number: int = field(default_factory=count().__next__)  # to put locals in a steady order


class Loop(NamedTuple):
    """One `for` of a comprehension."""

    local: Local
    source: Term
    filter: Term | None = None


class _Knowledge(TypedDict, total=False):
    type: Type
    node: tree.Expression | None
    path: Path | None
    narrowed: bool
    when_true: Facts
    when_false: Facts
    when_present: Facts


_KNOWN = tuple(_Knowledge.__annotations__)


class _Known:
    """What the checker knows of a term, whatever its form."""

    type: Type = ANY
    node: tree.Expression | None = None
    path: Path | None = None
    narrowed: bool = False
    when_true: Facts = _NO_FACTS
    when_false: Facts = _NO_FACTS
    when_present: Facts = _NO_FACTS

    def but(self, **changes: Unpack[_Knowledge]) -> Self:
        """Give the same computation, with something else known of it."""
        copy = object.__new__(self.__class__)
        vars(copy).update(vars(self), **changes)
        return copy

    def in_place_of(self, other: Term) -> Self:
        """Give this computation, with all that is known of the one that it replaces."""
        return self.but(**{name: getattr(other, name) for name in _KNOWN})

    def facts(self, holds: bool) -> Facts:
        return self.when_true if holds else self.when_false


@dataclass_transform(eq_default=False)
class _Form(_Known):
    """Takes its fields as a dataclass does. Real dataclasses are slow to make, and every compile would wait."""

    _fields: ClassVar[tuple[str, ...]]
    operands: tuple[Term, ...]  # the terms in its fields, in their order

    def __init_subclass__(cls) -> None:
        cls._fields = tuple(cls.__annotations__)

    def __init__(self, *values: object, **named: object) -> None:
        own = vars(self)
        own.update(zip(self._fields, values, strict=False), **named)
        self.operands = tuple(_terms_among(map(own.get, self._fields), []))

    def with_operands(self, operands: list[Term]) -> Self:
        """Give the same form with these in place of its operands. Most passes change few, so most terms are kept."""
        if tuple(operands) == self.operands:
            return self
        replacements = iter(operands)
        copy = self.__class__(*(_replaced(getattr(self, name), replacements) for name in self._fields))
        own = vars(self)
        vars(copy).update({name: own[name] for name in _KNOWN if name in own})
        return copy

    @property
    def binds(self) -> Iterable[Local]:
        return ()

    @cached_property
    def free(self) -> frozenset[Local]:
        """The locals that it reads and does not itself bind."""
        return frozenset[Local]().union(*[operand.free for operand in self.operands]).difference(self.binds)


# Values that are known when the policy is compiled


class Constant(_Form):
    value: Scalar
    type: Type = ANY


class Default(_Form):
    """The list or record that stands for an argument that is left out."""

    json: str
    type: Type


class Omitted(_Form):
    """An argument that is left out, where null would be a value like any other."""


class Schema(_Form):
    """The Cerberus schema that `conforms` is given."""

    rules: Mapping[str, object]
    type: Type


# Names


class LocalValue(_Form):
    local: Local
    type: Type

    @cached_property
    def free(self) -> frozenset[Local]:
        return frozenset({self.local})


class GlobalValue(_Form):
    """A param, an input, a `let`, the mode or a lineage, by its full name."""

    name: str
    type: Type


class Now(_Form):
    type: Type = TIME


class GradeOf(_Form):
    member: str
    type: Type


class Let(_Form):
    local: Local
    value: Term
    body: Term
    type: Type

    @property
    def binds(self) -> Iterable[Local]:
        return (self.local,)


# Parts of values. A `subject` is how an error names the operand.


class FieldOf(_Form):
    record: Term
    field: Field
    type: Type


class LineagePart(_Form):
    lineage: Term
    name: str
    type: Type


class Member(_Form):
    """An item of a list, text, map or untyped value. It is an error if there is none.

    If it `is_optional`, it is null instead, as it is if the container is null. A wrong kind of container still errs.
    """

    container: Term
    key: Term
    subject: str
    type: Type
    is_optional: bool = False


class Slice(_Form):
    sequence: Term
    start: Term
    stop: Term
    type: Type
    is_untyped: bool = False


# Logic


class Not(_Form):
    operand: Term
    type: Type = BOOL


class Logic(_Form):
    """Left to right, and it stops early."""

    operator: tree.Connective
    conditions: tuple[Term, ...]
    type: Type = BOOL


class Conditional(_Form):
    condition: Term
    then: Term
    otherwise: Term
    type: Type


class Quantifier(_Form):
    """`conditions` is a list of bools, most often a lazy comprehension."""

    operator: Literal["any", "all"]
    conditions: Term
    type: Type = BOOL


# Comparisons and arithmetic


class Equal(_Form):
    left: Term
    right: Term
    type: Type = BOOL


class Order(_Form):
    """If it `is_untyped`, operands with no order between them are an error, as are numerals out of their text order."""

    left: Term
    operator: tree.OrderOperator
    right: Term
    is_untyped: bool = False
    type: Type = BOOL


class In(_Form):
    item: Term
    container: Term
    type: Type = BOOL


class IsNull(_Form):
    operand: Term
    type: Type = BOOL


class Claim(NamedTuple):
    """How a value says that it is of a type, and the finding to give if it says so and is not."""

    tag: str
    labels: tuple[str, ...]
    subject: str
    origin: Origin


class IsOfType(_Form):
    """With a `claim`, a value that makes it and is not of the type is invalid input."""

    operand: Term
    tested: Type
    type: Type = BOOL
    claim: Claim | None = None


class Arithmetic(_Form):
    left: Term
    operator: tree.ArithmeticOperator
    right: Term
    type: Type


class UntypedSum(_Form):
    """`+` on two untyped values, which must be of one kind."""

    left: Term
    right: Term


class Negative(_Form):
    operand: Term
    type: Type


# Values made of others


class ListOf(_Form):
    items: tuple[Term, ...]
    type: Type = ANY


class RecordOf(_Form):
    base: Term | None
    keys: tuple[str, ...]
    values: tuple[Term, ...]
    type: Type = ANY


class Concatenation(_Form):
    texts: tuple[Term, ...]
    type: Type = STR


class Comprehension(_Form):
    element: Term
    loops: tuple[Loop, ...]
    type: Type = ANY
    is_lazy: bool = False

    @property
    def binds(self) -> Iterable[Local]:
        return [loop.local for loop in self.loops]


class Lambda(_Form):
    """The key of `by="field"`, or a computation that is put off."""

    parameters: tuple[Local, ...]
    body: Term

    @property
    def binds(self) -> Iterable[Local]:
        return self.parameters


# Calls


class FunctionCall(_Form):
    """To one of the policy's own functions."""

    routine: Code
    arguments: tuple[Term, ...]
    type: Type


class LibraryCall(_Form):
    """To a registered function. One that `is_hosted` is not the engine's own, and may raise anything.

    One that `seeks` looks for a pattern, its last argument, and what it finds may be a secret that reports must hide.
    """

    function: Extension
    arguments: tuple[Term, ...]
    type: Type
    is_hosted: bool = False
    seeks: bool = False


class ReaderCall(_Form):
    reader: Extension
    traits: Traits
    input: str
    arguments: tuple[Term, ...]
    type: Type


class Replay(_Form):
    """The run that a machine's steps lead to. It notes what is wrong with them."""

    machine: str
    steps: Term
    fix: Term
    origin: Origin
    type: Type
    so_far: bool = False


# Conversions that the checker adds


class Cast(_Form):
    """The operand itself, or an error if it is not of the target type."""

    operand: Term
    target: Type
    subject: str
    type: Type


class Convert(_Form):
    """The operand with its type's times (`revive`), its defaults too (`complete`), or its nulls as well (`fill`)."""

    how: Conversion
    operand: Term
    own: Type
    type: Type


class Adapt(_Form):
    """The operand as something else needs it, or an error if it will not serve.

    entries       a map's members, or a list's items, as records of `key` and `value`
    finite        a number that did not overflow
    members       the list or the keys that `in` searches
    untagged      the same, unless it is a value under a YAML tag
    one_or_many   a list as it is, and anything else in a list
    plain         a host's result, if it is plain data
    scalar_text   the text of anything but null, a list or a map
    text          the text of anything
    """

    how: Adaptation
    operand: Term
    type: Type
    subject: str | None = None


class ComparisonKey(_Form):
    """What Python's `==` compares as the language compares two values of the type `common`."""

    operand: Term
    common: Type


# Plumbing


class RuntimeCall(_Form):
    function: Callable[..., object]
    arguments: tuple[Term, ...]
    type: Type


class Embedded(_Form):
    """One of the engine's own objects, as an argument of a RuntimeCall."""

    constant: Type | Origin | EllipsisType


class CurrentEvaluation(_Form):
    pass


class TypeCheck(_Form):
    """The generated function that says whether a value is of a type."""

    checked: Type


class RoutineValue(_Form):
    routine: Code


class TupleOf(_Form):
    items: tuple[Term, ...]


class Subscript(_Form):
    """An item that is known to be there."""

    sequence: Term
    position: Term


class PartlyAnswered(_Form):
    """The source of a search, narrowed by an index. An item that the index gives need only meet the `rest`."""

    lookup: Term
    rest: Term
    type: Type


class Grouping(_Form):
    """An index: for each key, its items in order. It can only be the whole body of a routine."""

    key: Term
    item: Term
    loops: tuple[Loop, ...]

    @property
    def binds(self) -> Iterable[Local]:
        return [loop.local for loop in self.loops]


Fixed = Constant | Default | Omitted | Schema
Meaning = (
    Fixed
    | LocalValue
    | GlobalValue
    | Now
    | GradeOf
    | Let
    | FieldOf
    | LineagePart
    | Member
    | Slice
    | Not
    | Logic
    | Conditional
    | Quantifier
    | Equal
    | Order
    | In
    | IsNull
    | IsOfType
    | Arithmetic
    | UntypedSum
    | Negative
    | ListOf
    | RecordOf
    | Concatenation
    | Comprehension
    | Lambda
    | FunctionCall
    | LibraryCall
    | ReaderCall
    | Replay
    | Cast
    | Convert
    | Adapt
    | ComparisonKey
)
Plumbing = (
    RuntimeCall
    | Embedded
    | CurrentEvaluation
    | TypeCheck
    | RoutineValue
    | TupleOf
    | Subscript
    | PartlyAnswered
    | Grouping
)
Term = Meaning | Plumbing
_FORMS = frozenset(get_args(Term))


def walk(term: Term) -> Iterator[Term]:
    """Give the term and all that are inside it, each before its operands."""
    pending = [term]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.operands)


# Operands are found by looking at the fields, so that no pass can overlook one that a form gains.


def _terms_among(values: Iterable[Any], found: list[Term]) -> list[Term]:
    for value in values:
        kind = type(value)
        if kind in _FORMS:
            found.append(value)
        elif kind is tuple or kind is Loop:
            _terms_among(value, found)
    return found


def _replaced(value: Any, replacements: Iterator[Term]) -> object:
    kind = type(value)
    if kind is tuple or kind is Loop:
        parts = [_replaced(each, replacements) for each in value]
        return tuple(parts) if kind is tuple else Loop._make(parts)
    return next(replacements) if kind in _FORMS else value
