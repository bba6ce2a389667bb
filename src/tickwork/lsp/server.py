"""Caches a `Document` for each open text document, and publishes its diagnostics."""

import asyncio
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import version
from os.path import realpath
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.isa.dialects import AssemblerOptions
from tickwork.language import Document, results
from tickwork.language.linking import find_exporters, list_linked_files
from tickwork.language.main_file import find_main_file
from tickwork.lsp import conversion
from tickwork.lsp.capabilities import ClientSupport, read_client_support
from tickwork.syntax.files import Files

# The diagnostics of a document that is slow to analyze are debounced, so that queued changes count as one.
_SLOW_ANALYSIS_SECONDS = 0.05
_DEBOUNCE_SECONDS = 0.02
_DRIVE_PREFIX = re.compile("file:///([a-z])(?::|%3a)", re.IGNORECASE)


class RequestFailedError(JsonRpcException):
    CODE = types.LSPErrorCodes.RequestFailed


class _EditorFiles(Files):
    """Reads an open file from the editor's buffer, and any other from disk. It records the paths read."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self.dependencies: set[Path] = set()

    def read(self, path: Path) -> bytes:
        self.dependencies.add(self.resolve(path))
        buffer = self._server.find_buffer(path)
        return buffer.source.encode(errors="replace") if buffer else super().read(path)


class Server(LanguageServer):
    """`machine` overrides every document's machine, and `options` holds the dialect, rules and quirks."""

    def __init__(self, machine: str | None, options: AssemblerOptions) -> None:
        # For incremental changes pygls would split lines as Python does, even at a form feed.
        super().__init__("tickwork", version("tickwork"), types.TextDocumentSyncKind.Full)
        self.was_shut_down = False
        self._forced_machine = machine and machines.get_machine(machine).name
        self._machine_names = machines.list_names()
        self._options_by_machine = _assign_options(self._forced_machine, options)
        # These four are keyed by URI. Each document is stored with the files that it depends on.
        self._documents: dict[str, tuple[Document, set[Path]]] = {}
        self._main_files: dict[str, Path | None] = {}
        self._analysis_seconds: dict[str, float] = {}
        self._publish_timers: dict[str, asyncio.TimerHandle] = {}
        # By URI and machine: the result of `find_exporters`, and the files that it has read.
        self._exporters: dict[tuple[str, str], tuple[dict[str, Path], set[Path]]] = {}

    @cached_property
    def client_support(self) -> ClientSupport:
        return read_client_support(self.client_capabilities)

    @property
    def position_encoding(self) -> str:
        return types.PositionEncodingKind(self.workspace.position_encoding).value

    def get_document(self, uri: str) -> Document:
        """Return the document at `uri`. Raise `UsageError` if it is closed, too large or has no machine."""
        if uri not in self._documents:
            start_time = time.perf_counter()
            buffer = self._get_buffer(uri)
            if buffer is None:
                raise UsageError("this text is not open")
            machine = self._choose_machine(buffer)
            is_file = _resolve_file_path(uri) is not None
            if is_file and uri not in self._main_files:
                self._main_files[uri] = find_main_file(
                    machines.get_machine(machine), Path(buffer.path), _EditorFiles(self)
                )
            files = _EditorFiles(self)
            linked_files = self._list_linked_files(uri, machine, Path(buffer.path), files) if is_file else []
            document = Document(
                buffer.source,
                machine,
                name=buffer.path,
                files=files if is_file else None,
                main=self._main_files.get(uri),
                linked_files=linked_files,
                units=self.position_encoding,
                **self._options_by_machine.get(machine, AssemblerOptions()),
            )
            self._documents[uri] = document, files.dependencies
            self._analysis_seconds[uri] = time.perf_counter() - start_time
        return self._documents[uri][0]

    def _list_linked_files(self, uri: str, machine_name: str, path: Path, files: _EditorFiles) -> list[Path]:
        """Return the `files` that the document with `uri` and `path` is linked with on `machine_name`."""
        machine = machines.get_machine(machine_name)
        main_path = self._main_files[uri] or path
        if (uri, machine_name) not in self._exporters:
            directory_files = _EditorFiles(self)
            exporters = find_exporters(machine, main_path, directory_files)
            self._exporters[uri, machine_name] = exporters, directory_files.dependencies
        exporters, sibling_paths = self._exporters[uri, machine_name]
        files.dependencies |= sibling_paths
        return list_linked_files(machine, main_path, files, exporters)

    def find_buffer(self, path: Path) -> TextDocument | None:
        """Return the editor's buffer for the file at `path`, if it is open."""
        real_path = Path(realpath(path))
        buffers = self.workspace.text_documents.values()
        return next((buffer for buffer in buffers if _resolve_file_path(buffer.uri) == real_path), None)

    def create_uri_resolver(self, document_uri: str) -> conversion.UriResolver:
        """Return the function that gives the URIs in a response about `document_uri`.

        The URIs keep the client's spelling, as some clients take `c:` and `C:` for different drives.
        """

        @cache
        def resolve_uri(file: str | None) -> str:
            if file is None:
                return document_uri
            if buffer := self.find_buffer(Path(file)):
                return buffer.uri
            uri = Path(file).absolute().as_uri()
            document_drive = _DRIVE_PREFIX.match(document_uri)
            drive = _DRIVE_PREFIX.match(uri)
            if document_drive and drive and document_drive[1].lower() == drive[1].lower():
                return document_drive[0] + uri[drive.end() :]
            return uri

        return resolve_uri

    def create_workspace_edit(self, document_uri: str, edits: Iterable[results.Edit]) -> types.WorkspaceEdit:
        """Group the `edits` for `document_uri` by file, with buffer versions if the client checks them."""
        resolve_uri = self.create_uri_resolver(document_uri)
        changes: dict[str, list[types.TextEdit]] = {}
        for edit in edits:
            changes.setdefault(resolve_uri(edit["file"]), []).append(conversion.convert_edit(edit))
        if not self.client_support.document_changes:
            return types.WorkspaceEdit(changes)
        document_changes = []
        for uri, text_edits in changes.items():
            buffer = self._get_buffer(uri)
            identifier = types.OptionalVersionedTextDocumentIdentifier(
                uri, buffer.version if buffer else None
            )
            document_changes.append(types.TextDocumentEdit(identifier, text_edits))
        return types.WorkspaceEdit(document_changes=document_changes)

    def invalidate_document(self, uri: str) -> None:
        """Analyze the opened, changed or closed document at `uri` again, and those that depend on it."""
        path = _resolve_file_path(uri)
        # The change may have affected the main file or the exporters of any other document.
        keeps_main_file = uri in self._main_files and self._get_buffer(uri)
        self._main_files = {uri: self._main_files[uri]} if keeps_main_file else {}
        self._exporters = {
            key: value for key, value in self._exporters.items() if keeps_main_file and key[0] == uri
        }
        dependents = [other for other, (_, dependencies) in self._documents.items() if path in dependencies]
        for stale_uri in [uri, *dependents]:
            self._documents.pop(stale_uri, None)
            if timer := self._publish_timers.pop(stale_uri, None):
                timer.cancel()
            is_slow = self._analysis_seconds.get(stale_uri, 0) > _SLOW_ANALYSIS_SECONDS
            self._publish_timers[stale_uri] = asyncio.get_running_loop().call_later(
                _DEBOUNCE_SECONDS if is_slow else 0, self._publish_diagnostics, stale_uri
            )

    def _publish_diagnostics(self, uri: str) -> None:
        del self._publish_timers[uri]
        buffer = self._get_buffer(uri)
        resolve_uri = self.create_uri_resolver(uri)
        support = self.client_support
        try:
            problems = self.get_document(uri).diagnostics() if buffer else []
            diagnostics = [
                conversion.convert_diagnostic(problem, resolve_uri, support) for problem in problems
            ]
        except UsageError as error:
            diagnostics = [
                types.Diagnostic(conversion.convert_range([0, 0, 0, 0]), str(error), source="tickwork")
            ]
        buffer_version = buffer.version if buffer and support.diagnostic_versions else None
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, buffer_version)
        )

    def _get_buffer(self, uri: str) -> TextDocument | None:
        buffers: dict[str, TextDocument] = self.workspace.text_documents
        return buffers.get(unquote(uri))

    def _choose_machine(self, buffer: TextDocument) -> str:
        if self._forced_machine:
            return self._forced_machine
        language = (buffer.language_id or "").lower().removeprefix("tickwork-")
        path = Path(buffer.path)
        # An editor assigns one language to a shared extension, so that language is not the user's choice.
        is_default_language = language in machines.list_sharing_machines(path.suffix)[:1]
        if language in self._machine_names and not is_default_language:
            return language
        return machines.detect_machine(path, lambda: buffer.source.encode(errors="replace"))


def _resolve_file_path(uri: str) -> Path | None:
    """Return the real path of a `file:` URI. Another scheme, such as `git:`, names no file on disk."""
    path = to_fs_path(uri)
    return Path(realpath(path)) if path else None


def _assign_options(machine: str | None, options: AssemblerOptions) -> dict[str, AssemblerOptions]:
    """Return `options` for each machine that accepts them. Raise `UsageError` if none does."""
    if not any(options.values()):
        return {}
    names = [machine] if machine else machines.list_names()
    options_by_machine = {}
    for name in names:
        with suppress(UsageError):
            machines.get_machine(name).language.resolve_options(**options)
            options_by_machine[name] = options
    if not options_by_machine:
        # This raises the first machine's error, which the loop has suppressed.
        machines.get_machine(names[0]).language.resolve_options(**options)
    return options_by_machine
