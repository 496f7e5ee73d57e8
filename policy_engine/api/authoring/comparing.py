"""`diff`."""

import os
from collections.abc import Iterator
from typing import Any

from ...authoring.diff import Difference, compare
from ...authoring.diff.changes import Change
from ...compiler.pipeline import Analysis, analyse_file
from ...compiler.sources.files import Sources
from ...compiler.sources.revision import Revision
from ...model.diagnostics import wrong_call
from ...model.wording import printable_json, shorten
from ...project.registry import Registry
from ...reports.text import Painter
from ...syntax.source import Span
from ...system.installation import PACK
from ..arguments import Root, require_format
from ..discovery import policies_in

_STYLES = {"unchanged": "faint", "stricter": "verified", "needs review": "provisional", "weaker": "failed"}


class Differences(list[Difference]):
    """One for each gate and machine, with its `kind`, `name`, `effect`, `is_harmless` and `changes`."""

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        require_format(format, ("text", "json"))
        if format == "json":
            return printable_json([_to_dict(each) for each in self])
        return "\n".join(line for each in self for line in _lines(each, Painter(colour)))


def diff(old: Root, new: Root, *, registry: Registry | None = None) -> Differences:
    """Say what a change of policy does to each gate. Each side is a file, a project, `pack:NAME` or `REV:PATH`."""
    differences = compare(_analysis(os.fspath(old), registry), _analysis(os.fspath(new), registry))
    if not differences:
        raise wrong_call("unknown-gate", "neither policy has a gate", "compare the policies that import these files")
    return Differences(differences)


def _analysis(word: str, registry: Registry | None) -> Analysis:
    rev, colon, path = word.partition(":")
    if not colon or word.startswith(PACK) or os.path.exists(word):
        policy, *others = policies_in([word])
        if others:
            raise wrong_call("usage", f"`{word}` holds several policies", "name one")
        return analyse_file(policy, registry)
    revision = Revision(".", rev)
    # As in git, the path is from the repository's top unless it starts with a dot folder.
    path = path if path.startswith(("./", "../")) else os.path.relpath(os.path.join(revision.top, path))
    return analyse_file(path, registry, sources=Sources(revision))


def _to_dict(difference: Difference) -> dict[str, Any]:
    changes = [
        {"effect": each.effect, "declaration": each.declaration or None, "message": each.message}
        | {
            side: span and {"file": span.source.name, "line": span.line}
            for side, span in (("old", each.old), ("new", each.new))
        }
        for each in difference.changes
    ]
    return {"kind": difference.kind, "name": difference.name, "effect": difference.effect, "changes": changes}


def _lines(difference: Difference, paint: Painter) -> Iterator[str]:
    effect = paint(difference.effect, _STYLES[difference.effect])
    yield f"{difference.kind} {paint(difference.name, 'strong')}: {effect}"
    for each in difference.changes:
        about = f"{each.declaration}: " if each.declaration else ""
        yield f"  {paint(each.effect, _STYLES[each.effect])}  {paint(about + each.message)}"
        yield from (paint(f"    {sign} {_shown(span)}") for sign, span in _sides(each))


def _sides(found: Change) -> list[tuple[str, Span]]:
    return [(sign, span) for sign, span in (("-", found.old), ("+", found.new)) if span is not None]


def _shown(span: Span) -> str:
    start = span.source.line_starts[span.line - 1]
    end = span.source.text.find("\n", span.end - 1)
    lines = span.source.text[start : end if end >= 0 else None]
    return f"{span.source.name}:{span.line} | {shorten(' '.join(lines.split()), 200)}"
