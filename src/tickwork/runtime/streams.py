"""The input and output streams of a run. Both are buffered, so that compiled code can use them in bulk."""

__lazy_modules__ = ["json"]

import codecs
import json
import re
from array import array
from collections.abc import Callable
from contextlib import suppress

from tickwork import limits
from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.operations import WORD_MASK, WORD_MAX, WORD_MIN, fits_word, to_word
from tickwork.runtime.input_buffer import INPUT_SENTINEL, MAX_BUFFERED_INPUTS
from tickwork.support.integers import SIZE_LIMIT_DESCRIPTION, IntegerTooLargeError, format_decimal
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.numbers import parse_integer

# Returns more text, "" at the end of the input, or None if no text is available yet.
Reader = Callable[[], str | None]

NO_INPUT_YET = StopReason(Status.WAITING, "waiting for input")

# A carriage return is a line end by itself only once it is known that no line feed follows.
_LINE_END = re.compile(r"\r?\n|\r(?=[^\n])")
_TOKEN = re.compile(r"\S+")
_PLAIN_DECIMAL_BYTES = b"-0123456789 \t\r\n"
# A longer chunk of input is parsed with the JSON parser, for speed.
_MIN_CHARACTERS_FOR_JSON = 2**13
# A byte-order mark, and the end-of-file mark that old Windows tools write.
_IGNORED_CHARACTERS = str.maketrans("", "", "\ufeff\x1a")
_FLUSH_INTERVAL_CHARACTERS = 2**16
_UNLIMITED_CHARACTERS = 2**62
# Maps the surrogate that stands for an invalid byte to the Latin-1 character of that byte.
_SURROGATES_TO_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def decode_output(data: bytes, encoding: str, is_final: bool) -> tuple[str, bytes]:
    """Return the text of `data` in `encoding`, and unless `is_final`, the bytes of an incomplete character.

    A byte that is invalid in UTF-8 is decoded as Latin-1.
    """
    if encoding != "utf-8" or data.isascii():
        return data.decode("latin-1"), b""
    try:
        text, consumed_count = codecs.utf_8_decode(data, "strict", is_final)
    except UnicodeDecodeError:
        text, consumed_count = codecs.utf_8_decode(data, "surrogateescape", is_final)
        text = text.translate(_SURROGATES_TO_LATIN_1)
    return text, data[consumed_count:]


class Output:
    """A buffered output stream with a limit on its total length."""

    def __init__(self, sink: Callable[[str], object], max_characters: int | None) -> None:
        """Pass the text to `sink`. Accept at most `max_characters` in total, unless that is None."""
        self._sink = sink
        self._max_characters = max_characters
        self._buffer: list[str] = []
        # The encoding of `write_bytes`, and the bytes of a character that it has not completed.
        self.encoding = "utf-8"
        self._incomplete_sequence = b""
        self.remaining_characters = _UNLIMITED_CHARACTERS if max_characters is None else max_characters
        # The buffer is flushed when `remaining_characters` falls below this.
        self._flush_threshold = self.remaining_characters - _FLUSH_INTERVAL_CHARACTERS

    @property
    def limit_stop(self) -> StopReason:
        """The reason to stop when a write exceeds the limit."""
        hint = "is it printing in a loop that never ends?"
        return StopReason(
            Status.LIMIT, f"the program prints more than {self._max_characters:,} characters", hint
        )

    def write(self, text: str) -> bool:
        """Write all of `text`, or nothing if it exceeds the limit. Return whether it was written."""
        remaining_characters = self.remaining_characters - len(text)
        if remaining_characters < 0:
            return False
        if self._incomplete_sequence and text:
            self.finish_character()
        self.remaining_characters = remaining_characters
        self._buffer.append(text)
        if remaining_characters < self._flush_threshold:
            self.flush()
        return True

    def write_bytes(self, data: bytes) -> bool:
        """Write the encoded `data`, like `write`. A character may be split between two calls."""
        old_sequence = self._incomplete_sequence
        text, new_sequence = decode_output(old_sequence + data, self.encoding, is_final=False)
        # Until its character is complete, each byte is charged as one, which it may turn out to be.
        if len(text) + len(new_sequence) > self.remaining_characters + len(old_sequence):
            return False
        self.remaining_characters += len(old_sequence) - len(new_sequence)
        self._incomplete_sequence = b""
        self.write(text)
        self._incomplete_sequence = new_sequence
        return True

    def finish_character(self) -> None:
        """Write the bytes of an incomplete character as Latin-1, because no more will follow."""
        if self._incomplete_sequence:
            self._buffer.append(self._incomplete_sequence.decode("latin-1"))
            self._incomplete_sequence = b""

    def write_or_stop(self, text: str) -> StopReason | None:
        """Write `text`, or return `limit_stop` if it exceeds the limit."""
        return None if self.write(text) else self.limit_stop

    def write_value(self, value: object, text: str) -> bool:
        """Write `value` and then `text`, like `write`. In compiled code, a large integer is rejected too."""
        try:
            return self.write(f"{format_decimal(value) if isinstance(value, int) else value}{text}")
        except IntegerTooLargeError:
            return False

    def write_line(self, text: str, number: int | None) -> bool:
        """Write a line that consists of `text` and the optional `number`, like `write_value`."""
        try:
            return self.write(f"{text}{'' if number is None else format_decimal(number)}\n")
        except IntegerTooLargeError:
            return False

    def flush(self) -> None:
        """Pass the buffered text to the sink."""
        if self._buffer:
            text = "".join(self._buffer)
            self._buffer.clear()
            self._flush_threshold = self.remaining_characters - _FLUSH_INTERVAL_CHARACTERS
            self._sink(text)


class Input:
    """An input stream that a program reads either as whitespace-separated integers or as lines.

    Integers are parsed one chunk of text at a time into the buffer `numbers`, which compiled code consumes
    by advancing `position`. A method's `flush_output` is called before it may block, to show any prompt.
    """

    def __init__(self, reader: Reader, error_handler: Callable[[str], None] | None = None) -> None:
        """Read text from `reader`.

        An invalid token is a fault, unless there is an `error_handler`. That receives the error message,
        and the next line is read instead.
        """
        self.reader = reader
        self.error_handler = error_handler
        # Set if a person types the input. It returns whether `reader` has text now, and never blocks.
        self.has_key_pressed: Callable[[], bool] | None = None
        # Text from the reader, and the offset in it up to which it has been consumed.
        self._text = ""
        self._text_offset = 0
        self._has_ended = False
        # The text that `numbers` was parsed from. It is split into `_tokens` only on the slow path.
        self._chunk = ""
        self._tokens: list[str] = []
        self.numbers = array("q", [INPUT_SENTINEL])
        self.position = 0

    def read_buffered_integer(self, as_word: bool) -> int | None:
        """Consume and return the next integer, or return None if that needs `read_integer`.

        With `as_word`, the integer must fit in 32 bits, and is converted to a signed word.
        """
        number = self.numbers[self.position]
        if not WORD_MIN <= number <= WORD_MAX:
            if number == INPUT_SENTINEL or (as_word and not fits_word(number)):
                return None
            number = to_word(number) if as_word else number
        self.position += 1
        return number

    def read_integer(self, as_word: bool, flush_output: Callable[[], None]) -> int | StopReason:
        """Return the next integer, as a signed word if `as_word` is true, or the reason why there is none."""
        while True:
            number = self.read_buffered_integer(as_word)
            if number is not None:
                return number
            if self.position == len(self.numbers) - 1:
                if stop := self._refill_buffer(as_word, flush_output):
                    return stop
                continue
            self._tokens = self._tokens or self._chunk.split()
            token = self._tokens[self.position]
            try:
                number = parse_integer(token, any_size=not as_word)
            except IntegerTooLargeError:
                return StopReason(Status.LIMIT, f"the number in the input is {SIZE_LIMIT_DESCRIPTION}")
            if number is not None and (not as_word or fits_word(number)):
                self.position += 1
                return to_word(number) if as_word else number

            fault = _create_input_fault(token, number is not None, as_word)
            if self.error_handler is None:
                return fault
            # Discard the rest of the line, which would otherwise be read as the second attempt.
            self.position = len(self._tokens)
            flush_output()
            self.error_handler(fault.reason)

    def read_line(self, flush_output: Callable[[], None]) -> str | StopReason:
        """Return the next line with its line feed, or "" at the end. A very long line is split."""
        while True:
            line_end = _LINE_END.search(
                self._text, self._text_offset, self._text_offset + MAX_BUFFERED_INPUTS
            )
            if line_end or self._has_ended or len(self._text) - self._text_offset >= MAX_BUFFERED_INPUTS:
                break
            if stop := self._fetch_text(flush_output):
                return stop
        start = self._text_offset
        if line_end:
            self._text_offset = line_end.end()
            return self._text[start : line_end.start()] + "\n"
        self._text_offset = min(len(self._text), start + MAX_BUFFERED_INPUTS)
        return self._text[start : self._text_offset]

    def read_text(self, flush_output: Callable[[], None]) -> str | StopReason:
        """Return the next chunk of text, with a line feed for each line end, or "" at the end."""
        while True:
            text = self._text[self._text_offset : self._text_offset + MAX_BUFFERED_INPUTS]
            # A final carriage return may be followed by a line feed.
            text = text.removesuffix("\r")
            if text or self._has_ended:
                break
            if stop := self._fetch_text(flush_output):
                return stop
        self._text_offset += len(text)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _refill_buffer(self, as_word: bool, flush_output: Callable[[], None]) -> StopReason | None:
        """Parse the next chunk of complete tokens into `numbers`. If there is none, fetch more text."""
        # At most every other character starts a token, so a chunk of this length always fits the buffer.
        end = self._text_offset + MAX_BUFFERED_INPUTS - 2
        if rest_of_token := _TOKEN.match(self._text, end):
            end = rest_of_token.end()
        chunk = self._text[self._text_offset : end]
        if not self._has_ended and end >= len(self._text) and chunk and not chunk[-1].isspace():
            # The last token may continue in the next text. Wait for that, unless it is already too long.
            token_length = len(chunk.rsplit(maxsplit=1)[-1])
            if token_length <= (limits.MAX_NUMBER_CHARACTERS if as_word else limits.MAX_INTEGER_CHARACTERS):
                chunk = chunk[:-token_length]
        if chunk:
            self.numbers = _parse_chunk(chunk)
            self.position = 0
            self._text_offset += len(chunk)
            self._chunk = chunk
            self._tokens = []
            return None
        if self._has_ended:
            return StopReason(Status.FAULT, "the input has ended, but the program wants another number")
        return self._fetch_text(flush_output)

    def _fetch_text(self, flush_output: Callable[[], None]) -> StopReason | None:
        """Append text from the reader, or return `NO_INPUT_YET` if it has none."""
        flush_output()
        new_text = self.reader()
        if new_text is None:
            return NO_INPUT_YET
        self._has_ended = not new_text
        if self._has_ended and self._text.endswith("\r", self._text_offset):
            self._text += "\n"
        self._text = self._text[self._text_offset :] + new_text.translate(_IGNORED_CHARACTERS)
        self._text_offset = 0
        return None


def _create_input_fault(token: str, is_integer: bool, as_word: bool) -> StopReason:
    """Return the fault for a rejected `token`. If `is_integer` is true, it is out of range for a word."""
    if as_word and len(token) > limits.MAX_NUMBER_CHARACTERS:
        problem = f"is longer than {limits.MAX_NUMBER_CHARACTERS} characters"
        hint = "put spaces or line breaks between the numbers"
    elif is_integer:
        problem = "does not fit in 32 bits"
        hint = f"it must be from {WORD_MIN} to {WORD_MASK}"
    else:
        problem = "is not an integer"
        hint = "write whole numbers such as 42, -7 or 0x2A, with spaces or line breaks between them"
    return StopReason(Status.FAULT, f"the input {quote(token)} {problem}", hint)


def _parse_chunk(text: str) -> array[int]:
    """Return the input buffer for `text`: an element for each token, and a final `INPUT_SENTINEL`."""
    # `int` alone would also accept `1_000`, non-ASCII digits, and any number of leading zeros.
    is_plain_decimal = text.isascii() and not text.encode().translate(None, _PLAIN_DECIMAL_BYTES)
    if is_plain_decimal and len(text) > _MIN_CHARACTERS_FOR_JSON:
        # The JSON parser creates no string for a token, so it is twice as fast. It rejects repeated spaces.
        with suppress(ValueError, OverflowError):
            comma_separated = text.strip().replace("\n", ",").replace(" ", ",")
            return array("q", json.loads(f"[{comma_separated},{INPUT_SENTINEL}]"))
    tokens = text.split()
    if is_plain_decimal and max(map(len, tokens), default=0) <= limits.MAX_NUMBER_CHARACTERS:
        with suppress(ValueError, OverflowError):
            return array("q", [*map(int, tokens), INPUT_SENTINEL])
    numbers = [*map(parse_integer, tokens), None]
    return array(
        "q", [INPUT_SENTINEL if number is None or number.bit_length() > 63 else number for number in numbers]
    )
