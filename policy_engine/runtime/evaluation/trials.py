"""Evaluations between the first, which believes all evidence, and the second, which has only what is attested."""

from contextlib import suppress
from typing import Any

from ..plan import InputPlan, ModesPlan
from .attestation import sealed, signed_part
from .inputs import is_own_word, load_input, stated_value
from .lazy import LazyEvaluation
from .modes import choose_mode
from .notes import Blocked
from .state import Evaluation


class Trial(LazyEvaluation):
    """Sees attested evidence, and what the `believed` inputs say. An input with nothing attested is silent.

    A silent input is its `default`, or an empty list, so that a condition on it can be decided. With `guesses`, one of
    another type is emptied too. With `is_blank`, every input is silent. A trial that is given `believed`, even empty,
    also believes the fields that stand beside attested records.
    """

    __slots__ = ("_believed", "_everything", "_guesses", "_is_blank", "guessed", "signed")

    def __init__(
        self, first: Evaluation, believed: frozenset[str] | None = None, *, guesses: bool = True, is_blank: bool = False
    ) -> None:
        super().__init__(first.plan, first.code, first.request, first)
        self._everything = first
        self._believed = believed
        self._guesses = guesses
        self._is_blank = is_blank
        self.signed: set[str] = set()  # the inputs so far in which it found something attested
        self.guessed: set[str] = set()

    def attested_in(self, name: str, value: Any) -> Any:
        part = signed_part(value, self.project.memory.attested, keeps_rest=self._believed is not None)
        if part is not None:
            self.signed.add(name)
        return [] if part is None and isinstance(value, list) else part

    def _compute(self, name: str) -> Any:
        plan = self.plan.values[name]
        if isinstance(plan, InputPlan) and is_own_word(self, name):
            return self._evidence(name, plan)
        try:
            return super()._compute(name)
        except Blocked as block:
            if (
                not isinstance(plan, ModesPlan)
                or block.notes[0].code != "wrong-mode"
                or name not in self.plan.on_evidence
            ):
                raise
            # The declared mode may fit only on somebody's word.
            return choose_mode(self, plan._replace(declared=None))

    def _evidence(self, name: str, plan: InputPlan) -> Any:
        first = self._everything
        if name in (self._believed or ()):
            return first[name]
        if self._is_blank:
            return self._silence(name, plan)
        with suppress(Blocked):
            first[name]
        if first.readings[name].attested:
            self.signed.add(name)
            return first[name]
        if name not in self.request.inputs and self.project.memory.attested:
            try:
                value = self._cut(name, plan)
            except Blocked:
                if name in self.signed:
                    raise
            else:
                if name in self.signed:
                    return value
        return self._silence(name, plan)

    def _cut(self, name: str, plan: InputPlan) -> Any:
        value = load_input(self, name, plan)
        part = self.attested_in(name, value)
        if part is None or part == []:
            # What `from` computes from attested records need not hold any.
            return value
        return sealed(part, self.project.memory.attested, plan.type) if self._believed is None else part

    def _silence(self, name: str, plan: InputPlan) -> Any:
        if plan.default is not None:
            return self.code[plan.default](self)
        if plan.type.kind == "list" or isinstance(said := stated_value(self._everything, name), list):
            return []
        if not self._guesses:
            return super()._compute(name)
        self.guessed.add(name)
        return _emptied(said)


def _emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _emptied(item) for key, item in value.items()}
    return type(value)() if isinstance(value, bool | int | float | str | list) else value
