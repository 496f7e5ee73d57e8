"""HCL, Dockerfiles, nginx, XML, settings files, CSV, JSON with comments and plain lines."""

import pytest
from support import judge, write

from policy_engine import PolicyError
from policy_engine.formats.choosing import format_of, paid_parser
from policy_engine.model.errors import EvaluationError, InputInvalid
from policy_engine.model.limits import Meter
from policy_engine.readers.files import xml_find, xml_text

HCL = """\
# a comment
resource "disk" "a" {
  size = -1.5
  rule { port = 80 }
  tags = { owner = "me", "a b": [1e3, null], (var.key) = true }
  rule {
    port = var.port
  }
}
resource disk "b" {
  name = " é\\t${lookup(var.x, "a\\n")} $${kept} # no comment"
  body = <<-END
    one
      "two"
    END
}
"""
DOCKERFILE = """\
ARG TAG=1
from --platform=linux/amd64 base:${TAG} AS build
RUN --mount=type=cache --mount=type=ssh make \\\t
  # between

  all
RUN <<-"END" sh
\tUSER nobody
\tEND
FROM scratch
ENV GREETING hello  there
USER "ro"ot
CMD ["run", "a b"]
RUN [ -f x ] && echo "<<no"
"""
NGINX = """\
http {
  server { listen 80; # }
    return 301 "https://${host}/a b;";
    location ~ a#b { }
  }
}
"""
XML = """\
<?xml version="1.0"?>
<!DOCTYPE p:app SYSTEM "app.dtd">
<p:app xmlns:p="urn:p" xmlns:x="urn:x">
  <part x:open="yes"><id>one</id></part>
  <part>
    <id><![CDATA[t<o]]></id>
    <part><id>three &amp; more</id></part>
  </part>
</p:app>
"""
INI = """\
root = true
@scope:registry=https://example.com/?a=b
[server] ; where
port = 80 ; why
  debug = "a ; b" # indented
colour = #fff
url: http://h/?a=%(b)s
skip-networking
[DEFAULT]
list =
  one
  two>=1
"""


def directive(name, *arguments, block=()):
    return {"name": name, "arguments": list(arguments), "block": list(block)}


def instruction(name, arguments, text, stage, flags=(), exec=False):
    return {
        "instruction": name,
        "flags": list(flags),
        "arguments": arguments,
        "exec": exec,
        "text": text,
        "stage": stage,
    }


def element(tag, text="", *children, **attributes):
    return {"tag": tag, "attributes": attributes, "text": text, "children": list(children)}


SAMPLES = {
    "hcl": (
        HCL,
        {
            "resource": {
                "disk": {
                    "a": [
                        {
                            "size": -1.5,
                            "rule": [{"port": 80}, {"port": "${var.port}"}],
                            "tags": {"owner": "me", "a b": [1000.0, None], "${var.key}": True},
                        }
                    ],
                    "b": [{"name": ' é\t${lookup(var.x, "a\\n")} ${kept} # no comment', "body": 'one\n  "two"\n'}],
                }
            }
        },
        {("resource", "disk", "b"): 10, ("resource", "disk", "a", 0, "rule", 1, "port"): 7},
    ),
    "dockerfile": (
        DOCKERFILE,
        [
            instruction("ARG", ["TAG=1"], "TAG=1", -1),
            instruction("FROM", ["base:${TAG}", "AS", "build"], "base:${TAG} AS build", 0, ["--platform=linux/amd64"]),
            instruction("RUN", ["make", "all"], "make   all", 0, ["--mount=type=cache", "--mount=type=ssh"]),
            instruction("RUN", ["<<-END", "sh"], '<<-"END" sh\n\tUSER nobody', 0),
            instruction("FROM", ["scratch"], "scratch", 1),
            instruction("ENV", ["GREETING=hello  there"], "GREETING hello  there", 1),
            instruction("USER", ["root"], '"ro"ot', 1),
            instruction("CMD", ["run", "a b"], '["run", "a b"]', 1, exec=True),
            instruction("RUN", ["[", "-f", "x", "]", "&&", "echo", "<<no"], '[ -f x ] && echo "<<no"', 1),
        ],
        {(2, "text"): 3, (4,): 10},
    ),
    "nginx": (
        NGINX,
        [
            directive(
                "http",
                block=[
                    directive(
                        "server",
                        block=[
                            directive("listen", "80"),
                            directive("return", "301", "https://${host}/a b;"),
                            directive("location", "~", "a#b"),
                        ],
                    )
                ],
            )
        ],
        {(0, "block", 0, "block", 1, "arguments", 0): 3},
    ),
    "xml": (
        '<a b="1">\n  x <c/>\n  <c> é </c>\n</a>\n',
        element("a", "x", element("c"), element("c", "é"), b="1"),
        {("children", 1, "text"): 3, ("attributes", "b"): 1},
    ),
    "ini": (
        INI,
        {
            "": {"root": "true", "@scope:registry": "https://example.com/?a=b"},
            "server": {
                "port": "80",
                "debug": "a ; b",
                "colour": "#fff",
                "url": "http://h/?a=%(b)s",
                "skip-networking": "",
            },
            "DEFAULT": {"list": "one\ntwo>=1"},
        },
        {("", "root"): 1, ("server",): 3, ("server", "debug"): 5, ("DEFAULT", "list"): 10},
    ),
    "cfg": (
        '[env]\nsetenv =\n  A = 1\n# note\n  B = 2\nDeps: old ; python_version < "3"\n',
        {"env": {"setenv": "A = 1\nB = 2", "Deps": 'old ; python_version < "3"'}},
        {("env", "Deps"): 6},
    ),
    "dotenv": (
        '# note\n\nexport A=1 # why\n\nB="x\ny"\nC=${A}\nD\n',
        {"A": "1", "B": "x\ny", "C": "${A}", "D": ""},
        {("A",): 3, ("B",): 5, ("C",): 7},
    ),
    "properties": (
        "! note \\\na.b : one, \\\n  # two\nc\\ d \\u00e9\\\\\ne\n",
        {"a.b": "one, # two", "c d": "é\\", "e": ""},
        {("a.b",): 2, ("c d",): 4},
    ),
    "systemd": (
        "[Service]\nEnvironment=A=1\nExecStart=/bin/a ; b\\\n# off\n --c=d\n[Unit]\n[Service]\nEnvironment = \n",
        {"Service": {"Environment": ["A=1", ""], "ExecStart": ["/bin/a ; b  --c=d"]}, "Unit": {}},
        {("Service", "Environment", 0): 2, ("Service", "Environment", 1): 8, ("Service", "ExecStart"): 3},
    ),
    "csv": (
        'name, note ,\n" A, ""B"" ","x\ny",\n\n,,\nC ,007,\n',
        [{"name": ' A, "B" ', "note": "x\ny"}, {"name": "C", "note": "007"}],
        {(0, "note"): 2, (1,): 6},
    ),
    "jsonc": (
        '/* a\n"b */ {\n  "url": "http://x/*,]", // "c\n  "list": [1, /* d */],\n}\n',
        {"url": "http://x/*,]", "list": [1]},
        {("list", 0): 4},
    ),
    "lines": (
        "a {\n\tb {\n# off\n\n\t\tc\n\t}\n",
        [
            {"number": 1, "text": "a {", "under": []},
            {"number": 2, "text": "b {", "under": ["a {"]},
            {"number": 3, "text": "# off", "under": []},
            {"number": 5, "text": "c", "under": ["a {", "b {"]},
            {"number": 6, "text": "}", "under": ["a {"]},
        ],
        {(3, "text"): 5},
    ),
}


def parsed(format, text, name="a"):
    return paid_parser(format, "a", b"", Meter())(text, name)[0]


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("save", [str, lambda text: text.replace("\n", "\r\n"), str.rstrip], ids=["lf", "crlf", "cut"])
def test_values_and_lines(format, save):
    text, expected, lines = SAMPLES[format]
    value, find_lines = paid_parser(format, "a", b"", Meter())(save(text), "a")
    assert value == expected
    assert find_lines(lines) == lines


@pytest.mark.parametrize("format", SAMPLES)
def test_a_file_cut_anywhere_is_read_or_invalid(format):
    text = SAMPLES[format][0]
    for length in range(len(text)):
        try:
            parsed(format, text[:length])
        except InputInvalid as fault:
            assert 1 <= fault.line <= text.count("\n", 0, length) + 1


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("hcl", "a = 1\na = 2", "`a` appears twice"),
        ("hcl", 'a = {b = 1\n"b" = 2}', "`b` appears twice"),
        ("hcl", "a {}\na = 1", "`a` appears twice"),
        ("hcl", "a = 1\na {}", "as an attribute"),
        ("hcl", 'a {}\na "b" {}', "another number of labels"),
        ("hcl", '\na = "\\ud800"', "no escape"),
        ("hcl", "\na = 1e999", "finite"),
        ("hcl", "a = 1\nb = = 2", "invalid HCL"),
        ("hcl", '\n{"a": 1}', "JSON"),
        ("dockerfile", "RUN a\n  && b", "`&&` is no instruction"),
        ("dockerfile", "FROM a\nRUN <<END\nUSER b", "never closed"),
        ("dockerfile", "FROM a\n# b\rUSER c", "lone CR"),
        ("nginx", "a {\nb }", "out of place"),
        ("nginx", "a;\nb {", "never ends"),
        ("nginx", "a;\nb_by_lua_block { c = [[ }", "Lua never ends"),
        ("systemd", "\nA=1", "no section"),
        ("systemd", "[a]\n --flag", "neither"),
        ("xml", "<a>\n<b c='1' c='2'/></a>", "duplicate attribute"),
        ("xml", "\n<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>", "declare nothing"),
        ("ini", "a = 1\na = 2", "`a` appears twice"),
        ("ini", "[a]\n[a]", "`a` appears twice"),
        ("ini", "\n[a", "does not end"),
        ("ini", "\n= 1", "no name"),
        ("dotenv", "A=1\nexport A=2", "`A` appears twice"),
        ("dotenv", '\nA="b', "check its quotes"),
        ("properties", "a=1\n\\u0061=2", "`a` appears twice"),
        ("properties", "\na=C:\\users", "four hex digits"),
        ("properties", "\na=\\ud800", "surrogate"),
        ("csv", "\na,b,a", "`a` appears twice"),
        ("csv", "\na,,b", "has no name"),
        ("csv", "Title\na,b", "put the header first"),
        ("csv", "a,b\n1", "has 1 cell"),
        ("csv", 'a,b\n"1,2\n3,4', "quoted cell"),
        ("csv", "\na;b,c", "both"),
        ("jsonc", '{"a": 1, // b\n"a": 2}', "`a` appears twice"),
        ("jsonc", "{}\n/* a", "never closed"),
        ("jsonc", "\n[,]", "invalid JSON"),
    ],
)
def test_invalid_at_its_line(format, text, message):
    with pytest.raises(InputInvalid, match=message) as caught:
        parsed(format, text)
    assert (caught.value.file, caught.value.line) == ("a", 2)


@pytest.mark.parametrize(
    ("format", "make"),
    [
        ("hcl", lambda: "a = " + "[" * 1_000_000),
        ("hcl", lambda: "a {\n" * 200 + "}\n" * 200),
        ("hcl", lambda: "a = 1\n" * 400_000),
        ("hcl", lambda: "a = " + "9" * 5000),
        ("nginx", lambda: "a {" * 100_000),
        ("xml", lambda: "<a>" * 100_000),
        ("jsonc", lambda: "[" * 100_000),
        ("toml", lambda: "a." * 20_000 + "a = 1"),
        ("csv", lambda: 'a\n"' + "b" * 200_000),
        ("lines", lambda: "".join(" " * depth + "a\n" for depth in range(200))),
    ],
)
def test_limits(format, make):
    with pytest.raises(EvaluationError, match="the limit of") as caught:
        parsed(format, make())
    assert caught.type is not InputInvalid


@pytest.mark.parametrize("text", ["a;b\n1,5;\n", "a\tb\n1,5\t\n", "sep=|\r\na|b\r\n1,5|", '"a";"b"\r"1,5";""'])
def test_the_header_shows_the_separator(text):
    assert parsed("csv", text) == [{"a": "1,5", "b": ""}]


@pytest.mark.parametrize("format", SAMPLES)
def test_a_value_fits_the_type_that_its_reader_declares(format, tmp_path):
    policy = f'artifact a from file("a", format="{format}")\nrule r {{ check canonical_json(a) != "" }}\ngate g {{ r }}'
    assert judge(policy, root=write(tmp_path, {"a": SAMPLES[format][0]})).open


@pytest.mark.parametrize(
    ("source", "condition", "message"),
    [
        ('file("a.ini")', "a.users.sign_up != true", "never equal"),
        ('files("**/*.csv")', "a[0][0].age != 0", "never equal"),
        ('documents(["a", "b"], format="dockerfile")', 'a[0][0].instuction != "ADD"', "instuction"),
        ('file("Dockerfile")', 'a[0].instruction != "add"', "ADD"),
    ],
)
def test_a_test_that_could_never_fail_does_not_compile(source, condition, message):
    with pytest.raises(PolicyError, match=message):
        judge(f"artifact a from {source}\nrule r {{ check {condition} }}\ngate g {{ r }}")


def test_a_declared_type_can_narrow_a_formats_own(tmp_path):
    policy = """
    artifact env: {MODE: "test" | "live", REGION: str = "eu"} from file(".env")
    artifact steps: list[{instruction: str}] from file("Dockerfile")
    rule r { check env.MODE == "test" and env.REGION == "eu" and len(steps) == 1 }
    gate g { r }
    """
    assert judge(policy, root=write(tmp_path, {".env": "MODE=test", "Dockerfile": "FROM a"})).open


def test_lua_is_the_last_argument_of_its_directive():
    code = """t = {"}\\n", '{', [=[ ]] } ]=]} -- it's }\n  return #t; --[[\n} ]]"""
    value, find_lines = paid_parser("nginx", "a", b"", Meter())(
        f"set_by_lua_block $a {{ {code} }}\nlisten ${{port}} ssl;", "a"
    )
    assert value == [directive("set_by_lua_block", "$a", code), directive("listen", "${port}", "ssl")]
    assert find_lines([(1,)]) == {(1,): 4}


def test_a_row_below_a_backslash_is_no_setting_of_its_own():
    found = parsed("ini", "run = a \\\n  --insecure=1\nfolder = C:\\\nb = 2")
    assert found[""] == {"run": "a \\\n--insecure=1", "folder": "C:\\", "b": "2"}


def test_latin_1_properties_are_told_the_escape_that_java_reads(tmp_path):
    (tmp_path / "a.properties").write_bytes("\nname=é".encode("latin-1"))
    verdict = judge('artifact a from file("a.properties")\nrule r { check a.name != "" }\ngate g { r }', root=tmp_path)
    assert "`\\u00e9`" in verdict.findings[0].message


@pytest.mark.parametrize(
    ("glob", "grade"),
    [
        ("*.{yml,yaml}", "unavailable"),
        ("*.y[a]ml", "unavailable"),
        ("[a-z].yaml", "unavailable"),
        ("{b,c}/*.yaml", "verified"),
        ("[id]/*.yaml", "verified"),
    ],
)
def test_a_shells_pattern_does_not_match_nothing_unseen(glob, grade, tmp_path):
    policy = f"artifact a from files('{glob}') default []\nrule r {{ check 1 not in a }}\ngate g {{ r }}"
    assert judge(policy, root=write(tmp_path, {"a.yaml": "1", "{b,c}/d.yaml": "2"})).grade == grade


def test_a_dockerfile_can_choose_its_escape():
    found = parsed("dockerfile", "# escape=`\nWORKDIR C:\\\nRUN a `\n b\n")
    assert [each["arguments"] for each in found] == [["C:\\"], ["a", "b"]]


@pytest.mark.parametrize(
    ("format", "paths"),
    [
        ("dockerfile", ["Dockerfile", "a/Dockerfile.dev", "api.Dockerfile", "Containerfile"]),
        ("dotenv", [".env", "a/.env.local", "prod.env"]),
        ("jsonc", ["a/tsconfig.build.json", ".vscode/settings.json", ".devcontainer/devcontainer.json"]),
        ("json", ["package.json", "mytsconfig.json", ".env.json"]),
        ("cfg", ["setup.cfg", "tox.ini", ".flake8"]),
        ("ini", ["php.ini", ".npmrc"]),
        ("hcl", ["main.TF", "a.auto.tfvars"]),
        ("markdown", ["Dockerfile.md"]),
        ("text", [".gitignore", "Dockerfiles/LICENSE"]),
    ],
)
def test_a_name_gives_the_format(format, paths):
    assert {format_of(path, None) for path in paths} == {format}


@pytest.mark.parametrize(
    ("path", "texts"),
    [
        ("part/id", ["one", "t<o"]),
        ("/p:app/*/id", ["one", "t<o"]),
        ("//id", ["one", "t<o", "three & more"]),
        (".//part//id", ["one", "t<o", "three & more"]),
        ("part[@x:open='yes']/id", ["one"]),
        ('part[part][id="t<o"]/part/id', ["three & more"]),
        ("part[id='a/b']", []),
    ],
)
def test_paths_in_xml(path, texts):
    assert [each["text"] for each in xml_find(parsed("xml", XML), path)] == texts


@pytest.mark.parametrize(
    "path", ["", "part/", "part[1]", "part/@id", "id/text()", "part[id!='a']", "../a", "child::id"]
)
def test_a_path_that_is_not_understood_is_an_error(path):
    with pytest.raises(EvaluationError, match="not a path of elements"):
        xml_find(parsed("xml", XML), path)


def test_the_text_of_one_element():
    root = parsed("xml", XML)
    assert (xml_text(root, "part/part/id"), xml_text(root, "id")) == ("three & more", None)
    with pytest.raises(EvaluationError, match="there are 2 elements"):
        xml_text(root, "part/id")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('"${"public-read"}"', "public-read"),
        ('"public-${ "re${"ad"}" }"', "public-read"),
        ('"${22}"', 22),
        ('"${true}"', True),
        ('"${["a"]}"', ["a"]),
        ('" ${22}"', " 22"),
        ('"${1}${2}"', "12"),
        ('"a ${~ "b" ~} c"', "abc"),
        ('"${"a\\\\n"}${var.b}"', "a\\n${var.b}"),
        ('"$${\\"a\\"}"', '${"a"}'),
        ('"${var.a}"', "${var.a}"),
        ('<<-END\n  a ${"b"} ${c}\n  END', "a b ${c}\n"),
        ("- 1", -1),
    ],
)
def test_a_literal_does_not_hide_in_an_interpolation(written, value):
    assert parsed("hcl", f"a = {written}") == {"a": value}


def test_strings_nested_without_end_are_refused():
    with pytest.raises(EvaluationError, match="nest"):
        parsed("hcl", "a = " + '"x${' * 50 + "1" + '}"' * 50)


POD = "{apiVersion: v1, kind: Pod}"


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("a.yaml", f"kind: List\nitems:\n- {POD}\n- kind: List\n  items:\n  - {POD}\n", [("Pod", 3), ("Pod", 6)]),
        ("a.yaml", f"apiVersion: v1\nkind: PodList\nitems:\n- {POD}\n", [("Pod", 4)]),
        ("a.json", '{"kind": "List", "items": [\n{"kind": "Pod"}]}', [("Pod", 2)]),
        ("a.yaml", f"kind: ConfigMap\nitems:\n- {POD}\n", [("ConfigMap", 1), ("Pod", 3)]),
        ("a.yaml", "apiVersion: a/v1\nkind: AllowList\nitems: [{host: a}]\n", [("AllowList", 2)]),
        ("a.yaml", "kind: menu\nitems: [{kind: soup}]\n", [("menu", 1)]),
    ],
)
def test_a_kubernetes_list_does_not_hide_its_items(name, text, found, tmp_path):
    rule = 'rule r { for it in all { check false else "{it.kind} {file_of(it)}" at it.kind } }'
    verdict = judge(f'artifact all from documents("*")\n{rule}\ngate g {{ r }}', root=write(tmp_path, {name: text}))
    assert [(each.message, each.line) for each in verdict.findings] == [(f"{kind} {name}", at) for kind, at in found]
