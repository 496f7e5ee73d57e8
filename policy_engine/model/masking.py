"""Tells a secret by its shape or by its name, to keep it out of records, logs and reports."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, Literal

MASK = "[masked]"
# Every name of a secret has one of these in it.
NAME_PARTS = ("pass", "pwd", "secret", "token", "credential", "key", "auth", "connection")
_NAME = (
    r"(?:token|secret|password|passwd|passphrase|[_-]pass|[_-]pwd|credentials?|(?:api|access|secret|private)[_-]?key)"
)
_PREFIXES = (
    r"gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|npm_|pypi-|hf_|xox[a-z]-|xapp-|sk-|[sr]k_(?:live|test)_|AIza|dop_v1_"
    r"|shpat_|whsec_|GOCSPX-|dckr_pat_|hvs\.|AGE-SECRET-KEY-1"
)
# A manifest has these under the names of packages, such as `jsonwebtoken`.
_VERSION = (
    r"(?:(?:[~^]|[<>=~]=|[<>])[0-9]{1,4}(?:\.[0-9x*]{1,4}){0,2}|[0-9]{1,4}\.[0-9]{1,3}\.[0-9x]{1,3})"
    r"(?:-(?:alpha|beta|rc|next)[.0-9]{0,5})?|workspace:[~^*]"
)
# In each pattern, the last group that matched is the secret. No part can backtrack, so time is linear in the text.
# These are secrets wherever they stand.
_KINDS = (
    ("private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-(?!----))++)"),
    ("token", rf"\b((?:{_PREFIXES})[\w-]{{20,}}+)"),
    ("token", r"\b(SG\.[\w-]{20,}+\.[\w-]{40,}+)"),
    ("AWS access key", r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    ("Azure storage key", r"AccountKey=([A-Za-z0-9+/]{80,}+==)"),
    ("Slack webhook", r"hooks\.slack\.com/services/T\w++/B\w++/(\w{20,}+)"),
    ("JSON web token", r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"),
    ("password in a URL", r"://[^\s/:@]*+:([^\s/@]++)@"),
)
# These are likely enough to be worth hiding, and too common to be worth a finding.
_CONTEXTS = (
    r"(?i:\bbearer |\bauthorization[\\\"':, ]{1,6}+(?:basic|token) )([\w.~+/=-]{8,}+)",
    r"\bBasic (?=[A-Za-z]{0,40}+[0-9+/=]|[A-Za-z]{0,40}[a-z][A-Z])([A-Za-z0-9+/]{12,}+={0,2})",
    # A token in the place of a URL's user, and a header as a web server's settings write it.
    r"\bhttps?://(?=[A-Za-z]{0,60}+[0-9])([A-Za-z0-9]{20,}+)@",
    rf"(?i:header [\w-]{{0,40}}?{_NAME} [\"']?)([^\s\"'$;][^\s\"';]*+)(?=[\"']?(?:;|\Z))",
    r"(?<![\w-])(?:-u|--user)[ =][^\s:]++:(\S++)",
    rf"(?i:(?<![\w-])(?:--?(?!no-)(?:[a-z]{{1,20}}+-){{0,3}}{_NAME}|x-(?:[a-z]{{1,20}}+-){{0,3}}{_NAME}:) )"
    r"(?!\$\{\{)([^\s\"'-][^\s\"']*+)",
    r"\b(?:mysql|mariadb|sshpass)\w{0,10}+(?: [^\s]{1,200}+){0,8}? -p ?(\S++)",
    rf"(?i:{_NAME})(?:=|[\"']: ?(?=[\"']))(?![\"']?\$\{{\{{|[\"'](?:{_VERSION})[\"'])"
    rf"(\"[^\"\n]{{1,4096}}+\"|'[^'\n]{{1,4096}}+'|[^\s\"'&;|=][^\s\"'&;|]*+)",
    # One line of a key's body, without the lines around it.
    r"(?<![\w+/=.-])(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6}){0,2}(?![\w+/=.-]))(?!(?:[A-Za-z0-9+]*+/){6})"
    r"(?=[^A-Z]{0,40}+[A-Z])(?=[^a-z]{0,40}+[a-z])(?=[^0-9]{0,63}+[0-9])([A-Za-z0-9+/]++)",
)
# Every shape has one of these in it, or a long word. Most text has none, and is spared the search.
_SIGNS = (*NAME_PARTS, "bearer", "basic ", "://", "-u", "mysql", "mariadb", "eyj")
_LONG_WORD = r"[a-z0-9_+/-]{20}"
# These look like signs and are part of no shape or name. Records are full of them.
_FALSE_SIGNS = r'"(?:[0-9a-f]{20,64}|authors?)"'

_SECRET_WORDS = (
    r"[a-z]*(?:password|passwd|passphrase|secret|token|apikey)|credentials?|authorization|connection ?string"
    r"|(?:api|access|secret|private|signing|encryption|master|license|client|auth|account|app|ssh|deploy) ?key"
)
_SECRET_ENDINGS = r"(?<!first )(?<!last )(?<!proxy )(?<!all )(?<!must )pass|(?<= )pwd|(?<= )auth"
_ABOUT_A_SECRET = r"name|ref|file|path|dir|url|uri|endpoint|id|arn|type|policy|pattern|regex|header|env|sha ?256|at"
_NO_SECRET = (
    r"(?i:|true|false|null|none|nil|yes|no|on|off|read|write|inherit|required|optional|enabled|disabled|str|string)"
    r"|\$[A-Z_]+|\$\{[\w.]+\}|\$\(.*\)|\$?\{\{.*\}\}|<[\w -]+>|(?:var|local|data|module)\.[\w.]+|\*+|\[masked\]"
    rf"|{_VERSION}"
)
Naming = Literal["secret", "near", "plain"]


def secrets_in(text: str) -> Iterator[tuple[int, int, str]]:
    """Give the start, end and kind of each thing whose shape alone makes it a secret."""
    for found in _shapes(with_contexts=False).finditer(text):
        group = found.lastindex or 0
        yield (*found.span(group), _KINDS[group - 1][0])


def masked(text: str) -> str:
    return _shapes(with_contexts=True).sub(_without_secret, text) if may_hold_secrets(text) else text


def may_hold_secrets(text: str) -> bool:
    return _has_a_sign(text.lower()) and _has_a_sign(re.sub(_FALSE_SIGNS, '"', f'"{text}"').lower())


def _has_a_sign(text: str) -> bool:
    for sign in _SIGNS:
        if sign in text:
            return True
    return len(text) >= 20 and re.search(_LONG_WORD, text) is not None


def masked_value(value: Any, field: str = "") -> Any:
    """Mask each text in plain data, by its shape or by the name of its field."""
    if isinstance(value, dict):
        return {name: masked_value(each, str(name)) for name, each in value.items()}
    if isinstance(value, list):
        return [masked_value(each, field) for each in value]
    if not isinstance(value, str):
        return value
    return MASK if value and naming(field) == "secret" else masked(value)


@lru_cache(maxsize=4096)
def naming(key: str) -> Naming:
    """Say whether a key names a secret, as `dbPassword` does, or only comes near it, as `secret_key_base` does."""
    if len(key) > 200 or not may_hold_secrets(key) or "node_modules/" in key:
        return "plain"
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", key)).lower()
    if re.search(rf"\b(?:{_SECRET_WORDS}|{_SECRET_ENDINGS})$", words) or key in ("pwd", "Pwd"):
        return "secret"
    is_near = re.search(rf"\b(?:{_SECRET_WORDS})s?\b", words) and "/" not in key
    return "near" if is_near and not is_about_a_secret(words) else "plain"


def is_about_a_secret(key: str) -> bool:
    """Whether a key such as `secretName` or `token_url` says where a secret is, and not what it is."""
    return re.search(rf"(?:{_ABOUT_A_SECRET})$", key, re.IGNORECASE) is not None


def is_secret(value: str, named: Naming) -> bool:
    """Whether a value is to be hidden under a key with such a name. A switch or a reference to a variable is not."""
    if named == "plain":
        return False
    uncommented = value if "\n" in value.strip() else value.strip().partition(" # ")[0]
    if any(re.fullmatch(_NO_SECRET, each.strip()) for each in {value, uncommented}):
        return False
    return named == "secret" or (len(value) >= 8 and not re.fullmatch(r"[A-Za-z_ ./-]+|[0-9.]+\w?", value))


def shown_argv(argv: Sequence[str], public: str) -> list[str]:
    """Keep the program, and the words that the text `public` shows anyway. No pattern can tell every secret."""

    def is_public(word: str) -> bool:
        spellings = {word, json.dumps(word, ensure_ascii=False)[1:-1].replace("{", "{{").replace("}", "}}")}
        return any(re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", public) for each in spellings)

    if list(argv[:2]) == ["sh", "-ec"]:
        public += " -ec"
    return [word if is_public(word) else MASK if at or " " in word else masked(word) for at, word in enumerate(argv)]


def _without_secret(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


@cache
def _shapes(*, with_contexts: bool) -> re.Pattern[str]:
    return re.compile("|".join((*(pattern for _, pattern in _KINDS), *_CONTEXTS * with_contexts)), re.ASCII)
