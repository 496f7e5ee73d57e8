"""A run uses the tree that it claims, and says so if it changes that tree."""

import os

import pytest
from collected import needs
from gitproject import GitProject

import policy_engine
from policy_engine.git.repository import find_repository
from policy_engine.runners.copies import Copy

CHECK = ["node", "-e", "require('dependency')"]
WORKSPACE = {"package.json": "{}", "packages/till/index.js": "", ".gitignore": "node_modules\n/inner\n"}


@needs("node")
@pytest.mark.parametrize("place", ["inner", "../beside"])
def test_a_worktree_that_borrows_its_packages_is_tested_on_its_own_workspace(tmp_path, place):
    first = GitProject(tmp_path / "first", WORKSPACE).symlink("node_modules/@shop/till", "../../packages/till")
    first.write("node_modules/dependency/index.js", "require('@shop/till')").git("worktree", "add", "--detach", place)
    second = GitProject((first.root / place).resolve(), init=False)
    if place == "inner":
        second.write("node_modules/.vite/cache", "")
    else:
        second.symlink("node_modules", first.root / "node_modules")
    assert policy_engine.Ledger(first.root).record("tests", CHECK)["exit_code"] == 0
    for source, code in [("", 0), ("process.exit(3)", 3)]:
        second.write("packages/till/index.js", source)
        with pytest.warns(match="`@shop/till` leads to another worktree"):
            run = policy_engine.Ledger(second.root).record("tests", CHECK)
        assert (run["exit_code"], run["tree"]) == (code, second.commit().tree)


def test_a_check_in_a_git_hook_cannot_reach_the_repository_from_elsewhere(tmp_path, monkeypatch):
    repo = GitProject(tmp_path / "repo", {"a": ""})
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    command = ["sh", "-c", f"git init -q {tmp_path}/sample && git -C {tmp_path}/sample config user.name Sample"]
    assert policy_engine.Ledger(repo.root).record("tests", command)["exit_code"] == 0
    assert "Sample" not in (repo.root / ".git/config").read_text()


def test_a_copy_has_its_own_cargo_folder_and_no_other_worktree(tmp_path):
    repo = GitProject(tmp_path / "repo", {".gitignore": "local"}).write("local/key", "")
    repo.git("worktree", "add", "--detach", "local/second")
    repository = find_repository(str(repo.root))
    copy = Copy(repository, str(GitProject(tmp_path / "copy").write(".git/info/exclude", "").root))
    assert copy.environment({"CARGO_TARGET_DIR": "/builds"})["CARGO_TARGET_DIR"] == os.path.join(copy.top, "target")
    assert os.listdir(tmp_path / "copy/local") == ["key"]


def test_a_run_that_changes_the_tree_names_the_file_and_is_found_from_the_new_tree(tmp_path):
    repo = GitProject(tmp_path / "repo", {"a": ""}).branch("work")
    policy_engine.Ledger(repo.root).record("tests", ["touch", "out.txt"])
    (tmp_path / "a.policy").write_text('language 1\nevidence runs from ledger("run", "main")\n')
    found = policy_engine.load(tmp_path / "a.policy").query(
        "[[run.outcome, run.touched] for run in runs]", root=repo.root
    )
    assert found == [["tree-changed", "out.txt"]]
