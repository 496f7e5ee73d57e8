"""The Workflow 6 workflow in real repositories. Its rules are tested one by one in its tests.policy."""

import re
import shutil
from functools import cache

import pytest
from agent_hosts import edit, refusal, sent
from compiled_once import compiled_once  # noqa: F401
from gitproject import AUTHOR, GitProject, isolate_git
from support import run

import policy_engine

REVIEWER = "bob@example.com"
TEMPLATE = ".workflow/roots/template.md"
ROOT = ".workflow/roots/postage.md"
FILLED = {"a-short-name": "postage", "low": "low", "a path": "cart.txt", "the name": "tests", "": "Charge postage."}
FILES = {"cart.txt": "", "tax.txt": "", "check.sh": "grep -q postage cart.txt\n"}
FINDINGS = [{"objective": "OBJ-1", "problem": "It is charged twice."}]

compiled = cache(policy_engine.loads)


class Work(GitProject):
    @property
    def policy(self):
        return compiled((self.root / ".policy/main.policy").read_text())

    @property
    def status(self):
        return self.policy.status(root=self.root)

    @property
    def chain(self):
        return self.policy.query("workflow6.chain", self.root)

    def key(self, name):
        return self.root.parent / f"{name}.key"

    def take(self, exit, actor=None, author=AUTHOR, key=None, **payload):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GIT_AUTHOR_EMAIL", author)
            self.policy.recorded_run("work", root=self.root).advance(exit, payload, actor=actor, key=key)
        return self

    def refused(self, *words, **given):
        with pytest.raises(policy_engine.StepRefused) as raised:
            self.take(*words, **given)
        verdict = raised.value.verdict
        return {raised.value.code} if verdict is None else {finding.code for finding in verdict.closing}

    def closing(self, gate="deliver"):
        return {finding.code for finding in self.policy.check(gate, self.root).closing}

    def replace(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        return self.write(path, text.replace(old, new))

    def fill(self):
        text = (self.root / TEMPLATE).read_text()
        for start, answer in FILLED.items():
            text = re.sub(f"<insert {start}[^>]*>", answer, text)
        return self.write(ROOT, text)

    def approve(self, signer="eve"):
        policy_engine.Ledger(self.root, key=signer and self.key(signer), policy=self.policy).approve(file=ROOT)
        return self

    def submit(self, text="postage\n"):
        assert self.policy.run("workflow6.implemented", self.write("cart.txt", text).root).open
        return self.take("submit")

    def accept(self, **more):
        return self.take("accept", "reviewer", REVIEWER, summary="It is charged once.", **more)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """A copy of one project at each of three states, with the keys beside it."""
    folder = tmp_path_factory.mktemp("workflow6")
    with pytest.MonkeyPatch.context() as patch:
        isolate_git(patch)
        work = Work(folder / "plan/shop", FILES).config("user.email", AUTHOR)
        assert run("init", work.root, "--pack", "workflow6", "--check", "tests=sh check.sh").status == 0
        for name, address in (("eve", "eve@example.com"), ("dev", AUTHOR)):
            policy_engine.add_signer(name, root=work.root, roles=["human"], emails=[address], out=work.key(name))
        work.commit().branch("postage")
        work = copied(work.root.parent, folder / "implement").fill().take("propose").approve().take("start")
        copied(work.root.parent, folder / "review").submit()
    return folder


def copied(source, target):
    return Work(shutil.copytree(source, target) / "shop", init=False)


@pytest.fixture
def at(stages, tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    return lambda state: copied(stages / state, tmp_path / state)


def test_no_placeholder_of_the_template_passes(at):
    work = at("plan")
    assert work.refused("propose") == {"no-root"}
    template = (work.root / TEMPLATE).read_text().splitlines()
    filled = (work.fill().root / ROOT).read_text().splitlines()
    assert work.closing("workflow6.root_ready") == set()
    places = [number for number, line in enumerate(template) if "<insert" in line]
    assert len(places) == 9
    for number in places:
        work.write(ROOT, "\n".join([*filled[:number], template[number], *filled[number + 1 :]]))
        assert work.closing("workflow6.root_ready") == {"invalid-root"}, template[number]


def test_a_root_is_no_symlink(at):
    work = at("plan").fill()
    (work.root / ROOT).rename(work.root / "elsewhere.md")
    assert work.symlink(ROOT, "../../elsewhere.md").refused("propose") == {"bad-root"}


def test_work_waits_for_a_persons_approval(at):
    work = at("plan").fill().take("propose").approve(signer=None)
    assert work.refused("start") == {"human-root-approval"}
    assert work.approve().write("cart.txt", "postage\n").refused("start") == {"human-early-work"}
    assert work.refused("adopt") == {"wrong-actor"}
    assert work.take("adopt", key=work.key("eve")).status["state"] == "implement"


def test_the_root_changes_only_by_a_replan_that_is_approved(at):
    work = at("implement").write("tax.txt", "5\n")
    assert "path-outside-authority" in work.refused("submit")
    work.replace(ROOT, "    - cart.txt", "    - cart.txt\n    - tax.txt").approve()
    assert "root-changed" in work.refused("submit")
    assert "Tax is in it." in work.take("replan", reason="Tax is in it.").status["prompt"]
    work.take("propose").take("start").submit().accept()
    assert work.closing() == set()
    old, _, new, evidence, review = work.chain
    assert old["content"]["root"]["sha256"] != new["content"]["root"]["sha256"] == evidence["content"]["root_sha256"]
    assert (review["follows"], review["root"]) == (evidence["id"], new["id"])
    assert evidence["content"]["changed_paths"] == ["cart.txt", "tax.txt"]


def test_the_change_cannot_choose_its_command(at):
    work = at("implement").replace(".policy/main.policy", "sh check.sh", "true").submit("nothing\n")
    assert "human-policy-approval" in work.accept().closing()


def test_findings_are_corrected_and_reviewed_again(at):
    work = at("review").take("correct", "reviewer", REVIEWER, findings=FINDINGS)
    assert "OBJ-1: It is charged twice." in work.status["prompt"]
    assert work.refused("submit") == {"not-corrected"}
    assert "OBJ-1: It is charged twice." in work.submit("postage, once\n").status["prompt"]
    assert work.take("replan", reason="Start again.").take("propose").refused("start") == {"human-root-approval"}


def test_no_implementer_accepts_the_work(at):
    work = at("review").commit(author="cy@example.com")
    assert work.closing() == {"no-review"}
    for taker in ({"author": AUTHOR.upper()}, {"author": "cy@example.com"}, {"key": work.key("dev")}):
        assert work.refused("accept", "reviewer", summary="Fine.", **{"author": REVIEWER} | taker) == {"own-review"}


def test_an_edit_during_or_after_the_review_needs_another(at):
    work = at("review").write("cart.txt", "postage, twice\n")
    assert work.refused("accept", "reviewer", REVIEWER, summary="Fine.") == {"stale-evidence"}
    status = work.write("cart.txt", "postage\n").accept().status
    assert (status["gate"]["name"], status["gate"]["grade"], status["next"]) == ("deliver", "provisional", None)
    assert "stale-review" in work.write("cart.txt", "postage, twice\n").closing()
    assert "advance work reopen" in work.status["advice"]


def test_the_reviewer_and_a_person_answer_their_checks(at):
    rows = "".join(
        f"| CHECK-{number} | OBJ-1 | Look {number} | Plain | yes | {kind} | cheap | None |\n"
        for number, kind in ((2, "reviewer-observable"), (3, "human-decision-required"))
    )
    work = at("plan").fill().replace(ROOT, "| None |\n", f"| None |\n{rows}").take("propose").approve()
    assert "CHECK-2: Look 2" in work.take("start").submit().status["prompt"]
    assert work.refused("accept", "reviewer", REVIEWER, summary="Fine.") == {"check-unavailable"}
    assert "human-decision-required" in work.accept(observed={"CHECK-2": "It is plain."}).closing()
    assert work.take("confirm", key=work.key("eve")).closing() == set()


def test_a_seal_adds_to_the_provisional_delivery(at):
    work = at("review").accept().commit()
    before, key = work.chain, work.key("eve")
    assert work.refused("seal", key=key, summary="Read.") == {"human-signed-run"}
    assert work.policy.run("deliver", work.root, key=key).grade == "provisional"
    assert work.refused("seal", "harness", REVIEWER, summary="Read.") == {"wrong-actor"}
    assert work.refused("seal", key=work.key("dev"), summary="Read.") == {"own-review"}
    *earlier, seal = work.take("seal", key=key, summary="Read.").chain
    assert earlier == before and seal["follows"] == before[-1]["id"]
    assert [link["content"]["check_evidence"][0]["grade"] for link in (before[1], seal)] == ["supported", "verified"]
    assert policy_engine.ci(work.root, base="main", gate="deliver").grade == "verified"
    assert "stale-review" in work.write("cart.txt", "postage, twice\n").closing()


def test_each_state_limits_what_a_tool_writes(at):
    def writable(work):
        events = {path: edit("claude-code", work.root / path) for path in (ROOT, "cart.txt", "tax.txt")}
        return [path for path in events if refusal(sent("claude-code", events[path], "--root", work.root)) is None]

    assert [writable(at(state)) for state in ("plan", "implement", "review")] == [[ROOT], ["cart.txt"], []]
