"""Symbolic address analysis, which represents each word as a base expression plus a constant offset.

Two addresses with equal bases are a known distance apart, so one bounds check can cover both. In a base, a
variable stands for its value at the point where the analysis started, and a temporary is an opaque symbol for
an unknown value, as in value numbering.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Apply, Const, Expression, Temp, Var, walk_expressions
from tickwork.ir.operations import WORD, to_word
from tickwork.support.allocation import new_named_tuple

# A base with more nodes than this is replaced by an opaque symbol.
_MAX_BASE_NODES = 7
_ZERO = Const(0, WORD)
_symbol_numbers = count()


class BaseOffset(NamedTuple):
    """The word `base + offset`, modulo 2^32."""

    base: Expression
    offset: int

    @property
    def is_computable_at_entry(self) -> bool:
        """Whether it has no opaque symbol, and so can be computed where the analysis started."""
        return not any(isinstance(node, Temp) for node in walk_expressions([self.base]))

    def to_expression(self) -> Expression:
        """Return the sum as an IR expression."""
        return apply_operation("add", self.base, Const(self.offset, WORD))

    def add_offset(self, offset: int) -> BaseOffset:
        """Return this value plus the constant `offset`."""
        return new_named_tuple(BaseOffset, (self.base, to_word(self.offset + offset)))

    def get_offset_from(self, other: BaseOffset) -> int:
        """Return this value minus `other`, which must have the same base, as a signed word."""
        return to_word(self.offset - other.offset)


class AddressAnalysis(NamedTuple):
    """The symbolic values of word variables at one program point. It is immutable."""

    values: Mapping[Var, BaseOffset] = {}

    @classmethod
    def from_entry_variables(cls, variables: Iterable[Var]) -> AddressAnalysis:
        """Return the state in which each word among `variables` is its own base."""
        return cls({variable: BaseOffset(variable, 0) for variable in variables if variable.type is WORD})

    def intersect_with(self, other: AddressAnalysis) -> AddressAnalysis:
        """Return the values on which this state and `other` agree, for a merge of control flow."""
        return AddressAnalysis(
            {
                variable: value
                for variable, value in self.values.items()
                if other.values.get(variable) == value
            }
        )

    def invalidate_variables(self, variables: Collection[Var]) -> AddressAnalysis:
        """Return the state in which `variables` are unknown."""
        return AddressAnalysis(
            {variable: value for variable, value in self.values.items() if variable not in variables}
        )

    def evaluate_expression(self, expression: Expression) -> tuple[BaseOffset, AddressAnalysis]:
        """Return the value of `expression`, and a state with a symbol for each unknown variable in it."""
        values = dict(self.values)
        return _evaluate_expression(expression, values), AddressAnalysis(values)

    def apply_writes(self, writes: Sequence[tuple[Var | Temp, Expression]]) -> AddressAnalysis:
        """Return the state after the parallel assignment `writes`."""
        if not writes:
            return self
        values = dict(self.values)
        values |= {
            target: _evaluate_expression(expression, values)
            for target, expression in writes
            if isinstance(target, Var) and target.type is WORD
        }
        return new_named_tuple(AddressAnalysis, (values,))


def _evaluate_expression(expression: Expression, values: dict[Var, BaseOffset]) -> BaseOffset:
    """Return the value of `expression`. A variable that is not in `values` is added with a new symbol."""
    if type(expression) is Var:
        value = values.get(expression)
        if value is None:
            value = values[expression] = _create_symbol()
        return value
    if type(expression) is Const:
        return new_named_tuple(BaseOffset, (_ZERO, expression.value))
    if type(expression) is not Apply or expression.operation.name not in _TRANSFER_FUNCTIONS:
        return _create_symbol()
    operation, (left, right) = expression
    if operation.name == "add" and isinstance(right, Const):
        return _evaluate_expression(left, values).add_offset(right.value)
    transfer = _TRANSFER_FUNCTIONS[operation.name]
    value = transfer(_evaluate_expression(left, values), _evaluate_expression(right, values))
    is_too_large = any(islice(walk_expressions([value.base]), _MAX_BASE_NODES, None))
    return _create_symbol() if is_too_large else value


def _add_values(left: BaseOffset, right: BaseOffset) -> BaseOffset:
    """Return `left + right`."""
    return BaseOffset(apply_operation("add", left.base, right.base), to_word(left.offset + right.offset))


def _subtract_values(left: BaseOffset, right: BaseOffset) -> BaseOffset:
    """Return `left - right`."""
    return BaseOffset(apply_operation("sub", left.base, right.base), to_word(left.offset - right.offset))


def _shift_left(value: BaseOffset, bit_count: BaseOffset) -> BaseOffset:
    """Return `value << bit_count`, which is opaque unless `bit_count` is a constant."""
    if bit_count.base != _ZERO:
        return _create_symbol()
    base = apply_operation("shl", value.base, bit_count.to_expression())
    return BaseOffset(base, to_word(value.offset << bit_count.offset % 32))


def _multiply_values(left: BaseOffset, right: BaseOffset) -> BaseOffset:
    """Return `left * right`. A constant factor is distributed over the other one's base and offset."""
    if left.base == _ZERO:
        left, right = right, left
    if right.base != _ZERO:
        return BaseOffset(apply_operation("mul", left.to_expression(), right.to_expression()), 0)
    base = apply_operation("mul", left.base, right.to_expression())
    return BaseOffset(base, to_word(left.offset * right.offset))


def _create_symbol() -> BaseOffset:
    """Return a new opaque value, which is unrelated to every other."""
    symbol = new_named_tuple(Temp, (next(_symbol_numbers), WORD, True))
    return new_named_tuple(BaseOffset, (symbol, 0))


_TRANSFER_FUNCTIONS = {
    "add": _add_values,
    "sub": _subtract_values,
    "mul": _multiply_values,
    "shl": _shift_left,
}
