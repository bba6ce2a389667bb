"""Calls a function on a machine that passes arguments in registers and memory.

Strings and lists are stored one after another, with a guard zone of arbitrary data around each. Another guard
zone stands for the caller's stack frame. A read past an argument then gives a wrong result, and a write is
detected.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from hashlib import shake_128
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.ir.nodes import Status, StopReason, Var
from tickwork.ir.operations import WORD, WORD_MASK, convert_user_word, to_word
from tickwork.isa.argument_memory import ArgumentMemory, pack_float
from tickwork.isa.assembly import Assembly
from tickwork.isa.functions import (
    RETURN_REASON,
    ActiveCall,
    Argument,
    Breach,
    Call,
    CallContext,
    CallingConvention,
    ValueType,
    create_missing_return,
)
from tickwork.syntax.diagnostics import quote

_GUARD_WORDS = 8
_STACK_ALIGNMENT = 16
_MAX_SEARCHED_STEPS = 2000
# The high word of a single in a 64-bit register.
_NAN_BOX = -1 << 32
_FLOAT_TYPES = ValueType.FLOAT, ValueType.DOUBLE


class CallTarget(NamedTuple):
    """What a machine says about calling the function `name` in `assembly`."""

    assembly: Assembly
    name: str
    convention: CallingConvention
    # The guest address at which the run halts with `RETURN_REASON`.
    return_pc: int
    # The first address for strings and lists.
    data_address: int
    # The codec of strings in byte-addressed memory.
    encoding: str = "utf-8"


class _GuardZone(NamedTuple):
    """The `cells` that must stay at `address`, and where that is in the words of a message."""

    address: int
    cells: Sequence[int]
    description: str


class RegisterCall(ActiveCall):
    """Stores the arguments of `call` for `target` in the run of `context`."""

    def __init__(self, target: CallTarget, call: Call, context: CallContext) -> None:
        self._target = target
        self._call = call
        self._values = context.state.values
        self._memory = ArgumentMemory(context.state.memory, target.encoding)
        self._convention = convention = target.convention._replace(**call.convention)  # type: ignore[arg-type]
        self._random_stream = shake_128(repr((context.seed % 2**64, list(call.args))).encode())
        self._guard_zones: list[_GuardZone] = []
        self._addresses: dict[int, int] = {}
        # The address after the strings and lists.
        self.data_end = target.data_address
        self.initialized_registers: list[Var] = []
        self._stack_pointer = self._find_register(convention.stack_pointer)
        is_float = call.result_type in _FLOAT_TYPES
        self.result_register = self._find_register(convention.float_result if is_float else convention.result)
        if target.assembly.address_space:
            self._scramble_registers(set(context.preset_names))
        self._store_arguments()
        self._set_register(convention.return_address, target.return_pc - convention.return_offset)
        self.record_entry()

    def record_entry(self) -> None:
        self._entry_values = list(self._values)

    def _find_register(self, name: str) -> Var:
        assembly = self._target.assembly
        canonical_name = assembly.loader.set_register(list(self._values), name, 0)
        return next(variable for variable in assembly.variables if variable.name == canonical_name)

    def _set_register(self, name: str, word: int) -> None:
        register = self._find_register(name)
        self._values[register.slot] = to_word(word)
        self.initialized_registers.append(register)

    def _draw_words(self, word_count: int) -> Sequence[int]:
        """Return `word_count` pseudorandom words, none of whose bytes is 0."""
        self._random_stream.update(b"\0")
        data = self._random_stream.digest(4 * word_count).replace(b"\0", b"\1")
        return struct.unpack(f"<{word_count}i", data)

    def _scramble_registers(self, preset_names: set[str]) -> None:
        """Give an arbitrary value to each uninitialized register, except `preset_names`."""
        registers = self._target.assembly.loader.uninitialized_registers
        for register, word in zip(registers, self._draw_words(len(registers)), strict=True):
            if register.name not in preset_names:
                self._values[register.slot] = word if register.type is WORD else _NAN_BOX | word & WORD_MASK

    def _store_arguments(self) -> None:
        """Store each argument in its register, in memory or on the stack."""
        convention = self._convention
        float_names = iter(convention.float_args)
        words = []
        for index, argument in enumerate(self._call.args):
            if isinstance(argument, float):
                self._store_float(next(float_names, None), argument)
            elif isinstance(argument, int):
                words.append(convert_user_word(argument, f"argument {index + 1}"))
            else:
                words.append(self._store_in_memory(index, argument))
        for name, word in zip(convention.args, words, strict=False):
            self._set_register(name, word)
        stack_words = words[len(convention.args) :]
        frame_size = convention.stack_offset + (len(stack_words) + _GUARD_WORDS) * self._memory.word_stride
        stack_pointer = (self._values[self._stack_pointer.slot] - frame_size) & -_STACK_ALIGNMENT & WORD_MASK
        self._set_register(convention.stack_pointer, stack_pointer)
        address = self._memory.write_cells(
            stack_pointer + convention.stack_offset, self._memory.encode_value(stack_words)
        )
        self._add_guard_zone(address, "in the stack frame of its caller")

    def _store_float(self, name: str | None, value: float) -> None:
        """Store `value` in the register `name`, which is None if all have been used."""
        if name is None:
            raise UsageError(f"at most {len(self._convention.float_args)} floats can be passed in registers")
        register = self._find_register(name)
        data = pack_float(value)
        if register.type is not WORD:
            self._values[register.slot] = int.from_bytes(data.ljust(8, b"\xff"), "little", signed=True)
            self.initialized_registers.append(register)
            return
        for slot, (word,) in enumerate(struct.iter_unpack("<i", data), register.slot):
            self._values[slot] = word
            self.initialized_registers.append(self._target.assembly.variables[slot])

    def _store_in_memory(self, index: int, argument: Argument) -> int:
        """Store the `argument` at `index` between two guard zones, and return its address."""
        address = self._add_guard_zone(self.data_end, f"before the start of argument {index + 1}")
        self._addresses[index] = address
        filler = self._memory.encode_value(list(self._draw_words(1)))
        end = self._memory.write_cells(address, self._memory.encode_value(argument, filler[0]))
        end = self._add_guard_zone(end, f"past the end of argument {index + 1}")
        self.data_end = end + -end % _STACK_ALIGNMENT
        return address

    def _add_guard_zone(self, address: int, description: str) -> int:
        """Store a guard zone with `description` at `address`, and return the address after it."""
        cells = self._memory.encode_value(list(self._draw_words(_GUARD_WORDS)))
        self._guard_zones.append(_GuardZone(address, cells, description))
        return self._memory.write_cells(address, cells)

    def find_breach(self, halt: StopReason) -> Breach | None:
        if halt.reason != RETURN_REASON:
            return create_missing_return(self._target.name, halt)
        return next(self._find_breaches(), None)

    def _find_breaches(self) -> Iterator[Breach]:
        function = quote(self._target.name)
        debug_info = self._target.assembly.debug_info
        for register in (self._stack_pointer, *map(self._find_register, self._convention.saved)):
            change = self._values[register.slot] - self._entry_values[register.slot]
            if not change:
                continue
            name = quote(debug_info.get_variable_name(register))
            if register is self._stack_pointer:
                reason = f"{function} returns with {name} changed by {change:+}"
                hint = f"on every path, a function must add back to {name} exactly what it has subtracted"
            else:
                reason = f"{function} returns with {name} changed, but must preserve it"
                hint = (
                    f"save {name} on the stack and restore it before the return, or use a temporary register"
                )
            yield Breach(StopReason(Status.FAULT, reason, hint), self._find_first_writer(register))
        for address, cells, description in self._guard_zones:
            if self._memory.read_cells(address, len(cells)) != cells:
                start_index = self._target.assembly.start_index
                yield Breach(
                    StopReason(Status.FAULT, f"{function} writes to memory {description}"), start_index
                )

    def _find_first_writer(self, register: Var) -> int:
        """Return the index of the first instruction from the function's start that writes `register`."""
        assembly = self._target.assembly
        for address in range(assembly.entry_address, len(assembly))[:_MAX_SEARCHED_STEPS]:
            if register in dict(assembly.get_step(address).writes):
                return assembly.get_instruction_index(address)
        return assembly.start_index

    def read_fields(self, final_state: Mapping[str, object]) -> dict[str, object]:
        arguments = [
            self._memory.read_value(self._addresses[index], argument)
            if index in self._addresses
            else argument
            for index, argument in enumerate(self._call.args)
        ]
        return {"returns": self._read_result(), "args": arguments}

    def _read_result(self) -> Argument:
        assert self.result_register
        slot = self.result_register.slot
        value: int = self._values[slot]
        result_type = self._call.result_type
        if result_type in _FLOAT_TYPES:
            if self.result_register.type is WORD:
                value = value & WORD_MASK | self._values[slot + 1] << 32
            data = value.to_bytes(8, "little", signed=True)
            return float(struct.unpack_from("<f" if result_type is ValueType.FLOAT else "<d", data)[0])
        if result_type is ValueType.STRING:
            return self._memory.read_string(value & WORD_MASK)
        if result_type is ValueType.LIST:
            return self._memory.read_value(value & WORD_MASK, [0] * self._call.result_length)
        return value
