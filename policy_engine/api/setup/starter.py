"""The files that `init` gives a repository. Each function takes what a file holds, and gives what it should."""

from ...git.command import Git
from ...ledger.logs import LOGS
from ...ledger.seals import SEALS
from ...model.errors import InputInvalid
from ...syntax.printer import string_text
from ...system.installation import LEDGER

POLICY, PLAN, AGENTS = ".policy/main.policy", ".policy/plan.yaml", "AGENTS.md"
IGNORE_LINES = (f"/{LOGS}/", f"/{SEALS}/")
MERGE_LINES = (f"{LEDGER} merge=union",)
BEGIN, END = b"<!-- policy-engine:begin -->", b"<!-- policy-engine:end -->"

_POLICY = """\
# `policy-engine packs change` lists the pack's other params. Add your own rules to the gates below.
language 1

# The branch that changes are merged into.
param base: str = {base}

# What every change must pass, such as {{tests: "pytest -q"}}. A plan can add checks, and cannot take these away.
let checks: map[str] = {{{checks}}}

# With `plan_first = true`, nothing may be edited until a person has approved a plan.
import "pack:change" as change with base = base, checks = checks, plan_first = false

gate merge accepts provisional {{
  change.merge
}}

gate release {{
  change.release
}}

# A hook asks this gate before each of the agent's tool calls.
gate edit accepts provisional {{
  change.edit
}}
"""
BLANK_PLAN = b"""\
# The plan of the change in hand. A tiny change needs none.
goal: ""      # what it is for, in a sentence
owns: []      # what it may touch, such as [src/cart.py, tests/]
no_touch: []  # what it must not touch
checks: {}    # a command for each name, such as {tests: pytest -q}
"""
_INSTRUCTIONS = f"""
## Policy

`policy-engine init` rewrites this block. A change is done when `policy-engine check --gate merge` exits with 0.

1. Unless the change is tiny, fill in `{PLAN}` first, and touch only what it owns.
2. After your last edit, run each check as `policy-engine record NAME -- COMMAND`. Any edit makes a record stale.
3. Run `policy-engine check --gate merge`, and do what each `fix` says.
4. Commit `{LEDGER}` with the change.

Edit nothing in `.policy/` but the plan. Approvals, waivers and keys are for people: ask the user.
""".encode()


def policy_text(base: str, checks: dict[str, str]) -> bytes:
    entries = (f"{name if name.isidentifier() else string_text(name)}: {string_text(checks[name])}" for name in checks)
    return _POLICY.format(base=string_text(base), checks=", ".join(entries)).encode(errors="backslashreplace")


def usual_base(git: Git) -> str:
    """A remote's branch comes first, since the agent can commit to a local one and so empty the diff."""
    remote = git.text("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD", ok=(0, 1, 128))
    names = filter(None, (remote, "origin/main", "origin/master", "main", "master"))
    return next((name for name in names if git.commit_id(name)), None) or git.text("branch", "--show-current") or "main"


def with_lines(content: bytes, lines: tuple[str, ...]) -> bytes:
    present = [line.split() for line in content.decode("utf-8-sig", "replace").splitlines()]
    return _appended(content, "".join(f"{line}\n" for line in lines if line.split() not in present).encode())


def with_instructions(content: bytes) -> bytes:
    block = BEGIN + _INSTRUCTIONS + END
    before, begins, rest = content.partition(BEGIN)
    _, ends, after = rest.partition(END)
    if not begins and END not in content:
        return _appended(content, b"\n" * bool(content.strip()) + block + b"\n")
    if not ends or (content.count(BEGIN), content.count(END)) != (1, 1):
        raise InputInvalid(f"it must have one `{BEGIN.decode()}`, and its end after it", AGENTS)
    return before + _like(content, block) + after


def _appended(content: bytes, addition: bytes) -> bytes:
    is_unfinished = addition and content and not content.endswith(b"\n")
    return content + _like(content, b"\n" * bool(is_unfinished) + addition)


def _like(content: bytes, addition: bytes) -> bytes:
    return addition.replace(b"\n", b"\r\n") if b"\r\n" in content else addition
