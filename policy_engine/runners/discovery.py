"""Finds a project's test commands from its files."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..git.command import Git
from ..model.errors import EvaluationError
from ..project.files import Project

_PYTHON_TESTS = r"(?m)(?:^|/)(test_[^/\n]*\.py|[^/\n]*_test\.py|conftest\.py|pytest\.ini)$"


class Runner(NamedTuple):
    name: str
    command: str
    because: str
    leftovers: tuple[str, ...] = ()  # what it writes in the project, as lines of a `.gitignore`


def runners_of(project: Project) -> list[Runner]:
    """Give one for each language that has tests. `make test` is the last resort, since it may run any of them."""
    if found := list(_by_language(project)):
        return found
    has_target = any(
        re.search(r"(?m)^test\s*:(?!=)", _text(project, name)) for name in ("Makefile", "makefile", "GNUmakefile")
    )
    return [Runner("make", "make test", "the Makefile has a target `test`")] if has_target else []


def _by_language(project: Project) -> Iterator[Runner]:
    def has(name: str) -> bool:
        return project.kind(name, follow=True) == "file"

    files = Git(project.root).text("ls-files", "-z", "--cached", "--others", "--exclude-standard").replace("\0", "\n")
    if (test := re.search(_PYTHON_TESTS, files)) or "[tool.pytest" in _text(project, "pyproject.toml"):
        manager = next((f"{name} run " for name in ("uv", "poetry") if has(f"{name}.lock") and shutil.which(name)), "")
        python = "python" if manager or shutil.which("python") else "python3"
        because = f"there is {test[1]}" if test else "pyproject.toml sets pytest up"
        yield Runner("pytest", f"{manager}{python} -m pytest", because, ("__pycache__/", "*.egg-info/"))
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if "no test specified" not in json.loads(_text(project, "package.json"))["scripts"]["test"]:
            yield Runner("npm", "npm test", "package.json has a script `test`", ("node_modules/",))
    if has("go.mod"):
        yield Runner("go", "go test ./...", "there is go.mod")
    if has("Cargo.toml"):
        every = " --workspace" if "[workspace]" in _text(project, "Cargo.toml") else ""
        yield Runner("cargo", f"cargo test{every}", "there is Cargo.toml", ("target/",))
    if has("pom.xml"):
        yield Runner("maven", f"{'./mvnw' if has('mvnw') else 'mvn'} -B test", "there is pom.xml", ("target/",))
    elif script := next(
        filter(has, (f"{stem}.gradle{end}" for stem in ("build", "settings") for end in ("", ".kts"))), None
    ):
        yield Runner(
            "gradle",
            f"{'./gradlew' if has('gradlew') else 'gradle'} cleanTest test",  # Else Gradle may run nothing.
            f"there is {script}",
            ("build/", ".gradle/"),
        )


def _text(project: Project, path: str) -> str:
    try:
        return project.read(path).decode("utf-8-sig", "replace")
    except EvaluationError:
        return ""
