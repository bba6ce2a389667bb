"""An assembled register machine program, and the lifting of its statements to the IR."""

__lazy_modules__ = [
    "tickwork.isa.control_flow",
    "tickwork.machines.register.debug_info",
    "tickwork.machines.register.disassembler",
]

from functools import cached_property, partial
from typing import Any

from tickwork.ir.nodes import Const, Status, Step, StopReason
from tickwork.ir.operations import INT, OBJECT
from tickwork.isa.assembly import Assembly
from tickwork.isa.control_flow import InferredControlFlow
from tickwork.isa.cpu import Cpu, relocate_step
from tickwork.isa.values import Value
from tickwork.machines.register.debug_info import RegisterDebugInfo
from tickwork.machines.register.disassembler import RegisterDisassembler
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.final_state import RegisterStateReader
from tickwork.machines.register.literals import format_string_literal
from tickwork.machines.register.loader import RegisterLoader
from tickwork.machines.register.variables import RegisterVariables
from tickwork.syntax.source import Source


class RegisterAssembly(Assembly):
    """An assembly in which each instruction of `program` is one step.

    Operands are passed by the names in `instructions.py`: `r` is a register, `n` a number, `e` an
    expression, `t` and `u` are targets, and `why` and `what` are the strings of `halt` and `eval`.
    """

    def __init__(self, source: Source, program: ExpandedProgram) -> None:
        super().__init__(source, program.instructions)
        self.expanded_program = program
        self._register_variables = RegisterVariables(program)
        self.variables = self._register_variables.all
        # The increment and the decrement of each register, with 0 and 1 as placeholders for the targets.
        self._counter_templates: dict[object, Step] = {}

    def lift(self, address: int) -> Step:
        declaration, (register, *targets), _, _ = self.instructions[address]
        if declaration.mnemonic not in "+-" or address in self.expanded_program.traced_addresses:
            return self._lift_statement(address, self.expanded_program.get_operands(address))
        if (declaration, register) not in self._counter_templates:
            placeholders = dict(zip("tu", range(len(targets)), strict=False))
            operands = self.expanded_program.get_operands(address) | placeholders
            self._counter_templates[declaration, register] = self._lift_statement(address, operands)
        template = self._counter_templates[declaration, register]
        return relocate_step(template, address, lambda placeholder: int(targets[placeholder]))

    def _lift_statement(self, address: int, operands: dict[str, Any]) -> Step:
        """Return the step of the statement at `address`. `operands` are converted to IR values in place."""
        cpu = Cpu(address)
        declaration = self.instructions[address].declaration
        if "r" in operands:
            operands["r"] = Value(self.variables[operands["r"]])
        if "n" in operands:
            inputs = self._register_variables.inputs
            operands["n"] = Value(inputs[address] if address < len(inputs) else Const(operands["n"], INT))
        if "e" in operands:
            operands["e"] = partial(self._emit_expression, address)
        declaration.meaning(cpu, **operands)
        if address in self.expanded_program.traced_addresses:
            text, value = _create_log_entry(declaration.mnemonic, operands)
            cpu.log(f"line {self.instructions[address].span.line}: {text}", value)
        return cpu.finish()

    def _emit_expression(self, address: int, cpu: Cpu) -> Value:
        """Emit to `cpu` the host call that evaluates the expression of the statement at `address`."""
        expression, slots = self.expanded_program.expressions[address]
        arguments = [Value(self.variables[slot]) for slot in slots]
        if expression.is_random:
            random_state = Value(self._register_variables.random_state)
            cpu[random_state] = cpu.call_host(OBJECT, _advance_random_state, random_state)
            arguments.append(random_state)
        return cpu.call_host(INT, expression.evaluate, *arguments)

    def get_exit_reason(self, last_address: int | None, address: int) -> StopReason:
        if last_address is None:
            return StopReason(Status.FAULT, "erroneous halt: the program has no statements")
        prefix = f"erroneous halt: line {self.get_source_location(last_address)[0].line} went"
        if target := self.expanded_program.missing_targets_by_address.get(address):
            return StopReason(Status.FAULT, f"{prefix} to {target.text}, which does not exist")
        return StopReason(
            Status.FAULT, f"{prefix} past the end of the program", "put `halt` where it should stop"
        )

    @cached_property
    def loader(self) -> RegisterLoader:
        return RegisterLoader(self, self.expanded_program, self._register_variables)

    @cached_property
    def final_state(self) -> RegisterStateReader:
        return RegisterStateReader(self.expanded_program, self._register_variables)

    @cached_property
    def disassembler(self) -> RegisterDisassembler:
        return RegisterDisassembler(self.source, self.expanded_program)

    @cached_property
    def debug_info(self) -> RegisterDebugInfo:
        return RegisterDebugInfo(self, self.expanded_program, self._register_variables)

    @cached_property
    def control_flow(self) -> InferredControlFlow:
        # No statement reads the program counter, so there are no calls to search for.
        return InferredControlFlow(self, sample_addresses=())


def _create_log_entry(mnemonic: str, operands: dict[str, Any]) -> tuple[str, Value | None]:
    """Return the text and the value that a traced statement with `mnemonic` and `operands` logs."""
    if mnemonic == "goto":
        return mnemonic, None
    if "why" in operands or "what" in operands:
        return f"{mnemonic} {format_string_literal(operands['why' if 'why' in operands else 'what'])}", None
    name = operands["r"].expression.name
    if "n" in operands:
        return f"init {name} ", operands["n"]
    return f"{name}{mnemonic} was ", operands["r"]


def _advance_random_state(state: int) -> int:
    """Advance the counter-based random number generator whose state is `state`."""
    return state + 1
