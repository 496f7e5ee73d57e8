"""One question to z3. Formulas are written as SMT-LIB, which is far quicker than building them through its API.

z3 sees only truth values and numbers. A text is a number, which tells it from other texts and no more. Any other
operation is an unknown function, named by its shape and applied to the scalars that fill the shape's holes.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from fractions import Fraction
from functools import cached_property
from importlib.util import find_spec
from itertools import count, product
from typing import Any, NamedTuple

from ..formulas import (
    BINDERS,
    BOOL,
    DATA,
    EPOCH,
    INT,
    ONE,
    REAL,
    SPAN,
    TEXT,
    TIME,
    ZERO,
    Node,
    TooLarge,
    node,
    parts_of,
    variable,
)

_MICROSECOND = timedelta(microseconds=1)
_OPERATORS = {"and": "and", "not": "not", "=": "=", "<": "<", "if": "ite", "+": "+", "-": "-", "*": "*", "/": "/"}
_OPERATORS |= {"real": "to_real", "//": "floor-div", "%": "floor-mod"}
_PATHS = ("member", "item", "keys")
_FIRST_HOLE = 400
_MOST_PAIRS_OF_SUMS = 60
# Only in case z3 stops counting its work. Every question is meant to end by its resource limit.
_MOST_MILLISECONDS = 30_000
_PRELUDE = """
(define-fun floor-div ((a Int) (b Int)) Int (ite (< b 0) (div (- a) (- b)) (div a b)))
(define-fun floor-mod ((a Int) (b Int)) Int (ite (< b 0) (- (mod (- a) (- b))) (mod a b)))
(declare-fun within (Int Int) Bool)
"""
_WITHIN = "(forall ((n Int) (i Int)) (! (= (within n i) (and (<= 0 i) (< i n))) :pattern ((within n i))))"


def has_solver() -> bool:
    try:
        return find_spec("z3") is not None
    except ImportError:
        return False


class Budget:
    """The work that z3 may still do, in its own units. They do not depend on the machine or its load."""

    def __init__(self, units: int) -> None:
        self.left = units
        self._counted = 0

    @cached_property
    def context(self) -> Any:
        """Making one takes as long as a small question. In it, no answer depends on another budget's questions."""
        import z3

        return z3.Context()

    def charge(self, solver: Any) -> None:
        """z3 counts all the work that has been done in the context."""
        counted = int(solver.statistics().get_key_value("rlimit count"))
        self.left, self._counted = self.left - (counted - self._counted), counted


class Shape(NamedTuple):
    skeleton: Node
    holes: tuple[Node, ...]  # the variables that stand in it


class Session:
    def __init__(self, budget: Budget) -> None:
        import z3

        self._z3, self._budget = z3, budget
        self._solver = z3.SimpleSolver(ctx=budget.context)
        self._solver.set(mbqi=False, auto_config=False, timeout=_MOST_MILLISECONDS)
        self._lines = [_PRELUDE]
        self._terms: dict[Node, str] = {}
        self._variables: dict[Node, tuple[Node, ...]] = {}
        self._functions: dict[Node, str] = {}
        self._sums: dict[Shape, dict[Node, None]] = {}  # each with the shapes of the lengths that it is seen with
        self._paired: set[tuple[Shape, Shape]] = set()
        self._names: dict[str, Any] = {}
        self._is_quantified = False
        self._model: Any = None
        self._numbers: dict[str, int] = {}
        self._texts: dict[int, str] = {}

    def add(self, *formulas: Node) -> None:
        for formula in formulas:
            self.add_text(self.term(formula))

    def add_text(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})")

    def add_for_all(self, formula: Node, *triggers: Node) -> None:
        """It holds whatever its variables are, and is used wherever one of the triggers turns up."""
        self.add_text(self._for_all(self._free(formula), self.term(formula), *map(self._application, triggers)))

    def named(self, term: str, sort: str = BOOL) -> str:
        """Give a constant that equals the term, to be assumed or read from a model."""
        name = f"c{len(self._names)}"
        self._lines.append(f"(declare-const {name} {_sort(sort)})(assert (= {name} {term}))")
        self._names[name] = None
        return name

    def check(self, units: int, assumptions: Sequence[str] = ()) -> bool | None:
        """Whether all can hold, or None if z3 cannot tell within the limit."""
        if (units := min(units, self._budget.left)) <= 0:
            return None
        self._relate_sums()
        z3, solver = self._z3, self._solver
        solver.set(rlimit=units)
        try:
            solver.from_string("\n".join(self._lines))
            answer = solver.check(*(self._constant(name, BOOL) for name in assumptions))
        except z3.Z3Exception:
            raise TooLarge from None  # It gives up in this way too, as when it runs out of memory.
        self._lines.clear()
        self._budget.charge(solver)
        self._model = solver.model() if answer == z3.sat else None
        return None if answer == z3.unknown else bool(answer == z3.sat)

    def core(self) -> list[str]:
        return [each.decl().name() for each in self._solver.unsat_core()]

    def value(self, name: str, sort: str) -> Any:
        """A constant's value in the last model. A text that no formula names is given a name of its own."""
        found = self._model.eval(self._constant(name, sort), model_completion=True)
        if sort == BOOL:
            return bool(self._z3.is_true(found))
        if sort == REAL:
            return float((found.approx() if self._z3.is_algebraic_value(found) else found).as_fraction())
        number = found.as_long()
        if sort == TEXT:
            return self._text_numbered(number)
        return number if sort == INT else number * _MICROSECOND + (EPOCH if sort == TIME else timedelta())

    def _text_numbered(self, number: int) -> str:
        if number not in self._texts:
            self._texts[number] = next(name for at in count(1) if (name := f"x{at}") not in self._numbers)
            self._numbers[self._texts[number]] = number
        return self._texts[number]

    def _number_of(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = next(each for each in count(len(self._texts)) if each not in self._texts)
            self._texts[self._numbers[text]] = text
        return self._numbers[text]

    def _constant(self, name: str, sort: str) -> Any:
        if self._names[name] is None:
            make = {BOOL: self._z3.Bool, REAL: self._z3.Real}.get(sort, self._z3.Int)
            self._names[name] = make(name, self._solver.ctx)
        return self._names[name]

    def literal(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str):
            return self.literal(self._number_of(value))
        if isinstance(value, float):
            ratio = abs(Fraction(value))
            spelt = f"(/ {ratio.numerator}.0 {ratio.denominator}.0)"
            return f"(- {spelt})" if value < 0 else spelt
        if not isinstance(value, int):
            value = (value if isinstance(value, timedelta) else value - EPOCH) // _MICROSECOND
        return f"(- {-value})" if value < 0 else str(value)

    def term(self, part: Node) -> str:
        if part not in self._terms:
            self._terms[part] = self._defined(part)
        return self._terms[part]

    def _defined(self, part: Node) -> str:
        if part.op == "const":
            return self.literal(part.detail)
        if part.op == "var":
            return f"v{part.detail}"
        if part.op in _OPERATORS:
            body = f"({_OPERATORS[part.op]} {' '.join([self.term(each) for each in part.args])})"
        elif part.op == "every":
            length, inner = part.args
            is_plain = not length.free or all(
                each.op != "if" and each.sort != BOOL for each in parts_of(*shape_of(length)[1])
            )
            body = self._every(self.term(length), f"v{part.detail}", self.term(inner), has_trigger=is_plain)
        elif part.op == "length" and not part.free:
            return self.named(self._application(part), INT)  # a trigger can hold a constant, but not every term
        else:
            body = self._application(part)
        name, free = f"t{len(self._terms)}", self._free(part)
        self._lines.append(f"(define-fun {name} ({_declared(free)}) {_sort(part.sort)} {body})")
        return _call(name, map(self.term, free))

    def _free(self, part: Node) -> tuple[Node, ...]:
        if not part.free:
            return ()
        if part not in self._variables:
            inner = (each for arg in part.args for each in self._free(arg) if each.free & part.free)
            self._variables[part] = (part,) if part.op == "var" else tuple(dict.fromkeys(inner))
        return self._variables[part]

    def _every(self, length: str, position: str, body: str, *, has_trigger: bool = True) -> str:
        self._use_positions()
        within = f"(within {length} {position})"
        guarded = f"(=> {within} {body})"
        return f"(forall (({position} Int)) {f'(! {guarded} :pattern ({within}))' if has_trigger else guarded})"

    def _use_positions(self) -> None:
        if not self._is_quantified:
            self._is_quantified = True
            self.add_text(_WITHIN)

    def _for_all(self, variables: Sequence[Node], body: str, *triggers: str) -> str:
        patterns = " ".join(f":pattern ({each})" for each in triggers)
        return f"(forall ({_declared(variables)}) (! {body} {patterns}))" if variables else body

    def _application(self, part: Node) -> str:
        shape, fillings = shape_of(part)
        if is_new := shape.skeleton not in self._functions:
            self._functions[shape.skeleton] = name = f"f{len(self._functions)}"
            sorts = " ".join(_sort(each.sort) for each in fillings)
            self._lines.append(f"(declare-fun {name} ({sorts}) {_sort(part.sort)})")
        if is_new and part.op in ("length", "sum", "first", "last") and not (part.width and part.op == "length"):
            own = self._applied(shape)
            self.add_text(self._for_all(shape.holes, self._axiom(shape, own), own))
        if part.op == "sum":
            self._sums.setdefault(shape, {})[shape_of(part.args[0])[0].skeleton] = None
        return _call(self._functions[shape.skeleton], [self.term(each) for each in fillings])

    def _applied(self, shape: Shape, mark: str = "") -> str:
        return _call(self._functions[shape.skeleton], (self.term(each) + mark for each in shape.holes))

    def _axiom(self, shape: Shape, own: str) -> str:
        part = shape.skeleton
        if part.op == "length":
            # Naming its two ends lets what holds of every item be used on them.
            self._use_positions()
            return f"(and (>= {own} 0) (= (within {own} 0) (within {own} (- {own} 1)) (> {own} 0)))"
        length, position, body = self.term(part.args[0]), f"v{part.detail}", self.term(part.args[1])

        def every(formula: str) -> str:
            return self._every(length, position, formula)

        if part.op != "sum":
            order = "<=" if part.op == "first" else ">="
            found = f"(and (within {length} {own}) (let (({position} {own})) {body}) ({order} {own} {position}))"
            return every(f"(=> {body} {found})")
        return f"""(=> (>= {length} 0) (and
            (=> {every(f"(>= {body} 0)")} (and (>= {own} 0) {every(f"(>= {own} {body})")}))
            (=> {every(f"(<= {body} 0)")} (<= {own} 0))
            (=> {every(f"(<= {body} 1)")} (and (<= {own} {length}) {every(f"(< {own} (+ {length} {body}))")}))
            (=> {every(f"(>= {body} 1)")} (>= {own} {length}))))"""

    def _relate_sums(self) -> None:
        """Of two sums over one list, that whose every part is no larger is no larger."""
        for one, other in product(list(self._sums), repeat=2):
            is_on_one_list = not self._sums[one].keys().isdisjoint(self._sums[other])
            if (one, other) in self._paired or not is_on_one_list or len(self._paired) >= _MOST_PAIRS_OF_SUMS:
                continue
            self._paired.add((one, other))
            marked = " ".join(f"({self.term(each)}x {_sort(each.sort)})" for each in other.holes)
            renamed = " ".join(f"({self.term(each)} {self.term(each)}x)" for each in other.holes)
            left, right = self._applied(one), self._applied(other, "x")
            (length, low), (other_length, high) = (map(self.term, each.skeleton.args) for each in (one, other))
            low, high = (
                f"(let ((v{one.skeleton.detail} i)) {low})",
                f"(let ({renamed} (v{other.skeleton.detail} i)) {high})",
            )
            premise = f"(and (= {length} {other_length}x) {self._every(length, 'i', f'(<= {low} {high})')})"
            body = f"(! (=> {premise} (<= {left} {right})) :pattern ({left} {right}))"
            self.add_text(f"(forall ({_declared(one.holes)} {marked}) {body})")


def shape_of(whole: Node) -> tuple[Shape, list[Node]]:
    """Give the node with a hole for each largest scalar that does not depend on a variable bound in it, and those."""
    holes: list[Node] = []
    fillings: list[Node] = []
    known: dict[Node, Node] = {}

    def hollowed(part: Node, bound: int, shares: bool) -> Node:
        bound |= variable(part.detail).free if part.op in BINDERS else 0
        # Along a path into a value, two holes stay apart even if one thing fills them here, as it may not elsewhere.
        shares = shares or part.op in BINDERS or (part.sort == DATA and part.op not in _PATHS)
        parts = [
            visit(each, bound, shares, is_length=part.op in BINDERS and not at) for at, each in enumerate(part.args)
        ]
        return node(part.op, part.sort, *parts, detail=part.detail)

    def visit(part: Node, bound: int, shares: bool, is_length: bool) -> Node:
        if bound and part in (ZERO, ONE) and not is_length:
            return part
        if shares and part in known:
            return known[part]
        if part.sort == DATA or part.free & bound:
            result = hollowed(part, bound, shares)
        else:
            holes.append(result := node("var", part.sort, detail=_FIRST_HOLE + 2 * len(holes)))
            fillings.append(part)
        if shares:
            known[part] = result
        return result

    skeleton = hollowed(whole, 0, False)
    return Shape(skeleton, tuple(holes)), fillings


def _sort(sort: str) -> str:
    return {BOOL: "Bool", REAL: "Real", INT: "Int", TEXT: "Int", TIME: "Int", SPAN: "Int"}[sort]


def _declared(variables: Iterable[Node]) -> str:
    return " ".join(f"(v{each.detail} {_sort(each.sort)})" for each in variables)


def _call(name: str, arguments: Iterable[str]) -> str:
    spelt = " ".join(arguments)
    return f"({name} {spelt})" if spelt else name
