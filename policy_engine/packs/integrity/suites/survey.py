"""Reads the tests on both sides of a change, and says what became of each."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import PurePosixPath

from ast_grep_py import SgNode

from ....formats import code
from ....git.changes.contents import ChangedFile, Contents, lines_in
from ..excerpts import Record
from ..limits import unread_code
from .comparing.matching import Matching, Outcome
from .comparing.pairing import Fingerprints, pair_tests
from .comparing.source import Source
from .facts import Test, words_in
from .languages import language_for
from .library import Library
from .records import Records
from .strays import stray_losses

_MOST_USERS = 30  # of one helper


class Survey:
    def __init__(self, contents: Contents, files: list[ChangedFile], is_test_file: Callable[[str], bool]) -> None:
        self._contents, self._files, self._is_test_file = contents, files, is_test_file
        self._moved = {file.old_path: file.path for file in files if file.old_path}
        self._source = Source(contents, [file for file in files if not is_test_file(file.old_path or file.path)])
        self._parse = cache(_parse)
        old = {file.path: None for file in files} | {file.old_path or file.path: file.before for file in files}
        new = dict.fromkeys(self._moved) | {file.path: file.after for file in files}
        self._before = Library(contents, contents.old_tree, old, is_test_file, self._parse)
        self._after = Library(contents, contents.new_tree, new, is_test_file, self._parse)

    def facts(self) -> Record:
        unreadable = list(self._unreadable())
        # What does not parse would seem to have lost its tests, which may be untrue.
        unread = {each["path"] for each in unreadable if each["fault"] != "still"}
        readable = [file for file in self._files if file.path not in unread]
        files = list(filter(self._may_hold_tests, readable))
        users = self._users(files)
        old = [
            test
            for path in [*(file.old_path or file.path for file in files), *users]
            for test in self._before.tests(path)
        ]
        new = [test for path in [*(file.path for file in files), *users] for test in self._after.tests(path)]
        pairs, prints = pair_tests(old, new, self._moved), Fingerprints()
        changed = {test: heir for test, heir in pairs.items() if prints.of(test) != prints.of(heir)}
        unreadable += self._unfollowed(changed, {*(file.path for file in files), *users})
        cut = {each["path"] for each in unreadable if each["fault"] == "too large"}
        old = [test for test in old if self._new_path(test.place.path) not in cut]
        changed = {test: changed[test] for test in old if test in changed}
        taken = set(pairs.values())
        fresh = [test for test in new if test not in taken]
        touched = [test for test in old if test in changed or test not in pairs]
        outcomes = Matching(touched, changed, fresh, self._source).settle()
        outcomes |= {
            test: Outcome([heir]) for test, heir in pairs.items() if test not in changed and _id(test) != _id(heir)
        }
        records = Records(self._before, self._after, self._moved)
        heirs = {heir for outcome in outcomes.values() for heir in outcome.heirs}
        losses = [each for test, outcome in outcomes.items() for each in records.of(test, outcome)]
        return {
            "losses": [*losses, *stray_losses(self._contents, readable)],
            "tests": [_old_test(test, outcome) for test, outcome in outcomes.items() if _is_affected(test, outcome)],
            "added": [{"path": test.place.path, "test": test.title} for test in fresh if test not in heirs],
            "unreadable": unreadable,
        }

    def _unfollowed(self, changed: dict[Test, Test], paths: set[str]) -> list[Record]:
        """A test that was too long before the change is told apart, since the change cannot have padded it."""
        long = [
            {"path": new.place.path, "line": new.place.line, "fault": "too large" if old.trace.complete else "long"}
            for old, new in changed.items()
            if not all([old.trace.complete, new.trace.complete])
        ]
        cut = paths & {*self._after.cut, *map(self._new_path, self._before.cut)}
        return [{"path": path, "line": None, "fault": "too large"} for path in sorted(cut)] + [
            each for each in long if each["path"] not in cut
        ]

    def _new_path(self, path: str) -> str:
        return self._moved.get(path, path)

    def _may_hold_tests(self, file: ChangedFile) -> bool:
        return file.path.endswith(".rs") or any(map(self._is_test_file, {file.path, file.old_path or file.path}))

    def _unreadable(self) -> Iterator[Record]:
        """The grammars reject some valid code, so a fault in a file that had one is told apart."""
        unread = unread_code(self._files)
        for file in self._files:
            old_path = file.old_path or file.path
            if file.status == "deleted" or not code.language_of(file.path) or not file.hunks:
                continue
            if file.after is None or file.path in unread:
                yield {"path": file.path, "line": None, "fault": "binary" if file.after is None else "too large"}
                continue
            is_new = file.status == "added" or not code.language_of(old_path)
            before = "" if is_new else file.before or ""
            disguised = code.disguised_lines(file.after, file.path)
            if len(disguised) > len(code.disguised_lines(before, file.path)):
                yield {"path": file.path, "line": disguised[0], "fault": "disguised"}
            faults = code.faults_in(self._parse(file.after, file.path))
            had = len(code.faults_in(self._parse(before, old_path))) if faults and before else 0
            if len(faults) > had:
                fault = "new" if is_new else "still" if had else "syntax"
                yield {"path": file.path, "line": code.line_of(faults[0]), "fault": fault}

    def _users(self, files: list[ChangedFile]) -> list[str]:
        """List the unchanged files that may call a shared function which the change edits."""
        words: set[str] = set()
        for file in files:
            if file.before and self._is_test_file(file.path):
                old_path = file.old_path or file.path
                edited = self._before.edited(old_path, file.hunks)
                is_shared = file.path.endswith(".go") or not self._before.tests(old_path)
                words |= edited if is_shared else {PurePosixPath(old_path).stem} if edited else set()
            words |= _patched_for_all(file)
        changed = {file.path for file in self._files}
        others = [path for path in self._after.test_files if path not in changed] if words else []
        users, counts = [], Counter[str]()
        for path, text in zip(others, self._after.texts(others), strict=True):
            may_use = len(words) > _MOST_USERS or any(each in text for each in words)
            used = words & words_in(text) if may_use else set()
            users += [path] if any(counts[word] < _MOST_USERS for word in used) else []
            counts.update(used)
        return users


def _parse(text: str, path: str) -> SgNode:
    language = language_for(path)
    for pattern, plain in language.misread.items() if language else ():
        text = re.sub(pattern, plain, text)
    return code.parse(text, path)


def _patched_for_all(file: ChangedFile) -> set[str]:
    """Give words that the tests hold which an edit to a fixture of every test may skip or patch."""
    if not file.path.endswith("conftest.py") or "autouse" not in (file.after or ""):
        return set()
    lines = lines_in(file.after)
    added = "\n".join(lines[at - 1] for hunk in file.hunks for at in hunk.added)
    skips = {"def"} if re.search(r"\b(skip|xfail)\(", added) else set()
    return skips | set(re.findall(r"(?:setattr|patch|object)\([^\"']*[\"'][\w.]*?(\w+)[\"']", added))


def _id(test: Test) -> tuple[str, str]:
    return test.place.path, test.title


def _is_affected(test: Test, outcome: Outcome) -> bool:
    """A test whose helper or fixture changed has not changed itself, unless it lost something by that."""

    def written(each: Test) -> object:
        return _id(each), each.closure.function.text, each.closure.decorators

    return bool(outcome.losses) or [written(heir) for heir in outcome.heirs] != [written(test)]


def _old_test(test: Test, outcome: Outcome) -> Record:
    return {
        "path": test.place.path,
        "test": test.title,
        "name": test.name,
        "fates": sorted({loss.fate for loss in outcome.losses}),
        "heirs": [{"path": heir.place.path, "test": heir.title, "name": heir.name} for heir in outcome.heirs],
    }
