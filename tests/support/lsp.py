"""A client for the real language server, with chosen capabilities."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import converters, types
from pygls.lsp.client import LanguageClient

TIMEOUT_SECONDS = 60

FULL_TEXT_DOCUMENT_CAPABILITIES = converters.get_converter().structure(
    {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {"completionItemKind": {"valueSet": list(range(1, 26))}},
        "documentSymbol": {
            "hierarchicalDocumentSymbolSupport": True,
            "symbolKind": {"valueSet": list(range(1, 27))},
        },
        "signatureHelp": {
            "signatureInformation": {
                "activeParameterSupport": True,
                "parameterInformation": {"labelOffsetSupport": True},
            }
        },
        "codeAction": {
            "isPreferredSupport": True,
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
        },
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
    },
    types.TextDocumentClientCapabilities,
)


class Session:
    """One connection. `applied_edits` collects the server's `workspace/applyEdit` requests."""

    def __init__(self):
        self.client = LanguageClient("tests", "1")
        self.applied_edits = asyncio.Queue()
        self._publications = asyncio.Queue()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def record_diagnostics(params):
            self._publications.put_nowait(params)

        @self.client.feature(types.WORKSPACE_APPLY_EDIT)
        def record_edit(params):
            self.applied_edits.put_nowait(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

    async def open_document(self, uri, text, version=1):
        """Open `text` at `uri`, and return the diagnostics notification for it."""
        item = types.TextDocumentItem(uri, "text", version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        while (publication := await self._publications.get()).uri != uri:
            pass
        return publication

    async def send_request(self, name, uri, **parameters):
        """Send the request `textDocument/name` about `uri`, and return its result."""
        method = f"textDocument/{name}"
        params = types.METHOD_TO_TYPES[method][2](
            text_document=types.TextDocumentIdentifier(uri), **parameters
        )
        return await self.client.protocol.send_request_async(method, params)


@asynccontextmanager
async def start_session(**capabilities):
    """Start a server, and yield a session whose `ClientCapabilities` have the fields `capabilities`."""
    session = Session()
    client = session.client
    async with asyncio.timeout(TIMEOUT_SECONDS):
        await client.start_io(sys.executable, "-m", "tickwork", "lsp")
        try:
            await client.initialize_async(types.InitializeParams(types.ClientCapabilities(**capabilities)))
            client.initialized(types.InitializedParams())
            yield session
        finally:
            await client.shutdown_async(None)
            client.exit(None)
            await client.stop()
