"""RV32IMFD with Zicsr. It runs assembly for RARS, Venus, Ripes and GNU as, and static ELF executables."""

__lazy_modules__ = ["tickwork.machines.rv32.pseudo_instructions"]

from functools import cache

from tickwork.assembler import rules
from tickwork.assembler.description import MachineDescription
from tickwork.isa.dialects import ResolvedOptions
from tickwork.machines import BUILT_IN_CAPABILITIES
from tickwork.machines.rv32.assembly import TARGET_OPTIONS, Rv32Assembly
from tickwork.machines.rv32.dialects import LANGUAGE, SYNTAX_RULE
from tickwork.machines.rv32.encoding import OP_IMM, encode
from tickwork.machines.rv32.instructions import INSTRUCTIONS
from tickwork.machines.rv32.pseudo_instructions import (
    PLACEHOLDERS,
    PSEUDO_INSTRUCTIONS,
    RARS_PSEUDO_INSTRUCTIONS,
    RELOCATIONS,
)
from tickwork.machines.rv32.ripes import create_device_symbols
from tickwork.risc.elf import ElfTarget
from tickwork.risc.layouts import MemoryLayout, get_layout
from tickwork.risc.machine import RiscMachine
from tickwork.risc.rules import get_setting

_SYNTAXES = {"any": rules.RARS_AND_GNU, "rars": rules.RARS, "venus": rules.VENUS}
_RV64_MNEMONICS = (
    "ld sd lwu addw addiw subw sllw slliw srlw srliw sraw sraiw mulw divw divuw remw remuw negw sext.w"
)
_MNEMONIC_HINTS = {
    **dict.fromkeys(
        _RV64_MNEMONICS.split(), f"it belongs to RV64; for compiler output, use `{TARGET_OPTIONS}`"
    ),
    "syscall": "a system call is `ecall`, with its number in a7",
    "subi": "use `addi` with a negative number",
    "muli": "load the factor with `li`, and use `mul`",
    "mov": "use `mv` to copy a register, or `li` to load a number",
}


class Rv32(RiscMachine):
    name = "rv32"
    capabilities = BUILT_IN_CAPABILITIES[name]
    language = LANGUAGE
    instructions = INSTRUCTIONS
    assembly_class = Rv32Assembly
    elf_target = ElfTarget(
        machine="EM_RISCV",
        title="RV32",
        compiler_command=f"riscv64-unknown-elf-gcc {TARGET_OPTIONS}",
        unsupported_flags={0x1: "compressed instructions"},
    )

    def describe(self, options: ResolvedOptions) -> MachineDescription:
        return _create_description(get_setting(options, SYNTAX_RULE), get_layout(options))


@cache
def _create_description(syntax: str, layout: MemoryLayout) -> MachineDescription:
    """Return the assembly language for the setting `syntax`, with the section addresses of `layout`."""
    addresses = layout.section_addresses
    device_symbols = create_device_symbols()
    has_devices = syntax == "any" and device_symbols["LED_MATRIX_0_BASE"] in layout.devices
    return MachineDescription(
        instructions=INSTRUCTIONS,
        pseudo_instructions=RARS_PSEUDO_INSTRUCTIONS if syntax == "rars" else PSEUDO_INSTRUCTIONS,
        placeholders=PLACEHOLDERS,
        relocations=RELOCATIONS,
        syntax=_SYNTAXES[syntax],
        section_addresses={name: addresses[name] for name in (".text", ".data", ".extern")},
        padding_word=encode(OP_IMM),
        mnemonic_hints=_MNEMONIC_HINTS,
        section_ranges=layout.section_ranges,
        predefined_symbols=device_symbols if has_devices else {},
    )


MACHINE = Rv32()
