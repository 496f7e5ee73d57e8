"""Builds real git projects for tests, out of reach of the user's git configuration."""

import os
import subprocess
from pathlib import Path

from policy_engine.project.files import Project

AUTHOR = "dev@example.com"
_NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,  # Git finds a default ignore file here even without a config file.
}


def isolate_git(monkeypatch):
    """Keep the user's git configuration from the engine too. GitProject's own commands never see it."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for name, value in _NO_USER_CONFIG.items():
        monkeypatch.setenv(name, value)


class GitProject:
    """A repository on branch `main`. Given `files`, it starts with one commit that holds them.

    repo = GitProject(tmp_path, {"src/cart.py": "total = 0\\n"}).branch("work")
    repo.write("src/cart.py", "total = 1\\n").commit()
    """

    def __init__(self, root, files=None, *, init=True, object_format="sha1"):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if init:
            self.git("init", "--template=", "--initial-branch=main", f"--object-format={object_format}")
        if files is not None:
            self.write_all(files).commit("Start")

    def __fspath__(self):
        return str(self.root)

    def git(self, *arguments, check=True, author=AUTHOR):
        """Run git in the root and give its output, without the closing newline."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= _NO_USER_CONFIG
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": author}
            environment[f"GIT_{role}_DATE"] = "2025-01-01T00:00:00Z"
        command = ["git", "-c", "protocol.file.allow=always", "-c", "maintenance.auto=false", *arguments]
        done = subprocess.run(command, cwd=self.root, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        if check and done.returncode:
            raise AssertionError(f"git {arguments} failed: {os.fsdecode(done.stderr)}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def write(self, path, content):
        """Write text or bytes exactly as given, making folders as needed."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def write_all(self, files):
        for path, content in files.items():
            self.write(path, content)
        return self

    def symlink(self, path, target):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(target)
        return self

    def remove(self, path):
        (self.root / path).unlink()
        return self

    def stage(self, *paths):
        """Stage the paths, or everything."""
        self.git("add", "--all", "--", *paths)
        return self

    def commit(self, message="Change", *, author=AUTHOR):
        """Stage everything and commit it."""
        self.stage().git("commit", "--allow-empty", "--message", message, author=author)
        return self

    def branch(self, name):
        """Start a branch here and switch to it."""
        self.git("switch", "--create", name)
        return self

    def switch(self, name):
        self.git("switch", name)
        return self

    def config(self, key, value):
        self.git("config", key, value)
        return self

    def clone(self, root, *options):
        self.git("clone", "--template=", *options, self.root.as_uri(), str(root))
        return GitProject(root, init=False)

    def project(self, folder="."):
        """Give a fresh Project, as a reader gets it."""
        return Project(self.root / folder)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def tree(self):
        """The id of the last commit's tree."""
        return self.git("rev-parse", "HEAD^{tree}")
