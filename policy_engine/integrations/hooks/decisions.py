"""What the policy makes of a hook's event, whichever host it came from."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ... import Policy, PolicyError, Verdict
from .events import Event, tool_use

_STOP_GATE = "merge"


class Decision(NamedTuple):
    """With neither text, the hook has no opinion."""

    refusal: str | None = None  # for the agent
    notice: str | None = None  # for the user


class Judge(NamedTuple):
    policy: Policy
    root: str
    params: dict[str, Any]
    gate: str | None

    def decide(self, event: Event) -> Decision:
        if event.is_stop:
            return self._at_stop()
        call = _tool_call(event, self.root)
        closed = [verdict for gate in self._tool_gates() if not (verdict := self._verdict(gate, call))]
        heading = "The project's policy refuses this tool call."
        return Decision("\n\n".join([heading, *map(_report, closed)])) if closed else Decision()

    def _at_stop(self) -> Decision:
        verdict = self._verdict(self._stop_gate(), None)
        if verdict.open:
            return Decision()
        report = _report(verdict)
        if verdict.closing and verdict.for_people == verdict.closing:
            return Decision(notice=f"The gate `{verdict.gate}` is closed until a person acts.\n\n{report}")
        rest = " Leave approvals, waivers and signatures to the user." if verdict.for_people else ""
        return Decision(f"The work is not done: the gate `{verdict.gate}` is closed. Put this right.{rest}\n\n{report}")

    def _tool_gates(self) -> list[str]:
        """One command line serves both events, so a `--gate` for the other event gives way to those for this one."""
        own = [name for name in self.policy.gates if name in self.policy.tool_gates]
        if self.gate is not None and (self.policy.gate(self.gate) in self.policy.tool_gates or not own):
            return [self.gate]
        if not own:
            help = "add one, name another with `--gate`, or set this hook for the stop alone"
            raise PolicyError.wrong_call("unknown-gate", "no gate of the policy reads `tool_call()`", help)
        return own

    def _stop_gate(self) -> str:
        if self.gate is not None and self.gate not in self.policy.tool_gates:
            return self.gate
        own = [name for name in self.policy.gates if name not in self.policy.tool_gates]
        if len(own) != 1 and _STOP_GATE not in own:
            raise PolicyError.wrong_call("unknown-gate", "say which gate must be open at a stop", "give `--gate NAME`")
        return own[0] if len(own) == 1 else _STOP_GATE

    def _verdict(self, gate: str, call: dict[str, Any] | None) -> Verdict:
        return self.policy.check(gate, self.root, self.params, tool_call=call)


def project_root(event: Event) -> str:
    """The nearest folder with a `.policy`, or else with a `.git`. An agent's `cd` does not move a workspace."""
    workspace = os.environ.get("CLAUDE_PROJECT_DIR") if event.host == "claude-code" else None
    own = event.folders[1:] + event.folders[:1] if event.fields.get("cwd") else event.folders
    starts = [workspace] if workspace else own or ["."]
    for mark in (".policy", ".git"):
        for folder in (folder for start in starts for folder in _upwards(os.path.abspath(start))):
            if os.path.lexists(os.path.join(folder, mark)):
                return folder
    return starts[0]


def _report(verdict: Verdict) -> str:
    """Advice on attesting what the gate already accepts would only send the agent looking for a key."""
    return verdict.render(only_closing=True)


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    if not os.path.lexists(os.path.join(folder, ".git")) and os.path.dirname(folder) != folder:
        yield from _upwards(os.path.dirname(folder))


def _tool_call(event: Event, root: str) -> dict[str, Any]:
    tool, command, targets, content = tool_use(event)
    folder, inside = os.path.join(root, *event.folders[:1]), os.path.join(os.path.realpath(root), "")
    paths, outside = {}, {}
    for target in targets:
        given = os.path.join(folder, target)
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", given):
            raise PolicyError.wrong_call("bad-event", f"`{given}` is no file's name")
        parent, name = os.path.split(given)
        # A tool may write through a symlink, replace it, or tidy `..` away before it looks at the disk.
        itself = os.path.normpath(os.path.join(os.path.realpath(parent), name))
        for place in (itself, os.path.realpath(given), os.path.realpath(os.path.normpath(given))):
            if os.path.join(place, "").startswith(inside):
                paths[_as_globs_read_it(os.path.relpath(place, inside).replace(os.sep, "/"))] = True
            else:
                outside[place] = True
    written = {"paths": list(paths), "outside": list(outside), "content": content}
    return {"host": event.host, "tool": tool, "command": command} | written


def _as_globs_read_it(path: str) -> str:
    if "\\" in path or path[1:3] == ":/":
        raise PolicyError.wrong_call("bad-event", f"the name `{path}` reads as a path to another folder")
    return path
