"""`policy-engine lsp`."""

import argparse

from ...integrations.extras import require_extra


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the only transport; some editors pass this")


def run(arguments: argparse.Namespace) -> int:
    require_extra("pygls", "lsp")
    from ...integrations.lsp.server import SERVER

    SERVER.start_io()
    return 0
