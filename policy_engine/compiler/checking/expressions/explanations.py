"""What a finding says and where it points when the policy does not tell."""

from collections.abc import Iterator

from ....model import validation
from ....model.types import ANY, STR, list_of
from ....model.wording import shorten
from ....runtime import conformance, functions
from ....runtime.evaluation import notes, operations
from ....syntax.printer import expression_text
from ...terms.building import call, negation, null, read, text, thunk, tuple_of
from ...terms.forms import (
    Arithmetic,
    Cast,
    Comprehension,
    Conditional,
    Constant,
    Convert,
    Embedded,
    FieldOf,
    Fixed,
    GlobalValue,
    IsNull,
    IsOfType,
    Lambda,
    Let,
    LibraryCall,
    ListOf,
    Local,
    LocalValue,
    Logic,
    Member,
    Not,
    Quantifier,
    RecordOf,
    RuntimeCall,
    Term,
    walk,
)
from ..relations import contains
from ..scope import Scope
from .conversions import subject

_REASONS = list_of(STR)
_MOST_OPERANDS = 20
_Reference = FieldOf | Member | LocalValue | GlobalValue


def statement_of(condition: Term) -> str:
    return f"`{shorten(expression_text(condition.node), 200)}` is false" if condition.node else "the condition is false"


def default_message(condition: Term) -> Term:
    """The condition, and the values that made it false. They are computed again, only when it is."""
    return call(operations.with_reasons, STR, text(statement_of(condition)), leniently(reasons_for(condition)))


def reasons_for(false_condition: Term) -> Term:
    return _reasons(false_condition, False)


def leniently(term: Term) -> Term:
    return call(notes.attempt, term.type, thunk(term))


def site_of(term: Term) -> Term:
    """Give (container, key) for a member of something, and else (value, null)."""
    match term:
        case Cast() | Convert():
            return site_of(term.operand)
        case LocalValue() if term.local.site is not None:
            return term.local.site
        case FieldOf():
            return tuple_of(term.record, text(term.field.name))
        case Member(is_optional=True):
            # What is absent is shown where the path breaks off.
            return Conditional(IsNull(term.container), site_of(term.container), tuple_of(term.container, term.key), ANY)
        case Member():
            return tuple_of(term.container, term.key)
        case Conditional() if (container := _stepped_from(term)) is not None:
            return Conditional(term.condition, site_of(container), site_of(term.otherwise), ANY)
        case Let(body=Conditional() as step) if _stepped_from(term) is not None:
            inner = Conditional(step.condition, site_of(term.value), site_of(step.otherwise), ANY)
            return Let(term.local, term.value, inner, ANY)
    return tuple_of(term, null())


def _stepped_from(term: Term) -> Term | None:
    """Give `a`, if the term is what `a?.b` compiles to."""
    match term:
        case Conditional(condition=IsNull(operand=container), then=Constant(value=None), otherwise=member):
            while isinstance(member, Cast | Convert):
                member = member.operand
            return container if isinstance(member, FieldOf | Member) else None
        case Let() if isinstance(bound := _stepped_from(term.body), LocalValue) and bound.local is term.local:
            return term.value
    return None


def faulty_part(condition: Term) -> Term | None:
    """The site of what keeps a value from being of a type or schema, if the condition asks just that."""
    faults = _faults(condition)
    return None if faults is None else call(operations.fault_site, ANY, faults, site_of(condition.operands[0]))


def deciding_site(condition: Term, item: Local | None, in_loop: bool, holds: bool = False) -> Term | None:
    """The site of what made a condition `holds`: the item that ended a search, or a path into a loop's `item`.

    It gives null if something else decided.
    """
    match condition:
        case Not():
            return deciding_site(condition.operand, item, in_loop, not holds)
        case Logic(conditions=(first, *rest)) if rest and len(rest) < _MOST_OPERANDS:
            others = Logic(condition.operator, tuple(rest)) if rest[1:] else rest[0]
            own, later = (deciding_site(each, item, in_loop, holds) for each in (first, others))
            if holds != (condition.operator == "or"):
                # All had a part in it. The first ones mostly say which items the last is meant for.
                return later or own
            decided = first if holds else negation(first)
            return Conditional(decided, own or null(), later or null(), ANY) if own or later else None
        case Quantifier(conditions=Comprehension() as items) if holds == (condition.operator == "any"):
            local, source, _ = items.loops[-1]
            # In a loop, a list that does not hang on the item is only what the item is held against.
            if local.inputs and _is_in_an_input(source) and (items.loops[0].source.free or not in_loop):
                return _search(items, holds, call(operations.item_site, ANY, source, read(local)))
            if inner := deciding_site(items.element, item, in_loop, holds):
                return _search(items, holds, inner)
    path = item and _path_into(item, condition)
    return site_of(path) if path else None


def _path_into(item: Local, term: Term) -> Term | None:
    """The first path that leads deep into the item, and so maybe far from the item's first line."""
    root, steps = term, 0
    while (inner := _stepped_from(root)) is not None or isinstance(root, Member | FieldOf | Cast | Convert):
        root, steps = inner or root.operands[0], steps + (not isinstance(root, Cast | Convert))
    is_deep = steps > 1 or (isinstance(term, Member) and term.is_optional)
    if is_deep and isinstance(root, LocalValue) and root.local is item:
        return term
    return next(filter(None, (_path_into(item, operand) for operand in _visible(term))), None)


def _is_in_an_input(term: Term) -> bool:
    """Whether its items stand in a file, as those of a computed list may not."""
    match term:
        case Cast() | Convert() | RuntimeCall(arguments=(_,)):
            return _is_in_an_input(term.operands[0])
        case LibraryCall(arguments=(mapping,)) if term.function.target in (functions.keys, functions.values):
            return _is_in_an_input(mapping)
        case Let():
            return _is_in_an_input(term.value)
        case LocalValue():
            return term.local.site is not None
    return isinstance(term, _Reference)


def _faults(test: Term) -> Term | None:
    if isinstance(test, IsOfType):
        return call(validation.first_mismatches, ANY, test.operand, Embedded(test.tested))
    if isinstance(test, LibraryCall) and test.function.target is functions.conforms:
        return call(conformance.schema_mismatches, ANY, *test.arguments)
    return None


def first_input_field(term: Term, scope: Scope) -> Term | None:
    if isinstance(term, _Reference) and scope.inputs_behind(term):
        return term
    return next(filter(None, (first_input_field(operand, scope) for operand in _visible(term))), None)


def _visible(term: Term) -> tuple[Term, ...]:
    """The operands that can be computed outside the term, since they use no name that it binds."""
    match term:
        case Comprehension():
            return (term.loops[0].source,)
        case Let():
            return (term.value,)
        case Lambda():
            return ()
    return term.operands


def _reasons(term: Term, holds: bool) -> Term:
    """Why a condition came out as `holds`."""
    if isinstance(term, Not):
        return _reasons(term.operand, not holds)
    if isinstance(term, Logic) and len(term.conditions) <= _MOST_OPERANDS:
        *earlier, reasons = (_part_reasons(operand, holds) for operand in term.conditions)
        one_decided = holds == (term.operator == "or")
        for operand, own in reversed(list(zip(term.conditions, earlier, strict=False))):
            if one_decided:
                reasons = Conditional(operand if holds else negation(operand), own, reasons, _REASONS)
            else:
                reasons = Arithmetic(own, "+", reasons, _REASONS)
        return reasons
    if isinstance(term, Quantifier):
        return _deciding_item(term.conditions, holds) if holds == (term.operator == "any") else _listed([])
    if not holds and (faults := _faults(term)):
        return call(operations.fault_messages, _REASONS, faults, text(subject(term.operands[0])))
    if isinstance(term, _Reference | Cast | Convert | Logic):
        return _listed([])
    return _listed([_shown(subject(operand), operand) for operand in _spelt_operands(term)])


def _part_reasons(operand: Term, holds: bool) -> Term:
    reasons = _reasons(operand, holds)
    return (
        _listed([_shown(subject(operand), Constant(holds))])
        if isinstance(reasons, ListOf) and not reasons.items
        else reasons
    )


def _deciding_item(conditions: Term, holds: bool) -> Term:
    if not isinstance(conditions, Comprehension):
        return call(operations.first_item_that_is, _REASONS, conditions, Constant(holds))
    named = (loop.local.parts or {loop.local.name: read(loop.local)} for loop in conditions.loops)
    items = _listed([_shown(name, term) for each in named for name, term in each.items()])
    return _search(conditions, holds, Arithmetic(items, "+", _reasons(conditions.element, holds), _REASONS))


def _search(conditions: Comprehension, holds: bool, result: Term) -> Term:
    """Give `result` for the first item whose condition is `holds`."""
    element, (*outer, last) = conditions.element, conditions.loops
    filters = () if last.filter is None else (last.filter,)
    deciding = Logic("and", (*filters, element if holds else negation(element), Constant(True)))
    search = Comprehension(result, (*outer, last._replace(filter=deciding)), is_lazy=True)
    return call(functions.first, result.type, search)


def _spelt_operands(term: Term) -> Iterator[Term]:
    """The operands as the policy spells them, under whatever conversions the compiler added. Literals say nothing."""
    for operand in _visible(term):
        if operand.node is None:
            yield from _spelt_operands(operand)
        elif _is_worth_showing(operand):
            yield operand


def _is_worth_showing(term: Term) -> bool:
    is_literal = all(isinstance(part, Fixed | ListOf | RecordOf) for part in walk(term))
    is_lazy = isinstance(term, Comprehension) and term.is_lazy
    return not (is_literal or is_lazy or contains(term.type, "lineage"))


def _shown(name: str, term: Term) -> Term:
    return call(operations.shown, STR, text(name), term)


def _listed(reasons: list[Term]) -> Term:
    return ListOf(tuple(reasons), _REASONS)
