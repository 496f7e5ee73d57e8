"""Finds the filters of a loop that an index can answer, so that the obvious way to write a join is linear."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ...model.types import ANY, INT
from ...runtime.evaluation import lookups
from ..terms.building import call, negation, read, thunk, tuple_of
from ..terms.forms import (
    Comprehension,
    Conditional,
    Constant,
    CurrentEvaluation,
    Embedded,
    Equal,
    FieldOf,
    Fixed,
    FunctionCall,
    Grouping,
    In,
    IsNull,
    ListOf,
    Local,
    LocalValue,
    Logic,
    Loop,
    Not,
    Order,
    Subscript,
    Term,
)
from ..terms.steps import Routine

_MOST_INLINED = 4
_Safe = Fixed | LocalValue | FieldOf | IsNull | Not | Logic | Conditional | ListOf | Equal | In


class Join(NamedTuple):
    """Conditions that an item must meet, split into what is known of the item and what is asked of it.

    A loop may pass over an item only if its condition would be false there, with no error and no input read. So a
    condition can serve only while all before it are known not to raise: by their form, or by having been computed.
    """

    item: Local
    filters: list[Term]  # on the item alone: applied as the index is built
    guards: list[Term]  # not on the item at all: tested before the probes are computed
    keys: list[Term]
    probes: list[Term]
    held: Term | None = None  # a list in the item, any member of which is a key
    among: Term | None = None  # a list outside it, any member of which is a probe
    rest: list[Term] | None = None  # of a search whose conditions cannot raise, those that the index does not answer

    @property
    def is_exact(self) -> bool:
        """Whether the index answers a search in full, so that one item for each key is enough."""
        return self.rest == []

    def builder(self, source: Local) -> Term:
        """The term that builds the index of `source`."""
        keys, entry, conditions = self.keys, read(self.item), self.filters
        loops = [Loop(self.item, read(source))]
        if self.among is not None:
            position = Local("position", INT)
            entry = tuple_of(read(position), entry)
            item = ListOf((Subscript(read(source), read(position)),))
            loops = [Loop(position, call(range, ANY, call(len, INT, read(source)))), Loop(self.item, item)]
        if conditions:
            loops[-1] = loops[-1]._replace(filter=Logic("and", tuple(conditions)))
        if self.held is not None:
            member = Local("member", ANY)
            keys = [*keys, read(member)]
            loops.append(Loop(member, _after(self.keys, call(frozenset, ANY, self.held))))
        if self.is_exact:
            return call(dict, ANY, Comprehension(tuple_of(_key(keys), entry), tuple(loops)))
        return Grouping(_key(keys), entry, tuple(loops))

    def lookup(self, builder: Term, source: Term, optimise: Callable[[Term], Term]) -> Term:
        """The term that stands in for the loop's source."""
        arguments = (CurrentEvaluation(), builder, source)
        probes, guards = [optimise(probe) for probe in self.probes], [optimise(guard) for guard in self.guards]
        if self.among is not None:
            member = Local("member", ANY)
            each = Comprehension(_key([*probes, read(member)]), (Loop(member, optimise(self.among)),))
            keys = _guarded(guards, _after(probes, each), ListOf(()))
            return call(lookups.matching_any, source.type, *arguments, thunk(keys))
        key = _guarded(guards, _key(probes), Embedded(lookups.NO_KEY))
        if all(map(_is_safe, guards + probes)):
            return call(lookups.one_matching if self.is_exact else lookups.matching, source.type, *arguments, key)
        return call(lookups.matching_computed, source.type, *arguments, thunk(key))


def plan_join(item: Local, conditions: list[Term], functions: Mapping[str, Routine], is_search: bool) -> Join | None:
    """`conditions` are tested on each item in turn, and the first that is false dismisses it.

    A search asks only whether some item meets them all.
    """
    join = Join(item, [], [], [], [])
    best: Join | None = None
    rest = []
    parts = [part for each in conditions for part in _conjuncts(each, True, functions, 0)]
    for condition in parts:
        if item not in condition.free:
            join = join._replace(guards=[*join.guards, _after(join.probes, condition)])
        elif condition.free == {item}:
            join = join._replace(filters=[*join.filters, _after(join.keys, condition)])
        elif wider := _with_key(join, condition):
            join = best = wider
            if join.held or join.among:
                break
        elif not _is_safe(condition):
            break
        else:
            rest.append(condition)
    is_split = best and is_search and not (join.held or join.among) and all(map(_is_safe, parts))
    return join._replace(rest=rest) if is_split else best


def _with_key(join: Join, condition: Term) -> Join | None:
    if not isinstance(condition, Equal | In):
        return None
    left, right = condition.operands
    for own, other in ((left, right), (right, left)):
        if own.free != {join.item} or join.item in other.free or not is_hashable(left):
            continue
        if isinstance(condition, Equal) and is_hashable(right):
            return join._replace(keys=[*join.keys, own], probes=[*join.probes, other])
        if isinstance(condition, In) and right.type.kind == "list" and own is left:
            return join._replace(keys=[*join.keys, own], among=other)
        if isinstance(condition, In) and right.type.kind == "list":
            return join._replace(probes=[*join.probes, other], held=own)
    return None


def is_hashable(term: Term) -> bool:
    """For an operand of `==` or `in`, which the checker has already made a key if it was a record or untyped."""
    return term.type.present.kind not in ("list", "map")


def _conjuncts(term: Term, holds: bool, functions: Mapping[str, Routine], depth: int) -> Iterator[Term]:
    """The conditions, in order, that are all true just when `term` is `holds`."""
    if isinstance(term, Not):
        yield from _conjuncts(term.operand, not holds, functions, depth)
    elif isinstance(term, Logic) and term.operator == ("and" if holds else "or"):
        for operand in term.conditions:
            yield from _conjuncts(operand, holds, functions, depth)
    elif isinstance(term, FunctionCall) and depth < _MOST_INLINED and (inlined := _inlined(term, functions)):
        yield from _conjuncts(inlined, holds, functions, depth + 1)
    else:
        yield term if holds else negation(term)


def _inlined(term: FunctionCall, functions: Mapping[str, Routine]) -> Term | None:
    function = functions.get(term.routine)
    if function is None or isinstance(function.body, list) or not all(map(_is_safe, term.arguments)):
        return None
    return _substitute(function.body, dict(zip(function.parameters, term.arguments, strict=True)))


def _substitute(term: Term, arguments: dict[Local, Term]) -> Term:
    if isinstance(term, LocalValue):
        return arguments.get(term.local, term)
    if term.free.isdisjoint(arguments):
        return term
    return term.with_operands([_substitute(operand, arguments) for operand in term.operands])


def _is_safe(term: Term) -> bool:
    """Whether it can neither raise nor read an input, even outside the condition that narrowed its type."""
    is_safe_itself = isinstance(term, _Safe) or (isinstance(term, Order) and not term.is_untyped)
    return is_safe_itself and not term.narrowed and all(map(_is_safe, term.operands))


def _key(parts: list[Term]) -> Term:
    return parts[0] if len(parts) == 1 else tuple_of(*parts)


def _after(earlier: list[Term], result: Term) -> Term:
    """Give `result`, once the earlier terms have been computed and so are known not to raise."""
    computed = [term for term in earlier if not _is_safe(term)]
    return Subscript(tuple_of(*computed, result), Constant(-1)) if computed else result


def _guarded(guards: list[Term], key: Term, otherwise: Term) -> Term:
    return Conditional(Logic("and", tuple(guards)), key, otherwise, ANY) if guards else key
