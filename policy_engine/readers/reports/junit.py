"""The `junit(glob)` reader: one record a test, from a report that shows all that it counts."""

import re
from collections.abc import Iterator

from ...formats.xml import Element, parse_xml
from ...model.errors import EvaluationError
from ...model.wording import counted, quoted
from ...project.files import Project
from ...project.registry import BuiltInRegistry, Traits
from .gathering import Record, Report, known_lines, reports

REGISTRY = BuiltInRegistry()

_SUITES = ("testsuites", "testsuite")
_FAILURES = ("failure", "error")
_FAILED_RERUNS = ("rerunFailure", "rerunError")
_EARLIER_TRIES = ("flakyFailure", "flakyError")
# What runners write in a case's `status` or `result`. Any other word is a failure.
_RAN = {"", "run", "completed", "pass", "passed", "success", "ok"}
_DID_NOT_RUN = {"notrun", "skip", "skipped", "disabled", "suppressed", "filtered", "ignored", "pending", "untested"}


@REGISTRY.reader_with(
    Traits(reports_a_run=True, never_empty=True),
    "junit(glob: str) -> "
    'list[{suite: str, classname: str, name: str, status: "passed"|"failed"|"skipped", message: str, seconds: float?}]',
)
def junit(project: Project, glob: str) -> list[Record]:
    """The tests in every JUnit XML report that matches. A report without tests is an error."""
    tests = [test for report in reports(project, glob) for test in _read(project, report)]
    if all(test["status"] == "skipped" for test in tests):
        raise EvaluationError(f"every test in `{glob}` was skipped; run at least one")
    return tests


def cases_in(text: str, file: str) -> list[Record]:
    """Give the tests of one report, which may have none."""
    return [test for test, _ in _checked(parse_xml(text, file))]


def _read(project: Project, report: Report) -> list[Record]:
    root = parse_xml(report.text, report.name)
    found = _checked(root)
    if not found:
        raise EvaluationError(f"`{report.name}` has no tests in it; run some", report.name, root.line)
    tests = [test for test, _ in found]
    report.place(project, tests, known_lines([line for _, line in found]))
    return tests


def _checked(root: Element) -> list[tuple[Record, int]]:
    if root.tag not in _SUITES:
        raise root.invalid(f"a JUnit report starts with `testsuites` or `testsuite`, not {quoted(root.tag)}")
    found = list(_tests(root, ""))
    is_pytest = root.attributes.get("name") == "pytest tests"
    for suite in (root, *root.below(*_SUITES)):
        _check_counts(suite, counts_subtests=is_pytest or suite.attributes.get("name") == "pytest")
    # Node's totals are comments. Only they tell of a parent test that failed, or that a "case" is an empty suite.
    totals = {name: number for name, _, number in (comment.partition(" ") for comment in root.comments)}
    if all(test["status"] != "failed" for test, _ in found):
        if any(re.fullmatch("[1-9][0-9]*", totals.get(name, "")) for name in ("fail", "cancelled")):
            raise root.invalid("the totals count a failed or cancelled test that no case shows; see the run's output")
        if totals.get("tests") == "0":
            return []
    return found


def _tests(parent: Element, suite: str) -> Iterator[tuple[Record, int]]:
    if parent.tag in _SUITES:
        suite = parent.attributes.get("name", suite)
    for element in parent.children:
        if element.tag == "testcase":
            yield _case(element, suite), element.line
            yield from ((_case(inner, suite), inner.line) for inner in element.below("testcase"))
        elif element.tag in _FAILURES:
            yield _record(suite, "", suite, "failed", element, None), element.line
        else:
            yield from _tests(element, suite)


def _case(case: Element, suite: str) -> Record:
    attributes = case.attributes
    failure = next(case.below(*_FAILURES, *_FAILED_RERUNS), None)
    skip = next(case.below("skipped"), None)
    if "name" not in attributes and failure is None:
        # What pytest writes for the test that was running when it was interrupted.
        raise EvaluationError("a test has no name, so the run did not finish; run it again", case.file, case.line)
    words = {attributes.get(name, "").lower() for name in ("status", "result")} - _RAN
    # Node runs a `todo` test, and expects nothing of it.
    is_todo = skip is not None and skip.attributes.get("type") == "todo"
    if (failure is not None or "failure" in attributes or words - _DID_NOT_RUN) and not is_todo:
        status, reason = "failed", failure
    else:
        status, reason = "skipped" if skip is not None or words else "passed", skip
    time = attributes.get("time", "")
    seconds = float(time) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?([eE]-[0-9]+)?", time) else None
    return _record(suite, attributes.get("classname", ""), attributes.get("name", ""), status, reason, seconds)


def _record(suite: str, group: str, name: str, status: str, reason: Element | None, seconds: float | None) -> Record:
    message = "" if reason is None else reason.attributes.get("message") or reason.text
    return {"suite": suite, "classname": group, "name": name, "status": status, "message": message, "seconds": seconds}


def _check_counts(suite: Element, *, counts_subtests: bool) -> None:
    """Runners differ on what they count, so only a count that is higher than any reading of the cases is a fault."""

    def elements(*tags: str) -> int:
        return sum(1 for _ in suite.below(*tags))

    def require(declared: int, noun: str, shown: int) -> None:
        if declared > shown:
            raise suite.invalid(f"this suite counts {counted(declared, noun)} but shows {shown}; see the run's output")

    def marked(status: str, *tags: str) -> int:
        return max(elements(*tags), sum(_case(case, "")["status"] == status for case in suite.below("testcase")))

    if failures := suite.count("failures") + suite.count("errors"):
        require(failures, "failure", marked("failed", *_FAILURES, *_EARLIER_TRIES))
    if skips := suite.count("skipped"):
        require(skips, "skipped test", marked("skipped", "skipped"))
    if not counts_subtests:
        own_failures = sum(child.tag in _FAILURES for child in suite.children)
        require(suite.count("tests"), "test", elements("testcase", *_FAILED_RERUNS, *_EARLIER_TRIES) + own_failures)
