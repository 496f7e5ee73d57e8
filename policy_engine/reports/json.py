"""The complete verdict, for programs."""

import json
import re
from typing import Any

from ..runtime.grading.verdict import Verdict


def render(verdict: Verdict) -> str:
    return inert_json(verdict.to_dict())


def inert_json(value: Any) -> str:
    """CI runners obey `##[command]` anywhere in a line of a log, even inside a JSON string. The value is unchanged."""
    return re.sub(r"(##[a-z]*)\[", r"\1\\u005b", json.dumps(value, indent=2))
