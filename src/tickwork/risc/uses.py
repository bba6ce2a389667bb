"""Finds the instructions and pseudo-instructions that a program uses, for a spec's `forbid` and `require`."""

from collections.abc import Iterator

from tickwork.isa.uses import PSEUDO_INSTRUCTIONS, Use
from tickwork.risc.program import LoadedProgram
from tickwork.risc.text import INSTRUCTION_BYTES

# With these, an expansion loads a constant, copies a register or jumps, which is no use of them in itself.
_AUXILIARY_MNEMONICS = frozenset(("lui", "auipc", "ori", "addi", "addiu", "add", "addu", "jal", "jalr"))
# These expand to an unrelated instruction whose operands make it trivial.
_TRIVIAL_PSEUDO_INSTRUCTIONS = "nop", "b"


def find_statement_uses(program: LoadedProgram) -> Iterator[Use]:
    """Yield the mnemonic of each statement of `program`, and those of the instructions that it became."""
    for statement in program.image.statements:
        addresses = range(statement.address, statement.address + statement.size, INSTRUCTION_BYTES)
        mnemonics = [
            program.instructions.decode_instruction(index)[0].mnemonic
            for index in map(program.text.find_index, addresses)
            if index is not None
        ]
        written = statement.mnemonic
        is_data = written.startswith(".")
        is_pseudo = not is_data and written != "nop" and mnemonics != [written]
        yield Use(written, statement.span, statement.call, PSEUDO_INSTRUCTIONS if is_pseudo else "")
        if written in _TRIVIAL_PSEUDO_INSTRUCTIONS:
            continue
        for mnemonic in dict.fromkeys(mnemonics):
            if mnemonic != written and (is_data or mnemonic not in _AUXILIARY_MNEMONICS):
                yield Use(mnemonic, statement.span, statement.call)
