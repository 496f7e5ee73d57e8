import pytest
from support import findings, judge, messages

POLICY = """
type Node {{ id: str, after: list[str] = [], group: str = "", stamp: int = 0 }}
artifact nodes: list[Node] from file("nodes.json")
lineage links over node in nodes {{
  id node.id
  parents node.after
  {clauses}
}}
let ids(records: list[Node]) = join([record.id for record in records], "")
rule reads {{ require {value} != "?" }}
gate g {{ links }}
gate value {{ reads
  report value = {value} }}
"""


def check(graph, clauses="", value='""', gate="g", extras=()):
    nodes = [{"id": word[0], "after": list(word[1:])} for word in graph.split()]
    for node, extra in zip(nodes, extras, strict=False):
        node.update(extra)
    return judge(POLICY.format(clauses=clauses, value=value), gate, inputs={"nodes": nodes})


@pytest.mark.parametrize(
    ("graph", "clauses", "expected"),
    [
        ("a ba ca dbc e", "", []),
        ("", "shape chain", []),
        ("a a", "", [("duplicate", "/1", "the id `a` is used twice")]),
        ("a bx", "shape chain", [("dangling", "/1", "`b` names the parent `x`, which does not exist")]),
        ("aa", "", [("cycle", "/0", "these form a cycle: `a` -> `a`")]),
        ("da ac ba cb", 'code cycle = "LOOP"', [("LOOP", "/1", "these form a cycle: `a` -> `c` -> `b` -> `a`")]),
        ("a ba ca", "shape tree", []),
        ("a ba ca", "shape chain", [("fork", "/2", "`b` and `c` both follow `a`")]),
        ("a ba cab", "shape tree", [("fork", "/2", "`c` has more than one parent")]),
        ("a b", 'shape tree\n code multiple-roots = "TWO"', [("TWO", "/1", "`a` and `b` both have no parent")]),
        ("b ab", 'pin parent.id < node.id else "{node.id} is early"', [("stale", "/1", "a is early")]),
        ("b ab", 'pin true\n pin false else "no" code "PIN"', [("PIN", "/1", "no")]),
    ],
)
def test_faults(graph, clauses, expected):
    verdict = check(graph, clauses)
    assert [(finding.code, finding.pointer, finding.message) for finding in verdict.findings] == expected
    assert (verdict.open, verdict.rules[0].examined) == (not expected, len(graph.split()))


def test_each_group_is_judged_alone():
    groups = [{"group": name} for name in "1122"]
    assert check("a ba a ca", "shape chain\n per node.group", extras=groups).open
    assert findings(check("a ba c db", "per node.group", extras=groups)) == [("failed", "dangling")]


def listed(lists):
    return f'join([ids(each) for each in {lists}], " ")'


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("ids(links.roots)", "ae"),
        ("ids(links.tips)", "de"),
        ("ids(links.order)", "acbde"),
        ('join([ids(layer) for layer in links.layers], " ")', "ae cb d"),
        ('ids(ancestors(links, "d"))', "cba"),
        ('ids(ancestors(links, "d", depth=1))', "cb"),
        ('ids(descendants(links, "a"))', "cbd"),
        ('ids(shortest_path(links, "a", "d"))', "acd"),
        ('ids(shortest_path(links, "a", "a"))', "a"),
        ('ids(shortest_path(links, "d", "a"))', ""),
        (listed('shortest_paths(links, "a")'), "ac ab acd"),
        (listed('shortest_paths(links, "a", depth=1)'), "ac ab"),
        (listed('shortest_paths(links, "a", avoiding=["a", "c", "x"])'), "ab abd"),
        (listed('shortest_paths(links, "d", upwards=true)'), "dc db dca"),
        (listed("sound_layers(links)"), "ae cb d"),
    ],
)
def test_as_a_value(value, expected):
    assert check("dbc ca ba a e", value=value, gate="value").report["value"] == expected


@pytest.mark.parametrize(
    ("graph", "value"),
    [
        ("ab ba", "ids(links.tips)"),
        ("a a", "ids(links.roots)"),
        ("ax", "ids(links.order)"),
        ("a", "ids(ancestors(links, 'x'))"),
    ],
)
def test_a_broken_lineage_gives_no_value(graph, value):
    verdict = check(graph, value=value, gate="value")
    assert findings(verdict) == [("unavailable", "evaluation-error")]
    assert "lineage `links`" in messages(verdict)[0]


def test_sound_layers_leave_out_what_waits_on_a_fault():
    assert check("a ba cx dc ef fe ge", value=listed("sound_layers(links)"), gate="value").report["value"] == "a b"
