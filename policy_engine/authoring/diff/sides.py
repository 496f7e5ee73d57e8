"""The two policies of a comparison, as formulas and as engines. Each form is made when it is first needed."""

from functools import cached_property

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from ..logic.examples.calls import Engine
from ..logic.meaning.gates import Gates
from ..logic.meaning.twins import untouched
from ..logic.meaning.worlds import Reading
from ..logic.questions import Scale

_ANY_SIZE = Scale()


class Sides:
    def __init__(self, old: Analysis, new: Analysis) -> None:
        self.old, self.new = old, new
        self._untouched = untouched(old, new)
        self._gates: dict[Scale, tuple[Gates, Gates]] = {}

    def gates(self, scale: Scale = _ANY_SIZE) -> tuple[Gates, Gates]:
        if scale not in self._gates:
            pairs = ((self.old, self.new), (self.new, self.old))
            old, new = (Reading(*pair, scale.width, emptied=scale.emptied) for pair in pairs)
            new.borrow(old, self._untouched)
            self._gates[scale] = Gates(old), Gates(new)
        return self._gates[scale]

    @cached_property
    def outlines(self) -> tuple[Gates, Gates]:
        """The same, with the rules that the change leaves alone not spelt out. Most proofs need no more."""
        old, new = self.readings()
        opaque = frozenset(name for name, each in new.members.items() if self.is_untouched(each))
        return Gates(old, opaque=opaque), Gates(new, opaque=opaque)

    def readings(self) -> tuple[Reading, Reading]:
        old, new = self.gates()
        return old.reading, new.reading

    def is_untouched(self, entity: Entity) -> bool:
        """Whether the new policy has it just as the old one did, with all that it uses."""
        return self.readings()[1].lender(entity) is not None

    @cached_property
    def engines(self) -> tuple[Engine, Engine]:
        return Engine(self.old.plan()), Engine(self.new.plan())
