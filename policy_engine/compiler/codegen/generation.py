"""Generates Python code from checked routines."""

import ast
import marshal
import warnings
from typing import Any, assert_never

from ...model import limits
from ...runtime.evaluation import lookups
from ...runtime.plan import Origin
from ..terms.forms import Comprehension, Grouping, Local, Logic, Loop, Not, Quantifier, RuntimeCall, Term, TypeCheck
from ..terms.steps import Assert, Bind, Branch, Each, Routine, Step
from . import python
from .expressions import EVALUATION, NOTEBOOK, Expressions, steps_left
from .python import NONE, assign, attribute, binary, call, load, negation, store, subscript, when

_EXAMINED, _HOLDS, _SEARCHED, _SPENT = "examined", "holds", "searched", "spent"
_STEPS_IN_A_BATCH = 1000


def generate(routines: list[Routine]) -> tuple[bytes, dict[str, Any]]:
    expressions = Expressions()
    generator = _Generator(expressions)
    definitions = [generator.routine(routine) for routine in routines]
    module = python.module(expressions.checks.definitions + definitions)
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
        self._counted = expressions.counted
        self._indexed: list[str] | None = None  # in a rule: the variables that say which list an index is of

    def routine(self, routine: Routine) -> ast.stmt:
        parameters = [self._name(parameter) for parameter in routine.parameters]
        if isinstance(routine.body, list):
            finish = ast.Return(load(_EXAMINED))
            self._indexed = []
            steps = self._block(routine.body, finish)
            counters = [assign(name, ast.Constant(0)) for name in (_EXAMINED, _SPENT)]
            body = [*counters, *(assign(name, NONE) for name in self._indexed), *steps, finish]
            self._indexed = None
            return python.function(routine.name, [EVALUATION, NOTEBOOK, *parameters], body)
        if isinstance(routine.body, TypeCheck):
            return assign(routine.name, self._value(routine.body))
        if isinstance(routine.body, Grouping):
            return python.function(routine.name, [EVALUATION, *parameters], self._grouping(routine.body))
        body = [*self._computing(_HOLDS, routine.body), ast.Return(load(_HOLDS))]
        if len(body) == 2 and isinstance(body[0], ast.Assign):
            body = [ast.Return(body[0].value)]
        if routine.name.startswith("function "):
            body.insert(0, ast.Expr(call(self._constant(next), steps_left())))
        return python.function(routine.name, [EVALUATION, *parameters], body)

    def _grouping(self, grouping: Grouping) -> list[ast.stmt]:
        key, item = self._value(grouping.key), self._value(grouping.item)
        bucket = ast.Subscript(load("index"), load("key"), ast.Store())
        added = ast.Expr(call(attribute(subscript(load("index"), load("key")), "append"), item))
        opened = ast.Assign([bucket], ast.List([item], ast.Load()))
        body = [assign("key", key), ast.If(binary(load("key"), "in", load("index")), [added], [opened])]
        for loop in reversed(grouping.loops):
            body = body if loop.filter is None else [when(self._value(loop.filter), *body)]
            body = [self._loop(loop.local, self._value(loop.source), body, [])]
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
        block = self._block(steps, ast.Break())
        can_leave = any(isinstance(step, Bind | Assert) and step.stops for step in steps)
        return [ast.While(ast.Constant(True), [*block, ast.Break()], [])] if can_leave else block

    def _each(self, step: Each) -> ast.stmt:
        items = "items" if step.items is None else self._name(step.items)
        before: list[ast.stmt] = []
        body = self._block(step.body, ast.Continue())
        if step.filter is None:
            before.append(_count(call(self._constant(len), load(items))))
        else:
            skipping = [when(negation(load(_HOLDS)), ast.Continue())]
            test = self._attempt(_HOLDS, step.filter, step.origin, step.local.site, [ast.Continue()], skipping)
            body = [test, _count(ast.Constant(1)), *body]
        source = load(items) if step.visited is None else self._value(step.visited)
        if step.position is not None:
            # Most such lists are short, and for those a counter is quicker than `enumerate`.
            before.append(assign(self._name(step.position), ast.Constant(-1)))
            body = [_count(ast.Constant(1), self._name(step.position)), *body]
        return self._attempt(
            items, step.source, step.origin, step.site, [], [*before, self._loop(step.local, source, body, [])]
        )

    def _attempt(
        self, name: str, term: Term, origin: Origin, site: Term | None, on_error: list[ast.stmt], then: list[ast.stmt]
    ) -> ast.stmt:
        error = self._note("error", self._constant(origin), load("error"), self._value(site) if site else NONE)
        return python.guarded(self._computing(name, term), self._constant(Exception), [error, *on_error], then)

    def _note(self, method: str, *arguments: ast.expr) -> ast.stmt:
        return ast.Expr(call(attribute(load(NOTEBOOK), method), *arguments))

    def _deferred(self, term: Term | None) -> ast.expr:
        return NONE if term is None else python.anonymous([], self._value(term))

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
        before, items = self._source(loop.source)
        filters = [] if loop.filter is None else [self._value(loop.filter)]
        tested = self._value(element)
        decides = python.logic("and", *filters, tested if deciding else negation(tested))
        found = when(decides, assign(name, ast.Constant(deciding)), ast.Break())
        return [*before, self._loop(loop.local, items, [found], [assign(name, ast.Constant(not deciding))])]

    def _loop(self, item: Local, items: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt]) -> ast.stmt:
        if self._indexed is None:
            return ast.For(store(self._name(item)), self._counted(items), body, otherwise)
        is_full = binary(
            ast.NamedExpr(store(_SPENT), binary(load(_SPENT), "+", ast.Constant(1))),
            ">",
            ast.Constant(_STEPS_IN_A_BATCH),
        )
        settle = when(is_full, assign(_SPENT, call(self._constant(limits.spend), steps_left(), load(_SPENT))))
        return ast.For(store(self._name(item)), items, [settle, *body], otherwise)

    def _source(self, source: Term) -> tuple[list[ast.stmt], ast.expr]:
        """What `lookups.matching` does, with the index kept in a variable of the rule."""
        if self._indexed is None or not isinstance(source, RuntimeCall) or source.function is not lookups.matching:
            return [], self._value(source)
        evaluation, build, items, key = map(self._value, source.arguments)
        index, indexed = f"index {len(self._indexed)}", f"indexed {len(self._indexed)}"
        self._indexed.append(indexed)
        is_fixed = not source.arguments[2].free
        is_absent = binary(load(index), "is", NONE)
        renew = when(
            negation(binary(load(_SEARCHED), "is", load(indexed))),
            assign(
                index,
                call(
                    self._constant(lookups.index_at_once if is_fixed else lookups.index_of),
                    evaluation,
                    build,
                    load(_SEARCHED),
                ),
            ),
            assign(indexed, ast.IfExp(is_absent, NONE, load(_SEARCHED))),
        )
        found = call(attribute(load(index), "get"), key, ast.Tuple([], ast.Load()))
        steps = [assign(_SEARCHED, items), renew]
        if is_fixed:
            # A list that no loop changes need not even be looked at again.
            steps = [when(binary(load(indexed), "is", NONE), *steps)]
        return steps, ast.IfExp(is_absent, load(_SEARCHED), found)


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
