"""A throwaway copy of a repository's index, from which everything that could hide an edit is cleared."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from ..model.diagnostics import warn
from ..model.errors import EvaluationError
from ..system.background import in_background
from ..system.scratch import scratch_folder
from .command import Git, quoted
from .large import stored_binaries
from .repository import Repository

GITLINK = b"160000"

_SETTINGS = (
    ("core.fsync", "none"),
    ("core.looseCompression", "0"),
    ("core.safecrlf", "false"),
    ("core.sparseCheckout", "false"),
    ("core.splitIndex", "false"),  # A new shared index would be written into the repository.
    ("index.skipHash", "true"),
    ("index.sparse", "false"),
    ("pack.compression", "0"),
)
# These lose nothing of a file. Their own set-up writes them into the repository's configuration.
_STOCK_FILTER = (
    r'"?(?P<program>[\w/.+-]*git-(?:lfs|crypt))"? (?:clean(?: --)? %f|filter-process(?: --skip)?'
    r"|clean(?: --key-name=[\w-]+)?)"
)
# `ls-files -z -v --stage --debug` gives each entry as `TAG MODE ID STAGE\tPATH\0` and then lines of cached stat data.
# A tag is `H` for an ordinary entry, `S` for skip-worktree, and in lower case for assume-unchanged.
_ENTRY = rb"\n(\w) (\d+) (\w+) \d\t([^\0]*)\0"
_FLAGGED_OR_GITLINK = rb"\n[^ ](?:(?<=[hSs])|(?= 160000 )) [^\0]*\0"
_BACKDATED = rb"\0  ctime: ([^:]*+):([^\n]*+)\n  mtime: (?!\1:)"
_MAY_BE_LARGE = rb"\0  ctime: ([^:]*+):([^\n]*+)\n(?:[^\n]*+\n){3}  size: \d{8}"


class Entry(NamedTuple):
    mode: bytes
    id: bytes
    path: bytes


@contextmanager
def private_index(repository: Repository) -> Iterator[Git]:
    """Give a git that may write: its index and its new objects are in a temporary folder."""
    with scratch_git(repository) as git:
        _copy_index(repository.index_file, _index_file(git))
        with in_background(lambda: repository.git.run("ls-files", "-z", "--others", "--exclude-standard")) as others:
            settings = settings_of(repository.git)
            filters, values = _untrusted_filters(settings), {key: value for _, key, value in settings}
            git = git.configured(*_turned_off(filters))
            listing = _listing(git)
            _uncover(git, listing, filters, is_sparse="core.sparsecheckout" in values and _is_sparse(repository.git))
            paths = others().stdout.split(b"\0")[:-1]
        if values.get("core.filemode", "true") == "true":
            paths += [entry.path for entry in _written_since(git, listing, _MAY_BE_LARGE)]
            set_entries(git, large := [Entry(*each) for each in stored_binaries(git, paths, repository.object_format)])
            _flag(git, "--assume-unchanged", large)
        yield git


@contextmanager
def scratch_git(repository: Repository) -> Iterator[Git]:
    """Give a git with an empty index, whose new objects are thrown away with it."""
    try:
        with scratch_folder(outside=repository.top) as folder:
            os.mkdir(objects := os.path.join(folder, "objects"))
            alternate = '"' + repository.objects.replace("\\", "\\\\").replace('"', '\\"') + '"'
            variables = {
                "GIT_INDEX_FILE": os.path.join(folder, "index"),
                "GIT_OBJECT_DIRECTORY": objects,
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": alternate,
            }
            yield Git(repository.top, _SETTINGS, tuple(variables.items()))
    except OSError as error:
        raise EvaluationError(f"cannot read the work tree: {quoted(str(error))}") from None


def set_entries(git: Git, entries: Iterable[Entry]) -> None:
    """Put entries in the index without flags or stat data, so that git has to read their files. Mode 0 removes one."""
    if lines := b"".join(b"%s %s\t%s\0" % entry for entry in entries):
        git.run("update-index", "-z", "--index-info", stdin=lines)


def list_entries(git: Git) -> list[Entry]:
    rows = re.findall(rb"(\d+) (\w+) \d\t([^\0]*)\0", git.run("ls-files", "-z", "--stage").stdout)
    return [Entry(*row) for row in rows]


def _index_file(git: Git) -> str:
    return dict(git.variables)["GIT_INDEX_FILE"]


def _copy_index(source: str, target: str) -> None:
    """The copy keeps its mtime. Git rereads the files that are as new as the index, to see an edit in that second."""
    with suppress(FileNotFoundError), open(source, "rb") as original, open(target, "wb") as copy:
        status = os.fstat(original.fileno())
        copy.write(original.read())
        copy.flush()
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def settings_of(git: Git) -> list[tuple[str, str, str]]:
    """List the configuration as (scope, key, value)."""
    fields = git.text("config", "-z", "--list", "--show-scope").split("\0")
    return [(scope, *pair.partition("\n")[::2]) for scope, pair in zip(fields[:-1:2], fields[1::2], strict=True)]


def _is_sparse(git: Git) -> bool:
    return git.text("config", "--type=bool", "core.sparseCheckout") == "true"


def _untrusted_filters(settings: list[tuple[str, str, str]]) -> set[str]:
    """Name the filters that have a command which only the repository's own configuration vouches for."""
    vouched = {(key, value) for scope, key, value in settings if scope not in ("local", "worktree")}
    own = {(key, value) for _, key, value in settings} - vouched
    commands = {each for each in own | vouched if re.fullmatch(r"(?s)filter\..*\.(clean|process)", each[0])}
    untrusted = [key for key, value in commands & own if not _is_stock(value)]
    # Git LFS passes each file through the programs that these name.
    if any(key.startswith("lfs.extension.") for key, _ in own):
        untrusted += [key for key, value in commands if "lfs" in value]
    return {key.removeprefix("filter.").rpartition(".")[0] for key in untrusted}


def _is_stock(command: str) -> bool:
    """Say whether this starts the Git LFS or the git-crypt that is on the path."""
    import shutil

    if not (stock := re.fullmatch(_STOCK_FILTER, command)):
        return False
    program, name = stock["program"], os.path.basename(stock["program"])
    installed = shutil.which(name)
    return name in ("git-lfs", "git-crypt") and program in (name, installed, installed and os.path.realpath(installed))


def _turned_off(filters: set[str]) -> list[tuple[str, str]]:
    return [(f"filter.{name}.{key}", "") for name in sorted(filters) for key in ("clean", "process", "required")]


def _uncover(git: Git, listing: bytes, filters: set[str], *, is_sparse: bool) -> None:
    """Make git read every file that its index cannot vouch for."""
    top = os.path.join(os.fsencode(git.folder), b"")
    # A path can imitate an entry, so each match is read again from the true start of its entry.
    unusual = [_entry_before(listing, match.end() - 1) for match in re.finditer(_FLAGGED_OR_GITLINK, listing)]
    doubtful = [entry for tag, entry in unusual if tag in b"hSs"]
    # Git compares ctimes by whole seconds, so it may miss a `cp -p`, which keeps an old mtime.
    doubtful += _written_since(git, listing, _BACKDATED) + _filtered(git, filters)
    set_entries(git, doubtful)

    # Left to itself, git would run `git status` in each submodule, under the submodule's own configuration.
    gitlinks = [entry for _, entry in unusual if entry.mode == GITLINK and _is_real_folder(top + entry.path)]
    set_entries(git, gitlinks)
    _flag(git, "--assume-unchanged", gitlinks)

    if is_sparse:
        absent = [entry for tag, entry in unusual if tag in b"Ss" and not os.path.lexists(top + entry.path)]
        _flag(git, "--skip-worktree", _outside_sparse_checkout(git, absent))


def _listing(git: Git) -> bytes:
    # Through a pipe, these megabytes would wake the reader for every few lines.
    with open(_index_file(git) + "-listing", "w+b") as spool:
        git.run("ls-files", "-z", "-v", "--stage", "--debug", to=spool)
        spool.seek(0)
        return b"\n" + spool.read()


def _entry_before(listing: bytes, path_end: int) -> tuple[bytes, Entry]:
    """Read the tag and entry whose path ends at an offset."""
    previous_end = max(listing.rfind(b"\0", 0, path_end), 0)
    match = re.compile(_ENTRY).search(listing, previous_end, path_end + 1)
    if match is None:
        raise EvaluationError("cannot understand the output of `git ls-files`")
    return match[1], Entry(match[2], match[3], match[4])


def _written_since(git: Git, listing: bytes, pattern: bytes) -> list[Entry]:
    """Of the entries whose stat data match, find those whose files have another ctime."""
    top, changed = os.path.join(os.fsencode(git.folder), b""), []
    for match in re.finditer(pattern, listing):
        tag, entry = _entry_before(listing, match.start())
        try:
            ctime = os.lstat(top + entry.path).st_ctime_ns
        except OSError:
            continue  # Git sees this for itself.
        if tag == b"H" and ctime != int(match[1]) * 10**9 + int(match[2]):
            changed.append(entry)
    return changed


def _filtered(git: Git, filters: set[str]) -> list[Entry]:
    """Find the entries whose ids one of these filters may have made."""
    if not filters:
        return []
    entries = list_entries(git)
    paths = b"".join(entry.path + b"\0" for entry in entries)
    names = git.run("check-attr", "-z", "--stdin", "filter", stdin=paths).stdout.split(b"\0")[2::3]
    for name in sorted(filters.intersection(map(os.fsdecode, names))):
        _warn_once(git.folder, name)
    return [entry for entry, name in zip(entries, names, strict=True) if os.fsdecode(name) in filters]


@cache
def _warn_once(top: str, name: str) -> None:
    cure = "to trust it, copy its commands to your global git configuration"
    warn(f"the git filter {quoted(name)} is not run, so its files may show as modified; {cure}")


def _outside_sparse_checkout(git: Git, absent: list[Entry]) -> list[Entry]:
    """Tell files that the sparse patterns leave out from deleted ones: a sparse `git add` drops only the latter."""
    if not absent:
        return []
    trial = git._replace(variables=(*git.variables, ("GIT_INDEX_FILE", _index_file(git) + "-trial")))
    _copy_index(_index_file(git), _index_file(trial))
    trial.configured(("core.sparseCheckout", "true")).run("add", "--update")
    kept = set(trial.run("ls-files", "-z").stdout.split(b"\0"))
    return [entry for entry in absent if entry.path in kept]


def _flag(git: Git, flag: str, entries: list[Entry]) -> None:
    if entries:
        git.run("update-index", flag, "-z", "--stdin", stdin=b"".join(entry.path + b"\0" for entry in entries))


def _is_real_folder(location: bytes) -> bool:
    return os.path.isdir(location) and os.path.realpath(location) == os.path.normpath(location)
