"""Rewrites routines to do less work for the same verdict: indexes joins, and hoists what a loop does not change."""

import operator
from dataclasses import replace
from typing import NamedTuple, assert_never

from ...model.types import ANY, BOOL, STR, list_of
from ...project import paths
from ...runtime import functions
from ...runtime.evaluation import lookups, operations
from ..terms.building import call, negation, read, text
from ..terms.forms import (
    Adapt,
    Arithmetic,
    Cast,
    ComparisonKey,
    Comprehension,
    Constant,
    Convert,
    CurrentEvaluation,
    Equal,
    FunctionCall,
    In,
    IsNull,
    IsOfType,
    Lambda,
    Let,
    LibraryCall,
    ListOf,
    Local,
    Logic,
    Loop,
    Order,
    PartlyAnswered,
    Quantifier,
    ReaderCall,
    Replay,
    RoutineValue,
    RuntimeCall,
    Slice,
    Term,
    TupleOf,
    UntypedSum,
    walk,
)
from ..terms.steps import Assert, Bind, Branch, Each, Routine, Step
from .joins import is_hashable, plan_join

_Costly = (
    Comprehension
    | Quantifier
    | FunctionCall
    | ReaderCall
    | Cast
    | Convert
    | ComparisonKey
    | Slice
    | IsOfType
    | UntypedSum
)
_MOST_INLINED_TERMS = 12
_CHEAP = (functions.length, functions.get, functions.last, operations.shown)


class _Repetition(NamedTuple):
    """The innermost thing that runs many times, by the locals that change each time round."""

    changing: frozenset[Local]
    is_call: bool = False

    def spares(self, term: Term) -> bool:
        # Which arguments of a function change from call to call is not known, so any may be one that does not.
        return not term.free or (
            not self.changing <= term.free if self.is_call else self.changing.isdisjoint(term.free)
        )


Context = _Repetition | None


def optimise(routines: list[Routine]) -> list[Routine]:
    optimiser = _Optimiser({routine.name: routine for routine in routines})
    rewritten = [optimiser.routine(routine) for routine in routines]
    return rewritten + optimiser.added


def unindexed_joins(routines: list[Routine]) -> list[Term]:
    """The conditions that relate the records of two inputs, where each of one is tried against all of the other."""
    optimiser = _Optimiser({routine.name: routine for routine in routines})
    for routine in routines:
        optimiser.routine(routine)
    return [
        condition
        for source, item, conditions, outer in optimiser.scans
        for condition in conditions
        if _is_input_record(item) and item in condition.free and source.free.isdisjoint(outer)
        if any(map(_is_input_record, condition.free & outer))
    ]


def _is_input_record(local: Local) -> bool:
    return bool(local.inputs) and local.type.kind == "record"


class _Optimiser:
    def __init__(self, functions: dict[str, Routine]) -> None:
        self._functions = functions
        self.scans: list[tuple[Term, Local, list[Term], frozenset[Local]]] = []
        self.added: list[Routine] = []

    def routine(self, routine: Routine) -> Routine:
        is_called = routine.parameters or routine.name.startswith("function ")
        context = _Repetition(frozenset(routine.parameters), is_call=True) if is_called else None
        body = routine.body
        return replace(
            routine, body=self._block(body, context) if isinstance(body, list) else self._term(body, context)
        )

    def _block(self, steps: list[Step], context: Context) -> list[Step]:
        block: list[Step] = []
        for step in steps:
            block.append(self._step(step, context))
            if isinstance(step, Bind) and context is not None and not context.spares(step.value):
                context = _Repetition(context.changing | {step.local})
        return block

    def _step(self, step: Step, context: Context) -> Step:
        match step:
            case Assert():
                at, fix, want = (self._optional(part, context) for part in (step.at, step.fix, step.want))
                condition, message = self._term(step.condition, context), self._term(step.message, context)
                return replace(step, condition=condition, message=message, at=at, fix=fix, want=want)
            case Bind():
                return replace(step, value=self._term(step.value, context))
            case Branch():
                then, otherwise = self._block(step.then, context), self._block(step.otherwise, context)
                return replace(step, condition=self._term(step.condition, context), then=then, otherwise=otherwise)
            case Each():
                return self._each(step, context)
            case _:
                assert_never(step)

    def _each(self, step: Each, context: Context) -> Each:
        inside = _Repetition(frozenset(filter(None, (step.local, step.position))))
        source, narrowed = self._term(step.source, context), None
        match step:
            case Each(position=None, filter=condition) if condition is not None:
                source = self._narrowed(source, step.local, [condition], context)
            case Each(position=None, body=[Branch(otherwise=[], condition=condition)]):
                # Every item counts as examined, so the loop keeps its source and visits a part of it.
                step = replace(step, items=(items := Local("items", source.type)))
                narrowed = self._narrowed(read(items), step.local, [condition], context)
        filter_ = self._optional(step.filter, inside)
        return replace(step, source=source, visited=narrowed, filter=filter_, body=self._block(step.body, inside))

    def _optional(self, term: Term | None, context: Context) -> Term | None:
        return None if term is None else self._term(term, context)

    def _term(self, term: Term, context: Context) -> Term:
        if not term.operands and not isinstance(term, FunctionCall | LibraryCall | ReaderCall):
            return term
        if context is not None and context.spares(term) and _is_worth_hoisting(term):
            return self._hoisted(term)
        match term:
            case Comprehension():
                return self._comprehension(term, context, None)
            case Quantifier(conditions=Comprehension() as items):
                return term.with_operands([self._comprehension(items, context, term.operator == "any", is_search=True)])
            case LibraryCall(arguments=(Comprehension() as items,)) if term.function.target is functions.count:
                return term.with_operands([self._comprehension(items, context, True)])
            case In(item=item, container=container) if context and _is_worth_a_set(item, container):
                source = Local("source", container.type)
                builder = self._added(call(frozenset, ANY, read(source)), source)
                searched = call(lookups.searchable, ANY, CurrentEvaluation(), builder, self._term(container, context))
                return term.with_operands([self._term(item, context), searched])
            case LibraryCall(arguments=(path, Constant(value=str(pattern)))) if term.function.target is functions.glob:
                return _literal_glob(call(paths.normalise, STR, self._term(path, context)), pattern)
            case FunctionCall() if context and (inlined := _in_place(term, self._functions.get(term.routine))):
                return self._term(inlined, context)
            case Let() if context and not context.spares(term.value):
                inner = _Repetition(context.changing | {term.local})
                return term.with_operands([self._term(term.value, context), self._term(term.body, inner)])
            case Lambda(parameters=(parameter,)):
                context = _Repetition(frozenset({parameter}))
        return term.with_operands([self._term(operand, context) for operand in term.operands])

    def _comprehension(
        self, term: Comprehension, context: Context, deciding: bool | None, is_search: bool = False
    ) -> Term:
        """If `deciding` is given, only the elements that equal it matter, so the element is one more filter."""
        loops = []
        for loop in term.loops:
            conditions = [] if loop.filter is None else [loop.filter]
            if loop is term.loops[-1] and deciding is not None and term.type.item.kind == "bool":
                conditions.append(term.element if deciding else negation(term.element))
            is_decisive = is_search and len(term.loops) == 1 and term.type.item.kind == "bool"
            source = self._narrowed(self._term(loop.source, context), loop.local, conditions, context, is_decisive)
            # `for name in [value]` only gives a name, so it changes as often as what is around it.
            is_naming = isinstance(source, ListOf) and len(source.items) == 1
            context = _Repetition((context.changing if context and is_naming else frozenset()) | {loop.local})
            loops.append(Loop(loop.local, source, self._optional(loop.filter, context)))
        return Comprehension(self._term(term.element, context), tuple(loops), is_lazy=term.is_lazy).in_place_of(term)

    def _narrowed(
        self, source: Term, item: Local, conditions: list[Term], context: Context, is_search: bool = False
    ) -> Term:
        if context is None or isinstance(source, ListOf):
            return source
        join = plan_join(item, conditions, self._functions, is_search)
        if join is None:
            self.scans.append((source, item, conditions, context.changing))
            return source
        each_item = _Repetition(frozenset({item}))
        join = join._replace(
            filters=[self._term(each, each_item) for each in join.filters],
            keys=[self._term(each, each_item) for each in join.keys],
        )
        items = Local("source", list_of(item.type))
        found = join.lookup(self._added(join.builder(items), items), source, lambda term: self._term(term, context))
        if not join.rest:
            return found
        return PartlyAnswered(found, self._term(Logic("and", tuple(join.rest)), each_item), found.type)

    def _hoisted(self, term: Term) -> Term:
        """It stays where it is, so that it is still computed only if it is reached, but it is computed once."""
        locals = sorted(term.free, key=lambda local: local.number)
        context = _Repetition(frozenset(locals)) if locals else None
        compute = self._added(self._term(term, context), *locals)
        return call(lookups.remembered, term.type, CurrentEvaluation(), compute, *map(read, locals))

    def _added(self, body: Term, *parameters: Local) -> Term:
        self.added.append(Routine(f"optimised {len(self.added)}", parameters, body))
        return RoutineValue(self.added[-1].name)


def _literal_glob(normal: Term, pattern: str) -> Term:
    """The commonest glob, all below one folder, needs no pattern."""
    folder = paths.normalise_glob(pattern).removesuffix("**")
    if folder.endswith("/") and "*" not in folder and "?" not in folder:
        return call(str.startswith, BOOL, normal, text(folder))
    return negation(IsNull(call(operator.call, ANY, call(paths.glob_matcher, ANY, text(pattern)), normal)))


def _in_place(term: FunctionCall, function: Routine | None) -> Term | None:
    """The body of a function of one parameter, if it is so small that the call would cost as much."""
    if function is None or isinstance(function.body, list) or len(function.parameters) != 1:
        return None
    for number, part in enumerate(walk(function.body)):
        if number == _MOST_INLINED_TERMS or isinstance(part, FunctionCall | Comprehension):
            return None
    return Let(function.parameters[0], term.arguments[0], function.body, term.type)


def _is_worth_hoisting(term: Term) -> bool:
    if isinstance(term, Lambda | TupleOf) or (isinstance(term, Comprehension) and term.is_lazy):
        return False
    parts = list(walk(term))
    return any(map(_is_costly, parts)) and not any(isinstance(part, Replay) for part in parts)


def _is_costly(term: Term) -> bool:
    match term:
        case Equal(right=other) | In(container=other) | Arithmetic(right=other):
            return other.type.kind == "list" and not isinstance(other, ListOf)
        case Order():
            return term.is_untyped
        case LibraryCall():
            return term.function.target not in _CHEAP
        case RuntimeCall():
            return term.function not in _CHEAP
        case Adapt():
            return term.how not in ("finite", "text")
    return isinstance(term, _Costly)


def _is_worth_a_set(item: Term, items: Term) -> bool:
    return items.type.kind == "list" and not isinstance(items, ListOf) and is_hashable(item)
