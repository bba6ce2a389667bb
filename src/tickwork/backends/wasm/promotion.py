"""Scalar promotion: chooses the variables that stay in locals throughout a loop.

A guest has more registers than the host. A promoted variable needs a host register in the whole loop, because
any exit may have to store it. So only the variables that save the most loads and stores are promoted.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from tickwork.analysis.calls import is_unconditional_call
from tickwork.analysis.loop_forest import ForestNode, Loop
from tickwork.backends.wasm.blocks import BasicBlock, BlockMap
from tickwork.backends.wasm.variables import Promotion
from tickwork.ir.nodes import Var

# An x86-64 processor has 16 registers. The runtime, the fuel and short-lived values need the others.
_MAX_PROMOTED_VARIABLES = 8
# A value that is carried from one iteration to the next would also wait for store forwarding.
_CARRIED_WEIGHT = 4
# The executions that are assumed for an unprofiled block.
_PRIOR_COUNT = 0.5


class PromotionPlanner:
    """Plans the loops of `blocks`. `float_variables` use other registers, so their number is not limited."""

    def __init__(self, blocks: BlockMap, float_variables: Container[Var]) -> None:
        self._blocks = blocks
        self._float_variables = float_variables
        self._accesses: dict[int, tuple[set[Var], set[Var]]] = {}

    def plan_promotion(self, loop: Loop, outer: Promotion) -> Promotion:
        """Return the promotion for `loop`, which is nested in code that has the promotion `outer`."""
        savings: Counter[Var] = Counter()
        written: set[Var] = set()
        exposed: set[Var] = set()
        call_count = 0.0
        for address, count in self._walk_blocks(loop.children, self._count_executions(loop.header)):
            block_reads, block_writes = self._get_accesses(address)
            exposed |= block_reads - written
            written |= block_writes
            for variable in (*block_reads, *block_writes):
                savings[variable] += count  # type: ignore[assignment]
            if is_unconditional_call(self._blocks[address].steps[-1]):
                call_count += count

        def estimate_gain(variable: Var) -> float:
            # Each call stores the promoted variables that are dirty, and reloads all of them.
            gain = savings[variable] - call_count * (2 if variable in written else 1)
            return gain * _CARRIED_WEIGHT if variable in written and variable in exposed else gain

        ranked = sorted(savings, key=lambda variable: (-estimate_gain(variable), variable.slot))
        candidates = [variable for variable in ranked if estimate_gain(variable) > 0]
        if not call_count:
            # Spare registers keep the outer loop's variables, which saves storing and reloading them.
            candidates += sorted(outer.variables.difference(candidates))
        integers = [variable for variable in candidates if variable not in self._float_variables]
        variables = frozenset(candidates).difference(integers[_MAX_PROMOTED_VARIABLES:])
        promotion = Promotion(variables, variables & (written | outer.dirty_variables))
        return outer if promotion == outer else promotion

    def _walk_blocks(self, forest: Sequence[ForestNode], max_count: float) -> Iterator[tuple[int, float]]:
        """Yield each block of `forest` in order, with its execution count up to `max_count`.

        An inner loop has its own promotion, so its variables matter only when it is entered or left.
        """
        for node in forest:
            if isinstance(node, Loop):
                yield from self._walk_blocks(node.children, max_count / 2)
            else:
                yield node, min(self._count_executions(node), max_count)

    def _count_executions(self, address: int) -> float:
        return sum(self._blocks[address].edge_counts.values()) + _PRIOR_COUNT

    def _get_accesses(self, address: int) -> tuple[set[Var], set[Var]]:
        if address not in self._accesses:
            self._accesses[address] = _find_accesses(self._blocks[address])
        return self._accesses[address]


def _find_accesses(block: BasicBlock) -> tuple[set[Var], set[Var]]:
    """Return the variables that `block` reads before it writes them, and those that it writes."""
    reads: set[Var] = set()
    writes: set[Var] = set()
    for step in block.steps:
        reads |= step.get_read_variables() - writes
        writes.update([variable for variable, _ in step.writes])
    if block.hammock:
        # A select reads the old value of each variable that an arm writes.
        arm_steps = list(block.hammock.walk_steps())
        reads |= set[Var]().union(*(step.get_used_variables() for step in arm_steps)) - writes
        writes.update(variable for step in arm_steps for variable, _ in step.writes)
    return reads, writes
