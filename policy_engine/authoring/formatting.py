"""The canonical layout of a policy file, in either form."""

import io
import re
from collections import Counter

from ..compiler.sources.files import parse_source, source_of
from ..model.diagnostics import Diagnostic, PolicyError
from ..syntax.comments import comments_of, is_yaml
from ..syntax.formatter import formatted
from ..syntax.source import Source

_BOM = b"\xef\xbb\xbf"
_MOST_PASSES = 4


def format_policy(name: str, content: bytes) -> bytes:
    """Keeps the file's line endings and byte order mark. Raises PolicyError rather than change its meaning."""
    source = original = source_of(name, content)
    tree = wanted = parse_source(source, is_yaml(name))
    # Moving a comment can free a line to be joined, which only the next pass sees.
    for _ in range(_MOST_PASSES):
        text = _yaml_layout(source.text) if is_yaml(name) else formatted(tree)
        if text == source.text:
            ending = "\r\n" if b"\r\n" in content else "\n"
            return _BOM * content.startswith(_BOM) + text.replace("\n", ending).encode()
        source = Source(name, text)
        try:
            tree = parse_source(source, is_yaml(name))
        except PolicyError:
            break
        if tree != wanted or _remarks(source) != _remarks(original):
            break
    message = "this file cannot be laid out with its meaning and every comment kept, so it is left alone"
    raise PolicyError([Diagnostic("unformattable", message, None, name)])


def _remarks(source: Source) -> Counter[str]:
    return Counter(comment.text for comment in comments_of(source))


def _yaml_layout(text: str) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml, written = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 1 << 20, True
    yaml.brace_single_entry_mapping_in_flow_sequence = True
    # ruamel.yaml drops the comments before `---`.
    start = re.match(r"(?:[ \t]*(?:[#%][^\n]*)?\n)*---[ \t]*\n", text)
    head = start[0] if start else ""
    try:
        yaml.dump(yaml.load(text[len(head) :]), written)
    except (YAMLError, ValueError):
        return ""
    return head + _with_comments_set_off(written.getvalue())


def _with_comments_set_off(text: str) -> str:
    """ruamel.yaml keeps a comment's column. With a single space left before it, it would read as part of a message."""
    for comment in reversed(comments_of(Source(".yaml", text))):
        start = comment.span.start
        if not comment.has_own_line and not text[:start].endswith("  "):
            text = f"{text[:start]} {text[start:]}"
    return text
