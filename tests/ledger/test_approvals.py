"""A person approves a change, and never their own."""

import pytest
from compiled_once import compiled_once  # noqa: F401
from workshop import Team, Workshop

from policy_engine.git.changes.history import Author
from policy_engine.ledger.reading.authorship import may_be_author
from policy_engine.ledger.signing.trust import Signer, Trust
from policy_engine.ledger.storage.store import REF

SHARED = {"Makefile": "all:\n\ttrue\n"}
VERIFIED, UNREVIEWED = ("verified", set()), ("unavailable", {"human-review"})


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    team.propose(team.eve, "work", SHARED)
    return team


def reason(team, branch="work"):
    return team.job(branch).findings("--base", "main", command="ci")[0]["message"]


def land_other(team, files):
    team.propose(team.bob, "other", files)
    team.land("other")
    team.eve.git("fetch")


def test_any_edit_makes_it_stale(tmp_path):
    shop = Workshop(tmp_path).write_all(SHARED).commit()
    assert shop.cli("approve", key="human").status == 0 and shop.records()[0]["status"] == "current"
    for edit in (
        lambda: shop.write("Makefile", "all:\n true\n"),
        lambda: shop.write("more", ""),
        lambda: (shop.root / "Makefile").chmod(0o755),
    ):
        edit()
        assert shop.records()[0]["objection"] == "the change has been edited since"
        shop.stage().git("reset", "--hard")


def test_it_never_serves_a_later_change_even_from_the_old_base(team):
    team.approve("ann", "work")
    main = team.land("work")
    main.git("revert", "--no-edit", "HEAD"), main.git("push", "origin", "main")
    assert "by ann: the base has changed Makefile since" in reason(team)


def test_a_reviewer_who_had_not_fetched_the_base_is_told_so(team):
    land_other(team, {"notes": "1"})
    team.eve.git("rebase", "origin/main"), team.eve.git("push", "--force", "origin", "work")
    team.bob.git("fetch", "origin", "work"), team.bob.git("switch", "work")
    team.bob.cli("approve", key="bob"), team.bob.cli("sync")
    assert "by bob: it was given against another base" in reason(team)


def test_a_revocation_stands_also_when_its_signer_leaves(team):
    team.approve("ann", "work")
    id = team.ann.records()[0]["id"][:12]
    team.eve.cli("sync")
    assert [team.eve.cli("revoke", *words).status for words in ([id], ["abc"], ["0" * 12])] == [2, 2, 2]
    assert team.eve.cli("revoke", id, key="ci").status == 2
    assert team.eve.cli("revoke", id, key="bob").status == team.eve.cli("sync").status == 0
    assert [(each["current"], each["revoked"]) for each in team.eve.records()] == [(False, True), (True, False)]
    trust = (team.bob.root / ".policy/trust.yaml").read_text()
    land_other(team, {".policy/trust.yaml": trust.partition("  - name: bob")[0]})
    assert "bob revoked it" in reason(team)


def test_an_authors_own_and_an_unsigned_approval_each_say_why_they_do_not_count(team):
    team.propose(team.bob, "own", SHARED)
    team.bob.cli("approve"), team.approve("bob", "own")
    said = str(team.job("own").findings("--base", "main", command="ci"))
    assert "they wrote or amended part of the change" in said and "it is unsigned" in said


def test_a_variable_does_not_make_an_authors_unsigned_approval_anothers(tmp_path, monkeypatch):
    shop = Workshop(tmp_path, keys=False).write_all(SHARED).commit()
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "other@example.com")
    shop.cli("approve"), shop.config("user.email", "other@example.com").cli("approve")
    assert [each["by_author"] for each in shop.records()] == [True, False]


def test_a_merge_that_adds_something_makes_an_author(team):
    land_other(team, {"notes": "1"})
    reviewer = team.look_at(team.ann, "work")
    reviewer.git("merge", "--no-commit", "origin/main")
    reviewer.write("Makefile", "mine").commit().git("push", "origin", "work")
    assert reviewer.cli("approve", key="ann").status == 0 and reviewer.records()[0]["by_author"]


def test_an_authors_word_stays_their_own_when_someone_else_squashes(team):
    bob = team.propose(team.bob, "own", SHARED | {".policy/plans/a.yaml": "goal: More\nowns: [src/]\n"})
    for command in (["approve"], ["waive", "not-in-plan", "--reason=x", "--expires=1d"]):
        assert bob.cli(*command, key="bob").status == 0
    bob.cli("sync")
    team.look_at(team.eve, "own").git("reset", "--soft", "origin/main")
    team.eve.commit("Squashed").git("push", "--force", "origin", "own")
    found = team.job("own").findings("--base", "main", command="ci")
    assert {("not-in-plan", "failed"), ("human-review", "unavailable")} <= {
        (each["code"], each["grade"]) for each in found
    }


def test_a_merge_that_throws_away_the_bases_edit_has_touched_the_path(team):
    team.propose(team.bob, "careless", {"notes": "1"})
    team.land("work")
    team.approve("ann", "work")
    team.bob.git("fetch"), team.bob.git("merge", "--no-edit", "--strategy=ours", "origin/main")
    team.bob.git("push", "origin", "HEAD:main")
    team.propose(team.eve, "again", SHARED)
    assert "the base has changed Makefile since" in reason(team, "again")


def test_a_co_author_is_an_author(tmp_path):
    shop = Workshop(tmp_path).write_all(SHARED).commit("More\n\nCo-authored-by: H <human@example.com>")
    assert shop.cli("approve", key="human").status == 0 and shop.records()[0]["by_author"]


def test_one_signer_cannot_rewrite_the_policy_unless_they_are_the_only_one(team, tmp_path):
    policy = (team.ann.root / ".policy/main.policy").read_text().replace("sh test.sh", "true")
    team.propose(team.ann, "gut", {".policy/main.policy": policy})
    team.approve("ann", "gut")
    assert team.ci("gut") == ("unavailable", {"human-policy-approval"})
    alone = Workshop(tmp_path / "alone").write(".policy/more.policy", "language 1\n").commit(author="human@example.com")
    alone.cli("approve", key="human")
    verdict = alone.verdict("--base", "main", command="ci")
    assert (verdict["grade"], verdict["open"]) == ("provisional", True)


def test_keygen_guesses_no_address(tmp_path):
    shop = Workshop(tmp_path, keys=False)
    ran = shop.cli("keygen", "bob", "--role", "human", "--out", shop.keys / "bob")
    assert "emails" not in (shop.root / ".policy/trust.yaml").read_text() and "add the addresses" in ran.err


def test_one_persons_two_keys(tmp_path):
    shop = Workshop(tmp_path)
    emails = ("--email", "human@example.com", "--email", "x9@home.org")
    assert "count as two people" in shop.cli("keygen", "pc", "--role", "human", "--out", shop.keys / "pc", *emails).err
    shop.commit(author="x9@home.org").cli("approve", key="human")
    assert shop.records()[0]["by_author"]


@pytest.mark.parametrize(
    ("listed", "git_address", "name", "email", "is_author"),
    [
        (["bob@corp.com"], "bob@corp.com", "Eve", "eve@corp.com", False),
        (["bob@corp.com"], "eve@corp.com", "Eve", "eve@corp.com", False),
        (["me@bob.org"], "me@bob.org", "Eve", "me@eve.org", False),
        (["bob@corp.com"], "bob@corp.com", "Bob", "other.bob@corp.com", False),
        (["bob@corp.com"], None, "X", "BOB@corp.com", True),
        (["bob@corp.com"], "bob@corp.com", "X", "12+bob@users.noreply.github.com", True),
        (["bob@corp.com"], "x9@home.org", "X", "x9@home.org", True),
        (["bob@corp.com"], "bob@corp.com", "Bob", "x9@home.org", True),
        (["admin@corp.com"], "bob@corp.com", "X", "bob@corp.com", True),
        ([], "x9@corp.com", "X", "x9@corp.com", True),
        ([], None, "Eve", "eve@corp.com", True),
    ],
)
def test_who_may_be_an_author(listed, git_address, name, email, is_author):
    signers = (Signer("bob", "key", (), tuple(listed)), Signer("bob2", "other", (), ("other.bob@corp.com",)))
    assert may_be_author(Trust(signers, {}), "key", git_address, [Author(name, email, email)]) == is_author


def test_two_merge_bases_close_the_gate_until_the_base_is_merged(team):
    first = team.propose(team.bob, "a", {"revoked": "1"}).head
    team.propose(team.eve, "b", {"other": "1"})
    main = team.look_at(team.ann, "main")
    main.git("merge", "--no-ff", "--no-edit", "origin/a"), main.git("merge", "--no-edit", "origin/b")
    main.git("push", "origin", "main"), team.eve.git("fetch")
    team.eve.git("merge", "--no-edit", "--strategy=ours", first), team.eve.git("push", "origin", "b")
    assert "2 merge bases" in reason(team, "b")
    team.eve.git("merge", "--no-edit", "origin/main")
    assert team.eve.cli("query", "[each.path for each in change.repo.changes]").out.split() == ["[", '"revoked"', "]"]


def test_whoever_amends_a_commit_cannot_approve_it_and_a_later_rebase_costs_nothing(team):
    bob = team.look_at(team.bob, "work").write("Makefile", "all:\n").stage("Makefile")
    bob.git("commit", "--amend", "--no-edit", author="bob@example.com"), bob.git("push", "--force", "origin", "work")
    assert bob.git("log", "-1", "--format=%ae %ce") == "eve@example.com bob@example.com"
    assert bob.cli("approve", key="bob").status == 0 and bob.records()[0]["by_author"]
    team.approve("ann", "work")
    land_other(team, {"notes": "1"})
    ann = team.look_at(team.ann, "work")
    ann.git("rebase", "origin/main", author="ann@example.com"), ann.git("push", "--force", "origin", "work")
    assert team.ci("work") == VERIFIED


@pytest.mark.parametrize("edit", ["docs/a.txt", "docs/new.txt"])
def test_an_edit_cannot_follow_a_rename_into_a_shared_path(tmp_path, edit):
    shop = Workshop(tmp_path, files={"docs/a.txt": "a\n" * 9}).write(edit, "a\n" * 9 + "b\n").commit()
    shop.switch("main").git("mv", "docs", ".github")
    (found, *_) = shop.commit().switch("work").findings(command="run")
    assert found["code"] == "evaluation-error" and "the base has moved or removed `docs" in found["message"]


def test_a_symlink_in_place_of_a_shared_folder_is_shared(tmp_path):
    shop = Workshop(tmp_path).write("gh/workflows/a.yml", "on: push\n")
    (shop.root / ".github").symlink_to("gh")
    assert shop.commit().codes(command="run") == {"human-review"}


def test_a_reviewer_whom_the_base_came_to_trust_later_counts_here_as_in_ci(tmp_path):
    shop = Workshop(tmp_path, keys=False).write_all(SHARED).commit().switch("main")
    shop.keygen("cat", "human", "--email", "cat@example.com")
    assert "signed by cat" in shop.commit().switch("work").cli("approve", key="cat").err
    assert shop.codes(command="run") == set()
    shop.write(".policy/plans/a.yaml", "goal: Build\nowns: [Makefile]\n").cli("advance", "delivery", "submit")
    assert "by human" in shop.cli("advance", "delivery", "abandon", key="cat").err
    assert (
        shop.cli("advance", "delivery").status,
        shop.cli("advance", "delivery", "--restart", "--actor=human").status,
    ) == (0, 1)


def test_a_ledger_that_is_no_commit_stops_no_change_and_sync_mends_it(team):
    team.approve("ann", "work")
    team.remote.git("update-ref", REF, team.remote.git("rev-parse", "main:test.sh"))
    assert team.ci("work") == UNREVIEWED
    assert (team.ann.cli("sync").status, team.ci("work")) == (0, VERIFIED)
