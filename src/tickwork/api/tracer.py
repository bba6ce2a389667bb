"""Describes each executed instruction for a trace: its source location, and the values that it wrote."""

__lazy_modules__ = ["tickwork.ir.printer"]

from typing import NamedTuple

from tickwork.api.result import map_large_integers
from tickwork.ir.nodes import Store
from tickwork.ir.operations import WORD_MASK
from tickwork.ir.printer import format_value
from tickwork.isa.assembly import Assembly
from tickwork.runtime.state import State
from tickwork.support.integers import to_printable_integer

_WORD_BYTES = 4
_NARROW_TYPE_NAMES = {1: "byte", 2: "half"}


class TracedStep(NamedTuple):
    """One executed instruction.

    - `step` is the step count after it, and `address` is its index in the program.
    - `line` is its source line, and `text` is its disassembly.
    - `writes` has the new value of each register and memory word that it wrote.
    - `file` is the name of the included file that contains it, or None for the main file.
    - `pc` is its byte address, or None on a machine whose code has no byte addresses.
    - `symbol` is its offset from the nearest symbol if it has no source, in which case `line` is 0.
    """

    step: int
    address: int
    line: int
    text: str
    writes: dict[str, object]
    file: str | None = None
    pc: int | None = None
    symbol: str | None = None

    def __str__(self) -> str:
        writes = ", ".join([f"{name} = {format_value(value)}" for name, value in self.writes.items()])
        location = f"line {self.line:<4}" if self.file is None else f"{self.file}:{self.line:<4}"
        if not self.line:
            location = f"{self.symbol or '':<24}"
        if self.pc is not None:
            location = f"{self.pc:#010x}  {location}"
        return f"{self.step:>7}  {location} {self.text:<28} {writes}".rstrip()


class Tracer:
    """Creates a `TracedStep` for each instruction of `assembly` that is executed on `state`."""

    def __init__(self, assembly: Assembly, state: State) -> None:
        self._assembly = assembly
        self._state = state
        # The results of `_create_template`, by address.
        self._templates: dict[int, tuple[TracedStep, int]] = {}

    def describe_step(self, address: int) -> TracedStep | None:
        """Describe the step at `address`, which has just been executed. Return None for a hidden step."""
        state = self._state
        writes = self._assembly.debug_info.read_writes(address, state.values, state.address)
        if writes is None:
            return None
        if address not in self._templates:
            self._templates[address] = self._create_template(address)
        template, store_width = self._templates[address]
        # A store of 8 bytes is shown as two words, and one of 1 or 2 bytes as an unsigned number.
        for offset in range(0, store_width, _WORD_BYTES):
            store_address = (state.last_memory_address + offset) & WORD_MASK
            word = state.memory.peek_word(store_address)
            name = f"[{self._assembly.debug_info.format_memory_address(store_address)}]"
            if store_width in _NARROW_TYPE_NAMES:
                writes[f"{_NARROW_TYPE_NAMES[store_width]} {name}"] = word % 256**store_width
            else:
                writes[name] = word
        printable_writes = map_large_integers(to_printable_integer, writes)
        return template._replace(step=state.steps, writes=printable_writes)

    def _create_template(self, address: int) -> tuple[TracedStep, int]:
        """Return the constant fields for the step at `address`, and the bytes that it stores, if any."""
        assembly = self._assembly
        index = assembly.get_instruction_index(address)
        span, _ = assembly.get_source_location(index)
        text = assembly.disassembler.format_instruction(index)
        file = None if span.source is assembly.source else span.source.name
        store_width = sum(
            action.width for action in assembly.get_step(address).actions if isinstance(action, Store)
        )
        pc = assembly.debug_info.get_pc(address)
        if pc is not None and span.source.is_generated:
            return TracedStep(
                0, index, 0, text, {}, None, pc, assembly.debug_info.find_symbol(pc)
            ), store_width
        return TracedStep(0, index, span.line, text, {}, file, pc), store_width
