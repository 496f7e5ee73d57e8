"""The meaning of a term."""

import json
import operator
from collections.abc import Hashable, Mapping
from typing import Any, Protocol

from ....compiler.terms import forms
from ....compiler.terms.forms import Local, Term
from ....compiler.terms.steps import Routine
from ....model import values as runtime_values
from ....model.types import Type
from ....project.documents import Place
from ....project.registry import Extension
from ....runtime import functions
from ....runtime.evaluation import notes, operations
from ..formulas import (
    BOOL,
    DATA,
    FALSE,
    INT,
    NULL,
    REAL,
    SPAN,
    TRUE,
    ZERO,
    Node,
    all_of,
    any_of,
    choice,
    computed,
    constant,
    root,
)
from . import library, lineages, operators
from .lists import Item, Loop, Rows, changed, expand, guarded, inside, item_of, list_of, literal, rows_of, some
from .results import Result, Unmodelled, after, either, first_error, unknown
from .values import (
    NOTHING,
    applied,
    converted,
    end_of,
    field_of,
    fits,
    is_kind,
    is_tagged,
    nameless,
    not_null,
    record,
    typed,
    viewed,
    written,
)

Names = Mapping[Local, Node]
# A form that is not here, or that has gained a field, is an unknown function of all that it holds.
_MODELLED = {
    forms.Constant: "value type",
    forms.Default: "json type",
    forms.LocalValue: "local type",
    forms.GlobalValue: "name type",
    forms.Now: "type",
    forms.Let: "local value body type",
    forms.FieldOf: "record field type",
    forms.LineagePart: "lineage name type",
    forms.Member: "container key subject type is_optional",
    forms.Slice: "sequence start stop type is_untyped",
    forms.Not: "operand type",
    forms.Logic: "operator conditions type",
    forms.Conditional: "condition then otherwise type",
    forms.Quantifier: "operator conditions type",
    forms.Equal: "left right type",
    forms.Order: "left operator right is_untyped type",
    forms.In: "item container type",
    forms.IsNull: "operand type",
    forms.IsOfType: "operand tested type claim",
    forms.Arithmetic: "left operator right type",
    forms.UntypedSum: "left right",
    forms.Negative: "operand type",
    forms.ListOf: "items type",
    forms.TupleOf: "items",
    forms.RecordOf: "base keys values type",
    forms.Concatenation: "texts type",
    forms.Comprehension: "element loops type is_lazy",
    forms.FunctionCall: "routine arguments type",
    forms.LibraryCall: "function arguments type is_hosted seeks",
    forms.ReaderCall: "reader traits input arguments type",
    forms.Cast: "operand target subject type",
    forms.Convert: "how operand own type",
    forms.Adapt: "how operand type subject",
    forms.ComparisonKey: "operand common",
    forms.RuntimeCall: "function arguments type",
}
_KNOWN = {form for form, fields in _MODELLED.items() if vars(form)["_fields"] == tuple(fields.split())}
_ONLY_HOLD = (forms.FunctionCall, forms.ListOf, forms.TupleOf, forms.IsNull)
_NAMES_DECLARATIONS = (forms.GlobalValue, forms.FunctionCall, forms.Replay, forms.GradeOf, forms.RoutineValue)


class World(Protocol):
    """What the names of a policy stand for in one evaluation."""

    width: int
    forced: Mapping[int, bool | str]  # for a mutant: by the identity of its syntax, what a condition gives

    def value(self, name: str) -> Result: ...

    def caller_of(self, code: str) -> "Expressions": ...

    def now(self) -> Result: ...


class Expressions:
    def __init__(self, world: World, routines: Mapping[str, Routine]) -> None:
        self._world, self.routines = world, routines
        self._calls: dict[tuple[str, tuple[Node, ...]], Result] = {}

    def call(self, code: str, *arguments: Node) -> Result:
        if (code, arguments) not in self._calls:
            routine = self.routines[code]
            if isinstance(routine.body, list):
                raise Unmodelled("statements where a value is expected")
            names = dict(zip(routine.parameters, arguments, strict=True))
            self._calls[code, arguments] = self.result(routine.body, names)
        return self._calls[code, arguments]

    def result(self, term: Term, names: Names) -> Result:
        forced = self._world.forced.get(id(term.node))
        if forced is not None and not self._world.width and (term.when_true or term.when_false):
            raise Unmodelled("a mutant of a test that types rest on")
        if isinstance(forced, bool):
            return Result(constant(forced))
        value, fails, breaks = self._modelled(term, names) if type(term) in _KNOWN else self._unknown(term, names)
        value = typed(value, term.type)
        is_outermost = forced is not None and all(each.node is not term.node for each in term.operands)
        return Result(~viewed(value, BOOL) if is_outermost else value, fails, breaks)

    def condition(self, term: Term, names: Names) -> Result:
        value, fails, breaks = self.result(term, names)
        return Result(viewed(value, BOOL), fails, breaks)

    def _modelled(self, term: Term, names: Names) -> Result:
        match term:
            case forms.Constant():
                return Result(constant(term.value))
            case forms.LocalValue():
                if term.local not in names:
                    raise Unmodelled(f"what binds `{term.local.name}`")
                return Result(names[term.local])
            case forms.GlobalValue():
                return self._world.value(term.name)
            case forms.Now():
                return self._world.now()
            case forms.Let():
                bound = self.result(term.value, names)
                return after([bound], self.result(term.body, {**names, term.local: bound.value}))
            case forms.Logic():
                return _logic(term.operator == "or", [self.condition(each, names) for each in term.conditions])
            case forms.Conditional():
                test = self.condition(term.condition, names)
                if test.value.op == "const":
                    return after([test], self.result(term.then if test.value is TRUE else term.otherwise, names))
                branches = (self._branch(each, term.type, names) for each in (term.then, term.otherwise))
                return after([test], either(test.value, *branches))
            case forms.Comprehension():
                rows = self._rows(term, names)
                return first_error(rows, list_of(changed(rows, _kept)))
            case forms.Quantifier():
                return self._quantified(term, names)
            case forms.LibraryCall() if not term.is_hosted and term.function.name == "first":
                return self._first(term.arguments[0], names)
            case forms.LibraryCall() if not term.is_hosted and _has_a_key(term):
                items, key = self.result(term.arguments[0], names), term.arguments[1]
                return after([items], library.keyed(term, items.value, lambda item: self._applied(key, item, names)))
            case forms.RuntimeCall() if term.function is notes.attempt and isinstance(term.arguments[0], forms.Lambda):
                tried = self.result(term.arguments[0].body, names)
                return Result(choice(tried.fails, NULL, tried.value))
        operands = [self.result(each, names) for each in term.operands]
        values = [each.value for each in operands]
        if (own := self._strict(term, values)) is None:
            return self._unknown(term, names)
        if not isinstance(term, _ONLY_HOLD) and any(each.is_cut and each.sort == DATA for each in values):
            # Looking at a mapping from which unattested fields were cut may be an error.
            own = after([unknown(("cut", *_attributes(term)), None, *values)], own)
        return after(operands, own)

    def _strict(self, term: Term, values: list[Node]) -> Result | None:
        """Of a form that computes all its operands, in their order, and then itself."""
        match term:
            case forms.Default():
                return Result(written(json.loads(term.json)))
            case forms.FieldOf():
                return Result(field_of(values[0], term.field))
            case forms.Not():
                return Result(~viewed(values[0], BOOL))
            case forms.Equal():
                return operators.equality(term, *values)
            case forms.Order():
                return operators.ordering(term, *values)
            case forms.In():
                return operators.membership(term, *values)
            case forms.IsNull():
                return Result(is_kind(values[0], NOTHING))
            case forms.IsOfType():
                return operators.type_test(term, values[0])
            case forms.Cast():
                return Result(values[0], ~fits(values[0], term.target))
            case forms.Convert() if term.how in ("revive", "complete", "fill"):
                return Result(converted(values[0], term.own, term.how))
            case forms.Adapt(how="entries"):
                type = term.operand.type
                return Result(library.entries(values[0], type), FALSE if type.kind == "list" else is_tagged(values[0]))
            case forms.Adapt():
                return operators.adapted(term, values[0])
            case forms.ComparisonKey():
                common = nameless(term.common)
                return Result(
                    applied(("key", common), lambda each: runtime_values.identity(each, common), DATA, *values)
                )
            case forms.Member():
                return operators.member_of(term, *values)
            case forms.Slice():
                return library.sliced(term, *values)
            case forms.Arithmetic():
                return operators.arithmetic(term, *values)
            case forms.UntypedSum():
                return unknown("untyped +", operations.add, *values)
            case forms.Negative():
                if term.type.kind == "int":
                    return Result(computed("-", ZERO, values[0]))
                is_known = values[0].op == "const" and values[0].sort in (INT, REAL, SPAN)
                return Result(constant(-values[0].detail) if is_known else applied("-", operator.neg, DATA, *values))
            case forms.ListOf() | forms.TupleOf():
                return Result(literal(*values))
            case forms.RecordOf():
                base, own = (values[0], values[1:]) if term.base else (NULL, values)
                return Result(record(base, dict(zip(term.keys, own, strict=True))))
            case forms.Concatenation():
                return Result(operators.joined(values))
            case forms.LineagePart():
                return lineages.part_of(values[0], term.name)
            case forms.FunctionCall():
                return self._world.caller_of(term.routine).call(term.routine, *values)
            case forms.LibraryCall():
                return library.called(term, values, self._world.width)
            case forms.ReaderCall():
                return unknown(("reader", term.reader.signature), None, *values)
            case forms.RuntimeCall() if term.function is Place:
                return Result(applied("place", None, DATA, *values))
        return None

    def _unknown(self, term: Term, names: Names) -> Result:
        """It may compute its operands in any order or not at all, so it is a function of their errors too."""
        if isinstance(term, (*_NAMES_DECLARATIONS, forms.CurrentEvaluation)):
            raise Unmodelled(f"a `{type(term).__name__}` of this form")
        if isinstance(term, forms.Schema | forms.Omitted):
            held = term.rules if isinstance(term, forms.Schema) else functions.NotGiven
            return Result(applied(repr(held), lambda: held, DATA))
        if not (bound := list(term.binds)):
            return unknown(
                _attributes(term), None, *(part for each in term.operands for part in self.result(each, names))
            )
        with inside() as position:
            inner = {**names, **{each: item_of(root(("bound", at), DATA), position) for at, each in enumerate(bound)}}
            rows: Rows = [Item(TRUE, part) for each in term.operands for part in self.result(each, inner)]
            return unknown(_attributes(term), None, list_of([Loop(root("any number", INT), position, rows)]))

    def _branch(self, term: Term, joint: Type, names: Names) -> Result:
        result = self.result(term, names)
        return result._replace(value=not_null(result.value, term.type)) if joint.kind == "optional" else result

    def _applied(self, key: Term, item: Node, names: Names) -> Result:
        assert isinstance(key, forms.Lambda)
        return self.result(key.body, {**names, key.parameters[0]: item})

    def _rows(self, term: forms.Comprehension, names: Names, depth: int = 0) -> Rows:
        """Each item that it gives and each error that it may meet, in order."""
        if depth == len(term.loops):
            return [Item(TRUE, self.result(term.element, names))]
        local, source, filter = term.loops[depth][:3]
        if any(term.loops[depth][3:]):
            raise Unmodelled("a loop of this form")

        def each(item: Node) -> Rows:
            inner = {**names, local: item}
            test = self.condition(filter, inner) if filter else Result(TRUE)
            rows = [] if test.value is FALSE else self._rows(term, inner, depth + 1)
            return _error_rows(test) + guarded(rows, test.value)

        items = self.result(source, names)
        return _error_rows(items) + expand(items.value, each)

    def _searched(self, term: Term, names: Names) -> Rows:
        if isinstance(term, forms.Comprehension) and type(term) in _KNOWN and term.is_lazy:
            return self._rows(term, names)
        items = self.result(term, names)
        return _error_rows(items) + rows_of(items.value, Result)

    def _quantified(self, term: forms.Quantifier, names: Names) -> Result:
        rows, is_any = self._searched(term.conditions, names), term.operator == "any"

        def decides(result: Result) -> Node:
            return viewed(result.value, BOOL) if is_any else ~viewed(result.value, BOOL)

        if is_any:
            return first_error(rows, some(rows, lambda result: ~result.fails & decides(result)), decides)
        return first_error(rows, ~some(rows, lambda result: result.fails | decides(result)), decides)

    def _first(self, items: Term, names: Names) -> Result:
        rows = self._searched(items, names)
        return first_error(rows, end_of(list_of(changed(rows, _kept)), items.type.item, "first"), lambda result: TRUE)


def _has_a_key(term: forms.LibraryCall) -> bool:
    return term.function.name in library.KEYED and isinstance(term.arguments[1], forms.Lambda)


def _error_rows(result: Result) -> Rows:
    return [] if result.fails is FALSE else [Item(result.fails, Result(NULL, TRUE, result.breaks))]


def _kept(item: Item) -> Item:
    return item._replace(guard=FALSE if item.held.fails is TRUE else item.guard, held=item.held.value)


def _attributes(term: Term) -> tuple[Hashable, ...]:
    """All that a form holds besides its operands."""

    def frozen(value: Any) -> Hashable:
        if isinstance(value, Type):
            return nameless(value)
        if isinstance(value, Extension):
            return value.signature
        if isinstance(value, Local):
            return "local"
        if any(value is each for each in term.operands):
            return "operand"
        if isinstance(value, tuple):
            return tuple(map(frozen, value))
        return f"{value.__module__}.{value.__qualname__}" if callable(value) else repr(value)

    return type(term).__name__, *(frozen(getattr(term, name)) for name in term._fields if name != "subject")


def _logic(is_or: bool, parts: list[Result]) -> Result:
    *earlier, result = parts
    for part in reversed(earlier):
        goes_on = ~part.value if is_or else part.value
        result = after([part], Result(NULL, goes_on & result.fails, goes_on & result.breaks))
    return result._replace(value=(any_of if is_or else all_of)([each.value for each in parts]))
