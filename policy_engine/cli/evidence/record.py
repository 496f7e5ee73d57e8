"""`policy-engine record`: exits as the command did, unless that would read as a pass that is none."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from ... import Ledger
from .. import options

_CANNOT_RUN, _NOT_FOUND = 126, 127


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s NAME [--key FILE] [--root DIR] ([--timeout TIME] -- COMMAND... | --manual TEXT)"
    add = parser.add_argument
    add("check", metavar="NAME", help="the check's name, as the policy knows it")
    add("--timeout", metavar="TIME", help="end the command after this long: seconds, or such as `10m`")
    add("--manual", metavar="TEXT", help="run nothing, and record what was seen by hand")
    options.add_key(parser)
    options.add_root(parser, positional=False)
    parser.parse_args = partial(_parse, parser.parse_args)  # type: ignore[method-assign]


def run(arguments: argparse.Namespace) -> int:
    ledger = Ledger(options.root_of(arguments), key=options.key_of(arguments))
    try:
        record = ledger.record(arguments.check, arguments.command, timeout=arguments.timeout, manual=arguments.manual)
    except OSError as error:
        options.say(f"{error.strerror}. Nothing was recorded.")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
    options.say(f"recorded {record}")
    if record["outcome"] == "tree-changed" and record["tree_after"] != record["tree"]:
        options.say("help: have git ignore what the command writes (see `git status`), and record it again")
    return int(record["exit_code"])


def _parse(parse: Callable[[list[str], Any], Any], words: list[str], given: argparse.Namespace | None) -> Any:
    """Argparse would drop a `--` of the command's own, and take its first word for a forgotten NAME."""
    end = words.index("--") if "--" in words else len(words)
    arguments = parse(words[:end], given)
    arguments.command = words[end + 1 :]
    return arguments
