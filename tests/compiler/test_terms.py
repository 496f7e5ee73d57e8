"""What a reader of terms, such as a solver, may count on."""

import pytest
from generated import policies

from policy_engine.compiler.pipeline import analyse_file
from policy_engine.compiler.terms import forms
from policy_engine.compiler.terms.building import read
from policy_engine.compiler.terms.steps import Assert, Bind, Branch, Each
from policy_engine.model.types import BOOL, INT, list_of
from policy_engine.system.installation import pack_names

DECIDING = {Assert: ["condition"], Branch: ["condition"], Bind: ["value"], Each: ["source", "filter"]}


def deciding_terms(analysis):
    for entity in analysis.graph.order:
        for routine in entity.routines:
            if entity.kind in ("value", "function", "gate") or routine.name == getattr(entity.plan, "read", None):
                yield routine.body
            yield from filter(None, (getattr(step, name) for step in routine.steps() for name in DECIDING[type(step)]))


def plumbing_in(analysis):
    parts = [part for term in deciding_terms(analysis) for part in forms.walk(term)]
    assert parts
    return {type(part) for part in parts if not isinstance(part, forms.Meaning)}


@pytest.mark.parametrize("pack", pack_names())
def test_what_a_pack_means_holds_no_plumbing(pack):
    assert plumbing_in(analyse_file(f"pack:{pack}")) == set()


def test_what_a_generated_policy_means_holds_no_plumbing():
    assert set().union(*(plumbing_in(analysis) for _, analysis, _ in policies(20))) == set()


def test_new_operands_keep_what_is_known_and_change_what_is_free():
    item, items, others = forms.Local("item", BOOL), *(forms.Local(name, list_of(BOOL)) for name in "ab")
    term = forms.Comprehension(read(item), (forms.Loop(item, read(items), read(item)),), is_lazy=True)
    term = term.but(type=list_of(INT), narrowed=True)
    assert term.free == {items}
    changed = term.with_operands([read(item), read(others), forms.Constant(True)])
    assert (changed.type, changed.narrowed, changed.is_lazy, changed.free) == (list_of(INT), True, True, {others})
    assert changed.loops[0].filter.value is True
