"""A pack's Python serves that pack's own files, and no others."""

import pickle
import pkgutil
import shutil
import subprocess
import sys

import pytest
from support import REPOSITORY, compiled, diagnostics, underlined, write

import policy_engine
from policy_engine.authoring.lookup import Lookup, completions
from policy_engine.compiler.checking.packs import extensions_of
from policy_engine.compiler.pipeline import analyse_file
from policy_engine.packs import apex
from policy_engine.system.installation import pack_names

CALL = 'let text = apex_text("a")'
RULES = REPOSITORY / "rules"


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f'import "pack:apex" as apex\n{CALL}',
        f'include "pack:apex"\n{CALL}',
        'import "pack:apex" as apex with manifest = apex_text("a") ?? ""',
    ],
)
def test_another_policy_cannot_call_it(text):
    (error,) = diagnostics(text)
    assert (error.code, underlined(error)) == ("unknown-name", "apex_text")
    assert error.help == "it belongs to `pack:apex`, and only that pack's own files can call it"


def test_a_query_cannot_even_from_inside_the_pack(monkeypatch):
    monkeypatch.chdir(RULES / "apex")
    with pytest.raises(policy_engine.PolicyError, match="there is no function `apex_text`"):
        analyse_file("pack:apex", query='apex_text("a")')


@pytest.mark.parametrize("folder", ["apex", "rules/apex"])
def test_a_folder_with_the_name_of_a_pack_is_not_that_pack(tmp_path, folder):
    write(tmp_path / folder, {"main.policy": f"language 1\n{CALL}"})
    with pytest.raises(policy_engine.PolicyError, match="there is no function `apex_text`"):
        policy_engine.load(tmp_path / folder / "main.policy")


def test_one_pack_cannot_call_that_of_another(tmp_path):
    write(tmp_path, {"rules/bears/main.policy": f"language 1\n{CALL}", "policy_engine/packs/bears/__init__.py": ""})
    with pytest.raises(policy_engine.PolicyError, match="belongs to `pack:apex`"):
        policy_engine.load(tmp_path / "rules/bears/main.policy")


def calls_the_pack(policy):
    constants = pickle.loads(pickle.dumps(policy)).__reduce__()[1][0].plan.constants
    # A cached plan names a function, and imports it at its first call.
    called = {getattr(each, "_name", None) or getattr(each, "__name__", None) for each in constants.values()}
    return {each.target.__name__ for each in apex.REGISTRY} <= called


@pytest.mark.parametrize("name", ["pack:apex", "pack:apex/main.policy", "rules/apex/main.policy"])
def test_the_pack_can_however_it_is_named_cold_or_warm(name, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    assert [calls_the_pack(policy_engine.load(name)) for _ in range(2)] == [True, True]


def test_so_can_its_folder_in_another_checkout(tmp_path):
    shutil.copytree(RULES / "apex", tmp_path / "rules/apex")
    write(tmp_path, {"policy_engine/packs/apex/__init__.py": "raise SystemExit('only the installed one runs')"})
    assert calls_the_pack(policy_engine.load(tmp_path / "rules/apex/main.policy"))


def test_a_function_or_registry_of_the_same_name_changes_nothing_in_the_pack():
    own = "rule mine { check apex_text(1) == 2 }\ngate g { mine }"
    registry = policy_engine.Registry()
    registry.function("apex_text(n: int) -> int")((2).__mul__)
    for policy in (
        compiled(f'include "pack:apex"\nlet apex_text(n: int) = 2 * n\n{own}'),
        compiled(f'import "pack:apex" as apex\n{own}', registry=registry),
    ):
        assert calls_the_pack(policy)
        assert policy.check("g").open


@pytest.mark.parametrize(("text", "imported"), [(CALL, []), ('import "pack:bears" as bears', ["bears"])])
def test_it_is_imported_only_to_compile_its_pack(text, imported):
    script = """if True:
        import contextlib, sys, policy_engine
        with contextlib.suppress(policy_engine.PolicyError):
            policy_engine.loads(sys.argv[1])
        print(*{name.split(".")[2] for name in sys.modules if name.startswith("policy_engine.packs.")})"""
    done = subprocess.run([sys.executable, "-c", script, f"language 1\n{text}"], capture_output=True, check=True)
    assert done.stdout.decode().split() == imported


def test_an_editor_offers_it_only_in_the_pack(tmp_path):
    text = f"language 1\n{CALL}"
    offset = text.index("apex_text") + 2
    for path, is_offered in ((RULES / "apex/draft.policy", True), (tmp_path / "draft.policy", False)):
        drafts = {str(path.resolve()): text}
        assert ("apex_text" in completions(str(path), drafts, offset)) == is_offered
        assert (Lookup(str(path), drafts).meaning(offset) is not None) == is_offered


@pytest.mark.parametrize("pack", pack_names())
def test_no_function_has_the_name_of_a_module_that_would_replace_it_in_a_cached_plan(pack):
    for target in (each.target for each in extensions_of(pack).values()):
        beside = getattr(sys.modules[target.__module__], "__path__", [])
        assert target.__name__ not in {module.name for module in pkgutil.iter_modules(beside)}
