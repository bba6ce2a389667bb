"""The registers of a machine, and their roles in its calling convention."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tickwork.ir.nodes import Var


class Abi(NamedTuple):
    """The application binary interface. The slots of all registers together are 0 to their count minus 1."""

    # Every register, by the title of its group. `Var.name` is its canonical name, in lower case.
    groups: Mapping[str, Sequence[Var]]
    # The canonical name for each other spelling, such as `8` or `x5`.
    aliases: Mapping[str, str]
    # The register that always reads as 0. Its variable is never written.
    zero: Var
    return_address: Var
    stack_pointer: Var
    global_pointer: Var
    frame_pointer: Var
    arguments: Sequence[Var]
    results: Sequence[Var]
    callee_saved: Sequence[Var]
    temporaries: Sequence[Var]
    # What programs write before the name of a register.
    name_prefix: str = ""
    # The titles of the groups that a result omits, such as those of control registers.
    internal_groups: Sequence[str] = ()
    # The floating-point registers, by number. If they are words, a double occupies an even one and the next.
    float_registers: Sequence[Var] = ()

    # The registers of successive float arguments, if not all those in `arguments`.
    float_arguments: Sequence[Var] = ()
    # The bytes above the stack pointer that a caller reserves for the callee.
    argument_home_bytes: int = 0

    def iterate_registers(self) -> Iterator[Var]:
        """Yield every register, group by group."""
        return (register for group in self.groups.values() for register in group)

    def find_register(self, spelling: str) -> Var | None:
        """Return the register with `spelling`, in any letter case and with or without the prefix."""
        name = spelling.lower().removeprefix(self.name_prefix)
        name = self.aliases.get(name) or self.aliases.get(self.name_prefix + name, name)
        return next((register for register in self.iterate_registers() if register.name == name), None)

    def format_register(self, register: Var) -> str:
        """Return the name of `register` as programs write it."""
        return self.name_prefix + register.name
