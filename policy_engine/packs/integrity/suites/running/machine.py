"""Evaluates statements and expressions. Loops over known rows are unrolled, and the tests' own functions entered."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..facts import Class, Closure, Function, Hindrance, Scope, Stub, Trace
from ..terms import NULL, Place, Term, call, is_number, is_text, last_name, listed, lit
from . import folding
from .doubles import stub_at

_MOST_STEPS = 60_000
_DEEPEST = 10
_SORTS = ("sort", "sort_unstable")


class Dialect(NamedTuple):
    is_typed: bool = False
    has_self: bool = False  # members are reached through the first parameter, and only functions have scopes
    catches_failures: tuple[str, ...] = ()


class Leave(Exception):
    """A `return`, `break` or `continue`, or the end of the test."""

    def __init__(self, kind: str, value: Term = NULL) -> None:
        self.kind, self.value = kind, value


class Exhausted(Exception):
    """The test is too long to follow to its end."""


class Machine(ABC):
    """A term with the op `x` is evaluated by the method `do_x`, or else part by part."""

    def __init__(self, dialect: Dialect, place: Place) -> None:
        self.dialect, self.trace = dialect, Trace()
        self.trail: list[Place] = [place]
        self.hindrances: list[Hindrance] = []
        self.entered: list[Function] = []
        self.on_yield: Callable[[Term], object] | None = None
        self.uncertain = 0  # above 0 in code that may run any number of times
        self.overwritten: dict[tuple[Term, Term], Term] = {}  # parts of results, until other code next runs
        self._early: list[Term] = []
        self._stored: dict[tuple[Term, Term], Term] = {}
        self._journal: list[tuple[Scope, str, Term]] = []

    @abstractmethod
    def call_foreign(self, term: Term, scope: Scope) -> Term:
        """Take a call of a function that is not the tests' own."""

    @abstractmethod
    def branch(self, condition: Term, arms: Sequence[Term], scope: Scope) -> Term:
        """Take both arms of a condition that is not known."""

    def spend(self, steps: int) -> None:
        self.trace.steps += steps
        if self.trace.steps > _MOST_STEPS:
            raise Exhausted

    def run(self, term: Term, scope: Scope) -> Term:
        self.spend(1)
        if method := getattr(self, f"do_{term.op}", None):
            value: Term = method(term, scope)
            return value
        return Term(term.op, term.text, *self.run_all(term.parts, scope), ref=term.ref) if term.parts else term

    def run_all(self, terms: Sequence[Term], scope: Scope) -> list[Term]:
        values: list[Term] = []
        for value in (self.run(term, scope) for term in terms):
            values += value[0].parts if value.op == "spread" and value[0].op in ("list", "map") else [value]
        self.spend(len(values) // 8)
        return values

    @contextmanager
    def region(self, *added: Hindrance, uncertain: bool = False) -> Iterator[None]:
        """Whatever hinders assertions from inside a region ends with it."""
        size = len(self.hindrances)
        self.hindrances += added
        self.uncertain += uncertain
        try:
            yield
        finally:
            self.uncertain -= uncertain
            del self.hindrances[size:]

    def hinder(self, start: int, hindrance: Hindrance, stop: int | None = None) -> None:
        """Put something in the way of assertions that were already noted."""
        for check in self.trace.checks[start:stop]:
            self.spend(1)
            check.hindrances += (hindrance,)

    def undo(self) -> None:
        """Restore the variables that tests share, so that following one leaves no mark on the next."""
        for scope, key, value in reversed(self._journal):
            scope.names[key] = value

    def invoke(self, closure: Closure, values: Sequence[Term]) -> Term:
        function = closure.function
        if len(self.entered) > _DEEPEST or any(each is function for each in self.entered):
            return call(function.name, *values)
        scope, (parameters, body) = Scope(closure.scope), function.code
        self._pass(parameters, [closure.receiver, *values] if closure.receiver else values, scope)
        early, self._early = self._early, []
        self.entered.append(function)
        self.trail.append(function.place)
        try:
            with self.region():
                value = self.run(body, scope)
        except Leave as leave:
            if leave.kind == "end":
                raise
            value = leave.value
        finally:
            self.entered.pop()
            self.trail.pop()
            early, self._early = self._early, early
        return Term("other", "either", *early, value) if early else value

    def note_early_return(self, value: Term) -> None:
        self._early.append(value)

    def _pass(self, parameters: list[Term], values: Sequence[Term], scope: Scope) -> None:
        named = {value.text: value[0] for value in values if value.op == "keyword"}
        pending = [value for value in values if value.op != "keyword"]
        for parameter in parameters:
            target = parameter[0] if parameter.op == "default" else parameter
            if parameter.op == "spread":
                self.bind(target[0], listed(*pending), scope)
                pending = []
            elif target.text in named or pending:
                self.bind(target, named[target.text] if target.text in named else pending.pop(0), scope)
            else:
                given = self.run(parameter[1], scope) if parameter.op == "default" else Term("name", target.text)
                self.bind(target, given, scope)

    def bind(self, target: Term, value: Term, scope: Scope) -> None:
        if target.op == "name" and target.text != "_":
            scope.names[target.text] = value
        elif target.op == "default":
            self.bind(target[0], value, scope)
        elif target.op in ("list", "map"):
            for at, part in enumerate(target.parts):
                key, inner = part.parts if part.op == "pair" else (lit(at), part)
                self.bind(inner, self.member(value, key), scope)
        elif target.op in ("attr", "index"):
            self._store(target, value, scope)
        elif target.op == "call" and len(target.parts) == 2:
            self.bind(target[1], Term("error", "", value) if last_name(target) == "Err" else value, scope)

    def _store(self, target: Term, value: Term, scope: Scope) -> None:
        whole = self.run(target[0], scope)
        key = lit(target.text) if target.op == "attr" else self.run(target[1], scope)
        if whole.op in ("object", "map") or whole.text == "this":
            self._stored[whole, key] = value.unsure()
        elif is_text(key) and (value.op == "closure" or last_name(value).endswith(("Mock", "fn", "stub"))):
            self.trace.stubs[Stub.of(key.ref, whole)] = self.trail[-1]
        elif key == lit("return_value"):
            self.trace.stubs[stub_at(whole)] = self.trail[-1]
        elif whole.op in ("call", "index"):
            self.overwritten[whole, key] = value.unsure()

    def member(self, whole: Term, key: Term) -> Term:
        if stored := self._stored.get((whole, key)) or self.overwritten.get((whole, key)):
            return stored
        if whole.op == "tester" and key == lit("expect"):
            return Term("name", "expect")
        if whole.op == "module" and is_text(key):
            return whole.ref(key.ref) or Term("name", key.ref, ref=whole.text)
        if whole.op in ("object", "class") and is_text(key) and (owner := whole.ref.scope.owner(key.ref)):
            return self._bound(whole, owner.find(key.ref))
        found = folding.item(whole, key)
        # A field that a row leaves out has its zero value.
        return NULL if whole.op == "map" and found.op == "attr" and found[0] is whole and whole.constant else found

    def _bound(self, whole: Term, member: Term) -> Term:
        if member.op != "closure" or not self.dialect.has_self:
            return member
        marks = [last_name(each) for each in member.ref.decorators]
        if "staticmethod" in marks or (whole.op == "class" and "classmethod" not in marks):
            return member
        closure = member.ref._replace(receiver=whole)
        return self.invoke(closure, []) if "property" in marks else Term("closure", member.text, ref=closure)

    def do_name(self, term: Term, scope: Scope) -> Term:
        return scope.find(term.text) or term

    def do_attr(self, term: Term, scope: Scope) -> Term:
        return self.member(self.run(term[0], scope), lit(term.text))

    def do_index(self, term: Term, scope: Scope) -> Term:
        return self.member(self.run(term[0], scope), self.run(term[1], scope))

    def do_slice(self, term: Term, scope: Scope) -> Term:
        return folding.sliced(*(self.run(part, scope) for part in term.parts))

    def do_not(self, term: Term, scope: Scope) -> Term:
        return folding.negated(self.run(term[0], scope))

    def do_binary(self, term: Term, scope: Scope) -> Term:
        left = self.run(term[0], scope)
        if term.text in ("&&", "and", "||", "or") and folding.truth_of(left) == (term.text in ("||", "or")):
            return left
        right = self.run(term[1], scope)
        word = {"==": "__eq__", "!=": "__eq__", "in": "__contains__", "not in": "__contains__"}.get(term.text)
        for one, other in ((right, left), (left, right)):
            if word and one.op == "object" and (method := self.member(one, lit(word))).op == "closure":
                value = self.invoke(method.ref, [other])
                return value if term.text in ("==", "in") else folding.negated(value)
        return folding.binary(term.text, left, right)

    def do_template(self, term: Term, scope: Scope) -> Term:
        values = self.run_all(term.parts, scope)
        if all(is_text(each) or is_number(each) for each in values) and sum(len(each.text) for each in values) < 1e5:
            return lit("".join(str(each.ref) for each in values), term.place)
        return Term("template", "", *values)

    def do_map(self, term: Term, scope: Scope) -> Term:
        """The order of the entries makes no other value, and nor does that of a set's members."""
        parts = self.run_all(term.parts, scope)
        is_plain = all(each.op == "pair" and each[0].op == "lit" for each in parts)
        return Term("map", "", *(sorted(parts, key=lambda each: each[0].text) if is_plain else parts))

    def do_set_of(self, term: Term, scope: Scope) -> Term:
        return listed(*sorted(self.run_all(term.parts, scope), key=lambda each: each.text))

    def do_await(self, term: Term, scope: Scope) -> Term:
        return self.run(term[0], scope)

    def do_block(self, term: Term, scope: Scope) -> Term:
        value = NULL
        for statement in term.parts:
            value = self.run(statement, scope)
        return value

    def do_at(self, term: Term, scope: Scope) -> Term:
        self.trail[-1] = term.place or self.trail[-1]
        return self.run(term[0], scope)

    def do_let(self, term: Term, scope: Scope) -> Term:
        value = self.run(term[1], scope)
        self.bind(term[0], value.unsure() if self.uncertain and self.dialect.has_self else value, scope)
        return value

    def do_set(self, term: Term, scope: Scope) -> Term:
        value = self.run(term[1], scope)
        targets = term[0].parts if term[0].op == "list" else [term[0]]
        for at, target in enumerate(targets):
            self.assign(target, self.member(value, lit(at)) if term[0].op == "list" else value, scope)
        return value

    def assign(self, target: Term, value: Term, scope: Scope) -> None:
        owners = (found for each in scope.outwards() if (found := each.owner(target.text)))
        if target.op == "name" and (owner := next(owners, None)):
            self._journal.append((owner, target.text, owner.names[target.text]))
            owner.names[target.text] = value.unsure() if self.uncertain else value
            return
        if target.op == "name" and value.op == "closure":
            self.trace.stubs[Stub(target.text)] = self.trail[-1]
        self.bind(target, value, scope)

    def do_function(self, term: Term, scope: Scope) -> Term:
        decorators = self._aside(term.ref.decorators, scope)
        home = scope.outer if scope.outer and self.dialect.has_self and "__class__" in scope.names else scope
        return Term("closure", term.text, ref=Closure(term.ref, home, decorators))

    def do_class(self, term: Term, scope: Scope) -> Term:
        bases, decorators = self.run_all(term[0].parts, scope), self._aside(term[1].parts, scope)
        inner = Scope(scope)
        inner.inherit(*(base.ref.scope for base in bases if base.op == "class"))
        scope.names[term.text] = inner.names["__class__"] = Term(
            "class", term.text, *bases, ref=Class(inner, decorators), place=term.place
        )
        self.run(term[2], inner)
        return NULL

    def _aside(self, decorators: Sequence[Term], scope: Scope) -> tuple[Term, ...]:
        """A decorator skips or patches only what it decorates, and not the code around that."""
        trace, self.trace = self.trace, Trace(steps=self.trace.steps)
        try:
            with self.region():
                return tuple(self.run_all(decorators, scope))
        finally:
            trace.steps, self.trace = self.trace.steps, trace

    def do_decorator(self, term: Term, scope: Scope) -> Term:
        value = self.run(term[0], scope)
        return Term(value.op, value.text, *value.parts, ref=value.ref, place=term.place)

    def do_import(self, term: Term, scope: Scope) -> Term:
        if importer := scope.find("__import__"):
            importer.ref(term, scope)
        return NULL

    def do_leave(self, term: Term, scope: Scope) -> Term:
        raise Leave(term.text, self.run(term[0], scope) if term.parts else NULL)

    def do_yield(self, term: Term, scope: Scope) -> Term:
        value = self.run(term[0], scope)
        resume, self.on_yield = self.on_yield, None
        if resume:
            entered, self.entered = self.entered, []
            trail, self.trail = self.trail, self.trail[:1]
            try:
                resume(value)
            finally:
                self.entered, self.trail = entered, trail
        return value

    def do_if(self, term: Term, scope: Scope) -> Term:
        condition = self.run(term[0], scope)
        truth = folding.truth_of(condition)
        return self.branch(condition, term.parts[1:], scope) if truth is None else self.run(term[2 - truth], scope)

    def do_for(self, term: Term, scope: Scope) -> Term:
        """Give the values of the body, which is what a comprehension is."""
        source = self.run(term[1], scope)
        if term.text == "keyed":
            source = folding.applied(call(Term("attr", "items", source))) if source.op in ("list", "map") else source
            source = listed(*map(listed, folding.rows_of(call("range", source)) or ())) if is_number(source) else source
        rows, values, place, kind = folding.rows_of(source), [], self.trail[-1], "for"
        # A loop that may have no turn, and that takes nothing from its rows, is a condition.
        is_idle = rows is None and term[0].op == "name" and last_name(source) != "range" and not _uses(term[2], term[0])
        for row in [Term("each", "", source)] if rows is None else rows:
            inner = scope if self.dialect.has_self else Scope(scope)
            self.trail[-1], start = place, len(self.trace.checks)
            self.bind(term[0], row, inner)
            try:
                with self.region(*[Hindrance("conditional", place, source)] * is_idle, uncertain=rows is None):
                    hindered = len(self.hindrances)
                    values.append(self.run(term[2], inner))
                    kind = "filter" if len(self.hindrances) > hindered else kind
            except Leave as leave:
                if rows is None and leave.kind in ("break", "return"):
                    self.hinder(start, Hindrance("conditional", self.trail[-1], row))
                elif leave.kind == "break":
                    break
                elif leave.kind != "continue":
                    raise
        return listed(*values) if rows is not None else Term("other", kind, source, *values)

    def do_while(self, term: Term, scope: Scope) -> Term:
        condition = self.run(term[0], scope)
        if folding.truth_of(condition) is not False:
            guards = [Hindrance("conditional", self.trail[-1], condition)] * (condition.op in ("name", "attr"))
            with self.region(*guards, uncertain=True), suppress(Leave):
                self.run(term[1], scope)
        return NULL

    def do_call(self, term: Term, scope: Scope) -> Term:
        callee = self._callee(term[0], scope)
        values = self.run_all(term.parts[1:], scope)
        if term[0].op == "attr" and callee.op == "attr" and self._grows(term[0][0], callee, values, scope):
            return NULL
        if callee.op in ("closure", "class") and term[0].op in ("name", "attr"):
            place = callee.ref.function.place if callee.op == "closure" else callee.place
            self.trace.own[term[0].text] = place or self.trail[-1]
        result = self.apply(callee, values, scope)
        self._sort_in_place(term, scope)
        if result.op == "call" and callee.op not in ("closure", "class") and last_name(result) != "len":
            self._lend(term.parts[1:], scope)
        return result

    def _callee(self, term: Term, scope: Scope) -> Term:
        if term.op != "attr":
            return self.run(term, scope)
        whole = self.run(term[0], scope)
        if term.text == "equals":
            return Term("attr", term.text, whole)
        found = self.member(whole, lit(term.text))
        if found.op == "attr" and (method := scope.find(f".{term.text}")):
            return Term("closure", method.text, ref=method.ref._replace(receiver=whole))
        return Term("attr", term.text, whole) if found == NULL else found

    def apply(self, callee: Term, values: Sequence[Term], scope: Scope) -> Term:
        if callee.op == "closure":
            is_deferred = any(last_name(each) == "contextmanager" for each in callee.ref.decorators)
            return call(callee.ref.function.name, *values) if is_deferred else self.invoke(callee.ref, values)
        if callee == Term("name", "partial"):
            return Term("partial", "", *values)
        if callee.op == "partial" and callee.parts:
            return self.apply(callee[0], [*callee.parts[1:], *values], scope)
        if callee == Term("name", "type") and len(values) == 1 and values[0].op == "object":
            return values[0]
        if callee.op != "class":
            return self.call_foreign(call(callee, *values), scope)
        made = Term("object", callee.text, *values, ref=callee.ref)
        if (start := self.member(made, lit("__init__"))).op == "closure":
            self.invoke(start.ref, values)
        else:
            fields = [key for key, value in callee.ref.scope.members().items() if value.op != "closure"][1:]
            self._stored |= {(made, lit(key)): value for key, value in zip(fields, values, strict=False)}
            self._stored |= {(made, lit(value.text)): value[0] for value in values if value.op == "keyword"}
        return made

    def _grows(self, target: Term, callee: Term, values: list[Term], scope: Scope) -> bool:
        """Apply a method that changes a list in a variable."""
        if target.op != "name" or callee[0].op != "list":
            return False
        if callee.text in ("append", "push", "add"):
            self.assign(target, listed(*callee[0].parts, *values), scope)
            return True
        if callee.text in ("pop", "clear", "shift", "remove", "splice", "truncate", "sort"):
            self.assign(target, call(callee, *values), scope)
        return False

    def _sort_in_place(self, term: Term, scope: Scope) -> None:
        if term[0].op == "attr" and (term[0].text.lower() in _SORTS or term[0][0].text == "sort"):
            for target in (each for each in (term[0][0], *term.parts[1:2]) if each.op in ("name", "attr")):
                if (value := self.run(target, scope)).op in ("call", "index", "attr"):
                    self.assign(target, call("sorted", value), scope)

    def _lend(self, arguments: Sequence[Term], scope: Scope) -> None:
        """Code out of sight may change a collection that it is given."""
        for argument in arguments:
            value = scope.find(argument.text) if argument.op == "name" else None
            if value and value.constant and value.op != "lit":
                self.assign(argument, value.unsure(), scope)


def _uses(code: Term, variable: Term) -> bool:
    return any(each == variable or (each.op == "function" and variable.text in each.ref.words) for each in code.walk())
