"""What was stored with an earlier release, and the committed file that held it."""

import itertools
import json
import shutil
from functools import partial

import pytest
from compiled_once import compiled_once  # noqa: F401
from support import REPOSITORY, run
from workshop import LEDGER, RUNS, Clone, Workshop, altered

from policy_engine.ledger.chain import heads_of
from policy_engine.ledger.reading.opening import whole_ledger
from policy_engine.ledger.signing.seals import open_seal
from policy_engine.ledger.signing.trust import read_trust
from policy_engine.project.files import Project

FROZEN = REPOSITORY / "fixtures/stored-format-1"


@pytest.fixture(
    params=[RUNS, RUNS.replace('ledger("run")', 'ledger("run", "main")')], ids=["whole history", "one change"]
)
def shop(request, tmp_path):
    return Workshop(tmp_path, request.param).write("src/cart.py", "total = 1\n")


@pytest.fixture
def upgraded(tmp_path):
    """A reviewed change that is in flight in a project which release 0.1.0 set up."""
    # With their old times kept, git would take two files of one size for the same.
    copy = partial(shutil.copytree, dst=tmp_path / "project", copy_function=shutil.copy, dirs_exist_ok=True)
    project = Clone(copy(FROZEN / "project/base"), tmp_path, init=True)
    project.commit().branch("work")
    copy(FROZEN / "project/change")
    return project.commit()


def test_format_1_opens_whole(tmp_path):
    shutil.copytree(FROZEN, tmp_path / ".policy")
    ledger, stored = whole_ledger(Project(tmp_path)), json.loads((FROZEN / "records.json").read_text())
    assert [{name: now[name] for name in then} for now, then in zip(ledger.records, stored, strict=True)] == stored
    seal, signer = open_seal((FROZEN / "seal.json").read_text(), read_trust(Project(tmp_path)))
    assert (signer.name, seal.gate, seal.ledger_heads) == ("human", "merge", heads_of(ledger.entries))


def test_format_2_opens_whole(tmp_path):
    frozen = REPOSITORY / "fixtures/stored-format-2"
    project = Clone(tmp_path, None, init=True).write(".policy/trust.yaml", (frozen / "trust.yaml").read_bytes())
    assert project.cli("sync", str(frozen / "ledger.gitbundle")).status == 0
    stored, records = json.loads((frozen / "records.json").read_text()), whole_ledger(Project(tmp_path)).records
    assert [{name: now[name] for name in then} for now, then in zip(records, stored, strict=True)] == stored
    assert {record["kind"] for record in stored} == {"run", "approval", "waiver", "step", "revocation"}


def test_an_earlier_project_keeps_its_verdict_and_its_seal_also_once_its_file_is_moved(upgraded):
    def holds():
        return upgraded.cli("verify", FROZEN / "project/release.json").status == 0

    assert (upgraded.grade(gate="release"), holds()) == ("verified", True)
    assert f"sync --bundle {LEDGER}" in upgraded.cli("doctor").out
    assert upgraded.cli("sync", "--bundle", upgraded.root / LEDGER).status == 0
    upgraded.remove(LEDGER).git("commit", "--all", "--amend", "--no-edit")
    assert (upgraded.grade(gate="release"), holds(), len(upgraded.records())) == ("verified", True, 3)
    assert upgraded.grade("--base", "main", command="ci") == "verified"


def test_the_upgrade_opens_no_gate_that_was_closed(upgraded):
    file = (upgraded.root / LEDGER).read_bytes()
    upgraded.write(".policy/plan.yaml", "goal: Raise the price\nowns: ['**']\n").commit()
    assert upgraded.codes(command="run") == {"human-plan-changed", "human-review"}
    assert (upgraded.root / LEDGER).read_bytes() == file
    upgraded.switch("main").branch("large").write("price.sh", "echo 2\n" + "#\n" * 30)
    assert upgraded.codes(command="run") == {"no-plan"}


def test_an_old_approval_does_not_serve_a_tree_that_comes_back(upgraded):
    upgraded.switch("main").git("merge", "work")
    upgraded.git("checkout", "HEAD~1", "--", "price.sh", ".policy/plan.yaml"), upgraded.remove("Makefile").commit()
    upgraded.branch("again").git("revert", "--no-edit", "HEAD")
    assert "human-review" in upgraded.codes()


def test_no_order_of_lines_matters_and_a_gap_fails(shop):
    first = shop.old_run(0, "ci")
    second = shop.old_run(1, "ci", [first])
    lines = (first, second, shop.old_run(0, None, [second]))
    for kept in (each for size in (1, 2, 3) for each in itertools.permutations(range(3), size)):
        assert shop.set_file(lines[number] for number in kept).grade() == ("verified" if kept == (0,) else "failed")


def test_deleting_a_committed_failure_hides_nothing(shop):
    passed = shop.old_run(0, "ci")
    shop.set_file([passed, shop.old_run(1, "ci", [passed])]).commit()
    assert shop.set_file([passed]).grade() == shop.remove(LEDGER).grade() == "failed"


def test_nor_does_committing_the_deletion(tmp_path):
    shop = Workshop(tmp_path).write("src/cart.py", "total = 1\n")
    passed = shop.old_run(0, "ci")
    assert (
        shop.set_file([passed, shop.old_run(1, "ci", [passed])]).commit().set_file([passed]).commit().grade()
        == "failed"
    )


def test_a_gap_that_a_revert_left_on_main_stops_no_new_change(shop):
    shop.git("stash")
    lost = shop.old_run(0, "ci", tree="1" * 40)
    shop.set_file([shop.old_run(0, "ci", [lost], tree="2" * 40)]).commit().git("branch", "--force", "main")
    assert shop.write("src/cart.py", "total = 2\n").record(key="ci").status == 0
    assert shop.grade() == "verified"


@pytest.mark.parametrize("signed", [True, False])
def test_an_altered_record_fails_at_its_line(shop, signed):
    shop.set_file([altered(shop.old_run(1, "ci"), b'"exit_code":1', b'"exit_code":0', signed=signed)])
    finding = shop.findings()[0]
    assert (finding["grade"], finding["code"], finding["file"], finding["line"]) == (
        "failed",
        "input-invalid",
        LEDGER,
        1,
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text + b"\r\n\r\n",
        lambda text: text + b"\n" + text[:40],
        lambda text: text + b"\n" + text[:40] + b"\0" * 99,
    ],
)
def test_the_file_as_editors_and_crashes_leave_it(shop, resave):
    assert shop.write(LEDGER, resave(shop.old_run(0, "ci"))).grade() == "verified"


def test_a_conflict_marker_is_named(shop):
    shop.set_file([b"<<<<<<< HEAD", shop.old_run(0, "ci")])
    assert "conflict marker" in run("check", shop.root).out
