"""The entries that make each host call the hook."""

import json
import re
from typing import Any

from ...formats.json.parsing import parse_json
from ...formats.text import decode
from ...model.errors import InputInvalid

SETTINGS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}
_TIMEOUT_SECONDS = 60


def with_hooks(host: str, content: bytes) -> bytes:
    """Give a settings file with the entries that it lacks. One that the user has adapted stays as it is."""
    settings, text = _parsed(host, content), decode(content, SETTINGS[host])
    lacking = {event: _entries(host)[event] for event in events_without_hook(host, content)}
    if not lacking:
        return content
    if host == "cursor":
        settings.setdefault("version", 1)
    for event, entry in lacking.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append(entry)
    indent = re.search(r"(?m)^[ \t]+(?=\S)", text)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(errors="backslashreplace")


def events_without_hook(host: str, content: bytes) -> list[str]:
    hooks = _parsed(host, content).get("hooks", {})
    ours = rf"policy[-_]engine\W+(?:args\W+)?hook\W+{host}"
    return [event for event in _entries(host) if not re.search(ours, json.dumps(hooks.get(event, [])))]


def _parsed(host: str, content: bytes) -> dict[str, Any]:
    file = SETTINGS[host]
    text = decode(content, file)
    settings = parse_json(text, file)[0] if text.strip() else {}
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in _entries(host)):
        raise InputInvalid("it must be an object whose `hooks` holds a list for each event", file)
    return dict(settings)


def _entries(host: str) -> dict[str, Any]:
    # If the program is not found, the shell's 127 would let the action through.
    handler = {"command": f"policy-engine hook {host} || exit 2", "timeout": _TIMEOUT_SECONDS}
    if host == "cursor":
        return {"preToolUse": handler | {"failClosed": True}, "stop": handler}
    handler = {"type": "command"} | handler | ({"onFailure": "block"} if host == "claude-code" else {})
    # Tools that only read stay usable while the policy is broken, so that the agent can say what is wrong.
    writers = "^(Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit|apply_patch|mcp__.*)$"
    return {"PreToolUse": {"matcher": writers, "hooks": [handler]}, "Stop": {"hooks": [handler]}}
