"""What YAML would silently take out of a policy is an error, and `fmt` leaves such a file alone."""

import pytest
from support import messages, run, underlined, write

import policy_engine

RULE = "language: 1\ngates: {g: {rules: [r]}}\nrules:\n  r:\n    steps:\n      - "
FAILING = RULE + "check: false\n        "
TAG, ANCHOR, COMMENT = ("for a tag", "`not x`"), ("for an anchor", "quotes"), ("for a comment", "quotes")
FOLDED, ESCAPE = ("swallows", "`|` block"), ("invisible", "single quotes")


@pytest.mark.parametrize(
    ("text", "marked", "wording"),
    [
        (RULE + "check: ! true", "!", TAG),
        (RULE + "check: !true", "!true", TAG),
        (RULE + "check: !!str true", "!!str", TAG),
        (RULE + "check: ! (true or false)", "!", TAG),
        (RULE + "{check: ! true}", "!", TAG),
        (RULE + "check:\n          ! true", "!", TAG),
        (RULE + "check: &a ! true\n      - check: *a", "!", TAG),
        (RULE + "! check: true", "!", TAG),
        (RULE + 'check: !x["a"]', None, ("not valid YAML", "`not x`")),
        (FAILING + "else: ! is not allowed", "!", TAG),
        ("language: 1\nmodes:\n  choices:\n    tiny: !\n", "!", TAG),
        ("language: 1\ngates: {g: {rules: [! r]}}", "!", TAG),
        (RULE + "check: && true", "&&", ANCHOR),
        (FAILING + "else: &nbsp; is not allowed", "&nbsp;", ANCHOR),
        (RULE + "check: &a true\n      - check: &a true\n      - check: *a", "&a", ANCHOR),
        (FAILING + "else: *.py is not allowed", None, ("not valid YAML", "`*`")),
        (FAILING + "else: see ticket #12", "#12", COMMENT),
        (FAILING + "else: the # of replicas is low", "# of replicas is low", COMMENT),
        (FAILING + "code: A #1", "#1", COMMENT),
        (FAILING + "else: #12 is open", "#12 is open", COMMENT),
        (RULE + 'check: len("a # b") > 0', '# b") > 0', COMMENT),
        ("language: 1\ntests:\n  t:\n    given:\n      x:\n        colour: #fff\n    expect: []", "#fff", COMMENT),
        (RULE + "check: >-\n          true  # so far\n          and false", "# so far", FOLDED),
        (RULE + "check: 'true  # so far\n          and false'", "# so far", FOLDED),
        (RULE + "let: >\n          x = true  # so far\n          and false", "# so far", FOLDED),
        (RULE + r'''check: "not matches('a TODO', '\bTODO')"''', r"\b", ESCAPE),
        (FAILING + r'else: "see C:\apps"', r"\a", ESCAPE),
        (RULE + r'''check: "matches('1', '\d')"''', None, ("not valid YAML", "double the backslash")),
        ("language:\xa01\nrules: {}", ":", ("no-break space", "ordinary space")),
        ("language: 1\nmodes: {choices: {tiny:\xa0false, full: }}", ":", ("no-break space", "ordinary space")),
        ("```yaml\nlanguage: 1\n```", "`", ("not valid YAML", "Markdown fence")),
        (RULE + "{check: false, else: too big, split it}", "split it", ("unknown key", "a comma ends a value")),
    ],
)
def test_a_loss_is_an_error_with_its_cause_and_cure(text, marked, wording, tmp_path):
    with pytest.raises(policy_engine.PolicyError) as raised:
        policy_engine.loads(text, format="yaml")
    (diagnostic,) = raised.value.diagnostics
    assert wording[0] in diagnostic.message and wording[1] in diagnostic.help
    assert marked is None or underlined(diagnostic) == marked
    file = write(tmp_path, {"main.policy.yaml": text}) / "main.policy.yaml"
    assert (run("fmt", file).status, file.read_text()) == (2, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FAILING + "else: '! see #12 & *.py'", "! see #12 & *.py"),
        (FAILING + "else: stop! C# & F#", "stop! C# & F#"),
        (FAILING + "else: it can't be  # it's a comment", "it can't be"),
        (FAILING + "else: >-\n          see #12\n          and #13", "see #12 and #13"),
        (FAILING + r'else: "a\\b\u00e9"', "a\\bé"),
        (FAILING + "else: &said no\n        code: *said", "no"),
        (RULE + "check: 1 != 1 # a comment\n        else: no", "no"),
        (RULE + "check: |\n          true and  # so far\n          false\n        else: no", "no"),
        (RULE + "check: >\n          '#' == '#' and\n          false  # last\n        else: no", "no"),
        ("language: 1\ngates: {g: {rules: [r]}}\nrules:\n r:\n  steps:\n  - check: false\n    else: no  # why", "no"),
    ],
)
def test_what_loses_nothing_is_read_and_formatted(text, message, tmp_path):
    file = write(tmp_path, {"main.policy.yaml": text}) / "main.policy.yaml"
    assert messages(policy_engine.loads(text, format="yaml").check()) == [message]
    assert run("fmt", file).status == 0
    assert messages(policy_engine.loads(file.read_text(), format="yaml").check()) == [message]


def test_yes_is_not_read_as_false_under_yaml_1_1():
    with pytest.raises(policy_engine.PolicyError, match="`closed`: must be of boolean type"):
        policy_engine.loads("%YAML 1.1\n---\nlanguage: 1\ntypes: {T: {closed: yes, fields: {a: int}}}", format="yaml")


def test_fmt_keeps_the_braces_of_a_mapping_in_a_list(tmp_path):
    text = "language: 1\nrules:\n  r:\n    steps: [{check: true}]\n"
    assert run("fmt", "--check", write(tmp_path, {"main.policy.yaml": text})).status == 0
