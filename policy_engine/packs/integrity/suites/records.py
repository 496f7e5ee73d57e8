"""Writes what became of a test as the records that the pack reads, with the lines that show it best."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from ....git.changes.contents import lines_in
from ..excerpts import Record, shortened
from .comparing.matching import Loss, Outcome
from .facts import Check, Test, words_in
from .library import Library
from .terms import Place

_CONTROL = r"(return|continue|break|if|for|while)\b"


class _Side:
    def __init__(self, library: Library) -> None:
        self.lines = cache(lambda path: [line.strip() for line in lines_in(library.text(path))])
        self._known = cache(lambda path: set(self.lines(path)))

    def line(self, place: Place) -> str:
        return "".join(self.lines(place.path)[place.line - 1 : place.line])

    def reached(self, tests: list[Test]) -> Counter[str]:
        """Count how often the tests reach each line that asserts."""
        return Counter(self.line(check.trail[0]) for test in tests for check in test.trace.checks)

    def has(self, line: str, paths: Iterable[str]) -> bool:
        return any(line in self._known(path) for path in paths)


class Records:
    def __init__(self, before: Library, after: Library, moved: dict[str, str]) -> None:
        self._before, self._after, self._moved = _Side(before), _Side(after), moved

    def of(self, test: Test, outcome: Outcome) -> list[Record]:
        """Give one record for each fate that the test's assertions met."""
        if not outcome.losses:
            return []
        found: dict[str, Record] = {}
        is_gone = not (outcome.heirs or any(each.new for each in outcome.losses))
        had, has = self._before.reached([test]), self._after.reached(outcome.heirs)
        for loss in outcome.losses:
            fate, line = loss.fate, self._before.line(loss.old.trail[0]) if loss.old else ""
            if fate == "missing":
                fate = "test gone" if is_gone else "case gone" if 0 < has[line] < had[line] else "gone"
            if fate not in found:
                found[fate] = {"test": test.title, "fate": fate, **self._lines(test, outcome, loss, fate)}
        return list(found.values())

    def _lines(self, test: Test, outcome: Outcome, loss: Loss, fate: str) -> Record:
        heir = loss.new.test if loss.new else next(iter(outcome.heirs), None)
        path = heir.place.path if heir else self._moved.get(test.place.path, test.place.path)
        if fate == "test gone":
            return {"path": path, "line": None, "before": shortened(self._heading(test)), "after": None}
        whole = loss.old is None or fate in ("skipped", "unfocused", "hidden")
        olds = _places(loss.old) if loss.old else []
        old = _first_change(olds, self._before, self._after, path) or (olds or [test.place])[0]
        new = loss.cause
        if new is None and heir and not whole:
            places = _places(loss.new.check) if loss.new else []
            places += self._suspects(heir, self._before.line(old))
            new = _first_change(places, self._after, self._before, test.place.path)
            new = new or (loss.new.check.trail[0] if loss.new else None)
        return {
            "path": new.path if new else path,
            "line": new.line if new else heir.place.line if heir else None,
            "before": shortened(self._heading(test) if whole else self._before.line(old)),
            "after": shortened(self._after.line(new)) if new else None,
        }

    def _suspects(self, test: Test, old: str) -> list[Place]:
        """Give the test's lines that are like an old one, and then those that decide what is reached."""
        span = [
            test.place._replace(line=test.place.line + at + 1) for at in range(test.closure.function.text.count("\n"))
        ]
        words = words_in(old)
        shared = {place: len(words & words_in(self._after.line(place))) for place in span}
        alike = sorted((place for place in span if shared[place] * 2 > len(words)), key=lambda place: -shared[place])
        return alike + [place for place in span if re.match(_CONTROL, self._after.line(place))]

    def _heading(self, test: Test) -> str:
        """Give the line that names the test, which may come after its annotations."""
        lines = self._before.lines(test.place.path)[test.place.line - 1 :][:12]
        return next((line for line in lines if test.name in line), "".join(lines[:1]))


def _places(check: Check) -> list[Place]:
    values = [
        each.place._replace(line=each.place.line + at)
        for side in (check.claim.expected, check.claim.subject)
        for each in side.walk()
        if each.place and each.op == "lit"
        for at in range(str(each.ref).count("\n") + 1 if str(each.ref).count("\n") > 2 else 1)
    ]
    trail = check.trail[:-1] or check.trail
    return [trail[0], *values, *trail[1:]]


def _first_change(places: list[Place], side: _Side, other: _Side, path: str) -> Place | None:
    return next((place for place in places if not other.has(side.line(place), {path, place.path})), None)
