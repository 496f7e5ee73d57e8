"""What is built with the engine saves time, and is never used for any other text, grammar or code."""

import shutil
import subprocess
import sys
from pathlib import Path

import lark
import pytest

import policy_engine
from policy_engine.compiler.sources import files
from policy_engine.syntax import parser, prebuilt
from policy_engine.system.installation import GRAMMAR, PACKS, PREBUILT, pack_names

CHECKOUT = Path(__file__).parents[2]
TABLES = ("tables", lark.__version__)


def spans(policy):
    return [(node.span.source.name, node.span.start, node.span.end) for node in policy.walk()]


def test_no_shipped_pack_is_parsed_again(monkeypatch):
    files._pack_tree.cache_clear()
    monkeypatch.setattr(files, "parse_policy", None)
    for name in pack_names():
        assert policy_engine.load(f"pack:{name}", cache=False).rules


def test_a_prebuilt_tree_is_the_parsed_one_and_of_that_text_alone():
    source = files.source_of("pack:change/editing.policy", Path(PACKS, "change/editing.policy").read_bytes())
    built, parsed = prebuilt.read("tree", source.name, source.text), parser.parse_policy(source)
    assert (built, spans(built), built.span.source.text) == (parsed, spans(parsed), source.text)
    assert prebuilt.read("tree", source.name, source.text + "#") is None
    assert prebuilt.read("tree", "pack:other/editing.policy", source.text) is None


def test_building_needs_no_library_but_lark():
    script = """if True:
        import sys
        before = set(sys.modules)
        from policy_engine.compiler.prebuilding import _everything
        print(*{inputs[0] for inputs, _ in _everything()})
        print(*{name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"""
    kinds, libraries = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert set(kinds.split()) == {"tables", "signature", "tree"}
    # Lark uses the last three if they are installed.
    assert set(libraries.split()) - {"regex", "interegular", "atomicwrites"} == {"policy_engine", "lark"}


def test_tables_are_of_one_version_of_lark():
    assert prebuilt.read(*TABLES) and prebuilt.read("tables", "0.1") is None


@pytest.mark.parametrize("edited", [None, "grammar/policy.lark", "policy_engine/syntax/builder.py"])
def test_an_edit_to_the_front_end_outdates_all(tmp_path, edited):
    for folder in ("policy_engine", "grammar"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    if edited:
        (tmp_path / edited).write_text((tmp_path / edited).read_text() + "\n")
    script = f"from policy_engine.syntax import prebuilt; print(prebuilt.read{TABLES} is None, prebuilt.GRAMMAR)"
    is_absent, grammar = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert is_absent == str(edited is not None) and grammar != GRAMMAR


def test_a_damaged_file_is_not_used(tmp_path, monkeypatch):
    name = prebuilt.file_name(*TABLES)
    content = Path(PREBUILT, name).read_bytes()
    monkeypatch.setattr(prebuilt, "PREBUILT", str(tmp_path))
    for damaged in (b"", content[:-9], content[:900] + bytes([content[900] ^ 1]) + content[901:]):
        (tmp_path / name).write_bytes(damaged)
        assert prebuilt.read(*TABLES) is None
