"""The verdict for a step of GitHub Actions: annotations, then the summary as a plain line of the log."""

from .alerts import annotations
from .alerts.checkout import Checkout
from .alerts.placing import alerts_of_verdict
from .report import Report
from .text import Painter, summary


def render(report: Report) -> str:
    commands = annotations.render(alerts_of_verdict(report, Checkout(report.root)))
    return "\n".join(filter(None, (commands, summary(report.verdict, Painter(colour=False)))))
