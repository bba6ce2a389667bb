"""Answers the debugger's questions about a byte-addressed program, without lifting all of its text."""

import re
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import or_

from tickwork.ir.address_space import Growth
from tickwork.ir.nodes import Const, Var
from tickwork.ir.operations import WORD, WORD_MASK, to_word
from tickwork.isa.values import Value
from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.steps import StepOrigin
from tickwork.risc.text import INSTRUCTION_BYTES

_MAX_ACCESS_BYTES = 8
_EXPRESSION_NAME = re.compile(r"[^\W\d][\w.]*")


class ExecutableInfo:
    """The symbols, statements and memory map of `assembly`. A parameter `index` is that of an instruction."""

    def __init__(self, assembly: RiscAssembly) -> None:
        assert assembly.address_space
        self.assembly = assembly
        self.address_space = assembly.address_space
        self.abi = assembly.abi
        self.image = assembly.image
        self.text = assembly.text
        # The address of eight bytes that are always mapped.
        self.safe_address = (assembly.layout.stack_pointer & -_MAX_ACCESS_BYTES) - _MAX_ACCESS_BYTES

    # Names

    def find_register(self, name: str) -> Var | None:
        """Return the register `name`. With the prefix `$`, a number selects a general register."""
        abi = self.abi
        general_registers = next(iter(abi.groups.values()))
        numbered = {f"${number}": register for number, register in enumerate(general_registers[:32])}
        return abi.find_register(name) or numbered.get(name) or abi.find_register(name.removeprefix("$"))

    def format_address_expression(self, address: int) -> str:
        """Return an expression for the unsigned `address`, which uses a data symbol if one contains it."""
        symbol = self.assembly.program.symbols.find_nearest(address)
        if (
            symbol is None
            or address >= symbol.address + max(symbol.size, 1)
            or self.image.find_symbol(symbol.name) is not symbol
            or not _EXPRESSION_NAME.fullmatch(symbol.name)
            or self.find_register(symbol.name)
        ):
            return f"{address:#x}"
        return symbol.name if address == symbol.address else f"{symbol.name} + {address - symbol.address}"

    def list_data_symbols(self) -> list[str]:
        """Return the names of the symbols outside the text."""
        return [symbol.name for symbol in self.image.symbols if self.text.find_index(symbol.address) is None]

    @cached_property
    def mnemonic_suffixes(self) -> frozenset[str]:
        """The parts after a dot in the source's mnemonics, such as `s` and `d` in `cvt.s.d`."""
        mnemonics = {statement.mnemonic for statement in self.image.statements}
        return frozenset(suffix for mnemonic in mnemonics for suffix in mnemonic.split(".")[1:])

    # Code

    def list_step_addresses(self, index: int) -> list[int]:
        """Return the steps that execute the instruction `index`, including its copy in a delay slot."""
        steps = self.assembly.steps
        forms = (False, True) if steps.has_delay_slots else (False,)
        return [steps.get_address(StepOrigin(index, is_in_delay_slot)) for is_in_delay_slot in forms]

    def get_call_index(self, address: int) -> int:
        """Return the call instruction for the step at `address`, which may be that of its delay slot."""
        origin = self.assembly.steps.find_origin(address)
        assert origin
        return origin.instruction_index - 1 if origin.is_in_delay_slot else origin.instruction_index

    def has_delay_slot(self, index: int) -> bool:
        """Return whether the instruction `index` is a branch or jump with a delay slot."""
        targets = self.assembly.get_step(self.text.get_step_address(index)).targets
        return bool(targets) and targets[0] >= self.text.step_count

    def iterate_statements(self) -> Iterator[range]:
        """Yield the instruction indices of each statement that has source text, in address order."""
        for statement in self.image.get_source_statements():
            if (index := self.text.find_index(statement.address)) is not None:
                yield range(index, index + statement.size // INSTRUCTION_BYTES)

    def find_function_start(self, index: int) -> int | None:
        """Return the instruction of the symbol before `index` in an executable, and None in a source."""
        if self.image.entry is None:
            return None
        symbol = self.assembly.program.symbols.find_nearest(self.text.get_pc(index))
        return self.text.find_index(symbol.address) if symbol else None

    def find_handler_start(self, index: int) -> int | None:
        """Return the first instruction of the kernel's text, if that contains the instruction `index`."""
        pc = self.text.get_pc(index)
        block = self.text.find_block(pc)
        is_in_kernel = self.image.entry is None and pc not in self.assembly.layout.text
        return block.first_index if block and is_in_kernel else None

    # Memory

    def emit_mapping_test(self, address: Value, width: int) -> Value:
        """Return whether a load of `width` bytes at `address` succeeds, and does not reach a device."""
        tests = []
        for region in self.address_space.regions:
            if region.is_device:
                continue
            end = Value(Const(to_word(region.initial_end), WORD))
            if region.growth is Growth.UP:
                end = Value(self.assembly.system_calls.variables.heap_limit)
            size = end - region.start
            offset = address - region.start
            tests.append(offset.is_less_unsigned(size) & (offset + (width - 1)).is_less_unsigned(size))
        return reduce(or_, tests)

    def is_in_segment(self, address: int) -> bool:
        """Return whether `address` is mapped, or can become mapped."""
        return self.address_space.find_segment(address & WORD_MASK) is not None
