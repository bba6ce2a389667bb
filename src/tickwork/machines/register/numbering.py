"""Offers the functions of `goedel.py` through the machine-neutral `GoedelNumbering` interface."""

import re
from collections.abc import Sequence

from tickwork.isa.assembly import Assembly
from tickwork.isa.goedel import CalculationLog, GoedelNumbering
from tickwork.machines.register import goedel
from tickwork.machines.register.assembly import RegisterAssembly
from tickwork.machines.register.expanded_program import ExpandedProgram

# An arrow in ASCII, Unicode or LaTeX, or the only instruction that has no target.
_INSTRUCTION_PATTERN = re.compile(r"(?i)->|\u2192|\\to|^\s*halt\s*$")


class RegisterNumbering(GoedelNumbering):
    """The numbering of the Cambridge and Imperial courses."""

    def encode_pair(self, x: int, y: int, is_zero_based: bool, log: CalculationLog) -> int:
        return goedel.encode_pair(x, y, log, offset=int(is_zero_based))

    def decode_pair(self, code: int, is_zero_based: bool, log: CalculationLog) -> tuple[int, int]:
        return goedel.decode_pair(code, log, offset=int(is_zero_based))

    def encode_list(self, items: Sequence[int], log: CalculationLog) -> int:
        return goedel.encode_list(items, log)

    def decode_list(self, code: int, log: CalculationLog) -> list[int]:
        return goedel.decode_list(code, log)

    def encode_instruction(self, assembly: Assembly, log: CalculationLog) -> int:
        return goedel.encode_instruction(goedel.get_single_instruction(_get_expanded_program(assembly)), log)

    def decode_instruction(self, code: int, log: CalculationLog) -> str:
        return str(goedel.decode_instruction(code, log))

    def encode_instructions(self, assembly: Assembly, log: CalculationLog) -> list[int]:
        return goedel.compute_instruction_codes(_get_expanded_program(assembly), log)

    def decode_instructions(self, codes: Sequence[int], log: CalculationLog) -> str:
        return goedel.decode_instructions(codes, log)

    def encode_program(self, assembly: Assembly, log: CalculationLog) -> int:
        return goedel.encode_program(_get_expanded_program(assembly), log)

    def is_instruction_text(self, text: str) -> bool:
        return _INSTRUCTION_PATTERN.search(text) is not None


def _get_expanded_program(assembly: Assembly) -> ExpandedProgram:
    assert isinstance(assembly, RegisterAssembly)
    return assembly.expanded_program
