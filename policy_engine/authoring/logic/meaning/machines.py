"""The meaning of a machine: an unknown that two machines share just when they take and refuse the same steps."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from ....compiler.checking.names import Entity
from ....compiler.terms import forms
from ....model.grades import VERIFIED
from ....model.types import Type
from ....runtime.plan import ExitPlan, Origin
from ..formulas import DATA, TRUE, Node, root
from .expressions import Names
from .statements import Faults, Statements, falls_below
from .values import keeps_to_choices, nameless

_WORDING = ("name", "origin", "params", "prompt", "meta")
_GUARDS = ("role", "gate", "requires", "allows")
_LIVE = ("facts", "allows")  # A replay reads a fact from its step, and sees no tool call.


class Machines:
    """`statements` are those of one evaluation, which a machine's guards may read."""

    def __init__(self, machines: dict[str, Entity], statements: Statements) -> None:
        self._machines, self._statements = machines, statements

    def whole(self, name: str, left_out: tuple[str, ...] = ()) -> Node:
        plan = self._machines[name].plan
        exits = (exit for state in plan.states.values() for exit in state.exits.values())
        gates = frozenset(self._gate(name, exit) for exit in exits)
        return root(("machine", self._frozen(plan, left_out), tuple(sorted(gates, key=repr))), DATA)

    def replayed(self, name: str) -> Node:
        return self.whole(name, _LIVE)

    def narrowings(self, name: str, old: Machines) -> Iterator[tuple[Node, Node]] | None:
        """If it differs from the old one only in its guards, give what must imply what for it to refuse no less."""
        plans = old._machines[name].plan, self._machines[name].plan
        if old._frozen(plans[0], _GUARDS) != self._frozen(plans[1], _GUARDS):
            return None
        if any(state.allows not in (None, plans[1].states[at].allows) for at, state in plans[0].states.items()):
            return None
        pairs = [
            (plans[0].states[state].exits[exit.name], exit)
            for state, own in plans[1].states.items()
            for exit in own.exits.values()
        ]
        for before, after in pairs:
            if before.role not in (None, after.role) or old._gate(name, before) not in (None, self._gate(name, after)):
                return None
        return ((self._allows(after), old._allows(before)) for before, after in pairs)

    def _gate(self, machine: str, exit: ExitPlan) -> Hashable:
        aside = self._machines[machine].aside
        needed = (each for each in (aside.uses if aside and exit.gate else ()) if each.kind == "gate")
        return next(
            ((exit.gate, each.plan.accepts) for each in needed if exit.gate and each.name == exit.gate[1]), None
        )

    def _allows(self, exit: ExitPlan) -> Node:
        known = keeps_to_choices(_argument("payload"), exit.payload)
        return known & (~falls_below(self._faults(exit.requires), VERIFIED) if exit.requires else TRUE)

    def _faults(self, code: str) -> Faults:
        routine = self._statements.expressions.routines[code]
        assert isinstance(routine.body, list)
        return self._statements.block(routine.body, _arguments(routine.parameters))

    def _frozen(self, part: Any, left_out: tuple[str, ...] = ()) -> Hashable:
        """It goes by the plan's own fields, so it overlooks none that a plan gains."""
        if isinstance(part, Type):
            return nameless(part)
        if isinstance(part, dict):
            return tuple((name, self._frozen(part[name], left_out)) for name in sorted(part))
        if isinstance(getattr(part, "origin", None), Origin):
            kept = {name: each for name, each in part._asdict().items() if name not in (*_WORDING, *left_out)}
            if embeds := kept.get("embeds"):
                kept["embeds"] = self.whole(embeds[0], _LIVE if left_out == _LIVE else ()), embeds[1]
            return self._frozen(kept, left_out)
        if isinstance(part, tuple):
            return tuple(self._frozen(each, left_out) for each in part)
        if not isinstance(part, str) or (routine := self._statements.expressions.routines.get(part)) is None:
            return part if isinstance(part, Node) else repr(part)
        if isinstance(routine.body, forms.TypeCheck):
            return nameless(routine.body.checked)
        if isinstance(routine.body, list):
            return tuple(self._faults(part).items())
        return self._statements.expressions.result(routine.body, _arguments(routine.parameters))


def _argument(name: str) -> Node:
    return root(("argument", name), DATA)


def _arguments(parameters: tuple[forms.Local, ...]) -> Names:
    return {each: _argument(each.name) for each in parameters}
