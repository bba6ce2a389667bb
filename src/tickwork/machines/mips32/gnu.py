"""What the output of `gcc -S` needs beyond the languages of MARS and SPIM."""

from tickwork.assembler.description import MachineDescription, PseudoInstruction
from tickwork.isa.declarations import Kind, NameTable, Operand
from tickwork.machines.mips32.registers import CONDITION_FLAGS


class _UpperHalfword(Operand):
    """A 32-bit number whose low halfword is 0."""

    @property
    def value_range(self) -> range:
        return range(-(2**31), 2**31, 2**16)


_PLACEHOLDERS = {
    "upper": _UpperHalfword("upper", Kind.NUMBER, width=16),
    "zero": Operand("zero", Kind.REGISTER, names=NameTable("zero register", {"$zero": 0, "$0": 0})),
}
# A compiler counts each of these as one instruction, and so may put it in a delay slot.
_SINGLE_INSTRUCTION_FORMS = (
    PseudoInstruction("li", "rd, s16", "addiu rd, $zero, s16", "rd = s16"),
    PseudoInstruction("li", "rd, u16", "ori rd, $zero, u16", "rd = u16"),
    PseudoInstruction("li", "rd, upper", "lui rd, upper >> 16", "rd = upper"),
    PseudoInstruction("div", "zero, rs, rt", "div rs, rt", "the same as `div rs, rt`"),
    PseudoInstruction("divu", "zero, rs, rt", "divu rs, rt", "the same as `divu rs, rt`"),
    PseudoInstruction("ror", "rd, rs, u5", "rotr rd, rs, u5", "the same as `rotr`"),
    PseudoInstruction("ror", "rd, rs, rt", "rotrv rd, rs, rt", "the same as `rotrv`"),
    PseudoInstruction("mfhc1", "rt, ft", "mfc1 rt, ft + 1", "rt = the high word of the double ft"),
    PseudoInstruction("mthc1", "rt, ft", "mtc1 rt, ft + 1", "the high word of the double ft = rt"),
)


def add_gnu_forms(description: MachineDescription) -> MachineDescription:
    """Return `description` with the GNU assembler's forms, flag names and handling of delay slots."""
    forms = [*_SINGLE_INSTRUCTION_FORMS, *description.pseudo_instructions]
    mnemonics = {*description.instructions.by_mnemonic, *(form.mnemonic for form in forms)}
    return description._replace(
        pseudo_instructions=forms,
        placeholders={**description.placeholders, **_PLACEHOLDERS},
        predefined_symbols={f"${flag.name}": number for number, flag in enumerate(CONDITION_FLAGS)},
        delayed_mnemonics=frozenset(name for name in mnemonics if name[0] in "bj" and name != "break"),
    )
