import json
import os

import github_description
import pytest
from fake_github import GitHub, user
from forge import PROBE
from stand_in import NOT_FOUND, Call, Reply
from support import run

TESTS, LINT = ".github/workflows/tests.yml", ".github/workflows/lint.yml"


@pytest.fixture
def host(tmp_path, monkeypatch):
    files = {".policy/main.policy": PROBE, TESTS: "steps: [uses: ./tools/setup]\n", LINT: "", "tools/setup/go.sh": ""}
    with GitHub(tmp_path, monkeypatch, files) as host:
        yield host.propose({"cart.py": "if a:\n  b\n  c\n"})


def states(host):
    return [(status["context"], status["state"]) for _, status in host.statuses]


@pytest.mark.skipif(not os.environ.get(github_description.VARIABLE), reason="needs GitHub's OpenAPI description")
@pytest.mark.parametrize(("query", "review"), [({"sort": "id"}, {}), ({}, {"commit": "a"}), ({}, {"id": "1"})])
def test_the_description_refuses_what_github_does_not_know(query, review):
    with pytest.raises((KeyError, AssertionError)):
        template = "/repos/{owner}/{repo}/pulls/{pull_number}/reviews"
        github_description.held_to_it(Call("GET", "", query, {}, None), template, Reply(200, [review]))


def test_a_persons_last_decision_stands_and_a_comment_changes_nothing(host):
    host.review("bob", "CHANGES_REQUESTED").review("bob").review("bob", "COMMENTED").review("bob", "PENDING")
    host.review("ann").review("ann", "DISMISSED").review("cy", commit_id=None).writers.add("cy")
    assert host.objections() == {"bob": None, "cy": "GitHub does not say which commit they saw"}


def test_an_approval_that_github_moved_is_of_the_commit_that_was_seen(host):
    def push_and_move_it(content):
        host.clone.git("reset", "--soft", "main")
        host.clone.write("cart.py", content).commit(f"Push {len(host.pushes)}", author="eve@example.com")
        host.push().event("head_ref_force_pushed", host.tip())
        host.reviews[0]["commit_id"] = host.tip()

    host.review("bob")
    push_and_move_it("if a:\n  b\n  c\n")
    assert host.objections() == {"bob": None}
    push_and_move_it("if a:\n  b\nc\n")
    assert host.objections() == {"bob": "the change has been edited since"}
    host.fail("activity", NOT_FOUND)
    assert host.objections() == {"bob": "GitHub has moved it to a commit that was pushed later"}


def test_where_pushes_are_not_shown_a_commit_is_dated_by_its_first_workflow(host):
    host.fail("activity", Reply(403))
    host.check("tests", "success", 1, TESTS)
    assert host.review("bob").objections() == {"bob": None}
    host.propose({"cart.py": "if a:\n  b\nc\n"}).workflow_runs.clear()
    host.check("tests", "success", 2, TESTS)
    host.reviews[0]["commit_id"] = host.tip()
    assert host.objections() == {"bob": "GitHub has moved it to a commit that was pushed later"}


def test_an_approval_that_github_moved_back_to_an_earlier_commit_is_not_of_that_commit(host):
    unseen = host.tip()
    host.clone.git("reset", "--soft", "main")
    host.propose({"cart.py": "if a:\n  b\nc\n"}).review("bob").clone.git("reset", "--hard", unseen)
    host.push().event("head_ref_force_pushed", unseen)
    host.reviews[0]["commit_id"] = unseen
    assert host.objections() == {"bob": "the change has been edited since"}


def test_an_author_is_known_by_the_account_of_their_address(host):
    host.logins["private@example.org"] = "bob"
    host.propose({"more.py": ""}, author="private@example.org").review("bob")
    assert host.objections() == {"bob": "they wrote or amended part of the change"}


def test_in_a_queue_the_change_is_judged_on_top_of_those_ahead(host):
    host.review("bob").land({"ahead.py": ""})
    ahead = host.tip("main")
    host.remote.git("update-ref", "refs/heads/main", "main^")
    queued = host.merged(ahead, squash=True)
    group = {"head_sha": queued, "base_sha": ahead, "base_ref": "refs/heads/main"}
    event = {"merge_group": group | {"head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{ahead}"}}
    host.variables = lambda: GitHub.variables(host, event)
    assert host.judge("--publish", commit=queued).status == 0
    host.reviews.clear()
    assert host.judge("--publish", commit=queued).status == 1
    assert [state for _, state in states(host)] == ["pending", "success", "pending", "failure"]
    assert ({commit for commit, _ in host.statuses}, host.comments) == ({queued}, [])


def test_only_a_success_is_one_and_no_namesake_hides_a_failure(host):
    for number, conclusion in enumerate(["success", "skipped", "neutral", "cancelled", None]):
        host.check(f"job {number}", conclusion, 1, TESTS)
    host.check("both", "failure", 1, TESTS)
    host.check("both", "success", 2, LINT)
    host.check("again", "cancelled", 1, TESTS)
    host.check("again", "success", 3, TESTS)
    host.check("again", "skipped", 4, TESTS)
    assert [(name, state) for name, state, objection in host.checks() if not objection] == [
        ("again", "success"),
        ("both", "failure"),
        ("both", "success"),
        *zip([f"job {number}" for number in range(5)], ["success", *["failure"] * 3, "pending"], strict=True),
    ]


def test_a_check_that_the_change_could_have_shaped_does_not_count(host):
    host.propose({".github/workflows/new.yml": "", "tools/setup/go.sh": "exit 0\n"}).land({LINT: "# stricter\n"})
    host.check("added", "success", 1, ".github/workflows/new.yml")
    host.check("edited", "success", 2, TESTS)
    host.check("merged", "success", 3, LINT)
    host.check("pushed", "success", 4, LINT, "push")
    host.check("stray", "success", 5)
    host.check("app", "success", 6, app="coverage")
    for context, login in {"by hand": "eve", "by a job": "github-actions[bot]", "by an app": "ci[bot]"}.items():
        host.statuses.append((host.tip(), {"context": context, "state": "success", "creator": user(login)}))
    checks = {name: objection for name, _, objection in host.checks()}
    assert {name for name in checks if not checks[name]} == {"merged", "app", "by an app"} and len(checks) == 9
    assert "tools/setup/go.sh" in checks["edited"] and "older" in checks["pushed"]


def test_a_check_that_ran_on_a_merge_with_another_base_neither_counts_nor_replaces_one(host):
    host.check("retargeted", "success", 1, TESTS)
    host.check("mended", "failure", 1, TESTS)
    host.check("pushed", "success", 2, TESTS, "push")
    host.event("base_ref_changed")
    host.check("mended", "success", 3, TESTS)
    host.check("failed", "failure", 3, TESTS)
    host.check("failed", "success", 4, TESTS, branch="copy")
    opened = host.tick()
    host.check("failed", "success", 5, TESTS)
    other = {"number": 8, "state": "closed", "base": {"ref": "lax"}, "created_at": opened, "closed_at": host.tick()}
    host.other_pulls.append(host.pull() | other)
    host.check("later", "success", 6, TESTS)
    assert [(name, state, bool(objection)) for name, state, objection in host.checks()] == [
        ("failed", "failure", False),
        ("later", "success", False),
        ("mended", "success", False),
        ("pushed", "success", False),
        ("retargeted", "success", True),
    ]


def test_a_request_is_a_bots_only_if_github_vouches_for_each_commit(host):
    def by_bot():
        return host.verdict("about")["report"]["request"]["by_bot"]

    host.author = host.logins["eve@example.com"] = "renovate[bot]"
    assert not by_bot()
    host.signs_commits = True
    assert by_bot()
    host.propose({"more.py": ""}, author="ann@example.com")
    assert not by_bot()


def test_a_forks_request_is_found_though_the_ended_workflow_names_another_repository(host):
    host.review("bob").is_fork = True
    ended = {"event": "pull_request_review", "head_sha": host.tip(), "head_branch": "work"}
    event = {"workflow_run": ended | {"head_repository": {"owner": {"login": "acme"}}}}
    host.variables = lambda: GitHub.variables(host, event)
    assert host.judge("--publish").status == 0


def test_with_no_token_a_private_repository_says_what_to_set(host):
    assert "GITHUB_TOKEN" in host.cause(host.verdict(GITHUB_TOKEN=""))


def test_check_never_asks_the_host(host, monkeypatch):
    for name, value in host.review("bob").variables().items():
        monkeypatch.setenv(name, value)
    assert (run("check", host.clone.root).status, host.calls) == (1, [])


def test_a_command_does_not_inherit_the_token(host, monkeypatch):
    policy = PROBE.replace("gate merge {", 'rule seen { check false wants run("env", "env") }\ngate merge {\n  seen')
    host.land({".policy/main.policy": policy}).review("bob")
    for name, value in host.variables().items():
        monkeypatch.setenv(name, value)
    job = host.checkout()
    verdict = json.loads(run("ci", job.root, "--format", "json").out)
    (log,) = (job.root / ".policy/logs").glob("*.log")
    assert "GITHUB_REPOSITORY" in log.read_text() and "GITHUB_TOKEN" not in log.read_text()
    assert verdict["report"]["reviews"][0]["counts"]


def test_an_error_takes_an_earlier_success_back(host):
    host.review("bob").judge("--publish")
    assert host.land({".policy/main.policy": "language 1 {"}).judge("--publish").status == 2
    assert states(host) == [("policy-engine/main", state) for state in ("pending", "success", "pending", "error")]


def test_a_verdict_for_another_base_or_commit_cannot_turn_the_required_status_green(host):
    host.clone.git("branch", "Main", "main")
    host.push("Main").base = "Main"
    assert host.review("bob").judge("--publish").status == 0
    assert "policy-engine/main" not in [context.lower() for context, _ in states(host)]
    host.statuses.clear()
    assert (host.judge("--publish", commit=host.tip("main")).status, host.statuses) == (2, [])
