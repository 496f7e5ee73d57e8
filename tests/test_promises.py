"""The promises of docs/grades.md, on generated policies and on every pack.

Each property gives the number of cases that put it to the test. For a longer run, set PROMISE_SCALE above 1.
"""

import json
import os
import pickle
import re
import shutil
from functools import cache
from itertools import islice
from random import Random
from types import FunctionType

import pytest
from generated import analysed, policies
from gitproject import GitProject
from jsonschema import Draft202012Validator
from packs.test_workflow6 import PARAMS
from reference.inputs import Values
from support import REPOSITORY
from workshop import Workshop
from worlds import World, damaged, generated_worlds, is_deciding, pack_worlds

import policy_engine
from policy_engine.runtime.evaluation import inputs, lookups, notes
from policy_engine.runtime.evaluation import lazy as evaluation
from policy_engine.runtime.evaluation.inputs import _Absent
from policy_engine.runtime.grading import hiding
from policy_engine.runtime.grading.judging import _Comparison, _SecondRound
from policy_engine.runtime.machines.json_schema import json_schema
from policy_engine.system.installation import pack_names

SCALE = int(os.environ.get("PROMISE_SCALE", "1"))
FAULTS = {"input-missing", "input-invalid", "evaluation-error"}


def worlds_of(source):
    return generated_worlds(25 * SCALE) if source == "generated" else pack_worlds(source)


def some(worlds, random, count):
    return random.sample(worlds, min(len(worlds), count * SCALE))


def open_ones(source, random, of_a_pack=4):
    """Vouched for in full, since an absence is allowed to matter only in the second evaluation."""
    vouched = (world._replace(attested=world.evidence) for world in some(worlds_of(source), random, 300))
    return list(
        islice((world for world in vouched if world.verdict.open), (12 if source == "generated" else of_a_pack) * SCALE)
    )


def decided_by(world):
    """Evidence that only the second evaluation read may be missing: that is what makes a gate provisional."""
    _, first, read = world.judged()
    return [
        name
        for name in sorted(read)
        if name in first.readings
        and first.readings[name].present
        and (name not in world.evidence or not first.unattested())
    ]


def an_absent_input_closes(source, random):
    def absent(_):
        raise _Absent("it is gone")

    cases = 0
    for world in open_ones(source, random):
        for name in (each for each in decided_by(world) if world.plan.values[each].default is None):
            rest = {key: value for key, value in world.inputs.items() if key != name}
            assert not world._replace(inputs=rest, overrides={world.plan.values[name].read: absent}).verdict, (
                name,
                world,
            )
            cases += 1
    return cases


def a_damaged_input_closes(source, random):
    cases = 0
    for world in open_ones(source, random):
        readings = world.judged()[1].readings
        for name in decided_by(world):
            plan = world.plan.values[name]
            schema = Draft202012Validator(json_schema(plan.type))
            for value in (damaged(readings[name].value, random) for _ in range(3)):
                verdict = world._replace(inputs=world.inputs | {name: value}).verdict
                may_be_partial = world.is_test and plan.typed_by_reader
                is_ill_typed = any(
                    not may_be_partial or "required" not in str(each)
                    for each in schema.iter_errors(json.loads(json.dumps(value, default=str)))
                )
                has_fault = any(finding.code in FAULTS for finding in verdict.findings)
                assert not (verdict.open and (is_ill_typed or has_fault)), (name, value, world)
                cases += 1
    return cases


def a_function_that_raises_closes(source, random):
    cases = 0
    for world in some(worlds_of(source), random, 40 if source == "generated" else 6) + open_ones(source, random):
        constants = world.plan.constants
        names = [
            name for name, each in constants.items() if isinstance(each, FunctionType) and each is not notes.attempt
        ]
        # A lookup's own code cannot raise by a policy's doing, and some are called to build an index ahead of time.
        for name in some([name for name in names if constants[name].__module__ != lookups.__name__], random, 6):
            calls = []

            def crash(*_, calls=calls):
                calls.append(is_deciding())
                raise RuntimeError("it crashed")

            verdict = world._replace(overrides={name: crash}).verdict
            assert not (verdict.open and any(calls)), (constants[name], world)
            cases += any(calls)
    return cases


def unattested_evidence_never_verifies(source, random):
    cases = 0
    for world in open_ones(source, random, 24):
        for name in (
            set(decided_by(world)) & set(world.evidence)
            if source != "generated"
            else {"reviews"} & set(decided_by(world))
        ):
            bare = world._replace(attested=[] if source != "generated" else ["runs", "claimed", "passed"])
            assert bare.verdict.grade != "verified", (name, world)
            cases += 1
    return cases


def unsigned_records_never_promote(source, random):
    cases = 0
    for world in (each._replace(attested=["reviews", "claimed"]) for each in worlds_of(source)):
        signed = [record for record in world.params["records"] or () if record["signed"]]
        alone = world._replace(params=world.params | {"records": signed or None}).verdict
        mixed = [*signed]
        for _ in range(random.choice([1, 2, 4])):
            mixed.insert(random.randint(0, len(mixed)), Values(random).run() | {"signed": False})
        verdict = world._replace(params=world.params | {"records": mixed}).verdict
        assert verdict.grade != "verified" or alone.grade == "verified", (mixed, world)
        cases += 1
    return cases


WORD = """
evidence word: list[str] from file("word.json") default []
rule agreed { require len(word) > 0 else unavailable }
rule anyway { require true }
gate outer accepts provisional { anyway, g WHEN }
"""
# Ways to put all of a policy's rules behind somebody's word: what a rule's head becomes, and a `when` for its gate.
GUARDS = [
    (r"\1 needs agreed {", ""),
    (r"\1 {\n  require len(word) > 0 else unavailable", ""),
    (r"\1 {", "when len(word) == 0"),
]


def no_word_hides_an_attested_failure(source, random):
    @cache
    def guarded(text, head, when):
        return analysed(re.sub(r"(?m)^(rule \w+) \{", head, text) + WORD.replace("WHEN", when)).plan()

    cases = 0
    for world in (each._replace(attested=["reviews", "claimed"]) for each in worlds_of(source)):
        signed = [record for record in world.params["records"] or () if record["signed"]]
        rules = world._replace(params=world.params | {"records": signed}).verdict.rules if signed else ()
        findings = [finding for rule in rules if rule.kind == "rule" for finding in rule.findings]
        if any(finding.grade == "failed" and finding.code not in notes.ENGINE_CODES for finding in findings):
            unsigned = [Values(random).run() | {"signed": False, "ok": True} for _ in range(2)]
            params, inputs = world.params | {"records": signed + unsigned}, world.inputs | {"word": ["yes"]}
            for guard in GUARDS:
                behind = world._replace(plan=guarded(world.title, *guard), gate="outer", params=params, inputs=inputs)
                assert behind.verdict.grade == "failed", (guard, behind)
                cases += 1
    return cases


def the_verdict_is_the_same_every_time(source, random):
    worlds = some(worlds_of(source), random, 25 if source == "generated" else 6)
    for world in worlds:
        again = world._replace(
            inputs=pickle.loads(pickle.dumps(world.inputs)), params=pickle.loads(pickle.dumps(world.params))
        )
        assert json.dumps(world.verdict.to_dict()) == json.dumps(again.verdict.to_dict()), world
    return len(worlds)


def optimising_and_caching_change_nothing(source, random):
    cases = 0
    for text, analysis, own in policies(6 * SCALE):
        plans = (analysis.plan(lambda routine: routine), pickle.loads(pickle.dumps(analysis.plan())))
        for call in (Values(own).call() for _ in range(8)):
            plain, fast = (
                World(text, plan, "g", call["params"], call["inputs"], call["attested"], {}, False, {}).verdict
                for plan in plans
            )
            assert json.dumps(plain.to_dict()) == json.dumps(fast.to_dict()), (text, call)
            cases += 1
    return cases


EVERYWHERE = [
    an_absent_input_closes,
    a_damaged_input_closes,
    a_function_that_raises_closes,
    the_verdict_is_the_same_every_time,
]
CASES = [(property, "generated") for property in (*EVERYWHERE, unattested_evidence_never_verifies)]
CASES += [(no_word_hides_an_attested_failure, "generated")]
CASES += [(unsigned_records_never_promote, "generated"), (optimising_and_caching_change_nothing, "generated")]


@pytest.mark.parametrize(("property", "source"), CASES)
def test_generated_policies(property, source, record_property):
    record_property("cases", cases := property(source, Random(1)))
    assert cases > 0


@pytest.mark.parametrize("pack", pack_names())
def test_packs(pack, record_property):
    cases = [property(pack, Random(1)) for property in (*EVERYWHERE, unattested_evidence_never_verifies)]
    record_property("cases", sum(cases))
    # Bears reads no evidence: what it cannot check, its own rules grade provisional.
    assert all(cases[:-1]) and (cases[-1] or pack == "bears")


def shuffled(self, origin, message, *_):
    self.notes.append(notes.Note(origin, origin.code, origin.grade, os.urandom(4).hex()))


@pytest.mark.parametrize(
    ("property", "owner", "name", "sabotage"),
    [
        (an_absent_input_closes, notes.Notebook, "error", lambda *_: None),
        (a_damaged_input_closes, inputs, "_validate", lambda *_: None),
        (a_function_that_raises_closes, notes.Notebook, "error", lambda *_: None),
        (unattested_evidence_never_verifies, _Comparison, "_lowered", lambda _, outcome, reader: outcome),
        (unsigned_records_never_promote, evaluation.Evaluation, "unattested", lambda _: []),
        (no_word_hides_an_attested_failure, _SecondRound, "_holds_back", lambda *_: True),
        (no_word_hides_an_attested_failure, hiding.Search, "failures", lambda *_: []),
        (no_word_hides_an_attested_failure, hiding.Search, "may_apply", lambda *_: False),
        (the_verdict_is_the_same_every_time, notes.Notebook, "fail", shuffled),
        (optimising_and_caching_change_nothing, lookups, "index_of", lambda *_: {}),
    ],
)
def test_each_property_fails_on_a_broken_engine(monkeypatch, property, owner, name, sabotage):
    worlds_of("generated")
    monkeypatch.setattr(owner, name, sabotage)
    with pytest.raises(AssertionError):
        property("generated", Random(1))


FIXTURES = {
    "apex": ("detect", {"manifest": "slices/rounding.json"}, ["apex.workflow.json", "slices/rounding.json"]),
    "bears": ("audited", {"wave_id": "frost"}, [".bears/app-workflow.sqlite3", "src/alarm.sh", "waves/frost/plan.md"]),
    "workflow6": (
        "seal",
        PARAMS,
        [PARAMS[name] for name in ("root", "host", "request", "result")] + PARAMS["artifacts"],
    ),
    "aharness": ("coding_smoke", {}, [".aharness/runs/d3fd1a-0000aa/events.jsonl"]),
}


@pytest.mark.parametrize("pack", FIXTURES)
def test_a_packs_real_files_deleted_emptied_truncated_or_replaced(pack, tmp_path):
    gate, params, files = FIXTURES[pack]
    root = shutil.copytree(REPOSITORY / "fixtures" / pack, tmp_path / "project")
    GitProject(root, {".gitignore": "tmp/\n"})
    policy = policy_engine.load(f"pack:{pack}")
    assert policy.check(gate, root, params, now="2026-03-02T00:00:00Z")
    for path in map(root.joinpath, files):
        content = path.read_bytes()
        for damage in (
            b"",
            content[: len(content) // 3],
            content[: len(content) // 2],
            b"[]",
            b"null",
            b"\xff" * 99,
            None,
        ):
            path.unlink() if damage is None else path.write_bytes(damage)
            assert not policy.check(gate, root, params, now="2026-03-02T00:00:00Z"), (path, damage)
        path.write_bytes(content)


def test_no_unsigned_record_opens_a_release(tmp_path):
    shop, random = Workshop(tmp_path).write(".policy/extra.policy", "language 1\n"), Random(1)
    words = [
        ["approve"],
        ["approve", "--file", ".policy/extra.policy"],
        ["record", "tests", "--manual", "fine"],
        ["record", "tests", "--", "true"],
    ]
    for command, *rest in random.choices(words, k=4 * SCALE):
        assert shop.cli(command, *rest).status == 0
        assert not shop.verdict(gate="release")["open"]


@pytest.mark.parametrize("fault", ["crash(1)", "limit > 0", "len([n for n in range(999)]) > 0"])
def test_a_breakdown_cannot_hide_an_attested_failure(fault, set_limit):
    registry = policy_engine.Registry()
    registry.function("crash(n: int) -> bool")(lambda n: 1 // 0)

    @registry.reader("runs() -> list[{ok: bool}]")
    def runs(project):
        project.attest(signed := {"ok": False})
        return [signed, {"ok": True}]

    text = f"""language 1
    artifact limit: int from file("absent.json")
    evidence all_runs from runs()
    rule r {{ require all_runs[-1].ok or not ({fault}) }}
    gate g accepts provisional {{ r }}"""
    set_limit("STEPS", "100")
    assert policy_engine.loads(text, registry=registry).check().grade == "unavailable"
