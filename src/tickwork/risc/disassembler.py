"""The listing, the disassembly and the output formats of a program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched

from tickwork.assembler import notation
from tickwork.assembler.image import Section
from tickwork.errors import parse_choice
from tickwork.isa.declarations import Kind
from tickwork.isa.disassembler import Disassembler
from tickwork.isa.uses import Use
from tickwork.isa.views import Encoding
from tickwork.risc.memory_images import MemoryImage
from tickwork.risc.program import LoadedProgram
from tickwork.risc.segments import SEGMENT_NAMES, extract_segment
from tickwork.risc.text import INSTRUCTION_BYTES
from tickwork.risc.uses import find_statement_uses

_BYTES_PER_LINE = 16
_INSTRUCTION_COLUMNS = 30


class RiscDisassembler(Disassembler):
    """Formats `program`. The machine code formats contain the segment named `segment`."""

    def __init__(self, program: LoadedProgram, segment: str = "text") -> None:
        super().__init__(program.image.source, program.instructions)
        self._program = program
        self._segment = segment

    def select_segment(self, name: str) -> Disassembler:
        return RiscDisassembler(self._program, parse_choice("segment", name.removeprefix("."), SEGMENT_NAMES))

    def format_instruction(self, index: int) -> str:
        return notation.format_instruction(
            *self._program.instructions.decode_instruction(index), self._format_target
        )

    def format_as_written(self, index: int) -> str:
        """Return the source text of the instruction `index`, unless it is part of an expansion."""
        statement = self._program.image.find_statement(self._program.text.get_pc(index))
        if statement and statement.mnemonic and statement.size == INSTRUCTION_BYTES and not statement.call:
            return statement.span.text
        return self.format_instruction(index)

    def find_pseudo_instruction(self, index: int) -> tuple[str, bool] | None:
        pc = self._program.text.get_pc(index)
        statement = self._program.image.find_statement(pc)
        if statement is None or not statement.mnemonic:
            return None
        declaration, _ = self._program.instructions.decode_instruction(index)
        if statement.size == INSTRUCTION_BYTES and statement.mnemonic == declaration.mnemonic:
            return None
        return " ".join(statement.span.text.split()), statement.address == pc

    def get_encoding(self, index: int) -> Encoding:
        text = self._program.text
        return Encoding(notation.format_address(text.get_pc(index)), [f"{text.words[index]:08x}"])

    def get_labels(self, index: int) -> Sequence[str]:
        return self._labels_by_address.get(self._program.text.get_pc(index), ())

    def iterate_symbols(self) -> Iterator[tuple[str, int]]:
        for symbol in self._program.image.symbols:
            if (index := self._program.text.find_index(symbol.address)) is not None:
                yield symbol.name, index

    def find_uses(self) -> Iterator[Use]:
        is_executable = self._program.image.entry is not None
        return super().find_uses() if is_executable else find_statement_uses(self._program)

    @property
    def text_formats(self) -> Mapping[str, Callable[[], str]]:
        return {
            "listing": self._format_listing,
            "labels": self._format_labels,
            "expanded": self.disassemble,
            "hex": lambda: self._memory_image.format_hexadecimal(),
            "bits": lambda: self._memory_image.format_bits(),
            "ihex": lambda: self._memory_image.format_intel_hex(),
            "logisim": lambda: self._memory_image.format_logisim(),
            "readmemh": lambda: self._memory_image.format_readmemh(),
        }

    @property
    def binary_formats(self) -> Mapping[str, Callable[[], bytes]]:
        return {"binary": lambda: self._memory_image.content}

    def disassemble(self) -> str:
        labels = self._create_unique_labels()
        lines: list[str] = []
        for section in self._program.image.sections:
            if not section.size:
                continue
            directive = section.name
            if directive not in (".ktext", ".kdata"):
                directive = ".text" if section.is_executable else ".data"
            lines.append(f"{directive} {notation.format_address(section.address)}")
            lines += self._format_code(section, labels) if section.is_executable else _format_data(section)
        return "".join(f"{line}\n" for line in lines)

    @cached_property
    def _labels_by_address(self) -> dict[int, list[str]]:
        labels: dict[int, list[str]] = {}
        for symbol in self._program.image.symbols:
            if not symbol.is_temporary:
                labels.setdefault(symbol.address, []).append(symbol.name)
        return labels

    @property
    def _memory_image(self) -> MemoryImage:
        return extract_segment(self._program, self._segment)

    def _format_target(self, address: int) -> str:
        labels = self._labels_by_address.get(address)
        return labels[0] if labels else self._program.symbols.format_address(address)

    def _format_listing(self) -> str:
        """Return a table of the instructions, with each statement beside the first one that it became."""
        program = self._program
        rows = [f"{'address':<10}  {'code':<8}  {'instruction':<{_INSTRUCTION_COLUMNS}}  line  source"]
        previous_statement = None
        current_source = program.image.source
        for index, word in enumerate(program.text.words):
            pc = program.text.get_pc(index)
            statement = program.image.find_statement(pc)
            source_columns = ""
            if statement and statement != previous_statement:
                span = statement.span
                source_columns = f"{span.line:>4}  {' '.join(span.text.split())}"
                if span.source is not current_source:
                    current_source = span.source
                    rows.append(f"in {current_source.name}:")
            previous_statement = statement
            rows += (f"{label}:" for label in self.get_labels(index))
            instruction = self.format_instruction(index)
            rows.append(f"0x{pc:08x}  {word:08x}  {instruction:<{_INSTRUCTION_COLUMNS}}  {source_columns}")
        return "".join(f"{row.rstrip()}\n" for row in rows)

    def _format_labels(self) -> str:
        """Return the address, section and name of each symbol, in the order of their addresses."""
        symbols = sorted(self._program.image.symbols, key=lambda symbol: symbol.address)
        return "".join(f"0x{symbol.address:08x}  {symbol.section:<8} {symbol.name}\n" for symbol in symbols)

    def _create_unique_labels(self) -> dict[int, list[str]]:
        """Return labels by address, each with its own name, and at least one for every branch target."""
        program = self._program
        labels: dict[int, list[str]] = {}
        for symbol in program.image.symbols:
            if not symbol.is_temporary and program.image.find_symbol(symbol.name) is symbol:
                labels.setdefault(symbol.address, []).append(symbol.name)
        for index in range(len(program.text)):
            declaration, values = program.instructions.decode_instruction(index)
            for kind, value in zip(declaration.kinds, values, strict=True):
                if kind is Kind.LABEL:
                    labels.setdefault(value, [f"L_{value:08x}"])
        return labels

    def _format_code(self, section: Section, labels: dict[int, list[str]]) -> Iterator[str]:
        """Yield the source lines of the executable `section`, with `labels` by address."""
        text = self._program.text

        def format_target(address: int) -> str:
            is_defined = text.find_step_address(address) is not None
            return labels[address][0] if is_defined else notation.format_address(address)

        for pc in range(section.address, section.end + 1, INSTRUCTION_BYTES):
            index = text.find_index(pc)
            # If another section follows at once, the labels at the end of this one belong to that.
            if pc < section.end or index is None:
                yield from (f"{label}:" for label in labels.get(pc, ()))
            if pc < section.end and index is not None:
                declaration, values = self._program.instructions.decode_instruction(index)
                yield f"    {notation.format_instruction(declaration, values, format_target)}"


def _format_data(section: Section) -> Iterator[str]:
    """Yield the directives that produce the content of the data `section`."""
    data = section.data.rstrip(b"\0")
    for chunk in batched(data, _BYTES_PER_LINE, strict=False):
        yield "    .byte " + ", ".join(f"0x{byte:02x}" for byte in chunk)
    if section.size > len(data):
        yield f"    .space {section.size - len(data)}"
