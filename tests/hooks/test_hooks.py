import json
import os
import subprocess
import sys

import pytest
from agent_hosts import HOSTS, edit, refusal, sent, stop, tool
from compiled_once import compiled_once  # noqa: F401
from support import PATH, run
from workshop import RUNS, Workshop

PLAN = "goal: Round once\nowns: [src/]\nno_touch: [src/tax.py]\nchecks: {tests: 'true'}\n"


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, files={".gitignore": "out/\n"}).write(".policy/plan.yaml", PLAN)


@pytest.fixture
def ask(shop):
    def ask(host, event, *words):
        place = {"workspace_roots": [str(shop.root)]} if host == "cursor" else {"cwd": str(shop.root / "src")}
        return sent(host, event if isinstance(event, bytes) else place | event, *words)

    return ask


@pytest.mark.parametrize("host", HOSTS)
def test_before_an_edit(shop, ask, host):
    shop.symlink("src/link", "../.policy/main.policy")
    for path in ("src/new.py", ".policy/plan.yaml", "out/log.txt"):
        assert ask(host, edit(host, shop.root / path)) == ({"permission": "allow"} if host == "cursor" else None)
    refused = {
        "setup.py": "not-in-plan",
        "src/tax.py": "no-touch",
        "src/../.policy/trust.yaml": "guarded-file",
        ".policy/ledger.jsonl": "guarded-file",
        ".POLICY/main.policy": "guarded-file",
        ".claude/settings.local.json": "guarded-file",
        ".git/info/exclude": "guarded-file",
        "src/link": "guarded-file",
        "../elsewhere": "outside-project",
    }
    for path, code in refused.items():
        assert f"[{code}]" in refusal(ask(host, edit(host, shop.root / path))), path


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n kept\n-old\n+it's\r\n++new\n*** End Patch"


@pytest.mark.parametrize(
    ("host", "name", "given", "content"),
    [
        ("claude-code", "Write", {"content": "a\n\ud800"}, "a\n?"),
        ("claude-code", "Edit", {"old_string": "a", "new_string": ""}, ""),
        ("claude-code", "MultiEdit", {"edits": [{"new_string": "a"}, 1, {"new_string": "b"}]}, "a\nb"),
        ("claude-code", "NotebookEdit", {"new_source": "a"}, "a"),
        ("claude-code", "Grep", {"content": "a"}, None),
        ("claude-code", "Bash", {"command": "expr 1 \\\n+ 1"}, None),
        ("codex", "apply_patch", {"command": PATCH}, "it's\n+new"),
        ("codex", "shell", {"command": ["apply_patch", PATCH]}, "it's\n+new"),
        ("codex", "Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}, "it's\n+new"),
        ("cursor", "Write", {"contents": "a"}, "a"),
        ("cursor", "Delete", {}, None),
    ],
)
def test_the_text_that_a_call_would_write(shop, ask, host, name, given, content):
    rule = f"rule r {{ check call.content != {json.dumps(content)} else 'seen' }}"
    shop.write(".policy/main.policy", f"language 1\nartifact call from tool_call()\n{rule}\ngate edit {{ r }}")
    assert "\n  seen\n" in refusal(ask(host, tool(host, name, file_path="a.py", **given)))


def test_a_patch_is_relative_to_the_agents_folder(ask):
    assert ask("codex", edit("codex", "new.py")) is None
    assert "setup.py is not in the plan" in refusal(ask("codex", edit("codex", "../setup.py")))


def test_a_backslash_in_the_agents_folder_does_not_pass_for_a_path_in_the_plan(shop, ask):
    event = tool("codex", "Bash", command="touch a.py") | {"cwd": f"{shop.root}/src\\x"}
    assert "another folder" in refusal(ask("codex", event))


def test_a_broken_plan_can_still_be_mended(shop, ask):
    shop.write(".policy/plan.yaml", "owns: 1")
    assert refusal(ask("claude-code", edit("claude-code", shop.root / "src/a.py")))
    assert ask("claude-code", edit("claude-code", shop.root / ".policy/plan.yaml")) is None
    assert ask("claude-code", tool("claude-code", "Read", file_path=str(shop.root / ".policy/main.policy"))) is None


def test_no_edit_before_the_plan_is_approved_if_the_team_asks(shop, ask):
    event, words = (
        edit("claude-code", shop.root / "src/a.py"),
        ("--policy", "pack:change", "--param", "plan_first=true"),
    )
    shop.cli("approve", "--file", ".policy/plan.yaml")
    assert "human-plan-approval" in refusal(ask("claude-code", event, *words))
    shop.cli("approve", "--file", ".policy/plan.yaml", key="human")
    assert ask("claude-code", event, *words) is None


def test_shell_commands(ask):
    for command in ("cat ../.policy/main.policy > /tmp/x", "policy-engine record tests -- true", "echo 1 > a.py"):
        assert ask("claude-code", tool("claude-code", "Bash", command=command)) is None
    for command in ("cd .. && rm -rf .policy", "policy-engine approve", "sed -i s/a/b/ tax.py"):
        assert refusal(ask("claude-code", tool("claude-code", "Bash", command=command))), command
    assert refusal(ask("cursor", {"hook_event_name": "beforeShellExecution", "command": "rm .policy/trust.yaml"}))


@pytest.mark.parametrize("host", ["codex", "cursor"])
def test_at_stop_the_agent_goes_back_for_its_own_work_and_not_for_a_persons(shop, ask, host):
    shop.write("src/cart.py", "total = 1\n")
    for again in (False, True):
        reason = refusal(ask(host, stop(host, again)))
        assert "next: Run `policy-engine run`" in reason and "--attested" not in reason
    shop.record()
    assert not ask(host, stop(host))
    for words in (("--gate", "release"), ("--policy", "pack:change", "--param", "plan_first=true")):
        reply = ask(host, stop(host), *words)
        assert refusal(reply) is None and "until a person acts" in reply.get("systemMessage", reply.get("user_message"))


def test_a_missing_approval_is_a_persons_in_any_policy(shop, ask):
    rule = 'evidence approvals from ledger("approval")\nrule approved { require len(approvals) > 0 }'
    shop.write(".policy/main.policy", f"language 1\n{rule}\ngate done {{ approved }}")
    assert list(ask("codex", stop("codex"))) == ["systemMessage"]


def test_a_stop_by_the_user_is_left_alone(ask):
    assert ask("cursor", stop("cursor") | {"status": "aborted"}) == {}


@pytest.mark.parametrize("host", HOSTS)
def test_no_touch_holds_for_a_file_that_git_ignores(shop, ask, host):
    shop.write(".policy/plan.yaml", PLAN.replace("src/tax.py", "out/secret.env"))
    assert "no-touch" in refusal(ask(host, edit(host, shop.root / "out/secret.env")))
    assert refusal(ask(host, edit(host, shop.root / "out/log.txt"))) is None


@pytest.mark.parametrize("seconds", ["0", "-1", "nan"])
def test_the_deadline_cannot_be_switched_off(shop, ask, seconds):
    assert "above zero" in refusal(ask("codex", edit("codex", shop.root / "src/a.py"), f"--timeout={seconds}"))


@pytest.mark.parametrize("host", HOSTS)
def test_every_failure_is_a_refusal(shop, ask, host, monkeypatch):
    for content in (b"", b"[]", b"{", b"\xff", b'{"hook_event_name": "Other"}', b"[" * 100_000):
        assert ask(host, content)[:2] == (2, "")
    allowed = edit(host, shop.root / "src/a.py")
    for event in (tool(host, "Write"), tool(host, "Bash"), allowed | {"tool_input": None}, edit(host, "a\\b")):
        assert refusal(ask(host, event))
    for words in (("--gate", "typo"), ("--policy", "none.policy"), ("--timeout", "0.0001"), ("--param", "x=1")):
        assert refusal(ask(host, allowed, *words)) and refusal(ask(host, stop(host), *words))
    assert "reads `tool_call()`" in refusal(shop.write(".policy/main.policy", RUNS) and ask(host, allowed))
    monkeypatch.setattr("policy_engine.cli.serving.hook.load", lambda *_, **__: sys.exit(0))
    assert refusal(ask(host, allowed)) and refusal(ask(host, stop(host)))
    assert "NOT checked" in str(ask(host, stop(host, again=True)))


def test_the_installed_entry_refuses_even_if_the_program_is_gone(shop):
    rule = 'rule r { check call.paths == ["src/cart.py", "src/new.py"] }'
    shop.write(".policy/main.policy", f"language 1\nartifact call from tool_call()\n{rule}\ngate edit {{ r }}")
    run("init", shop.root, "--hooks", "codex")
    hooks = json.loads((shop.root / ".codex/hooks.json").read_text())["hooks"]

    def through(path, event, **more):
        command = hooks[event["hook_event_name"]][0]["hooks"][0]["command"]
        text, environment = json.dumps(event | {"cwd": str(shop.root / "src")}), os.environ | {"PATH": path} | more
        return subprocess.run(command, shell=True, input=text, env=environment, text=True, capture_output=True)

    call = edit("codex", "new.py")
    assert [through(os.defpath, each).returncode for each in (call, stop("codex"), stop("codex", True))] == [2, 2, 0]
    assert (through(PATH, call).returncode, through(PATH, call).stdout) == (0, "")
    imports = through(PATH, call, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "hooks.events" in imports and not any(name in imports for name in ("lark", "networkx", "cerberus"))
