"""Nobody's word overturns or hides an attested failure, and honest work on somebody's word stays provisional."""

from functools import cache

import pytest
from support import compiled, findings
from test_grades import FAIL, PASS, REGISTRY, SIGNED_FAIL, SIGNED_PASS

POLICY = """
param run_records: list[any]? = null
param approval_records: list[any]? = null
param said: {ok: bool, state: str} = {ok: true, state: "approved"}
evidence runs from signed(run_records) default []
evidence approvals from signed(approval_records) DEFAULT
evidence claim from said
let is_approved = any(each.ok for each in approvals)
rule good { require true }
rule bad { require false }
rule approved { require is_approved else unavailable }
rule tested { require last(runs)?.ok == true }
"""
OVERTURNED, REPLACED = [SIGNED_FAIL, PASS], [SIGNED_FAIL, SIGNED_PASS, PASS]


@cache
def policy_with(text, default):
    return compiled(POLICY.replace("DEFAULT", default) + text, registry=REGISTRY)


def check(text, runs, approvals=(PASS,), default="default []"):
    policy = policy_with(text, default)
    params = {"run_records": runs, "approval_records": approvals}
    return policy.check("g", params={name: each and list(map(dict, each)) for name, each in params.items()})


def gate(members, declarations=""):
    return f"{declarations}\ngate g accepts provisional {{ good, {members} }}"


def rule(body, declarations=""):
    return gate("r", f"{declarations}\nrule r {{\n{body}\n}}")


LAST_PASSED = "require last(runs)?.ok == true"
MODES = "{ light fits is_approved, heavy }"
GUARDED = [
    gate("r", f"rule r needs approved {{ {LAST_PASSED} }}"),
    gate("r", f"rule r needs inner {{ {LAST_PASSED} }}\ngate inner accepts provisional {{ approved }}"),
    gate("r", f"rule r needs middle {{ {LAST_PASSED} }}\nrule middle needs approved {{ require true }}"),
    gate("r when not is_approved", f"rule r needs approved {{ {LAST_PASSED} }}"),
    gate("tested when not is_approved"),
    gate("tested when is_approved"),
    gate("tested when not claim.ok"),
    gate('tested when claim.state == "draft"'),
    gate('tested when mode == "heavy"', f"modes {MODES}"),
    gate('tested when mode == "heavy"', f'modes by "light" {MODES}'),
    gate("inner when not is_approved", "gate inner { tested }"),
    gate("inner when not is_approved", "gate inner { good, tested when not claim.ok }"),
    gate("inner", "gate inner accepts provisional { good, tested when not is_approved }"),
    rule(f"require is_approved else unavailable\n{LAST_PASSED}"),
    rule(f"require claim.ok\n{LAST_PASSED}"),
    rule(f"let count = len(approvals)\n{LAST_PASSED}\ncheck count > 0 else unavailable"),
    rule(f"if is_approved {{ {LAST_PASSED} }}"),
    rule(f"if not is_approved {{ {LAST_PASSED} }}"),
    rule(f"if not claim.ok {{ {LAST_PASSED} }}"),
    rule(f'if claim.state != "approved" {{ {LAST_PASSED} }}'),
    rule(f'if mode == "heavy" {{ {LAST_PASSED} }}', f'modes by "light" {MODES}'),
    rule("for run in runs[-1:] if not is_approved { check run.ok }"),
    rule("for run in runs[-1:] if is_approved { check run.ok }"),
    rule("check all(run.ok for run in runs[-1:] if not is_approved)"),
]


@pytest.mark.parametrize("text", GUARDED)
@pytest.mark.parametrize("default", ["default []", ""])
@pytest.mark.parametrize("approvals", [[PASS], [SIGNED_FAIL, PASS]], ids=["no signed approval", "a signed refusal"])
def test_a_word_cannot_hide_an_attested_failure(text, default, approvals):
    assert check(text, OVERTURNED, approvals, default).grade == "failed"
    assert check(text, [SIGNED_FAIL], approvals, default).grade == "failed"
    assert check(text, REPLACED, approvals, default).open
    assert check(text, [FAIL, PASS], approvals, default).open


@pytest.mark.parametrize(
    "condition", ["is_approved and last(runs)?.ok == true", "last(runs)?.ok == true and is_approved"]
)
def test_a_condition_on_both_fails_only_if_the_word_would_not_save_it(condition):
    assert check(rule(f"require {condition}"), OVERTURNED).grade == "failed"
    assert check(rule(f"require {condition}"), REPLACED).grade == "provisional"


@pytest.mark.parametrize(
    "text",
    [
        gate("tested when len(approvals) > 1"),
        gate("bad when any(not each.ok for each in approvals)"),
        gate("tested when false and is_approved, approved"),
        gate("inner without tested when not is_approved", "gate inner { good, tested }"),
        gate("tested as warn when not is_approved"),
        gate(
            "r when not is_approved",
            f"rule r needs never {{ {LAST_PASSED} }}\nrule never {{ check false else unavailable }}",
        ),
        rule(f"if len(approvals) > 1 {{ {LAST_PASSED} }}"),
        rule("require is_approved\nrequire len(runs) > 0"),
        rule(f"{LAST_PASSED} or is_approved"),
        rule("if not is_approved { require false }\nrequire len(runs) > 0"),
        rule("require len(runs) > 1 else unavailable\nrequire runs[1].ok\nrequire is_approved"),
        rule('for run in runs { require claim.state == "approved" }'),
    ],
)
@pytest.mark.parametrize("default", ["default []", ""])
def test_what_nothing_attested_refutes_is_provisional(text, default):
    verdict = check(text, OVERTURNED, default=default)
    assert verdict.grade == "provisional"
    assert set(findings(verdict)) == {("provisional", "unattested")}


ENOUGH = "require len(runs) > 1 else unavailable"


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        (rule(f"{ENOUGH}\n{LAST_PASSED}"), "provisional"),
        (rule(f"{ENOUGH.replace('require', 'check')}\n{LAST_PASSED}"), "failed"),
        (gate("r", f"rule enough {{ {ENOUGH} }}\nrule r needs enough {{ {LAST_PASSED} }}"), "failed"),
    ],
)
def test_only_a_require_says_that_there_are_too_few_attested_records_to_judge(text, grade):
    assert check(text, OVERTURNED).grade == grade


def test_a_signed_approval_does_lift_the_rule():
    assert check(gate("tested when not is_approved"), OVERTURNED, [SIGNED_PASS]).grade == "verified"


def test_a_rule_whose_needs_are_met_neither_time_is_not_run():
    verdict = check(GUARDED[0], OVERTURNED, None)
    assert (verdict.grade, verdict.rules[-1].blocked_by, verdict.rules[-1].findings) == (
        "unavailable",
        ("approved",),
        (),
    )


@pytest.mark.parametrize(
    "member", ["rule r { require false }", "lineage r over n in [1, 1] { id n\nparents null }"], ids=["rule", "lineage"]
)
def test_a_word_cannot_hide_what_the_engine_saw_for_itself(member):
    assert check(gate("r when not is_approved", member), None).grade == "failed"


@pytest.mark.parametrize("text", [gate("tested when not is_approved"), rule(f"if not is_approved {{ {LAST_PASSED} }}")])
def test_a_malformed_record_cannot_hide_the_signed_ones_beside_it(text):
    assert not check(text, [SIGNED_FAIL, {"ok": "yes", "signed": False}])


def test_a_broken_lineage_of_artifacts_cannot_hide_an_attested_failure():
    lineage = "lineage links over n in [1] { id n\nparents n }"
    assert not check(rule("require last(runs)?.ok == true or len(links.tips) == 9", lineage), OVERTURNED)


@pytest.mark.parametrize("source", ["[run.ok for run in signed(run_records)]", "[run.ok for run in runs]"])
def test_a_failure_is_attested_in_what_is_computed_from_signed_records(source):
    text = rule("require last(results) == true", f"evidence results from {source}")
    assert (check(text, OVERTURNED).grade, check(text, REPLACED).open) == ("failed", True)


def test_evidence_may_be_read_through_a_function():
    functions = "let is_last(ok: bool) = last(runs)?.ok == ok\nlet has(ok: bool) = any(a.ok == ok for a in approvals)"
    assert check(rule("if not has(true) { require is_last(true) }", functions), OVERTURNED).grade == "failed"
    assert check(rule("require last(runs)?.ok == true and has(true)", functions), REPLACED).grade == "provisional"


@pytest.mark.parametrize(
    "text",
    [
        rule(f"for each in approvals {{ {LAST_PASSED} }}"),
        rule("require last(run for run in runs if any(each.ok for each in approvals))?.ok == true"),
        rule(f"require is_approved else unavailable\nif not claim.ok {{ {LAST_PASSED} }}"),
        gate("tested when is_approved and not claim.ok"),
    ],
)
def test_an_unsigned_approval_does_no_better_than_a_signed_one(text):
    assert check(text, OVERTURNED, [PASS]).grade == check(text, OVERTURNED, [SIGNED_PASS]).grade == "failed"
