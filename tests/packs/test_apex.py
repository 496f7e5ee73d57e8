"""`pack:apex` on real repositories: what its `test` blocks, which see neither git nor the disk, cannot show."""

import hashlib
import json
import os
import re
import shutil

import pytest
from gitproject import GitProject
from support import REPOSITORY, findings, run

import policy_engine

FIXTURE = REPOSITORY / "fixtures" / "apex"
MANIFEST = "slices/rounding.json"
PROFILE = "apex.workflow.json"
SOURCE = "src/tides.py"
COMMAND = "python src/tides.py"
LOG = "tmp/apex-workflow/logs/rounding/1.log"
EDITED = "def height(low, high, fraction):\n    return round(low + (high - low) * fraction, 1)\n"


@pytest.fixture(scope="module")
def apex():
    return policy_engine.load("pack:apex")


@pytest.fixture
def repo(tmp_path):
    """The fixture, committed, with its owned file edited."""
    return GitProject(lay(tmp_path / "tides")).commit().write(SOURCE, EDITED)


@pytest.fixture
def check(apex, repo):
    def checked(gate, root=repo.root, **arguments):
        params = {"manifest": MANIFEST} if gate in ("detect", "close") else {}
        return apex.check(gate, root=root, params=params, **arguments)

    return checked


def lay(root):
    shutil.copytree(FIXTURE, root)
    (root / "_gitignore").rename(root / ".gitignore")
    return root


def edit(repo, path, **changes):
    repo.write(path, json.dumps(json.loads((repo.root / path).read_text()) | changes, indent=2) + "\n")


def digest(*lines):
    return "sha256:" + hashlib.sha256("\n".join(lines).encode()).hexdigest()


def file_line(repo, path):
    return f"file:{path}:{digest((repo.root / path).read_text())}"


def record_pass(repo, owned=None):
    """Record a run as Apex would, with a fingerprint that owes nothing to the pack."""
    status = repo.git("-c", "core.quotePath=true", "status", "--porcelain=v1", "-unormal").splitlines()
    fingerprint = digest(
        f"command={digest(COMMAND)}",
        f"env={digest()}",
        f"freshnessInputs={digest(file_line(repo, 'ports.txt'))}",
        f"gitHead={repo.git('rev-parse', '--quiet', '--verify', 'HEAD', check=False) or 'none'}",
        f"gitStatus={digest(*(line for line in status if line[3:] != MANIFEST))}",
        f"ownedFiles={digest(*(owned or [file_line(repo, SOURCE)]))}",
        f"profile={digest((repo.root / PROFILE).read_text())}",
    )
    passed = {"command": COMMAND, "commandSource": "manual-run-check", "status": "passed", "exitCode": 0}
    passed |= {"evidenceFingerprint": fingerprint, "logPath": LOG, "logSha256": digest("ok\n")}
    checks = json.loads((repo.root / MANIFEST).read_text())["checks"]
    edit(repo.write(LOG, "ok\n"), MANIFEST, checks=checks | {"runs": [passed]})


def share_work_tree(repo):
    edit(repo, MANIFEST, scope={"dirtyPolicy": "owned-files-only", "externalDirtyFiles": []})


def codes(verdict):
    return {finding.code for finding in verdict.findings} - {"unattested"}


def places(verdict, code):
    return [(finding.file, finding.line) for finding in verdict.findings if finding.code == code]


def test_every_code_is_documented():
    policies = "".join(
        path.read_text() for path in (REPOSITORY / "rules" / "apex").rglob("?*.policy") if path.name != "tests.policy"
    )
    page = (REPOSITORY / "docs" / "packs" / "apex.md").read_text()
    assert [code for code in re.findall(r'\bcode "([a-z-]+)"', policies) if f"`{code}`" not in page] == []


def test_a_slice_from_start_to_close(repo, check):
    assert findings(check("profile")) == []
    assert findings(check("detect")) == []
    assert findings(check("close", attested=["runs"])) == [("unavailable", "check-not-run")]
    record_pass(repo)
    verdict = check("close")
    assert (verdict.open, verdict.grade, codes(verdict)) == (True, "provisional", set())
    assert findings(check("close", attested=["runs"])) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.write(SOURCE, EDITED + "LIMIT = 9\n"),
        lambda repo: repo.git("commit", "--allow-empty", "--message", "Move on"),
        lambda repo: repo.stage(SOURCE),
    ],
    ids=["edit", "commit", "stage"],
)
def test_a_change_makes_a_pass_stale(repo, check, change):
    record_pass(repo)
    change(repo)
    assert findings(check("close", attested=["runs"])) == [("unavailable", "stale-run")]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("has_policy", [False, True])
def test_the_engines_own_files_are_no_part_of_a_slice(repo, check, when, has_policy):
    if has_policy:
        repo.write(".policy/main.policy", "language 1\n").commit().write(SOURCE, EDITED + "LIMIT = 9\n")
    if when == "after":
        record_pass(repo)
    assert run("record", "--root", repo.root, "tests", "--", "true").status == 0
    repo.write(".policy/ledger.jsonl", run("log", "--root", repo.root, "--format", "bundle").out)
    if when == "before":
        record_pass(repo)
    assert findings(check("close", attested=["runs"])) == []
    assert "unowned-change" in codes(check("detect", root=repo.write(".policy/trust.yaml", "").root))


def test_status_lines_are_hashed_as_git_prints_them_by_default(repo, check):
    repo.config("core.quotePath", "false").config("status.showUntrackedFiles", "no")
    repo.write_all({"marée haute.txt": "1\n", "spike/a/b.txt": "1\n"})
    share_work_tree(repo)
    record_pass(repo)
    repo.write("marée haute.txt", "2\n")
    verdict = check("close")
    assert verdict.open
    assert places(verdict, "external-change") == [("marée haute.txt", None), ("spike/a/b.txt", None)]


def test_a_directory_is_hashed_in_javascripts_order(repo, check):
    repo.write_all({"new/\uff5e": "1", "new/\U0001f30a": "2", "new/dist/a": "3"})
    repo.symlink("new/link", "../ports.txt").symlink("new/broken", "nowhere")
    os.mkfifo(repo.root / "new/pipe")
    edit(repo, MANIFEST, ownedFiles=[SOURCE, "new/"])
    owned = [file_line(repo, SOURCE), "dir:new/", "other:new/broken", "ignored-dir:new/dist"]
    owned += [file_line(repo, "new/link"), "other:new/pipe"]
    record_pass(repo, [*owned, file_line(repo, "new/\U0001f30a"), file_line(repo, "new/\uff5e")])
    assert findings(check("close", attested=["runs"])) == []


@pytest.mark.parametrize("target", [".", "../.."], ids=["loop", "outside"])
def test_a_symlink_that_cannot_be_followed_is_a_finding(repo, check, target):
    repo.symlink("new/link", target)
    edit(repo, MANIFEST, ownedFiles=[SOURCE, "new/"])
    record_pass(repo)
    assert codes(check("close")) == {"fingerprint-input-unreachable"}


@pytest.mark.parametrize("path", ["link/secret.md", "/", "a\0b", "docs\\heights.md", "ports.txt/a", "loop", "x" * 300])
def test_any_text_can_stand_for_a_document(repo, check, tmp_path, path):
    (tmp_path / "secret.md").write_text("")
    repo.symlink("link", tmp_path).symlink("loop", "loop")
    edit(repo, PROFILE, orientation={"readFirst": [path], "readBeforeBroadSearch": [], "sectionedDocs": []})
    assert findings(check("profile")) == [("failed", "path-missing")]


def test_odd_names_are_owned_by_their_real_spelling(repo, check):
    names = ["marée haute.txt", 'say "when".txt', "new/a -> b"]
    repo.write_all(dict.fromkeys(names, ""))
    assert findings(check("detect")) == [("failed", "unowned-change")] * 3
    edit(repo, MANIFEST, ownedFiles=[SOURCE, *names])
    assert findings(check("detect")) == []


def test_a_staged_rename_changes_both_names(repo, check):
    repo.git("mv", "docs/heights.md", "docs/levels.md")
    edit(repo, MANIFEST, ownedFiles=[SOURCE, "docs/levels.md"])
    [finding] = check("detect").findings
    assert (finding.code, finding.file, finding.pointer) == ("unowned-change", MANIFEST, "/ownedFiles")
    assert "docs/heights.md" in finding.message


def test_an_index_flag_hides_no_change(repo, check):
    repo.git("update-index", "--assume-unchanged", "ports.txt")
    repo.write("ports.txt", "Dover 0 0\n")
    assert codes(check("detect")) == {"unowned-change"}


def test_an_edit_in_a_submodule_is_a_change(repo, check, tmp_path):
    repo.git("submodule", "add", GitProject(tmp_path / "charts", {"a": "1\n"}).root.as_uri(), "charts")
    repo.commit().write(SOURCE, EDITED + "LIMIT = 9\n")
    assert findings(check("detect")) == []
    repo.write("charts/a", "2\n")
    assert codes(check("detect")) == {"unowned-change"}
    share_work_tree(repo)
    record_pass(repo)
    assert check("close").open


@pytest.mark.parametrize("line", ["x = 1 \n", " \tx = 1\n", "\n", "<<<<<<< ours\n", "a:1: trailing whitespace. \n"])
def test_a_diff_fault_is_found_at_its_line(repo, check, line):
    repo.config("core.whitespace", "-trailing-space,-space-before-tab").config("color.diff", "always")
    record_pass(repo.write(SOURCE, EDITED + line))
    verdict = check("close")
    assert (codes(verdict), places(verdict, "unclean-diff")) == ({"unclean-diff"}, [(SOURCE, 3)])


def test_an_unresolved_merge_does_not_close(repo, check):
    repo.branch("other").commit().switch("main").write(SOURCE, "height = 0\n").commit()
    repo.git("merge", "other", check=False)
    record_pass(repo)
    assert codes(check("close")) == {"unclean-diff"}


def test_a_repository_needs_no_commit(check, tmp_path):
    repo = GitProject(lay(tmp_path / "fresh"))
    share_work_tree(repo)
    record_pass(repo.stage(MANIFEST))
    assert check("close", repo.root).open


def test_a_project_below_the_repositorys_top(check, tmp_path):
    root = lay(tmp_path / "top" / "app")
    top = GitProject(root.parent, {"other.txt": "1\n"}).write(f"app/{SOURCE}", EDITED)
    assert findings(check("detect", root)) == []
    top.write("other.txt", "2\n")
    assert [finding.message for finding in check("detect", root).findings] == [
        "`../other.txt` is changed, but is not in `ownedFiles`"
    ]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read every folder")
def test_an_unreadable_folder_hides_no_change(repo, check):
    (repo.write("new/code.py", "1\n").root / "new").chmod(0o300)
    try:
        assert not check("detect").open
    finally:
        (repo.root / "new").chmod(0o700)


def test_a_project_that_git_ignores_has_no_status(repo, check):
    verdict = check("detect", lay(repo.root / "tmp" / "app"))
    assert (verdict.grade, codes(verdict)) == ("unavailable", {"input-missing"})


def test_without_git(check, tmp_path):
    root = lay(tmp_path / "plain")
    assert findings(check("profile", root)) == []
    assert codes(check("detect", root)) == {"input-missing"}
    assert codes(check("close", root)) == {"input-missing", "check-not-run"}
    verdict = check("doctor", root)
    assert (verdict.open, codes(verdict)) == (True, {"baseline-unknown", "commands-configured"})


def test_the_doctor_asks_git_what_is_ignored(repo, check):
    repo.write(".gitignore", "")
    assert "work-directory-not-ignored" in codes(check("doctor"))
    repo.write(".gitignore", b"# caf\xe9\n**/apex-*/\n")
    assert check("doctor").open


def test_a_profile_is_committed_or_ignored(repo, check):
    assert codes(check("doctor")) == {"profile-not-ignored", "commands-configured"}
    edit(repo, PROFILE, description="Tide tables.")
    assert places(check("doctor"), "baseline-uncommitted") == [(PROFILE, None)]
    repo.write(".gitignore", f"tmp/\n{PROFILE}\n").git("rm", "--cached", PROFILE)
    repo.commit()
    assert codes(check("doctor")) == {"commands-configured"}


def test_the_doctor_points_at_the_file_to_mend(repo, check):
    verdict = check("doctor", repo.write("AGENTS.md", "").write(".gitignore", "").root)
    assert set(places(verdict, "agents-block-missing")) == {("AGENTS.md", None)}
    assert places(verdict, "work-directory-not-ignored") == [(".gitignore", None)]
