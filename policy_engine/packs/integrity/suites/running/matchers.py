"""The assertion libraries of every language: what a call of one of them demands."""

import re
from collections.abc import Sequence

from ..terms import FALSE, NULL, TRUE, Term, arguments_of, call, chain_of, is_number, keyword_of, last_name, lit
from .claims import near, widest_margin
from .folding import applied, binary, item, negated, table

# By a matcher's name in lower case, without the words that libraries put around it.
_MEANINGS = table(
    equal="be is eq eql equal equals equalto strictequal deepequal deepstrictequal same sameas exactly equalvalues "
    "arrayequals iterableequals listequal dictequal tupleequal setequal sequenceequal multilineequal containsexactly "
    "dataeq hasvalue erroris",
    unordered="countequal elementsmatch",
    unequal="ne",
    truthy="ok truthy that",
    falsy="falsy",
    true="true",
    false="false",
    null="null none nil undefined nullvalue noerror nilerror iferror",
    defined="defined exist error present",
    empty="empty",
    zero="zero",
    length="length lengthof len size",
    has="contain contains include includes containequal containsstring containskey hasitem errorcontains "
    "messagecontaining haveproperty property",
    within="in",
    starts="startswith",
    ends="endswith",
    matches="match matches regex regexp",
    instanceof="instance instanceof a an type",
    near="closeto almostequal almostequals indelta inepsilon approximately approxeq relativeeq absdiffeq allclose",
    above="greater greaterthan above gt",
    least="greaterequal greaterorequal greaterthanorequal greaterthanorequalto least gte",
    below="less lessthan below lt",
    most="lessequal lessorequal lessthanorequal lessthanorequalto most lte",
    raises="raises raisesregex throw throws throwerror throwsexactly throwsasync rejects panics thrownby rejectedwith",
    survives="doesnotthrow doesnotreject all timeout timeoutpreemptively",
    message="message withmessage equalerror",
)
_SIGNS = {"above": ">", "least": ">=", "below": "<", "most": "<=", "equal": "==", "unequal": "!=", "within": "in"}
_SIGNS |= {"message": "==", **{each: each for each in ("has", "starts", "ends", "matches", "instanceof")}}
_VALUES = {"null": NULL, "zero": lit(0), "true": TRUE, "false": FALSE}
_OPENERS = ("expect", "assertThat", "assertThatThrownBy", "assertThatCode", "expectTypeOf", "assert_that")
_LIBRARIES = ("assert", "require", "strict")
_SUITE_LIBRARIES = (["", "Require"], ["", "Assert"], ["", "assert"])
_REMARKS = ("as", "describedAs", "withFailMessage", "soft", "poll")
_FAILURES = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "Failf", "FailNow")
_MOCK_CHECK = r"assert_(not_|any_|has_)?(called|call|awaited)"


def meaning_of(word: str) -> tuple[str, bool]:
    """Give what a matcher's name means, or else the name, and whether it is negated."""
    plain = re.sub(r"^(debug)?assert(?=.)", "", word.lower().replace("_", ""))
    for start in ("", "is", "tobe", "tohave", "to", "has"):
        rest = plain.removeprefix(start)
        for core in (rest, rest.removesuffix("f")):
            if core in _MEANINGS:
                return _MEANINGS[core], False
            if (found := re.fullmatch("(?:does)?not(.*)", core)) and (positive := found[1] or "is") in _MEANINGS:
                return _MEANINGS[positive], True
    return ("truthy" if plain in ("assert", "debugassert") else word), False


def is_failure(term: Term) -> bool:
    chain = chain_of(term)
    if chain[-1] in _FAILURES and term[0].op == "attr":
        return term[0][0].op == "tester" or chain[0] in _LIBRARIES
    plain = chain[-1] in ("fail", "panic", "unreachable") and term[0].op != "call"
    return plain and (term[0].op == "name" or term[0][0].op in ("name", "object", "tester"))


def is_fluent(term: Term) -> bool:
    chain = chain_of(term)
    is_opened = len(chain) > 1 and (chain[0] in _OPENERS or (chain[1] in _OPENERS[1:] and len(chain) > 2))
    return (is_opened or "should" in chain[1:-1]) and fluent_parts(term)[0] != Term("name", "expect")


def fluent_parts(term: Term) -> tuple[Term, list[tuple[str, list[Term]]]]:
    """Split `expect(x).not.toBe(y)` into `x` and the links that follow it."""
    links: list[tuple[str, list[Term]]] = []
    while term.op in ("call", "attr"):
        values, callee = (list(term.parts[1:]), term[0]) if term.op == "call" else ([], term)
        if values and (callee.text in _OPENERS or callee.text in ("soft", "poll")):
            return values[0], links[::-1]
        if callee.op != "attr":
            break
        if callee.text == "should":
            return callee[0], links[::-1]
        links += [(callee.text, values)] if callee.text not in _REMARKS else []
        term = callee[0]
    return term, links[::-1]


def plain_parts(term: Term, is_typed: bool) -> tuple[str, list[Term]] | None:
    """Give the matcher and the values of a call such as `assertEquals(1, x)`, with the subject first."""
    chain = chain_of(term)
    word, values = chain[-1], [each for each in arguments_of(term) if each.op != "tester"]
    if term[0].op == "call" or chain[0] == "console":
        return None
    word = "ok" if chain == ["strict"] else word
    if re.match(_MOCK_CHECK, word) and term[0].op == "attr":
        return word, [term[0][0], *term.parts[1:]]
    by_tester = term[0].op == "attr" and term[0][0].op == "tester" and meaning_of(word)[0] != word
    by_library = (
        (chain[0] in _LIBRARIES or chain[:2] in _SUITE_LIBRARIES) and len(chain) > 1 + (not chain[0]) and word != "New"
    ) or chain == ["strict"]
    is_named = re.match(r"_?(debug_)?assert|(raises|warns|deprecated_call)$", word) and not re.match(
        "assertThat.|assert_that|assertions", word
    )
    takes_tester = len(values) < len(arguments_of(term)) and re.match("(?i)assert|check|verify|expect", word)
    if not (by_tester or by_library or is_named or takes_tester) or (word == "assertThat" and len(values) < 2):
        return None
    meaning = meaning_of(word)[0]
    # JUnit 4 takes the message first.
    needed = 2 if meaning in ("equal", "near") else 1
    if is_typed and meaning != word and word.startswith("assert") and "_" not in word and len(values) > needed:
        is_message = isinstance(values[0].ref, str) and meaning in ("equal", "true", "false", "null")
        values = values[1:] if is_message and not isinstance(values[-1].ref, str) else values
    if is_typed and "_" not in word and meaning in ("equal", "near", "instanceof", "matches") and len(values) > 1:
        values[:2] = values[1], values[0]
    if word == "assertThat":
        return _hamcrest(values[-2], values[-1])
    return word, values + [each for each in term.parts[1:] if each.op == "keyword"]


def _hamcrest(subject: Term, matcher: Term) -> tuple[str, list[Term]]:
    while last_name(matcher) == "is" and (inner := arguments_of(matcher)) and inner[0].op == "call":
        matcher = inner[0]
    return last_name(matcher) or "is", [subject, *arguments_of(matcher)]


def condition_of(word: str, subject: Term, rest: Sequence[Term], is_typed: bool) -> Term:
    """Give the condition that a matcher stands for. One that is not known is a relation of its own."""
    meaning, is_negated = meaning_of(word)
    values = [each for each in rest if each.op != "keyword"]
    if meaning == "matches" and values and last_name(values[0]) == "regex":
        values[0] = values[0][-1]
    if meaning == "unordered" and values:
        return binary("==", applied(call("sorted", subject)), applied(call("sorted", values[0])))
    if word == "toHaveBeenCalledOnce":
        return condition_of("toHaveBeenCalledTimes", subject, [lit(1)], is_typed)
    if word == "toHaveBeenCalledTimes" and values == [lit(0)]:
        return negated(condition_of("toHaveBeenCalled", subject, [], is_typed))
    if word == "toHaveProperty" and len(values) == 2:
        return binary("==", item(subject, values[0]), values[1])
    if word == "containsExactly":
        values = [Term("list", "", *values)]
    if meaning == "equal" and is_typed and len(values) > 1 and is_number(values[1]) and values[1].ref:
        meaning = "near"
    if meaning in ("true", "false", "truthy", "falsy") and (
        meaning.endswith("y") or not word.startswith(("to", meaning))
    ):
        found = subject if meaning.startswith("t") else negated(subject)
    elif meaning in _VALUES:
        found = binary("==", subject, _VALUES[meaning])
    elif meaning == "defined":
        found = binary("!=", subject, NULL)
    elif meaning == "empty" or (meaning == "length" and values):
        found = binary("==", applied(call("len", subject)), values[0] if meaning == "length" else lit(0))
    elif meaning == "near" and values:
        found = near(subject, values[0], _margin(word, values[1:], Term("call", "", *rest)))
    elif meaning in _SIGNS and values:
        is_partial = meaning == "equal" and chain_of(values[0])[0] == "expect"
        found = binary("resembles" if is_partial else _SIGNS[meaning], subject, values[0])
    else:
        found = Term("binary", word, subject, rest[0] if len(rest) == 1 else Term("list", "", *rest))
    return negated(found) if is_negated else found


def _margin(word: str, values: list[Term], keywords: Term) -> Term:
    if given := widest_margin(keywords):
        return given
    if word == "toBeCloseTo" or "Almost" in word:
        places = keyword_of(keywords, "places") or (values[0] if values else lit(7 if "Almost" in word else 2))
        return lit(0.5 * 10.0**-places.ref) if is_number(places) and abs(places.ref) < 99 else places
    return (arguments_of(values[0]) or values)[0] if values else lit(1e-9)
