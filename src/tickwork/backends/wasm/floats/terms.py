"""Floating-point code fragments, with operators, so that a numerical algorithm reads like its formulas."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from tickwork.backends.wasm.encoding import F32, F64, Op, i64_const
from tickwork.ir.nodes import Apply, Const
from tickwork.ir.softfloat import BINARY32, BINARY64, BinaryFormat

# The instructions of each group have consecutive opcodes, in both formats.
_COMPARISONS = "eq", "ne", "lt", "gt", "le", "ge"
_SIGN_AND_ROUNDING = "abs", "neg", "ceil", "floor", "trunc", "nearest"
_ARITHMETIC = *_SIGN_AND_ROUNDING, "sqrt", "add", "sub", "mul", "div", "min", "max", "copysign"


def _number_opcodes(names: Sequence[str], first_opcode: int) -> dict[str, bytes]:
    """Return the opcode of each of `names`, counting from `first_opcode`."""
    return {name: bytes([opcode]) for opcode, name in enumerate(names, first_opcode)}


class NativeFormat(NamedTuple):
    """A floating-point type of WebAssembly."""

    value_type: bytes
    binary: BinaryFormat
    # The opcodes by instruction name. `to_bits` and `from_bits` are the `reinterpret` instructions.
    opcodes: dict[str, bytes]

    def create_constant(self, bits: int) -> Term:
        """Return the constant with the signed bit pattern `bits`."""
        immediate = bits.to_bytes(self.binary.width // 8, "little", signed=True)
        return Term(self.opcodes["const"] + immediate, self)

    def reinterpret_bits(self, code: bytes) -> Term:
        """Return the number whose bit pattern the integer `code` computes."""
        if code.endswith(self.opcodes["to_bits"]):
            # This byte is an opcode, because the last byte of an integer's immediate operand is below 0x80.
            return Term(code[:-1], self)
        return Term(code + self.opcodes["from_bits"], self)

    @property
    def infinity(self) -> Term:
        return self.create_constant(self.binary.infinity)

    @property
    def canonical_nan(self) -> Term:
        return self.create_constant(self.binary.canonical_nan)

    @property
    def zero(self) -> Term:
        return self.create_constant(0)


SINGLE = NativeFormat(
    F32,
    BINARY32,
    {
        **_number_opcodes(_COMPARISONS, 0x5B),
        **_number_opcodes(_ARITHMETIC, 0x8B),
        "const": b"\x43",
        "convert": b"\xb6",
        "to_bits": b"\xbc",
        "from_bits": b"\xbe",
        "splat": b"\xfd\x13",
        "extract_first_lane": b"\xfd\x1f\x00",
        "relaxed_madd": b"\xfd\x85\x02",
    },
)
DOUBLE = NativeFormat(
    F64,
    BINARY64,
    {
        **_number_opcodes(_COMPARISONS, 0x61),
        **_number_opcodes(_ARITHMETIC, 0x99),
        "const": Op.F64_CONST,
        "from_signed": b"\xb7",
        "from_unsigned": b"\xb8",
        "convert": b"\xbb",
        "to_bits": b"\xbd",
        "from_bits": b"\xbf",
        "to_signed": b"\xfc\x02",
        "to_unsigned": b"\xfc\x03",
        "splat": b"\xfd\x14",
        "extract_first_lane": b"\xfd\x21\x00",
        "relaxed_madd": b"\xfd\x87\x02",
    },
)


class Term:
    """The code of a floating-point value. Arithmetic gives a term, and a test gives the code of a boolean."""

    def __init__(self, code: bytes, number_format: NativeFormat) -> None:
        self.code = code
        self.format = number_format

    def encode_instruction(self, name: str, *others: Term) -> bytes:
        """Return the code of the instruction `name` on this term and `others`."""
        return self.code + b"".join(other.code for other in others) + self.format.opcodes[name]

    def apply_instruction(self, name: str, *others: Term) -> Term:
        """Return the result of the instruction `name` on this term and `others`."""
        return Term(self.encode_instruction(name, *others), self.format)

    def __add__(self, other: Term) -> Term:
        return self.apply_instruction("add", other)

    def __sub__(self, other: Term) -> Term:
        return self.apply_instruction("sub", other)

    def __mul__(self, other: Term) -> Term:
        return self.apply_instruction("mul", other)

    def __abs__(self) -> Term:
        return self.apply_instruction("abs")

    def __lt__(self, other: Term) -> bytes:
        return self.encode_instruction("lt", other)

    def __gt__(self, other: Term) -> bytes:
        return self.encode_instruction("gt", other)

    def is_equal(self, other: Term) -> bytes:
        return self.encode_instruction("eq", other)

    def is_zero(self) -> bytes:
        return self.is_equal(self.format.zero)

    def is_nan(self) -> bytes:
        return self.encode_instruction("ne", self)

    def is_finite(self) -> bytes:
        return abs(self) < self.format.infinity

    def is_infinite(self) -> bytes:
        return abs(self).is_equal(self.format.infinity)

    def is_signaling(self) -> bytes:
        """Return whether the magnitude's pattern is between those of infinity and the first quiet NaN."""
        binary = self.format.binary
        distance = abs(self).encode_wide_bits() + i64_const(binary.infinity + 1) + Op.I64_SUB
        return i64_const(binary.canonical_nan - binary.infinity - 1) + distance + Op.I64_GT_U

    def encode_bits(self) -> bytes:
        """Return the code of the bit pattern, which is an `i32` for a single."""
        return self.encode_instruction("to_bits")

    def encode_wide_bits(self) -> bytes:
        """Return the code of the bit pattern, sign-extended to an `i64`."""
        return self.encode_bits() + (Op.I64_EXTEND_I32_S if self.format is SINGLE else b"")

    def add_to_bits(self, increment: bytes) -> Term:
        """Add the `i64` code `increment` to the bit pattern. An increment of 1 steps away from zero."""
        bits = self.encode_wide_bits() + increment + Op.I64_ADD
        return self.format.reinterpret_bits(bits + (Op.I32_WRAP_I64 if self.format is SINGLE else b""))

    def convert_to(self, number_format: NativeFormat) -> Term:
        """Return this number in `number_format`, rounded to nearest."""
        if number_format is self.format:
            return self
        return Term(self.code + number_format.opcodes["convert"], number_format)


def select_term(condition: bytes, if_true: Term, if_false: Term) -> Term:
    """Return `if_true` if the code `condition` is true, and otherwise `if_false`."""
    return Term(if_true.code + if_false.code + condition + Op.SELECT, if_true.format)


def encode_all(*conditions: bytes) -> bytes:
    """Return the conjunction of one or more `conditions`."""
    return reduce(lambda left, right: left + right + Op.I32_AND, conditions)


def encode_any(*conditions: bytes) -> bytes:
    """Return the disjunction of one or more `conditions`."""
    return reduce(lambda left, right: left + right + Op.I32_OR, conditions)


# The number of leading operands that are floating-point numbers, for each operation that has not just one.
_FLOAT_OPERAND_COUNTS = {
    **dict.fromkeys(("from_signed", "from_unsigned", "box", "unbox"), 0),
    **dict.fromkeys(("add", "sub", "mul", "div", "min", "max", "eq", "lt", "le", "copysign"), 2),
    "fma": 3,
}


class Signature(NamedTuple):
    """The parts of a floating-point operation's name, and which of its operands are numbers."""

    format: NativeFormat
    name: str
    is_flags: bool
    operand_format: NativeFormat
    float_operand_count: int

    def split_operands(self, expression: Apply, codes: Sequence[bytes]) -> tuple[list[Term], list[bytes]]:
        """Split the `codes` of the operands of `expression` into the numbers and the rest."""
        numbers = [
            self.operand_format.create_constant(operand.value)
            if isinstance(operand, Const)
            else self.operand_format.reinterpret_bits(code)
            for operand, code in zip(expression.operands[: self.float_operand_count], codes, strict=False)
        ]
        return numbers, list(codes[self.float_operand_count :])


def parse_signature(operation_name: str) -> Signature:
    """Return the signature of the operation with `operation_name`, such as `f32.add.flags`."""
    prefix, name, *suffixes = operation_name.split(".")
    own_format, other_format = (SINGLE, DOUBLE) if prefix == "f32" else (DOUBLE, SINGLE)
    operand_format = other_format if name == "convert" else own_format
    return Signature(own_format, name, bool(suffixes), operand_format, _FLOAT_OPERAND_COUNTS.get(name, 1))
