"""Runs the jobs of a workflow that `init --ci` wrote, as the host's runner would. Only the actions are imitated.

With `$WORKFLOW_SOURCE` set to a wheel, the engine is really installed from it.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml
from fake_github import TOKEN
from support import COMMAND, PATH, write

SOURCE = os.environ.get("WORKFLOW_SOURCE")
_CALLS = {"contains": lambda items, item: item in items, "fromJSON": json.loads, "cancelled": lambda: False}
_CALLS["startsWith"] = lambda text, start: text.startswith(start)


def evaluated(expression, contexts):
    def looked_up(path):
        value = contexts
        for name in path.split("."):
            value = (value or {}).get(name)
        return value

    python = re.sub(r"\b(?:github|env|vars|secrets|runner)\.[\w.]+", lambda path: f"at({path[0]!r})", expression)
    python = re.sub(r"!(?!=)", " not ", python.replace("&&", " and ").replace("||", " or "))
    return eval(f"({python})", _CALLS | {"at": looked_up})


def expanded(text, contexts):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluated(found[1], contexts) or ""), str(text))


def shell(script, folder, variables):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


class Actions:
    def __init__(self, host):
        self.host, self.log, self.ran, self.is_broken = host, "", [], False

    def fire(self, name, **event):
        """Run each workflow that listens for the event, and those that listen for its end."""
        host = self.host
        if name != "workflow_run":
            event["pull_request"] = host.pull()
        for file in sorted(host.clone.root.glob(".github/workflows/policy*")):
            workflow = yaml.safe_load(file.read_text())
            if name in workflow[True] and event["action"] in workflow[True][name]["types"]:
                for id, job in workflow["jobs"].items():
                    self._job(id, job, workflow["env"], name, event)
                if name != "workflow_run":
                    source = {"id": 1, "owner": {"login": "acme"}}
                    if host.is_fork and name == "pull_request":  # The run of a review does not name the fork.
                        source = {"id": 2, "owner": {"login": "eve"}}
                    run = {"name": workflow["name"], "event": name, "head_sha": host.tip(), "head_branch": "work"}
                    ended = {"workflow_run": run | {"head_repository": source}, "repository": {"id": 1}}
                    self.fire("workflow_run", action="completed", **ended)
        return self

    def _job(self, id, job, shared, name, event):
        host, temp = self.host, Path(tempfile.mkdtemp(dir=self.host.folder))
        github = {"event_name": name, "event": event, "token": TOKEN, "sha": host.tip("main")}
        source = {"POLICY_ENGINE_SOURCE": "" if self.is_broken else SOURCE or "unused"}
        contexts = {"github": github, "runner": {"temp": str(temp)}, "vars": source}
        contexts["env"] = {key: expanded(value, contexts) for key, value in shared.items()}
        if not evaluated(job["if"].removeprefix("${{").removesuffix("}}"), contexts):
            return
        self.ran.append(id)
        host.is_read_only = host.is_fork and name != "workflow_run"
        given = {key: value for key, value in host.variables(event).items() if key != "GITHUB_TOKEN"}
        variables = os.environ | given | contexts["env"] | _tools(temp) | {"RUNNER_TEMP": str(temp)}
        variables["GITHUB_STEP_SUMMARY"] = str(temp / "summary.md")
        for step in (each for each in job["steps"] if "if" not in each):
            settings = {key: expanded(value, contexts) for key, value in step.get("with", {}).items()}
            if "checkout" in step.get("uses", ""):
                checkout = host.checkout(settings.get("ref", github["sha"]))
                if settings.get("fetch-depth") == "0":
                    checkout.git("fetch", "--unshallow", "origin")
                if settings.get("persist-credentials") == "False":
                    checkout.git("remote", "set-url", "origin", str(temp / "private"))
            elif "upload-artifact" in step.get("uses", ""):
                host.upload(settings["name"], Path(settings["path"]), host.tip())
            else:
                folder = expanded(step.get("working-directory", host.folder / "job"), contexts)
                own = {key: expanded(value, contexts) for key, value in step.get("env", {}).items()}
                status, output = shell(step["run"], folder, variables | own)
                self.log += output
                if status and self.is_broken:
                    last = job["steps"][-1]
                    shell(last["run"], temp, variables | {k: expanded(v, contexts) for k, v in last["env"].items()})
                    return
                assert status == 0, output


def _tools(temp):
    if SOURCE:
        return {
            "PIPX_HOME": str(temp / "pipx"),
            "PIPX_BIN_DIR": str(temp / "bin"),
            "PATH": f"{temp}/bin:{os.environ['PATH']}",
        }
    write(temp, {"bin/pipx": "#!/bin/sh\n"}).joinpath("bin/pipx").chmod(0o755)
    return {"PATH": f"{temp}/bin{os.pathsep}{PATH}"}


def gitlab_job(host, name, artifacts, fork=None):
    """Give the job's status. `artifacts` are the files of earlier jobs, and gain those of this one."""
    home = host.folder / "tmp"
    shutil.rmtree(home, ignore_errors=True)
    jobs = yaml.safe_load((host.clone.root / ".gitlab-ci.yml").read_text().replace("/tmp", str(home)))
    job, root = jobs[jobs[name]["extends"]] | jobs[name], write(host.checkout().root, artifacts)
    variables = os.environ | host.variables() | {"SOURCE": SOURCE or "", "CI_PROJECT_ID": "6" if fork else "5"}
    variables["CI_MERGE_REQUEST_PROJECT_URL"] = host.remote.root.as_uri().removesuffix(".git")
    if fork:
        subprocess.run(["git", "remote", "set-url", "origin", fork], cwd=root, check=True)
    if "environment" not in job:
        del variables["GITLAB_TOKEN"]
    (home / "policy-engine/bin").mkdir(parents=True)
    if not SOURCE:
        (home / "policy-engine/bin/policy-engine").symlink_to(COMMAND)
    before = [line for line in job["before_script"] if SOURCE or "pip install" not in line]
    status, output = shell("\n".join(before + job["script"]), root, variables)
    for path in [*job["artifacts"].get("paths", ()), *job["artifacts"].get("reports", {}).values()]:
        assert (root / path).exists(), output
        artifacts[path] = (root / path).read_bytes()
    return status
