"""Writes alerts as GitHub's workflow commands."""

from collections.abc import Iterable

from ...model.wording import printable, shorten
from .alert import LEVELS, Alert, capped, worst_first

# GitHub drops a step's further annotations of a level without a word.
MOST_OF_A_LEVEL = 10
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(alerts: Iterable[Alert]) -> str:
    """Errors come first, and alerts of one level keep their order. Those past the cap are plain lines of the log."""
    ordered = worst_first(alerts)
    commands: list[str] = []
    plain: list[str] = []
    for level in LEVELS:
        alike = [alert for alert in ordered if alert.level == level]
        commands += map(_command, capped(alike, MOST_OF_A_LEVEL))
        if len(alike) > MOST_OF_A_LEVEL:
            plain += map(_plain, alike[MOST_OF_A_LEVEL - 1 :])
    return "\n".join(commands + plain)


def _command(alert: Alert) -> str:
    title = shorten(f"{alert.code}: {alert.title}" if alert.title else alert.code, 200)
    properties = {"file": alert.file, "line": alert.line, "col": alert.column, "endColumn": alert.end_column}
    written = ",".join(
        f"{name}={printable(str(value)).translate(_IN_PROPERTY)}"
        for name, value in (properties | {"title": title}).items()
        if value is not None
    )
    # The log shows an annotation's message alone, so the message names the place too.
    message = "\n".join(map(printable, [*alert.lines, f"at {alert.file}:{alert.line}"]))
    return f"::{_COMMANDS[alert.level]} {written}::{message.translate(_IN_MESSAGE)}"


def _plain(alert: Alert) -> str:
    return printable(f"{alert.level} {alert.code} at {alert.file}:{alert.line}: {'; '.join(alert.lines)}")
