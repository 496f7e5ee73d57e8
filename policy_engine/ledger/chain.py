"""The order of records. Clones that write at the same time make the chain a DAG."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from heapq import heapify, heappop, heappush
from itertools import pairwise
from typing import Any

from ..model.times import to_time
from .entries import Entry


def heads_of(entries: Mapping[str, Entry]) -> list[str]:
    """The records that no other follows."""
    return sorted(entries.keys() - {id for entry in entries.values() for id in entry.body["previous"]})


def followed_by(entries: Mapping[str, Entry], heads: Collection[str]) -> set[str]:
    """These records, and all that came before them."""
    found, pending = set(), list(heads)
    while pending:
        if (id := pending.pop()) in entries and id not in found:
            found.add(id)
            pending += entries[id].body["previous"]
    return found


def starts_of(entries: Mapping[str, Entry]) -> dict[str, str]:
    """Give the first step of each step's run. Clones that have not synced may each name a run after their branch."""
    steps, starts = {id: each for id, each in entries.items() if each.is_step}, dict[str, str]()
    for step in in_order(steps, ()):
        if step.body["revision"] == 1 and "place" in step.body:
            starts[step.id] = step.id
        elif earlier := [starts[id] for id in step.body["previous"] if id in starts]:
            starts[step.id] = earlier[0]
    return starts


def in_order(entries: Mapping[str, Entry], attested: Collection[str]) -> list[Entry]:
    """Each record after those it follows, and otherwise by time.

    Attested records are ordered first, with the others taking no time. Else an unsigned record dated in the future
    could hold back the signed ones after it, and so choose which of two clones has the last word.
    """
    before = {id: entries.keys() & entry.body["previous"] for id, entry in entries.items()}
    times = {id: to_time(entry.body["time"]) for id, entry in entries.items()}
    if 0 < len(attested) < len(entries):
        eager = _sorted(before, lambda id: (id in attested, times[id]))
        for earlier, later in pairwise(id for id in eager if id in attested):
            before[later].add(earlier)
    return [entries[id] for id in _sorted(before, times.__getitem__)]


def _sorted(before: dict[str, set[str]], rank: Callable[[str], Any]) -> list[str]:
    """As networkx's lexicographical topological sort, which a warm check cannot afford to import."""
    waiting = {id: len(earlier) for id, earlier in before.items()}
    after = defaultdict(list)
    for id, earlier in before.items():
        for each in earlier:
            after[each].append(id)
    ready = [(rank(id), id) for id, count in waiting.items() if not count]
    heapify(ready)
    order = []
    while ready:
        order.append(heappop(ready)[1])
        for id in after[order[-1]]:
            waiting[id] -= 1
            if not waiting[id]:
                heappush(ready, (rank(id), id))
    return order
