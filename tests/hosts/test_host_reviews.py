"""What holds on both hosts."""

import pytest
from fake_github import GitHub
from fake_gitlab import GitLab
from forge import LINES
from stand_in import NOT_FOUND, Reply

from policy_engine.hosts import client

EDITED = LINES.replace("line 1\n", "one\n")


@pytest.fixture(params=[GitHub, GitLab])
def host(request, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0)
    with request.param(tmp_path, monkeypatch) as host:
        yield host.propose({"cart.txt": EDITED})


def test_only_a_person_who_may_write_and_is_no_author_approves(host):
    bot = "helper[bot]" if isinstance(host, GitHub) else "project_5_bot_a1"
    host.writers |= {bot, "dan"}
    host.propose({"more.txt": ""}, author="12+ann@users.noreply.example.com")
    host.clone.git("commit", "--allow-empty", "--message", "Mend\n\nCo-authored-by: Dan <d@example.com>")
    host.push()
    for login in ("eve", "cy", "ann", "dan", bot, None):
        host.review(login)
    objections = {
        "eve": "they opened the request",
        "cy": "they may not write to the repository",
        "ann": "they wrote or amended part of the change",
        "dan": "they wrote or amended part of the change",
        bot: "a bot's approval is no person's",
        "": "the account is gone",
    }
    assert host.objections() == objections
    assert host.review("bob").objections() == objections | {"bob": None}


def test_an_approval_survives_a_merge_and_a_rebase_but_no_edit(host):
    host.review("bob").land({"other.txt": ""})
    assert host.objections(commit=host.merged()) == {"bob": None}
    host.clone.git("merge", "main", author="bob@example.com")
    assert host.push().objections() == {"bob": None}
    host.clone.git("reset", "--soft", "main")
    assert host.propose({}).objections() == {"bob": None}
    edited = host.propose({"cart.txt": EDITED.replace("one", "  one")})
    assert edited.objections() == {"bob": "the change has been edited since"}


def test_only_what_the_base_did_after_the_approval_overtakes_it(host):
    host.land({"cart.txt": LINES + "more\n"}).review("bob")
    assert host.objections() == host.objections(commit=host.merged()) == {"bob": None}
    host.land({"cart.txt": LINES})
    assert "the base has changed cart.txt since" in host.objections()["bob"]


def test_an_approval_still_covers_the_files_that_were_not_edited(host):
    host.propose({"plan.yaml": "goal: x\n"}).review("bob").propose({"cart.txt": "", "new.txt": ""})
    assert [each["files"] for each in host.verdict()["report"]["reviews"]] == [["plan.yaml"]]


def test_a_writers_request_for_changes_outweighs_an_approval(host):
    assert host.review("cy", "CHANGES_REQUESTED").review("bob").verdict()["open"]
    assert not host.review("ann", "CHANGES_REQUESTED").verdict()["open"]


def test_the_author_cannot_end_a_request_for_changes_alone(host):
    host.review("bob").review("ann", "CHANGES_REQUESTED").dismiss("ann", by="eve").review("cy")
    assert host.objections().keys() == {"ann", "bob", "cy"}
    assert "ann" not in host.review("bob").objections()
    host.review("ann", "CHANGES_REQUESTED").dismiss("ann", by="bob")
    assert "ann" not in host.objections()


def test_an_approval_for_another_base_does_not_count(host):
    host.clone.git("branch", "feature")
    host.push("feature").base = "feature"
    host.propose({"small.txt": ""}).review("bob")
    assert host.objections() == {"bob": None}
    host.base = "main"
    host.event("base_ref_changed") if isinstance(host, GitHub) else host.new_version()
    assert host.objections()["bob"] is not None


def test_a_head_that_moves_or_is_not_the_one_checked_out_is_unavailable(host):
    host.review("bob")
    judged = host.tip()
    host.fail("permission|members", lambda: host.propose({"late.txt": ""}), times=1)
    assert "the request has moved" in host.cause()
    assert "the request has moved" in host.cause(host.verdict(commit=judged))


@pytest.mark.parametrize("fault", [Reply(502), Reply(200, [{"user": 3}])], ids=["5xx", "shape"])
def test_a_fault_is_unavailable_and_never_an_empty_list(host, fault):
    host.review("bob").fail(r"/(reviews|approvals)\?", fault)
    verdict = host.verdict()
    assert verdict["report"]["reviews"] is None and "nobody approves" not in host.cause(verdict)
    assert host.count(r"/(reviews|approvals)\?") <= client.MOST_TRIES


def test_a_missing_page_does_not_hide_a_request_for_changes(host):
    for login in ("cy", "dan", "ann"):
        host.review(login, "CHANGES_REQUESTED")
    host.review("bob").fail(r"/review\w+\?.*page=2", NOT_FOUND)
    assert "page 2 is missing" in host.cause()


def test_the_request_has_one_shape(host):
    assert host.verdict("about")["report"]["request"] == {
        "host": type(host).__name__.lower(),
        "number": 7,
        "url": "",
        "title": "Round once",
        "body": "",
        "author": "eve",
        "by_bot": False,
        "draft": False,
        "labels": ["bug"],
        "base_branch": "main",
        "head": host.tip(),
    }


def test_a_team_that_cannot_be_read_is_not_an_empty_one(host):
    members = host.members()
    assert [members[owner, person] for owner in ("@bob", "@acme/core") for person in ("bob", "cy")] == [True, False] * 2
    assert members["@acme/hidden", "bob"] is members["a@b.example", "bob"] is None
    if isinstance(host, GitLab):
        assert (members["@@maintainer", "bob"], members["@@maintainer", "cy"]) == (True, False)


def test_one_comment_is_kept_up_to_date_and_nobody_elses_is_touched(host):
    assert host.judge("--publish").status == 1
    planted = host.comments[0] | {"id": 0, "user": {"login": "eve", "id": 1}, "author": {"id": 1, "username": "eve"}}
    host.comments[:] = [{name: planted[name] for name in host.comments[0]}]
    for _ in range(2):
        host.judge("--publish")
    assert host.review("bob").judge("--publish").status == 0
    first, second = (each["body"] for each in host.comments if not each.get("system"))
    assert "is closed" in first and "is open" in second
