import pytest
from support import compiled, findings, grades, judge, judge_rule, messages

from policy_engine import Grade, Registry

RULES = """
rule good { require true }
rule bad { require false }
rule unknown { require false else unavailable }
rule doubtful { check false else provisional }
rule noisy { check false else warn }
"""


def test_grades_are_ordered_by_rank_and_not_by_the_alphabet():
    assert sorted(Grade, reverse=True) == ["verified", "provisional", "unavailable", "failed"]
    assert Grade.UNAVAILABLE < "provisional" <= Grade.PROVISIONAL
    assert not Grade.UNAVAILABLE >= "provisional"


@pytest.mark.parametrize(
    ("gate", "grade", "is_open"),
    [
        ("g { good, noisy }", "verified", True),
        ("g { good, doubtful }", "provisional", False),
        ("g accepts provisional { good, doubtful }", "provisional", True),
        ("g accepts provisional { doubtful, unknown }", "unavailable", False),
        ("g accepts provisional { unknown, bad }", "failed", False),
        ("g { good, bad when false }", "verified", True),
        ("g { good, bad as warn }", "verified", True),
        ("g { bad as warn }", "unavailable", False),
        ("g { good, inner as warn }\ngate inner { bad, unknown }", "verified", True),
        ("g { bad as warn, inner }\ngate inner { bad }", "failed", False),
        ("g { good, r as warn }\nrule r { check 1 / 0 > 0 }", "unavailable", False),
        ("g { good when false }", "unavailable", False),
        ("g { good, noisy when 1 / 0 > 0 }", "unavailable", False),
        ("g accepts provisional { inner }\ngate inner { doubtful }", "unavailable", False),
        ("g accepts provisional { inner }\ngate inner accepts provisional { doubtful }", "provisional", True),
        ("g { inner }\ngate inner { bad }", "failed", False),
        ("g { good, inner }\ngate inner { good when false }", "unavailable", False),
        ("g { a without bad }\ngate a { b, good }\ngate b { bad, noisy }", "verified", True),
        ("g { inner without good }\ngate inner { good }", "unavailable", False),
        ("g { a without bad\n b }\ngate a { good, bad }\ngate b { a }", "failed", False),
        ("g { a without bad }\ngate a { bad, r }\nrule r needs bad { require true }", "failed", False),
    ],
)
def test_a_gate_is_its_lowest_member(gate, grade, is_open):
    verdict = judge(f"{RULES}gate {gate}", "g")
    assert (verdict.grade, verdict.open, bool(verdict)) == (grade, is_open, is_open)
    assert verdict.open or verdict.findings


def test_a_rule_waits_for_what_it_needs():
    text = RULES + "rule a needs unknown { require false }\nrule b needs doubtful, good { check false else warn }"
    verdict = judge(text + "\ngate g { a, b, noisy when false }")
    assert [(rule.name, rule.grade, rule.blocked_by, len(rule.findings)) for rule in verdict.rules] == [
        ("unknown", "unavailable", (), 1),
        ("a", "unavailable", ("unknown",), 0),
        ("doubtful", "provisional", (), 1),
        ("good", "verified", (), 0),
        ("b", "provisional", (), 1),
    ]
    assert verdict.skipped == ("noisy",)


def test_require_leaves_its_block_and_check_carries_on():
    verdict = judge_rule("""
      for n in [1, 2, 3, 4] if n < 4 {
        check n != 1 else "check {n}"
        require n != 2 else "require {n}"
        if n == 3 {
          require false else "inner {n}"
          check false else "never"
        } else if n == 1 {
          let broken = 1 / 0
          check false else "never"
        }
        check false else "end {n}"
        fix "mend {n}"
      }
      require false else "last"
      check false else "never"
      fix "mend all"
    """)
    assert [(finding.message, finding.fix) for finding in verdict.findings] == [
        ("check 1", "mend 1"),
        ("division by zero", None),
        ("end 1", "mend 1"),
        ("require 2", "mend 2"),
        ("inner 3", "mend 3"),
        ("end 3", "mend 3"),
        ("last", "mend all"),
    ]
    assert verdict.rules[0].examined == 3


@pytest.mark.parametrize("wording", ['"{1 / 0}"', '"m" at [1][1 // 0]', '"m"\n fix "{1 / 0}"'])
@pytest.mark.parametrize(("grade", "expected"), [("failed", "failed"), ("warn", "unavailable")])
def test_a_finding_survives_an_error_in_its_wording(wording, grade, expected):
    verdict = judge_rule(f"check false else {grade} {wording}")
    assert verdict.grade == expected
    assert sorted(findings(verdict), key=str) == sorted(
        [(grade, "r"), (Grade.UNAVAILABLE, "evaluation-error")], key=str
    )


def test_an_error_in_a_filter_does_not_drop_the_item():
    verdict = judge_rule("for n in [0, 1] if 1 / n > 0 { check false code 'reached' }")
    assert findings(verdict) == [("unavailable", "evaluation-error"), ("failed", "reached")]


def test_a_code_can_be_computed_or_given_by_the_gate():
    text = 'rule r { for n in [0, 1] { check 1 / n > 1 code "n{n}" } }\ngate own { r }\ngate g { own code "X" }'
    assert findings(judge(text, "own")) == [("unavailable", "evaluation-error"), ("failed", "n1")]
    assert findings(judge(text, "g")) == [("unavailable", "evaluation-error"), ("failed", "X")]


def test_reports():
    text = """gate g { good, doubtful, bad when false
      report a = grade(doubtful)
      report b = grade(bad)
      report c = 1 / 0 }"""
    verdict = judge(RULES + text)
    assert (verdict.report, verdict.grade) == ({"a": "provisional", "b": None, "c": None}, "provisional")


MODES = """
param size: int
param declared: str = ""
rule good {{ require true }}
modes {by} {{
  tiny fits 10 / size >= 10
  "mid-size" fits size <= 5
  {last}
}}
"""


@pytest.mark.parametrize(
    ("by", "last", "params", "mode", "expected"),
    [
        ("", "large", {"size": 1}, "tiny", []),
        ("", "large", {"size": 9}, "large", []),
        ("", "", {"size": 9}, None, [("unavailable", "no-mode-fits")]),
        ("", "large", {"size": 0}, None, [("unavailable", "evaluation-error")]),
        ("by declared", "large", {"size": 1, "declared": "large"}, "large", []),
        ("by declared", "large", {"size": 3, "declared": "tiny"}, None, [("failed", "wrong-mode")]),
        ("by declared", "large", {"size": 3, "declared": "huge"}, None, [("failed", "wrong-mode")]),
    ],
)
def test_modes(by, last, params, mode, expected):
    verdict = judge(MODES.format(by=by, last=last) + 'gate g { good when mode != "mid-size" }', params=params)
    assert (verdict.mode, findings(verdict), verdict.open) == (mode, expected, not expected)


def test_a_wrong_mode_names_the_lightest_that_fits_even_if_only_a_report_reads_it():
    text = MODES.format(by="by declared", last="large") + "gate g { good\n report chosen = mode }"
    verdict = judge(text, params={"size": 3, "declared": "tiny"})
    assert messages(verdict) == ["the declared mode `tiny` does not fit; the lightest that fits is `mid-size`"]
    assert verdict.grade == "failed"


REGISTRY = Registry()


@REGISTRY.reader("signed(records: list[any]?) -> list[{ok: bool, signed: bool}]")
def signed(project, records):
    from policy_engine import InputMissing

    if records is None:
        raise InputMissing("there are none")
    for record in records:
        if record["signed"]:
            project.attest(record)
    return records


EVIDENCE = """
param records: list[any]? = null
evidence runs from signed(records) default []
rule good { require true }
rule passed {
  let run = last(runs)
  require run != null else unavailable
  require run.ok
}
rule none_failed { check all(run.ok for run in runs) }
"""
PASS, FAIL, SIGNED_PASS, SIGNED_FAIL = ({"ok": ok, "signed": key} for key in (False, True) for ok in (True, False))


def with_evidence(text, records, **arguments):
    return compiled(EVIDENCE + text, registry=REGISTRY).check("g", params={"records": records}, **arguments)


@pytest.mark.parametrize(
    ("members", "records", "grade"),
    [
        ("passed", [PASS], "provisional"),
        ("passed", [SIGNED_PASS], "verified"),
        ("passed", [SIGNED_PASS, PASS], "verified"),
        ("passed", [SIGNED_PASS, FAIL], "failed"),
        ("passed", [SIGNED_FAIL, PASS], "failed"),
        ("passed", None, "unavailable"),
        ("none_failed", None, "provisional"),
        ("none_failed", [], "provisional"),
        ("good", [PASS], "verified"),
        ("good when len(runs) > 0", [PASS], "provisional"),
        ("good, passed when len(runs) == 0", [FAIL], "provisional"),
        ("good, passed when len(runs) == 1", [SIGNED_FAIL, PASS], "failed"),
        ("good, passed when len(runs) == 1", [SIGNED_PASS, PASS], "verified"),
        ("good, passed when len(runs) == 2", [SIGNED_FAIL, PASS], "failed"),
        ("good, none_failed as warn", [FAIL], "provisional"),
        ("good, passed as warn", [SIGNED_FAIL, PASS], "verified"),
        ("good\n report count = len(runs)", [PASS], "verified"),
    ],
)
def test_a_gate_is_judged_again_on_attested_evidence(members, records, grade):
    verdict = with_evidence(f"gate g accepts provisional {{ {members} }}", records)
    assert verdict.grade == grade
    if grade == "provisional":
        assert [each for each in findings(verdict) if each[0] != "warn"] == [("provisional", "unattested")]
        assert "`runs`" in verdict.findings[-1].message


@pytest.mark.parametrize(("records", "grade"), [([PASS], "verified"), ([], "verified"), (None, "provisional")])
def test_vouching_attests_what_is_there_but_not_an_absence(records, grade):
    assert with_evidence("gate g { none_failed }", records, attested=["runs"]).grade == grade


def test_only_what_rests_on_the_evidence_is_lowered():
    text = """rule after needs passed { require true }
    gate inner { passed }
    gate g accepts provisional { good, after, inner }"""
    verdict = with_evidence(text, [PASS])
    lowered = dict.fromkeys(["passed", "after", "inner"], "provisional")
    assert grades(verdict) == {"good": "verified", **lowered, "g": "unavailable"}
    assert findings(verdict)[-1] == ("unavailable", "gate-closed")


def test_a_mode_that_rests_on_a_claim_is_provisional():
    text = 'modes { light fits len(runs) > 0\n heavy }\ngate g { good, passed when mode == "heavy" }'
    verdict = with_evidence(text, [FAIL])
    assert (verdict.grade, verdict.mode, verdict.skipped) == ("provisional", "light", ("passed",))


@pytest.mark.parametrize(
    ("declaration", "attested", "grade"),
    [
        ("artifact n from len(runs)", [], "provisional"),
        ("artifact n from len(runs)", ["runs"], "verified"),
        ("artifact n from len(runs)", ["n"], "verified"),
        ("evidence n from len(runs)", ["runs"], "verified"),
        ("evidence n from len(runs) + seen", ["runs"], "provisional"),
        ("evidence n from seen", ["runs"], "provisional"),
        ("evidence n from seen", ["n"], "verified"),
        ("param n: int = len(runs)", [], "provisional"),
    ],
)
def test_what_is_computed_from_evidence_is_evidence(declaration, attested, grade):
    text = f"{declaration}\nartifact seen from 1\nrule r {{ require n > 0 }}\ngate g {{ r }}"
    verdict = with_evidence(text, [PASS], attested=attested)
    assert verdict.grade == grade
    assert all(each["kind"] == "evidence" for each in verdict.to_dict()["inputs"] if each["name"] == "n")


@pytest.mark.parametrize(
    ("retractions", "grade"), [([SIGNED_PASS], "verified"), ([PASS], "failed"), ([SIGNED_FAIL, PASS], "failed")]
)
def test_an_unsigned_record_cannot_filter_out_a_signed_one(retractions, grade):
    text = """
    param retractions: list[any]
    evidence kept from [run for run in signed(records) if run.ok or not any(r.ok for r in signed(retractions))]
    rule r { require all(run.ok for run in kept) }
    gate g { r }"""
    params = {"records": [dict(SIGNED_PASS), dict(SIGNED_FAIL)], "retractions": retractions}
    assert compiled(EVIDENCE + text, registry=REGISTRY).check(params=params).grade == grade


def test_a_lineage_that_breaks_only_on_attested_records_is_provisional():
    text = """
    let linked = [{id: n, parent: (1 if run.signed else null)} for run in runs for n in [2 if run.signed else 1]]
    lineage links over link in linked { id link.id
      parents link.parent }
    gate g accepts provisional { links }"""
    assert findings(with_evidence(text, [PASS, SIGNED_PASS])) == [("provisional", "unattested")]
