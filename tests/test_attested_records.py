"""A reader may attest records at any depth. What they do not cover never helps a gate to `verified`."""

import json

import pytest
from support import compiled, findings

from policy_engine import Registry

REGISTRY = Registry()


@REGISTRY.reader("host(text: str) -> any")
def host(project, text):
    def attesting(record):
        if record.get("signed"):
            project.attest(record)
        return record

    return json.loads(text, object_hook=attesting)


REGISTRY.reader("typed_host(text: str) -> {reviews: list[{ok: bool, weight: int = 1}]}")(host)

PASS, FAIL, SIGNED_PASS, SIGNED_FAIL = ({"ok": ok, "signed": key} for key in (False, True) for ok in (True, False))
REVIEWS = "reviews: list[{ok: bool}]"
ALL_PASS = "require len(x.reviews) > 0 and all(review.ok for review in x.reviews)"


def check(type, body, value, source="host(text)"):
    text = f"""param text: str
    evidence x: {type} from {source}
    let vetoes_in(pull: any) = len(pull.vetoes)
    rule r {{ {body} }}
    gate g accepts provisional {{ r }}"""
    return compiled(text, registry=REGISTRY).check(params={"text": json.dumps(value)})


@pytest.mark.parametrize(
    ("type", "body", "value"),
    [
        (f"{{{REVIEWS}}}", ALL_PASS, {"reviews": [SIGNED_PASS, SIGNED_PASS]}),
        ("any", ALL_PASS, {"reviews": [SIGNED_PASS]}),
        ("{ok: bool, note: str?}", "require x.ok and x.note == null", SIGNED_PASS),
        ("{latest: {ok: bool}}", "require x.latest.ok", {"latest": SIGNED_PASS}),
        ("list[list[{ok: bool}]]", "require x[1][0].ok", [[SIGNED_FAIL], [SIGNED_PASS]]),
        ("map[list[{ok: bool}]]", "require all(x[name][0].ok for name in keys(x))", {"ann": [SIGNED_PASS]}),
        ("any", "require x.a.b[0].c.ok", {"a": {"b": [{"c": SIGNED_PASS}]}}),
        ("any", "require len(x.inner) == 0", SIGNED_PASS | {"inner": []}),
    ],
)
def test_attested_records_may_stand_at_any_depth(type, body, value):
    verdict = check(type, body, value)
    assert (verdict.grade, verdict.to_dict()["inputs"][0]["attested"]) == ("verified", True)


@pytest.mark.parametrize(
    ("source", "type"),
    [
        ("{reviews: host(text).reviews}", f"{{{REVIEWS}}}"),
        ("typed_host(text)", f"{{{REVIEWS}}}"),
        ("typed_host(text)", "any"),
    ],
)
def test_a_record_stays_attested_when_it_is_moved_or_given_its_defaults(source, type):
    assert check(type, ALL_PASS, {"reviews": [SIGNED_PASS, PASS], "page": 1}, source).grade == "verified"


def test_a_changed_copy_is_not_attested():
    assert check("{ok: bool}", "require x.ok", SIGNED_FAIL, "{**host(text), ok: true}").grade == "provisional"


@pytest.mark.parametrize(
    ("field", "condition", "beside"),
    [
        ("approved: bool", "x.approved", {"approved": True}),
        ("approved: bool = true", "x.approved", {"approved": True}),
        ("approved: bool = true", "x.approved", {}),
        ("approved: bool = true", "{**x, other: 1}.approved", {"approved": True}),
        ("veto: str?", "x.veto == null", {"veto": None}),
        ("veto: str?", "x.veto == null", {}),
        ("vetoes: list[any]", "len(x.vetoes) == 0", {"vetoes": []}),
        ("vetoes: list[any] = []", "len(x.vetoes) == 0", {"vetoes": []}),
        ("vetoes: list[any] = []", "vetoes_in(x) == 0", {"vetoes": []}),
        ("vetoes: list[{ok: bool}]", "all(each.ok for each in x.vetoes)", {"vetoes": [PASS]}),
        ("owner: {ok: bool}", "x.owner.ok", {"owner": PASS}),
        ("owner: {ok: bool}?", '"owner" in x', {"owner": PASS}),
        (None, "x.approved", {"approved": True}),
        (None, 'get(x, "approved") != false', {"approved": True}),
        (None, 'len(get(x, "vetoes") ?? []) == 0', {"vetoes": []}),
        (None, "len(keys(x)) == 2", {"approved": True}),
        (None, "'true' in canonical_json(omit(x, ['reviews']))", {"approved": True}),
    ],
)
def test_what_no_attested_record_covers_is_somebodys_word(field, condition, beside):
    type, value = f"{{{REVIEWS}, {field}}}" if field else "any", {"reviews": [SIGNED_PASS], **beside}
    assert findings(check(type, f"require {condition} else unavailable at x", value)) == [("provisional", "unattested")]
    unread = check(type, ALL_PASS, value)
    assert (unread.grade, unread.to_dict()["inputs"][0]["attested"]) == ("verified", False)


@pytest.mark.parametrize(
    ("reviews", "grade"),
    [
        ([PASS], "provisional"),
        ([SIGNED_PASS, PASS], "verified"),
        ([SIGNED_PASS, FAIL], "failed"),
        ([SIGNED_FAIL, PASS], "failed"),
    ],
)
def test_a_list_inside_is_cut_like_one_at_the_top(reviews, grade):
    assert check(f"{{{REVIEWS}}}", "require x.reviews[-1].ok", {"reviews": reviews}).grade == grade
    assert check("any", "require x[-1].review.ok", [{"review": each} for each in reviews]).grade == grade


def test_a_record_is_found_below_an_unsigned_one_among_signed_ones():
    value = [SIGNED_PASS, PASS | {"replies": [SIGNED_FAIL, PASS]}]
    assert check("any", "require x[1].replies[-1].ok", value).grade == "failed"


def test_an_unsigned_record_gains_nothing_by_holding_a_signed_one():
    assert check("any", "require x[-1].ok", [SIGNED_FAIL, PASS | {"follows": SIGNED_PASS}]).grade == "failed"


@pytest.mark.parametrize(("earlier", "grade"), [(SIGNED_FAIL, "failed"), (SIGNED_PASS, "provisional")])
@pytest.mark.parametrize(
    "body", ["require x.approved\nrequire x.reviews[-1].ok", "if x.approved { check x.reviews[-1].ok }"]
)
def test_a_field_beside_the_records_cannot_hide_their_failure(body, earlier, grade):
    assert check(f"{{{REVIEWS}, approved: bool}}", body, {"reviews": [earlier, PASS], "approved": True}).grade == grade
