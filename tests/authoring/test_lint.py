import json
import re
import sys

import pytest
from generated import policies
from reference.inputs import REGISTRY
from support import REPOSITORY, run, write

from policy_engine import format_text
from policy_engine.authoring.lint.manual import entries
from policy_engine.compiler.checking.library import built_ins

HEAD = 'artifact a: {n: int, x: float, s: str, o: int?, k: "p" | "q", b: bool} from file("a.json")\n'


def codes(tmp_path, text, *words, name="a.policy"):
    write(tmp_path, {name: text if name.endswith("yaml") else "language 1\n" + text})
    return [each["code"] for each in json.loads(run("lint", tmp_path / name, "--format", "json", *words).out)]


@pytest.mark.parametrize("code", entries())
def test_the_manuals_examples(tmp_path, code):
    write(tmp_path, {"src/cart.py": "", "out/report.xml": ""})
    (avoid,), (prefer,) = (re.findall(rf"(?s)```{kind}\n(.*?)```", entries()[code]) for kind in ("avoid", "prefer"))
    assert code in codes(tmp_path, avoid, "--root", tmp_path)
    assert codes(tmp_path, prefer, "--root", tmp_path) == []
    assert avoid in run("lint", "--explain", code).out


def test_every_code_has_an_entry():
    source = "".join(file.read_text() for file in (REPOSITORY / "policy_engine/authoring/lint").glob("*.py"))
    assert set(re.findall(r'warning\(\s*[\w.]+,\s*"([a-z-]+)"', source)) <= set(entries())


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("a.n > 1 and a.n < 2", "contradiction"),
        ("a.x > 1 and a.x < 2", None),
        ("5 < a.n < 3", "contradiction"),
        ('a.s == "x" and a.s in ["y", "z"]', "contradiction"),
        ("a.b and not a.b", "contradiction"),
        ("a.n < a.x and a.x < a.n", "contradiction"),
        ('a.s != "x" or a.s != "y"', "constant-condition"),
        ('a.k == "p" or a.k == "q"', "constant-condition"),
        ("a.n == a.n", "constant-condition"),
        ("a.b and len(a.s) > -1", "constant-condition"),
        ("a.o == null or a.o > 0", None),
        ("a.o != null and a.o > 0", None),
        ('"x" in a.s and "y" in a.s', None),
        ('a.s > "a" and a.s < "b"', None),
    ],
)
def test_what_is_known_of_a_condition(tmp_path, condition, expected):
    found = codes(tmp_path, f"{HEAD}rule r {{\n check {condition}\n check a.n != 77 }}")
    assert found == ([expected] if expected else [])


def test_what_an_earlier_statement_says_holds_until_its_name_is_bound_again(tmp_path):
    rule = "rule r {{\n let n = a.n\n require n > 5\n {}\n check n < 3 }}"
    assert codes(tmp_path, HEAD + rule.format("")) == ["contradiction"]
    assert codes(tmp_path, HEAD + rule.format("let n = n - 9")) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("rule r { check a.n + 1 > a.n }", "cannot-fail"),
        ("rule r { if glob(a.s, 'src/a/') { check glob(a.s, 'src/') } }", "cannot-fail"),
        ("rule r { check starts_with(a.s, 'x')\n check starts_with(a.s, 'y') }", "cannot-pass"),
        ("rule r { check a.b\n check not a.b else provisional }\ngate g { r }", "cannot-open"),
        ("let under(n: int) = a.n < n\nmodes { m fits under(9), s fits under(3), l }", "unreachable-mode"),
        (
            "machine m { initial s\n state s { on go(n: int) {\n -> d if n * 2 > 4\n -> e if n > 3\n -> e } }\n"
            " final d success\n final e failure }",
            "dead-route",
        ),
    ],
)
def test_what_only_the_solver_finds(tmp_path, monkeypatch, text, code):
    assert codes(tmp_path, HEAD + text) == [code]
    monkeypatch.setitem(sys.modules, "z3", None)
    assert codes(tmp_path, f"{HEAD}# lint: allow {code}: the solver would find it\n{text}") == []


def test_what_the_engine_uses_is_not_unused(tmp_path):
    write(tmp_path, {"b.policy": "language 1\nmachine m { initial s\n state s { on go -> d }\n final d success }"})
    text = f'{HEAD}param base: str = "develop"\nrule r {{ check a.b }}\ngate g {{ r }}\n'
    assert codes(tmp_path, text) == ["unused-param"]
    assert codes(tmp_path, text.replace("a.b", "a.b waivable")) == []
    assert codes(tmp_path, text + 'import "b.policy" as b\nfollow b.m') == []


def test_both_names_of_a_loop_count(tmp_path):
    rule = 'artifact m: map[int] from file("m.json")\nrule r {{ for k, v in m {{ check v > 1 else "{}" }} }}'
    assert (codes(tmp_path, rule.format("{k}")), codes(tmp_path, rule.format("{v}"))) == ([], ["unused-local"])


def test_another_rule_of_the_gate_may_rule_out_empty_evidence(tmp_path):
    text = 'evidence votes: list[bool] from file("v.json")\nrule fine { for vote in votes { check vote } }\n'
    text += "rule some { require len(votes) > 0 else unavailable }\ngate all { fine, some }\n"
    assert codes(tmp_path, text) == []
    assert codes(tmp_path, text + "gate quick { fine }") == ["empty-evidence"]


@pytest.mark.parametrize(
    ("source", "condition", "is_tied"),
    [
        ('ledger("approval", "main")', 'each.status == "current"', True),
        ('ledger("all", base=a.s)', 'each.status in ["current"]', True),
        ('ledger("approval", "main")', "stands(each)", True),
        ('ledger("approval", "main")', "each.by_author == false", False),
        ('ledger("approval", "main")', 'any(c.status == "added" for c in repo.changes if c.path == each.file)', False),
        ('ledger("approval", "main")', 'any(other.status == "current" for other in others)', False),
        ('ledger("approval")', 'each.status != "stale"', False),
        ('file("approvals.json")', 'each.status == "current"', False),
    ],
)
def test_the_status_that_the_ledger_gives_for_a_base_ties_a_record(tmp_path, source, condition, is_tied):
    text = f"""{HEAD}artifact repo from git("main")
evidence approvals from {source}
evidence others from ledger("waiver", "main")
let stands(record: {{status: str?}}) = record.status == "current"
rule r {{ require any({condition} for each in approvals) else unavailable "it is {{last(approvals)?.status}}" }}
"""
    found = set(codes(tmp_path, text))
    assert found <= set(entries())
    assert ("untied-evidence" not in found) == is_tied


def test_a_comment_covers_its_own_statement_alone(tmp_path):
    allow = "# lint: allow constant-condition: on purpose"
    text = f'{HEAD}rule r {{\n check 1 < 2\n  else "x"  {allow}\n {allow}\n check 2 < 3\n check 3 < 4\n check a.b }}'
    assert codes(tmp_path, text) == ["constant-condition"]
    assert codes(tmp_path, f'let s = "{allow}"') == []


@pytest.mark.parametrize(
    "text",
    [
        "rule r { check true }  # lint: allow cannot-fail, constant-condition: on purpose",
        "rule r { check a.b else warn  # lint: allow cannot-fail: advice\n}",
        "rule r { if a.n > 1 { check a.n > 0 } else { check a.b } }  # lint: allow constant-condition: twice is safe",
    ],
)
def test_a_comment_covers_the_same_after_fmt(tmp_path, text):
    laid_out = format_text(f"language 1\n{HEAD}{text}").removeprefix("language 1\n")
    assert codes(tmp_path, HEAD + text) == codes(tmp_path, laid_out) == []


def test_the_yaml_form(tmp_path):
    text = "language: 1\nparams: {n: int}\nrules:\n  r:\n    steps:\n    # lint: allow constant-condition: on purpose\n"
    text += "    - else: x\n      check: 1 < 2\n    - check: 2 < 3\n    - check: n > 1\n"
    assert codes(tmp_path, text, name="a.policy.yaml") == ["constant-condition"]


def test_exit_codes_and_formats(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"a.policy": "language 1\nrule r { check true }"}))
    assert (run("lint", "a.policy").status, run("lint", "--strict", "a.policy").status) == (0, 1)
    assert run("lint", "a.policy", "--format", "github").out.startswith("::warning file=a.policy,line=2,col=6")
    results = json.loads(run("lint", "a.policy", "--format", "sarif").out)["runs"][0]["results"]
    assert [each["ruleId"] for each in results] == ["cannot-fail", "constant-condition"]
    assert "did you mean `cannot-fail`" in run("lint", "--explain", "cant-fail").err


def test_an_included_file_is_linted_as_part_of_its_policy(tmp_path):
    write(tmp_path, {"main.policy": f'language 1\ninclude "parts/b.policy"\n{HEAD}gate g {{ r }}'})
    assert codes(tmp_path, "rule r { check a.b }", name="parts/b.policy") == []
    assert codes(tmp_path, "rule r { check a.b }", name="parts/alone.policy") == ["unknown-name"]


def test_a_directory_stands_for_the_policies_below_it(tmp_path):
    broken = "language 1\nlet a = nothing"
    write(tmp_path, {"one/main.policy": broken, "one/parts/b.policy": broken, "two/deep/c.policy": broken})
    files = [each["file"] for each in json.loads(run("lint", tmp_path, "--format", "json").out)]
    assert files == [str(tmp_path / "one/main.policy"), str(tmp_path / "two/deep/c.policy")]


def test_no_generated_policy_breaks_it(tmp_path, monkeypatch):
    for extension in REGISTRY:
        monkeypatch.setitem(built_ins(), extension.name, extension)
    for text, _, _ in policies(5):
        assert set(codes(tmp_path, text.replace("language 1\n", "", 1))) <= set(entries())
