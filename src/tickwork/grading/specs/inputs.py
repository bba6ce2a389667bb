"""A register that any case sets is an input of the exercise, so it starts at 0 in the other cases."""

from collections.abc import Sequence

from tickwork.api.loader import AssemblyError
from tickwork.errors import UsageError
from tickwork.grading.spec import Case
from tickwork.grading.specs.validation import assemble_empty_program
from tickwork.isa.assembly import Assembly


def zero_missing_inputs(cases: Sequence[Case], machine_name: str | None) -> list[Case]:
    """Return `cases`, each with 0 in the input registers that it does not set itself.

    The result can be passed in again, once `machine_name` is known.
    """
    cases = [case.remove_zeroed_inputs(case.zeroed_inputs) for case in cases]
    register_names = dict.fromkeys(name for case in cases for name in case.set)
    assembly = _find_empty_assembly(machine_name) if register_names else None
    registers = {name: _identify_input(assembly, name) for name in register_names}
    # Each input register, with the spelling in which the spec first names it.
    spellings: dict[str, str] = {}
    for name, register in registers.items():
        if register is not None:
            spellings.setdefault(register, name)

    completed_cases = []
    for case in cases:
        own_registers = {registers[name] for name in case.set}
        missing = tuple(name for register, name in spellings.items() if register not in own_registers)
        # The case's own values come last, so they win even if a spelling was not recognized.
        values = dict.fromkeys(missing, 0) | dict(case.set)
        completed_cases.append(case._replace(set=values, zeroed_inputs=missing))
    return completed_cases


def _find_empty_assembly(machine_name: str | None) -> Assembly | None:
    """Return the empty program of `machine_name`, or None if there is no machine or it has none."""
    try:
        return assemble_empty_program(machine_name).assembly if machine_name else None
    except AssemblyError:
        return None


def _identify_input(assembly: Assembly | None, name: str) -> str | None:
    """Return the canonical name of the register `name`, or None if it starts with a value other than 0."""
    if assembly is None:
        return name.lower()
    values = assembly.loader.create_unseeded_values()
    default_values = list(values)
    try:
        register = assembly.loader.set_register(values, name, 0)
    except UsageError:
        # On this machine, programs declare their own registers.
        return name.lower()
    # A stack pointer, for example, keeps the value that the machine gives it.
    return register if values == default_values else None
