"""Declares what MARS and SPIM lack: the integer instructions of Release 2, and a trap with a code."""

from tickwork.ir.nodes import FaultCause
from tickwork.ir.operations import to_word
from tickwork.isa.declarations import InstructionSet, Kind, Operand
from tickwork.isa.values import Value
from tickwork.machines.mips32.encoding import RD, RS, RT, U5, encode_opcode, encode_special
from tickwork.risc.cpu import RiscCpu

RELEASE2_INSTRUCTIONS = InstructionSet()
instruction = RELEASE2_INSTRUCTIONS.declare

_EVEN_BYTES = 0x00FF_00FF
_WORD_BITS = 32
# A compiler's check of a divisor traps with this code.
_DIVISION_BY_ZERO_CODE = 7


class _ExtractedSize(Operand):
    """The size of a bit field. The instruction stores the size minus 1."""

    @property
    def value_range(self) -> range:
        return range(1, _WORD_BITS + 1)

    def decode_value(self, word: int, address: int) -> int:
        return self.extract_field(word) + 1


class _InsertedSize(_ExtractedSize):
    """The size of a bit field. The instruction stores the position of the field's highest bit."""

    def decode_value(self, word: int, address: int) -> int:
        return self.extract_field(word) + 1 - _POSITION.extract_field(word)


_POSITION = U5._replace(name="position")
_EXTRACTED_SIZE = _ExtractedSize("size", Kind.NUMBER, shift=11, width=5)
_INSERTED_SIZE = _InsertedSize(*_EXTRACTED_SIZE)
_TRAP_CODE = Operand("code", Kind.NUMBER, shift=6, width=10)


def _encode_byte_shuffle(selector: int) -> int:
    """Return the encoding of the instruction of the class BSHFL that has `selector` as its shift amount."""
    return encode_opcode(0x1F) | selector << U5.shift | 0x20


# A rotation is a logical right shift with 1 in the field that the shift does not use.
@instruction("rotr", encode_special(0x02) | 1 << RS.shift, (RD, RT, U5), "rd = rt rotated right by u5 bits")
@instruction("rotrv", encode_special(0x06) | 1 << U5.shift, (RD, RT, RS), "rd = rt rotated right by rs bits")
def rotate_right(cpu: RiscCpu, rd: Value, rt: Value, bit_count: Value | int) -> None:
    cpu[rd] = rt.rotate_right(bit_count)


@instruction("seb", _encode_byte_shuffle(0x10), (RD, RT), "rd = the low byte of rt, sign-extended")
def extend_byte(cpu: RiscCpu, rd: Value, rt: Value) -> None:
    cpu[rd] = rt.sign_extend(8)


@instruction("seh", _encode_byte_shuffle(0x18), (RD, RT), "rd = the low halfword of rt, sign-extended")
def extend_halfword(cpu: RiscCpu, rd: Value, rt: Value) -> None:
    cpu[rd] = rt.sign_extend(16)


@instruction("wsbh", _encode_byte_shuffle(0x02), (RD, RT), "rd = rt with the bytes of each halfword swapped")
def swap_bytes(cpu: RiscCpu, rd: Value, rt: Value) -> None:
    cpu[rd] = (rt & _EVEN_BYTES) << 8 | rt >> 8 & _EVEN_BYTES


def _is_bit_field(position: int, size: int) -> bool:
    """Return whether a word has `size` bits from the bit `position` upward."""
    return 0 < size <= _WORD_BITS - position


def _compute_field_mask(cpu: RiscCpu, position: int, size: int) -> int:
    """Return the mask of `size` bits from the bit `position`. If a word has no such field, `cpu` faults."""
    if _is_bit_field(position, size):
        return to_word((1 << size) - 1 << position)
    cpu.raise_exception(FaultCause.ILLEGAL_INSTRUCTION, "the bit field does not lie within a word")
    return 0


@instruction(
    "ext",
    encode_opcode(0x1F),
    (RT, RS, _POSITION, _EXTRACTED_SIZE),
    "rt = size bits of rs, from the bit at position upward",
)
def extract_bit_field(cpu: RiscCpu, rt: Value, rs: Value, position: int, size: int) -> None:
    cpu[rt] = (rs & _compute_field_mask(cpu, position, size)).rotate_right(position)


@instruction(
    "ins",
    encode_opcode(0x1F) | 0x04,
    (RT, RS, _POSITION, _INSERTED_SIZE),
    "size bits of rt, from the bit at position upward = the low bits of rs",
)
def insert_bit_field(cpu: RiscCpu, rt: Value, rs: Value, position: int, size: int) -> None:
    mask = _compute_field_mask(cpu, position, size)
    cpu[rt] = rt & ~mask | rs << position & mask


def _convert_extraction(operands: list[int]) -> list[int]:
    """Return the fields for the `operands` of `ext`, or raise `ValueError`."""
    rt, rs, position, size = operands
    if not _is_bit_field(position, size):
        raise ValueError(f"a word has no {size} bits from the bit {position} upward")
    return [rt, rs, position, size - 1]


def _convert_insertion(operands: list[int]) -> list[int]:
    """Return the fields for the `operands` of `ins`, or raise `ValueError`."""
    rt, rs, position, last_offset = _convert_extraction(operands)
    return [rt, rs, position, position + last_offset]


FIELD_CONVERTERS = {"ext": _convert_extraction, "ins": _convert_insertion}


@instruction("teq", encode_special(0x34), (RS, RT, _TRAP_CODE), "trap with a code if rs = rt")
def trap_with_code(cpu: RiscCpu, rs: Value, rt: Value, code: int) -> None:
    reason = "division by zero" if code == _DIVISION_BY_ZERO_CODE else f"trap with the code {code}"
    cpu.require(rs != rt, reason, cause=FaultCause.TRAP)
