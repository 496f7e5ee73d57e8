"""Runs of a machine that are kept in the ledger, as steps."""

from typing import Any, NamedTuple

from ..git.command import Git
from ..ledger.entries import Entry
from ..ledger.keys import SigningKey
from ..ledger.reader import open_ledger
from ..ledger.records import Record
from ..ledger.trust import TRUST, Trust, read_trust
from ..ledger.writer import Writer
from ..model.values import canonical
from ..project.files import Project
from ..readers.git import work_tree_id
from .machines import Machine, Run, StepRefused
from .policy import Policy

AGENT = "agent"


class Step(NamedTuple):
    """What a caller asks for. Without an `actor` it is the exit's role, if the key has that, and else the agent."""

    exit: str
    payload: Any
    actor: str | None = None
    expected_revision: int | None = None
    request_id: str | None = None


class Standing(NamedTuple):
    run: Run
    steps: list[Record]

    def to_dict(self) -> dict[str, Any]:
        run = self.run
        facts = {"state": run.state, "outcome": run.outcome, "revision": len(self.steps), "prompt": run.prompt}
        return facts | {"meta": run.meta, "data": run.data, "exits": [each._asdict() for each in run.exits]}


class RecordedRun:
    """Each method reads the ledger afresh. A run is named after the branch unless it is given an id."""

    def __init__(self, policy: Policy, root: str, machine: str, id: str | None, params: dict[str, Any]) -> None:
        imported = [name for name in policy._plan.machines if name.endswith("." + machine)]
        self.machine = imported[0] if len(imported) == 1 and machine not in policy._plan.machines else machine
        self._machine: Machine = policy.machine(self.machine, root, params)
        self._root, self._commit = root, policy._plan.commit
        self.id = id or Git(self._project().root).text("branch", "--show-current") or "HEAD"

    def standing(self) -> Standing:
        return self._standing(self._steps())

    def advance(self, step: Step, key: SigningKey | None) -> Entry | None:
        """Give the new record, or None if this very request was recorded before. Raises StepRefused."""
        project = self._project()
        writer = Writer(project, key)
        with writer.locked():
            steps = self._steps()
            if _is_repeated(step, steps):
                return None
            run = self._standing(steps).run
            if step.expected_revision not in (None, len(steps)):
                message = f"the run is at revision {len(steps)}, not {step.expected_revision}; read it again"
                raise StepRefused("wrong-revision", message)
            role = next((each.role for each in run.exits if each.name == step.exit), None)
            actor = _actor(step.actor, role, read_trust(project), key)
            tree = work_tree_id(project)
            taken = run.step(step.exit, step.payload, actor).steps[-1]
            if work_tree_id(project) != tree:
                raise StepRefused("tree-changed", "the tree changed while the step was judged; take it again")
            fields = {"machine": self.machine, "run": self.id, "revision": len(steps) + 1, "from": run.state}
            return writer.append("step", tree, fields | taken | {"request_id": step.request_id})

    def _standing(self, steps: list[Record]) -> Standing:
        try:
            return Standing(self._machine._replayed(steps), steps)
        except StepRefused as refusal:
            message = f"the recorded run `{self.id}` is broken: {refusal}; start another with `--run ID`"
            raise StepRefused("broken-run", message) from None

    def _steps(self) -> list[Record]:
        steps = (record for record in open_ledger(self._project()).records if record["kind"] == "step")
        return [step for step in steps if (step["machine"], step["run"]) == (self.machine, self.id)]

    def _project(self) -> Project:
        return Project(self._root, self._commit)


def _is_repeated(step: Step, steps: list[Record]) -> bool:
    earlier = next((each for each in steps if each["request_id"] == step.request_id), None)
    if step.request_id is None or earlier is None:
        return False
    if (
        (earlier["exit"], canonical(earlier["payload"])) != (step.exit, canonical(step.payload))
        or step.actor not in (None, earlier["claimed_actor"])
        or step.expected_revision not in (None, earlier["revision"] - 1)
    ):
        message = f"the request `{step.request_id}` was recorded as step {earlier['revision']}, with other content"
        raise StepRefused("request-conflict", message)
    return True


def _actor(claimed: str | None, reserved_for: str | None, trust: Trust, key: SigningKey | None) -> str:
    roles = trust.roles_for(key.public if key else None, "step")
    actor = claimed or (reserved_for if reserved_for in roles else roles[0] if roles else AGENT) or AGENT
    for role in filter(None, (reserved_for, actor)):
        if role not in roles and trust.has_signer(role):
            message = f"a step by `{role}` must be signed, since {TRUST} has such a signer; give their key with `--key`"
            raise StepRefused("wrong-actor", message)
    return actor
