"""Checks that a step is well typed and atomic. Expressions have been type-checked by the builder already."""

from tickwork.ir.nodes import (
    ArrayLoad,
    ArrayStore,
    Branch,
    Expression,
    Guard,
    IndirectJump,
    Load,
    Log,
    Print,
    Read,
    Step,
    Store,
)
from tickwork.ir.operations import BOOL, INT, WORD, Type

# These cannot be rolled back, so no action that might abort the step may follow one.
SIDE_EFFECT_ACTIONS = Store, Read, Print, Log
_ACCESS_WIDTHS = 1, 2, 4, 8


def verify_step(step: Step) -> None:
    """Raise a `TypeError` unless `step` is well typed and can abort without leaving a side effect."""
    for variable, value in step.writes:
        if value.type is not variable.type:
            _check_type(step, f"the value for `{variable.name}`", value, variable.type)
    for index, action in enumerate(step.actions):
        if isinstance(action, SIDE_EFFECT_ACTIONS) and index + 1 < len(step.actions):
            name = type(action).__name__
            raise TypeError(f"step {step.address}: a {name} cannot be undone, so it must be the last action")
        if isinstance(action, Guard):
            _check_type(step, "a guard's condition", action.condition, BOOL)
        elif isinstance(action, Load):
            _check_type(step, "a load's address", action.address, WORD)
            _check_access(step, action, "a loaded value", action.result)
        elif isinstance(action, Store):
            _check_type(step, "a store's address", action.address, WORD)
            _check_access(step, action, "a stored value", action.value)
        elif isinstance(action, ArrayLoad):
            _check_type(step, "an array index", action.element_index, WORD)
        elif isinstance(action, ArrayStore):
            _check_type(step, "an array index", action.element_index, WORD)
            for value in action.values:
                _check_type(step, "an array element", value, action.array.element_type)
    if isinstance(step.terminator, Branch):
        _check_type(step, "the branch condition", step.terminator.condition, BOOL)
    elif isinstance(step.terminator, IndirectJump):
        _check_type(step, "the jump target", step.terminator.target, WORD)


def get_access_type(width: int) -> Type:
    """Return the type of the value that a load or store of `width` bytes transfers."""
    return INT if width == 8 else WORD


def _check_access(step: Step, access: Load | Store, role: str, value: Expression) -> None:
    """Raise a `TypeError` that names `step` and `role` unless the width of `access` suits it and `value`."""
    if access.width not in _ACCESS_WIDTHS or access.alignment not in _ACCESS_WIDTHS:
        raise TypeError(f"step {step.address}: a width and an alignment must be 1, 2, 4 or 8")
    if access.alignment > access.width:
        raise TypeError(f"step {step.address}: an alignment cannot exceed the width of its access")
    _check_type(step, role, value, get_access_type(access.width))


def _check_type(step: Step, role: str, expression: Expression, expected_type: Type) -> None:
    """Raise a `TypeError` that names `step` and `role` unless `expression` has `expected_type`."""
    if expression.type is not expected_type:
        raise TypeError(f"step {step.address}: {role} has the type {expression.type}, not {expected_type}")
