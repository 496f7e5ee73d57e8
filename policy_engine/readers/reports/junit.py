"""The `junit(glob)` reader: one record a test, from a report that shows all that it counts."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator

from ...formats.xml import Element
from ...model.errors import EvaluationError
from ...model.limits import Pay, unpaid
from ...model.wording import counted, quoted
from ...project.files import Project
from ...project.registry import BuiltInRegistry, Traits
from ..files import listed
from .gathering import Record, Report, known_lines, reports

REGISTRY = BuiltInRegistry()

_SUITES = ("testsuites", "testsuite")
_FAILURES = ("failure", "error")
_FAILED_RERUNS = ("rerunFailure", "rerunError")
_EARLIER_TRIES = ("flakyFailure", "flakyError")
# What runners write in a case's `status` or `result`. Any other word is a failure.
_RAN = {"", "run", "completed", "pass", "passed", "success", "ok"}
_DID_NOT_RUN = {"notrun", "skip", "skipped", "disabled", "suppressed", "filtered", "ignored", "pending", "untested"}
# Messages that say no more than the status does.
_SAYS_NOTHING = r"(?i)(?:test )?(?:failed|failure|fail|error|skipped|assertion failed)?\.?"
# Colours and other control characters from a test's output. XML forbids them, but runners write them.
_TERMINAL_CODES = (
    r"(?:\x1b|&#0*27;|&#x0*1[bB];)(?:\[[0-9;]*+[A-Za-z])?|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]);"
)
_MOST_UNLISTED = 100_000


@REGISTRY.reader_with(
    Traits(reports_a_run=True, never_empty=True),
    "junit(glob: Patterns) -> "
    'list[{suite: str, classname: str, name: str, status: "passed"|"failed"|"skipped", message: str, seconds: float?}]',
)
def junit(project: Project, glob: str | list[str]) -> list[Record]:
    """The tests in every JUnit XML report that matches. A run without tests is an error."""
    tests: list[Record] = []
    empty: list[Element] = []
    for report in reports(project, glob):
        root = _parsed(report)
        if not (found := _checked(root, report.pay)):
            empty.append(root)
        own = [test for test, _ in found]
        report.place(project, own, known_lines([line for _, line in found]))
        tests += own
    groups = sorted({test[field] for test in tests for field in ("suite", "classname")}) if empty else []
    for root in empty:
        if not (tests and _is_of_one_class(root, groups)):
            raise EvaluationError(f"`{root.file}` has no tests in it; run some", root.file, root.line)
    if all(test["status"] == "skipped" for test in tests):
        raise EvaluationError(f"every test in {listed(glob)} was skipped; run at least one")
    return tests


def cases_in(text: str, file: str) -> list[Record]:
    """Give the tests of one report, which may have none."""
    return [test for test, _ in _checked(_parsed(Report(file, text, unpaid)), unpaid)]


def _parsed(report: Report) -> Element:
    return report._replace(text=re.sub(_TERMINAL_CODES, "", report.text)).xml()


def _is_of_one_class(root: Element, groups: list[str]) -> bool:
    """Java's runners write a report for each class, even for one whose tests are all in nested classes."""
    name = root.attributes.get("name")
    has_nested = (at := bisect_left(groups, f"{name}$")) < len(groups) and groups[at].startswith(f"{name}$")
    is_named_so = posixpath.basename(root.file) == f"TEST-{name}.xml"
    return root.tag == "testsuite" and bool(name) and name != "pytest" and (is_named_so or has_nested)


def _checked(root: Element, pay: Pay) -> list[tuple[Record, int]]:
    if root.tag not in _SUITES:
        raise root.invalid(f"a JUnit report starts with `testsuites` or `testsuite`, not {quoted(root.tag)}")
    _list_the_unlisted(root, pay)
    _spell_times_plainly(root)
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
            yield _record(suite, "", suite, "failed", _message(element), None), element.line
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
    elif skip is not None and _could_not_start(case, skip):
        status, reason = "failed", skip
    else:
        status, reason = "skipped" if skip is not None or words else "passed", skip
    time = attributes.get("time", "")
    seconds = (
        float(time) if re.fullmatch(r"([0-9]{1,12}(\.[0-9]*)?|\.[0-9]+)([eE](-[0-9]+|\+?0?[0-9]))?", time) else None
    )
    message = _message(reason, case if status == "failed" else None)
    return _record(suite, attributes.get("classname", ""), attributes.get("name", ""), status, message, seconds)


def _could_not_start(case: Element, skip: Element) -> bool:
    """CTest fails a test whose program, files or fixture it lacks, and yet writes it as skipped."""
    is_ctest = case.attributes.get("status") == "notrun" and "result" not in case.attributes
    return is_ctest and not re.match("$|SKIP_|Disabled|Skipped", skip.attributes.get("message", ""))


def _message(reason: Element | None, case: Element | None = None) -> str:
    if reason is None:
        return ""
    if not re.fullmatch(_SAYS_NOTHING, message := reason.attributes.get("message", "")):
        return message
    output = (each.text for each in case.below("system-out", "system-err")) if case else ()
    return reason.text or next(filter(None, output), message)


def _record(suite: str, group: str, name: str, status: str, message: str, seconds: float | None) -> Record:
    return {"suite": suite, "classname": group, "name": name, "status": status, "message": message, "seconds": seconds}


def _spell_times_plainly(root: Element) -> None:
    """Runners format times for people: Surefire writes `1,204.5`, and others follow the locale."""
    timed = [each.attributes for each in (root, *root.below("testcase", *_SUITES)) if "time" in each.attributes]
    times = [re.sub(r"[\s']|s$", "", each["time"]) for each in timed]
    has_decimal_comma = any(re.fullmatch(r"0,\d+|[\d.]+,(\d\d?|\d{4,})|\d+\.[\d.]+,\d+", time) for time in times)
    for attributes, time in zip(timed, times, strict=True):
        is_fraction = has_decimal_comma and time.rfind(",") > time.rfind(".")
        attributes["time"] = time.replace(".", "").replace(",", ".") if is_fraction else time.replace(",", "")


def _list_the_unlisted(root: Element, pay: Pay) -> None:
    """Mocha's reporter counts a test that did not run, and leaves it out. Give each a case without a name.

    The report must account for them: by counting skips that it does not show, or by showing a hook that failed.
    """
    suites = [root, *root.below(*_SUITES)]
    counted_skips = max(
        _skips_counted(root), sum(_skips_counted(each) for each in suites[1:] if not any(each.below(*_SUITES)))
    )
    skips = counted_skips - sum(1 for _ in root.below("skipped"))
    hook_failed = any(
        " hook" in case.attributes.get("name", "") and any(case.below(*_FAILURES)) for case in root.below("testcase")
    )
    room = _MOST_UNLISTED if hook_failed else min(skips, _MOST_UNLISTED)
    for suite in reversed(suites):
        for _ in range(min(room, suite.count("tests") - _tests_shown(suite)) if room > 0 else 0):
            pay(100)
            case = Element("testcase", {"name": ""}, suite.file, suite.line)
            reason = {"message": "the report counts this test, but does not name it"}
            case.children.append(Element("skipped", reason, suite.file, suite.line))
            suite.children.append(case)
            room -= 1


def _skips_counted(suite: Element) -> int:
    # Mocha gets this number by subtraction, which a failed hook takes below zero.
    return 0 if re.fullmatch("-[0-9]+", suite.attributes.get("skipped", "")) else suite.count("skipped")


def _tests_shown(suite: Element) -> int:
    own_failures = sum(child.tag in _FAILURES for child in suite.children)
    return own_failures + sum(1 for _ in suite.below("testcase", *_FAILED_RERUNS, *_EARLIER_TRIES))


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
    if skips := _skips_counted(suite):
        require(skips, "skipped test", marked("skipped", "skipped"))
    if not counts_subtests:
        require(suite.count("tests"), "test", _tests_shown(suite))
