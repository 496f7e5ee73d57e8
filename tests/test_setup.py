import json

import pytest
from compiled_once import compiled_once  # noqa: F401
from gitproject import GitProject
from support import PATH, run
from workshop import Workshop


def declared(root, start):
    """The rest of the policy's line that starts so. Asking the policy itself would compile it."""
    lines = (root / ".policy/main.policy").read_text().splitlines()
    return next(line for line in lines if line.startswith(start)).partition(" = ")[2]


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and ".git" not in path.parts}


def advice(root):
    return {each["code"]: each["severity"] for each in json.loads(run("doctor", root, "--format", "json").out)}


def test_init_keeps_what_is_the_users_and_can_be_run_twice(tmp_path):
    ours = "# Ours\r\nFrom `<!-- policy-engine:begin -->` to `<!-- policy-engine:end -->` is generated."
    own = {"AGENTS.md": ours, ".gitignore": "\ufeffout/", ".policy/plan.yaml": "goal: mine\n"}
    project = GitProject(tmp_path, own)
    assert run("init", project.root, "--check", 'unit tests=sh -c "echo {x}"').status == 0
    for path, text in own.items():
        assert (tmp_path / path).read_bytes().startswith(text.encode())
    assert b"\n" not in (tmp_path / "AGENTS.md").read_bytes().replace(b"\r\n", b"")
    assert project.git("check-ignore", "out/x", ".policy/logs/x") == "out/x\n.policy/logs/x"
    assert json.loads(run("query", "checks", tmp_path).out) == {"unit tests": 'sh -c "echo {x}"'}
    before = snapshot(tmp_path)
    assert (run("init", tmp_path).out, snapshot(tmp_path)) == ("Nothing to do.\n", before)
    assert run("lint", "--strict", tmp_path).status == run("fmt", "--check", tmp_path).status == 0


def test_init_finds_the_base(tmp_path):
    unborn = GitProject(tmp_path / "unborn")
    unborn.git("branch", "--move", "trunk")
    clone = GitProject(tmp_path / "origin", {"a": ""}).clone(tmp_path / "clone")
    for project, base in ((unborn, "trunk"), (clone, "origin/main")):
        run("init", project.root)
        assert declared(project.root, "param base") == f'"{base}"'


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": "<!-- policy-engine:begin -->\nmine"},
        {".claude/settings.json": "{,}"},
        {".gitignore": "a".encode("utf-16")},
        {"AGENTS.md": "漢字".encode("utf-16")},
    ],
)
def test_init_writes_nothing_if_it_cannot_write_all(tmp_path, files):
    GitProject(tmp_path, files)
    before = snapshot(tmp_path)
    ran = run("init", tmp_path, "--hooks", "claude-code")
    assert (ran.status, snapshot(tmp_path)) == (2, before)
    assert next(iter(files)) in ran.err


def test_outside_a_repository(tmp_path):
    assert (run("init", tmp_path).status, snapshot(tmp_path)) == (2, {})
    assert advice(tmp_path) == {"repository": "error"}


def test_hooks_are_merged_into_the_hosts_settings_once(tmp_path):
    theirs = {"type": "command", "command": "say done"}
    settings = {"model": "ünï", "hooks": {"Stop": [{"hooks": [theirs]}]}}
    GitProject(tmp_path, {".claude/settings.json": json.dumps(settings, indent="\t")})
    for _ in range(2):
        run("init", tmp_path, "--hooks", "claude-code", "--hooks", "cursor", "--hooks", "codex")
    merged = json.loads((tmp_path / ".claude/settings.json").read_text())
    assert (merged["model"], merged["hooks"]["Stop"][0]) == ("ünï", {"hooks": [theirs]})
    assert [len(entries) for entries in merged["hooks"].values()] == [2, 1, 1]
    cursor = json.loads((tmp_path / ".cursor/hooks.json").read_text())
    assert cursor["version"] == 1 and cursor["hooks"]["preToolUse"][0]["failClosed"]


def test_doctor(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    shop = Workshop(tmp_path, check=None)
    assert advice(shop.root) == {"no-checks": "warning"}
    shop.write("src/key", (shop.keys / "ci").read_bytes()).write(".gitignore", "*.yaml\n").git(
        "rm", "--cached", ".policy/trust.yaml"
    )
    shop.write(".cursor/rules", "").write(".policy/ledger.jsonl", "x\n").keygen("late", "ci")
    assert advice(shop.root) == {
        **dict.fromkeys(["ignored", "ledger", "key-in-project"], "error"),
        **dict.fromkeys(["no-checks", "not-in-base", "ledger-file", "no-hook"], "warning"),
    }
    assert advice(shop.write(".policy/main.policy", "nonsense").root)["policy"] == "error"
    assert run("doctor", shop.root).status == 1


def test_doctor_sees_that_a_shallow_clone_cannot_be_checked(tmp_path):
    shop = Workshop(tmp_path).edit_policy('"main"', '"origin/main"').commit().commit()
    assert advice(shop.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch").root)["base"] == "error"


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"tests/test_a.py": "", "Makefile": "test:\n"}, {"tests": "python -m pytest"}),
        (
            {"package.json": '\ufeff{"scripts": {"test": "jest"}}', "go.mod": ""},
            {"npm": "npm test", "go": "go test ./..."},
        ),
        ({"Cargo.toml": "[workspace]\n"}, {"tests": "cargo test --workspace"}),
        ({"pom.xml": "", "mvnw": ""}, {"tests": "./mvnw -B test"}),
        ({"build.gradle.kts": ""}, {"tests": "gradle cleanTest test"}),
        ({"Makefile": "all:\r\ntest : all\r\n", "package.json": "[]"}, {"tests": "make test"}),
        ({"Makefile": "test := 1\n", "package.json": '{"scripts": {"test": "echo no test specified"}}'}, {}),
    ],
)
def test_init_finds_the_test_command(tmp_path, monkeypatch, files, checks):
    monkeypatch.setenv("PATH", PATH)
    said = run("init", GitProject(tmp_path, files).root).out
    assert (
        declared(tmp_path, "let checks") == "{" + ", ".join(f'{name}: "{each}"' for name, each in checks.items()) + "}"
    )
    assert all(text in said for text in checks.values() or ["--check"])


def test_init_takes_the_check_that_it_asked_for(tmp_path, monkeypatch):
    run("init", GitProject(tmp_path, {"a": ""}).root)
    monkeypatch.setattr("policy_engine.api.setup.templates.Templates.plan", lambda *_: None)  # spares two compilations
    for command in ("make check", "true"):
        run("init", tmp_path, "--check", f"tests={command}")
        assert declared(tmp_path, "let checks") == '{tests: "make check"}'
