"""Peephole optimizations within a basic block.

Branch-free guest code chooses a value with `x & (0 - bit)`, where `bit` is 0 or 1. The equivalent
`select(bit != 0, x, 0)` has a shorter dependency chain.

Guest code also branches on a register that a comparison has just set, as in `slt` followed by `bne`. A branch
on the comparison itself is one that loop predication can hoist.
"""

from collections.abc import Mapping, Sequence, Set

from tickwork.ir.builder import apply_operation, build_application
from tickwork.ir.nodes import Apply, Branch, Const, Expression, Step, Temp, Var, walk_expressions
from tickwork.ir.operations import WORD

# Maps a variable to an available expression whose value is 0 or 1.
type BitExpressions = Mapping[Expression, Expression]

_ZERO = Const(0, WORD)
_ONE = Const(1, WORD)
# An operation's name and right operand, for `x & 1` and `x >> 31`.
_BIT_EXTRACTIONS = ("and", Const(1, WORD)), ("shr", Const(31, WORD))


def convert_masks_to_selects(steps: Sequence[Step]) -> list[Step]:
    """Return `steps`, which must form a basic block, with a select for each AND with a negated bit."""
    if not any(
        isinstance(value, Apply) and value.operation.name == "sub"
        for step in steps
        for _, value in step.writes
    ):
        return list(steps)
    # The variables that hold a bit, and those that hold a negated bit.
    bits: BitExpressions = {}
    masks: BitExpressions = {}
    result = []
    for step in steps:
        writes = tuple((variable, _convert_mask(value, masks)) for variable, value in step.writes)
        result.append(step._replace(writes=writes))
        new_bits: dict[Expression, Expression] = {}
        new_masks: dict[Expression, Expression] = {}
        for variable, value in step.writes:
            match value:
                case Apply(operation, (_, right)) if (operation.name, right) in _BIT_EXTRACTIONS:
                    new_bits[variable] = value
                case Apply(operation, (left, right)) if operation.name == "sub" and left == _ZERO:
                    if right in bits:
                        new_masks[variable] = bits[right]
        written = {variable for variable, _ in step.writes}
        bits = _update_available_bits(bits, new_bits, written)
        masks = _update_available_bits(masks, new_masks, written)
    return result


def fuse_comparisons(steps: Sequence[Step]) -> list[Step]:
    """Return the basic block `steps`, whose branch tests a comparison in place of a copy of its result."""
    *body, last_step = steps
    branch = last_step.terminator
    if not (isinstance(branch, Branch) and isinstance(branch.condition, Apply)):
        return list(steps)
    bits: BitExpressions = {}
    for step in body:
        new_bits: BitExpressions = {
            variable: value
            for variable, value in step.writes
            if isinstance(value, Apply) and value.operation.name == "to_word"
        }
        bits = _update_available_bits(bits, new_bits, {variable for variable, _ in step.writes})
    operation, operands = branch.condition
    if bits.keys().isdisjoint(operands):
        return list(steps)
    condition = build_application(operation, tuple(bits.get(operand, operand) for operand in operands))
    return [*body, last_step._replace(terminator=branch._replace(condition=condition))]


def find_edge_constants(steps: Sequence[Step]) -> dict[Var, tuple[Const, Const]]:
    """Return the variable that holds the branch condition of the basic block `steps`, if there is one.

    It maps to its values on the taken and on the other edge. Writing those saves computing the bit.
    """
    if len(steps) < 2 or steps[-1].writes or not isinstance(branch := steps[-1].terminator, Branch):
        return {}
    match steps[-2].writes:
        case [(variable, Apply(operation, (condition,)))] if operation.name == "to_word":
            # If the variable is an operand of the comparison, the branch has not been fused with it.
            if variable in walk_expressions([condition]):
                return {}
            if branch.condition == condition:
                return {variable: (_ONE, _ZERO)}
            if branch.condition == apply_operation("not", condition):
                return {variable: (_ZERO, _ONE)}
    return {}


def _convert_mask(value: Expression, masks: BitExpressions) -> Expression:
    """Return a select if `value` is an AND with one of `masks`, and otherwise `value` itself."""
    if masks and isinstance(value, Apply) and value.operation.name == "and":
        for mask, masked_value in (value.operands, value.operands[::-1]):
            if mask in masks:
                return apply_operation(
                    "select", apply_operation("ne", masks[mask], _ZERO), masked_value, _ZERO
                )
    return value


def _update_available_bits(old: BitExpressions, new: BitExpressions, written: Set[Var]) -> BitExpressions:
    """Return the entries of `old` and `new` that stay valid when the variables `written` change."""
    candidates = {variable: bit for variable, bit in old.items() if variable not in written} | dict(new)
    return {
        variable: bit
        for variable, bit in candidates.items()
        if not any(isinstance(node, Temp) or node in written for node in walk_expressions([bit]))
    }
