"""Says for each gate what a change of policy does to it. Only what is proven harmless is called so."""

from typing import NamedTuple

from ...compiler.checking.names import Entity
from ...compiler.pipeline import Analysis
from ...system.collector import collector_paused
from .changes import Change, changes_between
from .effects import REVIEW, STRICTER, UNCHANGED, WEAKER, Comparison, Effect
from .witnesses import Example


class Difference(NamedTuple):
    """Of a gate, or of a machine, which a harness can step without any gate."""

    kind: str
    name: str
    changes: list[Change]
    effect: str = UNCHANGED
    reason: str | None = None  # what the effect rests on, where neither a proof nor the example tells
    shown_by: Example | None = None

    @property
    def is_harmless(self) -> bool:
        return self.effect in (UNCHANGED, STRICTER)

    @property
    def example(self) -> dict[str, object] | None:
        """A call on which the old gate is closed and the new one is open."""
        return self.shown_by and self.shown_by.call.to_dict()

    @property
    def test(self) -> str | None:
        """A `test` block that passes on the old policy and fails on the new."""
        return self.shown_by and self.shown_by.test


@collector_paused()
def compare(old: Analysis, new: Analysis) -> list[Difference]:
    before, after, comparison = _tops(old), _tops(new), Comparison(old, new)
    differences = []
    for key in before | after:
        if key not in after:
            found, changes = Effect(WEAKER), [Change(WEAKER, "it is removed", before[key].span, None)]
        elif key not in before:
            found, changes = Effect(REVIEW), [Change(REVIEW, "it is new", None, after[key].span)]
        else:
            found = comparison.effect_on(after[key])
            changes = [] if found.name == UNCHANGED else changes_between(before[key], after[key], found.name)
        differences.append(Difference(*key, changes, found.name, found.reason, found.example))
    return differences


def _tops(analysis: Analysis) -> dict[tuple[str, str], Entity]:
    """An import's machines are among them, since `advance` steps them by name."""
    root = analysis.root
    tops = (each for each in root.entities() if each.kind == "machine" or (each.kind == "gate" and each.module is root))
    return {(each.kind, each.name): each for each in sorted(tops, key=lambda each: each.kind)}
