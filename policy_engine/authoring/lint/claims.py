"""Whether conditions can hold together. In doubt, they can."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from ...compiler.checking.names import Entity
from ...compiler.terms import forms
from ...syntax import tree
from ..logic.formulas import DATA, TIME, TRUE, Allowance, Node, TooLarge, all_of, constant, root
from ..logic.meaning.expressions import Expressions
from ..logic.meaning.results import Result, Unmodelled
from ..logic.meaning.values import applied, keeps_to_choices
from ..logic.solving.by_form import can_hold
from .plain import Unknowns
from .subject import Subject

Claim = tuple[tree.Expression, bool]
_LARGEST_VALUE, _WORK = 60, 20_000


class Outline(Expressions):
    """A policy's simple `let` values, with all else unknown. That is quick enough to do as someone types."""

    width = 0
    forced: Mapping[int, bool | str] = {}

    def __init__(self, values: Iterable[Entity]) -> None:
        super().__init__(self, {})
        self._definitions = {each.name: each.routines[0].body for each in values if each.kind == "value"}
        self._values: dict[str, Result] = {}

    def value(self, name: str) -> Result:
        if name not in self._values:
            body = self._definitions.get(name, [])
            is_known = not isinstance(body, list) and _is_simple(body)
            self._values[name] = self.call(name) if isinstance(body, list) or not is_known else self.result(body, {})
        return self._values[name]

    def call(self, code: str, *arguments: Node) -> Result:
        return Result(applied(code, None, DATA, *arguments))

    def caller_of(self, code: str) -> Expressions:
        return self

    def now(self) -> Result:
        return Result(root(("now",), TIME))


class Claims:
    """A local name is unknown. So are errors: what is said of a condition is said of it where it has a value."""

    def __init__(self, subject: Subject, expressions: Expressions | None = None) -> None:
        self._subject = subject
        self._expressions = expressions or Outline(subject.analysis.root.entities())
        self._locals: dict[forms.Local, Node] = {}
        self._formulas: dict[int, tuple[Node, Node]] = {}
        self._unknowns = Unknowns(subject)

    def can_hold(self, claims: Sequence[Claim]) -> bool:
        return self._unknowns.are_independent(node for node, _ in claims) or can_hold(self.formula(claims))

    def formula(self, claims: Iterable[Claim]) -> Node:
        parts = []
        for node, holds in claims:
            value, known = self._meaning(node)
            parts += [known, value if holds else ~value]
        return all_of(parts)

    def _meaning(self, node: tree.Expression) -> tuple[Node, Node]:
        """Its value, and what the types of its parts say."""
        if isinstance(node, tree.Constant):
            return constant(node.value is True), TRUE
        if id(node) not in self._formulas:
            self._formulas[id(node)] = root(("condition", len(self._formulas))), TRUE
            try:
                with Allowance(_WORK):
                    if (term := self._subject.term(node)) is not None:
                        self._formulas[id(node)] = self._of_term(term)
            except (Unmodelled, TooLarge, RecursionError):
                pass
        return self._formulas[id(node)]

    def _of_term(self, term: forms.Term) -> tuple[Node, Node]:
        for local in sorted(term.free, key=lambda each: each.number):
            self._locals.setdefault(local, root(("local", len(self._locals)), DATA))
        choices = (each for each in forms.walk(term) if each.type.kind == "choice" and each.type.closed)
        plain = (
            each for each in choices if each.free <= term.free and not any(part.narrowed for part in forms.walk(each))
        )
        known = [keeps_to_choices(self._expressions.result(each, self._locals).value, each.type) for each in plain]
        return self._expressions.condition(term, self._locals).value, all_of(known)


def _is_simple(term: forms.Term) -> bool:
    """A reader can see what a literal, a number or a short condition implies."""
    is_plain = isinstance(term, forms.Constant | forms.ListOf) or term.type.kind in ("bool", "int", "float")
    return is_plain and not any(islice(forms.walk(term), _LARGEST_VALUE, None))
