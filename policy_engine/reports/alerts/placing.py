"""Gives each finding of a verdict a place that a code host can show."""

from collections.abc import Iterator

from ...runtime.grading.verdict import Finding
from ..report import Report, place_of, statement_of
from ..text import by_cause, worst_findings_first
from .alert import Alert
from .checkout import Checkout

_ENGINE_TITLES = {
    "input-missing": "An input is missing",
    "input-invalid": "An input is malformed or ill-typed",
    "evaluation-error": "Something could not be computed",
    "unattested": "The result rests on evidence that is not attested",
    "nothing-applied": "No rule of a gate applied",
    "gate-closed": "A gate that is needed is closed",
    "no-mode-fits": "No mode fits the work",
    "wrong-mode": "The declared mode does not fit the work",
}


def alerts_of_verdict(report: Report, checkout: Checkout) -> list[Alert]:
    """A finding is an error just when it keeps the gate closed, whatever its grade is called."""
    groups = by_cause(report.verdict)
    titles: dict[str, set[str | None]] = {}
    for rule, *_ in groups:
        for finding in rule.findings:
            titles.setdefault(finding.code, set()).add(rule.title)
    findings = dict.fromkeys(finding for rule, *_ in groups for finding in worst_findings_first(rule))
    alerts = []
    for finding in findings:
        own = titles[finding.code]
        title = _ENGINE_TITLES.get(finding.code) or (next(iter(own)) if len(own) == 1 else None)
        level = "error" if report.closes(finding.grade) else "warning"
        if file := checkout.file(finding.file):
            line, where = finding.line or 1, None
        else:
            (file, line), where = next(_stand_ins(report, checkout, finding)), place_of(finding)
        details = (where and f"in {where}", finding.fix and f"fix: {finding.fix}", f"rule: {statement_of(finding)}")
        message = f"{finding.grade}: {finding.message}"
        alerts.append(Alert(finding.code, level, message, file, line, None, None, tuple(filter(None, details)), title))
    return alerts


def _stand_ins(report: Report, checkout: Checkout, finding: Finding) -> Iterator[tuple[str, int]]:
    """For a finding about no file, or one that is gone: the statement, or else the gate, or else any file at all."""
    for real, short in report.plan.files.values():
        file = checkout.file(real)
        if file and (finding.policy_file == short or checkout.prefix + finding.policy_file == file):
            yield file, finding.policy_line
    if file := checkout.file(report.plan.files[report.gate.origin.file][0]):
        yield file, report.gate.origin.line
    yield checkout.any_file, 1
