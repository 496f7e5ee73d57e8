"""The ledger loses nothing, and damage closes the changes that it concerns and no others."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from functools import partial

import pytest
from compiled_once import compiled_once  # noqa: F401
from gitproject import GitProject
from support import COMMAND, run
from workshop import RUNS, Clone, Team, Workshop, altered, id_of

from policy_engine.ledger.entries import decoded, signed_entry
from policy_engine.ledger.signing.keys import parse_private_key
from policy_engine.ledger.storage.store import REF

OF_THE_CHANGE = RUNS.replace('ledger("run")', 'ledger("run", "main")')


@pytest.fixture(params=[RUNS, OF_THE_CHANGE], ids=["whole history", "one change"])
def either(request, tmp_path):
    return Workshop(tmp_path, request.param)


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, RUNS)


def checks(clone):
    return {record["check"] for record in clone.records()}


def test_recording_changes_no_file_and_worktrees_share_the_ledger(shop, tmp_path):
    shop.record(key="ci")
    assert shop.git("status", "--porcelain") == ""
    shop.git("worktree", "add", "--detach", str(tmp_path / "second"))
    assert Clone(tmp_path / "second", shop.keys).grade() == "verified"


def test_a_gap_closes_its_own_tree_and_no_other(either):
    for command, key in (("true", "ci"), ("false", "ci"), ("true", None)):
        either.record(command, key=key)
    assert either.drop(either.lines[1]).codes() == {"input-invalid"}
    assert either.write("src/cart.py", "total = 1\n").record(key="ci").status == 0
    assert either.grade() == "verified"


def test_a_forgery_closes_its_own_tree_until_the_record_is_back(either):
    either.record("false", key="ci")
    (line,) = either.lines
    passed = partial(altered, line, b'"exit_code":1', b'"exit_code":0')
    for forged in (passed(), passed(signed=False), altered(line, b"", b"", signed=False)):
        either.store.add([(line, keys := decoded(line).keys)])
        either.drop(line).store.add([(forged, keys)])
        assert either.codes() == {"input-invalid"}
        either.drop(forged)
    either.store.add([(each, keys) for each in (passed(), line, b"nonsense")])
    assert either.cli("revoke", id_of(line), key="ci").status == 0
    either.record(key="ci")
    assert either.grade() == "verified"
    either.store.add([(passed(signed=False), keys)])
    either.write("src/cart.py", "total = 1\n").record(key="ci")
    assert either.grade() == "verified"


def test_under_ci_nothing_that_no_trusted_key_signed_closes_a_change_or_hides_a_record(tmp_path):
    team, plan = Team(tmp_path), "goal: Build\nowns: [Makefile]\n"
    for branch in ("other", "work"):
        path = f".policy/plans/{branch}.yaml"
        team.propose(team.eve, branch, {"Makefile": branch, path: plan})
        team.look_at(team.ann, branch).cli("approve", "--file", path, key="ann")
    team.approve("ann", "work"), (eve := team.eve).cli("sync")
    eve.keygen("own", "human"), eve.git("restore", ".policy")
    elsewhere, *records = map(decoded, eve.lines)
    stranger = parse_private_key((eve.keys / "own").read_bytes(), bytes)
    for record in records:
        junk = [
            b"nonsense",
            altered(record.line, b"ann@", b"eve@", signed=False),
            altered(record.line, b"", b"", signed=False),
            signed_entry(record.body | {"previous": ["0" * 64]}, stranger).line,
            signed_entry(record.body | {"previous": ["0" * 64]}, None).line,
            signed_entry(record.body | {"subject": elsewhere.subject}, None).line,
        ]
        eve.store.add((line, record.keys) for line in junk)
    eve.cli("sync")
    assert team.ci("work") == ("verified", {"record-ignored"})
    eve.write(path, plan.replace("Makefile", "'**'")).commit().git("push", "origin", "work")
    assert team.ci("work")[1] == {"human-plan-changed", "human-review", "record-ignored"}


def test_a_bundle_of_some_records_has_what_they_follow_and_what_revokes_them(shop):
    shop.record("false", key="ci"), shop.record(key="ci")
    shop.cli("revoke", id_of(shop.lines[0]), key="ci")
    for choice in (["--current"], ["--kind", "run"]):
        assert shop.cli("log", "--format", "bundle", *choice).out.encode().split() == shop.lines


def test_a_bundle_that_is_committed_brings_no_other_changes_records(tmp_path):
    shop = Workshop(tmp_path).write(".policy/plans/a.yaml", "goal: Round\nowns: [src/]\n").commit()
    shop.cli("approve", "--file", ".policy/plans/a.yaml", key="human")
    assert shop.switch("main").branch("other").set_file(shop.lines).commit().codes() == {"not-run"}


def test_a_record_cannot_name_its_own_signer(shop):
    shop.record()
    (line,) = shop.lines
    shop.drop(line).store.add(
        [(altered(line, b'"check"', b'"signer":"ci","roles":["ci"],"check"'), decoded(line).keys)]
    )
    assert (shop.records()[0]["signer"], shop.grade()) == (None, "provisional")


@pytest.mark.parametrize(
    ("policy", "kind", "format"), [(RUNS, "audit", 2), (OF_THE_CHANGE, "run", 3)], ids=["kind", "format"]
)
def test_a_later_releases_record_is_passed_over_unless_a_signer_says_it_must_not_be(tmp_path, policy, kind, format):
    either = Workshop(tmp_path, policy)
    either.record(key="ci")
    subject = decoded(either.lines[0]).subject
    for key, critical, grade in (("ci", False, "verified"), (None, True, "verified"), ("ci", True, "unavailable")):
        either.store.add(
            [(either.old_line(kind, key, tree="x", format=format, subject=subject, critical=critical), [subject])]
        )
        verdict = either.verdict()
        assert verdict["grade"] == grade and ("upgrade" if grade == "unavailable" else "later release") in str(verdict)


def test_two_projects_in_one_repository_do_not_share_runs(tmp_path):
    repo = GitProject(tmp_path, {f"{name}/.policy/main.policy": RUNS for name in ("one", "two")})
    run("record", "tests", "--root", repo.root / "one", "--", "true")
    assert [run("check", repo.root / name).status for name in ("one", "two")] == [0, 1]


def test_a_repository_with_sha256_ids(tmp_path):
    repo = GitProject(tmp_path, {".policy/main.policy": RUNS}, object_format="sha256")
    assert run("record", "tests", "--root", repo.root, "--", "true").status == run("check", repo.root).status == 0


def test_six_processes_append_at_once(shop):
    commands = ([COMMAND, "record", f"check{n}", "--key", shop.keys / "ci", "--", "true"] for n in range(6))
    processes = [subprocess.Popen(command, cwd=shop.root, stderr=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in processes] == [0] * 6
    assert checks(shop) == {f"check{n}" for n in range(6)}
    assert len(json.loads(shop.cli("log", "--format", "json").out)["heads"]) == 1


def test_killed_writers_lose_no_acknowledged_record(shop):
    script = "import itertools, sys, policy_engine\nledger = policy_engine.Ledger()\nfor n in itertools.count():\n"
    script += "    print(ledger.record(sys.argv[1] + str(n), manual='seen')['check'], flush=True)"
    acknowledged, delays = set(), random.Random(1)
    for round in "abc":
        command = [COMMAND.replace("policy-engine", "python"), "-c", script, round]
        with subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE, text=True) as writer:
            acknowledged.add(writer.stdout.readline().strip())
            time.sleep(delays.uniform(0, 0.1))
            writer.kill()
            acknowledged.update(writer.stdout.read().split())
    assert "" not in acknowledged and acknowledged <= checks(shop)
    shop.git("fsck", "--strict")


def test_the_lock_of_a_git_that_was_killed_stops_nobody(shop):
    shop.record(name="first")
    shop.write(f".git/{REF}.lock", "").record(name="second")
    assert checks(shop) == {"first", "second"}


def test_a_full_disk_is_reported_and_leaves_the_ledger_whole(shop):
    shop.record(key="ci")
    before, note = shop.lines, os.urandom(40_000).hex()

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2)

    command = [COMMAND, "approve", "--note", note]
    done = subprocess.run(command, cwd=shop.root, preexec_fn=fill_disk, capture_output=True, text=True)
    assert (done.returncode, shop.lines) == (2, before)
    assert f"cannot write `{REF}`" in done.stderr and "recorded" not in done.stderr
    assert shop.cli("approve").status == 0


def test_a_sync_brings_back_what_was_dropped_or_rewound(tmp_path):
    team = Team(tmp_path)
    team.ann.record(name="first", key="ann")
    team.ann.record(name="second", key="ann")
    team.ann.cli("sync"), team.eve.cli("sync")
    team.eve.drop(team.eve.lines[1]).git("push", "origin", REF)
    for harm in (lambda: None, lambda: team.remote.git("update-ref", "-d", REF)):
        harm()
        team.ann.cli("sync"), (fresh := team.clone()).cli("sync")
        assert checks(team.ann) == checks(fresh) == {"first", "second"}


def test_a_refused_push_is_an_error_that_keeps_the_records(tmp_path):
    team = Team(tmp_path)
    team.remote.config("receive.hideRefs", "refs/policy-engine")
    team.ann.record()
    assert (team.ann.cli("sync").status, checks(team.ann)) == (2, {"tests"})


def test_a_bundle_carries_records_where_there_is_no_remote(shop, tmp_path):
    shop.record(key="ci")
    other = Clone(shop.clone(tmp_path / "other").root, shop.keys)
    other.git("branch", "main", "origin/main"), other.git("remote", "remove", "origin")
    (tmp_path / "bundle").write_text(shop.cli("log", "--format", "bundle").out)
    assert other.cli("sync").status == other.cli("sync", "--bundle", shop.root / "src/cart.py").status == 2
    assert other.cli("sync", "--bundle", tmp_path / "bundle").status == 0
    assert other.grade() == "verified"


def test_securesystemslib_verifies_an_envelope(shop):
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key
    from securesystemslib.dsse import Envelope
    from securesystemslib.exceptions import VerificationError
    from securesystemslib.signer import SSlibKey

    shop.record(key="ci")
    ours = parse_private_key((shop.keys / "ci").read_bytes(), bytes)
    key = SSlibKey.from_crypto(load_ssh_public_key(ours.public.encode()), keyid=ours.fingerprint)
    assert Envelope.from_dict(json.loads(shop.lines[0])).verify([key], 1) == {ours.fingerprint: key}
    with pytest.raises(VerificationError):
        Envelope.from_dict(json.loads(altered(shop.lines[0], b"exited", b"other"))).verify([key], 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("roles: [ci]", "roles: [robot]", "not under `roles`"),
        ("name: ci", "nmae: ci", "name"),
        ("ssh-ed", "ssh-", "key"),
    ],
)
def test_a_faulty_trust_file_fails_at_its_line(shop, old, new, cause):
    shop.record()
    shop.write(".policy/trust.yaml", (shop.root / ".policy/trust.yaml").read_text().replace(old, new))
    finding = shop.verdict()["rules"][0]["findings"][0]
    assert (finding["grade"], finding["file"]) == ("failed", ".policy/trust.yaml") and finding["line"]
    assert cause in finding["message"]


def test_a_base_that_is_not_there_is_no_empty_ledger(tmp_path):
    policy = 'language 1\nevidence runs from ledger("run", "mian") default []\nrule r { check len(runs) == 0 }\n'
    assert Workshop(tmp_path, policy + "gate merge accepts provisional { r }").codes() == {"evaluation-error"}
