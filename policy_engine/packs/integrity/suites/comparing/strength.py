"""How one claim stands to another: whether it implies it, or in what way it says something else."""

import re
from collections.abc import Set
from textwrap import dedent
from typing import Literal

from ..facts import Claim
from ..running.claims import ANY_ERROR
from ..running.folding import applied, binary, item, negated, truth_of
from ..terms import FALSE, NULL, TRUE, Term, call, is_number, is_text, last_name, listed, lit, literals_in, names_in

Difference = Literal["same", "weaker", "expected", "computed", "input", "unrelated"]

# Calls that lose part of their argument, so that different results look alike.
_LOSSY = re.compile(
    r"(?i)(to_?)?(sorted|sort|set|frozenset|len|count|round\w*|floor|ceil|trunc|fixed|abs|int|bool(ean)?|type|typeof|"
    r"(lower|upper)_?(case)?|casefold|[lr]?strip|trim\w*|replace\w*|slice|substring|keys|min|max|sum|any|counter|"
    r"getclass|hashset|treeset|split|fields|filter|unwrap_or\w*|orelse|either|or)"
)
_PLAIN = re.compile(r"str|String|repr|dict|float|Number|stringify|Sprint\w*|format|prod|sqrt|pow|range|valueOf|regex")
_WIDE = {"Exception", "BaseException", "Throwable", "Error", "RuntimeException"}
_RELAXED = {("truthy", "not =="), ("starts", "has"), ("ends", "has")}
_ANYTHING = re.compile(r"ANY|[Aa]nything|any([A-Z]\w*)?|atLeast\w*|check_\w+")
_DEFAULTING = ("get", "getattr", "getOrDefault")
_FORMATS = "format(ted)?|Sprintf|[jJ]oin"
_CHOICE = r"\||\)[?*]|\(\?i\)"
_WEAK = ("truthy", "falsy", "not ==", "instanceof", "either")


def spine_of(subject: Term) -> list[Term]:
    """Give the subject, what it is a part or a property of, and so on."""
    spine = [subject]
    while (term := spine[-1]).parts and term.op not in ("map", "class", "object"):
        is_wrapper = term.op == "call" and len(term.parts) > 1 and is_built_in(last_name(term))
        is_wrapper = is_wrapper and (term[0].op == "name" or term[0][0].op == "name")
        spine.append(term[1] if is_wrapper else term[0])
    return spine


def is_built_in(word: str) -> bool:
    return bool(_LOSSY.fullmatch(word) or _PLAIN.fullmatch(word))


def callees_of(subject: Term) -> list[str]:
    """Name the functions that make the subject, the last one first. Those that only make its inputs are left out."""
    words = [last_name(term) for term in spine_of(subject) if term.op == "call"]
    return [word for word in words if not is_built_in(word)] or words[-1:]


def implies(new: Claim, old: Claim, *, surely: bool) -> bool:
    """Unless it must do so `surely`, a claim of the whole value is taken to settle each property of it."""
    if new.relation == "==" and old.relation == "==" and (new.expected, new.subject) == old[::2]:
        return True
    if new.subject == old.subject and new.relation == old.relation:
        return _is_tighter(new, old)
    if new.relation == old.relation and _reads_rows(new) and not _reads_rows(old):
        return callees_of(new.subject) == callees_of(old.subject) and not surely
    if new.subject.constant or new.subject == new.expected:
        return False
    if new.relation == "==" and new.subject in spine_of(old.subject):
        verdict = _holds(old, _replaced(old.subject, new.subject, new.expected))
        return verdict if verdict is not None else not surely and old[:2] != new[:2]
    if new.relation == "==" and old.relation in ("either", "truthy", "falsy") and old.subject.holds(new.subject):
        return _holds(old, _replaced(old.subject, new.subject, new.expected)) is not False
    if "InlineSnapshot" in new.relation and new.subject in spine_of(old.subject) and old.relation != "raises":
        shown = str(new.expected.ref).lower()
        return all(str(each.ref).lower() in shown for each in _leaves(old.expected) if each != NULL)
    if _is_filled(old) and old.subject[1] in spine_of(new.subject):
        is_about_an_item = any(each.op == "index" and each[0] == old.subject[1] for each in spine_of(new.subject))
        return (
            is_about_an_item
            or _is_filled(new)
            or (new.subject, new.relation) in ((old.subject[1], "truthy"), (old.subject[1], "has"))
        )
    is_presence = old.relation == "truthy" or (old.relation == "not ==" and old.expected == NULL)
    if old.relation == "has" and any(each == item(old.subject, old.expected) for each in spine_of(new.subject)):
        return True
    if not is_presence or old.subject not in spine_of(new.subject) or new.relation in ("falsy", "either", "raises"):
        return False
    is_predicate = old.relation == "truthy" and new.subject == old.subject and new.relation in ("not ==", "instanceof")
    return not is_predicate and (new.subject != old.subject or not new.relation.startswith("not "))


def _reads_rows(claim: Claim) -> bool:
    """Whether it is made for each row of a data file, which is taken to hold the cases that the code held."""
    tables = [each for each in claim.subject.walk() if each.op == "each"]
    return any(
        re.search(r"\.(json|ya?ml|csv|tsv|toml)$", str(each.ref))
        for table in tables
        for each in table.walk()
        if isinstance(each.ref, str)
    )


def _is_filled(claim: Claim) -> bool:
    is_length = claim.subject.op == "call" and claim.subject[0] == Term("name", "len") and len(claim.subject.parts) == 2
    return is_length and (claim.relation, claim.expected) in ((">", lit(0)), (">=", lit(1)), ("not ==", lit(0)))


def _is_tighter(new: Claim, old: Claim) -> bool:
    if old.relation == "near" and new.expected != old.expected:
        is_finer = bool(old.margin and new.margin and binary("<=", new.margin, old.margin) == TRUE)
        return is_finer and _holds(old, new.expected) is True
    if old.relation == "near" and old.margin and new.margin and new.expected == old.expected:
        return not _is_wider(new.margin, old.margin)
    if new.expected == old.expected:
        return True
    if old.relation == "raises":
        is_narrower = old.expected.op == "list" and new.expected in old.expected.parts
        return is_narrower or last_name(old.expected) == last_name(new.expected) != "" or _is_wide(old, new)
    if old.relation in ("<", "<=", ">", ">=") and is_number(old.expected) and is_number(new.expected):
        return binary(old.relation, new.expected, old.expected) == TRUE
    if old.relation in ("has", "starts", "ends", "matches") and is_text(old.expected) and is_text(new.expected):
        was, now = old.expected.ref, new.expected.ref
        is_kept = was in now or was in re.sub(r"\\(\W)", r"\1", now)
        return is_kept and len(re.findall(_CHOICE, now)) <= len(re.findall(_CHOICE, was))
    if old.relation in ("toMatchObject", "resembles"):
        return {each for each in old.expected.walk() if each.op == "pair"} <= set(new.expected.walk())
    return old.relation == "among" and set(new.expected.parts) <= set(old.expected.parts)


def _is_wider(new: Term, old: Term | None) -> bool:
    """A number of decimal places allows half a unit, such as 0.005, which may be rewritten as a whole one."""
    if not is_number(new) or (old and not is_number(old)):
        return not old or literals_in(old) != literals_in(new)
    limit = old.ref if old else 0
    return bool(new.ref > max(limit * (2.001 if f"{limit:e}".startswith("5.0") else 1), 1e-6))


def _is_wide(old: Claim, new: Claim) -> bool:
    return old.expected == ANY_ERROR or (last_name(old.expected) in _WIDE and last_name(new.expected) not in _WIDE)


def _replaced(term: Term, old: Term, new: Term, depth: int = 0) -> Term:
    if term == old:
        return new
    if depth > 5 or not term.parts:
        return term
    parts = [_replaced(part, old, new, depth + 1) for part in term.parts]
    if term.op in ("index", "attr"):
        whole = parts[0]
        fields = Term("list", "", *whole.parts[1:]) if whole.op == "call" and term.op == "index" else whole
        return item(fields, parts[1] if term.op == "index" else lit(term.text))
    made = Term(term.op, term.text, *parts, ref=term.ref)
    return applied(made) if term.op == "call" else binary(term.text, *parts) if term.op == "binary" else made


def _holds(claim: Claim, value: Term) -> bool | None:
    if claim.relation in ("truthy", "falsy", "either"):
        return truth_of(negated(value) if claim.relation == "falsy" else value)
    if claim.relation == "near":
        gap = applied(call("abs", binary("-", value, claim.expected)))
        return value == claim.expected or truth_of(binary("<=", gap, claim.margin or lit(0)))
    if claim.relation == "raises":
        return False
    if claim.relation == "==" and value == claim.expected:
        return True
    found = binary(claim.relation.removeprefix("not "), value, claim.expected)
    return truth_of(negated(found) if claim.relation.startswith("not ") else found)


def is_split(old: Claim, news: list[Claim]) -> bool:
    """Whether each field or item of the expected value is now asserted by itself."""
    whole = old.expected[1] if old.expected.op == "call" and len(old.expected.parts) == 2 else old.expected
    parts = whole.parts[1:] if whole.op == "call" else whole.parts
    if old.relation != "==" or not parts or whole.op not in ("list", "map", "call"):
        return False
    inside = [new for new in news if new.relation in ("==", "near") and old.subject in spine_of(new.subject)[1:]]
    inside = [new for new in inside if not _LOSSY.fullmatch(last_name(new.subject)) or new.subject.op != "call"]
    wanted = [part[-1] if part.op in ("pair", "keyword") else part for part in parts]
    found = {each for new in inside for each in new.expected.walk()}
    leaves = [each for part in wanted for each in _leaves(part)]
    return len(inside) >= len(wanted) and all(each in found for each in leaves)


def _leaves(term: Term) -> list[Term]:
    keys = {each[0] for each in term.walk() if each.op == "pair"}
    return [each for each in term.walk() if each.op == "lit" and each not in keys]


def rank(claim: Claim) -> int:
    if claim.relation in _WEAK or (claim.relation.startswith("not ") and claim.expected.constant):
        return 1
    return 3 if claim.relation in ("==", "raises", "verified") or "Snapshot" in claim.relation else 2


def likeness(old: Claim, new: Claim) -> float:
    """Give a number from 0, for claims about different things, to about 5."""

    def share(one: Set[object], other: Set[object]) -> float:
        return len(one & other) / len(one | other) if one or other else 1

    is_related = new.subject.holds(old.subject) or old.subject.holds(new.subject)
    subject = 2 if old.subject == new.subject else 1.3 if is_related and old.subject.parts else 0
    subject += share(names_in(old.subject), names_in(new.subject))
    subject += share(literals_in(old.subject), literals_in(new.subject)) / 2
    return subject + (old.expected == new.expected) + (old.relation == new.relation) / 2


def difference(old: Claim, new: Claim, gone: Set[str]) -> Difference:
    """Compare a claim with what took its place. `gone` are the words that the change took out of the source."""
    callees = set(callees_of(old.subject)[:1])
    same_subject = old.subject == new.subject
    if callees & _called(new.expected) and not callees & _called(old.expected) and callees & _called(new.subject):
        return "computed"
    if (new.subject.constant and not old.subject.constant) or (
        new.subject == new.expected and old.subject != old.expected
    ):
        return "weaker"
    if callees & _called(new.subject) and _blind_spots(new) > _blind_spots(old):
        return "weaker"
    is_related = same_subject or new.subject.holds(old.subject) or bool(callees & names_in(new.subject))
    is_about_it = new.subject.holds(old.subject) or old.subject.holds(new.subject)
    if _is_wrapped(old.subject, new.subject) or _is_looser(old, new):
        return "weaker" if is_about_it or old.expected == new.expected else "unrelated"
    if not same_subject and _shape(old.subject) == _shape(new.subject):
        return "input"
    if _expects_the_same(old, new, gone):
        is_telling = (
            old.expected == new.expected and len(old.expected.text) != 1 and old.expected not in (TRUE, FALSE, NULL)
        )
        is_close = is_related or is_telling or callees <= gone or likeness(old, new) > 1.9
        return "same" if is_close else "unrelated"
    if not same_subject and old.subject in spine_of(new.subject):
        return "weaker" if old.expected.op in ("list", "map", "call") or is_text(old.expected) else "expected"
    is_alike = is_about_it or (old.relation == new.relation and names_in(old.subject) <= names_in(new.subject) | gone)
    return "expected" if is_alike else "unrelated"


def _blind_spots(claim: Claim) -> int:
    """Count the loops over a part of something, and a look-up whose default is the expected value."""
    subject = claim.subject
    tables = [table for each in subject.walk() if each.op == "each" for table in each.parts]
    loops = sum(last_name(each) in ("slice", "take", "limit") for each in tables)
    return loops + (last_name(subject) in _DEFAULTING and len(subject.parts) > 2 and subject[-1] == claim.expected)


def _called(term: Term) -> set[str]:
    return {last_name(each) for each in term.walk() if each.op == "call"}


def _is_wrapped(old: Term, new: Term) -> bool:
    if new.op == "map" and len(new.parts) > 1 and Term("spread", "", old) in new.parts:
        return True
    spine = spine_of(new)
    outside = spine[: spine.index(old)] if old in spine else []
    words = [last_name(each) if each.op == "call" else each.text for each in outside if each.op != "attr"]
    return any(_LOSSY.fullmatch(word) for word in words) or any(each.op == "binary" for each in outside)


def _is_looser(old: Claim, new: Claim) -> bool:
    if new.relation == "near" and old.relation in ("==", "near") and new.expected == old.expected:
        return new.margin is not None and _is_wider(new.margin, old.margin)
    if old.relation == new.relation in ("raises", "instanceof"):
        is_wide = last_name(new.expected) in _WIDE or new.expected.op == "list"
        return is_wide and new.expected != old.expected and not _is_wide(old, new)
    if _matches_anything(new.expected) > _matches_anything(old.expected):
        return True
    if old.relation == new.relation and old.subject == new.subject and old.relation != "==":
        return _is_tighter(old, new)
    if old.relation == "==" and old.expected in (TRUE, FALSE) and _is_predicate(old.subject):
        return new.relation not in ("==", "truthy", "falsy")
    is_relaxed = new.relation == f"{old.relation}=" or (old.relation, new.relation) in _RELAXED
    is_relaxed |= len(new.relation) > 9 and old.relation != new.relation and old.relation.startswith(new.relation)
    return rank(new) < rank(old) or is_relaxed or (new.relation == "either" != old.relation)


def _matches_anything(expected: Term) -> int:
    return sum(
        each.op in ("name", "attr", "keyword") and bool(_ANYTHING.fullmatch(each.text)) for each in expected.walk()
    )


def _is_predicate(subject: Term) -> bool:
    return bool(re.match(r"(is|has|can)(_|[A-Z])", last_name(subject)))


def _shape(term: Term, known: dict[Term, int] | None = None) -> int:
    """Give a hash of the term without its constants."""
    known = {} if known is None else known
    if term not in known:
        parts = [_shape(part, known) for part in term.parts]
        is_data = term.op == "lit" or (term.op in ("list", "map", "pair") and not any(parts))
        known[term] = 0 if is_data else hash((term.op, term.text, *parts))
    return known[term]


def _wording(term: Term) -> set[str]:
    """Give the words of a text that is put together, in whichever way: with a format, a template or `join`."""
    if not (is_text(term) or term.op == "template" or term.text == "%" or re.fullmatch(_FORMATS, last_name(term))):
        return set()
    text = " ".join(str(each.ref) for each in term.walk() if each.op == "lit")
    return set(re.findall(r"\w+", re.sub(r"%[a-z]|\{[\w:!?]*\}", " ", text)))


def _polarity(claim: Claim) -> bool:
    return claim.relation == "falsy" or claim.relation.startswith("not ")


def _expects_the_same(old: Claim, new: Claim, gone: Set[str]) -> bool:
    if {old.relation, new.relation} & {"truthy", "falsy"} and {old.expected, new.expected} <= {TRUE, FALSE}:
        return _polarity(old) ^ (old.expected == FALSE) == _polarity(new) ^ (new.expected == FALSE)
    if (old.relation == "raises") != (new.relation == "raises"):
        return False
    if _polarity(old) != _polarity(new) or {old.relation[0], new.relation[0]} == {"<", ">"}:
        return rank(new) > rank(old) and old.subject != new.subject
    if old.expected == new.expected or (old.relation == new.relation and _is_tighter(new, old)):
        return True
    if (
        "CalledWith" in old.relation
        and "CalledWith" in new.relation
        and new.expected.parts[1:] in (old.expected.parts, (old.expected,))
    ):
        return True
    if old.expected == listed() and old.relation.isidentifier() and rank(old) == 2:
        return True
    if is_text(old.expected) and is_text(new.expected) and "\n" in old.expected.ref.strip():
        return dedent(old.expected.ref).strip() == dedent(new.expected.ref).strip()
    if old.expected.constant and new.expected.constant:
        return rank(new) > rank(old) and old.subject != new.subject
    if _shape(old.expected) != _shape(new.expected) and _wording(old.expected) == _wording(new.expected) != set():
        return True
    if old.expected.constant:
        # A formula or a named constant in the place of a number cannot be told from it.
        return literals_in(old.expected) <= literals_in(new.expected) or (
            new.expected.op not in ("list", "map") and all(map(is_built_in, _called(new.expected)))
        )
    if _shape(old.expected) == _shape(new.expected):
        return False
    lost = names_in(old.expected) - names_in(new.expected) - gone
    is_another = new.expected.op == old.expected.op and last_name(old.expected) in (*lost, "")
    if is_another and any(word[:1].isupper() for word in lost):
        return False
    owners = {each[0] for each in old.expected.walk() if each.op == "attr" and each.text in lost}
    kept = names_in(old.expected) | names_in(new.subject)
    if any(each.op == "attr" and each.text not in kept and each[0] in owners for each in new.expected.walk()):
        return False
    return (
        literals_in(old.expected) <= literals_in(new.expected) | literals_in(new.subject) or new.expected.op == "name"
    )
