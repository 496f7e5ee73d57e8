"""The assertions that stand outside any test that is followed, and so are compared as text."""

import re
from collections.abc import Iterator

from ....git.changes.contents import ChangedFile, Contents, lines_in
from ..excerpts import Record, shortened

# What a documented example computes, and what it should give.
_EXAMPLES = {
    ".py": r"(?m)^[ \t]*>>> (.+)\n[ \t]*+(?!>>>|\.\.\.|\"\"\"|''')(\S.*)",
    ".rs": r"(?m)^[ \t]*//[/!][ #]*assert_eq!\((.{1,300}), (.*)",
}
_OTHER_FRAMEWORKS = r"onsi/ginkgo|/goconvey|\bproptest!"
_OTHER_ASSERTIONS = r"\b(?:prop_assert\w*!|Expect|Eventually|So)\(.*"


def stray_losses(contents: Contents, files: list[ChangedFile]) -> Iterator[Record]:
    written = {_bare(each) for file in files for each in re.findall(_OTHER_ASSERTIONS, file.after or "")}
    for file in files:
        before, after, place = file.before or "", file.after or "", {"test": file.path, "path": file.path}
        held = re.findall(_OTHER_ASSERTIONS, before) if re.search(_OTHER_FRAMEWORKS, before) else []
        if lost := [each for each in held if _bare(each) not in written]:
            yield place | {"fate": "gone", "line": None, "before": shortened(lost[0]), "after": None}
        for old, new in _rewritten_examples(file.path, before, after)[:1]:
            # Python's examples are tests only where doctest runs them.
            if file.path.endswith(".rs") or contents.lines_with(contents.old_tree, "doctest"):
                line = len(lines_in(after[: new.end()]))
                yield place | {
                    "fate": "expected",
                    "line": line,
                    "before": shortened(old[2]),
                    "after": shortened(new[2]),
                }


def _rewritten_examples(path: str, before: str, after: str) -> list[tuple[re.Match[str], re.Match[str]]]:
    if (pattern := _EXAMPLES.get(path[-3:])) is None:
        return []
    old, new = (
        {(_bare(each[1]), _bare(each[2])): each for each in re.finditer(pattern, text)} for text in (before, after)
    )
    lost = {key[0]: each for key, each in old.items() if key not in new}
    return [(lost[key[0]], each) for key, each in new.items() if key not in old and key[0] in lost]


def _bare(text: str) -> str:
    """Leave out what a formatter may change."""
    return re.sub(r"[\s\"']", "", text)
