"""The change as data: commits, lines and syntax."""

import pytest
from gitproject import GitProject

import policy_engine

INPUTS = 'language 1\nartifact files from git_files("main")\nartifact commits from git_commits("main")\n'
POLICY = policy_engine.loads(INPUTS + "rule r { check true }\ngate g { r }")
LONG = "".join(f"line {number}\n" for number in range(1, 11))


@pytest.fixture
def repo(tmp_path):
    return GitProject(tmp_path, {"a.txt": LONG, "gone.txt": "x\n", ".gitattributes": "* -diff\n"}).branch("work")


def files(repo):
    return {each["path"]: each for each in POLICY.query("files", repo.root)}


def lines(found):
    return [(each["line"], each["text"]) for each in found]


def test_a_rename_with_an_edit_is_one_file_with_its_lines(repo):
    repo.remove("a.txt").write(
        "b c.txt", LONG.replace("line 2\n", "").replace("line 9", "@@ -1 +1 @@\r\ndiff --git a/0")
    )
    ((path, file),) = files(repo).items()
    assert (path, file["old_path"], file["status"], file["before"]) == ("b c.txt", "a.txt", "renamed", LONG)
    assert lines(file["removed"]) == [(2, "line 2"), (9, "line 9")]
    assert lines(file["added"]) == [(8, "@@ -1 +1 @@"), (9, "diff --git a/0")]


def test_new_deleted_and_binary_files(repo):
    found = files(repo.remove("gone.txt").write("new.txt", b"\xef\xbb\xbfcaf\xe9").write("a.txt", b"\0"))
    assert (lines(found["new.txt"]["added"]), found["new.txt"]["before"]) == ([(1, "caf\ufffd")], None)
    assert (lines(found["gone.txt"]["removed"]), found["gone.txt"]["binary"]) == ([(1, "x")], False)
    assert (found["a.txt"]["binary"], found["a.txt"]["after"], len(found["a.txt"]["removed"])) == (True, None, 10)


def test_a_finding_points_at_the_changed_line(repo):
    repo.write("a.txt", LONG.replace("line 2\n", "").replace("line 7", "TODO"))
    rule = "rule r { for file in files { for line in file.added + file.removed { check false } } }\ngate g { r }"
    verdict = policy_engine.loads(INPUTS + rule).check(root=repo.root)
    assert [(each.file, each.line) for each in verdict.findings] == [("a.txt", 6), ("a.txt", 2), ("a.txt", 6)]
    assert verdict.excerpt(verdict.findings[0]) == "TODO"


def test_commits_come_parents_first_with_their_trailers(repo):
    repo.write("x", "1").commit("First\n\nWhy.\n\nFixes: T-1\n  and T-2", author="ann@example.com")
    first, second = POLICY.query("commits", repo.write("x", "2").commit("Second").root)
    assert (first["subject"], first["author"]["email"]) == ("First", "ann@example.com")
    assert first["trailers"] == [{"key": "Fixes", "value": "T-1 and T-2"}]
    assert (second["parents"], second["message"], second["trailers"]) == ([first["id"]], "Second", [])


def matches(text, path, pattern):
    query = policy_engine.loads("language 1\nparam a: list[str]\nrule r { check len(a) > 0 }\ngate g { r }").query
    return query("code_matches(a[0], a[1], a[2])", params={"a": [text, path, pattern]})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f():  # log.say(1)\n    log.say('log.say(2)')\n"),
        ("a.js", "const f = () => { // log.say(1)\n log.say('log.say(2)') }"),
        ("a.tsx", "function f(x: number) { // log.say(1)\n return <b>{log.say('log.say(2)')}</b> }"),
        ("a.go", 'package a; func f() { // log.say(1)\n log.say("log.say(2)") }'),
        ("a.rs", 'fn f() { // log.say(1)\n log.say("log.say(2)"); }'),
        ("A.java", 'class A { void f() { // log.say(1)\n log.say("log.say(2)"); } }'),
    ],
)
def test_a_comment_or_a_string_is_not_code(path, text):
    (found,) = matches(text, path, "log.say($WHAT)")
    assert (found["line"], found["function"], found["captures"]["WHAT"][1:-1]) == (2, "f", "log.say(2)")
    assert len(matches(text, path, "log.say($$$)")) == 1


@pytest.mark.parametrize(
    ("text", "path", "pattern", "cause"),
    [
        ("def f(:\n  ) ]", "a.py", "f()", "does not parse"),
        ("f()", "a.txt", "f()", "no language"),
        ("f()", "a.py", "f((", "not one piece"),
        ("f()", "a.py", "f(); g()", "not one piece"),
    ],
)
def test_what_cannot_be_searched_is_never_clean(text, path, pattern, cause):
    with pytest.raises(policy_engine.QueryFailed, match=cause):
        matches(text, path, pattern)
