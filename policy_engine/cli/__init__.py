"""The `policy-engine` command. Each subcommand is a module with `configure(parser)` and `run(arguments)`."""

import atexit
import errno
import gc
import io
import os
import sys

TYPE_CHECKING = False  # other imports wait until `script` has stopped the collector
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Sequence

# For each folder: its heading in the help, and its commands.
GROUPS = {
    "judging": (
        "Judge a project",
        {
            "status": "say where the work stands, and the one command to run next",
            "run": "run the checks that the gate wants, record them, and judge the project",
            "check": "judge a project against a gate of its policy, and run nothing",
            "ci": "run and judge the commit at HEAD, by the policy of its base",
            "backtest": "judge past commits by today's policy, and show what would have closed",
            "explain": "show why a gate is closed or provisional, and what would open it",
            "query": "print the value of an expression over a policy's inputs, as JSON",
        },
    ),
    "setup": (
        "Set up",
        {
            "init": "set a repository up with a policy on a pack",
            "doctor": "say what in the set-up is missing or unsafe",
            "keygen": "make a signing key, and add its signer to the trust file",
            "packs": "list packs with their gates and params, or add, update or remove one",
        },
    ),
    "evidence": (
        "Write and show evidence",
        {
            "record": "run a command, and append its result to the ledger",
            "approve": "approve the change, or one file of it",
            "waive": "waive a finding, for this change",
            "revoke": "withdraw an approval, a waiver or a run",
            "sync": "unite the ledger with a remote's",
            "advance": "take a step of a machine, and append it to the ledger",
            "log": "show the ledger's records",
            "seal": "sign an open verdict as a statement about the tree and the policy",
            "verify": "check a seal against the trust file and the present tree",
        },
    ),
    "authoring": (
        "Write policies",
        {
            "lint": "report the errors and likely mistakes in policy files",
            "fmt": "give policy files the one canonical layout",
            "test": "run the `test` blocks of policy files",
            "diff": "say for each gate whether a change of policy makes it stricter or weaker",
            "graph": "draw the dependency graph, a machine or a lineage",
        },
    ),
    "serving": (
        "Serve an agent or an editor",
        {
            "hook": "answer a coding agent's hook event, read from standard input",
            "mcp": "serve the policy to an agent over the Model Context Protocol",
            "lsp": "serve an editor over the Language Server Protocol",
        },
    ),
}
FOLDERS = {name: folder for folder, (_, commands) in GROUPS.items() for name in commands}
WRONG_CALL = 2
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EBADF)
# With Python's own threshold, a tenth of a compilation goes on searching objects that are all in use.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def script() -> None:
    """Run as a whole process. In the short commands, collecting cycles only costs time."""
    if sys.argv[1:2] in (["check"], ["hook"], ["lint"], ["fmt"]):
        gc.disable()
    else:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        # The exit code still gives a verdict. A hook's answer would be lost, and the host would go ahead.
        if sys.argv[1:2] == ["hook"]:
            print("policy-engine: standard output is closed, so the hook cannot answer", file=sys.stderr)
            sys.exit(WRONG_CALL)
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    import argparse

    vars(argparse)["_"] = str  # there are no translations, and looking for them takes 1 ms
    arguments = argparse.Namespace()
    # Work that was registered earlier, as by a tool that measures coverage, would come after this and be lost.
    if not atexit._ncallbacks():  # noqa: SLF001
        atexit.register(_leave, arguments)
    arguments.exit_code = main(None, arguments)
    sys.exit(arguments.exit_code)


def _leave(arguments: "Namespace") -> None:
    """End the process, after all other work at exit, without freeing each module and all that `arguments` holds."""
    if "exit_code" in arguments:
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:
                stream.flush()
        os._exit(arguments.exit_code)


def main(argv: "Sequence[str] | None" = None, arguments: "Namespace | None" = None) -> int:
    """Run a command, and give its exit code. Its options are put into `arguments`."""
    import warnings

    from .. import PolicyError, PolicyWarning, printable

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        with warnings.catch_warnings(action="always", category=PolicyWarning):
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            status = _run(words, arguments)
        if not sys.stdout.closed:
            sys.stdout.flush()
        return status
    except PolicyError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        # A host would go ahead on any other code.
        return WRONG_CALL if words[:1] == ["hook"] else 130
    except Exception as error:
        # Exit 1 would read as a verdict, and a traceback helps no user.
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            print(printable(f"policy-engine: cannot write: {error.strerror}"), file=sys.stderr)
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            print(printable(f"policy-engine: internal error: {type(error).__name__}: {error}"), file=sys.stderr)
    return WRONG_CALL


def _run(words: list[str], arguments: "Namespace | None") -> int:
    import argparse
    from functools import partial
    from importlib import import_module

    from .. import PolicyError

    if not words or words[0].startswith("-"):
        parser = _overview()
        parser.parse_args(words)
        parser.print_help(sys.stderr)
        return WRONG_CALL
    name = words[0]
    if name not in FOLDERS:
        raise PolicyError.unknown("command", name, FOLDERS, "usage")
    command = import_module(f"{__name__}.{FOLDERS[name]}.{name}")
    # Adding an argument asks for the terminal's width, which takes 2 ms of imports. Only showing help needs it.
    unsized = partial(argparse.HelpFormatter, width=80)
    parser = argparse.ArgumentParser(
        f"policy-engine {name}", description=GROUPS[FOLDERS[name]][1][name], formatter_class=unsized, allow_abbrev=False
    )
    command.configure(parser)
    parser.formatter_class = argparse.HelpFormatter
    status: int = command.run(parser.parse_args(words[1:], arguments))
    return status


def _overview() -> "ArgumentParser":
    import argparse

    from .. import __version__

    groups = (
        "\n".join([f"{heading}:", *(f"  {name:<9}{summary}" for name, summary in commands.items())])
        for heading, commands in GROUPS.values()
    )
    parser = argparse.ArgumentParser(
        "policy-engine",
        usage="%(prog)s COMMAND [--help] ...",
        description="\n\n".join(["Policy as code with graded verdicts.", *groups]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"policy-engine {__version__}")
    return parser


def _show_warning(message: Warning | str, *_: object) -> None:
    from .options import say

    say(f"warning: {message}")
