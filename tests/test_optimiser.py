"""An index may change how much work a join is, and nothing else."""

from itertools import permutations

import pytest
from support import compiled

import policy_engine
from policy_engine.compiler import assembly

INPUT = 'artifact tasks: list[{id: str, kind: str, open: bool, deps: list[str]}] from file("tasks.json")\n'
CONDITIONS = [
    "b.deps[0] == a.id",
    "b.id == a.deps[0]",
    "b.kind == a.kind",
    "a.id in b.deps",
    "b.id in a.deps",
    "b.id != a.id",
    "b.open",
    "a.open",
    'b.deps[0] != "T1"',
    'a.deps[0] != "T1"',
]
CONJUNCTIONS = [" and ".join(each) for each in permutations(CONDITIONS, 2)]
SHAPES = {
    "comprehension": "for a in tasks {{ check len([b for b in tasks if {}]) == 1 }}",
    "search": "for a in tasks {{ check not any({} for b in tasks) }}",
    "loop": "for a in tasks {{ for b in tasks if {} {{ check a.kind != b.kind }} }}",
}


def tasks(without_deps):
    return [
        {"id": f"T{n}", "kind": "ab"[n % 2], "open": n % 3 > 0, "deps": [] if n in without_deps else [f"T{n * 3 % 8}"]}
        for n in range(8)
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_join_gives_what_the_plain_loops_give_errors_included(shape, monkeypatch):
    rules = "".join(f"rule r{n} {{ {SHAPES[shape].format(each)} }}\n" for n, each in enumerate(CONJUNCTIONS))
    text = INPUT + rules + "gate g { " + ", ".join(f"r{n}" for n in range(len(CONJUNCTIONS))) + " }"
    optimised = compiled(text)
    monkeypatch.setattr(assembly, "optimise", lambda routines: routines)
    plain = compiled(text)
    assert optimised._program.plan.bytecode != plain._program.plan.bytecode
    for without_deps in ((), (6,), (7,)):
        ours, wanted = (each.check(inputs={"tasks": tasks(without_deps)}).rules for each in (optimised, plain))
        assert [text for text, one, other in zip(CONJUNCTIONS, ours, wanted, strict=True) if one != other] == []


def test_a_function_that_is_put_in_place_can_be_its_own_argument():
    body = 'for a in tasks { check twice(twice(len(a.id))) != 8 else "{twice(twice(1)) + twice(len(a.id))}" }'
    policy = compiled(f"{INPUT}let twice(n: int) = n + n\nrule r {{ {body} }}\ngate g {{ r }}")
    assert [each.message for each in policy.check(inputs={"tasks": tasks(())[:1]}).findings] == ["8"]


@pytest.mark.parametrize(
    "statement",
    [
        "check any(seen(b.id) == a.id for b in tasks)",
        "check any(b.open and a.id == seen(b.id) for b in tasks)",
        "check all(seen(b.id) != a.id or b.open for b in tasks)",
        "check count(b for b in tasks if seen(b.id) in a.deps) == 1",
        "check any(a.id in [seen(b.id)] + b.deps for b in tasks)",
        "check any(same(a.id, b) for b in tasks)",
        "check has(a.id)",
        "check a.id in [seen(b.id) for b in tasks]",
        "for b in tasks if seen(b.id) == a.id { check b.open }",
    ],
)
def test_the_obvious_join_looks_at_each_item_a_few_times(statement):
    looks = []
    registry = policy_engine.Registry()

    @registry.function("seen(id: str) -> str")
    def seen(id):
        looks.append(id)
        return id

    helpers = "let same(id: str, b: {id: str}) = seen(b.id) == id\n"
    helpers += "let has(id: str) = any(seen(b.id) == id for b in tasks)\n"
    policy = compiled(
        f"{INPUT}{helpers}rule r {{ for a in tasks {{ {statement} }} }}\ngate g {{ r }}", registry=registry
    )
    many = [{"id": f"T{n}", "kind": "a", "open": True, "deps": [f"T{n}"]} for n in range(300)]
    assert policy.check(inputs={"tasks": many}).open
    assert len(many) <= len(looks) <= 4 * len(many)
