"""MIPS32, as the simulators MARS and SPIM implement it."""

__lazy_modules__ = ["tickwork.machines.mips32.gnu"]

import re
from collections.abc import Sequence
from functools import cache

from tickwork.assembler import rules
from tickwork.assembler.description import MachineDescription
from tickwork.isa.dialects import ResolvedOptions
from tickwork.machines import BUILT_IN_CAPABILITIES
from tickwork.machines.mips32.assembly import Mips32Assembly
from tickwork.machines.mips32.dialects import GNU_SETTINGS, LANGUAGE, SYNTAX_RULE
from tickwork.machines.mips32.gnu import add_gnu_forms
from tickwork.machines.mips32.instructions import INSTRUCTIONS, RELEASE1_INSTRUCTIONS
from tickwork.machines.mips32.placeholders import PLACEHOLDERS, RELOCATIONS
from tickwork.machines.mips32.pseudo_instructions import list_pseudo_instructions
from tickwork.machines.mips32.release2_instructions import FIELD_CONVERTERS
from tickwork.risc.layouts import MemoryLayout, get_layout
from tickwork.risc.machine import RiscMachine
from tickwork.risc.rules import DELAYED_BRANCHES_RULE, get_setting
from tickwork.syntax.source import Source

_SYNTAXES = {"any": rules.MARS_AND_SPIM, "mars": rules.MARS, "spim": rules.SPIM, "gnu": rules.MIPS_GNU}
# GCC starts each file with this directive.
_COMPILER_SIGNATURE = r"\n\t\.section\s\.mdebug\.abi32\n"
# In a layout that ends here, every address is a positive 16-bit immediate.
_COMPACT_ADDRESS_LIMIT = 0x8000
_MNEMONIC_HINTS = {
    "mov": "use `move` to copy a register, or `li` to load a number",
    "mv": "use `move` to copy a register",
    "muli": "`mul` also takes a number as its last operand",
    "multi": "`mul` also takes a number as its last operand",
    "divi": "`div` with three operands also takes a number as its last one",
    "mod": "`rem` computes a remainder",
    "jmp": "use `j` to jump to a label",
    "call": "use `jal` to call a function",
    "ret": "use `jr $ra` to return from a function",
    "ext": "extract a bit field with `srl` and `andi`",
    "ins": "insert a bit field with `sll`, `and` and `or`",
    "ecall": "a system call is `syscall`, with its number in $v0",
}


class Mips32(RiscMachine):
    """The machine's entry point, which describes the assembly language of each dialect."""

    name = "mips32"
    capabilities = BUILT_IN_CAPABILITIES[name]
    language = LANGUAGE
    instructions = INSTRUCTIONS
    assembly_class = Mips32Assembly

    def adapt_options(self, sources: Sequence[Source], options: ResolvedOptions) -> ResolvedOptions:
        is_compiled = any(re.search(_COMPILER_SIGNATURE, source.text) for source in sources)
        if is_compiled and get_setting(options, SYNTAX_RULE) == "any":
            return options._replace(rules={**options.rules, **GNU_SETTINGS})
        return options

    def describe(self, options: ResolvedOptions) -> MachineDescription:
        has_delay_slots = get_setting(options, DELAYED_BRANCHES_RULE) == "on"
        return _create_description(get_setting(options, SYNTAX_RULE), get_layout(options), has_delay_slots)


@cache
def _create_description(syntax: str, layout: MemoryLayout, has_delay_slots: bool) -> MachineDescription:
    """Return the assembly language for the setting `syntax`, the memory `layout` and `has_delay_slots`."""
    description = MachineDescription(
        instructions=INSTRUCTIONS if syntax in ("any", "gnu") else RELEASE1_INSTRUCTIONS,
        pseudo_instructions=list_pseudo_instructions(
            has_mars_forms=syntax != "spim",
            has_spim_forms=syntax != "mars",
            has_delay_slots=has_delay_slots,
            is_compact=layout.devices.stop <= _COMPACT_ADDRESS_LIMIT,
        ),
        placeholders=PLACEHOLDERS,
        relocations=RELOCATIONS,
        syntax=_SYNTAXES[syntax],
        section_addresses=layout.section_addresses,
        section_ranges=layout.section_ranges,
        mnemonic_hints=_MNEMONIC_HINTS,
        field_converters=FIELD_CONVERTERS,
    )
    return add_gnu_forms(description) if syntax == "gnu" else description


MACHINE = Mips32()
