"""Everything that a command does, from Python."""

import ast
import json
import pickle

import pytest
from gitproject import GitProject
from support import REPOSITORY, run, write
from workshop import RUNS, Workshop

import policy_engine
from policy_engine import PolicyError, Verdict
from policy_engine.git.command import Git

POLICY = """language 1
param most: int = 2
artifact note: {text: str} from file("note.yaml")
rule terse { check words(note.text) <= most else "too long" at note.text }
gate merge { terse }
test "three words are too many" {
  given note = {text: "a b c"}
  expect merge is failed
}
"""
PLAIN = POLICY.replace("words(note.text)", 'len(split(note.text, " "))')


@pytest.fixture
def registry():
    registry = policy_engine.Registry()
    registry.function("words(text: str) -> int")(lambda text: len(text.split()))
    return registry


def project(root, policy=PLAIN):
    return write(root, {".policy/main.policy": policy, "note.yaml": "# a note\ntext: one two three\n"})


def test_the_commands_and_the_integrations_import_only_public_names():
    taken = set()
    for file in (
        file for room in ("cli", "integrations") for file in (REPOSITORY / "policy_engine" / room).rglob("*.py")
    ):
        depth = len(file.relative_to(REPOSITORY / "policy_engine").parts)
        imports = (node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom))
        taken |= {alias.name for node in imports if (node.level, node.module) == (depth, None) for alias in node.names}
    assert "load" in taken and taken <= {*policy_engine.__all__, "__version__"}


@pytest.mark.parametrize("format", Verdict.FORMATS)
def test_a_verdict_renders_as_the_command_prints_it_even_after_pickling(tmp_path, format):
    verdict = policy_engine.load(root=project(tmp_path)).check()
    printed = run("check", tmp_path, "--format", format).out
    assert verdict.render(format) + "\n" == printed == pickle.loads(pickle.dumps(verdict)).render(format) + "\n"
    assert "too long" in printed and str(verdict) == verdict.render("text")


def test_an_unknown_format_is_a_wrong_call(tmp_path):
    with pytest.raises(PolicyError, match="did you mean `sarif`"):
        policy_engine.load(root=project(tmp_path)).check().render("sariff")


def test_a_policy_lists_its_parts_and_answers_questions(tmp_path, registry):
    project(tmp_path, POLICY)
    for policy in (
        policy_engine.load(root=tmp_path, registry=registry),
        policy_engine.loads(POLICY, registry=registry),
    ):
        assert (policy.params, policy.inputs, policy.rules) == (("most",), ("note",), ("terse",))
        assert policy.query("words(note.text) - most", root=tmp_path) == 1
        explanation = policy.explain("merge", root=tmp_path)
        assert not explanation and explanation["causes"][0]["path"] == ["merge", "terse"]
        assert "To open it" in str(explanation)
        assert "terse" in policy.graph().render("dot")
        with pytest.raises(policy_engine.QueryFailed) as raised:
            policy.query("note.text", root=tmp_path / ".policy")
        assert raised.value.findings[0].code == "input-missing"


def test_a_loaded_policy_never_answers_for_an_edited_one(tmp_path, monkeypatch):
    monkeypatch.chdir(project(tmp_path))
    policy = policy_engine.load(".policy/main.policy")
    monkeypatch.chdir(tmp_path / ".policy")
    assert policy.query("most") == 2
    project(tmp_path, PLAIN.replace("= 2", "= 9"))
    with pytest.raises(PolicyError, match="changed since it was loaded"):
        policy.query("most")


def test_a_hosts_registry_works_with_lint_tests_and_diff(tmp_path, registry):
    old, new = (
        project(tmp_path / "old", POLICY),
        project(tmp_path / "new", POLICY.replace("<= most", "<= most or true")),
    )
    assert [each.code for each in policy_engine.lint(old)] == ["unknown-name"]
    assert policy_engine.lint(old, registry=registry) == []
    results = policy_engine.run_tests(old, registry=registry, coverage=True, mutate=True)
    assert results and results.policies[0].coverage.percent == 0
    assert not policy_engine.run_tests(old, registry=registry, coverage=True, fail_under=50)
    assert [test.title for test in policy_engine.run_tests(new, registry=registry).failed] == [
        "three words are too many"
    ]
    assert [(each.name, each.effect) for each in policy_engine.diff(old, new, registry=registry)] == [
        ("merge", "weaker")
    ]


def test_a_policy_is_loaded_from_a_revision_of_its_root(tmp_path):
    repo = (
        GitProject(project(tmp_path)).commit().branch("work").write(".policy/main.policy", PLAIN.replace("= 2", "= 9"))
    )
    assert policy_engine.load(".policy/main.policy", root=repo.root).check().open
    policy = policy_engine.load(".policy/main.policy", root=repo.root, ref="main")
    assert not policy.check() and policy.query("most") == 2


def test_formatting(tmp_path):
    assert policy_engine.format_text("language 1\nlet  a=1") == "language 1\n\nlet a = 1\n"
    file = write(tmp_path, {"a.policy": "language 1\nlet  a=1"}) / "a.policy"
    assert (
        policy_engine.format_files(tmp_path, check=True).changed
        == policy_engine.format_files(file).changed
        == [str(file)]
    )
    assert policy_engine.format_files(file).changed == []


def test_from_set_up_to_a_seal(tmp_path):
    repo, key = GitProject(tmp_path / "shop", {"a": "1"}), tmp_path / "key"
    assert ".policy/main.policy" in policy_engine.init(repo.root, checks={"tests": "true"}).created
    policy_engine.add_signer("ann", ["human"], repo.root, out=key, emails=["ann@example.com"])
    repo.commit().branch("work").write("a", "2")
    assert policy_engine.doctor(repo.root) == []
    policy, ledger = policy_engine.load(root=repo.root), policy_engine.Ledger(repo.root, key=key)
    assert not policy.seal("release", key=key)
    assert ledger.record("tests", ["true"])["signer"] == ledger.approve(note="fine")["signer"] == "ann"
    assert [record["kind"] for record in ledger.log(current=True)] == ["run", "approval"]
    assert policy.seal("release", key=key) and policy.verify("release").signer == "ann"
    repo.write("a", "3")
    assert not policy.verify("release")


def test_a_check_stages_the_work_tree_once(tmp_path, monkeypatch):
    shop, commands, start = Workshop(tmp_path, RUNS), [], Git.run
    monkeypatch.setattr(Git, "run", lambda git, *words, **more: commands.append(words[0]) or start(git, *words, **more))
    policy = policy_engine.loads("""language 1
    artifact one from git("main")
    artifact other from git("HEAD")
    rule same { require one.tree == other.tree }
    gate g { same }""")
    assert policy.check(root=shop.root).open and commands.count("add") == 1


def test_every_command_on_a_project_takes_its_root_in_the_same_way(tmp_path):
    shop = Workshop(tmp_path, RUNS)
    for command in ("check", "explain", "doctor", "log"):
        by_place, by_flag = (run(command, *words, "--format", "json") for words in ([shop.root], ["--root", shop.root]))
        assert by_place == by_flag and json.loads(by_flag.out) is not None
    assert run("check", shop.root, "--root", tmp_path).status == 2
    assert "Write policies:\n  lint" in run("--help").out


@pytest.mark.parametrize(
    "call",
    [
        lambda policy, root: policy.check("g", {"base": "main"}),
        lambda policy, root: policy.check(attested=True),
        lambda policy, root: policy.check(params=["base=main"]),
        lambda policy, root: policy.check(["g"]),
        lambda policy, root: policy_engine.loads(root),
        lambda policy, root: policy_engine.init(root, checks=["pytest"]),
        lambda policy, root: policy_engine.init(root, hooks="codex"),
        lambda policy, root: policy_engine.Ledger(root).record("tests", "true"),
        lambda policy, root: policy_engine.Ledger(root).log("run"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_a_wrong_call(call, tmp_path):
    with pytest.raises(policy_engine.PolicyError, match=r"takes|not a directory|no gate"):
        call(policy_engine.loads("language 1\nrule r { check true }\ngate g { r }"), tmp_path)
