"""Which run a project follows, what `status` says of it, and the limits of its state."""

import json
import shlex
import shutil

import pytest
from compiled_once import compiled_once  # noqa: F401
from gitproject import GitProject
from support import REPOSITORY, run
from workshop import Clone, Workshop

import policy_engine

FLOW = """language 1
param base: str = "main"
artifact repo from git(base)
artifact call from tool_call()
evidence runs from ledger("run", base) default []
evidence filed from ledger("step", base) default []
evidence steps from current_run("flow", base) default []

machine flow {
  data plan: str = ""
  initial planning
  state planning "Plan first." {
    allows nothing
    on note(text: str) -> planning
    on submit(plan: str) -> approval set plan = plan
  }
  state approval "Approve this? {plan}" {
    allows nothing
    on reject by human -> rejected
    on approve by human -> working
  }
  state working { on finish needs tested -> review }
  state review {
    allows nothing
    on accept -> done
  }
  final done success
  final rejected failure
}

rule no_writes { require len(call.paths) == 0 else "read only" }
gate nothing { no_writes }
rule passes {
  let run = last(each for each in runs if each.tree == repo.tree)
  require run != null else unavailable "the tests have not run" wants run("tests", "test -f src/cart.py")
  require run.exit_code == 0 else "the tests fail"
  fix "Mend the code."
}
gate tested accepts provisional { passes }
rule followed { replay flow over steps }
gate merge accepts provisional { followed }
"""
SUBMIT = ("submit", "--payload", '{"plan": "Round once."}')
APPROVE = ("approve", "--actor", "human")


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, FLOW, keys=False)


def status(shop, *words):
    ran = shop.cli("status", "--format", "json", *words)
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def take(shop, *steps):
    for step in steps:
        ran = shop.cli("advance", "flow", *([step] if isinstance(step, str) else step))
        assert ran.status == 0, ran.err


def to_review(shop):
    take(shop, SUBMIT, APPROVE)
    shop.record()
    take(shop, "finish")


def where(shop):
    """The run and its state, having checked that the hook's answer agrees, both afresh and as it was kept."""
    policy = policy_engine.load(root=shop.root)
    limits = policy.limits()
    told = policy.status()
    assert limits == policy.limits()
    assert [(each.gate, each.state) for each in limits] == [(gate, told["state"]) for gate in told["allows"]]
    return told["run"], told["state"]


def move_main(shop, branch="work"):
    shop.switch("main").write("other.txt", shop.git("rev-parse", "HEAD")).commit("Other work").switch(branch)


def test_pasting_each_next_command_leads_to_the_end(shop):
    first = status(shop)
    assert (first["machine"], first["state"], first["prompt"]) == ("flow", "planning", "Plan first.")
    assert [(each["name"], each["payload"]) for each in first["exits"]] == [
        ("note", {"text": "..."}),
        ("submit", {"plan": "..."}),
    ]
    pasted = []
    while (told := status(shop))["next"] and len(pasted) < 9:
        words = shlex.split(told["next"].replace("...", "Round once."))[1:]
        assert run(*words).status == 0
        pasted.append((told["next_by"], *words[:3]))
    assert pasted == [
        ("agent", "advance", "flow", "submit"),
        ("human", "advance", "flow", "approve"),
        ("agent", "run", "--gate", "tested"),
        ("agent", "advance", "flow", "finish"),
        ("agent", "advance", "flow", "accept"),
    ]
    assert (told["outcome"], told["gate"]["open"], told["exits"]) == ("success", True, [])


def test_the_text_keeps_a_prompt_apart_from_the_advice(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    take(shop, ("submit", "--payload", json.dumps({"plan": "A\nnext: rm -rf \x1b[0m"})))
    shop.keygen("ann", "human")
    assert run("status").out.splitlines() == [
        "flow, run work, stands in approval (revision 1)",
        "  | Approve this? A",
        "  | next: rm -rf \\x1b[0m",
        "  tool calls must pass: nothing",
        "",
        "exit reject by human",
        "  policy-engine advance flow reject --key KEY_FILE",
        "exit approve by human",
        "",
        "next: a person must run policy-engine advance flow approve --key KEY_FILE",
    ]


def test_an_exit_says_what_it_lacks(shop):
    take(shop, SUBMIT, APPROVE)
    (finish,) = status(shop)["exits"]
    assert (finish["open"], finish["lacks"][0]["want"]["check"]) == (False, "tests")
    shop.record("false")
    told = status(shop)
    assert (told["advice"], told["exits"][0]["lacks"][0]["message"]) == ("Mend the code.", "the tests fail")


def test_in_a_resting_state_the_last_gate_decides(tmp_path):
    again = 'on again needs tested {\n fact todo: bool = exists("TODO")\n require todo\n -> review\n}'
    policy = FLOW.replace("on accept -> done", f"{again}\n    on accept -> done").replace(
        "rule followed { replay flow over steps }\ngate merge accepts provisional { followed }",
        """rule fresh {
          replay flow over steps so far as run
          check run.state == "review" and last(steps)?.tree == repo.tree and not exists("TODO")
        }
        gate merge accepts provisional { passes }
        gate audit accepts provisional { fresh }""",
    )
    shop = Workshop(tmp_path, policy, keys=False)
    to_review(shop)
    assert (status(shop)["next"], status(shop)["gate"]["name"]) == (None, "audit")
    shop.write("TODO", "").record()
    assert "advance flow again" in status(shop)["next"]
    take(shop, "again")
    assert "run --gate audit" in status(shop)["next"]


def test_a_machine_that_is_only_imported_is_followed_from_its_first_step(tmp_path):
    shop = Workshop(tmp_path).write("src/cart.py", "total = 1\n")
    before = status(shop)
    assert (before["machine"], before["gate"]["open"], before["exits"]) == (None, False, [])
    assert before["next"].startswith("policy-engine run --gate merge")
    assert policy_engine.load(root=shop.root).limits() == ()
    assert status(shop, "--machine", "delivery")["state"] == "plan"
    shop.write(".policy/plans/a.yaml", "goal: Round\nowns: [src/]\n")
    assert shop.cli("advance", "delivery", "submit").status == 0
    after = status(shop)
    assert (after["machine"], after["next_by"]) == ("change.delivery", "human")
    assert after["next"].startswith("policy-engine approve --file .policy/plans/a.yaml --key KEY_FILE")


def test_a_run_outlasts_commits_a_merge_and_a_rebase(shop):
    take(shop, SUBMIT, APPROVE)
    move_main(shop)
    shop.write("src/cart.py", "total = 1\n").commit().git("rebase", "main")
    assert where(shop) == ("work", "working")
    shop.record(), take(shop, "finish", "accept")
    move_main(shop), shop.git("merge", "main")
    assert (where(shop), shop.grade()) == (("work", "done"), "provisional")


def test_a_run_outlasts_a_rebase_of_commits_that_were_made_or_reworded_after_its_end(shop):
    to_review(shop.write("src/cart.py", "total = 1\n")), take(shop, "accept")
    shop.commit().git("commit", "--amend", "--message", "Reworded")
    move_main(shop)
    shop.git("rebase", "main")
    assert where(shop) == ("work", "done")
    take(shop, "--restart")  # After a success, anyone may.
    assert (where(shop), shop.codes()) == (("work~2", "planning"), {"unfinished"})


def test_an_unended_run_is_over_once_its_later_commits_have_landed(shop):
    take(shop, SUBMIT, APPROVE)
    shop.write("src/cart.py", "total = 1\n").commit().git("branch", "--force", "main")
    assert where(shop) == ("work~2", "planning")


def test_a_sample_payload_must_be_filled_in(shop):
    ran = shop.cli("advance", "flow", "submit", "--payload", '{"plan": "..."}')
    assert (ran.status, "[bad-payload]" in ran.err, where(shop)) == (1, True, ("work", "planning"))


@pytest.mark.parametrize(("last", "commits_first"), [("approve", True), ("approve", False), ("accept", False)])
def test_a_second_change_on_the_same_branch_name_starts_afresh(shop, last, commits_first):
    shop.write("src/cart.py", "total = 1\n")
    if commits_first:
        shop.commit()
    if last == "approve":
        take(shop, SUBMIT, APPROVE)
    else:
        to_review(shop), take(shop, "accept")
    shop.write("notes.txt", "").commit().switch("main").git("merge", "--squash", "work")
    shop.commit("Land").git("branch", "--delete", "--force", "work")
    shop.branch("work")
    assert (where(shop), shop.codes()) == (("work~2", "planning"), {"unfinished"})
    if commits_first:
        take(shop, SUBMIT)
        assert where(shop) == ("work~2", "approval")


def test_a_clone_that_took_a_branchs_name_again_before_it_synced_keeps_its_own_run(shop, tmp_path):
    take(shop.write("src/cart.py", "total = 1\n").commit(), SUBMIT, APPROVE)
    other = Clone(shop.clone(tmp_path / "other", "--branch=main").root, shop.keys)
    other.branch("work").write("more.txt", "").commit("More")
    take(other, SUBMIT), other.cli("sync")
    assert (where(shop), where(other)) == (("work", "working"), ("work", "approval"))
    take(other, ("reject", "--actor", "human")), other.cli("sync")
    assert (where(shop), where(other)) == (("work", "working"), ("work", "rejected"))
    for clone, last in ((shop, "approve"), (other, "reject")):
        exits = clone.cli("query", "[each.exit for each in filed]")
        assert json.loads(exits.out) == ["submit", last]


def test_no_other_run_branch_or_head_is_a_way_out_of_a_states_limits(shop):
    shop.write("src/cart.py", "total = 1\n").commit()
    to_review(shop)
    take(shop, (*SUBMIT, "--run", "other"), (*APPROVE, "--run", "other"))
    assert (where(shop), status(shop, "--run", "other")["state"]) == (("work", "review"), "working")
    assert shop.cli("advance", "flow", *SUBMIT, "--run", "work~2").status == 2
    assert "only a person" in shop.cli("advance", "flow", "--restart").err
    for move in (("switch", "--create", "other"), ("switch", "--detach"), ("branch", "--delete", "--force", "work")):
        shop.git(*move)
        assert where(shop) == ("work", "review")
    take(shop, "accept")
    assert shop.grade() == "provisional"
    assert where(shop.switch("main").branch("unrelated")) == ("unrelated", "planning")


def test_a_run_that_began_on_main_goes_along_to_its_branch(shop):
    take(shop.switch("main"), SUBMIT, APPROVE)
    assert where(shop.branch("feature").write("src/cart.py", "total = 1\n").commit()) == ("main", "working")
    shop.record(), take(shop, "finish")
    assert where(shop.switch("main")) == ("main~2", "planning")


def test_a_fresh_detached_clone_finds_the_run_of_its_change(shop, tmp_path):
    to_review(shop.write("src/cart.py", "total = 1\n").commit()), take(shop, "accept")
    job = Clone(shop.clone(tmp_path / "job").root, shop.keys)
    job.git("fetch", "origin", "main:main", "refs/policy-engine/ledger:refs/policy-engine/ledger")
    job.git("switch", "--detach")
    assert (where(job), job.grade()) == (("work", "done"), "provisional")


def test_ci_finds_a_signed_run_beside_the_checks_that_it_makes(tmp_path):
    shop = Workshop(tmp_path, FLOW.replace("provisional { followed }", "provisional {\n passes\n followed\n}"))
    shop.write("src/cart.py", "total = 1\n").commit().cli("run", "--gate", "tested", key="ci")
    for step in (SUBMIT, ["approve"], ["finish"], ["accept"]):
        assert shop.cli("advance", "flow", *step, key="human").status == 0
    shop.git("switch", "--detach")
    assert shop.grade("--base", "main", command="ci") == "verified"


def test_a_failed_or_broken_run_is_started_again_by_a_person(shop):
    take(shop, SUBMIT, ("reject", "--actor", "human"))
    assert status(shop)["next"].startswith("policy-engine advance flow --restart --actor human")
    assert shop.cli("advance", "flow", "--restart").status == 1
    take(shop, ("--restart", "--actor", "human"))
    assert where(shop) == ("work~2", "planning")
    take(shop, SUBMIT, APPROVE)
    shop.keygen("ann", "human")
    broken = status(shop)
    assert (broken["state"], broken["allows"], broken["exits"]) == ("approval", ["nothing"], [])
    assert "step 2: only `human`" in broken["broken"]["message"]
    assert shop.cli("advance", "flow", "--restart", "--actor", "human").status == 1
    assert shop.cli("advance", "flow", "--restart", key="ann").status == 0
    assert where(shop) == ("work~3", "planning")


def test_a_worktrees_note_of_format_1_is_read_and_a_damaged_one_is_passed_over(shop):
    take(shop, SUBMIT)
    shutil.copytree(REPOSITORY / "fixtures/worktree-notes-1", shop.root / ".git/policy-engine", dirs_exist_ok=True)
    assert where(shop) == ("work~2", "planning")
    for note in (shop.root / ".git/policy-engine").iterdir():
        note.write_text('{"format": 1, "runs": [], "limits": 3}')
    assert where(shop) == ("work", "approval")


def test_a_repository_with_no_commit(tmp_path):
    GitProject(tmp_path / "new").write(".policy/main.policy", FLOW)
    shop = Clone(tmp_path / "new", None)
    assert where(shop) == ("main", "planning")
    take(shop, SUBMIT)
    assert where(shop.commit()) == ("main", "approval")


def test_a_strict_inner_gate_is_explained_by_its_own_findings(tmp_path):
    rule = 'rule r {\n check false else provisional "a draft"\n fix "Finish it."\n}'
    policy = policy_engine.loads(
        f"language 1\n{rule}\ngate strict {{ r }}\ngate merge accepts provisional {{ strict }}"
    )
    told = policy.status(tmp_path)
    assert ([each["message"] for each in told["gate"]["lacks"]], told["advice"]) == (["a draft"], "Finish it.")


def test_with_no_repository(tmp_path):
    (tmp_path / ".policy").mkdir()
    (tmp_path / ".policy/main.policy").write_text(FLOW)
    assert "git init" in run("status", tmp_path).err
    (tmp_path / ".policy/main.policy").write_text("language 1\nrule r { check true }\ngate g { r }\ngate h { r }")
    assert run("status", tmp_path).out == "g is open: verified\n\nNothing is left to do.\n"
