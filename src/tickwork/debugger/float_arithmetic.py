"""Compiles the floating-point operators of debugger expressions. They compute in double precision."""

from collections.abc import Callable

from tickwork.debugger.data_types import BOXED_FLOAT, DOUBLE_TYPE, FLOAT, GuestFloat, TypeKind, encode_float
from tickwork.debugger.typed_locations import TypedLocation, TypedValue
from tickwork.errors import UsageError
from tickwork.ir.nodes import Const
from tickwork.ir.operations import INT
from tickwork.isa.cpu import Cpu
from tickwork.isa.floats import DOUBLE, FloatResult, unbox_single
from tickwork.isa.locations import Location, ReadOnlyLocation
from tickwork.isa.values import Value
from tickwork.syntax.diagnostics import quote

_ARITHMETIC: dict[str, Callable[[Value, Value], FloatResult]] = {
    "+": DOUBLE.add,
    "-": DOUBLE.subtract,
    "*": DOUBLE.multiply,
    "/": DOUBLE.divide,
}
_COMPARISONS: dict[str, Callable[[Value, Value], Value]] = {
    "==": lambda left, right: DOUBLE.is_equal(left, right).value,
    "=": lambda left, right: DOUBLE.is_equal(left, right).value,
    "!=": lambda left, right: DOUBLE.is_equal(left, right).value.as_integer() == 0,
    "<": lambda left, right: DOUBLE.is_less(left, right).value,
    ">": lambda left, right: DOUBLE.is_less(right, left).value,
    "<=": lambda left, right: DOUBLE.is_less_or_equal(left, right).value,
    ">=": lambda left, right: DOUBLE.is_less_or_equal(right, left).value,
}


def is_float(location: Location) -> bool:
    """Return whether `location` holds a floating-point number."""
    return isinstance(location, TypedLocation) and location.data_type.kind is TypeKind.FLOAT


def create_float_constant(number: float) -> TypedValue:
    """Return `number` as a double."""
    return TypedValue(Value(Const(encode_float(number, 8), INT)), DOUBLE_TYPE)


def emit_float_operation(cpu: Cpu, symbol: str, left: Location, right: Location) -> Location:
    """Emit `left symbol right` to `cpu`. At least one of the operands is a floating-point number."""
    if symbol in _ARITHMETIC:
        result = _ARITHMETIC[symbol](_emit_double(cpu, left), _emit_double(cpu, right))
        return TypedValue(cpu.bind_temporary(result.value), DOUBLE_TYPE)
    if symbol not in _COMPARISONS:
        raise UsageError(f"the operands of {quote(symbol)} must be integers")
    operands = _emit_comparand(cpu, left, right), _emit_comparand(cpu, right, left)
    return ReadOnlyLocation("", cpu.bind_temporary(_COMPARISONS[symbol](*operands)))


def _emit_double(cpu: Cpu, location: Location) -> Value:
    """Return the bit pattern of the number in `location`, converted to a double."""
    value = location.read(cpu)
    data_type = location.data_type if isinstance(location, TypedLocation) else None
    if data_type == DOUBLE_TYPE:
        return value
    if data_type == FLOAT:
        return DOUBLE.from_other_format(value).value
    if data_type == BOXED_FLOAT:
        return _emit_box_test(value).select(DOUBLE.from_other_format(unbox_single(value)).value, value)
    if isinstance(value.expression, Const):
        if not isinstance(value.expression.value, int):
            raise UsageError("a floating-point number can only be combined with a number")
        return Value(Const(encode_float(value.expression.value, 8), INT))
    value = value.as_integer()
    high = DOUBLE.from_word(value.get_high_word()).value
    low = DOUBLE.from_word(value.as_word(), is_signed=False).value
    return DOUBLE.add(DOUBLE.multiply(high, create_float_constant(2**32).read(cpu)).value, low).value


def _emit_comparand(cpu: Cpu, location: Location, other: Location) -> Value:
    """Return `location` as a double. A constant is rounded to the precision of `other`, so 0.1 equals 0.1."""
    value = _emit_double(cpu, location)
    if not (isinstance(value.expression, Const) and isinstance(other, TypedLocation)):
        return value
    single = GuestFloat.from_bits(encode_float(GuestFloat.from_bits(value.expression.value, 8), 4), 4)
    rounded = create_float_constant(single).read(cpu)
    if other.data_type == BOXED_FLOAT:
        return _emit_box_test(other.read(cpu)).select(rounded, value)
    return rounded if other.data_type == FLOAT else value


def _emit_box_test(bits: Value) -> Value:
    """Return whether the 64 `bits` hold a NaN-boxed single."""
    return bits.get_high_word() == -1
