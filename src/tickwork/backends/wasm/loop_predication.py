"""Loop predication: hoists the exit tests and bounds checks out of the unrolled body of an innermost loop.

The body is executed symbolically for all of its copies. An exit test whose operands are induction variables
cannot exit if they are far enough apart at the start. The accesses that share a base need only one check of
their whole range. If a hoisted check fails at run time, the loop runs its fully checked version instead.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tickwork.analysis.addresses import AddressAnalysis, BaseOffset
from tickwork.backends.wasm.blocks import BasicBlock, BlockMap
from tickwork.backends.wasm.memory import AddressRange, AddressTranslator
from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Apply, Branch, Const, Expression, Goto, Load, Step, Store, Var
from tickwork.ir.operations import INT, WORD
from tickwork.runtime.guest_memory import MemoryRegion

# The left and right operand of a comparison in one iteration.
type Operands = tuple[BaseOffset, BaseOffset]


class LoopPredication(NamedTuple):
    """The checks to make before the unrolled body, and the body that is valid if they pass."""

    # The address analysis at the start of the body.
    entry_state: AddressAnalysis
    # The conditions that replace exit tests, and the ranges whose checks replace those of single accesses.
    conditions: list[Expression]
    address_ranges: list[AddressRange]
    # The body without the hoisted exit tests.
    blocks: dict[int, BasicBlock]


def hoist_loop_checks(blocks: BlockMap, unroll_factor: int, translator: AddressTranslator) -> LoopPredication:
    """Hoist the checks out of `unroll_factor` copies of a loop body.

    `blocks` is the body in topological order, starting with the header. Accesses share a check only if
    `translator` expects them in the same region.
    """
    read_variables = set[Var]().union(
        *(step.get_read_variables() for block in blocks.values() for step in block.steps)
    )
    entry_state = AddressAnalysis.from_entry_variables(read_variables)
    access_groups: dict[tuple[Expression, MemoryRegion | None], list[AddressRange]] = {}
    comparisons: dict[int, list[Operands]] = {}
    for step, state in _execute_symbolically(blocks, unroll_factor, entry_state):
        for action in step.actions:
            if isinstance(action, Load | Store):
                address, _ = state.evaluate_expression(action.address)
                group = access_groups.setdefault((address.base, translator.memory_regions[step.address]), [])
                group.append(translator.describe_access(step.address, action, address))
        if comparison := _get_word_comparison(step):
            left, right = (state.evaluate_expression(operand)[0] for operand in comparison.operands)
            comparisons.setdefault(step.address, []).append((left, right))

    conditions = []
    predicated_blocks = dict(blocks)
    for block_address, block in blocks.items():
        *steps, last_step = block.steps
        comparison = _get_word_comparison(last_step)
        targets_in_loop = [target for target in last_step.targets if target in blocks]
        if block.hammock or comparison is None or len(targets_in_loop) != 1:
            continue
        continues_if_true = last_step.targets[0] in blocks
        condition = _hoist_exit_test(
            comparison.operation.name, continues_if_true, comparisons[last_step.address]
        )
        if condition:
            conditions.append(condition)
            steps.append(last_step._replace(terminator=Goto(targets_in_loop[0])))
            predicated_blocks[block_address] = block._replace(steps=steps)
    merged_groups = (
        _merge_accesses(group, translator.max_hoisted_offset) for group in access_groups.values()
    )
    address_ranges = list(filter(None, merged_groups))[: translator.max_available_checks]
    return LoopPredication(entry_state, conditions, address_ranges, predicated_blocks)


def _get_word_comparison(step: Step) -> Apply | None:
    """Return the branch condition of `step` if it compares two words and does not guard the writes."""
    match step.terminator:
        case Branch(Apply(operation) as condition) if (
            operation.is_comparison and not step.has_conditional_writes
        ):
            return condition if operation.operand_types[0] is WORD else None
    return None


def _execute_symbolically(
    blocks: BlockMap, iteration_count: int, entry_state: AddressAnalysis
) -> Iterator[tuple[Step, AddressAnalysis]]:
    """Yield each step of `blocks`, `iteration_count` times, with the state before it, from `entry_state`."""
    incoming_states = {next(iter(blocks)): entry_state}
    for _ in range(iteration_count):
        for address, block in blocks.items():
            state = incoming_states.pop(address, AddressAnalysis())
            for step in block.steps:
                yield step, state
                state = state.apply_writes(step.writes)
            conditional_steps = list(block.hammock.walk_steps()) if block.hammock else []
            if block.steps[-1].has_conditional_writes:
                conditional_steps.append(block.steps[-1])
            state = state.invalidate_variables(
                [variable for step in conditional_steps for variable, _ in step.writes]
            )
            for successor in block.successors:
                incoming_states[successor] = state.intersect_with(incoming_states.get(successor, state))


def _hoist_exit_test(name: str, continues_if_true: bool, iterations: Sequence[Operands]) -> Expression | None:
    """Return a condition under which an exit branch is taken in none of `iterations`, or else None.

    The test is the comparison `name`, and the loop continues while its result equals `continues_if_true`. The
    operands must only move towards each other. The condition is that their initial difference is larger
    than the distance that they move, which also rules out wraparound.
    """
    first_left, first_right = iterations[0]
    if not (first_left.is_computable_at_entry and first_right.is_computable_at_entry):
        return None
    if any(left.base != first_left.base or right.base != first_right.base for left, right in iterations):
        return None
    operand_deltas = [
        (left.get_offset_from(first_left), right.get_offset_from(first_right)) for left, right in iterations
    ]
    # How each operand's delta from the first iteration changes `left - right`.
    changes = [change for left, right in operand_deltas for change in (left, -right)]
    if name in ("gt", "ge", "gt_u", "ge_u"):
        is_left_greater = continues_if_true
    elif (name, continues_if_true) in (("ne", True), ("eq", False)):
        is_left_greater = min(changes) < 0
    else:
        return None
    moves_apart = max(changes) > 0 if is_left_greater else min(changes) < 0
    if moves_apart:
        return None
    distance = max(abs(left - right) for left, right in operand_deltas)
    greater, lesser = (first_left, first_right) if is_left_greater else (first_right, first_left)
    is_signed = name not in ("gt_u", "ge_u")
    difference = apply_operation("sub", _widen_word(greater, is_signed), _widen_word(lesser, is_signed))
    return apply_operation("gt", difference, Const(distance, INT))


def _widen_word(word: BaseOffset, is_signed: bool) -> Expression:
    """Return `word` as an integer, sign-extended if `is_signed` and otherwise zero-extended."""
    if is_signed:
        return apply_operation("widen", word.to_expression())
    return apply_operation("pack", word.to_expression(), Const(0, WORD))


def _merge_accesses(accesses: Sequence[AddressRange], max_offset: int) -> AddressRange | None:
    """Return the range up to `max_offset` that covers `accesses`, or None if it is not worth hoisting."""
    if len(accesses) == 1 or not accesses[0].start.is_computable_at_entry:
        return None
    merged: AddressRange | None = accesses[0]
    for access in accesses:
        merged = merged and merged.merge_with(access, max_offset)
    return merged
