"""`init`. Every file is worked out before any is written, so a refusal leaves the project as it was."""

import os
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from ...git.repository import find_repository
from ...model.diagnostics import PolicyError, warn
from ...model.errors import InputInvalid, InputMissing
from ...model.wording import printable
from ...project.files import Project
from ...system import storage
from ..arguments import Root
from ..discovery import require_directory
from ..evidence.projects import explained, some_text
from . import starter
from .hook_settings import SETTINGS, with_hooks


class Setup(NamedTuple):
    """What `init` did. `str` gives that, and what to do next."""

    created: list[str]
    updated: list[str]
    next_steps: str

    def __str__(self) -> str:
        lines = [*(f"wrote {path}" for path in self.created), *(f"updated {path}" for path in self.updated)]
        return "\n".join([*lines, self.next_steps])


def init(
    root: Root = ".", *, base: str | None = None, checks: Mapping[str, str] | None = None, hooks: Collection[str] = ()
) -> Setup:
    """Give a repository a policy on `pack:change`, unless it has one, and the hook settings of these coding agents."""
    require_directory(os.fspath(root))
    for host in (host for host in hooks if host not in SETTINGS):
        raise PolicyError.unknown("host", host, SETTINGS, "usage")
    project, commands = Project(root), dict(checks or {})
    with explained("setup"):
        branch = starter.usual_base(find_repository(project.root).git) if base is None else some_text(base, "the base")
        is_new = all(project.kind(starter.POLICY + suffix) == "missing" for suffix in ("", ".yaml"))
        edits: dict[str, Callable[[bytes], bytes]] = {
            ".gitignore": partial(starter.with_lines, lines=starter.IGNORE_LINES),
            ".gitattributes": partial(starter.with_lines, lines=starter.MERGE_LINES),
            starter.AGENTS: starter.with_instructions,
        }
        edits |= {SETTINGS[host]: partial(with_hooks, host) for host in hooks}
        files = {starter.POLICY: starter.policy_text(branch, commands)} if is_new else {}
        files |= {starter.PLAN: starter.BLANK_PLAN} if project.kind(starter.PLAN) == "missing" else {}
        files |= {path: new for path, edit in edits.items() if (new := edit(old := _content(project, path))) != old}
        updated = [path for path in files if os.path.exists(project.resolve(path))]
        for path, content in files.items():
            _write(project, path, content)
    if not is_new and (base or commands):
        warn(f"{starter.POLICY} is yours and was kept, so `--base` and `--check` did nothing; edit it")
    if hooks and shutil.which("policy-engine") is None:
        warn("`policy-engine` is not on the PATH, so the hooks will refuse everything until it is")
    if "codex" in hooks:
        warn("Codex skips a new hook until you trust it under `/hooks`")
    steps = _next_steps(branch, commands) if is_new else "Next: commit what changed." if files else "Nothing to do."
    return Setup([path for path in files if path not in updated], updated, steps)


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


def _next_steps(base: str, checks: dict[str, str]) -> str:
    records = [f"policy-engine record {shlex.quote(name)} -- {command}" for name, command in checks.items()]
    lines = [
        "",
        "Make a key outside the project, where no agent can read it. Without one, verdicts stop at provisional:",
        "  policy-engine keygen YOUR-NAME --role human --out ~/.keys/policy",
        f"Bring the set-up into {base}, since changes are judged against that:",
        '  git add --all && git commit -m "Add a policy"' + (" && git push" if base.startswith("origin/") else ""),
        f"Then, for each change, edit on a branch (unless the change is tiny, fill in {starter.PLAN}) and run:",
        *(f"  {line}" for line in records or ["policy-engine record tests -- YOUR-TEST-COMMAND"]),
        "  policy-engine check --gate merge",
        "`policy-engine doctor` says what is missing or unsafe.",
    ]
    return "\n".join(map(printable, lines))
