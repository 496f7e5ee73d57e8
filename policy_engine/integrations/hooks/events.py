"""What a coding agent's host says on a hook's standard input."""

import json
import re
from typing import Any, NamedTuple

from ... import PolicyError
from .content import added_lines, content_of, replacements

HOSTS = ("claude-code", "codex", "cursor")
MAX_EVENT_BYTES = 64 * 1024 * 1024
# The names of the events before a tool call, and of those at a stop.
_EVENTS = ("PreToolUse",), ("Stop", "SubagentStop")
_CURSOR_EVENTS = ("preToolUse", "beforeShellExecution"), ("stop", "subagentStop")
_SHELLS = ("Bash", "Shell", "PowerShell", "shell", "local_shell", "shell_command", "exec_command")
_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "Delete", "StrReplace", "apply_patch", "ApplyPatch")
_WRITING_VERBS = ("write", "edit", "delete", "remove", "move", "rename", "replace", "patch", "create")
_PATH_KEYS = ("file_path", "notebook_path", "target_file", "target_notebook", "path", "source", "destination")
_PATCH_HEADER = r"(?m)^[^\S\n]*\*\*\* (?:Add File|Update File|Delete File|Move to):(.*)$"


class Event(NamedTuple):
    host: str
    is_stop: bool
    fields: dict[str, Any]

    @property
    def follows_a_block(self) -> bool:
        return self.fields.get("stop_hook_active") is True or self.fields.get("loop_count") not in (None, 0)

    @property
    def was_cut_short(self) -> bool:
        """The user stopped the agent, or it crashed. Neither is the agent's claim to have finished."""
        return self.is_stop and self.fields.get("status") in ("aborted", "error")

    @property
    def folders(self) -> list[str]:
        """Where the agent works: its own folder first, then the workspace's."""
        roots = self.fields.get("workspace_roots")
        given = [self.fields.get("cwd"), *(roots if isinstance(roots, list) else ())]
        return [folder for folder in given if isinstance(folder, str) and folder]


class ToolUse(NamedTuple):
    tool: str
    command: str | None
    targets: list[str]  # as written: absolute, or from the agent's folder
    content: str | None


def read_event(host: str, content: bytes) -> Event:
    if len(content) > MAX_EVENT_BYTES:
        raise PolicyError.wrong_call("bad-event", f"the event is larger than the limit of {MAX_EVENT_BYTES >> 20} MiB")
    try:
        fields = json.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise PolicyError.wrong_call("bad-event", f"the event on standard input is not JSON: {error}") from None
    name = fields.get("hook_event_name") if isinstance(fields, dict) else None
    before, stop = _CURSOR_EVENTS if host == "cursor" else _EVENTS
    if name not in (*before, *stop):
        help = f"under `{host}`, set this hook for `{before[0]}` and `{stop[0]}`"
        raise PolicyError.wrong_call("bad-event", f"this hook does not answer the event {json.dumps(name)[:120]}", help)
    return Event(host, name in stop, fields)


def tool_use(event: Event) -> ToolUse:
    fields = event.fields
    if fields["hook_event_name"] == "beforeShellExecution":
        fields = {"tool_name": "Shell", "tool_input": fields}
    tool, given = fields.get("tool_name"), fields.get("tool_input")
    if not isinstance(tool, str) or not isinstance(given, dict):
        raise PolicyError.wrong_call("bad-event", "the event has no `tool_name` or no `tool_input`")
    command = _command(given)
    if tool in _SHELLS:
        from .shell import shell_targets

        if command is None:
            raise PolicyError.wrong_call("bad-event", f"the event does not say what `{tool}` would run")
        return ToolUse(tool, command, shell_targets(command, _patched(command)), content_of(added_lines(given)))
    writes = any(verb in tool.lower() for verb in _WRITING_VERBS)
    targets = [given[key] for key in _PATH_KEYS if writes and isinstance(given.get(key), str) and given[key]]
    if "patch" in tool.lower():
        targets += [path for text in (command, given.get("patch"), given.get("input")) for path in _patched(text)]
    if tool in _EDITORS and not targets:
        raise PolicyError.wrong_call("bad-event", f"the event does not say what `{tool}` would write")
    return ToolUse(tool, command, targets, content_of(replacements(given) + added_lines(given)) if writes else None)


def _command(given: dict[str, Any]) -> str | None:
    command = given.get("command", given.get("cmd"))
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        import shlex

        return shlex.join(command)
    return command if isinstance(command, str) else None


def _patched(text: Any) -> list[str]:
    """The files of a patch in Codex's format, whose parser allows blanks round a header."""
    if not isinstance(text, str) or "***" not in text:
        return []
    return [path.strip() for path in re.findall(_PATCH_HEADER, text) if path.strip()]
