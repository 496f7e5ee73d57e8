"""Computes what is constant, and gives one form to what can be spelt in several ways."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..terms import FALSE, NULL, TRUE, Term, call, is_number, is_text, last_name, listed, lit

MOST_ROWS = 400
_MOST_TURNS = 12  # of a loop over numbers. Of its later turns a few are taken, to show how long it is
_LONGEST = 10_000
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": math.pow,
    "<<": lambda number, places: int(math.ldexp(number, places)),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def table(**groups: str) -> dict[str, str]:
    return {word: meaning for meaning, words in groups.items() for word in words.split()}


_SPELLINGS = {"===": "==", "is": "==", "!==": "!=", "is not": "!=", "&&": "and", "||": "or", "??": "or"}
_MEANINGS = table(
    same="list tuple iter into_iter iter_mut to_string to_owned to_vec as_str as_ref as_slice as_deref clone cloned "
    "copied into collect Some Ok stream boxed float64 int64 freeze",
    listed="asList of arguments vec",
    length="len size",
    equal="eq is_ equals Equal DeepEqual deepEquals isDeepStrictEqual isEqual Is",
    has="contains includes Contains containsKey contains_key has",
    starts="startswith startsWith starts_with HasPrefix",
    ends="endswith endsWith ends_with HasSuffix",
    empty="isEmpty is_empty",
    present="is_some is_ok isPresent nonNull",
    absent="is_none isNull",
    size="abs Abs fabs",
    message="str String getMessage Error toString",
    pairs="items entries",
    numbered="enumerate",
    ordered="sorted",
)
# Any other plain function may be the one under test, whatever its name suggests.
_BUILT_IN = {"list", "tuple", "iter", "len", "abs", "fabs", "str", "String", "enumerate", "range", "zip", "eq", "is_"}
_BUILT_IN |= {
    "vec",
    "Some",
    "Ok",
    "to_string",
    "arguments",
    "asList",
    "float64",
    "int64",
    "isDeepStrictEqual",
    "sorted",
}
# A name that was imported holds its module in `ref`.
_STANDARD = (None, "operator", "math", "util", "node:util", "std", "java.util.Arrays")
_NAMESPACES = {"Arrays", "Objects", "List", "Set", "Stream", "Arguments", "Math", "Object", "IntStream"}
_NAMESPACES |= {"reflect", "strings", "bytes", "cmp", "slices", "maps", "math", "util", "errors", "_"}


def truth_of(term: Term) -> bool | None:
    if term.op in ("closure", "class"):
        return True
    if not term.constant:
        return None
    return bool(term.ref if term.op == "lit" else term.parts)


def negated(term: Term) -> Term:
    truth = truth_of(term)
    return lit(not truth) if truth is not None else term[0] if term.op == "not" else Term("not", "", term)


def binary(sign: str, left: Term, right: Term) -> Term:
    sign = _SPELLINGS.get(sign, sign)
    if sign in ("!=", "not in"):
        return negated(binary("==" if sign == "!=" else "in", left, right))
    if sign == "in":
        return binary("has", right, left)
    if sign in ("and", "or"):
        return _logical(sign, left, right)
    if sign == "has" and left.op == "list" and len(left.parts) == 1:
        return binary("==", left[0], right)
    if sign == "+" and left.op == right.op == "list" and len(left.parts) + len(right.parts) <= MOST_ROWS:
        return listed(*left.parts, *right.parts)
    if sign == "==" and (compared := _compared(left, right) or _compared(right, left)):
        return compared
    folded = _constant(sign, left, right) if left.constant and right.constant else None
    return folded or Term("binary", sign, left, right)


def _logical(sign: str, left: Term, right: Term) -> Term:
    if (truth := truth_of(left)) is not None:
        return right if truth == (sign == "and") else left
    if right in (TRUE, FALSE) and right.constant:
        return left if (right == TRUE) == (sign == "and") else right
    return Term("binary", sign, left, right)


def _compared(left: Term, right: Term) -> Term | None:
    """Simplify a comparison of something that is itself a comparison."""
    is_test = left.op == "not" or (left.op == "binary" and left.text not in ("and", "or", *"+-*/%&|^"))
    if is_test and right in (TRUE, FALSE):
        return left if right == TRUE else negated(left)
    if last_name(left) in ("Diff", "Compare") and len(left.parts) > 2 and right in (lit(""), lit(0)):
        is_partial = any(last_name(each).startswith(("IgnoreF", "IgnoreT")) for each in left.parts[3:])
        return binary("resembles" if is_partial else "==", left[1], left[2])
    return None


def _constant(sign: str, left: Term, right: Term) -> Term | None:
    if sign == "==":
        return lit(left == right)
    if sign == "has" and left.op != "lit":
        return lit(right in [part[0] if part.op == "pair" else part for part in left.parts])
    if left.op != "lit" or right.op != "lit":
        return None
    if is_text(left) and is_text(right) and sign in ("has", "starts", "ends"):
        tests = {"has": left.ref.__contains__, "starts": left.ref.startswith, "ends": left.ref.endswith}
        return lit(tests[sign](right.ref))
    sizes = [abs(each.ref) if is_number(each) else len(each.text) for each in (left, right)]
    grows = sign in ("*", "+") and not (is_number(left) and is_number(right))
    if sign not in _ARITHMETIC or max(sizes) > 1e30 or (sign == "%" and is_text(left)):
        return None
    if grows and _ARITHMETIC[sign](*sizes) > _LONGEST:
        return None
    try:
        return lit(_ARITHMETIC[sign](left.ref, right.ref), left.place)
    except (TypeError, ValueError, ArithmeticError):
        return None


def item(whole: Term, key: Term) -> Term:
    """Give `whole[key]`, which is also `whole.key` if the key is text."""
    if whole.op == "list" and is_number(key) and isinstance(key.ref, int) and -len(whole.parts) <= key.ref:
        return whole[key.ref] if key.ref < len(whole.parts) else Term("index", "", whole, key)
    if whole.op == "map":
        found = [pair[1] for pair in whole.parts if pair.op == "pair" and pair[0] == key]
        if found:
            return found[-1]
    if is_text(key):
        if key.ref == "length":
            return applied(call("len", whole))
        if whole.op == "error" and key.ref in ("value", "exception", "message"):
            return whole
        return Term("attr", key.ref, whole)
    return Term("index", "", whole, key)


def sliced(whole: Term, start: Term, stop: Term) -> Term:
    ends = [end.ref for end in (start, stop) if end == NULL or (is_number(end) and isinstance(end.ref, int))]
    if len(ends) == 2 and whole.op == "list":
        return listed(*whole.parts[ends[0] : ends[1]])
    if len(ends) == 2 and is_text(whole):
        return lit(whole.ref[ends[0] : ends[1]], whole.place)
    return call("slice", whole, start, stop)


def applied(term: Term) -> Term:
    """Simplify a call of a function that is not the tests' own."""
    callee, values = term[0], list(term.parts[1:])
    is_method = callee.op == "attr" and not (callee[0].op == "name" and callee[0].text in _NAMESPACES)
    values = [callee[0], *values] if is_method else values
    word = last_name(callee) if callee.op != "call" else ""
    if callee.op == "name" and (word not in _BUILT_IN or callee.ref not in _STANDARD):
        return term
    meaning = _MEANINGS.get(word, "")
    if meaning == "listed" and not is_method:
        return values[0] if word == "asList" and len(values) == 1 and values[0].op == "list" else listed(*values)
    if (numbers := _numbers(term)) is not None:
        return term if numbers[_MOST_TURNS:] else listed(*map(lit, numbers))
    if word == "zip" and values and all(each.op == "list" for each in values):
        return listed(*(listed(*row) for row in zip(*(each.parts for each in values), strict=False)))
    if word in ("slice", "take", "skip") and len(values) > 1 and values[0].op == "list":
        ends = [NULL, values[1]] if word == "take" else [*values[1:], NULL]
        return sliced(values[0], ends[0], ends[1])
    if len(values) == 2 and meaning in ("equal", "has", "starts", "ends"):
        return binary("==" if meaning == "equal" else meaning, *values)
    if word == "get" and len(values) == 2 and is_method and (is_number(values[1]) or values[0].op == "map"):
        return item(*values)
    return (_unary(meaning, values[0]) if len(values) == 1 else None) or term


def _numbers(term: Term) -> range | None:
    ends = [each.ref for each in term.parts[1:4]]
    if term.op != "call" or last_name(term) != "range" or not ends or any(type(each) is not int for each in ends):
        return None
    return range(*ends) if 0 not in ends[2:] else None


def _unary(meaning: str, value: Term) -> Term | None:
    match meaning:
        case "same":
            return value
        case "message" if value.op == "error" or is_text(value):
            return value
        case "length":
            is_known = value.constant and (value.op != "lit" or is_text(value))
            return lit(len(value.ref if value.op == "lit" else value.parts)) if is_known else call("len", value)
        case "empty":
            return binary("==", applied(call("len", value)), lit(0))
        case "present" | "absent":
            return binary("==" if meaning == "absent" else "!=", value, NULL)
        case "size":
            return lit(abs(value.ref)) if is_number(value) else call("abs", value)
        case "ordered" if value.op == "list" and (all(map(is_number, value.parts)) or all(map(is_text, value.parts))):
            return listed(*sorted(value.parts, key=lambda each: each.ref))
        case "pairs" if value.op == "map":
            return listed(*(listed(*pair.parts) for pair in value.parts))
        case "pairs" | "numbered" if value.op == "list":
            return listed(*(listed(lit(at), each) for at, each in enumerate(value.parts)))
    return None


def rows_of(term: Term) -> Sequence[Term] | None:
    """Give what a loop over a value visits, if that is known. An empty list may have been filled out of sight."""
    if (numbers := _numbers(term)) is not None:
        later = [each for power in (4, 6, 9, 12) for each in numbers[2**power :][:1]]
        return [lit(each) for each in (*numbers[:_MOST_TURNS], *later)]
    if term.op not in ("list", "map") or any(part.op == "spread" for part in term.parts):
        return None
    return [part[0] if part.op == "pair" else part for part in term.parts] if term.parts or term.constant else None
