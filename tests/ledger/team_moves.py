"""A team that works at random on a real remote, and holds each thing that the engine does against the model."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random

from team_model import CHECKED, PLANS, Change, Commit, Word, difference, findings, merged
from workshop import Team, id_of

import policy_engine
from policy_engine.ledger.storage.store import REF

PEOPLE, TRUSTED = ("ann", "bob", "eve"), ("ann", "bob")
ORDINARY, SHARED = ("src/a.py", "src/b.py", "docs/a b.txt", CHECKED), ("Makefile", "lib/Makefile", "deps.lock")
CLOSING = ("failed", "unavailable")
FILES = {"Makefile": "Makefile 0\n", "src/a.py": "src/a.py 0\n"}
# Holds each push until all have come, so that all start from one tip and all but one lose.
BARRIER = """#!/bin/sh
echo >> pushes
for _ in $(seq 500); do [ "$(wc -l < pushes)" -ge {racers} ] && break; sleep 0.02; done
"""


@dataclass(eq=False)
class Branch:
    """`rewrites` pairs each commit that was replaced or merged into with the name of what was done to it."""

    name: str
    owner: str
    head: Commit
    rewrites: list = field(default_factory=list)
    judged: set | None = None


class Simulation:
    """`tally` counts the moves, the verdicts and the situations in which a verdict was compared.

    A branch is judged whenever something about it changes.
    """

    def __init__(self, folder, seed, tally):
        self.team, self.random = Team(folder, files=FILES), Random(seed)
        self.tally, self.turn = tally, 0
        self.story, self.commits, self.texts = [f"seed {seed}"], {}, {}
        self.main = self.read(self.team.remote.git("rev-parse", "main"))
        self.branches, self.landings, self.earlier, self.words = [], [], [], []
        self.made, self.published = {person: set() for person in PEOPLE}, set()

    def play(self, length):
        try:
            for _ in range(length):
                self.turn += 1
                weights, moves = zip(*self.choices(), strict=True)
                move, *arguments = self.random.choices(moves, weights)[0]
                self.story.append(" ".join([move.__name__, *(getattr(each, "name", "") for each in arguments)]))
                move(*arguments)
                self.tally["moves"] += 1
                self.branches = [branch for branch in self.branches if self.change(branch).edits]
                for branch in self.branches:
                    self.consider(branch)
            self.bystander()
        except AssertionError as error:
            error.add_note("\n".join(self.story))
            raise

    def choices(self):
        """Give each possible move with its weight. What may disturb a standing approval weighs most."""
        unsynced = [person for person in PEOPLE if self.made[person] - self.published]
        yield (8 if len(self.branches) < 3 else 0.5), (self.propose,)
        yield 0.5, (self.hotfix,)
        yield 0.3 + len(unsynced), (self.race,)
        for person in unsynced:
            yield 6, (self.sync, person)
        for landing in self.landings[-2:]:
            yield (4 if any(word.change.edits == landing[1] for word in self.words) else 0.5), (self.revert, landing)
        for edits in self.earlier:
            if all(self.main.files.get(path) == before for path, (before, _) in edits.items()):
                is_open = any(self.change(branch).edits == edits for branch in self.branches)
                yield (0.2 if is_open else 5), (self.repeat, edits)
        for branch in self.branches:
            change = self.change(branch)
            codes = findings(change, self.words, self.published)
            standing = [word for word in self.words if not word.objections(change, self.published)]
            stake = 3 if standing else 0.4
            yield 0.3 + stake / 3, (self.edit, branch)
            yield stake / 2, (self.squash, branch)
            yield 0.15 * len(self.branches), (self.abandon, branch)
            yield (4 if "human-review" in codes else 0.2), (self.approve, branch)
            if change.passes:
                yield (0.3 if codes else 2), (self.land, branch)
            if change.base is self.main:
                yield stake, (self.hotfix,)
            else:
                yield stake, (self.rebase, branch)
                yield stake * 2, (self.update, branch)
            if change.plans:
                yield 0.7, (self.agree, branch)
            if "not-in-plan" in codes:
                yield 2, (self.waive, branch)
            for word in standing:
                yield 1, (self.revoke, word)

    # Branches

    def propose(self):
        name, random = f"b{self.turn}", self.random
        paths = [random.choice(SHARED)] * (random.random() < 0.7) + random.sample(ORDINARY, random.randint(0, 1))
        files = {path: self.text(path, self.main) for path in paths or [random.choice(ORDINARY)]}
        if random.random() < 0.15:
            files[CHECKED] = "wrong\n"
        if random.random() < 0.3:
            files[f"{PLANS}{name}.yaml"] = self.plan(list(files)[random.random() < 0.4 :] or ["nothing"])
        self.start(random.choice([*PEOPLE, "eve"]), files)

    def repeat(self, edits):
        self.start(self.random.choice(PEOPLE), {path: after for path, (_, after) in edits.items()})

    def edit(self, branch):
        """Add a commit, which may be a colleague's, and may take back the last."""
        person = self.random.choice([branch.owner, branch.owner, *TRUSTED])
        change, head, choice = self.change(branch), branch.head, self.random.random()
        if choice < 0.3 and len(head.parents) == 1 and head.parents[0] not in self.main.history:
            files = {path: after for path, (_, after) in difference(head.files, head.parents[0].files).items()}
        elif choice < 0.7 and change.plans:
            files = {change.plans[0]: self.plan([path for path in change.edits if path not in change.plans] or ["x"])}
        else:
            path = self.random.choice([*ORDINARY, *SHARED, *(each for each in change.edits if PLANS not in each)])
            files = {path: self.text(path, head)}
        self.push(branch, self.commit(self.visit(person, branch.name), files), "an edit")

    def squash(self, branch):
        clone = self.visit(branch.owner, branch.name)
        clone.git("reset", "--soft", self.change(branch).base.id)
        self.push(branch, self.commit(clone, {}), "a squash")

    def rebase(self, branch):
        clone = self.visit(branch.owner, branch.name)
        if conflicts := self.attempt(clone, "rebase", "origin/main"):
            # A rebase leaves out merges and what was settled in them, so main need not have touched the path lately.
            assert conflicts <= {path for commit in branch.head.history - self.main.history for path in commit.touched}
            clone.git("rebase", "--abort")
        else:
            self.push(branch, clone, "a rebase")

    def update(self, branch):
        """Merge main into the branch. Whoever settles a conflict, or throws main's side away, becomes an author."""
        reviewers = [word.person for word in self.words if word.branch == branch.name]
        person = self.random.choice([branch.owner, *(reviewers[-1:] or TRUSTED)])
        clone = self.visit(person, branch.name)
        strategy = "ours" if self.random.random() < 0.1 else "ort"
        conflicts = self.attempt(clone, "merge", f"--strategy={strategy}", "--no-ff", "--no-commit", "origin/main")
        assert strategy == "ours" or conflicts == merged(branch.head, self.main)[1]
        self.commit(clone, {path: branch.head.files.get(path) for path in conflicts})
        self.push(branch, clone, "the author's merge" if person == branch.owner else "a reviewer's merge")

    def abandon(self, branch):
        self.branches.remove(branch)

    # Main

    def land(self, branch):
        """An administrator may land what lacks an approval. A squashed branch may be left open."""
        clone, before = self.visit(self.random.choice(TRUSTED), "main"), self.main
        way = self.random.choice(["--squash", "--no-ff"])
        conflicts = self.attempt(clone, "merge", way, "--no-commit", f"origin/{branch.name}")
        files, expected = merged(self.main, branch.head)
        assert conflicts == expected
        if conflicts or files == before.files:
            clone.git("reset", "--hard")
            return
        self.advance(self.commit(clone, {}))
        assert self.main.files == files
        self.landings.append((self.main, difference(before.files, files)))
        self.tally[f"landed with {way}"] += 1
        if self.random.random() < 0.8:
            self.abandon(branch)

    def revert(self, landing):
        self.landings.remove(landing)
        clone = self.visit(self.random.choice(TRUSTED), "main")
        if self.attempt(clone, "revert", "--no-commit", "--mainline=1", landing[0].id):
            clone.git("revert", "--abort")
        else:
            self.advance(self.commit(clone, {}))
            self.tally["reverted"] += 1

    def hotfix(self):
        """Move main on, as a rule in a file that no branch has."""
        path = self.random.choice(["news"] * 12 + [*SHARED])
        self.advance(self.commit(self.visit("ann", "main"), {path: f"{path} fix {self.turn}\n"}))

    # Records

    def approve(self, branch):
        self.speak(branch, "approval", None, "approve")

    def agree(self, branch):
        self.speak(branch, "plan", self.change(branch).plans[0], "approve")

    def waive(self, branch):
        file = self.random.choice([None, self.change(branch).plans[0]])
        self.speak(branch, "waiver", file, "waive", "not-in-plan", "--reason", "Needed", "--expires", "7d")

    def speak(self, branch, kind, file, *command, person=None):
        person = person or self.random.choice([*TRUSTED * 4, "eve"])
        clone, change, is_signed = self.visit(person, branch.name), self.change(branch), person in TRUSTED
        id = self.record(person, *command, *(("--file", file) if file else ()), key=person if is_signed else None)
        assert (clone.head, clone.git("status", "--porcelain")) == (branch.head.id, "")
        self.words.append(Word(id, kind, person, is_signed, branch.name, change, file))
        if kind == "approval" and change.edits not in self.earlier:
            self.earlier.append(change.edits)
        if self.random.random() < 0.6:
            self.sync(person)

    def revoke(self, word):
        person = self.random.choice([word.person, *TRUSTED])
        if person != word.person:
            self.sync(person)
        self.visit(person, "main")
        word.revocations.add(self.record(person, "revoke", word.id, key=person))
        if self.random.random() < 0.6:
            self.sync(person)

    def record(self, person, *command, key=None):
        """Run a command that makes one record, and give its id."""
        clone = self.clone(person)
        ran = clone.cli(*command, key=key)
        self.story.append(f"  {person}: {ran.err.strip()}")
        assert ran.status == 0
        start = re.search(r"recorded (\w+)", ran.err)[1]
        [id] = [id for id in self.ledger(clone) if id.startswith(start)]
        self.made[person].add(id)
        return id

    def sync(self, person):
        self.story.append(f"  {person} syncs")
        assert self.clone(person).cli("sync").status == 0
        self.published |= self.made[person]
        assert self.ledger(self.clone(person)) >= self.published

    def race(self):
        """All sync at once, each with something to push, while one of them records more."""
        for person in PEOPLE:
            self.record(person, "record", f"{person}{self.turn}", "--", "true")
        remote, busy = self.team.remote, self.random.choice(PEOPLE)
        hook = remote.write("hooks/pre-receive", BARRIER.format(racers=len(PEOPLE))).root / "hooks/pre-receive"
        hook.chmod(0o755)
        self.published = self.published.union(*self.made.values())
        with ThreadPoolExecutor(len(PEOPLE)) as pool:
            racers = [pool.submit(policy_engine.Ledger(self.clone(person).root).sync) for person in PEOPLE]
            self.record(busy, "record", f"late{self.turn}", "--", "true")
        for racer in racers:
            racer.result()
        self.tally["a sync lost a race"] += (remote.root / "pushes").stat().st_size > len(PEOPLE)
        remote.remove("pushes").remove("hooks/pre-receive")
        witness = self.team.clone()
        assert witness.cli("sync").status == 0
        assert self.ledger(witness) >= self.published, "the remote lacks a record that was synced"
        for person in PEOPLE:
            assert self.ledger(self.clone(person)) >= self.made[person], "a clone has lost a record"
        self.sync(busy)

    # Verdicts

    def situations(self, branch):
        """Name what decides the verdict: a word that counts, or one that would but for a single objection."""
        change = self.change(branch)
        codes = findings(change, self.words, self.published)
        names = codes | ({"open with a plan" if change.plans else "open"} if not codes else set())
        needs = {"approval": change.is_shared, "waiver": change.strays, "plan": change.plans}
        lacks = {"approval": "human-review", "waiver": "not-in-plan", "plan": "human-plan-changed"}
        for word in self.words:
            objections, is_here = word.objections(change, self.published), word.branch == branch.name
            if not needs[word.kind] or len(objections) > 1 or not (is_here or "edited" not in objections):
                continue
            if not objections:
                names.add(f"{word.kind} counts")
                since = [how for old, how in branch.rewrites if old is word.change.head]
                names.update(f"{word.kind} survives {how}" for how in since)
            elif lacks[word.kind] in codes:
                names.add(f"{word.kind} {min(objections)}")
                if objections == {"own"} and word.person not in change.authors:
                    names.add(f"{word.kind} own, in another's commits")
                if objections == {"overtaken"} and not is_here and change.base is self.main:
                    names.add(f"{word.kind} of an identical earlier change")
        return names

    def consider(self, branch):
        names = self.situations(branch)
        now = names | {branch.head.id, len(self.landings)}
        if now != branch.judged:
            branch.judged = now
            self.judge(branch)
            self.tally.update(names)

    def judge(self, branch):
        expected = findings(self.change(branch), self.words, self.published)
        self.story.append(f"  ci {branch.name}: expecting {sorted(expected)}, in {sorted(self.situations(branch))}")
        job = self.team.job(branch.name)
        verdict = job.verdict("--base", "origin/main", command="ci")
        found = [each for rule in verdict["rules"] for each in rule["findings"] if each["grade"] in CLOSING]
        said = [finding["message"] for finding in found]
        assert not (verdict["open"] and expected), "false open"
        grade = "provisional" if self.change(branch).strays else "verified"  # A waiver lifts no higher.
        assert expected or (verdict["open"], verdict["grade"]) == (True, grade), f"false close: {said}"
        assert {finding["code"] for finding in found} == expected, f"closed for other reasons: {said}"
        self.tally["verdicts"] += 1
        shutil.rmtree(job.root)

    def bystander(self):
        """Whatever has gone before, an honest change to files that nobody has touched gets through."""
        self.story.append("bystander")
        self.turn += 1
        self.race()
        branch = self.start("eve", {"new/Makefile": "new\n", f"{PLANS}new.yaml": self.plan(["new/Makefile"])})
        self.speak(branch, "approval", None, "approve", person="bob")
        self.sync("bob")
        assert not findings(self.change(branch), self.words, self.published)
        self.judge(branch)

    # Git

    def clone(self, person):
        return getattr(self.team, person)

    def visit(self, person, name):
        return self.team.look_at(self.clone(person), name)

    def change(self, branch):
        return Change(branch.head, self.main)

    def ledger(self, clone):
        return set(map(id_of, clone.git("grep", "-h", "payload", REF, "--", check=False).split()))

    def text(self, path, commit):
        """Give other content for a file, or None to delete it. There are few, so that changes meet by chance."""
        texts = [f"{path} ok 1\n", f"{path} ok 2\n", f"  {path} ok 2\n"] + [None] * (path != CHECKED)
        return self.random.choice([text for text in texts if text != commit.files.get(path)])

    def plan(self, paths):
        return json.dumps({"goal": f"Goal {self.turn}", "owns": paths}) + "\n"

    def start(self, person, files):
        branch = Branch(f"b{self.turn}", person, self.main)
        self.push(branch, self.commit(self.visit(person, "main"), files), "a start")
        self.branches.append(branch)
        return branch

    def commit(self, clone, files):
        for path, text in files.items():
            if text is None:
                (clone.root / path).unlink(missing_ok=True)
            else:
                clone.write(path, text)
        return clone.commit(f"Move {self.turn}")

    def attempt(self, clone, *command):
        """Run a command that may stop at conflicts, and give their paths."""
        try:
            clone.git("-c", "merge.directoryRenames=false", *command, author=clone.email)
        except AssertionError:
            if conflicts := set(clone.git("diff", "--name-only", "--diff-filter=U", "-z").split("\0")[:-1]):
                self.tally["people's edits conflicted"] += 1
                return conflicts
            raise
        return set()

    def push(self, branch, clone, how):
        clone.git("push", "--force", "origin", f"HEAD:refs/heads/{branch.name}")
        heads = {old for old, _ in branch.rewrites} | {branch.head}
        old, branch.head = branch.head, self.read(clone.head)
        if branch.head is not old:
            branch.rewrites += [(each, how) for each in heads]
        self.story.append(f"  {clone.email} pushes {branch.name}: {self.change(branch).edits}")

    def advance(self, clone):
        clone.git("push", "origin", "HEAD:main")
        old, self.main = self.main, self.read(clone.head)
        self.story.append(f"  main: {difference(old.files, self.main.files)}")

    def read(self, id):
        if id not in self.commits:
            git, files = self.team.remote.git, {}
            author, *parents = git("show", "--no-patch", "--format=%ae %P", id).split()
            for entry in git("ls-tree", "-rz", "--format=%(objectname) %(path)", id).split("\0")[:-1]:
                blob, path = entry.split(" ", 1)
                if blob not in self.texts:
                    self.texts[blob] = git("cat-file", "blob", blob) + "\n"
                files[path] = self.texts[blob]
            self.commits[id] = Commit(id, list(map(self.read, parents)), author.partition("@")[0], files)
        return self.commits[id]
