"""Checks the params and the time that a caller or a test gives. A mistake here is theirs, so it raises."""

from datetime import datetime
from typing import Any

from ...model.diagnostics import PolicyError, wrong_call
from ...model.errors import EvaluationError
from ...model.times import to_time
from ...model.validation import mismatches
from ...model.values import revive
from ..plan import ParamPlan, Plan


def find_param(plan: Plan, name: str) -> ParamPlan:
    param: ParamPlan = find_value(plan, name, ParamPlan, "param")
    return param


def param_value(plan: Plan, name: str, value: Any) -> Any:
    type = find_param(plan, name).type
    for mismatch in mismatches(type, value):
        raise wrong_call("bad-param", f"the param {mismatch.message(name)}", f"its type is `{type}`")
    return revive(value, type)


def time_value(now: Any) -> datetime:
    try:
        return to_time(now)
    except EvaluationError as error:
        raise wrong_call("usage", f"`now`: {error}") from None


def find_value(plan: Plan, name: str, kind: type, noun: str) -> Any:
    found = plan.values.get(name)
    if not isinstance(found, kind):
        known = [each for each, value in plan.values.items() if isinstance(value, kind)]
        raise PolicyError.unknown(noun, name, known)
    return found
