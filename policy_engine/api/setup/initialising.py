"""`init`. Every file is worked out before any is written, so a refusal leaves the project as it was."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...git.repository import find_repository, usual_base
from ...model.commands import command_words
from ...model.diagnostics import PolicyError, warn, wrong_call
from ...model.errors import InputInvalid, InputMissing
from ...model.wording import printable
from ...project.files import Project
from ...readers.git import is_ignored
from ...runners.discovery import Runner, runners_of
from ...runtime.plan import Plan
from ...system import storage
from ...system.installation import PACK
from ..arguments import Root, names_in
from ..discovery import has_policy, require_directory
from ..evidence.projects import explained, some_text
from . import starter
from .hook_settings import SETTINGS, unanswered, with_hooks
from .templates import POLICIES, Templates
from .workflows import Workflow, workflow_for

USUAL_PACK = "change"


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
    root: Root = ".",
    *,
    base: str | None = None,
    checks: Mapping[str, str] | None = None,
    hooks: Collection[str] = (),
    pack: str | None = None,
    ci: str | None = None,
    source: str | None = None,
) -> Setup:
    """Give a repository a policy on a pack, the pack's templates, and the hook settings of these coding agents.

    A file that exists is kept. `checks` has a command for each name. Without it, the test command is looked for.
    `ci` names a code host to write a workflow for, which installs the engine from `source`.
    """
    require_directory(os.fspath(root))
    for host in (host for host in names_in(hooks, "hooks") if host not in SETTINGS):
        raise PolicyError.unknown("host", host, SETTINGS, "usage")
    if checks and not isinstance(checks, Mapping):
        raise wrong_call("usage", "`checks` takes a dict", 'write `checks={"tests": "pytest"}`')
    if source is not None and ci is None:
        raise wrong_call("usage", "a source is for a workflow", "add `--ci github` or `--ci gitlab`")
    name = USUAL_PACK if pack is None else some_text(pack, "the pack").removeprefix(PACK)
    named = None if name == USUAL_PACK else name
    project, is_new = Project(root), not has_policy(os.fspath(root))
    with explained("setup"):
        repository = find_repository(project.root)
        git = repository.git
        usual = usual_base(git) or git.text("branch", "--show-current") or "main"
        branch, runners = usual if base is None else some_text(base, "the base"), runners_of(project)
        templates = Templates(project, name, branch, _given(checks) if checks else _named(runners))
        files = templates.files()
        has_checks = any(map(templates.takes_checks, files))
        is_used = is_new or _is_imported(project, name)
        plan = None
        if named or not is_new:
            # A policy of the user's own may be broken for now, or need a registry.
            with nullcontext() if is_new else suppress(PolicyError):
                plan = templates.plan(files)
        leftovers = [
            line for each in runners for line in each.leftovers if has_checks and not is_ignored(project, _inside(line))
        ]
        leftovers += [starter.WORKTREES] * ("claude-code" in hooks)
        ignored = dict.fromkeys([*starter.IGNORE_LINES, *templates.ignore_lines, *leftovers])
        instructions = (is_used and templates.instructions) or starter.usual_instructions(bool(plan and plan.followed))
        edits: dict[str, Callable[[bytes], bytes]] = {
            starter.IGNORE: partial(starter.with_lines, lines=tuple(ignored)),
            starter.AGENTS: partial(
                starter.with_instructions, instructions=instructions, pack=named if is_used else None
            ),
        }
        edits |= {SETTINGS[host]: partial(with_hooks, host) for host in hooks}
        for path, edit in edits.items():
            if (new := edit(old := files.get(path) or _content(project, path))) != old:
                files[path] = new
        workflow = workflow_for(ci, repository, project, branch, runners, source) if ci else Workflow({}, [])
        places = {path: project.resolve(path) for path in files}
        for path, content in workflow.files.items():
            places[shown := repository.relative(path)] = Project(repository.top).resolve(path)
            files[shown] = content
        updated = [path for path in files if os.path.exists(places[path])]
        _write_all(files, places)
    if pack is not None and not is_used:
        warn(
            f'{starter.POLICY} is yours and was kept; add `import "{PACK}{name}"` to it, or move it away and try again'
        )
    elif (base and not is_new) or (checks and not has_checks and not is_new):
        warn(f"{starter.POLICY} is yours and was kept, so `{'--base' if base else '--check'}` did nothing; edit it")
    elif checks and not has_checks:
        warn(f"`{PACK}{name}` takes no checks, so `--check` did nothing")
    if hooks and shutil.which("policy-engine") is None:
        warn("`policy-engine` is not on the PATH, so the hooks will refuse everything until it is")
    for host in hooks:
        for fault in unanswered(host, _content(Project(root), SETTINGS[host]), plan) if plan else ():
            warn(fault)
    if "codex" in hooks:
        warn("Codex skips a new hook until you trust it under `/hooks`")
    found = {each.command: each.because for each in runners if has_checks and not checks}
    if has_checks and not (checks or runners):
        steps = _ask_for_checks(named)
    elif is_new or has_checks:
        steps = _next_steps(branch, plan) + ([] if ci else _ask_for_ci(branch, plan))
    else:
        steps = ["Next: commit what changed." if files else "Nothing to do."]
    return Setup([path for path in files if path not in updated], updated, found, steps + workflow.next_steps)


def _given(checks: Mapping[str, str]) -> dict[str, str]:
    for name, command in checks.items():
        command_words(some_text(command, f"the command of `{some_text(name, 'a name')}`"))
    return dict(checks)


def _named(runners: list[Runner]) -> dict[str, str]:
    return {"tests" if len(runners) == 1 else each.name: each.command for each in runners}


def _is_imported(project: Project, pack: str) -> bool:
    mention = re.compile(re.escape(PACK + pack).encode() + rb"(?![\w-])")
    return any(mention.search(_content(project, path)) for path in POLICIES)


def _inside(ignore_line: str) -> str:
    return ignore_line.replace("*", "any") + "file"


def _content(project: Project, path: str) -> bytes:
    try:
        content = project.read(path)
    except InputMissing:
        return b""
    if b"\0" in content or content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputInvalid("it is not UTF-8 text; save it as UTF-8", path)
    return content


def _write_all(files: dict[str, bytes], places: dict[str, str]) -> None:
    """If one cannot be written, the others are put back."""
    with ExitStack() as undoing:
        for path, content in files.items():
            location = Path(places[path])
            with storage.reporting(path):
                for folder in (each for each in reversed(location.parents) if not each.exists()):
                    folder.mkdir()
                    undoing.callback(folder.rmdir)
                old = location.read_bytes() if location.exists() else None
                storage.replace(str(location), content)
                undoing.callback(location.unlink if old is None else partial(storage.replace, str(location), old))
        undoing.pop_all()


def _ask_for_checks(pack: str | None) -> list[str]:
    cause = "No test command was found, so the gate stays closed until you name one:"
    return ["", cause, f'  policy-engine init{f" --pack {pack}" if pack else ""} --check tests="YOUR TEST COMMAND"']


def _next_steps(base: str, plan: Plan | None) -> list[str]:
    work = ["Then, for each change, edit on a branch and type:", f"  policy-engine run{_gate_option(plan)}"]
    workflow = ["Then, for each piece of work, start a branch and ask what to do next:", "  policy-engine status"]
    return [
        "",
        f"Bring the set-up into {base}, since changes are judged against that:",
        '  git add --all && git commit -m "Add a policy"' + (" && git push" if base.startswith("origin/") else ""),
        *(workflow if plan and plan.followed else work),
    ]


def _ask_for_ci(base: str, plan: Plan | None) -> list[str]:
    return [
        "In CI, make this the required check, or have `init --ci github|gitlab` write a workflow:",
        f"  policy-engine ci --base {shlex.quote(base)}{_gate_option(plan)}",
    ]


def _gate_option(plan: Plan | None) -> str:
    must_choose = plan and len(plan.gates) > 1 and "merge" not in plan.gates
    return f" --gate NAME  # one of {', '.join(plan.gates)}" if plan and must_choose else ""
