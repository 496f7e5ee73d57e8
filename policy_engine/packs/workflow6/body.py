"""The sections and tables of a Workflow 6 artifact, under their standard names."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .markdown import Part, fold, split_at_headings, tables_in, trim, visible_rows

# A trailing note can start only below all of these.
_HEADINGS_ABOVE_A_NOTE = {
    "work-plan": ("intent", "acceptance", "boundaries", "risks"),
    "delivery-evidence": ("summary",),
    "work-review": ("assessment", "next action"),
}
_SECTION_ALIASES = {
    "Intent": ("goal", "intent contract"),
    "Acceptance": ("acceptance outcomes", "success criteria"),
    "Boundaries": ("authority", "authority envelope"),
    "Risks": ("risk summary",),
    "Verification": ("root checks", "planned checks"),
    "Summary": ("delivery summary",),
    "Assessment": ("result", "review result"),
    "Evidence coverage": ("coverage",),
    "Findings": ("issues",),
    "Next action": ("recommendation",),
    "Correction plan": ("correction",),
}
_SECTION_NAMES = {alias: name for name, aliases in _SECTION_ALIASES.items() for alias in (fold(name), *aliases)}
_COLUMN_ALIASES = {
    "check_id": ("check",),
    "step_id": ("step",),
    "cost_class": ("cost",),
    "evidence_class": ("verification owner", "evidence owner"),
    "prerequisites": ("prerequisite", "dependencies"),
    "finding_key": ("finding",),
    "learning_id": ("learning", "candidate", "candidate id"),
}
_COLUMN_NAMES = {alias: name for name, aliases in _COLUMN_ALIASES.items() for alias in aliases}

# No heading can be this, since it has a line break.
_NESTED = "Acceptance\nVerification"
_CHECK = "verification_intent expected_evidence required evidence_class cost_class prerequisites"
# Each kind of table: the section that holds it, and its columns.
_TABLES = {
    "verification": ("Verification", f"check_id objectives {_CHECK}"),
    "nested_verification": (_NESTED, f"check_id objectives {_CHECK}"),
    "coverage": ("Evidence coverage", "kind inspected reused result evidence"),
    "findings": ("Findings", "finding_key severity objectives checks evidence reasoning"),
    "correction": (
        "Correction plan",
        "correction_id root_plan source_review base_evidence predecessor_correction risk",
    ),
    "fixes": ("Correction plan", "fix_id finding_keys root_objectives root_checks required_outcome evidence"),
    "steps": (
        "Correction plan",
        "step_id fix_ids targets required_outcome implementation_latitude completion_probe check_ids deviation_action",
    ),
    "checks": ("Correction plan", f"check_id fix_ids {_CHECK}"),
    "learnings": (
        "Correction plan",
        "learning_id finding_keys reusable_guidance candidate_targets confirmation_evidence",
    ),
}


class Body(NamedTuple):
    """`lines` gives the line of each section, table and row, by its identity."""

    sections: list[dict[str, Any]]
    tables: dict[str, list[dict[str, Any]]]
    lines: dict[int, int]


def read_body(text: str, first_line: int, kind: Any) -> Body:
    body = Body([], {}, {})
    parts: dict[str, Part] = {}
    for part in split_at_headings(_without_note(text, kind), "## ", first_line):
        name = _SECTION_NAMES.get(fold(part.title), part.title)
        subsections = split_at_headings(part.text, "### ", part.line + 1)
        body.sections.append({"name": name, "text": trim(part.text), "headings": [each.title for each in subsections]})
        body.lines[id(body.sections[-1])] = part.line
        parts.setdefault(name, part)
        for each in subsections:
            if name == "Acceptance" and fold(each.title) == "verification":
                parts.setdefault(_NESTED, each)
    for table, (section, columns) in _TABLES.items():
        body.tables[table] = list(_matching(parts[section], columns.split(), body.lines)) if section in parts else []
    return body


def _without_note(text: str, kind: Any) -> str:
    awaited = set(_HEADINGS_ABOVE_A_NOTE.get(kind, ()) if isinstance(kind, str) else ())
    end = None
    for number, row in enumerate(visible_rows(text)):
        if row.startswith("## "):
            awaited.discard(trim(row[3:]).lower())
        elif row.rstrip(" \t") == "---" and not awaited:
            end = number
    return "\n".join(text.split("\n")[:end])


def _matching(part: Part, wanted: list[str], lines: dict[int, int]) -> Iterator[dict[str, Any]]:
    for table in tables_in(part):
        names = [_COLUMN_NAMES.get(folded, folded.replace(" ", "_")) for folded in map(fold, table.columns)]
        if all(names.count(name) == 1 for name in wanted):
            rows = [{name: cells[names.index(name)] for name in wanted} for cells in table.rows]
            extra = [column for column, name in zip(table.columns, names, strict=True) if name not in wanted]
            found = {"rows": rows, "extra_columns": extra}
            lines[id(found)] = table.line
            lines.update((id(row), line) for line, row in enumerate(rows, table.line + 2))
            yield found
