"""The fixtures are what pytest 9.2, node 20, ruff 0.17 and coverage.py 7.18 wrote, less paths, hosts and rule texts."""

import json
import re

import pytest
from support import REPOSITORY, findings, judge, run, write

from policy_engine.model.errors import Breakdown, EvaluationError, InputInvalid
from policy_engine.model.limits import STEPS, step_budget
from policy_engine.project.files import FakeProject, Project
from policy_engine.readers.reports.coverage import coverage, line_hits
from policy_engine.readers.reports.junit import junit
from policy_engine.readers.reports.paths import SourcePaths
from policy_engine.readers.reports.sarif import sarif

REAL = {path.name: path.read_text() for path in (REPOSITORY / "fixtures/tool-reports").iterdir()}
READERS = {"pytest.xml": junit, "node.xml": junit, "ruff.sarif": sarif, "coverage-py.xml": coverage}
CASE = '<testcase name="a"/>'


def read(reader, *texts, **options):
    return reader(FakeProject({f"out/{index}": text for index, text in enumerate(texts)}), "out/*", **options)


def refusal(reader, *texts, **options):
    with pytest.raises(EvaluationError) as raised:
        read(reader, *texts, **options)
    return type(raised.value), str(raised.value)


def column(records, *names):
    return [record[names[0]] if len(names) == 1 else tuple(record[name] for name in names) for record in records]


def suite(inside, attributes=""):
    return f'<testsuite name="s" {attributes}>{inside}</testsuite>'


def log(*results, **more):
    return json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": results, **more}]})


def at(**artifact):
    return {"locations": [{"physicalLocation": {"artifactLocation": artifact}}]}


def cobertura(lines, sources=(), prolog="", attributes="", name="a.py"):
    folders = "".join(f"<source>{each}</source>" for each in sources)
    classes = f'<classes><class filename="{name}"><lines>{lines}</lines></class></classes>'
    return f"{prolog}<coverage {attributes}><sources>{folders}</sources><packages>{classes}</packages></coverage>"


def test_pytest():
    tests = read(junit, REAL["pytest.xml"])
    assert column(tests, "status") == ["passed", *["failed"] * 5, "skipped", "skipped"]
    assert tests[6] == {
        "suite": "pytest",
        "classname": "tests.test_cart",
        "name": "test_later",
        "status": "skipped",
        "message": "not yet",
        "seconds": 0.0,
    }
    assert column(read(junit, REAL["pytest-subtests.xml"]), "status") == ["passed", "failed"]


def test_node():
    assert column(read(junit, REAL["node.xml"]), "suite", "name", "status") == [
        ("", "adds", "passed"),
        ("cart", "is empty", "passed"),
        ("cart", "breaks", "failed"),
        ("cart", "later", "skipped"),
        ("cart", "some day", "skipped"),
        ("nested", "works", "passed"),
    ]


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        (REAL["pytest-collection.xml"], ["failed"]),
        (REAL["node-syntax-error.xml"], ["failed"]),
        (suite(f"<error>no database</error>{CASE}", 'tests="2" errors="1"'), ["failed", "passed"]),
        (suite('<testcase name="a"><skipped/><error/></testcase>'), ["failed"]),
        (suite('<testcase name="a"><flakyFailure/></testcase>', 'tests="2" failures="1"'), ["passed"]),
        (suite('<testcase name="a"><rerunError/></testcase>'), ["failed"]),
        (suite('<testcase name="a"><x:failure xmlns:x="x"/></testcase>'), ["failed"]),
        (
            suite(CASE + '<testcase name="b" status="notrun" result="suppressed"/>', 'skipped="1"'),
            ["passed", "skipped"],
        ),
        (suite('<testcase name="a" status="run" result="interrupted"/>', 'failures="1"'), ["failed"]),
    ],
)
def test_every_way_of_failing_is_failed(text, statuses):
    assert column(read(junit, text), "status") == statuses


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        (REAL["pytest-empty.xml"], EvaluationError, "`out/1` has no tests"),
        (REAL["node-empty.xml"], EvaluationError, "has no tests"),
        (REAL["node-empty-suite.xml"], EvaluationError, "has no tests"),
        (REAL["pytest-interrupted.xml"], EvaluationError, "did not finish"),
        (REAL["node-parent.xml"], InputInvalid, "no case shows"),
        (suite(CASE, 'failures="1"'), InputInvalid, "counts 1 failure but shows 0"),
        (f'<testsuites errors="2">{suite(CASE)}</testsuites>', InputInvalid, "counts 2 failures"),
        (suite(CASE, 'tests="3"'), InputInvalid, "counts 3 tests but shows 1"),
        (suite(CASE, 'skipped="1"'), InputInvalid, "counts 1 skipped test"),
        (suite(CASE, 'failures="-1"'), InputInvalid, "whole number"),
        (REAL["coverage-py.xml"], InputInvalid, "not `coverage`"),
        ("", InputInvalid, "ends too early"),
        (suite(CASE) * 2, InputInvalid, "junk after"),
        ("<testsuite>" * 10_000, Breakdown, "nested deeper"),
    ],
)
def test_one_bad_report_among_good_ones_spoils_them(text, kind, words):
    found, message = refusal(junit, suite(CASE), text, suite(CASE))
    assert (found, words in message) == (kind, True), message


def test_some_test_must_have_run():
    skipped = suite('<testcase name="a"><skipped/></testcase>')
    assert refusal(junit, skipped, skipped) == (EvaluationError, "every test in `out/*` was skipped; run at least one")
    assert column(read(junit, skipped, suite(CASE)), "status") == ["skipped", "passed"]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE testsuite [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>',
        '<!DOCTYPE testsuite [<!ENTITY b SYSTEM "secret.txt">]>',
        '<!DOCTYPE testsuite SYSTEM "a.dtd" [<!ENTITY % p SYSTEM "b.dtd">%p;]>',
        '<!DOCTYPE testsuite [<!ATTLIST testcase name CDATA "a">]>',
        '<!-- <!DOCTYPE a> --><!DOCTYPE testsuite SYSTEM "a.dtd">',
        '<!DOCTYPE testsuite SYSTEM "a.dtd">',
    ],
)
def test_entities_are_refused(doctype):
    kind, message = refusal(junit, doctype + suite('<testcase name="&b;"/>'))
    assert kind is InputInvalid
    assert "declare nothing" in message or "undefined entity" in message


def test_a_doctype_in_a_message_is_only_text():
    case = '<testcase name="a"><failure><![CDATA[got <!DOCTYPE html>]]></failure></testcase>'
    assert column(read(junit, suite(case)), "message") == ["got <!DOCTYPE html>"]


@pytest.mark.parametrize("name", READERS)
def test_a_report_that_is_cut_short_is_invalid(name):
    for length in range(1, len(REAL[name].rstrip()), 37):
        assert refusal(READERS[name], REAL[name][:length])[0] is InputInvalid


@pytest.mark.parametrize("name", [*READERS, "node.info"])
def test_a_report_saved_on_windows_reads_the_same(name):
    reader, text = READERS.get(name, coverage), REAL[name]
    options = {} if reader is junit else {"root": "/project"}
    assert read(reader, "\ufeff" + text.rstrip().replace("\n", "\r\n"), **options) == read(reader, text, **options)


def test_ruff(tmp_path):
    write(tmp_path, {"ruff.sarif": REAL["ruff.sarif"].replace("file:///project", tmp_path.resolve().as_uri())})
    results = sarif(Project(tmp_path), "*.sarif")
    assert results == read(sarif, REAL["ruff.sarif"], root="/project/")
    assert results[1] == {
        "tool": "ruff",
        "rule": "F821",
        "level": "error",
        "message": "Undefined name `undefined`",
        "path": "src/café menu.py",
        "line": 5,
        "suppressed": False,
    }
    assert read(sarif, REAL["ruff-clean.sarif"]) == []


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ('{"version": "2.1.0", "runs": []}', EvaluationError, "no runs"),
        ('{"version": "2.1.0", "runs": null}', EvaluationError, "no runs"),
        (log(results=None), EvaluationError, "no `results`"),
        (log(invocations=[{"executionSuccessful": False}]), EvaluationError, "did not succeed"),
        (log(invocations=[{}]), EvaluationError, "did not succeed"),
        (
            log(invocations=[{"executionSuccessful": True, "toolExecutionNotifications": [{"level": "error"}]}]),
            EvaluationError,
            "could not analyse everything",
        ),
        (log(externalPropertyFileReferences={"results": [{}]}), EvaluationError, "other files"),
        (REAL["ruff.sarif"], EvaluationError, "pass `root=`"),
        (log(invocations=[{"executionSuccessful": "false"}]), InputInvalid, "true or false"),
        (log({"level": "Error"}), InputInvalid, "not `Error`"),
        (log({"ruleIndex": 0}), InputInvalid, "points at nothing"),
        (log(None), InputInvalid, "`/runs/0/results/0` must be a mapping"),
        (log(tool={}), InputInvalid, "no `tool.driver.name`"),
        (log(at(uri="a", uriBaseId="A"), originalUriBaseIds={"A": {"uriBaseId": "A"}}), InputInvalid, "by itself"),
        ('{"version": "1.0.0", "runs": []}', InputInvalid, "2.1.0"),
        ("[]", InputInvalid, "must be a mapping"),
    ],
)
def test_a_log_that_proves_nothing_is_no_clean_one(text, kind, words):
    found, message = refusal(sarif, log(), text)
    assert (found, words in message) == (kind, True), message


def test_levels_and_messages_come_from_rules():
    grave = {"id": "A", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{{{0}}} is bad"}}}
    tool = {"driver": {"name": "t", "rules": [grave, {"id": "B"}]}, "extensions": [{"rules": [grave | {"id": "C"}]}]}
    override = {"descriptor": {"index": 1}, "configuration": {"level": "error"}}
    text = log(
        {"ruleId": "A", "message": {"id": "m", "arguments": ["x"]}},
        {"ruleIndex": 0},
        {"ruleId": "A/case"},
        {"rule": {"index": 0, "toolComponent": {"index": 0}}},
        {"ruleId": "C", "kind": "review"},
        {"ruleId": "B"},
        {"ruleId": "A", "level": "note"},
        {"ruleId": "A", "kind": "informational"},
        {"ruleId": "D"},
        {"ruleId": "A", "kind": "pass"},
        {"ruleId": "A", "baselineState": "absent"},
        tool=tool,
        invocations=[{"executionSuccessful": True, "ruleConfigurationOverrides": [override]}],
    )
    results = read(sarif, text)
    assert column(results, "rule") == ["A", "A", "A/case", "C", "C", "B", "A", "A", "D"]
    assert column(results, "level") == [*["error"] * 6, "note", "none", "warning"]
    assert results[0]["message"] == "{x} is bad"


def test_a_suppressed_result_is_kept_and_marked():
    states = [[], [{}], [{"status": "accepted"}], [{"status": "underReview"}], [{}, {"status": "rejected"}]]
    results = read(sarif, log(*({"suppressions": each} for each in states)))
    assert column(results, "suppressed") == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("artifact", "root", "path"),
    [
        ({"uri": "./src/a%20b.py"}, None, "src/a b.py"),
        ({"uri": "src\\a.py", "uriBaseId": "%SRCROOT%"}, None, "src/a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "/project", "src/a.py"),
        ({"index": 0}, None, "listed.py"),
        ({"uri": "file://localhost/project/a.py"}, "/project", "a.py"),
        ({"uri": "file:/project/a.py"}, "/project", "a.py"),
        ({"uri": "file:///c%3A/work/a.py"}, "C:\\work", "a.py"),
        ({"uri": "file:///project-two/a.py"}, "/project", "/project-two/a.py"),
        ({"uri": "file:///project/%2E%2E/a.py"}, "/project", "/a.py"),
        ({}, None, None),
    ],
)
def test_uris_become_the_projects_paths(artifact, root, path):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///project/"}}
    text = log(at(**artifact), at(uri="b.py"), originalUriBaseIds=bases, artifacts=[{"location": {"uri": "listed.py"}}])
    assert read(sarif, text, root=root)[0]["path"] == path


def test_both_formats_of_coverage_py_agree_and_count_once():
    lcov, xml = REAL["coverage-py.info"], REAL["coverage-py.xml"]
    sources = read(coverage, lcov)
    assert sources == read(coverage, xml, root="/project") == read(coverage, lcov, xml, root="/project")
    assert [tuple(source.values()) for source in sources] == [
        ("src/__init__.py", 0, 0, 100.0, [], 0, 0),
        ("src/café menu.py", 3, 0, 0.0, [1, 4, 5], 0, 0),
        ("src/cart.py", 5, 4, 80.0, [4], 2, 1),
    ]


def test_the_lcov_of_node():
    assert column(read(coverage, REAL["node.info"]), "path", "lines", "missed", "branches", "branches_covered") == [
        ("js/cart.mjs", 6, [3, 4], 4, 3),
        ("js/cart.test.mjs", 11, [], 8, 8),
    ]


def test_a_line_is_covered_if_any_report_ran_it():
    lcov = "SF:./a.py\nDA:1,1\nDA:2,0\nDA:3,0\nBRDA:1,0,0,-\nBRDA:1,0,f(a, b),10\nend_of_record\n"
    doctype = "<?xml version=\"1.0\"?>\n<!DOCTYPE coverage\n  SYSTEM 'coverage-04.dtd'>\n"
    xml = cobertura('<line number="1" hits="0"/><line number="2" hits="7"/>', prolog=doctype)
    assert column(read(coverage, lcov, xml), "lines", "missed", "branches", "branches_covered") == [(3, [3], 2, 1)]


def test_totals_can_lower_coverage_but_not_raise_it():
    record = "SF:a.py\nDA:1,1\nDA:2,0\nLF:{}\nLH:{}\nend_of_record"
    assert column(read(coverage, record.format(2, 2)), "percent") == [50]
    assert column(read(coverage, record.format(4, 1)), "percent") == [25]


def test_a_class_is_sought_in_the_source_folders():
    files = {"out.xml": cobertura('<line number="1" hits="1"/>', ["/usr/lib", "lib", "src"]), "src/a.py": ""}
    assert column(coverage(FakeProject(files), "out.xml"), "path") == ["src/a.py"]
    with pytest.raises(EvaluationError, match="is in 2 of the source folders"):
        coverage(FakeProject(files | {"lib/a.py": ""}), "out.xml")


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("", EvaluationError, "measures no lines"),
        ("TN:\nSF:a.py\nLF:0\nLH:0\nend_of_record\n", EvaluationError, "measures no lines"),
        (cobertura("", attributes='line-rate="1"'), EvaluationError, "measures no lines"),
        (REAL["coverage-py.xml"], EvaluationError, "pass `root=`"),
        ("SF:a.py\nDA:1,1\n", InputInvalid, "no `end_of_record`"),
        ("SF:a.py\nDA:1,1\nSF:b.py\nDA:1,1\nend_of_record", InputInvalid, "`SF:b.py` is not valid"),
        ("SF:a.py\nDA:1,x\nend_of_record", InputInvalid, "`DA:1,x` is not valid"),
        ("DA:1,0", InputInvalid, "is not valid"),
        ("SF:a.py\nLF:9\nLH:9\nend_of_record", InputInvalid, "counts 9 lines but lists none"),
        ('{"total": 100}', EvaluationError, "JSON is not read"),
        ("<CoverageSession/>", EvaluationError, "not read as coverage"),
        ("<coverage><project/></coverage>", EvaluationError, "measures no lines"),
        (
            '<report><package><sourcefile name="a.c"><line nr="1"/></sourcefile></package></report>',
            EvaluationError,
            "which lines ran",
        ),
        ("mode: set\na.go:1.1,2.2 1", InputInvalid, "not a block"),
        ("mode: set\na.go:1.1,99999999999999999999.2 1 1", EvaluationError, "the limit of"),
        (cobertura('<line number="1"/>'), InputInvalid, "`hits` must be a whole number"),
        (cobertura('<line number="1" hits="1" condition-coverage="(3/2)"/>'), InputInvalid, "must be like"),
        (
            cobertura('<line number="1" hits="1"/>', attributes='lines-valid="3" lines-covered="1"'),
            InputInvalid,
            "counts 2 missed lines but lists 0",
        ),
    ],
)
def test_coverage_that_proves_nothing_is_refused(text, kind, words):
    found, message = refusal(coverage, REAL["node.info"], text)
    assert (found, words in message) == (kind, True), message


def test_findings_point_into_the_report():
    policy = """
    evidence tests from junit("node.xml")
    evidence results from sarif("ruff.sarif", root="/project")
    evidence sources from coverage("*.info")
    rule r {
      for test in tests { check test.status != "failed" }
      for result in results { check result.rule != "F821" at result.rule }
      for source in sources { check source.percent > 70 }
    }
    gate g { r }
    """
    verdict = judge(policy, root=REPOSITORY / "fixtures/tool-reports", attested=["tests", "results", "sources"])
    assert sorted((finding.file, finding.line) for finding in verdict.findings) == [
        ("coverage-py.info", 3),
        ("node.info", 2),
        ("node.xml", 6),
        ("ruff.sarif", 52),
    ]


def test_a_default_does_not_stand_in_for_an_empty_report(tmp_path):
    policy = 'artifact tests from junit("*.xml") default []\nrule r { check len(tests) < 9 }\ngate g { r }'
    assert judge(policy, root=tmp_path).open
    write(tmp_path, {"a.xml": REAL["pytest-empty.xml"], "main.policy": "language 1\n" + policy})
    assert findings(judge(policy, root=tmp_path)) == [("unavailable", "evaluation-error")]
    assert run("check", tmp_path, "--policy", tmp_path / "main.policy").status == 1


def test_tests_that_a_report_counts_and_leaves_out_are_skipped():
    suites = suite(CASE, 'tests="3"') + suite(CASE, 'tests="1"')
    green = f'<testsuites tests="4" skipped="2">{suites}</testsuites>'
    assert column(read(junit, green), "name", "status") == [("a", "passed"), *[("", "skipped")] * 2, ("a", "passed")]
    assert "counts" in refusal(junit, green.replace('skipped="2"', 'skipped="1"'))[1]
    hook = '<testcase name="before each hook"><failure>no queue</failure></testcase>'
    assert column(read(junit, suite(hook, 'tests="2" errors="1" skipped="-1"')), "status") == ["failed", "skipped"]
    assert refusal(junit, suite("", 'tests="1" skipped="1"'))[1].startswith("every test")


def test_a_class_without_tests_of_its_own_spoils_nothing():
    outer, inner = '<testsuite name="a.B" tests="0"/>', f'<testsuite name="a.B$C">{CASE}</testsuite>'
    assert len(read(junit, outer, inner)) == 1
    assert len(junit(FakeProject({"TEST-a.B.xml": outer, "TEST-other.xml": suite(CASE)}), "*")) == 1
    assert "has no tests" in refusal(junit, outer, suite(CASE))[1]
    assert "has no tests" in refusal(junit, suite(""), suite(CASE))[1]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Unable to find executable", "failed"),
        ("Fixture dependency failed", "failed"),
        ("SKIP_RETURN_CODE=9", "skipped"),
    ],
)
def test_a_test_that_ctest_could_not_start_is_failed(message, status):
    case = f'<testcase name="b" status="notrun"><skipped message="{message}"/></testcase>'
    assert column(read(junit, suite(CASE + case, 'skipped="1"')), "status", "message")[1] == (status, message)


@pytest.mark.parametrize(
    "inside",
    [
        '<failure message="Failed">got 2</failure>',
        '<failure message=""/><system-out>got 2</system-out>',
        '<failure message="&#x1B;[1;31mgot&#27;[0m 2&#8;">trace</failure>',
        "<failure><![CDATA[\x1b[31mgot 2\x07]]></failure>",
    ],
)
def test_the_message_gives_the_reason_in_plain_text(inside):
    assert column(read(junit, suite(f'<testcase name="a">{inside}</testcase>')), "message") == ["got 2"]


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (["2,400.25", "2,400", "1.5E3", "n/a"], [2400.25, 2400, 1500, None]),
        (["0,002", "2,400", "2.400,25", "2\xa0400,5"], [0.002, 2.4, 2400.25, 2400.5]),
    ],
)
def test_times_as_locales_write_them(times, seconds):
    cases = "".join(f'<testcase name="a" time="{time}"/>' for time in times)
    assert column(read(junit, suite(cases)), "seconds") == seconds


@pytest.mark.parametrize("component", [{"guid": "AB"}, {"name": "more"}])
@pytest.mark.parametrize("rule", [{"index": 0}, {"id": "A"}, {"guid": "cd"}])
def test_a_rule_is_sought_in_the_component_that_is_named(component, rule):
    rules = {
        level: [{"id": "A", "guid": "CD", "defaultConfiguration": {"level": level}}] for level in ("note", "error")
    }
    tool = {
        "driver": {"name": "t", "rules": rules["note"]},
        "extensions": [{"name": "more", "guid": "ab", "rules": rules["error"]}],
    }
    assert column(read(sarif, log({"rule": rule | {"toolComponent": component}}, tool=tool)), "level") == ["error"]
    assert refusal(sarif, log({"rule": {"toolComponent": {"guid": "ef"}}}, tool=tool))[0] is InputInvalid


def lcov_of(hits, *names):
    return "".join(f"SF:{name}\nDA:1,{hits}\nend_of_record\n" for name in names)


def measured(files, glob, *sources, fields=("path", "percent"), **options):
    return column(coverage(FakeProject(dict.fromkeys(sources, "") | files), glob, **options), *fields)


def test_files_of_one_name_in_two_packages_stay_apart():
    files = {"a/out/lcov": lcov_of(1, "lib/x.js"), "b/lcov": lcov_of(0, "lib/x.js")}
    sources, apart = ["a/lib/x.js", "b/lib/x.js"], [("a/lib/x.js", 100), ("b/lib/x.js", 0)]
    assert measured(files, "**/lcov", *sources) == apart
    assert measured(files, "**/lcov", *sources, "lib/x.js", "a/package.json", "b/package.json") == apart
    for unclear, words in (([*sources, "lib/x.js"], "could start at"), ([], "may mean two files")):
        with pytest.raises(EvaluationError, match=words):
            measured(files, "**/lcov", *unclear)
    results = sarif(FakeProject({"b/out/log": log(at(uri="lib/x.js")), "b/lib/x.js": ""}), "b/out/log")
    assert column(results, "path") == ["b/lib/x.js"]


def test_reports_in_one_folder_that_name_no_file_merge_only_if_they_measure_the_same_lines():
    files = {"out/a": lcov_of(1, "x.js"), "out/b": lcov_of(0, "x.js")}
    assert measured(files, "out/*", "y.js") == [("x.js", 100)]
    files["out/b"] = "SF:x.js\nDA:1,0\nDA:2,1\nend_of_record"
    assert measured(files, "out/*") == measured(files, "out/*", "x.js") == [("x.js", 100)]
    with pytest.raises(EvaluationError, match="may mean two files"):
        measured(files, "out/*", "y.js")


def test_reports_that_were_moved_are_traced_to_their_packages():
    files = {"out/a": lcov_of(1, "x.js", "a.js"), "out/b": lcov_of(0, "x.js", "b.js")}
    sources = ["a/a.js", "a/x.js", "b/b.js", "b/x.js"]
    assert measured(files, "out/*", *sources, "x.js") == list(zip(sources, [100, 100, 0, 0], strict=True))
    with pytest.raises(EvaluationError, match="could start at"):
        measured({"out/a": lcov_of(1, "x.js")}, "out/*", *sources)


def test_counts_that_are_no_whole_numbers():
    lcov = "SF:a.js\nDA:1,-7\nDA:2,1e+21\nDA:3,NaN\nBRDA:2,0,0,NaN\nBRDA:2,0,1,3\nBRDA:2,0,2,-1\nend_of_record"
    assert column(read(coverage, lcov), "missed", "branches", "branches_covered") == [([1, 3], 3, 1)]
    assert column(read(coverage, cobertura('<line number="1" hits="-2"/>')), "missed") == [[1]]


def test_a_class_rate_shows_the_lines_that_the_totals_count_twice():
    text = cobertura('<line number="1" hits="1"/>', attributes='lines-valid="2" lines-covered="1"')
    assert column(read(coverage, text.replace("<class ", '<class line-rate="0.5" ')), "percent") == [50]
    assert column(read(coverage, text.replace("<coverage ", '<coverage version="gcovr 7" ')), "percent") == [100]


def test_a_report_of_many_source_folders_is_within_the_steps(tmp_path):
    """This is a thirtieth of a project with 3,000 classes in 30 packages, with a thirtieth of the steps."""
    folders = [f"package{number}/src/main/java" for number in range(30)]
    names = [f"org/acme/cart/C{number}.java" for number in range(100)]
    files = [f"{folders[number % 30]}/{name}" for number, name in enumerate(names)]
    classes = "".join(f'<class filename="{name}"><lines><line number="1" hits="1"/></lines></class>' for name in names)
    report = re.sub("<class .*</class>", classes, cobertura("", folders))
    project = Project(write(tmp_path, dict.fromkeys(files, "") | {"out.xml": report}))
    project.memory.meter.steps = step_budget(STEPS.default // 30, {})
    assert sorted(column(coverage(project, "out.xml"), "path")) == sorted(files)


def test_a_path_exists_in_any_spelling():
    paths = SourcePaths(FakeProject({"go.mod": "", "src/é.py": ""}), None)
    spellings = ["./go.mod", "src/../go.mod", "src//é.py", "src", "GO.MOD", "go.mod/a", "../go.mod", "."]
    assert list(filter(paths.exists, spellings)) == spellings[:3]


def test_source_folders_that_lead_nowhere():
    line = '<line number="1" hits="1"/>'
    with pytest.raises(EvaluationError, match="seems to be `/w`"):
        measured({"r": cobertura(line, ["-x", "/w/src"])}, "r", "src/a.py")
    assert measured({"r": cobertura(line, ["E:\\"], name="E:\\w\\a.py")}, "r", root="e:/w") == [("a.py", 100)]
    empty = cobertura("", ["x", "y"]).replace(
        "</classes>", f'<class filename="b.py"><lines>{line}</lines></class></classes>'
    )
    assert measured({"r": empty}, "r", "x/a.py", "y/a.py", "y/b.py", fields=["path"]) == ["x/a.py", "y/a.py", "y/b.py"]


COUNTS = ("path", "lines", "missed", "branches", "branches_covered")


def test_jacoco_names_files_by_package():
    text = """<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report><group name="{}">
    <package name="org/x"><sourcefile name="A.java"><line nr="2" mi="1" ci="2" mb="3" cb="1"/><line nr="4" mi="1"/>
    </sourcefile><sourcefile name="B.kt"><line nr="1" ci="1"/></sourcefile></package></group></report>"""
    sources = [f"{module}/src/main/java/org/x/A.java" for module in "ab"] + ["b/src/main/kotlin/x/B.kt"]
    expected = [(sources[1], 2, [4], 4, 1), (sources[2], 1, [], 0, 0)]
    assert measured({"b/target/r": text}, "**/r", *sources, fields=COUNTS) == expected
    assert measured({"all/r": text.format("b")}, "**/r", *sources, fields=COUNTS) == expected
    with pytest.raises(EvaluationError, match="could be"):
        measured({"r": text}, "r", *sources)


def test_go_names_files_by_module():
    blocks = [
        "m/a.go:1.9,2.5 1 0",
        "m/a.go:2.5,4.2 1 0",
        "m/a.go:1.9,2.5 1 3",
        "m/a.go:9.1,9.2 0 0",
        "m/v2/b.go:1.1,2.1 1 0",
    ]
    project = FakeProject({"go.mod": "// x\nmodule m\n", "a.go": "", "next/go.mod": 'module "m/v2"', "next/b.go": ""})
    hits = line_hits(project, {"out/cover": "\n".join(["mode: count", *blocks]).encode()})
    assert hits == {"a.go": {1: True, 2: True, 3: False, 4: False}, "next/b.go": {1: False}}


def test_clover_in_each_of_its_dialects():
    text = """<coverage><project><package><file name="a.js" path="/w/src/a.js"><line num="1" type="method" count="1"/>
    <line num="2" type="cond" count="5" truecount="3" falsecount="1"/><line num="3" type="stmt" count="0"/></file>
    </package><file name="/w/B.java"><line num="7" type="cond" truecount="9" falsecount="0"/></file></project>
    <testproject><file name="/w/T.java"><line num="1" count="1"/></file></testproject></coverage>"""
    assert column(read(coverage, text, root="/w"), *COUNTS) == [("B.java", 1, [], 2, 1), ("src/a.js", 2, [3], 4, 3)]
