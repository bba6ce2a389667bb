"""Sinks the last kernel calls of a branch onto its two edges, where its condition is a constant.

An instrument that observes a branch, such as a predictor, then needs no second test of the condition.
"""

from collections.abc import Mapping

from tickwork.ir.builder import apply_operation, build_application
from tickwork.ir.nodes import (
    Apply,
    Branch,
    Const,
    Expression,
    KernelCall,
    Step,
    get_operands,
    walk_expressions,
)
from tickwork.ir.operations import BOOL
from tickwork.ir.rewriting import map_operands


def sink_kernel_calls(step: Step) -> tuple[Step, Mapping[int, tuple[KernelCall, ...]]]:
    """Return `step` without the calls that can move to its edges, and those calls by edge target.

    They are to be made after the writes of `step`.
    """
    branch = step.terminator
    if not isinstance(branch, Branch) or branch.taken == branch.not_taken:
        return step, {}
    written_variables = {variable for variable, _ in step.writes}
    calls: list[KernelCall] = []
    for action in reversed(step.actions):
        if not isinstance(action, KernelCall):
            break
        if not written_variables.isdisjoint(walk_expressions(get_operands(action))):
            break
        calls.insert(0, action)
    if not calls:
        return step, {}
    return step._replace(actions=step.actions[: -len(calls)]), {
        branch.taken: tuple(_specialize_call(call, branch.condition, 1) for call in calls),
        branch.not_taken: tuple(_specialize_call(call, branch.condition, 0) for call in calls),
    }


def _specialize_call(call: KernelCall, condition: Expression, outcome: int) -> KernelCall:
    """Return `call`, simplified for the case that `condition` has the value `outcome`."""
    negation = apply_operation("not", condition)

    def substitute_condition(expression: Expression) -> Expression:
        if expression == condition:
            return Const(outcome, BOOL)
        if expression == negation:
            return Const(1 - outcome, BOOL)
        if isinstance(expression, Apply):
            return build_application(
                expression.operation, tuple(map(substitute_condition, expression.operands))
            )
        return expression

    return map_operands(call, substitute_condition)
