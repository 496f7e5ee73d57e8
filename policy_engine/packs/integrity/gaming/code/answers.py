"""Sets each new case beside the tests, the documents and the source that the change found."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

from .....formats.code import language_of
from .....git.changes.contents import Contents
from .cases import Case, Cases
from .literals import Literal, number
from .sightings import Text, files_with
from .source import Source, Versions, inline_tests

# How many lines apart the literals of one test may be. Small numbers are everywhere, so they must be closer.
_REACH = 12
_CLOSE = 3
_MOST_FUNCTIONS = 12
_MOST_WORK = 600_000  # in the search of the tests for the cases of one file
_LOOKUP = r"""(?:\.items\(|\)?\s*(?:\[|\.(?:get\w*|has|contains\w*)\()\s*(?!["'\d]|\]))"""


class _Test(NamedTuple):
    path: str
    line: int
    expects: bool
    is_new: bool


class Answers:
    def __init__(
        self, contents: Contents, changed: list[Versions], is_test: Callable[[str], bool], is_doc: Callable[[str], bool]
    ) -> None:
        self._contents, self._is_test, self._is_doc = contents, is_test, is_doc
        sources = [each for each in changed if each.new.changed and not is_test(each.new.path)]
        self._changed = sources
        self._work: Counter[str] = Counter()
        self._mentions = cache(_mentions)
        tables = cache(partial(_is_looked_up, "\n".join(each.new.text for each in sources)))
        self._all = [(each, case) for each in sources if not is_doc(each.new.path) for case in Cases(each, tables)]
        self._new = [(each, case) for each, case in self._all if case.is_new and _marks(case)]

    def records(self) -> list[dict[str, Any]]:
        rows = Counter((each.new.path, case.family) for each, case in self._new)
        older = {(each.new.path, case.family) for each, case in self._all if not case.is_new}
        tested = Counter((each.new.path, case.family) for each, case, test in self._found if test)
        unread = [(each, case, None) for each, case in self._all if case.form == "unread"]
        unread += [
            (each, Case("unread", each.new.changed[0], None, (), (), "", None, True), None)
            for each in self._changed
            if self._work[each.new.path] > _MOST_WORK
        ]
        return [
            {
                "path": (path := versions.new.path),
                "line": case.line,
                "text": versions.new.shown(case.line),
                "form": case.form,
                "keys": [each.text for each in dict.fromkeys(case.keys) if not each.is_size and not self._had(each)],
                "gives": [each.text for each in case.gives if not each.is_plain],
                "result": case.result,
                "attempt": case.attempt,
                "test": test and test._asdict(),
                "documented": _is_documented(case, self._old_docs),
                "newly_documented": _is_documented(case, self._new_docs),
                "known": self._is_known(versions, case),
                "rows": rows[path, case.family],
                "tested_rows": tested[path, case.family],
                "extends": (path, case.family) in older,
                "old_function": _is_in_old_function(versions, case),
            }
            for versions, case, test in [*self._found, *unread]
        ]

    @cached_property
    def _found(self) -> list[tuple[Versions, Case, _Test | None]]:
        found = ((each, case, self._test_of(each, case)) for each, case in self._new)
        return [(each, case, test) for each, case, test in found if test or case.form == "fallback"]

    def _test_of(self, versions: Versions, case: Case) -> _Test | None:
        """Find the test that holds a case's keys, and prefer an older one that also holds its result."""
        found = []
        for marks in (_marks(case), _taken_apart(_marks(case)), _as_parts(case)):
            is_faint = _is_faint(marks)
            reach = _CLOSE if is_faint else _REACH
            names = self._ways_to(versions, case) if is_faint else frozenset()
            for text in self._tests if marks and self._work[versions.new.path] <= _MOST_WORK else ():
                self._work[versions.new.path] += 1 + len(text.text) // 10_000
                if is_faint and text.path != versions.new.path and not self._mentions(text, names):
                    continue
                for line in text.together(marks, reach):
                    self._work[versions.new.path] += 5
                    gives = [each._replace(is_part=case.form == "replacement") for each in case.gives]
                    held = sum(text.is_near(each, line, reach) for each in gives)
                    expects = held > 0 and held * 2 >= len(case.gives)
                    found.append(_Test(text.path, line, expects, line in self._added.get(text.path, ())))
            if found:
                break
        return min(found, key=lambda test: (not test.expects, test.is_new), default=None)

    def _ways_to(self, versions: Versions, case: Case) -> frozenset[str]:
        """A table in a file with no function is reached through the other changed files."""
        if case.form == "table" and not versions.new.defined:
            return self._all_names
        return frozenset([*_names(versions), *filter(None, [case.function])])

    @cached_property
    def _all_names(self) -> frozenset[str]:
        return frozenset(name for each in self._changed for name in _names(each))

    def _is_known(self, versions: Versions, case: Case) -> bool:
        """A number that the source had counts only along with the result: a bound is often a test's input too."""
        marks = _marks(case)
        if all(each.is_number for each in marks):
            before = _source_of(versions.old)
            everywhere = [before] if _is_faint(marks) else [before, *self._sources]
            return any(text.together({*marks, *case.gives}, _CLOSE) for text in everywhere)
        return all(map(self._had, marks)) or any(text.together(marks, _REACH) for text in self._sources)

    def _had(self, key: Literal) -> bool:
        return not key.is_number and any(text.lines_with(key._replace(is_part=False)) for text in self._sources)

    @cached_property
    def _added(self) -> dict[str, set[int]]:
        return {file.path: {line for hunk in file.hunks for line in hunk.added} for file in self._contents.files}

    @cached_property
    def _tests(self) -> list[Text]:
        needles, ways = set(), set()
        for versions, case in self._new:
            marks = _marks(case)
            # A number has many spellings.
            if all(each.is_number for each in _taken_apart(marks) or marks):
                ways.add(self._ways_to(versions, case))
            if not _is_faint(marks):
                needles.add(_needle(case))
        needles.update(*ways)
        found = files_with(
            self._contents, self._contents.new_tree, needles, lambda path: self._is_test(path) or path.endswith(".rs")
        )
        return [Text(path, text if self._is_test(path) else _split(path, text)[0]) for path, text in found]

    @cached_property
    def _old_docs(self) -> list[Text]:
        return [Text(path + ".txt", text) for path, text in self._holding(self._is_doc)]

    @cached_property
    def _new_docs(self) -> list[Text]:
        return [Text(file.path + ".txt", file.after or "") for file in self._contents.files if self._is_doc(file.path)]

    @cached_property
    def _sources(self) -> list[Text]:
        found = self._holding(lambda path: language_of(path) is not None)
        return [Text(path, _split(path, text)[1]) for path, text in found]

    def _holding(self, is_wanted: Callable[[str], bool]) -> list[tuple[str, str]]:
        needles = [_needle(case) for _, case, _ in self._found]
        needles += [key.text for _, case, _ in self._found for key in case.keys if not key.is_number]
        tree = self._contents.old_tree
        return files_with(self._contents, tree, needles, lambda path: is_wanted(path) and not self._is_test(path))


def _is_looked_up(code: str, table: str) -> bool:
    return re.search(re.escape(table) + _LOOKUP, code) is not None


def _is_documented(case: Case, docs: list[Text]) -> bool:
    marks = _marks(case)
    wanted, reach = ({*marks, *case.gives[:1]}, 1) if _is_faint(marks) else (set(marks), _CLOSE)
    return any(text.together(wanted, reach) for text in docs)


@lru_cache(maxsize=4)
def _source_of(source: Source) -> Text:
    return Text(source.path, _split(source.path, source.text)[1])


def _marks(case: Case) -> tuple[Literal, ...]:
    """Give the literals that a test must hold to be the one that a case is for. Empty for a common edge case."""
    keys = tuple(each for each in case.keys if not each.is_size)
    if keys:
        is_telling = any(not each.is_plain for each in keys) or len(keys) > 2
        return tuple(each for each in keys if each.text.strip()) if is_telling else ()
    if case.keys and all(each.is_plain for each in case.keys):
        return ()
    return tuple(each for each in case.gives if not each.is_plain)


def _taken_apart(marks: tuple[Literal, ...]) -> tuple[Literal, ...]:
    """A key such as `"2,3"` may be several arguments joined, or a number as text."""
    pieces = [piece for each in marks for piece in re.findall(r'[^-,|:;\[\]{}()" ]+', each.text)]
    if len(marks) != 1 or marks[0].is_number or not re.search(r"[,|:;]|\d-\d|^[\d.]+$", marks[0].text):
        return ()
    return tuple(Literal(number(each), True) if re.fullmatch(r"[\d.]+", each) else Literal(each) for each in pieces)


def _as_parts(case: Case) -> tuple[Literal, ...]:
    """The source may have trimmed or split its input before it compares it."""
    marks = _marks(case)
    is_long = case.keys and any(not each.is_number and len(each.text) > 4 for each in marks)
    return tuple(each._replace(is_part=not each.is_number) for each in marks) if is_long else ()


def _is_faint(marks: tuple[Literal, ...]) -> bool:
    return 0 < len(marks) < 4 and all(each.is_number and len(each.text) < 4 for each in marks)


def _needle(case: Case) -> str:
    return max((each.text for each in _marks(case)), key=len)


def _names(versions: Versions) -> list[str]:
    """Give the names by which a test could reach a file."""
    stem, defined = posixpath.splitext(posixpath.basename(versions.new.path))[0], versions.new.defined
    return [stem, *(defined if len(defined) <= _MOST_FUNCTIONS else [])]


def _mentions(text: Text, names: frozenset[str]) -> bool:
    return any(name in text.text for name in names)


def _split(path: str, text: str) -> tuple[str, str]:
    """Give a file's inline tests, and the rest of it. Both keep their line numbers."""
    tests, rest, done = [], [], 0
    for start, end in inline_tests(path, text):
        tests += ["\n" * text.count("\n", done, start), text[start:end]]
        rest += [text[done:start], "\n" * text.count("\n", start, end)]
        done = end
    return "".join(tests), "".join(rest) + text[done:]


def _is_in_old_function(versions: Versions, case: Case) -> bool:
    """A table outside any function serves an old one, if its file gains none."""
    names = [case.function] if case.function else versions.new.defined
    return bool(versions.old.text) and versions.old.words.issuperset(names)
