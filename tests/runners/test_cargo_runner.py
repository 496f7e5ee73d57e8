import pytest
from collected import collect, failures, needs, outcomes, read

MIXED = """
/// ```
/// assert!(true);
/// ```
pub fn documented() {}
mod tests {
    #[test] fn passes() {}
    #[test] fn fails() { panic!("the cause") }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore = "slow"] fn ignored() {}
}
"""


def crate(source):
    return {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": source}


@needs("cargo")
def test_each_outcome(tmp_path):
    results = collect(tmp_path, "cargo test --no-fail-fast", crate(MIXED))
    assert outcomes(results) == {
        "src/lib.rs - documented": "passed",
        "tests::fails": "failed",
        "tests::ignored": "skipped",
        "tests::panics": "passed",
        "tests::passes": "passed",
    }
    assert "the cause" in failures(results)["tests::fails"]
    assert outcomes(collect(tmp_path, "cargo test -q --lib")) == {
        "(unnamed, passed)": "passed",
        "(unnamed, passed) #2": "passed",
        "(unnamed, skipped)": "skipped",
        "tests::fails": "failed",
    }


@needs("cargo")
@pytest.mark.parametrize(
    ("source", "message"), [("#[test] fn a() { std::process::exit(0) }", "ended before"), ("fn a() { b }", "E0425")]
)
def test_a_run_that_does_not_reach_its_end(tmp_path, source, message):
    (failure,) = failures(collect(tmp_path, "cargo test --lib", crate(source))).values()
    assert message in failure


def test_a_harness_of_the_projects_own_cannot_be_read(tmp_path):
    assert read(tmp_path, "cargo test", "     Running tests/a.rs (target/debug/deps/a-1)\nall good\n") == (None, [])


def test_a_program_that_a_test_starts_may_crash(tmp_path):
    output = """running 2 tests\ntest a ... ok\nrunning 1 test\ntest b ... ok
test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out"""
    assert outcomes(read(tmp_path, "cargo test", output)) == {"a": "passed", "b": "passed"}
