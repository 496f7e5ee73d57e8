"""The files that `init` gives a repository. Each function takes what a file holds, and gives what it should."""

import re

from ...ledger.signing.seals import SEALS
from ...ledger.storage.logs import LOGS
from ...model.errors import InputInvalid

POLICY, AGENTS, IGNORE = ".policy/main.policy", "AGENTS.md", ".gitignore"
WORKTREES = "/.claude/worktrees/"  # Claude Code makes them inside the checkout, where they would be part of its change.
IGNORE_LINES = (f"/{LOGS}/", f"/{SEALS}/")
BEGIN, END = b"<!-- policy-engine:begin -->", b"<!-- policy-engine:end -->"

_FOR_A_CHANGE = b"""\
A change is done when `policy-engine run` exits with 0.

1. After your last edit, run `policy-engine run`. It runs the project's checks, and says what to do next.
2. If it asks for a plan, write one as a new file under `.policy/plans/`, and touch only what that owns.
"""
_FOR_A_MACHINE = b"""\
Work in this repository follows a workflow, one state at a time.

1. Before you start, and after each step, run `policy-engine status`. It says what the present state asks of you.
2. Do that, and then run the command that it names. If a step is refused, mend what it lacks and try again.
"""
_BLOCK = b"""
## Policy

`policy-engine init%b` rewrites this block.

%b

Edit nothing else in `.policy/` than these steps ask for. Approvals, waivers and keys are for people: ask the user.
"""
_NAMES_A_PACK = b"`policy-engine init --pack "


def with_lines(content: bytes, lines: tuple[str, ...]) -> bytes:
    present = [line.split() for line in content.decode("utf-8-sig", "replace").splitlines()]
    return _appended(content, "".join(f"{line}\n" for line in lines if line.split() not in present).encode())


def usual_instructions(follows_machine: bool) -> bytes:
    return _FOR_A_MACHINE if follows_machine else _FOR_A_CHANGE


def with_instructions(content: bytes, instructions: bytes, pack: str | None) -> bytes:
    """With no `pack`, a block that was written for one is kept."""
    text = instructions.replace(b"\r\n", b"\n").strip()
    if BEGIN in text or END in text:
        raise InputInvalid(f"the {AGENTS} of `pack:{pack}` must not hold the marks of the block that it goes in")
    block = BEGIN + _BLOCK % (f" --pack {pack}".encode() if pack else b"", text) + END
    # A sentence may speak of the marks, and is the user's.
    before, *rest = re.split(rb"(%b(?=[ \t]*(?:[\r\n]|\Z))|(?<![`\"'])%b(?![`\"']))" % (BEGIN, END), content)
    if not rest:
        return _appended(content, b"\n" * bool(content.strip()) + block + b"\n")
    if rest[::2] != [BEGIN, END]:
        raise InputInvalid(f"it must have one `{BEGIN.decode()}`, and its end after it", AGENTS)
    old, after = rest[1::2]
    return content if pack is None and _NAMES_A_PACK in old else before + _like(content, block) + after


def _appended(content: bytes, addition: bytes) -> bytes:
    is_unfinished = addition and content and not content.endswith(b"\n")
    return content + _like(content, b"\n" * bool(is_unfinished) + addition)


def _like(content: bytes, addition: bytes) -> bytes:
    return addition.replace(b"\n", b"\r\n") if b"\r\n" in content else addition
