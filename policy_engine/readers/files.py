"""The `file`, `files` and `documents` readers, and the functions that ask about what they have read."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..formats.choosing import FORMATS, format_by_name, format_of, paid_parser
from ..formats.json import LARGE_BYTES
from ..formats.text import decode
from ..model.errors import EvaluationError, InputMissing
from ..model.limits import Meter
from ..model.types import Type, list_of
from ..model.wording import quoted
from ..project.documents import FileIndex, LineFinder
from ..project.files import Project
from ..project.matching import matching_files
from ..project.paths import normalise
from ..project.registry import BuiltInRegistry, Traits

REGISTRY = BuiltInRegistry()

_OPTIONS = "format: (" + "|".join(f'"{name}"' for name in FORMATS) + ")? = null, rev: str? = null"
# Choices in braces, a range in brackets, or brackets in an extension. `app/[id]/page.tsx` has none of them.
_SHELL_PATTERN = r"\{[^{},]*+,[^{}]*+\}|\[(?:\w-\w)++\]|\[\w++\](?=\w*+$)"
_STEPS_FOR_GIT = 40_000
_ELEMENT = "{tag: str, attributes: map[str], text: str, children: list[any]}"


def _shape(literals: Mapping[str, object], name: object) -> Type | None:
    """Give the type of a file's value, if the call's literals settle its format and that has one shape."""
    from ..formats.shapes import SHAPES

    if "format" in literals and literals["format"] is None and isinstance(name, str):
        return SHAPES.get(format_by_name(name) or "")
    return SHAPES.get(str(literals.get("format")))


def _traits_of_one(literals: Mapping[str, object]) -> Traits:
    return Traits(result=_shape(literals, literals.get("path")))


def _traits_of_many(literals: Mapping[str, object]) -> Traits:
    glob = literals.get("glob")
    # What `Dockerfile.*` matches may have any extension.
    shape = _shape(literals, None if str(glob).endswith("*") else glob)
    return Traits(never_empty=True, result=shape and list_of(shape))


@REGISTRY.reader_with(_traits_of_one, f"file(path: str, {_OPTIONS}) -> any")
def file(project: Project, path: str, format: str | None = None, rev: str | None = None) -> Any:
    """Read one file, in the format that its name or `format` gives. With `rev`, read it from that git revision."""
    path = normalise(path)
    # Before the read, so that a `default` cannot hide a call that could never work.
    format = format_of(path, format)
    if rev is None:
        return parse(project, path, project.read(path), format)
    from ..git.revisions import read_at_revision

    project.memory.meter.repeated(read_at_revision, _STEPS_FOR_GIT, free=32)
    return parse(project, path, read_at_revision(project, path, rev), format)


@REGISTRY.reader_with(_traits_of_many, f"files(glob: Patterns, {_OPTIONS}) -> list[any]")
def files(project: Project, glob: str | list[str], format: str | None = None, rev: str | None = None) -> list[Any]:
    """Read every file that matches a glob, or any of a list, in path order. If none matches, the input is missing."""
    return [parse(project, path, content, format) for path, content in read_matches(project, glob, rev)]


@REGISTRY.reader_with(_traits_of_many, f"documents(glob: Patterns, {_OPTIONS}) -> list[any]")
def documents(project: Project, glob: str | list[str], format: str | None = None, rev: str | None = None) -> list[Any]:
    """Read every document of every file that matches: a YAML file may hold several, and JSON Lines one a line."""
    matches = read_matches(project, glob, rev)
    found = [each for path, content in matches for each in _unlisted(_documents_in(project, path, content, format))]
    if not found:
        raise InputMissing(f"the files that match {listed(glob)} hold no document", matches[0][0])
    return found


@REGISTRY.function("file_of(value: any) -> str", project=True)
def file_of(project: Project, value: Any) -> str:
    """The path of the file that a record, list or text was read from. An error for a number or a computed value."""
    if (path := project.memory.once(FileIndex, FileIndex).file_of(value, project.memory.documents)) is None:
        raise EvaluationError("`file_of` cannot tell which file this value is from; give it a record as it was read")
    return path


@REGISTRY.function(f"xml_find(element: any, path: str) -> list[{_ELEMENT}]")
def xml_find(element: Any, path: str) -> list[dict[str, Any]]:
    """The XML elements at a path such as `build/plugins/*` or `//plugin[artifactId='a']`."""
    from ..formats.xml.values import select

    if not (isinstance(element, dict) and "children" in element):
        raise EvaluationError(f"{quoted(path)} can be sought only in an XML element")
    return select(element, path)


@REGISTRY.function("xml_text(element: any, path: str) -> str?")
def xml_text(element: Any, path: str) -> str | None:
    """The text of the XML element at a path, or null if there is none. An error if there are several."""
    found = xml_find(element, path)
    if len(found) > 1:
        raise EvaluationError(f"there are {len(found)} elements at {quoted(path)}; go through them with `xml_find`")
    return found[0]["text"] if found else None


def read_matches(project: Project, glob: str | list[str], rev: str | None = None) -> list[tuple[str, bytes]]:
    """Give the path and bytes of each match. Raises InputMissing only if nothing matches."""
    globs = [glob] if isinstance(glob, str) else glob
    project.memory.meter.charge(sum(200 + 16 * len(each) for each in globs))
    if rev is None:
        matches = _matches_now(project, globs)
    else:
        from ..git.matching import matches_at_revision

        project.memory.meter.repeated(matches_at_revision, _STEPS_FOR_GIT, free=32)
        matches = matches_at_revision(project, globs, rev)
    _refuse_shell_patterns(globs, [path for path, _ in matches])
    if not matches:
        raise InputMissing(f"no file matches {listed(glob)}" + ("" if rev is None else f" at {quoted(rev)}"))
    return matches


def parse(project: Project, name: str, content: bytes, format: str | None = None) -> Any:
    """Turn the bytes of the file called `name` into a value that findings can point into."""
    format = format_of(name, format)
    value, lines = parsed(name, content, format, project.memory.meter)
    project.place(value, name, content=content, lines=lines, pointers=format != "text")
    if format in ("json", "jsonc", "jsonl"):
        project.memory.plain.add(id(value))
    return value


def parsed(name: str, content: bytes, format: str, meter: Meter) -> tuple[Any, LineFinder | None]:
    parser = paid_parser(format, name, content, meter)
    if format in ("json", "jsonl") and len(content) > LARGE_BYTES:
        from ..formats.json.large import parse_large

        if sound := parse_large(content, format):
            return sound
    text = decode(content, name)
    try:
        return parser(text, name)
    except EvaluationError as error:
        raise _without_secrets(error, text) from None


def _without_secrets(error: EvaluationError, text: str) -> EvaluationError:
    """A parser quotes what it stumbles on, and that is often a password which lacks its quotes."""
    from ..runtime.secrecy.quotations import masked_quotations

    error.args = (masked_quotations(str(error), text, error.line or 1),)
    return error


def _documents_in(project: Project, name: str, content: bytes, format: str | None) -> Iterator[Any]:
    format = format_of(name, format)
    if format == "yaml":
        from ..formats.yaml import yaml_documents

        paid_parser(format, name, content, project.memory.meter)
        text = decode(content, name)
        try:
            for document in yaml_documents(text, name):
                project.place(document.value, name, content=content, lines=document.lines)
                yield document.value
        except EvaluationError as error:
            raise _without_secrets(error, text) from None
    elif format == "jsonl":
        yield from parse(project, name, content, format)
    else:
        yield parse(project, name, content, format)


def _unlisted(documents: Iterable[Any]) -> Iterator[Any]:
    """Kubernetes applies the `items` of a manifest as if each stood alone. A `List` is nothing but its items."""
    for document in documents:
        kind = document.get("kind") if isinstance(document, dict) else None
        if not (isinstance(kind, str) and isinstance(items := document.get("items"), list)):
            yield document
        elif kind == "List" or (kind.endswith("List") and "apiVersion" in document and any(map(_is_manifest, items))):
            yield from _unlisted(items)
        else:
            yield document
            yield from _unlisted(each for each in items if _is_manifest(each) and "apiVersion" in each)


def _is_manifest(value: Any) -> bool:
    return isinstance(value, dict) and ("kind" in value or "metadata" in value)


def _matches_now(project: Project, globs: list[str]) -> list[tuple[str, bytes]]:
    try:
        paths = sorted({path for glob in globs for path in matching_files(project, glob)})
        return [(path, project.read(path)) for path in paths]
    except InputMissing as error:
        # A `default` would stand in for the other matches too.
        message = f"`{error.file}` is listed but leads nowhere; mend or remove it"
        raise EvaluationError(message, error.file) from None


def _refuse_shell_patterns(globs: list[str], paths: list[str]) -> None:
    """`*.{yml,yaml}` matches nothing, which a `default` or the list's other globs would hide."""
    for glob in globs:
        for pattern in re.findall(_SHELL_PATTERN, glob) if "{" in glob or "[" in glob else ():
            if not any(pattern in path for path in paths):
                message = f"in a glob, {quoted(pattern)} matches only itself; write a list with a glob for each choice"
                raise EvaluationError(message)


def listed(glob: str | list[str]) -> str:
    return " or ".join(f"`{each}`" for each in ([glob] if isinstance(glob, str) else glob)) or "an empty list of globs"
