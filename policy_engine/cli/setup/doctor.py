"""`policy-engine doctor`: exit 1 if something is broken or unsafe."""

import argparse

from ...api.discovery import require_directory
from ...api.setup.doctor import examine
from ...model.wording import counted
from ...reports.json import inert_json
from ...reports.text import Painter
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_root(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    require_directory(arguments.root)
    advice = sorted(examine(arguments.root), key=lambda each: each.severity)
    errors = sum(each.severity == "error" for each in advice)
    if arguments.format == "json":
        print(inert_json([each._asdict() for each in advice]))
    else:
        paint = Painter(options.wants_colour())
        for code, severity, message, fix in advice:
            print(paint(f"{severity}[{code}]:", "failed" if severity == "error" else "warn"), paint(message))
            print(f"  fix: {paint(fix)}\n" if fix else "")
        print(f"{counted(errors, 'error')}, {counted(len(advice) - errors, 'warning')}.")
    return 1 if errors else 0
