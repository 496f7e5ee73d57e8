import json
import sys
from collections import Counter

import pytest
from everyday_edits import EDITS, OWN_RULE, SMALL, STARTER, edited
from generated_pairs import unsound
from gitproject import GitProject
from reference.inputs import REGISTRY
from support import run, write

import policy_engine
from policy_engine.api.authoring.comparing import policy_change
from policy_engine.authoring.diff import compare
from policy_engine.authoring.logic import formulas
from policy_engine.authoring.logic.meaning import expressions, gates, machines
from policy_engine.authoring.logic.solving import session
from policy_engine.compiler.pipeline import analyse_text
from policy_engine.compiler.terms import forms

BASE = """language 1
import "limits.policy" as limits with most = 3
type Run { ok: bool, n: int }
artifact plan: {size: int, kind: str} from file("plan.yaml")
artifact extra: {ok: bool} from file("extra.yaml")
evidence runs from ledger("run") default []
rule scoped {
  require plan.size < 10
  check conforms(plan, "plan.schema.yaml")
}
rule tested {
  require len(runs) > 0 else unavailable
  require runs[-1].exit_code == 0
}
rule spare { check plan.kind == "a" or extra.ok }
gate merge { scoped, limits.small }
gate other accepts provisional { tested, spare }
"""
FILES = {
    "main.policy": BASE,
    "limits.policy": "language 1\nparam most: int\nrule small { require most < 5 }\n",
    "plan.schema.yaml": "size: {type: integer}\n",
}
HARMLESS = {"unchanged", "stricter"}


def differences(tmp_path, old, new, file="main.policy"):
    write(tmp_path / "old", FILES), write(tmp_path / "new", FILES | {file: edited(FILES[file], old, new)})
    ran = run("diff", tmp_path / "old/main.policy", tmp_path / "new/main.policy", "--format", "json")
    found = {each["name"]: each for each in json.loads(ran.out or "[]")}
    assert ran.status == any(each["effect"] not in HARMLESS for each in found.values()), ran.err
    return found


def effects(*arguments):
    return {name: each["effect"] for name, each in differences(*arguments).items()}


def compared(old, new, name="merge"):
    return next(each for each in compare(analyse_text(old, False), analyse_text(new, False)) if each.name == name)


def assert_is_borne_out(found, old, new, folder):
    """The example opens only the new gate, and the pasted test passes on the old policy alone."""
    call = dict(found.example)
    write(
        folder,
        {"old.policy": f"{old}\n{found.test}\n", "new.policy": f"{new}\n{found.test}\n", **call.pop("files", {})},
    )
    assert [policy_engine.loads(text).check(found.name, folder, **call).open for text in (old, new)] == [False, True]
    assert [len(policy_engine.run_tests(folder / name).failed) for name in ("old.policy", "new.policy")] == [0, 1]


# `bench/edits.py` goes through them all, and both ways.
@pytest.mark.parametrize("edit", [each for each in EDITS if each[0] is not STARTER][::5], ids=lambda each: each[4][:30])
def test_everyday_edits(tmp_path, edit):
    text, effect, _, *pairs = edit
    found = compared(text, changed := edited(text, *pairs))
    assert found.effect == effect
    if found.example:
        assert_is_borne_out(found, text, changed, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "merge", "other"),
    [
        ("most = 3", "most = 4", "unchanged", "unchanged"),
        ("most = 3", "most = 5", "stricter", "unchanged"),
        ("gate merge", "gate renamed", "weaker", "unchanged"),
        ('plan.kind == "a" or extra.ok', 'extra.ok or plan.kind == "a"', "unchanged", "weaker"),
        ("rule scoped {", "let conforms(value: any, schema: str) = true\nrule scoped {", "weaker", "unchanged"),
        # A signed failure that stops at the new statement is no longer seen, and an unsigned pass opens the gate.
        (
            "  require runs[-1]",
            "  require not runs[-1].manual else unavailable\n  require runs[-1]",
            "unchanged",
            "needs review",
        ),
        ("exit_code == 0", "exit_code == 0 else unavailable", "unchanged", "needs review"),
        ("{ tested, spare }", "{ tested, spare, scoped as warn }", "unchanged", "stricter"),
    ],
)
def test_what_is_easy_to_get_wrong(tmp_path, old, new, merge, other):
    found = effects(tmp_path, old, new)
    assert (found["merge"], found["other"]) == (merge, other)


def test_a_schema_is_part_of_the_policy(tmp_path):
    assert effects(tmp_path, "integer", "number", "plan.schema.yaml") == {"merge": "needs review", "other": "unchanged"}


def test_a_new_member_opens_a_gate_in_which_nothing_applied(tmp_path):
    old = "language 1\nparam n: int\nrule a { check n < 9 }\nrule b { check n < 5 }\ngate merge { a when n > 0 }"
    found = compared(old, new := old.replace("{ a when", "{ b, a when"))
    assert found.effect == "weaker"
    assert_is_borne_out(found, old, new, tmp_path)


def test_a_weakening_that_needs_a_long_list(tmp_path):
    old = 'language 1\nartifact xs: list[int] from file("x.json")\nrule r { check len(xs) <= 500 }\ngate merge { r }'
    found = compared(old, new := old.replace("500", "501"))
    assert "for _ in range(501)" in found.test
    assert_is_borne_out(found, old, new, tmp_path)


def test_a_command_from_an_input_is_not_run_more_often_unseen():
    old = """language 1
artifact names: list[str] from file("names.json")
artifact done: list[str] from file("done.json")
rule r { for name in names if starts_with(name, "make ") { check name in done wants run(name, name) } }
gate merge { r }"""
    assert compared(old, old.replace(' if starts_with(name, "make ")', "")).effect == "needs review"


NAMED = """language 1
artifact a: {name: str, n: int} from file("a.json")
artifact b: {name: str} from file("b.json")
artifact call from tool_call()
evidence review: {ok: bool} from file("review.json")
rule placed { require a.name == b.name
  check file_of(a.name) == "a.json" }
rule small { check a.n < 9 or len(call.paths) == 0 }
rule reviewed { check review.ok }
gate merge accepts provisional { placed, small, reviewed }"""


@pytest.mark.parametrize(
    ("edit", "effect"),
    [
        (("file_of(a", "file_of(b"), "needs review"),
        (("< 9", "< 5"), "stricter"),
        ((" or len(call.paths) == 0", ""), "needs review"),
        (("evidence review", "artifact signoff", "review.ok", "signoff.ok"), "weaker"),
    ],
)
def test_what_the_value_of_a_condition_does_not_tell(edit, effect):
    old = NAMED.replace("placed, ", "") if effect == "weaker" else NAMED
    assert compared(old, edited(old, *edit)).effect == effect


def test_a_machine_follows_its_gates_and_its_steps():
    old = """language 1
param n: int
rule r { check n < 5 }
gate ready { r }
machine flow { initial work
  state work "Work." { on finish by human needs ready -> done }
  final done success }"""
    edits = {
        ("Work.", "Do it."): "unchanged",
        ("< 5", "< 4"): "stricter",
        ("< 5", "< 6"): "weaker",
        (" by human", ""): "weaker",
        ("on finish", "on finish(note: str)"): "weaker",
        ("-> done }", "{ require n > 0\n -> done } }"): "stricter",
    }
    assert {edit: compared(old, old.replace(*edit), "flow").effect for edit in edits} == edits


LIVE = """language 1
artifact call from tool_call()
artifact plan: {size: int} from file("plan.yaml")
evidence steps: list[any] from file("steps.json")
let design = "DESIGN.md"
rule read_only { check len(call.paths) == 0 }
gate reading { read_only }
rule sized { check plan.size < 5 else provisional
  check plan.size < 9 }
gate ready accepts provisional { sized }
machine flow { initial work
  state work { allows reading
    on go needs ready { fact who: str? = taker.author
      fact digest: str = file_sha256(design)
      -> rest } }
  state rest { on stop -> last }
  state last { allows reading
    on end -> done }
  final done success }
rule followed { replay flow over steps so far }
gate audit { followed }"""


@pytest.mark.parametrize(
    ("old", "new", "flow", "audit"),
    [
        ("taker.author", "taker.actor", "needs review", "unchanged"),
        ("DESIGN", "README", "needs review", "unchanged"),
        ("work { allows reading", "work {", "needs review", "unchanged"),
        ("state rest {", "state rest { allows reading\n", "stricter", "unchanged"),
        ("check plan.size < 5 else provisional", "", "needs review", "unchanged"),
        ("size < 5", "size < 3", "unchanged", "unchanged"),
        (" so far", "", "unchanged", "stricter"),
    ],
)
def test_what_only_a_live_run_does(old, new, flow, audit):
    found = compare(analyse_text(LIVE, False), analyse_text(edited(LIVE, old, new), False))
    assert {each.name: each.effect for each in found} == {
        "reading": "unchanged", "ready": "unchanged", "flow": flow, "audit": audit,
    }  # fmt: skip


def test_a_gate_that_a_state_comes_to_allow_is_no_longer_asked_at_each_call():
    found = compared(LIVE.replace("allows reading", ""), LIVE, "reading")
    assert found.effect == "needs review" and "only in a state" in found.reason


def test_an_open_gate_does_not_stop_asking_for_a_run_unseen():
    old = """language 1
param size: int = 0
evidence runs from ledger("run") default []
rule asks { check len(runs) > 0 else warn wants run("tests", "pytest") }
rule passes { check all(run.exit_code == 0 for run in runs) }
gate merge accepts provisional { asks, passes }"""
    spared = old.replace("> 0", "> 0 or size < 100")
    assert (compared(old, spared).effect, compared(spared, old).effect) == ("needs review", "unchanged")


@pytest.mark.parametrize("too_far", ["now + duration('3000000d')", "big * big"])
def test_a_time_or_a_number_past_its_limit_cannot_hide_a_signed_failure(too_far):
    """Proofs take these for exact, which is safe only because passing a limit closes a gate in each evaluation."""
    old = """language 1
param records: list[any]
param big: int
evidence runs: list[{ok: bool}] from signed(records)
rule tested { require runs[-1].ok }
gate merge accepts provisional { tested }"""
    new = edited(old, "{ require", f"{{ let _far = null if runs[-1].ok else {too_far}\n require")
    params = {"big": 10**3000, "records": [{"ok": False, "signed": True}, {"ok": True, "signed": False}]}
    assert not policy_engine.loads(new, registry=REGISTRY).check("merge", params=params).open


def test_what_an_edit_leaves_alone_is_not_spelt_out(monkeypatch):
    spelt_out, spell_out = set(), gates.Gates._spelt_out
    monkeypatch.setattr(gates.Gates, "_spelt_out", lambda *given: spelt_out.add(given[1]) or spell_out(*given))
    assert compared(STARTER, edited(STARTER, "gate merge accepts provisional {", OWN_RULE)).effect == "stricter"
    assert spelt_out == {"few"}


def test_a_form_that_is_not_modelled_is_an_unknown_function(monkeypatch):
    monkeypatch.setattr(expressions, "_KNOWN", expressions._KNOWN - {forms.Order})
    assert compared(SMALL, SMALL.replace("small", "modest")).effect == "unchanged"
    assert compared(SMALL, SMALL.replace("< 100", "< 50")).effect == "needs review"


def test_a_policy_that_explodes_is_given_up():
    doubling = "".join(f"let v{at + 1} = v{at} + v{at}\n" for at in range(100))
    old = f'language 1\nlet v0 = "ab"\n{doubling}rule r {{ check len(v100) > 1 }}\ngate merge {{ r }}'
    assert compared(old, old.replace("> 1", "> 2")).reason == "it is too large for a proof"


def test_without_the_extra_it_proves_by_form_and_says_what_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    edits = {
        ("small", "modest"): "unchanged",
        ("= 10\n", "= 5\n"): "stricter",
        ("{ small,", "{"): "weaker",
        ('"docs/**"', '"docs/*.md"'): "needs review",
    }
    found = {edit: compared(SMALL, edited(SMALL, *edit)) for edit in edits}
    assert {edit: each.effect for edit, each in found.items()} == edits
    assert all(each.is_harmless or ("`prove` extra" in each.reason and not each.example) for each in found.values())


def test_a_revision_a_pack_and_the_yaml_form(tmp_path, monkeypatch):
    text = "language 1\nparam n: int\nrule r { require n > 1 }\ngate g { r }\n"
    yaml = "language: 1\nparams: {n: int}\nrules: {r: {steps: [require: n > 0]}}\ngates: {g: {rules: [r]}}\n"
    GitProject(tmp_path, {"sub/a.policy": text}).write("sub/a.policy.yaml", yaml).remove("sub/a.policy")
    monkeypatch.chdir(tmp_path / "sub")
    assert run("diff", "HEAD:sub/a.policy", "a.policy.yaml").out.splitlines() == [
        "gate g: weaker",
        "  rule r: a `require` has another condition",
        "    - a.policy:3 | rule r { require n > 1 }",
        "    + a.policy.yaml:3 | rules: {r: {steps: [require: n > 0]}}",
        "  This was failed, and is now verified and gets through:",
        '    test "g stays closed" {',
        "      given n = 1",
        "      expect g is closed",
        "    }",
    ]
    assert run("diff", "a.policy.yaml", "HEAD:./a.policy").status == 0
    assert run("diff", "nowhere:a.policy", "a.policy.yaml").status == 2


def test_what_a_reviewer_is_shown_of_two_commits(tmp_path, monkeypatch):
    text = 'language 1\nparam s: str\nrule r { require s == "a" }\ngate merge { r }\n'
    project = GitProject(tmp_path, {".policy/main.policy": text})
    assert policy_change(tmp_path, "HEAD", "HEAD") is None
    monkeypatch.chdir(tmp_path)
    assert [run("diff", side, ".").out for side in ("HEAD:", "HEAD:.", "HEAD:.policy")] == [
        "gate merge: unchanged\n"
    ] * 3
    project.write(".policy/main.policy", text.replace('"a"', '"a" or s == "```\\n::error::@all ##[x]<b>"')).commit()
    change = policy_change(tmp_path, "HEAD~", "HEAD")
    assert not change.is_harmless and change.differences[0].example["params"] == {"s": "```\n::error::@all ##[x]<b>"}
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in change.render().split("\n"))
    outside_code = change.render("markdown").split("````")[::2]
    assert "**weaker**" in outside_code[0] and not any("@all" in each for each in outside_code)
    project.write(".policy/main.policy", "language 1\ngate merge { nothing }").commit()
    assert "The new policy is broken" in policy_change(tmp_path, "HEAD~", "HEAD").render("markdown")


def test_no_generated_weakening_is_called_harmless():
    seen = Counter()
    assert list(unsound((1, 2, 5, 7, 9, 16), size=3, calls=20, seen=seen)) == []
    assert seen["weakenings"] and seen["harmless_by_solver"]


@pytest.mark.parametrize(
    ("owner", "name", "sabotage", "seed"),
    [
        (gates.Gates, "_stands", lambda *_: formulas.TRUE, 13),
        (session.Session, "_axiom", lambda _, shape, own: f"(= {own} 0)", 7),
        (machines, "_WORDING", (*machines._WORDING, "facts"), 22),
    ],
    ids=["no second evaluation", "a wrong axiom", "no facts"],
)
def test_the_generated_pairs_catch_a_sabotaged_prover(monkeypatch, owner, name, sabotage, seed):
    monkeypatch.setattr(owner, name, sabotage)
    assert next(unsound([seed], size=4, calls=20, seen=Counter()), None)
