"""The pseudo-instructions of RV32, as patterns and templates. Those that RARS has expand as they do there."""

from collections.abc import Iterator

from tickwork.assembler.description import PseudoInstruction, Relocation
from tickwork.isa.declarations import Kind, Operand
from tickwork.machines.rv32 import encoding
from tickwork.machines.rv32.instructions import INSTRUCTIONS

PLACEHOLDERS = {
    operand.name: operand
    for operand in (
        encoding.RD,
        encoding.RS1,
        encoding.RS2,
        encoding.RD._replace(name="temporary"),
        encoding.FRD,
        encoding.FRS1,
        encoding.FRS2,
        encoding.FRS3,
        encoding.IMMEDIATE,
        encoding.LOAD_OFFSET,
        encoding.SHIFT_AMOUNT,
        encoding.CSR,
        encoding.CSR_IMMEDIATE,
        encoding.JUMP_TARGET,
        Operand("imm32", Kind.NUMBER, width=32, signed=True),
        Operand("address", Kind.ADDRESS),
    )
}


def _get_high_part(value: int) -> int:
    """Return the upper 20 bits of `value`, adjusted for the sign extension of the lower 12."""
    return (value + 0x800) >> 12 & 0xFFFFF


def _get_low_part(value: int) -> int:
    """Return the lower 12 bits of `value`, as a signed number."""
    return (value + 0x800 & 0xFFF) - 0x800


RELOCATIONS = {
    "hi": Relocation(_get_high_part),
    "lo": Relocation(_get_low_part),
    "pcrel_hi": Relocation(_get_high_part, is_pc_relative=True),
    "pcrel_lo": Relocation(_get_low_part, partner="pcrel_hi"),
}

type _Row = tuple[str, str, str, str]

_LOAD_ADDRESS = "auipc rd, %hi(address - .); addi rd, rd, %lo(address - .)"
_LOAD_IMMEDIATE = "lui rd, %hi(imm32); addi rd, rd, %lo(imm32)"
_INTEGER_ACCESSES = "lb", "lbu", "lh", "lhu", "lw", "sb", "sh", "sw"

_RARS_ROWS: list[_Row] = [
    ("nop", "", "addi zero, zero, 0", "do nothing"),
    ("li", "rd, imm", "addi rd, zero, imm", "rd = imm"),
    ("li", "rd, imm32", _LOAD_IMMEDIATE, "rd = imm32"),
    ("la", "rd, address", _LOAD_ADDRESS, "rd = the address"),
    ("lui", "rd, imm", "lui rd, imm", "rd = the negative imm shifted left by 12 bits"),
    ("auipc", "rd, imm", "auipc rd, imm", "rd = pc + (the negative imm shifted left by 12 bits)"),
    ("mv", "rd, rs1", "add rd, zero, rs1", "rd = rs1"),
    ("not", "rd, rs1", "xori rd, rs1, -1", "rd = NOT rs1, bit by bit"),
    ("neg", "rd, rs1", "sub rd, zero, rs1", "rd = -rs1"),
    ("sext.b", "rd, rs1", "slli rd, rs1, 24; srai rd, rd, 24", "rd = the low byte of rs1, sign-extended"),
    ("sext.h", "rd, rs1", "slli rd, rs1, 16; srai rd, rd, 16", "rd = the low half of rs1, sign-extended"),
    ("zext.b", "rd, rs1", "andi rd, rs1, 255", "rd = the low byte of rs1, zero-extended"),
    ("zext.h", "rd, rs1", "slli rd, rs1, 16; srli rd, rd, 16", "rd = the low half of rs1, zero-extended"),
    ("seqz", "rd, rs1", "sltiu rd, rs1, 1", "rd = 1 if rs1 = 0, else 0"),
    ("snez", "rd, rs1", "sltu rd, zero, rs1", "rd = 1 if rs1 differs from 0, else 0"),
    ("sltz", "rd, rs1", "slt rd, rs1, zero", "rd = 1 if rs1 < 0, else 0"),
    ("sgtz", "rd, rs1", "slt rd, zero, rs1", "rd = 1 if rs1 > 0, else 0"),
    ("sgt", "rd, rs1, rs2", "slt rd, rs2, rs1", "rd = 1 if rs1 > rs2 as signed numbers, else 0"),
    ("sgtu", "rd, rs1, rs2", "sltu rd, rs2, rs1", "rd = 1 if rs1 > rs2 as unsigned numbers, else 0"),
    ("beqz", "rs1, label", "beq rs1, zero, label", "go to the label if rs1 = 0"),
    ("bnez", "rs1, label", "bne rs1, zero, label", "go to the label if rs1 differs from 0"),
    ("bltz", "rs1, label", "blt rs1, zero, label", "go to the label if rs1 < 0"),
    ("blez", "rs1, label", "bge zero, rs1, label", "go to the label if rs1 <= 0"),
    ("bgtz", "rs1, label", "blt zero, rs1, label", "go to the label if rs1 > 0"),
    ("bgez", "rs1, label", "bge rs1, zero, label", "go to the label if rs1 >= 0"),
    ("bgt", "rs1, rs2, label", "blt rs2, rs1, label", "go to the label if rs1 > rs2, as signed numbers"),
    ("ble", "rs1, rs2, label", "bge rs2, rs1, label", "go to the label if rs1 <= rs2, as signed numbers"),
    ("bgtu", "rs1, rs2, label", "bltu rs2, rs1, label", "go to the label if rs1 > rs2, as unsigned numbers"),
    ("bleu", "rs1, rs2, label", "bgeu rs2, rs1, label", "go to the label if rs1 <= rs2, as unsigned numbers"),
    ("j", "label", "jal zero, label", "go to the label"),
    ("b", "label", "jal zero, label", "go to the label"),
    ("jr", "rs1", "jalr zero, 0(rs1)", "go to the address in rs1"),
    ("jr", "rs1, offset", "jalr zero, offset(rs1)", "go to rs1 + offset"),
    ("jal", "label", "jal ra, label", "call the label"),
    ("jalr", "rs1", "jalr ra, 0(rs1)", "call the address in rs1"),
    ("jalr", "rs1, offset", "jalr ra, offset(rs1)", "call rs1 + offset"),
    ("jalr", "rd, rs1, offset", "jalr rd, offset(rs1)", "rd = pc + 4, and go to rs1 + offset"),
    ("ret", "", "jalr zero, 0(ra)", "return to the address in ra"),
    ("call", "address", "auipc t1, %hi(address - .); jalr ra, %lo(address - .)(t1)", "call the address"),
    ("tail", "address", "auipc t1, %hi(address - .); jalr zero, %lo(address - .)(t1)", "go to the address"),
    ("fmv.x.s", "rd, frs1", "fmv.x.w rd, frs1", "the former name of fmv.x.w"),
    ("fmv.s.x", "frd, rs1", "fmv.w.x frd, rs1", "the former name of fmv.w.x"),
    ("csrr", "rd, csr", "csrrs rd, csr, zero", "rd = csr"),
]

# The forms that only GNU as, Venus or Ripes accept.
_EXTENDED_ROWS: list[_Row] = [
    ("lla", "rd, address", _LOAD_ADDRESS, "rd = the address"),
    ("la", "rd, imm32", _LOAD_IMMEDIATE, "rd = imm32"),
    ("move", "rd, rs1", "addi rd, rs1, 0", "rd = rs1"),
    ("seq", "rd, rs1, rs2", "sub rd, rs1, rs2; sltiu rd, rd, 1", "rd = 1 if rs1 = rs2, else 0"),
    ("sne", "rd, rs1, rs2", "sub rd, rs1, rs2; sltu rd, zero, rd", "rd = 1 if rs1 differs from rs2, else 0"),
    ("sge", "rd, rs1, rs2", "slt rd, rs1, rs2; xori rd, rd, 1", "rd = 1 if rs1 >= rs2, signed, else 0"),
    ("sle", "rd, rs1, rs2", "slt rd, rs2, rs1; xori rd, rd, 1", "rd = 1 if rs1 <= rs2, signed, else 0"),
    ("sgeu", "rd, rs1, rs2", "sltu rd, rs1, rs2; xori rd, rd, 1", "rd = 1 if rs1 >= rs2, unsigned, else 0"),
    ("sleu", "rd, rs1, rs2", "sltu rd, rs2, rs1; xori rd, rd, 1", "rd = 1 if rs1 <= rs2, unsigned, else 0"),
    ("jr", "offset(rs1)", "jalr zero, offset(rs1)", "go to rs1 + offset"),
    ("jalr", "offset(rs1)", "jalr ra, offset(rs1)", "call rs1 + offset"),
    ("jalr", "rd, rs1", "jalr rd, 0(rs1)", "rd = pc + 4, and go to the address in rs1"),
    ("jalr", "rd, (rs1)", "jalr rd, 0(rs1)", "rd = pc + 4, and go to the address in rs1"),
    (
        "call",
        "rd, address",
        "auipc t1, %hi(address - .); jalr rd, %lo(address - .)(t1)",
        "call the address, with the return address in rd",
    ),
    (
        "jump",
        "address, temporary",
        "auipc temporary, %hi(address - .); jalr zero, %lo(address - .)(temporary)",
        "go to the address",
    ),
    ("fence", "", "fence iorw, iorw", "order all memory accesses; no effect here"),
    ("unimp", "", "csrrw zero, cycle, zero", "raise an illegal-instruction exception"),
    ("fsrmi", "rd, uimm", "csrrwi rd, frm, uimm", "rd = frm, and frm = uimm"),
    ("fsrmi", "uimm", "csrrwi zero, frm, uimm", "frm = uimm"),
    ("fsflagsi", "rd, uimm", "csrrwi rd, fflags, uimm", "rd = fflags, and fflags = uimm"),
    ("fsflagsi", "uimm", "csrrwi zero, fflags, uimm", "fflags = uimm"),
]


def _generate_access_rows() -> Iterator[_Row]:
    """Yield the addressing forms of every load and store."""
    for mnemonic in (*_INTEGER_ACCESSES, "flw", "fld", "fsw", "fsd"):
        register = INSTRUCTIONS.by_mnemonic[mnemonic][0].operands[0].name
        # An integer load computes the address in its own destination.
        base = "rd" if register == "rd" else "temporary"
        last_operand = "" if register == "rd" else ", temporary"
        access = f"{mnemonic} {register}"
        yield mnemonic, f"{register}, (rs1)", f"{access}, 0(rs1)", "access the address in rs1"
        yield mnemonic, f"{register}, offset", f"{access}, offset(zero)", "access the address offset"
        absolute = f"lui {base}, %hi(imm32); {access}, %lo(imm32)({base})"
        yield mnemonic, f"{register}, imm32{last_operand}", absolute, "access the address imm32"
        relative = f"auipc {base}, %hi(address - .); {access}, %lo(address - .)({base})"
        yield mnemonic, f"{register}, address{last_operand}", relative, "access the address"


def _generate_float_rows() -> Iterator[_Row]:
    """Yield the moves and comparisons, and each rounding instruction without its rounding mode."""
    for suffix in "sd":
        yield f"fmv.{suffix}", "frd, frs1", f"fsgnj.{suffix} frd, frs1, frs1", "frd = frs1"
        yield f"fneg.{suffix}", "frd, frs1", f"fsgnjn.{suffix} frd, frs1, frs1", "frd = -frs1"
        yield f"fabs.{suffix}", "frd, frs1", f"fsgnjx.{suffix} frd, frs1, frs1", "frd = the magnitude of frs1"
        for mnemonic, basic, relation in ("fgt", "flt", ">"), ("fge", "fle", ">="):
            manual = f"rd = 1 if frs1 {relation} frs2, else 0"
            yield f"{mnemonic}.{suffix}", "rd, frs1, frs2", f"{basic}.{suffix} rd, frs2, frs1", manual
    for declaration in INSTRUCTIONS:
        if encoding.MODE in declaration.operands:
            pattern = ", ".join(operand.name for operand in declaration.operands[:-1])
            yield declaration.mnemonic, pattern, f"{declaration.mnemonic} {pattern}, dyn", declaration.manual


_CSR_UPDATES = {"w": "csr = {}", "s": "set the bits of {} in csr", "c": "clear the bits of {} in csr"}


def _generate_csr_rows() -> Iterator[_Row]:
    """Yield the accesses to control and status registers. RARS puts the source register first."""
    for letter, manual in _CSR_UPDATES.items():
        yield f"csr{letter}", "rs1, csr", f"csrr{letter} zero, csr, rs1", manual.format("rs1")
        yield f"csr{letter}i", "csr, uimm", f"csrr{letter}i zero, csr, uimm", manual.format("uimm")
    for suffix, csr in ("csr", "fcsr"), ("sr", "fcsr"), ("rm", "frm"), ("flags", "fflags"):
        yield f"fr{suffix}", "rd", f"csrrs rd, {csr}, zero", f"rd = {csr}"
        yield f"fs{suffix}", "rd, rs1", f"csrrw rd, {csr}, rs1", f"rd = {csr}, and {csr} = rs1"
        yield f"fs{suffix}", "rs1", f"csrrw zero, {csr}, rs1", f"{csr} = rs1"
    for csr in "cycle", "cycleh", "time", "timeh", "instret", "instreth":
        yield f"rd{csr}", "rd", f"csrrs rd, {csr}, zero", f"rd = {csr}"


def _generate_extended_rows() -> Iterator[_Row]:
    """Yield `csrw` in GNU's order, register mnemonics with immediates, and loads without parentheses."""
    for letter, manual in _CSR_UPDATES.items():
        yield f"csr{letter}", "csr, rs1", f"csrr{letter} zero, csr, rs1", manual.format("rs1")
        yield f"csr{letter}", "csr, uimm", f"csrr{letter}i zero, csr, uimm", manual.format("uimm")
    for mnemonic in "add", "and", "or", "xor", "sll", "srl", "sra", "slt", "sltu", "csrrw", "csrrs", "csrrc":
        (declaration,) = INSTRUCTIONS.by_mnemonic["sltiu" if mnemonic == "sltu" else f"{mnemonic}i"]
        pattern = ", ".join(operand.name for operand in declaration.operands)
        yield mnemonic, pattern, f"{declaration.mnemonic} {pattern}", declaration.manual
    for mnemonic in _INTEGER_ACCESSES:
        if mnemonic.startswith("l"):
            yield mnemonic, "rd, offset, rs1", f"{mnemonic} rd, offset(rs1)", "access rs1 + offset"


RARS_PSEUDO_INSTRUCTIONS = [
    PseudoInstruction(*row)
    for row in (*_RARS_ROWS, *_generate_access_rows(), *_generate_float_rows(), *_generate_csr_rows())
]
PSEUDO_INSTRUCTIONS = [
    *RARS_PSEUDO_INSTRUCTIONS,
    *(PseudoInstruction(*row) for row in (*_EXTENDED_ROWS, *_generate_extended_rows())),
]
