"""Maven and Gradle, read from the JUnit files that they write anyway."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from ....git.command import Git
from ..commands import Command
from ..family import Family, Found, fault
from ..reports import Reports, tests_in

_MAVEN_GOALS = re.compile(r"test|package|integration-test|verify|install|deploy|surefire:test")
_GRADLE_TASKS = re.compile(r"(?:[\w:-]*:)?(?:test|check|build)")


class _Build(Family):
    runner: str
    report_folders: tuple[str, ...]
    compile_error: re.Pattern[str]
    telling = "BUILD "

    def can_hear(self, command: Command) -> bool:
        return True

    def prepare(self) -> dict[str, str]:
        self._reports = Reports(self._find)
        return {}

    def read(self, output: str) -> Found:
        written = self._reports.written()
        tests = tests_in(written)
        is_named = any(map(self.runner_of, self.run.commands))
        has_failed = re.search(r"Compilation (failure|failed|error)", output) and "BUILD SUCCESS" not in output
        if (written or is_named) and has_failed and (errors := self.compile_error.findall(output)):
            tests.append(fault(f"({self.runner} did not compile)", "\n".join(dict.fromkeys(errors))))
        return {self.runner: tests} if tests or written else {}

    def _find(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.run.root):
            parts = os.path.relpath(folder, self.run.root).split(os.sep)
            if set(self.report_folders).intersection(parts):
                yield from (os.path.join(folder, name) for name in files if re.fullmatch(r"TEST-.*\.xml", name))
            elif parts[-1] == "target":
                # Deeper down are the builds that tests start.
                folders[:] = [name for name in folders if name in self.report_folders]
            else:
                folders[:] = [name for name in folders if name not in ("node_modules", "src", "tmp") and name[0] != "."]


class Maven(_Build):
    runner = "maven"
    manifests = ("pom.xml",)
    report_folders = ("surefire-reports", "failsafe-reports")
    compile_error = re.compile(r"(?m)^\[ERROR\] (\S.*\.\w+:\[\d+,\d+\] .*)")

    def runner_of(self, command: Command) -> str | None:
        is_maven = command.program in ("mvn", "mvnw")
        return self.runner if is_maven and any(map(_MAVEN_GOALS.fullmatch, command.words)) else None


class Gradle(_Build):
    runner = "gradle"
    manifests = ("build.gradle*", "settings.gradle*")
    report_folders = ("test-results",)
    compile_error = re.compile(r"(?m)^(\S.*\.java:\d+: error: .*|e: .*\.kt.*)")

    def runner_of(self, command: Command) -> str | None:
        pairs = zip(command.words, command.words[1:], strict=False)
        tasks = [word for before, word in pairs if before not in ("-x", "--exclude-task")]
        is_gradle = command.program in ("gradle", "gradlew")
        return self.runner if is_gradle and any(map(_GRADLE_TASKS.fullmatch, tasks)) else None

    def prepare(self) -> dict[str, str]:
        """Make the old reports out of date, with a blank line, so that Gradle writes those that still hold again.

        It leaves them both for a task that is up to date and for one that is switched off, and need not print which.
        """
        for folder, paths in groupby(self._find(), os.path.dirname):
            names = b"\0".join(os.fsencode(os.path.basename(path)) for path in paths if not os.path.islink(path))
            ignored = Git(folder).run("check-ignore", "-z", "--stdin", stdin=names, ok=(0, 1, 128)).stdout
            for name in ignored.split(b"\0")[:-1]:
                with suppress(OSError), open(os.path.join(folder, os.fsdecode(name)), "ab") as report:
                    report.write(b"\n")
        return super().prepare()
