"""What several commands take from the command line in the same way."""

import argparse
import os
import sys
from typing import Any, TextIO

from ..api.arguments import choose_gate
from ..api.discovery import policy_files_below, policy_of
from ..api.policy import Policy
from ..compiler.cache import is_cache_inside, parser_table_file
from ..model.diagnostics import wrong_call
from ..model.errors import EvaluationError
from ..runtime.evaluation.given import find_param
from ..runtime.evaluation.state import Evaluation
from ..runtime.functions import NotGiven, parse_json
from ..runtime.plan import Plan


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", nargs="?", default=".", metavar="DIR", help="the project root (default: .)")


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
    add_gate_choice(parser)


def add_gate_choice(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gate", action="append", default=[], metavar="NAME", help="may be left out if the policy has only one")
    add("--attested", action="append", default=[], metavar="NAME", help="vouch for this evidence")


def evaluation_of(arguments: argparse.Namespace, policy: Policy) -> tuple[Evaluation, str]:
    """What the options of `add_gate_options` ask to have judged, with the gate's name."""
    plan = policy._plan
    gate = choose_gate(plan, only(arguments.gate, "--gate"))
    params, inputs = params_of(arguments, plan), inputs_of(arguments)
    return policy._evaluation(gate.params, arguments.root, params, inputs, arguments.attested, arguments.now), gate.name


def add_policy_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a directory or pack:NAME (default: this project's)"
    )


def load_parser_from_cache() -> None:
    """Only for the commands that give no verdict, since `--no-cache` and `--policy-ref` promise to trust no cache."""
    from ..syntax.parser import load_parser

    load_parser(None if is_cache_inside(".") else parser_table_file())


def policies_in(paths: list[str]) -> list[str]:
    """Each file or pack as named. In a directory, a main policy stands for all the files beside and below it."""
    policies = []
    for path in paths or [policy_of(".")]:
        if not os.path.isdir(path):
            policies.append(path)
        elif os.path.isdir(os.path.join(path, ".policy")):
            policies.append(policy_of(path))
        else:
            files = policy_files_below(path)
            mains = [file for file in files if os.path.basename(file).startswith("main.policy")]
            homes = tuple(os.path.join(os.path.dirname(os.path.abspath(main)), "") for main in mains)
            policies += [file for file in files if file in mains or not os.path.abspath(file).startswith(homes)]
    return policies


def params_of(arguments: argparse.Namespace, plan: Plan) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for name, text in pairs(arguments.param, "--param", "VALUE").items():
        type = find_param(plan, name).type
        try:
            as_typed = type.present.kind in ("str", "choice") or (
                type.present.kind in ("time", "duration") and text[:1] != '"'
            )
            params[name] = text if as_typed else parse_json(text, NotGiven)
        except EvaluationError as error:
            raise wrong_call(
                "bad-param", f"the param `{name}`: {error}", f"its type is `{type}`, so write it as JSON"
            ) from None
    return params


def inputs_of(arguments: argparse.Namespace) -> dict[str, Any]:
    if not arguments.input:
        return {}
    from pathlib import Path

    return {name: Path(file) for name, file in pairs(arguments.input, "--input", "FILE").items()}


def only(values: list[str], flag: str) -> str | None:
    """Keeping the last of several would let a caller believe that all were checked."""
    if len(values) > 1:
        raise wrong_call("usage", f"`{flag}` is given more than once", "run the command once for each")
    return values[0] if values else None


def wants_colour() -> bool:
    return is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def pairs(words: list[str], flag: str, noun: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise wrong_call("usage", f"`{flag} {word}` has no `=`", f"write `{flag} {word}={noun}`")
        if name in found:
            raise wrong_call("usage", f"`{flag} {name}` is given twice")
        found[name] = value
    return found
