"""Resolves the names in debugger expressions for NIP, and reports the writes of each step to a trace.

The package docstring defines NIP's terms. A debugger expression can use these names, in any letter case:

- a slot (a local variable) of the current function: its declared name, `@N` for slot N, or `arg` for slot 0;
- `bottom`, NIP's null value;
- `result`, the return value of `main`, which exists only after `main` has returned.

An `address` identifies an IR step, which `NipLowering.step_origins` maps to a function and an instruction.
`values` holds the run-time value of each IR variable at the index `Var.slot`, which is not a NIP slot number.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from tickwork.ir.nodes import Const, Var
from tickwork.ir.operations import INT
from tickwork.isa.locations import MISSING_VALUE, Location, ReadOnlyLocation, Register
from tickwork.isa.lowered_debug_info import LoweredDebugInfo
from tickwork.isa.lowering import LoweredAssembly
from tickwork.isa.values import Value
from tickwork.machines.nip.disassembler import NipDisassembler
from tickwork.machines.nip.instructions import GET_DICTIONARY_ENTRY
from tickwork.machines.nip.locations import SlotLocation, format_value
from tickwork.machines.nip.lowering import NipLowering, StepKind
from tickwork.machines.nip.module import Module, Slot
from tickwork.machines.nip.names import ARGUMENT, BOTTOM
from tickwork.machines.nip.values import convert_to_result, get_type

_RESULT_NAME = "result"
# A trace truncates a string to this length.
_MAX_TRACED_BYTES = 24


class NipDebugInfo(LoweredDebugInfo[NipLowering]):
    """Maps the slots of `module` to the IR variables of `assembly`. `disassembler` supplies their names."""

    def __init__(
        self, assembly: LoweredAssembly[NipLowering], module: Module, disassembler: NipDisassembler
    ) -> None:
        super().__init__(assembly)
        self._module = module
        self._disassembler = disassembler

    def list_names(self, values: Sequence[Any], address: int) -> list[str]:
        """Return the names of the slots that the function at `address` uses, or none after `main` returns."""
        step_kind, function_index, _ = self._lowering.step_origins[address]
        slot_numbers = () if step_kind is StepKind.FINISH else self._lowering.slot_variables[function_index]
        return [self._get_slot_name(function_index, slot_number) for slot_number in slot_numbers]

    def resolve_name(self, name: str, address: int) -> Location | None:
        """Return the location that `name` denotes at `address`, or None if `name` is not in scope there."""
        step_kind, function_index, _ = self._lowering.step_origins[address]
        if name.lower() == BOTTOM:
            return ReadOnlyLocation(BOTTOM, MISSING_VALUE)
        if step_kind is StepKind.FINISH:
            # `main` has returned, so no slot is in scope, and the transfer variable holds the return value.
            if name.lower() != _RESULT_NAME:
                return None
            return ReadOnlyLocation(_RESULT_NAME, Value(self._lowering.transfer_variable))
        slot_number = self._slot_numbers_by_name[function_index].get(name.lower())
        if slot_number is None:
            return None
        if slot_number in self._lowering.slot_variables[function_index]:
            return self._create_slot_location(function_index, slot_number)
        # The slot is declared, but no instruction uses it, so it has no IR variable and never changes.
        initial_value = self._module.bodies[function_index].get_initial_value(slot_number)
        # In NIP, the IR type `INT` holds a value of any type (see `Assembly.holds_objects`).
        return ReadOnlyLocation(name, Value(Const(initial_value, INT)))

    def get_location(self, variable: Var) -> Location:
        """Return the slot that the IR `variable` stores, or else a location for a value in transfer."""
        for function_index, variable_by_slot_number in enumerate(self._lowering.slot_variables):
            for slot_number, slot_variable in variable_by_slot_number.items():
                if slot_variable == variable:
                    return self._create_slot_location(function_index, slot_number)
        # `variable` carries a value into or out of a call. It has no name in source, so messages describe it.
        return Register("the value that was passed", variable)

    def emit_subscript(self, container: Value, key: Value) -> Value:
        """Return the IR for `container[key]`, which is bottom unless a dictionary has that entry."""
        return container.apply_host_operation(GET_DICTIONARY_ENTRY, key)

    def convert_string(self, text: str) -> object:
        """Return the string literal `text` of a debugger expression as a NIP string, which is UTF-8 bytes."""
        return text.encode(errors="replace")

    def format_value(self, value: object, format_integer: Callable[[int], str]) -> str:
        return format_value(value, format_integer)

    def read_writes(self, address: int, values: Sequence[Any], next_address: int) -> dict[str, object] | None:
        """Return the new value of each slot that the step at `address` has just written, by slot name.

        Return None for a hidden step, which is not an instruction and is omitted from the trace.
        """
        step_kind, function_index, position = self._lowering.step_origins[address]
        if step_kind is not StepKind.INSTRUCTION:
            return None
        operation, arguments, _ = self._module.bodies[function_index].instructions[position]
        # The destination operands follow the sources. That of a call is written later, by its `RESTORE` step.
        destinations = () if operation.is_call else arguments[operation.source_count :]
        variable_by_slot_number = self._lowering.slot_variables[function_index]
        writes = {}
        for destination in destinations:
            if isinstance(destination, Slot):
                slot_name = self._get_slot_name(function_index, destination.number)
                variable = variable_by_slot_number[destination.number]
                writes[slot_name] = _abbreviate_value(values[variable.slot])
        return writes

    @cached_property
    def _slot_numbers_by_name(self) -> list[dict[str, int]]:
        """For each function: the slot number for each `@N` in use, `arg` and each lower-case slot name."""
        return [
            {f"@{slot_number}": slot_number for slot_number in used_slot_numbers}
            | {ARGUMENT: 0}
            | {name.lower(): slot_number for slot_number, name in body.slot_names.items()}
            for body, used_slot_numbers in zip(
                self._module.bodies, self._lowering.slot_variables, strict=True
            )
        ]

    def _get_slot_name(self, function_index: int, slot_number: int) -> str:
        return self._disassembler.function_listings[function_index].format_operand(Slot(slot_number))

    def _create_slot_location(self, function_index: int, slot_number: int) -> Location:
        slot_name = self._get_slot_name(function_index, slot_number)
        return SlotLocation(slot_name, function_index, slot_number, self._lowering)


def _abbreviate_value(value: object) -> object:
    """Return `value` for a trace: an integer as it is, a string as truncated text, and else its type."""
    if isinstance(value, bytes | bytearray):
        suffix = b"..." if len(value) > _MAX_TRACED_BYTES else b""
        return convert_to_result(value[:_MAX_TRACED_BYTES] + suffix)
    return value if isinstance(value, int) else get_type(value)
