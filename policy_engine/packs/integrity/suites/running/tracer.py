"""Says what a call of other code means to a test: an assertion, a skip, a mock, or a step."""

from collections.abc import Sequence
from contextlib import suppress

from ..facts import Claim, Hindrance, Scope
from ..terms import FALSE, NULL, Term, arguments_of, call, chain_of, last_name, listed, lit
from . import doubles, matchers
from .claims import ANY_ERROR, error_of
from .flow import ITERATORS, Flow
from .folding import applied, negated, rows_of, truth_of
from .machine import Leave

TESTER = Term("tester")
_SUBTESTS = ("Run", "test", "step")
# What calls a function only in some cases, or where its failure is not the test's.
_ASIDE = ("ifPresent", "Thread", "runAsync", "supplyAsync", "inspect")


class Tracer(Flow):
    def call_foreign(self, term: Term, scope: Scope) -> Term:
        word = last_name(term)
        self._matcher = word if "strict" not in chain_of(term) else ""
        if term.op == "attr":
            return self._fluent(term)
        if matchers.is_failure(term):
            self.fail()
            return NULL
        if (condition := doubles.skip_condition(term)) is not None:
            self.skip(condition)
            return Term("name", word) if word != "importorskip" else term
        if word in ("verify", "verifyNoMoreInteractions", "verifyNoInteractions", "expect") and term[0].op == "name":
            return term
        if matchers.is_fluent(term):
            return self._fluent(term)
        if chain_of(term)[0] == "verify" and term[0].op == "attr" and self.dialect.is_typed:
            given = arguments_of(term[0][0])
            modes = [each for each in given[1:] if each != call("times", lit(1))]
            self.note(Claim(Term("attr", word, listed(*given[:1])), "verified", listed(*term.parts[1:], *modes)))
            return NULL
        if parts := matchers.plain_parts(term, self.dialect.is_typed):
            return self._plain(*parts, scope)
        if stubbed := doubles.stubbed_by(term):
            self.trace.stubs[stubbed] = self.trail[-1]
        return self._ordinary(term, word, scope)

    def _ordinary(self, term: Term, word: str, scope: Scope) -> Term:
        owner, values = term[0][0] if term[0].op == "attr" else NULL, term.parts[1:]
        if word in ("unwrap", "expect", "unwrap_err", "expect_err") and owner != NULL and self.dialect.is_typed:
            is_error = word.endswith("err")
            self.note(Claim(owner, "raises", ANY_ERROR) if is_error else Claim(owner, "not ==", NULL), implicit=True)
            return error_of(owner) if is_error else owner
        if word in ("expect", "andExpect") and owner.op == "call":
            self.note(Claim(owner, "responds", listed(*values)))
            return owner
        if word == "isThrownBy" and values:
            self._raises(self._forced(values[0]), arguments_of(owner) or [Term("name", last_name(owner)[10:])])
            return call("assertThat", error_of(self._forced(values[0])))
        if word == "T" and not values:
            return TESTER
        if values and values[-1].op == "closure":
            if word in _SUBTESTS and (owner.op == "tester" or term[0].op == "attr") and len(values) > 1:
                self.run_case(lambda: self.invoke(values[-1].ref, [TESTER]), self._options(values))
                return NULL
            if word == "assumingThat":
                return self.run(Term("if", "", values[0], call(values[-1]), NULL), Scope())
            if word in ITERATORS and (rows := rows_of(owner)) is not None:
                return self._iterate(word, rows, values[-1])
        if (simple := applied(term)) is not term:
            return simple
        self.trace.calls.append(term)
        self.overwritten.clear()
        start = len(self.trace.checks)
        for value in values if owner.text != "mark" else ():
            self.call_back(value, owner if word == "then" else Term("each", "", owner))
        if word == "catch_unwind":
            self._mark_caught(start)
        elif word in _ASIDE:
            self.hinder(start, Hindrance("conditional", self.trail[-1], term[0]))
        return term

    def _options(self, values: Sequence[Term]) -> list[Hindrance]:
        return [Hindrance("skipped", self.trail[-1], each) for each in doubles.skip_options(values)]

    def _iterate(self, word: str, rows: Sequence[Term], callback: Term) -> Term:
        self._promises += callback.ref.function.is_async
        results = [self.invoke(callback.ref, [row, lit(at)]) for at, row in enumerate(rows)]
        if word == "filter":
            return listed(*(row for row, kept in zip(rows, results, strict=True) if truth_of(kept) is not False))
        return listed(*results) if word in ("forEach", "for_each", "map") else call("all", listed(*results))

    def _forced(self, value: Term) -> Term:
        """Give the call that a function makes, which is what is expected to raise."""
        if value.op != "closure":
            return value
        raiser = self._watch()
        with suppress(Leave):
            self.invoke(value.ref, [])
        return raiser()

    def _plain(self, word: str, values: list[Term], scope: Scope) -> Term:
        meaning, is_negated = matchers.meaning_of(word)
        thunks = [each for each in values if each.op == "closure"]
        if meaning == "survives" or (meaning == "raises" and is_negated):
            return listed(*map(self._forced, thunks))
        if self.dialect.has_self and (meaning == "raises" or "warns" in word.lower() or word == "deprecated_call"):
            relation, count = "raises" if meaning == "raises" else "warns", 1 + word.endswith("Regex")
            if len([each for each in values if each.op != "keyword"]) <= count:
                return Term("expectation", relation, *values)
            self._raises(self.apply(values[count], values[count + 1 :], scope), values[:count], relation)
        elif meaning == "raises" and values:
            at = values.index(thunks[0]) if thunks else 0
            start, subject = len(self.trace.checks), self._forced(values[at])
            if at and self._catches_failures(values[0]):
                self._mark_caught(start)
            self._matcher = word
            self._raises(subject, values[:at] if at else values[1:2])
            return error_of(subject)
        elif values:
            self.demand(matchers.condition_of(word, values[0], values[1:], self.dialect.is_typed))
        return NULL

    def _fluent(self, term: Term) -> Term:
        """Each call in a chain comes here in turn, so only the last link is new."""
        subject, links = matchers.fluent_parts(term)
        if not links:
            return term
        words, (word, values) = [each for each, _ in links], links[-1]
        meaning = matchers.meaning_of(word)[0]
        if meaning == "raises" or "rejects" in words or "assertThatThrownBy" in chain_of(term):
            subject = self._forced(subject)
            if "not" in words:
                self.note(Claim(subject, "survives"), implicit=True)
                return NULL
            if meaning in ("raises", "instanceof"):
                self._raises(subject, values)
                return term
            self.note(Claim(subject, "raises", ANY_ERROR))
            subject = error_of(subject)
        if any(each.startswith(("ignoring", "excluding")) for each in words[:-1]):
            subject = call("filter", subject)
        condition = matchers.condition_of(word, subject, values, self.dialect.is_typed)
        self.demand(negated(condition) if "not" in words else condition)
        return term if self.dialect.is_typed else FALSE
