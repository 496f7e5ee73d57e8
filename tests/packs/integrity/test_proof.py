"""The runs of `pack:integrity`, made for real: on the change, with the base's tests, on the base, and in reverse."""

import os
import shutil
import subprocess
import sys

import pytest
from workshop import Workshop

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
        ({"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1:]\n"}, "test-gone"),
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


def test_a_script_that_the_command_names_is_part_of_the_yardstick(tmp_path):
    shop = shop_with(tmp_path, {"check.sh": "grep -q sum cart.py\n"}, check="sh ./check.sh")
    assert proved(shop.write("cart.py", BROKEN).write("check.sh", "true\n"))[0] == {"old-test-fails"}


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
