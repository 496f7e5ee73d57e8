import json
import os
import pty
import shutil
import subprocess
import sys

import pytest
from gitproject import GitProject
from support import REPOSITORY, run, write

POLICY = """language 1
param base: str = "main"
type Run { tree: str, passed: bool }
artifact plan: {owns: list[str]} from file("plan.yaml")
artifact repo from git(base)
evidence runs: list[Run] from file("out/runs.jsonl") default []
modes { tiny fits len(repo.changes) < 3, large }

rule in_scope "Only owned files change" {
  for change in repo.changes {
    require glob(change.path, plan.owns) else "{change.path} is not in the plan" at plan.owns
  }
  fix "Revert it."
}
rule tested {
  let run = last(run for run in runs if run.tree == repo.tree)
  require run != null else unavailable "no run since the last edit"
  require run.passed
}
rule planned needs in_scope { check len(plan.owns) > 1 else warn "the plan is thin" }
gate merge accepts provisional {
  in_scope
  tested
  planned when mode == "large"
}
"""


@pytest.fixture
def repo(tmp_path):
    files = {".policy/main.policy": POLICY, "plan.yaml": "# Agreed\nowns: [src/]\n", ".gitignore": "out/\n"}
    return GitProject(tmp_path, files | {"src/cart.py": "0\n", "lib/tax.py": "tax\n"}).branch("work")


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(REPOSITORY / "fixtures/example", tmp_path / "example"))
    return tmp_path / "example"


def verdict_of(*words):
    ran = run("check", *words, "--format", "json")
    verdict = json.loads(ran.out)
    assert ran.status == (0 if verdict["open"] else 1)
    return verdict


def record(repo):
    tree = json.loads(run("query", "repo.tree", repo.root).out)
    repo.write("out/runs.jsonl", json.dumps({"tree": tree, "passed": True}) + "\n")


def test_a_repository_through_the_four_grades(repo):
    def grade(*options):
        return verdict_of(repo.root, *options)["grade"]

    repo.write("src/cart.py", "1\n")
    assert grade() == "unavailable"
    record(repo)
    assert (grade(), grade("--attested", "runs")) == ("provisional", "verified")
    repo.commit()
    assert grade("--attested", "runs") == "verified"
    repo.write("src/cart.py", "2\n")
    assert grade("--attested", "runs") == "unavailable"
    repo.write("lib/tax.py", "no tax\n")
    assert grade("--attested", "runs") == "failed"


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        (lambda repo: repo.write("lib/tax.py", "x"), "lib/tax.py"),
        (lambda repo: repo.write("lib/tax.py", "x").stage(), "lib/tax.py"),
        (lambda repo: repo.write("lib/tax.py", "x").commit(), "lib/tax.py"),
        (lambda repo: repo.git("mv", "lib/tax.py", "src/tax.py"), "lib/tax.py"),
        (lambda repo: repo.write("new file.py", "x"), "new file.py"),
    ],
    ids=["unstaged", "staged", "committed", "renamed", "untracked"],
)
def test_every_kind_of_edit_is_seen_and_the_project_is_left_alone(repo, edit, path):
    def snapshot():
        return {each: each.read_bytes() for each in repo.root.rglob("*") if each.is_file()}

    edit(repo)
    before = snapshot()
    assert verdict_of(repo.root)["rules"][0]["findings"] == [
        {
            "code": "in_scope",
            "grade": "failed",
            "message": f"{path} is not in the plan",
            "fix": "Revert it.",
            "file": "plan.yaml",
            "line": 2,
            "pointer": "/owns",
            "policy_file": ".policy/main.policy",
            "policy_line": 11,
            "want": None,
        }
    ]
    assert snapshot() == before


def test_the_text_of_a_verdict(repo):
    record(repo.write("lib/tax.py", "x"))
    assert run("check", repo.root).out.splitlines() == [
        "next: Revert it.",
        "",
        "failed  in_scope  Only owned files change",
        "  lib/tax.py is not in the plan",
        "    plan.yaml:2 | owns: [src/]",
        "    rule: .policy/main.policy:11",
        "  fix: Revert it.",
        "",
        "provisional  not attested: runs",
        "merge is closed: failed (accepts provisional, mode tiny). 1 failed, 1 provisional, 1 skipped.",
    ]


def test_text_is_folded_and_escaped_while_json_is_complete(repo):
    repo.write_all({f"{number:02}\x1b[2J\nmerge is open": "" for number in range(13)})
    lines = run("check", repo.root).out.splitlines()
    assert lines[4] == r"  00\x1b[2J\nmerge is open is not in the plan"
    assert sum("is not in the plan" in line for line in lines) == 10
    assert "  and 3 more; `--format json` lists them all" in lines
    assert "  not evaluated until this holds: planned" in lines
    assert len(verdict_of(repo.root)["rules"][0]["findings"]) == 13


def test_a_missing_input_is_shown_once(example):
    (example / "plan.yaml").unlink()
    text = run("check").out.partition("\n\n")[2]
    assert text.count("`plan` is missing: `plan.yaml` does not exist") == 1
    assert "the same for: checks_pass" in text


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(example, no_color, coloured):
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm", "PYTHONPATH": str(REPOSITORY)}
    done = subprocess.run([sys.executable, "-m", "policy_engine", "check"], stdout=theirs, env=environment)
    assert (done.returncode, b"\x1b[" in os.read(ours, 4096)) == (0, coloured)
    os.close(ours), os.close(theirs)


def test_params_and_inputs(tmp_path):
    policy = """language 1
    param text: str
    param sizes: list[int]
    param grace: duration
    artifact plan: {n: int} from file("plan.yaml")
    rule r { require text == "5" and plan.n in sizes and now + grace == time("2026-01-02") }
    gate g { r }"""
    write(tmp_path, {"p.policy": policy, "root/plan.yaml": "n: 1", "good.toml": "n = 2", "bad.json": '{\n"n": "2"}'})
    words = [tmp_path / "root", "--policy", tmp_path / "p.policy", "--now", "2026-01-01T02:00:00+02:00"]
    words += ["--param", "text=5", "--param", "sizes=[2]", "--param", "grace=1d"]
    verdict = verdict_of(*words, "--input", f"plan={tmp_path}/good.toml")
    assert (verdict["open"], verdict["now"]) == (True, "2026-01-01T00:00:00Z")
    assert verdict["params"] == {"grace": "1d", "sizes": [2], "text": "5"}
    (finding,) = verdict_of(*words, "--input", f"plan={tmp_path}/bad.json")["rules"][0]["findings"]
    assert (finding["code"], finding["line"], finding["policy_file"]) == ("input-invalid", 2, "p.policy")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("chekc", "did you mean `check`?"),
        ("check --gate marge", "did you mean `merge`?"),
        ("check --gate merge --gate other", "more than once"),
        ("check --param x=1", "there is no param `x`"),
        ("check --param x", "has no `=`"),
        ("check --input plna=plan.yaml", "did you mean `plan`?"),
        ("check --input runs=absent.jsonl", "`absent.jsonl` does not exist"),
        ("check --attested run", "did you mean `runs`?"),
        ("check --now yesterday", "is not a time"),
        ("check --policy pack:apx", "did you mean `apex`?"),
        ("check --policy .policy/mian.policy", "did you mean `main.policy`?"),
        ("check --policy plan.yaml", "error[schema]"),
        ("check --policy src", "not a regular file"),
        ("check src", "there is no policy at"),
        ("check absent", "is not a directory"),
        ("lint absent.policy", "does not exist"),
        ("query plan.gaol", "did you mean `goal`?"),
        ("", "usage:"),
    ],
)
def test_a_wrong_call_exits_2(example, words, message):
    ran = run(*words.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_lint(example):
    assert run("lint") == (0, "0 errors, 0 warnings.\n", "")
    write(example, {"bad.policy": "language 1\nlet a = b\nlet c = 1 + true"})
    assert run("lint", "bad.policy").out.endswith("2 errors, 0 warnings.\n")
    ran = run("lint", "bad.policy", "--format", "json")
    assert (ran.status, [(each["code"], each["line"], each["column"]) for each in json.loads(ran.out)]) == (
        1,
        [("unknown-name", 2, 9), ("type", 3, 9)],
    )


@pytest.mark.parametrize("when", ["later()", "cli._run = lambda *given: later() and run(*given)"])
def test_the_process_ends_after_all_work_at_exit_with_the_verdicts_code(example, when):
    script = "import atexit; from policy_engine import cli; run = cli._run"
    script += f"; later = lambda: atexit.register(print, 'last', end=''); {when}; cli.script()"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run([sys.executable, "-c", script, "check"], capture_output=True, text=True, env=environment)
    expected = run("check")
    assert (done.returncode, done.stdout) == (expected.status, expected.out + "last")


def test_query(example):
    assert json.loads(run("query", "[{path: path, size: file_size(path)} for path in plan.changed]").out) == [
        {"path": "src/cart.py", "size": (example / "src/cart.py").stat().st_size}
    ]
    write(example, {"plan.yaml": "goal: 1\nowns: []\nchanged: []\nchecks: []"})
    error = "plan.yaml:1: failed[input-invalid]: `plan.goal` must be text, but is the number 1\n"
    assert run("query", "plan.owns") == (1, "", error)


def test_query_masks_what_a_verdict_would(tmp_path):
    policy = 'language 1\nartifact db from file("db.yaml")\nartifact rows from file("env", format="lines")'
    db = "password: hunter2-swordfish\npin_secret: 482913\nport: 5432\nid-token: write"
    write(tmp_path, {".policy/main.policy": policy, "db.yaml": db, "env": "SMTP_PASSWORD = correct horse"})
    assert json.loads(run("query", '{db: db, alone: "is {db.password}", row: rows[0].text}', tmp_path).out) == {
        "db": {"password": "[masked]", "pin_secret": "[masked]", "port": 5432, "id-token": "write"},
        "alone": "is [masked]",
        "row": "SMTP_PASSWORD = [masked]",
    }


def test_packs_lists_gates_and_params():
    apex = json.loads(run("packs", "apex", "--format", "json").out)[0]
    gates = {gate["name"]: gate for gate in apex["gates"]}
    assert sorted(gates) == ["close", "detect", "doctor", "profile"]
    assert (gates["profile"]["params"], gates["close"]["accepts"]) == ([], "provisional")
    assert "--param manifest=str" in run("packs").out


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("given repo = {changes: []}\n expect planned is skipped\n expect in_scope is verified", None),
        ("given repo = {changes: [{path: 'a'}]}\n expect in_scope is unavailable code 'input-missing'", None),
        ("given repo = {}\n expect in_scope is unavailable code 'evaluation-error'", None),
        ("given repo = {changes: 1}\n expect in_scope is failed code 'input-invalid'", None),
        ("expect merge is unavailable code 'input-missing'", None),
        ("given file 'plan.yaml' = 'owns: [a]'\n given repo = {changes: [{path: 'b'}]}\n expect merge is failed", None),
        (
            "given repo = {changes: []}\n expect in_scope is failed",
            "expected `in_scope` to be failed, but it is verified",
        ),
        ("given repo = {changes: []}\n expect planned is verified", "to be verified, but it is skipped"),
        ("given repo = {changes: []}\n expect in_scope is clean\n expect that mode == 'tiny'", None),
        ("expect that len(base) == 3", "len(base) is 4"),
        ("expect in_scope is clean", "to be clean, but it is unavailable"),
        ("expect merge is unavailable code 'other'", "no finding has the code `other`"),
        ("given base = 1\n expect merge is unavailable", "`base` must be text"),
        ("given plan = now\n expect merge is unavailable", "the test does not give `now`"),
    ],
)
def test_test_blocks(repo, monkeypatch, test, message):
    monkeypatch.chdir(repo.write(".policy/main.policy", f'{POLICY}test "t" {{ {test} }}'))
    ran = run("test")
    assert (ran.status, ran.out.splitlines()[-1]) == (
        (1, "0 passed, 1 failed") if message else (0, "1 passed, 0 failed")
    )
    assert (message or "") in ran.out


def test_a_policy_without_tests_does_not_pass(repo):
    assert run("test", repo.root).status == 1
    assert run("test", REPOSITORY / "fixtures/example") == (0, "3 passed, 0 failed\n", "")
