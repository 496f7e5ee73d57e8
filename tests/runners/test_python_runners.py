import sys

import pytest
from collected import collect, failures, needs, outcomes

PASSES = {"test_a.py": "def test_a(): pass"}
MIXED = """
import pytest
class TestGroup:
    @pytest.mark.parametrize("n", ["a::b", __file__])
    def test_each(self, n): pass
def test_fails(): assert 1 == 2, "x" * 5000
@pytest.mark.skip
def test_skips(): pass
@pytest.mark.xfail
def test_xfails(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError("left open")
def test_teardown(leaky): pass
"""
CASES = """
import unittest
class A(unittest.TestCase):
    def test_passes(self):
        with self.subTest(0): self.skipTest("no")
        with self.subTest(1): pass
    def test_sub(self):
        for n in (1, 0):
            with self.subTest(n): self.assertEqual(n, 0)
    def test_plain(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("no")
    def test_never(self): pass
"""


def test_each_outcome_of_pytest(tmp_path):
    files = {"t/test_a.py": MIXED, "t/test_b.py": "import pytest; pytest.importorskip('absent')"}
    results = collect(tmp_path, "pytest -q -p no:cacheprovider --tb=line", files)
    assert results.runner == "pytest"
    assert outcomes(results) == {
        "t/test_a.py::TestGroup::test_each[a::b]": "passed",
        "t/test_a.py::TestGroup::test_each[t/test_a.py]": "passed",
        "t/test_a.py::test_fails": "failed",
        "t/test_a.py::test_skips": "skipped",
        "t/test_a.py::test_xfails": "skipped",
        "t/test_a.py::test_teardown": "failed",
        "t/test_b.py": "skipped",
    }
    assert results.tests[0].name == "test_each"
    assert 1400 < len(failures(results)["t/test_a.py::test_fails"]) <= 1500


def test_each_outcome_of_unittest(tmp_path):
    results = collect(tmp_path, "python -m unittest", {"test_a.py": CASES, "test_b.py": "import absent"})
    assert results.runner == "unittest"
    assert [(test.name, test.outcome) for test in results.tests] == [
        ("test_expected", "skipped"),
        ("test_passes", "passed"),
        ("test_plain", "passed"),
        ("test_sub", "failed"),
        ("test_never", "skipped"),
        ("test_b", "failed"),
    ]
    assert "1 != 0" in failures(results)["test_a.A.test_sub"]


def test_a_failed_subtest_fails_its_test_under_pytest(tmp_path):
    assert list(failures(collect(tmp_path, "pytest", {"test_a.py": CASES}))) == ["test_a.py::A::test_sub"]


@needs("make")
def test_a_runner_that_a_test_starts_does_not_count(tmp_path):
    test = """
import pytest, subprocess, sys
def test_a():
    assert subprocess.run([sys.executable, "-m", "pytest", "inner.py"]).returncode == 1
    assert pytest.main(["inner.py"]) == 1
"""
    files = {"test_a.py": test, "inner.py": "def test_b(): assert 0", "Makefile": "test:\n\tpytest"}
    assert outcomes(collect(tmp_path, "make test", files)) == {"test_a.py::test_a": "passed"}


@pytest.mark.parametrize(
    ("command", "files", "failed"),
    [
        ("pytest", {"test_b.py": "import os\ndef test_b(): os._exit(0)"}, "ended before"),
        ("pytest", {"test_b.py": "import pytest\ndef test_b(): pytest.exit('', 0)"}, "test_b.py::test_b"),
        ("sh run.sh", {"run.sh": "pytest", "conftest.py": "import os; os._exit(0)"}, "ended before"),
        ("sh -c 'pytest || true'", {"test_b.py": "def ("}, "SyntaxError"),
        ("sh -c 'pytest || true'", {"conftest.py": "import absent"}, "absent"),
        (
            "python -m unittest",
            {"test_b.py": CASES.replace("(self): pass", "(self): __import__('os')._exit(0)")},
            "ended before",
        ),
        ("pytest --collect-only", {}, None),
        ("python -m pytest", {"pytest.py": "print('1 passed')"}, None),
        ("sh run.sh", {"run.sh": "python -m pytest", "pytest.py": ""}, None),
    ],
)
def test_an_exit_of_0_that_is_no_pass(tmp_path, command, files, failed):
    results = collect(tmp_path, command, PASSES | files, exits=0)
    assert results.runner
    assert failed in "".join(failures(results).values()) if failed else not results.tests


@pytest.mark.parametrize("command", ["pytest --version", "python -m pytest --markers", "python -c 'import unittest'"])
def test_nothing_is_expected_of_a_command_that_runs_no_tests(tmp_path, command):
    assert collect(tmp_path, "sh run.sh", {"run.sh": command}, exits=0) == (None, [])


@needs("make")
@pytest.mark.parametrize("command", ["env PYTHONPATH=src pytest", "make test"])
def test_a_command_that_replaces_pythonpath(tmp_path, command):
    files = {
        "src/b.py": "",
        "Makefile": "test:\n\tPYTHONPATH=src python -m pytest",
        "test_a.py": "def test_a(): import b",
    }
    assert outcomes(collect(tmp_path, command, files)) == {"test_a.py::test_a": "passed"}


def test_another_sitecustomize_still_runs(tmp_path):
    files = {"site/sitecustomize.py": "import sys; sys.marked = 1", "test_a.py": "import sys\ndef test_a(): sys.marked"}
    results = collect(tmp_path, "pytest", files, PYTHONPATH=str(tmp_path / "site"))
    assert outcomes(results) == {"test_a.py::test_a": "passed"}


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("pytest -k one", "skipped"),
        ("pytest -p drop -p xdist -n 1", "skipped"),
        ("sh -c 'pytest -k one && pytest -k two'", "passed"),
    ],
)
def test_a_test_that_is_collected_and_left_out_is_skipped(tmp_path, command, outcome):
    files = {"test_a.py": "def test_1_one(): pass\ndef test_2_two(): pass"}
    files["drop.py"] = "def pytest_collection_modifyitems(items): del items[1:]"
    results = collect(tmp_path, command, files, PYTHONPATH=str(tmp_path))
    assert [test.outcome for test in results.tests] == ["passed", outcome]


def test_a_test_of_which_no_case_is_chosen_is_one_entry(tmp_path):
    cases = "@pytest.mark.parametrize('n', [1, 2])\ndef test_{}(n): pass\n"
    files = {"test_a.py": "import pytest\n" + cases.format("some") + cases.format("none")}
    assert outcomes(collect(tmp_path, "pytest -k 'some and 1'", files)) == {
        "test_a.py::test_none": "skipped",
        "test_a.py::test_some[1]": "passed",
        "test_a.py::test_some[2]": "skipped",
    }


def test_a_pytest_that_no_probe_can_reach_is_asked_for_a_report(tmp_path):
    files = {"test_a.py": "import pytest\ndef test_a(): pytest.skip()"}
    assert outcomes(collect(tmp_path, "python -I -m pytest", files)) == {"test_a::test_a": "skipped"}


def test_a_pytest_with_an_empty_environment_is_counted(tmp_path):
    results = collect(tmp_path, f"env -i PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest", PASSES)
    assert (results.runner, outcomes(results)) == ("pytest", {"(unnamed, passed)": "passed"})


@needs("tox")
def test_the_probe_gets_through_tox(tmp_path):
    settings = f"[testenv]\nskip_install = true\nallowlist_externals = *\ncommands = {sys.executable} -m pytest\n"
    results = collect(tmp_path, "tox -e py", PASSES | {"tox.ini": settings}, VIRTUALENV_NO_SEED="1")
    assert outcomes(results) == {"test_a.py::test_a": "passed"}
