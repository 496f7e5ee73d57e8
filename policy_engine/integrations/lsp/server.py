"""The language server."""

import asyncio
import os

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec, TextDocument

from ... import Diagnostic, Draft, Hover, PolicyError, __version__, format_text

SERVER = LanguageServer("policy-engine", __version__)
_PAUSE_SECONDS = 0.15
# For each policy, the files that have been given its diagnostics.
_PUBLISHED: dict[str, set[str]] = {}


@SERVER.feature(types.TEXT_DOCUMENT_DID_OPEN)
@SERVER.feature(types.TEXT_DOCUMENT_DID_SAVE)
def opened(params: types.DidOpenTextDocumentParams | types.DidSaveTextDocumentParams) -> None:
    _publish(_document(params.text_document.uri))


@SERVER.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)
    if (document := _document(params.text_document.uri)).version == params.text_document.version:
        _publish(document)


@SERVER.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    if (meaning := _meaning(params.text_document.uri, params.position)) is None:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, meaning.markdown), _range(meaning.place))


@SERVER.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    meaning = _meaning(params.text_document.uri, params.position)
    if meaning is None or (place := meaning.declared_at) is None:
        return None
    return types.Location(_uri(place.file or ""), _range(place))


@SERVER.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))
def completion(params: types.CompletionParams) -> list[types.CompletionItem]:
    document = _document(params.text_document.uri)
    return [
        types.CompletionItem(name, detail=detail, insert_text=text)
        for name, detail, text in Draft(document.path, _drafts()).completions(_offset(document, params.position))
    ]


@SERVER.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    document = _document(params.text_document.uri)
    try:
        text = format_text(document.source, document.path)
    except PolicyError:
        return None
    *lines, last = document.source.split("\n")
    whole = types.Range(types.Position(0, 0), types.Position(len(lines), _codec().client_num_units(last)))
    return [] if text == document.source else [types.TextEdit(whole, text)]


def _publish(document: TextDocument) -> None:
    draft = Draft(document.path, _drafts())
    entry, diagnostics = draft.policy, draft.diagnostics()
    by_file: dict[str, list[types.Diagnostic]] = {uri: [] for uri in (document.uri, *_PUBLISHED.get(entry, ()))}
    for each in diagnostics:
        severity = types.DiagnosticSeverity.Error if each.severity == "error" else types.DiagnosticSeverity.Warning
        message = f"{each.message}\n{each.help}" if each.help else each.message
        found = types.Diagnostic(_range(each), message, severity, each.code, source="policy-engine")
        by_file.setdefault(_uri(each.file) if each.file else document.uri, []).append(found)
    _PUBLISHED[entry] = {uri for uri, found in by_file.items() if found}
    for uri, listed in by_file.items():
        SERVER.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, listed))


def _document(uri: str) -> TextDocument:
    return SERVER.workspace.get_text_document(uri)


def _codec() -> PositionCodec:
    return SERVER.workspace.position_codec


def _drafts() -> dict[str, str]:
    documents = SERVER.workspace.text_documents.values()
    return {os.path.realpath(each.path): each.source.removeprefix("\ufeff").replace("\r\n", "\n") for each in documents}


def _meaning(uri: str, position: types.Position) -> Hover | None:
    document = _document(uri)
    return Draft(document.path, _drafts()).hover(_offset(document, position))


def _offset(document: TextDocument, position: types.Position) -> int:
    """Not pygls's own, which also ends a line at a form feed, and counts a carriage return."""
    lines = [line + "\n" for line in document.source.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")]
    place = _codec().position_from_client_units(lines, position)
    return sum(map(len, lines[: place.line])) + place.character


def _range(place: Diagnostic) -> types.Range:
    columns = (place.column or 1, place.end_column or 1)
    start, end = (
        types.Position((place.line or 1) - 1, _codec().client_num_units(place.source_line[: column - 1]))
        for column in columns
    )
    return types.Range(start, end)


def _uri(real: str) -> str:
    """An open file keeps the editor's own spelling."""
    known = (each.uri for each in SERVER.workspace.text_documents.values() if os.path.realpath(each.path) == real)
    return next(known, None) or from_fs_path(real) or real
