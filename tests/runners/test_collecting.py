import json

import pytest
from collected import collect, failures, outcomes, read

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


def test_named_reports_count_only_if_this_run_wrote_them(tmp_path):
    files = {"source": REPORT, "out/old.xml": REPORT.replace('"c"', '"old"')}
    for _ in range(2):
        results = collect(tmp_path, "cp -p source out/new.xml", files, junit=["**/*.xml"])
        assert results == ("junit", [("c::a[1]", "a", "passed", None), ("s::b", "b", "failed", "why")])
    assert collect(tmp_path, "true", junit=["**/*.xml"]) == ("junit", [])


def test_a_report_that_is_cut_short_is_a_failure(tmp_path):
    results = collect(tmp_path, "cp source r.xml", {"source": REPORT[:-5]}, junit=["r.xml"])
    assert "ends too early" in failures(results)["r.xml"]
