"""The workflows that `init --ci` writes, and what `doctor` has to say of a project's own."""

import json
import re
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

from ....git.repository import Repository
from ....model.diagnostics import PolicyError, wrong_call
from ....model.errors import InputInvalid, InputMissing
from ....project.files import Project
from ....runners.discovery import Runner
from ...hosting import status_name

CODE_HOSTS = ("github", "gitlab")
GITHUB_FOLDER, GITLAB_FILE = ".github/workflows", ".gitlab-ci.yml"
_VARIABLE = "POLICY_ENGINE_SOURCE"


class Workflow(NamedTuple):
    files: dict[str, bytes]  # those that are new, or have a new source, from the repository's top
    next_steps: list[str]


def workflow_for(
    host: str, repository: Repository, project: Project, base: str, runners: list[Runner], source: str | None
) -> Workflow:
    if host not in CODE_HOSTS:
        raise PolicyError.unknown("code host", host, CODE_HOSTS, "usage")
    if not re.fullmatch(r"(\w[\w./-]*|\.\w[\w./-]*)?", folder := repository.prefix.rstrip("/"), re.ASCII):
        raise wrong_call("usage", f"a workflow cannot name the folder `{folder}`", "give it a plainer name")
    top, name = Project(repository.top), re.sub(r"\W+", "-", f"policy-{folder}").strip("-")
    status = status_name(base.removeprefix("origin/"), repository.prefix)
    setup = " && ".join([f"cd {folder}"] * bool(folder) + list(_set_up(project, runners)) or ["true"])
    unjudged = json.dumps({"state": "error", "context": status, "description": "The judge could not start"})
    values = {
        "unjudged": json.dumps(unjudged.replace("$", r"\u0024")),
        "name": name,
        "status": status,
        "folder": f" {folder}" if folder else "",
        "setup": json.dumps(f"({setup})" if folder else setup),
        "source": _source(host, source),
    }
    steps = [] if source else [f"Set the variable {_VARIABLE} on the host to where pip gets the engine."]
    if host == "github":
        templates = {
            f"{GITHUB_FOLDER}/{name}.yml": "github.yml",
            f"{GITHUB_FOLDER}/{name}-again.yml": "github-again.yml",
        }
        steps += ["GitHub gives a fork's jobs no variables: for those, write the source as SOURCE."] * (not source)
        steps.append(f"Make the status `{status}` required, and have code owners review .github/.")
    else:
        present = _text(top, GITLAB_FILE)
        path = GITLAB_FILE if present is None or f"{name}-judge:" in present else f".gitlab/{name}.yml"
        templates, values["stage"] = {path: "gitlab.yml"}, json.dumps(_last_stage(present or ""), ensure_ascii=False)
        steps += [f"Add `include: [{{local: {path}}}]` to {GITLAB_FILE}."] * (path not in f"{GITLAB_FILE} {present}")
        if path != GITLAB_FILE:
            steps.append(
                "Have `workflow: rules` run your own jobs for merge requests too: that pipeline alone decides."
            )
        steps.append('Turn on "Pipelines must succeed". For approvals to count, set GITLAB_TOKEN as the file says.')
    for path in (each for each in templates if "ci judge" not in (_text(top, each) or "ci judge")):
        raise wrong_call("usage", f"{path} is another workflow, and was kept", "remove or rename it, and try again")
    files = {path: _filled(each, values) for path, each in templates.items() if top.kind(path) == "missing"}
    steps = [f"See to the project's own set-up in {next(iter(templates))}.", *steps] if files else []
    if source is not None:
        line = f"SOURCE: {values['source']}".encode()
        present_files = {path: top.read(path) for path in templates if path not in files}
        edited = {path: re.sub(rb"(?<=\s)SOURCE: [^\r\n]*", lambda _: line, old) for path, old in present_files.items()}
        files |= {path: new for path, new in edited.items() if new != present_files[path]}
    return Workflow(files, steps)


def workflow_texts(top: Project) -> dict[str, str]:
    """The CI files that start the engine, less their comments."""
    paths = [GITLAB_FILE]
    for folder in (each for each in (GITHUB_FOLDER, ".gitlab") if top.kind(each, follow=True) == "directory"):
        paths += [f"{folder}/{name}" for name in top.names(folder) if name.endswith((".yml", ".yaml"))]
    texts = {path: re.sub(r"(?m)^\s*#.*", "", _text(top, path) or "") for path in paths}
    return {path: text for path, text in texts.items() if "policy-engine" in text or path == GITLAB_FILE}


def _source(host: str, source: str | None) -> str:
    if source is None:
        return f"${{{{ vars.{_VARIABLE} }}}}" if host == "github" else f"${_VARIABLE}"
    if re.search(r"https?://[^/]*@|://[^/@]*:[^/@]*@", source):
        raise wrong_call("usage", "the engine's source holds credentials, which the workflow would publish")
    if "$" in source or not source.isprintable() or not re.match(r"[\w/]", source):
        help = "give a URL or an absolute path; a relative one would let a change choose its own judge"
        raise wrong_call("usage", f"a workflow cannot install the engine from `{source}`", help)
    return json.dumps(source, ensure_ascii=False)


def _last_stage(pipeline: str) -> str:
    """GitLab refuses a stage that the pipeline does not list, and a gate that waits would hold up any later one."""
    import yaml

    try:
        documents = list(yaml.load_all(pipeline, yaml.BaseLoader))  # It passes over GitLab's own tags.
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputInvalid("it is not YAML, so its stages are not known", GITLAB_FILE, mark and mark.line + 1) from None
    listed = (stage for each in documents if isinstance(each, dict) for stage in each.get("stages", ()))
    stages = [stage for each in listed for stage in (each if isinstance(each, list) else [each])]
    return next((each for each in reversed(stages) if isinstance(each, str) and each not in (".pre", ".post")), "test")


def _set_up(project: Project, runners: list[Runner]) -> Iterator[str]:
    """A first guess. Go, Cargo, Maven and Gradle fetch what they need as they test."""

    def has(name: str) -> bool:
        return project.kind(name) != "missing"

    for runner in runners:
        if (manager := runner.command.split()[0]) in ("uv", "poetry"):
            yield f"pip install {manager} && {manager} sync"
        elif runner.name == "pytest":
            lists = (f" -r {name}" for name in ("requirements.txt", "requirements-dev.txt") if has(name))
            yield "pip install pytest" + "".join(lists) + " --editable ." * (has("pyproject.toml") or has("setup.py"))
        elif runner.name == "npm":
            yield "npm ci" if has("package-lock.json") else "npm install --no-package-lock"


def _filled(template: str, values: dict[str, str]) -> bytes:
    text = resources.files(__name__).joinpath(template).read_text("utf-8")
    return re.sub(r"<<(\w+)>>", lambda found: values[found[1]], text).encode()


def _text(top: Project, path: str) -> str | None:
    try:
        return top.read(path).decode("utf-8-sig", "replace")
    except InputMissing:
        return None
