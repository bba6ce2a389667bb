"""Analyses of a NIP module: liveness of slots, escape analysis of strings, and the call graph."""

__lazy_modules__ = ["tickwork.analysis.calls"]

from collections.abc import Iterator
from functools import cached_property
from operator import or_

from tickwork.analysis.calls import find_recursive_groups
from tickwork.analysis.components import find_connected_components
from tickwork.analysis.dataflow import solve_dataflow
from tickwork.analysis.graph import compute_predecessors
from tickwork.machines.nip.instructions import NON_ESCAPING_MNEMONICS, STRING_ALLOCATING_MNEMONICS
from tickwork.machines.nip.module import FunctionBody, Module, NipInstruction, Slot, is_smallint
from tickwork.machines.nip.values import Function

# The call graph's node for an unknown callee, which may be any function that is used as a value.
UNKNOWN_CALLEE = -1

# The slot mask in which every bit is set.
_ALL_SLOTS = -1


class FunctionAnalysis:
    """The analyses of one function. A node is an instruction's position, and one more stands for the end.

    Sets of slots are bit masks.
    """

    def __init__(self, body: FunctionBody) -> None:
        self.body = body
        # The position of the instruction at each code offset.
        self.position_by_offset = {offset: position for position, offset in enumerate(body.offsets)}
        arguments = (argument for instruction in body.instructions for argument in instruction.arguments)
        # The numbers of the slots in use. Slot 0 holds the function's argument and its result.
        self.slot_numbers = sorted(
            {0, *(argument.number for argument in arguments if isinstance(argument, Slot))}
        )
        self._slot_bits = {number: 1 << bit_index for bit_index, number in enumerate(self.slot_numbers)}

    def get_successors(self, position: int) -> list[int]:
        """Return the static successors of `position`, with a jump's target first."""
        if position == len(self.body.instructions):
            return []
        operation, arguments, _ = self.body.instructions[position]
        successors = []
        if operation.is_selection and is_smallint(arguments[-1]) and arguments[-1] in self.position_by_offset:
            successors.append(self.position_by_offset[arguments[-1]])
        if operation.can_fall_through:
            successors.append(position + 1)
        return successors

    def is_live(self, slot_number: int, position: int) -> bool:
        """Return whether the slot `slot_number` may be read, from `position` on, before it is written."""
        return bool(self._live_in_masks[position] & self._slot_bits[slot_number])

    def get_live_slots(self, position: int) -> list[int]:
        """Return the numbers of the slots that are live before `position`."""
        return [number for number in self.slot_numbers if self.is_live(number, position)]

    @cached_property
    def _live_in_masks(self) -> list[int]:
        """The live slots before each position, by backward dataflow analysis. The end reads slot 0."""
        accesses = [*map(self._compute_accesses, self.body.instructions), (self._slot_bits[0], 0)]
        positions = range(len(accesses))

        def compute_live_in(position: int, live_out: int) -> int:
            read_mask, write_mask = accesses[position]
            return live_out & ~write_mask | read_mask

        predecessors = compute_predecessors(positions, self.get_successors)
        live_out_masks = solve_dataflow(
            dict.fromkeys(positions, 0), predecessors.__getitem__, compute_live_in, join=or_, is_backward=True
        )
        return [compute_live_in(position, live_out_masks[position]) for position in positions]

    def find_in_place_appends(self, is_used_as_value: bool) -> set[int]:
        """Return the position of each `join x, t, x` that can append in place, because x has no alias.

        A forward dataflow analysis finds the slots whose value may have an alias. At entry, that is the
        argument. If the function `is_used_as_value`, it is every slot, because a closure can bind any.
        """
        instructions = self.body.instructions
        if any(
            operation.is_selection and isinstance(arguments[-1], Slot)
            for operation, arguments, _ in instructions
        ):
            # An indirect jump has unknown successors.
            return set()

        def transfer_aliases(position: int, aliased: int) -> int:
            if position == len(instructions):
                return aliased
            mnemonic = instructions[position].operation.mnemonic
            read_mask, write_mask = self._compute_accesses(instructions[position])
            if mnemonic not in NON_ESCAPING_MNEMONICS:
                aliased |= read_mask
            return aliased & ~write_mask if mnemonic in STRING_ALLOCATING_MNEMONICS else aliased | write_mask

        entry_mask = _ALL_SLOTS if is_used_as_value else self._slot_bits[0]
        aliased_masks = solve_dataflow({0: entry_mask}, self.get_successors, transfer_aliases, join=or_)
        positions = set()
        for position, (operation, arguments, _) in enumerate(instructions):
            if operation.mnemonic == "join":
                prefix, suffix, destination = arguments
                is_append = prefix == destination and prefix != suffix
                aliased = aliased_masks.get(position, _ALL_SLOTS)
                if is_append and isinstance(prefix, Slot) and not aliased & self._slot_bits[prefix.number]:
                    positions.add(position)
        return positions

    def _compute_accesses(self, instruction: NipInstruction) -> tuple[int, int]:
        """Return the masks of the slots that `instruction` reads, and that it writes."""
        operation, arguments, _ = instruction
        read_mask = write_mask = 0
        for index, argument in enumerate(arguments):
            if type(argument) is Slot:
                if index < operation.source_count:
                    read_mask |= self._slot_bits[argument.number]
                else:
                    write_mask |= self._slot_bits[argument.number]
        if operation.is_selection and isinstance(arguments[-1], Slot):
            # An indirect jump may lead to code that reads any slot.
            read_mask |= (1 << len(self.slot_numbers)) - 1
        elif operation.is_selection and isinstance(arguments[-1], Function):
            # A tail call passes slot 0.
            read_mask |= self._slot_bits[0]
        return read_mask, write_mask


class CallGraph:
    """The call graph of a module. A node is the index of a function, or `UNKNOWN_CALLEE`."""

    def __init__(self, module: Module) -> None:
        # The index of each function in `module.bodies`.
        self.indices = {body.function: index for index, body in enumerate(module.bodies)}
        # The indices of the address-taken functions, which are used as values and not only called.
        self.function_values = {
            self.indices[function] for body in module.bodies for function in _find_function_values(body)
        }
        call_graph = {UNKNOWN_CALLEE: self.function_values}
        tail_calls = []
        for index, body in enumerate(module.bodies):
            call_graph[index] = set()
            for instruction in body.instructions:
                if (callee := self.get_callee(instruction)) is not None:
                    call_graph[index].add(callee)
                    if instruction.operation.is_selection and callee != UNKNOWN_CALLEE:
                        tail_calls.append((index, callee))
        # For each function: the functions that it is mutually recursive with.
        self.recursive_groups = find_recursive_groups(call_graph)
        # For each function: a representative of those that share its return addresses through tail calls.
        self.tail_call_groups = find_connected_components(call_graph, tail_calls)

    def get_callee(self, instruction: NipInstruction) -> int | None:
        """Return the node that `instruction` calls or tail-calls, or None if it is not a call."""
        operation, arguments, _ = instruction
        if not (operation.is_call or operation.is_selection):
            return None
        callee = arguments[0 if operation.is_call else -1]
        if isinstance(callee, Function):
            return self.indices[callee]
        return UNKNOWN_CALLEE if operation.is_call or isinstance(callee, Slot) else None


def _find_function_values(body: FunctionBody) -> Iterator[Function]:
    """Yield each function that `body` mentions other than as the target of a call."""
    values = list(body.initializers)
    for operation, arguments, _ in body.instructions:
        if operation.is_call:
            values += arguments[1:]
        elif operation.is_selection:
            values += arguments[:-1]
        else:
            values += arguments
    return (value for value in values if isinstance(value, Function))
