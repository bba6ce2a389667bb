"""Encodes and decodes Philosonline's bytecode.

A `.bytecode` file has one line of 32 binary digits for each instruction. A `.strings` file holds the string
table, in which `\\0` terminates each string.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tickwork import limits
from tickwork.hints import get_hints
from tickwork.isa.declarations import Declaration, Instruction, Kind
from tickwork.machines.ourmips.instructions import INSTRUCTIONS, OPCODE_SHIFT, L
from tickwork.support.files.reader import MissingFileError
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source, Span

WORD_BITS = 32


def is_bytecode(path: Path) -> bool:
    """Return whether `path` has the extension of a bytecode file."""
    return path.suffix.lower() == ".bytecode"


def get_strings_path(path: Path) -> Path:
    """Return the path of the string table that belongs to the bytecode file at `path`."""
    return path.with_suffix(".strings")


def count_table_units(text: str) -> int:
    """Return the size of `text` in the string table: its UTF-16 code units and the terminating NUL."""
    return len(_encode_utf16(text)) // 2 + 1


def _encode_utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def encode_instructions(instructions: Sequence[Instruction]) -> Iterator[int]:
    """Yield the instruction word for each of `instructions`.

    A label is encoded as its distance, and a string as its offset in the string table.
    """
    table_size = 0
    for address, (declaration, arguments, _, _) in enumerate(instructions):
        # A label or a text is always the last operand.
        if arguments and isinstance(last := arguments[-1], str):
            arguments = (table_size,)
            table_size += count_table_units(last)
        elif L in declaration.operands:
            arguments = *arguments[:-1], int(arguments[-1]) - address
        yield declaration.encode(arguments)  # type: ignore[arg-type]


def format_string_table(instructions: Sequence[Instruction]) -> str:
    """Return the content of the `.strings` file for `instructions`."""
    texts = (text for instruction in instructions for text in instruction.arguments if isinstance(text, str))
    # Only backslashes that could be taken for part of a `\0` are doubled.
    return "".join(re.sub(r"(?<!\\)(\\++)(?=0|\Z)", r"\1\1", text) + "\\0" for text in texts)


def _decode_string_table(source: Source) -> str:
    """Return the string table in `source`, with its escapes decoded."""

    def decode_escape(match: re.Match[str]) -> str:
        backslash_count, is_terminator = divmod(len(match[1]), 2)
        return "\\" * backslash_count + ("\0" if is_terminator else "0")

    return re.sub(r"(?<!\\)(\\++)0", decode_escape, source.text)


def read_bytecode(source: Source, table_path: Path, files: Files, report: Report) -> list[Instruction]:
    """Decode the bytecode `source`, and add errors to `report`.

    The string table is read from `table_path` through `files`. It may be missing if no instruction needs it.
    """
    return _BytecodeDecoder(source, table_path, files, report).decode_instructions()


class _BytecodeDecoder:
    """The state of one call of `read_bytecode`."""

    def __init__(self, source: Source, table_path: Path, files: Files, report: Report) -> None:
        self._strings_path = table_path
        self._report = report
        lines = re.finditer(r"[^\s#;][^\n#;]*|[#;].*", source.text)
        self._lines = [
            Span(source, line.start(), line.start() + len(line[0].rstrip()))
            for line in lines
            if line[0][0] not in "#;"
        ]
        try:
            self._table: bytes | None = _encode_utf16(_decode_string_table(files.load_source(table_path)))
        except MissingFileError:
            self._table = None
        self._strings_by_offset: dict[int, str] = {}
        # The offset of the next string in program order, or None after the warning that the order differs.
        self._next_offset: int | None = 0

    def decode_instructions(self) -> list[Instruction]:
        if len(self._lines) > limits.MAX_INSTRUCTIONS:
            self._report.report_instruction_limit(self._lines[limits.MAX_INSTRUCTIONS])
            return []
        decoded = (self._decode_instruction(address, span) for address, span in enumerate(self._lines))
        return [instruction for instruction in decoded if instruction]

    def _decode_instruction(self, address: int, span: Span) -> Instruction | None:
        """Return the instruction at `address`, whose digits are at `span`, or report an error."""
        digits = "".join(span.text.split()).replace("*", "0")
        if len(digits) != WORD_BITS or digits.strip("01"):
            actual = "other characters" if digits.strip("01") else len(digits)
            hint = "source belongs in a file that ends in .ourMIPS" if digits[0].isalpha() else None
            self._report.error(f"an instruction has 32 binary digits, but this line has {actual}", span, hint)
            return None
        word = int(digits, 2)
        declaration = INSTRUCTIONS.decode(word)
        if declaration is None:
            self._report.error("these bits are no instruction", span, _explain_invalid_word(word))
            return None
        return Instruction(declaration, tuple(self._decode_operands(declaration, word, address, span)), span)

    def _decode_operands(
        self, declaration: Declaration, word: int, address: int, span: Span
    ) -> Iterator[int | str]:
        """Yield the operand values in `word`, an instruction of `declaration` at `address` and `span`."""
        for operand in declaration.operands:
            field = operand.extract_field(word)
            if operand.kind is Kind.TEXT:
                yield self._read_string(field, span)
            elif operand.kind is Kind.LABEL:
                if not 0 <= address + field <= len(self._lines):
                    message = f"this `{declaration.mnemonic}` goes to {address + field}, outside the program"
                    self._report.error(message, span, "are lines missing?")
                yield address + field
            else:
                yield field

    def _read_string(self, offset: int, span: Span) -> str:
        """Return the string at `offset` in the table. An error is reported at `span`."""
        if self._table is None:
            hint = get_hints().export_string_table
            self._report.error(f"this prints a string, but there is no {self._strings_path.name}", span, hint)
            return ""
        if offset not in self._strings_by_offset:
            match = re.compile(b"((?:..)*?)\0\0", re.DOTALL).match(self._table, 2 * offset)
            if match is None or (offset and self._table[2 * offset - 2 : 2 * offset] != b"\0\0"):
                hint = "do the two files come from the same program? Each string ends in `\\0`"
                self._report.error(
                    f"no string starts at offset {offset} of {self._strings_path.name}", span, hint
                )
                return ""
            self._strings_by_offset[offset] = match[1].decode("utf-16-le", "surrogatepass")
        text = self._strings_by_offset[offset]
        if offset == self._next_offset:
            self._next_offset += count_table_units(text)
        elif self._next_offset is not None:
            self._next_offset = None
            hint = "the program runs the same, but assembling it again gives other offsets"
            self._report.warn("from here on, the strings are not in program order", span, hint)
        return text


def _explain_invalid_word(word: int) -> str:
    """Return the hint for `word`, which matches no declaration."""
    opcode = word >> OPCODE_SHIFT
    mnemonics = dict.fromkeys(
        f"`{declaration.mnemonic}`"
        for declaration in INSTRUCTIONS
        if declaration.bits >> OPCODE_SHIFT == opcode
    )
    if not mnemonics:
        return f"no instruction has the opcode {opcode:06b}"
    return f"the opcode is that of {', '.join(mnemonics)}, but a bit that is unused there is not 0 or `*`"
