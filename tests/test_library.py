import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from support import REPOSITORY, compiled, findings, judge_rule, messages, write

import policy_engine
from policy_engine import InputInvalid, InputMissing, PolicyError, Registry

EXAMPLE = REPOSITORY / "fixtures/example"
REGISTRY = Registry()
ERRORS = {"missing": InputMissing("gone"), "invalid": InputInvalid("torn", "q.db", 3), "crash": OSError("down")}


@REGISTRY.reader("queue(name: str) -> list[{id: int}]")
@REGISTRY.function("lookup(name: str) -> list[{id: int}]", project=True)
def queue(project, name):
    if name in ERRORS:
        raise ERRORS[name]
    return [{"id": 1 if name == "good" else "1"}]


def test_a_policy_and_its_verdict_survive_pickling():
    policy = policy_engine.load(EXAMPLE / ".policy/main.policy")
    verdict = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(policy)).check(root=EXAMPLE)))
    assert verdict.to_dict() == policy.check(root=EXAMPLE).to_dict()
    assert verdict.grade == "provisional"


def test_threads_can_share_a_policy():
    text = "artifact ns: list[int] from file('n')\nrule r { for n in ns { check n % 2 == 0 } }\ngate g { r }"
    policy = compiled(text)
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda size: len(policy.check(inputs={"ns": list(range(2 * size))}).findings), range(200))
    assert list(counts) == list(range(200))


def test_the_clock_is_read_once_and_shown():
    before = datetime.now(UTC)
    verdict = judge_rule("require now == now")
    assert verdict.open
    assert before <= datetime.fromisoformat(verdict.now) <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gate": "gg"}, "did you mean `g`"),
        ({"gate": "r"}, "there is no gate `r`"),
        ({"params": {"size": True}}, "`size` must be a whole number"),
        ({"params": {"sise": 1}}, "did you mean `size`"),
        ({"inputs": {"run": []}}, "did you mean `runs`"),
        ({"attested": ["run"]}, "did you mean `runs`"),
        ({"attested": "runs"}, "takes a list"),
        ({"attested": {"runs": False}}, "takes a list"),
        ({"now": datetime(2026, 1, 1)}, "not a time with an offset"),
        ({"root": "no/such/folder"}, "not a directory"),
    ],
)
def test_a_wrong_call_raises(arguments, message):
    with pytest.raises(PolicyError, match=message):
        judge_rule("require size > 0", "param size: int = 1\nevidence runs from file('r')", **arguments)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("queue('good')", []),
        ("queue('ill-typed')", [("failed", "input-invalid")]),
        ("queue('missing')", [("unavailable", "input-missing")]),
        ("queue('invalid')", [("failed", "input-invalid")]),
        ("queue('crash') default []", [("unavailable", "evaluation-error")]),
        ("[t for t in queue('ill-typed') if t.id == 2]", [("unavailable", "evaluation-error")]),
        ("lookup('good')", []),
        ("[t for t in lookup('ill-typed') if t.id == 2]", [("unavailable", "evaluation-error")]),
        ("lookup('crash')", [("unavailable", "evaluation-error")]),
    ],
)
def test_a_host_is_not_taken_at_its_word(source, expected):
    text = f"artifact open from {source}\nrule r {{ require not any(t.id == 2 for t in open) }}\ngate g {{ r }}"
    assert findings(pickle.loads(pickle.dumps(compiled(text, registry=REGISTRY))).check()) == expected


def test_an_installed_package_adds_functions(tmp_path, monkeypatch):
    module = "import policy_engine\nregistry = policy_engine.Registry()\n"
    module += "@registry.function('shout(text: str) -> str')\ndef shout(text): return text.upper()\n"
    files = {
        "shouting.py": module,
        "shouting-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: shouting\nVersion: 1\n",
        "shouting-1.dist-info/entry_points.txt": "[policy_engine.plugins]\nshouting = shouting:registry\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path, files))
    assert messages(judge_rule("require false else \"{shout('a')}\"")) == ["A"]


def test_text_in_a_policy_never_becomes_code():
    text = """let __import__ = '"); import os; ("'\nlet evaluation = {"a\\"]": 1}"""
    verdict = judge_rule("""let notebook = evaluation."a\\"]"\n check notebook == 2 else "{__import__}" """, text)
    assert messages(verdict) == ['"); import os; ("']


def test_a_value_in_place_of_git_or_the_ledger_may_leave_out_what_the_engine_works_out():
    stored = json.loads((REPOSITORY / "fixtures/stored-format-1/records.json").read_text())
    repo = {"head": "a", "branch": None, "authors": [], "tree": "b", "changes": []}
    inputs = {"repo": repo, "runs": [each for each in stored if each["kind"] == "run"]}
    verdict = judge_rule(
        'check repo.merge_base == "" and runs[0].argv_sha256 == "" and len(runs[0].tests) == 0',
        'artifact repo from git("main")\nevidence runs from ledger("run")',
        inputs=inputs,
        attested=["runs"],
    )
    assert verdict.grade == "verified"
