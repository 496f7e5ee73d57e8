"""Which format a file is in, and the parser of each."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from ..model.errors import EvaluationError
from ..model.limits import Meter
from ..model.tuples import LightTuple
from ..model.wording import quoted
from ..project.documents import LineFinder
from .bounds import marks_in

Parser = Callable[[str, str], tuple[Any, LineFinder | None]]


class _Format(LightTuple):
    parser: str  # imported on first use: start-up is most of a small check's time
    extensions: str
    # The time and memory of a parse go by the values in a file, and about one of these bytes stands for each.
    marks: bytes
    steps_for_a_mark: int | None  # with None, the parser is given `pay` and counts for itself
    ordinary: int = 2  # the steps for a byte that are free


FORMATS = {
    "json": _Format("json.parsing:parse_json", ".json", b"", 0),
    "jsonc": _Format("json.comments:parse_json_with_comments", ".jsonc .code-workspace", b",\n", 6),
    "jsonl": _Format("json.parsing:parse_json_lines", ".jsonl .ndjson", b"\n", 10),
    "yaml": _Format("yaml:parse_yaml", ".yaml .yml", b"\n\r,-?]}", 20, 3),
    "toml": _Format("toml.parsing:parse_toml", ".toml", b"\n,.]}", 40, 4),
    "xml": _Format(
        "xml.values:parse_xml_value",
        ".xml .pom .csproj .fsproj .vbproj .vcxproj .props .targets .nuspec .plist .svg .xsd",
        b"/",
        28,
    ),
    "hcl": _Format("hcl:parse_hcl", ".hcl .tf .tfvars .tofu .nomad", b"", None, 10),
    "dockerfile": _Format("dockerfile:parse_dockerfile", ".dockerfile .containerfile", b'\n"', 32),
    "nginx": _Format("nginx:parse_nginx", ".nginx", b";}", 32),
    "ini": _Format("settings.ini:parse_ini", ".ini", b"\n\r]", 32),
    "cfg": _Format("settings.ini:parse_cfg", ".cfg", b"\n\r]", 32),
    "dotenv": _Format("settings.dotenv:parse_dotenv", ".env", b"\n\r", 32),
    "properties": _Format("settings.properties:parse_properties", ".properties", b"\n\r", 24),
    "systemd": _Format(
        "settings.systemd:parse_systemd", ".service .socket .timer .mount .automount .slice", b"\n\r", 12
    ),
    "csv": _Format("csv:parse_csv", ".csv .tsv", b"\n\r", 14),
    "markdown": _Format("markdown:parse_markdown", ".md .markdown", b"", None, 6),
    "text": _Format("text:parse_text", ".txt .log .text", b"", 0),
    "lines": _Format("text:parse_lines", "", b"\n\r", 12),
}
_BY_EXTENSION = {extension: name for name, format in FORMATS.items() for extension in format.extensions.split()}
# The names, less their extensions, that mean a dialect of JSON or of INI.
_JSONC = {"devcontainer", ".devcontainer", ".eslintrc", ".babelrc", "deno", "turbo", "nx", "rush", "tslint", "typedoc"}
_JSONC |= {"api-extractor"}
_JSONC_FAMILIES, _JSONC_FOLDERS = ("tsconfig", "jsconfig", "appsettings"), {".vscode", ".devcontainer"}
_CFG = ("tox", "pytest", ".pytest", "mypy", ".mypy")
# For a file whose extension says nothing.
_BY_NAME = {
    "dockerfile": r"(?:docker|container)file(?:[._-][^/]*)?(?<!\.dockerignore)",
    "dotenv": r"\.env(?:\.[^/]*)?",
    "ini": r"\.editorconfig|\.npmrc|\.gitmodules",
    "cfg": r"\.flake8|\.coveragerc|\.?pylintrc",
    "nginx": r"nginx\.conf",
    "toml": r"pipfile|(?:cargo|poetry|uv)\.lock",
    "xml": r"(?:web|app|nuget|packages)\.config",
}


def format_of(path: str, format: str | None) -> str:
    if format is None:
        if found := format_by_name(path):
            return found
        cause = f"the extension {quoted(posixpath.splitext(path)[1])} names no format"
    elif format in FORMATS:
        return format
    else:
        cause = f"{quoted(format)} is no format"
    raise EvaluationError(f"{cause}; pass `format=` with one of {', '.join(FORMATS)}", path)


def paid_parser(format: str, name: str, content: bytes, meter: Meter) -> Parser:
    """Charge for parsing a file, and give its parser."""
    parser, _, marks, steps_for_a_mark, ordinary = FORMATS[format]
    pay = meter.for_file(name, len(content), ordinary)
    if steps_for_a_mark:
        pay(steps_for_a_mark * marks_in(content, marks))
    module, _, function = parser.partition(":")
    parse = getattr(import_module(f"{__package__}.{module}"), function)
    return partial(parse, pay=pay) if steps_for_a_mark is None else partial(parse)


def format_by_name(path: str) -> str | None:
    def is_named(pattern: str) -> bool:
        return re.search(rf"(?:^|/)(?:{pattern})\Z", path.lower()) is not None

    *folders, name = path.lower().split("/")
    stem, extension = posixpath.splitext(name)
    family = stem.replace("-", ".").partition(".")[0]
    if extension == ".json" and (stem in _JSONC or family in _JSONC_FAMILIES or _JSONC_FOLDERS.intersection(folders)):
        return "jsonc"
    if extension == ".ini" and stem in _CFG:
        return "cfg"
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    return next((format for format, pattern in _BY_NAME.items() if is_named(pattern)), None if extension else "text")
