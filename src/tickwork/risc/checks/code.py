"""The questions that the checks ask about a program's instructions, and their names in messages."""

import re
from functools import cached_property
from typing import NamedTuple

from tickwork.assembler.image import SourceStatement, Symbol
from tickwork.ir.nodes import Load, Step
from tickwork.risc.program import LoadedProgram
from tickwork.risc.text import INSTRUCTION_BYTES
from tickwork.syntax.diagnostics import Diagnostic, find_user_location, quote
from tickwork.syntax.source import Span

# GCC and Clang sign their output, and number its local labels.
_COMPILER_OUTPUT = r'\n(?:\s\.ident\s+"|[.$]L[A-Z]{0,3}\d[\d_]*:)'
_LABEL_OPERAND = r"[\s,]([^\W\d][\w.$]*)\s*(?:[-+]\s*\w+\s*)?$"
# The number of suspects that each static check examines.
MAX_SUSPECTS = 100


class Finding(NamedTuple):
    """A mistake in the instruction `instruction_index`, with the `message` and the `hint` for the user."""

    instruction_index: int
    message: str
    hint: str


class CodeInspector:
    """Inspects the instructions of `program`. A parameter `index` is that of an instruction."""

    def __init__(self, program: LoadedProgram) -> None:
        self.program = program
        self.abi = program.abi

    @cached_property
    def is_compiled(self) -> bool:
        """Whether the program is an executable, or includes a compiler's assembly output."""
        image = self.program.image
        sources = {symbol.span.source for symbol in image.symbols if symbol.span}
        texts = (source.text for source in sources if re.search(r"\.ident|[.$]L", source.text))
        return image.entry is not None or any(re.search(_COMPILER_OUTPUT, text) for text in texts)

    def get_step(self, index: int) -> Step:
        """Return the step of the instruction `index`, outside any delay slot."""
        return self.program.get_step(self.program.text.get_step_address(index))

    def get_transfer_step(self, index: int) -> Step:
        """Return the step that performs the jump of the instruction `index`, which may be its delay slot."""
        step = self.get_step(index)
        has_delay_slot = step.targets and step.targets[0] >= self.program.text.step_count
        return self.program.get_step(step.targets[0]) if has_delay_slot else step

    def get_transfer_index(self, step: Step) -> int:
        """Return the instruction whose jump `step` performs. In a delay slot it is the previous one."""
        origin = self.program.steps.find_origin(step.address)
        assert origin
        return origin.instruction_index - 1 if origin.is_in_delay_slot else origin.instruction_index

    def is_call(self, index: int) -> bool:
        """Return whether the instruction `index` calls a function."""
        return self.get_transfer_step(index).return_address is not None

    def is_load(self, index: int) -> bool:
        """Return whether the instruction `index` reads memory."""
        return any(isinstance(action, Load) for action in self.get_step(index).actions)

    def find_statement(self, index: int) -> SourceStatement | None:
        """Return the source statement of the instruction `index`."""
        return self.program.image.find_statement(self.program.text.get_pc(index))

    def find_last_index(self, statement: SourceStatement) -> int | None:
        """Return the last instruction of `statement`."""
        return self.program.text.find_index(statement.address + statement.size - INSTRUCTION_BYTES)

    def find_label_operand(self, statement: SourceStatement) -> Symbol | None:
        """Return the label that is the last operand of `statement`, with or without an offset."""
        match = re.search(_LABEL_OPERAND, statement.span.text)
        return self.program.image.find_symbol(match[1]) if match else None

    def get_span(self, index: int) -> Span:
        """Return the span of the instruction `index` in the program's own source."""
        return find_user_location(*self.program.instructions.find_source(index))[0]

    def describe_location(self, index: int) -> str:
        """Return where the instruction `index` is, such as `line 7`."""
        span = self.get_span(index)
        if span.source.is_generated or not span.text:
            return f"address {self.program.symbols.format_address(self.program.text.get_pc(index))}"
        line = f"line {span.line}"
        return line if span.source is self.program.image.source else f"{line} of {span.source.name}"

    def describe_instruction(self, index: int) -> str:
        """Return the text and the location of the instruction `index`."""
        text = " ".join(self.get_span(index).text.split())
        location = self.describe_location(index)
        preposition = "on" if location.startswith("line") else "at"
        return f"{quote(text) if text else 'the instruction'} {preposition} {location}"

    def create_warning(self, finding: Finding) -> Diagnostic:
        """Return `finding` as a warning at its instruction."""
        span, call = find_user_location(*self.program.instructions.find_source(finding.instruction_index))
        return Diagnostic("warning", finding.message, span, finding.hint, call)


def describe_lost_return_address(code: CodeInspector, call_index: int, return_index: int) -> Finding:
    """Return the finding that the call `call_index` overwrites the address that `return_index` needs."""
    link = code.abi.format_register(code.abi.return_address)
    return Finding(
        call_index,
        f"this call overwrites {link}, so {code.describe_instruction(return_index)} comes back to the "
        "instruction after this call, and not to the function's caller",
        f"save {link} on the stack before the call, and restore it before the return",
    )


def describe_offset(byte_count: int) -> str:
    """Return the signed `byte_count` as a comparison of addresses, such as `8 bytes lower`."""
    return f"{abs(byte_count):,} bytes {'lower' if byte_count < 0 else 'higher'}"


def split_words(statement: SourceStatement) -> list[str]:
    """Return the mnemonic and the operands of `statement`, as they are written."""
    return statement.span.text.replace(",", " ").split()
