"""Generates Python code from checked routines."""

import ast
import json
import marshal
import warnings
from itertools import compress
from typing import Any

from ...model import limits
from ...model.types import Field
from ...runtime.evaluation import lookups
from ...runtime.plan import Origin
from ..terms import Assert, Bind, Branch, Each, Local, Routine, Step, Term
from . import python
from .python import NONE, assign, attribute, binary, call, load, negation, store, subscript, when
from .type_checks import TypeChecks

_EVALUATION, _NOTEBOOK, _EXAMINED, _HOLDS = "evaluation", "notebook", "examined", "holds"
_SEARCHED, _STEPS, _SPENT = "searched", "steps", "spent"
_STEPS_IN_A_BATCH = 1000


def generate(routines: list[Routine]) -> tuple[bytes, dict[str, Any]]:
    generator = _Generator()
    definitions = [generator.routine(routine) for routine in routines]
    module = ast.fix_missing_locations(ast.Module(generator.checks.definitions + definitions, []))
    with warnings.catch_warnings():
        # Python would comment on what a policy may well write, such as `1 ?? 2`.
        warnings.simplefilter("ignore", SyntaxWarning)
        code = compile(module, "<policy>", "exec", dont_inherit=True)
    return marshal.dumps(code), generator.constant.by_name


class _Generator:
    def __init__(self) -> None:
        self.constant = python.Constants()
        self.checks = TypeChecks(self.constant)
        self._names: dict[Local, str] = {}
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
            return python.function(routine.name, [_EVALUATION, _NOTEBOOK, *parameters], body)
        if routine.body.op == "checker":
            return assign(routine.name, self._value(routine.body))
        if routine.body.op == "grouped":
            return python.function(routine.name, [_EVALUATION, *parameters], self._grouping(routine.body.operands[0]))
        body = [*self._computing(_HOLDS, routine.body), ast.Return(load(_HOLDS))]
        if len(body) == 2 and isinstance(body[0], ast.Assign):
            body = [ast.Return(body[0].value)]
        if routine.name.startswith("function "):
            body.insert(0, ast.Expr(call(self.constant(next), self._context(_STEPS))))
        return python.function(routine.name, [_EVALUATION, *parameters], body)

    def _grouping(self, pairs: Term) -> list[ast.stmt]:
        """An index: for each key, its items in order."""
        pair, *loops = pairs.operands
        key, item = map(self._value, pair.operands)
        bucket = ast.Subscript(load("index"), load("key"), ast.Store())
        added = ast.Expr(call(attribute(subscript(load("index"), load("key")), "append"), item))
        opened = ast.Assign([bucket], ast.List([item], ast.Load()))
        body = [assign("key", key), ast.If(binary(load("key"), "in", load("index")), [added], [opened])]
        for loop in reversed(loops):
            source, *filters = map(self._value, loop.operands)
            body = [self._loop(loop.value, source, [when(filters[0], *body)] if filters else body, [])]
        return [assign("index", ast.Dict([], [])), *body, ast.Return(load("index"))]

    def _counted(self, items: ast.expr) -> ast.expr:
        """Each item of a loop, like each call of a policy's function, is a step."""
        return call(self.constant(compress), items, self._context(_STEPS))

    def _name(self, local: Local) -> str:
        return self._names.setdefault(local, f"local {len(self._names)}")

    # Statements. `leave` is how to skip the rest of the block.

    def _block(self, steps: list[Step], leave: ast.stmt) -> list[ast.stmt]:
        return [self._step(step, leave) for step in steps]

    def _step(self, step: Step, leave: ast.stmt) -> ast.stmt:
        match step:
            case Assert():
                stop = [leave] if step.stops else []
                wording = (self._deferred(part) for part in (step.message, step.at, step.fix, step.code))
                fail = self._note("fail", self.constant(step.origin), *wording, ast.Constant(step.fallback))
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
        raise TypeError(step)

    def _inner(self, steps: list[Step]) -> list[ast.stmt]:
        block = self._block(steps, ast.Break())
        can_leave = any(isinstance(step, Bind | Assert) and step.stops for step in steps)
        return [ast.While(ast.Constant(True), [*block, ast.Break()], [])] if can_leave else block

    def _each(self, step: Each) -> ast.stmt:
        items = "items" if step.items is None else self._name(step.items)
        before: list[ast.stmt] = []
        body = self._block(step.body, ast.Continue())
        if step.filter is None:
            before.append(_count(call(self.constant(len), load(items))))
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
        error = self._note("error", self.constant(origin), load("error"), self._value(site) if site else NONE)
        return python.guarded(self._computing(name, term), self.constant(Exception), [error, *on_error], then)

    def _note(self, method: str, *arguments: ast.expr) -> ast.stmt:
        return ast.Expr(call(attribute(load(_NOTEBOOK), method), *arguments))

    def _deferred(self, term: Term | None) -> ast.expr:
        return NONE if term is None else python.anonymous([], self._value(term))

    # A search is written as a plain loop where it can be: a generator costs more than testing a few items does.

    def _computing(self, name: str, term: Term) -> list[ast.stmt]:
        """Statements that leave the value of `term` in the variable `name`."""
        if _is_search(term):
            return self._search(name, term.value is any, *term.operands[0].operands)
        if not _holds_search(term):
            return [assign(name, self._value(term))]
        first, *others = (self._computing(name, operand) for operand in term.operands)
        if term.op == "not":
            return [*first, assign(name, negation(load(name)))]
        goes_on = load(name) if term.op == "and" else negation(load(name))
        return [*first, *(when(goes_on, *each) for each in others)]

    def _search(self, name: str, deciding: bool, element: Term, loop: Term) -> list[ast.stmt]:
        source, *filters = loop.operands
        before, items = self._source(source)
        tested = self._value(element)
        decides = python.logic("and", *map(self._value, filters), tested if deciding else negation(tested))
        found = when(decides, assign(name, ast.Constant(deciding)), ast.Break())
        return [*before, self._loop(loop.value, items, [found], [assign(name, ast.Constant(not deciding))])]

    def _loop(self, item: Local, items: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt]) -> ast.stmt:
        if self._indexed is None:
            return ast.For(store(self._name(item)), self._counted(items), body, otherwise)
        is_full = binary(
            ast.NamedExpr(store(_SPENT), binary(load(_SPENT), "+", ast.Constant(1))),
            ">",
            ast.Constant(_STEPS_IN_A_BATCH),
        )
        settle = when(is_full, assign(_SPENT, call(self.constant(limits.spend), self._context(_STEPS), load(_SPENT))))
        return ast.For(store(self._name(item)), items, [settle, *body], otherwise)

    def _source(self, source: Term) -> tuple[list[ast.stmt], ast.expr]:
        """What `lookups.matching` does, with the index kept in a variable of the rule."""
        if self._indexed is None or source.op != "call" or source.value is not lookups.matching:
            return [], self._value(source)
        evaluation, build, items, key = map(self._value, source.operands)
        index, indexed = f"index {len(self._indexed)}", f"indexed {len(self._indexed)}"
        self._indexed.append(indexed)
        is_fixed = not source.operands[2].free
        is_absent = binary(load(index), "is", NONE)
        renew = when(
            negation(binary(load(_SEARCHED), "is", load(indexed))),
            assign(
                index,
                call(
                    self.constant(lookups.index_at_once if is_fixed else lookups.index_of),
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

    # Expressions

    def _value(self, term: Term) -> ast.expr:
        if term.op == "comprehension":
            return self._comprehension(term)
        operands = [self._value(operand) for operand in term.operands]
        match term.op:
            case "constant":
                return self.constant(term.value)
            case "local":
                return load(self._name(term.value))
            case "global":
                return subscript(load(_EVALUATION), ast.Constant(term.value))
            case "context":
                return self._context(term.value)
            case "field":
                return self._field(operands[0], term.value)
            case "attribute":
                return attribute(operands[0], term.value)
            case "call" | "member" | "convert":
                return call(self.constant(term.value), *operands)
            case "apply":
                return call(load(term.value), load(_EVALUATION), *operands)
            case "binary":
                return binary(operands[0], term.value, operands[1])
            case "negative":
                return ast.UnaryOp(ast.USub(), operands[0])
            case "not":
                return negation(operands[0])
            case "and" | "or":
                return python.logic(term.op, *operands)
            case "if":
                return ast.IfExp(operands[0], operands[1], operands[2])
            case "is_null":
                return binary(operands[0], "is", NONE)
            case "checker":
                return self.checks.function(term.value)
            case "conforms":
                return call(self.checks.function(term.value), operands[0])
            case "routine":
                return load(term.value)
            case "subscript":
                return subscript(operands[0], operands[1])
            case "list":
                return ast.List(operands, ast.Load())
            case "tuple":
                return ast.Tuple(operands, ast.Load())
            case "concat":
                return ast.JoinedStr([ast.FormattedValue(operand, -1, None) for operand in operands])
            case "record":
                return ast.Dict([None if key is None else ast.Constant(key) for key in term.value], operands)
            case "slice":
                return subscript(operands[0], ast.Slice(operands[1], operands[2], None))
            case "bind":
                return call(python.anonymous([self._name(term.value)], operands[1]), operands[0])
            case "lambda":
                return python.anonymous([self._name(local) for local in term.value], operands[0])
        raise TypeError(term.op)

    def _context(self, part: str | None) -> ast.expr:
        if part is None or part == _NOTEBOOK:
            return load(part or _EVALUATION)
        return (
            call(attribute(load(_EVALUATION), part)) if part in ("now", "files") else attribute(load(_EVALUATION), part)
        )

    def _field(self, record: ast.expr, field: Field) -> ast.expr:
        if field.required:
            return subscript(record, ast.Constant(field.name))
        default = [] if field.default is None else [self.constant(json.loads(field.default))]
        return call(attribute(record, "get"), ast.Constant(field.name), *default)

    def _comprehension(self, term: Term) -> ast.expr:
        element, *loops = term.operands
        clauses = []
        for loop in loops:
            source, *filters = map(self._value, loop.operands)
            clauses.append(ast.comprehension(store(self._name(loop.value)), self._counted(source), filters, 0))
        return (ast.GeneratorExp if term.value else ast.ListComp)(self._value(element), clauses)


def _is_search(term: Term) -> bool:
    if term.op != "call" or not (term.value is any or term.value is all):
        return False
    items = term.operands[0]
    return items.op == "comprehension" and items.value and len(items.operands) == 2


def _holds_search(term: Term) -> bool:
    return _is_search(term) or (term.op in ("not", "and", "or") and any(map(_holds_search, term.operands)))


def _count(items: ast.expr, counter: str = _EXAMINED) -> ast.stmt:
    return ast.AugAssign(store(counter), ast.Add(), items)
