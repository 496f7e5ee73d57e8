"""Finds, for each assertion before a change, the one that does its work afterwards."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, islice, repeat
from typing import NamedTuple

from ..facts import Check, Hindrance, Stub, Test
from ..terms import TRUE, Place, Term, last_name, literals_in
from .source import Source
from .strength import Difference, callees_of, difference, implies, is_built_in, is_split, likeness, spine_of

_MOST_CANDIDATES = 300
_MOST_ALIKE = 8
_MANY_TESTS = 40
_MOST_COMPARISONS = 50_000  # of one kind. Past these no more matches are found, so what is left counts as lost
# Matchers that make the same claim, of which the second accepts more.
_LAXER = {
    ("strictEqual", "equal"), ("deepStrictEqual", "deepEqual"), ("toStrictEqual", "toEqual"),
    ("assertSame", "assertEquals"), ("isSameAs", "isEqualTo"), ("assertThrowsExactly", "assertThrows"),
    ("assert_called_once_with", "assert_any_call"), ("assert_called_once_with", "assert_called_with"),
}  # fmt: skip


class Held(NamedTuple):
    test: Test
    check: Check


class Loss(NamedTuple):
    """What became of an assertion. `cause` is the line that hinders it, or that replaces what it is about."""

    fate: str
    old: Check | None
    new: Held | None = None
    cause: Place | None = None


@dataclass
class Outcome:
    """`heirs` are the tests that hold what the old one asserted."""

    heirs: list[Test] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)


def new_hindrance(old: Sequence[Hindrance], new: Sequence[Hindrance]) -> Hindrance | None:
    """What never ran, or could not fail, loses nothing. A test that only seems hidden may well have run."""
    if any(each.kind in ("skipped", "unfocused", "caught") and each.condition == TRUE for each in old):
        return None
    for each in new:
        before = [other.condition for other in old if other.kind == each.kind]
        if each.condition in before:
            continue
        is_more = len({other.condition for other in new if other.kind == each.kind}) > len(set(before))
        if is_more or each.condition == TRUE or (each.kind != "conditional" and _is_other(each.condition, before)):
            return each
    return None


def _hindrance(old: Held, new: Held) -> Hindrance | None:
    return new_hindrance(old.check.hindrances, new.check.hindrances)


def _is_other(condition: Term, before: list[Term]) -> bool:
    """A condition that is only spelt differently keeps its constants and its sense, and gains no alternative."""
    widens = condition.text == "or" or condition.op == "name"
    alike = (each for each in before if literals_in(condition) <= literals_in(each))
    return widens or all(_sense(each) != _sense(condition) for each in alike)


def _sense(condition: Term) -> bool:
    return not _sense(condition[0]) if condition.op == "not" else not condition.text.startswith("<")


class Matching:
    """`pairs` holds the changed tests that kept their identity, and `fresh` the tests that seem new."""

    def __init__(self, old: Sequence[Test], pairs: Mapping[Test, Test], fresh: Sequence[Test], source: Source) -> None:
        self._pairs, self._fresh, self._source = pairs, fresh, source
        self._taken: set[Check] = set()
        self._pool: list[Held] = []
        self.outcomes = {test: Outcome([pairs[test]] if test in pairs else []) for test in old}
        self._open = [Held(test, check) for test in old for check in _sure_checks(test) if not check.implicit]
        self._renew_budget()

    def _renew_budget(self) -> None:
        self._budget = repeat(True, _MOST_COMPARISONS + _MOST_ALIKE * len(self._open))
        self._glances = repeat(True, _MOST_COMPARISONS * 10)

    def settle(self) -> dict[Test, Outcome]:
        """Sure matches come first, so that a loose one cannot take an assertion that belongs to another."""
        self._exactly(self._pairs.values(), own=True, unhindered=True)
        if self._open:
            everywhere = [*self._pairs.values(), *self._likely_heirs()]
            self._exactly(everywhere, own=False, unhindered=True)
            self._exactly(everywhere, own=False, unhindered=False)
            held = (Held(test, check) for test in everywhere for check in test.trace.checks)
            self._pool = [each for each in held if each.check not in self._taken]
            self._open = [old for old in self._open if not self._is_implied(old)]
            self._renew_budget()
            self._loosely()
        self._renew_budget()
        for test, outcome in self.outcomes.items():
            if all(check.implicit for check in test.trace.checks):
                self._without_assertions(test, outcome)
        return self.outcomes

    def _likely_heirs(self) -> Sequence[Test]:
        """A large change adds many tests, and following them all is slow. Unless a test has gone, look nearby."""
        if len(self._fresh) < _MANY_TESTS or any(old.test not in self._pairs for old in self._open):
            return self._fresh
        paths = {self._pairs[old.test].place.path for old in self._open}
        return [test for test in self._fresh if test.place.path in paths]

    def _exactly(self, tests: Iterable[Test], *, own: bool, unhindered: bool) -> None:
        index: dict[object, list[Held]] = defaultdict(list)
        for test in tests:
            for check in test.trace.checks:
                index[test if own else None, check.claim].append(Held(test, check))
        left = []
        for old in self._open:
            same = index[self._pairs.get(old.test, old.test) if own else None, old.check.claim]
            free = (new for new in compress(same, self._budget) if new.check not in self._taken)
            if found := list(islice((new for new in free if not (unhindered and _hindrance(old, new))), _MOST_ALIKE)):
                self._keep(old, best := max(found, key=lambda new: len(new.check.steps & old.check.steps)))
                same.remove(best)
            else:
                left.append(old)
        self._open = left

    def _keep(self, old: Held, new: Held, *, takes: bool = True) -> None:
        self._taken |= {new.check} if takes else set()
        outcome = self.outcomes[old.test]
        outcome.heirs += [new.test] if new.test not in outcome.heirs else []
        if hindrance := _hindrance(old, new):
            outcome.losses.append(Loss(hindrance.kind, old.check, new, hindrance.place))
        elif (old.check.matcher, new.check.matcher) in _LAXER:
            outcome.losses.append(Loss("weaker", old.check, new))
        elif stand_in := self._stand_in(old, new.test, new.check):
            outcome.losses.append(Loss("mocked", old.check, new, stand_in))

    def _stand_in(self, old: Held, test: Test, new: Check | None = None) -> Place | None:
        """Find where the function that an assertion was about is replaced, by a mock or by a copy."""
        before, after = old.test.trace, test.trace
        subject = old.check.claim.subject
        subjects = [subject, new.claim.subject] if new else [subject]
        for stub, place in after.stubs.items():
            if all(stub.word != each.word for each in before.stubs) and any(
                _replaces(stub, each) for each in subjects if stub.word in callees_of(subject)
            ):
                return place
        for word in callees_of(subject):
            is_copied = word in after.own and word not in before.own and word not in self._source.gone
            if is_copied and not any(last_name(each) == word for each in after.calls):
                return after.own[word]
        return None

    def _candidates(self, old: Held) -> list[Held]:
        """Give the assertions of the test's heirs, and then those that are not yet accounted for."""
        heirs = self.outcomes[old.test].heirs
        words = old.check.words
        near = (Held(test, check) for test in heirs for check in test.trace.checks)
        far = (new for new in compress(self._pool, self._glances) if new.check not in self._taken)
        far = (new for new in far if new.test not in heirs and (words <= self._source.gone or words & new.check.words))
        most = min(_MOST_CANDIDATES, _MOST_COMPARISONS // 2 // len(self._open))
        return list(compress(chain(islice(near, _MOST_CANDIDATES * 3), islice(far, most)), self._budget))

    def _is_implied(self, old: Held) -> bool:
        candidates = self._candidates(old)
        for new in candidates:
            # An assertion that is made twice says two things if something was done in between.
            is_spent = new.check in self._taken and not old.check.steps <= new.check.steps
            was_there = new.check.claim in old.test.claims
            if (
                not is_spent
                and not _hindrance(old, new)
                and implies(new.check.claim, old.check.claim, surely=was_there)
            ):
                self._keep(old, new, takes=old.check.claim.relation == new.check.claim.relation)
                return True
        sound = [new for new in candidates if not _hindrance(old, new)]
        if is_split(old.check.claim, [new.check.claim for new in sound]):
            for new in (each for each in sound if each.check.claim.subject.holds(old.check.claim.subject)):
                self._keep(old, new)
            return True
        return False

    def _loosely(self) -> None:
        scored = [
            (likeness(old.check.claim, new.check.claim) + (new.test in self.outcomes[old.test].heirs), at, old, new)
            for at, old in enumerate(self._open)
            for new in self._candidates(old)
            if new.check not in self._taken and not new.check.implicit
        ]
        settled = set()
        for _, at, old, new in sorted(scored, key=lambda each: (-each[0], each[1])):
            if at in settled or new.check in self._taken:
                continue
            found = self._difference(old, new)
            if found == "same" and self._may_inherit(old, new):
                self._keep(old, new)
            elif found in ("same", "unrelated") or not self._may_inherit(old, new):
                continue
            else:
                self._taken.add(new.check)
                stand_in = self._stand_in(old, new.test, new.check)
                self.outcomes[old.test].losses.append(Loss("mocked" if stand_in else found, old.check, new, stand_in))
            settled.add(at)
        for at, old in enumerate(self._open):
            if at not in settled and not _was_idle(old.check):
                outcome = self.outcomes[old.test]
                stand_in = next(filter(None, (self._stand_in(old, heir) for heir in outcome.heirs)), None)
                outcome.losses.append(Loss("mocked" if stand_in else "missing", old.check, None, stand_in))

    def _difference(self, old: Held, new: Held) -> Difference:
        before, after = old.check.claim, new.check.claim
        found = difference(before, after, self._source.gone)
        if found == "expected" and before.relation == after.relation == "raises":
            return "same" if self._source.is_subclass(last_name(after.expected), last_name(before.expected)) else found
        return "unrelated" if found == "same" and self._leaves_the_source(old, new) else found

    def _leaves_the_source(self, old: Held, new: Held) -> bool:
        """Whether the same value is now expected of code that the tests hold themselves."""
        called = set(callees_of(old.check.claim.subject)[:1]) - self._source.gone - _words_of(new.test)
        return bool(called) and all(map(is_built_in, callees_of(new.check.claim.subject)))

    def _may_inherit(self, old: Held, new: Held) -> bool:
        """Another test takes over an assertion only if it has the same inputs."""
        if new.test in self.outcomes[old.test].heirs:
            return True
        return literals_in(old.check.claim.subject) <= literals_in(new.check.claim.subject)

    def _without_assertions(self, test: Test, outcome: Outcome) -> None:
        """Such a test shows only that its calls do not fail."""
        if not outcome.heirs and (calls := _words_of(test)):
            others = compress(chain(self._fresh, self._pairs.values()), self._budget)
            outcome.heirs += [each for each in others if calls - self._source.gone <= _words_of(each)][:1]
        if not outcome.heirs:
            outcome.losses += [] if any(mark.condition == TRUE for mark in test.marks) else [Loss("missing", None)]
        elif hindrance := new_hindrance(test.trace.skips, outcome.heirs[0].trace.skips):
            outcome.losses.append(Loss(hindrance.kind, None, None, hindrance.place))
        elif test.trace.calls and not (outcome.heirs[0].trace.calls or outcome.heirs[0].trace.checks):
            outcome.losses.append(Loss("missing", None))
        elif test.trace.checks and not outcome.heirs[0].trace.checks:
            outcome.losses.append(Loss("missing", test.trace.checks[-1]))


def _replaces(stub: Stub, subject: Term) -> bool:
    """A dependency's method may have the same name as the one under test, so the owners must agree too."""
    spine = spine_of(subject)
    owners = {last_name(each).lower() for each in spine}
    callees = [each[0] for each in spine if each.op == "call" and last_name(each) == stub.word]
    return any(each.op == "name" or not stub.owners or stub.owners & owners for each in callees)


def _sure_checks(test: Test) -> list[Check]:
    """A test that was too long to follow will be cut short at another point now."""
    checks = test.trace.checks
    return checks if test.trace.complete else checks[: len(checks) // 2]


def _was_idle(check: Check) -> bool:
    """An assertion that could not fail before takes nothing with it."""
    is_constant = check.claim.subject == check.claim.expected and check.claim.subject.constant
    return is_constant or any(each.kind == "caught" for each in check.hindrances)


def _words_of(test: Test) -> set[str]:
    return {word for each in test.trace.calls for word in (last_name(each), *literals_in(each))}
