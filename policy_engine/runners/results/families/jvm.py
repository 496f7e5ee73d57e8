"""Maven and Gradle, read from the JUnit files that they write anyway."""

import os
import re
from collections.abc import Iterator

from ..commands import Command
from ..family import Family, Found, fault
from ..reports import Reports, tests_in

_MAVEN_GOALS = re.compile(r"test|package|integration-test|verify|install|deploy|surefire:test")
_GRADLE_TASKS = re.compile(r"(?:[\w:-]*:)?(?:test|check|build)")


class _Build(Family):
    runner: str
    report_folders: tuple[str, ...]
    compile_error: re.Pattern[str]
    telling = r"BUILD |^(?:> Task )?:"

    def can_hear(self, command: Command) -> bool:
        return True

    def prepare(self) -> dict[str, str]:
        self._reports = Reports(self._find)
        return {}

    def read(self, output: str) -> Found:
        written = sorted({*self._reports.written(), *self._still_valid(output)})
        tests = tests_in(written)
        is_named = any(map(self.runner_of, self.run.commands))
        has_failed = re.search(r"Compilation (failure|failed|error)", output) and "BUILD SUCCESS" not in output
        if (written or is_named) and has_failed and (errors := self.compile_error.findall(output)):
            tests.append(fault(f"({self.runner} did not compile)", "\n".join(dict.fromkeys(errors))))
        return {self.runner: tests} if tests or written else {}

    def _still_valid(self, output: str) -> list[str]:
        """Give the earlier reports that the build vouches for, and so did not write again."""
        return []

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

    def _still_valid(self, output: str) -> list[str]:
        """A task is up to date if neither its inputs nor its reports have changed. `--quiet` does not say which are."""
        earlier = [path for path in self._reports.earlier if os.path.exists(path)]
        tasks = re.findall(r"(?m)^(?:> Task )?((?::[\w.-]+)+)(?: ([A-Z-]+))?$", output)
        if not tasks:
            named = filter(self.runner_of, self.run.commands)
            is_quiet = any(not each.is_shown or not {"-q", "--quiet"}.isdisjoint(each.words) for each in named)
            return earlier if is_quiet or re.search(r"actionable tasks?: .*up-to-date", output) else []
        ends = {(task.split(":")[-2], task.split(":")[-1]): state for task, state in tasks}
        places = {path: self._place_of(path) for path in earlier}
        valid = {end for end, state in ends.items() if state == "UP-TO-DATE"}
        # A project need not be named after its folder.
        unplaced = {task for _, task in valid - set(places.values())}
        return [
            path for path, place in places.items() if place in valid or (place not in ends and place[1] in unplaced)
        ]

    def _place_of(self, report: str) -> tuple[str, str]:
        """Give `b` and `test` for `a/b/build/test-results/test/TEST-A.xml`. The root project has no name."""
        build, _, inside = os.path.relpath(report, self.run.root).rpartition("test-results/")
        return os.path.basename(os.path.dirname(build.rstrip("/"))), inside.partition("/")[0]
