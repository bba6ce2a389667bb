"""Basic blocks, and their formation from the control-flow graph of steps.

A block is a sequence of steps with one entry, whose addresses are consecutive except around an inlined call.
It may end in a hammock, which `passes.if_conversion` defines. Its only successor is then the join point.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tickwork.ir.nodes import Goto, KernelCall, Step
from tickwork.passes.if_conversion import Hammock
from tickwork.passes.inlining import FIRST_CLONE_ADDRESS

_MAX_BLOCK_STEPS = 200


class BasicBlock(NamedTuple):
    """A block, which is identified by the address of its first step."""

    steps: list[Step]
    successors: tuple[int, ...]
    # The hammock that starts at the last step, if that branch is if-converted.
    hammock: Hammock | None = None
    # The profiled count of the edge to each successor.
    edge_counts: Mapping[int, int] = {}
    # The kernel calls that have been sunk from the last step onto its edges.
    edge_calls: Mapping[int, tuple[KernelCall, ...]] = {}

    @property
    def all_steps(self) -> list[Step]:
        """Its own steps, followed by those in the arms of its hammock."""
        return [*self.steps, *(self.hammock.walk_steps() if self.hammock else ())]

    @property
    def has_static_successors(self) -> bool:
        """Whether it ends in a goto, a branch or a call. An indirect jump has predicted successors."""
        last_step = self.steps[-1]
        return bool(last_step.targets) or last_step.return_address is not None

    @property
    def profiled_successors(self) -> tuple[int, ...]:
        """The successors whose edges have a nonzero count in the profile."""
        return tuple(filter(self.edge_counts.get, self.successors))


# The blocks by address.
type BlockMap = Mapping[int, BasicBlock]


def count_steps(blocks: BlockMap, addresses: Collection[int]) -> int:
    """Return the total number of steps in those `blocks` that start at `addresses`."""
    return sum(len(blocks[address].all_steps) for address in addresses)


def build_basic_blocks(
    steps: Mapping[int, Step],
    successors: Mapping[int, tuple[int, ...]],
    hammocks: Mapping[int, Hammock],
    leaders: Collection[int],
    edge_counts: Mapping[tuple[int, int], int],
) -> dict[int, BasicBlock]:
    """Group `steps`, whose CFG edges are `successors`, into blocks.

    `hammocks` has the if-converted branches by address. Each address in `leaders` starts a block.
    `edge_counts` is the profile, by source and target address.
    """
    edges, in_degrees = _collapse_hammocks(
        {address: successors[address] for address in steps}, hammocks, leaders
    )
    merged_successors = {
        address: targets[0]
        for address, targets in edges.items()
        if _falls_through(steps[address])
        and targets[0] in edges
        and in_degrees[targets[0]] == 1
        and targets[0] not in leaders
    }
    merged_addresses = set(merged_successors.values())
    # A cycle may consist of merged steps only, so those are tried as leaders too.
    worklist = sorted(edges, key=lambda address: (address not in merged_addresses, -address))
    remaining_addresses = set(edges)
    blocks: dict[int, BasicBlock] = {}
    while worklist:
        address = worklist.pop()
        if address not in remaining_addresses:
            continue
        block_steps = [steps[address]]
        remaining_addresses.remove(address)
        while merged_successors.get(address) in remaining_addresses:
            if len(block_steps) == _MAX_BLOCK_STEPS:
                worklist.append(merged_successors[address])
                break
            address = merged_successors[address]
            block_steps.append(steps[address])
            remaining_addresses.remove(address)
        counts = {target: edge_counts.get((address, target), 0) for target in successors[address]}
        if hammock := hammocks.get(address):
            counts = {hammock.join_address: sum(counts.values())}
        blocks[block_steps[0].address] = BasicBlock(block_steps, edges[address], hammock, counts)
    return blocks


def _falls_through(step: Step) -> bool:
    """Return whether `step` always continues at the next address, or into, within or out of a clone."""
    if not isinstance(step.terminator, Goto) or step.return_address is not None:
        return False
    target = step.terminator.target
    return target == step.address + 1 or max(target, step.address) >= FIRST_CLONE_ADDRESS


def _collapse_hammocks(
    successors: Mapping[int, tuple[int, ...]], hammocks: Mapping[int, Hammock], leaders: Collection[int]
) -> tuple[dict[int, tuple[int, ...]], Counter[int]]:
    """Return the CFG `successors` with each of `hammocks` as a single edge, and the in-degree of each node.

    A step in an arm is removed, unless it is one of `leaders`, or can be reached from outside the hammock.
    """
    edges = {
        address: (hammocks[address].join_address,) if address in hammocks else targets
        for address, targets in successors.items()
    }
    in_degrees = Counter(target for targets in edges.values() for target in targets)
    arm_addresses = {step.address for hammock in hammocks.values() for step in hammock.walk_steps()}
    arm_addresses.difference_update(leaders)
    worklist = list(arm_addresses)
    while worklist:
        address = worklist.pop()
        if address in arm_addresses and address in edges and in_degrees[address] == 0:
            in_degrees.subtract(edges[address])
            worklist += edges.pop(address)
    return edges, in_degrees
