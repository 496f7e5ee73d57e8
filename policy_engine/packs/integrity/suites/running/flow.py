"""Follows conditions, handlers and skips, to note what stands between each assertion and a failed test."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from ..facts import Check, Claim, Closure, Hindrance, Scope, Trace
from ..terms import FALSE, NULL, TRUE, Term, call, chain_of, is_text, keyword_of, last_name, listed, lit
from . import matchers
from .claims import ANY_ERROR, claims_of, error_of
from .folding import binary, negated, rows_of, truth_of
from .machine import Exhausted, Leave, Machine

_LATER = {"resolves", "rejects", "then", "setTimeout", "setImmediate", "nextTick"}
ITERATORS = ("forEach", "for_each", "map", "filter", "every", "all", "allMatch")
_PLAIN_DECORATORS = ("wraps", "contextmanager", "property", "staticmethod", "classmethod")
_WAITS = r"\b(done|Wait|join)\b|<-"
_PASSES_ON = r"throw|done|fail|reject|expect|assert"
_MOST_STEPS_KEPT = 200


class Flow(Machine):
    _failed: Hindrance | None = None  # the condition that last led straight to a failure
    _failures = 0
    _throws = 0  # the failures that rest on no condition
    _promises = 0
    _matcher = ""
    _steps_taken: frozenset[Term] = frozenset()

    def follow(self, marks: Sequence[Hindrance], test: Callable[[], object]) -> Trace:
        self.hindrances += marks
        self.trace.skips += marks
        try:
            with suppress(Leave):
                test()
        except (Exhausted, RecursionError):
            self.trace.complete = False
        self.undo()
        return self.trace

    def invoke(self, closure: Closure, values: Sequence[Term]) -> Term:
        """A skip outlives the function that asks for it."""
        skips = len(self.trace.skips)
        value = super().invoke(closure, values)
        self.hindrances += self.trace.skips[skips:]
        return value

    def run_case(self, case: Callable[[], object], marks: Sequence[Hindrance] = ()) -> None:
        """Follow one row or subtest, which can be skipped or end without the others."""
        skips = len(self.trace.skips)
        with self.region(*marks), suppress(Leave):
            case()
        if len(self.entered) > 0:
            del self.trace.skips[skips:]

    def do_function(self, term: Term, scope: Scope) -> Term:
        closure = super().do_function(term, scope)
        if self.entered and any(last_name(each) not in _PLAIN_DECORATORS for each in closure.ref.decorators):
            self.call_back(closure, Term("each"))
        guards = [] if self.entered else [each for each in self.hindrances if each.kind == "conditional"]
        skips = [call("skipif", negated(each.condition)) for each in guards]
        return Term("closure", term.text, ref=closure.ref._replace(decorators=(*closure.ref.decorators, *skips)))

    def note(self, claim: Claim, *, implicit: bool = False) -> None:
        trail, hindrances = tuple(reversed(self.trail)), tuple(self.hindrances)
        self.trace.checks.append(Check(claim, trail, hindrances, self._steps_taken, implicit, self._matcher))
        self.spend(len(hindrances) // 4)

    def demand(self, condition: Term) -> None:
        if condition.op == "object" and (method := self.member(condition, lit("__bool__"))).op == "closure":
            condition = self.invoke(method.ref, [])
        if truth_of(condition) is False:
            self.fail()
        elif condition.op == "call" and last_name(condition) == "all" and len(condition.parts) == 2:
            tests, rows = condition[1], rows_of(condition[1])
            for row in (
                rows if rows is not None else tests.parts[1:] if tests.text == "for" else [Term("each", "", tests)]
            ):
                self.demand(row)
        else:
            for claim in claims_of(condition, self.dialect.is_typed):
                self.note(claim)

    def fail(self) -> None:
        """To fail on a condition is to assert its opposite."""
        self._failures += 1
        guards = [each for each in self.hindrances if each.kind == "conditional"]
        if not guards:
            self._throws += 1
            return
        self._failed, kept, here = guards[-1], self.hindrances, self.trail[-1]
        self.hindrances, self.trail[-1] = [each for each in kept if each is not guards[-1]], guards[-1].place or here
        if guards[-1].condition.op != "raised":
            for claim in claims_of(guards[-1].condition, self.dialect.is_typed, holds=False):
                self.note(claim)
        self.hindrances, self.trail[-1] = kept, here

    def branch(self, condition: Term, arms: Sequence[Term], scope: Scope) -> Term:
        guards = [Hindrance("conditional", self.trail[-1], each) for each in (condition, negated(condition))]
        start, values, leaves, failed, skips = len(self.trace.checks), [], [], False, len(self.trace.skips)
        for guard, arm in zip(guards, arms, strict=True):
            leave = None
            try:
                with self.region(guard, uncertain=True):
                    values.append(self.run(arm, scope))
            except Leave as left:
                leave = left
            failed |= self._failed is guard
            leaves.append(leave)
        self.hindrances += [each for each in self.trace.skips[skips:] if each.condition != TRUE]
        if failed:
            for check in self.trace.checks[start:]:
                check.hindrances = tuple(each for each in check.hindrances if each not in guards)
        if leaves[0] and leaves[1]:
            raise Leave(leaves[0].kind, Term("other", "either", condition, leaves[0].value, leaves[1].value))
        for leave, other in zip(leaves, reversed(guards), strict=True):
            if leave and not failed and leave.kind != "end":
                self.hindrances.append(other)
                self.note_early_return(leave.value)
        return values[0] if len(values) == 1 else Term("other", "either", condition, *values)

    def do_assert(self, term: Term, scope: Scope) -> Term:
        """An assertion that seems always to fail is about a variable that was set out of sight."""
        condition = self.run(term[0], scope)
        self.demand(term[0] if truth_of(condition) is False and term[0].op != "lit" else condition)
        return NULL

    def do_throw(self, term: Term, scope: Scope) -> Term:
        if last_name(self.run(term[0], scope)) not in ("SkipTest", "TestAbortedException"):
            self.fail()
        raise Leave("end" if len(self.entered) < 2 else "return")

    def do_statement(self, term: Term, scope: Scope) -> Term:
        """A call whose value is dropped is a step of the test. If it makes a promise, nothing waits for that."""
        if term[0].op == "binary" and term[0].text in ("&&", "||"):
            arms = (term[0][1], NULL) if term[0].text == "&&" else (NULL, term[0][1])
            return self.run(Term("if", "", term[0][0], *arms), scope)
        start, promises = len(self.trace.checks), self._promises
        value = self.run(term[0], scope)
        if term[0].op == "attr" and matchers.is_fluent(value):
            self.call_foreign(value, scope)
        if term[0].op == "call" and value.op == "call" and len(self._steps_taken) < _MOST_STEPS_KEPT:
            self._steps_taken |= {value}
        if term[0].op == "call" and self._is_left_running(term[0], promises, scope):
            self.hinder(start, Hindrance("unawaited", self.trail[-1]))
        return value

    def do_call(self, term: Term, scope: Scope) -> Term:
        start, value = len(self.trace.checks), super().do_call(term, scope)
        if term[0].text == "catch" and term[-1].op == "function" and not re.search(_PASSES_ON, term[-1].text):
            self._mark_caught(start)
        return value

    def _is_left_running(self, term: Term, promises: int, scope: Scope) -> bool:
        if self.entered and re.search(_WAITS, self.entered[-1].text):
            return False
        callee = scope.find(term[0].text) if term[0].op == "name" else None
        is_async = callee is not None and callee.op == "closure" and callee.ref.function.is_async
        if self.dialect.is_typed:
            return is_async or last_name(term) in ("go", "spawn")
        is_loop = last_name(term) in ITERATORS and self._promises > promises
        return is_async or is_loop or not _LATER.isdisjoint(chain_of(term))

    def do_try(self, term: Term, scope: Scope) -> Term:
        """`try: f(); fail() except E: ...` asserts that `f()` raises `E`."""
        body, otherwise, last, *handlers = term.parts
        start, calls, failures = len(self.trace.checks), len(self.trace.calls), self._failures
        leave = self._attempt(body, scope)
        stop, subject = len(self.trace.checks), self._last_call(calls)
        leave = leave or self._attempt(otherwise, scope)
        is_counted = any(last_name(each) in ("assertions", "hasAssertions") for each in self.trace.calls)
        expects = (self._failures > failures or is_counted) and len(self.trace.checks) == start
        for handler in handlers:
            kinds, failures = self.run(handler[0], scope), self._failures
            self.trail[-1] = handler.place or self.trail[-1]
            guard = Hindrance("conditional", self.trail[-1], Term("raised"))
            self.bind(handler[1], error_of(subject), scope)
            with self.region(*([] if expects else [guard]), uncertain=True):
                left = self._attempt(handler[2], scope)
            returns = left is not None and left.kind in ("return", "continue") and self._failures == failures
            if expects or (returns and stop == start):
                self.note(Claim(subject, "raises", kinds))
            elif self._failures == failures or not (left or self._failed is guard):
                kind: Literal["caught", "conditional"] = "caught" if self._catches_failures(kinds) else "conditional"
                self.hinder(start, Hindrance(kind, guard.place, TRUE if kind == "caught" else kinds), stop)
            self.hindrances += [guard] * (returns and not expects)
        failures, left = self._failures, self._attempt(last, scope)
        if left and self._failures == failures:
            self._mark_caught(start)
        if left := left or (None if expects else leave):
            raise left
        return NULL

    def _attempt(self, term: Term, scope: Scope) -> Leave | None:
        try:
            self.run(term, scope)
        except Leave as leave:
            return leave
        return None

    def _last_call(self, since: int) -> Term:
        made = [each for each in self.trace.calls[since:] if not last_name(each).endswith(("Error", "Exception"))]
        return made[-1] if made else Term("other", "block")

    def _watch(self) -> Callable[[], Term]:
        """Give a function that says what may have raised since now. The test's own `throw` is an alternative."""
        calls, throws = len(self.trace.calls), self._throws
        return lambda: binary("or", self._last_call(calls), Term("raised") if self._throws > throws else FALSE)

    def _catches_failures(self, kinds: Term) -> bool:
        return any(last_name(each) in self.dialect.catches_failures for each in kinds.walk())

    def _mark_caught(self, start: int, stop: int | None = None) -> None:
        self.hinder(start, Hindrance("caught", self.trail[-1]), stop)

    def do_with(self, term: Term, scope: Scope) -> Term:
        target, body, place = term[1], term[2], self.trail[-1]
        if term[0].op == "call" and self._with_generator(term, scope):
            return NULL
        manager = self.run(term[0], scope)
        start, raiser = len(self.trace.checks), self._watch()
        self.bind(target, manager, scope)
        leave = self._attempt(body, scope)
        stop, self.trail[-1] = len(self.trace.checks), place
        if manager.op == "expectation":
            self._raises(raiser(), manager.parts, manager.text)
            self.bind(target, error_of(raiser()), scope)
            swallows = manager.text == "raises" and self._catches_failures(listed(*manager.parts[:1]))
        elif manager.op == "object":
            swallows = self.apply(self.member(manager, lit("__exit__")), [], scope) == TRUE
        else:
            swallows = last_name(manager) == "suppress" and self._catches_failures(manager)
        if swallows:
            self._mark_caught(start, stop)
        if leave and manager.op != "expectation":
            raise leave
        return NULL

    def expecting(self, error: Sequence[Term] | None, test: Callable[[], object]) -> None:
        """Follow a test that may be declared to raise, in which case a failed assertion could pass for that."""
        start, raiser, place = len(self.trace.checks), self._watch(), self.trail[-1]
        test()
        if error is not None:
            self.trail[-1] = next((each.place for each in error if each.place), place)
            if not error or is_text(error[0]) or self._catches_failures(listed(*error)):
                self._mark_caught(start)
            self._raises(raiser(), error)

    def _with_generator(self, term: Term, scope: Scope) -> bool:
        callee = scope.find(term[0][0].text) if term[0][0].op == "name" else None
        if callee is None or callee.op != "closure" or "yield" not in callee.ref.function.words:
            return False
        values = self.run_all(term[0].parts[1:], scope)

        def resume(value: Term) -> None:
            self.bind(term[1], value, scope)
            self.run(term[2], scope)

        self.on_yield = resume
        self.invoke(callee.ref, values)
        return True

    def do_defer(self, term: Term, scope: Scope) -> Term:
        start, calls, failures = len(self.trace.checks), len(self.trace.calls), self._failures
        place = self.trail[-1]
        self.run(term[0], scope)
        recovers = any(last_name(each) == "recover" for each in self.trace.calls[calls:])
        if recovers and len(self.trace.checks) == start and self._failures == failures:
            self.hindrances.append(Hindrance("caught", place))
        return NULL

    def skip(self, condition: Term) -> None:
        if truth_of(condition) is not False:
            guards = [each.condition for each in self.hindrances if each.kind == "conditional"]
            for guard in guards:
                condition = binary("and", guard, condition)
            self.hindrances.append(mark := Hindrance("skipped", self.trail[-1], condition))
            self.trace.skips.append(mark)

    def call_back(self, value: Term, argument: Term, depth: int = 0) -> None:
        """Take it that a function which is handed to other code is called."""
        if value.op == "closure":
            self._promises += value.ref.function.is_async
            with self.region(uncertain=True), suppress(Leave):
                self.invoke(value.ref, [argument])
        elif value.op in ("list", "map", "pair", "keyword") and not value.constant and depth < 3:
            for part in value.parts:
                self.call_back(part, argument, depth + 1)

    def _raises(self, subject: Term, values: Sequence[Term], relation: str = "raises") -> None:
        given = [each for each in values if each.op != "keyword"]
        if given and given[0].op == "call" and last_name(given[0]) != "regex":
            given = [given[0][0], *given[0].parts[1:2]]
        texts = [each for each in given if is_text(each) or last_name(each) in ("regex", "escape")][:1]
        kinds = [each for each in given[:1] if each not in texts and each.op not in ("map", "closure")]
        self.note(Claim(subject, relation, kinds[0] if kinds else ANY_ERROR))
        for text in filter(None, [*texts, keyword_of(listed(*values), "match")]):
            self.note(Claim(error_of(subject), "has", text[1] if text.op == "call" and text.parts[1:] else text))
        for pair in given[0].parts if given and given[0].op == "map" else ():
            if pair.op == "pair":
                self.demand(binary("==", self.member(error_of(subject), pair[0]), pair[1]))
