"""The probe for unittest, and for what builds on its `TextTestRunner`, such as Django."""

from .journal import Journal, is_wanted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_OUTCOMES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
}


def attach(module: "Any") -> None:
    run = module.TextTestRunner.run

    def run_and_listen(runner: "Any", test: "Any") -> "Any":
        if not is_wanted():
            return run(runner, test)
        listener, make_result = _Listener(test), runner._makeResult
        runner._makeResult = lambda: listener.listen_to(make_result())
        try:
            result = run(runner, test)
        finally:
            del runner._makeResult
        listener.end(was_stopped=result.shouldStop)
        return result

    module.TextTestRunner.run = run_and_listen


def _ids(suite: "Any") -> "Iterator[str]":
    if hasattr(suite, "id"):
        yield suite.id()
    # To iterate over a lazy suite would use it up.
    elif isinstance(getattr(suite, "_tests", None), list):
        for test in suite._tests:
            yield from _ids(test)


class _Listener:
    def __init__(self, suite: "Any") -> None:
        self._journal = Journal("unittest")
        self._waiting = set(_ids(suite))
        self._running: dict[str, tuple[str, str]] = {}

    def listen_to(self, result: "Any") -> "Any":
        for method in (*_OUTCOMES, "stopTest"):
            if hasattr(result, method):
                setattr(result, method, self._wrapped(result, method))
        return result

    def end(self, was_stopped: bool) -> None:
        self._flush()
        self._journal.end(sorted(self._waiting) if was_stopped else [])

    def _wrapped(self, result: "Any", method: str) -> "Any":
        original = getattr(result, method)

        def heard(test: "Any", *details: "Any", **keywords: "Any") -> "Any":
            answer = original(test, *details, **keywords)
            details = (*details, *keywords.values())
            if method == "stopTest":
                self._flush()
            elif _OUTCOMES[method] != "failed":
                self._note(test, _OUTCOMES[method], "")
            elif not details:
                self._note(test, "failed", "it passed, but is marked as an expected failure")
            elif details[-1] is None:
                self._note(test, "passed", "")
            else:
                self._note(test, "failed", result._exc_info_to_string(details[-1], test))
            return answer

        return heard

    def _note(self, test: "Any", outcome: str, message: str) -> None:
        identity = getattr(test, "test_case", test).id()  # a subtest counts for its test
        if outcome == "skipped" and hasattr(test, "test_case") and identity in self._running:
            return
        tests = [identity]
        if outcome == "skipped" and identity.startswith(("setUpClass (", "setUpModule (")):
            group = identity.partition("(")[2][:-1] + "."
            tests = [each for each in self._waiting if each.startswith(group)]
        for each in tests:
            if self._running.get(each, ("", ""))[0] != "failed":
                self._running[each] = outcome, message

    def _flush(self) -> None:
        for test, (outcome, message) in self._running.items():
            self._waiting.discard(test)
            self._journal.test("", test, test.partition(" ")[0].rpartition(".")[2], outcome, message)
        self._running.clear()
