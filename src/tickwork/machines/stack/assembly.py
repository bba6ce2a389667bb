"""An assembled program of the stack machine. `isa.stacks` implements how it runs."""

__lazy_modules__ = ["tickwork.isa.functions", "tickwork.machines.stack.disassembler"]

from collections.abc import Mapping
from copy import copy
from functools import cached_property

from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.isa.functions import ActiveCall, Call, CallContext, ValueCall, ValueType, find_function
from tickwork.isa.stacks.assembly import StackAssembly
from tickwork.machines.stack.disassembler import StackDisassembler
from tickwork.machines.stack.listing import Listing
from tickwork.syntax.source import Source


class StackMachineAssembly(StackAssembly):
    """The program in `listing`. A code address is the index of a cell in the list notation."""

    def __init__(self, source: Source, listing: Listing) -> None:
        indices_by_address = {address: index for index, address in enumerate(listing.addresses)}
        super().__init__(
            source,
            listing.instructions,
            listing.start_index,
            indices_by_address,
            set(listing.label_values.values()),
        )
        self._listing = listing

    def enter_function(self, name: str) -> Assembly:
        listing = copy(self._listing)
        labels = {
            label: index
            for index in range(len(self.instructions))
            for label in listing.source_labels.get(index, ())
        }
        listing.start_index = find_function(name, labels)
        assembly = StackMachineAssembly(self.source, listing)
        assembly.function_name = name
        return assembly

    def start_call(self, call: Call, context: CallContext) -> ActiveCall:
        """Push the arguments in order. The result is the whole final stack, so none may be left on it."""
        values = context.state.values
        if not values[self.lowering.stack.slot].store_values(0, *call.args):
            raise UsageError("the arguments do not fit on the program's stack")
        values[self.lowering.height.slot] = len(call.args)

        def read_result(final_state: Mapping[str, object]) -> object:
            match final_state["stack"]:
                case [value] if call.result_type is not ValueType.LIST:
                    return value
                case stack:
                    return stack

        return ValueCall(self.function_name, self.return_reason, read_result)

    @cached_property
    def disassembler(self) -> StackDisassembler:
        return StackDisassembler(self.source, self._listing)
