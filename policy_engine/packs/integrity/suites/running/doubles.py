"""The calls that skip a test, and those that put a stand-in in the place of real code."""

from collections.abc import Sequence

from ..terms import TRUE, Term, arguments_of, chain_of, is_text, last_name
from .folding import negated, truth_of

_PATCHERS = ("setattr", "patch", "object", "stub", "replace", "method", "replaceProperty", "setitem", "stubGlobal")
_PATCH_OWNERS = ("", "monkeypatch", "mocker", "mock", "patch", "sinon", "jest", "vi", "td", "setattr", "unittest")
_ANSWERS = ("mockReturn", "mockResolved", "mockRejected", "mockImplementation", "then", "will", "callFake", "return")


def skip_condition(term: Term) -> Term | None:
    """Give the condition on which a call skips the test."""
    word, values = last_name(term), arguments_of(term)
    owner = term[0][0] if term[0].op == "attr" else None
    if word in ("assumeTrue", "assumeFalse") and values:
        return negated(values[0]) if word == "assumeTrue" else values[0]
    if word in ("importorskip", "assumeThat", "assumeNotNull"):
        return Term("other", word, *values[:1])
    if word in ("skip", "xfail", "skipTest", "SkipTest", "Skip", "Skipf", "SkipNow", "todo", "abort", "pending"):
        is_runner = owner is None or owner.op in ("tester", "object") or owner.text in ("this", "test", "Assumptions")
        return TRUE if is_runner and (word != "abort" or owner is not None) else None
    return None


def skip_options(values: Sequence[Term]) -> list[Term]:
    """Give the conditions in options such as `{skip: true}`."""
    pairs = [pair for value in values if value.op == "map" for pair in value.parts if pair.op == "pair"]
    given = [pair[1] for pair in pairs if pair[0].ref in ("skip", "todo", "fails", "expectFailure")]
    return [TRUE if truth_of(each) else each for each in given if truth_of(each) is not False]


def stubbed_by(term: Term) -> str | None:
    """Name the function or class that a call replaces."""
    chain, values = chain_of(term), arguments_of(term)
    word = chain[-1]
    if word in _PATCHERS and (chain[0] in _PATCH_OWNERS or "mock" in chain) and term[0].op != "call":
        if chain[0] == "" and (term[0].op != "attr" or (term[0][0].op != "tester" and "mock" not in chain)):
            return None
        is_spy = any(part.op == "keyword" and part.text == "wraps" for part in term.parts)
        is_spy |= word == "method" and len(values) < 3
        texts = [each.ref for each in values[:2] if is_text(each)]
        return texts[0].rpartition(".")[2] if texts and not is_spy else None
    if "when" in chain[1:-1] and chain[-1] != "when" and any(each.startswith("do") for each in chain[:2]):
        return word
    if not word.startswith(_ANSWERS) or term[0].op != "attr":
        return None
    owner = term[0][0]
    held = arguments_of(owner)
    if last_name(owner) == "spyOn" and len(held) > 1 and is_text(held[1]):
        return str(held[1].ref)
    if last_name(owner) in ("when", "given", "mocked") and held:
        return last_name(held[0])
    return last_name(owner) if word.startswith("mock") and owner.op != "call" else None
