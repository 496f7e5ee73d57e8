"""Makes a term serve as another type, with a check at run time where `any` is involved."""

from ....model.diagnostics import suggest
from ....model.types import NULL, Type
from ....model.wording import shorten
from ....syntax.printer import expression_text
from ....syntax.source import Span
from ...terms.forms import Cast, ComparisonKey, Conversion, Convert, Term
from ..relations import Fit, contains, fit, has_times, join
from ..scope import Scope

_CURES = {
    ("str", "time"): "write `time(...)`",
    ("choice", "time"): "write `time(...)`",
    ("str", "duration"): "write `duration(...)`",
    ("choice", "duration"): "write `duration(...)`",
    ("int", "duration"): 'write it with its unit, as in `duration("90s")`',
    ("int", "str"): 'write `"{...}"` to make text of it',
    ("str", "int"): "write `parse_int(...)`",
    ("str", "float"): "write `parse_number(...)`",
    ("list", "bool"): "there is no truthiness: write `len(...) > 0`",
    ("str", "bool"): 'there is no truthiness: write `... != ""`',
    ("int", "bool"): "there is no truthiness: write `... != 0`",
    ("optional", "bool"): "there is no truthiness: write `... != null`",
    ("map", "list"): "write `keys(...)` or `values(...)`, or loop with `for key, value in`",
    ("lineage", "list"): "take its `order`, `roots` or `tips`",
}


def coerce(term: Term, target: Type, scope: Scope, span: Span) -> Term:
    if term.type is target:
        return term
    needed = fit(term.type, target)
    if Fit.NOT in needed:
        return report_misfit(term, target, scope, span)
    if Fit.COMPLETED in needed:
        term = serving_as(term, target)
    if Fit.CHECKED in needed:
        return revived(Cast(term, target, subject(term), target)).but(node=term.node)
    return term


def unify(terms: list[Term], scope: Scope, span: Span) -> tuple[list[Term], Type | None]:
    """Bring the branches of a choice, or the items of a list, to one type."""
    common: Type | None = Type("never")
    for term in terms:
        common = common and join(common, term.type)
    if common is None:
        return terms, None
    return [serving_as(term, common) for term in terms], common


def revived(term: Term) -> Term:
    return _converted("revive", term) if has_times(term.type) else term


def serving_as(term: Term, type: Type) -> Term:
    """Write into a value whatever its own type gives it and the other type would lose."""
    if Fit.COMPLETED not in fit(term.type, type):
        return term
    return _converted("fill" if _fills_absent(term.type, type) else "complete", term)


def _fills_absent(own: Type, other: Type) -> bool:
    """Whether a field that is absent, and so null, would read as something else under the other type."""
    own, other = own.present, other.present
    if own.variants:
        return any(_fills_absent(variant, other) for variant in own.variants)
    pairs = [(field, theirs) for field in own.fields if (theirs := other.field(field.name))]
    if any(
        not mine.required and mine.default is None and (theirs.required or theirs.default) for mine, theirs in pairs
    ):
        return True
    inner = [*zip(own.arguments, other.arguments, strict=False), *((mine.type, theirs.type) for mine, theirs in pairs)]
    return any(_fills_absent(*pair) for pair in inner)


def completed(term: Term) -> Term:
    """For output: every declared field of every record is there."""
    return _converted("fill", term) if contains(term.type, "record") else term


def _converted(how: Conversion, term: Term) -> Term:
    return Convert(how, term, term.type, term.type).but(node=term.node)


def comparable(term: Term, type: Type) -> Term:
    """Give a term that Python's `==` compares as the language does."""
    return ComparisonKey(term, type) if contains(type, "record", "any") else term


def subject(term: Term) -> str:
    return "the value" if term.node is None else shorten(expression_text(term.node), 60)


def report_optional(term: Term, scope: Scope, span: Span, cure: str = "give it a fallback with `??`") -> Term:
    help = (
        f"guard it with `{subject(term)} != null`, or {cure}"
        if term.path
        else f"name it with `let` and guard it, or {cure}"
    )
    return scope.report(span, "unguarded-optional", f"`{subject(term)}` may be null", help)


def report_misfit(term: Term, target: Type, scope: Scope, span: Span) -> Term:
    source = term.type
    if source.kind == "optional" and Fit.NOT not in fit(source.item, target):
        return report_optional(term, scope, span)
    wanted = {"list[any]": "a list", "map[any]": "a map"}.get(str(target), f"`{target}`")
    found = "null" if source == NULL else f"`{source}`"
    message = f"expected {wanted}, but `{subject(term)}` is {found}"
    return scope.report(span, "type", message, _cure(source, target.present))


def _cure(source: Type, target: Type) -> str | None:
    if source.kind == target.kind == "choice":
        return suggest(next(each for each in source.choices if each not in target.choices), target.choices)
    if source.kind == target.kind == "list":
        return _cure(source.item, target.item)
    if source.kind == target.kind == "record":
        for field in source.fields if target.closed else ():
            if target.field(field.name) is None:
                return f"`{target}` has no field `{field.name}`"
        for wanted in target.fields:
            own = source.field(wanted.name)
            if own is None and (wanted.required or not source.closed):
                return f"it does not declare the field `{wanted.name}`"
            if own is not None and Fit.NOT in fit(own.type, wanted.type):
                return f"its field `{wanted.name}` is `{own.type}`, where `{wanted.type}` is wanted"
    return _CURES.get((source.kind, target.kind))
