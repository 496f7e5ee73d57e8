"""What in a project's set-up is missing or unsafe."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...compiler.cache import is_cache_inside
from ...git.changes.history import history_of
from ...git.command import Git
from ...git.repository import find_repository
from ...git.revisions import read_at_revision
from ...ledger.reading.opening import whole_ledger
from ...ledger.signing.trust import TRUST, read_trust
from ...model.diagnostics import PolicyError
from ...model.errors import EvaluationError, InputMissing
from ...model.wording import counted, printable_json
from ...project.files import Project
from ...readers.git import is_ignored
from ...reports.text import Painter
from ...runtime.evaluation.notes import attempt
from ...system.installation import KEY_VARIABLE, LEDGER
from ...system.user import cache_folder
from ..arguments import Root, choose_gate, require_format
from ..discovery import policy_of, require_directory
from ..evidence.projects import base_in
from ..loading import program_of
from ..program import Program, Setting
from ..verdict import SETUP_PREFIX, verdict_of
from . import starter
from .hook_settings import SETTINGS, events_without_hook, switched_off, unanswered
from .workflows import GITLAB_FILE, workflow_texts

_INIT = "Run `policy-engine init`."
_MOST_KEY_BYTES = 4096
_JUDGING = r"policy-engine\W+ci\b"


class Advice(NamedTuple):
    """`error`: something is broken or unsafe. `warning`: something is missing."""

    code: str
    severity: str
    message: str
    fix: str | None = None


class Checkup(list[Advice]):
    """What `doctor` found, errors first."""

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json"))
        if format == "json":
            return printable_json([each._asdict() for each in self])
        paint, lines = Painter(colour), []
        for code, severity, message, fix in self:
            lines.append(
                f"{paint(f'{severity}[{code}]:', 'failed' if severity == 'error' else 'warn')} {paint(message)}"
            )
            lines.append(f"  fix: {paint(fix)}\n" if fix else "")
        errors = sum(each.severity == "error" for each in self)
        return "\n".join([*lines, f"{counted(errors, 'error')}, {counted(len(self) - errors, 'warning')}."])


def doctor(root: Root = ".") -> Checkup:
    """Say what in a project's set-up is missing or unsafe."""
    require_directory(os.fspath(root))
    return Checkup(sorted(_examine(Project(root)), key=lambda each: each.severity))


def _examine(project: Project) -> list[Advice]:
    try:
        find_repository(project.root)
    except EvaluationError as error:
        return [Advice("repository", "error", str(error), "Run `git init`, and make a commit.")]
    probes = {"policy": _policy, "trust": _trust, "ledger": _ledger, "keys": _keys, "agents": _agents, "hooks": _hooks}
    probes["workflow"] = _workflows
    return [advice for code, probe in probes.items() for advice in _tried(code, probe, project)]


def _tried(code: str, probe: Callable[[Project], Iterator[Advice]], project: Project) -> Iterator[Advice]:
    try:
        yield from probe(project)
    except (PolicyError, EvaluationError) as error:
        first = error.diagnostics[0] if isinstance(error, PolicyError) else error
        place = "".join(f"{part}:" for part in (first.file, first.line) if part is not None)
        message, fix = (str(first), None) if isinstance(first, EvaluationError) else (first.message, first.help)
        yield Advice(code, "error", f"{place} {message}".lstrip(), fix)


def _policy(project: Project) -> Iterator[Advice]:
    program = program_of(None, project.root, None, None, cache=True)
    path, git = os.path.relpath(policy_of(project.root), project.root), Git(project.root)
    if is_cache_inside(project.root):
        yield Advice(
            "cache", "warning", f"{cache_folder()} is in the project, so it is not used", "Set XDG_CACHE_HOME."
        )
    for hidden in (each for each in (path, TRUST) if is_ignored(project, each)):
        yield Advice("ignored", "error", f"git ignores {hidden}, so CI never sees it", "Mend .gitignore.")
    setting = Setting(project.root)
    yield from _asked_by_the_gate(program, setting)
    if (base := attempt(lambda: base_in(program, setting))) is None:
        return
    try:
        history_of(project, base)
    except EvaluationError as error:
        yield Advice("base", "error", str(error))
        return
    if git.text("branch", "--show-current") == base:
        message = f"the work is on `{base}` itself, so whatever is committed leaves the diff"
        yield Advice("on-base", "warning", message, "Work on a branch.")
    for file in (each for each in (path, TRUST) if project.kind(each) != "missing"):
        if _lines(attempt(partial(read_at_revision, project, file, base))) != _lines(project.read(file)):
            message = f"{file} is not in `{base}` as it is here, so a merge needs an approval"
            yield Advice("not-in-base", "warning", message, f"Bring it into `{base}`.")


def _asked_by_the_gate(program: Program, setting: Setting) -> Iterator[Advice]:
    """A policy tells of its own set-up, through findings whose codes start with `setup-`."""
    with suppress(PolicyError):
        gate = choose_gate(program.plan, None)
        for finding in verdict_of(program.evaluation(gate.params, setting), gate.name).findings:
            if finding.code.startswith(SETUP_PREFIX):
                yield Advice(finding.code.removeprefix(SETUP_PREFIX), "warning", finding.message, finding.fix)


def _lines(content: bytes | None) -> list[bytes] | None:
    return None if content is None else content.splitlines()


def _trust(project: Project) -> Iterator[Advice]:
    trust = read_trust(project)
    keygen = "Run `policy-engine keygen NAME --role human --email ADDRESS --out FILE`."
    approvers = [signer for signer in trust.signers if trust.roles_for(signer.key, "approval")]
    if not trust.signers and not any(re.search(_JUDGING, text) for text in _workflow_texts(project).values()):
        message = "nobody is trusted and no workflow reads reviews, so nothing that needs an approval can pass `ci`"
        yield Advice("no-signer", "warning", message, f"Run `policy-engine init --ci HOST`. Or, for keys: {keygen}")
    elif trust.signers and not approvers:
        yield Advice("no-approver", "warning", "no signer may approve, so approvals are somebody's word", keygen)
    for email, count in Counter(email for signer in approvers for email in set(signer.emails)).items():
        if count > 1:
            message = f"{count} signers have the address {email}, so none of them can approve a change by it"
            yield Advice("shared-email", "warning", message, f"Give each person their own `emails` in {TRUST}.")
    for signer in (each for each in approvers if not each.emails):
        message = f"`{signer.name}` has no `emails`, so only their git settings tell whether they wrote a change"
        yield Advice("no-emails", "warning", message, f"Add them in {TRUST}.")


def _ledger(project: Project) -> Iterator[Advice]:
    if project.kind(LEDGER) != "missing":
        fix = f"Run `policy-engine sync --bundle {LEDGER}`, then `git rm {LEDGER}`, and commit."
        yield Advice("ledger-file", "warning", f"{LEDGER} is read whole by every check, and is no longer written", fix)
    try:
        read_trust(project)
    except EvaluationError:
        return
    whole_ledger(project)
    yield from (Advice("ledger", "warning", message) for message in project.memory.warnings)


def _keys(project: Project) -> Iterator[Advice]:
    if os.environ.get(KEY_VARIABLE, "").strip() and not os.environ.get("CI"):
        message = f"${KEY_VARIABLE} is set, so an agent that is started from here can sign"
        yield Advice("key-in-environment", "error", message, "Unset it, and sign with `--key FILE`.")
    git = Git(project.root)
    tracked_or_new = git.text("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    ignored = git.text("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for path in filter(None, f"{tracked_or_new}\0{ignored}".split("\0")):
        with suppress(EvaluationError, OSError):
            is_small = project.kind(path) == "file" and project.size(path) <= _MOST_KEY_BYTES
            if is_small and project.read(path).lstrip().startswith(b"-----BEGIN OPENSSH PRIVATE KEY-----"):
                message = f"{path} is a private key, and one that an agent can read attests nothing"
                yield Advice("key-in-project", "error", message, f"Move it away, and replace it in {TRUST}.")


def _agents(project: Project) -> Iterator[Advice]:
    with suppress(InputMissing):
        if starter.BEGIN in project.read(starter.AGENTS):
            return
    yield Advice("no-instructions", "warning", f"{starter.AGENTS} does not tell agents about the policy", _INIT)


def _hooks(project: Project) -> Iterator[Advice]:
    for host, path in SETTINGS.items():
        if project.kind(os.path.dirname(path)) == "missing":
            continue
        if switch := switched_off(host, project.root):
            file, setting = switch
            yield Advice("hooks-off", "error", f"`{setting}` in {file} switches every hook off", "Remove the setting.")
        content = project.read(path) if project.kind(path) != "missing" else b""
        with suppress(PolicyError):
            plan = program_of(None, project.root, None, None, cache=True).plan
            yield from (Advice("hooks", "error", fault) for fault in unanswered(host, content, plan))
        if lacking := events_without_hook(host, content):
            message = f"{path} has no hook, or an outdated one, for {' or '.join(lacking)}"
            yield Advice("no-hook", "warning", message, f"Run `policy-engine init --hooks {host}`.")
        elif shutil.which("policy-engine") is None:
            yield Advice("not-on-path", "error", f"{path} calls `policy-engine`, which is not on the PATH")


def _workflows(project: Project) -> Iterator[Advice]:
    texts = _workflow_texts(project)
    for path, text in texts.items():
        fix = f"Remove it, and run `policy-engine init --ci {'gitlab' if path.startswith('.gitlab') else 'github'}`."
        if re.search(r"policy-engine\W+check\b", text) and re.search(r"--policy-ref|--gate[ =]merge", text):
            message = f"{path} decides with `check`, which takes the author's word for the runs, and sees no review"
            yield Advice("old-workflow", "error", message, fix)
        elif KEY_VARIABLE in text and re.search(r"policy-engine\W+(record|run)\b", text):
            message = f"{path} gives ${KEY_VARIABLE} to a job that runs the change's code"
            yield Advice("old-workflow", "error", message, fix)
        elif path.startswith(".gitlab/") and not re.search(
            r"\.gitlab/(\*|" + re.escape(path[8:]) + ")", texts[GITLAB_FILE]
        ):
            yield Advice("workflow-unused", "warning", f"{GITLAB_FILE} does not include {path}", "Add it to `include`.")


def _workflow_texts(project: Project) -> dict[str, str]:
    return workflow_texts(Project(find_repository(project.root).top))
