import json

import pytest
from collected import collect, failures, needs, outcomes

pytestmark = needs("node", "npm")

BODY = """
describe("group", () => {
  it("passes", () => {});
  it("passes", () => {});
  it("fails", () => { throw new Error("the cause"); });
  it.skip("skips", () => {});
});
"""
HEADS = {"node": 'const { describe, it } = require("node:test");'}
COMMANDS = {"jest": "jest", "vitest": "vitest run --globals", "mocha": "mocha", "node": "node --test"}
RUNNERS = [pytest.param(runner, marks=needs(runner)) for runner in COMMANDS]


def npm_test(root, runner, body, options=""):
    package = json.dumps({"scripts": {"test": f"{COMMANDS[runner]} {options} || true"}})
    return collect(root, "npm test", {"package.json": package, "test/a.test.js": HEADS.get(runner, "") + body})


@pytest.mark.parametrize(
    ("runner", "options"),
    [
        pytest.param("jest", "--watchAll --reporters=default", marks=needs("jest")),
        pytest.param("vitest", "--reporter=dot", marks=needs("vitest")),
        pytest.param("mocha", "--reporter dot --parallel --jobs 2 --no-warnings", marks=needs("mocha")),
        ("node", "--test-reporter=dot"),
    ],
)
def test_each_outcome(tmp_path, capfd, runner, options):
    results = npm_test(tmp_path, runner, BODY, options)
    assert results.runner == runner
    assert outcomes(results) == {
        "test/a.test.js::group > passes": "passed",
        "test/a.test.js::group > passes #2": "passed",
        "test/a.test.js::group > fails": "failed",
        "test/a.test.js::group > skips": "skipped",
    }
    assert results.tests[0].name == "fails" and "the cause" in results.tests[0].message
    assert runner == "node" or "the cause" in "".join(capfd.readouterr())


@needs("vitest")
def test_vitest_keeps_the_projects_reporters_and_does_not_watch(tmp_path):
    settings = 'export default { test: { watch: true, reporters: [["junit", { outputFile: "out.xml" }]] } };'
    files = {"vitest.config.mjs": settings, "a.test.js": 'it("a", () => {});'}
    assert outcomes(collect(tmp_path, "vitest --globals", files, exits=0)) == {"a.test.js::a": "passed"}
    assert "<testcase" in (tmp_path / "out.xml").read_text()


@pytest.mark.parametrize("runner", RUNNERS)
def test_an_early_exit_is_a_failure(tmp_path, runner):
    failed = failures(npm_test(tmp_path, runner, 'it("a", () => {}); it("b", () => { process.exit(0); });'))
    assert failed and all("ended before" in message or "process.exit" in message for message in failed.values())


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_file_that_does_not_load_is_a_failure(tmp_path, runner):
    assert "the cause" in "".join(failures(npm_test(tmp_path, runner, 'throw new Error("the cause");')).values())


@pytest.mark.parametrize(
    ("runner", "options"),
    [
        pytest.param("jest", "--passWithNoTests absent", marks=needs("jest")),
        pytest.param("mocha", "", marks=needs("mocha")),
        ("node", ""),
    ],
)
def test_no_tests(tmp_path, runner, options):
    assert npm_test(tmp_path, runner, "process.exit(0);", options) == (runner, [])


def test_node_with_todo_subtests_a_plain_script_and_a_run_inside_a_test(tmp_path):
    files = {
        "a.test.js": """const { test } = require("node:test");
            test("todo", { todo: true }, () => { throw new Error(); });
            test("outer", (t) => t.test("inner", () => {
              const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
              require("child_process").spawnSync("node", ["--test", "broken.js"], { env });
            }));""",
        "b.test.js": 'require("assert").ok(true);',
        "broken.js": "throw new Error();",
    }
    assert outcomes(collect(tmp_path, "node --test", files, exits=0)) == {
        "a.test.js::outer": "passed",
        "a.test.js::outer > inner": "passed",
        "a.test.js::todo": "skipped",
        "b.test.js": "passed",
    }


def test_a_script_that_replaces_node_options(tmp_path):
    package = json.dumps({"scripts": {"test": "NODE_OPTIONS=--no-deprecation node --test"}})
    test = 'require("node:test")("a", () => require("assert").ok(process.noDeprecation));'
    results = collect(tmp_path, "npm test", {"package.json": package, "a.test.js": test})
    assert outcomes(results) == {"a.test.js::a": "passed"}


@needs("mocha")
def test_mocha_has_finished_once_the_tests_that_it_chose_have(tmp_path):
    body = 'it.only("a", () => {}); it("b", () => {}); after(() => process.exit(0));'
    assert outcomes(npm_test(tmp_path, "mocha", body)) == {"test/a.test.js::a": "passed"}
