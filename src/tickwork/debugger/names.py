"""Resolves the registers and symbols in an expression for a byte-addressed program."""

from typing import TYPE_CHECKING

from tickwork.debugger.typed_locations import (
    MemoryRange,
    ProgramCounter,
    SymbolAddress,
    create_float_register,
)
from tickwork.isa.locations import Location, Register

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo

_FLOAT_VIEWS = "", "float", "double", "bits"


def resolve_register(executable: ExecutableInfo, name: str) -> Location | None:
    """Return the register `name` of `executable`. A floating-point one may have a suffix, like `.double`."""
    spelling, _, view = name.lower().partition(".")
    register = executable.find_register(spelling)
    if register is None:
        return None
    canonical_name = executable.abi.format_register(register)
    if register not in executable.abi.float_registers:
        return None if view else executable.assembly.debug_info.resolve_name(canonical_name, 0)
    if view == "bits":
        return Register(f"{canonical_name}.bits", register)
    return create_float_register(executable, register, view) if view in _FLOAT_VIEWS else None


def resolve_executable_name(executable: ExecutableInfo, name: str, address: int) -> Location | None:
    """Return what `name` denotes in `executable` before the step at `address`.

    A symbol hides a register, unless `name` is the register's canonical spelling, such as `$t0` on MIPS32.
    """
    register = resolve_register(executable, name)
    symbol = executable.image.find_symbol(name)
    if register and (symbol is None or register.name == name):
        return register
    if symbol:
        addresses = executable.assembly.debug_info.find_data_range(name)
        contents = MemoryRange.from_addresses(executable, addresses) if addresses else None
        if contents and not contents.data_type.width:
            contents.name = name
        return SymbolAddress(name, symbol.address, contents)
    if name.lower() in ("pc", "$pc"):
        return ProgramCounter(executable.assembly.steps.get_pc(address))
    return None
