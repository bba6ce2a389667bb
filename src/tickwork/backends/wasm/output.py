"""Emits `Print` actions, which append bytes to the output buffer.

Integers and text are formatted inline, because even a cold call forces a loop's variables out of registers.
A float or a long text is deferred: it adds a record, from which Python inserts its bytes after the exit.
"""

from collections.abc import Callable
from typing import NamedTuple

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import (
    I32,
    I64,
    FunctionBody,
    Local,
    Op,
    i32_const,
    i64_const,
)
from tickwork.backends.wasm.layout import ContextField
from tickwork.ir.nodes import Expression, Print
from tickwork.ir.operations import INT, to_word
from tickwork.ir.stream_formats import MAX_FORMATTED_BYTES, PrintFormat

_MAX_INLINE_TEXT_BYTES = 128
_INLINE_FORMATS = {
    PrintFormat.DECIMAL,
    PrintFormat.UNSIGNED,
    PrintFormat.HEXADECIMAL,
    PrintFormat.BINARY,
    PrintFormat.BYTE,
}

# Emits a copy from guest memory. Its parameters are those of `emit_copy_from_guest`.
type EmitCopy = Callable[[bytes, Local, bool, Local, Local, Callable[[], None]], None]


class PrintTemplate(NamedTuple):
    """What a deferred record prints: its value in `format`, or else the constant `text`."""

    format: PrintFormat | None
    text: bytes


class OutputEmitter:
    """Emits the prints of the function `body`. A print deoptimizes unless its longest result fits."""

    def __init__(
        self,
        body: FunctionBody,
        accessor: ContextAccessor,
        template_indices: dict[PrintTemplate, int],
        encode_expression: Callable[[Expression], bytes],
    ) -> None:
        """Add the templates of deferred records to `template_indices`. `accessor` locates the buffer."""
        self._body = body
        self._accessor = accessor
        self._template_indices = template_indices
        self._encode_expression = encode_expression
        # The offset in the buffer at which the next byte is written.
        self._length = body.add_local(I32)
        self._index = body.add_local(I32)
        self._word = body.add_local(I32)
        self._count = body.add_local(I32)
        self._number = body.add_local(I64)
        self._quotient = body.add_local(I64)

    def emit_print(self, action: Print, deoptimize: Callable[[], None]) -> None:
        """Emit `action`, whose format must not be `MEMORY`."""
        text = action.text.encode(errors="replace")
        max_bytes = MAX_FORMATTED_BYTES + len(text)
        self._emit_capacity_check(max_bytes, deoptimize)
        if action.value and action.format in _INLINE_FORMATS:
            self._emit_value(action.value, action.format)
        elif action.value:
            self._emit_record(PrintTemplate(action.format, b""), action.value)
        self._finish_print(text)

    def emit_memory_print(self, action: Print, emit_copy: EmitCopy, deoptimize: Callable[[], None]) -> None:
        """Emit `action`, whose format is `MEMORY`, with `emit_copy`."""
        assert action.value
        body = self._body
        text = action.text.encode(errors="replace")
        max_count = self._word
        destination = self._index
        self._emit_capacity_check(MAX_FORMATTED_BYTES + len(text), deoptimize)
        free_bytes = (
            self._accessor.load_field(ContextField.OUTPUT_CAPACITY)
            + self._length.get
            + Op.I32_SUB
            + i32_const(MAX_FORMATTED_BYTES + len(text))
            + Op.I32_SUB
        )
        if action.byte_count:
            byte_count = self._encode_expression(action.byte_count)
            with body.emit_if(byte_count, max_count.tee, free_bytes, Op.I32_GT_U, is_cold=True):
                deoptimize()
        else:
            body.emit_code(free_bytes, max_count.set)
        buffer_address = to_word(self._accessor.base_address + layout.OUTPUT_BYTES)
        body.emit_code(self._length.get, i32_const(buffer_address), Op.I32_ADD, destination.set)
        address = self._encode_expression(action.value)
        emit_copy(address, max_count, not action.byte_count, destination, self._count, deoptimize)
        if not action.byte_count:
            with body.emit_if(self._count.get, max_count.get, Op.I32_EQ, is_cold=True):
                deoptimize()
        self._emit_advance(self._count.get)
        self._finish_print(text)

    def _emit_capacity_check(self, max_bytes: int, deoptimize: Callable[[], None]) -> None:
        """Load the buffer's length, and call `deoptimize` unless `max_bytes` more fit."""
        end = (
            self._accessor.load_field(ContextField.OUTPUT_LENGTH)
            + self._length.tee
            + i32_const(max_bytes)
            + Op.I32_ADD
        )
        capacity = self._accessor.load_field(ContextField.OUTPUT_CAPACITY)
        with self._body.emit_if(end, capacity, Op.I32_GT_S, is_cold=True):
            deoptimize()

    def _finish_print(self, text: bytes) -> None:
        """Append `text`, and store the buffer's new length."""
        if len(text) > _MAX_INLINE_TEXT_BYTES:
            self._emit_record(PrintTemplate(None, text), None)
        else:
            self._emit_text(text)
        self._body.emit_code(self._accessor.store_field(ContextField.OUTPUT_LENGTH, self._length.get))

    def _emit_advance(self, byte_count: bytes) -> None:
        """Add the value of the code `byte_count` to the buffer's length."""
        self._body.emit_code(self._length.get, byte_count, Op.I32_ADD, self._length.set)

    def _emit_byte(self, offset: bytes, value: bytes) -> None:
        """Store the low byte of the code `value` at the code `offset` in the buffer."""
        self._body.emit_code(offset, value, self._accessor.encode_access(Op.I32_STORE8, layout.OUTPUT_BYTES))

    def _emit_text(self, text: bytes) -> None:
        """Append `text` in pieces of 8 bytes. The last piece may overrun it."""
        for offset in range(0, len(text), 8):
            piece = int.from_bytes(text[offset : offset + 8].ljust(8, b"\0"), "little", signed=True)
            store = self._accessor.encode_access(Op.I64_STORE, layout.OUTPUT_BYTES + offset)
            self._body.emit_code(self._length.get, i64_const(piece), store)
        if text:
            self._emit_advance(i32_const(len(text)))

    def _encode_as_i64(self, value: Expression, extension: bytes = Op.I64_EXTEND_I32_S) -> bytes:
        """Return the code for `value`, with the opcode `extension` applied to a word."""
        return self._encode_expression(value) + (b"" if value.type is INT else extension)

    def _emit_value(self, value: Expression, format: PrintFormat) -> None:
        """Append `value` in `format`, which is one of `_INLINE_FORMATS`."""
        body = self._body
        number = self._number
        if format is PrintFormat.BYTE:
            self._emit_byte(self._length.get, self._encode_expression(value))
            self._emit_advance(i32_const(1))
        elif format is PrintFormat.HEXADECIMAL:
            self._emit_text(b"0x")
            self._emit_bit_groups(value, bits_per_digit=4)
        elif format is PrintFormat.BINARY:
            self._emit_bit_groups(value, bits_per_digit=1)
        elif format is PrintFormat.UNSIGNED:
            body.emit_code(self._encode_as_i64(value, Op.I64_EXTEND_I32_U), number.set)
            self._emit_decimal_digits()
        else:
            is_negative = self._word
            body.emit_code(self._encode_as_i64(value), number.tee, i64_const(0), Op.I64_LT_S, is_negative.set)
            self._emit_byte(self._length.get, i32_const(ord("-")))
            self._emit_advance(is_negative.get)
            body.emit_code(
                i64_const(0), number.get, Op.I64_SUB, number.get, is_negative.get, Op.SELECT, number.set
            )
            self._emit_decimal_digits()

    def _emit_decimal_digits(self) -> None:
        """Append the digits of the unsigned `_number`, which is at most 2^63."""
        body = self._body
        number = self._number
        index = self._index
        # The first loop counts the digits, so that the second can store them from the last to the first.
        power = self._quotient
        label = object()
        body.emit_code(i64_const(1), power.set)
        body.begin_block(label, Op.LOOP)
        self._emit_advance(i32_const(1))
        body.emit_code(number.get, power.get, i64_const(10), Op.I64_MUL, power.tee, Op.I64_GE_U)
        body.emit_branch(label, Op.BR_IF)
        body.end_block(label)

        quotient = self._quotient
        body.emit_code(self._length.get, index.set)
        body.begin_block(label, Op.LOOP)
        body.emit_code(number.get, i64_const(10), Op.I64_DIV_U, quotient.set)
        digit = number.get + quotient.get + i64_const(10) + Op.I64_MUL + Op.I64_SUB + Op.I32_WRAP_I64
        self._emit_byte(
            index.get + i32_const(1) + Op.I32_SUB + index.tee, digit + i32_const(ord("0")) + Op.I32_ADD
        )
        body.emit_code(quotient.get, number.tee, i64_const(0), Op.I64_NE)
        body.emit_branch(label, Op.BR_IF)
        body.end_block(label)

    def _emit_bit_groups(self, value: Expression, bits_per_digit: int) -> None:
        """Append all digits of the word `value`, of which each stands for `bits_per_digit` bits."""
        body = self._body
        word = self._word
        digit = self._index
        label = object()
        body.emit_code(
            self._encode_expression(value), word.set, i32_const(32 // bits_per_digit), self._count.set
        )
        body.begin_block(label, Op.LOOP)
        body.emit_code(word.get, i32_const(bits_per_digit), Op.I32_ROTL, word.tee)
        body.emit_code(i32_const(2**bits_per_digit - 1), Op.I32_AND, digit.set)
        is_decimal_digit = digit.get + i32_const(10) + Op.I32_LT_U
        first_character = i32_const(ord("0")) + i32_const(ord("a") - 10) + is_decimal_digit + Op.SELECT
        self._emit_byte(self._length.get, first_character + digit.get + Op.I32_ADD)
        self._emit_advance(i32_const(1))
        body.emit_code(self._count.get, i32_const(1), Op.I32_SUB, self._count.tee)
        body.emit_branch(label, Op.BR_IF)
        body.end_block(label)

    def _emit_record(self, template: PrintTemplate, value: Expression | None) -> None:
        """Add a record for `template` and `value`, and reserve their longest result in the capacity."""
        body = self._body
        accessor = self._accessor
        offset = self._index
        template_index = self._template_indices.setdefault(template, len(self._template_indices))
        body.emit_code(accessor.load_field(ContextField.OUTPUT_RECORD_COUNT), self._count.tee)
        body.emit_code(i32_const(layout.OUTPUT_RECORD_BYTES), Op.I32_MUL, offset.set)
        fields = (
            self._length.get + Op.I64_EXTEND_I32_U,
            i64_const(template_index),
            self._encode_as_i64(value) if value else i64_const(0),
        )
        for index, field in enumerate(fields):
            body.emit_code(
                offset.get, field, accessor.encode_access(Op.I64_STORE, layout.OUTPUT_RECORDS + 8 * index)
            )
        body.emit_code(
            accessor.store_field(
                ContextField.OUTPUT_RECORD_COUNT, self._count.get + i32_const(1) + Op.I32_ADD
            )
        )
        reserved_bytes = len(template.text) if template.format is None else MAX_FORMATTED_BYTES
        capacity = accessor.load_field(ContextField.OUTPUT_CAPACITY) + i32_const(reserved_bytes) + Op.I32_SUB
        body.emit_code(accessor.store_field(ContextField.OUTPUT_CAPACITY, capacity))
