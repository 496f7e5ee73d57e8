"""`diff`, and what `ci` shows of a change to the policy."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...authoring.diff import Difference, compare
from ...authoring.diff.changes import Change
from ...authoring.diff.effects import EFFECTS
from ...compiler.pipeline import Analysis, analyse_file
from ...compiler.sources.files import Sources
from ...compiler.sources.revision import Revision
from ...model.diagnostics import PolicyError, wrong_call
from ...model.wording import printable, printable_json, shorten
from ...project.registry import Registry
from ...reports.escaping import code_block, code_span, markdown_prose
from ...reports.text import Painter
from ...syntax.source import Span
from ...system.installation import MAIN_POLICIES, PACK
from ..arguments import Root, require_format
from ..discovery import policies_in, policy_of

_MOST_LINES, _MOST_BYTES = 40, 20_000
_STYLES = {"unchanged": "faint", "stricter": "verified", "needs review": "provisional", "weaker": "failed"}


class Differences(list[Difference]):
    """One for each gate and machine. Each has the fields of the JSON as attributes, and `is_harmless`."""

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        """Write them as `text`, `json` or `markdown`."""
        require_format(format, ("text", "json", "markdown"))
        if format == "json":
            return printable_json([_to_dict(each) for each in self])
        if format == "markdown":
            return _markdown(self)
        return "\n".join(line for each in self for line in _lines(each, self, Painter(colour)))


class PolicyChange(NamedTuple):
    """What a change does to its project's policy. If the two cannot be compared, `problem` says why."""

    differences: Differences
    problem: str | None = None

    @property
    def is_harmless(self) -> bool:
        return self.problem is None and all(each.is_harmless for each in self.differences)

    def render(self, format: str = "text", *, colour: bool = False) -> str:
        """Write it for a reviewer, as `text` or `markdown`."""
        require_format(format, ("text", "markdown"))
        head = "What this change does to the policy"
        if format == "markdown":
            body = code_block(self.problem.split("\n"), 0) if self.problem else self.differences.render(format)
            return f"### {head}\n\n{body}"
        lines = map(printable, self.problem.split("\n")) if self.problem else [self.differences.render(colour=colour)]
        return "\n".join([f"{head}:", *lines])

    def beside(self, verdict: str, format: str, *, colour: bool = False) -> str:
        """Add it to a verdict as that is written, in the formats that have a place for it."""
        if format == "json":
            change = {"problem": self.problem, "differences": [_to_dict(each) for each in self.differences]}
            return printable_json(json.loads(verdict) | {"policy_change": change})
        if format == "markdown":
            headline, _, rest = verdict.partition("\n### ")
            return f"{headline}\n{self.render(format)}\n\n### {rest}"
        return f"{self.render(colour=colour)}\n\n{verdict}" if format in ("text", "github") else verdict


def policy_change(root: Root, base: str, head: str, *, registry: Registry | None = None) -> PolicyChange | None:
    """Compare the project's policy at two commits. None if neither it nor anything that it imports differs.

    It reads only those commits, runs no command, and does a bounded amount of work.
    """
    analyses = []
    for commit, which in ((base, "base's"), (head, "new")):
        revision = Revision(folder := os.fspath(root), commit)
        try:
            name = policy_of(folder, revision.has, " in that commit")
            analyses.append(analyse_file(os.path.relpath(name), registry, sources=Sources(revision)))
        except PolicyError as error:
            first = str(error.diagnostics[0]).split("\n")[:_MOST_LINES]
            problem = "\n".join([f"The {which} policy is broken:", *(shorten(line, 300) for line in first)])
            return PolicyChange(Differences(), problem)
    old, new = analyses
    return None if old.sources.sha256 == new.sources.sha256 else PolicyChange(Differences(compare(old, new)))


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
    inside = (os.path.join(path, folder, name) for folder in (".policy", "") for name in MAIN_POLICIES)
    path = os.path.normpath(next(filter(revision.has, inside), path))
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
    head = {"kind": difference.kind, "name": difference.name, "effect": difference.effect, "changes": changes}
    return head | {"reason": difference.reason, "example": difference.example, "test": difference.test}


def _lines(difference: Difference, others: Differences, paint: Painter) -> Iterator[str]:
    effect = paint(difference.effect, _STYLES[difference.effect])
    yield f"{difference.kind} {paint(difference.name, 'strong')}: {effect}"
    for each in difference.changes:
        yield paint(f"  {_said(each)}")
        yield from (paint(f"    {sign} {_shown(span)}") for sign, span in _sides(each))
    if difference.reason:
        yield paint(f"  {_sentence(difference.reason)}")
    if difference.shown_by and not _is_shown(difference, others):
        lead, lines = _example(difference)
        yield from (paint(f"  {lead}"), *(paint(f"    {line}") for line in lines))


def _markdown(differences: Differences) -> str:
    """Gates are left out from the end until it fits in a comment, the harmless ones first."""
    ranked = sorted(differences, key=lambda each: -EFFECTS.index(each.effect))
    parts, room = [], _MOST_BYTES
    for number, difference in enumerate(ranked):
        part = "\n\n".join(_markdown_blocks(difference, differences))
        if (room := room - len(part.encode())) < 0:
            parts.append(f"And {len(ranked) - number} more, of which the worst is {difference.effect}.")
            break
        parts.append(part)
    return "\n\n".join(parts) or "Neither policy has a gate."


def _markdown_blocks(difference: Difference, others: Differences) -> Iterator[str]:
    reason = f" {markdown_prose(_sentence(shorten(difference.reason, 300)))}" if difference.reason else ""
    yield f"The {difference.kind} {code_span(shorten(difference.name))}: **{difference.effect}**.{reason}"
    edits = (
        (shorten(_said(each), 200), *(f"  {sign} {_shown(span)}" for sign, span in _sides(each)))
        for each in difference.changes
    )
    if lines := [line for edit in edits for line in edit]:
        yield code_block(_cut(lines), 0)
    if difference.shown_by and not _is_shown(difference, others):
        lead, lines = _example(difference)
        yield from (lead, code_block(_cut(lines), 0))


def _cut(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [shorten(line, 300) for line in lines[:_MOST_LINES]] + [f"... and {rest} more lines"] * (rest > 0)


def _is_shown(difference: Difference, others: Differences) -> bool:
    """Whether a machine's example is shown with a gate already. It is of a gate that the machine needs."""
    calls = (each.example for each in others if each.kind == "gate")
    return difference.kind == "machine" and difference.example in calls


def _example(difference: Difference) -> tuple[str, list[str]]:
    example = difference.shown_by
    assert example is not None
    lead = f"This was {example.old_grade}, and is now {example.new_grade} and gets through:"
    return lead, (example.test or printable_json(difference.example)).split("\n")


def _said(found: Change) -> str:
    return f"{found.declaration}: {found.message}" if found.declaration else found.message


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _sides(found: Change) -> list[tuple[str, Span]]:
    return [(sign, span) for sign, span in (("-", found.old), ("+", found.new)) if span is not None]


def _shown(span: Span) -> str:
    start = span.source.line_starts[span.line - 1]
    end = span.source.text.find("\n", span.end - 1)
    lines = span.source.text[start : end if end >= 0 else None]
    return f"{span.source.name}:{span.line} | {shorten(' '.join(lines.split()), 200)}"
