"""Tells a changed file's kind by its path."""

import re
from collections.abc import Callable
from functools import cache

from ...project.paths import glob_matchers

_WAY_UP = re.compile(r"^(\.\./)+")


def among(globs: list[str]) -> Callable[[str], bool]:
    """A file outside the project's root, such as `../lib/test_a.py`, is taken as if the way up were not there."""
    matchers = glob_matchers(*globs)
    return cache(lambda path: any(matches(_WAY_UP.sub("", path)) for matches in matchers))
