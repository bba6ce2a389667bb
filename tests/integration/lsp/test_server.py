"""Drives the real language server through the pygls client."""

import asyncio
import itertools
import subprocess
from contextlib import asynccontextmanager

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient
from support.editing import apply_text_edits, get_text_in_range, to_position
from support.lsp import FULL_TEXT_DOCUMENT_CAPABILITIES
from support.project import TICKWORK_COMMAND

SOURCE = (
    "# Zählt 😀 <b>*bis*</b> `null`\r\n"
    "macro 𝓭rain 𝓻\r\n"
    "𝓪:  subi 𝓻 𝓻 1 # a form feed \f and \u2028 end no line\r\n"
    "  bgt 𝓻 zero 𝓪\r\n"
    "endmacro\r\n"
    "𝓼tart:   sysin t0\r\n"
    "𝓫: 𝓭rain t0\r\n"
    "𝓬: jmp 𝓼tatr"
)


def to_list(lsp_range):
    """Convert `lsp_range` to the [start line, start column, end line, end column] of the language service."""
    return [lsp_range.start.line, lsp_range.start.character, lsp_range.end.line, lsp_range.end.character]


class Editor:
    """An LSP client. Its requests are about the document that it opened last."""

    def __init__(self):
        self.client = LanguageClient("tests", "1")
        self.messages = []
        self._publications = asyncio.Queue()
        self._version = 0
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self._publications.put_nowait(params)
        )
        self.client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params.message))

    async def wait_for_diagnostics(self, uri):
        while (publication := await self._publications.get()).uri != uri:
            pass
        return list(publication.diagnostics)

    async def open_document(self, path, text, language="text"):
        """Open `text` at `path`, which is a `Path` or a URI, and return its diagnostics."""
        uri = path if isinstance(path, str) else path.as_uri()
        self.text = text
        self.identifier = types.TextDocumentIdentifier(uri)
        item = types.TextDocumentItem(uri, language, 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.wait_for_diagnostics(uri)

    async def replace_text(self, text):
        """Replace the whole document with `text`, and return its diagnostics."""
        self.text = text
        self._version += 1
        versioned = types.VersionedTextDocumentIdentifier(self._version, self.identifier.uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(versioned, [change]))
        return await self.wait_for_diagnostics(self.identifier.uri)

    async def send_request(self, method, after=None, **parameters):
        """Send `textDocument/method`, with the position at the end of the first occurrence of `after`."""
        if after:
            parameters["position"] = types.Position(
                *to_position(self.text, self.text.index(after) + len(after))
            )
        method = f"textDocument/{method}"
        return await self.client.protocol.send_request_async(
            method, types.METHOD_TO_TYPES[method][2](text_document=self.identifier, **parameters)
        )

    def get_text(self, lsp_range):
        return get_text_in_range(self.text, to_list(lsp_range))

    def preview_edits(self, edits):
        """Return the text that the LSP `edits` would produce."""
        return apply_text_edits(
            self.text, [{"range": to_list(edit.range), "text": edit.new_text} for edit in edits]
        )


@asynccontextmanager
async def start_editor(*options, encodings=None):
    """Yield an editor connected to `tickwork lsp options`, and assert that the server exits cleanly."""
    editor = Editor()
    async with asyncio.timeout(60):
        await editor.client.start_io(TICKWORK_COMMAND, "lsp", *options)
        try:
            capabilities = types.ClientCapabilities(
                text_document=FULL_TEXT_DOCUMENT_CAPABILITIES,
                general=types.GeneralClientCapabilities(position_encodings=encodings),
            )
            response = await editor.client.initialize_async(types.InitializeParams(capabilities))
            editor.server_capabilities = response.capabilities
            editor.client.initialized(types.InitializedParams())
            yield editor
            assert not [message for message in editor.messages if "Error in server" in message]
        finally:
            await editor.client.shutdown_async(None)
            editor.client.exit(None)
            await editor.client.stop()
        assert (editor.client._server.returncode, await editor.client._server.stderr.read()) == (0, b"")


def run_in_event_loop(test):
    """Wrap the coroutine function `test`, which takes `tmp_path`, as a synchronous test."""

    def run_test(tmp_path):
        asyncio.run(test(tmp_path))

    return run_test


@run_in_event_loop
async def test_every_request_handles_crlf_and_astral_characters(tmp_path):
    async with start_editor() as editor:
        [diagnostic] = await editor.open_document(tmp_path / "größe 1.OURMIPS", SOURCE)
        assert (to_list(diagnostic.range), editor.server_capabilities.position_encoding) == (
            [7, 8, 7, 14],
            "utf-16",
        )
        assert diagnostic.message == "unknown label `𝓼tatr`\nhelp: did you mean `𝓼tart`?"

        format_options = types.FormattingOptions(4, True)
        [action] = await editor.send_request(
            "codeAction", range=diagnostic.range, context=types.CodeActionContext([diagnostic])
        )
        assert (
            await editor.replace_text(editor.preview_edits(action.edit.changes[editor.identifier.uri])) == []
        )

        items = (await editor.send_request("completion", "zero 𝓪")).items
        assert [item.label for item in items] == ["𝓪", "𝓼tart", "𝓫", "𝓬"]
        assert editor.get_text(items[0].text_edit.range) == "𝓪"

        hover = await editor.send_request("hover", "𝓫: 𝓭r")
        assert editor.get_text(hover.range) == "𝓭rain"
        assert "Zählt 😀 \\<b>\\*bis\\*\\</b> `null`" in hover.contents.value
        assert "subi t0 t0 1" in hover.contents.value

        signature = await editor.send_request("signatureHelp", "𝓫: 𝓭rain ")
        assert (signature.active_parameter, tuple(signature.signatures[0].parameters[0].label)) == (0, (7, 9))

        # If this field were omitted, it would be sent as null, which VS Code reads as "no active parameter".
        assert signature.signatures[0].active_parameter == 0

        assert to_list((await editor.send_request("definition", "bgt 𝓻")).range) == [1, 13, 1, 15]
        references = await editor.send_request("references", "bgt 𝓻", context=types.ReferenceContext(False))
        assert [editor.get_text(location.range) for location in references] == ["𝓻"] * 3
        assert len(await editor.send_request("documentHighlight", "bgt 𝓻")) == 4

        symbols = await editor.send_request("documentSymbol")
        assert [editor.get_text(symbol.selection_range) for symbol in symbols] == ["𝓭rain", "𝓼tart", "𝓫", "𝓬"]
        assert [(fold.start_line, fold.end_line) for fold in await editor.send_request("foldingRange")] == [
            (1, 4)
        ]

        data = (await editor.send_request("semanticTokens/full")).data
        legend = editor.server_capabilities.semantic_tokens_provider.legend
        line = column = 0
        tokens = []
        for line_delta, column_delta, length, kind, _ in itertools.batched(data, 5, strict=True):
            line += line_delta
            column = column_delta if line_delta else column + column_delta
            tokens.append(
                (
                    get_text_in_range(editor.text, [line, column, line, column + length]),
                    legend.token_types[kind],
                )
            )
        assert tokens[1:4] == [("macro", "keyword"), ("𝓭rain", "macro"), ("𝓻", "parameter")]
        assert tokens[-2:] == [("jmp", "keyword"), ("𝓼tart", "type")]

        assert editor.get_text(await editor.send_request("prepareRename", "bgt 𝓻")) == "𝓻"
        edits = (await editor.send_request("rename", "bgt 𝓻", new_name="n")).changes[editor.identifier.uri]
        assert editor.preview_edits(edits) == editor.text.replace("𝓻", "n")
        with pytest.raises(JsonRpcException, match="defined twice"):
            await editor.send_request("rename", "𝓫", new_name="𝓬")

        formatted = editor.preview_edits(await editor.send_request("formatting", options=format_options))
        assert formatted.endswith("endmacro\r\n𝓼tart:  sysin t0\r\n𝓫:      𝓭rain t0\r\n𝓬:      jmp 𝓼tart\r\n")
        await editor.replace_text(formatted)
        assert not await editor.send_request("formatting", options=format_options)
        await editor.replace_text('  sysout   "')
        assert not await editor.send_request("formatting", options=format_options)
        assert editor.messages[-1].startswith("Not formatted: line 1:")

        editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.identifier))
        assert await editor.wait_for_diagnostics(editor.identifier.uri) == []
        assert await editor.send_request("hover", "sys") is None


@run_in_event_loop
async def test_machine_is_chosen_by_extension_or_language_id(tmp_path):
    async with start_editor("--dialect", "yapjoma", "--stdio", encodings=["utf-8"]) as editor:
        [diagnostic] = await editor.open_document(tmp_path / "a.rm", 'halt "😀" hlat')
        assert (to_list(diagnostic.range), "`halt`?" in diagnostic.message) == ([0, 12, 0, 16], True)
        assert await editor.open_document(tmp_path / "b.stack", "[:push, 1]") == []
        assert await editor.open_document("untitled:Untitled-1", "function main\nend", "tickwork-nip") == []
        assert (
            "aliases=forbidden"
            in (await editor.open_document(tmp_path / "c.ourMIPS", "alias a = t0"))[0].message
        )
        assert "32 binary digits" in (await editor.open_document(tmp_path / "d.bytecode", "0101"))[0].message
        assert "cannot tell the machine" in (await editor.open_document(tmp_path / "e.txt", "add"))[0].message
        assert await editor.send_request("completion", "a") is None


@run_in_event_loop
async def test_open_buffer_of_an_included_file_overrides_the_disk(tmp_path):
    main = tmp_path / "main.nip"
    included = tmp_path / "a part.nip"
    included.write_text("function helper\nend\n")
    async with start_editor() as editor:
        assert await editor.open_document(main, 'include "a part.nip"\nfunction main\ncnt helper\nend') == []
        assert (await editor.send_request("definition", "cnt h")).uri == included.as_uri()
        assert set((await editor.send_request("rename", "cnt h", new_name="aide")).changes) == {
            main.as_uri(),
            included.as_uri(),
        }
        await editor.open_document(included, "function helfer\nend\n")
        assert "did you mean `helfer`?" in (await editor.wait_for_diagnostics(main.as_uri()))[0].message


@run_in_event_loop
async def test_global_label_of_a_file_in_the_same_directory_is_known(tmp_path):
    main = tmp_path / "main.mips"
    library = tmp_path / "library.mips"
    library.write_text(".globl helper\nhelper: jr $ra\n")
    async with start_editor() as editor:
        assert await editor.open_document(main, "main: jal helper\nli $v0, 10\nsyscall\n") == []
        assert (await editor.send_request("definition", "jal h")).uri == library.as_uri()
        await editor.open_document(library, "helper: jr $ra\n")
        assert "unknown label `helper`" in (await editor.wait_for_diagnostics(main.as_uri()))[0].message


@run_in_event_loop
async def test_response_uses_the_clients_uri_encoding(tmp_path):
    included_uri = tmp_path.as_uri() + "/%70art.nip"
    async with start_editor() as editor:
        await editor.open_document(included_uri, "function helper\nend\n")
        await editor.open_document(
            tmp_path / "main.nip", 'include "part.nip"\nfunction main\ncnt helper\nend'
        )
        assert (await editor.send_request("definition", "cnt h")).uri == included_uri


@run_in_event_loop
async def test_included_file_is_analyzed_within_its_including_program(tmp_path):
    main = tmp_path / "game.nip"
    middle = tmp_path / "middle.nip"
    included = tmp_path / "rooms" / "hall.nip"
    main.write_text('include standard\ninclude "middle.nip"\nfunction main\ncnt hall\nfrob\nend\n')
    middle.write_text('include "./rooms/hall.nip"')
    included.parent.mkdir()
    async with start_editor() as editor:
        assert await editor.open_document(included, "function hall\ncnt print\nend\n") == []
        edits = (await editor.send_request("rename", "function h", new_name="porch")).changes
        assert set(edits) == {main.as_uri(), included.as_uri()}
        middle.write_text("")
        assert "no `function main`" in (await editor.replace_text("function hall\nend\n"))[0].message


@run_in_event_loop
async def test_long_completion_list_is_filtered_by_prefix(tmp_path):
    async with start_editor() as editor:
        await editor.open_document(
            tmp_path / "p.asm", "".join(f"L{n}: dup\n" for n in range(1000)) + "jmp l99"
        )
        completions = await editor.send_request("completion", "jmp l99")
        assert [item.label for item in completions.items] == ["L99", *(f"L99{n}" for n in range(10))]
        assert completions.is_incomplete


def test_invalid_option_exits_before_serving(run_cli):
    process = run_cli("lsp", "--dialect", "nasm")
    assert (process.returncode, process.stdout, "unknown dialect `nasm`" in process.stderr) == (2, "", True)


def test_server_exits_at_end_of_input():
    assert subprocess.run([TICKWORK_COMMAND, "lsp"], input=b"", capture_output=True, timeout=60).stderr == b""
