"""`policy-engine fmt`: with `--check`, exit 1 if a file would change. Exit 2 if one cannot be read."""

import argparse
import os
import sys

from ...api.discovery import policy_files_below, policy_of
from ...authoring.formatting import format_policy
from ...compiler.sources.files import Sources, location_of
from ...model.diagnostics import PolicyError, wrong_call
from ...model.errors import EvaluationError
from ...model.wording import counted, printable
from ...system import storage
from ...system.installation import PACK
from ...system.reading import read_regular_file
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_policy_paths(parser)
    parser.add_argument("--check", action="store_true", help="change nothing, and list the files that would change")


def run(arguments: argparse.Namespace) -> int:
    options.load_parser_from_cache()
    paths = arguments.paths or [os.path.dirname(policy_of("."))]
    files = dict.fromkeys(file for path in paths for file in _files(path))
    changed = broken = 0
    for file in files:
        try:
            changed += _format(file, arguments.check)
        except (PolicyError, EvaluationError) as error:
            print(error if isinstance(error, PolicyError) else printable(f"error: {error}"), file=sys.stderr)
            broken += 1
    rest = f", {broken} could not be laid out" if broken else ""
    print(f"{changed} of {counted(len(files), 'file')} {'would change' if arguments.check else 'changed'}{rest}.")
    return 2 if broken else 1 if changed and arguments.check else 0


def _files(path: str) -> list[str]:
    if path.startswith(PACK) and "/" not in path:
        Sources().read(path, None)
        return [f"{path}/{os.path.relpath(file, location_of(path))}" for file in policy_files_below(location_of(path))]
    return policy_files_below(path) if os.path.isdir(path) else [path]


def _format(file: str, only_checks: bool) -> bool:
    content = read_regular_file(location_of(file), file)
    if (wanted := format_policy(file, content)) == content:
        return False
    if not only_checks:
        if file.startswith(PACK):
            raise wrong_call("usage", f"`{file}` is part of the installation", "use `--check`, or name a copy")
        with storage.reporting(file):
            storage.replace(os.path.realpath(file), wanted)
    print(printable(f"{'would change' if only_checks else 'changed'} {file}"))
    return True
