"""Whether a tool call may go ahead."""

import os
from itertools import chain

from ... import printable
from .checkouts import roots_for
from .decisions import Decision, Judge, report
from .events import Event
from .tools import ToolUse, tool_call, tool_use


def before_tool(judge: Judge, event: Event) -> Decision:
    use = tool_use(event, judge.root)
    call = tool_call(use, event.host, judge.root)
    calls = {judge.root: call}
    # Another worktree of the project has rules too, and may lie outside this one or in it.
    places = chain(call["outside"], (os.path.join(judge.root, path) for path in call["paths"]))
    for root in sorted(roots_for(map(os.path.dirname, places), judge.root)):
        calls[root] = tool_call(use, event.host, root)
    reasons = [reason for root, each in calls.items() for reason in _reasons(judge._replace(root=root), use, each)]
    return Decision("\n\n".join(["The project's policy refuses this tool call.", *reasons])) if reasons else Decision()


def _reasons(judge: Judge, use: ToolUse, call: dict[str, object]) -> list[str]:
    reasons = [report(verdict) for gate in judge.tool_gates() if not (verdict := judge.verdict(gate, call))]
    for limit in judge.policy.limits(judge.root, judge.params):
        if not (verdict := judge.verdict(limit.gate, call)):
            way_on = judge.policy.status(judge.root, judge.params, machine=limit.machine)
            # With no step taken there is no work to hold still, and the agent may first have to go to it.
            is_setting_out = use.moves and way_on["revision"] == 0
            if is_setting_out and judge.verdict(limit.gate, call | {"writes_unnamed": use.writes_unnamed}):
                continue
            where = printable(f"`{limit.machine}` is in the state `{limit.state}`, which does not allow it.")
            return [*reasons, where, report(verdict), f"The way on from this state:\n{way_on}"]
    return reasons
