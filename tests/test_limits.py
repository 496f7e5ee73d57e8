"""Past a limit the command refuses, in a process that may use 1 GiB and 10 seconds of processor time.

The limits on work are set low, to be quick. With LIMITS_IN_FULL=1 they are left at their defaults.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
from itertools import compress
from random import Random
from time import process_time

import costly
import costly_files
import pytest
from gitproject import GitProject
from support import COMMAND, REPOSITORY, run, write

import policy_engine
from policy_engine.model.commands import shell_words
from policy_engine.model.errors import EvaluationError
from policy_engine.model.limits import read_once, spend, step_budget
from policy_engine.packs.apex import listings
from policy_engine.project.files import Project
from policy_engine.system.trials import ends_within

IN_FULL = bool(os.environ.get("LIMITS_IN_FULL"))
LOW_LIMITS = {} if IN_FULL else {"POLICY_ENGINE_MAX_STEPS": "50000", "POLICY_ENGINE_MAX_FINDINGS": "1000"}
LOW_LIMITS_NAMED = ("MAX_STEPS", "MAX_FINDINGS")
ENTITIES = '<!DOCTYPE a [<!ENTITY e0 "x">' + "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(60)) + "]>"
DOUBLING = "let f0(n: int) = n\n" + "".join(f"let f{n + 1}(n: int) = f{n}(n) + f{n}(n + 1)\n" for n in range(60))


def policy(source="[]", condition="a != null", more=""):
    body = condition if "{" in condition else f"require {condition}"
    return f"language 1\n{more}artifact a: any from {source}\nrule r {{ {body} }}\ngate g {{ r }}\n"


def capped(root, **limits):
    """Run `check` in a copy of this process, which may take 1 GiB more than it has."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            costly.cap(beyond_mapped=os.path.exists("/proc/self/statm"))
            os.environ.update(limits)
            read_once.cache_clear()
            os.write(writing, json.dumps(run("check", root, "--no-cache")).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as stream:
        said = stream.read()
    os.waitpid(child, 0)
    status, out, err = json.loads(said)
    assert status in (1, 2) and "Traceback" not in err and "internal error" not in err
    return out + err


@pytest.mark.parametrize(
    ("text", "files", "said"),
    [
        (policy('file("a.json")'), {"a.json": "[" * 1_000_000}, "MAX_NESTING"),
        (policy('file("a.yaml")'), {"a.yaml": "[" * 1_000_000}, "MAX_NESTING"),
        (policy('file("a.toml")'), {"a.toml": "a = " + "[" * 1_000_000}, "MAX_NESTING"),
        (policy('file("a.md")'), {"a.md": "> " * 100_000 + "x"}, "MAX_NESTING"),
        (policy('file("a.toml")'), {"a.toml": "a." * 20_000 + "a = 1"}, "MAX_NESTING"),
        (policy('file("a.tf")'), {"a.tf": "a = " + "[" * 1_000_000}, "MAX_NESTING"),
        (policy('file("a.tf")'), {"a.tf": "a = 1\n" * 400_000}, "bytes for HCL"),
        (policy('file("a.csv")'), {"a.csv": 'a\n"' + "b" * 200_000}, "a cell is longer"),
        (policy('coverage("a")'), {"a": "mode: set\na.go:1.1,9999999999.2 1 1"}, "blocks span"),
        (policy('file("a")', 'code_parses(a, "a.java")'), {"a": "a<" * 30_000}, "parsing `a.java` is past"),
        (policy('junit("a.xml")'), {"a.xml": "<a>" * 1_000_000}, "MAX_NESTING"),
        (policy('junit("a.xml")'), {"a.xml": ENTITIES + "<a>&e60;</a>"}, "declare nothing"),
        (policy(condition="not any(x < 0 or y < 0 for x in range(9999) for y in range(9999))"), {}, "MAX_STEPS"),
        (policy(condition="f60(1) > 0", more=DOUBLING), {}, "MAX_STEPS"),
        (policy(condition="for n in range(999) { for m in range(999) { check n < 0 else warn } }"), {}, "MAX_FINDINGS"),
        (policy(condition="(" * 100_000), {}, "error["),
        (
            policy(more='import "0.policy" as next\n'),
            {f".policy/{n}.policy": f'language 1\nimport "{n + 1}.policy" as next' for n in range(99)},
            "MAX_IMPORT_DEPTH",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_past_a_limit(tmp_path, text, files, said):
    assert said in capped(
        write(tmp_path, {".policy/main.policy": text} | files), **(LOW_LIMITS if said in LOW_LIMITS_NAMED else {})
    )


@pytest.mark.parametrize(
    "source", ['file("a", format="json")', 'sqlite("a", "t")', 'junit("a")', 'files("*", format="text")']
)
def test_a_huge_file_a_fifo_and_a_device(tmp_path, source):
    file = write(tmp_path, {".policy/main.policy": policy(source), "a": ""}) / "a"
    os.truncate(file, 8 * costly.GIB)
    assert "MAX_FILE_BYTES" in capped(tmp_path)
    file.unlink()
    os.mkfifo(file)
    assert "regular file" in capped(tmp_path)
    file.unlink()
    file.symlink_to("/dev/zero")
    assert "leaves the project root" in capped(tmp_path)


@pytest.mark.parametrize("name", ["main.policy", "ledger.jsonl", "trust.yaml"])
def test_a_fifo_among_the_policys_own_files(tmp_path, name):
    text = policy('ledger("run")').replace("artifact", "evidence")
    records = (REPOSITORY / "fixtures/stored-format-1/ledger.jsonl").read_text()
    write(tmp_path, {".policy/main.policy": text, ".policy/ledger.jsonl": records, ".policy/trust.yaml": ""})
    (tmp_path / ".policy" / name).unlink()
    os.mkfifo(tmp_path / ".policy" / name)
    assert "not a regular file" in capped(tmp_path)


@pytest.mark.parametrize(
    ("variable", "too_low", "enough"),
    [
        ("FILE_BYTES", 20, 999),
        ("NESTING", 2, 3),
        ("YAML_ALIASES", 1, 9),
        ("IMPORT_DEPTH", 1, 2),
        ("STEPS", 1000, 9000),
        ("FINDINGS", 2, 3),
    ],
)
def test_each_limit_can_be_set(tmp_path, set_limit, variable, too_low, enough):
    text = policy(
        'file("a.yaml")', "for n in a { check any(i < 0 for i in range(2000)) else warn }", 'import "b.policy" as b\n'
    )
    imports = {".policy/b.policy": 'language 1\nimport "c.policy" as c', ".policy/c.policy": "language 1"}
    write(tmp_path, {".policy/main.policy": text, "a.yaml": "[&a [[1]], *a, 3]"} | imports)
    results = []
    for value in (too_low, enough, "many"):
        set_limit(variable, value)
        ran = run("check", tmp_path, "--no-cache")
        results.append((ran.status == 0, f"MAX_{variable}" in ran.out + ran.err))
    assert results == [(False, True), (True, False), (False, True)]


def test_work_that_grows_with_a_value_counts():
    rounds, variables = ("1000000", {}) if IN_FULL else ("600", LOW_LIMITS | {"COSTLY_SIZE": "4000"})
    done = subprocess.run([sys.executable, costly.__file__, rounds], capture_output=True, env=os.environ | variables)
    said = {name: (is_open, words) for name, is_open, words, *_ in map(json.loads, done.stdout.splitlines())}
    assert said.keys() == {name for name, *_ in costly.policies(rounds)} | costly_files.cases(0).keys()
    # The loop by itself is well within the limit.
    assert said.pop("nothing") == (True, "")
    unnamed = {name: words for name, (is_open, words) in said.items() if is_open or "the limit of" not in words}
    # Within the full limits, some of the files are read to their end, and the rule then fails.
    assert {
        name: words
        for name, words in unnamed.items()
        if not (IN_FULL and name in costly_files.REPEATED and said[name][0] is False)
    } == {}


def test_an_ordinary_file_draws_no_steps(tmp_path, set_limit):
    set_limit("STEPS", "2000")
    texts = {
        "a.yaml": "- name: a service\n  image: example/web:1.2\n",
        "a.md": "## A heading\n\nSome ordinary prose, of which there is a line or two.\n\n",
        "a.tf": 'resource "aws_instance" "web" {\n  instance_type = "t3.micro"\n}\n',
        "a.csv": "alice,2026-01-01\n",
    }
    write(tmp_path, {name: text * 300 for name, text in texts.items()})
    assert policy_engine.loads(policy('files("*")')).check(root=tmp_path).open


def test_what_need_not_walk_a_shared_value_is_not_refused():
    rule = "check s40 is list[any] and s40 != pick([1]) \n check s40 is str"
    loaded = policy_engine.loads(
        f"language 1\n{costly.shared()}let pick(a: any) = a\nrule r {{ {rule} }}\ngate g {{ r }}"
    )
    assert [(each.grade, each.policy_line) for each in loaded.check().findings] == [("failed", 45)]
    given = [1]
    for _ in range(60):
        given = [given, {"a": given}]
    assert policy_engine.loads(policy("caller()")).check(inputs={"a": given}).open


def test_trials_of_many_pieces_of_evidence_count(set_limit):
    registry = policy_engine.Registry()

    @registry.reader("runs() -> list[{ok: bool}]")
    def runs(project):
        project.attest(signed := {"ok": True})
        return [signed, {"ok": True}]

    inputs = "".join(f"evidence e{n} from runs()\n" for n in range(40))
    checks = "".join(f"check e{n}[0].ok\n" for n in range(40))
    set_limit("STEPS", "50000")
    verdict = policy_engine.loads(
        f"language 1\n{inputs}rule r {{ {checks} }}\ngate g {{ r }}", registry=registry
    ).check()
    assert verdict.grade == "unavailable" and "MAX_STEPS" in verdict.findings[0].message


def test_large_files_earn_steps():
    def lasts(size, steps):
        try:
            return spend(step_budget(1000, {"a": bytes(size << 20)}), steps) == 0
        except EvaluationError:
            return False

    assert [lasts(0, 1000), lasts(16, 1001), lasts(32, 2000), lasts(32, 2001)] == [True, False, True, False]


def test_a_budget_that_was_interrupted_refuses_and_does_not_end():
    class Interrupting(dict):
        def values(self):
            raise RecursionError

    budget = step_budget(10, Interrupting())
    with pytest.raises(RecursionError):
        spend(budget, 11)
    with pytest.raises(EvaluationError, match="MAX_STEPS"):
        list(compress("abc", budget))


def test_the_end_of_the_steps_is_not_taken_for_an_unreachable_file(tmp_path):
    project = Project(str(write(tmp_path, {f"{number}.md": "text" for number in range(40)})))
    for _ in range(40):
        assert listings.text(project, "1.md") == "text"
    project.memory.meter.steps = step_budget(200, {})
    with pytest.raises(EvaluationError, match="MAX_STEPS"):
        listings.text(project, "1.md")


@pytest.mark.parametrize(("searches", "grade"), [(16, "verified"), (30, "unavailable")])
def test_each_file_of_code_may_be_searched_a_few_times_at_any_size(tmp_path, set_limit, searches, grade):
    set_limit("STEPS", "50000")
    rule = f'for n in range({searches}) {{ check code_matches(a, "a.py", "f({{n}})") == [] }}'
    text = policy('file("a.py", format="text")', rule).replace("a: any", "a: str")
    assert policy_engine.loads(text).check(root=write(tmp_path, {"a.py": "x = 1\n" * 1000})).grade == grade


def test_a_cached_plan_draws_the_same_steps(tmp_path, set_limit):
    set_limit("STEPS", "50000")
    reads = '[git_ignored(["a{n}"]) for n in range(34)]'
    project = GitProject(tmp_path)
    write(tmp_path, {".policy/main.policy": policy(reads)})
    assert ["MAX_STEPS" in run("check", project.root).out for _ in range(2)] == [True, True]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there are no trials without fork")
def test_a_trial_leaves_the_host_program_alone(tmp_path):
    def spin():
        os.kill(os.getpid(), signal.SIGUSR1)
        while process_time() < 1:
            pass

    handlers = {signal.SIGUSR1: lambda *_: (tmp_path / "handled").touch(), signal.SIGCHLD: signal.SIG_IGN}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
    try:
        assert (ends_within(0.02, spin), ends_within(5, int)) == (False, True)
    finally:
        assert signal.pthread_sigmask(signal.SIG_SETMASK, blocked) == {*blocked, signal.SIGPROF}
        for number, handler in before.items():
            signal.signal(number, handler)
    assert not (tmp_path / "handled").exists()


def test_shell_words_are_those_of_shlex():
    def outcome(split, command):
        try:
            return split(command)
        except (ValueError, EvaluationError) as error:
            return str(error).lower().rpartition(": ")[2]

    random = Random(1)
    for command in ("".join(random.choices("ab \n\t'\"\\\\#$\f", k=random.randrange(10))) for _ in range(3000)):
        assert outcome(shell_words, command) == outcome(shlex.split, command), command


def test_the_deepest_nesting_that_can_be_set_is_read(tmp_path, set_limit):
    set_limit("NESTING", "256")
    for name in ("a.json", "a.yaml"):
        write(tmp_path, {".policy/main.policy": policy(f'file("{name}")'), name: "[" * 256 + "]" * 256})
        assert json.loads(run("check", tmp_path, "--format", "json").out)["open"]


@pytest.mark.parametrize(
    ("redirection", "status", "said"), [(">&-", 1, ""), ("2>&-", 1, ""), (">/dev/full", 2, "cannot write: No space")]
)
def test_output_that_cannot_be_written(tmp_path, redirection, status, said):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    write(tmp_path, {".policy/main.policy": policy(condition="a == null")})
    done = subprocess.run(
        ["sh", "-c", f'"$0" check "$1" {redirection}', COMMAND, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == status and said in done.stderr and len(done.stderr.splitlines()) == bool(said)
