"""What the tools that read policy files share."""

import os
from collections.abc import Sequence

from ...compiler.cache import is_cache_inside, parser_table_file
from ...syntax.parser import load_parser
from ..arguments import Root

Paths = Root | Sequence[Root]


def listed(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(each) for each in paths]


def load_cached_parser() -> None:
    """Have Lark's tables read from the cache. Only a tool that gives no verdict may trust it."""
    load_parser(None if is_cache_inside(".") else parser_table_file())
