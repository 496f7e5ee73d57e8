"""Proves from their form that one condition asks more than another.

Plain logic is not enough, since an error closes a gate: `b` does not imply `a or b` if `a` can fail to be computed.
"""

from ...syntax import tree

# Whether a higher bound asks more.
_RISING = {">": True, ">=": True, "<": False, "<=": False}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def implies(new: tree.Expression, old: tree.Expression) -> bool:
    """Wherever `new` is true without an error, so is `old`."""
    if new == old or is_tighter_bound(new, old):
        return True
    match new, old:
        case _, tree.Logic(operator="and"):
            return all(implies(new, each) for each in old.operands)
        case tree.Logic(operator="and"), _:
            # A type test changes how what follows it reads a value.
            tests = [number for number, each in enumerate(new.operands) if narrows(each)]
            return any(implies(each, old) for each in new.operands[: tests[0] + 1 if tests else None])
        case tree.Logic(operator="or"), tree.Logic(operator="or"):
            return new.operands == old.operands[: len(new.operands)]
        case _, tree.Logic(operator="or"):
            return implies(new, old.operands[0])
        case (
            tree.Call(callee=tree.Variable(name="all"), arguments=(tree.Comprehension() as asked,)),
            tree.Call(callee=tree.Variable(name="all"), arguments=(tree.Comprehension() as before,)),
        ):
            return asked.loops == before.loops and implies(asked.element, before.element)
    return False


def narrows(node: tree.Node) -> bool:
    return any(isinstance(each, tree.Is) for each in node.walk())


def only_adds_at_the_end(new: tree.Expression, old: tree.Expression) -> bool:
    """Then wherever `old` is false, `new` is false too, and not an error."""
    before = old.operands if isinstance(old, tree.Logic) and old.operator == "and" else (old,)
    return isinstance(new, tree.Logic) and new.operator == "and" and new.operands[: len(before)] == before


def is_tighter_bound(new: tree.Expression, old: tree.Expression) -> bool:
    """The same value is compared, so the two have the same errors."""
    if not (asked := _bound(new)) or not (before := _bound(old)) or asked[0] != before[0]:
        return False
    (_, comparator, limit), (_, old_comparator, old_limit) = asked, before
    match limit, old_limit:
        case tree.ListLiteral(), tree.ListLiteral() if comparator == old_comparator and comparator.endswith("in"):
            fewer, more = (limit, old_limit) if comparator == "in" else (old_limit, limit)
            kinds = {type(each.value) if isinstance(each, tree.Constant) else None for each in more.items}
            return bool(fewer.items) and kinds in ({str}, {int}) and set(fewer.items) <= set(more.items)
        case tree.Constant(value=int() | float() as number), tree.Constant(value=int() | float() as old_number):
            if comparator not in _RISING or _RISING[comparator] != _RISING.get(old_comparator):
                return False
            if number == old_number:
                return len(comparator) <= len(old_comparator)
            return (number > old_number) == _RISING[comparator]
    return False


def _bound(node: tree.Expression) -> tuple[tree.Expression, str, tree.Expression] | None:
    match node:
        case tree.Comparison(operands=(tree.Constant() as limit, value), operators=(comparator,)) if (
            comparator in _MIRRORED
        ):
            return value, _MIRRORED[comparator], limit
        case tree.Comparison(operands=(value, limit), operators=(comparator,)):
            return value, comparator, limit
    return None
