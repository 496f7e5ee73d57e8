"""What the hook reads from a command's text, held to what Bash really does."""

import os
import shutil
import subprocess

import pytest
from agent_hosts import tool
from gitproject import GitProject
from support import write

from policy_engine import PolicyError
from policy_engine.integrations.hooks.events import Event
from policy_engine.integrations.hooks.tools import tool_call, tool_use

FILES = {name: f"old {name}\n" for name in ("a", "b", "c d", ".pol", "sub/a", "sub/x.py", "sub/y.py")}


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, FILES)


def call(root, command, name="Bash", **more):
    event = Event("codex", "tool", tool("codex", name, command=command, **more) | {"cwd": str(root)})
    return tool_call(tool_use(event, str(root)), "codex", str(root))


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "command",
    [
        "true 2>&1 >> log | tee -a new 2>/dev/null",
        "cat > a <<'EOF'\nrm b > c\nit's $(rm b)\nEOF\ntouch new",
        "cat <<EOF > new && rm a\n$(rm b)\nEOF",
        "cat <<EOF | tee new\nrm a\nEOF",
        "cat <<EOF >new; rm a\nrm sub/a\nEOF\nrm b",
        "grep '>' a; echo 'x > y' \"rm a\" \\> b < a",
        "if rm a; then :; fi; while ! rm b; do :; done; case x in x) rm .pol;; esac",
        "true # don't stop\nrm a",
        "(cd sub && true); rm a",
        "cd sub | true; rm a; x=$(cd sub); rm b",
        "cd sub && echo > new; cd ..; rm b",
        "{ cd sub; echo; } > new; rm a",
        "pushd sub; rm a; popd; rm b; cd sub; cd -; rm .pol",
        "rm -rf .p* sub/*.py",
        "rm -f '.p*' \\* 2>/dev/null; touch '.p*' \\*",
        "rm sub/{x,y}.py c\\ d",
        "r\\\nm \\\n a; echo\n\\rm b",
        "'r'm \"a\" $'\\x62' 'c'\" \"d",
        'F=sub; G="$F/a"; rm "$G" ${F}/x.py; N="c d"; rm "$N"; M="a b"; rm $M',
        'for f in a sub/*.py; do rm "$f"; done',
        'for f in a b; do cp $f "$f.bak"; done; E=; for d in sub; do cd $d$E; rm a; cd ..; done',
        'rm "$PWD/a" "$(pwd)"/b',
        'echo `rm a` <(rm b) "x $(rm .pol)"; wait $!',
        "rm 2>/dev/null a >log b",
        "> a",
        "FOO=1 command env -u X BAR=2 nice -n 5 timeout 9 rm a; env -C sub rm a",
        "bash -ec 'cd sub; sh -c \"rm a\"'; rm b; eval 'rm .pol'",
        "bash <<EOF\nrm a\nEOF\necho 'rm b' | sh; sh <<< 'rm .pol'",
        "echo a b | xargs rm; echo sub/a | xargs -I% rm %",
        "cp a sub; cp a new; cp -t sub b; mv .pol sub/",
        "mkdir -p made && cp a made && echo x > b && mv b made",
        "sed -n 1p a; sed -i -e 1d -e 2d b; sed -Ei s/old/new/ sub/a; perl -pi -e 's/o/n/' .pol",
        "truncate -s 0 a; dd if=b of=new; sort -o sorted b",
        "python3 - <<'EOF'\nopen('a', 'w').write('x')\nprint(open('b').read())\nEOF",
        "python3 - <<'EOF'\np = 'a'\nopen(p, 'w').write(open(p).read())\np = 'b'\nopen(p, 'a').write('x')\nEOF",
        "python3 -c \"from pathlib import Path; p = Path('a'); p.write_text('x'); q = Path('b'); q.read_text()\"",
        "F=a; trap 'rm b' EXIT; rm ${F:-sub/a}",
        'ls sub/*.py | xargs rm; rm $(ls a); ls b | while read -r f; do rm "$f"; done',
        "gzip -c a > /dev/null; gzip b && rm b.gz && touch b.gz",
        "f() { rm a; }; f; [[ 2 > 1 ]]; (( 2 > 1 )); echo >&2",
        "grep -rl 'old sub' . | sort -u | grep -v y.py | xargs sed -i 1d; sed -i 1d $(grep -l 'old b' *)",
        "find . -type f -exec sed -i 's/old sub/x/g' {} +; find . -type f | xargs perl -pi -e 's|old \\.pol|y|'",
        "find . -name sub -prune -o -name a -print -exec rm {} +; find sub -print0 | xargs -0 grep -l x.py | xargs rm",
        'for f in $(find sub -name "*.py"); do : > "$f"; done; while read f; do rm "$f"; done < <(grep -rl "old b")',
        'F=$(ls sub/*.py | head -1); echo "$F" | xargs rm; find . -name a | xargs -I{} sh -c ": > {}"',
        """find sub -name 'x*' -exec sh -c 'for f; do rm "$f"; done' _ {} +; sh -c 'rm "$2"' _ a b""",
        'f() { local p=$1; shift; rm "$p" "$@"; }; g() { cd sub; f "$1" y.py; }; f b "c d"; g a; rm x.py',
        'f() { [ "$2" ] || f "$1" again; : > "$1"; }; f a; set -- b; all=(.pol "c d"); rm "${all[@]}" $1',
        'time { rm a; }; mapfile -t all < <(find sub -type f); rm "${all[@]}"',
        "while read -r f; do rm $f; done <<EOF\na\nb\nEOF",
        "rm a " + "-f " * 2000 + "b; echo 'x " + "y " * 2000 + "' > new",
        "for f in " + "a " * 2100 + "b " + "a " * 20 + '; do [ -s "$f" ] && : > "$f"; done',
    ],
    ids=lambda command: command[:40],
)
def test_the_paths_are_those_that_bash_changes(root, command):
    predicted = call(root, command)
    subprocess.run(["bash", "-c", command], cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    after = contents(root)
    assert set(predicted["paths"]) == {path for path in {*FILES, *after} if FILES.get(path) != after.get(path)}
    assert not predicted["writes_unnamed"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sudo -u ann env A=1 /usr/bin/git -C sub -c a=b push -f", [["git", "push", "-f"]]),
        ("uv run --with x python3.12 -I -m policy_engine approve", [["policy-engine", "approve"]]),
        ("kubectl -n prod apply -f 'a b'", [["kubectl", "apply", "-f", "a b"]]),
        ("sh -c 'git push' && echo $X", [["sh", "-c", "git push"], ["git", "push"], ["echo", "$X"]]),
        ("git commit -m \"$(cat <<'EOF'\ngit push\nEOF\n)\" ", [["cat"], ["git", "commit", "-m"]]),
        ("command -v terraform", [["command", "-v", "terraform"]]),
        ("policy-engine record t -- npx -y vercel@1 deploy", [["policy-engine", "record"], ["vercel", "deploy"]]),
    ],
)
def test_the_simple_commands(root, command, words):
    found = [each["words"] for each in call(root, command)["commands"]]
    assert [each[: len(start)] for each, start in zip(found, words, strict=True)] == words


def test_a_command_keeps_its_wrappers_and_variables(root):
    (command,) = call(root, "A=1 sudo env B=2 make")["commands"]
    assert command == {"program": "make", "words": ["make"], "wrappers": ["sudo", "env"], "variables": ["A", "B"]}


@pytest.mark.parametrize(
    ("command", "written", "removed", "restored"),
    [
        ("git -C sub restore --source HEAD~ a", [], [], ["sub/a"]),
        ("git checkout main -- gone; git checkout a; git restore --staged b", [], [], ["gone", "a"]),
        ("git rm -r sub && git mv a new", ["new"], ["sub", "a"], []),
        ("cp -r sub new", ["new/a", "new/x.py", "new/y.py"], [], []),
        ("find sub -name '*.pyc' -delete; grep -rl absent . | xargs rm", [], [], []),
        ('find sub -name "$X" -exec sed -i 1d {} +; cp $X sub', ["sub/*", "sub/$X"], [], []),
        ("find sub | while read f; do if [ -s $f ]; then rm $f; fi; done", [], ["sub/*"], []),
        ("never() { rm a; }", [], ["a"], []),
        ("echo > sub/$name; chmod -x a; curl -fsSLo b url", ["sub/$name", "a", "b"], [], []),
        ("git apply <<EOF\n--- a/b\n+++ b/b\nEOF", ["b"], [], []),
        ("sed -i '' 's/\\./x/' a; sed -i .bak 's/\\./x/' b", ["a", "b"], [], []),
        ("vim -c wq a; curl -LO http://h/x/b; git diff --output=new", ["a", "b", "new"], [], []),
        ("rm -rf ..", [], ["."], []),
        ("rm a; echo 'unclosed", [], ["a"], []),
    ],
)
def test_how_each_path_changes(root, command, written, removed, restored):
    found = call(root, command)
    assert (found["removed"], found["restored"]) == (removed, restored)
    assert sorted(found["paths"]) == sorted(written + removed + restored)


def test_git_searches_for_a_command_and_starts_no_program_of_the_repositorys(root):
    repo = GitProject(root).commit().write("new", "old\n").config("core.fsmonitor", "touch started; true")
    assert call(root, "git grep -l 'old sub' -- '*.py' | xargs rm")["paths"] == ["sub/x.py", "sub/y.py"]
    assert call(root, "git ls-files -z | xargs -0 sed -i 's/old b/new/'")["paths"] == ["b"]
    assert not (repo.root / "started").exists()


def test_git_searches_only_inside_the_project(root):
    repo = GitProject(root).commit()
    assert call(root / "sub", "git grep -l old -- ':!*.py' | xargs rm")["paths"] == ["a"]
    assert call(root / "sub", "git grep -l 'old b' -- :/ | xargs rm")["writes_unnamed"]
    write(root, {"sub/inner/.git": f"gitdir: {root}/.git\n"})
    GitProject(write(root / "sub/other", {"a": ""})).config("core.worktree", str(repo.root))
    for folder in ("inner", "other"):
        found = call(root / "sub", f"cd {folder}; git ls-files -co | xargs rm")
        assert (found["removed"], found["writes_unnamed"]) == ([], True)


@pytest.mark.parametrize(
    "search",
    [
        "find . -fprint new",
        "find . -exec touch new ';'",
        "ls | sort -o new",
        "ls | uniq - new",
        "ls | head a",
        "ls | grep old a",
        "grep old a",
        "git grep -l -O'touch new' old",
        "rg -l --pre=touch old",
        "rg -L old a",
        "grep -Rl old .",
        "grep -rl old ..",
        "grep -rl -e old /",
        "cd ..; ls",
        "grep -l old $(ls | tail -1 | xargs touch new)",
    ],
)
def test_only_a_search_that_just_lists_paths_is_made(root, search):
    found = call(root, f"{search} | xargs rm")
    assert (contents(root), found["removed"], found["writes_unnamed"]) == (FILES, [], True)


def test_commands_that_change_files_without_naming_them(root):
    unnamed = (
        "cp $X .; echo $X | xargs rm; "
        "rm $X; git apply x.diff; git reset --hard; git stash; git switch other; ruff format .; npx prettier --write ."
        "; npm install left-pad; tar xzf a.tgz; git ls-files | xargs rm; cd $X && touch a; python -c 'p.write_text(t)'"
        '; go mod tidy; gh pr checkout 7; python -c \'p = "a"\nfor p in all: open(p, "w")\'; cat a | xargs rm'
    )
    harmless = (
        "git diff; git stash list; git switch -c new; git commit -am x; ruff format --check; npm install; pytest -q"
        "; tar tf a.tgz; policy-engine run; grep -r -e --fix .; echo > $(mktemp); python -c 'print(open(f).read())'"
    )
    for commands, expected in ((unnamed, True), (harmless, False)):
        for command in commands.split("; "):
            found = call(root, command)
            assert (found["paths"], found["writes_unnamed"]) == ([], expected), command


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("cat > a <<'EOF'\nit's\nEOF", "it's\n"),
        ("echo 'x  y' >> a; echo z > /dev/null; echo w", "x  y"),
        ("printf 'x\\ny' | sudo tee a", "x\ny"),
        ("python - <<EOF\nprint(1)\nEOF", None),
    ],
)
def test_the_text_that_a_command_spells_out(root, command, content):
    assert call(root, command)["content"] == content


def test_other_tools_that_run_commands(root):
    assert call(root, ["bash", "-lc", "rm a"], "shell", workdir="sub")["paths"] == ["sub/a"]
    assert call(root, "Remove-Item -Recurse -Path sub\\a", "PowerShell")["paths"] == ["sub/a"]
    for name in ("Monitor", "mcp__desktop__execute_command"):
        assert call(root, "rm a", name)["paths"] == ["a"]


def test_a_link_is_written_through_but_not_removed_through(root):
    os.symlink("../b", root / "sub/link")
    many = " ".join(f"sub/{number}" for number in range(20))
    assert {"sub/link", "b"} < set(call(root, f"touch {many} sub/link")["paths"])
    assert call(root, "rm sub/link")["paths"] == ["sub/link"]


def test_long_commands_are_read_and_endless_ones_refused(root):
    assert call(root, f"echo '{'x' * 1_000_000}' > a")["paths"] == ["a"]
    assert call(root, "true && " * 1500 + "rm a")["paths"] == ["a"]
    assert call(root, "a=aa; " + "a=$a$a; " * 60 + "rm $a")["writes_unnamed"]
    with pytest.raises(PolicyError, match="nests more than"):
        call(root, "eval " * 30 + "true")
