"""`run` and `ci`: the gate says what it wants, and the judge makes its own evidence."""

import json
import os
import subprocess

import pytest
from compiled_once import compiled_once  # noqa: F401
from support import COMMAND, PATH, run
from workshop import Clone, Team, Workshop

GOOD, BAD = {"src/cart.py": "ok = 1\n"}, {"src/cart.py": "wrong\n"}
VERIFIED, FAILED = ("verified", set()), ("failed", {"check-failed"})
STAGED = """language 1
artifact repo from git("main")
evidence runs from ledger("run", "main") default []
let passed(name: str) = any(each.check == name and each.tree == repo.tree and each.exit_code == 0 for each in runs)
rule built { require passed("build") else unavailable wants run("build", "echo built") }
rule tested needs built { require passed("test") else unavailable wants run("test", "echo one && echo two") }
rule slow { require passed("slow") else unavailable wants run("slow", "echo slow") }
gate merge accepts provisional {
  tested
  slow when len(repo.changes) > 5
}
"""


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def test_run_makes_what_is_wanted_in_rounds_and_repeats_no_pass(tmp_path, capfd):
    shop = Workshop(tmp_path, STAGED)
    assert shop.findings()[0]["want"].items() >= {"kind": "run", "check": "build"}.items()
    assert shop.grade(command="run") == "provisional"
    assert tuple(capfd.readouterr()) == ("", "built\none\ntwo\n")
    assert (shop.cli("run").status, len(shop.records())) == (0, 2)
    assert (shop.cli("run", key="ci").status, len(shop.records()), shop.grade()) == (0, 4, "verified")


def test_run_tries_a_failure_again_once(tmp_path):
    shop = Workshop(tmp_path, check=f"test -e {tmp_path}/ready")
    assert (shop.codes(command="run"), len(shop.records())) == ({"check-failed"}, 1)
    (tmp_path / "ready").touch()
    assert shop.cli("run").status == 0


def test_a_command_that_cannot_start_has_failed(tmp_path):
    shop = Workshop(tmp_path, check="no-such-program")
    ran = shop.cli("run")
    assert (ran.status, shop.records()[0]["exit_code"]) == (1, 127) and "cannot run `no-such-program`" in ran.err


def test_a_green_verdict_is_short_and_a_closed_one_starts_with_what_to_do(tmp_path):
    shop = Workshop(tmp_path).write("src/cart.py", "total = 1\n")
    assert shop.cli("check").out.startswith("next: Run `policy-engine run`.\n")
    green = shop.cli("run").out
    assert "fix:" not in green and "next:" not in green and len(green.splitlines()) == 2
    assert shop.cli("check", "--gate", "release").out.startswith("next: Have the evidence attested")


def test_an_honest_change_is_verified_with_no_key_and_no_commit_of_evidence(team):
    team.propose(team.eve, "work", GOOD)
    assert team.ci("work") == VERIFIED
    assert team.job("work").cli("ci").status == 0


@pytest.mark.parametrize("key", [None, "ci"])
def test_no_recorded_pass_stands_in_for_the_run(team, monkeypatch, key):
    eve = team.propose(team.eve, "work", BAD)
    (eve.keys / "sh").symlink_to("/bin/true")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{eve.keys}:{os.environ['PATH']}")
        assert eve.cli("run", key=key).status == eve.cli("sync").status == 0
    assert team.ci("work") == FAILED


def test_the_policy_and_the_trust_file_are_the_bases_even_if_the_branch_has_its_name(team):
    gutted = {".policy/main.policy": "language 1\nrule r { check true }\ngate merge { r }\n"}
    job = team.propose(team.eve, "work", BAD | gutted)
    job.git("branch", "--force", "main")
    job.git("push", "origin", f"HEAD:refs/heads/{job.git('rev-parse', 'origin/main')}")
    for base in ("main", "origin/main", job.git("rev-parse", "origin/main")):
        assert job.codes("--base", base, command="ci") == {"check-failed", "human-policy-approval"}


def test_the_base_is_fetched_afresh(team):
    team.propose(team.eve, "work", GOOD)
    job = team.look_at(team.clone(), "work")
    policy = (job.root / ".policy/main.policy").read_text().replace("sh test.sh", "false")
    team.propose(team.ann, "strict", {".policy/main.policy": policy})
    team.land("strict")
    assert job.codes("--base", "origin/main", command="ci") == {"check-failed"}
    job.git("remote", "set-url", "origin", str(job.root / "gone"))
    assert job.cli("ci", "--base", "origin/main").status == 2


@pytest.mark.parametrize("path", ["src/cart.py", "untracked"])
def test_a_checkout_that_is_not_the_commit_is_refused(team, path):
    ran = team.propose(team.eve, "work", BAD).write(path, "ok\n").cli("ci", "--base", "main")
    assert ran.status == 2 and f"`{path}` differs" in ran.err


def test_a_check_may_leave_files_behind_but_not_edit_the_commits(tmp_path):
    team = Team(tmp_path)
    team.propose(team.eve, "litter", {"test.sh": "echo x > report.xml; touch src/cart.py\n"})
    team.propose(team.eve, "edit", {"test.sh": "echo x >> src/cart.py\n"})
    assert (team.ci("litter"), team.ci("edit")) == (VERIFIED, FAILED)


def test_two_jobs(team, tmp_path):
    team.propose(team.eve, "good", GOOD), team.propose(team.eve, "bad", BAD)
    for branch in ("good", "bad"):
        assert team.job(branch).cli("ci", "run", "--base", "main", "--out", tmp_path / branch).status == 0

    def judged(branch, evidence, *more):
        job = team.job(branch).write("test.sh", f"touch {tmp_path}/ran")
        return job, job.verdict("judge", "--base", "main", "--evidence", tmp_path / evidence, *more, command="ci")[
            "grade"
        ]

    assert [judged(*pair)[1] for pair in (("good", "good"), ("bad", "bad"), ("bad", "good"))] == [
        "verified",
        "failed",
        "unavailable",
    ]
    job, _ = judged("good", "good", "--key", team.keys / "ci")
    assert [(each["signer"], each["exit_code"]) for each in job.records()] == [("ci", 0)]
    assert not (tmp_path / "ran").exists()
    assert job.cli("ci", "judge", "--base", "main", "--evidence", tmp_path / "absent").status == 2
    assert job.cli("ci", "run", "--base", "main", "--out", team.keys / "ci").status == 2


def test_the_evidence_file_vouches_for_no_approval(team, tmp_path):
    team.propose(team.eve, "work", {"Makefile": ""}).cli("ci", "run", "--base", "main", "--out", tmp_path / "runs")
    team.look_at(team.bob, "work").cli("approve")
    (tmp_path / "runs").write_bytes((tmp_path / "runs").read_bytes() + team.bob.lines[0])
    assert team.job("work").codes("judge", "--base", "main", "--evidence", tmp_path / "runs", command="ci") == {
        "human-review"
    }


def test_a_committed_claim_opens_nothing_under_ci(tmp_path):
    policy = """language 1
    evidence ok: bool from file("ok.json")
    rule r { require ok }
    gate merge accepts provisional { r }"""
    shop = Workshop(tmp_path, policy).write("ok.json", "true").commit()
    assert (shop.grade(), shop.grade("--base", "main", command="ci")) == ("provisional", "unavailable")


def test_no_job_that_runs_the_change_holds_a_key(team, monkeypatch):
    job = team.propose(team.eve, "work", GOOD)
    assert job.cli("ci", "--base", "main", key="ci").status == 2
    monkeypatch.setenv("POLICY_ENGINE_KEY", (team.keys / "ci").read_text())
    assert "where the change's code could read it" in job.cli("ci", "--base", "main").err


@pytest.mark.skipif(not os.path.exists("/proc/self/environ"), reason="needs /proc")
def test_a_command_cannot_read_the_key_from_a_process_above_it(tmp_path):
    shop = Workshop(tmp_path)
    environment = os.environ | {"POLICY_ENGINE_KEY": (shop.keys / "ci").read_text()}
    record = [COMMAND, "record", "tests", "--", "sh", "-c", "cat /proc/$PPID/environ; true"]
    direct, through_a_shell = (
        subprocess.run(command, cwd=shop.root, env=environment, capture_output=True)
        for command in (record, ["sh", "-c", '"$@"; exit $?', "--", *record])
    )
    assert (direct.returncode, through_a_shell.returncode, [each["signer"] for each in shop.records()]) == (
        0,
        2,
        ["ci"],
    )
    assert b"PRIVATE KEY" not in direct.stdout + through_a_shell.stdout


@pytest.mark.parametrize(("attribute", "content"), [("ident", "true $Id: ; false # $\n"), ("text", "true $Id$\r\n")])
def test_bytes_that_were_committed_past_a_conversion_are_seen(tmp_path, attribute, content):
    shop = Workshop(tmp_path, files={".gitattributes": f"*.sh {attribute}\n"}).write("a.sh", "true $Id$\n").commit()
    shop.record(key="ci")
    blob = shop.write("a.sh", content).git("hash-object", "-w", "--no-filters", "a.sh")
    shop.git("update-index", "--cacheinfo", f"100644,{blob},a.sh"), shop.git("commit", "--message", "Slip in")
    os.utime(shop.root / "a.sh", (1, 1))
    assert shop.codes() == {"not-run"}


def test_a_commit_is_judged_by_its_own_files(tmp_path):
    policy = """language 1
    artifact notes: list[str] from files("docs/*.txt")
    rule r { require notes == ["one", "one"] and not exists("loose") and file_kind("docs/b.txt") == "symlink" }
    gate merge { r }"""
    shop = Workshop(tmp_path, policy).write("docs/a.txt", "one").symlink("docs/b.txt", "../docs/a.txt").commit()
    shop.write("docs/a.txt", "two").write("loose", "").write(".policy/main.policy", "broken")
    assert shop.grade("--commit", "HEAD") == "verified"
    shop.git("restore", "."), shop.remove("loose").symlink("docs/c.txt", "../../keys/ci").commit()
    assert shop.grade("--commit", "HEAD") == "unavailable"


def test_a_plan_and_a_seal_hold_in_a_clone_with_other_line_endings(team, tmp_path):
    eve = team.propose(team.eve, "work", GOOD | {".policy/plans/a.yaml": "goal: More\nowns: [src/]\n"})
    eve.cli("approve", "--file", ".policy/plans/a.yaml", key="ann"), eve.cli("run", key="ci"), eve.cli("sync")
    assert eve.cli("seal", "--gate", "release", "--out", tmp_path / "seal", key="ann").status == 0
    windows = team.clone("eve@example.com", "--config=core.autocrlf=true", "--branch=work")
    assert b"\r\n" in (windows.root / ".policy/main.policy").read_bytes() and windows.cli("sync").status == 0
    assert (windows.grade(), windows.cli("verify", tmp_path / "seal").status) == ("verified", 0)


def test_a_real_python_project_with_init_run_and_ci_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    project = Clone(tmp_path, None, init=True).write("cart.py", "total = 1\n")
    project.write("tests/test_cart.py", "import cart\n\ndef test_total():\n    assert cart.total > 0\n")
    assert "the check is `python -m pytest`" in run("init", tmp_path).out
    project.commit().branch("work").write("cart.py", "total = 2\n" + "#\n" * 50)
    assert project.cli("run").status == 0
    assert json.loads(project.commit().cli("ci", "--format", "json").out)["grade"] == "verified"


def test_a_blank_base_as_from_an_unset_variable_is_refused(tmp_path):
    assert Workshop(tmp_path).write("a", "a").commit().cli("ci", "--base", "").status == 2


def test_what_is_signed_for_one_project_does_not_serve_another_of_the_repository(tmp_path):
    policy = STAGED.replace('passed("build")', 'passed("test")')
    shop = Workshop(tmp_path, policy).switch("main")
    trust = (shop.root / ".policy/trust.yaml").read_text()
    for folder in ("a", "b"):
        shop.write_all({f"{folder}/.policy/main.policy": policy, f"{folder}/.policy/trust.yaml": trust})
    shop.commit()
    a, bundle = shop.root / "a", tmp_path / "bundle"
    run("record", "test", "--root", a, "--manual", "seen", "--key", shop.keys / "human")
    bundle.write_text(run("log", "--root", a, "--format", "bundle").out)
    assert run("check", a).status == 0
    for other in (shop.root / "b", shop.root):
        assert run("sync", "--root", other, "--bundle", bundle).status == 0
        checked = run("check", other)
        assert checked.status == 1 and "is of another project" in checked.out + checked.err
