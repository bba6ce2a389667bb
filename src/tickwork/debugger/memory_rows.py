"""Implements `x`: reads memory or instructions in a format, as rows of text."""

from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

from tickwork.debugger.data_types import STRING_TYPE, GuestFloat, to_signed
from tickwork.debugger.formats import MemoryFormat, ValueFormatter
from tickwork.debugger.inspector import Inspector
from tickwork.debugger.replay import ReplayEngine
from tickwork.debugger.typed_locations import MemoryRange
from tickwork.errors import UsageError
from tickwork.ir.nodes import Const
from tickwork.ir.operations import WORD, WORD_MASK, to_word
from tickwork.isa.values import Value

# The number of units in a row, by their width.
_ROW_LENGTHS = {1: 8, 2: 8, 4: 4, 8: 2}


class MemoryRow(NamedTuple):
    """The formatted `values` from `address`. `label` is that address as text, with its symbol."""

    address: int
    label: str
    values: list[str]
    # Whether the row is the instruction that executes next.
    is_current: bool = False


class MemoryExaminer:
    """Reads the memory of `engine` through `inspector`, without side effects. `formatter` formats it."""

    def __init__(self, engine: ReplayEngine, inspector: Inspector, formatter: ValueFormatter) -> None:
        self._engine = engine
        self._inspector = inspector
        self._formatter = formatter
        self._format_address = engine.assembly.debug_info.format_memory_address

    def list_rows(self, address: int, memory_format: MemoryFormat) -> list[MemoryRow]:
        """Return the units from `address` that `memory_format` selects. They end where memory does."""
        if memory_format.base == "instruction":
            return list(self._iterate_instructions(address, memory_format.unit_count))
        if not self._engine.capabilities.has_memory:
            raise UsageError("this machine has no memory")
        is_word_format = memory_format.width == 4 or memory_format.base == "character"
        if self._engine.executable is None and (not is_word_format or memory_format.base == "string"):
            raise UsageError("this machine's memory has words, not bytes")
        if memory_format.base == "float" and memory_format.width < 4:
            raise UsageError("a floating-point number has the size `w` or `g`")
        if memory_format.base == "string":
            if memory_format.unit_count < 0:
                raise UsageError("the count of strings must not be negative")
            return list(self._iterate_strings(address, memory_format.unit_count))
        return list(self._iterate_units(address, memory_format))

    def _iterate_instructions(self, pc: int, instruction_count: int) -> Iterator[MemoryRow]:
        assembly, executable = self._engine.assembly, self._engine.executable
        first_index = self._inspector.find_instruction(pc)
        if first_index is None:
            raise UsageError(f"there is no instruction at {self._format_address(pc)}")
        start, stop = sorted((first_index, first_index + instruction_count))
        step = self._engine.next_step
        current_index = step and assembly.get_instruction_index(step.address)
        for index in range(max(0, start), min(stop, len(assembly.instructions))):
            address = executable.text.get_pc(index) if executable else index
            label = self._format_address(address) if executable else str(index)
            yield MemoryRow(
                address, label, [assembly.disassembler.format_instruction(index)], index == current_index
            )

    def _iterate_strings(self, address: int, string_count: int) -> Iterator[MemoryRow]:
        executable = self._engine.executable
        assert executable
        self._check_mapping(address, 1)
        for _ in range(string_count):
            if not self._is_mapped(address, 1):
                return
            start = MemoryRange(executable, Value(Const(to_word(address), WORD)), STRING_TYPE)
            string = self._inspector.measure_string(start)
            text = self._formatter.format_value(
                self._inspector.observe_location(string).value, "decimal", brief=False
            )
            yield MemoryRow(address, self._format_address(address), [text])
            address = string.addresses.stop & WORD_MASK

    def _iterate_units(self, address: int, memory_format: MemoryFormat) -> Iterator[MemoryRow]:
        unit_count, base, width = memory_format
        stride = width if self._engine.executable else 1
        first_address = address + stride * min(0, unit_count)
        addresses = [(first_address + stride * index) & WORD_MASK for index in range(abs(unit_count))]
        if addresses:
            self._check_mapping(addresses[0], width)
        mapped_addresses = [address for address in addresses if self._is_mapped(address, width)]
        row_length = 2 if base in ("address", "binary") and width >= 4 else _ROW_LENGTHS[width]
        for row in batched(mapped_addresses, row_length, strict=False):
            values = [self._format_unit(address, base, width) for address in row]
            yield MemoryRow(row[0], self._format_address(row[0]), values)

    def _format_unit(self, address: int, base: str, width: int) -> str:
        """Return the `width` bytes at `address` in `base`. Hexadecimal and binary show every digit."""
        memory = self._inspector.memory
        if self._engine.executable:
            bits = int.from_bytes(memory.read_bytes(address, width), "little")
        else:
            width = 4
            bits = memory[address] & WORD_MASK
        if base == "hex":
            return f"0x{bits:0{2 * width}x}"
        if base == "binary":
            return f"{bits:0{8 * width}b}"
        if base == "float":
            return GuestFloat.from_bits(bits, width).format_decimal()
        value = to_signed(bits, width) if base in ("decimal", "character") else bits
        return self._formatter.format_value(value, base, brief=False)

    def _is_mapped(self, address: int, width: int) -> bool:
        return self._engine.executable is None or self._inspector.is_mapped(address, width)

    def _check_mapping(self, address: int, width: int) -> None:
        if not self._is_mapped(address, width):
            raise UsageError(f"there is no memory at {self._format_address(address)}")
