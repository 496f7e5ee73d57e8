import os
import shutil
import tempfile
import time

import pytest
from gitproject import AUTHOR, GitProject, isolate_git

from policy_engine.git.snapshot import tree_now
from policy_engine.model.errors import EvaluationError, InputMissing
from policy_engine.project.files import FakeProject, Project
from policy_engine.readers.git import read_git
from policy_engine.system.installation import LEDGER

FILES = {"a.txt": "one\ntwo\n", "src/b.py": "b = 1\n", "docs/c.md": "c\n", ".gitignore": "*.log\n"}


@pytest.fixture(autouse=True)
def _isolated(monkeypatch):
    isolate_git(monkeypatch)


@pytest.fixture
def repo(tmp_path):
    return GitProject(tmp_path / "repo", FILES).branch("work")


@pytest.fixture
def lib(repo, tmp_path):
    """A submodule that the base has too, set to be ignored."""
    repo.switch("main").git("submodule", "add", GitProject(tmp_path / "lib", {"x.py": "x\n"}).root.as_uri(), "lib")
    repo.git("config", "--file", ".gitmodules", "submodule.lib.ignore", "all")
    repo.commit().config("diff.ignoreSubmodules", "all").branch("with-lib")
    return GitProject(repo.root / "lib", init=False)


def read(repo, folder=".", base="main"):
    return read_git(repo.project(folder), base)


def changes(repo, folder="."):
    return [tuple(change.values()) for change in read(repo, folder)["changes"]]


def statuses(repo, folder="."):
    return {path: status for path, status, _, _ in changes(repo, folder)}


def assert_tree_survives_a_commit(repo):
    before = read(repo)
    after = read(repo.commit())
    assert before["tree"] == after["tree"] == repo.tree
    assert before["changes"] == after["changes"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_clean_branch(repo):
    assert read(repo) == {
        "head": repo.head,
        "merge_base": repo.head,
        "branch": "work",
        "authors": [],
        "tree": repo.tree,
        "changes": [],
    }


def test_committed_staged_unstaged_and_untracked_work_all_shows(repo):
    repo.write("committed", "1\n").commit().write("staged", "1\n2\n").stage()
    repo.write("a.txt", "one\n2\n3\n").remove("src/b.py").write("new/untracked", "1").write("ignored.log", "1\n")
    assert changes(repo) == [
        ("a.txt", "modified", 2, 1),
        ("committed", "added", 1, 0),
        ("new/untracked", "added", 1, 0),
        ("src/b.py", "deleted", 0, 1),
        ("staged", "added", 2, 0),
    ]
    assert_tree_survives_a_commit(repo)


def test_later_work_on_the_base_does_not_show(repo):
    repo.switch("main").write("theirs", "1\n").commit(author="them@example.com").switch("work")
    repo.write("ours", "1\n").commit()
    assert statuses(repo) == {"ours": "added"}
    assert read(repo)["authors"] == [AUTHOR]


def test_a_rename_is_a_deletion_and_an_addition(repo):
    repo.config("diff.renames", "copies").git("mv", "a.txt", "z.txt")
    assert changes(repo) == [("a.txt", "deleted", 0, 2), ("z.txt", "added", 2, 0)]


def test_changes_of_mode_and_type(repo):
    repo.remove("a.txt").symlink("a.txt", "/no/where").write("empty", "")
    (repo.root / "src/b.py").chmod(0o755)
    shutil.rmtree(repo.root / "docs")
    repo.symlink("docs", "src")
    assert changes(repo) == [
        ("a.txt", "modified", 1, 2),
        ("docs", "added", 1, 0),
        ("docs/c.md", "deleted", 0, 1),
        ("empty", "added", 0, 0),
        ("src/b.py", "modified", 0, 0),
    ]
    assert_tree_survives_a_commit(repo)


@pytest.mark.parametrize("attribute", ["-diff", "binary"])
def test_every_file_has_its_lines_counted(repo, attribute):
    repo.write(".git/info/attributes", f"* {attribute}\n").write("a.txt", "line\n" * 500)
    repo.write("image", b"\x89PNG\0\n\0").write("patch", "++ a\ndiff --git a b\n@@ -1 +1 @@\n-- b\n")
    assert changes(repo) == [("a.txt", "modified", 500, 2), ("image", "added", 2, 0), ("patch", "added", 4, 0)]


def test_odd_names(repo):
    names = ["with space", "café", "new\nline", "-rf", ":(top)*", 'q"q', "x\nh 100644 abc 0\ta.txt"]
    try:
        repo.write(os.fsdecode(b"latin\xe9"), "")
        names.append(os.fsdecode(b"latin\xe9"))
    except OSError:
        pass  # Some file systems take only UTF-8.
    repo.write_all(dict.fromkeys(names, "1\n"))
    assert changes(repo) == [(name, "added", 1, 0) for name in sorted(names)]
    assert_tree_survives_a_commit(repo)


def test_a_name_that_globs_would_misplace_is_refused(repo):
    repo.write("docs\\x", "1\n")
    with pytest.raises(EvaluationError, match="reads as a path to another folder"):
        read(repo)


def test_an_odd_name_for_the_repository(tmp_path):
    repo = GitProject(tmp_path / 'a:b "c"\nd', FILES).write("src/new", "1\n")
    assert statuses(repo, "src") == {"new": "added"}


def test_a_tracked_file_stays_in_when_it_is_ignored(repo):
    repo.write("kept.log", "1\n").git("add", "--force", "kept.log")
    repo.write("kept.log", "1\n2\n")
    assert changes(repo) == [("kept.log", "added", 2, 0)]
    assert_tree_survives_a_commit(repo)


def test_the_ledger_is_left_out_whether_tracked_or_not(repo):
    tree = repo.tree
    repo.switch("main").write(LEDGER, "1\n")
    assert (read(repo)["tree"], changes(repo)) == (tree, [])
    repo.commit().write(LEDGER, "1\n2\n")
    assert (read(repo)["tree"], changes(repo)) == (tree, [])


@pytest.mark.parametrize("version", ["2", "4"])
def test_the_ledger_is_left_out_when_a_sparse_checkout_lacks_it(repo, version):
    tree = repo.write(".policy/ledger.json", "1\n").commit().tree
    repo.write(LEDGER, "1\n").commit().config("index.version", version).git("update-index", "--index-version", version)
    repo.git("sparse-checkout", "set", "--cone", "src")
    assert read(repo)["tree"] == tree


def test_nothing_else_passes_for_the_ledger(repo):
    repo.write(f"{LEDGER}/code.py", "1\n").write(f"src/{LEDGER}", "1\n").symlink(f"docs/{LEDGER}", "../c.md")
    assert list(statuses(repo)) == [f"{LEDGER}/code.py", f"docs/{LEDGER}", f"src/{LEDGER}"]
    assert LEDGER in statuses(repo, "docs")


def test_authors_are_raw_sorted_and_unique(repo):
    repo.write(".mailmap", "<boss@example.com> <z@example.com>\n").config("i18n.logOutputEncoding", "UTF-16")
    repo.commit(author="z@example.com").commit(author="a@example.com").commit(author="z@example.com")
    assert read(repo)["authors"] == ["a@example.com", "z@example.com"]


def test_each_change_is_placed_at_its_file(repo):
    placed = []

    class Recording(Project):
        def place(self, value, file, **options):
            placed.append((id(value), file, options))

    [change] = read_git(Recording(repo.write("a.txt", "new\n")), "main")["changes"]
    assert placed == [(id(change), "a.txt", {"pointers": False})]


def test_the_tree_needs_no_commit(tmp_path):
    repo = GitProject(tmp_path).write("a", "1\n")
    assert tree_now(str(repo.root)) == repo.commit().tree
    assert tree_now(str(repo.write("a", "2\n").root)) != repo.tree


class TestNothingHidesAnEdit:
    @pytest.mark.parametrize(
        "flags", [["--assume-unchanged"], ["--skip-worktree"], ["--assume-unchanged", "--skip-worktree"]]
    )
    def test_index_flags(self, repo, flags):
        for flag in flags:
            repo.git("update-index", flag, ".gitignore", "a.txt", "src/b.py", "docs/c.md")
        repo.write("a.txt", "ONE\ntwo\n").remove("src/b.py").write(".gitignore", "")
        assert statuses(repo) == {".gitignore": "modified", "a.txt": "modified", "src/b.py": "deleted"}

    @pytest.mark.parametrize(
        "setting",
        ["core.ignoreStat=true", "core.trustctime=false", "core.checkStat=minimal", "core.untrackedCache=true"],
    )
    def test_an_edit_that_keeps_size_and_mtime(self, repo, setting):
        repo.config(*setting.split("="))
        os.utime(repo.root / "a.txt", (10**9, 10**9))
        repo.stage().git("status")
        repo.write("a.txt", "ONE\ntwo\n").write("src/new", "")
        os.utime(repo.root / "a.txt", (10**9, 10**9))
        assert statuses(repo) == {"a.txt": "modified", "src/new": "added"}

    def test_an_edit_in_the_second_of_staging_that_is_read_later(self, repo):
        repo.write("a.txt", "one\ntwo\n").stage().write("a.txt", "ONE\ntwo\n")
        time.sleep(1.02 - time.time() % 1)
        assert statuses(repo) == {"a.txt": "modified"}

    @pytest.mark.parametrize("option", ["--sparse-index", "--no-sparse-index"])
    def test_a_sparse_checkout(self, repo, option):
        repo.git("sparse-checkout", "set", "--cone", option, "src")
        assert (read(repo)["tree"], changes(repo)) == (repo.tree, [])
        repo.git("update-index", "--skip-worktree", "src/b.py")
        repo.remove("src/b.py").write("outside/new", "1\n")
        assert statuses(repo) == {"outside/new": "added", "src/b.py": "deleted"}
        assert statuses(repo.write("docs/c.md", "edited\n"))["docs/c.md"] == "modified"

    def test_replace_refs(self, repo):
        repo.write("a.txt", "new\n").commit().config("core.useReplaceRefs", "true")
        repo.git("replace", repo.git("rev-parse", "main^{tree}"), repo.tree)
        assert statuses(repo) == {"a.txt": "modified"}

    def test_grafts(self, repo):
        repo.write("a.txt", "new\n").commit().switch("main").commit("Later").switch("work")
        repo.write(".git/info/grafts", f"{repo.git('rev-parse', 'main')} {repo.head}\n")
        assert statuses(repo) == {"a.txt": "modified"}

    def test_a_tag_named_like_the_base(self, repo):
        repo.write("a.txt", "new\n").commit().config("core.warnAmbiguousRefs", "false").git("tag", "main")
        with pytest.raises(EvaluationError, match="`main` names more than one ref"):
            read(repo)
        assert len(read(repo, base="refs/heads/main")["changes"]) == 1

    def test_a_filter_of_the_repository(self, repo):
        repo.write(".git/info/attributes", "a.txt filter=x=y\n").config("filter.x=y.clean", "tr A-Z a-z")
        repo.config("filter.x=y.required", "true").write("a.txt", "ONE\ntwo\n")
        os.utime(repo.root / "a.txt", (10**9, 10**9))
        assert repo.stage().git("status", "--porcelain") == ""
        with pytest.warns(match="filter `x=y` is not run"):
            assert statuses(repo) == {"a.txt": "modified"}

    @pytest.mark.skipif(os.geteuid() == 0, reason="root can read every folder")
    def test_an_unreadable_folder(self, repo):
        (repo.write("new/code.py", "1\n").root / "new").chmod(0o300)
        try:
            with pytest.raises(EvaluationError, match="git cannot see the whole work tree"):
                read(repo)
        finally:
            (repo.root / "new").chmod(0o700)


class TestReadingLeavesNoTrace:
    @pytest.mark.parametrize("split", ["true", "false"])
    def test_the_repository_keeps_its_bytes(self, repo, lib, split):
        repo.config("core.splitIndex", split).config("splitIndex.maxPercentChange", "0")
        repo.write("staged", "1\n").stage().write("a.txt", "new\n").write("untracked", "2\n")
        lib.write("x.py", "edited\n")
        before = contents(repo.root)
        assert list(statuses(repo)) == ["a.txt", "lib", "staged", "untracked"]
        assert contents(repo.root) == before

    @pytest.mark.filterwarnings("ignore:the git filter")
    def test_no_program_of_the_repository_runs(self, repo, lib, tmp_path):
        program = tmp_path / "hooks/post-index-change"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
        program.chmod(0o755)
        keys = ["core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "diff.x.command"]
        for each, name in [(repo, "outer"), (lib, "inner")]:
            each.write(".gitattributes", f"* diff=x filter={name}\n").config("core.hooksPath", str(program.parent))
            for key in [*keys, f"filter.{name}.clean", f"filter.{name}.process"]:
                each.config(key, str(program))
        repo.write("a.txt", "new\n")
        lib.write("x.py", "y\n")
        assert list(statuses(repo)) == [".gitattributes", "a.txt", "lib"]
        assert not (tmp_path / "ran").exists()

    def test_a_temporary_folder_inside_the_project_is_not_used(self, repo, monkeypatch):
        monkeypatch.setattr(tempfile, "tempdir", str(repo.root / "src"))
        assert changes(repo) == []


class TestLayouts:
    def test_a_detached_head(self, repo):
        repo.git("switch", "--detach")
        assert (read(repo)["branch"], read(repo)["head"]) == (None, repo.head)

    def test_a_linked_worktree(self, repo, tmp_path):
        repo.git("worktree", "add", "-b", "feature/x", str(tmp_path / "linked"))
        linked = GitProject(tmp_path / "linked", init=False).write("a.txt", "new\n")
        assert (read(linked)["branch"], statuses(linked), statuses(repo)) == ("feature/x", {"a.txt": "modified"}, {})
        assert_tree_survives_a_commit(linked)

    def test_inside_a_hook_of_another_repository(self, repo, tmp_path, monkeypatch):
        other = GitProject(tmp_path / "other", {"x": "1\n"}).root
        monkeypatch.setenv("GIT_DIR", f"{other}/.git")
        monkeypatch.setenv("GIT_WORK_TREE", str(other))
        monkeypatch.setenv("GIT_INDEX_FILE", f"{other}/.git/index")
        monkeypatch.setenv("GIT_OBJECT_DIRECTORY", f"{other}/.git/objects")
        assert statuses(repo.write("a.txt", "new\n")) == {"a.txt": "modified"}

    def test_a_root_below_the_top(self, repo):
        repo.write("src/b.py", "b = 2\n").write("docs/c.md", "new\n").commit().write(f"src/{LEDGER}", "1\n")
        assert list(statuses(repo, "src")) == ["../docs/c.md", "b.py"]
        assert read(repo, "src")["tree"] == repo.tree

    def test_line_endings_are_converted_as_for_a_commit(self, repo):
        repo.config("core.autocrlf", "true").write("a.txt", "one\r\ntwo\r\n").write("src/b.py", "b = 1\r\nc = 2\r\n")
        assert changes(repo) == [("src/b.py", "modified", 1, 0)]
        assert_tree_survives_a_commit(repo)

    def test_a_filter_that_the_user_configured_runs(self, repo, tmp_path, monkeypatch):
        (tmp_path / "config").write_text('[filter "lower"]\nclean = tr A-Z a-z\n')
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
        repo.config("filter.lower.clean", "tr A-Z a-z").write(".gitattributes", "* filter=lower\n").write("new", "A\n")
        assert_tree_survives_a_commit(repo)

    @pytest.mark.parametrize("command", ['"git-crypt" clean', '"{}/git-crypt" clean --key-name=ci'])
    def test_git_crypt_runs_only_as_it_is_installed(self, repo, tmp_path, monkeypatch, command):
        for folder in ("bin", "other"):
            (tmp_path / folder).mkdir()
            (tmp_path / folder / "git-crypt").write_text("#!/bin/sh\ntr a-z n-za-m\n")
            (tmp_path / folder / "git-crypt").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
        repo.config("filter.git-crypt.clean", command.format(tmp_path / "bin"))
        assert_tree_survives_a_commit(repo.write(".gitattributes", "key filter=git-crypt\n").write("key", "secret"))
        with pytest.warns(match="is not run"):
            assert read(repo.config("filter.git-crypt.clean", f"{tmp_path}/other/git-crypt clean"))["tree"] != repo.tree

    def test_git_lfs_does_not_run_where_the_repository_gives_it_a_program(self, repo, tmp_path, monkeypatch):
        (tmp_path / "git-lfs").write_text("#!/bin/sh\necho pointer\n")
        (tmp_path / "git-lfs").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        repo.config("filter.lfs.clean", "git-lfs clean -- %f")
        assert_tree_survives_a_commit(repo.write(".gitattributes", "art filter=lfs\n").write("art", "pixels"))
        with pytest.warns(match="is not run"):
            assert read(repo.config("lfs.extension.x.clean", "cat"))["tree"] != repo.tree

    def test_a_merge_in_progress(self, repo):
        repo.write("a.txt", "ours\n").commit().switch("main").branch("other").write("a.txt", "theirs\n").commit()
        repo.switch("work").git("merge", "other", check=False)
        assert changes(repo) == [("a.txt", "modified", 5, 2)]
        assert_tree_survives_a_commit(repo)

    def test_sha256(self, tmp_path):
        repo = GitProject(tmp_path, FILES, object_format="sha256").branch("work").write("a.txt", "new\n")
        assert_tree_survives_a_commit(repo)
        assert (len(read(repo.write(LEDGER, "1\n"))["tree"]), statuses(repo)) == (64, {"a.txt": "modified"})

    def test_a_sparse_partial_clone(self, repo, tmp_path):
        repo.config("uploadpack.allowFilter", "true").switch("main")
        clone = repo.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
        clone.branch("mine").write("a.txt", "new\n")
        assert statuses(clone) == {"a.txt": "modified"}
        assert_tree_survives_a_commit(clone)


class TestSubmodules:
    def test_each_edit_inside_alters_the_tree(self, repo, lib):
        assert (read(repo)["tree"], changes(repo)) == (repo.tree, [])
        trees = {repo.tree}
        lib.git("update-index", "--assume-unchanged", "x.py")
        for path, content in [("x.py", "y\n"), ("x.py", "z\n"), ("untracked", "")]:
            lib.write(path, content)
            assert statuses(repo) == {"lib": "modified"}
            trees.add(read(repo)["tree"])
        assert len(trees) == 4

    @pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
    @pytest.mark.filterwarnings("ignore:the git filter")
    def test_any_form_of_index_shows_an_edit_inside_and_runs_no_filter_there(self, repo, lib, tmp_path, form):
        repo.git("update-index", form)
        lib.write(".gitattributes", "* filter=x\n").config("filter.x.clean", f"touch '{tmp_path}/ran'; cat")
        lib.write("x.py", "y\n")
        assert statuses(repo) == {"lib": "modified"}
        assert not (tmp_path / "ran").exists()

    def test_a_new_commit_inside(self, repo, lib):
        lib.write("x.py", "y\n").commit()
        assert changes(repo) == [("lib", "modified", 1, 1)]
        repo.git("update-index", "lib")
        assert_tree_survives_a_commit(repo)

    def test_a_removed_one(self, repo, lib):
        shutil.rmtree(lib.root)
        assert statuses(repo) == {"lib": "deleted"}
        assert statuses(repo.symlink("lib", "src")) == {"lib": "modified"}

    def test_one_that_is_not_checked_out_must_be_empty(self, repo, lib):
        repo.git("submodule", "deinit", "lib")
        assert changes(repo) == []
        repo.write("lib/x.py", "unseen\n")
        with pytest.raises(EvaluationError, match="in the submodule `lib`: there are files but no repository"):
            read(repo)

    def test_a_nested_repository(self, repo):
        nested = GitProject(repo.root / "nested").write("x", "1\n")
        with pytest.raises(EvaluationError, match="nested/"):
            read(repo)
        nested.commit()
        assert statuses(repo) == {"nested": "added"}
        tree = read(repo)["tree"]
        nested.write("x", "2\n")
        assert read(repo)["tree"] != tree

    def test_a_repository_started_in_a_tracked_folder(self, repo):
        GitProject(repo.root / "src", {"new.py": "1\n"})
        assert statuses(repo) == {"src/new.py": "added"}


class TestMissing:
    @pytest.mark.parametrize("base", ["origin/main", "", "--all", "main^{tree}"])
    def test_an_unknown_base(self, repo, base):
        with pytest.raises(InputMissing, match="does not name a commit; fetch it"):
            read(repo, base=base)

    def test_a_shallow_clone(self, repo, tmp_path):
        clone = repo.commit().clone(tmp_path / "clone", "--depth=1", "--no-single-branch")
        with pytest.raises(InputMissing, match="no merge base with `origin/main`; run `git fetch --unshallow`"):
            read(clone, base="origin/main")

    def test_unrelated_history(self, repo):
        repo.git("switch", "--orphan", "other")
        with pytest.raises(InputMissing, match="no merge base with `main`; give a base"):
            read(repo.commit())

    def test_no_commit(self, tmp_path):
        with pytest.raises(InputMissing, match="no commit yet"):
            read(GitProject(tmp_path))

    def test_no_work_tree(self, repo, tmp_path, monkeypatch):
        monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
        for root in (tmp_path, repo.root / ".git"):
            with pytest.raises(InputMissing, match="not in a git repository"):
                read_git(Project(root), "main")

    def test_a_root_that_the_repository_ignores(self, repo):
        repo.write("old.log/app/code.py", "1\n")
        with pytest.raises(InputMissing, match=r"the enclosing git repository ignores `old\.log/app`"):
            read(repo, "old.log/app")

    def test_no_git(self, repo, tmp_path, monkeypatch):
        monkeypatch.setenv("PATH", str(tmp_path))
        with pytest.raises(InputMissing, match="no `git` on the path; install git"):
            read(repo)

    def test_a_policy_test(self):
        with pytest.raises(InputMissing, match="the test does not give it"):
            read_git(FakeProject({}), "main")

    def test_a_corrupt_index_is_an_error_that_no_default_hides(self, repo):
        with pytest.raises(EvaluationError, match="`git ls-files` failed") as caught:
            read(repo.write(".git/index", "broken"))
        assert caught.type is EvaluationError
