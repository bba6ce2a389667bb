"""Transfers the input and the output of a run to and from the buffers of native code, in bulk."""

__lazy_modules__ = ["tickwork.runtime.number_formats"]

import operator
from collections.abc import Callable, Sequence
from itertools import chain

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.output import PrintTemplate
from tickwork.runtime.number_formats import FORMATTERS
from tickwork.runtime.state import State


class NativeStreams:
    """The stream buffers of the run with `state`, in the bytes `layout_view` of one WebAssembly runtime."""

    def __init__(self, state: State, layout_view: memoryview) -> None:
        self._state = state
        self._bytes = layout_view
        self._context = layout_view.cast("q")
        self._copied_numbers: object = None
        self._copied_data: object = None
        # The index in the data of the byte input at which the copy starts.
        self._copy_start = 0

    def write_context(self) -> None:
        """Copy any new input to its buffer, and empty the output buffer."""
        state = self._state
        context = self._context
        if self._copied_numbers is not state.input.numbers:
            self._copied_numbers = numbers = state.input.numbers
            # `layout` has byte offsets, and `context` has 8-byte elements.
            context[layout.INPUTS // 8 : layout.INPUTS // 8 + len(numbers)] = memoryview(numbers)
        context[ContextField.INPUT_POSITION] = state.input.position

        data = state.byte_input.data
        position = state.byte_input.position
        if self._copied_data is not data or not 0 < position - self._copy_start < layout.MAX_INPUT_BYTES // 2:
            self._copied_data = data
            self._copy_start = position - 1
            copy = data[self._copy_start : self._copy_start + layout.MAX_INPUT_BYTES - 1] + b"\0"
            self._bytes[layout.INPUT_BYTES : layout.INPUT_BYTES + len(copy)] = copy
        context[ContextField.INPUT_BYTE_POSITION] = position - self._copy_start

        context[ContextField.OUTPUT_LENGTH] = 0
        context[ContextField.OUTPUT_RECORD_COUNT] = 0
        # No byte gives more than one character, so the content of the buffer never exceeds the output limit.
        context[ContextField.OUTPUT_CAPACITY] = min(
            state.output.remaining_characters, layout.MAX_OUTPUT_BYTES
        )

    def read_context(self, templates: Sequence[PrintTemplate]) -> None:
        """Advance the input, and write the output. Its records refer to `templates` by index."""
        state = self._state
        context = self._context
        state.input.position = context[ContextField.INPUT_POSITION]
        state.byte_input.position = self._copy_start + context[ContextField.INPUT_BYTE_POSITION]
        data = self._bytes[layout.OUTPUT_BYTES :][: context[ContextField.OUTPUT_LENGTH]].tobytes()
        if record_count := context[ContextField.OUTPUT_RECORD_COUNT]:
            records = context[layout.OUTPUT_RECORDS // 8 :][: record_count * layout.OUTPUT_RECORD_BYTES // 8]
            data = _insert_records(data, records.tolist(), templates)
        if data:
            state.output.write_bytes(data)


def _create_formatter(template: PrintTemplate) -> Callable[[int], bytes]:
    """Return the function that converts the value of a record with `template` to its bytes."""
    return FORMATTERS[template.format] if template.format else lambda _: template.text


def _insert_records(data: bytes, records: list[int], templates: Sequence[PrintTemplate]) -> bytes:
    """Return `data` with the bytes of `records`, each of which is an offset, a template and a value."""
    offsets = records[0::3]
    formatters = list(map(_create_formatter, templates))
    insertions = map(operator.call, map(formatters.__getitem__, records[1::3]), records[2::3], strict=True)
    pieces = map(data.__getitem__, map(slice, [0, *offsets[:-1]], offsets, strict=True))
    return b"".join(chain.from_iterable(zip(pieces, insertions, strict=True))) + data[offsets[-1] :]
