"""What the pack's own `test` blocks cannot show: real files, places, imports and the docs."""

import json
import re
import shutil

import pytest
from aharness_log import Log, coding_smoke
from support import REPOSITORY, run
from workshop import Workshop

import policy_engine

FIXTURE = REPOSITORY / "fixtures" / "aharness"
DOC = (REPOSITORY / "docs" / "packs" / "aharness.md").read_text(encoding="utf-8")
LOG = ".aharness/runs/d3fd1a-0000aa/events.jsonl"


@pytest.fixture(scope="module")
def pack():
    return policy_engine.load("pack:aharness")


@pytest.fixture(scope="module")
def own_policy():
    return policy_engine.loads(re.search(r"```policy\n(.*?)```", DOC, re.DOTALL)[1])


def faults(verdict):
    return [finding for finding in verdict.findings if finding.code != "unattested"]


def codes(verdict):
    return [finding.code for finding in faults(verdict)]


def test_the_docs_list_every_code():
    rules = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "rules" / "aharness").glob("*.policy"))
    assert {code for code in re.findall(r'code "([^"]+)"', rules) if f"`{code}`" not in DOC} == set()


def test_the_fixture_is_provisional_until_the_caller_vouches_for_it(pack):
    ran = run("check", FIXTURE, "--policy", "pack:aharness", "--gate", "coding_smoke", "--format", "json")
    assert (ran.status, json.loads(ran.out)["grade"]) == (0, "provisional")
    assert pack.check("coding_smoke", root=FIXTURE, attested=["log"]).grade == "verified"
    assert not pack.check("tiny_approval", root=FIXTURE).open


@pytest.mark.parametrize("events", [0, 25, 1000])
def test_the_builder_writes_a_legal_run_of_the_length_asked_for(pack, tmp_path, events):
    path = coding_smoke(events).write(tmp_path)
    assert events <= path.read_bytes().count(b"\n") <= max(events + 15, 24)
    assert pack.check("coding_smoke", root=tmp_path).open


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"seq":', "it ends in the middle of a value"),
        (b'{"seq":1,"seq":2}', "the key `seq` appears twice"),
        (b'{"seq":NaN}', "`NaN` is not a finite number"),
        (b'"\xff"', "the byte `0xff` is not UTF-8"),
        (b"{} {}", "`{}` follows the value"),
        (b"\0\0", "expecting value"),
        (b"\x1c", "expecting value"),
        (b"[" * 5000, "128"),
    ],
    ids=range(8),
)
def test_a_malformed_line_names_its_file_line_and_cause(pack, tmp_path, line, cause):
    path = coding_smoke().write(tmp_path)
    first, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(first + b"\n\n" + line + b"\n" + rest)
    [finding] = faults(pack.check("coding_smoke", root=tmp_path))
    assert (finding.code, finding.grade, finding.file, finding.line) == ("malformed-non-final-line", "failed", LOG, 3)
    assert cause in finding.message


def test_a_line_torn_inside_a_character_is_a_warning(pack, tmp_path):
    path = coding_smoke().write(tmp_path)
    path.write_bytes(path.read_bytes() + b'{"type":"\xc3')
    verdict = pack.check("coding_smoke", root=tmp_path)
    [finding] = faults(verdict)
    assert (verdict.open, finding.code, finding.file, finding.line) == (True, "malformed-final-line", LOG, 25)
    assert finding.message == "line 25 is dropped: it has no line break, and is not JSON: the byte `0xc3` is not UTF-8"


def test_no_cut_of_a_log_opens_the_gate_before_the_last_acceptance(pack, tmp_path):
    path = coding_smoke().write(tmp_path)
    content = path.read_bytes()
    ends = [found.end() for found in re.finditer(b"\n", content)]
    for length in sorted({end - back for end in ends for back in (0, 1, 40)}):
        path.write_bytes(content[:length])
        verdict = pack.check("coding_smoke", root=tmp_path)
        assert verdict.open == (length >= ends[-2])
        assert "evaluation-error" not in codes(verdict)


def test_no_ill_typed_field_gives_an_evaluation_error(pack, tmp_path):
    log = coding_smoke()
    samples = {event["type"]: event for event in log.events}.values()
    for record in (part for event in samples for part in (event, event["data"])):
        for key, kept in list(record.items()):
            for junk in (None, [1]):
                record[key] = junk
                log.write(tmp_path)
                assert "evaluation-error" not in codes(pack.check("coding_smoke", root=tmp_path)), (key, junk)
            record[key] = kept


@pytest.mark.parametrize("text", ["cut short \ud83d", "\ude00", "\\ud83d", "\U0001f600", "one\u2028line"], ids=range(5))
def test_any_text_that_javascript_writes_is_json(pack, tmp_path, text):
    log = coding_smoke()
    log.add("model.delta", {"delta": text})
    path = log.write(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"\\u2028", "\u2028".encode()))
    assert codes(pack.check("coding_smoke", root=tmp_path)) == []


def test_a_finding_points_at_its_event(pack, tmp_path):
    log = coding_smoke()
    log.events[4]["data"]["visitCount"] = 7
    log.write(tmp_path)
    first = faults(pack.check("coding_smoke", root=tmp_path))[0]
    assert (first.code, first.file, first.line) == ("wrong-visit-count", LOG, 5)


def test_one_of_several_runs_must_be_named(pack, tmp_path):
    folder = coding_smoke().write(tmp_path).parent
    (folder.parent / ".DS_Store").touch()
    assert pack.check("coding_smoke", root=tmp_path).open
    shutil.copytree(folder, folder.with_name("copy"))
    [finding] = faults(pack.check("coding_smoke", root=tmp_path))
    assert "holds 2 runs; name one" in finding.message
    assert pack.check("coding_smoke", root=tmp_path, params={"run": folder.name}).open
    assert set(codes(pack.check("coding_smoke", root=tmp_path, params={"run": "copy"}))) == {"wrong-run-id"}
    assert codes(pack.check("coding_smoke", root=tmp_path, params={"run": ".."})) == ["input-missing"]


@pytest.mark.parametrize("name", ["artifacts", "artifacts/coding-smoke-report.md"])
def test_an_artifact_behind_a_symlink_is_missing(pack, tmp_path, name):
    root = tmp_path / "project"
    link = coding_smoke().write(root).parent / name
    link.symlink_to(link.rename(tmp_path / "elsewhere"))
    assert codes(pack.check("coding_smoke", root=root)) == ["artifact-missing"]


def release(rejection_leads_to="drafting"):
    log = Log("drafting", {})
    log.submit("draft", {"version": "1.0"}, "checking.reading")
    log.submit("summarise", {"notes": "No changelog."}, "checking.verdict", "choice")
    log.choose("Send back", rejection_leads_to)
    if rejection_leads_to == "drafting":
        log.submit("draft", {"version": "1.1"}, "checking.reading")
        log.submit("summarise", {"notes": "Complete."}, "checking.verdict", "choice")
        log.choose("Accept", "publishing")
    log.change("published", "always", "terminal")
    log.add("run.completed", {"state": "published", "terminal": "success", "status": "success"})
    return log


def test_a_users_machine_is_audited_through_its_embedded_states(own_policy, tmp_path):
    release().write(tmp_path)
    assert own_policy.check("audit", root=tmp_path).grade == "provisional"
    assert own_policy.check("audit", root=tmp_path, attested=["log.log"]).grade == "verified"
    release(rejection_leads_to="publishing").write(tmp_path)
    assert codes(own_policy.check("audit", root=tmp_path)) == ["wrong-target"]


def test_a_users_gate_has_the_log_rules(own_policy, tmp_path):
    log = release()
    del log.events[2]
    log.write(tmp_path)
    assert codes(own_policy.check("audit", root=tmp_path, params={"log.run": log.run})) == ["seq-gap"]


def test_a_run_of_another_machine_fails_at_its_first_step(own_policy, tmp_path):
    coding_smoke().write(tmp_path)
    assert codes(own_policy.check("audit", root=tmp_path)) == ["wrong-state"]


WORK = {"summary": "Did it.", "changedFiles": ["src/cart.py"]}
PASSED = {"command": "true", "passed": True, "outputSummary": "ok"}


def up_to_the_tests(shop, params, **approval):
    smoke = policy_engine.load("pack:aharness").recorded_run("coding_smoke", shop.root, params)
    assert "Edit nothing yet" in smoke.standing()["prompt"]
    smoke.advance("submitPlan", {"plan": "Round once."})
    flag = "--key KEY_FILE" if "key" in approval else "--actor owner"
    assert f"Approve {flag}" in policy_engine.load("pack:aharness").status(shop.root, params)["next"]
    for refused in ({}, {"actor": "owner"})[: 1 + ("key" in approval)]:
        with pytest.raises(policy_engine.StepRefused, match=r"only `owner`|give it with `--key`"):
            smoke.advance("Approve", **refused)
    smoke.advance("Approve", **approval), smoke.advance("submit"), smoke.advance("submitImplementation", WORK)
    return smoke


def test_coding_smoke_runs_on_the_ledger_of_a_fresh_repository(pack, tmp_path):
    shop = Workshop(tmp_path, keys=False)
    smoke = up_to_the_tests(shop, {}, actor="owner")
    assert codes(pack.check("coding_smoke", shop.root)) == ["unfinished"]
    smoke.advance("submitTestEvidence", PASSED), smoke.advance("submitReport", {"report": "Done."})
    verdict = pack.check("coding_smoke", shop.root)
    assert (verdict.open, verdict.grade, verdict.report) == (True, "provisional", {"run": "work", "state": "done"})
    assert "stale-tests" in codes(pack.check("coding_smoke", shop.write("src/cart.py", "").root))


def test_a_pass_cannot_be_claimed_against_the_checks_and_repairs_run_out(pack, tmp_path):
    shop, params = Workshop(tmp_path), {"checks": {"tests": "false"}, "max_repairs": 1}
    smoke = up_to_the_tests(shop, params, key=shop.keys / "human")
    assert pack.status(shop.root, params)["next"].startswith("policy-engine run --gate checks_ran")
    assert pack.run("checks_ran", shop.root, params).open
    assert "would be refused: the checks have not passed" in pack.status(shop.root, params)["advice"]
    for claim, code in ((PASSED, "check-failed"), (PASSED | {"checksFail": False}, "bad-payload")):
        with pytest.raises(policy_engine.StepRefused) as refusal:
            smoke.advance("submitTestEvidence", claim)
        assert refusal.value.code == code
    failed = PASSED | {"passed": False}
    for _ in range(2):
        smoke.advance("submitTestEvidence", failed, request_id="first")
    smoke.advance("submitRepair", WORK), smoke.advance("submitTestEvidence", failed)
    assert "failure-final" in codes(pack.check("coding_smoke", shop.root, params))
