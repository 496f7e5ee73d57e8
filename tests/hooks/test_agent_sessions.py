"""An agent's session under `pack:change`, from its start to its stop."""

import json
import signal
import time

import pytest
from agent_hosts import edit, notice, refusal, sent, stop, tool
from compiled_once import compiled_once  # noqa: F401
from gitproject import GitProject
from support import REPOSITORY, run

import policy_engine
from policy_engine.api.setup.hook_settings import with_hooks
from policy_engine.git.command import Git

# The pack is compiled once for all projects.
PACK = ("--policy", "pack:change", "--param", "plan_required=false", "--param", 'checks={"tests": "true"}')
PLAN = "goal: Round once\nowns: [src/]\nno_touch: [src/money/tax.py]\n"
OPEN = "language 1\nrule fine { check true }\ngate merge { fine }\n"
FILES = {
    ".gitignore": "out/\n",
    ".policy/main.policy": OPEN + "# as reviewed\n",
    ".policy/plans/landed.yaml": "goal: Old\nowns: [old/]\n",
    **dict.fromkeys(("README.md", "src/cart.py", "src/money/tax.py"), "old\n"),
}


@pytest.fixture
def repo(tmp_path):
    return GitProject(tmp_path / "shop", FILES).config("user.email", "dev@example.com").branch("work")


def ask(place, event, host="claude-code", words=PACK):
    return sent(host, {"cwd": str(place.root), "session_id": "one"} | event, *words)


def shell(place, command, name="Bash", words=PACK):
    return refusal(ask(place, tool("claude-code", name, command=command), words=words))


def writing(place, path, words=PACK):
    return refusal(ask(place, edit("claude-code", place.root / path), words=words))


def start(place, host="claude-code", words=PACK, source="startup"):
    name = "sessionStart" if host == "cursor" else "SessionStart"
    reply = ask(place, {"hook_event_name": name, "source": source}, host, words)
    return reply["additional_context"] if host == "cursor" else reply["hookSpecificOutput"]["additionalContext"]


# Tool calls


def test_commands_are_judged_by_their_words(repo):
    for command in (
        'grep -rn "policy-engine approve" docs',
        "git commit -m 'Explain policy-engine approve; rm .policy/main.policy'",
        "git restore . && git clean -fd && rm -f .git/index.lock",
        "git clone url new && rm -rf new/.git",
        "cp .policy/main.policy /tmp/copy",
        "> /tmp/log",
        "find . -type f -exec sed -i 's/not in any policy/new/' {} +",
    ):
        assert shell(repo, command) is None, command
    for command in (
        "if rm .policy/main.policy; then :; fi",
        "make # don't stop\nrm .policy/main.policy",
        "rm -rf .pol*",
        "rm -rf .",
        "rm -rf .git",
        "git restore .policy",
        "find .policy -delete",
        "grep -rl 'as reviewed' . | xargs sed -i 's/as reviewed//'",
        'empty() { : > "$1"; }; empty .policy/main.policy',
        "echo {} > ~/.claude/settings.json",
        "policy-engine record tests --key k -- true",
        "POLICY_ENGINE_KEY=$(cat k) policy-engine run",
        "python -m policy_engine 'app'rove",
        "policy-engine init --check tests=true",
    ):
        assert "-file]" in (reason := shell(repo, command, "Monitor")) or "[human-command]" in reason, command


def test_only_the_changes_own_plan_binds_and_an_edit_of_it_is_seen_at_once(repo):
    assert writing(repo, "README.md") is None
    repo.write(".policy/plans/new.yaml", PLAN)
    for _ in range(2):
        assert ".policy/plans/new.yaml:2" in writing(repo, "README.md")
    repo.write(".policy/plans/new.yaml", PLAN.replace("[src/]", "['*'] "))
    assert writing(repo, "README.md") is None
    repo.commit()
    assert "not-in-plan" in writing(repo, "docs/a.md")
    repo.git("branch", "--force", "main")
    assert writing(repo, "docs/a.md") is None


def test_a_folder_stands_for_its_files_and_a_stray_edit_can_be_taken_back(repo):
    repo.write(".policy/plans/new.yaml", PLAN).write("stray.txt", "").write("out/log", "")
    assert "src/money/tax.py must not be touched" in shell(repo, "rm -r src")
    assert "README.md is not in the plan" in shell(repo, "rm README.md")
    assert shell(repo, "sort src/cart.py > t && mv t src/cart.py") is None
    for command in ("rm t; echo > t", "echo > README.md; rm README.md"):
        assert "not-in-plan" in shell(repo, command)
    assert shell(repo, "rm -rf stray.txt out build; git checkout main -- README.md src/money/tax.py") is None


def test_git_starts_as_often_for_many_paths_as_for_few(repo, monkeypatch):
    rule = "rule r { for path in call.paths { check is_ignored(path) } }"
    repo.write("each.policy", f"language 1\nartifact call from tool_call()\n{rule}\ngate edit {{ r }}")
    repo.write(".policy/plans/new.yaml", PLAN)
    assert writing(repo, "src/cart.py") is None
    started, real = [], Git.run
    monkeypatch.setattr(Git, "run", lambda *words, **more: started.append(words[1]) or real(*words, **more))
    for words in (PACK, ("--policy", "each.policy")):
        assert shell(repo, "touch " + " ".join(f"out/{number}" for number in range(500)), words=words) is None
    assert started == ["check-ignore", "ls-files"] * 2


def test_what_git_ignores_of_many_paths(repo):
    repo.write("out/kept", "").symlink("link", "out").git("add", "--force", "out/kept")
    text = 'language 1\nartifact found from git_ignored(["link/a", "out/kept", "out", "./out/a", "src/a"])'
    assert policy_engine.loads(text).query("found", root=repo.root) == ["./out/a"]


def test_a_hosts_own_notes_and_a_comment_are_no_edit(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home := tmp_path / "claude"))
    for path in ("plans/a.md", "projects/-shop/memory/MEMORY.md"):
        assert writing(repo, home / path) is None
    for path in ("settings.json", "plans/../settings.json", "projects/-shop/a.jsonl"):
        assert "outside-project" in writing(repo, home / path)
    for name, more, is_refused in (
        ("mcp__review__create_inline_comment", {}, False),
        ("mcp__editor__search", {}, False),
        ("mcp__github__create_or_update_file", {"owner": "a", "repo": "b"}, False),
        ("mcp__files__write_file", {}, True),
        ("mcp__files__deleteFile", {}, True),
    ):
        assert bool(refusal(ask(repo, tool("claude-code", name, path=".policy/main.policy", **more)))) == is_refused


def test_a_worktree_is_judged_where_the_agent_works(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    repo.git("worktree", "add", "-b", "side", ".claude/worktrees/side")
    side = GitProject(repo.root / ".claude/worktrees/side", init=False).write(".policy/plans/new.yaml", PLAN)
    assert writing(side, "src/a.py") is None
    assert "no-touch" in writing(repo, side.root / "src/money/tax.py")
    assert "README.md is not in the plan" in writing(side, "README.md")
    assert "guarded-file" in shell(side, f"rm {repo.root}/.policy/main.policy")
    assert refusal(ask(side, stop("claude-code")))
    run("run", side.root, *PACK)
    assert ask(side, stop("claude-code")) is None
    other = GitProject(tmp_path / "other", {".policy/main.policy": OPEN})
    assert "guarded-file" in shell(other, f"rm {repo.root}/.policy/main.policy")


def test_cursor_is_answered_in_its_own_words_under_claude_codes_entry(repo):
    place = {"cwd": "", "workspace_roots": [str(repo.root)]}
    assert ask(repo, place | edit("cursor", repo.root / "a.py")) == {"permission": "allow"}
    assert ask(repo, place | tool("cursor", "Shell", command="rm -r .policy"))["permission"] == "deny"


def test_cursor_may_give_the_arguments_as_a_text(repo):
    for name, spelt in (("ApplyPatch", "*** Begin Patch\n*** Update File: %s\n"), ("MCP:write_file", '{"path": "%s"}')):
        replies = [ask(repo, tool("cursor", name) | {"tool_input": spelt % path}) for path in ("a.py", ".policy/a")]
        assert [each["permission"] for each in replies] == ["allow", "deny"]


def test_each_folder_of_cursors_workspace_is_judged_by_its_own_hook(repo, tmp_path, monkeypatch):
    other = GitProject(tmp_path / "other", {".policy/main.policy": OPEN})
    monkeypatch.chdir(repo.write("src/cart.py", "new\n").root)
    event = stop("cursor") | {"workspace_roots": [str(other.root), str(repo.root)]}
    assert refusal(sent("cursor", event, *PACK))


def test_without_a_policy_an_agent_can_only_go_back(repo):
    repo.write(".policy/main.policy", "<<<<<<< HEAD\n")
    for command in ("git merge --abort", "git switch -", "git switch feature/new", "git bisect reset"):
        assert shell(repo, command, words=()) is None
    for command in ("ls", "git switch main; rm a", "git switch main\nrm a", "git switch --force main", "git merge x"):
        assert "you may go back" in shell(repo, command, words=())


def test_the_deadline_holds_without_an_alarm(repo, monkeypatch):
    monkeypatch.delattr(signal, "SIGALRM")
    assert writing(repo, "a.py") is None
    with pytest.raises(policy_engine.OutOfTime), policy_engine.deadline(0.01):
        while True:
            time.sleep(0.001)


# Starting and stopping


@pytest.mark.parametrize("host", ["claude-code", "cursor"])
def test_an_agent_that_changed_nothing_may_stop(repo, host):
    assert not ask(repo, stop(host), host)
    repo.write("src/cart.py", "the user's\n")
    assert "policy-engine run" in start(repo, host)
    assert "is closed" in notice(ask(repo, stop(host), host))
    repo.write("src/cart.py", "the agent's\n")
    start(repo, host, source="compact")
    assert refusal(ask(repo, stop(host), host))


def test_a_forked_session_answers_for_the_work_so_far(repo):
    start(repo.write("src/cart.py", "new\n"), source="fork")
    assert refusal(ask(repo, stop("claude-code")))


def test_an_agent_that_only_looked_at_a_branch_may_stop(repo):
    start(repo.write("src/cart.py", "a colleague's\n").commit().switch("main"))
    assert "is closed" in notice(ask(repo.switch("work"), stop("codex")))
    assert refusal(ask(repo.write("src/cart.py", "the agent's\n"), stop("codex")))
    assert refusal(ask(repo.commit().switch("main").switch("work"), stop("codex")))


def test_an_agent_may_wait_for_work_that_will_wake_it(repo):
    def waiting_for(**task):
        return ask(repo, stop("claude-code") | {"background_tasks": [{"status": "running"} | task]})

    repo.write("src/cart.py", "new\n")
    for task in ({"type": "subagent"}, {"type": "shell", "command": "policy-engine run"}):
        assert "is closed" in notice(waiting_for(**task))
    assert refusal(waiting_for(type="shell", command="npm run dev"))
    assert refusal(waiting_for(type="subagent", status="completed"))


def test_a_file_that_keeps_changing_does_not_hold_the_agent_for_ever(repo, monkeypatch):
    monkeypatch.setattr("policy_engine.integrations.hooks.sessions.MOST_BLOCKS_FOR_ONE_CAUSE", 2)
    replies = [ask(repo.write("server.log", str(turn)), stop("codex", again=True)) for turn in range(4)]
    assert [bool(refusal(each)) for each in replies] == [True, True, False, True]
    assert "NOT done" in notice(replies[2])


def test_in_plan_mode_the_agent_may_stop(repo):
    repo.write("src/cart.py", "new\n")
    assert "is closed" in notice(ask(repo, stop("codex") | {"permission_mode": "plan"}))


def test_an_agent_that_makes_no_progress_may_give_up(repo):
    repo.write("src/cart.py", "new\n")
    replies = [ask(repo, stop("codex", again=bool(turn)), "codex") for turn in range(5)]
    assert [bool(refusal(each)) for each in replies] == [True, True, True, False, False]
    assert "NOT done" in notice(replies[-1]) and "not-run" in notice(replies[-1])
    repo.write("src/cart.py", "newer\n")
    assert refusal(ask(repo, stop("codex", again=True), "codex"))


def test_work_that_is_committed_on_the_base_is_still_judged(repo):
    start(repo.switch("main"))
    repo.write("src/cart.py", "new\n").commit()
    assert refusal(ask(repo, stop("claude-code")))
    run("run", repo.root, *PACK)
    assert "were not judged" in notice(ask(repo, stop("claude-code")))
    assert ask(repo, stop("claude-code")) is None


@pytest.mark.parametrize("branch", ["main", "work"])
@pytest.mark.parametrize("has_started", [False, True])
def test_a_gutted_policy_does_not_pass_in_silence(repo, branch, has_started):
    assert ask(repo.switch(branch), stop("codex"), words=()) is None
    if has_started:
        start(repo, words=())
    repo.write(".policy/main.policy", OPEN).commit().write("README.md", "new").commit()
    assert ".policy/main.policy" in notice(ask(repo, stop("codex"), words=()))
    assert ask(repo, stop("codex"), words=()) is None
    assert bool(ask(repo, stop("codex") | {"session_id": "next"}, words=())) == (branch == "work" or has_started)


def test_work_that_is_left_on_another_branch_is_told_once(repo):
    repo.branch("earlier").write("README.md", "new\n").commit().switch("work")
    start(repo)
    repo.write("src/cart.py", "new\n").commit().switch("main")
    assert "commits on work." in notice(ask(repo, stop("codex")))
    assert ask(repo, stop("codex")) is None


def test_the_gate_that_was_chosen_is_told_at_the_start(repo):
    assert "--gate planned` passes" in start(repo, words=(*PACK, "--gate", "planned"))


def test_a_broken_policy_is_told_at_the_start(repo):
    assert "cannot judge" in start(repo.write(".policy/main.policy", "language"), words=())


def test_a_workflow_limits_calls_and_says_when_the_agent_may_stop(repo):
    def advance(*words):
        assert run("advance", "delivery", *words, "--root", repo.root, *PACK).status == 0

    repo.write(".policy/plans/new.yaml", PLAN)
    advance("submit")
    advance("revise", "--actor", "human", "--payload", '{"reason": "wider"}')
    assert "stands in plan" in start(repo, source="compact")
    reason = shell(repo, "sed -i s/a/b/ src/cart.py")
    assert "the state `plan`" in reason and "advance delivery submit" in reason
    assert shell(repo, "mkdir -p out; echo a > .policy/plans/new.yaml; policy-engine status > out/log") is None
    assert "stands in `plan`" in refusal(ask(repo, stop("codex")))
    advance("submit")
    assert "until a person acts" in notice(ask(repo, stop("codex")))
    run("approve", "--file", ".policy/plans/new.yaml", "--root", repo.root, *PACK)
    advance("approve", "--actor", "human")
    assert writing(repo, "src/cart.py") is None
    run("run", repo.root, *PACK)
    advance("submit")
    assert "[read-only]" in writing(repo, "src/cart.py") and "[read-only]" in shell(repo, "ruff format")
    assert "stands in `review`" in refusal(ask(repo, stop("codex")))
    advance("accept")
    assert ask(repo, stop("codex")) is None


def test_before_the_first_step_an_agent_may_go_to_the_work(tmp_path):
    policy = """language 1
        include "pack:change/calls.policy"
        gate reading { read_only }
        machine flow {
          initial plan
          state plan { allows reading\n on submit -> review }
          state review { allows reading\n on accept -> done }
          final done success
        }"""
    repo = GitProject(tmp_path, {".policy/main.policy": policy, "a.py": ""})
    moves = "git checkout main && git pull --ff-only && git switch -c new origin/main && git rebase main"
    assert shell(repo, moves, words=()) is None
    for more in ("ruff format", "touch a.py", "git stash pop", "git merge other", "git checkout --force main"):
        assert "[read-only]" in shell(repo, f"git pull; {more}", words=()), more
    assert run("advance", "flow", "submit", "--root", repo.root).status == 0
    assert "[read-only]" in shell(repo, "git pull", words=())


def test_a_session_of_this_format_is_still_read(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    session = policy_engine.AgentSession(repo.root, "one")
    assert session.count("stop", "stuck") == 1
    (file,) = tmp_path.glob("policy-engine/*.session")
    file.write_bytes((REPOSITORY / "fixtures/hooks/format-1.session").read_bytes())
    assert session.count("stop", "stuck") == 3


# Settings


def test_init_brings_earlier_entries_up_to_date(repo):
    handler = {"type": "command", "command": "bin/policy-engine hook claude-code --gate done || exit 2"}
    writers = "^(Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit|apply_patch|mcp__.*)$"
    earlier = {"PreToolUse": [{"matcher": writers, "hooks": [handler]}], "Stop": [{"hooks": [handler]}]}
    repo.write(".claude/settings.json", json.dumps({"hooks": earlier}))
    assert "SessionStart or PreToolUse" in run("doctor", repo.root).out
    run("init", repo.root, "--hooks", "claude-code")
    hooks = json.loads((repo.root / ".claude/settings.json").read_text())["hooks"]
    assert hooks["Stop"] == earlier["Stop"]
    assert ["Monitor" in each["matcher"] for each in hooks["PreToolUse"]] == [True]
    assert hooks["SessionStart"][0]["hooks"][0]["command"] == "bin/policy-engine hook claude-code --gate done"
    assert not {"no-hook", "hooks"} & {each.code for each in policy_engine.doctor(repo.root)}


@pytest.mark.parametrize("host", ["codex", "cursor"])
def test_an_earlier_entry_for_the_stop_is_renewed(host):
    handler = {"command": f"policy-engine hook {host} || exit 2", "timeout": 60}
    earlier = {"stop": [handler]} if host == "cursor" else {"Stop": [{"hooks": [{"type": "command"} | handler]}]}
    renewed = json.loads(with_hooks(host, json.dumps({"hooks": earlier}).encode()))
    assert renewed == json.loads(with_hooks(host, b"")) and renewed["hooks"] != renewed["hooks"] | earlier


def test_a_hook_that_the_policy_has_no_gate_for_is_reported(repo):
    repo.write(".policy/main.policy", OPEN.replace("merge", "one") + "gate two { fine }\n")
    for said in (run("init", repo.root, "--hooks", "cursor").err, run("doctor", repo.root).out):
        assert "`preToolUse` in .cursor/hooks.json refuses every call" in said and "give it `--gate NAME`" in said


@pytest.mark.parametrize(
    ("files", "is_off"),
    [
        ({".claude/settings.json": '{"disableAllHooks": true}'}, True),
        ({".claude/settings.local.json": '\ufeff{"disableAllHooks": true}'}, True),
        ({".claude/settings.json": '{"disableAllHooks": true}', ".claude/settings.local.json": "[]"}, True),
        (
            {
                ".claude/settings.json": '{"disableAllHooks": false}',
                "../home/settings.json": '{"disableAllHooks": true}',
            },
            False,
        ),
        ({".claude/settings.json": "{}", "../home/settings.json": '{"disableAllHooks": true}'}, True),
        ({".codex/config.toml": "[features]\r\nhooks = false\r\n"}, True),
    ],
)
def test_doctor_finds_hooks_that_are_switched_off(repo, tmp_path, monkeypatch, files, is_off):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "home"))
    assert ("hooks-off" in [each.code for each in policy_engine.doctor(repo.write_all(files).root)]) == is_off


@pytest.mark.parametrize("paths", [["src/a", "b"], ["./src/a", "src/../b"], ["src\\a", "src/", "."], ["SRC/a.PY"], []])
def test_globs_on_a_list_agree_with_glob_on_each(paths):
    text = """language 1
    param paths: list[str]
    let each = [["src/"], ["**/*.py", "b"], ["?", "**.PY"], ["./"], []]
    rule same {
      for globs in each {
        check matching(paths, globs) == [path for path in paths if glob(path, globs)]
        check not_matching(paths, globs) == [path for path in paths if not glob(path, globs)]
      }
    }
    gate merge { same }"""
    policy = policy_engine.loads(text)
    assert policy.check(params={"paths": paths}).open
    assert policy.check(params={"paths": [*paths, "../out"]}).grade == "unavailable"
