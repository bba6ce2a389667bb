"""Speculative constant propagation: a forward dataflow analysis, followed by substitution and folding.

The analysis is seeded with the values that the variables have at compile time. So a register that holds 1
throughout a loop costs nothing, and neither does a sanitizer shadow that stays clean. The result is only
valid under that assumption: code that enters a step from outside must first check `get_assumptions`.
"""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from tickwork.analysis.dataflow import solve_dataflow
from tickwork.ir.builder import apply_operation, build_application
from tickwork.ir.nodes import Apply, Const, Expression, Guard, Load, Step, Var
from tickwork.ir.operations import BOOL, INT, evaluate_operation, fits_i64
from tickwork.ir.rewriting import map_operands

# The constant value of each variable or temporary that has one.
type ConstantMap = Mapping[Any, Const]

_TRUE = Const(1, BOOL)


class PropagationResult(NamedTuple):
    """The rewritten steps, and the assumptions under which they are valid."""

    steps: dict[int, Step]
    # The constants before each step, by address.
    constants: Mapping[int, ConstantMap]
    # The variables whose constant value was used to rewrite some step.
    speculated_variables: set[Var]

    def get_assumptions(self, address: int) -> dict[Var, int]:
        """Return the values that variables must have for execution to start at `address`."""
        constants = self.constants.get(address, {})
        return {
            variable: constants[variable].value for variable in self.speculated_variables & constants.keys()
        }


def propagate_constants(
    steps: Mapping[int, Step],
    successors: Mapping[int, Sequence[int]],
    entries: Iterable[int],
    entry_constants: ConstantMap,
    clobbered_variables: Mapping[int, Collection[Var]],
    untracked_variables: Container[Var] = (),
) -> PropagationResult:
    """Propagate constants through `steps`, along the CFG edges in `successors`.

    The variables have the `entry_constants` at each of `entries`, and at a step that is not reachable from
    those or from a lower address. A call is assumed to preserve them, and to clobber every other constant.
    `clobbered_variables` has, by address, variables that may change on the way into that step.
    `untracked_variables` are never constant.
    """

    def apply_clobbers(address: int, constants: ConstantMap) -> ConstantMap:
        clobbered = clobbered_variables.get(address)
        if not clobbered:
            return constants
        return {variable: value for variable, value in constants.items() if variable not in clobbered}

    def transfer_constants(address: int, constants: ConstantMap) -> ConstantMap:
        step = steps[address]
        constants = _apply_writes(step, apply_clobbers(address, constants), untracked_variables)
        return constants if step.return_address is None else _intersect_constants(constants, entry_constants)

    def get_successors(address: int) -> list[int]:
        return [successor for successor in successors[address] if successor in steps]

    states: dict[int, ConstantMap] = {}
    solve = partial(
        solve_dataflow,
        get_successors=get_successors,
        transfer=transfer_constants,
        join=_intersect_constants,
        states=states,
    )
    solve({entry: entry_constants for entry in entries if entry in steps})
    for address in sorted(steps):
        if address not in states:
            solve({address: entry_constants})

    constants = {address: apply_clobbers(address, states[address]) for address in steps}
    speculated_variables: set[Var] = set()
    rewritten = {
        address: _rewrite_step(step, constants[address], speculated_variables)
        for address, step in steps.items()
    }
    return PropagationResult(rewritten, constants, speculated_variables)


def speculate_clean_shadow(step: Step) -> Step:
    """Guard that the first shadow that `step` loads has its likely value, and fold that value into the rest.

    Returns `step` itself if it has no such load.
    """
    for index, load in enumerate(step.actions):
        if isinstance(load, Load) and load.shadow and load.likely_shadow is not None:
            likely_shadow = Const(load.likely_shadow, INT)
            remainder = step._replace(actions=step.actions[index + 1 :])
            remainder = _fold_step(remainder, {load.shadow: likely_shadow}, set())
            guard = Guard(apply_operation("eq", load.shadow, likely_shadow))
            return remainder._replace(actions=(*step.actions[: index + 1], guard, *remainder.actions))
    return step


def _intersect_constants(old: ConstantMap, new: ConstantMap) -> ConstantMap:
    """Return the constants on which `old` and `new` agree. This is the join of the lattice."""
    if old is new:
        return old
    return {variable: value for variable, value in old.items() if new.get(variable) == value}


def _apply_writes(step: Step, constants: ConstantMap, untracked_variables: Container[Var]) -> ConstantMap:
    """Return the constants after `step`, given the `constants` before it, without `untracked_variables`."""
    result = constants
    for variable, expression in step.writes:
        value = _fold_expression(constants, set(), expression)
        if (
            isinstance(value, Const)
            and fits_i64(value.value)
            and not (variable.transient or variable in untracked_variables or step.has_conditional_writes)
        ):
            result = {**result, variable: value}
        elif variable in result:
            result = dict(result)
            del result[variable]
    return result


def _fold_expression(
    constants: ConstantMap, speculated_variables: set[Var], expression: Expression
) -> Expression:
    """Substitute `constants` into `expression` and fold it.

    Each replaced variable is added to `speculated_variables`.
    """
    if not isinstance(expression, Apply):
        if isinstance(expression, Var) and expression in constants:
            speculated_variables.add(expression)
        return constants.get(expression, expression)
    operation = expression.operation
    operands = tuple(
        [_fold_expression(constants, speculated_variables, operand) for operand in expression.operands]
    )
    if operands == expression.operands:
        return expression
    substituted = Apply(operation, operands)
    if not operation.is_native or _must_evaluate_at_run_time(substituted):
        return substituted
    if operation.is_commutative and isinstance(operands[0], Const):
        # Back ends have cheaper overflow checks for a constant on the right.
        operands = operands[::-1]
    return build_application(operation, operands)


def _must_evaluate_at_run_time(expression: Apply) -> bool:
    """Return whether `expression` has only constant operands, but folding it could fail or exceed 64 bits."""
    operation = expression.operation
    if not (operation.may_overflow_i64 or operation.is_superlinear or operation.can_trap):
        return False
    values = [operand.value for operand in expression.operands if isinstance(operand, Const)]
    if len(values) < len(expression.operands):
        return False
    if operation.is_superlinear or operation.can_trap or not all(map(fits_i64, values)):
        return True
    return not fits_i64(evaluate_operation(operation, *values))


def _rewrite_step(step: Step, constants: ConstantMap, speculated_variables: set[Var]) -> Step:
    """Return the result of `_fold_step`, or `step` itself if `constants` do not concern it."""
    if not constants:
        return step
    has_redundant_write = any(constants.get(variable) == value for variable, value in step.writes)
    if has_redundant_write or not constants.keys().isdisjoint(step.get_read_variables()):
        return _fold_step(step, constants, speculated_variables)
    return step


def _fold_step(step: Step, constants: ConstantMap, speculated_variables: set[Var]) -> Step:
    """Fold `constants` into `step`, and remove guards and writes that have become redundant.

    Each variable whose constant value this depends on is added to `speculated_variables`.
    """
    if step.needs_python():
        return step
    fold = partial(_fold_expression, constants, speculated_variables)
    actions = []
    for action in step.actions:
        folded = map_operands(action, fold)
        if not (isinstance(folded, Guard) and folded.condition == _TRUE):
            actions.append(folded)
    writes = []
    for variable, expression in step.writes:
        value = fold(expression)
        if constants.get(variable) == value:
            speculated_variables.add(variable)
        else:
            writes.append((variable, value))
    return step._replace(
        actions=tuple(actions), writes=tuple(writes), terminator=map_operands(step.terminator, fold)
    )
