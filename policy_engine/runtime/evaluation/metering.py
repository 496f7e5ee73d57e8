"""Charges steps for work that grows with the size of a value.

A step stands for about a quarter of a microsecond, or 40 bytes that are kept. It is drawn before the work is done, and
depends only on the values, so the same check always stops at the same place.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ...model import values
from ...model.errors import Breakdown
from ...model.limits import MAX_DIGITS, Budget, spend
from ...model.types import Type
from ...model.validation import first_mismatches
from . import operations

T = TypeVar("T")

# How many characters or items one step pays for.
TEXT_COMPARED, TEXT_SEARCHED, TEXT_COPIED, TEXT_WRITTEN, TEXT_PARSED = 1024, 256, 16, 3, 1
ITEMS_COMPARED, ITEMS_COPIED = 8, 4
# Arithmetic on a number below this costs no more than on any other.
SMALL_NUMBER = 1 << 128

_SIZED = (str, list, dict)
_CONTAINERS = (list, dict)
_DEEPEST = 1000
_STEPS_FOR_A_FAULT = 160
_STEPS_FOR_A_REPLAYED_STEP = 30


def sized(steps: Budget, value: T, per_step: float) -> T:
    """Charge for the length of a text, a list or a map. A character outside ASCII can take four bytes."""
    if isinstance(value, _SIZED) and len(value) > 2 * per_step:
        is_wide = isinstance(value, str) and per_step == TEXT_COPIED and not value.isascii()
        spend(steps, int(len(value) * (4 if is_wide else 1) / per_step))
    return value


def weighed(steps: Budget, value: T, per_value: int, text_per_step: int) -> T:
    """Charge for all that a value holds. A part that it holds twice counts twice, as it does when it is written."""
    level: list[Any] = [value]
    owed = depth = 0
    while level:
        below: list[Any] = []
        # Whatever is written is copied, and may be indented, once for each level above it.
        each_costs, characters = per_value + depth // 2, 0
        for each in level:
            if type(each) is str:
                characters += len(each)
            elif isinstance(each, _CONTAINERS):
                if (owed := owed + each_costs * len(each)) > 1000:
                    owed = spend(steps, owed)
                if isinstance(each, dict):
                    below += dict.keys(each)
                    below += dict.values(each)
                else:
                    below += each
            elif type(each) is int and not -SMALL_NUMBER < each < SMALL_NUMBER:
                owed += _cost_of_number(each)
        owed += characters * (1 + depth // 16) // text_per_step
        level, depth = below, depth + 1
        if depth > _DEEPEST:
            raise RecursionError
    if owed:
        spend(steps, owed)
    return value


def number(steps: Budget, value: Any) -> Any:
    """Charge for arithmetic on a large integer, and refuse one that is longer than any that can be read."""
    if isinstance(value, int) and not -SMALL_NUMBER < value < SMALL_NUMBER:
        if not abs(value) < values.LARGEST:
            raise Breakdown(f"an integer grew past the limit of {MAX_DIGITS:,} digits")
        spend(steps, _cost_of_number(value))
    return value


def _cost_of_number(value: int) -> int:
    words = value.bit_length() // 64
    return words + words * words // 32


def add(steps: Budget, left: Any, right: Any) -> Any:
    for each in (left, right):
        sized(steps, each, TEXT_COPIED if isinstance(each, str) else ITEMS_COPIED)
    return number(steps, operations.add(left, right))


def compare(steps: Budget, left: Any, right: Any) -> int:
    if type(left) is str and type(right) is str and (owed := cost_of_order(left, right)):
        spend(steps, owed)
    return operations.compare(left, right)


def cost_of_order(left: str, right: str) -> int:
    """Two texts that may be numerals are also compared as versions."""
    if left[:1] not in operations.NUMERAL_STARTS or right[:1] not in operations.NUMERAL_STARTS:
        return len(left) // TEXT_COMPARED
    is_time = left[4:5] == "-"
    return 6 + len(left) // TEXT_COMPARED if is_time and left[:4].isdigit() else 20 + len(left) + len(right)


def equal(steps: Budget, left: Any, right: Any) -> bool:
    """`==` on lists or maps. Those of different lengths are told apart at once."""
    if left and right and len(left) == len(right):
        weighed(steps, left, 2 if isinstance(left, dict) else 1, TEXT_COMPARED)
    return bool(left == right)


def same(steps: Budget, left: Any, right: Any) -> bool:
    """`==` on untyped values, which pays only for as much as it has to look at. `true` is not `1`."""
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        if type(left) is str:
            if (left if len(left) <= TEXT_COMPARED else sized(steps, left, TEXT_COMPARED)) != right:
                return False
        elif isinstance(left, dict):
            if not isinstance(right, dict) or len(left) != len(right):
                return False
            spend(steps, 6 + 2 * len(left))
            for key, item in left.items():
                if key not in right:
                    return False
                pending.append((item, right[key]))
        elif isinstance(left, list):
            if not isinstance(right, list) or len(left) != len(right):
                return False
            spend(steps, 6 + 2 * len(left))
            pending += zip(left, right, strict=True)
        elif left != right or (type(left) is bool) is not (type(right) is bool):
            return False
    return True


def holds(steps: Budget, item: Any, container: Any) -> bool:
    """`in` on a list, or on the set that stands for one."""
    tried = 1 if type(container) is frozenset else len(container)
    if tried <= ITEMS_COMPARED and type(item) is str and len(item) <= TEXT_COMPARED:
        return item in container
    if isinstance(item, _CONTAINERS):
        weighed(steps, item, 1 + tried // ITEMS_COMPARED, 1 + TEXT_COMPARED // (1 + tried))
    elif type(item) is str and len(item) > TEXT_COMPARED:
        spend(steps, tried * (len(item) // TEXT_COMPARED))
    if tried > ITEMS_COMPARED:
        spend(steps, tried // ITEMS_COMPARED)
    return item in container


def occurs(steps: Budget, part: str, text: str) -> bool:
    """`in` on text."""
    if len(text) > TEXT_SEARCHED:
        spend(steps, cost_of_search(part, text))
    return part in text


def cost_of_search(part: str, text: str) -> int:
    """Python tries a short part at each place, and has a linear method for a long one."""
    return len(text) * (1 + min(len(part), 100) // 16) // TEXT_SEARCHED


def identity(steps: Budget, value: Any, type: Type) -> Hashable:
    if value is None or (value.__class__ is str and len(value) < TEXT_COMPARED):
        return value
    return values.identity(weighed(steps, value, 5, TEXT_COMPARED), type, steps)


def written(steps: Budget, write: Callable[[Any], str], value: Any) -> str:
    """A value in a text."""
    if type(value) is str:
        return value
    if type(value) is int and -SMALL_NUMBER < value < SMALL_NUMBER:
        return str(value)
    spend(steps, 16)
    return write(weighed(steps, value, 3, TEXT_WRITTEN))


def cast(steps: Budget, value: Any, accepts: Callable[[Any, Budget], bool], type: Type, subject: str) -> Any:
    """Check a value whose type was not known when the policy was compiled."""
    if not accepts(value, steps):
        operations.refuse_mismatch(value, type, subject, steps)
    return value


def is_as_claimed(
    steps: Budget, value: Any, accepts: Callable[[Any, Budget], bool], type: Type, tag: str, *claim: Any
) -> bool:
    """`value is type`, where a malformed record of that kind must not be passed over as one of another kind."""
    if accepts(value, steps):
        return True
    labels, subject, origin = claim
    if isinstance(value, dict) and tag in value and value[tag] in labels:
        spend(steps, _STEPS_FOR_A_FAULT)
        raise operations.malformed(value, first_mismatches(value, type, steps), tag, subject, origin)
    return False


def replayed(steps: Budget, taken: list[Any]) -> list[Any]:
    """Charge for following a machine's steps, and for checking what each holds."""
    spend(steps, _STEPS_FOR_A_REPLAYED_STEP * len(taken))
    checked = [dict.get(each, key) for each in taken if isinstance(each, dict) for key in ("payload", "gates")]
    weighed(steps, checked, 1, TEXT_COMPARED)
    return taken


def shown(steps: Budget, subject: str, value: Any) -> str:
    """Only the start of a value is shown, so only that is searched for secrets."""
    return operations.shown(subject, weighed(steps, values.abridged(value, 4096), 8, TEXT_WRITTEN))
