"""A git project with a policy, trusted keys and a branch to work on; and a team of clones round a bare remote."""

import base64
import hashlib
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from gitproject import AUTHOR, GitProject
from support import run

from policy_engine.git.repository import find_repository
from policy_engine.ledger.signing.envelopes import tree_subject, wrap
from policy_engine.ledger.signing.keys import parse_private_key
from policy_engine.ledger.storage.store import REF, Store

LEDGER = ".policy/ledger.jsonl"
RUNS = """language 1
artifact repo from git("main")
evidence runs from ledger("run") default []
rule tested {
  let run = last(r for r in runs if r.tree == repo.tree)
  require run != null else unavailable "not run"
  require run.exit_code == 0 else "it failed" at run
}
gate merge accepts provisional { tested }
"""
_BUILT = {}  # A workshop is built once, and copied for each later test that asks for the same.


class Clone(GitProject):
    """A checkout in which the engine's commands are run. `keys` is the folder of the private keys."""

    def __init__(self, root, keys, email=AUTHOR, *, init=False):
        super().__init__(root, init=init)
        self.keys, self.email = keys, email
        self.config("user.email", email)

    def commit(self, message="Change", *, author=None):
        return super().commit(message, author=author or self.email)

    def keygen(self, name, role, *more):
        assert self.cli("keygen", name, "--role", role, "--out", self.keys / name, *more).status == 0

    def cli(self, command, *words, key=None):
        return run(command, "--root", self.root, *(("--key", self.keys / key) if key else ()), *words)

    def record(self, *command, name="tests", key=None):
        return self.cli("record", name, "--", *(command or ["true"]), key=key)

    def verdict(self, *words, gate="merge", command="check"):
        ran = self.cli(command, "--gate", gate, "--format", "json", *words)
        assert ran.status in (0, 1), ran.err
        return json.loads(ran.out)

    def grade(self, *words, **options):
        return self.verdict(*words, **options)["grade"]

    def findings(self, *words, **options):
        found = (finding for rule in self.verdict(*words, **options)["rules"] for finding in rule["findings"])
        return [finding for finding in found if finding["code"] != "unattested"]

    def codes(self, *words, **options):
        return {finding["code"] for finding in self.findings(*words, **options)}

    def records(self):
        return json.loads(self.cli("log", "--format", "json").out)["records"]

    @property
    def lines(self):
        return self.cli("log", "--format", "bundle").out.encode().split()

    @property
    def store(self):
        return Store(find_repository(str(self.root)))

    def drop(self, line):
        """Take a record out of the ref, as whoever can push could."""
        index = {"GIT_INDEX_FILE": str(self.root / ".git/dropping")}
        git = find_repository(str(self.root)).git._replace(variables=tuple(index.items()))
        blob = git.run("hash-object", "--stdin", stdin=line + b"\n").stdout.decode().strip()
        git.run("read-tree", REF)
        git.run("update-index", "--force-remove", *(path for path in git.text("ls-files").split() if blob in path))
        self.git("update-ref", REF, self.git("commit-tree", git.text("write-tree"), "-p", REF, "-m", "Drop"))
        return self

    def old_line(self, kind, key, previous=(), *, tree=None, format=1, **fields):
        """Give a record as format 1 has it. `previous` are lines."""
        signing = key and parse_private_key((self.keys / key).read_bytes(), bytes)
        tree = tree or json.loads(self.cli("log", "--format", "json").out)["tree"]
        body = {"kind": kind, "time": "2026-01-01T00:00:00Z", "tree": tree, "previous": list(map(id_of, previous))}
        body |= {"key": signing and signing.public} | fields
        return wrap(tree_subject(tree), f"urn:policy-engine:record:v{format}", body, signing).encode()

    def old_run(self, exit_code, key, previous=(), **more):
        tree = more.pop("tree", None) or json.loads(self.cli("log", "--format", "json").out)["tree"]
        fields = {"check": "tests", "argv": ["true"], "outcome": "exited", "exit_code": exit_code, "tree_after": tree}
        return self.old_line("run", key, previous, tree=tree, **fields | more)

    def set_file(self, lines):
        return self.write(LEDGER, b"".join(line + b"\n" for line in lines))


class Workshop(Clone):
    """Without a `policy` it gets that of `init`. The keys `ci` and `human` are trusted on `main`."""

    def __init__(self, folder, policy=None, files=None, *, keys=True, check="true", people=("human",)):
        recipe = repr((policy, files, keys, check, people))
        if recipe in _BUILT:
            # With their old times kept, git could take an edited file for the same.
            shutil.copytree(_BUILT[recipe].name, folder, copy_function=shutil.copy, dirs_exist_ok=True)
            super().__init__(folder / "project", folder / "keys")
            self.git("update-index", "--refresh")
            return
        super().__init__(folder / "project", folder / "keys", init=True)
        self.write_all({"src/cart.py": "total = 0\n"} | (files or {}))
        if policy is not None:
            self.write(".policy/main.policy", policy)
        assert run("init", self.root, *(["--check", f"tests={check}"] if check and not policy else [])).status == 0
        for name, role in [("ci", "ci"), *((name, "human") for name in people)] if keys else ():
            self.keygen(name, role, "--email", f"{name}@example.com")
        self.commit().branch("work")
        _BUILT[recipe] = TemporaryDirectory()
        for made in filter(Path.exists, (self.root, self.keys)):
            shutil.copytree(made, Path(_BUILT[recipe].name, made.name))

    def edit_policy(self, old, new):
        """Change the policy on `main`, and start the branch again from there."""
        text = (self.root / ".policy/main.policy").read_text()
        assert old in text
        self.write(".policy/main.policy", text.replace(old, new)).stage(".policy/main.policy")
        self.git("commit", "--message", "Policy")
        self.git("branch", "--force", "main")
        return self


class Team:
    """A bare remote with the policy of `init`, and a clone for each person. `ann` and `bob` may approve."""

    def __init__(self, folder, check="sh test.sh", files=None):
        self._folder, self._count = folder, 0
        files = {"test.sh": "grep -q ok src/cart.py\n", "src/cart.py": "ok\n"} | (files or {})
        first = Workshop(folder, files=files, check=check, people=("ann", "bob"))
        first.edit_policy('"main"', '"origin/main"').switch("main")
        first.git("clone", "--bare", "--single-branch", ".", str(folder / "remote.git"))
        self.remote, self.keys = GitProject(folder / "remote.git", init=False), first.keys
        self.ann, self.bob, self.eve = (self.clone(f"{name}@example.com") for name in ("ann", "bob", "eve"))

    def clone(self, email="job@example.com", *options):
        self._count += 1
        return Clone(self.remote.clone(self._folder / f"clone{self._count}", *options).root, self.keys, email)

    def propose(self, author, branch, files):
        author.git("fetch")
        author.git("switch", "--no-track", "--force-create", branch, "origin/main")
        author.write_all(files).commit().git("push", "--force", "origin", branch)
        return author

    def look_at(self, reviewer, branch):
        reviewer.git("fetch")
        reviewer.git("switch", "--no-track", "--force-create", branch, f"origin/{branch}")
        return reviewer

    def approve(self, name, branch):
        reviewer = self.look_at(getattr(self, name), branch)
        assert reviewer.cli("approve", key=name).status == reviewer.cli("sync").status == 0

    def land(self, branch):
        """Squash a branch into main."""
        main = self.look_at(self.ann, "main")
        main.git("merge", "--squash", f"origin/{branch}")
        main.commit(f"Land {branch}").git("push", "origin", "main")
        return main

    def job(self, branch):
        """A checkout as CI makes one: shallow, of one branch, and detached."""
        job = self.clone("job@example.com", "--depth=1", f"--branch={branch}")
        job.git("switch", "--detach")
        return job

    def ci(self, branch):
        """Give the grade of `ci`, and the codes of its findings."""
        verdict = self.job(branch).verdict("--base", "origin/main", command="ci")
        return verdict["grade"], {finding["code"] for rule in verdict["rules"] for finding in rule["findings"]}


def id_of(line):
    return hashlib.sha256(base64.b64decode(json.loads(line)["payload"])).hexdigest()


def altered(line, old, new, *, signed=True):
    envelope = json.loads(line)
    body = base64.b64decode(envelope["payload"])
    assert old in body
    envelope["payload"] = base64.b64encode(body.replace(old, new)).decode()
    return json.dumps(envelope if signed else envelope | {"signatures": []}).encode()
