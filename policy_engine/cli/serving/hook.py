"""`policy-engine hook`. Hosts go ahead on any exit code but 2, so no failure may end in another."""

import argparse
import sys

from ... import PolicyError, deadline, load, printable
from ...integrations.hooks.answers import answer
from ...integrations.hooks.decisions import Decision, Judge, project_root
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
    try:
        with deadline(arguments.timeout):
            decision = Decision() if event.was_cut_short else _decide(event, arguments)
    except BaseException as error:
        decision = _on_failure(event, error)
    if decision.notice:
        print(decision.notice, file=sys.stderr)
    if reply := answer(event, decision):
        print(reply)
    return 0


def _decide(event: Event, arguments: argparse.Namespace) -> Decision:
    # A host may start the hook in any folder of the project, so here `--policy` is a path from the root.
    root = arguments.root or project_root(event)
    policy = load(arguments.policy, root=root, ref=arguments.policy_ref)
    return Judge(policy, root, options.params_of(arguments, policy), options.gate_of(arguments)).decide(event)


def _on_failure(event: Event, error: BaseException) -> Decision:
    cause = str(error) if isinstance(error, PolicyError) else printable(f"{type(error).__name__}: {error}")
    if event.is_stop and event.follows_a_block:
        return Decision(notice=f"The work was NOT checked, since policy-engine cannot judge it.\n\n{cause}")
    return Decision(f"policy-engine cannot judge this, so it refuses. Tell the user.\n\n{cause}")
