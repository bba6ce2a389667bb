"""Describes services with a machine's register names, for editors and for the manual."""

from typing import NamedTuple

from tickwork.ir.nodes import Expression, Var, walk_expressions
from tickwork.isa.cpu import Cpu
from tickwork.syscalls.convention import CallRegisters, Convention


class RegisterNames(NamedTuple):
    """The names that a service's description refers to, other than those of the arguments."""

    result: str
    float_argument: str
    float_result: str
    message_single: str


def describe_service(convention: Convention, number: int, name_prefix: str = "") -> str | None:
    """Return Markdown about the service `number` of `convention`, or None if there is none.

    Each register's name starts with `name_prefix`.
    """
    service = convention.services.get(number)
    if service is None:
        return None

    def format_name(expression: Expression) -> str:
        variables = [node for node in walk_expressions([expression]) if isinstance(node, Var)]
        # A double may be in a pair of registers, which is named by its first.
        return f"`{name_prefix}{min(variables, key=lambda variable: variable.slot).name}`"

    registers = convention.registers
    message_single = (
        registers.single_argument if registers.message_single is None else registers.message_single
    )
    names = RegisterNames(
        result=format_name(registers.result.expression),
        float_argument=format_name(registers.single_argument.expression),
        float_result=format_name(_find_float_result(registers)),
        message_single=format_name(message_single.expression),
    )
    argument_names = [format_name(argument.expression) for argument in registers.arguments]
    return service.description.format(*argument_names, **names._asdict())


def _find_float_result(registers: CallRegisters) -> Var:
    """Return the one of `registers` that receives a single."""
    cpu = Cpu(0)
    registers.write_single(cpu, registers.number)
    variable, _ = cpu.finish().writes[0]
    return variable
