"""The complete verdict, for programs."""

from ..model.wording import printable_json
from .report import Report


def render(report: Report) -> str:
    return printable_json(report.verdict.to_dict())
