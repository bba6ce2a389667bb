"""Builds well-typed expressions, with constant folding and algebraic simplification."""

from tickwork.ir.nodes import Apply, Const, Expression
from tickwork.ir.operations import BOOL, OPERATIONS, WORD, WORD_MASK, Operation, evaluate_operation
from tickwork.support.allocation import new_named_tuple

# The negation of each comparison. That of an inequality takes the operands in the opposite order.
_NEGATED_COMPARISONS = {"eq": "ne", "ne": "eq", "gt": "ge", "ge": "gt", "gt_u": "ge_u", "ge_u": "gt_u"}
# For an operation and the operation of its operand, the index of the inner operand that is the result.
_INVERSE_OPERATIONS = {
    ("wrap", "pack"): 0,
    ("high", "pack"): 1,
    ("not", "not"): 0,
    ("wrap", "f32.box"): 0,
    ("f32.unbox", "f32.box"): 0,
}


def apply_operation(name: str, *operands: Expression) -> Expression:
    """Return an expression that applies the operation `name` to `operands`, folded where possible.

    Raises a `TypeError` if no operation has that name and those operand types.
    """
    # Lifting spends much of its time here, so the commonest case avoids a loop.
    if len(operands) == 2:
        operation = OPERATIONS.get((name, operands[0].type, operands[1].type))
    else:
        operation = OPERATIONS.get((name, *[operand.type for operand in operands]))
    if operation is None:
        types = " and ".join(operand.type for operand in operands)
        raise TypeError(f"there is no `{name}` of {types}")
    return build_application(operation, operands)


def build_application(operation: Operation, operands: tuple[Expression, ...]) -> Expression:
    """Return an expression that applies `operation` to the well-typed `operands`, folded where possible."""
    if len(operands) == 2:
        folded = _fold_binary(operation, operands[0], operands[1])
    elif operation.name == "select":
        folded = _fold_select(*operands)
    elif isinstance(operands[0], Apply) and len(operands) == 1:
        folded = _fold_composition(operation, operands[0])
    else:
        folded = _fold_constants(operation, operands)
    return folded or new_named_tuple(Apply, (operation, operands))


def _fold_constants(operation: Operation, operands: tuple[Expression, ...]) -> Const | None:
    """Evaluate `operation` if all `operands` are constants that it accepts. Otherwise return None."""
    values = []
    for operand in operands:
        if not isinstance(operand, Const) or not (operation.is_type_test or isinstance(operand.value, int)):
            return None
        values.append(operand.value)
    if operation.size_limit_test:
        # The size limit must be checked, and reported, at run time.
        return None
    return Const(int(evaluate_operation(operation, *values)), operation.result_type)


def _fold_composition(operation: Operation, operand: Apply) -> Expression | None:
    """Simplify the unary `operation` on the result `operand`. Return None if no identity applies."""
    inner, inner_operands = operand
    if (operation.name, inner.name) in _INVERSE_OPERATIONS:
        return inner_operands[_INVERSE_OPERATIONS[operation.name, inner.name]]
    if operation.name == "not" and inner.is_comparison:
        negated_operands = inner_operands if inner.is_commutative else inner_operands[::-1]
        return apply_operation(_NEGATED_COMPARISONS[inner.name], *negated_operands)
    return None


def _fold_constant_operand(operation: Operation, operand: Expression, constant: Const) -> Expression | None:
    """Simplify `operation` on `operand` and the right operand `constant`, or else return None."""
    number = constant.value
    if number == 0:
        if operation.has_zero_identity:
            return operand
        if operation.is_overflow_test or operation.is_absorbed_by_zero:
            return Const(0, operation.result_type)
    match operation.name:
        case "eq" | "ne" if (
            isinstance(operand, Apply) and operand.operation.name == "to_word" and number in (0, 1)
        ):
            [condition] = operand.operands
            return (
                condition if (operation.name == "eq") == (number == 1) else apply_operation("not", condition)
            )
        case "mul" if constant.type is WORD and (number & WORD_MASK).bit_count() == 1:
            return apply_operation("shl", operand, Const(number.bit_length() - 1, WORD))
        case "and" if constant.type is BOOL:
            return operand
        case "or" if constant.type is BOOL:
            return constant
        case "xor" if constant.type is BOOL:
            return apply_operation("not", operand)
    return None


def _fold_binary(operation: Operation, left: Expression, right: Expression) -> Expression | None:
    """Simplify `operation` on `left` and `right` by algebraic identities. Return None if none applies."""
    if isinstance(right, Const):
        if isinstance(left, Const):
            return _fold_constants(operation, (left, right))
        return _fold_constant_operand(operation, left, right)
    if isinstance(left, Const):
        if operation.is_commutative:
            return _fold_constant_operand(operation, right, left)
        if left.value == 0:
            if operation.is_absorbed_by_zero:
                return left
        elif operation.name == "or_else" and isinstance(left.value, int):
            return left
    elif left is right and operation.equal_operands_result is not None:
        return Const(operation.equal_operands_result, operation.result_type)
    return None


def _fold_select(condition: Expression, if_true: Expression, if_false: Expression) -> Expression | None:
    """Return `if_true` or `if_false` if `condition` is constant or irrelevant. Otherwise return None."""
    if isinstance(condition, Const):
        return if_true if condition.value else if_false
    return if_true if if_true == if_false else None
