"""YAML 1.2, as one document or as many."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

from ...model.errors import EvaluationError, InputInvalid
from ...model.wording import quoted
from ...project.documents import LineFinder
from ..bounds import too_deep
from ..faults import line_at
from .building import Builder, Document
from .events import event_source

# libyaml ends a line, and so a comment, at these; YAML 1.2 and editors do not.
_OLD_LINE_BREAKS = "\x85\u2028\u2029"
_MOST_TAG_DIRECTIVES = 5000  # libyaml compares each with all before it


def parse_yaml(text: str, file: str | None = None, first_line: int = 1) -> tuple[Any, LineFinder]:
    """Parse one document. `first_line` is the line of `file` on which `text` starts."""
    documents = list(islice(yaml_documents(text, file, first_line), 2))
    if len(documents) > 1:
        message = "a second YAML document starts here; keep one in a file, or read them all with `documents`"
        raise InputInvalid(message, file, documents[1].start)
    if not documents:
        return None, lambda paths: {(): first_line}
    return documents[0].value, documents[0].lines


def yaml_documents(text: str, file: str | None = None, first_line: int = 1) -> Iterator[Document]:
    if not yaml.__with_libyaml__:
        raise EvaluationError("PyYAML is installed without libyaml; reinstall it from a wheel", file)
    for character in _OLD_LINE_BREAKS:
        if character in text:
            message = f"YAML versions disagree on {quoted(character)}; remove it, or escape it in double quotes"
            raise InputInvalid(message, file, line_at(text, text.index(character)) + first_line - 1)
    if text.count("%TAG") > _MOST_TAG_DIRECTIVES:
        raise EvaluationError(f"the file is past the limit of {_MOST_TAG_DIRECTIVES:,} `%TAG` directives", file)
    try:
        yield from Builder(event_source(text), file, first_line).documents()
    except yaml.reader.ReaderError as error:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = line_at(text, found.start() if found else 0) + first_line - 1
        raise InputInvalid(f"invalid YAML: {error.reason}; remove the character", file, line) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(error, text, file, first_line) from None
    except UnicodeDecodeError:
        raise InputInvalid("invalid YAML: a tag's `%` escapes are not UTF-8; remove the tag", file) from None


def _syntax_fault(error: yaml.MarkedYAMLError, text: str, file: str | None, first_line: int) -> EvaluationError:
    rows = text.rstrip("\r\n").split("\n")
    row = min(error.problem_mark.line if error.problem_mark else 0, len(rows) - 1)
    cause = error.problem
    # Some builds of libyaml have a limit of their own, which their look-ahead reaches first.
    if "nesting depth" in str(cause):
        return too_deep(file, row + first_line)
    if error.context and error.context_mark:
        cause = f"{cause} {error.context} from line {error.context_mark.line + first_line}"
    cure = "indent with spaces, not tabs" if rows[row].lstrip(" ")[:1] == "\t" else "check the indentation and quotes"
    return InputInvalid(f"invalid YAML at {quoted(rows[row].strip())}: {cause}; {cure}", file, row + first_line)
