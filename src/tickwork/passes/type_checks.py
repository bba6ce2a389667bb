"""Eliminates redundant `is_int` checks along one execution path.

Only the Python back end needs this pass, because every value in native code is an integer.
"""

from tickwork.ir.nodes import Action, Apply, Const, Expression, Guard, GuardedLet, Let, Step, Var
from tickwork.ir.operations import INT


def eliminate_type_checks(step: Step, integer_variables: frozenset[Var]) -> tuple[Step, frozenset[Var]]:
    """Remove the type checks of `step` that are redundant if `integer_variables` hold integers before it.

    Returns the new step and the variables that hold integers after it. Where the fallback of a fast path is
    an `INT` constant, it is assumed to be rare: the conditions become guards, so that later steps can rely on
    them, and the interpreter handles the fallback.
    """
    integers: set[Expression] = set(integer_variables)

    def is_integer(value: Expression) -> bool:
        if isinstance(value, Apply):
            return value.operation.is_native and value.type is INT
        if isinstance(value, Const):
            return isinstance(value.value, int) and value.type is INT
        return value in integers

    def is_redundant(condition: Expression) -> bool:
        checked_value = _get_checked_value(condition)
        return checked_value is not None and is_integer(checked_value)

    actions: list[Action] = []
    worklist = list(reversed(step.actions))
    while worklist:
        match action := worklist.pop():
            case GuardedLet(let, conditions, fallback):
                remaining = tuple(condition for condition in conditions if not is_redundant(condition))
                if remaining and not (isinstance(fallback, Const) and fallback.type is INT):
                    actions.append(action._replace(conditions=remaining))
                else:
                    worklist += let, *map(Guard, reversed(remaining))
                continue
            case Guard(condition) if is_redundant(condition):
                continue
            case Guard(condition) if checked_value := _get_checked_value(condition):
                integers.add(checked_value)
            case Let(result, value) if is_integer(value):
                integers.add(result)
        actions.append(action)

    integers_after = {value for value in integers if isinstance(value, Var)}
    integers_after -= {variable for variable, value in step.writes if not is_integer(value)}
    if not step.has_conditional_writes:
        integers_after |= {variable for variable, value in step.writes if is_integer(value)}
    return step._replace(actions=tuple(actions)), frozenset(integers_after)


def _get_checked_value(condition: Expression) -> Expression | None:
    """Return the operand if `condition` is an `is_int` check, and otherwise None."""
    if isinstance(condition, Apply) and condition.operation.name == "is_int":
        return condition.operands[0]
    return None
