"""From a file, a pack, a revision or a text to a Policy."""

import os
from typing import Any, Literal

from ..compiler.cache import CacheEntry, is_cache_inside
from ..model.diagnostics import wrong_call
from ..project.registry import Registry
from ..system.collector import collector_paused
from ..system.installation import PACK
from .arguments import Root
from .discovery import policy_of, require_directory
from .policy import Policy
from .program import Program, Recipe


def load(
    source: Root | None = None,
    *,
    registry: Registry | None = None,
    cache: bool = True,
    root: Root | None = None,
    ref: str | None = None,
) -> Policy:
    """Compile a policy file, a pack named `pack:NAME`, or by default the main policy of `root`. Raises PolicyError.

    A relative path is taken from `root`. With `ref`, the policy and the trust file come from that git revision. The
    compiled plan is kept in the user's cache folder, unless `cache` is false or there is a `registry` or a `ref`.
    """
    return Policy(program_of(source, root, ref, registry, cache))


@collector_paused()
def program_of(
    source: Root | None, root: Root | None, ref: str | None, registry: Registry | None, cache: bool
) -> Program:
    folder, name = os.fspath(root or "."), None if source is None else os.fspath(source)
    if name and folder != "." and not name.startswith(PACK):
        name = os.path.normpath(os.path.join(folder, name))
    if ref is not None:
        return _at_revision(name, folder, ref, registry)
    recipe = Recipe(policy_of(folder) if name is None else name, None, folder, None, registry, os.getcwd())
    is_cached = cache and registry is None and not ((root is not None or name is None) and is_cache_inside(folder))
    entry = CacheEntry(recipe.name, folder) if is_cached else None
    if entry is not None and (plan := entry.read()) is not None:
        return Program(plan, recipe)
    analysis = recipe.analysis()
    plan = analysis.plan()
    if entry is not None:
        entry.write(plan, analysis.sources, analysis.plugins)
    return Program(plan, recipe)


def _at_revision(name: str | None, root: str, ref: str, registry: Registry | None) -> Program:
    from ..compiler.pipeline import analyse_file
    from ..compiler.sources.files import Sources
    from ..compiler.sources.revision import Revision

    require_directory(root)
    revision = Revision(root, ref)
    name = policy_of(root, revision.has, f" in `{ref}`") if name is None else name
    plan = analyse_file(name, registry, sources=Sources(revision, root=root)).plan()
    return Program(plan, Recipe(name, None, root, revision.commit, registry, os.getcwd()))


def loads(text: str, *, format: Literal["policy", "yaml"] = "policy", registry: Registry | None = None) -> Policy:
    """Compile a policy's text. Its imports are relative to the working directory. Raises PolicyError."""
    if not isinstance(text, str):
        raise wrong_call("usage", "`loads` takes a policy's text", "`load` takes a path")
    if format not in ("policy", "yaml"):
        raise wrong_call("usage", f"unknown format `{format}`", "the formats are `policy` and `yaml`")
    recipe = Recipe(format, text, ".", None, registry, os.getcwd())
    with collector_paused():
        return Policy(Program(recipe.analysis().plan(), recipe))


def describe_packs(*names: str, root: Root = ".") -> list[dict[str, Any]]:
    """Give the `name` and the `gates` of these packs, or of all that the project can use. An added one has a `pin`."""
    from ..compiler.sources.packs import Packs

    require_directory(os.fspath(root))
    packs = Packs(os.fspath(root))
    return [
        {"name": name, "gates": load(PACK + name, root=root).describe_gates()}
        | ({"pin": packs.pins[name]._asdict()} if name in packs.pins else {})
        for name in [name.removeprefix(PACK) for name in names] or packs.names()
    ]
