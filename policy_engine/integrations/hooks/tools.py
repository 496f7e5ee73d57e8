"""From a host's tool and its arguments to what `tool_call()` gives."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ... import PolicyError
from .content import added_lines, content_of, patched_files, replacements
from .events import Event
from .places import places_of, require_plain, within, without_hosts_notes

_SHELLS = ("Bash", "Shell", "PowerShell", "shell", "local_shell", "shell_command", "exec_command")
_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "Delete", "StrReplace", "apply_patch", "ApplyPatch")
# Other tools, such as an MCP server's, are known by the words of their names.
_RUNNING = {"monitor", "bash", "shell", "terminal", "exec", "execute", "command", "process"}
_REMOVING = {"delete", "remove"}
_MOVING = {"move", "rename"}
_WRITING = {"write", "edit", "replace", "patch", "create", "append", "insert", "update", "copy"} | _REMOVING | _MOVING
_NO_FILE = {"comment", "comments", "review", "issue", "thread", "discussion", "page", "route", "read", "get", "list"}
_REMOTE_KEYS = ("owner", "repo", "repository", "project_id", "bucket", "url")
_PATH_KEYS = ("file_path", "notebook_path", "target_file", "target_notebook", "path", "relative_path", "filePath")


class ToolUse(NamedTuple):
    """The paths are absolute."""

    tool: str
    command: str | None = None
    content: str | None = None
    written: Sequence[str] = ()
    removed: Sequence[str] = ()
    restored: Sequence[str] = ()
    commands: Sequence[dict[str, Any]] = ()
    writes_unnamed: bool = False
    moves: bool = False  # it takes the work tree to other commits


def tool_use(event: Event, root: str) -> ToolUse:
    tool, given = event.tool, event.arguments
    if not tool:
        raise PolicyError.wrong_call("bad-event", "the event has no `tool_name`")
    own_folder = _texts(given, "workdir", "working_directory", "cwd")[:1]
    folder, command = os.path.join(os.path.abspath(root), *event.folders[:1], *own_folder), _command(given)
    words = set() if tool in _SHELLS else set(map(str.lower, re.findall("[A-Z]?[a-z]+", tool.rpartition("__")[2])))
    if command is not None and (tool in _SHELLS or words & _RUNNING):
        return _shell(tool, command, given, folder, root)
    if tool in _SHELLS:
        raise PolicyError.wrong_call("bad-event", f"the event does not say what `{tool}` would run")
    is_local = not words & _NO_FILE and not _texts(given, *_REMOTE_KEYS) and not {"create", "directory"} <= words
    if tool not in _EDITORS and not (words & _WRITING and is_local):
        return ToolUse(tool, command)
    named, sources = _texts(given, *_PATH_KEYS), _texts(given, "source") if words & _MOVING else []
    written, removed = ([], named) if words & _REMOVING and not words & {"lines", "symbol"} else (named, sources)
    written += _texts(given, "destination")
    if "patch" in words:
        edited, deleted = patched_files(given)
        written, removed = written + edited, removed + deleted
    if tool in _EDITORS and not written and not removed:
        raise PolicyError.wrong_call("bad-event", f"the event does not say what `{tool}` would write")
    content = content_of(replacements(given) + added_lines(given))
    return ToolUse(tool, command, content, _absolute(written, folder), _absolute(removed, folder))


def tool_call(use: ToolUse, host: str, root: str) -> dict[str, Any]:
    """Give the call as the project at this root sees it."""
    kinds = ((use.written, True), (use.removed, False), (use.restored, False))
    found = [within(places_of(targets, through_links=follows), root) for targets, follows in kinds]
    (written, removed, restored), elsewhere = zip(*found, strict=True)
    outside = list(dict.fromkeys(place for places in elsewhere for place in places))
    paths = list(dict.fromkeys(written + removed + restored))
    require_plain(paths)
    also_written = set(written) if removed or restored else ()
    return {
        "host": host,
        "tool": use.tool,
        "command": use.command,
        "commands": list(use.commands),
        "paths": paths,
        "removed": [path for path in dict.fromkeys(removed) if path not in also_written],
        "restored": [path for path in dict.fromkeys(restored) if path not in also_written],
        "outside": outside if use.commands else without_hosts_notes(outside),
        "writes_unnamed": use.writes_unnamed or use.moves,
        "content": use.content,
    }


def _shell(tool: str, command: str, given: dict[str, Any], folder: str, root: str) -> ToolUse:
    from .shell.script import Script

    edited, deleted = patched_files(given)
    # PowerShell escapes with a backtick, and its backslashes separate folders.
    text = command.replace("\\", "/") if tool == "PowerShell" else command
    script = Script(text, folder, root, edited + deleted)
    content = content_of(script.texts + added_lines(given))
    changed = (script.written, script.removed, script.restored)
    return ToolUse(tool, command, content, *changed, script.commands, script.writes_unnamed, script.moves)


def _command(given: dict[str, Any]) -> str | None:
    command = given.get("command", given.get("cmd"))
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        import shlex

        return shlex.join(command)
    return command if isinstance(command, str) else None


def _texts(given: dict[str, Any], *keys: str) -> list[str]:
    return [given[key] for key in keys if isinstance(given.get(key), str) and given[key]]


def _absolute(paths: list[str], folder: str) -> list[str]:
    start = os.path.join(folder, "")
    return [start + path if path[0] not in "/\\" and path[1:2] != ":" else os.path.join(start, path) for path in paths]
