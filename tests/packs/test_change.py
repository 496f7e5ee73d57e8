"""`pack:change` on real repositories, as `init` sets it up."""

import pytest
from compiled_once import compiled_once  # noqa: F401
from workshop import Workshop

PLAN, FIXED_PLAN = ".policy/plans/rounding.yaml", ".policy/plan.yaml"
FILLED = "goal: Round once\nowns: [src/, pyproject.toml]\nno_touch: [src/tax.py]\nchecks: {lint: sh -c 'exit 0'}\n"


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path).write("src/cart.py", "total = 1\n")


def landed(shop):
    shop.commit().git("branch", "--force", "main")
    return shop


def test_a_change_needs_a_run_and_no_plan(shop):
    assert (shop.write("src/cart.py", "total = 1\n" * 30).verdict()["mode"], shop.codes()) == ("local", {"not-run"})
    shop.record(key="ci")
    assert shop.grade(gate="release") == "verified"


def test_with_no_check_named_nothing_that_the_author_chooses_opens_the_gate(tmp_path):
    shop = Workshop(tmp_path, check=None).write("src/cart.py", "total = 1\n")
    shop.record(key="ci")
    assert shop.codes() == shop.write(PLAN, FILLED).codes(command="run") == {"setup-no-checks"}
    shop.cli("approve", "--file", PLAN, key="human")
    assert shop.verdict()["open"]


def test_no_other_command_hides_a_signed_failure(shop):
    shop.record("false", key="ci")
    assert shop.codes(command="run") == {"check-failed"}
    shop.cli("revoke", shop.records()[0]["id"], key="human")
    assert shop.verdict()["open"]


@pytest.mark.parametrize("plan", [PLAN, FIXED_PLAN])
def test_a_plan_that_the_change_brings_is_enforced_and_binds_no_later_one(shop, plan):
    shop.write(plan, FILLED).record(key="ci")
    assert shop.codes() == {"not-run"}
    assert shop.codes(command="run") == set()
    assert shop.write("README.md", "").codes(command="run") == {"not-in-plan"}
    assert landed(shop).write("README.md", "more").write("src/tax.py", "").codes(command="run") == set()


def test_removing_the_plan_sheds_none_of_its_promises(shop):
    landed(shop.write(FIXED_PLAN, FILLED)).remove(FIXED_PLAN).write("src/tax.py", "")
    assert shop.codes(command="run") == {"no-touch"}


def test_the_policy_names_what_is_always_protected(shop):
    shop.edit_policy("plan_required = false", 'plan_required = false, no_touch = ["src/"]')
    assert shop.codes(command="run") == {"no-touch"}


def test_a_shared_change_needs_a_signed_approval_by_someone_else(tmp_path):
    shop = Workshop(tmp_path, people=("human", "other")).write("poetry.lock", "")
    shop.record(key="ci")
    assert shop.codes() == {"uncommitted"}
    shop.commit(author="Human@example.com").cli("approve", key="human")
    assert shop.codes() == {"human-review"}
    shop.git("commit", "--amend", "--reset-author", "--no-edit")
    assert shop.codes() == {"human-review"}
    shop.cli("approve", key="other")
    assert shop.grade(gate="release") == "verified"


def test_an_approved_plan_cannot_change_unnoticed(shop):
    shop.write(PLAN, FILLED).cli("approve", "--file", PLAN, key="human")
    assert shop.write("src/more.py", "").codes(command="run") == set()
    shop.write(PLAN, FILLED.replace("src/,", "'**',")).cli("approve", "--file", PLAN)
    assert shop.codes(command="run") == shop.remove(PLAN).codes(command="run") == {"human-plan-changed"}


def test_the_last_plans_approval_does_not_serve_the_next_change(shop):
    plan = FIXED_PLAN
    shop.edit_policy("plan_required = false", "plan_first = true")
    shop.write(plan, FILLED).cli("approve", "--file", plan, key="human")
    assert shop.write("src/more.py", "").codes(command="run") == set()
    assert landed(shop).write("src/cart.py", "total = 2\n").codes(command="run") == {"no-plan"}
    assert landed(shop.remove(plan)).write(plan, FILLED).codes(command="run") == {"human-plan-approval"}


def test_a_key_that_the_change_brings_approves_nothing(shop):
    trust = shop.root / ".policy/trust.yaml"
    trust.write_text(trust.read_text().replace("name: human", "name: former"))
    (shop.keys / "human").rename(shop.keys / "real")
    shop.keygen("human", "human")
    shop.record(key="human")
    shop.cli("approve", key="human")
    assert shop.codes() == {"human-policy-approval"}
    shop.cli("approve", key="real")
    assert shop.verdict("--policy-ref", "main")["open"]


def test_the_lifecycle_bounds_its_corrections(shop):
    def advance(*words, key=None):
        ran = shop.cli("advance", "delivery", *words, key=key)
        return ran.out.split("stands in ")[-1].split()[0] if ran.status == 0 else "refused"

    shop.edit_policy("plan_required = false", "plan_required = false, max_corrections = 1")
    assert advance("submit") == "refused"
    shop.write(PLAN, FILLED).cli("approve", "--file", PLAN, key="human")
    shop.cli("run")
    assert [advance("submit"), advance("approve"), advance("approve", key="human")] == [
        "approve",
        "refused",
        "implement",
    ]
    states = [advance(*words) for _ in range(2) for words in (["submit"], ["correct", "--payload", '{"reason": "x"}'])]
    assert states == ["review", "correct", "review", "plan"]
    for exit, key in (("submit", None), ("approve", "human"), ("submit", None), ("accept", None)):
        assert exit != "accept" or not shop.verdict(gate="change.audit")["open"]
        assert advance(exit, key=key) != "refused"
    assert shop.verdict(gate="change.audit")["open"]
