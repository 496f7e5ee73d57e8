"""`policy-engine packs`: what each pack offers."""

import argparse
import json
from typing import Any

from ... import describe_packs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every pack")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    found = describe_packs(*arguments.names)
    print(json.dumps(found, indent=2) if arguments.format == "json" else "\n\n".join(map(_text, found)))
    return 0


def _text(pack: dict[str, Any]) -> str:
    lines = [f"pack:{pack['name']}"]
    for gate in pack["gates"]:
        lines.append(f"  {gate['name']} (accepts {gate['accepts']})  {gate['title'] or ''}".rstrip())
        for param in gate["params"]:
            lines.append(f"      --param {param['name']}={param['type']}{'' if param['required'] else '  (optional)'}")
    return "\n".join(lines)
