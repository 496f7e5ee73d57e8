"""The commits of a change."""

import os
from typing import NamedTuple

from ..model.errors import InputMissing
from .command import Git, quoted


class History(NamedTuple):
    head: str
    merge_base: str
    branch: str | None
    authors: list[str]


def history_of(git: Git, base: str, ledger: str) -> History:
    head = git.commit_id("HEAD")
    if head is None:
        raise InputMissing("the current branch has no commit yet; make one")
    merge_base = _merge_base(git, base, head)
    branch = git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None
    return History(head, merge_base, branch, _authors(git, f"{merge_base}..{head}", ledger))


def _merge_base(git: Git, base: str, head: str) -> str:
    commit = git.commit_id(base)
    if commit is None:
        raise InputMissing(f"the base {quoted(base)} does not name a commit; fetch it, or give another base")
    if merge_base := git.text("merge-base", commit, head, ok=(0, 1)):
        return merge_base
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        raise InputMissing(f"this shallow clone has no merge base with {quoted(base)}; run `git fetch --unshallow`")
    raise InputMissing(f"there is no merge base with {quoted(base)}; give a base that shares history with `HEAD`")


def _authors(git: Git, commits: str, ledger: str) -> list[str]:
    """A reviewer who commits their approval has not become an author of the change."""
    fields = git.run("rev-list", "--encoding=UTF-8", "--format=%x00%H%x00%ae%x00", commits, "--").stdout.split(b"\0")
    emails = dict(zip(fields[1::3], fields[2::3], strict=True))
    if emails and (listed := git.run("rev-list", "--no-merges", "--full-history", commits, "--", ledger).stdout):
        diffs = git.run(
            "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", stdin=listed
        )
        for commit, paths in _paths_by_commit(diffs.stdout).items():
            if paths == [os.fsencode(ledger)]:
                del emails[commit]
    return sorted({email.decode("utf-8", "replace") for email in emails.values()})


def _paths_by_commit(raw: bytes) -> dict[bytes, list[bytes]]:
    """A commit's id is followed by `:modes ids status` and a path for each file."""
    found: dict[bytes, list[bytes]] = {}
    fields, commit = iter(raw.split(b"\0")[:-1]), b""
    for field in fields:
        if field.startswith(b":"):
            found[commit].append(next(fields))
        else:
            found[commit := field] = []
    return found
