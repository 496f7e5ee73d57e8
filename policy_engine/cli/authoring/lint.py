"""`policy-engine lint`: exit 1 on an error or, with `--strict`, on a warning."""

import argparse

from ...api.discovery import require_directory
from ...authoring.lint import lint_policy
from ...authoring.lint.manual import entries
from ...model.diagnostics import Diagnostic, suggest, wrong_call
from ...model.wording import counted
from ...reports.json import inert_json
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_policy_paths(parser)
    add = parser.add_argument
    add("--format", choices=("text", "json", "sarif", "github"), default="text")
    add("--strict", action="store_true", help="exit 1 on a warning too")
    add("--root", metavar="DIR", help="a project in which each glob must match a file")
    add("--explain", metavar="CODE", help="say what a check looks for, with examples")


def run(arguments: argparse.Namespace) -> int:
    if (code := arguments.explain) is not None:
        if code not in entries():
            raise wrong_call("usage", f"there is no check `{code}`", suggest(code, entries()))
        print(f"{code}\n\n{entries()[code]}")
        return 0
    require_directory(arguments.root or ".")
    options.load_parser_from_cache()
    policies = options.policies_in(arguments.paths or ([arguments.root] if arguments.root else []))
    diagnostics = list(dict.fromkeys(each for policy in policies for each in lint_policy(policy, arguments.root)))
    print(_render(diagnostics, arguments.format))
    return int(any(arguments.strict or each.severity == "error" for each in diagnostics))


def _render(diagnostics: list[Diagnostic], format: str) -> str:
    errors = sum(each.severity == "error" for each in diagnostics)
    summary = f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}."
    if format == "text":
        return "\n\n".join([*map(str, diagnostics), summary])
    if format == "json":
        return inert_json([each.to_dict() for each in diagnostics])
    from ...reports.alerts import alert as alerts
    from ...reports.alerts import annotations
    from ...reports.alerts import sarif_log as sarif

    placed = alerts.alerts_of(diagnostics)
    return sarif.render(placed, "lint") if format == "sarif" else f"{annotations.render(placed)}\n{summary}".lstrip()
