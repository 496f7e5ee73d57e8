import re

import pytest
from generated import policies
from support import REPOSITORY, run, write
from test_yaml_form import TEXT, YAML

from policy_engine import PolicyError
from policy_engine.authoring.formatting import format_policy
from policy_engine.compiler.sources.files import parse_source
from policy_engine.syntax.comments import comments_of
from policy_engine.syntax.source import Source


def formatted(text, name="a.policy"):
    return format_policy(name, text.encode()).decode()


def assert_faithful(text, name="a.policy"):
    result = formatted(text, name)
    before, after = Source(name, text), Source(name, result)
    assert parse_source(after, name.endswith("yaml")) == parse_source(before, name.endswith("yaml"))
    assert sorted(each.text for each in comments_of(after)) == sorted(each.text for each in comments_of(before))
    assert formatted(result, name) == result
    return result


def test_the_layout():
    messy = """

# Head
language   1
type A{x:int,
  "y-z":str?=null}
let  f( a:int )=(a+1)*1_000 #why


let long = [ 'a#b', # first
  # second
  "c" ]
rule r"T"{   # open
\tfor x in long if not x=="a" {require(x!="" and x!="b" or f(1)>0)else"bad {x}"}
  if true {} else {
  # inner
  check false }
  check len(long) > 0 and len(long) < 10 and f(len(long)) > 100 else "a message too long to fit here"
  code "a-code-that-is-long"
}
gate g{r,report n=1}
# Tail"""
    assert (
        assert_faithful(messy)
        == """# Head
language 1

type A { x: int, "y-z": str? = null }
let f(a: int) = (a + 1) * 1_000  #why

let long = [
  'a#b',  # first
  # second
  "c",
]

rule r "T" {  # open
  for x in long if not (x == "a") {
    require (x != "" and x != "b") or f(1) > 0 else "bad {x}"
  }
  if true {} else {
    # inner
    check false
  }
  check len(long) > 0 and len(long) < 10 and f(len(long)) > 100
    else "a message too long to fit here" code "a-code-that-is-long"
}

gate g {
  r
  report n = 1
}

# Tail
"""
    )


def test_generated_policies_have_one_layout_however_they_were_typed():
    for text, _, random in policies(6):
        spaced = re.sub(
            r"""("(?:[^"\\]|\\.)*"|'[^']*')|(?<=[(\[])""", lambda m, r=random: m[1] or r.choice(["", " ", "\n"]), text
        )
        assert assert_faithful(spaced) == formatted(text)


def test_a_comment_is_kept_wherever_it_may_stand():
    kept = 0
    for number, gap in enumerate(list(re.finditer(r"\n|(?<=[(\[,=+]) ?| (?=else|and|or|at)", TEXT))[::2]):
        comment = " # note\n" if number % 3 else "\n  # note\n"
        text = TEXT[: gap.start()] + comment + TEXT[gap.end() :]
        try:
            parse_source(Source("a.policy", text), False)
        except PolicyError:
            continue
        assert_faithful(text)
        kept += 1
    assert kept > 25


def test_the_yaml_form():
    assert_faithful(YAML, "a.policy.yaml")
    text = "# Head\n---\nlanguage:    1\nlet:\n      a:  &x   1   # one\n      b: *x\n"
    text += "      c: '\"#\"'\ninclude:\n- b.policy"
    result = assert_faithful(text, "a.policy.yaml")
    assert result.startswith("# Head\n---\nlanguage: 1\nlet:\n  a: &x 1 ") and result.endswith(
        "include:\n  - b.policy\n"
    )


def test_line_endings_and_a_byte_order_mark_are_kept():
    assert formatted("\ufefflanguage 1\r\nlet a  = 1") == "\ufefflanguage 1\r\n\r\nlet a = 1\r\n"


def test_the_command(tmp_path):
    files = {".policy/main.policy": "language  1", "sub/broken.policy": "language 1\nrule {"}
    write(tmp_path, files)
    assert run("fmt", "--check", tmp_path / ".policy").status == 1
    assert (tmp_path / ".policy/main.policy").read_text() == "language  1"
    ran = run("fmt", tmp_path)
    assert ran.status == 2 and "broken.policy:2" in ran.err
    assert [(tmp_path / name).read_text() for name in files] == ["language 1\n", "language 1\nrule {"]
    assert run("fmt", "--check", "pack:change", REPOSITORY / "fixtures/example").status == 0


@pytest.mark.parametrize("result", ["language 1\n", "language 1\nlet a = 2  # note\n", "nonsense"])
def test_a_faulty_layout_is_never_written(monkeypatch, result):
    monkeypatch.setattr("policy_engine.authoring.formatting.formatted", lambda _: result)
    with pytest.raises(PolicyError, match="left alone"):
        formatted("language 1\nlet a=1 # note")
