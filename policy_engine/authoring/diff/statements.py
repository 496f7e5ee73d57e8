"""Compares the statements of a rule."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from ...model.grades import FAILED, RANKS
from ...syntax import tree
from ..logic.implication import implies, is_tighter_bound, narrows, only_adds_at_the_end
from ..substance import has_want, signature
from .changes import REVIEW, STRICTER, WEAKER, Change, change, unproven

HIDES_FAILURE = "which could stop the evaluation on attested evidence before it finds a failure"
BRINGS_A_WANT = "with a want, which decides what `run` and `ci` execute"


class Statements(NamedTuple):
    """If `is_weighed_twice`, a failure on attested evidence closes the gate, while an error there does not."""

    is_weighed_twice: bool
    old_names: set[str]

    def compare(self, old: tree.Block, new: tree.Block) -> Iterator[Change]:
        before, after = ([each for each in block if not isinstance(each, tree.Fix)] for block in (old, new))
        was, is_now = list(map(signature, before)), list(map(signature, after))
        if was != is_now and sorted(was) == sorted(is_now):
            yield change(REVIEW, "its statements are in another order", before[0], after[0])
            return
        for tag, start, end, new_start, new_end in SequenceMatcher(None, was, is_now, autojunk=False).get_opcodes():
            rest = after[new_start:new_end] if tag != "equal" else []
            for gone in before[start:end] if tag != "equal" else ():
                while rest and not _is_alike(gone, rest[0]) and any(_is_alike(gone, each) for each in rest):
                    yield self._added(rest.pop(0), is_last=False)
                if rest and _is_alike(gone, rest[0]):
                    yield from self._changed(gone, rest[0], is_last=rest.pop(0) is after[-1])
                else:
                    yield change(
                        REVIEW if isinstance(gone, tree.Let) else WEAKER, f"{_noun(gone)} is removed", gone, None
                    )
            yield from (self._added(each, is_last=new_end == len(after)) for each in rest)

    def _added(self, node: tree.Statement, is_last: bool) -> Change:
        found = change(STRICTER, f"{_noun(node)} is added", None, node)
        if has_want(node):
            return unproven(found, BRINGS_A_WANT)
        bound = node.name if isinstance(node, tree.Let) else node.result if isinstance(node, tree.Replay) else None
        if is_last or not (bound or (isinstance(node, tree.Assertion) and node.keyword == "require")):
            return found
        if (bound and bound.text in self.old_names) or (not bound and narrows(node)):
            return unproven(found, "which changes what a name means in the statements after it")
        return unproven(found, HIDES_FAILURE if self.is_weighed_twice else None)

    def _changed(self, old: tree.Statement, new: tree.Statement, is_last: bool) -> Iterator[Change]:
        match old, new:
            case tree.Assertion(), tree.Assertion():
                yield from self._assertion(old, new, is_last)
            case tree.For(), tree.For() if old.loop == new.loop:
                yield from self.compare(old.body, new.body)
            case tree.If(), tree.If() if old.condition == new.condition:
                yield from self.compare(old.then, new.then)
                yield from self.compare(old.otherwise, new.otherwise)
            case _:
                yield change(REVIEW, f"{_noun(old)} is changed", old, new)

    def _assertion(self, old: tree.Assertion, new: tree.Assertion, is_last: bool) -> Iterator[Change]:
        grade, old_grade = (each.grade.text if each.grade else "failed" for each in (new, old))
        if old.keyword != new.keyword:
            yield change(REVIEW, f"a `{old.keyword}` becomes a `{new.keyword}`", old, new)
        if grade != old_grade:
            effect = STRICTER if RANKS[grade] < RANKS[old_grade] else WEAKER
            yield change(effect, f"a false condition gives {grade}, and gave {old_grade}", old, new)
        if old.waivable != new.waivable:
            yield change(
                WEAKER if new.waivable else STRICTER,
                f"a check is {'now' if new.waivable else 'no longer'} waivable",
                old,
                new,
            )
        elif new.waivable and (old.code, old.at) != (new.code, new.at):
            yield change(REVIEW, "a waivable check has another code or place, so other waivers cover it", old, new)
        if old.want != new.want:
            verb = "changed" if old.want and new.want else "added" if new.want else "removed"
            yield change(REVIEW, f"a want is {verb}, which decides what `run` and `ci` execute", old, new)
        if old.condition == new.condition:
            return
        if not implies(new.condition, old.condition):
            is_weaker = implies(old.condition, new.condition)
            yield change(
                WEAKER if is_weaker else REVIEW, f"a condition {'asks less' if is_weaker else 'is changed'}", old, new
            )
            return
        found = change(STRICTER, "a condition asks more", old, new)
        stops_others = new.keyword == "require" and not is_last
        if is_tighter_bound(new.condition, old.condition):
            keeps_failures = not stops_others or RANKS[grade] == FAILED
        else:
            keeps_failures = not stops_others and only_adds_at_the_end(new.condition, old.condition)
            # The first field that a condition reads is where its finding points, and a waiver may name that file.
            if (stops_others and narrows(new.condition)) or (new.waivable and new.at is None):
                found = unproven(found, "and that changes what other statements or waivers make of it")
        yield unproven(found, HIDES_FAILURE if self.is_weighed_twice and not keeps_failures else None)


def _is_alike(old: tree.Statement, new: tree.Statement) -> bool:
    return type(old) is type(new)


def _noun(node: tree.Statement) -> str:
    word = node.keyword if isinstance(node, tree.Assertion) else type(node).__name__.lower()
    return f"{'an' if word == 'if' else 'a'} `{word}`"
