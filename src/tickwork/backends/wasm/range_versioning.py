"""Range versioning: one test before the fast path of a loop replaces the overflow checks in its body.

The test bounds the integers that the body reads, with room to grow beyond their current values. Interval
analysis over all unrolled copies then shows which results fit in 64 bits, and which divisions are unsigned.
If the test fails at run time, that iteration runs the loop's fully checked version.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tickwork.backends.wasm.blocks import BlockMap
from tickwork.backends.wasm.encoding import Op, i64_const
from tickwork.ir.nodes import Action, Apply, Const, Expression, Guard, GuardedLet, Let, Step, Var
from tickwork.ir.operations import INT, Operation
from tickwork.passes.integer_ranges import (
    NONNEGATIVE,
    Interval,
    Ranges,
    get_range,
    merge_ranges,
    propagate_ranges,
)

_I64_RANGE = Interval(-(2**63), 2**63 - 1)
_U32_RANGE = Interval(0, 2**32 - 1)
_DIVISIONS = "int.div", "int.mod"
# The assumed size of a factor, dividend or divisor, and of any other integer. Several products fit in a sum.
_NARROW_BITS = 30
_WIDE_BITS = 58
# A larger variable is assumed to stay within this many bits more than it has now.
_HEADROOM_BITS = 6
_MAX_ASSUMED_BITS = 61


class VersionedLoop(NamedTuple):
    """The `blocks` of a loop body that are valid if the variables start within the `assumptions`."""

    # Each interval has a power of two as its length.
    assumptions: dict[Var, Interval]
    blocks: BlockMap

    def encode_failure_test(self, encode_variable: Callable[[Var], bytes]) -> bytes:
        """Return a condition that holds if an assumption is violated. `encode_variable` reads a variable."""
        code = i64_const(0)
        for variable, (low, high) in self.assumptions.items():
            offset = encode_variable(variable) + i64_const(int(low)) + Op.I64_SUB
            code += offset + i64_const(int(high - low).bit_length()) + Op.I64_SHR_U + Op.I64_OR
        return code + i64_const(0) + Op.I64_NE


def version_loop(blocks: BlockMap, unroll_factor: int, values: Mapping[Var, int]) -> VersionedLoop:
    """Remove the overflow checks from `unroll_factor` copies of a loop body, if that saves more than it adds.

    `blocks` is the body in topological order, starting with the header. `values` are the current values.
    """
    steps = [step for block in blocks.values() for step in block.steps]
    if not any(_count_checks(step) for step in steps):
        return VersionedLoop({}, blocks)
    body = {
        address: block._replace(steps=list(map(_split_guarded_lets, block.steps)))
        for address, block in blocks.items()
    }
    assumptions = _choose_assumptions(steps, values)
    ranges_by_step = _analyze_copies(body, unroll_factor, dict(assumptions.items()))
    versioned_body = {
        address: block._replace(
            steps=[_remove_checks(step, ranges_by_step[step.address]) for step in block.steps]
        )
        for address, block in body.items()
    }
    remaining_count = sum(_count_checks(step) for block in versioned_body.values() for step in block.steps)
    removed_count = sum(map(_count_checks, steps)) - remaining_count
    if removed_count * unroll_factor < len(assumptions):
        return VersionedLoop({}, blocks)
    return VersionedLoop(assumptions, versioned_body)


def _list_operations(step: Step) -> list[Apply]:
    """Return the operations that the actions of `step` compute into temporaries."""
    lets = (action.let if isinstance(action, GuardedLet) else action for action in step.actions)
    return [let.value for let in lets if isinstance(let, Let) and isinstance(let.value, Apply)]


def _count_checks(step: Step) -> int:
    """Return the number of overflow checks in `step`, plus its tests for the width of a division."""
    operations = [value.operation for value in _list_operations(step)]
    return sum(
        operation.may_overflow_i64 + (operation.qualified_name in _DIVISIONS) for operation in operations
    )


def _split_guarded_lets(step: Step) -> Step:
    """Return `step` with guards in place of its fallbacks, which native code never computes."""
    actions: list[Action] = []
    for action in step.actions:
        actions += (
            (*map(Guard, action.conditions), action.let) if isinstance(action, GuardedLet) else [action]
        )
    return step._replace(actions=tuple(actions))


def _choose_assumptions(steps: Sequence[Step], values: Mapping[Var, int]) -> dict[Var, Interval]:
    """Return a bound for each variable that is an input of the arithmetic in `steps`, given its `values`."""
    factors = _find_inputs(steps, lambda operation: operation.qualified_name == "int.mul")
    division_operands = _find_inputs(steps, lambda operation: operation.qualified_name in _DIVISIONS)
    checked_operands = _find_inputs(steps, lambda operation: operation.may_overflow_i64)
    assumptions = {}
    for variable in sorted((checked_operands | division_operands) & values.keys()):
        value = int(values[variable])
        min_bits = _NARROW_BITS if variable in factors or variable in division_operands else _WIDE_BITS
        bits = max(min_bits, value.bit_length() + _HEADROOM_BITS)
        if variable.type is INT and bits <= _MAX_ASSUMED_BITS:
            low = 0 if variable in division_operands and value >= 0 else -(2**bits)
            assumptions[variable] = Interval(low, 2**bits - 1)
    return assumptions


def _find_inputs(steps: Sequence[Step], is_selected: Callable[[Operation], bool]) -> set[Var]:
    """Return the variables whose values before `steps` flow into an operation for which `is_selected` holds.

    The result is only a heuristic, because it treats `steps` as straight-line code.
    """
    inputs: set[Var] = set()
    for step in reversed(steps):
        needed_values: list[Expression] = [value for variable, value in step.writes if variable in inputs]
        needed_values += (value for value in _list_operations(step) if is_selected(value.operation))
        inputs.difference_update(variable for variable, _ in step.writes)
        sources = (source for value in needed_values for source in step.find_sources(value))
        inputs.update(source for source in sources if isinstance(source, Var))
    return inputs


def _analyze_copies(blocks: BlockMap, copy_count: int, entry_ranges: Ranges) -> dict[int, Ranges]:
    """Return the ranges during each step of `blocks`, by address, that hold in all `copy_count` copies."""
    ranges_by_step: dict[int, Ranges] = {}
    incoming_ranges = {next(iter(blocks)): entry_ranges}
    for _ in range(copy_count):
        for address, block in blocks.items():
            ranges = incoming_ranges.pop(address, {})
            for step in block.steps:
                ranges_during, ranges = propagate_ranges(step, ranges)
                ranges_by_step[step.address] = merge_ranges(
                    ranges_during, ranges_by_step.get(step.address, ranges_during)
                )
            if block.hammock:
                written = {variable for step in block.hammock.walk_steps() for variable, _ in step.writes}
                ranges = {variable: bounds for variable, bounds in ranges.items() if variable not in written}
            for successor in block.successors:
                incoming_ranges[successor] = merge_ranges(ranges, incoming_ranges.get(successor, ranges))
    return ranges_by_step


def _remove_checks(step: Step, ranges: Ranges) -> Step:
    """Return `step` with an unchecked form of each operation that is safe for the operand `ranges`."""

    def rewrite_action(action: Action) -> Action:
        if not (isinstance(action, Let) and isinstance(action.value, Apply)):
            return action
        operation, operands = action.value
        operand_ranges = [get_range(operand, ranges) for operand in operands]
        is_division = operation.qualified_name in _DIVISIONS
        if is_division and all(map(_U32_RANGE.contains_interval, operand_ranges)):
            operation = operation._replace(name=f"narrow_{operation.name}", may_overflow_i64=False)
        elif (
            is_division
            and isinstance(operands[1], Const)
            and all(map(NONNEGATIVE.contains_interval, operand_ranges))
        ):
            operation = operation._replace(name=f"unsigned_{operation.name}", may_overflow_i64=False)
        elif _I64_RANGE.contains_interval(get_range(action.value, ranges)):
            operation = operation._replace(may_overflow_i64=False)
        return Let(action.result, Apply(operation, operands))

    return step._replace(actions=tuple(map(rewrite_action, step.actions)))
