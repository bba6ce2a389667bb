"""The output formats of OurMIPS."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tickwork.isa.declarations import Instruction
from tickwork.isa.disassembler import Disassembler
from tickwork.isa.views import Encoding
from tickwork.machines.ourmips import bytecode
from tickwork.machines.ourmips.listing import Listing, split_fields
from tickwork.syntax.expansion import Expansion
from tickwork.syntax.source import Source


class OurMipsDisassembler(Disassembler):
    """Formats `instructions` as text or machine code, with the labels of `expansion`."""

    def __init__(
        self, source: Source, instructions: Sequence[Instruction], expansion: Expansion | None
    ) -> None:
        super().__init__(source, instructions)
        self._labels = expansion.labels if expansion else []

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self._instructions, self._labels)

    @cached_property
    def _words(self) -> list[int]:
        return list(bytecode.encode_instructions(self._instructions))

    def disassemble(self) -> str:
        return self._listing.format_source()

    def format_instruction(self, index: int) -> str:
        return self._listing.format_instruction(index)

    def format_as_written(self, index: int) -> str:
        if bytecode.is_bytecode(Path(self._source.name)):
            return self.format_instruction(index)
        return super().format_as_written(index)

    def get_encoding(self, index: int) -> Encoding:
        return Encoding(str(index), split_fields(self._instructions[index], self._words[index]))

    def get_labels(self, index: int) -> Sequence[str]:
        return self._listing.top_level_labels.get(index, ())

    def iterate_symbols(self) -> Iterator[tuple[str, int]]:
        return ((label.definition.name, label.address) for label in self._labels)

    @property
    def text_formats(self) -> Mapping[str, Callable[[], str]]:
        return {
            "listing": lambda: self._listing.format_table(),
            "bits": lambda: "".join(f"{word:032b}\n" for word in self._words),
            "hex": lambda: "".join(f"{word:08x}\n" for word in self._words),
            "expanded": lambda: self._listing.format_source(with_origins=True),
            "labels": lambda: self._listing.format_labels(),
        }

    def create_companion_files(self, path: Path) -> Mapping[Path, str]:
        if not bytecode.is_bytecode(path):
            return {}
        return {bytecode.get_strings_path(path): bytecode.format_string_table(self._instructions)}
