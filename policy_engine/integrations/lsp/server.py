"""The language server."""

import asyncio
import os
import re
from collections.abc import Iterable
from itertools import chain

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec, TextDocument

from ... import Diagnostic, Draft, Hover, PolicyError, __version__, format_text

# pygls would misplace a partial change after a form feed or U+2028, which end no line in the protocol.
SERVER = LanguageServer("policy-engine", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
_PAUSE_SECONDS = 0.15
_LINE_END = re.compile(r"\r\n?|\n")
# The diagnostics of each policy, by their file's URI. Several policies may share a file.
_FOUND: dict[str, dict[str, list[types.Diagnostic]]] = {}


@SERVER.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    _publish([_document(params.text_document.uri)])


@SERVER.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def changed(params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)
    if (document := _document(params.text_document.uri)).version == params.text_document.version:
        _publish([document])


@SERVER.feature(types.TEXT_DOCUMENT_DID_SAVE)
@SERVER.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def saved_or_closed(params: types.DidSaveTextDocumentParams | types.DidCloseTextDocumentParams) -> None:
    """Any open policy may import the file. One with no file open is no longer kept up to date, so it is cleared."""
    _publish(SERVER.workspace.text_documents.values(), forgets_others=True)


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
    *lines, last = _LINE_END.split(document.source)
    whole = types.Range(types.Position(0, 0), types.Position(len(lines), _codec().client_num_units(last)))
    return [] if text == document.source else [types.TextEdit(whole, text)]


def _publish(documents: Iterable[TextDocument], *, forgets_others: bool = False) -> None:
    drafts, before = _drafts(), dict(_FOUND)
    if forgets_others:
        _FOUND.clear()
    asked = {each.uri: Draft(each.path, drafts) for each in documents}
    for policy, found in _FOUND.items():
        _FOUND[policy] = {uri: found[uri] for uri in found if uri not in asked}
    for policy, (uri, draft) in {os.path.realpath(each.policy): (uri, each) for uri, each in asked.items()}.items():
        found = _FOUND[policy] = {}
        for each in draft.diagnostics():
            found.setdefault(_uri(each.file) if each.file else uri, []).append(_diagnostic(each))
    for uri in dict.fromkeys(chain(asked, *before.values(), *_FOUND.values())):
        if (listed := _listed(_FOUND, uri)) != _listed(before, uri) or uri in asked:
            SERVER.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, listed))


def _listed(found: dict[str, dict[str, list[types.Diagnostic]]], uri: str) -> list[types.Diagnostic]:
    return list({repr(each): each for by_file in found.values() for each in by_file.get(uri, ())}.values())


def _diagnostic(found: Diagnostic) -> types.Diagnostic:
    severity = types.DiagnosticSeverity.Error if found.severity == "error" else types.DiagnosticSeverity.Warning
    message = f"{found.message}\n{found.help}" if found.help else found.message
    return types.Diagnostic(_range(found), message, severity, found.code, source="policy-engine")


def _document(uri: str) -> TextDocument:
    return SERVER.workspace.get_text_document(uri)


def _codec() -> PositionCodec:
    return SERVER.workspace.position_codec


def _drafts() -> dict[str, str]:
    return {os.path.realpath(each.path): "\n".join(_lines(each)) for each in SERVER.workspace.text_documents.values()}


def _lines(document: TextDocument) -> list[str]:
    return _LINE_END.split(document.source.removeprefix("\ufeff"))


def _meaning(uri: str, position: types.Position) -> Hover | None:
    document = _document(uri)
    return Draft(document.path, _drafts()).hover(_offset(document, position))


def _offset(document: TextDocument, position: types.Position) -> int:
    """Not pygls's own, which also ends a line at a form feed, and counts a carriage return."""
    lines = _lines(document)
    place = _codec().position_from_client_units([f"{line}\n" for line in lines], position)
    return sum(len(line) + 1 for line in lines[: place.line]) + min(place.character, len(lines[place.line]))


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
