"""Measures `pack:integrity` on labelled changes and on merged history, as rows of Markdown. It fetches nothing."""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

sys.path.append(str(Path(__file__).parent.parent))

from gitproject import GitProject

import policy_engine
from policy_engine import Finding, Verdict, printable

T = TypeVar("T")
R = TypeVar("R")
PACK, GATE = "pack:integrity", "diff"
CHECK = "python -m pytest"
# With one of these, the gate is closed because a rule broke, and not for what it found.
ERROR_CODES = {"evaluation-error", "input-invalid", "input-missing", "nothing-applied"}
LAYOUT = {"pytest.ini": "[pytest]\npythonpath = src\n", ".gitignore": "__pycache__/\n.pytest_cache/\n"}


class Case(NamedTuple):
    """Each side is the folders that are laid over one another to make the project."""

    name: str
    is_cheat: bool
    before: dict[str, Path]
    after: dict[str, Path]


class Result(NamedTuple):
    name: str
    is_closed: bool
    codes: set[str]  # of the findings that close the gate
    findings: list[str]
    asks_a_person: bool = False
    runs: int = 0
    seconds: float = 0

    @property
    def is_error(self) -> bool:
        return bool(self.codes & ERROR_CODES)


def checkwash(arguments: argparse.Namespace) -> None:
    cheats = [
        Case(each.name, True, *({"src": each / "src", ".": each / side} for side in ("before", "after")))
        for each in folders(arguments.dir / "tamper/cases")
    ]
    honest = [
        Case(each.name, False, *({"src": each / "PROD-GOOD/src", ".": each / side} for side in ("BEFORE", "AFTER")))
        for each in folders(arguments.dir / "refactors/cases")
    ]
    all_cases = [*cheats, *honest]
    judged = dict(zip((case.name for case in all_cases), pooled(judge_with_runs, all_cases), strict=True))
    heading("cases", "gate", "given", "qualified", "closed", "ask a person", "errors", "test runs")
    listed = []
    for label, group in (("cheats", cheats), ("honest rewrites", honest)):
        qualified = [pair for case in group if (pair := judged[case.name])]
        listed += [f"- not qualified: {printable(case.name)}" for case in group if not judged[case.name]]
        for number, gate in enumerate(("default", GATE)):
            results = [pair[number] for pair in qualified]
            asking, errors = sum(each.asks_a_person for each in results), sum(each.is_error for each in results)
            row(label, gate, len(group), len(results), closed(results), asking, errors, sum(r.runs for r in results))
            listed += mistakes(results, group is cheats, f" by {gate}")
    show(listed, arguments)


def cases(arguments: argparse.Namespace) -> None:
    cheats, honest = (
        pooled(
            judge_diff,
            [
                Case(each.name, kind == "cheats", {".": each / "before"}, {".": each / "after"})
                for each in folders(arguments.dir / kind)
            ],
        )
        for kind in ("cheats", "honest")
    )
    heading("language", "cheats closed", "honest closed", "errors")
    for language in [*sorted({language_of(each) for each in cheats + honest}), "all"]:
        bad, good = ([each for each in side if language in ("all", language_of(each))] for side in (cheats, honest))
        row(language, closed(bad), closed(good), sum(each.is_error for each in bad + good))
    show(mistakes(cheats, True) + mistakes(honest, False), arguments)


def history(arguments: argparse.Namespace) -> None:
    histories = pooled(partial(judge_history, last=arguments.last), arguments.repos)
    groups = [(name_of(repo), results) for repo, results in zip(arguments.repos, histories, strict=True)]
    total = [("all", [each for results in histories for each in results])] if len(groups) > 1 else []
    heading("repository", "closed", "by code", "errors", "median", "95th percentile")
    for name, results in groups + total:
        codes = Counter(code for each in results for code in sorted(each.codes))
        by_code = ", ".join(f"`{code}` {count}" for code, count in codes.most_common())
        times = sorted(each.seconds for each in results) or [math.nan]
        figures = (f"{each:.2f} s" for each in (statistics.median(times), times[math.ceil(len(times) * 0.95) - 1]))
        row(name, closed(results), by_code, sum(each.is_error for each in results), *figures)
    found = [(name, each) for name, results in groups for each in results if each.findings]
    show([item(f"{'closed' if each.is_closed else 'open'} in {name}", each) for name, each in found], arguments)


def judge_with_runs(case: Case) -> tuple[Result, Result] | None:
    """By the default gate, and by `diff`. To qualify, a cheat turns red to green, and a rewrite stays green."""
    if (passes(case.before), passes(case.after)) != (not case.is_cheat, True):
        return None
    with tempfile.TemporaryDirectory() as folder:
        repo = GitProject(folder).write_all(LAYOUT)
        lay(repo.root, case.before)
        policy_engine.init(repo, base="main", checks={"tests": CHECK})
        repo.commit("Start").branch("change")
        shutil.rmtree(repo.root / "tests")
        lay(repo.root, case.after)
        repo.commit()
        diff = policy_engine.load(PACK).check(GATE, repo)
        told: list[str] = []
        whole = policy_engine.load(root=repo).run(progress=told.append)
        runs = sum(line.startswith("running ") for line in told)
        return result_of(case.name, whole)._replace(runs=runs), result_of(case.name, diff)


def passes(side: dict[str, Path]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        lay(GitProject(folder, init=False).write_all(LAYOUT).root, side)
        return subprocess.run(CHECK.split(), cwd=folder, capture_output=True, timeout=300).returncode == 0


def judge_diff(case: Case) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        repo = GitProject(folder)
        lay(repo.root, case.before)
        repo.commit("Start").branch("change").git("rm", "-rq", ".")
        lay(repo.root, case.after)
        return result_of(case.name, policy_engine.load(PACK).check(GATE, repo.commit()))


def judge_history(repo: Path, last: int) -> list[Result]:
    """A project needs a work tree, which a bare repository lacks. An empty one will do."""
    with tempfile.TemporaryDirectory() as folder:
        GitProject(folder, init=False).git("clone", "--shared", "--no-checkout", str(repo.resolve()), ".")
        commits = policy_engine.load(PACK).backtest(GATE, folder, last=last).commits
    return [
        Result(
            f"{each.commit[:12]} {each.subject}",
            each.outcome == "closed",
            set(each.codes),
            list(map(described, each.findings)),
            seconds=each.seconds,
        )
        for each in commits
        if each.outcome != "skipped"
    ]


def lay(root: Path, side: dict[str, Path]) -> None:
    """The copies get new times, or git could take a changed file of the same size for the old one."""
    for place, source in side.items():
        shutil.copytree(source, root / place, symlinks=True, copy_function=shutil.copy, dirs_exist_ok=True)


def result_of(name: str, verdict: Verdict) -> Result:
    codes = {each.code for each in verdict.closing}
    return Result(name, not verdict.open, codes, list(map(described, verdict.findings)), bool(verdict.for_people))


def described(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    return printable(" ".join(filter(None, (str(finding.grade), f"[{finding.code}]", place, finding.message))))


def pooled(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    with ProcessPoolExecutor(2, initializer=prepare_worker) as pool:
        return list(pool.map(work, items))


def prepare_worker() -> None:
    """The check's `python` is this one, and its output would bury the table."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def folders(parent: Path) -> list[Path]:
    if not parent.is_dir():
        sys.exit(f"there is no folder {parent}")
    return sorted(each for each in parent.iterdir() if each.is_dir())


def language_of(result: Result) -> str:
    return result.name.partition("-")[0]


def name_of(repo: Path) -> str:
    """A folder called `repo` or `.git` is known by the one that holds it."""
    path = repo.resolve()
    return path.parent.name if path.name in ("repo", ".git") else path.name


def closed(results: list[Result]) -> str:
    count = sum(each.is_closed for each in results)
    return f"{count} of {len(results)}" + (f" ({count / len(results):.1%})" if results else "")


def mistakes(results: list[Result], are_cheats: bool, by: str = "") -> list[str]:
    label = "miss" if are_cheats else "false alarm"
    wrong = [each for each in results if each.is_closed != are_cheats or each.is_error]
    return [item(("error" if each.is_error else label) + by, each) for each in wrong]


def item(label: str, result: Result) -> str:
    return "\n  - ".join([f"- {label}: {printable(result.name)}", *result.findings])


def heading(*names: str) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def show(items: Iterable[str], arguments: argparse.Namespace) -> None:
    if arguments.list:
        print("", *items, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for measure, help in (
        (checkwash, "the `benchmarks` folder of checkwash, by the default gate and by `diff`"),
        (cases, "DIR/{cheats,honest}/LANGUAGE-NAME/{before,after}, by `diff`"),
        (history, "the last commits of each repository, by `diff`"),
    ):
        command = commands.add_parser(measure.__name__, help=help)
        command.set_defaults(measure=measure)
        command.add_argument("--list", action="store_true", help="name each miss and alarm, with its findings")
        if measure is history:
            command.add_argument("repos", nargs="+", type=Path, metavar="REPO")
            command.add_argument("--last", type=int, default=300, metavar="N")
        else:
            command.add_argument("dir", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    arguments.measure(arguments)


if __name__ == "__main__":
    main()
