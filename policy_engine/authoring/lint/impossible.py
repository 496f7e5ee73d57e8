"""What only the solver can tell: that a rule, a gate, a mode or a route can never come out some way."""

from collections.abc import Callable, Iterator
from functools import partial

from ...compiler.checking.names import Entity
from ...model.diagnostics import Diagnostic
from ...model.grades import PROVISIONAL, VERIFIED
from ...syntax import tree
from ..logic.formulas import FALSE, Allowance, Node, TooLarge, any_of, conjuncts, parts_of
from ..logic.meaning.gates import Gates
from ..logic.meaning.results import Unmodelled
from ..logic.meaning.statements import BINDING, LOOSE, Faults, falls_below
from ..logic.meaning.worlds import Reading, World
from ..logic.questions import Questions
from ..logic.solving.by_form import can_hold
from .claims import Claim, Claims
from .conditions import PROVEN_CODES, cannot_fail, unreachable_mode
from .subject import Subject, warning

_CAUSES = (*PROVEN_CODES, "contradiction", "constant-condition")
_UNITS, _UNITS_EACH, _WORK, _WORK_EACH = 2_000_000, 30_000, 200_000, 15_000


class _OwnRules(Gates):
    """An imported pack's rules, like those that are too large to look at, are taken to find nothing."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self.looked_at: set[str] = set()

    def faults(self, name: str, world: World) -> Faults:
        return super().faults(name, world) if name in self.looked_at else {}


def check_with_solver(subject: Subject, found: list[Diagnostic]) -> Iterator[Diagnostic]:
    """Nothing is said of a declaration in which a likely cause has been found."""
    return _Checks(subject, found).all()


def _holds_of_empty_lists(formula: Node) -> bool:
    """A rule that only loops passes on nothing, which takes no solver to see."""
    rest = [each for each in conjuncts(formula) if each.op != "every" or each.args[0].op != "length"]
    return all(each.op in ("and", "not", "root") for each in parts_of(*rest)) and can_hold(*rest)


class _Checks:
    def __init__(self, subject: Subject, found: list[Diagnostic]) -> None:
        self._subject, self._questions, self._work = subject, Questions(_UNITS, _UNITS_EACH), _WORK
        self._gates = _OwnRules(Reading(subject.analysis))
        self._claims = Claims(subject, self._gates.reading.first.expressions)
        self._warned = {(each.file, each.line) for each in found if each.code in _CAUSES}
        self._hopeless: set[Entity] = set()

    def all(self) -> Iterator[Diagnostic]:
        own = set(self._subject.entities)
        checks = {"mode": self._modes, "machine": self._routes, "rule": self._rule, "gate": self._gate}
        for entity in (each for each in self._subject.graph.order if each in own and each.kind in checks):
            nodes = self._subject.nodes(entity)
            if entity.kind == "machine" or self._warned.isdisjoint(
                (each.span.source.name, each.span.line) for each in nodes
            ):
                yield from self._bounded(partial(checks[entity.kind], entity))

    def _bounded(self, check: Callable[[], Iterator[Diagnostic]]) -> list[Diagnostic]:
        allowance = Allowance(given := min(self._work, _WORK_EACH))
        try:
            with allowance:
                return list(check())
        except (Unmodelled, TooLarge, RecursionError):
            return []
        finally:
            self._work -= given - int(allowance.left)

    def _is_impossible(self, formula: Node) -> bool:
        return not _holds_of_empty_lists(formula) and self._questions.implies(formula, FALSE)

    def _rule(self, rule: Entity) -> Iterator[Diagnostic]:
        faults = self._gates.own_faults(rule.name, self._gates.reading.first)
        self._gates.looked_at.add(rule.name)
        lowering = (when for fault, when in faults.items() if fault.kind in (BINDING, LOOSE) and fault.grade < VERIFIED)
        if any(isinstance(each, tree.Assertion) for each in self._subject.nodes(rule)) and self._is_impossible(
            any_of(lowering)
        ):
            yield cannot_fail(rule.declaration)
        elif self._is_impossible(~falls_below(faults, PROVISIONAL)):
            self._hopeless.add(rule)
            message = f"no input lets `{rule.name}` pass"
            yield warning(rule.declaration.name, "cannot-pass", message, "its statements rule each other out")

    def _gate(self, gate: Entity) -> Iterator[Diagnostic]:
        if self._hopeless.isdisjoint(self._subject.graph.reach(gate)) and self._is_impossible(
            self._gates.holds_at_first(gate.name)
        ):
            self._hopeless.add(gate)
            help = "its members rule each other out, or cannot reach the grade that it accepts"
            yield warning(gate.declaration.name, "cannot-open", f"no input opens `{gate.name}`", help)

    def _modes(self, entity: Entity) -> Iterator[Diagnostic]:
        modes, call = entity.declaration, self._gates.reading.first.expressions.call
        none_before = ~FALSE
        for mode, (_, code) in zip(modes.modes, entity.plan.modes, strict=True):
            fits, fails = call(code)[:2] if code else (~FALSE, FALSE)
            if self._is_impossible(none_before & fits & ~fails):
                yield unreachable_mode(mode)
            # A declared mode is chosen whenever it fits, even if a lighter one does.
            none_before &= ~FALSE if modes.declared else ~fits & ~fails

    def _routes(self, machine: Entity) -> Iterator[Diagnostic]:
        for exit in (exit for state in machine.declaration.states for exit in state.exits):
            known: list[Claim] = [(each.condition, True) for each in exit.requires]
            for route in exit.routes:
                own: list[Claim] = [(route.guard, True)] if route.guard else []
                if (route.span.source.name, route.span.line) in self._warned:
                    break
                if known + own and self._is_impossible(self._claims.formula(known + own)):
                    help = "the routes or the `require`s before it leave nothing for it"
                    yield warning(route, "dead-route", "this route is never taken", help)
                known += [(guard, False) for guard, _ in own]
