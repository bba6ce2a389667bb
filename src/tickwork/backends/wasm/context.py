"""Encodes accesses to the VM context and the other parts of the `layout`, relative to its base address."""

from typing import NamedTuple

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.encoding import Op, encode_access, i32_const
from tickwork.backends.wasm.layout import ContextField
from tickwork.ir.nodes import Array

# The dynamic address of an access whose whole address is its static offset.
_ZERO_ADDRESS = i32_const(0)


class ContextAccessor(NamedTuple):
    """The location of the layout in linear memory. Its methods return code fragments."""

    # The linear address at which the layout starts.
    base_address: int
    # Whether arrays are outside the layout, and may move between calls. Each access then adds a base address.
    has_relocatable_arrays: bool
    # Whether the runtime guarantees that the instruction `relaxed_madd` rounds only once.
    has_fused_multiply_add: bool = False

    def encode_access(self, opcode: bytes, offset: int) -> bytes:
        """Return the load or store `opcode`, relative to the byte `offset` in the layout."""
        return encode_access(opcode, self.base_address + offset)

    def load_field(self, field: int, opcode: bytes = Op.I32_LOAD) -> bytes:
        """Return code that loads the field with the index `field`, by default only its lower half."""
        return _ZERO_ADDRESS + encode_access(opcode, self.base_address + 8 * field)

    def store_field(self, field: int, value: bytes, opcode: bytes = Op.I32_STORE) -> bytes:
        """Return code that stores `value` in the field with the index `field`, or in its lower half."""
        return _ZERO_ADDRESS + value + encode_access(opcode, self.base_address + 8 * field)

    def load_array_length(self, array: Array) -> bytes:
        """Return code that loads the allocated length of `array`."""
        return self.load_field(ContextField.VARIABLES + array.slot)

    def locate_element(self, array: Array, index: bytes) -> tuple[bytes, int]:
        """Return the address of the element of `array` at `index`, as code and a static offset."""
        byte_offset = index + i32_const(3) + Op.I32_SHL
        if not self.has_relocatable_arrays:
            return byte_offset, self.base_address + layout.SIZE + 8 * array.start
        # The upper half of the array's 8-byte field holds its address.
        array_address = _ZERO_ADDRESS + self.encode_access(
            Op.I32_LOAD, 8 * (ContextField.VARIABLES + array.slot) + 4
        )
        return byte_offset + array_address + Op.I32_ADD, 0
