"""Emits `Read` actions, which consume one of the two input buffers. The rare cases deoptimize.

The byte buffer ends with a zero byte, and holds the byte before the cursor. `runtime.byte_input` defines what
each of its formats consumes.
"""

from collections.abc import Callable

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import I32, I64, FunctionBody, Local, Op, i32_const, i64_const
from tickwork.backends.wasm.layout import ContextField
from tickwork.ir.nodes import Read
from tickwork.ir.operations import WORD, WORD_MASK, WORD_MIN
from tickwork.ir.stream_formats import ReadFormat
from tickwork.runtime.input_buffer import INPUT_SENTINEL

_MAX_WORD_DIGITS = 10


class InputEmitter:
    """Emits the reads of the function `body`. `accessor` locates the buffers."""

    def __init__(self, body: FunctionBody, accessor: ContextAccessor) -> None:
        self._body = body
        self._accessor = accessor
        self._position = body.add_local(I32)
        # The position of a token's first digit, and then the position after its last.
        self._token_position = body.add_local(I32)
        self._byte = body.add_local(I32)
        self._flag = body.add_local(I32)
        self._number = body.add_local(I64)

    def emit_read(self, action: Read, result: Local, deoptimize: Callable[[], None]) -> None:
        """Emit `action`, which sets the local `result`."""
        if action.format is ReadFormat.NUMBER:
            self._emit_number(result, action.result.type is WORD, deoptimize)
            return
        self._body.emit_code(self._accessor.load_field(ContextField.INPUT_BYTE_POSITION), self._position.set)
        if action.format is ReadFormat.DECIMAL:
            self._emit_decimal(result, deoptimize)
        else:
            self._emit_character(result, action.format is ReadFormat.CHARACTER, deoptimize)
        self._body.emit_code(self._accessor.store_field(ContextField.INPUT_BYTE_POSITION, self._position.get))

    def _emit_exit_if(self, condition: bytes, deoptimize: Callable[[], None]) -> None:
        """Emit a cold branch that calls `deoptimize` if the code `condition` is true."""
        with self._body.emit_if(condition, is_cold=True):
            deoptimize()

    def _emit_number(self, result: Local, is_word: bool, deoptimize: Callable[[], None]) -> None:
        """Read the buffer of numbers into `result`, unless it is empty or the number is too large."""
        accessor = self._accessor
        number = self._number
        position = accessor.load_field(ContextField.INPUT_POSITION)
        next_number = (
            position + i32_const(3) + Op.I32_SHL + accessor.encode_access(Op.I64_LOAD, layout.INPUTS)
        )
        if is_word:
            # One unsigned comparison accepts signed and unsigned words, and rejects `INPUT_SENTINEL`.
            is_unusable = i64_const(WORD_MIN) + Op.I64_SUB + i64_const(WORD_MASK - WORD_MIN) + Op.I64_GT_U
            value = number.get + Op.I32_WRAP_I64
        else:
            is_unusable = i64_const(INPUT_SENTINEL) + Op.I64_EQ
            value = number.get
        self._emit_exit_if(next_number + number.tee + is_unusable, deoptimize)
        self._body.emit_code(
            accessor.store_field(ContextField.INPUT_POSITION, position + i32_const(1) + Op.I32_ADD)
        )
        self._body.emit_code(value, result.set)

    def _load_byte(self, offset: int = 0) -> bytes:
        """Return the code that loads the byte at `offset` from the cursor."""
        return self._position.get + self._accessor.encode_access(Op.I32_LOAD8_U, layout.INPUT_BYTES + offset)

    def _test_byte(self, first: str, last: str | None = None) -> bytes:
        """Return the code that tests whether `_byte` is the character `first`, or from `first` to `last`."""
        if last is None:
            return self._byte.get + i32_const(ord(first)) + Op.I32_EQ
        return (
            self._byte.get
            + i32_const(ord(first))
            + Op.I32_SUB
            + i32_const(ord(last) - ord(first) + 1)
            + Op.I32_LT_U
        )

    def _emit_advance(self, byte_count: bytes) -> None:
        """Move the cursor by the value of the code `byte_count`."""
        self._body.emit_code(self._position.get, byte_count, Op.I32_ADD, self._position.set)

    def _emit_scan(self, condition: bytes, consume_byte: bytes = b"") -> None:
        """Run the code `consume_byte` and advance, while `condition` holds for the `_byte` at the cursor."""
        body = self._body
        label = object()
        body.begin_block(label, Op.LOOP)
        with body.emit_if(self._load_byte(), self._byte.set, condition):
            body.emit_code(consume_byte)
            self._emit_advance(i32_const(1))
            body.emit_branch(label)
        body.end_block(label)

    def _emit_decimal(self, result: Local, deoptimize: Callable[[], None]) -> None:
        """Parse a word into `result`, and advance past it."""
        body = self._body
        position = self._position
        token_position = self._token_position
        number = self._number
        is_negative = self._flag
        self._emit_scan(self._test_byte(" ") + self._test_byte("\t", "\r") + Op.I32_OR)
        self._emit_advance(self._test_byte("-") + is_negative.tee)
        body.emit_code(position.get, token_position.set, i64_const(0), number.set)
        digit = self._byte.get + i32_const(ord("0")) + Op.I32_SUB + Op.I64_EXTEND_I32_U
        self._emit_scan(
            self._test_byte("0", "9"),
            number.get + i64_const(10) + Op.I64_MUL + digit + Op.I64_ADD + number.set,
        )
        last_digit_index = position.get + token_position.get + Op.I32_SUB + i32_const(1) + Op.I32_SUB
        self._emit_exit_if(last_digit_index + i32_const(_MAX_WORD_DIGITS) + Op.I32_GE_U, deoptimize)
        body.emit_code(
            i64_const(0), number.get, Op.I64_SUB, number.get, is_negative.get, Op.SELECT, number.set
        )
        self._emit_exit_if(
            number.get + number.get + Op.I32_WRAP_I64 + Op.I64_EXTEND_I32_S + Op.I64_NE, deoptimize
        )

        body.emit_code(position.get, token_position.set)
        self._emit_scan(self._test_byte(" ") + self._test_byte("\t") + Op.I32_OR)
        is_line_end = self._flag
        is_token_unfinished = (
            position.get
            + token_position.get
            + Op.I32_EQ
            + self._test_byte("\n")
            + is_line_end.tee
            + Op.I32_EQZ
            + Op.I32_AND
        )
        self._emit_exit_if(is_token_unfinished + self._test_byte("\0") + Op.I32_OR, deoptimize)
        body.emit_code(
            position.get,
            i32_const(1),
            Op.I32_ADD,
            token_position.get,
            is_line_end.get,
            Op.SELECT,
            position.set,
        )
        body.emit_code(number.get, Op.I32_WRAP_I64, result.set)

    def _emit_character(self, result: Local, skips_line_end: bool, deoptimize: Callable[[], None]) -> None:
        """Read a byte into `result`. With `skips_line_end`, also consume a line that it is alone on."""
        body = self._body
        body.emit_code(self._load_byte(), self._byte.set)
        self._emit_exit_if(self._test_byte("\0") + self._test_byte("\xc2", "\xc3") + Op.I32_OR, deoptimize)
        body.emit_code(self._byte.get, result.set)
        if skips_line_end:
            starts_line = self._load_byte(-1) + i32_const(ord("\n")) + Op.I32_EQ
            with body.emit_if(starts_line, self._test_byte("\n"), Op.I32_EQZ, Op.I32_AND):
                self._emit_exit_if(self._load_byte(1) + self._byte.tee + Op.I32_EQZ, deoptimize)
                self._emit_advance(self._test_byte("\n"))
        self._emit_advance(i32_const(1))
