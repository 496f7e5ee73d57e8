"""What several commands take from the command line in the same way."""

import argparse
import os
import sys
from typing import TYPE_CHECKING, Any, TextIO

from .. import Policy, PolicyError, load, printable

if TYPE_CHECKING:
    from .. import Key, Ledger


def add_root(parser: argparse.ArgumentParser, *, positional: bool = True) -> None:
    """Every command takes `--root DIR`. Where no other word could be mistaken for it, `DIR` alone will do."""
    if positional:
        parser.add_argument("dir", nargs="?", metavar="DIR", help="the project root (default: .)")
    help = "the same as DIR" if positional else "the project root (default: .)"
    parser.add_argument("--root", metavar="DIR", help=help)


def add_policy_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", metavar="FILE|pack:NAME", help="default: DIR/.policy/main.policy or main.policy.yaml")
    add("--policy-ref", metavar="REV", help="take the policy and the trust file from this git revision")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="text as typed, anything else as JSON")


def add_project_options(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    add_policy_options(parser)
    add = parser.add_argument
    add("--input", action="append", default=[], metavar="NAME=FILE", help="read an input from this file instead")
    add("--now", metavar="TIME", help="an RFC 3339 time to use instead of the clock")


def add_gate_options(parser: argparse.ArgumentParser) -> None:
    add_project_options(parser)
    add_gate(parser)
    add_attested(parser)


def add_gate(parser: argparse.ArgumentParser, help: str = "default: `merge`, or the only gate") -> None:
    parser.add_argument("--gate", action="append", default=[], metavar="NAME", help=help)


def add_attested(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--attested", action="append", default=[], metavar="NAME", help="vouch for this evidence")


def add_policy_paths(parser: argparse.ArgumentParser) -> None:
    help = "a file, a directory or pack:NAME (default: this project's)"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=help)


def add_key(parser: argparse.ArgumentParser) -> None:
    help = "sign with this OpenSSH Ed25519 key (default: the key's text in $POLICY_ENGINE_KEY, if any)"
    parser.add_argument("--key", metavar="FILE", help=help)


def root_of(arguments: argparse.Namespace) -> str:
    return given_root(arguments) or "."


def given_root(arguments: argparse.Namespace) -> str | None:
    given = [each for each in (getattr(arguments, "dir", None), arguments.root) if each is not None]
    if len(given) > 1 or "" in given:
        raise PolicyError.wrong_call("usage", "name the project root once, as `DIR` or with `--root`")
    return given[0] if given else None


def policy_of(arguments: argparse.Namespace, *, cache: bool = True) -> Policy:
    root, source = root_of(arguments), arguments.policy
    # `--policy` is a path from the working directory, and `load` takes one from the root.
    if source and root != "." and not (source.startswith("pack:") or os.path.isabs(source)):
        source = os.path.relpath(source, root)
    return load(source, root=root, ref=arguments.policy_ref, cache=cache)


def params_of(arguments: argparse.Namespace, policy: Policy) -> dict[str, Any]:
    return policy.parse_params(pairs(arguments.param, "--param", "VALUE"))


def setting_of(arguments: argparse.Namespace, policy: Policy) -> dict[str, Any]:
    """The options of `add_project_options`, as keywords for a Policy's methods."""
    setting = {"params": params_of(arguments, policy), "now": arguments.now}
    if arguments.input:
        from pathlib import Path

        setting["inputs"] = {name: Path(file) for name, file in pairs(arguments.input, "--input", "FILE").items()}
    return setting


def gate_of(arguments: argparse.Namespace) -> str | None:
    """Keeping the last of several would let a caller believe that all were checked."""
    if len(arguments.gate) > 1:
        raise PolicyError.wrong_call("usage", "`--gate` is given more than once", "run the command once for each")
    return arguments.gate[0] if arguments.gate else None


def key_of(arguments: argparse.Namespace) -> "Key":
    from .. import Key

    return Key(arguments.key, passphrase=_ask_passphrase)


def ledger_of(arguments: argparse.Namespace) -> "Ledger":
    """For a command with `add_policy_options`, in a project that need not have a policy."""
    from .. import Ledger

    policy = policy_of(arguments) if arguments.policy or arguments.policy_ref or arguments.param else None
    key = key_of(arguments) if "key" in arguments else None
    return Ledger(root_of(arguments), key=key, policy=policy, params=params_of(arguments, policy) if policy else None)


def pairs(words: list[str], flag: str, noun: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise PolicyError.wrong_call("usage", f"`{flag} {word}` has no `=`", f"write `{flag} {word}={noun}`")
        if name in found:
            raise PolicyError.wrong_call("usage", f"`{flag} {name}` is given twice")
        found[name] = value
    return found


def wants_colour() -> bool:
    return is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def say(text: str) -> None:
    """Tell the user. A reader that has gone away, such as `head`, must not change the exit code."""
    try:
        print(printable(text), file=sys.stderr, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def _ask_passphrase(source: str) -> str | None:
    from getpass import getpass

    try:
        return getpass(printable(f"Passphrase for {source}: ")) if os.isatty(0) else None
    except EOFError:
        return ""
