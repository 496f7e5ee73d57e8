"""Finds the lines of a CODEOWNERS file that decide who owns each path."""

from collections.abc import Iterable, Sequence

from ...model.limits import Pay, unpaid
from .dialects import Entry
from .patterns import Patterns


def owned_paths(entries: Sequence[Entry], paths: Iterable[str], pay: Pay = unpaid) -> list[tuple[Entry, list[str]]]:
    """In each section the last match decides, unless an exclusion matches too. Give the entries that have owners."""
    patterns = Patterns(pay)
    for number, entry in enumerate(entries):
        for shape in entry.shapes:
            patterns.add(shape, number)
    owned: dict[int, list[str]] = {}
    for path in paths:
        numbers = patterns.matching(path)
        pay(4 * len(numbers))
        excluded = {entries[number].section for number in numbers if entries[number].excludes}
        for section, number in {entries[number].section: number for number in numbers}.items():
            if section not in excluded and entries[number].owners:
                owned.setdefault(number, []).append(path)
    return [(entries[number], owned[number]) for number in sorted(owned)]
