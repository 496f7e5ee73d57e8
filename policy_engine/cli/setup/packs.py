"""`policy-engine packs`: what each pack offers."""

import argparse
import json
from typing import Any

from ... import load
from ...api.arguments import describe_gates
from ...system.installation import PACK, pack_names


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every pack")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    names = [name.removeprefix(PACK) for name in arguments.names] or pack_names()
    packs = [{"name": name, "gates": describe_gates(load(f"pack:{name}")._plan)} for name in names]
    print(json.dumps(packs, indent=2) if arguments.format == "json" else "\n\n".join(map(_text, packs)))
    return 0


def _text(pack: dict[str, Any]) -> str:
    lines = [f"pack:{pack['name']}"]
    for gate in pack["gates"]:
        lines.append(f"  {gate['name']} (accepts {gate['accepts']})  {gate['title'] or ''}".rstrip())
        for param in gate["params"]:
            lines.append(f"      --param {param['name']}={param['type']}{'' if param['required'] else '  (optional)'}")
    return "\n".join(lines)
