import pytest
from gitproject import GitProject, isolate_git

from policy_engine.git.revisions import read_at_revision
from policy_engine.model.errors import Breakdown, EvaluationError, InputMissing
from policy_engine.project.files import FakeProject, Project


@pytest.fixture
def repo(tmp_path, monkeypatch):
    isolate_git(monkeypatch)
    return GitProject(tmp_path / "repo", {"plan.yaml": "old\n", "app/plan.yaml": "app\n", ".gitignore": "*.log\n"})


def refusal(project, path, rev):
    """Give the message of an error that a `default` cannot hide."""
    with pytest.raises(EvaluationError) as caught:
        read_at_revision(project, path, rev)
    assert caught.type in (EvaluationError, Breakdown)
    return str(caught.value)


def test_a_file_is_read_as_the_revision_has_it(repo):
    repo.branch("work").write("plan.yaml", "new\n").commit().write("plan.yaml", "newer\n")
    assert read_at_revision(repo.project(), "./plan.yaml", "main") == b"old\n"
    assert read_at_revision(repo.project(), "plan.yaml", "HEAD") == b"new\n"
    assert read_at_revision(repo.project("app"), "plan.yaml", "main") == b"app\n"


@pytest.mark.parametrize("path", ["new.yaml", "no/such/file", "plan.yaml/below", "*.yaml", ":/plan.yaml", "--help"])
def test_an_absent_file_is_missing(repo, path):
    repo.write("new.yaml", "new\n")
    with pytest.raises(InputMissing, match="does not exist at `main`"):
        read_at_revision(repo.project(), path, "main")


def test_names_that_look_like_options_or_magic_are_text(repo):
    names = ["-p", ":(top)x", "[id]/*", "a\nb\tc"]
    repo.write_all({name: name for name in names}).commit()
    assert [read_at_revision(repo.project(), name, "main").decode() for name in names] == names


@pytest.mark.parametrize("rev", ["nope", "", "--all", "^main", "main..main", "main:app", "a\nb", "a\0b", "1" * 40])
def test_an_unknown_revision_is_an_error(repo, rev):
    message = refusal(repo.project(), "plan.yaml", rev)
    assert "does not name a commit" in message
    assert message.isprintable()


def test_only_a_regular_file_is_content(repo):
    GitProject(repo.root / "lib", {"plan.yaml": "lib\n"})
    repo.symlink("link", "plan.yaml").symlink("folder", "app").commit()
    project = repo.project()
    assert refusal(project, "app", "main") == "`app` at `main` is a directory, not a regular file"
    assert refusal(project, ".", "main") == "`.` at `main` is a directory, not a regular file"
    assert refusal(project, "link", "main") == "`link` at `main` is a symlink, not a regular file"
    assert refusal(project, "folder/plan.yaml", "main") == "`folder/plan.yaml` at `main` is below a symlink"
    assert refusal(project, "lib/plan.yaml", "main") == "`lib/plan.yaml` at `main` is below a submodule"


def test_a_path_stays_inside_the_root(repo):
    assert "leaves the project root" in refusal(repo.project("app"), "../plan.yaml", "main")


def test_the_size_limit_holds(repo, set_limit):
    set_limit("FILE_BYTES", "3")
    assert "larger than the limit" in refusal(repo.project(), "plan.yaml", "main")


def test_no_repository_and_no_git_are_errors(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "not in a git repository" in refusal(Project(tmp_path), "plan.yaml", "main")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no `git` on the path" in refusal(repo.project(), "plan.yaml", "main")


def test_a_policy_test_has_no_revisions():
    with pytest.raises(InputMissing):
        read_at_revision(FakeProject({"plan.yaml": "x"}), "plan.yaml", "main")


def test_a_replaced_blob_is_read_as_committed(repo):
    repo.git("replace", repo.git("rev-parse", "main:plan.yaml"), repo.git("rev-parse", "main:app/plan.yaml"))
    assert read_at_revision(repo.project(), "plan.yaml", "main") == b"old\n"


def test_a_partial_clone_does_not_fetch(repo, tmp_path):
    repo.config("uploadpack.allowFilter", "true").write("plan.yaml", "new\n").commit()
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    packs = sorted((clone.root / ".git/objects/pack").iterdir())
    assert "`git cat-file` failed" in refusal(clone.project(), "plan.yaml", "HEAD~")
    assert sorted((clone.root / ".git/objects/pack").iterdir()) == packs
