"""Generates the Python expression of a term."""

import ast
import json
from collections.abc import Callable, Iterable
from functools import partial
from typing import assert_never

from ...model import validation, values
from ...model.sites import entries_of
from ...model.types import ANY, BOOL, INT, STR, Field, Type, list_of, map_of
from ...project import paths
from ...runtime import functions, metered
from ...runtime.evaluation import metering, operations
from ...runtime.evaluation.inputs import call_reader
from ...runtime.machines.replay import STEP, replay, replay_so_far
from ..terms import forms
from ..terms.forms import Local, Term
from . import costs, python
from .charges import EVALUATION, Charges, counted, is_small, steps_left
from .costs import Depth, Length
from .python import NONE, attribute, binary, call, load, negation, store, subscript
from .type_checks import TypeChecks

NOTEBOOK = "notebook"
# The types of which every value of one class is.
_EXACT_CLASSES = {STR: str, INT: int, BOOL: bool, list_of(ANY): list, map_of(ANY): dict, Type("record"): dict}
_TEXT_COPIED, _TEXT_COMPARED = Length(metering.TEXT_COPIED), Length(metering.TEXT_COMPARED)
_ITEMS_COPIED = Length(metering.ITEMS_COPIED)
_CONVERSIONS: dict[forms.Conversion, Callable[..., object]] = {
    "revive": values.revive,
    "complete": values.complete,
    "fill": values.filled,
}


class Expressions:
    """Keeps the constants, the type checks and the names of locals that the expressions of one policy share."""

    def __init__(self) -> None:
        self.constant = python.Constants()
        self.charges = Charges(self.constant)
        self.checks = TypeChecks(self.constant)
        self.tests = TypeChecks(self.constant, is_metered=True)
        self._names: dict[Local, str] = {}

    def name(self, local: Local) -> str:
        return self._names.setdefault(local, f"local {len(self._names)}")

    def value(self, term: Term) -> ast.expr:
        value, constant, charges = self.value, self.constant, self.charges
        charges.ticks += costs.TICKS.get(type(term), 1)
        # The commonest forms come first, since the cases are tried in turn.
        match term:
            case forms.Constant():
                return ast.Constant(term.value)
            case forms.LocalValue():
                return load(self.name(term.local))
            case forms.FieldOf():
                return self._field(value(term.record), term.field)
            case forms.GlobalValue():
                return subscript(load(EVALUATION), ast.Constant(term.name))
            case forms.RuntimeCall():
                return self._helper_call(term)
            case forms.LibraryCall():
                return self._library_call(term)
            case forms.TupleOf():
                return ast.Tuple(self._values(term.items), ast.Load())
            case forms.ListOf():
                charges.ticks += 3 * len(term.items)
                return ast.List(self._values(term.items), ast.Load())
            case forms.Not():
                return negation(value(term.operand))
            case forms.Logic():
                return python.logic(term.operator, *self._values(term.conditions))
            case forms.Conditional():
                return ast.IfExp(value(term.condition), value(term.then), value(term.otherwise))
            case forms.Quantifier():
                return self._call(any if term.operator == "any" else all, self._conditions(term.conditions))
            case forms.Equal():
                return self._equal(term.left, term.right)
            case forms.Order(is_untyped=True):
                charges.ticks += 24
                sign = charges.call(metering.compare, value(term.left), value(term.right))
                return binary(sign, term.operator, ast.Constant(0))
            case forms.Order():
                return binary(self._compared(term.left, term.right), term.operator, value(term.right))
            case forms.Arithmetic():
                return self._arithmetic(term)
            case forms.In():
                return self._membership(term.item, term.container)
            case forms.IsNull():
                return binary(value(term.operand), "is", NONE)
            case forms.IsOfType(claim=forms.Claim() as claim):
                test = (value(term.operand), self._test(term.tested), constant(term.tested))
                return charges.call(metering.is_as_claimed, *test, *map(constant, claim))
            case forms.IsOfType():
                return self._is_of_type(value(term.operand), term.tested)
            case forms.UntypedSum():
                return charges.call(metering.add, value(term.left), value(term.right))
            case forms.Negative():
                return self._number(term, ast.UnaryOp(ast.USub(), value(term.operand)))
            case forms.Concatenation():
                texts = (self._sized(each, _TEXT_COPIED) for each in term.texts)
                charges.ticks += 6 * len(term.texts)
                return ast.JoinedStr([ast.FormattedValue(each, -1, None) for each in texts])
            case forms.RecordOf():
                keys = [None] * (term.base is not None) + [ast.Constant(key) for key in term.keys]
                base = [] if term.base is None else [self._sized(term.base, Length(1))]
                charges.ticks += 8 * max(len(term.keys) - 5, 0)
                return ast.Dict(list(keys), [*base, *self._values(term.values)])
            case forms.Comprehension():
                return self._comprehension(term)
            case forms.Lambda():
                return python.anonymous([self.name(local) for local in term.parameters], value(term.body))
            case forms.Let():
                return self._let(self.name(term.local), value(term.value), value(term.body))
            case forms.Member():
                return self._member(term)
            case forms.Slice():
                return self._slice(term)
            case forms.LineagePart():
                return attribute(value(term.lineage), term.name)
            case forms.FunctionCall():
                return call(load(term.routine), load(EVALUATION), *self._values(term.arguments))
            case forms.ReaderCall():
                reader = (load(EVALUATION), constant(term.input), constant(term.reader.target))
                return self._call(call_reader, *reader, *self._values(term.arguments))
            case forms.Replay():
                run = (load(EVALUATION), load(NOTEBOOK), constant(term.origin), constant(term.machine))
                fix = python.anonymous([], value(term.fix))
                steps = charges.call(metering.replayed, value(term.steps))
                # Whatever a policy holds is plain data.
                is_step = python.anonymous(["step"], call(self.checks.function(STEP), load("step"), ast.Constant(True)))
                return self._call(replay_so_far if term.so_far else replay, *run, steps, is_step, fix)
            case forms.Cast():
                return self._cast(term.operand, term.target, term.subject)
            case forms.Convert():
                return self._call(_CONVERSIONS[term.how], value(term.operand), constant(term.own), steps_left())
            case forms.Adapt():
                return self._adapted(term)
            case forms.ComparisonKey():
                return charges.call(metering.identity, value(term.operand), constant(term.common))
            case forms.Now():
                return call(attribute(load(EVALUATION), "now"))
            case forms.GradeOf():
                return self._call(functions.get, attribute(load(EVALUATION), "grades"), constant(term.member))
            case forms.Default():
                return constant(json.loads(term.json))
            case forms.Omitted():
                return constant(functions.NotGiven)
            case forms.Schema():
                return constant(term.rules)
            case forms.Embedded():
                return constant(term.constant)
            case forms.CurrentEvaluation():
                return load(EVALUATION)
            case forms.TypeCheck():
                return self.checks.function(term.checked)
            case forms.RoutineValue():
                return load(term.routine)
            case forms.Subscript():
                return subscript(value(term.sequence), value(term.position))
            case forms.PartlyAnswered():
                return value(term.lookup)
            case forms.Grouping():
                raise TypeError("an index takes statements to build, so it must be the whole body of a routine")
            case _:
                assert_never(term)

    def _values(self, terms: Iterable[Term]) -> list[ast.expr]:
        return [self.value(term) for term in terms]

    def _call(self, function: Callable[..., object], *arguments: ast.expr) -> ast.expr:
        return call(self.constant(function), *arguments)

    def _sized(self, term: Term, rate: Length | Depth | None) -> ast.expr:
        return self.charges.by_size(term, self.value(term), rate)

    def _let(self, name: str, value: ast.expr, body: ast.expr) -> ast.expr:
        if not self.charges.can_assign:
            return call(python.anonymous([name], body), value)
        return ast.IfExp(binary(ast.NamedExpr(store(name), value), "is", load(name)), body, NONE)

    def key(self, term: Term) -> ast.expr:
        """What an index is asked for. Finding a long text in it takes as long as comparing it."""
        if isinstance(term, forms.TupleOf):
            return ast.Tuple([self.key(each) for each in term.items], ast.Load())
        if isinstance(term, forms.Conditional):
            return ast.IfExp(self.value(term.condition), self.key(term.then), self.key(term.otherwise))
        return self._sized(term, _TEXT_COMPARED if term.type.present.kind == "str" else None)

    # Calls

    def _arguments(self, terms: tuple[Term, ...], cost: costs.Cost) -> list[ast.expr]:
        self.charges.ticks += cost.steps * costs.TICKS_IN_A_STEP
        rates = iter(cost.arguments)
        return [self._sized(term, next(rates, None)) for term in terms]

    def _helper_call(self, term: forms.RuntimeCall) -> ast.expr:
        function = term.function
        if function is dict and isinstance(pairs := term.arguments[0], forms.Comprehension):
            return self._comprehension(pairs, as_mapping=True)
        arguments = self._arguments(term.arguments, costs.OF_HELPERS.get(function, costs.OF_OTHER_CALLS))
        if function is operations.shown:
            return self.charges.call(metering.shown, *arguments)
        if function is validation.first_mismatches:
            arguments.append(steps_left())
        if function is paths.normalise:
            globbed = partial(self._call, metered.globbed, load(EVALUATION))
            arguments = [self.charges.unless_short(arguments[0], 128, globbed)]
        return self._call(function, *arguments)

    def _library_call(self, term: forms.LibraryCall) -> ast.expr:
        function, target = term.function, term.function.target
        cost = None if term.is_hosted else costs.OF_BUILT_INS.get(function.name)
        arguments = self._arguments(term.arguments, cost or costs.OF_OTHER_CALLS)
        if term.seeks:
            arguments[-1] = self._call(operations.sought, load(EVALUATION), arguments[-1])
        if function.takes_project:
            arguments.insert(0, call(attribute(load(EVALUATION), "files")))
        if term.is_hosted:
            return self._call(operations.call_hosted, self.constant(target), ast.Constant(function.name), *arguments)
        if target in costs.METERED:
            return self._call(costs.METERED[target], load(EVALUATION), *arguments)
        if function.name in costs.AROUND:
            return self._call(costs.AROUND[function.name], load(EVALUATION), self.constant(target), *arguments)
        if target is functions.length and term.arguments[0].type.kind in ("str", "list", "map"):
            return self._call(len, *arguments)
        return self._call(target, *arguments)

    # Operators

    def _equal(self, left: Term, right: Term) -> ast.expr:
        if isinstance(left, forms.ComparisonKey) and isinstance(right, forms.ComparisonKey) and left.common == ANY:
            self.charges.ticks += 24
            return self.charges.call(metering.same, self.value(left.operand), self.value(right.operand))
        if left.type.present.kind in ("list", "map") and not (_is_literal(left) or _is_literal(right)):
            self.charges.ticks += 24
            return self.charges.call(metering.equal, self.value(left), self.value(right))
        return binary(self._compared(left, right), "==", self.value(right))

    def _compared(self, left: Term, right: Term) -> ast.expr:
        """The left operand. Comparing takes no longer than the shorter of two texts."""
        may_be_long = left.type.present.kind == right.type.present.kind == "str"
        return self._sized(left, _TEXT_COMPARED if may_be_long and not isinstance(right, forms.Constant) else None)

    def _membership(self, item: Term, container: Term) -> ast.expr:
        if isinstance(container, forms.ListOf) and all(isinstance(each, forms.Constant) for each in container.items):
            # Python keeps it as a constant, so no list is made.
            self.charges.ticks += len(container.items)
            constants, _ = self.charges.measured(lambda: self.value(container))
            return binary(self.value(item), "in", constants)
        if container.type.kind in ("map", "record"):
            return binary(self._sized(item, _TEXT_COMPARED), "in", self.value(container))
        self.charges.ticks += 6
        search = metering.occurs if container.type.kind in ("str", "choice") else metering.holds
        return self.charges.call(search, self.value(item), self.value(container))

    def _arithmetic(self, term: forms.Arithmetic) -> ast.expr:
        if term.type.kind in ("str", "list"):
            rate = _TEXT_COPIED if term.type.kind == "str" else _ITEMS_COPIED
            self.charges.ticks += 36
            return binary(self._sized(term.left, rate), "+", self._sized(term.right, rate))
        left, right = self.value(term.left), self.value(term.right)
        if term.operator in ("/", "//", "%"):
            return binary(self._number(term.left, left), term.operator, right)
        return self._number(term, binary(left, term.operator, right))

    def _number(self, term: Term, value: ast.expr) -> ast.expr:
        return self.charges.number(value) if term.type.kind in ("int", "float") else value

    def _member(self, term: forms.Member) -> ast.expr:
        member = operations.member_or_null if term.is_optional else operations.member
        container = self.value(term.container)
        key = self._sized(term.key, _TEXT_COMPARED if term.key.type.kind == "str" else None)
        is_item = term.container.type.kind in ("list", "str") and term.key.type.kind == "int"
        is_named = term.key.type.kind in ("str", "choice") and isinstance(key, ast.Constant | ast.Name)
        if term.is_optional or not (self.charges.can_assign and (is_item or is_named)):
            return self._call(member, container, key, ast.Constant(term.subject))
        (first, container), (first_key, key) = self.charges.kept(container), self.charges.kept(key)
        is_there = (
            ast.Compare(self._call(len, first), [ast.Gt(), ast.GtE()], [first_key, ast.Constant(0)])
            if is_item
            else python.logic("and", self._is_exactly(first, dict), binary(key, "in", container))
        )
        checked = self._call(member, container, key, ast.Constant(term.subject))
        return ast.IfExp(is_there, subscript(container, key), checked)

    def _slice(self, term: forms.Slice) -> ast.expr:
        sequence, start, stop = self._values(term.operands)
        if term.is_untyped:
            return self.charges.by_size(term, self._call(operations.sliced, sequence, start, stop), _ITEMS_COPIED)
        part = subscript(sequence, ast.Slice(start, stop, None))
        return self.charges.by_size(term, part, _ITEMS_COPIED if term.type.kind == "list" else _TEXT_COPIED)

    # Types

    def _test(self, tested: Type) -> ast.expr:
        self.charges.ticks += costs.ticks_to_check(tested)
        return self.tests.function(tested)

    def _is_exactly(self, value: ast.expr, kind: type) -> ast.expr:
        return binary(python.class_of(value), "is", self.constant(kind))

    def _is_of_type(self, operand: ast.expr, tested: Type) -> ast.expr:
        test = self._test(tested)
        if (kind := _EXACT_CLASSES.get(tested._replace(name=""))) is None:
            return call(test, operand, steps_left())
        is_exact, asked = partial(self._is_exactly, kind=kind), lambda each: call(test, each, steps_left())
        return self.charges.shortcut(operand, is_exact, asked, lambda _: ast.Constant(True))

    def _cast(self, operand: Term, target: Type, subject: str | None) -> ast.expr:
        wording = (self.constant(target), ast.Constant(subject))
        if isinstance(operand, forms.ReaderCall) or (isinstance(operand, forms.LibraryCall) and operand.is_hosted):
            return self._call(operations.hosted_result, self.value(operand), self.checks.function(target), *wording)
        test = self._test(target)

        def checked(value: ast.expr) -> ast.expr:
            return self.charges.call(metering.cast, value, test, *wording)

        if (kind := _EXACT_CLASSES.get(target.present._replace(name=""))) is None:
            return checked(self.value(operand))
        return self.charges.shortcut(self.value(operand), partial(self._is_exactly, kind=kind), checked)

    def _adapted(self, term: forms.Adapt) -> ast.expr:
        if term.how == "plain":
            return self._cast(term.operand, ANY, term.subject)
        operand = self.value(term.operand)
        match term.how:
            case "finite":
                return self._call(operations.finite, operand)
            case "members" | "untagged":
                members = operations.members_of if term.how == "members" else operations.untagged_members_of
                return self._call(members, operand, ast.Constant(term.subject))
            case "entries":
                container = self.charges.by_size(term.operand, operand, costs.ENTRIES)
                return self._call(entries_of, container, ast.Constant(term.subject))
            case "one_or_many":
                return self._call(operations.one_or_many, operand)
            case "scalar_text" | "text":
                write = values.text if term.how == "text" else values.scalar_text
                written = partial(self.charges.call, metering.written, self.constant(write))
                if term.operand.type.kind == "int":
                    return self.charges.shortcut(operand, is_small, written, partial(self._call, int.__repr__))
                return self.charges.shortcut(operand, partial(self._is_exactly, kind=str), written)
            case _:
                assert_never(term.how)

    def _field(self, record: ast.expr, field: Field) -> ast.expr:
        if field.required:
            return subscript(record, ast.Constant(field.name))
        default = [] if field.default is None else [self.constant(json.loads(field.default))]
        return call(attribute(record, "get"), ast.Constant(field.name), *default)

    # Loops

    def _conditions(self, term: Term) -> ast.expr:
        return self._sized(term, None if isinstance(term, forms.Comprehension) else Length(32))

    def _comprehension(self, term: forms.Comprehension, *, as_mapping: bool = False) -> ast.expr:
        """Built from the inside out, since each loop charges for what it holds."""
        charges = self.charges
        for loop in term.loops:
            charges.expect(loop.local, loop.source)
        element, inner = charges.measured(lambda: self.value(term.element))
        inner += as_mapping
        clauses: list[ast.comprehension] = []
        for loop in reversed(term.loops):
            filters, steps = charges.measured(partial(self._values, filter(None, [loop.filter])))
            if filters and inner > 2:
                filters, inner = [*filters, negation(charges.spending(inner))], 0
            with charges.in_source():
                source, to_start = charges.measured(partial(self.value, loop.source))
            items = counted(self.constant, source, steps_left(), steps + inner)
            clauses.insert(0, ast.comprehension(store(self.name(loop.local)), items, filters, 0))
            inner = to_start + 1
        charges.ticks += inner * costs.TICKS_IN_A_STEP
        if as_mapping and isinstance(element, ast.Tuple):
            return ast.DictComp(element.elts[0], element.elts[1], clauses)
        return (ast.GeneratorExp if term.is_lazy else ast.ListComp)(element, clauses)


def _is_literal(term: Term) -> bool:
    return isinstance(term, forms.Fixed) or (isinstance(term, forms.ListOf) and all(map(_is_literal, term.items)))
