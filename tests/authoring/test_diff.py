import json
import os
import re
from collections import Counter

import pytest
from generated import analysed, policies
from gitproject import GitProject
from reference.inputs import Values
from support import run, write

from policy_engine import Policy
from policy_engine.api.program import Program, Recipe
from policy_engine.authoring.diff import compare

BASE = """language 1
import "limits.policy" as limits with most = 3
type Run { ok: bool, n: int }
artifact plan: {owns: list[str], size: int, kind: str} from file("plan.yaml")
evidence runs: list[Run] from file("runs.json")
let safe = ["src/**"]
rule scoped "Title" {
  require plan.size < 10 else "too big"
  for path in plan.owns { check glob(path, safe) }
  check conforms(plan, "plan.schema.yaml")
  fix "Mend it."
}
rule tested { require len(runs) > 0 else unavailable
  check all(run.ok for run in runs) }
rule spare { check plan.kind in ["a", "b"] }
gate merge { scoped, tested, limits.small }
gate other accepts provisional { tested, spare }
"""
FILES = {
    "main.policy": BASE,
    "limits.policy": "language 1\nparam most: int\nrule small { require most < 5 }\n",
    "plan.schema.yaml": "size: {type: integer}\n",
}


def runnable(analysis):
    return Policy(Program(analysis.plan(), Recipe("policy", None, ".", None, None, ".")))


def effects(tmp_path, old, new, file="main.policy"):
    assert old in FILES[file]
    write(tmp_path / "old", FILES), write(tmp_path / "new", FILES | {file: FILES[file].replace(old, new, 1)})
    ran = run("diff", tmp_path / "old/main.policy", tmp_path / "new/main.policy", "--format", "json")
    found = {each["name"]: each["effect"] for each in json.loads(ran.out or "[]")}
    assert ran.status == (not set(found.values()) <= {"unchanged", "stricter"}), ran.err
    return found


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        ('"too big"', '"{plan.kind} is large" code "big" at plan.kind  # why', "unchanged"),
        ('"Title" {', "{\n\n\n", "unchanged"),
        ('fix "Mend it."', "", "unchanged"),
        ("scoped, tested,", "tested, scoped, report n = 1,", "unchanged"),
        ("< 10", "< 9", "stricter"),
        ("< 10", "< 10 and plan.size > 0", "stricter"),
        ("  for path", '  require plan.kind != ""\n  for path', "stricter"),
        ("check glob(path, safe)", "check glob(path, safe)\n check len(path) < 9", "stricter"),
        ("merge { scoped", "merge { spare, scoped", "stricter"),
        ('"Title"', "needs spare", "stricter"),
        ("run.ok for", "run.ok and run.n > 0 for", "stricter"),
        ("< 10", "<= 10", "weaker"),
        ("< 10", "< 10 or true", "weaker"),
        ('else "too big"', "else unavailable", "weaker"),
        ("glob(path, safe)", "glob(path, safe) else warn", "weaker"),
        ("glob(path, safe)", "glob(path, safe) waivable", "weaker"),
        ("  for path in plan.owns { check glob(path, safe) }\n", "", "weaker"),
        ("merge { scoped,", "merge {", "weaker"),
        ("merge { scoped,", "merge { scoped as warn,", "weaker"),
        ("merge { scoped,", "merge { scoped when plan.size > 0,", "weaker"),
        ("gate merge", "gate merge accepts provisional", "weaker"),
        ("gate merge", "gate renamed", "weaker"),
        ('"runs.json")', '"runs.json") default []', "weaker"),
        ("evidence runs", "artifact runs", "weaker"),
        ('"src/**"', '"**"', "needs review"),
        ('rule scoped "Title"', "gate scoped { spare }\nrule former", "needs review"),
        ('let safe = ["src/**"]', 'param safe: list[str] = ["src/**"]', "needs review"),
        ("most = 3", "most = 4", "needs review"),
        ("ok: bool", "ok: bool = true", "needs review"),
        ('file("plan.yaml")', 'file("other.yaml")', "needs review"),
        ("in plan.owns {", "in plan.owns[:1] {", "needs review"),
        ("let safe", "let glob(path: str, patterns: list[str]) = true\nlet safe", "needs review"),
        ("  for path", '  let safe = ["**"]\n  for path', "needs review"),
    ],
)
def test_the_effect_on_a_gate(tmp_path, old, new, effect):
    assert effects(tmp_path, old, new)["merge"] == effect


def test_imports_and_schemas_count_and_only_for_the_gates_that_reach_them(tmp_path):
    assert effects(tmp_path, "< 5", "< 6", "limits.policy") == {"merge": "weaker", "other": "unchanged"}
    assert effects(tmp_path, "integer", "number", "plan.schema.yaml")["merge"] == "needs review"
    assert effects(tmp_path, '"a", "b"', '"a"') == {"merge": "unchanged", "other": "stricter"}


def test_a_new_require_could_hide_an_attested_failure_from_a_gate_that_accepts_provisional(tmp_path):
    found = effects(tmp_path, "  check all(run", "  require len(runs) > 1 else unavailable\n  check all(run")
    assert found == {"merge": "stricter", "other": "needs review"}


def test_a_revision_a_pack_and_the_yaml_form(tmp_path, monkeypatch):
    text = "language 1\nparam n: int\nrule r { require n > 1 }\ngate g { r }\n"
    yaml = "language: 1\nparams: {n: int}\nrules: {r: {steps: [require: n > 0]}}\ngates: {g: {rules: [r]}}\n"
    GitProject(tmp_path, {"sub/a.policy": text}).write("sub/a.policy.yaml", yaml).remove("sub/a.policy")
    monkeypatch.chdir(tmp_path / "sub")
    assert run("diff", "HEAD:sub/a.policy", "a.policy.yaml").out.splitlines() == [
        "gate g: weaker",
        "  weaker  rule r: a condition asks less",
        "    - a.policy:3 | rule r { require n > 1 }",
        "    + a.policy.yaml:3 | rules: {r: {steps: [require: n > 0]}}",
    ]
    assert run("diff", "a.policy.yaml", "HEAD:./a.policy").status == 0
    assert run("diff", "pack:change", "pack:change").status == 0
    assert run("diff", "nowhere:a.policy", "pack:change").status == 2


EDITS = [
    (r"(?m)^ +(require|check|let|pin) .*\n", ""),
    (r"(?m)^ +[a-z]\w*\d+\b.*\n", ""),
    (r" (needs|without) [\w, ]*\w| when .*| as warn| accepts provisional| default .*", ""),
    (r"(?<=else) (unavailable|warn|provisional|failed)", " failed"),
    (r"(?<=else) (unavailable|warn|provisional|failed)", " unavailable"),
    (r"(?m)^( +(?:require|check)) (.*?)(?= else |$)", r"\1 (\2) and len(runs) > 1"),
    (r"(?m)^( +(?:require|check)) (.*?)(?= else |$)", r"\1 len(runs) > 1 and (\2)"),
    (r"(?m)^( +)(?=require|check|for)", r"\1require len(runs) > 1 else unavailable\n\1"),
    (r"(?<=[<>] )\d+|(?<=[<>]= )\d+", "2"),
]


def test_what_is_called_harmless_never_opens_a_closed_gate(tmp_path):
    seen = Counter()
    for text, analysis, random in policies(int(os.environ.get("REFERENCE_EXAMPLES", "25"))):
        calls, policy = [Values(random).call() for _ in range(20)], runnable(analysis)
        were_open = [policy.check("g", tmp_path, **call).open for call in calls]
        for pattern, replacement in EDITS:
            outside_messages = [
                m for m in re.finditer(pattern, text) if "said " not in text[: m.start()].split("\n")[-1]
            ]
            found = random.choice(outside_messages or [None])
            edited = found and text[: found.start()] + found.expand(replacement) + text[found.end() :]
            if not (other := edited and analysed(edited)):
                continue
            policy = runnable(other)
            are_open = [policy.check("g", tmp_path, **call).open for call in calls]
            for old, new, before, after in (
                (analysis, other, were_open, are_open),
                (other, analysis, are_open, were_open),
            ):
                (difference,) = (each for each in compare(old, new) if each.name == "g")
                opens = any(now and not then for then, now in zip(before, after, strict=True))
                assert not (opens and difference.is_harmless), (text, edited, old is analysis)
                seen[difference.effect, opens] += 1
    assert seen["stricter", False] and seen["weaker", True]
