"""What the hooks remember of a coding agent's session, from one event to the next."""

import json
import os
import time
from contextlib import suppress
from typing import Any, NamedTuple

from ..compiler.cache import is_cache_inside
from ..git.command import Git
from ..git.listing import is_blob
from ..git.repository import usual_base
from ..git.snapshot import tree_now
from ..model.digests import sha256_of
from ..model.errors import EvaluationError
from ..project.files import Project
from ..system import storage
from ..system.user import cache_folder
from .arguments import Root
from .discovery import POLICY_SUFFIXES

_FORMAT = 1
# How the reflog words a move of a branch that brings other people's work.
_FROM_OTHERS = ("pull", "fetch", "clone")


class Work(NamedTuple):
    """What there is to judge at a stop. Outside a repository nothing is known, and the work is taken to be new."""

    tree: str | None = None
    is_empty: bool = False  # there is no change, and the session has put none into the base
    is_inherited: bool = False  # the tree is as the session found it, or is an older commit that it went to look at
    may_be_in_base: bool = False  # it is done on the base itself, and how the session found that is not known
    changed_policies: tuple[str, ...] = ()  # files that judge the work, though nothing has judged their change
    policy_id: str = ""  # differs for each such change
    left_on: tuple[str, ...] = ()  # other branches, which have commits that the session made here
    moved_base: str | None = None  # the commit that the base has been moved to, other than by a fetch or a pull


class AgentSession:
    """Remembers a coding agent's session from one hook event to the next.

    It is kept in the user's cache folder. Losing it makes a hook ask again, and opens no gate.
    """

    def __init__(self, root: Root, id: str) -> None:
        self._root = os.path.realpath(root)
        self._git = Git(self._root)
        name = sha256_of(ascii((self._root, id)).encode())[:32]
        self._file = os.path.join(cache_folder(), f"{name}.session")

    def begin(self, base: str | None) -> None:
        """Note how the session found the project. One that is resumed keeps its first note."""
        if "start" not in self._read():
            with suppress(EvaluationError):
                base = base or usual_base(self._git)
                start = {"tree": tree_now(self._root), "base": base and self._git.commit_id(base)}
                self._write(start=start | {"moves": len(self._moves()), "time": int(time.time())})

    def work(self, base: str | None) -> Work:
        """Say what work there is to judge when the agent stops. `base` is the policy's, if it has one."""
        git, start = self._git, self._read().get("start", {})
        try:
            tree, branch = tree_now(self._root), base or usual_base(git)
            tip = branch and git.commit_id(branch)
            fork = tip and git.text("merge-base", tip, "HEAD", ok=(0, 1, 128))
            if not branch or not fork:
                return Work(tree, is_inherited=tree == start.get("tree"))
            then = start.get("base") and git.commit_id(start["base"])
            has_moved = then not in (None, tip) and not self._last_move(branch).startswith(_FROM_OTHERS)
            is_empty = not has_moved and tree == git.text("rev-parse", fork + "^{tree}")
            may_be_in_base = not start and git.text("branch", "--show-current") == branch
            trusted = then if has_moved else self._before_last_policy_edit() if may_be_in_base else None
            policies = self._policies_since(trusted or fork)
            moves = [each.split(" ", 2) for each in (self._moves()[: -start["moves"]] if "moves" in start else ())]
            is_inherited = tree == start.get("tree") or self._is_visit(moves, tree, start.get("time", 0))
            unjudged = self._left_on(moves), tip if has_moved else None
            return Work(tree, is_empty, is_inherited, may_be_in_base, *policies, *unjudged)
        except EvaluationError:
            return Work()

    def count(self, subject: str, version: str) -> int | None:
        """Say how many times in a row, with this one, the subject has had this version. None if that cannot be kept."""
        digest = sha256_of(ascii(version).encode())
        counts = self._read().get("counts", {})
        number = counts.get(subject, {}).get(digest, 0) + 1
        return number if self._write(counts=counts | {subject: {digest: number}}) else None

    def _moves(self) -> list[str]:
        """Of this worktree's HEAD, newest first. Other worktrees may have agents of their own."""
        return self._git.text("log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--", ok=(0, 128)).split("\n")

    def _is_visit(self, moves: list[list[str]], tree: str, began: int) -> bool:
        """Whether the session has only checked out a commit that was there before it, as for a review."""
        if not moves or any(each[1] != "checkout:" for each in moves):
            return False
        own_tree, made = self._git.text("log", "-1", "--format=%T %ct").split()
        return tree == own_tree and int(made) < began

    def _left_on(self, moves: list[list[str]]) -> tuple[str, ...]:
        if not (commits := [f"--contains={id}" for id, what, *_ in moves if what.startswith("commit")]):
            return ()
        options = ("--format=%(refname:short)", "--no-merged=HEAD", *commits)
        return tuple(self._git.text("for-each-ref", *options, "refs/heads").split())

    def _last_move(self, branch: str) -> str:
        return self._git.text(
            "log", "--walk-reflogs", "-1", "--format=%gs", "--end-of-options", branch, "--", ok=(0, 128)
        )

    def _before_last_policy_edit(self) -> str | None:
        mains = [f".policy/main{suffix}" for suffix in POLICY_SUFFIXES]
        options = ("-1", "--first-parent", "--diff-filter=MD", "--no-patch", "--format=%P")
        return self._git.text("log", *options, "--", *mains).partition(" ")[0] or None

    def _policies_since(self, commit: str) -> tuple[tuple[str, ...], str]:
        rows = self._git.text("ls-tree", "-r", "-z", commit, "--", ".policy").split("\0")[:-1]
        blobs = {path: head.split()[2] for head, _, path in (row.partition("\t") for row in rows)}
        now = {path: self._content(path) for path in blobs if path.endswith(POLICY_SUFFIXES)}
        changed = {path: content for path, content in now.items() if not is_blob(content, blobs[path])}
        return tuple(changed), sha256_of(ascii(changed).encode())

    def _content(self, path: str) -> bytes:
        with suppress(EvaluationError):
            return Project(self._root).read(path)
        return b""

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError), open(self._file, "rb") as file:
            kept = json.load(file)
            if isinstance(kept, dict) and kept.get("format") == _FORMAT:
                return kept
        return {"format": _FORMAT}

    def _write(self, **facts: Any) -> bool:
        # A file in the project would itself be a change.
        if not os.path.isabs(self._file) or is_cache_inside(self._root):
            return False
        with suppress(OSError):
            os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
            storage.replace(self._file, json.dumps(self._read() | facts).encode(), 0o600)
            return True
        return False
