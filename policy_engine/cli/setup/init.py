"""`policy-engine init`. Every file is worked out before any is written, so a refusal leaves the project as it was."""

import argparse
import os
import shlex
import shutil
from collections.abc import Callable
from functools import partial

from ...api.discovery import require_directory
from ...api.setup import starter
from ...api.setup.hook_settings import SETTINGS, with_hooks
from ...git.repository import find_repository
from ...model.errors import InputInvalid, InputMissing
from ...model.wording import printable
from ...project.files import Project
from ...system import storage
from .. import options
from ..evidence import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_root(parser)
    add("--base", type=signing.some_text, metavar="BRANCH", help="default: the remote's main branch, or the local one")
    add("--check", action="append", default=[], metavar="NAME=COMMAND", help="a check that every change must pass")
    add("--hooks", action="append", default=[], choices=SETTINGS, help="have this coding agent ask the policy")


def run(arguments: argparse.Namespace) -> int:
    require_directory(arguments.root)
    project, checks = Project(arguments.root), options.pairs(arguments.check, "--check", "COMMAND")
    with signing.explained("setup"):
        base = arguments.base or starter.usual_base(find_repository(project.root).git)
        is_new = all(project.kind(starter.POLICY + suffix) == "missing" for suffix in ("", ".yaml"))
        edits: dict[str, Callable[[bytes], bytes]] = {
            ".gitignore": partial(starter.with_lines, lines=starter.IGNORE_LINES),
            ".gitattributes": partial(starter.with_lines, lines=starter.MERGE_LINES),
            starter.AGENTS: starter.with_instructions,
        }
        edits |= {SETTINGS[host]: partial(with_hooks, host) for host in arguments.hooks}
        files = {starter.POLICY: starter.policy_text(base, checks)} if is_new else {}
        files |= {starter.PLAN: starter.BLANK_PLAN} if project.kind(starter.PLAN) == "missing" else {}
        files |= {path: new for path, edit in edits.items() if (new := edit(old := _content(project, path))) != old}
        for path, content in files.items():
            _write(project, path, content)
    if not is_new and (arguments.base or checks):
        signing.warn(f"{starter.POLICY} is yours and was kept, so `--base` and `--check` did nothing; edit it")
    if arguments.hooks and shutil.which("policy-engine") is None:
        signing.warn("`policy-engine` is not on the PATH, so the hooks will refuse everything until it is")
    if "codex" in arguments.hooks:
        signing.warn("Codex skips a new hook until you trust it under `/hooks`")
    print(_next_steps(base, checks) if is_new else "Next: commit what changed." if files else "Nothing to do.")
    return 0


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
    verb = "updated" if os.path.exists(location) else "wrote"
    with storage.reporting(path):
        os.makedirs(os.path.dirname(location), exist_ok=True)
        storage.replace(location, content)
    print(f"{verb} {path}")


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
