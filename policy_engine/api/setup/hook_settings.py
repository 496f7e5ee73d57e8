"""The entries that make each host call the hook."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...formats.json.parsing import parse_json
from ...formats.text import decode
from ...model.errors import InputInvalid
from ...runtime.plan import Plan
from ..arguments import USUAL_GATE

SETTINGS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}
_TIMEOUT_SECONDS = 60
# Tools that only read stay usable while the policy is broken, so that the agent can say what is wrong.
_WRITERS = "^(Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|apply_patch|mcp__.*)$"
_ONCE = """ || grep -q '"stop_hook_active": *true'"""
_EARLIER_WRITERS = _WRITERS.replace("Monitor|", "")


def with_hooks(host: str, content: bytes) -> bytes:
    """Give a settings file with the entries that it lacks. One that the user has adapted stays as it is."""
    settings, text = _parsed(host, content), decode(content, SETTINGS[host])
    if not events_without_hook(host, content):
        return content
    if host == "cursor":
        settings.setdefault("version", 1)
    hooks = settings.setdefault("hooks", {})
    for event, entry in _entries(host, _command_in(host, hooks)).items():
        ours = _ours(host, hooks.setdefault(event, []))
        hooks[event] += [] if ours else [entry]
        for each in (each for each in ours if _is_outdated(host, each)):
            each |= {"matcher": _WRITERS} if "matcher" in each else entry
    indent = re.search(r"(?m)^[ \t]+(?=\S)", text)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(errors="backslashreplace")


def events_without_hook(host: str, content: bytes) -> list[str]:
    """An entry that is still as an earlier `init` wrote it counts as none."""
    hooks = _parsed(host, content).get("hooks", {})
    found = {event: _ours(host, hooks.get(event, [])) for event in _entries(host)}
    return [event for event, ours in found.items() if all(_is_outdated(host, each) for each in ours)]


def unanswered(host: str, content: bytes, plan: Plan) -> Iterator[str]:
    """Say which entries would refuse everything, since the policy has no gate for them."""
    hooks, (_, tool, stop) = _parsed(host, content).get("hooks", {}), _entries(host)
    others = [name for name in plan.gates if not plan.members[name].sees_tool_call]
    has_limits = any(state.allows for machine in plan.machines.values() for state in machine.states.values())

    def is_plain(event: str) -> bool:
        return any(not re.search("--gate|--policy", json.dumps(each)) for each in _ours(host, hooks.get(event, [])))

    if len(others) == len(plan.gates) and not has_limits and is_plain(tool):
        yield f"no gate reads `tool_call()`, so `{tool}` in {SETTINGS[host]} refuses every call; add one, or remove it"
    if len(others) != 1 and USUAL_GATE not in others and plan.followed is None and is_plain(stop):
        yield f"there is no gate `{USUAL_GATE}`, so `{stop}` in {SETTINGS[host]} cannot judge; give it `--gate NAME`"


def switched_off(host: str, root: str) -> tuple[str, str] | None:
    """Give the file and the setting by which the host runs no hook at all. The nearest file that has it decides."""
    if host == "claude-code":
        home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        files = [".claude/settings.local.json", ".claude/settings.json", os.path.join(home, "settings.json")]
    elif host == "codex":
        home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
        files = [".codex/config.toml", os.path.join(home, "config.toml")]
    else:
        return None
    for file in files:
        for name, is_off in _switches(os.path.join(root, file)):
            return (file, name) if is_off else None
    return None


def _switches(location: str) -> list[tuple[str, bool]]:
    """A file that the host cannot read switches nothing."""
    import tomllib

    with suppress(OSError, ValueError, AttributeError, TypeError), open(location, encoding="utf-8-sig") as file:
        if location.endswith(".json"):
            settings = json.load(file)
            return [(name, settings[name] is True) for name in ("disableAllHooks",) if name in settings]
        features = tomllib.loads(file.read()).get("features", {})
        return [(f"features.{name}", features[name] is False) for name in ("hooks", "codex_hooks") if name in features]
    return []


def _parsed(host: str, content: bytes) -> dict[str, Any]:
    file = SETTINGS[host]
    text = decode(content, file)
    settings = parse_json(text, file)[0] if text.strip() else {}
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in _entries(host)):
        raise InputInvalid("it must be an object whose `hooks` holds a list for each event", file)
    return dict(settings)


def _ours(host: str, entries: list[Any]) -> list[Any]:
    return [each for each in entries if re.search(rf"policy[-_]engine\W+(?:args\W+)?hook\W+{host}", json.dumps(each))]


def _is_outdated(host: str, entry: Any) -> bool:
    stop = {"command": f"policy-engine hook {host} || exit 2", "timeout": _TIMEOUT_SECONDS}
    earlier_stop = {"cursor": stop, "codex": {"hooks": [{"type": "command"} | stop]}}.get(host)
    return isinstance(entry, dict) and (entry.get("matcher") == _EARLIER_WRITERS or entry == earlier_stop)


def _command_in(host: str, hooks: dict[str, Any]) -> str | None:
    """A new entry calls the program as the stop's does, with the path and the options that the user gave it."""
    entries = [each for each in hooks.get("stop" if host == "cursor" else "Stop", []) if isinstance(each, dict)]
    inner = [each for entry in entries if isinstance(entry.get("hooks"), list) for each in entry["hooks"]]
    handlers = [each for each in entries + inner if isinstance(each, dict)]
    commands = _ours(host, [each["command"] for each in handlers if isinstance(each.get("command"), str)])
    return commands[0].removesuffix(" || exit 2").removesuffix(_ONCE) if commands else None


def _entries(host: str, command: str | None = None) -> dict[str, Any]:
    start = {"command": command or f"policy-engine hook {host}", "timeout": _TIMEOUT_SECONDS}
    # If the program is not found, the shell's 127 would let the action through.
    guard = start | {"command": f"{start['command']} || exit 2"}
    if host == "cursor":
        # By default Cursor would overrule the sixth refusal of a stop, and tell nobody.
        stop = guard | {"loop_limit": None}
        return {"sessionStart": start, "preToolUse": guard | {"failClosed": True}, "stop": stop}
    guard = {"type": "command"} | guard | ({"onFailure": "block"} if host == "claude-code" else {})
    # Codex never overrules a refusal, so a program that cannot even start would send the agent back for ever.
    stop = guard | {"command": f"{start['command']}{_ONCE} || exit 2"} if host == "codex" else guard
    # With no matcher, `SessionStart` also fires after a compaction.
    return {
        "SessionStart": {"hooks": [{"type": "command"} | start]},
        "PreToolUse": {"matcher": _WRITERS, "hooks": [guard]},
        "Stop": {"hooks": [stop]},
    }
