"""The input as encoded bytes with one cursor, from which a program reads tokens, characters and lines."""

import re
from collections.abc import Callable

from tickwork import limits
from tickwork.ir.nodes import FaultCause, Status, StopReason
from tickwork.ir.operations import WORD_MAX, WORD_MIN
from tickwork.ir.stream_formats import ReadFormat
from tickwork.runtime.streams import Input, Output, decode_output
from tickwork.syntax.diagnostics import quote

_LINE_FEED = ord("\n")
# White space, a token, and the blanks and the line end after it.
_TOKEN = re.compile(rb"\s*+(\S*+)[ \t]*+(\n?)")
_DECIMAL = re.compile(rb"[-+]?[0-9]+")
# The first bytes of the UTF-8 sequences for U+0080 to U+00FF.
_LATIN_1_LEAD_BYTES = 0xC2, 0xC3

_LINE_TOO_LONG = StopReason(
    Status.LIMIT, f"a line of the input is longer than {limits.MAX_INPUT_LINE_BYTES // limits.MIB} MiB"
)


def create_input_fault(reason: str, hint: str) -> StopReason:
    """Return the fault for input that is missing or invalid, with `reason` and `hint`."""
    return StopReason(Status.FAULT, reason, hint, cause=FaultCause.SYSTEM_CALL)


class ByteInput:
    """Encodes the text of `source` into `data`, which native code also consumes by advancing `position`.

    A method that returns a stop reason has consumed nothing. Every attribute is immutable, so a shallow copy
    is a snapshot.
    """

    def __init__(self, source: Input, *outputs: Output) -> None:
        """Read from `source`, and flush `outputs` before a read that may block."""
        self._source = source
        self._outputs = outputs
        self.encoding = "utf-8"
        # The byte before `position` is always kept, because it shows whether a line starts there.
        self.data = b"\n"
        self.position = 1
        self.has_ended = False

    @property
    def buffered_byte_count(self) -> int:
        """The number of bytes that can be read without fetching more."""
        return len(self.data) - self.position

    def read_word(self, format: ReadFormat) -> int | StopReason:
        """Return the result of a `Read` action with `format`."""
        if format is ReadFormat.DECIMAL:
            return self.read_token("an integer", parse_decimal_word)
        return self._read_character(skips_line_end=format is ReadFormat.CHARACTER)

    def read_token(self, description: str, parse: Callable[[bytes], int | StopReason]) -> int | StopReason:
        """Return `parse` of the next token, and consume the line end too if only blanks precede that.

        `description` names what is expected. If the source has an error handler, an invalid token is
        reported to it, and its line is skipped.
        """
        while True:
            match = _TOKEN.match(self.data, self.position)
            assert match
            token, line_end = match.groups()
            if match.end() == len(self.data) and not line_end and not self.has_ended:
                if stop := self.fetch_bytes():
                    return stop
                continue
            if not token:
                return _create_end_of_input_fault(description)
            value = parse(token)
            if not isinstance(value, StopReason):
                self.position = match.end() if line_end else match.end(1)
                return value
            if self._source.error_handler is None:
                return value
            self.position = self.data.find(b"\n", match.end(1)) + 1 or len(self.data)
            self._flush_output()
            self._source.error_handler(value.reason)

    def peek_line(self) -> bytes | StopReason:
        """Return the rest of the line with its line feed, or no bytes at the end. Nothing is consumed."""
        while (index := self.data.find(b"\n", self.position)) < 0 and not self.has_ended:
            if stop := self.fetch_bytes():
                return stop
        return self.data[self.position : None if index < 0 else index + 1]

    def peek_bytes(self, byte_count: int) -> bytes | StopReason:
        """Return the next `byte_count` bytes, or fewer at the end of the input. Nothing is consumed."""
        while self.buffered_byte_count < byte_count and not self.has_ended:
            if stop := self.fetch_bytes():
                return stop
        return self.data[self.position : self.position + byte_count]

    def peek_available(self, max_bytes: int) -> bytes | StopReason:
        """Return up to `max_bytes` bytes, but only wait for the end of one line. Nothing is consumed."""
        while self.buffered_byte_count < min(max_bytes, limits.MAX_INPUT_LINE_BYTES):
            if self.has_ended or self.data.find(b"\n", self.position) >= 0:
                break
            if stop := self.fetch_bytes():
                return stop
        return self.data[self.position : self.position + max_bytes]

    def fetch_bytes(self) -> StopReason | None:
        """Append more of the source to `data`, or set `has_ended`. Return a stop if there is none yet."""
        if self.buffered_byte_count > limits.MAX_INPUT_LINE_BYTES:
            return _LINE_TOO_LONG
        text = self._source.read_text(self._flush_output)
        if isinstance(text, StopReason):
            return text
        self.has_ended = not text
        self.data = self.data[self.position - 1 :] + text.encode(self.encoding, "replace")
        self.position = 1
        return None

    def _flush_output(self) -> None:
        for output in self._outputs:
            output.flush()

    def _read_character(self, skips_line_end: bool) -> int | StopReason:
        """Return the next byte, or the code point of a Latin-1 character that UTF-8 encodes in two."""
        first_byte = self.peek_bytes(1)
        if isinstance(first_byte, StopReason):
            return first_byte
        if not first_byte:
            return _create_end_of_input_fault("a character")
        character = first_byte[0]
        length = 1
        if character in _LATIN_1_LEAD_BYTES and self.encoding == "utf-8":
            length = 2
            character = ord(self.data[self.position : self.position + length].decode())
        if skips_line_end and character != _LINE_FEED and self.data[self.position - 1] == _LINE_FEED:
            lookahead = self.peek_bytes(length + 1)
            if isinstance(lookahead, StopReason):
                return lookahead
            if lookahead.endswith(b"\n"):
                length += 1
        self.position += length
        return character


def parse_decimal_word(token: bytes) -> int | StopReason:
    """Return the signed word that `token` spells in decimal, or a fault that says why it is none."""
    match = _DECIMAL.fullmatch(token) if len(token) <= limits.MAX_NUMBER_CHARACTERS else None
    if match is None:
        hint = "write a whole decimal number, such as 42 or -7"
        return create_input_fault(f"the input {quote_token(token)} is not an integer", hint)
    number = int(token)
    if not WORD_MIN <= number <= WORD_MAX:
        hint = f"it must be from {WORD_MIN} to {WORD_MAX}"
        return create_input_fault(f"the input {quote_token(token)} does not fit in 32 bits", hint)
    return number


def quote_token(token: bytes) -> str:
    """Return the encoded `token` as it is shown in a message."""
    text, _ = decode_output(token, "utf-8", is_final=True)
    return quote(text)


def _create_end_of_input_fault(description: str) -> StopReason:
    """Return the fault for reading the value that `description` names at the end of the input."""
    hint = "give the program more input, or check how many values it reads"
    return create_input_fault(f"the input has ended, but the program reads {description}", hint)
