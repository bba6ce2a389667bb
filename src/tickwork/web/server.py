"""Serves the site, and the files of one directory, to a browser on this computer.

Any web page and any user of this computer can send requests to the server. It therefore accepts only its own
host name and origin, and a request for a file also needs the key from the URL that `tickwork serve` prints.
Such a request names its directory too, because an open page may outlive the server that it was loaded from.
"""

import json
import os
import secrets
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar, override
from urllib.parse import unquote

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.web.directory import EncodingError, ServedDirectory, VersionMismatchError
from tickwork.web.plugins import PLUGIN_MODULE_NAME, create_plugin_module
from tickwork.web.site import get_built_site

_FILES_PREFIX = "/files/"
# A browser's storage belongs to an origin, so the port should be the same every time.
_DEFAULT_PORTS = range(8425, 8445)


class Server(ThreadingHTTPServer):
    """Listens on `port` of the loopback interface. Without `served_directory`, it serves only the site."""

    # On Windows, this option would let a second server bind a port that is in use.
    allow_reuse_address = os.name != "nt"
    request_queue_size = 64

    def __init__(self, served_directory: ServedDirectory | None, port: int) -> None:
        self.site = get_built_site()
        self.plugins = create_plugin_module()
        self.served_directory = served_directory
        self.key = secrets.token_urlsafe(16)
        super().__init__(("127.0.0.1", port), _RequestHandler)
        # A browser omits the default port from the Host header.
        suffix = "" if self.server_port == 80 else f":{self.server_port}"
        self.hosts = [f"127.0.0.1{suffix}", f"localhost{suffix}"]

    @property
    def url(self) -> str:
        fragment = f"#key={self.key}" if self.served_directory else ""
        return f"http://{self.hosts[0]}/{fragment}"


def create_server(served_directory: ServedDirectory | None, port: int | None) -> Server:
    """Return a server for `served_directory` on `port`, or on the first free default port."""
    for candidate in _DEFAULT_PORTS if port is None else [port]:
        try:
            return Server(served_directory, candidate)
        except OSError as error:
            reason = error.strerror
    raise UsageError(f"cannot listen on port {candidate}: {reason}; choose another with --port")


class _RequestHandler(SimpleHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    # Headers and body are written separately, and the body would wait 40 ms for the headers' acknowledgement.
    disable_nagle_algorithm = True
    # The system's own table is often wrong on Windows, and a browser refuses a script of the wrong type.
    extensions_map: ClassVar[dict[str, str]] = {  # type: ignore[misc]
        ".html": "text/html; charset=utf-8",
        ".txt": "text/plain; charset=utf-8",
        ".css": "text/css",
        ".js": "text/javascript",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }

    def __init__(self, request: Any, client: Any, server: Server) -> None:
        try:
            super().__init__(request, client, server, directory=str(server.site))
        except ConnectionError:
            # The tab was closed, or its request timed out.
            return

    @override
    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        host = self.headers["Host"]
        is_file_request = self.path.startswith(_FILES_PREFIX)
        if host not in self.server.hosts or self.headers["Origin"] not in (None, f"http://{host}"):
            self._send_error(HTTPStatus.FORBIDDEN, "this server accepts requests only from its own pages")
        elif is_file_request and not self._has_directory_id():
            self._send_error(HTTPStatus.CONFLICT, "`tickwork serve` no longer serves this page's directory")
        elif is_file_request and not self._has_key():
            self._send_error(HTTPStatus.FORBIDDEN, "open the whole address that `tickwork serve` printed")
        else:
            return True
        return False

    @override
    def do_GET(self) -> None:
        directory = self.server.served_directory
        if self.path == f"/{PLUGIN_MODULE_NAME}":
            self._send_body(self.server.plugins.content, "text/javascript", HTTPStatus.OK)
        elif directory and self.path == "/served.json":
            # This request needs no key, so its response reveals neither the path nor the name.
            self._send_json(
                {"id": directory.id, "legacyId": directory.legacy_id, "isOneFile": directory.is_one_file}
            )
        elif directory and self.path == _FILES_PREFIX:
            self._send_json({"name": directory.name, "stamps": directory.get_stamps()})
        elif directory and self.path.startswith(_FILES_PREFIX):
            try:
                text, version = directory.read_file(self._get_file_name())
            except UsageError as error:
                self._send_error(HTTPStatus.NOT_FOUND, str(error))
            else:
                self._send_json({"text": text, "version": version})
        else:
            super().do_GET()

    def do_PUT(self) -> None:
        directory = self.server.served_directory
        length = self.headers["Content-Length"] or ""
        if not (directory and self.path.startswith(_FILES_PREFIX) and length.isdecimal()):
            self._send_error(HTTPStatus.BAD_REQUEST, "a PUT request needs a served file and a length")
        elif int(length) > limits.MAX_FILE_BYTES:
            max_size = f"{limits.MAX_FILE_BYTES // limits.MIB} MiB"
            self._send_error(HTTPStatus.BAD_REQUEST, f"the file is larger than the limit of {max_size}")
        else:
            self._write_file(directory, int(length))

    def _write_file(self, directory: ServedDirectory, length: int) -> None:
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        try:
            version = directory.write_file(
                self._get_file_name(),
                body.decode(),
                self.headers["If-Match"],
                converts_to_utf8=self.headers["Tickwork-Convert"] == "utf-8",
                is_program_output=self.headers["Tickwork-Program-Output"] == "true",
            )
        except VersionMismatchError as error:
            self._send_error(HTTPStatus.PRECONDITION_FAILED, str(error))
        except EncodingError as error:
            self._send_error(HTTPStatus.UNPROCESSABLE_CONTENT, str(error))
        except (UsageError, ValueError) as error:
            self._send_error(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._send_json({"version": version})

    def _has_directory_id(self) -> bool:
        directory = self.server.served_directory
        return directory is not None and self.headers["Tickwork-Directory"] == directory.id

    def _has_key(self) -> bool:
        return secrets.compare_digest(self.headers.get("Tickwork-Key", "").encode(), self.server.key.encode())

    def _get_file_name(self) -> str:
        return unquote(self.path.removeprefix(_FILES_PREFIX))

    def _send_error(self, status: HTTPStatus, message: str) -> None:
        # The request's body may not have been read.
        self.close_connection = True
        self._send_json({"problem": message}, status)

    def _send_json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send_body(json.dumps(value).encode(), "application/json", status)

    def _send_body(self, body: bytes, content_type: str, status: HTTPStatus) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    @override
    def end_headers(self) -> None:
        # An asset's name changes with its content.
        is_immutable = getattr(self, "path", "").startswith("/assets/")
        self.send_header("Cache-Control", "max-age=31536000, immutable" if is_immutable else "no-store")
        self.send_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        if self.close_connection:
            self.send_header("Connection", "close")
        super().end_headers()

    @override
    def log_message(self, format: str, *args: Any) -> None:
        pass
