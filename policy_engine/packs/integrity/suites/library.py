"""The tests' code in one of the two trees. A file is read and evaluated when a name first leads to it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

from ast_grep_py import SgNode

from ....formats.code import language_of
from ....git.changes.contents import Contents, Hunk
from ..limits import MOST_CHARACTERS
from .facts import Scope, Test, Trace, words_in
from .languages import language_for
from .languages.interface import Language, Module
from .terms import Term

_MOST_STEPS = 300_000  # for all the tests of one file
_STEPS_OF_A_TEST = 100  # what it costs to start one
_MOST_HELPERS = 10  # one within another, which is as deep as a test is followed


class Library:
    def __init__(
        self,
        contents: Contents,
        tree: str,
        texts: dict[str, str | None],
        is_test_file: Callable[[str], bool],
        parse: Callable[[str, str], SgNode],
    ) -> None:
        self._contents, self._tree, self._texts = contents, tree, texts
        self._is_test_file, self._parse = is_test_file, parse
        self._scopes: dict[str, Scope] = {}
        self._tests: dict[str, list[Test]] = {}
        self._resolved: dict[tuple[str, str], str | None] = {}
        self._declared: dict[str, dict[str, str]] = {}
        self._steps: Counter[str] = Counter()
        self.cut: set[str] = set()  # the files that are too long or too deep to follow

    @cached_property
    def test_files(self) -> list[str]:
        return [path for path in self._contents.paths(self._tree) if language_of(path) and self._is_test_file(path)]

    def texts(self, paths: Sequence[str]) -> list[str]:
        if unread := [path for path in paths if path not in self._texts]:
            self._texts |= zip(unread, self._contents.texts(self._tree, unread), strict=True)
        return [self._texts[path] or "" for path in paths]

    def text(self, path: str) -> str:
        return self.texts([path])[0]

    def tests(self, path: str) -> list[Test]:
        language = language_for(path)
        if language is None or not re.search(language.holds_tests, self.text(path)):
            return []
        self._scope(path, language)
        return self._tests[path]

    def edited(self, path: str, hunks: Sequence[Hunk]) -> set[str]:
        """Name what a file defines, besides tests, in lines that a change touches, and what it builds on those."""
        if (language := language_for(path)) is None:
            return set()
        names = self._scope(path, language).names
        tests = {test.name for test in self._tests[path]}
        spans = {key: _lines_of(value) for key, value in names.items() if key not in tests}
        removed = {line for hunk in hunks for line in hunk.removed}
        entered = {hunk.removed.start for hunk in hunks}
        found = {key for key, lines in spans.items() if removed & {*lines} or entered & {*lines[1:]}}
        uses = {key: words_in(names[key].text) for key in spans if names[key].op == "closure"}
        for _ in range(_MOST_HELPERS):
            found |= {key for key, words in uses.items() if not words.isdisjoint(found)}
        return {key.lstrip(".") for key in found}

    def _scope(self, path: str, language: Language) -> Scope:
        if path not in self._scopes:
            scope = self._scopes[path] = Scope(beyond=partial(self._ambient, path, language))
            self._tests[path], origins, text = [], dict[str, str](), self.text(path)
            scope.names["__import__"] = Term("importer", ref=partial(self._import, path, language, origins))
            is_read = False
            with suppress(RecursionError):
                if len(text) <= MOST_CHARACTERS:
                    code = language.lowering(path, self._is_test_file(path)).lower(self._parse(text, path))
                    module = Module(path, text, code, scope, origins, partial(self._neighbours, path, language))
                    self._tests[path] = language.tests(module)
                    is_read = not module.is_cut
            self.cut |= set() if is_read else {path}
            for test in self._tests[path]:
                test.follow = partial(self._follow, path, test.follow)
        return self._scopes[path]

    def _follow(self, path: str, follow: Callable[[], Trace]) -> Trace:
        if self._steps[path] > _MOST_STEPS:
            self.cut.add(path)
            return Trace()
        trace = follow()
        self._steps[path] += trace.steps + _STEPS_OF_A_TEST
        return trace

    def _around(self, path: str, language: Language) -> dict[str, str]:
        """Give the texts of the ambient files, the nearest last."""
        others = sorted((each for each in self.test_files if each != path and language.ambient(path, each)), key=len)
        return dict(zip(others, self.texts(others), strict=True))

    def _neighbours(self, path: str, language: Language, word: str) -> list[Scope]:
        return [self._scope(other, language) for other, text in self._around(path, language).items() if word in text]

    def _ambient(self, path: str, language: Language, word: str) -> Term | None:
        if path not in self._declared:
            around = self._around(path, language).items() if language.declared else ()
            self._declared[path] = {
                each: other for other, text in around for each in re.findall(language.declared, text)
            }
        other = self._declared[path].get(word)
        return self._scope(other, language).names.get(word) if other else None

    def _import(self, path: str, language: Language, origins: dict[str, str], term: Term, scope: Scope) -> None:
        source, alias, original = term.text, term[0].text, term[1].ref
        origins[alias] = source
        if alias == "*":
            found = self._module(path, language, source)
            scope.inherit(*[found] if found else [])
        elif original is None:
            scope.names[alias] = Term("module", alias, ref=partial(self._member, path, language, source))
        else:
            scope.names[alias] = Term(
                "deferred",
                original,
                ref=_once(
                    partial(self._named, path, language, source, original),
                    Term("name", original.rpartition(".")[2], ref=source),
                ),
            )

    def _named(self, path: str, language: Language, source: str, original: str) -> Term | None:
        if found := self._member(path, language, source, original):
            return found
        inner = f"{source}.{original}" if source.strip(".") else source + original
        is_module = self._module(path, language, inner) is not None
        return Term("module", original, ref=partial(self._member, path, language, inner)) if is_module else None

    def _member(self, path: str, language: Language, source: str, dotted: str) -> Term | None:
        scope, (first, _, rest) = self._module(path, language, source), dotted.partition(".")
        found = scope.find(first) if scope and scope.owner(first) else None
        return found.ref.scope.names.get(rest) if found and rest and found.op == "class" else found

    def _module(self, path: str, language: Language, source: str) -> Scope | None:
        if (path, source) not in self._resolved:
            self._resolved[path, source] = self._resolve(path, language, source)
        found = self._resolved[path, source]
        return self._scope(found, language) if found else None

    def _resolve(self, path: str, language: Language, source: str) -> str | None:
        for ending in language.imported(path, source):
            found = [
                each for each in self._by_name.get(ending.rpartition("/")[2], ()) if f"/{each}".endswith(f"/{ending}")
            ]
            # A lone name matches only from the root or beside the file: `json` is not any `json.py` among the tests.
            for each in found:
                if each != path and (each == ending or "/" in ending or path.startswith(each.removesuffix(ending))):
                    return each
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.test_files:
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found


def _lines_of(value: Term) -> Sequence[int]:
    if value.op == "class":
        return [line for each in value.ref.scope.names.values() if each.op != "class" for line in _lines_of(each)]
    if value.op == "closure":
        first = value.ref.function.place.line
        return range(first - len(value.ref.decorators), first + value.text.count("\n") + 1)
    lines = [each.place.line for each in value.walk() if each.place]
    return range(min(lines), max(lines) + 1) if lines else []


def _once(find: Callable[[], Term | None], otherwise: Term) -> Callable[[], Term]:
    """The fallback is in place from the start, so imports that go round in a circle end."""
    found: list[Term] = []

    def value() -> Term:
        if not found:
            found.append(otherwise)
            found[0] = find() or otherwise
        return found[0]

    return value
