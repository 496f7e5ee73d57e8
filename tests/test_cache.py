"""The plan cache saves time when it can, and never changes a verdict."""

import gc
import json
import os
import subprocess
import sys
import types

import pytest
from support import run, write

import policy_engine
from policy_engine.compiler import pipeline

MAIN = 'language 1\nimport "limits.policy" as limits\ngate merge { limits.small }\n'
LIMITS = 'language 1\nartifact plan: {size: int} from file("plan.yaml")\nrule small { check plan.size < 5 }\n'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/policy-engine"


@pytest.fixture
def project(tmp_path, cache):
    files = {".policy/main.policy": MAIN, ".policy/limits.policy": LIMITS, "plan.yaml": "size: 7\n"}
    return write(tmp_path / "project", files)


@pytest.fixture
def compilations(monkeypatch):
    names, analyse = [], pipeline.analyse_file
    monkeypatch.setattr(
        pipeline, "analyse_file", lambda name, *rest, **more: names.append(name) or analyse(name, *rest, **more)
    )
    return names


def check(project, *words):
    return run("check", project, "--format", "json", *words)


def test_a_warm_check_compiles_nothing_and_says_the_same(project, compilations):
    cold = check(project)
    assert (cold.status, check(project), len(compilations)) == (1, cold, 1)


def test_a_warm_check_imports_no_parser_graph_or_schema_library(project):
    script = "import sys; from policy_engine.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"

    def imported():
        done = subprocess.run([sys.executable, "-c", script, "check", project], capture_output=True, text=True)
        assert "plan.yaml:1" in done.stdout
        slow = {"lark", "networkx", "cerberus", "ruamel.yaml", "inspect", "policy_engine.compiler.terms"}
        slow |= {"pickle", "hashlib", "dataclasses", "subprocess"}
        if sys.version_info >= (3, 14):
            slow -= {"dataclasses", "inspect"}  # argparse imports them for its colours
        return slow & set(done.stderr.split())

    assert imported() >= {"lark", "networkx"}
    assert imported() == set()


def test_an_edit_to_an_import_shows_even_with_the_same_size_and_time(project):
    file = project / ".policy/limits.policy"
    check(project)
    before = file.stat()
    file.write_text(LIMITS.replace("5", "9"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check(project).status == 0


def test_a_deleted_import_is_missed(project):
    check(project)
    (project / ".policy/limits.policy").unlink()
    assert check(project).status == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: b"",
        lambda entry: entry[:-9],
        lambda entry: entry.replace(b"small", b"smell"),
        lambda entry: b"junk",
    ],
)
def test_a_damaged_entry_is_compiled_again_and_mended(project, cache, compilations, damage):
    cold = check(project)
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert (check(project), check(project), len(compilations)) == (cold, cold, 2)


def test_the_entry_of_another_policy_is_not_taken(project, cache):
    cold = check(project)
    (entry,) = cache.iterdir()
    write(project, {"lax.policy": "language 1\nrule small { check 1 < 2 }\ngate merge { small }"})
    assert check(project, "--policy", project / "lax.policy").status == 0
    (other,) = set(cache.iterdir()) - {entry}
    other.replace(entry)
    assert check(project) == cold


def test_a_cache_that_cannot_be_written_only_costs_time(project, cache):
    cache.parent.write_text("a file where the folder should be")
    assert check(project) == check(project, "--no-cache")


def test_a_folder_that_others_can_write_is_not_used(project, cache, compilations):
    check(project)
    cache.chmod(0o777)
    check(project)
    assert len(compilations) == 2


def test_no_cache_neither_reads_nor_writes(project, cache, compilations):
    check(project, "--no-cache")
    assert not cache.exists()
    check(project)
    check(project, "--no-cache")
    policy_engine.load(project / ".policy/main.policy", cache=False)
    assert len(compilations) == 4


def test_a_cache_inside_the_project_is_not_used(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project / "cache"))
    assert check(project).status == 1
    assert not (project / "cache").exists()


def test_checks_that_fill_the_cache_at_once_agree(project, cache):
    command = [sys.executable, "-m", "policy_engine", "check", project, "--format", "json"]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    verdicts = [json.loads(child.communicate()[0]) for child in children]
    assert verdicts == [json.loads(check(project).out)] * 3
    assert len(list(cache.iterdir())) == 1


def test_an_edit_to_the_engine_shows_even_with_the_same_size_and_time(project, compilations, tmp_path, monkeypatch):
    module = types.ModuleType("policy_engine.compiler.part")
    module.__file__ = str(write(tmp_path, {"part.py": "old"}) / "part.py")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for text, expected in ((None, 1), (None, 1), ("new", 2), (None, 2)):
        if text:
            before = os.stat(module.__file__)
            write(tmp_path, {"part.py": text})
            os.utime(module.__file__, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (check(project).status, len(compilations)) == (1, expected)


def test_loading_leaves_the_collector_as_it_was(project):
    (project / ".policy/limits.policy").unlink()
    for switch, is_enabled in ((gc.disable, False), (gc.enable, True)):
        switch()
        with pytest.raises(policy_engine.PolicyError):
            policy_engine.load(root=project)
        assert gc.isenabled() == is_enabled


def test_a_first_compilation_leaves_frozen_what_the_host_froze(project):
    script = "import gc, policy_engine; gc.freeze(); policy_engine.load(); print(gc.get_freeze_count())"
    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=project)) > 1000
