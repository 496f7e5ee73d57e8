"""What the agent is told when a session starts, and whether it may stop."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ... import AgentSession, printable
from .decisions import Decision, Judge, report
from .events import Event

# Codex would go on for ever, and the other hosts give up without a word.
MOST_IDLE_BLOCKS = 3
# Files may change with no progress: a server writes its log, or the agent tries one thing after another.
MOST_BLOCKS_FOR_ONE_CAUSE = 20
_GIVING_UP = (
    "If it cannot be done honestly, do not work round the policy. Tell the user what is left, change nothing more, "
    f"and stop: after {MOST_IDLE_BLOCKS} refusals with no progress you may."
)


class Unfinished(NamedTuple):
    reason: str  # a clause
    details: str
    needs_a_person: bool
    substance: object  # differs after progress. A message would not do, since it may hold a time or a record's id
    is_under_way: bool = False  # a run has begun, and has further to go


def at_start(judge: Judge, event: Event, session: AgentSession) -> Decision:
    # Where a conversation goes on, the tree may already hold the agent's work.
    if event.fields.get("source") not in ("compact", "resume", "fork") and event.name != "SubagentStart":
        session.begin(judge.base())
    status = judge.policy.status(judge.root, judge.params)
    if judge.has_chosen_stop and not status["machine"]:
        verdict = judge.verdict(judge.stop_gate())
        heading = f"This project has a policy. Work is done when `policy-engine run --gate {verdict.gate}` passes."
        return Decision(context=f"{heading}\n\n{report(verdict)}")
    heading = "This project has a policy. `policy-engine status` says where the work stands, and now says:"
    return Decision(context=f"{heading}\n\n{status}")


def at_stop(judge: Judge, event: Event, session: AgentSession) -> Decision:
    decision = _on_the_work(judge, event, session)
    if decision.refusal is None:
        session.count("cause", "")
    return decision


def _on_the_work(judge: Judge, event: Event, session: AgentSession) -> Decision:
    left, work = _unfinished(judge), session.work(judge.base())
    if left is None or (work.is_empty and not left.is_under_way):
        # Without a start, the edit may be an old one, of which each new session need not hear.
        memory = AgentSession(judge.root, "") if work.may_be_in_base else session
        if work.changed_policies and memory.count("policy", work.policy_id) in (None, 1):
            session.count("base", work.moved_base or "")
            files = printable(", ".join(work.changed_policies))
            return Decision(notice=f"The policy has changed, and only its new version judged this work. Read {files}.")
        if work.left_on and session.count("left", " ".join(work.left_on)) in (None, 1):
            branches = printable(", ".join(work.left_on))
            return Decision(notice=f"The agent has left commits on {branches}. Only what is checked out was judged.")
        if work.moved_base and session.count("base", work.moved_base) in (None, 1):
            return Decision(notice="The base has gained commits in this session, and they were not judged.")
        if left is None or not work.may_be_in_base:
            return Decision()
        return Decision(notice=f"Commits on the base itself are not judged, and {left.reason}. Work on a branch.")
    if left.needs_a_person:
        return Decision(notice=f"The agent has stopped: {left.reason} until a person acts.\n\n{left.details}")
    if event.is_waiting:
        return Decision(notice=f"The agent waits for its background work, and for now {left.reason}.")
    if work.is_inherited or event.is_planning:
        return Decision(notice=f"The agent may stop, but {left.reason}. `policy-engine status` says more.")
    stops = session.count("stop", f"{work.tree} {left.substance}")
    is_stuck = (session.count("cause", str(left.substance)) or 0) > MOST_BLOCKS_FOR_ONE_CAUSE
    if is_stuck or (event.follows_a_block if stops is None else stops > MOST_IDLE_BLOCKS):
        return Decision(notice=f"The work is NOT done: the agent has given up, and {left.reason}.\n\n{left.details}")
    advice = "Carry on, and leave approvals, waivers and signatures to the user."
    return Decision(f"The work is not done: {left.reason}. {advice} {_GIVING_UP}\n\n{left.details}")


def _unfinished(judge: Judge) -> Unfinished | None:
    """A workflow says what is wanted now, and which gate is its last. A `--gate` replaces that, but not its waits."""
    status = judge.policy.status(judge.root, judge.params) if judge.policy.machines else None
    if status and status["machine"]:
        left = _in_run(status)
        if not judge.has_chosen_stop and (left or status["gate"]):
            return left
        if left and left.needs_a_person and not status["gate"]:
            return left
    elif status and status["gate"] and status["gate"]["open"] and status["gate"]["name"] == judge.stop_gate():
        return None
    if (verdict := judge.verdict(judge.stop_gate())).open:
        return None
    for_people = bool(verdict.closing) and verdict.for_people == verdict.closing
    substance = [(finding.code, finding.file) for finding in verdict.closing]
    return Unfinished(f"the gate `{verdict.gate}` is closed", report(verdict), for_people, substance)


def _in_run(status: Mapping[str, Any]) -> Unfinished | None:
    gate, is_stuck = status["gate"], status["outcome"] == "failure" or status["broken"]
    if not is_stuck and (gate["open"] if gate else status["outcome"]):
        return None
    where = f"`{status['machine']}` stands in `{status['state']}`"
    reason = f"the gate `{gate['name']}` is closed" if gate and not is_stuck else printable(where)
    substance = (status["run"], status["revision"], status["next"])
    is_under_way = status["revision"] > 0 and bool(is_stuck or not gate)
    return Unfinished(reason, str(status), status["next_by"] != "agent", substance, is_under_way)
