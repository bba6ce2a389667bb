"""Assigns IR addresses to the steps of a stack program, and variables to its locals and cached values.

Each instruction has one step, followed directly by any hidden steps that it needs. A program with indirect
calls is laid out twice: once for the precise analysis, and once for the general one (see `analysis`).
"""

from array import array
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT, OBJECT, WORD
from tickwork.isa.frames import MAX_PREDICTED_TARGETS, CallFrames, VariableTable
from tickwork.isa.lowering import Lowering
from tickwork.isa.stacks.analysis import (
    GENERAL_REGION,
    MAX_CACHED_DEPTH,
    StackAnalysis,
    StackControlFlow,
    StackState,
    find_recursive_regions,
)
from tickwork.isa.stacks.effects import Local
from tickwork.runtime.arrays import ArrayStorage


class StepKind(IntEnum):
    """What a step does. Every kind except `INSTRUCTION` is hidden, and does not count as a guest step."""

    INSTRUCTION = auto()
    # Moves cached values to the stack array, on an edge whose target caches fewer of them.
    SPILL = auto()
    # Pushes a frame, unless the call is a tail call, and jumps to the callee.
    CALL = auto()
    # Pops the frame. Its address is the call's return address.
    RESTORE = auto()
    # Jumps to the return address.
    RETURN = auto()
    # Halts after the outermost return.
    FINISH = auto()


class StepOrigin(NamedTuple):
    """The kind of the step at an IR address, and the instruction that the step belongs to."""

    kind: StepKind
    analysis: StackAnalysis
    instruction_index: int
    # The index of the instruction that a spill leads to.
    target_index: int = 0


# Enum attribute access is slow, and this member is used for every instruction.
_INSTRUCTION = StepKind.INSTRUCTION
# The bit mask that includes every local.
_ALL_LOCALS = -1


class StackLayout(Lowering):
    """The addresses and variables of a stack program. `StackLowering` builds the steps from them."""

    step_origins: list[StepOrigin]

    def __init__(self, flow: StackControlFlow, preserve_dead_locals: bool) -> None:
        """Analyze and lay out the control-flow graph `flow`.

        With `preserve_dead_locals`, every local has an assigned flag and is saved by recursive calls, so a
        debugger can read or set it at any time.
        """
        self.flow = flow
        self._preserve_dead_locals = preserve_dead_locals
        self._precise_analysis = StackAnalysis(flow, is_general=False)
        self._analyses = [self._precise_analysis]
        if flow.has_indirect_calls:
            self._analyses.append(StackAnalysis(flow, is_general=True))
        self._recursive_regions = find_recursive_regions(flow, self._precise_analysis)

        self.step_origins = []
        # For each analysis: the address of the first step of each reachable instruction.
        self._addresses: dict[StackAnalysis, dict[int, int]] = {analysis: {} for analysis in self._analyses}
        for analysis, addresses in self._addresses.items():
            for index in sorted(analysis.states):
                addresses[index] = len(self.step_origins)
                self.step_origins += self._list_steps(analysis, index)
        self.step_origins.append(StepOrigin(StepKind.FINISH, self._precise_analysis, flow.start_index))
        self.entry_address = self._get_address(self._precise_analysis, flow.start_index)

        self.variables = VariableTable()
        self.frames = CallFrames(self.variables)
        # The cached top of the stack, deepest value first. An instruction can push onto a full cache.
        max_push_count = max((len(declaration.output_types) for declaration in flow.declarations), default=0)
        self.cache_variables = [
            self.variables.add_variable(f"cached{index}", INT)
            for index in range(MAX_CACHED_DEPTH + max_push_count)
        ]
        # The number of values in the array `stack`, which holds everything below the cached values.
        self.height = self.variables.add_variable("height", WORD)
        # The IR address that an indirect call is about to jump to.
        self._callee_address = self.variables.add_variable("callee", WORD)
        self.stack = self.frames.array.declare_next(
            "stack", self.variables.add_variable("stack", OBJECT).slot, limits.MAX_STACK_VALUES
        )
        # For indirect calls: the IR address for each guest address, or -1 where no instruction starts.
        self._call_table = self.stack.declare_next(
            "targets", self.variables.add_variable("targets", OBJECT).slot, max(flow.indices_by_address) + 1
        )
        self.locals = self._allocate_locals()
        self._return_addresses = self._predict_return_addresses()

    def get_instruction_index(self, address: int) -> int:
        return min(self.step_origins[address].instruction_index, len(self.flow.instructions) - 1)

    def is_instruction(self, address: int) -> bool:
        return self.step_origins[address].kind is _INSTRUCTION

    def _list_steps(self, analysis: StackAnalysis, index: int) -> Iterator[StepOrigin]:
        """Yield the steps that the instruction at `index` needs under `analysis`, in address order."""
        flow = self.flow
        if index < len(flow.instructions):
            yield StepOrigin(_INSTRUCTION, analysis, index)
        if flow.summaries[index].returns:
            yield StepOrigin(StepKind.RETURN, analysis, index)
        elif flow.summaries[index].call_kind:
            yield StepOrigin(StepKind.CALL, analysis, index)
            if not flow.is_tail_call(index):
                yield StepOrigin(StepKind.RESTORE, analysis, index)
        else:
            cached_depth = flow.compute_depth_after(index, analysis.states[index].cached_depth)
            for target_index in dict.fromkeys(flow.successors[index]):
                if analysis.states[target_index].cached_depth < cached_depth:
                    yield StepOrigin(StepKind.SPILL, analysis, index, target_index)

    def _allocate_locals(self) -> dict[int, dict[int, Local]]:
        """Declare the variables of every local, and return them by region and then by local number."""
        locals_by_region: dict[int, dict[int, Local]] = {}
        for analysis in self._analyses:
            for index, state in sorted(analysis.states.items()):
                summary = self.flow.summaries[index]
                region = analysis.regions[index]
                region_locals = locals_by_region.setdefault(region, {})
                for number in summary.loaded_locals + summary.stored_locals:
                    if number not in region_locals:
                        name = f"local{number}_{'any' if region == GENERAL_REGION else region}"
                        region_locals[number] = Local(self.variables.add_variable(name, INT))
                    local = region_locals[number]
                    may_read_unassigned = (
                        number in summary.loaded_locals
                        and not state.definitely_assigned & self.flow.local_bits[number]
                    )
                    if not local.assigned_flag and (may_read_unassigned or self._preserve_dead_locals):
                        assigned_flag = self.variables.add_variable(f"has_{local.variable.name}", INT)
                        region_locals[number] = local._replace(assigned_flag=assigned_flag)
        return locals_by_region

    def _predict_return_addresses(self) -> dict[int, list[int]]:
        """Map each region to the addresses that its returns are likely to jump to."""
        return_addresses: dict[int, list[int]] = {}
        indirect_targets = self.flow.indirect_targets[:MAX_PREDICTED_TARGETS]
        for address, (kind, analysis, index, _) in enumerate(self.step_origins):
            if analysis is self._precise_analysis and kind is StepKind.RESTORE:
                callees = [analysis.callees[index]] if index in analysis.callees else indirect_targets
                for region in {analysis.regions[callee] for callee in callees}:
                    return_addresses.setdefault(region, []).append(address)
        return return_addresses

    def create_initial_values(self) -> list[Any]:
        values: list[Any] = [0] * len(self.variables)
        values[self.stack.slot] = ArrayStorage(self.stack, [])
        self.frames.initialize_values(values, finish_address=len(self.step_origins) - 1)
        values[self._call_table.slot] = ArrayStorage(self._call_table, self._build_call_table())
        return values

    def _build_call_table(self) -> array[int]:
        """Return the contents of the call table, which is empty unless the program has indirect calls."""
        if not self.flow.has_indirect_calls:
            return array("q")
        precise_analysis, general_analysis = self._analyses
        call_table = array("q", [-1]) * self._call_table.capacity
        for guest_address, index in self.flow.indices_by_address.items():
            analysis = precise_analysis if index in self.flow.entries else general_analysis
            call_table[guest_address] = self._get_address(analysis, index)
        return call_table

    def get_dataflow_state(self, address: int) -> StackState:
        """Return the dataflow state before the step at `address`."""
        kind, analysis, index, _ = self.step_origins[address]
        if kind is StepKind.INSTRUCTION:
            return analysis.states[index]
        state = self.flow.compute_state_after(index, analysis.states[index])
        if kind is StepKind.FINISH:
            return state._replace(cached_depth=analysis.return_depths[analysis.regions[index]])
        if kind is StepKind.RESTORE:
            callee_region = self._get_callee_region(analysis, index)
            return state._replace(cached_depth=self._precise_analysis.return_depths[callee_region])
        return state

    def _get_callee_region(self, analysis: StackAnalysis, index: int) -> int:
        """Return the region that the call at `index` enters under `analysis`, or else `GENERAL_REGION`."""
        if index in analysis.callees:
            return self._precise_analysis.regions[analysis.callees[index]]
        return GENERAL_REGION

    def _get_target_depth(self, origin: StepOrigin) -> int:
        """Return the cached depth that the successor of the hidden step `origin` expects."""
        kind, analysis, index, target_index = origin
        match kind:
            case StepKind.SPILL:
                return analysis.states[target_index].cached_depth
            case StepKind.CALL if index in analysis.callees:
                return self._precise_analysis.states[analysis.callees[index]].cached_depth
            case StepKind.CALL:
                return 0
            case StepKind.RESTORE:
                return analysis.states[index + 1].cached_depth
        return analysis.return_depths[analysis.regions[index]]

    def list_saved_variables(self, return_address: int) -> list[Var]:
        origin = self.step_origins[return_address]
        if not self._may_reenter_region(origin):
            return []
        return self._list_assigned_variables(origin, self.flow.live_masks[origin.instruction_index])

    def _may_reenter_region(self, call: StepOrigin) -> bool:
        """Return whether `call` can reenter its own region. Only then does it overwrite its variables."""
        _, analysis, index, _ = call
        return self._get_callee_region(analysis, index) in self._recursive_regions[analysis.regions[index]]

    def _list_assigned_variables(self, origin: StepOrigin, mask: int = _ALL_LOCALS) -> list[Var]:
        """Return the variables of the locals in `mask` that may be assigned after the step `origin`."""
        _, analysis, index, _ = origin
        maybe_assigned = self.flow.compute_state_after(index, analysis.states[index]).maybe_assigned
        variables = []
        for number, local in self.locals[analysis.regions[index]].items():
            if self._preserve_dead_locals or mask & maybe_assigned & self.flow.local_bits[number]:
                variables.append(local.variable)
                if local.assigned_flag:
                    variables.append(local.assigned_flag)
        return variables

    def _get_address(self, analysis: StackAnalysis, index: int) -> int:
        return self._addresses[analysis][index]
