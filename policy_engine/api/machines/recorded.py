"""Runs of a machine that are kept in the ledger, as steps."""

from contextlib import suppress
from typing import Any, NamedTuple

from ...git.changes.change import change_of
from ...git.snapshot import snapshot_of, tree_now
from ...ledger.chain import heads_of
from ...ledger.filing import Filing, steps_key, trails_of, tree_key
from ...ledger.signing.keys import SigningKey
from ...ledger.signing.trust import TRUST, Trust
from ...ledger.storage.bookmarks import Bookmark, set_bookmark
from ...ledger.writer import git_email
from ...model.diagnostics import PolicyError, wrong_call
from ...model.errors import EvaluationError
from ...model.values import canonical
from ...model.wording import printable, printable_json
from ...reports.status import terms_of, whereabouts
from ...runtime.machines.stepping import Position
from ...runtime.plan import Plan
from ..arguments import Root, machine_named, require_format
from ..evidence.keys import Key, signing_key
from ..evidence.projects import explained, some_text
from ..evidence.recording import Recorder
from ..evidence.records import Record
from ..evidence.secrets import shareable
from ..program import Program, Setting
from .commands import BLANK, has_blank
from .following import HUMAN, Course, Following
from .stepper import AGENT, StepRefused, Taker

Steps = list[dict[str, Any]]


class Step(NamedTuple):
    exit: str
    payload: Any
    actor: str | None
    expected_revision: int | None
    request_id: str | None


class Standing(dict[str, Any]):
    """Where a recorded run stands, as `advance --format json` gives it."""

    def render(self, format: str = "text") -> str:
        require_format(format, ("text", "json"))
        if format == "json":
            return printable_json(self)
        lines = [whereabouts(self), *(f"  {line}" for line in (self["prompt"] or "").splitlines())]
        lines += [f"  exit {terms_of(exit)}" for exit in self["exits"]]
        return "\n".join(map(printable, lines))


class RecordedRun:
    """A run whose steps are in the ledger, which each method reads afresh. `Policy.recorded_run` makes one."""

    def __init__(self, program: Program, machine: str, setting: Setting, id: str | None) -> None:
        self.machine = machine_named(program.plan, machine)
        self._program, self._setting = program, setting
        self._id = None if id is None else some_text(id, "a run's id")
        program.evaluation(program.plan.machines[self.machine].params, setting)

    @property
    def id(self) -> str:
        """The run's id: the one that it was asked for by, or else that of the run in hand."""
        with explained():
            return self._id or self._course(Following(self._program, self._setting)).found.id

    def standing(self) -> Standing:
        """Give the state, the prompt, the data and the exits. Raises StepRefused if the recorded steps are illegal."""
        with explained():
            course = self._course(Following(self._program, self._setting))
        course.require_sound()
        return Standing(course.facts() | {"exits": [each._asdict() for each in course.run.exits]})

    def advance(
        self,
        exit: str,
        payload: Any = None,
        *,
        actor: str | None = None,
        expect_revision: int | None = None,
        request_id: str | None = None,
        key: Key | Root | None = None,
    ) -> Record | None:
        """Take an exit and record the step, or raise StepRefused. Gives None if this very request was recorded before.

        Without an `actor` it is the exit's role, if the key has that, and else the agent.
        """
        actor = None if actor is None else some_text(actor, "an actor")
        request_id = None if request_id is None else some_text(request_id, "a request's id")
        if not isinstance(exit, str):
            raise StepRefused("bad-step", "`exit` must be text")
        with explained():
            following = Following(self._program, self._setting)
            project = following.project
            # Secrets are masked before the step is judged, so that a replay sees what was judged.
            step = Step(
                exit, {} if payload is None else shareable(project, payload), actor, expect_revision, request_id
            )
            signing = signing_key(key, project)
            recorder = Recorder(project, signing, following.base)
            with recorder.writer.store.locked():
                course = self._course(following)
                if _is_repeated(step, course.found.steps, self._program.plan):
                    return None
                filing = _filing(following, course)
                after, fields = _judged(step, course, following, signing)
                if tree_now(project.root) != filing.tree:
                    raise StepRefused("tree-changed", "the tree changed while the step was judged; take it again")
                # Another clone's run may have the same name.
                filed, taken = recorder.writer.about(filing.subject), {each["id"] for each in course.found.steps}
                fields["previous"] = heads_of({id: filed[id] for id in filed.keys() & taken})
                if not course.is_in_hand:
                    return recorder.append("step", filing, fields)
                place, trails = following.filing(course, after)
                record = recorder.append("step", filing._replace(trails=filing.trails + trails), fields | place)
                set_bookmark(project.root, self.machine, Bookmark(course.found.id))
                return record

    def restart(self, *, actor: str | None = None, key: Key | Root | None = None) -> None:
        """Give up the run in hand for a new one. That resets every bound, so short of a success it takes a person."""
        if self._id is not None:
            raise wrong_call("usage", "a run that is named by hand is not started again", "name another")
        with explained():
            following = Following(self._program, self._setting)
            project, course = following.project, self._course(following)
            if not course.found.steps:
                return
            is_free = course.fault is None and course.run.outcome == "success"
            if not is_free and _actor(actor, HUMAN, following.trust, signing_key(key, project)) != HUMAN:
                message = f"the run `{course.found.id}` has not succeeded, so only a person may start it again"
                raise StepRefused("wrong-actor", message)
            mark = Bookmark(following.runs.unused_id(self.machine), replaces=course.found.id)
            set_bookmark(project.root, self.machine, mark)

    def _course(self, following: Following) -> Course:
        return following.course(self.machine, self._id)


def _filing(following: Following, course: Course) -> Filing:
    """A step needs no base. Where there is one, it lets the change's checks find the step after an edit."""
    project = following.project
    tree = snapshot_of(project).tree
    trails: tuple[str, ...] = (tree_key(tree),)
    with suppress(EvaluationError, PolicyError):
        if following.base:
            trails = trails_of(change_of(project, following.base))
    project.memory.release()
    return Filing(tree, steps_key(course.found.machine, course.found.id), trails)


def _judged(
    step: Step, course: Course, following: Following, key: SigningKey | None
) -> tuple[Position, dict[str, Any]]:
    course.require_sound()
    run, revision = course.run, len(course.found.steps)
    if step.expected_revision not in (None, revision):
        message = f"the run is at revision {revision}, not {step.expected_revision}; read it again"
        raise StepRefused("wrong-revision", message)
    role = next((each.role for each in run.exits if each.name == step.exit), None)
    trust = following.trust
    signer = trust.signer_of(key.public) if key and trust.roles_for(key.public, "step") else None
    taker = Taker(_actor(step.actor, role, trust, key), signer.name if signer else None, git_email(following.project))
    after, taken = course.stepper.stepped(course.position, step.exit, step.payload, taker)
    if has_blank(step.payload):
        raise StepRefused(
            "bad-payload", f"the payload still has the `{BLANK}` of its sample; write the real text there"
        )
    fields = {"machine": course.found.machine, "run": course.found.id, "revision": revision + 1, "from": run.state}
    return after, fields | taken | {"request_id": step.request_id}


def _is_repeated(step: Step, steps: Steps, plan: Plan) -> bool:
    earlier = next((each for each in steps if each["request_id"] == step.request_id), None)
    if step.request_id is None or earlier is None:
        return False
    states = (state for machine in plan.machines.values() for state in machine.states.values())
    facts = {name for state in states if (exit := state.exits.get(step.exit)) for name, _ in exit.facts}
    named = step.payload if isinstance(step.payload, dict) else {}
    given = {name: value for name, value in earlier["payload"].items() if name not in facts or name in named}
    if (
        (earlier["exit"], canonical(given)) != (step.exit, canonical(step.payload))
        or step.actor not in (None, earlier["claimed_actor"])
        or step.expected_revision not in (None, earlier["revision"] - 1)
    ):
        message = f"the request `{step.request_id}` was recorded as step {earlier['revision']}, with other content"
        raise StepRefused("request-conflict", message)
    return True


def _actor(claimed: str | None, reserved_for: str | None, trust: Trust, key: SigningKey | None) -> str:
    roles = trust.roles_for(key.public if key else None, "step")
    # A person's key serves for any role that has no signer of its own, such as a machine's `owner`.
    stands_in = HUMAN in roles and reserved_for not in (None, AGENT) and not trust.has_signer(reserved_for or "")
    actor = claimed or (reserved_for if reserved_for in roles or stands_in else roles[0] if roles else AGENT) or AGENT
    for role in filter(None, (reserved_for, actor)):
        if role not in roles and trust.has_signer(role):
            message = f"a step by `{role}` must be signed, since {TRUST} has such a signer; give their key with `--key`"
            raise StepRefused("wrong-actor", message)
    return actor
