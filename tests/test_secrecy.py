"""No format repeats a credential, whatever kind of file it stands in. Nor does any hide what is not one."""

import json
import pickle

import pytest
from support import compiled, messages, run, write

from policy_engine.model.masking import may_hold_secrets, naming, secrets_in
from policy_engine.runtime.secrecy.settings import masked_settings

SECRET, MORE = "hunter2swordfish", "correct-horse-battery"
FORMATS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown", "html")
BODY = "MIIEvQIBADANBgkq" + "hkiG9w0BAQEFAASC" * 3
FILES = [
    ("a.yaml", f"db:\n  user: bob\n  password: {SECRET}\n"),
    ("a.yaml", f"db:\n  password: |\n    {SECRET}\n    {MORE}\n  user: bob\n"),
    ("a.yaml", f"db:\n  password: >-\n    {SECRET}\n\n    {MORE}\n  user: bob\n"),
    ("a.yaml", f"db:\n  password:\n    {SECRET}\n    {MORE}\n  user: bob\n"),
    ("a.yaml", f"db: {{apiKey: {SECRET}, user: bob}}\r\n"),
    ("a.yaml", f"env:\n  - name: DB_PASSWORD\n    value: {SECRET}\n  - name: USER\n    value: bob\n"),
    ("a.yaml", f"env:\n  - DB_PASS={SECRET}\n  - USER=bob\n"),
    ("a.yaml", f"kind: Secret\nuser: bob\nstringData:\n  anything: {SECRET}\n"),
    ("a.yaml", f"user: bob\nargs:\n  - --password\n  - {SECRET}\n"),
    ("a.yaml", f"user: bob\nurl: postgres://me:{SECRET}@db/x\n"),
    (
        "a.yaml",
        f"user: bob\npem: |\n  -----BEGIN PRIVATE KEY-----\n  {BODY}\n  {SECRET}\n  -----END PRIVATE KEY-----\n",
    ),
    ("a.yaml", f"user: bob\npassword: {SECRET}\npassword: {MORE}\n"),
    ("a.json", json.dumps({"user": "bob", "client_secret": f'{SECRET}"\n{MORE}'})),
    ("a.json", json.dumps({"user": "bob", "passwords": [SECRET], "token": SECRET * 20}, indent=1)),
    ("a.toml", f'user = "bob"\npassword = """\n{SECRET}\n{MORE}"""\n'),
    (".env", f'USER=bob\nexport SECRET_KEY_BASE="{SECRET}\n{MORE}"\n'),
    ("a.ini", f"[db]\npassword = {SECRET}\n  {MORE}\nuser = bob\n"),
    ("a.properties", f"db.password {SECRET}\ndb.token = {SECRET}\\\n{MORE}\nuser=bob\n"),
    ("a.xml", f"<a>\n<user>bob</user>\n<password>\n{SECRET}&amp;\n</password>\n</a>\n"),
    ("a.xml", f'<a user="bob">\n<add key="ApiKey" value="{SECRET}"/>\n<db pwd="{MORE}"/>\n</a>\n'),
    ("a.tf", f'variable "db_password" {{\n  default = "{SECRET}"\n}}\nuser = "bob"\ntoken = <<EOT\n{MORE}\nEOT\n'),
    ("Dockerfile", f"FROM bob\nENV DB_PASSWORD {SECRET}\nARG NPM_TOKEN={MORE}\n"),
    ("a.plist", f"<dict>\n<key>bob</key>\n<key>APIKey</key>\n<string>{SECRET}</string>\n</dict>\n"),
    ("a.nginx", f'user bob;\nproxy_set_header Authorization "Basic {SECRET}";\nadd_header X-Api-Key {MORE};\n'),
    ("a.yaml", f"user: bob\nurl: https://{SECRET}0123456789@dev.example.com/x\n"),
    ("a.txt", f"user: bob\n---\ndata:\n  a: {SECRET}\n  b: |\n    c: {MORE}\nkind: Secret\n"),
    ("a.csv", f"user,password\nbob,a,{SECRET}\nbob,\n"),
    ("a.csv", f"user,password\nbob,{SECRET}\n"),
    ("a.yaml", f"db:\n  password: !{SECRET}\n  token: &{MORE} # a comment\n  user: bob\n"),
    ("a.yaml", f"db:\n  password: !!str {SECRET}\n  token: !1 {MORE}\n  user: bob\n"),
    ("a.ini", f"[db]\npassword {SECRET}\nuser = bob\n[more]\n  api_key\t{MORE}\n"),
    ("a.properties", f"password={{noop}}{SECRET}\ntoken=!{MORE}\nuser=bob\n"),
    ("a.txt", f"machine bob login me password {SECRET}\n  password {MORE}\n"),
    ("a.txt", f'user = "bob"\npassword: str = "{SECRET}"\nconnect(api_key=\'{MORE}\')\n'),
]
EVERYTHING = """language 1
artifact d: any from file("NAME")
let inside(v: any): list[any] = values(v) if v is map[any] else v if v is list[any] else []
rule whole { check d is int }
rule parts {
  for a in inside(d) {
    check [a] == [] else "found {a}"
    for b in inside(a) {
      check [b] == []
      for c in inside(b) { check false else "found {c}" code "C{[c]}" }
    }
  }
}
rule lines { for n in range(1, 8) { check false at file("NAME", n) } }
gate g { whole, parts, lines, report all = d }
"""


@pytest.mark.parametrize(("name", "text"), FILES)
def test_no_format_shows_a_secret(tmp_path, name, text):
    write(tmp_path, {name: text})
    verdict = compiled(EVERYTHING.replace("NAME", name).removeprefix("language 1")).check("g", root=tmp_path)
    for each in (verdict, pickle.loads(pickle.dumps(verdict))):
        shown = [each.render(format) for format in FORMATS]
        assert [text for text in shown if "hunter2" in text or "horse" in text or BODY[:20] in text] == []
        assert "bob" in shown[0]


@pytest.mark.parametrize("reader", ["file", "documents"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", f"db:\n  password: @{SECRET}\n"),
        ("a.yaml", f"db:\n  password: *{SECRET}\n"),
        ("a.yaml", f"db:\n  password: a`{SECRET}: {MORE * 9}\n"),
        ("a.yaml", f'db:\n  password: "{SECRET}\n'),
        ("a.yaml", f"kind: Secret\nstringData:\n  a: %{SECRET}\n"),
        ("a.json", f'{{"password": {SECRET},\n"user": "bob"}}'),
        ("a.toml", f"password = {SECRET}\n"),
        ("a.tf", f'password = "{SECRET}\\q"\n'),
    ],
)
def test_a_parser_does_not_quote_a_secret(tmp_path, reader, name, text):
    policy = compiled(f'artifact d from {reader}("{name}")\nrule r {{ check [d] == [] }}\ngate g {{ r }}')
    verdict = policy.check("g", root=write(tmp_path, {name: text}))
    assert verdict.findings[0].code == "input-invalid" and "[masked]" in verdict.findings[0].message
    assert not any("hunter2" in verdict.render(format) for format in FORMATS)


def test_a_value_of_a_property_list_is_masked_in_a_message(tmp_path):
    policy = compiled('artifact d from file("a.plist")\nrule r { check xml_text(d, "string") == "" }\ngate g { r }')
    root = write(tmp_path, {"a.plist": f"<dict><key>APIKey</key><string>{SECRET}</string></dict>"})
    assert messages(policy.check("g", root=root))[0].endswith('is "[masked]"')


@pytest.mark.parametrize("padding", [0, 1 << 20], ids=["small", "large"])
@pytest.mark.parametrize("key", ["DB_PASS", "passphrase", "x-auth", "Authorization"])
def test_a_secret_is_masked_wherever_its_file_names_it(tmp_path, key, padding):
    write(tmp_path, {"a.json": json.dumps({"said": SECRET, "far": [{key: SECRET}], "passed": "é" + " " * padding})})
    policy = compiled('artifact a from file("a.json")\nrule r { check false else "{a.said}" }\ngate g { r }')
    assert messages(policy.check(root=tmp_path)) == ["[masked]"]


def test_a_secret_is_masked_in_lower_case_too(tmp_path):
    policy = compiled('artifact d from file("a.yaml")\nrule r { check lower(d.password) == "" }\ngate g { r }')
    assert "hunter2" not in str(policy.check("g", root=write(tmp_path, {"a.yaml": f"password: {SECRET.upper()}"})))


def test_a_package_with_the_name_of_a_secret_hides_no_version(tmp_path):
    wanted = {"jsonwebtoken": "^9.0.0", "uuid": "^9.0.0", "js-tokens": "^10.0.0-rc.1", "@a/token": "workspace:*"}
    locked = {"node_modules/@a/token": {"version": "0.3.0", "resolved": "https://example.com/token-0.3.0.tgz"}}
    write(tmp_path, {"a.json": json.dumps([wanted, locked])})
    assert compiled('artifact a from file("a.json")').query("a", tmp_path) == [wanted, locked]


def test_keys_that_are_masked_alike_stay_apart(tmp_path):
    write(tmp_path, {"a.json": json.dumps({"ghp_" + "a" * 30: 1, "ghp_" + "b" * 30: 2, "[masked] 2": 3})})
    shown = compiled('artifact a from file("a.json")').query("a", tmp_path)
    assert list(shown.values()) == [1, 2, 3] and all(key.startswith("[masked]") for key in shown)


def test_explain_shows_no_secret(tmp_path):
    rule = 'let db = d.db\nrule r { for k, v in db { check v == "" else "{k} is set" } }\ngate g { r }'
    write(tmp_path, {"a.yaml": FILES[0][1], "p.policy": f'language 1\nartifact d from file("a.yaml")\n{rule}'})
    shown = run("explain", tmp_path, "--policy", tmp_path / "p.policy").out
    assert 'v is "[masked]"' in shown and "bob" in shown and "hunter2" not in shown


@pytest.mark.parametrize(
    "rule",
    [
        "rule r { for line in lines { check not matches(line, 'acme_[0-9a-z]+') } }",
        "rule r { for line in lines { for p in ['acme_\\w+'] { check find_all(line, p) == [] else \"{line}\" } } }",
        "rule r { for k, v in d if matches(v, '^acme_') { check false else \"{k} is {v}\" } }",
        "rule r \"No secrets\" { for k, v in d { check not starts_with(v, 'acme_') } }",
    ],
)
def test_what_a_rule_finds_by_its_own_pattern_is_masked(tmp_path, rule):
    write(tmp_path, {"a.yaml": "name: web\nhandle: acme_4f9a1c77be02d5\n"})
    inputs = """artifact d from file("a.yaml")\nartifact lines from split(file("a.yaml", format="text"), "\\n")"""
    other = "rule other { check false at d.handle }"
    verdict = compiled(f"{inputs}\n{rule}\n{other}\ngate g {{ r, other }}").check("g", root=tmp_path)
    assert "handle: [masked]" in str(verdict)
    assert not any("4f9a1c77" in verdict.render(format) for format in FORMATS)


def test_a_changed_line_is_masked():
    policy = compiled("""artifact added: list[{text: str}] from caller()
    rule r { for line in added { check false else "added {line.text}" } }
    gate g { r }""")
    verdict = policy.check("g", inputs={"added": [{"text": f"  password: {SECRET}"}, {"text": BODY}]})
    assert messages(verdict) == ["added   password: [masked]", "added [masked]"]


def test_a_param_is_masked_where_it_is_shown():
    verdict = compiled('param api_token: str\nrule r { check api_token == "" }\ngate g { r }').check(
        "g", params={"api_token": SECRET}
    )
    assert verdict.params == {"api_token": SECRET}
    assert not any("hunter2" in verdict.render(format) for format in FORMATS)


def test_a_password_that_is_also_a_name_hides_no_name(tmp_path):
    write(tmp_path, {"a.yaml": "postgres:\n  image: postgres:latest\n  env:\n    POSTGRES_PASSWORD: postgres\n"})
    verdict = compiled("""artifact d from file("a.yaml")
    rule r { for name, it in d { check false else "{name} uses {it.image}" at it.image } }
    gate g { r }""").check("g", root=tmp_path)
    assert messages(verdict) == ["postgres uses postgres:latest"]
    assert "POSTGRES_PASSWORD: [masked]" in verdict.render("html")


@pytest.mark.parametrize(
    "text",
    [
        "id-token: write",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "secretName: db-credentials-v2",
        "automountServiceAccountToken: false",
        "password:\n  valueFrom:\n    name: db",
        "token = fetch_token(user)",
        "assert token == expected",
        "id-token: write  # to sign the image",
        "token: ${{ secrets.GITHUB_TOKEN }} # provided",
        "run: scan --token ${{ secrets.SCAN }}",
        'run: scan --api.token="${{ secrets.SCAN }}"',
        "max_tokens: 4096",
        '"jsonwebtoken": "^9.0.0", "@octokit/auth-token": "5.1.1"',
        "jsonwebtoken: 9.0.2",
        "Basic authentication is off",
        "kind: SecretStore\ndata:\n  a: something",
        "proxy_set_header X-Api-Key $http_x_api_key;",
        "the header token is missing",
        "password_min_length: 12",
        "tests/test_token.py::test_password passed",
        "uses: actions/checkout@" + "8f4b7f84864484a7bf31766abe9204da3cbe65b3",
        "sha256: " + "8f4b7f84864484a7" * 4,
    ],
)
def test_what_is_no_secret_is_shown(text):
    assert masked_settings(text) == text


def test_names():
    secret = "password dbPassword PGPASSWORD DB_PASS x-api-key AWS_SECRET_ACCESS_KEY _authToken ConnectionString"
    assert {naming(key) for key in secret.split()} == {"secret"}
    assert {naming(key) for key in ["key", "passed", "author", "tokenizer", "first_pass", "PWD", "secretKeyRef"]} == {
        "plain"
    }


def test_shapes_have_a_kind():
    text = "a AKIA" + "A" * 16 + " https://me:pw@host token=abc"
    assert [(text[start:end], kind) for start, end, kind in secrets_in(text)] == [
        ("AKIA" + "A" * 16, "AWS access key"),
        ("pw", "password in a URL"),
    ]


def test_a_rule_about_secrets_still_names_the_commit_and_the_file():
    text = "503b042b84a7 adds a secret at src/v2/module10.py:1"
    verdict = compiled(f"""rule r {{ check not matches("{text}", '\\S+') else "{text}" }}\ngate g {{ r }}""").check("g")
    assert messages(verdict) == [text]


def test_a_digest_or_an_author_spares_the_search_and_hides_no_secret():
    digest = "0123456789abcdef" * 2
    assert not any(map(may_hold_secrets, (digest, "author", f'{{"author": "ann", "digest": "{digest}"}}')))
    for text in (f'"author": "ann", "token": "{digest}"', f'"hvs.{digest}"', f"Bearer {digest}", f'-u a:"{digest}"'):
        assert digest not in masked_settings(text)
