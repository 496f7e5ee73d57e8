"""`policy-engine mcp`."""

import argparse
import os
from functools import partial

from ... import PolicyError
from ...integrations.extras import require_extra
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_root(parser)
    options.add_policy_options(parser)
    parser.add_argument("--allow-advance", action="store_true", help="let the agent take its own steps of a machine")


def run(arguments: argparse.Namespace) -> int:
    require_extra("mcp", "mcp")
    if not os.path.isdir(root := options.root_of(arguments)):
        raise PolicyError.wrong_call("usage", f"the project root `{root}` is not a directory")
    from ...integrations.mcp.server import serve
    from ...integrations.mcp.tools import Tools

    params = options.pairs(arguments.param, "--param", "VALUE")
    serve(Tools(partial(options.policy_of, arguments), arguments.policy or root, params, arguments.allow_advance))
    return 0
