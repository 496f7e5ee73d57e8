"""The server as a process, through a real client."""

import pytest
import pytest_lsp
from lsprotocol import types
from support import COMMAND, write

pytestmark = pytest.mark.asyncio
MAIN = 'language 1\ninclude "scope.policy"\ntype Plan { owns: list[str], size: int? }\n'
MAIN += 'artifact plan: Plan from file("plan.yaml")\ngate merge { in_scope }\n'
SCOPE = """language 1
rule in_scope "In <b>scope</b>" {
  for path in plan.owns {
    check "😀" != path and glob(path, "src/") and plan.size != null
  }
}
""".replace("\n", "\r\n")


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[COMMAND, "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(capabilities=types.ClientCapabilities()))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, path):
        self.client, self.uri, self.version = client, path.as_uri(), 0
        self.document = types.TextDocumentIdentifier(self.uri)

    async def type(self, text):
        self.text, self.version = text, self.version + 1
        if self.version == 1:
            self.client.text_document_did_open(
                types.DidOpenTextDocumentParams(types.TextDocumentItem(self.uri, "policy", 1, text))
            )
        else:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return list(self.client.diagnostics[self.uri])

    def after(self, text):
        *lines, last = self.text[: self.text.index(text) + len(text)].split("\n")
        return types.Position(len(lines), len(last.encode("utf-16-le")) // 2)

    async def hover(self, text):
        return (
            await self.client.text_document_hover_async(types.HoverParams(self.document, self.after(text)))
        ).contents.value

    async def definition(self, text):
        found = await self.client.text_document_definition_async(
            types.DefinitionParams(self.document, self.after(text))
        )
        return found.uri.rpartition("/")[2], found.range.start.line, found.range.start.character

    async def complete(self, text):
        items = await self.client.text_document_completion_async(
            types.CompletionParams(self.document, self.after(text))
        )
        return {item.label: item.detail for item in items}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "é x", {"main.policy": MAIN, "scope.policy": SCOPE})


async def test_diagnostics_follow_the_unsaved_text_of_an_included_file(client, folder):
    editor = Editor(client, folder / "scope.policy")
    assert await editor.type(SCOPE) == []
    (error,) = await editor.type(SCOPE.replace("plan.size", "plan.sise"))
    assert (error.code, error.range.end) == ("unknown-field", editor.after("plan.sise")) and "`size`" in error.message
    (warning,) = await editor.type(SCOPE.replace("plan.size != null", "len(path) >= 0"))
    assert (warning.code, warning.severity) == ("constant-condition", types.DiagnosticSeverity.Warning)
    assert await editor.type(SCOPE) == []


async def test_saving_and_closing_bring_the_other_files_up_to_date(client, tmp_path):
    library, text = "language 1\rlet most = 3\r", 'language 1\nimport "lib.policy" as lib\nlet a = lib.most\n'
    write(tmp_path, {"lib.policy": library})
    main, lib = Editor(client, tmp_path / "a.policy"), Editor(client, tmp_path / "lib.policy")
    assert await main.type(text) == await lib.type(library.replace("most", "least")) == []

    async def after(notify, params):
        notify(params)
        await main.hover("let a")  # It is answered after the diagnostics are sent.
        return [each.code for each in client.diagnostics[main.uri]]

    assert await after(client.text_document_did_save, types.DidSaveTextDocumentParams(lib.document)) == ["unknown-name"]
    assert await after(client.text_document_did_close, types.DidCloseTextDocumentParams(lib.document)) == []
    lib = Editor(client, tmp_path / "lib.policy")
    assert len(await lib.type("language 1\nlet a = b")) == 1
    await after(client.text_document_did_close, types.DidCloseTextDocumentParams(lib.document))
    assert not client.diagnostics[lib.uri]


async def test_hover_and_definition(client, folder):
    editor, main = Editor(client, folder / "scope.policy"), Editor(client, folder / "main.policy")
    await editor.type(SCOPE)
    assert await editor.hover("plan.si") == "`size: int?`"
    assert await editor.hover("glob(pa") == "`path: str`"
    assert await editor.hover("in pl") == "`artifact plan: Plan = {owns: list[str], size: int?}`"
    assert (await editor.hover("and gl")).startswith("`glob(path: str, patterns: Patterns) -> bool`\n\nWhether")
    assert await editor.definition("glob(pa") == ("scope.policy", 2, 6)
    assert await editor.definition("in pl") == ("main.policy", 3, 9)
    assert await editor.definition("plan.si") == ("main.policy", 2, 29)
    await main.type(MAIN)
    assert await main.definition("{ in_sc") == ("scope.policy", 1, 5)
    assert await main.definition("plan: Pl") == ("main.policy", 2, 5)
    assert await main.hover("{ in_sc") == "`rule in_scope`\n\nIn `<b>scope</b>`"


async def test_completion_on_half_a_line(client, folder):
    editor, fields = Editor(client, folder / "scope.policy"), {"owns": "list[str]", "size": "int?"}
    for line in ("check plan.", "check len(plan.o", "for x in plan.", 'check true else "{plan.'):
        await editor.type(f"language 1\nrule in_scope {{\n  {line}\n}}\n")
        assert await editor.complete(line) == fields, line
    await editor.type(SCOPE)
    assert {"path", "plan", "glob"} <= (await editor.complete("glob(p")).keys()


async def test_the_yaml_form(client, tmp_path):
    editor = Editor(client, tmp_path / "a.policy.yaml")
    assert await editor.type("language: 1\nparams: {p: '{n: int}'}\nlet:\n  a: p.n + 1\n") == []
    assert (await editor.hover("p.n"), await editor.complete("a: p.")) == ("`n: int`", {"n": "int"})


async def test_formatting(client, tmp_path):
    editor = Editor(client, tmp_path / "a.policy")
    asked = types.DocumentFormattingParams(editor.document, types.FormattingOptions(4, True))
    await editor.type("language 1\nlet a='😀'")
    (edit,) = await client.text_document_formatting_async(asked)
    assert (edit.new_text, edit.range.end) == ("language 1\n\nlet a = '😀'\n", editor.after("😀'"))
    assert (await editor.type("language 1\nlet a ="))[0].code == "syntax"
    assert await client.text_document_formatting_async(asked) is None
