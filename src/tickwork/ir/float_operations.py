"""The table of floating-point operations, which `softfloat` defines.

The operands are bit patterns: a single is a `WORD`, and a double is an `INT` in the signed 64-bit range. An
operation that rounds takes the rounding mode as its last operand. An operation that can raise exceptions has
a companion with the suffix `.flags`. That takes the accrued flags as an extra operand, and returns them with
the new flags added. So code that does not need the flags does not compute them.
"""

from collections.abc import Callable, Iterator
from functools import partial

from tickwork.ir.operations import BOOL, INT, WORD, Operation, Type
from tickwork.ir.softfloat import BINARY32, BINARY64, BinaryFormat, FlaggedResult

FLAGS_SUFFIX = ".flags"


def _declare_operation(
    name: str, operand_types: tuple[Type, ...], result_type: Type, function: Callable[..., int], text: str
) -> Operation:
    """Declare the operation `name`, which `function` defines and `text` describes."""
    return Operation(name, operand_types, result_type, "", text, function=function, is_polynomial=False)


def _declare_with_flags(
    name: str,
    operand_types: tuple[Type, ...],
    result_type: Type,
    function: Callable[..., FlaggedResult],
    text: str,
    may_deoptimize: bool,
) -> Iterator[Operation]:
    """Yield the operation `name` for the result of `function`, and the companion for its flags."""

    def compute_result(*operands: int) -> int:
        return function(*operands)[0]

    def accrue_flags(*operands: int) -> int:
        return operands[-1] | function(*operands[:-1])[1]

    result = _declare_operation(name, operand_types, result_type, compute_result, text)
    yield result._replace(may_deoptimize=may_deoptimize, is_expensive=name.endswith(("div", "sqrt")))
    flags = _declare_operation(name + FLAGS_SUFFIX, (*operand_types, WORD), WORD, accrue_flags, "")
    yield flags._replace(may_deoptimize=may_deoptimize)


def _declare_format(
    prefix: str, binary: BinaryFormat, own_type: Type, other: BinaryFormat, other_type: Type
) -> Iterator[Operation]:
    """Yield the operations of the format `binary`. `other` is the format that it converts from."""
    one = (own_type,)
    two = own_type, own_type
    sign_bit = binary.sign_bit
    rounding_operations: list[tuple[str, tuple[Type, ...], Callable[..., FlaggedResult], str]] = [
        ("add", two, binary.add, "a + b"),
        ("sub", two, binary.subtract, "a - b"),
        ("mul", two, binary.multiply, "a times b"),
        ("div", two, binary.divide, "a divided by b"),
        ("sqrt", one, binary.square_root, "the square root of a"),
        ("fma", (*two, own_type), binary.fused_multiply_add, "a times b plus c, rounded once"),
        ("convert", (other_type,), partial(binary.convert_from, other), "a, from the other format"),
        ("from_signed", (WORD,), binary.from_signed, "the signed word a"),
        ("from_unsigned", (WORD,), binary.from_unsigned, "the unsigned word a"),
    ]
    for name, types, rounded, text in rounding_operations:
        yield from _declare_with_flags(f"{prefix}.{name}", (*types, WORD), own_type, rounded, text, True)
    total_operations: list[tuple[str, tuple[Type, ...], Type, Callable[..., FlaggedResult], str]] = [
        ("to_signed", (own_type, WORD), WORD, binary.to_signed, "a as a signed word, saturated"),
        ("to_unsigned", (own_type, WORD), WORD, binary.to_unsigned, "a as an unsigned word, saturated"),
        ("min", two, own_type, binary.minimum, "the minimum of a and b, ignoring one NaN"),
        ("max", two, own_type, binary.maximum, "the maximum of a and b, ignoring one NaN"),
        ("eq", two, BOOL, binary.is_equal, "whether a equals b"),
        ("lt", two, BOOL, binary.is_less, "whether a is less than b"),
        ("le", two, BOOL, binary.is_less_or_equal, "whether a is less than or equal to b"),
    ]
    for name, types, result_type, flagged, text in total_operations:
        yield from _declare_with_flags(f"{prefix}.{name}", types, result_type, flagged, text, False)
    quiet_operations: list[tuple[str, tuple[Type, ...], Type, Callable[..., int], str]] = [
        ("neg", one, own_type, lambda a: a ^ sign_bit, "a with the opposite sign"),
        ("abs", one, own_type, lambda a: a & ~sign_bit, "a with a positive sign"),
        ("copysign", two, own_type, lambda a, b: a & ~sign_bit | b & sign_bit, "a with the sign of b"),
        ("classify", one, WORD, binary.classify, "a mask with one bit for the class of a"),
    ]
    for name, types, result_type, function, text in quiet_operations:
        yield _declare_operation(f"{prefix}.{name}", types, result_type, function, text)


def _box_single(single: int) -> int:
    """Return `single` below 32 one bits, which makes it a NaN as a double."""
    return single | -(2**32)


def _unbox_single(boxed: int) -> int:
    """Return the single in `boxed`, or the canonical NaN if the upper 32 bits are not all ones."""
    if boxed >> 32 != -1:
        return BINARY32.canonical_nan
    return boxed if boxed >= BINARY32.sign_bit else boxed + 2**32


FLOAT_OPERATIONS = {
    operation.name: operation
    for operation in (
        *_declare_format("f32", BINARY32, WORD, BINARY64, INT),
        *_declare_format("f64", BINARY64, INT, BINARY32, WORD),
        _declare_operation("f32.box", (WORD,), INT, _box_single, "a, NaN-boxed in 64 bits"),
        _declare_operation("f32.unbox", (INT,), WORD, _unbox_single, "the NaN-boxed single in a, or a NaN"),
    )
}
