"""Compiles a type to a function that says whether a value is of it.

The code tests for the exact built-in classes, and leaves anything unusual, such as a subclass of dict, to the slow
check that explains faults.

An input is checked once, to any depth that is not known to be plain data. That check may refuse what is only unusual,
so its caller must ask the slow one before it says no. A metered check is for a value that the policy already holds, and
may test any number of times: its answer is final, it draws steps, and it does not look inside a list or a mapping where
anything will do.
"""

import ast
import math
from itertools import count

from ...model import validation
from ...model.sites import tag_of
from ...model.types import ANY, FLOAT, Type
from . import costs, python
from .charges import counted
from .python import NONE, binary, call, class_of, load, logic, negation, subscript, when

_CLASSES = {"str": str, "int": int, "bool": bool, "list": list, "map": dict, "record": dict}
_REFUSE = ast.Return(ast.Constant(False))
_MOST_INLINE_LOOPS = 8
_PLAIN_CLASSES = frozenset({str, int, bool, list, dict, type(None)})


class TypeChecks:
    def __init__(self, constants: python.Constants, *, is_metered: bool = False) -> None:
        self._is_metered = is_metered
        self._budget = ["steps"] * is_metered
        self._extra = "steps" if is_metered else "is plain"  # the second parameter
        self.definitions: list[ast.stmt] = []
        self._constant = constants
        self._names: dict[Type, str] = {}
        self._variables = count()
        self._whole = ANY

    def function(self, type: Type) -> ast.expr:
        if type not in self._names:
            name = self._names[type] = f"{'tests' if self._is_metered else 'accepts'} {len(self._names)}"
            outer, self._whole = self._whole, type
            checks = self._checks(type, load("value"), 0)
            self._whole = outer
            body = [python.guarded(checks, self._constant(KeyError), [_REFUSE], []), ast.Return(ast.Constant(True))]
            self.definitions.append(python.function(name, ["value", self._extra], body, [ast.Constant(False)]))
        return load(self._names[type])

    def _accepted(self, value: ast.expr, type: Type) -> ast.expr:
        return call(self.function(type), value, load(self._extra))

    def _checks(self, type: Type, value: ast.expr, depth: int) -> list[ast.stmt]:
        """Statements that return False if the value is not of the type."""
        if type.kind in ("str", "int", "bool"):
            return [self._require_class(value, _CLASSES[type.kind])]
        if not isinstance(value, ast.Name):
            name = f"part {next(self._variables)}"
            return [python.assign(name, value), *self._checks(type, load(name), depth)]
        if type.kind == "optional":
            return [when(negation(binary(value, "is", NONE)), *self._checks(type.item, value, depth))]
        if type.kind == "choice":
            is_listed = binary(value, "in", self._constant(frozenset(type.choices)))
            return [when(negation(ast.IfExp(self._is(value, str), is_listed, self._slow(value, type))), _REFUSE)]
        if type.kind not in _CLASSES:
            return [when(negation(logic("or", *self._quick_tests(type, value), self._slow(value, type))), _REFUSE)]
        if depth > _MOST_INLINE_LOOPS:
            return [when(negation(self._accepted(value, type)), _REFUSE)]
        if type.variants:
            return [self._require_class(value, dict), *self._variants(type, value)]
        contents = self._record(type, value, depth) if type.kind == "record" else self._items(type, value, depth)
        return [self._require_class(value, _CLASSES[type.kind]), *contents]

    def _quick_tests(self, type: Type, value: ast.expr) -> list[ast.expr]:
        constant = self._constant
        if type.kind == "float":
            return [self._is(value, int), logic("and", self._is(value, float), call(constant(math.isfinite), value))]
        if type.kind == "any" and self._is_metered:
            return [
                binary(class_of(value), "in", constant(_PLAIN_CLASSES)),
                *self._quick_tests(FLOAT, value)[1:],
            ]
        return [load(self._extra), call(constant(validation.is_plain), value)] if type.kind == "any" else []

    def _require_class(self, value: ast.expr, kind: type) -> ast.stmt:
        is_other = binary(class_of(value), "is not", self._constant(kind))
        if not self._is_metered:
            return when(is_other, _REFUSE)
        is_subclass = call(self._constant(isinstance), value, self._constant(kind))
        return when(is_other, ast.Return(logic("and", is_subclass, self._slow(load("value"), self._whole))))

    def _slow(self, value: ast.expr, type: Type) -> ast.expr:
        return call(self._constant(validation.is_valid), value, self._constant(type), *map(load, self._budget))

    def _variants(self, union: Type, value: ast.expr) -> list[ast.stmt]:
        def check(variant: Type) -> list[ast.stmt]:
            return [when(negation(self._accepted(value, variant)), _REFUSE)]

        label = call(python.attribute(value, "get"), ast.Constant(union.tag))
        rest = union.variant_for(None)
        checks: list[ast.stmt] = [_REFUSE] if rest is None else check(rest)
        for variant in (each for each in union.variants if each is not rest):
            checks = [ast.If(binary(label, "in", self._constant(variant.literals(union.tag))), check(variant), checks)]
        return checks

    def _record(self, type: Type, value: ast.expr, depth: int) -> list[ast.stmt]:
        checks: list[ast.stmt] = []
        if validation.overlooks_tags(type):
            checks.append(when(call(self._constant(tag_of), value), _REFUSE))
        if type.closed:
            known = self._constant(frozenset(field.name for field in type.fields))
            checks.append(when(negation(call(python.attribute(known, "issuperset"), value)), _REFUSE))
        for field in type.fields:
            key = ast.Constant(field.name)
            member = subscript(value, key)
            if field.type.present.kind == "record":
                own = [when(negation(self._accepted(member, field.type.present)), _REFUSE)]
                own = [when(negation(binary(member, "is", NONE)), *own)] if field.type.kind == "optional" else own
            else:
                own = self._checks(field.type, member, depth)
            checks += own if field.required else [when(binary(key, "in", value), *own)]
        return checks

    def _items(self, type: Type, value: ast.expr, depth: int) -> list[ast.stmt]:
        if self._is_metered and type.item == ANY:
            return []
        item = f"item {next(self._variables)}"
        if type.kind == "list":
            checks = self._checks(type.item, load(item), depth + 1)
        else:
            checks = [
                self._require_class(load(item), str),
                *self._checks(type.item, subscript(value, load(item)), depth + 1),
            ]
        if self._is_metered:
            value = counted(self._constant, value, load("steps"), costs.steps_of(costs.ticks_to_check(type.item)))
        return [python.loop(python.store(item), value, checks)]

    def _is(self, value: ast.expr, kind: type) -> ast.expr:
        return binary(class_of(value), "is", self._constant(kind))
