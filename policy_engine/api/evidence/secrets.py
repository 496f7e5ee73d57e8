"""Keeps secrets out of the notes, reasons and payloads that people write, since `sync` shares them for good."""

import os
import re
from contextlib import suppress
from typing import Any

from ...model.diagnostics import warn
from ...model.errors import EvaluationError
from ...model.masking import MASK, NAME_PARTS, masked_value
from ...project.files import Project
from ...runners.results.secrets import without_secrets_of

_SETTING = r"""(?m)^(?:export )?([\w.]+) ?= ?(?:"(.*)"|'(.*)'|(\S+))"""
_TOLD = (
    r"(?i)((?:password|passwd|passphrase|secret|token|(?:api|access|license)[ _-]?key)(?: is| was|:| =)? ++[\"'`]?)"
    r"(?=[^\s/]{0,60}[a-z])(?=[^\s/]{0,60}[0-9!@$%^&*])([^\s\"'`/]{7,}[^\s\"'`/.,;)])(?![^\s\"'`.,;)])"
)
# A link's path is matched so that it is passed over: the id of a document or a build is what a note is there to give.
_WORD = r"https?://[^\s?#]++|([A-Za-z0-9+/_-]{20,}+)"
_DIGEST = r"(?i)(?<![a-z0-9])[0-9a-f]{4,}+(?![a-z0-9])"
_TURN = r"[a-z](?=[A-Z])|[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])"
_OF_AN_ID = r"(?:^|[_-]|(?=[A-Z]))(?i:id|name|ref|branch|file|path|hash|digest|checksum|fingerprint|sha\d*)s?$"
_OF_PROSE = r"(?i)(?:text|note|message|summary|reason|comment|description|detail|value)s?$"
_ONE_WORD = r"[\w+/.:@-]++={0,2}"


def shareable(project: Project, given: Any) -> Any:
    """Mask what may be a secret in a text, or in each text of a payload, and say so."""
    known = _settings(project)

    def cleaned(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            return {name: cleaned(each, str(name)) for name, each in value.items()}
        if isinstance(value, list):
            return [cleaned(each, field) for each in value]
        if not isinstance(value, str):
            return value
        for settings in known:
            value = without_secrets_of(settings, value)
        value = re.sub(_TOLD, rf"\1{MASK}", value)
        return value if _is_an_id(value, field) else re.sub(_WORD, _unless_random, value)

    if (result := cleaned(masked_value(given), "")) != given:
        warn(f"records are shared, so what may be a secret is recorded as `{MASK}`")
    return result


def _is_an_id(value: str, field: str) -> bool:
    """Gates compare the values of a payload, and two ids that were masked would pass for the same."""
    may_be_pasted = not field or re.search(_OF_PROSE, field) or any(part in field.lower() for part in NAME_PARTS)
    return bool(re.search(_OF_AN_ID, field) or (not may_be_pasted and re.fullmatch(_ONE_WORD, value)))


def _settings(project: Project) -> list[dict[str, str]]:
    """The variables of the environment and of each `.env` file. A short word, such as `postgres`, is no secret."""
    sources = [dict(os.environ)]
    for name in (name for name in os.listdir(project.root) if re.fullmatch(r"\.env(rc|\..+)?", name)):
        with suppress(EvaluationError):
            found = re.findall(_SETTING, project.read(name).decode("utf-8-sig", "replace"))
            sources.append({key: "".join(spellings) for key, *spellings in found})
    return [{key: text for key, text in each.items() if len(text) > 11 or not text.isalpha()} for each in sources]


def _unless_random(found: re.Match[str]) -> str:
    """Random text often turns to a capital, or to or from a digit, and holds few words. A digest is kept."""
    text = re.sub(_DIGEST, "", found[1] or "")
    in_words = sum(map(len, re.findall("[A-Z][a-z]{2,}|[a-z]{4,}", text)))
    is_a_name = in_words > len(text) * 0.6 and len(re.findall("[0-9]+", text)) < 4
    is_random = len(text) >= 20 and len(re.findall(_TURN, text)) >= len(text) / 4 and not is_a_name
    return MASK if is_random else found[0]
