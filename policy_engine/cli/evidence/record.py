"""`policy-engine record`: exits as the command did, unless that would read as a pass that is none."""

import argparse
import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from ...ledger.keys import KEY_VARIABLE
from ...ledger.logs import keep_log
from ...ledger.masking import masked, masked_argv
from ...ledger.records import result_of
from ...ledger.writer import Writer, as_text
from ...model.diagnostics import wrong_call
from ...model.errors import EvaluationError
from ...model.times import to_duration
from ...project.files import Project
from ...readers.git import work_tree_id
from ...system.processes import run_command
from . import signing

_CANNOT_RUN, _NOT_FOUND = 126, 127


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s NAME [--key FILE] [--root DIR] ([--timeout TIME] -- COMMAND... | --manual TEXT)"
    add = parser.add_argument
    add("check", type=signing.some_text, metavar="NAME", help="the check's name, as the policy knows it")
    add("--timeout", type=_seconds, metavar="TIME", help="end the command after this long: seconds, or such as `10m`")
    add("--manual", type=signing.some_text, metavar="TEXT", help="run nothing, and record what was seen by hand")
    signing.add_key_option(parser)
    signing.add_root_option(parser)
    parser.parse_args = partial(_parse, parser.parse_args)  # type: ignore[method-assign]


def _parse(parse: Callable[[list[str], Any], Any], words: list[str]) -> Any:
    """Argparse would drop a `--` of the command's own, and take its first word for a forgotten NAME."""
    end = words.index("--") if "--" in words else len(words)
    return parse(words[:end], argparse.Namespace(command=words[end + 1 :]))


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.command) == (arguments.manual is not None):
        help = "write `record NAME -- COMMAND...`, or `record NAME --manual TEXT`"
        raise wrong_call("usage", "give either a command or `--manual`", help)
    if arguments.manual is not None and arguments.timeout is not None:
        raise wrong_call("usage", "`--timeout` needs a command")
    with signing.explained():
        project = signing.project_at(arguments.root)
        key = signing.key_of(arguments, project)
        trust, writer, tree = signing.trust_for(project, key), Writer(project, key), work_tree_id(project)
        try:
            fields = _run(project, arguments) if arguments.command else _seen_by_hand(arguments.manual)
        except OSError as error:
            program = masked(arguments.command[0])
            hint = "; no shell is used, so give each word as its own argument" if " " in program else ""
            signing.say(f"cannot run `{program}`: {error.strerror}{hint}. Nothing was recorded.")
            return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
        entry = writer.append("run", tree, {"check": arguments.check} | fields)
    outcome, exit_code = result_of(entry.body)
    signing.acknowledge(f"{arguments.check} {signing.ending(outcome, exit_code)}", entry, trust)
    if outcome == "tree-changed":
        signing.say("help: have git ignore what the command writes (see `git status`), and record it again")
    return exit_code


def _seen_by_hand(note: str) -> dict[str, Any]:
    return {"argv": [], "outcome": "manual", "exit_code": 0, "note": masked(note)}


def _run(project: Project, arguments: argparse.Namespace) -> dict[str, Any]:
    # A secret is often mapped from another variable, which holds the same text.
    secret = os.environ.get(KEY_VARIABLE, "").strip()
    environment = {
        name: value for name, value in os.environ.items() if name != KEY_VARIABLE and not (secret and secret in value)
    }
    environment["PWD"] = project.root
    ending = run_command(arguments.command, project.root, environment, arguments.timeout)
    fields: dict[str, Any] = {
        "argv": masked_argv([as_text(word) for word in arguments.command]),
        "outcome": ending.outcome,
        "exit_code": ending.exit_code,
        "seconds": ending.seconds,
    }
    # Neither fault may keep a failure out of the ledger. A run with no tree after it is no pass.
    for name, find in (("tree_after", work_tree_id), ("log_sha256", lambda each: keep_log(each, ending.output))):
        try:
            fields[name] = find(project)
        except (EvaluationError, OSError) as error:
            signing.warn(str(error))
    return fields


def _seconds(word: str) -> float:
    try:
        seconds = to_duration(word).total_seconds() if word[-1:].isalpha() else float(word)
    except (ValueError, EvaluationError):
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError("give a time above zero, such as `90` or `10m`")
    return seconds
