"""Says for each gate what a change of policy does to it. Only what is proven harmless is called so."""

from typing import NamedTuple

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from .changes import EFFECTS, REVIEW, STRICTER, UNCHANGED, WEAKER, Change, change
from .declarations import Comparison


class Difference(NamedTuple):
    """Of a gate, or of a machine, which a harness can step without any gate."""

    kind: str
    name: str
    changes: list[Change]

    @property
    def effect(self) -> str:
        return max((each.effect for each in self.changes), key=EFFECTS.index, default=UNCHANGED)

    @property
    def is_harmless(self) -> bool:
        return self.effect in (UNCHANGED, STRICTER)


def compare(old: Analysis, new: Analysis) -> list[Difference]:
    before, after = _tops(old), _tops(new)
    differences = []
    for key in before | after:
        if key not in after:
            changes = [change(WEAKER, "it is removed", before[key].declaration.name, None)]
        elif key not in before:
            changes = [change(REVIEW, "it is new", None, after[key].declaration.name)]
        else:
            changes = list(dict.fromkeys(Comparison(old, new, before[key], after[key]).changes()))
        differences.append(Difference(*key, sorted(changes, key=lambda each: -EFFECTS.index(each.effect))))
    return differences


def _tops(analysis: Analysis) -> dict[tuple[str, str], Entity]:
    """An import's machines are among them, since `advance` steps them by name."""
    root = analysis.root
    tops = (each for each in root.entities() if each.kind == "machine" or (each.kind == "gate" and each.module is root))
    return {(each.kind, each.name): each for each in sorted(tops, key=lambda each: each.kind)}
