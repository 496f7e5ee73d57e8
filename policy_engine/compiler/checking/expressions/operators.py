"""The typing of comparisons and arithmetic."""

from ....model.diagnostics import suggest
from ....model.types import ANY, DURATION, FLOAT, INT, NULL, STR, TIME, Field, Type, list_of, optional
from ....syntax import tree
from ....syntax.source import Span
from ...terms.building import broken, mapped, negation, null
from ...terms.forms import (
    Adapt,
    Arithmetic,
    Constant,
    Equal,
    Facts,
    In,
    IsNull,
    IsOfType,
    Negative,
    Order,
    Term,
    UntypedSum,
)
from ..relations import Fit, contains, family, fit, has_times, join, overlap
from ..scope import Scope
from .conversions import coerce, comparable, report_optional, serving_as, subject, unify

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


def type_test(operand: Term, type: Type, scope: Scope, span: Span) -> Term:
    if type == NULL:
        return comparison(operand, "==", null(), scope, span)
    spelt_as_text = has_times(type) and contains(operand.type, "str", "choice")
    if not overlap(operand.type, type) and not spelt_as_text:
        scope.report(span, "never-holds", f"`{subject(operand)}` is `{operand.type}`, so it is never `{type}`")
    facts = {} if type.kind in ("optional", "any") else _presence(operand)
    if operand.path is not None and fit(operand.type.present, type) != Fit.AS_IT_IS:
        facts[operand.path] = _both(operand.type.present, type)
    # A closed record is tested as it was written; any other, with the defaults that its own type gives it.
    tested = operand if type.closed else serving_as(operand, ANY)
    if tested is not operand and operand.path is not None and operand.type.present.kind != "record":
        facts.pop(operand.path, None)
    return IsOfType(tested, type).but(when_true=facts)


def _both(known: Type, tested: Type) -> Type:
    if known.kind != "record" or tested.kind != "record":
        return tested
    fields = {field.name: field for field in known.fields}
    for field in tested.fields:
        own = fields.get(field.name)
        if own is None or fit(own.type, field.type) != Fit.AS_IT_IS:
            fields[field.name] = field if own is None or (field.required and _is_plain(own)) else own
    return Type("record", fields=tuple(fields.values()), closed=known.closed or tested.closed)


def _is_plain(field: Field) -> bool:
    """Whether it reads the same under any type, having no default or time in it."""
    return fit(Type("record", fields=(field,)), ANY) == Fit.AS_IT_IS


def _presence(term: Term) -> Facts:
    """What is known once a term is known not to be null."""
    own = {term.path: term.type.present} if term.path is not None and term.type.kind == "optional" else {}
    return term.when_present | own


def _equality(left: Term, right: Term, scope: Scope, span: Span) -> Term:
    if NULL in (left.type, right.type):
        other = right if left.type == NULL else left
        if not overlap(other.type, NULL) and not other.narrowed:
            scope.report(
                span, "never-holds", f"`{subject(other)}` is `{other.type}`, so it is never null", "drop the test"
            )
        return IsNull(other).but(when_false=_presence(other))
    if not _can_equal(left, left.type, right, right.type, scope, span):
        return broken()
    facts: Facts = {}
    for one, other in ((left, right), (right, left)):
        facts |= _presence(one) if other.type.kind not in ("optional", "any") else {}
    left, right = _typed_like(left, right.type, scope, span), _typed_like(right, left.type, scope, span)
    (left, right), common = unify([left, right], scope, span)
    return Equal(comparable(left, common or ANY), comparable(right, common or ANY)).but(when_true=facts)


def _membership(item: Term, container: Term, scope: Scope, span: Span) -> Term:
    if container.type.kind == "optional":
        return report_optional(container, scope, container.node.span if container.node else span)
    if container.type.kind in ("str", "choice", "map", "record"):
        check_key(item, container.type, scope)
        return In(coerce(item, STR, scope, span), container)
    if container.type == ANY:
        container = Adapt("members", container, list_of(ANY), subject(container))
    if container.type.kind != "list":
        message = f"`in` needs a list, a map or text, but `{subject(container)}` is `{container.type}`"
        return scope.report(span, "type", message)
    held = container.type.item
    if not _can_equal(item, item.type, container, held, scope, span):
        return broken()
    facts = {} if held.kind in ("optional", "null", "any") else _presence(item)
    if held == ANY and item.type != ANY:
        container = coerce(container, list_of(optional(family(item.type))), scope, span)
    item = _typed_like(item, held, scope, span)
    common = join(item.type, container.type.item) or ANY
    if contains(common, "record", "any"):
        container = mapped(container, lambda each: comparable(serving_as(each, common), common))
    return In(comparable(serving_as(item, common), common), container).but(when_true=facts)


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
    left, right = (
        coerce(term, family(typed.type), scope, term.node.span if term.node else span) for term in (left, right)
    )
    return Order(left, operator, right)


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
