"""Turns a condition that must hold into claims of one form, whichever way it was written."""

import math

from ..facts import Claim
from ..terms import FALSE, NULL, TRUE, Term, arguments_of, is_number, is_text, keyword_of, last_name, lit
from .folding import negated, truth_of

ANY_ERROR = Term("name", "Exception")
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def near(subject: Term, expected: Term, margin: Term) -> Term:
    return Term("near", "", subject, expected, margin)


def widest_margin(call: Term) -> Term | None:
    words = ("abs_tol", "atol", "rel_tol", "rtol", "delta", "epsilon")
    given = [each[0] for each in call.parts if each.op == "keyword" and each.text in words]
    return max(given, key=lambda each: each.ref if is_number(each) else math.inf, default=None)


def error_of(subject: Term) -> Term:
    return Term("error", "", subject)


def claims_of(condition: Term, is_typed: bool, holds: bool = True) -> list[Claim]:
    """In a typed language only `true` is truthy, so to be truthy is to equal it."""
    if truth_of(condition) is not None:
        return []
    if condition.op == "not":
        return claims_of(condition[0], is_typed, not holds)
    if condition.op == "near" and holds:
        return [_oriented(condition[0], "near", condition[1])._replace(margin=condition[2])]
    if condition.op == "binary" and condition.text in ("and", "or"):
        if (condition.text == "and") == holds:
            return [claim for part in condition.parts for claim in claims_of(part, is_typed, holds)]
        return [Claim(condition if holds else negated(condition), "either")]
    if condition.op == "binary" and condition.text.strip("+-*/%&|^"):
        return _comparison(condition[0], condition.text, condition[1], holds)
    if holds and (special := _predicate(condition)):
        return [special]
    if is_typed:
        return [Claim(condition, "==", TRUE if holds else FALSE)]
    return [Claim(condition, "truthy" if holds else "falsy")]


def _predicate(condition: Term) -> Claim | None:
    word, values = last_name(condition), arguments_of(condition)
    if word == "isinstance" and len(values) == 2:
        return Claim(values[0], "instanceof", values[1])
    if word == "isclose" and len(values) == 2:
        margin = widest_margin(condition) or lit(1e-9)
        return _oriented(values[0], "near", values[1])._replace(margin=margin)
    if word == "search" and len(values) == 2 and is_text(values[0]):
        return Claim(values[1], "matches", values[0])
    if word == "is_err" and condition[0].op == "attr":
        return Claim(condition[0][0], "raises", ANY_ERROR)
    return None


def _comparison(left: Term, sign: str, right: Term, holds: bool) -> list[Claim]:
    if not holds and sign in _OPPOSITE:
        sign, holds = _OPPOSITE[sign], True
    subject, sign, expected, _ = claim = _oriented(left, sign, right)
    if not holds:
        return [Claim(subject, f"not {sign}", expected)]
    gap = subject[1] if subject.op == "call" and last_name(subject) == "abs" and len(subject.parts) == 2 else NULL
    if sign in ("<", "<=") and gap.op == "binary" and gap.text == "-":
        return [_oriented(gap[0], "near", gap[1])._replace(margin=expected)]
    if sign in ("<", "<=") and gap != NULL:
        return [Claim(gap, "near", lit(0), expected)]
    values = arguments_of(expected)
    if sign == "==" and last_name(expected) == "approx" and values:
        return [Claim(subject, "near", values[0], _margin(expected, values))]
    if sign in ("==", "matches") and last_name(expected) == "Err" and values:
        return [Claim(subject, "raises", ANY_ERROR), Claim(error_of(subject), sign, values[0])]
    if sign == "==" and subject.op == expected.op == "list" and 0 < len(subject.parts) == len(expected.parts):
        return [_oriented(one, sign, other) for one, other in zip(subject.parts, expected.parts, strict=True)]
    return [claim]


def _margin(approx: Term, values: list[Term]) -> Term:
    share = keyword_of(approx, "rel") or (values[1] if len(values) > 1 else None)
    given = [each for each in (keyword_of(approx, "abs"), share) if each]
    if not all(map(is_number, given)):
        return given[0]
    size = abs(values[0].ref) if is_number(values[0]) else 1
    return lit(max((each.ref * (size if each is share else 1) for each in given), default=1e-9))


def _oriented(left: Term, sign: str, right: Term) -> Claim:
    if (sign in _FLIPPED or sign in ("near", "resembles")) and _computed(left) < _computed(right):
        return Claim(right, _FLIPPED.get(sign, sign), left)
    if sign == "has" and left.constant and left.op == "list":
        return Claim(right, "among", left)
    return Claim(left, sign, right)


def _computed(term: Term) -> int:
    """Rank how much a side of a comparison looks like the result, and not like what is expected of it."""
    if term.constant or last_name(term) in ("approx", "Err"):
        return 0
    return 2 if term.op not in ("list", "map") and any(each.op == "call" for each in term.walk()) else 1
