"""Chooses the unroll factors of innermost loops. All copies of the body share one fuel check.

A small loop is unrolled if its profiled trip count allows. A loop with a high trip count is also
versioned: it gets a fast path, which omits its cold blocks and the checks that `loop_predication` hoists.
"""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from tickwork.analysis.calls import is_unconditional_call
from tickwork.analysis.loop_forest import ForestNode, Loop, get_header, get_members
from tickwork.backends.profile import MIN_EDGE_SAMPLES
from tickwork.backends.wasm.blocks import BlockMap, count_steps
from tickwork.ir.nodes import Apply, Var

# An edge with a lower probability than this is cold.
COLD_PROBABILITY = 0.2

# The limits on the copies and the total steps of the fully checked body, and then those of the fast path.
_MAX_UNROLL_FACTOR = 8
_MAX_UNROLLED_STEPS = 36
_MAX_FAST_PATH_FACTOR = 16
_MAX_FAST_PATH_STEPS = 128
# The unrolled body should run at least this many times before the loop exits.
_MIN_UNROLLED_RUNS = 3
# The exit count that is assumed for a loop whose profile has no exit.
_MIN_EXIT_COUNT = 0.25


class UnrollPlanner(NamedTuple):
    """Plans the unrolling of the loops of one function."""

    blocks: BlockMap
    # The headers of the loops that have a summary, and those of them where it is tried only on entry. The
    # latter may get a fast path, for the iterations that the summary does not cover.
    summarized_headers: Container[int]
    entry_summary_headers: Container[int] = ()

    def choose_unroll_factor(self, loop: Loop) -> int:
        """Return the number of copies of the fully checked body of `loop`."""
        if loop.header in self.summarized_headers or not any(self.blocks[loop.header].edge_counts.values()):
            return 1
        blocks = {address: self.blocks[address] for address in loop.members}
        max_factor = min(_MAX_UNROLL_FACTOR, _estimate_max_factor(loop, blocks))
        return max(1, self._count_fitting_copies(loop.children, max_factor, _MAX_UNROLLED_STEPS))

    def plan_fast_path_unrolling(self, loop: Loop) -> tuple[int, BlockMap]:
        """Return the unroll factor and the ordered blocks of the fast path of `loop`.

        A factor of 0 means that the loop gets no fast path.
        """
        entry_counts = self._count_child_entries(loop)
        iteration_count = entry_counts[loop.header]
        needs_summary = (
            loop.header in self.summarized_headers and loop.header not in self.entry_summary_headers
        )
        if iteration_count < MIN_EDGE_SAMPLES or needs_summary:
            return 0, {}
        hot_children = [
            child
            for child in loop.children
            if entry_counts[get_header(child)] >= COLD_PROBABILITY * iteration_count
        ]
        hot_blocks = {address: self.blocks[address] for address in map(get_header, hot_children)}
        max_factor = max(1, min(_MAX_FAST_PATH_FACTOR, _estimate_max_factor(loop, hot_blocks)))
        return self._count_fitting_copies(hot_children, max_factor, _MAX_FAST_PATH_STEPS), hot_blocks

    def _count_child_entries(self, loop: Loop) -> Counter[int]:
        """Return how often each child of `loop`, by header, was entered from inside the loop."""
        child_by_address = {
            address: get_header(child) for child in loop.children for address in get_members(child)
        }
        entry_counts = Counter[int]()
        for source, source_child in child_by_address.items():
            for target, count in self.blocks[source].edge_counts.items():
                enters_other_child = child_by_address.get(target, source_child) != source_child
                if target == loop.header or enters_other_child:
                    entry_counts[child_by_address[target]] += count
        return entry_counts

    def _count_fitting_copies(self, body: Sequence[ForestNode], max_factor: int, max_steps: int) -> int:
        """Return how many copies of `body` fit in `max_steps`, up to `max_factor`.

        The result is 0 if `body` contains an inner loop, a call, or a summary after its header.
        """
        if any(isinstance(child, Loop) or child in self.summarized_headers for child in body[1:]):
            return 0
        if any(is_unconditional_call(self.blocks[get_header(child)].steps[-1]) for child in body):
            return 0
        return min(max_factor, max_steps // count_steps(self.blocks, list(map(get_header, body))))


def find_accumulators(blocks: BlockMap) -> set[Var]:
    """Return the variables that the loop body `blocks` combines with other values that it computes.

    Cranelift computes such a reduction only where its result is used, which is after the last unrolled copy.
    It would spill the operands of all copies until then, unless the accumulator is stored in between.
    """
    steps = [step for block in blocks.values() for step in block.steps]
    if not any(step.uses_memory() for step in steps):
        return set()
    accumulators: set[Var] = set()
    overwritten_variables: set[Var] = set()
    written_variables = {variable for step in steps for variable, _ in step.writes}
    for step in steps:
        for variable, value in step.writes:
            operands = set(value.operands) if isinstance(value, Apply) else set()
            if variable not in operands:
                overwritten_variables.add(variable)
            elif not written_variables.isdisjoint(operands - {variable}):
                accumulators.add(variable)
    return accumulators - overwritten_variables


def _estimate_max_factor(loop: Loop, blocks: BlockMap) -> int:
    """Return the largest useful unroll factor for the `blocks` of `loop`, from their profiled trip count."""
    edge_counts = [edge_count for block in blocks.values() for edge_count in block.edge_counts.items()]
    iteration_count = sum(count for target, count in edge_counts if target == loop.header)
    exit_count = sum(count for target, count in edge_counts if target not in blocks)
    return int(iteration_count / max(exit_count, _MIN_EXIT_COUNT) / _MIN_UNROLLED_RUNS)
