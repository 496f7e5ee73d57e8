"""Finds a project's policy and loads it, as every command and integration does."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..compiler.cache import is_cache_inside
from ..model.diagnostics import wrong_call
from ..system.installation import MAIN_POLICIES
from .policy import Policy, load

if TYPE_CHECKING:
    from ..compiler.pipeline import Analysis

POLICY_SUFFIXES = (".policy", ".policy.yaml", ".policy.yml")


def load_for(root: str, given: str | None = None, ref: str | None = None, *, cache: bool = True) -> Policy:
    """`given` is the value of `--policy`, and `ref` that of `--policy-ref`."""
    if ref is not None:
        return Policy(analyse_for(root, given, ref).plan())
    return load(policy_of(root, given), cache=cache and not is_cache_inside(root))


def analyse_for(root: str, given: str | None = None, ref: str | None = None, *, query: str | None = None) -> "Analysis":
    from ..compiler.pipeline import analyse_file
    from ..compiler.sources.files import Sources
    from ..compiler.sources.revision import Revision

    if ref is None:
        return analyse_file(policy_of(root, given), query=query)
    require_directory(root)
    revision = Revision(root, ref)
    return analyse_file(policy_of(root, given, revision.has, f" in `{ref}`"), query=query, sources=Sources(revision))


def policy_of(
    root: str, given: str | None = None, exists: Callable[[str], bool] = os.path.lexists, where: str = ""
) -> str:
    if given is not None:
        return given
    require_directory(root)
    usual = [os.path.normpath(os.path.join(root, ".policy", name)) for name in MAIN_POLICIES]
    found = [path for path in usual if exists(path)]
    if len(found) > 1:
        message = f"both `{found[0]}` and `{found[1]}` exist{where}"
        raise wrong_call("usage", message, "remove one, or choose with `--policy`")
    if not found:
        help = "write one with `policy-engine init`, or name a file or pack with `--policy`"
        raise wrong_call("usage", f"there is no policy at `{usual[0]}`{where}", help)
    return found[0]


def policy_files_below(folder: str) -> list[str]:
    """Hidden folders are left out, except `.policy`."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name == ".policy" or not name.startswith((".", "node_modules")))
        files += [
            os.path.normpath(os.path.join(parent, name)) for name in sorted(names) if name.endswith(POLICY_SUFFIXES)
        ]
    if not files:
        raise wrong_call("usage", f"there is no policy file in `{folder}`")
    return files


def require_directory(root: str) -> None:
    if not os.path.isdir(root):
        help = "name a policy with `--policy`" if root.endswith(POLICY_SUFFIXES) else None
        raise wrong_call("usage", f"the project root `{root}` is not a directory", help)
