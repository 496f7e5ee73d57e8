"""Runs a policy's `test` blocks. They never touch the clock, nor any file but the fixtures that they name."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ...compiler.sources.packs import location_of
from ...formats.text import decode
from ...model.diagnostics import PolicyError
from ...model.grades import RANKS
from ...model.sites import as_read
from ...model.types import ANY
from ...model.values import brief, identity, plain
from ...model.wants import Want
from ...model.wording import counted
from ...project.files import FakeProject
from ...readers.files import parse
from ...runtime.evaluation.given import param_value, time_value
from ...runtime.evaluation.inputs import Deferred
from ...runtime.evaluation.lazy import LazyEvaluation
from ...runtime.evaluation.notes import explain
from ...runtime.evaluation.state import Evaluation, Request
from ...runtime.grading.summary import evaluate
from ...runtime.grading.verdict import Finding, Judgement
from ...runtime.plan import ExpectationPlan, GivenPlan, ParamPlan, Plan, TestPlan
from ...system.reading import read_regular_file

_INVALID, _ERROR = "input-invalid", "evaluation-error"
_LEFT_OUT = "there is no field `"  # Only in a test can a typed record lack one.


class Miss(NamedTuple):
    """An expectation that was not met."""

    line: int
    message: str
    findings: tuple[Finding, ...] = ()


class TestResult(NamedTuple):
    title: str
    file: str
    line: int
    misses: tuple[Miss, ...]
    judged: frozenset[str]  # the rules and gates that it had graded


def run_tests(plan: Plan) -> list[TestResult]:
    code = plan.link()
    return [run_test(plan, code, test) for test in plan.tests]


def run_test(plan: Plan, code: dict[str, Any], test: TestPlan) -> TestResult:
    run = _Run(plan, code, test)
    return TestResult(test.title, test.origin.file, test.origin.line, run.misses(), run.judged())


class _Run:
    def __init__(self, plan: Plan, code: dict[str, Any], test: TestPlan) -> None:
        self._plan = plan
        self._code = code
        self._test = test
        self._files: dict[str, str] = {}
        self._given: dict[str, Any] = {}
        self._verdicts: dict[str, Judgement] = {}

    def misses(self) -> tuple[Miss, ...]:
        try:
            self._set_up()
            return tuple(filter(None, map(self._miss, self._test.expectations)))
        except PolicyError as error:
            return (Miss(self._test.origin.line, error.diagnostics[0].message),)
        except Exception as error:
            return (Miss(self._test.origin.line, f"the test cannot be computed: {explain(error)}"),)

    def judged(self) -> frozenset[str]:
        return frozenset(self._verdicts).union(rule.name for each in self._verdicts.values() for rule in each.rules)

    def _set_up(self) -> None:
        """Files come first, then the rest in order. Each value may use what was given before it."""
        for file in self._test.files:
            self._files[file.name] = decode(*self._fixture(file)) if file.is_fixture else self._compute(file.value)
        for given in self._test.givens:
            value = as_read(self._compute(given.value))
            if given.is_fixture:
                content, name = self._fixture(given)
                value = Deferred(partial(parse, name=name, content=content))
            elif given.name == "now":
                value = time_value(value)
            elif isinstance(self._plan.values[given.name], ParamPlan):
                value = param_value(self._plan, given.name, value)
            self._given[given.name] = value

    def _fixture(self, given: GivenPlan) -> tuple[bytes, str]:
        name, file = self._compute(given.value), self._test.origin.file
        folder = os.path.dirname(self._plan.files[file][0] or location_of(file))
        return read_regular_file(os.path.join(folder, name), name), name

    def _compute(self, code: str) -> Any:
        return self._code[code](self._evaluation())

    def _evaluation(self) -> Evaluation:
        attested = [given.name for given in self._test.givens if given.attested]
        request = Request(
            FakeProject(self._files), self._given, self._given, attested, self._given.get("now"), is_test=True
        )
        return LazyEvaluation(self._plan, self._code, request)

    def _verdict(self, name: str) -> Judgement:
        if name not in self._verdicts:
            self._verdicts[name] = evaluate(self._evaluation(), name)
        return self._verdicts[name]

    def _miss(self, expected: ExpectationPlan) -> Miss | None:
        name, line = expected.name, expected.origin.line
        if expected.miss is not None:
            reason = self._compute(expected.miss)
            return None if reason is None else Miss(line, reason)
        verdict = self._verdict(name)
        if expected.report is not None:
            wanted, found = plain(self._compute(expected.report.value)), verdict.report[expected.report.name]
            message = (
                f"expected `{name}` to report `{expected.report.name}` as {brief(wanted)}, but it is {brief(found)}"
            )
            return None if identity(wanted, ANY) == identity(found, ANY) else Miss(line, message, verdict.findings)
        grade = "skipped" if self._is_skipped(expected) else verdict.grade.value
        findings = () if grade == "skipped" else verdict.findings
        if expected.grade == "clean" and grade == "verified":
            if findings:
                return Miss(line, f"expected `{name}` to be clean, but it has warnings", findings)
            grade = "clean"
        if expected.grade in ("open", "closed") and grade != "skipped":
            grade = "open" if verdict.open else "closed"
        if grade != expected.grade:
            return Miss(line, f"expected `{name}` to be {expected.grade}, but it is {grade}", findings)
        problem = self._unfit(expected, grade, findings) or self._never_ran(expected, verdict, findings)
        return Miss(line, problem, findings) if problem else None

    def _unfit(self, expected: ExpectationPlan, grade: str, findings: tuple[Finding, ...]) -> str | None:
        """Say which of the expectation's terms no finding meets, along with those before it."""
        name, fitting, terms = expected.name, list(findings), []
        tests: list[tuple[str | None, str, Callable[[Finding, str], bool]]] = [
            (expected.code, "has the code", lambda finding, code: finding.code == code),
            (expected.message, "says", lambda finding, words: words in finding.message),
            (expected.place, "is at", lambda finding, place: place in _places(finding)),
        ]
        for wanted, verb, fits in tests:
            if wanted is not None:
                terms.append(f"{verb} `{wanted}`")
                fitting = [each for each in fitting if fits(each, wanted)]
                if not fitting and expected.matches != 0:
                    return f"`{name}` is {grade}, but no finding {' and '.join(terms)}"
        if expected.want is not None:
            want = Want(**self._compute(expected.want))
            fitting = [each for each in fitting if each.want == want]
            if not fitting and expected.matches != 0:
                others = ", ".join(dict.fromkeys(_spelt(each.want) for each in findings if each.want)) or "nothing"
                return f"no such finding of `{name}` wants {_spelt(want)}; its findings want {others}"
        if expected.matches not in (None, len(fitting)):
            noun = "such finding" if terms or expected.want else "finding"
            return f"expected `{name}` to have {counted(expected.matches, noun)}, but it has {len(fitting)}"
        return None

    def _never_ran(self, expected: ExpectationPlan, verdict: Judgement, findings: tuple[Finding, ...]) -> str | None:
        """A slip in what is given fails every rule, so it must not stand in for the failure that a test is about."""
        if expected.grade not in ("failed", "closed") or expected.message is not None or expected.code is not None:
            return None
        bar = RANKS["unavailable" if expected.grade == "failed" else verdict.accepts]
        causes = [each for each in findings if RANKS[each.grade] < bar]
        asked_for = {each.code for each in self._test.expectations}
        if not causes or not all(map(_is_a_slip, causes)) or any(each.code in asked_for for each in causes):
            return None
        why = "an input is invalid" if causes[0].code == _INVALID else "a field that a rule reads is left out"
        mend = f'mend what is given, or expect `code "{causes[0].code}"`'
        return f"`{expected.name}` is {expected.grade} only because {why}: {mend}"

    def _is_skipped(self, expected: ExpectationPlan) -> bool:
        """Ask the gates that the test names or, if it names none, all that have this member.

        So a test cannot pass on a rule that would never apply.
        """
        named = [each.name for each in self._test.expectations if each.name in expected.gates]
        skips = (
            all(rule.name != expected.name for rule in self._verdict(gate).rules) for gate in named or expected.gates
        )
        if expected.grade == "skipped":
            return any(skips)
        is_own_gate = expected.name in self._plan.gates
        return bool(expected.gates) and not is_own_gate and all(skips)


def _is_a_slip(finding: Finding) -> bool:
    return finding.code == _INVALID or (finding.code == _ERROR and finding.message.startswith(_LEFT_OUT))


def _spelt(want: Want) -> str:
    return f"`{want.kind}({', '.join(brief(each) for each in want[1:] if each is not None)})`"


def _places(finding: Finding) -> tuple[str | None, ...]:
    return finding.file, f"{finding.file}:{finding.line}", finding.pointer
