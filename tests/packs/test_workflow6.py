"""`pack:workflow6` on real files: bytes, symlinks, places and damage, which its `test` blocks cannot show."""

import copy
import json
import os
import shutil

import pytest
import yaml
from support import REPOSITORY, findings, run

import policy_engine

FIXTURE = REPOSITORY / "fixtures" / "workflow6"
ROOT = ".workflow/root.md"
EVIDENCE = ".workflow/evidence.md"
REVIEW = ".workflow/review.md"
OBSERVATION = ".workflow/observation.json"
RUN = next(FIXTURE.glob(".workflow/state/*/runs/*.json")).relative_to(FIXTURE)
SEALED = [EVIDENCE, REVIEW, ".workflow/seal-evidence.md", ".workflow/seal-review.md"]
PARAMS = {
    "root": ROOT,
    "artifacts": [EVIDENCE, REVIEW],
    "observation": OBSERVATION,
    "host": ".workflow/harness/host.json",
    "capability": ".workflow/harness/capability.json",
    "request": ".workflow/harness/request.json",
    "result": ".workflow/harness/result.json",
    "review_input": ".workflow/harness/review-input.json",
    "state": ".workflow/state",
    "prompt": f"/auto-work accept-delivery {RUN.stem}@3",
}
ENGINE_CODES = {"evaluation-error", "input-invalid", "input-missing"}


@pytest.fixture(scope="module")
def pack():
    return policy_engine.load("pack:workflow6")


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "studio")


@pytest.fixture
def check(pack, project):
    def check(gate, attested=(), **params):
        return pack.check(gate, root=project, params=PARAMS | params, attested=attested, now="2026-03-02T00:00:00Z")

    return check


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text("utf-8").split("\n"), 1) if text in line)


def failures(verdict):
    return [finding for finding in verdict.findings if finding.grade == "failed"]


@pytest.mark.parametrize(
    ("gate", "evidence", "expected"),
    [
        ("validate_plan", [], (None, "implement-plan", None)),
        ("status", ["delivery"], ("supported", "accept-provisional", "delivery-ready-provisional")),
        ("accept_provisional", ["delivery"], ("supported", "none", "accepted-provisional")),
        (
            "build_review",
            ["delivery", "observation_file"],
            ("supported", "accept-provisional", "delivery-ready-provisional"),
        ),
        ("seal", ["delivery", "harness", "review_input_file"], ("verified", "none", "achieved")),
        ("decide", ["run_file"], ("supported", "none", "accepted-provisional")),
    ],
)
def test_each_gate_opens_and_is_verified_only_when_its_evidence_is_vouched_for(check, gate, evidence, expected):
    verdict = check(gate)
    assert verdict.open
    assert verdict.grade == ("provisional" if evidence else "verified")
    assert (verdict.report["grade"], verdict.report["next"], verdict.report["state"]) == expected
    assert findings(check(gate, attested=evidence)) == []


def test_deliver_is_verified_only_when_sealed_and_vouched_for(check):
    assert check("deliver", attested=["delivery"]).grade == "provisional"
    assert findings(check("deliver", artifacts=SEALED)) == [("provisional", "unattested")]
    assert check("deliver", artifacts=SEALED, attested=["delivery"]).grade == "verified"


def test_the_command_takes_the_artifacts_as_json():
    words = ["--param", f"root={ROOT}", "--param", f"artifacts={json.dumps(SEALED)}", "--attested", "delivery"]
    ran = run("check", FIXTURE, "--policy", "pack:workflow6", "--gate", "deliver", *words, "--format", "json")
    assert (ran.status, json.loads(ran.out)["grade"]) == (0, "verified")


@pytest.mark.parametrize(
    ("gate", "file", "old", "new", "code"),
    [
        ("validate_plan", ROOT, "risk: low", "risk: slight", "invalid-root"),
        ("validate_plan", ROOT, "risk: low", "id: wp-twice", "invalid-root"),
        ("validate_plan", ROOT, "contract_level: lean", "contract_level: certified", "invalid-root"),
        ("validate_plan", ROOT, "| cheap | None.", "| free | None.", "invalid-cost-class"),
        ("status", ROOT, "risk: low", "risk: slight", "schema-6-root-invalid"),
        ("status", EVIDENCE, "kiln/schedule.py", "kiln/safety/cutoff.py", "schema-6-chain-invalid"),
        ("status", REVIEW, "## Findings\n\nNone.", "## Findings\n\nSome.", "schema-6-chain-invalid"),
        ("build_review", OBSERVATION, '"kind": "review-input"', '"kind": "review"', "manual-input-invalid"),
    ],
)
def test_a_fault_is_one_finding_at_its_line(check, project, gate, file, old, new, code):
    edit(project / file, old, new)
    place = (file, line_of(project / file, new.partition("\n")[0]))
    assert [(each.code, (each.file, each.line)) for each in failures(check(gate))] == [(code, place)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no front matter"),
        (b"# Notes\n\nPlain Markdown.\n", "no front matter"),
        (b"---\n- a list\n---\n", "no front matter"),
        (b"---\nartifact: work-plan\n", "no closing `---`"),
        (b"---\nartifact: work-plan\n--- \n", "white space follows"),
        (b"---\rartifact: work-plan\r---\r", "bare CR"),
        (b"---\nartifact: [\n---\n", "invalid YAML"),
        (b"---\nartifact: " + b"[" * 200 + b"]" * 200 + b"\n---\n", "nested deeper"),
        (b"---\nartifact: [work-plan]\nschema: 6\n---\n", "`artifact` must be"),
        (b"\xff\xfe-\x00", "UTF-8"),
        (b"\xef\xbb\xbf---\nartifact: work-plan\n---\n", "byte order mark"),
    ],
)
@pytest.mark.parametrize(
    ("gate", "file", "code"),
    [
        ("validate_plan", ROOT, "invalid-root"),
        ("deliver", ROOT, "schema-6-root-invalid"),
        ("status", REVIEW, "schema-6-chain-invalid"),
    ],
)
def test_a_malformed_artifact_is_named_with_its_cause(check, project, content, cause, gate, file, code):
    (project / file).write_bytes(content)
    [finding] = check(gate).findings
    assert (finding.grade, finding.code, finding.file) == ("failed", code, file)
    assert cause in finding.message


def test_a_missing_artifact_cannot_be_judged(check, project):
    (project / REVIEW).unlink()
    verdict = check("status")
    assert set(findings(verdict)) == {("unavailable", "input-missing")}
    assert verdict.report["next"] == "provide-artifacts"


def test_crlf_is_read_but_is_part_of_the_intent(check, project):
    edit(project / EVIDENCE, "\n", "\r\n")
    edit(project / REVIEW, "\n", "\r\n")
    assert check("deliver").open
    edit(project / ROOT, "\n", "\r\n")
    assert findings(check("validate_plan")) == []
    assert ["stale" in finding.message for finding in failures(check("status"))] == [True]


@pytest.mark.parametrize(("character", "is_trimmed"), [("\ufeff", True), ("\x1f", False)])
def test_sections_are_trimmed_as_javascript_does(check, project, character, is_trimmed):
    edit(project / ROOT, "by the hour.", "by the hour." + character)
    assert check("status").open is is_trimmed


@pytest.mark.parametrize("target", ["safety/cutoff.py", "../../outside.py"])
def test_a_symlink_does_not_smuggle_a_change(check, project, target):
    (project.parent / "outside.py").write_text("")
    (project / "kiln/schedule.py").unlink()
    (project / "kiln/schedule.py").symlink_to(target)
    report = check("build_review").report
    assert (report["next"], report["changed_paths"]) == ("clarify", [])
    assert ("warn", "disguised-path") in findings(check("status"))
    assert [finding.code for finding in failures(check("deliver"))] == ["disguised-path"]
    assert [finding.code for finding in failures(check("seal"))] == ["protected-seal-not-achieved"]


@pytest.mark.parametrize(("target", "action"), [("safety", "clarify"), (".", "accept-provisional")])
def test_a_new_file_is_judged_by_where_its_linked_folder_leads(check, project, target, action):
    (project / "kiln/link").symlink_to(target)
    edit(project / OBSERVATION, "kiln/schedule.py", "kiln/link/new.py")
    assert check("build_review").report["next"] == action


def test_a_run_is_not_read_through_a_symlink(check, project):
    (project / RUN).rename(project / "run.json")
    (project / RUN).symlink_to(project / "run.json")
    assert findings(check("decide")) == [("failed", "automation-selection-unavailable")]


def damaged(value):
    """Every copy of a value in which one part is left out or is something else."""
    yield from (other for other in (None, "", "x", 0, [], {}) if other != value)
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        changed = copy.copy(value)
        del changed[key]
        yield changed
        for part in damaged(value[key]):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


@pytest.mark.parametrize(
    ("gate", "file"),
    [
        ("deliver", ROOT),
        ("deliver", EVIDENCE),
        ("accept_provisional", REVIEW),
        ("build_review", OBSERVATION),
        *(("seal", PARAMS[name]) for name in ("host", "capability", "request", "result", "review_input")),
        ("decide", str(RUN)),
    ],
)
def test_damage_to_any_field_is_a_finding_of_the_pack_and_never_an_error(check, project, gate, file):
    text = (project / file).read_text("utf-8")
    if file.endswith(".md"):
        _, front, body = text.split("---\n", 2)
        texts = [f"---\n{json.dumps(fields)}\n---\n{body}" for fields in damaged(yaml.safe_load(front))]
    else:
        texts = [json.dumps(value) for value in damaged(json.loads(text))]
    is_hashed_whole = file in (ROOT, PARAMS["capability"], PARAMS["request"], PARAMS["result"])
    # Each field has about seven kinds of damage, and gets two of them unless DAMAGE_IN_FULL is set.
    for each in texts[:: 1 if os.environ.get("DAMAGE_IN_FULL") else 4]:
        (project / file).write_text(each, "utf-8")
        verdict = check(gate)
        assert not ENGINE_CODES & {finding.code for finding in verdict.findings}, each
        assert not (is_hashed_whole and verdict.open), each
