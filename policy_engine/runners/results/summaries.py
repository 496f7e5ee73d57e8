"""Counts tests from the lines with which a runner ends, where nothing else of it can be heard, as in a container."""

import re
from collections import Counter

from .family import Found, unnamed
from .outcomes import Outcome

# `counts` holds numbers, each beside one of the words below. `total` is for a runner that does not count its passes.
_SUMMARIES = {
    "pytest": r"(?:=+ )?(?P<counts>\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?)(?:, \d+ [a-z ]+)*)"
    r" in [\d.]+s\b.*",
    "unittest": r"Ran (?P<total>\d+) tests? in [\d.]+s\n\n(?:OK|FAILED)(?P<counts>(?: \(.*\))?)",
    "jest": r"Tests: +(?P<counts>(?:\d+ \w+, )*)\d+ total",
    "vitest": r" +Tests  (?P<counts>\d+ [\w |]+) \(\d+\)",
    "mocha": r"(?P<counts>  \d+ passing \(\d+\w+\)(?:\n  \d+ (?:pending|failing))*)",
    "node": r"(?P<counts>(?:[#\u2139] (?:pass|fail|cancelled|skipped|todo) \d+\n){5})[#\u2139] duration_ms .*",
    "maven": r"(?:\[\w+\] )?Tests run: (?P<total>\d+), "
    r"(?P<counts>Failures: \d+, Errors: \d+, Skipped: \d+)(?:, Fl.*)?",
}
_WORDS: dict[Outcome, str] = {
    "passed": "pass|passed|passing",
    "failed": "fail|failed|failing|failures|errors?|cancelled|unexpected successes",
    "skipped": "skipped|xfailed|xpassed|pending|todo|expected fail(?:ures)?",
}
_SERVICE = r"(?m)^[\w.-]+ +\| "  # Docker Compose puts this before each line.
SUMMARY_LINES = r"\d (?:passed|failed|skipped|passing|pending|failing)|^(?:Tests:|[#\u2139] \w+ [\d.]+$)|Tests run: "


def read_summaries(output: str) -> Found:
    found: Found = {}
    output = re.sub(_SERVICE, "", output)
    for runner, summary in _SUMMARIES.items():
        if matches := list(re.finditer(rf"(?m)^{summary}$", output)):
            counts = sum(map(_counts, matches), Counter[Outcome]())
            found[runner] = [test for outcome, count in counts.items() for test in unnamed(outcome, count)]
    return found


def _counts(summary: re.Match[str]) -> Counter[Outcome]:
    counts: Counter[Outcome] = Counter()
    for part in re.split(r"[,|\n()]", summary["counts"].lower()):
        word, number = re.sub(r"[^a-z ]", "", part).strip(), re.sub(r"\D", "", part)[:9]
        counts.update({outcome: int(number or 0) for outcome, words in _WORDS.items() if re.fullmatch(words, word)})
    if total := summary.groupdict().get("total"):
        counts["passed"] = int(total[:9]) - counts.total()
    return counts
