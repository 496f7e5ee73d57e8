"""A team works on a real remote, and `ci` must agree with a model of what counts.

One story leads through each situation. `TEAM_SCALE=N` adds N seeds of 40 + 2N random moves, in which a branch is judged
after every move that concerns it. A failure lists the moves that led to it, and `-rP` shows what each seed reached.
"""

import os
from collections import Counter

import pytest
from compiled_once import compiled_once  # noqa: F401
from team_model import CHECKED, PLANS
from team_moves import Simulation

SCALE = int(os.environ.get("TEAM_SCALE", "0"))
SITUATIONS = {
    "check-failed",
    "not-in-plan",
    "open with a plan",
    "human-plan-changed",
    "approval counts",
    "approval unsynced",
    "approval own",
    "approval own, in another's commits",
    "approval revoked",
    "approval edited",
    "approval overtaken",
    "approval of an identical earlier change",
    "approval survives a rebase",
    "approval survives a squash",
    "approval survives the author's merge",
    "approval survives a reviewer's merge",
    "a sync lost a race",
}


class Choices:
    """Stands in for chance: nobody syncs unasked, and of several choices the one at `index` is taken."""

    index = 0

    def random(self):
        return 0.7

    def choice(self, choices):
        return choices[self.index]


def test_ci_agrees_with_the_model_in_each_situation(tmp_path):
    team, plan = Simulation(tmp_path, 0, tally := Counter()), f"{PLANS}a.yaml"
    team.random = choices = Choices()

    def judge(branch):
        team.judge(branch)
        tally.update(team.situations(branch))

    def approve(branch, person, *file):
        words = ("plan", *file) if file else ("approval", None)
        team.speak(branch, *words, "approve", person=person)

    def move_main():
        team.turn += 1
        team.hotfix()

    work = team.start("eve", {"Makefile": "1\n", plan: team.plan(["Makefile"])})
    approve(work, "ann"), judge(work), team.race()
    for choices.index in (0, -1):
        move_main(), team.update(work)
    judge(work)
    move_main(), team.rebase(work), team.squash(work), judge(work)
    approve(work, "bob", plan), team.revoke(team.words[0]), team.sync("bob"), judge(work)
    approve(work, "ann"), team.sync("ann")
    edited = team.commit(team.visit("eve", work.name), {CHECKED: "wrong\n", plan: team.plan(["Makefile", "more"])})
    team.push(work, edited, "an edit"), judge(work)

    team.turn, choices.index = team.turn + 1, 0
    own = team.start("bob", {"Makefile": "2\n"})
    approve(own, "bob"), team.sync("bob")
    own.owner = "eve"
    team.squash(own), judge(own)
    approve(own, "ann"), team.sync("ann"), team.land(own), team.revert(team.landings[-1])
    team.turn += 1
    judge(team.start("eve", {"Makefile": "2\n"}))
    assert {name for name in SITUATIONS if not tally[name]} == set()


@pytest.mark.parametrize("seed", range(100, 100 + SCALE))
def test_ci_agrees_with_the_model_throughout(tmp_path, seed):
    tally = Counter()
    Simulation(tmp_path, seed, tally).play(40 + 2 * SCALE)
    print(dict(tally))
