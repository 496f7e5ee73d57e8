"""The ledger loses nothing, and no change to it improves a verdict."""

import base64
import itertools
import json
import resource
import shutil
import signal
import subprocess

import pytest
from support import COMMAND, REPOSITORY
from workshop import LEDGER, RUNS, Workshop

from policy_engine import Grade
from policy_engine.ledger.keys import parse_private_key
from policy_engine.ledger.reader import open_ledger
from policy_engine.ledger.seals import open_seal
from policy_engine.ledger.trust import read_trust
from policy_engine.project.files import Project


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, RUNS)


def altered(line, old, new, *, signed=True):
    envelope = json.loads(line)
    body = base64.b64decode(envelope["payload"])
    assert old in body
    envelope["payload"] = base64.b64encode(body.replace(old, new)).decode()
    return json.dumps(envelope if signed else envelope | {"signatures": []}).encode() + b"\n"


def test_no_order_of_lines_matters_and_only_the_tail_can_be_dropped(shop):
    shop.record("true", key="ci")
    shop.record("false", key="ci")
    shop.record("true")
    lines = shop.lines
    for size in (1, 2, 3):
        for kept in itertools.permutations(range(3), size):
            grade = Grade(shop.set_lines(lines[number] for number in kept).grade())
            assert grade == ("verified" if kept == (0,) else "failed"), kept


@pytest.mark.parametrize("signed", [True, False])
def test_an_altered_record_fails(shop, signed):
    shop.record("false", key="ci")
    shop.set_lines([altered(shop.lines[0], b'"exit_code":1', b'"exit_code":0', signed=signed)])
    finding = shop.verdict()["rules"][0]["findings"][0]
    assert (finding["grade"], finding["code"], finding["line"]) == ("failed", "input-invalid", 1)


def test_a_record_cannot_name_its_own_signer(shop):
    shop.record()
    shop.set_lines([altered(shop.lines[0], b'"check"', b'"signer":"ci","roles":["ci"],"check"')])
    assert shop.grade() == "failed"


@pytest.mark.parametrize(
    "resave", [lambda text: b"\xef\xbb\xbf" + text, lambda text: text.replace(b"\n", b"\r\n\r\n"), bytes.rstrip]
)
def test_a_ledger_as_editors_save_it_is_read_and_appended_to(shop, resave):
    shop.record(key="ci")
    shop.write(LEDGER, resave(b"".join(shop.lines)))
    assert shop.grade() == "verified"
    shop.record(key="ci")
    assert len(shop.records()) == 2


def test_two_branches_merge(shop):
    shop.record(name="first", key="ci")
    shop.commit().branch("other").record(name="left", key="ci")
    shop.commit().switch("work").record(name="right", key="ci")
    shop.commit().git("merge", "other", "-m", "Merge")
    shop.record(name="last", key="ci")
    assert [record["check"] for record in shop.records()] == ["first", "left", "right", "last"]
    assert len(open_ledger(shop.project()).heads) == 1


def test_sixteen_processes_append_at_once(shop):
    commands = ([COMMAND, "record", f"check{n}", "--key", shop.keys / "ci", "--", "true"] for n in range(16))
    processes = [subprocess.Popen(command, cwd=shop.root, stderr=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in processes] == [0] * 16
    assert {record["check"] for record in shop.records()} == {f"check{n}" for n in range(16)}
    assert len(open_ledger(shop.project()).heads) == 1


def test_a_write_that_was_cut_anywhere_loses_no_acknowledged_record(shop):
    shop.record(name="kept", key="ci")
    shop.record(name="torn", key="ci")
    kept, torn = shop.lines
    for length in range(1, len(torn) - 1):
        shop.set_lines([kept, torn[:length]])
        assert [record["check"] for record in open_ledger(shop.project()).records] == ["kept"]
    for rest in (torn[:40], torn[:40] + b"\0" * 99):
        shop.set_lines([kept, rest]).record(name="next")
        assert [record["check"] for record in shop.records()] == ["kept", "next"]


def test_a_full_disk_is_reported_and_leaves_the_ledger_whole(shop):
    for _ in range(8):
        shop.record(key="ci")
    before = shop.lines

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(b"".join(before)) + 50,) * 2)

    done = subprocess.run([COMMAND, "approve"], cwd=shop.root, preexec_fn=fill_disk, capture_output=True, text=True)
    assert (done.returncode, shop.lines) == (2, before)
    assert f"cannot write `{LEDGER}`" in done.stderr and "recorded" not in done.stderr
    assert shop.cli("approve").status == 0


def test_a_conflict_marker_names_its_cure(shop):
    shop.record()
    shop.set_lines([b"<<<<<<< HEAD\n", *shop.lines])
    assert "merge=union" in shop.verdict()["rules"][0]["findings"][0]["message"]
    assert shop.record().status == 2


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
        Envelope.from_dict(json.loads(altered(shop.lines[0], b"tests", b"other"))).verify([key], 1)


def test_the_frozen_formats_open_whole(tmp_path):
    shutil.copytree(REPOSITORY / "fixtures/stored-format-1", tmp_path / ".policy")
    ledger = open_ledger(Project(tmp_path))
    assert ledger.records == json.loads((tmp_path / ".policy/records.json").read_text())
    assert {record["kind"] for record in ledger.records if record["signer"]} == {"run", "approval", "waiver", "step"}
    seal, signer = open_seal((tmp_path / ".policy/seal.json").read_text(), read_trust(Project(tmp_path)))
    assert (signer.name, seal.gate, seal.grade, seal.ledger_heads) == ("human", "merge", "verified", ledger.heads)


def test_a_later_format_asks_for_an_upgrade(shop):
    shop.record()
    shop.set_lines([altered(shop.lines[0], b"record:v1", b"record:v2")])
    finding = shop.verdict()["rules"][0]["findings"][0]
    assert finding["grade"] == "unavailable" and finding["message"].endswith("upgrade")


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
