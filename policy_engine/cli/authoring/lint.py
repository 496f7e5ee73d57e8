"""`policy-engine lint`: exit 1 on an error or, with `--strict`, on a warning."""

import argparse

from ... import lint, lint_help
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_policy_paths(parser)
    add = parser.add_argument
    add("--format", choices=("text", "json", "sarif", "github"), default="text")
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add("--root", metavar="DIR", help="a project in which each glob must match a file")
    add("--explain", metavar="CODE", help="say what a check looks for, with examples")


def run(arguments: argparse.Namespace) -> int:
    if arguments.explain is not None:
        print(f"{arguments.explain}\n\n{lint_help(arguments.explain)}")
        return 0
    diagnostics = lint(arguments.paths, root=arguments.root, cache=True)
    print(diagnostics.render(arguments.format))
    return int(any(arguments.strict or each.severity == "error" for each in diagnostics))
