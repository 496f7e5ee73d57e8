import json
import shutil
import subprocess

import pytest
import yaml
from fake_github import GitHub
from fake_gitlab import GitLab
from gitproject import GitProject
from runner import Actions, gitlab_job
from support import run

HOSTILE = "$(touch owned) `touch owned` @all <img src=x>\n::error::forged ##[error]forged"
OLD = "jobs:\n  merge:\n    steps:\n      - run: policy-engine check --gate merge --policy-ref $BASE\n"


def set_up(host, name):
    """The check counts its runs outside the checkout. A Makefile is something that others rely on."""
    host.clone.switch("main")
    check = f"tests=sh -c 'echo >> {host.folder}/count'"
    assert run("init", host.clone.root, "--ci", name, "--check", check).status == 0
    host.land({}).clone.git("merge", "main")
    host.title = HOSTILE
    return host.propose({"Makefile": "all:\n", ".claude/settings @all <b>.json": "{}\n"})


@pytest.mark.parametrize("is_fork", [False, True], ids=["branch", "fork"])
def test_on_github_an_approval_turns_the_one_status_green_without_a_new_run(tmp_path, monkeypatch, is_fork):
    def status():
        assert {(commit, each["context"]) for commit, each in host.statuses} == {(host.tip(), "policy-engine/main")}
        return host.statuses[-1][1]["state"]

    with GitHub(tmp_path, monkeypatch, {"README.md": ""}) as host:
        set_up(host, "github").is_fork = is_fork
        actions = Actions(host).fire("pull_request", action="opened")
        assert status() == "pending" and "::error file=.claude/settings @all <b>.json," in actions.log
        host.review("bob")
        actions.fire("pull_request_review", action="submitted")
        assert status() == "success" and "verified" in host.statuses[-1][1]["description"]
        actions.is_broken = True
        assert actions.fire("pull_request", action="labeled") and status() == "error"
        actions.is_broken = False
        if not is_fork:
            host.review("ann", "CHANGES_REQUESTED")
            actions.fire("pull_request_review", action="submitted")
            assert status() == "failure"
        host.state, jobs = "closed", len(actions.ran)
        assert is_fork or len(actions.fire("pull_request", action="labeled").ran) == jobs
        assert actions.ran.count("run") == 1 and (tmp_path / "count").read_text() == "\n"
        (comment,) = host.comments
        assert "`.claude/settings @all <b>.json`" in comment["body"] and not list(tmp_path.rglob("owned"))


def test_another_commits_artifact_is_not_taken(tmp_path, monkeypatch):
    with GitHub(tmp_path, monkeypatch, {"README.md": ""}) as host:
        set_up(host, "github").review("bob")
        assert run("ci", "run", host.checkout().root, "--base", "main", "--out", tmp_path / "made").status == 0
        host.upload("runs", tmp_path / "made", host.tip("main"))
        assert host.judge("--evidence", "artifact:runs").status == 1
        host.upload("runs", tmp_path / "made", host.tip())
        assert host.judge("--evidence", "artifact:runs").status == 0


def test_on_gitlab_a_retry_of_the_judge_takes_the_approval(tmp_path, monkeypatch):
    with GitLab(tmp_path, monkeypatch, {"README.md": ""}) as host:
        set_up(host, "gitlab")
        files = {}
        assert gitlab_job(host, "policy-run", files) == 0 and host.calls == []
        assert gitlab_job(host, "policy-judge", files) == 1
        report = json.loads(files["gl-code-quality-report.json"])
        assert len({each["fingerprint"] for each in report}) == len(report) == 2
        assert report[1] | {"description": "", "fingerprint": ""} == {
            "description": "",
            "check_name": "human-policy-approval",
            "fingerprint": "",
            "severity": "blocker",
            "location": {"path": ".claude/settings @all <b>.json", "lines": {"begin": 1}},
        }
        assert gitlab_job(host.review("bob"), "policy-judge", files) == 0
        assert json.loads(files["gl-code-quality-report.json"]) == [] and (tmp_path / "count").read_text() == "\n"


def test_a_pipeline_in_a_fork_goes_by_the_projects_base_and_not_the_forks(tmp_path, monkeypatch):
    with GitLab(tmp_path, monkeypatch, {"README.md": ""}) as host:
        set_up(host, "gitlab").clone.git("clone", "--bare", host.remote.root.as_uri(), str(tmp_path / "fork"))
        host.land({".policy/main.policy": "language 1\nrule never { check false }\ngate merge { never }\n"})
        files = {"policy-runs.jsonl": b""}
        assert gitlab_job(host, "policy-judge", files, fork=str(tmp_path / "fork")) == 1
        assert "never" in files["gl-code-quality-report.json"].decode()


def test_an_edit_to_the_judges_own_job_needs_an_approval(tmp_path, monkeypatch):
    with GitLab(tmp_path, monkeypatch, {".gitlab-ci.yml": "include: .gitlab/policy.yml\n"}) as host:
        set_up(host, "gitlab").clone.git("reset", "--hard", "main")
        jobs = (host.clone.root / ".gitlab/policy.yml").read_text().replace("rm -f", "./swap-engine")
        assert "human-policy-approval" in host.propose({".gitlab/policy.yml": jobs}).judge().out


@pytest.fixture
def project(tmp_path):
    return GitProject(tmp_path, {"shop/test_cart.py": "", "shop/pyproject.toml": ""})


def test_no_job_both_runs_the_change_and_may_write(project):
    run("init", project.root, "--ci", "github", "--source", "git+https://example.com/engine@abc")
    for workflow in (yaml.safe_load(each.read_text()) for each in project.root.glob(".github/workflows/*")):
        assert (workflow["permissions"], workflow["env"]["SOURCE"]) == ({}, "git+https://example.com/engine@abc")
        assert not any("${{" in step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"])
        if job := workflow["jobs"].get("run"):
            assert job["permissions"] == {"contents": "read"} and "secrets" not in str(job) and "token" not in str(job)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_workflows_of_two_projects(project):
    for folder in (project.root, project.root / "shop"):
        assert run("init", folder, "--ci", "github").status == 0
    assert len(list(project.root.glob(".github/workflows/*"))) == 4
    subprocess.run(["actionlint"], cwd=project.root, check=True)


@pytest.mark.parametrize(
    "source", ["./engine", "-r x", "https://me:pw@example.com/e", "${{ github.head_ref }}", "a\nb"]
)
def test_a_source_that_leaks_or_that_a_change_could_choose_is_refused(project, source):
    assert run("init", project.root, "--ci", "github", f"--source={source}").status == 2
    assert project.git("status", "--porcelain") == ""


def test_a_later_source_replaces_the_earlier_one_and_nothing_else(project):
    run("init", project.root, "--ci", "github")
    file = project.root / ".github/workflows/policy.yml"
    file.write_text(file.read_text() + "# mine\n")
    assert "updated .github/workflows/policy.yml" in run("init", project.root, "--ci", "github", "--source", "/e").out
    assert yaml.safe_load(file.read_text())["env"]["SOURCE"] == "/e" and file.read_text().endswith("# mine\n")


def test_a_pipeline_that_is_not_yaml_is_refused_at_its_line(project):
    ran = run("init", project.write(".gitlab-ci.yml", "test:\n\tscript: make\n").root, "--ci", "gitlab")
    assert ran.status == 2 and ".gitlab-ci.yml:2" in ran.err and not (project.root / ".policy").exists()


def advice(project):
    return [each["code"] for each in json.loads(run("doctor", project.root, "--format", "json").out)]


def test_a_projects_own_pipeline_is_kept_and_told_to_include_ours(project):
    ran = run("init", project.write(".gitlab-ci.yml", "test: {script: make}\n").root, "--ci", "gitlab")
    assert "local: .gitlab/policy.yml" in ran.out and "workflow-unused" in advice(project)
    assert (project.root / ".gitlab-ci.yml").read_text() == "test: {script: make}\n"
    project.write(".gitlab-ci.yml", "include: [{local: .gitlab/policy.yml}]\n")
    assert not {"workflow-unused", "no-signer"} & set(advice(project))


@pytest.mark.parametrize(
    ("pipeline", "stage"),
    [
        ("stages: [build, 'ship it', .post]\na: {script: !reference [.b, script]}\n", "ship it"),
        ("spec: {inputs: {}}\n---\nstages: [[build], [ship]]\n", "ship"),
        ("a: {script: make}\n", "test"),
    ],
)
def test_the_jobs_are_in_a_stage_that_the_projects_pipeline_has(project, pipeline, stage):
    ran = run("init", project.write(".gitlab-ci.yml", pipeline).root, "--ci", "gitlab")
    assert yaml.safe_load((project.root / ".gitlab/policy.yml").read_text())[".policy"].get("stage", "test") == stage
    assert "workflow: rules" in ran.out


def test_init_says_that_a_forks_jobs_get_no_variable(project):
    assert "fork" in run("init", project.root, "--ci", "github").out


def test_doctor_flags_the_old_recipe_and_init_does_not_pass_it_for_the_new(project):
    ran = run("init", project.write(".github/workflows/policy.yml", OLD).root, "--ci", "github")
    assert ran.status == 2 and "policy.yml" in ran.err
    run("init", project.root)
    assert "old-workflow" in advice(project)
    run("init", project.remove(".github/workflows/policy.yml").root, "--ci", "github")
    assert (
        "old-workflow" not in advice(project) and run("init", project.root, "--ci", "github").out == "Nothing to do.\n"
    )
