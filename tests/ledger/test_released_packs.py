"""A seal of this release verifies under a later one, whose packs differ."""

import json

import pytest
from released_packs import shipped_files
from support import write

from policy_engine.compiler.checking.names import gather
from policy_engine.compiler.sources import released
from policy_engine.compiler.sources.files import Sources
from policy_engine.compiler.sources.packs import Pack

OWN = 'language 1\ninclude "pack:change/calls.policy"\nimport "pack:team" as team\n'
POLICIES = [
    'import "pack:change" as change',
    'import "pack:apex/workflow/main.policy" as apex',
    'import "pack:bears" as bears\nimport "pack:bears/workflow/main.policy" as workflow',
    'include "pack:aharness/log.policy"\ninclude "own.policy"\nimport "pack:integrity" as integrity',
]


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return write(tmp_path_factory.mktemp("packs"), {"released.json": json.dumps({"now": shipped_files()})})


@pytest.fixture
def upgrade(record, monkeypatch):
    """Give what swaps in later packs: a file is edited, and another has lost its includes."""
    read = Pack.read

    def later(pack, file):
        lost = file in ("gaming.policy", "log.policy", "shared/common.policy")
        return b"language 1\n" if lost else read(pack, file) + b"# later\n" * (file == "calls.policy")

    monkeypatch.setattr(released, "RELEASED_PACKS", record / "released.json")
    return lambda: monkeypatch.setattr(Pack, "read", later)


def sources_of(name=None, text=None):
    sources = Sources()
    gather(sources.entry(str(name)) if name else sources.text(text, "<text>", False), sources, [], with_tests=False)
    return sources


@pytest.mark.parametrize("policy", POLICIES)
def test_the_packs_may_change_and_the_projects_own_files_may_not(tmp_path, upgrade, policy):
    main = write(tmp_path, {"main.policy": f"language 1\n{policy}\n", "own.policy": OWN}) / "main.policy"

    def with_schema():
        sources = sources_of(main)
        sources.read(str(tmp_path / "schema.yaml"), None)
        return sources

    write(tmp_path, {"schema.yaml": "id: {type: string}\n"})
    sealed = with_schema().sha256
    upgrade()
    later = with_schema()
    assert sealed != later.sha256 and sealed in released.other_sha256s(later)
    for file in (tmp_path / name for name in ("main.policy", "own.policy", "schema.yaml")):
        if str(file.resolve()) in later.contents:
            file.write_text((text := file.read_text()) + "# edited\n")
            assert sealed not in released.other_sha256s(with_schema())
            file.write_text(text)


def test_a_pack_and_a_text_that_imports_it_are_two_policies(upgrade):
    text = f"language 1\n{POLICIES[0]}\n"
    of_pack, of_text = sources_of("pack:change").sha256, sources_of(text=text).sha256
    upgrade()
    assert {of_pack, of_text} & set(released.other_sha256s(sources_of("pack:change"))) == {of_pack}
    assert {of_pack, of_text} & set(released.other_sha256s(sources_of(text=text))) == {of_text}
