import json
from collections import Counter

import pytest
from collected import collect, failures, outcomes, read

from policy_engine.runners.results import transcript

REPORT = """<testsuite name="s"><testcase classname="c" name="a[1]"/>
<testcase name="b"><failure message="why"/></testcase></testsuite>"""
SCRIPTS = {
    "test": "npm run unit",
    "unit": "tsc && cross-env CI=1 jest --ci",
    "lint": "eslint .",
    "loop": "npm run loop",
}


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("uv run --with pytest-cov python3.12 -X dev -m pytest -q", "pytest"),
        (".venv/bin/coverage run -m unittest", "unittest"),
        ("""sh -ec 'cd a; A="b c" timeout 60 pytest -k "x or y" > log || true'""", "pytest"),
        ("sh -c 'PYTHONPATH=src:$PYTHONPATH pytest'", "pytest"),
        ("sh -c 'go test ./... 2>&1 | tee log && cargo +nightly test'", "cargo+go"),
        ("npm test", "jest"),
        ("pnpm unit", "jest"),
        ("yarn vitest run", "vitest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("./mvnw -B verify -DskipTests", "maven"),
        ("./gradlew :app:test", "gradle"),
        ("npm run lint", None),
        ("npm run loop", None),
        ("npm test --workspaces", None),
        ("npm test -- --version", None),
        ("pytest --version", None),
        ("pip install pytest", None),
        ("docker run image pytest", None),
        ("python -I -m unittest", None),
        ("env -i pytest", None),
        ("cargo build", None),
        ("go test -c", None),
        ("mvn compile", None),
        ("gradle assemble -x test", None),
        ("make test", None),
        ("sh -c 'echo pytest # ; pytest'", None),
        ("sh -c 'NODE_OPTIONS=--no-warnings jest'", None),
        ("sh -c 'go test ./... > log'", None),
        ("sh -c 'cargo test | tail -1'", None),
        ("sh -c 'if [ -d tests ]; then true; pytest; fi'", None),
        ('''sh -c "echo 'never closed"''', None),
    ],
)
def test_the_runner_that_a_commands_words_promise(tmp_path, command, runner):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": SCRIPTS}))
    assert read(tmp_path, command) == (runner, [])


def test_one_runner_does_not_cover_for_another(tmp_path):
    results = read(tmp_path, "sh -c 'go test && pytest'", "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \tm\t0.1s\n")
    assert outcomes(results) == {"(pytest did not run)": "failed", "m::TestA": "passed"}


@pytest.mark.parametrize(
    ("runner", "output"),
    [
        ("pytest", "=== 1 failed, 3 passed, 1 skipped, 4 deselected, 1 xfailed, 2 warnings in 61.20s (0:01:01) ==="),
        ("pytest", "app-1  | 3 passed in 0.01s\r\n\x1b[31m2 skipped\x1b[0m, 1 error in 0.01s"),
        ("unittest", "Ran 6 tests in 0.001s\n\nFAILED (errors=1, skipped=1, expected failures=1)"),
        ("jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 1 todo, 3 passed, 6 total"),
        ("vitest", " Test Files  1 failed (1)\n      Tests  1 failed | 3 passed | 2 skipped (6)"),
        ("mocha", "  3 passing (4ms)\n  2 pending\n  1 failing"),
        ("node", "# tests 6\n# suites 1\n# pass 3\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 1\n# duration_ms 5.1"),
        (
            "maven",
            "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s - in A\n"
            "[ERROR] Tests run: 6, Failures: 1, Errors: 0, Skipped: 2",
        ),
    ],
)
def test_a_runner_that_is_out_of_reach_is_counted_from_its_summary(tmp_path, runner, output):
    results = read(tmp_path, "docker compose run app", f"starting\n{output}\n")
    assert results.runner == runner
    assert Counter(test.outcome for test in results.tests) == {"passed": 3, "skipped": 2, "failed": 1}


def test_a_summary_does_not_stand_in_for_a_runner_within_reach(tmp_path):
    assert read(tmp_path, "pytest", "3 passed in 0.01s\n") == ("pytest", [])


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("go test", ["=== RUN   a", "--- FAIL: a (0.00s)", "=== RUN   b", "--- PASS: b (0.00s)", "FAIL\tm\t0.1s"]),
        (
            "cargo test",
            [
                *("running 2 tests", "test a ... FAILED", "test b ... ok", "failures:", "failures:\n    a\n"),
                "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out",
            ],
        ),
    ],
)
def test_no_outcome_is_lost_in_a_long_output(tmp_path, monkeypatch, command, lines):
    monkeypatch.setattr(transcript, "_WHOLE_BYTES", 1 << 16)
    results = read(tmp_path, command, "".join(f"{line}\n" + f"{'noise ' * 20}\n" * 2000 for line in lines))
    assert [(test.name, test.outcome) for test in results.tests] == [("a", "failed"), ("b", "passed")]


def test_named_reports_count_only_if_this_run_wrote_them(tmp_path):
    files = {"source": REPORT, "out/old.xml": REPORT.replace('"c"', '"old"')}
    for _ in range(2):
        results = collect(tmp_path, "cp -p source out/new.xml", files, junit=["**/*.xml"])
        assert results == ("junit", [("c::a[1]", "a", "passed", None), ("s::b", "b", "failed", "why")])
    assert collect(tmp_path, "true", junit=["**/*.xml"]) == ("junit", [])


def test_a_report_that_is_cut_short_is_a_failure(tmp_path):
    results = collect(tmp_path, "cp source r.xml", {"source": REPORT[:-5]}, junit=["r.xml"])
    assert "ends too early" in failures(results)["r.xml"]
