"""Finds each test again by its name or its text, and tells whether anything that it depends on has changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from ..facts import Closure, Test
from ..terms import Term


def pair_tests(old: Sequence[Test], new: Sequence[Test], moved: Mapping[str, str]) -> dict[Test, Test]:
    """`moved` gives the new path of each renamed file."""

    def path(test: Test) -> str:
        return moved.get(test.place.path, test.place.path)

    keys: list[Callable[[Test], Hashable]] = [
        lambda test: (path(test), test.group, test.name, test.closure.function.text),
        lambda test: (path(test), test.group, test.name),
        lambda test: (test.name, body_of(test)),
        lambda test: (path(test), test.name),
        body_of,
        lambda test: (test.place.path.rpartition(".")[2], test.group[1:], test.name),
    ]
    pairs: dict[Test, Test] = {}
    for key in keys:
        taken, free = set(pairs.values()), defaultdict(list)
        for test in (each for each in new if each not in taken):
            free[key(test)].append(test)
        for test in (each for each in old if each not in pairs):
            if candidates := free[key(test)]:
                pairs[test] = candidates.pop(0)
    return pairs


def body_of(test: Test) -> str:
    function = test.closure.function
    return "".join(function.text.replace(function.name, "", 1).split())


class Fingerprints:
    """A test's fingerprint covers its text and marks, and whatever its words name in the tests' code."""

    def __init__(self) -> None:
        self._known: dict[object, int] = {}

    def of(self, test: Test) -> int:
        marks = [(mark.kind, mark.condition) for mark in test.marks]
        return hash((self._closure(test.closure), *marks, *map(self._term, test.inputs)))

    def _closure(self, closure: Closure) -> int:
        key = id(closure.function), id(closure.scope)
        if key not in self._known:
            self._known[key] = 0
            words = sorted(closure.function.words - {closure.function.name})
            named = [(word, value) for word in words for value in self._values(closure, word)]
            parts = [(word, self._term(value)) for word, value in named if value.op != "name" or value.text != word]
            self._known[key] = hash((closure.function.text, *closure.decorators, *parts))
        return self._known[key]

    def _values(self, closure: Closure, word: str) -> list[Term]:
        value = closure.scope.find(word) or closure.scope.find(f".{word}")
        if value is None:
            return (
                [each for count in range(5) if (each := closure.scope.find(f"{word}${count}"))]
                if "(" in closure.function.text and closure.function.place.path.endswith(".java")
                else []
            )
        if value.op == "module":
            return [found for each in sorted(closure.function.words) if (found := value.ref(each))]
        return [value]

    def _term(self, term: Term) -> int:
        if term.constant:
            return term.key
        if id(term) not in self._known:
            self._known[id(term)] = 0
            inner = [self._closure(each.ref) for each in term.walk() if each.op == "closure"]
            groups = [each.ref.scope for each in term.walk() if each.op in ("class", "object")]
            members = [each for scope in groups for key, each in scope.members().items() if not key.startswith("test")]
            self._known[id(term)] = hash((term.key, *inner, *map(self._term, members)))
        return self._known[id(term)]
