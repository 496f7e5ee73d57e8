"""What a `test` block can expect of findings, and the fixtures that it can load."""

import pytest
from support import run, write

POLICY = """language 1
artifact d: {replicas: list[int]} from file("d.yaml")
rule small { for n in d.replicas { check n < 10 else "{n} is too many" } }
gate g { small }
artifact repo from git("main")
rule short { check all(change.added < 100 for change in repo.changes) }
gate h { short }
"""
FIXTURE = 'given file "d.yaml" from "fixtures/big.yaml"\n'


def outcome(root, lines):
    files = {"rules/p.policy": f'{POLICY}test "t" {{\n{lines}\n}}\n'}
    write(root, files | {"rules/fixtures/big.yaml": "replicas:\n  - 11\n  - 2\n  - 12\n"})
    return run("test", root / "rules/p.policy")


@pytest.mark.parametrize(
    "lines",
    [
        FIXTURE + 'expect small is failed message "12 is" at "d.yaml:4" count 1',
        FIXTURE + 'expect g is closed\n  at "d.yaml"\n  count 2',
        FIXTURE + 'expect small is failed\n  message "2 is too few" count 0',
        'given d from "fixtures/big.yaml"\nexpect small is failed at "fixtures/big.yaml:2"',
        'given d = {replicas: [1, 11]}\nexpect small is failed at "/replicas/1"',
        'given d = {replica: 11}\nexpect small is failed code "input-invalid"\nexpect g is closed',
        "given repo = {changes: [{added: 100}]}\nexpect h is closed",
        'given repo = {}\nexpect h is closed code "evaluation-error"',
    ],
)
def test_what_is_met(tmp_path, lines):
    assert outcome(tmp_path, lines).status == 0


@pytest.mark.parametrize(
    ("lines", "miss"),
    [
        (FIXTURE + 'expect small is failed message "13"', "no finding says `13`"),
        (FIXTURE + 'expect small is failed message "11" at "d.yaml:4"', "says `11` and is at `d.yaml:4`"),
        (FIXTURE + "expect small is failed count 1", "to have 1 finding, but it has 2"),
        (FIXTURE + "expect small is failed count 0", "to have 0 findings, but it has 2"),
        ('given d from "nothing.yaml"\nexpect small is unavailable', "`nothing.yaml` does not exist"),
        ("given d = {replica: 11}\nexpect small is failed", "only because an input is invalid"),
        ("given d = {replica: 11}\nexpect g is closed count 1", "only because an input is invalid"),
        ('given repo = {changes: [{path: "a"}]}\nexpect h is closed', "a field that a rule reads is left out"),
        ('given d = {replicas: []}\nexpect small is clean code "small"', "no finding has the code `small`"),
        ('given file "d.yaml" = "["\nexpect small is failed', "only because an input is invalid"),
    ],
)
def test_what_is_missed(tmp_path, lines, miss):
    ran = outcome(tmp_path, lines)
    assert ran.status == 1 and miss in ran.out


def test_a_check_needs_no_fixture(tmp_path):
    outcome(tmp_path, 'given d from "nothing.yaml"\nexpect small is failed')
    write(tmp_path, {"d.yaml": "replicas: [1]"})
    assert run("check", tmp_path, "--gate", "g", "--policy", tmp_path / "rules/p.policy").status == 0
