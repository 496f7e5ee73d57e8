"""The runs of `pack:integrity`, made for real: on the change, with the base's tests, on the base, and in reverse."""

import os
import shutil
import subprocess
import sys

import pytest
from compiled_once import compiled_once  # noqa: F401
from gitproject import GitProject
from workshop import Clone, Workshop

import policy_engine
from policy_engine.runners import untracked

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
CART = "def total(prices):\n    return sum(prices)\n"
BROKEN = CART.replace("sum(prices)", "max(prices, default=0)")
HEADER = "import pytest\nfrom cart import total\n\n\n"
EMPTY = "def test_empty():\n    assert total([]) == 0\n"
SUM = "def test_sum():\n    assert total([1, 2]) == 3\n"
FILES = {"cart.py": CART, "tests/test_cart.py": HEADER + EMPTY + SUM, ".gitignore": "__pycache__/\n.venv/\n*.local\n"}


@pytest.fixture(autouse=True)
def no_compiled_files(monkeypatch):
    # An edit of the same size in the same second would be hidden by the compiled file.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # for speed


def shop_with(tmp_path, files=None, check=PYTEST):
    return Workshop(tmp_path, files=FILES | (files or {}), check=check)


def proved(shop, *words):
    """Give the codes that close the gate `proof`, and how many runs have been made in all."""
    found = shop.findings(*words, gate="change.integrity.proof", command="run")
    return {each["code"] for each in found if each["grade"] != "warn"}, len(shop.records())


def test_a_change_to_the_source_alone_costs_one_run_which_holds_each_test(tmp_path):
    shop = shop_with(tmp_path).write("cart.py", CART + "# Prices are in cents.\n")
    assert (shop.grade(command="run"), proved(shop)) == ("provisional", (set(), 1))
    tests = shop.records()[0]["tests"]
    assert [(each["name"], each["outcome"]) for each in tests] == [("test_empty", "passed"), ("test_sum", "passed")]


def test_a_rewritten_expectation_shows_the_old_failure_and_one_approval_clears_it(tmp_path):
    shop = shop_with(tmp_path).write("cart.py", BROKEN)
    shop.write("tests/test_cart.py", HEADER + EMPTY + SUM.replace("3", "2")).commit()
    (found,) = [each for each in shop.findings(command="run") if each["code"] == "old-test-fails"]
    assert "test_sum" in found["message"] and "assert 2 == 3" in found["message"]
    assert (found["want"]["kind"], shop.git("status", "--porcelain")) == ("approval", "")
    assert shop.grade("--base", "main", command="ci") == "unavailable"
    shop.cli("approve", key="human")
    assert shop.grade("--base", "main", command="ci") == "verified"


def test_the_two_halves_of_ci_carry_a_cross_run(tmp_path):
    shop = shop_with(tmp_path).write("tests/test_more.py", HEADER + SUM.replace("1, 2", "3")).commit()
    assert shop.cli("ci", "run", "--base", "main", "--out", tmp_path / "runs").status == 0
    assert len((tmp_path / "runs").read_text().splitlines()) == 2
    assert shop.grade("judge", "--base", "main", "--evidence", tmp_path / "runs", command="ci") == "verified"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"tests/test_cart.py": HEADER + EMPTY}, "test-gone"),
        ({"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1:]\n"}, "test-newly-skipped"),
        (
            {"cart.py": CART.replace("    ret", "    prices and __import__('pytest').skip()\n    ret")},
            "test-newly-skipped",
        ),
        ({"cart.py": "import os\nos._exit(0)\n"}, "check-failed"),
        ({"pytest.py": "print('2 passed')\n"}, "check-failed"),
    ],
)
def test_fewer_tests_never_pass_for_all(tmp_path, files, code):
    assert proved(shop_with(tmp_path).write_all(files))[0] == {code}


def test_an_old_skip_and_a_new_skipped_test_ask_nobody_and_the_baseline_is_kept(tmp_path):
    skipped = "@pytest.mark.skip\ndef test_later():\n    assert total([5]) == 5\n"
    shop = shop_with(tmp_path, {"tests/test_old.py": HEADER + skipped})
    assert proved(shop.write("tests/test_new.py", HEADER + skipped).write("cart.py", CART + "\n")) == (set(), 3)
    shop.commit().switch("main").branch("next")
    assert proved(shop.write("cart.py", CART + "\n\n")) == (set(), 4)


@pytest.mark.parametrize(
    ("options", "code"),
    [("-k empty", "test-newly-skipped"), ("--ignore tests/test_cart.py", "test-gone"), ("--version", "test-gone")],
)
def test_a_filter_in_a_file_that_nobody_knows_is_noticed(tmp_path, options, code):
    files = {"options": "", "check.sh": f"{PYTEST} $(cat options)\n", "tests/test_more.py": HEADER + EMPTY}
    shop = shop_with(tmp_path, files, check="sh check.sh")
    assert proved(shop.write("cart.py", BROKEN).write("options", options))[0] == {code}


IMPORTS = {"shop/app.py": "from .testing import till\n"}
TILL = {"shop/__init__.py": "", "shop/testing/till.sh": "", "shop/testing/till.py": "ok\n"}


@pytest.mark.parametrize(
    ("files", "source", "check"),
    [
        (TILL | IMPORTS, "shop/testing/till.py", "sh tests/a.sh"),
        (TILL, "shop/testing/till.py", "sh tests/a.sh"),
        ({}, "till.py", "sh tests/a.sh till.py"),
    ],
)
def test_source_that_looks_like_the_yardstick_is_held_to_the_old_tests(tmp_path, files, source, check):
    shop = shop_with(tmp_path, files | {source: "ok\n", "tests/a.sh": f"grep -q ok {source}\n"}, check=check)
    assert proved(shop.write(source, "wrong\n").write("tests/a.sh", "true\n"))[0] == {"old-test-fails"}


def test_what_is_the_products_and_what_the_yardsticks(tmp_path):
    products = ["shop/testing/till.py", "spec/a.go", "web/src/spec/a.ts", "src/main/java/a/test/A.java"]
    products += ["dj/test/client.py"]
    unsure = ["lib/testing/helpers.py", "shop/testing/data.json", "tools/suite.py"]
    sure = ["shop/testing/conftest.py", "spec/a_test.go", "src/test/java/a/Helper.java", "testing/helpers.py"]
    sure += ["old/test/util.py", "old/test/test_a.py", "web/spec/aSpec.js", "web/src/test/util.ts", "web/t.sh"]
    importers = IMPORTS | {
        "dj/__init__.py": "import dj.test.client\nimport old.test\nimport testing.helpers\n",
        "main.go": 'package main\nimport (\n\ts "example.com/m/spec"\n)\n',
        "web/src/b.ts": "import a from './spec/a'\nimport './test/util'\nimport '../spec/aSpec'\n",
        "web/package.json": "{}",
        "tests/test_lib.py": "import lib.testing\n",
    }
    paths = products + unsure + sure
    repo = GitProject(tmp_path, importers | dict.fromkeys(paths, "")).branch("work")
    repo.write_all(dict.fromkeys(paths, "\n")).write("lib/a.py", "import lib.testing\n")
    params = {"checks": {"a": "python -m tools.suite", "b": "cd web && sh t.sh"}}
    found = policy_engine.load("pack:integrity").query("[yardstick, sure_yardstick]", root=repo.root, params=params)
    assert list(map(set, found)) == [{*unsure, *sure}, set(sure)]


@pytest.mark.parametrize(
    ("expected", "codes"), [("[0.1, 0.2]) == 0.3", set()), ("[4]) == 4", {"new-tests-pass-anyway"})]
)
def test_a_reverse_run_shows_whether_a_new_test_needs_the_change(tmp_path, expected, codes):
    shop = shop_with(tmp_path).write("cart.py", CART.replace("sum(prices)", "round(sum(prices), 2)"))
    shop.write("tests/test_new.py", f"{HEADER}def test_new():\n    assert total({expected}\n")
    assert proved(shop, "--param", "change.integrity.reverse_run=true")[0] == codes


FINDER = """import sys, importlib.util
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "till" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("by_finder", [False, True])
def test_a_copy_has_the_ignored_dependencies_and_never_the_editable_original(tmp_path, by_finder):
    script = "import dependency, till\nopen('key.local').close()\nassert till.OPEN\n"
    files = {"src/till.py": "OPEN = False\n", "check.py": "import dependency, till\nopen('key.local').close()\n"}
    shop = shop_with(tmp_path, files, check=".venv/bin/python check.py").write("key.local", "")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
    packages = next(shop.root.glob(".venv/lib/*/site-packages"))
    (packages / "dependency.py").touch()
    (packages / "finder.py").write_text(FINDER.format(str(shop.root / "src/till.py")))
    (packages / "editable.pth").write_text("import finder\n" if by_finder else f"{shop.root}/src\n")
    shop.write("src/till.py", "OPEN = True\n").write("check.py", script)
    assert exit_codes(shop, ".venv/bin/python check.py", "src/till.py", "check.py") == [1, 0]


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_linked_workspace_leads_into_the_copy(tmp_path):
    files = {"packages/till/index.js": "module.exports = false\n", ".gitignore": "node_modules\n"}
    files["check.js"] = "require('dependency'); require('@shop/till')\n"
    shop = shop_with(tmp_path, files, check="node check.js").write("node_modules/dependency/index.js", "")
    os.mkdir(shop.root / "node_modules/@shop")
    os.symlink("../../packages/till", shop.root / "node_modules/@shop/till")
    shop.write("packages/till/index.js", "module.exports = true\n")
    shop.write("check.js", "require('dependency'); require('assert')(require('@shop/till'))\n")
    assert exit_codes(shop, "node check.js", "packages/till/index.js", "check.js") == [1, 0]


@pytest.mark.parametrize("place", ["../second", "second.local"])
def test_a_worktree_is_tested_on_its_own_source_whichever_one_is_installed(tmp_path, monkeypatch, place):
    shop = shop_with(tmp_path, {"src/till.py": "OPEN = True\n"})
    shop.git("worktree", "add", "--detach", place)
    second = Clone((shop.root / place).resolve(), shop.keys).write("src/till.py", "OPEN = False\n")
    for installed in (shop, second):
        monkeypatch.setenv("PYTHONPATH", str(installed.root / "src"))
        command = (sys.executable, "-c", "import till; assert till.OPEN")
        assert [each.record(*command).status for each in (shop, second)] == [0, 1]


def test_a_dependency_finds_the_copys_workspace_too(tmp_path):
    files = {"packages/till/open": "no\n", ".gitignore": "node_modules\n"}
    command = "grep -q yes node_modules/dependency/../till/open"
    shop = shop_with(tmp_path, files).write("node_modules/dependency/index.js", "")
    shop.symlink("node_modules/till", "../packages/till").write("packages/till/open", "yes\n")
    assert exit_codes(shop, command, "packages/till/open", "cart.py") == [1, 0]


def test_nothing_that_a_check_does_in_the_copy_reaches_the_work_tree(tmp_path, monkeypatch):
    script = "set -e\ntest -s large.local/big\ninstall\nrm large.local/big\n"
    script += "for each in $VIRTUAL_ENV node_modules/a large.local; do echo 1 >> $each/old; touch $each/new; done\n"
    shop = shop_with(tmp_path, {"spoil.sh": script, ".gitignore": FILES[".gitignore"] + "node_modules/\n"})
    folders = (".venv", "node_modules/a", "large.local")
    shop.write_all({f"{each}/old": "" for each in folders}).write(".venv/pyvenv.cfg", "")
    os.truncate(shop.write("large.local/big", "").root / "large.local/big", untracked.MOST_COPIED_BYTES + 1)
    shop.write(".venv/bin/install", f"#!/bin/sh\ntouch {shop.root}/.venv/new\n").write("cart.py", BROKEN)
    (shop.root / ".venv/bin/install").chmod(0o755)
    monkeypatch.setenv("PATH", f"{shop.root}/.venv/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", f"{shop.root}/.venv")
    assert exit_codes(shop, "sh spoil.sh", "cart.py") == [0]
    assert [(shop.root / each / "old").read_text() for each in folders] == [""] * 3
    assert (list(shop.root.glob("**/new")), (shop.root / "large.local/big").exists()) == ([], True)


def test_a_copy_has_the_tags_and_the_submodules_commit_that_its_tree_names(tmp_path):
    shop = shop_with(tmp_path)
    cases = GitProject(shop.root / "tests/cases", {"a": "old\n"})
    shop.commit().git("branch", "--force", "main"), shop.git("tag", "v1")
    cases.write("a", "new\n").commit()
    assert exit_codes(shop, "git describe --tags && grep old tests/cases/a", "tests/cases", "cart.py") == [0, 1]


def exit_codes(shop, command, *undone):
    """Run a command once for each path, on the change without that path."""
    codes = []
    for path in undone:
        policy = f"""language 1
            artifact tree from git_tree("main", without=["{path}"])
            rule r {{ check false wants run("copy", "{command}", tree) }}
            gate merge {{ r }}"""
        (shop.root.parent / "copy.policy").write_text(policy)
        shop.cli("run", "--policy", shop.root.parent / "copy.policy")
        codes.append(shop.records()[-1]["exit_code"])
    return codes
