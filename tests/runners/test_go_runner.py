import json

import pytest
from collected import collect, failures, needs, outcomes, read

MIXED = """
func TestPasses(t *testing.T) { os.Stdout.WriteString("no newline") }
func TestSkips(t *testing.T) { t.Skip() }
func TestTable(t *testing.T) {
    t.Run("a b", func(t *testing.T) { t.Parallel(); t.Error("the cause") })
    t.Run("c", func(t *testing.T) { t.Parallel() })
}
"""


def module(body, **others):
    return {"go.mod": "module m\ngo 1.20\n", "a_test.go": f'package a\nimport ("os"; "testing")\n{body}', **others}


@needs("go")
@pytest.mark.parametrize("options", ["", "-json"])
def test_each_outcome(tmp_path, options):
    others = {"empty/e.go": "package e", "broken/b_test.go": "package b\nvar x int = absent"}
    results = collect(tmp_path, f"go test {options} ./...", module(MIXED, **others))
    assert outcomes(results) == {
        "m/broken": "failed",
        "m::TestPasses": "passed",
        "m::TestSkips": "skipped",
        "m::TestTable": "failed",
        "m::TestTable/a_b": "failed",
        "m::TestTable/c": "passed",
    }
    assert "undefined: absent" in failures(results)["m/broken"]
    assert "the cause" in failures(results)["m::TestTable/a_b"]


@needs("go", "make")
def test_a_cached_run_through_make(tmp_path, capfd):
    files = module("func TestA(t *testing.T) { os.Getpid() }", Makefile="test:\n\tgo list . && go test ./...")
    first, second = collect(tmp_path, "make test", files), collect(tmp_path, "make test")
    assert "(cached)" in capfd.readouterr().out
    assert first == second and outcomes(first) == {"m::TestA": "passed"}


@needs("go")
def test_a_main_that_runs_nothing(tmp_path):
    files = module("func TestMain(m *testing.M) { os.Exit(0) }\nfunc TestA(t *testing.T) {}")
    assert collect(tmp_path, "go test", files, exits=0) == ("go", [])


def test_a_test_that_never_ends_has_failed(tmp_path):
    assert outcomes(read(tmp_path, "go test", "=== RUN   TestA\nok  \tm\t0.1s\n")) == {"m::TestA": "failed"}


def test_a_run_that_is_not_verbose_gives_its_packages(tmp_path):
    (tmp_path / "go.mod").touch()
    output = "ok  \tm/a\t0.1s\nok  \tm/b\t0.1s [no tests to run]\n?   \tm/c\t[no test files]\n"
    assert outcomes(read(tmp_path, "docker run image go test ./...", output)) == {"m/a": "passed"}


def test_in_json_a_message_belongs_to_the_test_that_its_event_names(tmp_path):
    said = [("A", "=== RUN   A"), ("B", "=== RUN   B"), ("B", "--- PASS: B (0.00s)"), ("A", "    a.go:7: the cause")]
    said += [("A", "--- FAIL: A (0.00s)"), ("", "FAIL\tm\t0.1s")]
    events = (
        json.dumps({"Action": "output", "Package": "m", "Test": name, "Output": f"{text}\n"}) for name, text in said
    )
    assert failures(read(tmp_path, "go test -json", "\n".join(events) + "\n")) == {"m::A": "a.go:7: the cause"}
