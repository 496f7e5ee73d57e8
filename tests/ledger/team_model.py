"""What `ci` should say of a branch, worked out from commits and from what people did. It uses none of the engine."""

import json
from dataclasses import dataclass, field
from functools import cached_property

PLANS, CHECKED = ".policy/plans/", "src/cart.py"


@dataclass(eq=False)
class Commit:
    id: str
    parents: list
    author: str
    files: dict

    @cached_property
    def history(self):
        return frozenset([self]).union(*(parent.history for parent in self.parents))

    @cached_property
    def touched(self):
        """The paths that its author wrote. Of a merge, those that git could not have merged so by itself."""
        if len(self.parents) < 2:
            return set(difference(self.parents[0].files if self.parents else {}, self.files))
        files, conflicts = merged(*self.parents)
        return conflicts | set(difference(files, self.files))


def difference(old, new):
    return {path: (old.get(path), new.get(path)) for path in sorted(old | new) if old.get(path) != new.get(path)}


def merge_base(one, other):
    return max(one.history & other.history, key=lambda commit: len(commit.history))


def merged(ours, theirs):
    """Give the files and the conflicts. Each file is one line, so two different edits of it always conflict."""
    files, conflicts = dict(ours.files), set()
    for path, (before, after) in difference(merge_base(ours, theirs).files, theirs.files).items():
        if files.get(path) in (before, after):
            files[path] = after
        else:
            conflicts.add(path)
    return {path: text for path, text in files.items() if text is not None}, conflicts


class Change:
    """What the commit `head` proposes to `main`."""

    def __init__(self, head, main):
        self.head, self.main, self.base = head, main, merge_base(head, main)
        self.edits = difference(self.base.files, head.files)
        self.authors = {each.author for each in head.history - main.history if len(each.parents) < 2 or each.touched}
        self.plans = [path for path in self.edits if path.startswith(PLANS) and path in head.files]
        self.is_shared = any(path.endswith(("Makefile", ".lock")) for path in self.edits)
        self.passes = "ok" in head.files.get(CHECKED, "")

    def part(self, file):
        return self.edits if file is None else {file: self.edits.get(file)}

    @property
    def strays(self):
        """The paths that its plan does not own."""
        if not self.plans:
            return []
        owned = json.loads(self.head.files[self.plans[0]])["owns"]
        return [path for path in self.edits if path not in owned and not path.startswith(PLANS)]


@dataclass(eq=False)
class Word:
    """An approval or a waiver of `change`, or of its `file`. `revocations` are the ids of those that name it."""

    id: str
    kind: str
    person: str
    is_signed: bool
    branch: str
    change: Change
    file: str | None
    revocations: set = field(default_factory=set)

    def objections(self, change, published):
        """Say why it does not count for `change`, when the remote holds the records with the ids `published`."""
        part = self.change.part(self.file)
        landed = change.main.history - self.change.main.history
        reasons = {
            "unsynced": self.id not in published,
            "unsigned": not self.is_signed,
            "revoked": self.revocations & published,
            "edited": part != change.part(self.file),
            "overtaken": any(commit.touched & set(part) for commit in landed),
            # An author may agree to a plan. Squashing their commits away does not make their word another's.
            "own": self.kind != "plan" and self.person in change.authors | self.change.authors,
        }
        return {reason for reason, holds in reasons.items() if holds}


def findings(change, words, published):
    """Give the codes of what should close the gate. With none it should be open."""

    def of(kind, *files):
        return [word.objections(change, published) for word in words if word.kind == kind and word.file in files]

    agreed = [each for each in of("plan", *change.plans[:1]) if not each & {"unsynced", "unsigned", "overtaken"}]
    # Revoking a plan's approval frees its name for another plan.
    agreed = [each for each in agreed if not each >= {"revoked", "edited"}]
    codes = {
        "check-failed": not change.passes,
        "bad-plan": len(change.plans) > 1,
        "human-review": change.is_shared and all(of("approval", None)),
        # The finding points at the plan, so that is the file which a waiver names.
        "not-in-plan": change.strays and all(of("waiver", None, *change.plans[:1])),
        "human-plan-changed": agreed and all(agreed),
    }
    return {code for code, holds in codes.items() if holds}
