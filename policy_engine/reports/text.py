"""The verdict for people. Text from artifacts is escaped, so it cannot move the cursor or fake a line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from ..model.grades import GRADES, RANKS, Grade
from ..model.values import text
from ..model.wording import counted, printable, shorten
from ..runtime.grading.verdict import Finding, Judgement, RuleResult
from .report import Report, about, lines_of
from .tables import tables_in, values_in

MOST_FINDINGS_SHOWN = 10
_MOST_STEPS = 3
_MOST_LINES = 20
_COLOURS = {"failed": "1;31", "unavailable": "1;35", "provisional": "1;33", "verified": "1;32", "warn": "1;36"}
_COLOURS |= {"strong": "1", "faint": "2"}


class Painter:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def __call__(self, text: str, style: str | None = None) -> str:
        text = printable(text)
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if self._colour and style else text


class Waiting:
    """Which rules were not evaluated because of which."""

    def __init__(self, verdict: Judgement) -> None:
        self._rules = verdict.rules
        self._held_back: dict[str, list[int]] = {}
        for number, rule in enumerate(self._rules):
            for name in rule.blocked_by:
                self._held_back.setdefault(name, []).append(number)

    def on(self, causes: Iterable[str]) -> list[str]:
        """The rules that wait on these, directly or through others, in the verdict's order."""
        pending, found = list(causes), set[int]()
        while pending:
            new = set(self._held_back.get(pending.pop(), ())) - found
            found |= new
            pending += (self._rules[number].name for number in new)
        return [self._rules[number].name for number in sorted(found) if self._rules[number].kind != "gate"]


def render(report: Report, *, colour: bool = False, only_closing: bool = False) -> str:
    """A closed verdict starts with what to do next. Advice is given only where it would open the gate."""
    verdict, paint = report.verdict, Painter(colour)
    causes = [rules for rules in by_cause(verdict) if not only_closing or report.closes(rules[0].grade)]
    told = [rules for rules in causes if report.closes(rules[0].grade) or _has_more_than_words(rules[0])]
    waiting = Waiting(verdict)
    blocks = ["\n".join(_block(report, rules, waiting, paint)) for rules in told]
    notes = [] if only_closing else _on_words(report, paint)
    ending = "\n".join([*notes, *_reports(verdict, paint), summary(verdict, paint)])
    return "\n\n".join(filter(None, [_next_steps(report, paint), *blocks, ending]))


def remedy(rule: RuleResult, finding: Finding) -> str:
    """Say what would clear a finding that keeps a gate closed."""
    if finding.code == "input-missing":
        return f"Supply the input: {finding.message}."
    if finding.code == "input-invalid":
        return f"Mend {finding.file or 'the input'}."
    if finding.code in ("gate-closed", "unattested") and finding.grade != "failed":
        return "Have the evidence attested: by `policy-engine ci`, or by a trusted key with `--key`."
    if finding.fix is None and finding.want is not None:
        return (
            "Run `policy-engine run`." if finding.want.kind == "run" else "Have a person run `policy-engine approve`."
        )
    return finding.fix or f"Put right what `{rule.name}` found" + (
        f": {rule.title.rstrip('.')}." if rule.title else "."
    )


def _next_steps(report: Report, paint: Painter) -> str:
    """An approval comes last, since any edit would make it stale."""
    closing = [(rule, each) for rule in report.verdict.rules for each in rule.findings if report.closes(each.grade)]
    closing.sort(key=lambda pair: (bool(pair[1].want and pair[1].want.kind == "approval"), RANKS[pair[1].grade]))
    # While something is wrong or missing, it is too early to have anything attested.
    is_wrong = [pair for pair in closing if pair[1].code not in ("gate-closed", "unattested")]
    steps = list(dict.fromkeys(remedy(*pair) for pair in is_wrong or closing))[:_MOST_STEPS]
    if (gate := report.verdict.gate) != "merge":
        steps = [step.replace("`policy-engine run`", f"`policy-engine run --gate {gate}`") for step in steps]
    return "\n".join(
        f"{paint('then:' if at else 'next:', 'strong')} {paint(shorten(step, 1000))}" for at, step in enumerate(steps)
    )


def _has_more_than_words(rule: RuleResult) -> bool:
    return any(finding.code != "unattested" for finding in rule.findings)


def _on_words(report: Report, paint: Painter) -> list[str]:
    """One line for all the unattested evidence that the gate accepts."""
    names = [name for each in report.verdict.findings if each.code == "unattested" for name in each.inputs]
    if not names or report.closes("provisional"):
        return []
    return [f"{paint('provisional', 'provisional')}  {paint('not attested: ' + _names(list(dict.fromkeys(names))))}"]


def by_cause(verdict: Judgement) -> list[list[RuleResult]]:
    """Rules with findings, worst first. Those with the same ones, as of a missing input that all read, go together."""
    alike: dict[tuple[object, ...], list[RuleResult]] = {}
    for rule in sorted(verdict.rules, key=lambda rule: GRADES.index(rule.grade)):
        if rule.findings:
            cause = tuple((each.message, each.file) if each.code == "unattested" else each for each in rule.findings)
            alike.setdefault(cause, []).append(rule)
    return list(alike.values())


def worst_findings_first(rule: RuleResult) -> list[Finding]:
    return sorted(rule.findings, key=lambda finding: RANKS[finding.grade])


def _block(report: Report, rules: list[RuleResult], waiting: Waiting, paint: Painter) -> Iterator[str]:
    verdict, (rule, *others) = report.verdict, rules
    label = "warn" if rule.grade == Grade.VERIFIED else rule.grade.value
    yield "  ".join([paint(label, label), paint(rule.name, "strong"), *([paint(rule.title)] if rule.title else [])])
    shown = worst_findings_first(rule)[:MOST_FINDINGS_SHOWN]
    for fix, findings in groupby(shown, key=lambda finding: finding.fix if report.closes(finding.grade) else None):
        for finding in findings:
            yield from _finding(verdict, finding, rule, label, paint)
        if fix:
            yield f"  fix: {paint(fix)}"
    if len(rule.findings) > MOST_FINDINGS_SHOWN:
        yield paint(f"  and {len(rule.findings) - MOST_FINDINGS_SHOWN} more; `--format json` lists them all", "faint")
    yield from (paint(f"  {line}") for line in about(rule))
    if others:
        yield paint(f"  the same for: {_names([other.name for other in others])}", "faint")
    if held_back := waiting.on(each.name for each in rules):
        yield paint(f"  not evaluated until this holds: {_names(held_back)}", "faint")


def _finding(verdict: Judgement, finding: Finding, rule: RuleResult, label: str, paint: Painter) -> Iterator[str]:
    grade = "" if finding.grade == label else paint(f"{finding.grade}: ", finding.grade)
    code = "" if finding.code == rule.name else paint(f"  [{finding.code}]", "faint")
    first, rest = lines_of(finding, _MOST_LINES)
    yield f"  {grade}{paint(shorten(first, 1000))}{code}"
    # The engine starts no line of its own with this margin.
    yield from (f"      {paint('|', 'faint')} {paint(shorten(line, 200))}".rstrip(" ") for line in rest)
    if finding.file and finding.line:
        excerpt = verdict.excerpt(finding)
        yield paint(f"    {finding.file}:{finding.line}" + (f" | {shorten(excerpt)}" if excerpt else ""))
    elif finding.pointer or (finding.file and finding.file not in finding.message):
        yield paint("    " + " at ".join(filter(None, (finding.file, finding.pointer))))
    yield paint(f"    rule: {finding.policy_file}:{finding.policy_line}", "faint")


def _names(names: list[str]) -> str:
    more = len(names) - MOST_FINDINGS_SHOWN
    return ", ".join(names[:MOST_FINDINGS_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _reports(verdict: Judgement, paint: Painter) -> list[str]:
    values = [f"{name}: {shorten(text(value), 200)}" for name, value in values_in(verdict.report).items()]
    tables = [f"{table.name}: {', '.join(table.tally)}" for table in tables_in(verdict.report)]
    return [paint(line) for line in values + tables]


def summary(verdict: Judgement, paint: Painter) -> str:
    terms = f"accepts {verdict.accepts}" + (f", mode {verdict.mode}" if verdict.mode else "")
    state = paint(f"{verdict.gate} is {'open' if verdict.open else 'closed'}", "strong")
    counts = ", ".join(tally(verdict).values())
    return f"{state}: {paint(verdict.grade.value, verdict.grade.value)} ({paint(terms)}). {counts}."


def tally(verdict: Judgement) -> dict[str, str]:
    """How many rules came to what, in words, and how many warnings there are."""
    rules = [rule for rule in verdict.rules if rule.kind != "gate"]
    states = Counter("not evaluated" if rule.blocked_by and not rule.findings else rule.grade.value for rule in rules)
    states["skipped"] = len(verdict.skipped)
    counts = {
        str(state): f"{states[state]} {state}" for state in (*GRADES, "not evaluated", "skipped") if states[state]
    }
    if warnings := sum(finding.grade == "warn" for finding in verdict.findings):
        counts["warn"] = counted(warnings, "warning")
    return counts
