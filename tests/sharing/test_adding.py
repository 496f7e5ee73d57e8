"""`packs add`, `update` and `remove`."""

import json
import os
import shutil

import pytest
import yaml
from gitproject import GitProject
from publishing import COPY, MAIN, POLICY, everything, pack, size_rule, using
from support import REPOSITORY, run, write

import policy_engine
from policy_engine.api.sharing.origins import origin_of
from policy_engine.compiler.sources.pins import parse_pins, pins_text
from policy_engine.system import storage


def pin(project):
    return yaml.safe_load((project.root / ".policy/packs.yaml").read_text())["packs"]["house"]


def packs(project, *words):
    return run("packs", *words, "--root", project.root)


def test_a_pack_is_added_updated_and_removed(tmp_path):
    source = GitProject(tmp_path / "source", pack())
    project, first = using(tmp_path, source.root.as_uri()), source.head
    assert (pin(project)["commit"], run("check", project.root).status) == (first, 1)
    assert f"at {first[:12]}\n  merge (accepts verified)  It is small" in packs(project, "house").out
    assert "is up to date" in packs(project, "update", "house").out
    source.write("lib/size.policy", size_rule(9)).remove("README.md").commit()
    assert run("check", project.root).status == 1
    assert "gate merge: weaker" in packs(project, "update", "house").out
    assert (pin(project)["commit"], run("check", project.root).status) == (source.head, 0)
    assert not (project.root / COPY / "README.md").exists()
    back = json.loads(packs(project, "update", "--ref", first[:8], "house", "--format", "json").out)
    assert (back["new"]["commit"], back["differences"][0]["effect"]) == (first, "stricter")
    assert "main.policy` still uses `pack:house`" in packs(project, "remove", "house").err
    assert os.listdir(project.root / ".policy") == ["main.policy"]
    assert "packs add house SOURCE" in run("check", project.root).err


def test_where_the_projects_gate_needs_review_the_packs_own_is_compared_too(tmp_path):
    source = write(tmp_path / "source", pack())
    project = using(tmp_path, source)
    # No example can be found that has this digest.
    doubt = f'artifact text: str from file("a.json")\nrule doubt {{ check sha256(text) == "{"1" * 64}" }}\n'
    project.write(".policy/main.policy", POLICY.replace("gate merge {", doubt + "gate merge {\n  doubt"))
    write(source, pack(9))
    told = packs(project, "update", "house").out
    assert "gate merge: needs review" in told and "gate merge of pack:house: weaker" in told


def test_an_update_follows_the_ref_of_a_bare_repository(tmp_path):
    source = GitProject(tmp_path / "source", {f"packs/house/{path}": text for path, text in pack().items()})
    source.git("tag", "--annotate", "--message=First", "v1")
    first = source.head
    source.write("packs/house/lib/size.policy", size_rule(9)).commit()
    source.git("clone", "--bare", ".", "../bare.git")
    project = using(tmp_path, tmp_path / "bare.git", "--ref", "v1")
    change = policy_engine.update_pack("house", root=project)
    assert (change.new.ref, change.new.commit, change.old) == ("v1", first, change.new)
    assert [each.effect for each in policy_engine.update_pack("house", ref="main", root=project).differences] == [
        "weaker"
    ]


def test_a_relative_folder_is_found_again_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "source", pack()))
    project = using(tmp_path, ".")
    assert (pin(project)["source"], "commit" in pin(project)) == ("../source", False)
    monkeypatch.chdir(write(tmp_path, {"source/lib/size.policy": size_rule(3)}))
    assert "gate merge: stricter" in packs(project, "update", "house").out


def test_a_work_tree_gives_what_is_committed_and_none_of_it_runs(tmp_path):
    mark = tmp_path / "ran"
    extras = {"conftest.py": f"open({str(mark)!r}, 'w')", ".gitattributes": "* filter=x\n", ".gitignore": "secret\n"}
    source = GitProject(tmp_path / "source", pack() | extras).symlink("link", "README.md").commit()
    source.write("lib/size.policy", size_rule(9)).write("secret", "")
    for hook in ("post-checkout", "reference-transaction"):
        source.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch {mark}\n")
        (source.root / ".git/hooks" / hook).chmod(0o755)
    for key in ("filter.x.clean", "filter.x.smudge", "core.fsmonitor", "uploadpack.packObjectsHook"):
        source.config(key, f"touch {mark}")
    project = GitProject(tmp_path / "project", {".policy/main.policy": POLICY, "work.json": '{"size": 7}'})
    warnings = packs(project, "add", "house", source.root).err
    assert "not committed" in warnings and "left out: `conftest.py`, `link`" in warnings
    assert sorted(os.listdir(project.root / COPY)) == [
        ".gitattributes",
        ".gitignore",
        ".sha256sums",
        "README.md",
        "lib",
        "main.policy",
    ]
    assert (run("check", project.root).status, mark.exists()) == (1, False)


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ({"main.policy": "language 1\nrule {"}, (), "pack:house/main.policy:2"),
        ({"main.policy": 'language 1\ninclude "../../main.policy"'}, (), "is not inside the pack"),
        ({"main.policy": 'language 1\ninclude "pack:house/lib/../../../main.policy"'}, (), "is not inside the pack"),
        ({"main.policy": 'language 1\nlet x = conforms({a: 1}, "../../trust.yaml")'}, (), "is not inside the pack"),
        ({"main.policy": 'language 1\nimport "pack:other" as other'}, (), "packs add other SOURCE"),
        (
            {
                "main.policy": 'language 1\ninclude "rules/apex/a.policy"',
                "rules/apex/a.policy": 'language 1\nlet x = apex_text("a")',
                "policy_engine/packs/apex/__init__.py": "",
            },
            (),
            "belongs to `pack:apex`",
        ),
        (pack() | {"main.policy": MAIN + 'test "t" { given work from "../../x.json" }'}, (), "is not inside the pack"),
        ({"README.md": ""}, (), "there is no `main.policy`"),
        (pack() | {"templates/.GIT/config": ""}, (), "cannot hold a file called"),
        (pack() | {"readme.md": ""}, (), "where case is ignored"),
        (pack() | {f"data/{number}": "" for number in range(2000)}, (), "limited to 2,000 files"),
        (pack(), ("--ref", "v1"), "is not a git repository"),
        (pack(), ("--ref=--upload-pack=x",), "cannot be a branch"),
    ],
)
def test_a_broken_pack_changes_nothing(tmp_path, files, words, cause):
    project = GitProject(tmp_path / "project")
    ran = packs(project, "add", "house", write(tmp_path / "source", files), *words)
    assert (ran.status, everything(project.root)) == (2, {})
    assert cause in ran.err


@pytest.mark.parametrize("name", ["change", "add", "../up", "House", "a/b", ""])
def test_a_name_that_cannot_be_used(tmp_path, name):
    project = GitProject(tmp_path / "project")
    assert packs(project, "add", name, write(tmp_path / "source", pack())).status == 2
    assert everything(project.root) == {}


@pytest.mark.parametrize(
    "source",
    [
        "ext::sh -c true",
        "fd::0",
        "--upload-pack=true",
        "ssh://-oProxyCommand=true/x",
        "host.invalid:-x",
        "ftp://me:hunter2@host.invalid/x",
        "https://me:hun/ter2@host.invalid/x",
        "https://me:12/hunter2@host.invalid/x",
        "me:hunter2@host.invalid/x",
        "no/such/folder",
    ],
)
def test_a_source_that_is_never_fetched(tmp_path, source):
    with pytest.raises(policy_engine.PolicyError) as raised:
        origin_of(source, str(tmp_path), str(tmp_path))
    assert "ter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("source", "stored"),
    [
        ("https://me:p%40ss@host.invalid:8443/@team/rules.git", "https://host.invalid:8443/@team/rules.git"),
        ("https://token@host.invalid/rules?private_token=x", "https://host.invalid/rules"),
        ("ssh://git:secret@host.invalid/rules", "ssh://git@host.invalid/rules"),
        ("git@host.invalid:team/rules.git", "git@host.invalid:team/rules.git"),
    ],
)
def test_what_is_stored_of_a_url(tmp_path, source, stored):
    assert origin_of(source, str(tmp_path), str(tmp_path)).public == stored


def test_credentials_are_used_but_not_stored_or_printed(tmp_path, monkeypatch):
    GitProject(tmp_path / "source", pack())
    url = "https://me:hunter2@host.invalid/"
    write(tmp_path, {"config": f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = {url}\n'})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    project = GitProject(tmp_path / "project")
    failed, added = packs(project, "add", "house", url + "gone"), packs(project, "add", "house", url + "source")
    assert (failed.status, added.status, pin(project)["source"]) == (2, 0, "https://host.invalid/source")
    assert "hunter2" not in repr((failed, added, everything(project.root)))


def test_a_refused_or_failed_update_changes_nothing(tmp_path, monkeypatch):
    source = write(tmp_path / "source", pack())
    project = using(tmp_path, source)
    before = everything(project.root)
    assert "is added already" in packs(project, "add", "house", source).err
    for text, cause in (("language 1\nrule {", "syntax"), (MAIN.replace("merge", "other"), "would break")):
        write(source, {"main.policy": text})
        assert cause in packs(project, "update", "house").err
    write(source, pack(9))
    monkeypatch.setattr(storage, "replace", lambda *_: os.mkdir(tmp_path))
    assert "cannot write" in packs(project, "update", "house").err
    shutil.rmtree(source)
    assert "there is no folder" in packs(project, "update", "house").err
    assert everything(project.root) == before


def test_a_folder_of_the_users_is_not_replaced(tmp_path):
    project = GitProject(tmp_path / "project", {f"{COPY}/main.policy": "language 1\n"})
    before = everything(project.root)
    assert packs(project, "add", "house", write(tmp_path / "source", pack())).status == 2
    assert (packs(project, "remove", "house").status, everything(project.root)) == (2, before)


def test_a_pack_imports_another_that_the_project_has(tmp_path):
    project = using(tmp_path, write(tmp_path / "source", pack()))
    assert packs(project, "add", "outer", write(tmp_path / "outer", {"main.policy": POLICY})).status == 0
    assert run("check", project.root, "--policy", "pack:outer").status == 1
    assert "`pack:outer` still uses `pack:house`" in packs(project, "remove", "house").err


def test_the_frozen_sample_is_still_read_and_written(tmp_path):
    sample = REPOSITORY / "fixtures/packs-format-1"
    shutil.copytree(sample, tmp_path / ".policy")
    assert policy_engine.load("pack:house", root=tmp_path).gates == ("merge",)
    content = (sample / "packs.yaml").read_bytes()
    assert pins_text(parse_pins(content, "packs.yaml")) == content
