import json

import pytest
from gitproject import GitProject
from support import run

import policy_engine

POLICY = """language 1
param base: str = "main"
artifact repo from git(base)
evidence runs from ledger("run", base) default []
rule tidy { for each in repo.changes { check not glob(each.path, ["*.bak"]) else "{each.path} is stray" code "stray" } }
rule tested {
  let run = last(each for each in runs if each.tree == repo.tree)
  require run != null else unavailable "not run" code "not-run" wants run("tests", "sh test.sh")
  check run.exit_code == 0 else "it failed" code "red" wants run("tests", "sh test.sh")
}
gate diff { tidy }
gate trial { tidy as warn, tested }
gate merge accepts provisional { tidy, tested }
"""


@pytest.fixture
def repo(tmp_path):
    """Newest first: a merge that brings a stray file, a failing test, a passing one, and the first commit."""
    repo = GitProject(tmp_path / "repo", {"README": ""})
    repo.write("test.sh", f"touch {tmp_path}/ran").commit("Pass").branch("side").write("a.bak", "").commit()
    repo.write("b", "").commit().switch("main").write("test.sh", "exit 1").commit("Fail")
    repo.git("merge", "--no-ff", "side", "-m", "Merge \x1b[2J ##[error]")
    return repo.write(".policy/main.policy", POLICY)


def outcomes(root, *words):
    ran = run("backtest", root, "--format", "json", *words)
    assert ran.status == 0, ran.err
    return [
        (each["outcome"], *(found["code"] for found in each["findings"] if found["closes"]))
        for each in json.loads(ran.out)["commits"]
    ]


def test_each_commit_is_a_change_against_its_first_parent_and_nothing_runs(repo, tmp_path):
    assert outcomes(repo.root) == [("closed", "stray"), ("not run",), ("not run",), ("skipped",)]
    assert outcomes(repo.root, "--gate", "diff", "--last", 2, "--commit", "HEAD~") == [("open",), ("open",)]
    assert not (tmp_path / "ran").exists()
    lines = run("backtest", repo.root).out.splitlines()
    assert lines[1] == rf"{repo.head[:12]}  Merge \x1b[2J ##\x5berror]  failed  stray  a.bak is stray"
    assert "      1  stray" in lines and lines[-1] == "merge on 4 commits: 1 closed, 2 not run, 1 skipped."
    assert "      1  stray (a warning)" in run("backtest", repo.root, "--gate", "trial").out
    assert "next: Run `policy-engine run --gate trial`." in run("check", repo.root, "--gate", "trial").out


def test_runs_leave_the_project_as_it_was(repo):
    def files():
        return {file: file.read_bytes() for file in repo.root.rglob("*") if file.is_file()}

    before = files()
    assert outcomes(repo.root, "--run") == [("closed", "stray", "red"), ("closed", "red"), ("open",), ("skipped",)]
    assert files() == before


def test_a_recorded_failure_is_not_a_lacking_run(repo):
    repo.commit()
    run("run", repo.root)
    assert outcomes(repo.root, "--last", 1) == [("closed", "red")]


def test_a_shallow_clone_and_a_root_that_came_later(repo, tmp_path):
    repo.commit().write("app/test.sh", "true").commit()
    clone = repo.clone(tmp_path / "clone", "--depth=2").write("app/.policy/main.policy", POLICY)
    assert "shallow" in policy_engine.load(root=clone).backtest().commits[-1].reason
    new, old = policy_engine.load(root=clone.root / "app").backtest(run=True).commits
    assert (new.outcome, old.reason) == ("open", "the project root did not exist")


def test_a_policy_with_no_base_judges_each_commits_files(repo):
    repo.write(".policy/main.policy", 'language 1\nrule r { check exists("test.sh") }\ngate g { r }')
    assert outcomes(repo.root) == [("open",), ("open",), ("open",), ("closed", "r")]
    assert "no param `base`" in run("backtest", repo.root).err


@pytest.mark.parametrize("words", ["--last 0", "--param base=main", "--commit nowhere", "--gate typo", "--param x=1"])
def test_a_wrong_call(repo, words):
    ran = run("backtest", repo.root, *words.split())
    assert ran.status == 2 and "internal error" not in ran.err


def test_an_old_commit_runs_with_todays_ignored_dependencies(tmp_path):
    repo = GitProject(tmp_path, {".gitignore": "env/\n"}).write("test.sh", "test -f env/pyvenv.cfg").commit()
    repo.write("env/pyvenv.cfg", "").write(".policy/main.policy", POLICY)
    assert outcomes(repo.root, "--run", "--last", "1") == [("open",)]
