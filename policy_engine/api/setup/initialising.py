"""`init`. Every file is worked out before any is written, so a refusal leaves the project as it was."""

import os
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from ...git.repository import find_repository, usual_base
from ...model.commands import command_words
from ...model.diagnostics import PolicyError, warn, wrong_call
from ...model.errors import InputInvalid, InputMissing
from ...model.wording import printable
from ...project.files import Project
from ...readers.git import is_ignored
from ...runners.discovery import Runner, runners_of
from ...system import storage
from ..arguments import Root, names_in
from ..discovery import has_policy, require_directory
from ..evidence.projects import explained, some_text
from . import starter
from .hook_settings import SETTINGS, with_hooks


class Setup(NamedTuple):
    """What `init` did. `found` has the test commands that it chose, with the reasons. `str` adds what to do next."""

    created: list[str]
    updated: list[str]
    found: dict[str, str]
    next_steps: list[str]

    def __str__(self) -> str:
        lines = [f"the check is `{command}`, since {because}" for command, because in self.found.items()]
        lines += [*(f"wrote {path}" for path in self.created), *(f"updated {path}" for path in self.updated)]
        return "\n".join(map(printable, [*lines, *self.next_steps]))


def init(
    root: Root = ".", *, base: str | None = None, checks: Mapping[str, str] | None = None, hooks: Collection[str] = ()
) -> Setup:
    """Give a repository a policy on `pack:change`, unless it has one, and the hook settings of these coding agents.

    `checks` has a command for each name. Without it, the project's test command is looked for.
    """
    require_directory(os.fspath(root))
    for host in (host for host in names_in(hooks, "hooks") if host not in SETTINGS):
        raise PolicyError.unknown("host", host, SETTINGS, "usage")
    if checks and not isinstance(checks, Mapping):
        raise wrong_call("usage", "`checks` takes a dict", 'write `checks={"tests": "pytest"}`')
    project, is_new = Project(root), not has_policy(os.fspath(root))
    with explained("setup"):
        git = find_repository(project.root).git
        usual = usual_base(git) or git.text("branch", "--show-current") or "main"
        branch, runners = usual if base is None else some_text(base, "the base"), runners_of(project)
        commands = _given(checks) if checks else _named(runners)
        policy = starter.policy_text(branch, commands) if is_new else _with_checks(project, commands)
        files = {starter.POLICY: policy} if policy else {}
        leftovers = [
            line for each in runners for line in each.leftovers if policy and not is_ignored(project, _inside(line))
        ]
        edits: dict[str, Callable[[bytes], bytes]] = {
            ".gitignore": partial(starter.with_lines, lines=(*starter.IGNORE_LINES, *dict.fromkeys(leftovers))),
            starter.AGENTS: starter.with_instructions,
        }
        edits |= {SETTINGS[host]: partial(with_hooks, host) for host in hooks}
        files |= {path: new for path, edit in edits.items() if (new := edit(old := _content(project, path))) != old}
        updated = [path for path in files if os.path.exists(project.resolve(path))]
        for path, content in files.items():
            _write(project, path, content)
    if (base and not is_new) or (checks and not policy):
        warn(f"{starter.POLICY} is yours and was kept, so `{'--base' if base else '--check'}` did nothing; edit it")
    if hooks and shutil.which("policy-engine") is None:
        warn("`policy-engine` is not on the PATH, so the hooks will refuse everything until it is")
    if "codex" in hooks:
        warn("Codex skips a new hook until you trust it under `/hooks`")
    found = {each.command: each.because for each in runners if policy and not checks}
    steps = _next_steps(branch, commands) if policy else ["Next: commit what changed." if files else "Nothing to do."]
    return Setup([path for path in files if path not in updated], updated, found, steps)


def _given(checks: Mapping[str, str]) -> dict[str, str]:
    for name, command in checks.items():
        command_words(some_text(command, f"the command of `{some_text(name, 'a name')}`"))
    return dict(checks)


def _named(runners: list[Runner]) -> dict[str, str]:
    return {"tests" if len(runners) == 1 else each.name: each.command for each in runners}


def _with_checks(project: Project, commands: dict[str, str]) -> bytes | None:
    content = _content(project, starter.POLICY)
    return filled if (filled := starter.with_checks(content, commands)) != content else None


def _inside(ignore_line: str) -> str:
    return ignore_line.replace("*", "any") + "file"


def _content(project: Project, path: str) -> bytes:
    try:
        content = project.read(path)
    except InputMissing:
        return b""
    if b"\0" in content:
        raise InputInvalid("it is not UTF-8 text; save it as UTF-8", path)
    return content


def _write(project: Project, path: str, content: bytes) -> None:
    location = project.resolve(path)
    with storage.reporting(path):
        os.makedirs(os.path.dirname(location), exist_ok=True)
        storage.replace(location, content)


def _next_steps(base: str, checks: dict[str, str]) -> list[str]:
    if not checks:
        cause = "No test command was found, so the gate stays closed until you name one:"
        return ["", cause, '  policy-engine init --check tests="YOUR TEST COMMAND"']
    return [
        "",
        f"Bring the set-up into {base}, since changes are judged against that:",
        '  git add --all && git commit -m "Add a policy"' + (" && git push" if base.startswith("origin/") else ""),
        "Then, for each change, edit on a branch and type:",
        "  policy-engine run",
        "In CI, make this the required check:",
        f"  policy-engine ci --base {shlex.quote(base)}",
    ]
