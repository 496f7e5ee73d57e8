"""The files that `init` gives a repository. Each function takes what a file holds, and gives what it should."""

import re

from ...ledger.signing.seals import SEALS
from ...ledger.storage.logs import LOGS
from ...model.errors import InputInvalid
from ...syntax.printer import string_text

POLICY, AGENTS = ".policy/main.policy", "AGENTS.md"
IGNORE_LINES = (f"/{LOGS}/", f"/{SEALS}/")
BEGIN, END = b"<!-- policy-engine:begin -->", b"<!-- policy-engine:end -->"


_CHECKS = "let checks: map[str] = {{{}}}"
_POLICY = """\
# `policy-engine packs change` lists the pack's other params. Add your own rules to the gates below.
language 1

# The branch that changes are merged into.
param base: str = {base}

# What every change must pass, such as {{tests: "pytest -q"}}. While this is empty, the gate stays closed.
{checks}

# `no_touch = [...]` names paths that no change may edit. With `plan_required = true`, all but tiny changes need a plan.
import "pack:change" as change with base = base, checks = checks, plan_required = false

gate merge accepts provisional {{
  change.merge
  report tests = change.tests
}}

gate release {{
  change.release
}}

# A hook asks this gate before each of the agent's tool calls.
gate edit accepts provisional {{
  change.edit
}}
"""
_INSTRUCTIONS = b"""
## Policy

`policy-engine init` rewrites this block. A change is done when `policy-engine run` exits with 0.

1. After your last edit, run `policy-engine run`. It runs the project's checks, and says what to do next.
2. If it asks for a plan, write one as a new file under `.policy/plans/`, and touch only what that owns.

Edit nothing else in `.policy/`. Approvals, waivers and keys are for people: ask the user.
"""


def policy_text(base: str, checks: dict[str, str]) -> bytes:
    return _POLICY.format(base=string_text(base), checks=_checks_line(checks)).encode(errors="backslashreplace")


def with_checks(content: bytes, checks: dict[str, str]) -> bytes:
    """Fill in the checks of a policy that `init` wrote with none."""
    line = _checks_line(checks).encode(errors="backslashreplace")
    return re.sub(rb"(?m)^%b(?=\r?$)" % re.escape(_checks_line({}).encode()), lambda _: line, content, count=1)


def _checks_line(checks: dict[str, str]) -> str:
    entries = (f"{name if name.isidentifier() else string_text(name)}: {string_text(checks[name])}" for name in checks)
    return _CHECKS.format(", ".join(entries))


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
