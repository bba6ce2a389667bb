"""The IR's types and its table of pure operations.

An operation is defined by a Python expression or function. The Python back end inlines it in generated
code, and the interpreter and the constant folder evaluate it. Only the WebAssembly back end has to implement
an operation a second time. Passes read the properties on `Operation`, so they need no lists of names. The
floating-point operations are in `float_operations`.
"""

from collections.abc import Callable
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from tickwork import limits
from tickwork.errors import UsageError


class Type(StrEnum):
    """The type of an IR expression."""

    # A 32-bit integer that wraps around. Python holds it as a signed number.
    WORD = "word"
    # An integer of any size. Native code holds 64 bits, and deoptimizes before it would need more. If
    # `Code.holds_objects` is true, it may also be any other Python object, which native code never sees.
    INT = "int"
    BOOL = "bool"
    # Any Python object. A step that uses one is never compiled to native code.
    OBJECT = "object"


WORD, INT, BOOL, OBJECT = Type

WORD_MIN = -(2**31)
WORD_MAX = 2**31 - 1
WORD_MASK = 2**32 - 1
# CPython has a fast path for comparing integers up to this magnitude.
MAX_COMPACT_INT = 2**30 - 1

# The placeholders for the operands in an operation's Python expression, in order.
OPERAND_NAMES = "abcdefgh"


def to_word(number: int) -> int:
    """Return the low 32 bits of `number` as a signed integer."""
    return (number - WORD_MIN & WORD_MASK) + WORD_MIN


def fits_word(number: int) -> bool:
    """Return whether `number` fits in 32 bits, as a signed or an unsigned integer."""
    return WORD_MIN <= number <= WORD_MASK


def convert_user_word(number: int, description: str) -> int:
    """Convert the user's `number` to a word, or raise a `UsageError` that starts with `description`."""
    if not isinstance(number, int) or not fits_word(number):
        raise UsageError(f"{description} must be an integer that fits in 32 bits")
    return to_word(number)


def fits_i64(value: object) -> bool:
    """Return whether `value` is an integer in the signed 64-bit range."""
    return isinstance(value, int) and -(2**63) <= value < 2**63


class Operation(NamedTuple):
    """A pure function of its operands, with the properties that passes and back ends rely on."""

    name: str
    operand_types: tuple[Type, ...]
    result_type: Type
    # The definition: a Python expression in which `{a}`, `{b}` and `{c}` stand for the operands.
    python: str
    # One sentence for the IR reference.
    description: str = ""
    # Whether the WebAssembly back end implements it.
    is_native: bool = True
    # Whether it fails for some operands, so that it must not be executed speculatively.
    can_trap: bool = False
    # Whether operands that fit in 64 bits can give a result that does not.
    may_overflow_i64: bool = False
    # Whether its time is superlinear in the size of the operands, and so can reach seconds.
    is_superlinear: bool = False
    # A Python condition on the operands' bit lengths. It holds if the result would exceed the size limit.
    size_limit_test: str | None = None
    # Whether the result is piecewise polynomial in the operands, as loop acceleration requires.
    is_polynomial: bool = True
    is_commutative: bool = False
    # Whether the result is `a` when `b` is 0.
    has_zero_identity: bool = False
    # Whether the result is 0 when either operand is 0.
    is_absorbed_by_zero: bool = False
    # The result when both operands are the same value, if that is a constant.
    equal_operands_result: int | None = None
    is_comparison: bool = False
    is_overflow_test: bool = False
    # Whether it tests the Python type of its operand, which may be any object.
    is_type_test: bool = False
    # Whether the signed result is known not to wrap around, like LLVM's `nsw` flag.
    no_signed_wrap: bool = False
    # Whether native code handles only the common operands, and deoptimizes at the others.
    may_deoptimize: bool = False
    # Whether it takes many times as long as an addition, so that executing it speculatively does not pay.
    is_expensive: bool = False
    # The definition, in place of `python`, if it is too long for an expression.
    function: Callable[..., int] | None = None

    @property
    def qualified_name(self) -> str:
        """The name in the text form, such as `word.add`. The prefix is a type or a float format."""
        if self.function:
            return self.name
        suffix = ".nsw" if self.no_signed_wrap else ""
        return f"{self.operand_types[-1]}.{self.name}{suffix}"


class OperandSource(str):
    """The Python source of an operand. In a template, `{a.is_int}` expands to a test for an integer.

    The Python back end omits such a test if it knows the result.
    """

    def format_type_test(self, *types: type) -> str:
        """Return the source of a test whether the operand has exactly one of the built-in `types`."""
        return f"({' or '.join(f'type({self}) is {type_.__name__}' for type_ in types)})"

    @property
    def is_int(self) -> str:
        return self.format_type_test(int)

    @property
    def is_dict(self) -> str:
        return self.format_type_test(dict)

    @property
    def is_bytearray(self) -> str:
        return self.format_type_test(bytearray)

    @property
    def is_byte_string(self) -> str:
        return self.format_type_test(bytearray, bytes)

    @property
    def is_compact(self) -> str:
        """The test whether an integer's magnitude is at most `MAX_COMPACT_INT`. Chaining would be slower."""
        return f"({self} <= {MAX_COMPACT_INT} and {self} >= {-MAX_COMPACT_INT})"

    @property
    def is_nonnegative(self) -> str:
        """The test whether an integer is at least 0."""
        return f"({self} >= 0)"


def declare_host_operation(name: str, result_type: Type, python: str) -> Operation:
    """Declare a machine's own binary operation `name`, which is never compiled to native code.

    `python` is an expression without side effects. Its operands `{a}` and `{b}` may be any objects, and
    its value has `result_type`.
    """
    return Operation(name, (INT, INT), result_type, python, is_native=False)


@cache
def compile_template(template: str, operand_count: int) -> Callable[..., int]:
    """Compile `template`, an operation's Python expression, to a function of `operand_count` arguments."""
    names = OPERAND_NAMES[:operand_count]
    body = template.format_map({name: OperandSource(name) for name in names})
    function: Callable[..., int] = eval(f"lambda {', '.join(names)}: {body}")
    return function


def evaluate_operation(operation: Operation, *values: object) -> int:
    """Return the result of `operation` for the operand `values`."""
    return (operation.function or compile_template(operation.python, len(values)))(*values)


def _wrap_to_word(source: str) -> str:
    """Return Python source that reduces the value of `source` to a signed word."""
    # Most results are small, and CPython compares small integers much faster than it masks them.
    return (
        f"(w if -0x3FFFFFFF <= (w := {source}) <= 0x3FFFFFFF else (w + 0x80000000 & 0xFFFFFFFF) - 0x80000000)"
    )


def _format_overflow_test(source: str) -> str:
    """Return Python source that tests whether the value of `source` is outside the range of a word."""
    return f"(not -0x80000000 <= {source} <= 0x7FFFFFFF)"


def _rotate_left(count: str) -> str:
    """Return Python source that rotates the word `{a}` left by `count` bits."""
    # The multiplication concatenates two copies of the word, so that a right shift rotates it.
    return _wrap_to_word(f"({{a}} & 0xFFFFFFFF) * 0x100000001 >> 32 - ({count} & 31)")


_WORDS = WORD, WORD
_INTS = INT, INT
_BOOLS = BOOL, BOOL
_UNSIGNED_A = "({a} & 0xFFFFFFFF)"
_UNSIGNED_B = "({b} & 0xFFFFFFFF)"
# A float's 53 bits are enough to truncate the quotient of two words correctly.
_TRUNCATED_QUOTIENT = "int({a} / {b})"

# fmt: off
_WORD_OPERATIONS = [
    Operation("add", _WORDS, WORD, _wrap_to_word("{a} + {b}"), "a + b, modulo 2^32",
              is_commutative=True, has_zero_identity=True),
    Operation("sub", _WORDS, WORD, _wrap_to_word("{a} - {b}"), "a - b, modulo 2^32",
              has_zero_identity=True, equal_operands_result=0),
    Operation("shl", _WORDS, WORD, _wrap_to_word("{a} << ({b} & 31)"), "a shifted left by b mod 32 bits",
              has_zero_identity=True),
    Operation("shr", _WORDS, WORD, _wrap_to_word("({a} & 0xFFFFFFFF) >> ({b} & 31)"),
              "a shifted right logically by b mod 32 bits", has_zero_identity=True, is_polynomial=False),
    Operation("sar", _WORDS, WORD, "({a} >> ({b} & 31))", "a shifted right arithmetically by b mod 32 bits",
              has_zero_identity=True, is_polynomial=False),
    Operation("rotl", _WORDS, WORD, _rotate_left("{b}"), "a rotated left by b mod 32 bits",
              has_zero_identity=True, is_polynomial=False),
    Operation("rotr", _WORDS, WORD, _rotate_left("-{b}"), "a rotated right by b mod 32 bits",
              has_zero_identity=True, is_polynomial=False),
    Operation("add_overflows", _WORDS, BOOL, _format_overflow_test("{a} + {b}"),
              "whether the signed sum a + b overflows", is_overflow_test=True, is_commutative=True),
    Operation("sub_overflows", _WORDS, BOOL, _format_overflow_test("{a} - {b}"),
              "whether the signed difference a - b overflows",
              is_overflow_test=True, equal_operands_result=0),
    Operation("mul", _WORDS, WORD, _wrap_to_word("{a} * {b}"), "a times b, modulo 2^32",
              is_commutative=True, is_absorbed_by_zero=True),
    Operation("mulh_s", _WORDS, WORD, "({a} * {b} >> 32)", "the high word of a times b, signed",
              is_commutative=True, is_absorbed_by_zero=True, is_polynomial=False),
    Operation("mulh_u", _WORDS, WORD, _wrap_to_word(f"{_UNSIGNED_A} * {_UNSIGNED_B} >> 32"),
              "the high word of a times b, unsigned",
              is_commutative=True, is_absorbed_by_zero=True, is_polynomial=False),
    Operation("mulh_su", _WORDS, WORD, f"({{a}} * {_UNSIGNED_B} >> 32)",
              "the high word of signed a times unsigned b", is_absorbed_by_zero=True, is_polynomial=False),
    Operation("div_s", _WORDS, WORD, _wrap_to_word(f"{_TRUNCATED_QUOTIENT} if {{b}} else -1"),
              "a divided by b, signed and truncated, modulo 2^32; -1 if b is 0",
              is_expensive=True, is_polynomial=False),
    Operation("div_u", _WORDS, WORD, _wrap_to_word(f"{_UNSIGNED_A} // {_UNSIGNED_B} if {{b}} else -1"),
              "a divided by b, unsigned; -1 if b is 0", is_expensive=True, is_polynomial=False),
    Operation("rem_s", _WORDS, WORD, f"({{a}} - {_TRUNCATED_QUOTIENT} * {{b}} if {{b}} else {{a}})",
              "the remainder, with the sign of a; a if b is 0",
              is_expensive=True, has_zero_identity=True, equal_operands_result=0, is_polynomial=False),
    Operation("rem_u", _WORDS, WORD, _wrap_to_word(f"{_UNSIGNED_A} % {_UNSIGNED_B} if {{b}} else {{a}}"),
              "the unsigned remainder; a if b is 0",
              is_expensive=True, has_zero_identity=True, equal_operands_result=0, is_polynomial=False),
    Operation("gt_u", _WORDS, BOOL, f"({_UNSIGNED_A} > {_UNSIGNED_B})", "whether a exceeds b, unsigned",
              is_comparison=True, equal_operands_result=0),
    Operation("ge_u", _WORDS, BOOL, f"({_UNSIGNED_A} >= {_UNSIGNED_B})", "whether a is at least b, unsigned",
              is_comparison=True, equal_operands_result=1),
    Operation("clz", (WORD,), WORD, f"(32 - {_UNSIGNED_A}.bit_length())", "the number of leading zero bits",
              is_polynomial=False),
    Operation("extend8", (WORD,), WORD, "(({a} + 0x80 & 0xFF) - 0x80)", "the low 8 bits of a, sign-extended",
              is_polynomial=False),
    Operation("extend16", (WORD,), WORD, "(({a} + 0x8000 & 0xFFFF) - 0x8000)",
              "the low 16 bits of a, sign-extended", is_polynomial=False),
]

_BOOL_OPERATIONS = [
    Operation("and", _BOOLS, BOOL, "({a} & {b})", "whether both a and b are true",
              is_commutative=True, is_absorbed_by_zero=True),
    Operation("or", _BOOLS, BOOL, "({a} | {b})", "whether a or b is true",
              is_commutative=True, has_zero_identity=True),
    Operation("xor", _BOOLS, BOOL, "({a} ^ {b})", "whether exactly one of a and b is true",
              is_commutative=True, has_zero_identity=True, equal_operands_result=0),
    Operation("not", (BOOL,), BOOL, "(not {a})", "whether a is false"),
]

_INT_OPERATIONS = [
    Operation("add", _INTS, INT, "({a} + {b})", "a + b",
              may_overflow_i64=True, is_commutative=True, has_zero_identity=True),
    Operation("sub", _INTS, INT, "({a} - {b})", "a - b",
              may_overflow_i64=True, has_zero_identity=True, equal_operands_result=0),
    Operation("mul", _INTS, INT, "({a} * {b})", "a times b",
              may_overflow_i64=True, is_superlinear=True, is_commutative=True,
              size_limit_test=f"{{a}} + {{b}} > {limits.MAX_INTEGER_BITS + 1}"),
    Operation("div", _INTS, INT, "({a} // {b})", "a divided by b, rounded down; b must not be 0",
              can_trap=True, may_overflow_i64=True, is_superlinear=True, is_polynomial=False),
    Operation("mod", _INTS, INT, "({a} % {b})", "the remainder, with the sign of b; b must not be 0",
              can_trap=True, is_superlinear=True, is_polynomial=False),
    Operation("compare", _INTS, INT, "(1 if {a} > {b} else -1 if {a} < {b} else 0)",
              "the sign of a - b: -1, 0 or 1"),
    Operation("min", _INTS, INT, "({a} if {a} < {b} else {b})", "the minimum of a and b",
              is_commutative=True),
    Operation("or_else", _INTS, INT, "({a} or {b})", "b if a is 0, and otherwise a"),
    Operation("is_int", (INT,), BOOL, "(type({a}) is int)", "whether a is an integer and no other object",
              is_type_test=True),
    Operation("is_none", (INT,), BOOL, "({a} is None)", "whether a is the object `None`", is_type_test=True),
]

_CONVERSIONS = [
    Operation("widen", (WORD,), INT, "{a}", "a, sign-extended"),
    Operation("widen", (BOOL,), INT, "(1 if {a} else 0)", "1 if a is true, and otherwise 0"),
    Operation("wrap", (INT,), WORD, _wrap_to_word("{a}"), "the low 32 bits of a"),
    Operation("to_word", (BOOL,), WORD, "(1 if {a} else 0)", "1 if a is true, and otherwise 0"),
    Operation("high", (INT,), WORD, _wrap_to_word("{a} >> 32"), "bits 32 to 63 of a", is_polynomial=False),
    Operation("pack", _WORDS, INT, f"({{b}} << 32 | {_UNSIGNED_A})",
              "the signed 64-bit integer with the low word a and the high word b", is_polynomial=False),
]


def _declare_generic_operations(operand_type: Type) -> list[Operation]:
    """Return the comparisons and bitwise operations on two values of `operand_type`."""
    types = operand_type, operand_type
    return [
        Operation("eq", types, BOOL, "({a} == {b})", "whether a equals b",
                  is_comparison=True, is_commutative=True, equal_operands_result=1),
        Operation("ne", types, BOOL, "({a} != {b})", "whether a differs from b",
                  is_comparison=True, is_commutative=True, equal_operands_result=0),
        Operation("gt", types, BOOL, "({a} > {b})", "whether a is greater than b, signed",
                  is_comparison=True, equal_operands_result=0),
        Operation("ge", types, BOOL, "({a} >= {b})", "whether a is at least b, signed",
                  is_comparison=True, equal_operands_result=1),
        Operation("and", types, operand_type, "({a} & {b})", "bitwise AND",
                  is_commutative=True, is_polynomial=False, is_absorbed_by_zero=operand_type is WORD),
        Operation("or", types, operand_type, "({a} | {b})", "bitwise OR",
                  is_commutative=True, is_polynomial=False, has_zero_identity=True),
        Operation("xor", types, operand_type, "({a} ^ {b})", "bitwise exclusive OR",
                  is_commutative=True, is_polynomial=False, has_zero_identity=True, equal_operands_result=0),
    ]
# fmt: on


_SELECTS = [
    Operation(
        "select", (BOOL, type_, type_), type_, "({b} if {a} else {c})", "b if a is true, and otherwise c"
    )
    for type_ in (WORD, INT, BOOL)
]

# The key is the name followed by the operand types, such as `("add", WORD, WORD)`.
OPERATIONS: dict[tuple[str, ...], Operation] = {
    (operation.name, *operation.operand_types): operation
    for operation in (
        *_WORD_OPERATIONS,
        *_declare_generic_operations(WORD),
        *_INT_OPERATIONS,
        *_declare_generic_operations(INT),
        *_BOOL_OPERATIONS,
        *_CONVERSIONS,
        *_SELECTS,
    )
}

# Variants of word addition and subtraction, by name, for which Python omits the test for wraparound.
NO_WRAP_OPERATIONS = {
    name: OPERATIONS[name, WORD, WORD]._replace(
        python=OPERATIONS[name, INT, INT].python,
        description=f"a {symbol} b, which must not overflow",
        no_signed_wrap=True,
    )
    for name, symbol in (("add", "+"), ("sub", "-"))
}
