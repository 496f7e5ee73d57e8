"""Makes a search whose results a command would change, as in `grep -rl old . | xargs sed -i ...`.

Nobody has allowed the command yet. So only these programs are started, with no shell, and only with options that are
known to do no more than print some paths. They look only inside the project, since a hook runs outside the agent's
sandbox, and its answer would tell what a file elsewhere holds.
"""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence

from .options import arguments_of
from .words import MOST_EXPANSIONS, Found, Unknown

_MOST_SECONDS = 5
_GREP = "-l -i -w -v -F --files-with-matches --files-without-match --ignore-case --fixed-strings --null"
# For each program: its switches, and its options that take a value.
_OPTIONS = {
    "grep": (f"{_GREP} -L -r -E -P -I -n -s -x -Z -z --recursive", "-e --include --exclude --exclude-dir"),
    "rg": (f"{_GREP} -P -S -n -u -0 --files --hidden --no-ignore", "-e -g -t -T --glob --type"),
    "git grep": (f"{_GREP} -L -E -P -I -n -z --name-only --untracked", "-e"),
    "git ls-files": ("-z -c -o --cached --others --exclude-standard", ""),
    "ls": ("-1 -a -A -d -r -t", ""),
    "sort": ("-n -r -u -z", ""),
    "uniq": ("", ""),
    **dict.fromkeys(("head", "tail"), ("-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", "-n")),
}
_FIND = (
    r"-(?:[PE]|i?name|i?path|i?wholename|i?regex|regextype|type|m(?:ax|in)depth|depth|xdev|prune|not|and|or|[ao]"
    r"|empty|size|perm|newer|[acm](?:time|min)|print0?|\d+[a-zA-Z]?)"
)
# A repository could name a program to watch its files, or to fetch with.
_GIT = ["git", "-c", "core.fsmonitor=", "-c", "core.quotePath=false"]
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}


def with_results(words: Sequence[str], root: str) -> Iterator[str]:
    """Replace each search with the paths that it prints, or with its guess if it cannot be made."""
    for word in words:
        if not isinstance(word, Found):
            yield word
        elif (paths := _paths(word, root)) is None or len(paths) > MOST_EXPANSIONS:
            yield from with_results(word.guess, root)
        else:
            yield from paths


def _paths(found: Found, root: str) -> list[str] | None:
    if (output := _output(found, root)) is None:
        return None
    return list(filter(None, os.fsdecode(output).split("\0" if b"\0" in output else "\n")))


def _output(found: Found, root: str) -> bytes | None:
    words: list[str] = []
    for word in found.words:
        given = _paths(word, root) if isinstance(word, Found) else None if isinstance(word, Unknown) else [word]
        if not given:
            return None if given is None else b""
        words += given
    stdin = b"" if found.stdin is None else _output(found.stdin, root)
    places = _searched(words, is_filter=found.stdin is not None)
    if found.folder is None or stdin is None or places is None:
        return None
    top = os.path.realpath(root)
    if any(
        os.path.commonpath([top, os.path.realpath(os.path.join(found.folder, each))]) != top for each in [".", *places]
    ):
        return None
    if words[0] == "git" and not _git_stays_inside(places, found.folder, root):
        return None
    return _run(words, found.folder, stdin)


def _git_stays_inside(places: list[str], folder: str, root: str) -> bool:
    """`:/a` and `HEAD:a` start at the repository's top, and a `.git` on the way can stand for any folder."""
    if any(":" in each and not each.startswith((":!", ":^", ":(exclude)")) for each in places):
        return False
    asked = ["git", "rev-parse", "--is-inside-work-tree", "--show-toplevel", "--absolute-git-dir"]
    here, own = (_run(asked, each) or b"" for each in (folder, root))
    return here.startswith(b"true") and here == own


def _run(words: list[str], folder: str, stdin: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(
            [*_GIT, *words[1:]] if words[0] == "git" else words,
            cwd=folder,
            env=os.environ | _ENVIRONMENT | {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))},
            input=stdin or None,
            stdin=None if stdin else subprocess.DEVNULL,
            capture_output=True,
            timeout=_MOST_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return None if done.stderr and not done.stdout else done.stdout


def _searched(words: list[str], *, is_filter: bool) -> list[str] | None:
    """Give the words that may name where it looks, or None unless it only lists paths."""
    if words[0] == "find":
        return words[1:] if all(re.fullmatch(_FIND, word) for word in words if word[:1] == "-") else None
    name = " ".join(words[: 1 + (words[0] == "git")])
    switches, valued = _OPTIONS[name]
    given = arguments_of(words[1 + (words[0] == "git") :], valued)
    if not given.options.keys() <= {*switches.split(), *valued.split()}:
        return None
    has_pattern = name.endswith(("grep", "rg")) and not given.has("-e --files")
    places = given.operands[has_pattern:]
    if is_filter:
        # With a file to read, it would print that file's text.
        return None if places or given.has("-r --recursive") else []
    is_listing = given.has("-l -L --files-with-matches --files-without-match --name-only --files")
    return places if is_listing or name.endswith(("ls", "ls-files")) else None
