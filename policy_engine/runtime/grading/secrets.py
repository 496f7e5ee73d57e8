"""The secrets that one check has met, so that each is hidden wherever a rule's words repeat it."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any

from ...model.masking import MASK, NAME_PARTS, masked, may_hold_secrets, naming
from ...model.sites import Site, containers_in
from ..evaluation.notes import ENGINE_CODES, Note, attempt
from ..evaluation.state import Evaluation
from ..plan import InputPlan, MemberPlan
from ..secrecy.declared import names_no_secret
from ..secrecy.members import are_harmless, is_hidden, named_members, secrets_among
from ..secrecy.settings import secret_spans

_ORDINARY = ("ordinary", "src/main.py")
_SHORTEST = 4
# A shorter secret is hidden only where it stands as a word.
_LONG = 8
_LONGEST_TEXT = 1 << 20
_LONGEST_SEARCHED = 4096
# Most checks need none of these patterns, so `re` compiles each at its first use.
_HUNTING = r"(?<![a-z])(?:secret|credential|passw(?:or)?d|token|leak|(?:api|access|private)[ _-]?key)s?(?![a-z])"
_HUNTING_PARTS = ("secret", "credential", "passw", "token", "leak", "key")
# Records are full of `passed`, `passes`, `passing`, `passive` and `author`. RE2 cannot look ahead.
_UNLESS_ORDINARY = {
    "pass": r"pass(?:[^ei]|e[^ds]|i(?:[^nv]|n[^g]|v[^e])|.{0,2}$)",
    "auth": r"auth(?:[^o]|o[^r]|or(?:[a-rt-z0-9_]|s\w)|o?$)",
}
_TOKEN = r"[\w+/~-]{12,}+={0,2}"
_RANDOM = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{10,}+|[A-Za-z0-9]{24,}+"
_DIGEST = r"[0-9a-f]{12}|[0-9a-f]{40}|[0-9a-f]{64}"


def hunts_secrets(rule: MemberPlan, note: Note) -> bool:
    """Whether a finding is about a secret, to go by the words of the rule that made it."""
    words = f"{rule.name} {rule.title or ''} {note.code} {note.message[:300]}".lower()
    for part in _HUNTING_PARTS:
        if part in words:
            return note.code not in ENGINE_CODES and re.search(_HUNTING, words) is not None
    return False


class Secrets:
    def __init__(self, literals: Iterable[str], patterns: Iterable[str]) -> None:
        self._literals = frozenset(literals)
        self._patterns = sorted(patterns)
        self._spellings = sorted({each for literal in self._literals for each in _spellings(literal)})
        self._starts = {each[:_SHORTEST] for each in self._spellings}

    @classmethod
    def of(cls, evaluation: Evaluation, rules: list[MemberPlan], notes: list[Note]) -> "Secrets":
        """Gather them from all that was read, and from what the notes point at. `rules` has the rule of each."""
        named: set[str] = set()
        pointed_at: list[str] = []
        hunted: set[str] = set()
        if values := _worth_searching(evaluation):
            named = set(secrets_among(values))
            # A password such as `postgres` is also the name of a service, which reports must go on naming.
            if words := {each for each in named if each.isalpha() and each.islower()}:
                named -= _in_the_open(words, _worth_searching(evaluation, by_type=False))
            pointed_at = [each for each in values if isinstance(each, str) and len(each) < _LONGEST_TEXT]
        for number, note in enumerate(notes):
            texts = _texts_at(note.site, named)
            pointed_at += texts
            if hunts_secrets(rules[number], note):
                hunted.update([note.message, *texts])
        previous = None
        for document in evaluation.project.memory.documents:
            # In a property list a name is a sibling of its value, which only the text shows.
            content = document.content
            if content and content is not previous and content.find(b"</key>", 0, _LONGEST_TEXT) >= 0:
                pointed_at.append(content.decode(errors="replace"))
            previous = content
        for text in set(pointed_at):
            # One short or lower-case word, such as an id or a digest, has neither a secret's shape nor a name in it.
            if not (text.isalnum() and (len(text) < 20 or text.islower())) and may_hold_secrets(text):
                spans = (text[start:end].strip() for start, end in secret_spans(text))
                named.update(each for each in spans if not each.isalpha() or len(each) >= _LONG)
        secrets = cls(named, evaluation.request.patterns) if named or evaluation.request.patterns else _NONE
        return secrets.with_those_in(hunted) if hunted else secrets

    def with_those_in(self, texts: Iterable[str]) -> "Secrets":
        """Add what a rule that hunts secrets has found in these texts."""
        found = {each for text in texts for each in self._hunted(text)}
        return Secrets(self._literals | found, self._patterns) if found else self

    def hide(self, text: str) -> str:
        text = self._without_literals(text) if self._spellings else text
        if self._patterns and re.search(_RANDOM, text):
            whole = text
            text = re.sub(_TOKEN, lambda token: MASK if self._is_sought(token[0], whole) else token[0], text)
        return masked(text)

    @cached_property
    def _compiled(self) -> list[Any]:
        """A pattern that takes in an ordinary word says nothing of what it matches."""
        from ..functions import compiled_pattern

        compiled = filter(None, (attempt(partial(compiled_pattern, pattern)) for pattern in self._patterns))
        return [each for each in compiled if not any(map(each.fullmatch, _ORDINARY))]

    def _hunted(self, text: str) -> Iterator[str]:
        tokens = re.findall(_TOKEN, text)
        yield from (each for each in tokens if _is_random(each) and "/" not in each)
        # Some patterns take time by the square of a text's length, so a long one is searched in pieces that overlap.
        pieces = [text[at : at + _LONGEST_SEARCHED] for at in range(0, len(text), _LONGEST_SEARCHED * 3 // 4)]
        for pattern in self._compiled:
            for part in (*pieces, *(each[:_LONGEST_SEARCHED] for each in tokens)):
                for found in (each.group(0) for each in pattern.finditer(part)):
                    value = re.split(r"""[:=]\s*["']?""", found)[-1].strip("\"' ")
                    if len(value) >= _LONG and " " not in value and re.search("[0-9]|[a-z]{12}", value, re.IGNORECASE):
                        yield from [value] if naming(value) == "plain" or _is_random(value) else []

    def _is_sought(self, token: str, text: str) -> bool:
        """Whether it looks random, and some rule's pattern picks it out, by itself or by what stands around it."""
        random = re.search(_RANDOM, token)
        if random is None or not _is_random(token):
            return False
        return any(
            random[0] in found.group(0)
            or (part is token and found.start() == 0 and re.search(r"..[_-]", found.group(0)))
            for pattern in self._compiled
            for part in (token, text)
            for found in pattern.finditer(part)
        )

    def _without_literals(self, text: str) -> str:
        pieces, done = [], 0
        for start in range(len(text) - _SHORTEST + 1):
            if start >= done and text[start : start + _SHORTEST] in self._starts and (end := self._end(text, start)):
                pieces += [text[done:start], MASK]
                done = end
        return "".join([*pieces, text[done:]])

    def _end(self, text: str, start: int) -> int | None:
        """Where the longest secret that starts here ends. One that was cut short with dots counts too."""
        rest = text[start : start + 8192]
        while len(rest) >= _SHORTEST:
            at = bisect_left(self._spellings, rest)
            shared = max((_shared_start(rest, each) for each in self._spellings[max(at - 1, 0) : at + 1]), key=len)
            end, at = start + len(shared), bisect_left(self._spellings, shared)
            is_whole = self._spellings[at] == shared or (len(shared) >= _SHORTEST and text.startswith("...", end))
            if is_whole and (
                len(shared) >= _LONG or not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
            ):
                return end
            rest = shared[:-1] if shared == rest or is_whole else shared
        return None


_NONE = Secrets((), ())


def _worth_searching(evaluation: Evaluation, *, by_type: bool = True) -> list[Any]:
    """The values that were read or given, less those that are known to name no secret."""
    harmless = set()
    # Under a test a record may lack fields, and an input that is not among the values may be of any shape.
    for name, reading in evaluation.readings.items() if by_type and not evaluation.request.is_test else ():
        plan = evaluation.plan.values[name]
        is_valid = reading.present and name in evaluation and isinstance(reading.value, (list, dict))
        if is_valid and isinstance(plan, InputPlan) and names_no_secret(reading.value, plan.type):
            harmless.add(id(reading.value))
    values = []
    is_telling: dict[int, bool] = {}  # by the identity of a file's bytes, which any number of documents may share
    for document in evaluation.project.memory.documents:
        if id(document.value) not in harmless:
            if (key := id(document.content)) not in is_telling:
                is_telling[key] = _may_name_a_secret(document.content)
            values += [document.value] * is_telling[key]
    for reading in evaluation.readings.values():
        if not reading.documents and id(reading.value) not in harmless:
            values.append(reading.value)
    return [*values, dict(evaluation.request.params)] if evaluation.request.params else values


def _may_name_a_secret(content: bytes | None) -> bool:
    """Searching bytes is far quicker than walking what they were parsed to. UTF-16 has zeros between its letters."""
    if not content or b"\0" in content:
        return True
    patterns = [_UNLESS_ORDINARY.get(word, word).encode() for word in NAME_PARTS]
    if len(content) > _LONGEST_TEXT:
        import re2

        (options := re2.Options()).encoding = re2.Options.Encoding.LATIN1
        return re2.search(b"(?i)" + b"|".join(patterns), content, options) is not None
    text = content.lower()
    return any(word.encode() in text and re.search(each, text) for word, each in zip(NAME_PARTS, patterns, strict=True))


def _shared_start(one: str, other: str) -> str:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return one[: next(differing, len(other))]


def _is_random(token: str) -> bool:
    return re.search(_RANDOM, token) is not None and not re.fullmatch(_DIGEST, token)


def _spellings(secret: str) -> Iterator[str]:
    """The whole and each of its lines, as they stand and as JSON, XML and CSV write them."""
    import html

    for text in {secret.strip(), *map(str.strip, secret.splitlines())}:
        if len(text) >= _SHORTEST and not re.fullmatch(r"-----[A-Z ]+-----", text):
            quoted = (json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
            yield from (each[:8000] for each in (text, *quoted, html.escape(text), text.replace('"', '""')))
            # What `lower` makes of it, unless that could be an ordinary word.
            yield from [text.lower()[:8000]] if len(text) >= _LONG and not text.isalpha() else []


def _texts_at(site: Site | None, named: set[str]) -> list[str]:
    """The text at a finding's site or, if that is a record such as a row or a changed line, those of its fields.

    A value that its key shows to be a secret is added to `named`.
    """
    container, key = site or (None, None)
    value, members = container, []
    if isinstance(container, dict) and key in container:
        value = container[key]
        around = container if len(container) <= 8 else {key: value}
        members = [] if are_harmless(key) else [each for each in named_members(around) if each[0] == key]
    elif isinstance(container, list) and isinstance(key, int) and -len(container) <= key < len(container):
        value = container[key]
    record = value if isinstance(value, dict) and len(value) <= 100 else {}
    if not are_harmless(*dict.keys(record)):
        members += named_members(record)
    for _, member, own in members:
        if own != "plain" and is_hidden(member, own):
            named.add(str(member))
    return [each for each in (value, *record.values()) if isinstance(each, str) and len(each) < _LONGEST_TEXT]


def _in_the_open(words: set[str], values: list[Any]) -> set[str]:
    """Those of the words that the data also has as a key, or in a value that is no secret."""
    found: set[str] = set()
    for container in containers_in(values):
        for key, value, own in named_members(container) if isinstance(container, dict) else ():
            is_open = own == "plain" and isinstance(value, str) and key not in ("value", "default") and "@" not in value
            found |= words.intersection([key, *(re.findall("[a-z]+", value[:40])[:1] if is_open else ())])
    return found
