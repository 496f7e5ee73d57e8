"""What generated code calls where a Python operator would be too lenient or too terse."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from ...model.errors import Breakdown, EvaluationError
from ...model.grades import FAILED
from ...model.limits import UNLIMITED, Budget
from ...model.sites import refuse_tag
from ...model.types import Type
from ...model.validation import Mismatch, mismatches
from ...model.values import brief, describe
from ...model.wording import shorten
from ..plan import Origin
from .notes import Malformed, Note
from .state import Evaluation

NUMERAL_STARTS = frozenset("0123456789v")
_NUMBERS = frozenset({int, float})
_FAMILIES = {int: "number", float: "number", str: "text", list: "list", datetime: "time", timedelta: "duration"}


def refuse_mismatch(value: Any, type: Type, subject: str, steps: Budget = UNLIMITED) -> None:
    for mismatch in mismatches(type, value, steps=steps):
        raise EvaluationError(mismatch.message(subject))


def hosted_result(value: Any, accepts: Callable[[Any], bool], type: Type, subject: str) -> Any:
    """Check, to any depth, what a function that is not the engine's own gave."""
    if not accepts(value):
        refuse_mismatch(value, type, subject)
    return value


def malformed(record: dict[str, Any], faults: list[Mismatch], tag: str, subject: str, at: Origin) -> Malformed:
    start = f"`{subject}` has the {tag} `{record[tag]}`, but"
    notes = (
        Note(at, "input-invalid", FAILED, f"{start} {each.message(subject)}", each.fix, each.site) for each in faults
    )
    return Malformed(record, *notes)


def member_or_null(container: Any, key: Any, subject: str) -> Any:
    if container is None:
        return None
    if isinstance(container, dict) and isinstance(key, str):
        if len(container) == 1 and not key.startswith("!"):
            refuse_tag(container, subject)
        return container.get(key)
    if isinstance(container, list) and type(key) is int:
        return container[key] if -len(container) <= key < len(container) else None
    raise EvaluationError(f"`{subject}` is {describe(container)}, which has no member {brief(key)}")


def member(container: Any, key: Any, subject: str) -> Any:
    if type(key) is int and type(container) is list and -len(container) <= key < len(container):
        return container[key]
    if isinstance(container, dict) and isinstance(key, str):
        if key not in container:
            raise EvaluationError(f"`{subject}` has no key `{shorten(key, 1000)}`")
        return container[key]
    if not isinstance(container, list | str) or _family(key) != "number" or isinstance(key, float):
        raise EvaluationError(f"`{subject}` is {describe(container)}, which has no member {brief(key)}")
    if not -len(container) <= key < len(container):
        raise EvaluationError(f"`{subject}` has no item {key}: its length is {len(container)}")
    return container[key]


def sliced(sequence: Any, start: int | None, stop: int | None) -> Any:
    if not isinstance(sequence, list | str):
        raise EvaluationError(f"{describe(sequence)} cannot be sliced")
    return sequence[start:stop]


def members_of(container: Any, subject: str) -> list[Any]:
    """What `in` searches in an untyped value. Text is refused: where a list was meant, a substring would pass."""
    if not isinstance(container, list | dict):
        raise EvaluationError(f"`{subject}` must be a list or a mapping, but is {describe(container)}")
    return container if isinstance(container, list) else list(container)


def untagged_members_of(container: Any, subject: str) -> list[Any]:
    if isinstance(container, dict) and len(container) == 1:
        refuse_tag(container, subject)
    return members_of(container, subject)


def finite(number: float) -> float:
    if isinstance(number, float) and not math.isfinite(number):
        raise EvaluationError("a number grew too large")
    return number


def add(left: Any, right: Any) -> Any:
    """`+` on two untyped values."""
    if _family(left) != _family(right) or _family(left) not in ("number", "text", "list", "duration"):
        raise EvaluationError(f"cannot add {describe(left)} and {describe(right)}")
    return finite(left + right)


def ordered(values: Iterable[Any]) -> list[Any]:
    """Refuse untyped values that have no order among them."""
    values = list(values)
    if (kinds := set(map(type, values))) <= _NUMBERS or kinds == {str}:
        return values
    for value in values:
        if _family(value) != _family(values[0]) or _family(value) in (None, "list"):
            raise EvaluationError(f"{describe(values[0])} and {describe(value)} have no order")
    return values


def compare(left: Any, right: Any) -> int:
    """Give -1, 0 or 1 for two texts or untyped values."""
    if type(left) is not str or type(right) is not str:
        ordered([left, right])
    elif left[:1] in NUMERAL_STARTS and right[:1] in NUMERAL_STARTS:
        from ..numerals import refuse_text_order

        refuse_text_order(left, right)
    return int(left > right) - int(left < right)


def sought(evaluation: Evaluation, pattern: str) -> str:
    evaluation.request.patterns.add(pattern)
    return pattern


def shown(subject: str, value: Any) -> str:
    """Secrets go before the value is cut short, which could part one from its key."""
    from ..secrecy.members import naming_of, without_secrets

    return f"{subject} is {brief(without_secrets(value, named=naming_of(subject)))}"


def with_reasons(statement: str, reasons: list[str] | None) -> str:
    return f"{statement}: {', '.join(dict.fromkeys(reasons))}" if reasons else statement


def fault_messages(faults: list[Mismatch], subject: str) -> list[str]:
    return [fault.message(subject) for fault in faults]


def fault_site(faults: list[Mismatch], whole: tuple[Any, Any]) -> tuple[Any, Any]:
    site = faults[0].site
    return whole if site.key is None else site


def item_site(items: list[Any], item: Any) -> tuple[Any, Any]:
    return (item, None) if isinstance(item, dict | list) else (items, items.index(item))


def first_item_that_is(flags: list[bool], flag: bool) -> list[str]:
    return [shown(f"item {flags.index(flag)}", flag)]


def _family(value: Any) -> str | None:
    if (family := _FAMILIES.get(type(value))) or isinstance(value, bool):
        return family
    return next((family for kind, family in _FAMILIES.items() if isinstance(value, kind)), None)


def one_or_many(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def call_hosted(function: Callable[..., Any], name: str, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except EvaluationError:
        raise
    except Exception as error:
        raise Breakdown(f"`{name}` raised {type(error).__name__}: {error}") from None
