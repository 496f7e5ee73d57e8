"""What a coding agent's host says on a hook's standard input."""

import json
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from ... import PolicyError

HOSTS = ("claude-code", "codex", "cursor")
MAX_EVENT_BYTES = 64 * 1024 * 1024

Moment = Literal["start", "tool", "stop", "other"]
_MOMENTS: dict[Moment, str] = {
    "start": "SessionStart SubagentStart",
    "tool": "PreToolUse",
    "stop": "Stop SubagentStop",
    "other": "PreCompact PostCompact PostToolUse UserPromptSubmit SessionEnd Notification",
}
_CURSOR_MOMENTS: dict[Moment, str] = {
    "start": "sessionStart",
    "tool": "preToolUse beforeShellExecution",
    "stop": "stop subagentStop",
    "other": "preCompact postToolUse afterFileEdit afterShellExecution sessionEnd",
}


class Event(NamedTuple):
    host: str
    moment: Moment
    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields["hook_event_name"])

    @property
    def session(self) -> str:
        return str(self.fields.get("conversation_id") or self.fields.get("session_id") or "")

    @property
    def tool(self) -> str:
        name = "Shell" if self.name == "beforeShellExecution" else self.fields.get("tool_name")
        return name if isinstance(name, str) else ""

    @property
    def arguments(self) -> dict[str, Any]:
        """Cursor may give a tool's arguments as JSON in a text, and a patch as bare text."""
        given = self.fields if self.name == "beforeShellExecution" else self.fields.get("tool_input")
        if isinstance(given, str):
            with suppress(ValueError, RecursionError):
                given = json.loads(given)
        return given if isinstance(given, dict) else {"input": given}

    @property
    def follows_a_block(self) -> bool:
        return self.fields.get("stop_hook_active") is True or self.fields.get("loop_count") not in (None, 0)

    @property
    def needs_no_answer(self) -> bool:
        """A stop that the user or a crash made is no claim to have finished."""
        return self.moment == "other" or (self.moment == "stop" and self.fields.get("status") in ("aborted", "error"))

    @property
    def is_planning(self) -> bool:
        """In the host's plan mode, the agent can neither edit nor run checks."""
        return self.fields.get("permission_mode") == "plan"

    @property
    def is_waiting(self) -> bool:
        """Claude Code ends a turn to wait for other agents or for the checks, and starts another when they are done."""
        tasks = self.fields.get("background_tasks")
        return any(
            task.get("type") in ("subagent", "workflow") or "policy-engine run" in str(task.get("command"))
            for task in (tasks if isinstance(tasks, list) else ())
            if isinstance(task, dict) and task.get("status") == "running"
        )

    @property
    def folders(self) -> list[str]:
        """Where the agent works: its own folder first, then the workspace's."""
        roots = self.fields.get("workspace_roots")
        given = [self.fields.get("cwd"), *(roots if isinstance(roots, list) else ())]
        return [folder for folder in given if isinstance(folder, str) and folder]


def read_event(host: str, content: bytes) -> Event:
    if len(content) > MAX_EVENT_BYTES:
        raise PolicyError.wrong_call("bad-event", f"the event is larger than the limit of {MAX_EVENT_BYTES >> 20} MiB")
    try:
        fields = json.loads(content.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise PolicyError.wrong_call("bad-event", f"the event on standard input is not JSON: {error}") from None
    name = fields.get("hook_event_name") if isinstance(fields, dict) else None
    # Cursor also runs the hooks in Claude Code's settings, with its own events.
    for sender, moments in (("cursor", _CURSOR_MOMENTS), (host, _MOMENTS)):
        for moment in (moment for moment, names in moments.items() if name in names.split()):
            return Event("cursor" if "cursor_version" in fields else sender, moment, fields)
    start, tool, stop, _ = (names.split()[0] for names in (_CURSOR_MOMENTS if host == "cursor" else _MOMENTS).values())
    help = f"under `{host}`, set this hook for `{start}`, `{tool}` and `{stop}`"
    raise PolicyError.wrong_call("bad-event", f"this hook does not answer the event {json.dumps(name)[:120]}", help)
