"""Times and durations, to and from text."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from .errors import EvaluationError
from .wording import shorten

_TIME = r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[Tt ]([0-9]{2}:[0-9]{2}):([0-9]{2})(\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-5][0-9]))?"
_AMOUNT = r"([0-9]+(?:\.[0-9]+)?)(ms|[smhdw])"
DURATION_PATTERN = f"-?(?:{_AMOUNT})+"
_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


def to_time(value: Any) -> datetime:
    """Read an RFC 3339 time, or a bare date as its midnight in UTC."""
    try:
        if isinstance(value, datetime) and value.utcoffset() is not None:
            return value.astimezone(UTC)
        if isinstance(value, str) and (parts := re.fullmatch(_TIME, value)):
            date, minute, second, fraction, offset = parts.groups("")
            leap = second == "60"
            spelled = f"{date}T{minute or '00:00'}:{'59' if leap else second or '00'}{fraction}{offset.upper() or 'Z'}"
            return datetime.fromisoformat(spelled).astimezone(UTC) + timedelta(seconds=leap)
    except (ValueError, OverflowError):
        pass
    raise EvaluationError(f"`{shorten(str(value))}` is not a time with an offset, such as `2026-01-31T09:30:00Z`")


def to_duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if isinstance(value, str) and re.fullmatch(DURATION_PATTERN, value):
        seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_AMOUNT, value))
        if seconds < timedelta.max.total_seconds() / 2:
            return timedelta(seconds=-seconds if value[0] == "-" else seconds)
    raise EvaluationError(f"`{shorten(str(value))}` is not a duration such as `90s`, `1h30m` or `7d`")


def time_text(time: datetime) -> str:
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")


def duration_text(duration: timedelta) -> str:
    length = abs(duration)
    seconds = f"{length.seconds % 60}.{length.microseconds:06}".rstrip("0").rstrip(".")
    parts = [f"{length.days}d", f"{length.seconds // 3600}h", f"{length.seconds // 60 % 60}m", f"{seconds}s"]
    return "-" * (duration != length) + ("".join(part for part in parts if part[:-1] != "0") or "0s")
