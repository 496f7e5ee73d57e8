import tracemalloc

import pytest

from policy_engine.formats.markdown import parse_markdown
from policy_engine.model.errors import EvaluationError, InputInvalid

DOCUMENT = """\
---
owns:
  - a.py
---
# Plan

```
# no heading
```
> # quoted

Tasks
-----
| id | state |
|----|-------|
| T1 | a \\| b |
| `T2` |

# End #
"""


def test_value():
    value, _ = parse_markdown(DOCUMENT)
    table = {"columns": ["id", "state"], "rows": [{"id": "T1", "state": "a | b"}, {"id": "`T2`", "state": ""}]}
    rows = DOCUMENT.split("\n")
    assert value == {
        "front_matter": {"owns": ["a.py"]},
        "body": "\n".join(rows[4:-1]),
        "sections": [
            {"title": "Plan", "level": 1, "text": "\n".join(rows[6:17]), "tables": [table]},
            {"title": "Tasks", "level": 2, "text": "\n".join(rows[13:17]), "tables": [table]},
            {"title": "End", "level": 1, "text": "", "tables": []},
        ],
        "tables": [table],
    }
    assert parse_markdown(DOCUMENT.replace("\n", "\r\n"))[0] == value


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines(newline):
    expected = {
        ("front_matter",): 1,
        ("front_matter", "owns", 0): 3,
        ("body",): 5,
        ("sections", 0, "text"): 7,
        ("sections", 1, "title"): 12,
        ("sections", 1, "tables", 0, "rows", 1): 17,
        ("sections", 2, "text"): 19,
        ("tables", 0, "columns", 1): 14,
        ("tables", 0, "rows", 0, "state"): 16,
    }
    assert parse_markdown(DOCUMENT.replace("\n", newline))[1](expected) == expected


def test_absent_and_empty_front_matter_differ():
    assert parse_markdown("")[0] == {"body": "", "sections": [], "tables": []}
    assert parse_markdown("--- \n---")[0]["front_matter"] == {}


@pytest.mark.parametrize("text", ["a | b\n-|-\n1 | 2", "> |a|b|\n> |-|-|\n> |1|2|", "- |a|b|\n  |-|-|\n  |1|2| |"])
def test_tables_in_other_layouts(text):
    assert parse_markdown(text)[0]["tables"] == [{"columns": ["a", "b"], "rows": [{"a": "1", "b": "2"}]}]
    assert parse_markdown("| | |\n|-|-|\n|a|b|\n")[0]["tables"][0]["rows"] == [{"": "a", "2": "b"}]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("---\na: 1\n# Plan\n", 1, "never closed"),
        ("---\na: 1\na: 2\n---\n", 3, "appears twice"),
        ("---\n- a\n---\n", 2, "not a mapping"),
        ("\n|a|a|\n|-|-|\n", 2, "column `a` appears twice"),
        ("|cmd|state|\n|-|-|\n|`a | b`|failed|\n", 3, "more cells"),
    ],
)
def test_invalid(text, line, message):
    with pytest.raises(InputInvalid, match=message) as caught:
        parse_markdown(text, "a.md")
    assert (caught.value.file, caught.value.line) == ("a.md", line)


@pytest.mark.parametrize(
    "text",
    ["- " * 5000 + "a\n\n# Risks", ">" * 5000, "|".join(map(str, range(1000))) + "\n" + "|-" * 1000 + "\nx" * 100],
    ids=["deep list", "deep quotation", "sparse table"],
)
def test_what_the_parser_would_cut_short_is_refused(text):
    with pytest.raises(EvaluationError, match="the limit of"):
        parse_markdown(text)


def test_a_table_costs_little_more_memory_than_its_rows():
    text = "|a|b|c|\n|-|-|-|\n" + "|1|2|3|\n" * 3000
    parse_markdown(text[:100])
    tracemalloc.start()
    parse_markdown(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 120 * len(text)
