import base64
import json
import subprocess

import pytest
from compiled_once import compiled_once  # noqa: F401
from support import COMMAND
from workshop import RUNS, Workshop

from policy_engine.api.evidence.secrets import shareable
from policy_engine.ledger.entries import decoded
from policy_engine.project.files import Project

POLICY = (
    RUNS
    + """
machine flow {
  initial working
  state working "Do the work." {
    on note(text: str) -> working
    on finish needs merge -> review
  }
  state review { on accept by human -> done }
  final done success
}
evidence steps from ledger("step")
rule followed { replay flow over [step for step in steps if step.run == "work"] }
gate audit accepts provisional { followed }
"""
)
NOTE = ("flow", "note", "--payload", '{"text": "a"}')


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, POLICY)


def refusal(shop, *words, key=None):
    before = shop.records()
    ran = shop.cli("advance", *words, "--format", "json", key=key)
    assert (ran.status, shop.records()) == (1, before)
    return json.loads(ran.out)["refused"]["code"]


def test_a_run_goes_through_its_gate_and_its_human_exit(shop):
    assert shop.cli("advance", "flow").out.splitlines() == [
        "flow, run work, stands in working (revision 0)",
        "  Do the work.",
        "  exit note(text)",
        "  exit finish needs merge",
    ]
    assert refusal(shop, "flow", "finish") == "gate-closed"
    shop.record(key="ci")
    assert shop.cli("advance", "flow", "finish", key="human").status == 0
    for words, key in (((), None), (("--actor", "human"), None), (("--actor", "human"), "ci")):
        assert refusal(shop, "flow", "accept", *words, key=key) == "wrong-actor"
    assert "ended in done, a success" in shop.cli("advance", "flow", "accept", key="human").out
    assert shop.grade(gate="audit") == "verified"
    assert refusal(shop, *NOTE) == "run-ended"


def test_without_such_a_signer_the_actor_is_taken_on_its_word_until_there_is_one(tmp_path):
    shop = Workshop(tmp_path, POLICY, keys=False)
    shop.record()
    shop.cli("advance", "flow", "finish")
    assert refusal(shop, "flow", "accept") == "wrong-actor"
    assert shop.cli("advance", "flow", "accept", "--actor", "human").status == 0
    assert shop.grade(gate="audit") == "provisional"
    shop.keygen("human", "human")
    assert "wrong-actor" in shop.codes(gate="audit")
    assert refusal(shop, "flow") == "broken-run"


def test_revisions_and_request_ids(shop):
    assert refusal(shop, *NOTE, "--expect-revision", "1") == "wrong-revision"
    for _ in range(2):
        assert shop.cli("advance", *NOTE, "--expect-revision", "0", "--request-id", "r1").status == 0
    assert len(shop.records()) == 1
    assert refusal(shop, "flow", "note", "--payload", '{"text": "b"}', "--request-id", "r1") == "request-conflict"
    assert refusal(shop, "flow", "note", "--payload", '{"text": 1}') == "bad-payload"
    assert shop.cli("advance", "flow", "note", "--payload", "{").status == 2
    assert "(revision 0)" in shop.cli("advance", "flow", "--run", "other").out


def test_of_racing_steps_from_one_revision_one_is_taken(shop):
    command = [COMMAND, "advance", *NOTE, "--expect-revision", "0"]
    processes = [subprocess.Popen(command, cwd=shop.root, stdout=-3, stderr=-3) for _ in range(3)]
    assert sorted(process.wait() for process in processes) == [0, 1, 1]


def test_a_seal_is_a_verification_summary_that_holds_until_something_changes(shop):
    assert shop.cli("seal", "--gate", "merge", key="human").status == 1
    shop.record(key="ci")
    assert shop.cli("seal", "--gate", "merge", key="human").status == 0
    file = shop.root / ".policy/seals/merge.json"
    statement = json.loads(base64.b64decode(json.loads(file.read_text())["payload"]))
    assert statement["subject"][0]["digest"] == {"gitTree": shop.tree}
    assert statement["predicate"]["policy"]["digest"]["sha256"] == shop.verdict()["policy_sha256"]
    assert shop.commit().cli("verify", file).status == 0
    assert "not of `audit`" in shop.cli("verify", file, "--gate", "audit").out
    assert "itself changes the tree" in shop.write("a.json", file.read_text()).cli("verify", shop.root / "a.json").out
    out = shop.remove("a.json").write("src/cart.py", "").cli("verify").out
    assert "the tree is now" in out and "itself" not in out
    shop.git("restore", "src")
    assert "has lost the record" in shop.drop(shop.lines[0]).cli("verify").out
    (shop.keys / "other.policy").write_text(RUNS)
    assert "the policy is now" in shop.cli("verify", file, "--policy", shop.keys / "other.policy").out


def test_what_is_no_seal(shop):
    shop.record(key="human")
    assert shop.cli("seal", "--gate", "merge", key="ci").status == 2
    assert shop.cli("seal", "--gate", "merge", "--out", shop.root / "seal.json", key="human").status == 2
    shop.keygen("agent", "human")
    shop.record(key="ci")
    shop.cli("seal", "--gate", "merge", "--out", shop.keys / "seal", key="agent")
    assert "no key in" in shop.cli("verify", shop.keys / "seal", "--policy-ref", "main").out
    for content in (shop.lines[0], b"{}", b"", b"\xff"):
        (shop.keys / "seal").write_bytes(content)
        assert shop.cli("verify", shop.keys / "seal").status == 1


def test_a_seal_passes_for_no_more_than_it_says(tmp_path):
    shop = Workshop(tmp_path).write("src/cart.py", "total = 1\n").commit()
    shop.cli("run")

    def verified(name, *words, made_with=(), key="human"):
        assert shop.cli("seal", "--out", shop.keys / name, *made_with, key=key).status == 0
        return shop.cli("verify", shop.keys / name, *words)

    assert "only provisional" in verified("seal").out and verified("seal", "--gate", "merge").status == 0
    assert "not of `release`" in verified("release.json").out
    shop.cli("run", key="ci")
    assert "made with `base`" in verified("seal", made_with=["--param", "base=HEAD"]).out
    ran = verified("seal", "--param", "base=main")
    assert (ran.status, ran.out.splitlines()[2:]) == (0, ['  with base = "main"'])
    shop.record("false", key="ci")
    assert "since signed a failure" in shop.cli("verify", shop.keys / "seal").out
    shop.keygen("agent", "human")
    shop.write(".policy/main.policy", "language 1\nrule r { check true }\ngate merge { r }")
    assert "on main does not trust" in verified("seal", key="agent").out


def test_a_seal_falls_with_a_later_revocation_and_with_an_older_that_its_maker_had_not_fetched(shop):
    shop.record(key="ci"), shop.cli("seal", key="human")
    shop.cli("revoke", shop.records()[0]["id"], key="ci")
    assert "since revoked" in shop.cli("verify").out and shop.grade() == "unavailable"
    revocation = shop.lines[1]
    assert shop.drop(revocation).cli("seal", key="human").status == shop.cli("verify").status == 0
    shop.store.add([(revocation, decoded(revocation).keys)])
    assert "since revoked" in shop.cli("verify").out


def test_only_a_seal_is_overwritten(shop):
    shop.record(key="ci")
    before = (shop.keys / "human").read_bytes()
    assert shop.cli("seal", "--out", shop.keys / "human", key="human").status == 2
    assert (shop.keys / "human").read_bytes() == before


def test_a_secret_in_a_payload_or_a_note_is_not_shared(shop, monkeypatch):
    monkeypatch.setenv("VENDOR_TOKEN", "correct-horse")
    shop.write(".env", "DB_PASSWORD='battery staple'\r\nPG_PASSWORD=postgres\n")
    text = "DB_PASS={} make; {}, {}; the password is {}. Used {} on postgres"
    told = text.format("hunter2", "correct-horse", "battery staple", "hunter22!", "Zx81kQp0LmN4vB7tYq2Ws9Ee")
    assert "may be a secret" in shop.cli("advance", "flow", "note", "--payload", json.dumps({"text": told})).err
    shop.cli("approve", "--note", told), shop.cli("record", "seen", "--manual", told)
    step, *notes = shop.records()
    assert [step["payload"]["text"], *(each["note"] for each in notes)] == [text.format(*["[masked]"] * 5)] * 3


def test_what_only_looks_like_a_secret_is_kept(tmp_path):
    payload = {
        "text": f"The token is refreshed in src/auth2.py; see testS3V4SignerUsesSha256, {'3f1c9a7b' * 5}",
        "links": [
            "https://docs.example.com/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs7",
            "9b2d7c1e-4f3a-4b8e-a1d2-6c5e8f7a9b0c",
        ],
        "deployId": "dpl_8fJ3kQp0LmN4vB7tYq2Ws9Ee",
        "build": "01J9ZK3M7Q2W8X4R6T5Y1V0BNC",
        "integrity": "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=",
    }
    assert shareable(Project(tmp_path), payload) == payload
    pasted = dict.fromkeys(["text", "key", "cookieValue"], payload["build"])
    with pytest.warns(match="may be a secret"):
        assert set(shareable(Project(tmp_path), pasted).values()) == {"[masked]"}
