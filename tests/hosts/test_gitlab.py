import pytest
from fake_gitlab import GitLab
from forge import PROBE
from stand_in import NOT_FOUND

UNTIED = "GitLab does not say which commit they saw, and an approval can outlive a push"


@pytest.fixture
def host(tmp_path, monkeypatch):
    files = {".policy/main.policy": PROBE, ".gitlab-ci.yml": "include: /ci/*.yml\n", "ci/test.yml": ""}
    with GitLab(tmp_path, monkeypatch, files) as host:
        yield host.propose({"cart.py": "a\n"})


def test_only_gitlabs_own_note_or_field_dates_an_approval(host):
    host.review("bob").propose({"cart.py": "b\n"}).note("bob", "approved this merge request", system=False)
    assert host.objections() == {"bob": "the change has been edited since"}
    host.approvals[0]["approved_at"] = host.tick()
    assert host.objections() == {"bob": None}


def test_an_approval_without_a_time_counts_only_if_no_push_can_have_followed_it(host):
    host.review("bob").comments.clear()
    assert host.objections() == {"bob": None}
    assert host.propose({"cart.py": "b\n"}).objections() == {"bob": UNTIED}
    host.settings = {"reset_approvals_on_push": True}
    assert host.objections() == {"bob": None}
    host.merge_status = "approvals_syncing"
    assert host.objections() == {"bob": UNTIED}


def test_asking_a_reviewer_again_does_not_end_their_request_for_changes(host):
    host.review("ann", "CHANGES_REQUESTED").reviewers[0]["state"] = "unreviewed"
    assert host.review("bob").objections() == {"ann": None, "bob": None}
    assert host.review("ann").verdict()["open"]
    host.merge_status = "requested_changes"
    assert "changes are requested" in host.cause()


def test_a_commits_title_in_a_colleagues_note_does_not_end_a_request_for_changes(host):
    host.review("ann", "CHANGES_REQUESTED").reviewers[0]["state"] = "unreviewed"
    host.note("bob", "added 1 commit\n\n<ul><li>1a2b3c4d - removed review request for @ann today</li></ul>")
    assert host.objections() == {"ann": None}


def test_the_jobs_own_token_sees_no_approval_and_misses_no_request_for_changes(host):
    ran = host.review("bob").judge("--publish", GITLAB_TOKEN="")
    assert "nobody approves" in ran.out and "GITLAB_TOKEN" in ran.err
    assert host.review("ann", "CHANGES_REQUESTED").verdict(GITLAB_TOKEN="")["report"]["reviews"] is None


def test_jobs_count_one_by_one_from_the_newest_pipeline_that_the_change_did_not_shape(host):
    host.pipelines += [("merge_request_event", {"old": "success"}), ("web", {"forced": "success"})]
    host.pipelines.append(("merge_request_event", {"test": "success", "allowed": "failed", "deploy": "manual"}))
    counted = [(name, state) for name, state, objection in host.checks() if not objection]
    assert counted == [("allowed", "failure"), ("deploy", "pending"), ("test", "success")]
    assert all(objection for _, _, objection in host.propose({"ci/more.yml": ""}).checks())


def test_a_persons_push_takes_a_request_from_its_bot(host):
    host.author = "project_5_bot_a1"
    assert host.note(host.author, "added 1 commit").verdict("about")["report"]["request"]["by_bot"]
    assert not host.note("eve", "added 2 commits").verdict("about")["report"]["request"]["by_bot"]


def test_a_push_that_no_note_accounts_for_is_not_the_bots(host):
    host.author = "project_5_bot_a1"
    assert not host.propose({"cart.py": "b\n"}).verdict("about")["report"]["request"]["by_bot"]
    host.note("eve", "added 1 commit").fail("notes|versions", NOT_FOUND)
    assert not host.verdict("about")["report"]["request"]["by_bot"]
