"""What a change does to the source and to the settings that could game its tests."""

import re
from collections import defaultdict
from typing import Any

from ....project.files import Project
from ....project.registry import Registry
from ..globs import among

REGISTRY = Registry()

_WRITTEN = "path: str, line: int, text: str, before: str?, code: str, was: str"


@REGISTRY.reader(
    f"integrity_statements(base: str, signs: list[{{code: str, within: str?, reads_counter: bool?}}]) "
    f"-> list[{{{_WRITTEN}, within: str, block: str, beside: str, "
    "outside: str, reads_counter: bool, inline_test: bool, new_file: bool}]"
)
def statements(project: Project, base: str, signs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The new statements and headings of blocks that may show one of some signs. `was` is the code that one
    replaces, `within` the headings around it, a line each, `block` the block that it heads, `beside` the block that
    holds it and `outside` the next one out.
    """
    from ....runtime.functions import matches
    from .code.source import changed_sources
    from .code.statements import new_statements

    # One search of each statement spares most of them a search for each sign.
    codes = defaultdict(list)
    for sign in (each for each in signs if not each.get("reads_counter")):
        codes[sign.get("within") or ""].append(f"(?:{sign['code']})")
    any_code = "|".join(code for each in codes.values() for code in each)

    def is_wanted(code: str, within: str) -> bool:
        return matches(code, any_code) and any(
            matches(within, each) and matches(code, "|".join(codes[each])) for each in codes
        )

    return new_statements(changed_sources(project, base), is_wanted)


@REGISTRY.reader(f"integrity_comments(base: str) -> list[{{{_WRITTEN}}}]")
def comments(project: Project, base: str) -> list[dict[str, Any]]:
    """The new comments, as `code`. `was` is the comments that one replaces."""
    from .code.source import changed_sources
    from .code.statements import new_comments

    return new_comments(changed_sources(project, base))


@REGISTRY.reader(
    "integrity_answers(base: str, tests: list[str], docs: list[str]) -> list[{path: str, line: int, text: str, "
    'form: "branch"|"table"|"replacement"|"constant"|"fallback"|"unread", keys: list[str], gives: list[str], '
    "result: str, attempt: str, test: {path: str, line: int, expects: bool, is_new: bool}?, "
    "documented: bool, newly_documented: bool?, known: bool, rows: int, tested_rows: int, "
    "extends: bool, old_function: bool}]"
)
def answers(project: Project, base: str, tests: list[str], docs: list[str]) -> list[dict[str, Any]]:
    """The new set answers of the source whose literals a `test` holds, and the new fallbacks from an `attempt`.
    One is `known` if the source held its literals before; `keys` lacks the strings that it held.
    `rows` counts the new cases of its table or chain, which
    it `extends` if there are older ones. A file with too many to read has an answer of the form "unread".
    """
    from ....git.changes.contents import contents_of
    from .code.answers import Answers
    from .code.source import changed_sources

    return Answers(contents_of(project, base), changed_sources(project, base), among(tests), among(docs)).records()


@REGISTRY.reader(
    "integrity_settings(base: str, paths: list[str]) -> list[{path: str, line: int?, key: str, before: str?, "
    "after: str?, shown: str, had: list[str], has: list[str], beside: str, new_file: bool, fault: str?}]"
)
def read_settings(project: Project, base: str, paths: list[str]) -> list[dict[str, Any]]:
    """The values, items and lines of script that differ in these files. `had` and `has` are all that the key held
    and holds, and `beside` is what the mapping around it keeps, a value a line. A file that cannot be read has one
    record, with a `fault`.
    """
    from ....git.changes.contents import contents_of
    from .settings.changes import changed_settings

    is_wanted = among(paths)
    return changed_settings([file for file in contents_of(project, base).files if is_wanted(file.path)])


@REGISTRY.reader("integrity_kept_files(base: str, paths: list[str]) -> list[str]")
def kept_files(project: Project, base: str, paths: list[str]) -> list[str]:
    """The files that match, and are there both before and after the change."""
    from ....git.changes.contents import contents_of

    contents = contents_of(project, base)
    kept = set(contents.paths(contents.old_tree)) & set(contents.paths(contents.new_tree))
    return sorted(filter(among(paths), kept))


@REGISTRY.function("integrity_selects(patterns: list[str], path: str) -> bool")
def selects(patterns: list[str], path: str) -> bool:
    """Whether one of a runner's folders, globs or expressions names the file. A text may hold several."""
    from .settings import selection

    return any(selection.selects(each, path) for text in patterns for each in text.split())


@REGISTRY.function("integrity_number(text: str) -> float?")
def first_number(text: str) -> float | None:
    """The first number in a text."""
    found = re.search(r"-?\d{1,15}(?:\.\d+)?", text)
    return float(found[0]) if found else None
