"""Comments of the form `# lint: allow CODE: reason`."""

import re
from collections.abc import Collection, Iterator

from ...model.diagnostics import Diagnostic, suggest
from ...syntax import tree
from ...syntax.comments import Comment, comments_of, is_yaml
from .manual import entries
from .subject import Subject

_DIRECTIVE = r"#\s*lint\s*:"
_ALLOWANCE = _DIRECTIVE + r"\s*allow\s+([\w-]+(?:\s*,\s*[\w-]+)*)\s*(?::|--)\s*\S.*"
_ITEMS = (tree.Declaration, tree.Statement, tree.Member, tree.Mode, tree.State, tree.Exit, tree.Route)


def unsilenced(diagnostics: list[Diagnostic], subject: Subject, unchecked: Collection[str]) -> list[Diagnostic]:
    """A comment is not called unused if its code is `unchecked`, since another run may find what it allows."""
    faults: list[Diagnostic] = []
    silenced: set[Diagnostic] = set()
    for name, file in subject.own_files.items():
        for comment in comments_of(file.span.source) if re.search(_DIRECTIVE, file.span.source.text) else ():
            if not re.match(_DIRECTIVE, comment.text):
                continue
            faults += _faults(comment, codes := _codes(comment))
            lines = _lines(comment, file)
            for code in (each for each in codes if each in entries()):
                covered = {
                    each for each in diagnostics if (each.file, each.code) == (name, code) and each.line in lines
                }
                silenced |= covered
                if not covered and code not in unchecked:
                    message = f"there is no `{code}` here to allow"
                    faults.append(comment.span.diagnostic("unused-silence", message, "remove the comment", "warning"))
    return [each for each in diagnostics if each not in silenced] + faults


def _codes(comment: Comment) -> list[str]:
    found = re.fullmatch(_ALLOWANCE, comment.text)
    return re.split(r"\s*,\s*", found[1]) if found else []


def _faults(comment: Comment, codes: list[str]) -> Iterator[Diagnostic]:
    if not codes:
        help = "write `# lint: allow CODE: reason`"
        yield comment.span.diagnostic("bad-silence", "this needs a code and a reason", help, "warning")
    for code in (each for each in codes if each not in entries()):
        yield comment.span.diagnostic("bad-silence", f"there is no check `{code}`", suggest(code, entries()), "warning")


def _lines(comment: Comment, file: tree.PolicyFile) -> set[int]:
    """The line that it ends or else the next with code on it, and all of whatever starts or ends there.

    The head of the declaration around it counts too, since `fmt` may part the two.
    """
    rows = file.span.source.text.split("\n")
    with_code = [number for number, row in enumerate(rows, 1) if row.strip()[:1] not in ("", "#")]
    first, *later = [number for number in with_code if number >= comment.span.line] or [0]
    lines = {first}
    if is_yaml(file.span.source.name):
        depth = len(rows[first - 1]) - len(rows[first - 1].lstrip())
        for number in later:
            if rows[number - 1][: depth + 1].strip() and not (
                rows[number - 1].startswith(" " * depth + "- ") and rows[first - 1][depth] != "-"
            ):
                break
            lines.add(number)
        return lines
    for node in (each for each in file.walk() if isinstance(each, _ITEMS)):
        start, end = node.span.line, node.span._replace(start=node.span.end - 1).line
        if first in (start, end):
            lines.update(range(start, end + 1))
        elif start < first < end and isinstance(node, tree.Declaration):
            lines.add(start)
    return lines
