"""The built-in functions whose work is not in proportion to one argument. Each charges its steps, and then does it."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from time import process_time
from typing import Any, TypeVar

from ..model.errors import EvaluationError
from ..model.limits import NESTING, Pay, spend, unpaid
from ..project.files import Project
from . import functions
from .evaluation.metering import TEXT_COMPARED, TEXT_COPIED, cost_of_order, cost_of_search, holds, sized
from .evaluation.state import Evaluation
from .functions import Key

T = TypeVar("T")

# With more patterns than this in use, one may have to be compiled again each time.
_MOST_KEPT = 1000
_LONG_PATH = 256
# At worst RE2 takes about 10 ns for each pair of a character and a part of the pattern. At best, 2 ns a character.
_PAIRS_WORTH_TIMING, _PAIRS_FOR_A_SECOND = 1024, 100_000_000


def numbers(evaluation: Evaluation, start: int, stop: int | None) -> list[int]:
    length = start if stop is None else stop - start
    if 0 < length <= functions.MAX_RANGE:
        spend(evaluation.steps, length * (1 + start.bit_length() // 64))
    return functions.numbers(start, stop)


def smallest(evaluation: Evaluation, items: list[Any], by: Key | None) -> Any:
    _pay_for_extreme(evaluation, items, by)
    return functions.smallest(items, by)


def largest(evaluation: Evaluation, items: list[Any], by: Key | None) -> Any:
    _pay_for_extreme(evaluation, items, by)
    return functions.largest(items, by)


def _pay_for_extreme(evaluation: Evaluation, items: list[Any], by: Key | None) -> None:
    texts = _texts(items, by)
    longest = max(texts, key=len) if texts else ""
    spend(evaluation.steps, len(items) + sum(4 + cost_of_order(each, max(each, longest, key=len)) for each in texts))


def in_order(evaluation: Evaluation, items: list[Any], by: Key | None) -> list[Any]:
    comparisons = len(items).bit_length()
    long_texts = sum(map(len, _texts(items, by))) // TEXT_COMPARED
    spend(evaluation.steps, len(items) * (2 + comparisons // 4) + long_texts * comparisons)
    return functions.in_order(items, by)


def unique(evaluation: Evaluation, items: list[Any], by: Key | None) -> list[Any]:
    spend(evaluation.steps, 2 * len(items) + sum(map(len, _texts(items, by))) // TEXT_COMPARED)
    return functions.unique(items, by)


def _texts(items: list[Any], by: Key | None) -> list[str]:
    """The keys of the items, if they are texts."""
    if not items or not isinstance(by(items[0]) if by else items[0], str):
        return []
    return [key for key in (map(by, items) if by else items) if isinstance(key, str)]


def index_of(evaluation: Evaluation, items: list[str], item: str) -> int | None:
    return functions.index_of(items, item) if holds(evaluation.steps, item, items) else None


def split(evaluation: Evaluation, text: str, separator: str) -> list[str]:
    if len(text) > TEXT_COPIED and separator:
        spend(evaluation.steps, 3 * cost_of_search(separator, text))
        spend(evaluation.steps, 2 * sized(evaluation.steps, text, TEXT_COPIED).count(separator))
    return functions.split(text, separator)


def join(evaluation: Evaluation, pieces: list[str], separator: str) -> str:
    length = sum(map(len, pieces)) + len(pieces) * len(separator)
    if length + len(pieces) > TEXT_COPIED:
        is_ascii = separator.isascii() and all(map(str.isascii, pieces))
        spend(evaluation.steps, len(pieces) // 4 + _cost_of_text(length, is_ascii))
    return functions.join(pieces, separator)


def replace(evaluation: Evaluation, text: str, old: str, new: str) -> str:
    if len(text) + len(new) > TEXT_COPIED:
        spend(evaluation.steps, 3 * cost_of_search(old, text))
        if times := text.count(old):
            length = len(text) + times * len(new)
            spend(evaluation.steps, times // 8 + _cost_of_text(length, text.isascii() and new.isascii()))
    return functions.replace(text, old, new)


def _cost_of_text(length: int, is_ascii: bool) -> int:
    return length * (1 if is_ascii else 4) // TEXT_COPIED


def matches(evaluation: Evaluation, text: str, pattern: str) -> bool:
    return _searched(evaluation, text, pattern, lambda _: functions.matches(text, pattern))


def find_all(evaluation: Evaluation, text: str, pattern: str) -> list[str]:
    def search(look: Pay) -> list[str]:
        found = []
        for each in functions.each_match(text, pattern):
            spend(evaluation.steps, steps := 24 + len(each) // TEXT_COPIED)
            # The search for each match may have run on to the end of the text.
            look(steps)
            found.append(each)
        return found

    return _searched(evaluation, text, pattern, search)


def _searched(evaluation: Evaluation, text: str, pattern: str, search: Callable[[Pay], T]) -> T:
    """Charge for one pass through the text. Nothing shows beforehand whether RE2 will need more, so it is timed."""
    size = _paid_pattern(evaluation, pattern).programsize
    spend(evaluation.steps, steps := len(text) * (256 + size) // 8192 + len(pattern) // TEXT_COMPARED)
    if len(text) * size < _PAIRS_WORTH_TIMING:
        return search(unpaid)
    watch = partial(evaluation.project.memory.meter.watch, "the search for a pattern", 12 + steps)
    if len(text) * size > _PAIRS_FOR_A_SECOND:
        return _searched_apart(search, watch(process_time))
    found = search(look := watch())
    look(0)
    return found


def _searched_apart(search: Callable[[Pay], T], look: Pay) -> T:
    """RE2 cannot be interrupted, but it can be left behind in a thread."""
    from concurrent.futures import Future, wait
    from threading import Thread

    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(search(look))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=work, daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        look(0)
    look(0)
    return outcome.result()


def _paid_pattern(evaluation: Evaluation, pattern: str) -> Any:
    steps, paid = evaluation.steps, evaluation.request.patterns_paid_for
    if pattern not in paid or len(paid) > _MOST_KEPT:
        spend(steps, 100 + 4 * len(pattern))
        try:
            size = functions.compiled_pattern(pattern).programsize
        except EvaluationError as error:
            # RE2 finds that a pattern is too large only once it has compiled all that it has room for.
            spend(steps, 500_000 if "too large" in str(error) else 0)
            raise
        spend(steps, 4 * size)
        paid.add(pattern)
    return functions.compiled_pattern(pattern)


def glob(evaluation: Evaluation, path: str, patterns: str | list[str]) -> bool:
    listed = [patterns] if isinstance(patterns, str) else patterns
    spend(evaluation.steps, _cost_of_compiling(evaluation, listed) + (1 + len(listed)) * cost_of_glob(path))
    return functions.glob(path, patterns)


def cost_of_glob(path: str) -> int:
    """Two stars can try each pair of places in a path."""
    return 1 + len(path) // 64 if len(path) < _LONG_PATH else len(path) ** 2 // 128


def globbed(evaluation: Evaluation, path: str) -> str:
    """Charge for matching a long path against one glob."""
    spend(evaluation.steps, cost_of_glob(path))
    return path


def sifted(
    evaluation: Evaluation, sift: Callable[..., list[str]], paths: list[str], patterns: list[str], *options: Any
) -> list[str]:
    """For a function that matches many paths against many globs, and passes over most pairs at little cost."""
    each_pattern = sum(map(len, paths)) // 256 + sum(cost_of_glob(path) for path in paths if len(path) >= _LONG_PATH)
    spend(evaluation.steps, len(paths) + _cost_of_compiling(evaluation, patterns) + len(patterns) * (8 + each_pattern))
    return sift(paths, patterns, *options)


def on_file(evaluation: Evaluation, look: Callable[[Project, str], Any], project: Project, path: str) -> Any:
    """For a function that looks at a file. What the check already knows of one costs little."""
    memory = project.memory
    if look is functions.file_sha256 or look is functions.file_size:
        is_known = path in memory.contents or (look is functions.file_size and path in memory.sizes)
    else:
        is_known = memory.kinds.get(path, "symlink") != "symlink"
    if not is_known:
        memory.meter.for_path(path)
    return look(project, path)


def in_xml(evaluation: Evaluation, find: Callable[[Any, str], Any], element: Any, path: str) -> Any:
    """For a function that follows a path of elements. It pays for all that are no deeper than the path can reach."""
    level, parts = [element], 1 + path.count("/") + path.count("[")
    for _ in range(NESTING.ceiling if "//" in path else min(parts, NESTING.ceiling)):
        lists = [
            each["children"] for each in level if isinstance(each, dict) and isinstance(each.get("children"), list)
        ]
        if not lists:
            break
        spend(evaluation.steps, sum(map(len, lists)) * (2 + parts))
        level = list(chain.from_iterable(lists))
    return find(element, path)


def _cost_of_compiling(evaluation: Evaluation, globs: list[str]) -> int:
    paid = evaluation.request.globs_paid_for
    if len(paid) > 4 * _MOST_KEPT:
        paid.clear()
    if paid.issuperset(globs):
        return 0
    new = set(globs) - paid
    paid |= new
    return sum(200 + 16 * len(each) for each in new)
