"""`policy-engine mcp`."""

import argparse
from functools import partial

from ...api.discovery import require_directory
from ...integrations.extras import require_extra
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_root(parser)
    options.add_policy_options(parser)
    parser.add_argument("--allow-advance", action="store_true", help="let the agent take its own steps of a machine")


def run(arguments: argparse.Namespace) -> int:
    require_extra("mcp", "mcp")
    require_directory(arguments.root)
    from ...integrations.mcp.server import serve
    from ...integrations.mcp.tools import Tools

    params = partial(options.params_of, arguments)
    serve(Tools(arguments.root, arguments.policy, arguments.policy_ref, params, arguments.allow_advance))
    return 0
