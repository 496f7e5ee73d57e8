"""The Bears workflow on plain files, in real repositories. Its rules are tested one by one in its tests.policy."""

import json
import shutil
from functools import cache

import pytest
from compiled_once import compiled_once  # noqa: F401
from gitproject import AUTHOR, GitProject, isolate_git
from support import REPOSITORY, findings, run

import policy_engine

REVIEWER = "bob@example.com"
TEXT = "# Notes\n\nThe cart adds up its prices.\n"
DOCUMENTS = ["constitution", "research", "spec", "functional-graph", "plan", "dev", "analysis"]
GRAPH = (REPOSITORY / "fixtures/bears-format-1/graph.yaml").read_text()
TASKS = (REPOSITORY / "fixtures/bears-format-1/tasks.yaml").read_text()

compiled = cache(policy_engine.loads)


class Wave(GitProject):
    """A project on the pack's template. The worker signs with `key`, and the reviewer with `reviewer_key`."""

    key = reviewer_key = None

    @property
    def policy(self):
        return compiled((self.root / ".policy/main.policy").read_text())

    @property
    def standing(self):
        return self.recorded.standing()

    @property
    def recorded(self):
        return self.policy.recorded_run("wave", root=self.root)

    def take(self, exit, **payload):
        self.recorded.advance(exit, payload, key=self.key)
        return self

    def review(self, exit="approve", author=REVIEWER, **payload):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GIT_AUTHOR_EMAIL", author)
            self.recorded.advance(exit, payload, actor="reviewer", key=self.reviewer_key)
        return self

    def reopen(self, *phases):
        return self.take("reopen", findings=[{"summary": "Tax is left out", "phase": each} for each in phases])

    def refused(self, exit, **payload):
        with pytest.raises(policy_engine.StepRefused) as raised:
            self.take(exit, **payload)
        verdict = raised.value.verdict
        return {raised.value.code} if verdict is None else {finding.code for finding in verdict.closing}

    def check(self, gate="audit"):
        verdict = self.policy.check(gate, self.root)
        assert "evaluation-error" not in {finding.code for finding in verdict.findings}
        return verdict

    def closing(self):
        return {finding.code for finding in self.check().closing}

    def document(self, name, text=TEXT):
        return self.write(f"waves/first/{name}.md", text)

    def plan(self):
        self.write_all({"waves/graph.yaml": GRAPH, "waves/first/tasks.yaml": TASKS})
        for name in DOCUMENTS[:5]:
            self.document(name).take("complete")
        return self

    def finish(self):
        """Both tasks edit one file, which Bears itself would hold against the first."""
        self.write("cart.py", "cart = []\n").take("submit").review()
        self.write("cart.py", "cart = []\ntotal = sum(cart)\n").take("submit").review()
        return self.document("dev").take("complete").document("analysis").take("audit")

    def copy(self, root):
        return Wave(shutil.copytree(self.root, root, symlinks=True), init=False)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """One wave, as it stood at three points."""
    home, stages = tmp_path_factory.mktemp("stages"), {}
    with pytest.MonkeyPatch.context() as patch:
        isolate_git(patch)
        wave = Wave(home / "wave", {"old.py": "old = 1\n"}).config("user.email", AUTHOR)
        assert run("init", wave.root, "--pack", "bears").status == 0
        wave.commit().branch("cart")
        for stage, work in [
            ("new", None),
            ("planned", wave.plan),
            ("audited", wave.finish),
        ]:
            stages[stage] = (work() if work else wave).copy(home / stage)
    return stages


@pytest.fixture
def at(stages, tmp_path):
    return lambda stage: stages[stage].copy(tmp_path / "wave")


@pytest.mark.parametrize("marker", ["TODO: ", ""])
def test_no_template_passes_a_gate(at, marker):
    wave = at("new")
    for path in wave.root.glob("waves/first/*.md"):
        path.write_text(path.read_text().replace("TODO: ", marker) + TEXT)
    files = {finding.file for finding in wave.check("bears.documents").closing}
    assert files == {f"waves/first/{name}.md" for name in DOCUMENTS} | {"waves/graph.yaml", "waves/first/tasks.yaml"}


def test_the_templates_examples_are_sound(at):
    wave = at("new")
    for name in DOCUMENTS:
        wave.document(name)
    for path in ("waves/graph.yaml", "waves/first/tasks.yaml"):
        lines = (wave.root / path).read_text().splitlines()
        wave.write(path, "\n".join(["format: 1", *(line[4:] for line in lines if line.startswith("#   "))]))
    assert findings(wave.check("bears.documents")) == []


@pytest.mark.parametrize(("worker_signs", "grade"), [(True, "verified"), (False, "provisional")])
def test_signed_steps(at, tmp_path, worker_signs, grade):
    wave = at("new").switch("main")
    for name, role in (("ann", "agent"), ("bob", "reviewer")):
        words = ["--role", role, "--may-sign", "step", "--out", tmp_path / name, "--root", wave.root]
        assert run("keygen", name, *words).status == 0
    wave.key, wave.reviewer_key = tmp_path / "ann" if worker_signs else None, tmp_path / "bob"
    if not worker_signs:
        trust = wave.root / ".policy/trust.yaml"
        trust.write_text(trust.read_text().replace("agent", "other"))
    wave.commit().branch("signed").plan().write("cart.py", "").take("submit")
    wave.review("request_changes", findings=["It is empty"]).take("resolve", finding="F-7.1", how="Filled it")
    verdict = wave.finish().commit().check()
    assert (verdict.open, verdict.grade) == (True, grade)
    clone = wave.clone(tmp_path / "clone", "--no-single-branch")
    clone.git("switch", "--detach")
    ran = run("ci", clone.root, "--base", "main", "--gate", "audit", "--format", "json")
    assert json.loads(ran.out)["grade"] == ("verified" if worker_signs else "unavailable")


def test_a_phase_cannot_be_skipped(at):
    wave = at("planned")
    assert wave.refused("audit") == wave.refused("complete") == {"unknown-exit"}
    assert wave.document("dev").document("analysis").closing() == {"ATTESTATION_MISSING"}


def test_a_worker_can_neither_approve_nor_supply_a_digest(at):
    wave = at("planned").write("cart.py", "cart = []\n")
    assert wave.refused("submit", digest="sha256:0") == {"bad-payload"}
    assert wave.take("submit").refused("approve") == {"wrong-actor"}
    with pytest.raises(policy_engine.StepRefused, match="cannot approve"):
        wave.review(author=AUTHOR.upper())


def test_a_review_completes_a_task_only_when_its_corrections_are_closed(at):
    wave = at("planned").write("cart.py", "cart = []\n").take("submit")
    wave.review("request_changes", findings=["No test", "No docs"])
    assert "F-7.2: No docs" in wave.standing["prompt"]
    assert wave.take("resolve", finding="F-7.1", how="Added one").refused("submit") == {"FINDINGS_OPEN"}
    wave.take("resolve", finding="F-7.2", how="Wrote them").take("submit")
    assert "Wrote them" in wave.standing["prompt"]
    assert "T-2" in wave.review().standing["prompt"]


def test_a_review_is_of_the_work_that_was_submitted(at):
    wave = at("planned").write("cart.py", "cart = []\n").symlink("link", "nowhere").take("submit")
    wave.write("cart.py", "cart = [1]\n").write("more.py", "").remove("old.py").remove("link").symlink("link", "away")
    assert {finding.file for finding in wave.check("bears.reviewable").closing} == {
        "cart.py",
        "more.py",
        "old.py",
        "link",
    }
    assert wave.take("withdraw").take("submit").check("bears.reviewable").open


def test_the_earliest_finding_wins_and_one_review_follows(at):
    wave = at("audited").reopen("dev", "specify", "plan")
    assert (wave.standing["state"], wave.check().open) == ("specify", False)
    wave.document("spec", TEXT + "Tax is added.\n")
    for _ in ("specify", "functional-graph", "plan"):
        wave.take("complete")
    assert "T-2" in wave.take("submit").standing["prompt"]
    wave.review().take("complete")
    assert wave.refused("audit") == {"FINDINGS_OPEN"}
    assert wave.document("analysis", "F-12.1, F-12.2 and F-12.3 are settled.").take("audit").check().open


def test_an_edit_reopens_its_phase_whatever_the_finding_says(at):
    wave = at("planned").document("research", "Something else.").write("cart.py", "")
    assert wave.refused("submit") == {"SNAPSHOT_FILE_DRIFT"}
    assert wave.reopen("plan").standing["state"] == "research"


def test_a_task_is_retired_and_never_deleted(at):
    wave = at("planned").reopen("plan").write("waves/first/tasks.yaml", TASKS.rpartition("  - ")[0])
    assert wave.refused("complete") == {"RECORD_DELETED"}
    wave.write("waves/first/tasks.yaml", TASKS.replace("depends_on: [T-1]", "status: retired"))
    assert wave.check("bears.planned").open


def test_a_change_after_the_audit_needs_a_review(at):
    wave = at("audited").write("README.md", "A cart.")
    assert "ATTESTATION_SNAPSHOT_DRIFT" in wave.closing()
    assert wave.refused("audit") == {"TASK_CHANGE_DIGEST_DRIFT"}
    assert wave.reopen("dev").standing["state"] == "implement"


def test_a_rebase_needs_only_the_audit_again(at):
    wave = at("audited").commit().switch("main").write("other.py", "").commit().switch("cart")
    wave.git("rebase", "main")
    assert wave.closing() == {"ATTESTATION_SNAPSHOT_DRIFT"}
    assert wave.take("audit").check().open
    assert wave.policy.status(root=wave.root)["next"] is None


def test_the_next_wave_needs_files_of_its_own_and_keeps_the_graph(at):
    wave = at("audited").commit().switch("main")
    wave.git("merge", "cart")
    assert wave.branch("next").refused("complete") == {"WAVE_FINISHED"}
    wave.write_all({"waves/current.txt": "second\n", "waves/second/constitution.md": TEXT}).take("complete")
    wave.write("waves/graph.yaml", GRAPH.partition("relations")[0])
    assert findings(wave.check("bears.graph_diagnostics")) == [("failed", "RECORD_DELETED")]


def test_a_spoilt_plan_is_named_and_can_be_reopened(at):
    wave = at("planned").write("waves/first/tasks.yaml", "tasks: [")
    ran = run("status", wave.root, "--format", "json")
    assert "Keep a cart" in json.loads(ran.out)["prompt"]
    [finding] = [each for each in wave.reopen("dev").check("bears.documents").findings if each.code == "input-invalid"][
        :1
    ]
    assert (finding.file, wave.standing["state"]) == ("waves/first/tasks.yaml", "plan")


def test_queries(at):
    wave = at("planned")
    # One query, since each compiles the policy.
    query = """{
      impact: bears.impact_analysis("cart").entity_refs, trace: bears.graph_trace("total", "cart").relation_refs,
      plan: bears.topological_plan("first").dependency_batches,
    }"""
    expected = {"impact": ["cart", "total"], "trace": ["R-1"], "plan": [["T-1"], ["T-2"]]}
    assert wave.policy.query(query, root=wave.root) == expected
