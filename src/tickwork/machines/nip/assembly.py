"""An assembled NIP program."""

__lazy_modules__ = [
    "tickwork.isa.functions",
    "tickwork.machines.nip.control_flow",
    "tickwork.machines.nip.debug_info",
    "tickwork.machines.nip.disassembler",
]

from functools import cached_property

from tickwork.isa.assembly import Assembly
from tickwork.isa.declarations import Instruction
from tickwork.isa.functions import ActiveCall, Argument, Call, CallContext, ValueCall, find_function
from tickwork.isa.lowering import LoweredAssembly
from tickwork.machines.nip.control_flow import NipControlFlow
from tickwork.machines.nip.debug_info import NipDebugInfo
from tickwork.machines.nip.disassembler import NipDisassembler
from tickwork.machines.nip.final_state import NipStateReader
from tickwork.machines.nip.indices import InstructionIndices
from tickwork.machines.nip.loader import NipLoader
from tickwork.machines.nip.lowering import RETURN_REASON, NipLowering
from tickwork.machines.nip.module import AssembledModule
from tickwork.machines.nip.parser import LIBRARY_NAME
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.source import Source


class NipAssembly(LoweredAssembly[NipLowering]):
    """Wraps the module in `assembled`. Its `instructions` have no operands, because the module has them."""

    return_reason = RETURN_REASON

    def __init__(self, source: Source, assembled: AssembledModule) -> None:
        self._module, spans, self._labels = assembled
        bodies = self._module.bodies
        operations = [instruction.operation for body in bodies for instruction in body.instructions]
        instructions = [
            new_named_tuple(Instruction, (operation, (), span, None))
            for operation, span in zip(operations, spans, strict=True)
        ]
        super().__init__(source, instructions)
        self._indices = InstructionIndices(self._module)
        entry_function_index = [body.function for body in bodies].index(self._module.entry)
        self.start_index = self._indices.get_index(entry_function_index, 0)

    def enter_function(self, name: str) -> Assembly:
        module = self._module
        spans = [instruction.span for instruction in self.instructions]
        # A function of the library is not the program's own.
        functions = {
            body.function.name: body.function
            for body, start in zip(module.bodies, module.start_indices, strict=False)
            if not body.instructions or spans[start].source.name != LIBRARY_NAME
        }
        module = module._replace(entry=find_function(name, functions))
        assembly = NipAssembly(self.source, AssembledModule(module, spans, self._labels))
        assembly.function_name = name
        return assembly

    def start_call(self, call: Call, context: CallContext) -> ActiveCall:
        """Pass one argument as `arg`, and several as a dictionary."""
        arguments = list(map(_convert_argument, call.args))
        if arguments:
            argument = arguments[0] if len(arguments) == 1 else dict(enumerate(arguments))
            context.state.values[self.lowering.transfer_variable.slot] = argument
        return ValueCall(self.function_name, RETURN_REASON, lambda final_state: final_state["result"])

    def create_lowering(self, preserve_dead_locals: bool) -> NipLowering:
        return NipLowering(self._module, preserve_dead_locals)

    @cached_property
    def loader(self) -> NipLoader:
        return NipLoader(self)

    @cached_property
    def final_state(self) -> NipStateReader:
        return NipStateReader(self.lowering)

    @cached_property
    def disassembler(self) -> NipDisassembler:
        return NipDisassembler(self.source, self.instructions, self._module, self._indices, self._labels)

    @cached_property
    def debug_info(self) -> NipDebugInfo:
        return NipDebugInfo(self, self._module, self.disassembler)

    @cached_property
    def control_flow(self) -> NipControlFlow:
        return NipControlFlow(self._module, self._indices, self.lowering)


def _convert_argument(argument: Argument) -> object:
    """Return the NIP value for `argument`. A list becomes a dictionary whose keys count from 0."""
    if isinstance(argument, str):
        return argument.encode()
    return dict(enumerate(argument)) if isinstance(argument, list) else argument
