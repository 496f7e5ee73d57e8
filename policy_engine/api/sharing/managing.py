"""`packs add`, `update` and `remove`. A pack is fetched and compiled before anything is written."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...authoring.diff import compare
from ...authoring.diff.effects import REVIEW
from ...compiler.pipeline import Analysis, analyse_file
from ...compiler.sources.files import Sources
from ...compiler.sources.packs import Packs, other_owner
from ...compiler.sources.pins import PACK_NAME, SUMS, Pin, digest_of, sums_of
from ...model.diagnostics import Diagnostic, PolicyError, warn, wrong_call
from ...model.errors import InputMissing
from ...model.wording import printable, printable_json, quoted
from ...project.files import Project
from ...project.registry import Registry
from ...system import storage
from ...system.installation import COPIES, PACK, PINS
from ..arguments import Root, require_format
from ..authoring.comparing import Differences
from ..discovery import has_policy, policy_of
from ..evidence.projects import explained, project_at, some_text
from .copies import GIT_SETTINGS, ignored_files, replace_copy
from .origins import Origin, fetch, origin_of

VERBS = ("add", "update", "remove")
Copy = Mapping[str, bytes]


class PackChange(NamedTuple):
    """What was done to a pack. `old` and `new` are its pins, each with `source`, `ref`, `commit` and `digest`.

    After an update, `differences` is what `diff` says of the project's gates if it uses the pack, and of the pack's
    own if it does not, or if one of those needs review. It is None if the old copy was broken.
    """

    name: str
    old: Pin | None
    new: Pin | None
    differences: Differences | None = None

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json"))
        name, old, new = PACK + self.name, self.old, self.new
        if format == "json":
            differences = None if self.differences is None else json.loads(self.differences.render("json"))
            pins = {"old": old and old._asdict(), "new": new and new._asdict()}
            return printable_json({"name": self.name, **pins, "differences": differences})
        if new is None:
            return f"removed {name}"
        if old is None:
            use = f'Use it with `import "{name}" as {self.name.replace("-", "_")}`, or `init --pack {self.name}`.'
            added = f"added {name} at {_version(new)}, from {new.source}"
            return "\n".join([printable(added), f"Read {COPIES}/{self.name}/, and commit it with {PINS}.", use])
        if self.differences is None:
            return f"copied {name} again, at {_version(new)}. The old copy was broken, so it cannot be compared."
        if old == new:
            return f"{name} is up to date, at {_version(new)}"
        heading = f"updated {name} from {_version(old)} to {_version(new)}"
        return "\n".join(filter(None, [heading, self.differences.render(colour=colour)]))

    def __str__(self) -> str:
        return self.render()


def add_pack(
    name: str, source: Root, *, ref: str | None = None, root: Root = ".", registry: Registry | None = None
) -> PackChange:
    """Copy a pack from a git URL or a folder into the project, and pin it. None of its content runs."""
    name = _usable(name)
    with _changing(root) as (project, pins):
        if name in pins:
            help = f"run `policy-engine packs update {name}`, or remove it first"
            raise wrong_call("usage", f"`{PACK}{name}` is added already", help)
        if project.kind(f"{COPIES}/{name}") != "missing":
            raise wrong_call("usage", f"`{COPIES}/{name}` exists, and is not pinned", "move it away")
        origin = origin_of(some_text(source, "the source"), ".", project.root)
        files, pin = _fetched(project, name, origin, ref)
        _compiled(PACK + name, project, registry, {name: files})
        _install(project, name, files, pins | {name: pin})
    if origin.secrets:
        warn("the credentials in the URL were not stored; `packs update` will ask git's credential helper")
    return PackChange(name, None, pin)


def update_pack(name: str, *, ref: str | None = None, root: Root = ".", registry: Registry | None = None) -> PackChange:
    """Copy a pack again from its source, at `ref` or else the ref that it was added with, and say what that changes."""
    with _changing(root) as (project, pins):
        old = pins[name := _pinned(name, pins)]
        origin = origin_of(old.source, project.root, project.root)
        files, new = _fetched(project, name, origin, old.ref if ref is None else ref)
        differences = _differences(project, name, files, registry)
        if new != old or differences is None:
            _install(project, name, files, pins | {name: new})
    return PackChange(name, old, new, differences)


def remove_pack(name: str, *, root: Root = ".") -> PackChange:
    """Delete a pack's copy and its pin. A policy that still imports it is then broken."""
    with _changing(root) as (project, pins):
        old = pins.pop(name := _pinned(name, pins))
        replace_copy(project, name, None, pins)
        for user in _users(project, pins):
            if any(each.code == "unknown-pack" and f"`{name}`" in each.message for each in _faults(user, project)):
                warn(f"`{user}` still uses `{PACK}{name}`, and is broken until it no longer does")
    return PackChange(name, old, None)


@contextmanager
def _changing(root: Root) -> Iterator[tuple[Project, dict[str, Pin]]]:
    with explained("packs"):
        try:
            project = project_at(root)
        except InputMissing:
            project = Project(root)
        with storage.locked(project.root, PINS):
            packs = Packs(project.root)
            yield project, packs.pins if packs.project == project.root else {}


def _usable(given: str) -> str:
    name = some_text(given, "the name").removeprefix(PACK)
    if not PACK_NAME.fullmatch(name) or name in VERBS:
        # It is not repeated, since it may be a URL that was typed in its place.
        help = "start with a lower-case letter, and go on with those, digits, `-` and `_`: `packs add NAME SOURCE`"
        raise wrong_call("usage", "that cannot be the name of a pack", help)
    if owner := other_owner(name):
        raise wrong_call("usage", f"{owner} has a pack called `{name}`", "choose another name")
    return name


def _pinned(given: str, pins: Mapping[str, Pin]) -> str:
    if (name := some_text(given, "the name").removeprefix(PACK)) in pins:
        return name
    if PACK_NAME.fullmatch(name):
        raise PolicyError.unknown("added pack", name, pins, "unknown-pack")
    raise wrong_call("unknown-pack", "that is not the name of a pack", "`policy-engine packs` lists them")


def _fetched(project: Project, name: str, origin: Origin, ref: str | None) -> tuple[Copy, Pin]:
    files, commit = fetch(origin, None if ref is None else some_text(ref, "the ref"), name, project.root)
    files |= GIT_SETTINGS
    files[SUMS] = sums_of(files)
    return files, Pin(origin.public, ref, commit, digest_of(files))


def _compiled(policy: str, project: Project, registry: Registry | None, trying: dict[str, Copy] | None) -> Analysis:
    return analyse_file(policy, registry, sources=Sources(root=project.root, trying=trying))


def _faults(policy: str, project: Project) -> tuple[Diagnostic, ...]:
    try:
        _compiled(policy, project, None, None)
    except PolicyError as error:
        return error.diagnostics
    return ()


def _users(project: Project, pins: Mapping[str, Pin]) -> list[str]:
    """The policies that may import a pack."""
    own = [os.path.relpath(policy_of(project.root))] if has_policy(project.root) else []
    return [*own, *(PACK + name for name in pins)]


def _differences(project: Project, name: str, files: Copy, registry: Registry | None) -> Differences | None:
    """Raises PolicyError if the new copy does not compile, or breaks a policy that compiles today."""
    new_pack, found = _compiled(PACK + name, project, registry, {name: files}), None
    for policy in (*_users(project, {}), PACK + name):
        old = None
        with suppress(PolicyError):
            old = _compiled(policy, project, registry, None)
        if old is None or not any(file.startswith(f"{PACK}{name}/") for file in old.sources.files):
            continue
        try:
            new = new_pack if policy == PACK + name else _compiled(policy, project, registry, {name: files})
        except PolicyError as error:
            message = f"the new `{PACK}{name}` would break `{policy}`, so nothing was changed"
            refusal = Diagnostic("packs", message, "fit the policy to the new pack first, and then update")
            raise PolicyError([*error.diagnostics, refusal]) from None
        own = compare(old, new)
        found = own if found is None else found + [each._replace(name=f"{each.name} of {policy}") for each in own]
        # A pack's gate can often be decided where the larger one that holds it cannot.
        if not any(each.effect == REVIEW and each.reason for each in found):
            break
    return None if found is None else Differences(found)


def _install(project: Project, name: str, files: Copy, pins: Mapping[str, Pin]) -> None:
    replace_copy(project, name, files, pins)
    if ignored := ignored_files(project, name, files):
        cure = f"git add --force {PINS} {COPIES}/{name}"
        warn(f"git ignores {quoted(ignored[0])}, and a clone without it has a broken policy; run `{cure}`")


def _version(pin: Pin) -> str:
    return pin.commit[:12] if pin.commit else pin.digest[:19]
