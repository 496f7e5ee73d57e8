"""The `file` and `files` readers: choose a format, decode, parse, and say where the value came from."""

import posixpath
from typing import Any

from ..formats.text import decode
from ..model.errors import EvaluationError, InputMissing
from ..model.wording import quoted
from ..project.documents import LineFinder
from ..project.files import Project
from ..project.matching import matching_files
from ..project.paths import normalise
from ..project.registry import BuiltInRegistry, Traits

REGISTRY = BuiltInRegistry()

_FORMATS = ("json", "jsonl", "yaml", "toml", "text", "markdown")
_FORMAT_TYPE = "(" + "|".join(f'"{name}"' for name in _FORMATS) + ")?"
_FORMAT_BY_EXTENSION = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".toml": "toml",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".log": "text",
    ".text": "text",
    "": "text",
}


@REGISTRY.reader(f"file(path: str, format: {_FORMAT_TYPE} = null, rev: str? = null) -> any")
def file(project: Project, path: str, format: str | None = None, rev: str | None = None) -> Any:
    """Read one file as JSON, JSON Lines, YAML, TOML, text or Markdown, by its extension or by `format`.
    With `rev`, read it from that git revision.
    """
    path = normalise(path)
    # Before the read, so that a `default` cannot hide a call that could never work.
    format = _format_of(path, format)
    if rev is None:
        return parse(project, path, project.read(path), format)
    from ..git.revisions import read_at_revision

    return parse(project, path, read_at_revision(project, path, rev), format)


@REGISTRY.reader_with(Traits(never_empty=True), f"files(glob: str, format: {_FORMAT_TYPE} = null) -> list[any]")
def files(project: Project, glob: str, format: str | None = None) -> list[Any]:
    """Read every file that matches a glob, in path order. If none matches, the input is missing."""
    return [parse(project, path, content, format) for path, content in read_matches(project, glob)]


def read_matches(project: Project, glob: str) -> list[tuple[str, bytes]]:
    """Give the path and bytes of each match. Raises InputMissing only if nothing matches."""
    try:
        matches = [(path, project.read(path)) for path in matching_files(project, glob)]
    except InputMissing as error:
        # A `default` would stand in for the other matches too.
        message = f"`{error.file}` is listed but leads nowhere; mend or remove it"
        raise EvaluationError(message, error.file) from None
    if not matches:
        raise InputMissing(f"no file matches `{glob}`")
    return matches


def parse(project: Project, name: str, content: bytes, format: str | None = None) -> Any:
    """Turn the bytes of the file called `name` into a value that findings can point into."""
    format = _format_of(name, format)
    value, lines = _parse_text(decode(content, name), name, format)
    project.place(value, name, content=content, lines=lines, pointers=format != "text")
    return value


def _format_of(name: str, format: str | None) -> str:
    if format in _FORMATS:
        return format
    extension = posixpath.splitext(name)[1]
    if format is None and extension.lower() in _FORMAT_BY_EXTENSION:
        return _FORMAT_BY_EXTENSION[extension.lower()]
    cause = f"the extension {quoted(extension)} names no format" if format is None else f"{quoted(format)} is no format"
    raise EvaluationError(f"{cause}; pass `format=` with one of {', '.join(_FORMATS)}", name)


def _parse_text(text: str, name: str, format: str) -> tuple[Any, LineFinder | None]:
    # Each parser is imported on first use: start-up is most of a small check's time.
    if format in ("json", "jsonl"):
        from ..formats.json.parsing import parse_json, parse_json_lines

        return parse_json(text, name) if format == "json" else parse_json_lines(text, name)
    if format == "yaml":
        from ..formats.yaml import parse_yaml

        return parse_yaml(text, name)
    if format == "toml":
        from ..formats.toml.parsing import parse_toml

        return parse_toml(text, name)
    if format == "markdown":
        from ..formats.markdown import parse_markdown

        return parse_markdown(text, name)
    return text.replace("\r\n", "\n"), None
