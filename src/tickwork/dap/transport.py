"""Reads and writes the protocol's messages. Each is a `Content-Length` header followed by JSON."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from threading import Thread
from typing import BinaryIO, NamedTuple

_MAX_BODY_BYTES = 64 * 2**20
_MAX_HEADER_BYTES = 2**16
# The pattern is not anchored at the start, so it also finds a header that follows the rest of a damaged body.
_LENGTH_HEADER = re.compile(rb"content-length:[ \t]*(\d{1,20})\s*\Z", re.IGNORECASE)

type JsonObject = dict[str, object]


class Request(NamedTuple):
    """A message from the client. If it is malformed, `problem` says why, and other fields may be missing."""

    sequence_number: int = 0
    command: str = ""
    arguments: object = None
    problem: str | None = None


def read_requests(stream: BinaryIO) -> Iterator[Request]:
    """Yield a request for each message in `stream`, also for a malformed one."""
    body_length: int | None = None
    has_header = False
    while line := stream.readline(_MAX_HEADER_BYTES):
        if line.strip():
            has_header = True
            if match := _LENGTH_HEADER.search(line):
                body_length = int(match[1])
        elif has_header:
            if body_length is None:
                yield Request(problem="the message has no valid Content-Length header")
            elif body_length > _MAX_BODY_BYTES:
                yield Request(problem=f"Content-Length is {body_length}, but the limit is {_MAX_BODY_BYTES}")
            else:
                yield _parse_request(stream.read(body_length))
            body_length = None
            has_header = False


def _parse_request(body: bytes) -> Request:
    try:
        message = json.loads(body.decode())
    except (ValueError, RecursionError) as error:
        return Request(problem=f"the message is not valid JSON in UTF-8: {error}")
    if not isinstance(message, dict):
        return Request(problem="the message is not a JSON object")
    sequence_number = message.get("seq")
    command = message.get("command")
    request = Request(
        sequence_number if type(sequence_number) is int else 0,
        command if isinstance(command, str) else "",
        message.get("arguments"),
    )
    if message.get("type") != "request" or type(sequence_number) is not int or not request.command:
        return request._replace(
            problem='a message needs the `type` "request", an integer `seq` and a string `command`'
        )
    return request


class Connection:
    """Exchanges messages with one client. A thread reads the requests, so that they can interrupt a run."""

    def __init__(self, input_stream: BinaryIO, output_stream: BinaryIO) -> None:
        """Start to read from `input_stream`. Responses and events go to `output_stream`."""
        self._output_stream = output_stream
        self._sequence_numbers = count(1)
        self._queued_events: deque[JsonObject] = deque()
        # None marks the end of the input.
        self._requests: SimpleQueue[Request | None] = SimpleQueue()
        Thread(target=self._queue_requests, args=[input_stream], daemon=True).start()

    def receive_request(self, timeout: float | None) -> Request | None:
        """Return the next request, or None after `timeout` seconds. Raise `EOFError` after the last one."""
        with suppress(Empty):
            if request := self._requests.get(timeout=timeout):
                return request
            raise EOFError
        return None

    def send_response(self, request: Request, body: JsonObject | None) -> None:
        """Report that `request` has succeeded, with the optional result `body`."""
        self._send_result(request, {"success": True} if body is None else {"success": True, "body": body})

    def send_error(self, request: Request, message: str) -> None:
        """Report that `request` has failed for the reason in `message`."""
        self._send_result(request, {"success": False, "message": message, "body": {}})

    def queue_event(self, name: str, body: JsonObject) -> None:
        """Queue the event `name` with `body`. It thus follows the response to the request that caused it."""
        self._queued_events.append({"type": "event", "event": name, "body": body})

    def flush_events(self) -> None:
        """Send the queued events."""
        while self._queued_events:
            self._send_message(self._queued_events.popleft())

    def _send_result(self, request: Request, fields: JsonObject) -> None:
        self._send_message(
            {"type": "response", "request_seq": request.sequence_number, "command": request.command} | fields
        )

    def _send_message(self, message: JsonObject) -> None:
        body = json.dumps({"seq": next(self._sequence_numbers), **message}).encode()
        self._output_stream.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._output_stream.flush()

    def _queue_requests(self, input_stream: BinaryIO) -> None:
        try:
            for request in read_requests(input_stream):
                self._requests.put(request)
        finally:
            self._requests.put(None)
