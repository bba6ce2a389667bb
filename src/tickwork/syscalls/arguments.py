"""Puts the arguments of a program on its stack."""

import struct
from typing import Any

from tickwork.errors import UsageError
from tickwork.ir.nodes import Var
from tickwork.ir.operations import WORD_MASK, to_word
from tickwork.isa.values import Value
from tickwork.syscalls.convention import Convention
from tickwork.syscalls.process import Process, ServiceError
from tickwork.syscalls.tables import VENUS

_PROGRAM_NAME = "program"
# In their default layout, the simulators store the strings in the page above the initial stack pointer.
_DEFAULT_STACK_POINTER = 0x7FFFEFFC
_STRING_AREA_END = 0x7FFFFFFC
_LINUX_STACK_ALIGNMENT = 16
# The end of the arguments, an empty environment, the page size, and the end of the auxiliary vector.
_LINUX_TRAILER = 0, 0, 6, 4096, 0, 0


def push_arguments(process: Process, convention: Convention, values: list[Any]) -> None:
    """Store the argument count, the argument vector and the strings of `process` on the stack in `values`.

    Unless `convention` is Linux's, the first two argument registers receive the count and the vector.
    """
    registers = convention.registers
    stack_pointer = values[_get_slot(registers.stack_pointer)] & WORD_MASK
    arguments = list(process.host.arguments)
    is_linux = convention.uses_linux_stack
    if is_linux:
        arguments.insert(0, _PROGRAM_NAME)
    strings = [argument.encode(process.encoding, "replace") + b"\0" for argument in arguments]

    address = (
        _STRING_AREA_END if stack_pointer == _DEFAULT_STACK_POINTER and not is_linux else stack_pointer
    ) + 1
    pointers = []
    for string in strings:
        address -= len(string)
        pointers.append(address)
    words = [len(strings), *pointers, *(_LINUX_TRAILER if is_linux else (0,))]
    vector_end = stack_pointer + 4 if address > stack_pointer + 4 else address & -4
    stack_pointer = (vector_end - 4 * len(words)) & -(_LINUX_STACK_ALIGNMENT if is_linux else 4)
    try:
        process.write_bytes(address, b"".join(reversed(strings)))
        process.write_bytes(stack_pointer, struct.pack(f"<{len(words)}i", *map(to_word, words)))
    except ServiceError:
        raise UsageError("the arguments do not fit on the program's stack") from None
    values[_get_slot(registers.stack_pointer)] = to_word(stack_pointer)
    if not is_linux:
        # Venus has the service number in the first argument register of a function.
        count_register, vector_register = registers.arguments[:2]
        if convention.services is VENUS:
            count_register, vector_register = registers.number, registers.arguments[0]
        values[_get_slot(count_register)] = len(strings)
        values[_get_slot(vector_register)] = to_word(stack_pointer + 4)


def _get_slot(register: Value) -> int:
    """Return the slot of the variable `register`."""
    assert isinstance(register.expression, Var)
    return register.expression.slot
