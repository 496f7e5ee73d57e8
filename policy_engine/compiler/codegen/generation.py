"""Generates Python code from checked routines."""

import ast
import marshal
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, assert_never

from ...model import limits
from ...runtime.evaluation import lookups
from ...runtime.plan import Origin
from ..terms.forms import (
    Comprehension,
    Grouping,
    Local,
    Logic,
    Loop,
    Not,
    PartlyAnswered,
    Quantifier,
    RuntimeCall,
    Term,
    TypeCheck,
)
from ..terms.steps import Assert, Bind, Branch, Each, Routine, Step
from . import python
from .charges import EVALUATION, counted, steps_left
from .costs import TICKS_IN_A_STEP
from .expressions import NOTEBOOK, Expressions
from .python import NONE, assign, attribute, binary, call, load, negation, store, subscript, when

_EXAMINED, _HOLDS, _LENGTH, _SEARCHED, _SPENT, _VISITED = "examined", "holds", "length", "searched", "spent", "visited"
_LOOKUPS = (lookups.matching, lookups.one_matching)
_STEPS_IN_A_BATCH = 1000
_STEPS_FOR_AN_ENTRY = 2
# Wording that costs less is bounded by the limit on findings.
_STEPS_FOR_FREE_WORDING = 20


def generate(routines: list[Routine]) -> tuple[bytes, dict[str, Any]]:
    expressions = Expressions()
    generator = _Generator(expressions)
    definitions = [generator.routine(routine) for routine in routines]
    module = python.module(expressions.checks.definitions + expressions.tests.definitions + definitions)
    with warnings.catch_warnings():
        # Python would comment on what a policy may well write, such as `1 ?? 2`.
        warnings.simplefilter("ignore", SyntaxWarning)
        code = compile(module, "<policy>", "exec", dont_inherit=True)
    return marshal.dumps(code), expressions.constant.by_name


class _Generator:
    def __init__(self, expressions: Expressions) -> None:
        self._constant = expressions.constant
        self._name = expressions.name
        self._value = expressions.value
        self._key = expressions.key
        self._charges = expressions.charges
        self._counts_itself = False  # a rule's own loops count in a variable, and settle in batches
        self._indexed: list[str] | None = None  # in a rule: the variables of its indexes, which start as None

    def routine(self, routine: Routine) -> ast.stmt:
        parameters = [self._name(parameter) for parameter in routine.parameters]
        if isinstance(routine.body, TypeCheck):
            return assign(routine.name, self._value(routine.body))
        body, steps = self._charges.measured(lambda: self._body(routine))
        if routine.name.startswith("function ") or (parameters and steps > 2):
            body.insert(0, ast.Expr(self._charges.spending(steps)))
        notebook = [NOTEBOOK] if isinstance(routine.body, list) else []
        return python.function(routine.name, [EVALUATION, *notebook, *parameters], body)

    def _body(self, routine: Routine) -> list[ast.stmt]:
        if isinstance(routine.body, list):
            finish = ast.Return(load(_EXAMINED))
            # One with parameters may be called often, and must leave nothing unsettled.
            self._indexed, self._counts_itself = [], not routine.parameters
            steps = self._block(routine.body, finish)
            counters = [assign(name, ast.Constant(0)) for name in (_EXAMINED, _SPENT)]
            body = [*counters, *(assign(name, NONE) for name in self._indexed), *steps, finish]
            self._indexed, self._counts_itself = None, False
            return body
        if isinstance(routine.body, Grouping):
            return self._grouping(routine.body)
        body = [*self._computing(_HOLDS, routine.body), ast.Return(load(_HOLDS))]
        return [ast.Return(body[0].value)] if len(body) == 2 and isinstance(body[0], ast.Assign) else body

    def _grouping(self, grouping: Grouping) -> list[ast.stmt]:
        (key, item), steps = self._charges.measured(lambda: (self._value(grouping.key), self._value(grouping.item)))
        bucket = ast.Subscript(load("index"), load("key"), ast.Store())
        added = ast.Expr(call(attribute(subscript(load("index"), load("key")), "append"), item))
        opened = ast.Assign([bucket], ast.List([item], ast.Load()))
        body = [assign("key", key), ast.If(binary(load("key"), "in", load("index")), [added], [opened])]
        steps += _STEPS_FOR_AN_ENTRY
        for loop in reversed(grouping.loops):
            if loop.filter is not None:
                test, to_test = self._charges.measured(partial(self._value, loop.filter))
                body, steps = [when(test, *body)], steps + to_test
            source, to_start = self._charges.measured(partial(self._value, loop.source))
            body, steps = [self._loop(loop.local, source, body, [], steps)], to_start
        return [assign("index", ast.Dict([], [])), *body, ast.Return(load("index"))]

    # Statements. `leave` is how to skip the rest of the block.

    def _block(self, steps: list[Step], leave: ast.stmt) -> list[ast.stmt]:
        return [self._step(step, leave) for step in steps]

    def _step(self, step: Step, leave: ast.stmt) -> ast.stmt:
        match step:
            case Assert():
                stop = [leave] if step.stops else []
                wording = (self._deferred(part) for part in (step.message, step.at, step.fix, step.code, step.want))
                item = [self._deferred(step.site)] if step.origin.waivable else []
                fail = self._note("fail", self._constant(step.origin), *wording, ast.Constant(step.fallback), *item)
                failing = when(negation(load(_HOLDS)), fail, *stop)
                return self._attempt(_HOLDS, step.condition, step.origin, step.site, stop, [failing])
            case Bind():
                return self._attempt(
                    self._name(step.local), step.value, step.origin, step.site, [leave] * step.stops, []
                )
            case Branch():
                choice = ast.If(load(_HOLDS), self._inner(step.then) or [ast.Pass()], self._inner(step.otherwise))
                return self._attempt(_HOLDS, step.condition, step.origin, step.site, [], [choice])
            case Each():
                return self._each(step)
            case _:
                assert_never(step)

    def _inner(self, steps: list[Step]) -> list[ast.stmt]:
        block = self._when_reached(lambda: self._block(steps, ast.Break()))
        can_leave = any(isinstance(step, Bind | Assert) and step.stops for step in steps)
        return [ast.While(ast.Constant(True), [*block, ast.Break()], [])] if can_leave else block

    def _when_reached(self, generate: Callable[[], list[ast.stmt]]) -> list[ast.stmt]:
        """Statements that most items of a loop may pass over, and so count for themselves if they are costly."""
        block, steps = self._charges.measured(generate)
        if steps > 2 and self._counts_itself:
            return [self._drawing(ast.Constant(steps)), *block]
        self._charges.ticks += steps * TICKS_IN_A_STEP
        return block

    def _each(self, step: Each) -> ast.stmt:
        items = "items" if step.items is None else self._name(step.items)
        before = [assign(_LENGTH, call(self._constant(len), load(items)))]
        before += [_count(load(_LENGTH))] if step.filter is None else []
        self._charges.expect(step.local, step.source)
        body, steps = self._charges.measured(lambda: self._for_one_item(step))
        source = load(items)
        if step.visited is not None:
            source = load(_VISITED)
            before += [assign(_VISITED, self._value(step.visited)), assign(_LENGTH, call(self._constant(len), source))]
        if step.position is not None:
            # Most such lists are short, and for those a counter is quicker than `enumerate`.
            before.append(assign(self._name(step.position), ast.Constant(-1)))
            body = [_count(ast.Constant(1), self._name(step.position)), *body]
        if self._counts_itself:
            # Nothing leaves this loop early, so it pays for all its items at once.
            before.append(
                self._drawing(binary(load(_LENGTH), "*", ast.Constant(steps)) if steps > 1 else load(_LENGTH))
            )
            loop = python.loop(store(self._name(step.local)), source, body)
        else:
            loop = self._loop(step.local, source, body, [], steps)
        return self._attempt(items, step.source, step.origin, step.site, [], [*before, loop])

    def _for_one_item(self, step: Each) -> list[ast.stmt]:
        if step.filter is None:
            return self._block(step.body, ast.Continue())
        skipping = [when(negation(load(_HOLDS)), ast.Continue())]
        test = self._attempt(_HOLDS, step.filter, step.origin, step.local.site, [ast.Continue()], skipping)
        return [test, _count(ast.Constant(1)), *self._when_reached(lambda: self._block(step.body, ast.Continue()))]

    def _attempt(
        self, name: str, term: Term, origin: Origin, site: Term | None, on_error: list[ast.stmt], then: list[ast.stmt]
    ) -> ast.stmt:
        place, _ = self._charges.measured(lambda: self._value(site) if site else NONE)
        error = self._note("error", self._constant(origin), load("error"), place)
        return python.guarded(self._computing(name, term), self._constant(Exception), [error, *on_error], then)

    def _note(self, method: str, *arguments: ast.expr) -> ast.stmt:
        return ast.Expr(call(attribute(load(NOTEBOOK), method), *arguments))

    def _deferred(self, term: Term | None) -> ast.expr:
        if term is None:
            return NONE
        value, steps = self._charges.measured(lambda: self._value(term))
        return python.anonymous(
            [], self._charges.after_spending(steps, value) if steps > _STEPS_FOR_FREE_WORDING else value
        )

    # A search is written as a plain loop where it can be: a generator costs more than testing a few items does.

    def _computing(self, name: str, term: Term) -> list[ast.stmt]:
        """Statements that leave the value of `term` in the variable `name`."""
        if search := _as_search(term):
            return self._search(name, *search)
        if not isinstance(term, Not | Logic) or not _holds_search(term):
            return [assign(name, self._value(term))]
        first, *others = (self._computing(name, operand) for operand in term.operands)
        if isinstance(term, Not):
            return [*first, assign(name, negation(load(name)))]
        goes_on = load(name) if term.operator == "and" else negation(load(name))
        return [*first, *(when(goes_on, *each) for each in others)]

    def _search(self, name: str, deciding: bool, element: Term, loop: Loop) -> list[ast.stmt]:
        parts = [each for each in (loop.filter, element) if each is not None]
        (*filters, tested), steps = self._charges.measured(lambda: list(map(self._value, parts)))
        decides = python.logic("and", *filters, tested if deciding else negation(tested))

        def scan(items: ast.expr, decides: ast.expr) -> ast.stmt:
            found = when(decides, assign(name, ast.Constant(deciding)), ast.Break())
            return self._loop(loop.local, items, [found], [assign(name, ast.Constant(not deciding))], steps)

        source = loop.source.lookup if isinstance(loop.source, PartlyAnswered) else loop.source
        if self._indexed is None or not isinstance(source, RuntimeCall) or source.function not in _LOOKUPS:
            return [scan(self._value(source), decides)]
        before, index = self._index(self._indexed, source)
        is_absent, key = binary(index, "is", NONE), self._key(source.arguments[3])
        if source.function is lookups.one_matching:
            answer = assign(name, binary(key, "in", index) if deciding else negation(binary(key, "in", index)))
            return [*before, ast.If(is_absent, [scan(load(_SEARCHED), decides)], [answer])]
        if isinstance(loop.source, PartlyAnswered):
            rest, _ = self._charges.measured(partial(self._value, loop.source.rest))
            decides = ast.IfExp(is_absent, decides, rest)
        narrowed = call(attribute(index, "get"), key, ast.Tuple([], ast.Load()))
        return [*before, scan(ast.IfExp(is_absent, load(_SEARCHED), narrowed), decides)]

    def _loop(
        self, item: Local, items: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt], steps: int
    ) -> ast.stmt:
        if not self._counts_itself:
            self._charges.ticks += TICKS_IN_A_STEP
            return ast.For(
                store(self._name(item)), counted(self._constant, items, steps_left(), steps), body, otherwise
            )
        return ast.For(store(self._name(item)), items, [self._drawing(ast.Constant(max(steps, 1))), *body], otherwise)

    def _drawing(self, steps: ast.expr) -> ast.stmt:
        """Add to the rule's own count, and settle it once it makes a batch."""
        spent = ast.NamedExpr(store(_SPENT), binary(load(_SPENT), "+", steps))
        settle = assign(_SPENT, call(self._constant(limits.spend), steps_left(), load(_SPENT)))
        return when(binary(spent, ">", ast.Constant(_STEPS_IN_A_BATCH)), settle)

    def _index(self, variables: list[str], source: RuntimeCall) -> tuple[list[ast.stmt], ast.expr]:
        """Statements that leave the index of a lookup, or None, in a variable of the rule, and that variable."""
        evaluation, build, items = map(self._value, source.arguments[:3])
        index, indexed = f"index {len(variables)}", f"indexed {len(variables)}"
        is_absent, searched = binary(load(index), "is", NONE), assign(_SEARCHED, items)
        if not source.arguments[2].free:
            # A list that no loop changes need not even be looked at again.
            variables.append(index)
            built = call(self._constant(lookups.index_at_once), evaluation, build, load(_SEARCHED))
            return [when(is_absent, searched, assign(index, built))], load(index)
        variables.append(indexed)
        renew = when(
            binary(load(_SEARCHED), "is not", load(indexed)),
            assign(index, call(self._constant(lookups.index_of), evaluation, build, load(_SEARCHED))),
            assign(indexed, ast.IfExp(is_absent, NONE, load(_SEARCHED))),
        )
        return [searched, renew], load(index)


def _as_search(term: Term) -> tuple[bool, Term, Loop] | None:
    """Of `any` or `all` over one loop: the value that decides it, the condition, and the loop."""
    match term:
        case Quantifier(conditions=Comprehension(is_lazy=True, element=element, loops=(loop,))):
            return term.operator == "any", element, loop
    return None


def _holds_search(term: Term) -> bool:
    return _as_search(term) is not None or (isinstance(term, Not | Logic) and any(map(_holds_search, term.operands)))


def _count(items: ast.expr, counter: str = _EXAMINED) -> ast.stmt:
    return ast.AugAssign(store(counter), ast.Add(), items)
