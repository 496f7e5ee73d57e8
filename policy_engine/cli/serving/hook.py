"""`policy-engine hook`. Hosts go ahead on any exit code but 2, so no failure may end in another."""

import argparse
import os
import sys

from ... import PolicyError, deadline, load
from ...integrations.hooks.answers import answer
from ...integrations.hooks.calling import before_tool
from ...integrations.hooks.checkouts import roots_for, workspace_root
from ...integrations.hooks.decisions import Decision, Judge
from ...integrations.hooks.events import HOSTS, MAX_EVENT_BYTES, Event, read_event
from .. import options

# Below the limit that `init --hooks` gives the host, which would let the action through.
PATIENCE_SECONDS = 50


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("host", choices=HOSTS)
    add("--gate", action="append", default=[], metavar="NAME", help="default: `merge` at a stop; see the manual")
    add("--root", metavar="DIR", help="default: the nearest folder with a `.policy`, from the agent's workspace")
    add("--timeout", type=float, default=PATIENCE_SECONDS, metavar="SECONDS", help="refuse after this long")
    options.add_policy_options(parser)


def run(arguments: argparse.Namespace) -> int:
    event = read_event(arguments.host, sys.stdin.buffer.read(MAX_EVENT_BYTES + 1))
    decision, judge = Decision(), None
    try:
        with deadline(arguments.timeout):
            if not event.needs_no_answer:
                decision = _decide(event, judge := _judge(event, arguments), arguments.host)
    except BaseException as error:
        from ...integrations.hooks.failures import on_failure

        decision = on_failure(event, error, has_policy=judge is not None or not isinstance(error, PolicyError))
    if decision.notice:
        print(decision.notice, file=sys.stderr)
    if reply := answer(event, decision):
        print(reply)
    return 0


def _judge(event: Event, arguments: argparse.Namespace) -> Judge:
    home = arguments.root or workspace_root(event)
    root = arguments.root or min(roots_for(event.folders[:1], home), default=home)
    # A host may start the hook in any folder of the project, so here `--policy` is a path from the root.
    # A worktree lacks a policy that is not committed yet.
    policy_root = root if os.path.isdir(os.path.join(root, ".policy")) else home
    policy = load(arguments.policy, root=policy_root, ref=arguments.policy_ref)
    return Judge(policy, root, options.params_of(arguments, policy), options.gate_of(arguments))


def _decide(event: Event, judge: Judge, host: str) -> Decision:
    if event.moment == "tool":
        return before_tool(judge, event)
    from ... import AgentSession
    from ...integrations.hooks.sessions import at_start, at_stop

    # Cursor may run the entries of two hosts, and each must count its own refusals.
    session = AgentSession(judge.root, f"{host} {event.session}")
    return (at_start if event.moment == "start" else at_stop)(judge, event, session)
