"""What a finding says and where it points when the policy does not tell."""

from collections.abc import Iterator
from dataclasses import replace

from ....model import conformance, validation
from ....model.types import ANY, STR, list_of
from ....model.wording import shorten
from ....runtime import functions
from ....runtime.evaluation import notes, operations
from ....syntax.printer import expression_text
from ...terms import Term, binary, call, choose, constant, negation, null, read, text, thunk
from ..relations import contains
from ..scope import Scope
from .conversions import subject

_REASONS = list_of(STR)
_MOST_OPERANDS = 20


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
    while term.op == "convert":
        term = term.operands[0]
    if term.op == "local" and term.value.site is not None:
        site: Term = term.value.site
        return site
    if term.op == "field":
        return Term("tuple", ANY, (term.operands[0], text(term.value.name)))
    return Term("tuple", ANY, term.operands[:2] if term.op == "member" else (term, null()))


def faulty_part(condition: Term) -> Term | None:
    """The site of what keeps a value from being of a type or schema, if the condition asks just that."""
    faults = _faults(condition)
    return faults and call(operations.fault_site, ANY, faults, site_of(condition.operands[0]))


def _faults(test: Term) -> Term | None:
    if test.op == "conforms":
        return call(validation.first_mismatches, ANY, test.operands[0], constant(test.value))
    if test.op == "call" and test.value is functions.conforms:
        return call(conformance.schema_mismatches, ANY, *test.operands)
    return None


def first_input_field(term: Term, scope: Scope) -> Term | None:
    if term.op in ("field", "member", "local", "global") and scope.inputs_behind(term):
        return term
    return next(filter(None, (first_input_field(operand, scope) for operand in _visible(term))), None)


def _visible(term: Term) -> tuple[Term, ...]:
    """The operands that can be computed outside the term, since they use no name that it binds."""
    if term.op == "comprehension":
        return term.operands[1].operands[:1]
    return {"lambda": (), "bind": term.operands[:1]}.get(term.op, term.operands)


def _reasons(term: Term, holds: bool) -> Term:
    """Why a condition came out as `holds`."""
    if term.op == "not":
        return _reasons(term.operands[0], not holds)
    if term.op in ("and", "or") and len(term.operands) <= _MOST_OPERANDS:
        *earlier, reasons = (_part_reasons(operand, holds) for operand in term.operands)
        one_decided = holds == (term.op == "or")
        for operand, own in reversed(list(zip(term.operands, earlier, strict=False))):
            if one_decided:
                reasons = choose(operand if holds else negation(operand), own, reasons, _REASONS)
            else:
                reasons = binary(own, "+", reasons, _REASONS)
        return reasons
    if term.op == "call" and term.value in (any, all):
        return _deciding_item(term.operands[0], holds) if holds == (term.value is any) else _listed([])
    if not holds and (faults := _faults(term)):
        return call(operations.fault_messages, _REASONS, faults, text(subject(term.operands[0])))
    if term.op in ("field", "member", "local", "global", "convert", "and", "or"):
        return _listed([])
    return _listed([_shown(subject(operand), operand) for operand in _spelt_operands(term)])


def _part_reasons(operand: Term, holds: bool) -> Term:
    reasons = _reasons(operand, holds)
    return (
        _listed([_shown(subject(operand), constant(holds))])
        if reasons.op == "list" and not reasons.operands
        else reasons
    )


def _deciding_item(conditions: Term, holds: bool) -> Term:
    if conditions.op != "comprehension":
        return call(operations.first_item_that_is, _REASONS, conditions, constant(holds))
    element, *loops = conditions.operands
    reasons = binary(
        _listed([_shown(loop.value.name, read(loop.value)) for loop in loops]), "+", _reasons(element, holds), _REASONS
    )
    source, *filters = loops[-1].operands
    deciding = Term("and", element.type, (*filters, element if holds else negation(element), constant(True)))
    search = Term("comprehension", ANY, (reasons, *loops[:-1], replace(loops[-1], operands=(source, deciding))), True)
    return call(functions.first, _REASONS, search)


def _spelt_operands(term: Term) -> Iterator[Term]:
    """The operands as the policy spells them, under whatever conversions the compiler added. Literals say nothing."""
    for operand in _visible(term):
        if operand.node is None:
            yield from _spelt_operands(operand)
        elif _is_worth_showing(operand):
            yield operand


def _is_worth_showing(term: Term) -> bool:
    is_literal = all(part.op in ("constant", "list", "record") for part in term.walk())
    is_lazy = term.op == "comprehension" and term.value
    return not (is_literal or is_lazy or contains(term.type, "lineage"))


def _shown(name: str, term: Term) -> Term:
    return call(operations.shown, STR, text(name), term)


def _listed(reasons: list[Term]) -> Term:
    return Term("list", _REASONS, tuple(reasons))
