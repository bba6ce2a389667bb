"""Dataflow analyses of a stack program: static stack caching, and assignment and liveness of locals.

Stack caching keeps the top values of the stack in variables. The analysis finds how many can be cached before
each instruction, as the minimum over all incoming edges. It is interprocedural: calls and returns are edges
too, so arguments and results stay in variables as far as all callers or all returns agree.

A region is a set of instructions that jumps connect, which approximates a function. Each region has its own
variables for locals, so a call has to save them only if it can reenter the caller's region.

An indirect call can go to any instruction. The *precise* analysis covers the entry point, direct callees and
address-taken labels. For other targets there is a second, *general* analysis, which assumes nothing. Its code
can call any function, so in a program with indirect calls no function receives or returns cached values.
"""

__lazy_modules__ = ["tickwork.analysis.calls"]

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from operator import or_
from typing import NamedTuple

from tickwork.analysis.calls import find_recursive_groups
from tickwork.analysis.components import find_connected_components
from tickwork.analysis.dataflow import solve_dataflow
from tickwork.analysis.graph import compute_predecessors
from tickwork.isa.declarations import Instruction, Kind
from tickwork.isa.stacks.effects import CallKind, InstructionSummary, StackDeclaration, summarize_instruction

# The maximum number of cached values within a function, and across a call or return.
MAX_CACHED_DEPTH = 12
_MAX_CACHED_ACROSS_CALLS = 4
# The region of all instructions in the general analysis, which also stands for an unknown callee.
GENERAL_REGION = -1

# The implicit return after the last instruction.
_END = InstructionSummary(
    falls_through=False,
    jumps=False,
    call_kind=None,
    returns=True,
    loaded_locals=(),
    stored_locals=(),
    pushes_operand=False,
)


class StackState(NamedTuple):
    """The dataflow state before an instruction."""

    # The number of values on top of the stack that are cached in variables.
    cached_depth: int
    # Bit masks of the locals that are assigned on every path to the instruction, and on some path.
    definitely_assigned: int
    maybe_assigned: int


class StackControlFlow:
    """The control-flow graph of a program. Its nodes are instruction indices, and one more for the end."""

    def __init__(
        self,
        instructions: Sequence[Instruction],
        start_index: int,
        indices_by_address: Mapping[int, int],
        address_taken_labels: Collection[int],
    ) -> None:
        """Build the graph of `instructions`, whose entry point is at `start_index`.

        `indices_by_address` maps each guest code address to its instruction index. `address_taken_labels` has
        the indices whose labels are used as values.
        """
        self.instructions = instructions
        self.start_index = start_index
        self.indices_by_address = indices_by_address
        self.declarations: list[StackDeclaration] = [item.declaration for item in instructions]  # type: ignore[misc]
        arguments = (instruction.arguments for instruction in instructions)
        self.summaries = [*map(summarize_instruction, self.declarations, arguments, strict=True), _END]
        local_numbers = {
            number for summary in self.summaries for number in summary.loaded_locals + summary.stored_locals
        }
        # The bit that stands for each local in a mask.
        self.local_bits = {number: 1 << position for position, number in enumerate(sorted(local_numbers))}

        call_kinds = {
            index: summary.call_kind for index, summary in enumerate(self.summaries) if summary.call_kind
        }
        # The target of each call whose target is known.
        self.callees = self._resolve_callees(call_kinds, address_taken_labels)
        self.has_indirect_calls = len(self.callees) < len(call_kinds)
        # The likely targets of indirect calls.
        self.indirect_targets = sorted(address_taken_labels) if self.has_indirect_calls else []
        # The entry point of the program, and that of each function.
        self.entries = {start_index, *self.callees.values(), *self.indirect_targets}
        # The intraprocedural edges: a call leads to the next instruction.
        self.successors = list(map(self._compute_successors, range(len(self.summaries))))
        # The mask of the locals that each instruction assigns.
        self.assigned_masks = [
            self.build_mask(summary.stored_locals) if summary.stored_locals else 0
            for summary in self.summaries
        ]

    @cached_property
    def live_masks(self) -> dict[int, int]:
        """For each node: the mask of the locals that a later instruction may load before it stores them."""

        def compute_live_in(index: int, live_out: int) -> int:
            loaded_mask = self.build_mask(set(self.summaries[index].loaded_locals))
            return live_out & ~self.assigned_masks[index] | loaded_mask

        indices = range(len(self.summaries))
        predecessors = compute_predecessors(indices, self.successors.__getitem__)
        return solve_dataflow(
            dict.fromkeys(indices, 0), predecessors.__getitem__, compute_live_in, join=or_, is_backward=True
        )

    def get_label_target(self, index: int) -> int:
        """Return the index that the label operand of the instruction at `index` refers to."""
        return int(self.instructions[index].arguments[self.declarations[index].kinds.index(Kind.LABEL)])

    def _resolve_callees(
        self, call_kinds: Mapping[int, CallKind], address_taken_labels: Collection[int]
    ) -> dict[int, int]:
        """Map each call in `call_kinds` to its target, if that is a label or a constant pushed just before.

        The pushed constant does not count if the call can be reached without the push, which is assumed of
        `address_taken_labels` too.
        """
        label_callees = {
            index: self.get_label_target(index)
            for index, kind in call_kinds.items()
            if kind is CallKind.LABEL
        }
        pushed_callees = {
            index: self._find_pushed_target(index)
            for index, kind in call_kinds.items()
            if kind is CallKind.TOP
        }
        jump_targets = (
            self.get_label_target(index) for index, summary in enumerate(self.summaries) if summary.jumps
        )
        # These start basic blocks, so they can be reached other than from the previous instruction.
        leaders = {
            self.start_index,
            *address_taken_labels,
            *label_callees.values(),
            *pushed_callees.values(),
            *jump_targets,
        }
        return label_callees | {
            index: target
            for index, target in pushed_callees.items()
            if target is not None and index not in leaders
        }

    def _find_pushed_target(self, index: int) -> int | None:
        """Return the index whose address the instruction before `index` pushes as a constant, if it does."""
        previous = self.summaries[index - 1]
        if not previous.pushes_operand or previous.call_kind or not previous.falls_through:
            return None
        value = self.instructions[index - 1].arguments[self.declarations[index - 1].kinds.index(Kind.VALUE)]
        return self.indices_by_address.get(value) if isinstance(value, int) else None

    def is_tail_call(self, index: int) -> bool:
        """Return whether the instruction at `index` is a call that is followed by a plain return."""
        if not self.summaries[index].call_kind:
            return False
        next_index = index + 1
        preserves_stack = (
            next_index == len(self.instructions) or self.declarations[next_index].effect.strip() == "--"
        )
        return self.summaries[next_index].returns and preserves_stack

    def _compute_successors(self, index: int) -> list[int]:
        """Return the intraprocedural successors of `index`, with the fall-through edge first."""
        summary = self.summaries[index]
        falls_through = summary.falls_through and not (summary.call_kind and self.is_tail_call(index))
        successors = [index + 1] if falls_through else []
        if summary.jumps:
            successors.append(self.get_label_target(index))
        return successors

    def build_mask(self, local_numbers: Collection[int]) -> int:
        """Return the bit mask of `local_numbers`."""
        return sum(self.local_bits[number] for number in local_numbers)

    def compute_depth_after(self, index: int, cached_depth: int) -> int:
        """Return the number of cached values after the instruction at `index`, from `cached_depth` before."""
        if index >= len(self.instructions):
            return cached_depth
        declaration = self.declarations[index]
        return max(0, cached_depth - len(declaration.input_types)) + len(declaration.output_types)

    def compute_state_after(self, index: int, state: StackState) -> StackState:
        """Return the dataflow state after the instruction at `index`, given the `state` before it."""
        assigned = self.assigned_masks[index]
        return StackState(
            self.compute_depth_after(index, state.cached_depth),
            state.definitely_assigned | assigned,
            state.maybe_assigned | assigned,
        )


class StackAnalysis:
    """The analysis result: a dataflow state and a region for each reachable instruction."""

    def __init__(self, graph: StackControlFlow, is_general: bool) -> None:
        """Analyze `graph`. If `is_general` is true, assume that every instruction can be called."""
        # The number of cached values at the returns of each region.
        self.return_depths = {GENERAL_REGION: 0}
        if is_general:
            unknown_state = StackState(0, 0, graph.build_mask(graph.local_bits))
            self.states = dict.fromkeys(range(len(graph.summaries)), unknown_state)
            self.regions = dict.fromkeys(self.states, GENERAL_REGION)
        else:
            assignments = _analyze_assignments(graph)
            edges = [(index, successor) for index in assignments for successor in graph.successors[index]]
            self.regions = find_connected_components(assignments, edges)
            cached_depths, self.return_depths = _analyze_cached_depths(graph, self.regions)
            self.states = {
                index: StackState(cached_depths[index], *masks) for index, masks in assignments.items()
            }
        # In the general case, a call cannot rely on the push before it.
        self.callees = {
            index: callee
            for index, callee in graph.callees.items()
            if not is_general or graph.summaries[index].call_kind is CallKind.LABEL
        }


def _analyze_assignments(graph: StackControlFlow) -> dict[int, tuple[int, int]]:
    """Map each reachable node of `graph` to the masks of the definitely and the possibly assigned locals."""
    assigned_masks = graph.assigned_masks
    return solve_dataflow(
        dict.fromkeys(graph.entries, (0, 0)),
        graph.successors.__getitem__,
        transfer=lambda index, masks: (masks[0] | assigned_masks[index], masks[1] | assigned_masks[index]),
        join=lambda old, new: (old[0] & new[0], old[1] | new[1]),
    )


def _analyze_cached_depths(
    graph: StackControlFlow, regions: Mapping[int, int]
) -> tuple[dict[int, int], dict[int, int]]:
    """Return the cached depth before each node of `graph`, and at the returns of each of its `regions`.

    The analysis is optimistic: it starts from the maximum depths, and lowers them until all edges agree.
    """
    callee_regions = {
        index: regions[graph.callees[index]] if index in graph.callees else GENERAL_REGION
        for index in regions
        if graph.summaries[index].call_kind
    }
    # A tail call returns on behalf of its caller, so both regions must return the same depth. Each group of
    # such regions gets one virtual return node, which is numbered after the real nodes.
    shared_returns = [
        (regions[index], callee) for index, callee in callee_regions.items() if graph.is_tail_call(index)
    ]
    if graph.has_indirect_calls:
        shared_returns += [(GENERAL_REGION, regions[entry]) for entry in graph.entries]
    groups = find_connected_components({GENERAL_REGION, *regions.values()}, shared_returns)
    # `GENERAL_REGION` is the lowest group number, so subtracting it makes each offset non-negative.
    return_nodes = {region: len(graph.summaries) + group - GENERAL_REGION for region, group in groups.items()}

    interprocedural_edges: dict[int, list[int]] = {node: [] for node in return_nodes.values()}
    for index, region in regions.items():
        if index in callee_regions:
            interprocedural_edges[return_nodes[callee_regions[index]]] += graph.successors[index]
            interprocedural_edges[index] = [graph.callees[index]] if index in graph.callees else []
        elif graph.summaries[index].returns:
            interprocedural_edges[index] = [return_nodes[region]]

    successors = dict(enumerate(graph.successors)) | interprocedural_edges

    def transfer_depth(node: int, depth: int) -> int:
        max_depth = _MAX_CACHED_ACROSS_CALLS if node in interprocedural_edges else MAX_CACHED_DEPTH
        return min(max_depth, graph.compute_depth_after(node, depth))

    external_entries = graph.entries if graph.has_indirect_calls else [graph.start_index]
    initial_depths = dict.fromkeys(regions, MAX_CACHED_DEPTH)
    initial_depths |= dict.fromkeys(return_nodes.values(), _MAX_CACHED_ACROSS_CALLS)
    initial_depths |= dict.fromkeys([return_nodes[GENERAL_REGION], *external_entries], 0)
    depths = solve_dataflow(initial_depths, successors.__getitem__, transfer_depth, join=min)
    return depths, {region: depths[node] for region, node in return_nodes.items()}


def find_recursive_regions(graph: StackControlFlow, analysis: StackAnalysis) -> dict[int, frozenset[int]]:
    """Map each region of `analysis` to the regions of `graph` that it is mutually recursive with."""
    regions = analysis.regions
    call_graph: dict[int, set[int]] = {region: set() for region in regions.values()}
    call_graph[GENERAL_REGION] = {regions[entry] for entry in graph.entries}
    for index, region in regions.items():
        if graph.summaries[index].call_kind:
            call_graph[region].add(
                regions[analysis.callees[index]] if index in analysis.callees else GENERAL_REGION
            )
    return find_recursive_groups(call_graph)
