"""What each reader of outside text must do with any bytes: give a sound result or its own kind of error."""

import base64
import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

from policy_engine import EvaluationError, PolicyError, loads
from policy_engine.authoring.formatting import format_policy
from policy_engine.compiler.sources.files import parse_source, source_of
from policy_engine.compiler.sources.pins import parse_pins, pins_text
from policy_engine.formats.codeowners.dialects import Entry, github_lines, gitlab_lines
from policy_engine.formats.codeowners.ownership import owned_paths
from policy_engine.git.changes.contents import ChangedFile, Hunk, lines_in
from policy_engine.integrations.hooks.events import HOSTS, read_event
from policy_engine.integrations.hooks.tools import tool_call, tool_use
from policy_engine.ledger.entries import signed_entry
from policy_engine.ledger.reading.opening import whole_ledger
from policy_engine.ledger.signing.envelopes import _encoded
from policy_engine.ledger.signing.trust import parse_trust
from policy_engine.packs import integrity, team
from policy_engine.project.files import FakeProject
from policy_engine.project.paths import glob_matcher, normalise, normalise_glob
from policy_engine.readers.files import documents
from policy_engine.readers.reports.coverage import coverage
from policy_engine.readers.reports.junit import junit
from policy_engine.readers.reports.sarif import sarif
from policy_engine.runtime.secrecy.settings import masked_settings
from policy_engine.system.installation import LEDGER

from . import seeds

REPOSITORY = Path(__file__).parent.parent.parent
BODY = {"kind": "waiver", "time": "2026-01-01T00:00:00Z", "tree": "t", "previous": [], "code": "c", "reason": "r"}
LINE = signed_entry(BODY | {"expires": "2027-01-01", "subject": "tree t", "trails": []}, None).line


class BytesProject(FakeProject):
    def __init__(self, files):
        super().__init__({})
        self._files = files


def policy(name, data):
    try:
        source = source_of(name, data)
        parse_source(source, name.endswith("yaml"))
    except PolicyError as error:
        assert str(error)
        return
    # Imports would read this machine's files.
    if not re.search("import|include|conforms", source.text):
        with suppress(PolicyError):
            loads(source.text, format="yaml" if name.endswith("yaml") else "policy")
    with suppress(PolicyError):
        once = format_policy(name, data)
        assert format_policy(name, once) == once


def paths_in(value, path=()):
    yield path
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield from paths_in(member, (*path, key))


def read(reader, data, **options):
    """What is read can be written as JSON in UTF-8, and each part of it is placed on a line of the file."""
    project = BytesProject({"in": data, "go.mod": b"module m", "a.go": b""})
    try:
        value = reader(project, "in", **options)
    except EvaluationError as error:
        assert str(error) and (error.line or 1) <= len(data.splitlines()) + 1
        return []
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    for each in project.memory.documents:
        lines = each.lines(list(paths_in(each.value))) if each.lines else {}
        assert all(0 < line <= len(data.splitlines()) + 1 for line in lines.values())
    return value


def measured(data):
    for source in read(coverage, data, root="/project"):
        assert len(source["missed"]) + source["covered"] <= source["lines"]
        assert source["branches_covered"] <= source["branches"]


def codeowners(data):
    paths = ["a", "src/a b", "src/x/y.py"]
    for lines in (github_lines, gitlab_lines):
        entries = [each for each in lines(data.decode(errors="replace")) if isinstance(each, Entry)]
        owned = [(entry.section, path) for entry, found in owned_paths(entries, paths) for path in found]
        assert len(owned) == len(set(owned))


def plainly_matches(pattern, path):
    """The table of docs/functions.md, by trying every split."""
    ends = {0}
    for piece in re.findall(r"(?s)(?<![^/])\*\*+/|\*+|.", pattern):
        rests = [(start, end) for start in ends for end in range(start, len(path) + 1)]
        if piece.startswith("**"):
            ends = {end for start, end in rests if not piece.endswith("/") or start == end or path[end - 1] == "/"}
        elif piece in "*?":
            ends = {end for start, end in rests if "/" not in path[start:end] and (piece == "*" or end == start + 1)}
        else:
            ends = {start + 1 for start in ends if path[start : start + 1] == piece}
    return len(path) in ends


def glob(data):
    pattern, _, path = data[:60].decode(errors="surrogateescape").partition("|")
    with suppress(EvaluationError):
        matches = glob_matcher(pattern)(normalise(path)) is not None
        assert matches == plainly_matches(normalise_glob(pattern), normalise(path))


def masking(data):
    text = data.decode(errors="replace")
    assert masked_settings(text).count("\n") == text.count("\n")


def bundle(data):
    """The bytes as a file of records, and as the payload of one."""
    wrapped = json.dumps(json.loads(LINE) | {"payload": _encoded(data)}).encode()
    for content in (data, wrapped):
        with suppress(EvaluationError):
            records = whole_ledger(BytesProject({LEDGER: content})).records
            assert all(record["signer"] is None and not record["roles"] for record in records)


def trust(data):
    with suppress(EvaluationError):
        parse_trust(data)


def pins(data):
    try:
        parsed = parse_pins(data, "packs.yaml")
    except EvaluationError:
        return
    assert parse_pins(pins_text(parsed), "packs.yaml") == parsed


def hook_event(data):
    for host in HOSTS[1:]:
        with suppress(PolicyError):
            event = read_event(host, data)
            if event.moment == "tool":
                paths = tool_call(tool_use(event, "/nonexistent/project"), host, "/nonexistent/project")["paths"]
                assert all(normalise(path) == path for path in paths)


def event_of(command, tool="Bash"):
    given = {"command": command, "file_path": "a"}
    return json.dumps({"hook_event_name": "PreToolUse", "cwd": ".", "tool_name": tool, "tool_input": given}).encode()


def shell(data):
    # Globs are expanded, and an absolute path would have this machine's folders listed.
    if not re.search(rb"[*?[]", data) or not re.search(rb"[/~]|\.\.", data):
        hook_event(event_of(data.decode(errors="replace")))


class Change:
    """Stands in for git: one file is rewritten, and any others hold a lockfile's text."""

    old_tree, new_tree = "old", "new"

    def __init__(self, path, before, after, *others):
        hunk = Hunk(*(range(1, len(lines_in(text)) + 1) for text in (before, after)))
        self.files = [ChangedFile(path, None, "modified", False, before, after, [hunk])]
        self._texts = {"old": {path: before}, "new": {path: after}}
        self._others = others

    def paths(self, tree):
        return [*self._texts[tree], *self._others]

    def texts(self, tree, paths):
        return [self._texts[tree].get(path, seeds.LOCKFILE) for path in paths]

    def lines_with(self, tree, word):
        return []


def edited(readers, names, before, data):
    """Give a pack's readers a change from the seed to the data, and the change back."""
    text = data.decode(errors="replace").replace("\0", "")
    for change in (Change(names[0], before, text, *names[1:]), Change(names[0], text, before, *names[1:])):
        with patch("policy_engine.git.changes.contents.Contents", return_value=change), suppress(EvaluationError):
            for reader in readers:
                json.dumps(reader(FakeProject({}), "main"))


def fixtures(*globs):
    return [path.read_bytes() for each in globs for path in sorted((REPOSITORY / "fixtures").glob(each))]


def examples(*kinds):
    manual = "".join(page.read_text() for page in sorted(REPOSITORY.glob("docs/**/*.md")))
    found = re.findall(r"(?ms)^```(\S*)\n(.*?)^```$", manual)
    return ["language 1\n" * (kind == "prefer") + text for kind, text in found if kind in kinds]


def _reader(pack, name, **arguments):
    return partial(next(each.target for each in pack.REGISTRY if each.name == name), **arguments)


OF_TESTS = [
    _reader(integrity, "integrity_suites", test_paths=["**"]),
    _reader(integrity, "integrity_statements", signs=[{"code": ""}]),
    _reader(integrity, "integrity_comments"),
]
OF_SETTINGS = [_reader(integrity, "integrity_settings", paths=["**"])]
OF_MANIFESTS = [_reader(team, "team_manifests")]
EDITS = {
    **{(name,): (OF_TESTS, text) for name, text in seeds.SUITES.items()},
    **{(name,): (OF_SETTINGS, text) for name, text in seeds.TOOL_SETTINGS.items()},
    **{names: (OF_MANIFESTS, text) for names, text in seeds.MANIFESTS.items()},
}
_TABLE = {
    "policy": (partial(policy, "a.policy"), examples("policy", "prefer")),
    "yaml_policy": (partial(policy, "a.policy.yaml"), examples("policy-yaml")),
    **{name: (partial(read, documents, format=name), [text]) for name, text in seeds.FORMATS.items()},
    "junit": (partial(read, junit), [seeds.JUNIT, *fixtures("tool-reports/node*.xml", "tool-reports/pytest*")]),
    "sarif": (partial(read, sarif, root="/f"), [seeds.SARIF, *fixtures("tool-reports/*.sarif")]),
    "coverage": (measured, [*seeds.COVERAGE, *fixtures("tool-reports/coverage*", "tool-reports/*.info")]),
    "codeowners": (codeowners, [seeds.CODEOWNERS]),
    "glob": (glob, ["src/**/*.p?|src/a/b.py", "**a*b*/|./x/../ab/c"]),
    "masking": (masking, [re.sub(r"\b[a-e]\b", "token", text) for text in seeds.FORMATS.values()]),
    "bundle": (bundle, [LINE, base64.b64decode(json.loads(LINE)["payload"]), *fixtures("stored-format-*/*.jsonl")]),
    "trust": (trust, fixtures("stored-format-*/trust.yaml")),
    "pins": (pins, fixtures("packs-format-*/packs.yaml")),
    "hook_event": (hook_event, [event_of(each, tool) for tool in ("Write", "apply_patch") for each in seeds.COMMANDS]),
    "shell": (shell, seeds.COMMANDS),
    **{names[-1]: (partial(edited, readers, names, text), [text]) for names, (readers, text) in EDITS.items()},
}
# For each name, the function that takes any bytes, and its seeds.
TARGETS = {
    name: (check, [each.encode() if isinstance(each, str) else each for each in samples])
    for name, (check, samples) in _TABLE.items()
}
