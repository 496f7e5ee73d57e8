"""The verdict for code scanning."""

from .alerts import sarif_log
from .alerts.checkout import Checkout
from .alerts.placing import alerts_of_verdict
from .report import Report


def render(report: Report) -> str:
    verdict, checkout = report.verdict, Checkout(report.root)
    properties = {
        "gate": verdict.gate,
        "open": verdict.open,
        "grade": verdict.grade.value,
        "accepts": verdict.accepts.value,
        "policy_sha256": verdict.policy_sha256,
    }
    # Two projects in one repository, or two gates, must not replace each other's uploads.
    return sarif_log.render(alerts_of_verdict(report, checkout), f"check/{checkout.prefix}{verdict.gate}", properties)
