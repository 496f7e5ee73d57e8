"""The typing of comparisons and arithmetic."""

import json

from ....model.diagnostics import suggest
from ....model.types import ANY, DURATION, FLOAT, INT, NULL, STR, TIME, Type, list_of, optional
from ....runtime.numerals import is_numeral
from ....syntax import tree
from ....syntax.source import Span
from ...terms.building import broken, mapped, negation
from ...terms.forms import (
    Adapt,
    Arithmetic,
    Constant,
    Equal,
    Facts,
    FieldOf,
    In,
    IsNull,
    ListOf,
    Member,
    Negative,
    Order,
    Term,
    UntypedSum,
    walk,
)
from ..relations import Fit, contains, family, fit, join, overlap
from ..scope import Scope
from .conversions import coerce, comparable, report_optional, serving_as, subject, unify
from .narrowing import by_tag, presence

_TIME_ARITHMETIC = {
    ("time", "+", "duration"): TIME,
    ("duration", "+", "time"): TIME,
    ("time", "-", "duration"): TIME,
    ("time", "-", "time"): DURATION,
    ("duration", "+", "duration"): DURATION,
    ("duration", "-", "duration"): DURATION,
    ("duration", "*", "float"): DURATION,
    ("float", "*", "duration"): DURATION,
    ("duration", "/", "float"): DURATION,
    ("duration", "/", "duration"): FLOAT,
}


def comparison(left: Term, operator: tree.Comparator, right: Term, scope: Scope, span: Span) -> Term:
    if "broken" in (left.type.kind, right.type.kind):
        # What it would have ruled out is unknown, so nothing that it names is reported as unguarded.
        facts = {term.path: broken().type for term in (left, right) if term.path}
        return broken().but(when_true=facts, when_false=facts)
    match operator:
        case "==" | "!=":
            term = _equality(left, right, scope, span)
        case "in" | "not in":
            term = _membership(left, right, scope, span)
        case _:
            return _ordering(left, operator, right, scope, span)
    return negation(term) if operator in ("!=", "not in") else term


def _equality(left: Term, right: Term, scope: Scope, span: Span) -> Term:
    if NULL in (left.type, right.type):
        other = right if left.type == NULL else left
        if not overlap(other.type, NULL) and not other.narrowed:
            message = f"`{subject(other)}` is `{other.type}`, so it is never null"
            scope.report(span, "never-holds", message, _help_with_null(other))
        return IsNull(other).but(when_false=presence(other))
    if not _can_equal(left, left.type, right, right.type, scope, span):
        return broken()
    facts: Facts = {}
    otherwise: Facts = {}
    for one, other in ((left, right), (right, left)):
        chosen, others = by_tag(one, (other,))
        facts |= chosen | (presence(one) if other.type.kind not in ("optional", "any") else {})
        otherwise |= others
    left, right = _typed_like(left, right.type, scope, span), _typed_like(right, left.type, scope, span)
    (left, right), common = unify([left, right], scope, span)
    return Equal(comparable(left, common or ANY), comparable(right, common or ANY)).but(
        when_true=facts, when_false=otherwise
    )


def _help_with_null(term: Term) -> str:
    """Of a map's member, the question was most likely whether it is there."""
    if isinstance(term, Member) and term.container.type.kind == "map":
        key = json.dumps(term.key.value) if isinstance(term.key, Constant) else subject(term.key)
        return f"an absent key is an error: write `{key} in {term.subject}`, or `{subject(term)}?` to get null"
    if any(isinstance(part, Member) for part in walk(term)) and isinstance(term, Member | FieldOf):
        return f"an absent key or item is an error: write `{subject(term)}?` to get null"
    return "drop the test"


def _membership(item: Term, container: Term, scope: Scope, span: Span) -> Term:
    if container.type.kind == "optional":
        return report_optional(container, scope, container.node.span if container.node else span)
    if container.type.kind in ("str", "choice", "map", "record"):
        check_key(item, container.type, scope)
        return In(coerce(item, STR, scope, span), container)
    if container.type == ANY:
        seeks_tag = isinstance(item, Constant) and str(item.value).startswith("!")
        container = Adapt("members" if seeks_tag else "untagged", container, list_of(ANY), subject(container))
    if container.type.kind != "list":
        message = f"`in` needs a list, a map or text, but `{subject(container)}` is `{container.type}`"
        return scope.report(span, "type", message)
    held = container.type.item
    if not _can_equal(item, item.type, container, held, scope, span):
        return broken()
    facts = {} if held.kind in ("optional", "null", "any") else presence(item)
    chosen, others = by_tag(item, container.items) if isinstance(container, ListOf) else ({}, {})
    if held == ANY and item.type != ANY:
        container = coerce(container, list_of(optional(family(item.type))), scope, span)
    item = _typed_like(item, held, scope, span)
    common = join(item.type, container.type.item) or ANY
    if contains(common, "record", "any"):
        container = mapped(container, lambda each: comparable(serving_as(each, common), common))
    return In(comparable(serving_as(item, common), common), container).but(when_true=facts | chosen, when_false=others)


def check_key(key: Term, container: Type, scope: Scope) -> None:
    names = [field.name for field in container.fields]
    is_declared_closed = container.kind == "record" and container.closed and container.name
    if is_declared_closed and isinstance(key, Constant) and key.node and key.value not in names:
        scope.report(
            key.node.span,
            "unknown-field",
            f"`{container}` has no field `{key.value}`",
            suggest(str(key.value), names, "fields"),
        )


def _can_equal(left: Term, one: Type, right: Term, other: Type, scope: Scope, span: Span) -> bool:
    for term, spelt, declared in ((left, one, other.present), (right, other, one.present)):
        if (
            spelt.kind == declared.kind == "choice"
            and declared.closed
            and not spelt.closed
            and (isinstance(term, Constant) or term.type.kind == "list")
        ):
            for stray in (each for each in spelt.choices if each not in declared.choices):
                message = f"`{subject(right if term is left else left)}` is never `{stray}`"
                scope.report(
                    term.node.span if term.node else span, "never-holds", message, suggest(stray, declared.choices)
                )
                return False
    if not overlap(one, other):
        help = "write `time(...)`" if "time" in (one.kind, other.kind) else "nothing is converted for a comparison"
        if {family(one), family(other)} == {STR, FLOAT}:
            help += ": read the text with `parse_number(...)`"
        scope.report(span, "never-holds", f"`{one}` and `{other}` are never equal", help)
    return overlap(one, other)


def _typed_like(term: Term, other: Type, scope: Scope, span: Span) -> Term:
    """An untyped value of another kind is an error, not just unequal, so that `!=` cannot pass on it."""
    if not contains(term.type, "any") or contains(other, "any"):
        return term
    target = optional(family(other))
    return term if Fit.NOT in fit(term.type, target) else coerce(term, target, scope, span)


def _ordering(left: Term, operator: tree.OrderOperator, right: Term, scope: Scope, span: Span) -> Term:
    if left.type == right.type == ANY:
        return Order(left, operator, right, is_untyped=True)
    typed = right if left.type == ANY else left
    if not (check_ordered(left, left.type, scope, span) and check_ordered(right, right.type, scope, span)):
        return broken()
    texts = [each.value for each in (left, right) if isinstance(each, Constant) and isinstance(each.value, str)]
    if numeral := next(filter(is_numeral, texts), None):
        message = f'this compares with "{numeral}" letter by letter, so "9" comes after "10"'
        scope.report(span, "text-order", message, "use `parse_number` or `compare_versions`", "warning")
    left, right = (
        coerce(term, family(typed.type), scope, term.node.span if term.node else span) for term in (left, right)
    )
    return Order(left, operator, right, is_untyped=family(typed.type) == STR and all(map(is_numeral, texts)))


def check_ordered(term: Term, type: Type, scope: Scope, span: Span) -> bool:
    if type.kind == "optional":
        report_optional(term, scope, term.node.span if term.node else span)
    elif type.kind == "choice" and type.closed:
        scope.report(span, "type", f"the choices of `{subject(term)}` have no order", "list them: `... in [...]`")
    elif type.kind not in ("int", "float", "str", "choice", "time", "duration", "any", "never", "broken"):
        scope.report(span, "type", f"values of type `{type}` have no order")
    else:
        return True
    return False


def arithmetic(left: Term, operator: tree.ArithmeticOperator, right: Term, scope: Scope, span: Span) -> Term:
    for term in (left, right):
        if term.type.kind == "optional":
            return report_optional(term, scope, term.node.span if term.node else span)
        if term.type.kind == "broken":
            return term
    if operator == "+" and left.type == right.type == ANY:
        return UntypedSum(left, right)
    untyped = ANY in (left.type, right.type)
    if untyped:
        wanted = _partner(right.type if left.type == ANY else left.type, operator)
        left, right = (coerce(term, wanted, scope, span) if term.type == ANY else term for term in (left, right))
    one, other = family(left.type).kind, family(right.type).kind
    if one == other == "float":
        if left.type.kind == right.type.kind == "int" and operator != "/":
            return Arithmetic(left, operator, right, INT)
        return Adapt("finite", Arithmetic(left, operator, right, FLOAT), ANY if untyped else FLOAT)
    if operator == "+" and one == other == "str":
        return Arithmetic(left, "+", right, STR)
    if operator == "+" and left.type.kind == right.type.kind == "list":
        (left, right), common = unify([left, right], scope, span)
        return Arithmetic(left, "+", right, common or list_of(ANY))
    if (one, operator, other) in _TIME_ARITHMETIC:
        return Arithmetic(left, operator, right, _TIME_ARITHMETIC[one, operator, other])
    help = 'write `"...{value}..."` to put a value in text' if operator == "+" and "str" in (one, other) else None
    return scope.report(span, "type", f"`{operator}` does not work on `{left.type}` and `{right.type}`", help)


def _partner(type: Type, operator: str) -> Type:
    """What an untyped operand must be, given the other one."""
    if type.kind == "time" and operator == "+":
        return DURATION
    if type.kind == "any" or (type.kind == "duration" and operator in "*/"):
        return FLOAT
    return list_of(ANY) if type.kind == "list" else family(type)


def negative(operand: Term, scope: Scope, span: Span) -> Term:
    if operand.type.kind not in ("int", "duration"):
        operand = coerce(operand, FLOAT, scope, span)
    return Negative(operand, operand.type)
