"""The server sends only what the client has declared, and only `file:` buffers stand in for files."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from support.lsp import FULL_TEXT_DOCUMENT_CAPABILITIES, start_session

URI = "untitled:p.ourMIPS"
SOURCE = """\
macro clear 𝓻
top: addi zero 𝓻 0
endmacro
macro other
endmacro
clear 5
jmp mian
main: systerm
"""
FIX_LINE = types.Range(types.Position(6, 0), types.Position(6, 8))


async def request_fixes(session):
    return await session.send_request("codeAction", URI, range=FIX_LINE, context=types.CodeActionContext([]))


async def request_signature(session):
    signature_help = await session.send_request("signatureHelp", URI, position=types.Position(5, 6))
    return signature_help.signatures[0]


def test_client_without_capabilities_gets_the_original_protocol():
    async def run_session():
        async with start_session() as session:
            publication = await session.open_document(URI, SOURCE)
            assert publication.version is None
            assert not publication.diagnostics[0].related_information
            assert "line 6: in macro `clear`" in publication.diagnostics[0].message

            symbols = await session.send_request("documentSymbol", URI)
            assert ("top", "clear") in [(symbol.name, symbol.container_name) for symbol in symbols]
            assert max(symbol.kind for symbol in symbols) <= types.SymbolKind.Array

            completions = await session.send_request("completion", URI, position=types.Position(8, 0))
            assert max(item.kind for item in completions.items) <= types.CompletionItemKind.Reference
            assert not any(item.insert_text_format for item in completions.items)

            hover = await session.send_request("hover", URI, position=types.Position(1, 6))
            assert hover.contents.kind == types.MarkupKind.PlainText
            signature = await request_signature(session)
            assert (signature.parameters[0].label, signature.active_parameter) == ("𝓻", None)
            assert not await request_fixes(session)

    asyncio.run(run_session())


def test_client_with_capabilities_gets_the_newer_forms():
    workspace = types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
    )

    async def run_session():
        async with start_session(
            text_document=FULL_TEXT_DOCUMENT_CAPABILITIES, workspace=workspace
        ) as session:
            publication = await session.open_document(URI, SOURCE, version=7)
            assert publication.version == 7
            assert publication.diagnostics[0].related_information
            symbols = await session.send_request("documentSymbol", URI)
            assert "top" in [child.name for child in symbols[0].children]
            assert tuple((await request_signature(session)).parameters[0].label) == (6, 8)

            [action] = await request_fixes(session)
            [change] = action.edit.document_changes
            assert (action.is_preferred, change.text_document.version) == (True, 7)
            assert change.edits[0].new_text == "main"

    asyncio.run(run_session())


def test_client_preferences_and_limits_are_followed():
    text_document = types.TextDocumentClientCapabilities(
        hover=types.HoverClientCapabilities(
            content_format=[types.MarkupKind.PlainText, types.MarkupKind.Markdown]
        ),
        folding_range=types.FoldingRangeClientCapabilities(range_limit=1),
        semantic_tokens=types.SemanticTokensClientCapabilities(
            requests=types.ClientSemanticTokensRequestOptions(full=True),
            token_types=["macro"],
            token_modifiers=[],
            formats=[types.TokenFormat.Relative],
        ),
    )
    workspace = types.WorkspaceClientCapabilities(apply_edit=True)

    async def run_session():
        async with start_session(text_document=text_document, workspace=workspace) as session:
            await session.open_document(URI, SOURCE)
            hover = await session.send_request("hover", URI, position=types.Position(1, 6))
            assert hover.contents.kind == types.MarkupKind.PlainText
            assert len(await session.send_request("foldingRange", URI)) == 1
            data = (await session.send_request("semanticTokens/full", URI)).data
            assert (len(data), set(data[4::5])) == (3 * 5, {0})

            [command] = await request_fixes(session)
            execute = session.client.workspace_execute_command_async
            await execute(types.ExecuteCommandParams(command.command, command.arguments))
            assert (await session.applied_edits.get()).changes[URI][0].new_text == "main"
            with pytest.raises(JsonRpcException, match="has changed"):
                await execute(types.ExecuteCommandParams(command.command, [URI, [0, 0, 0, 1], "main"]))

    asyncio.run(run_session())


def test_old_revision_does_not_shadow_the_included_file(tmp_path):
    library = tmp_path / "library.nip"
    library.write_text("function helper\nend\n")
    main_uri = (tmp_path / "main.nip").as_uri()

    async def run_session():
        async with start_session() as session:
            await session.open_document(f"git:{library.as_posix()}?ref=HEAD", "function old_name\nend\n")
            source = 'include "library.nip"\nfunction main\ncnt helper\nend'
            assert not (await session.open_document(main_uri, source)).diagnostics
            edit = await session.send_request(
                "rename", main_uri, position=types.Position(2, 5), new_name="aide"
            )
            assert set(edit.changes) == {main_uri, library.as_uri()}

    asyncio.run(run_session())
