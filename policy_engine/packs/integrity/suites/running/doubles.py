"""The calls that skip a test, and those that put a stand-in in the place of real code."""

from collections.abc import Sequence

from ..facts import Stub
from ..terms import NULL, TRUE, Term, arguments_of, chain_of, is_text, keyword_of, last_name
from .folding import negated, truth_of

_PATCHERS = ("setattr", "patch", "object", "stub", "replace", "method", "replaceProperty", "setitem", "stubGlobal")
_PATCH_OWNERS = ("monkeypatch", "mocker", "mock", "patch", "sinon", "jest", "vi", "td", "setattr", "unittest")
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


def stubbed_by(term: Term) -> Stub | None:
    """Name the function or class that a call replaces."""
    chain, values = chain_of(term), arguments_of(term)
    word, owner = chain[-1], term[0][0] if term[0].op == "attr" else NULL
    if word in _PATCHERS and (chain[0] in _PATCH_OWNERS or owner.op == "tester" or "mock" in chain):
        is_spy = keyword_of(term, "wraps") or (word == "method" and len(values) < 3)
        return None if is_spy else _named(values)
    held = arguments_of(owner)
    if last_name(owner) == "when" and held and chain[0].startswith("do"):
        return Stub.of(word, held[0])
    if not word.startswith(_ANSWERS):
        return None
    if last_name(owner) == "spyOn":
        return _named(held)
    if last_name(owner) in ("when", "given", "mocked") and held:
        return stub_at(held[0][0] if held[0].op == "call" else held[0])
    return stub_at(owner) if word.startswith("mock") and owner.op != "call" else None


def stub_at(target: Term) -> Stub:
    return Stub.of(target.text, target[0] if target.op == "attr" else NULL)


def _named(values: Sequence[Term]) -> Stub | None:
    """Read `"package.Class.method"`, or an object and then the name of its member."""
    if values and is_text(values[0]):
        *owners, word = values[0].ref.split(".")
        return Stub(word, frozenset(each.lower() for each in owners[-1:]))
    return Stub.of(values[1].ref, values[0]) if len(values) > 1 and is_text(values[1]) else None
