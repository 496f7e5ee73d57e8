"""The compiled plan against the plain model in `reference/`, on generated policies and inputs.

For a longer run, set REFERENCE_EXAMPLES to the number of policies, and REFERENCE_SEED for other ones.
"""

import os
from collections import Counter
from functools import lru_cache, partial
from random import Random

import pytest
from reference.comparison import differences
from reference.inputs import REGISTRY, Values
from reference.policies import Writer
from reference.shrinking import shrunk
from reference.verdicts import Model

import policy_engine

EXAMPLES = int(os.environ.get("REFERENCE_EXAMPLES", "30"))
# The default run takes in seed 92, where a `when` fails and only the second evaluation runs the rule.
FIRST_SEED = int(os.environ.get("REFERENCE_SEED", "70"))
CALLS_PER_POLICY = 8
GRADES = ["failed", "unavailable", "provisional", "verified"]
CODES = ["input-missing", "input-invalid", "evaluation-error", "unattested", "nothing-applied", "gate-closed"]


@lru_cache(maxsize=1)
def both(text):
    return policy_engine.loads(text, registry=REGISTRY), Model(text)


def compare(root, text, call):
    policy, model = both(text)
    verdict = policy.check("g", root=root, **call)
    return verdict, differences(verdict, model, "g", call)


def disagrees(root, text, call):
    try:
        return bool(compare(root, text, call)[1])
    except policy_engine.PolicyError:
        return False


def account(root, text, call):
    text, call = shrunk(text, call, partial(disagrees, root))
    lines = [f"{what}\n  engine: {actual}\n  model:  {wanted}" for what, actual, wanted in compare(root, text, call)[1]]
    return "\n".join([text, f"check('g', **{call})", *lines])


def agree(root, seed, seen):
    random = Random(seed)
    text = Writer(random).policy()
    try:
        both(text)
    except policy_engine.PolicyError as error:
        # The generator knows types, but not which comparisons the checker can tell will never hold, nor when
        # an `and` before a guard takes it away from what it guards.
        assert {diagnostic.code for diagnostic in error.diagnostics} <= {"never-holds", "unguarded-optional"}, text
        seen["refused"] += 1
        return
    for _ in range(CALLS_PER_POLICY):
        call = Values(random).call()
        verdict, found = compare(root, text, call)
        if found:
            pytest.fail(f"seed {seed}\n{account(root, text, call)}", pytrace=False)
        seen.update({str(verdict.grade), *(finding.code for finding in verdict.findings)})


def test_the_engine_agrees_with_the_model(tmp_path):
    seen = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + EXAMPLES):
        agree(tmp_path, seed, seen)
    # Agreement means little if the generator has drifted into policies that all end one way.
    assert seen["refused"] <= EXAMPLES / 10
    assert [grade for grade in GRADES if seen[grade] < EXAMPLES * CALLS_PER_POLICY / 25] == []
    assert [code for code in CODES if not seen[code]] == []
