"""Formats the instructions of a program, for listings, graphs and output files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from tickwork.errors import UsageError
from tickwork.isa.declarations import Instruction
from tickwork.isa.uses import GADGETS, Use
from tickwork.isa.views import Diagram, Encoding
from tickwork.syntax.diagnostics import find_user_location
from tickwork.syntax.source import Source


class Disassembler:
    """Formats `instructions`. By default their text comes from `source`, and they have no encoding."""

    def __init__(self, source: Source, instructions: Sequence[Instruction]) -> None:
        self._source = source
        self._instructions = instructions

    def disassemble(self) -> str:
        """Return source that assembles to the same code."""
        return self._source.text

    def format_instruction(self, index: int) -> str:
        """Return the instruction `index` in the machine's canonical notation."""
        return self._instructions[index].span.text

    def format_as_written(self, index: int) -> str:
        """Return the source text of the instruction `index`, or its canonical text if a macro produced it."""
        instruction = self._instructions[index]
        return self.format_instruction(index) if instruction.call else instruction.span.text

    def find_pseudo_instruction(self, index: int) -> tuple[str, bool] | None:
        """Return the pseudo-instruction whose expansion has `index`, if any, and whether it starts there."""
        return None

    def get_encoding(self, index: int) -> Encoding:
        """Return the address and the machine code that a listing shows for the instruction `index`."""
        return Encoding(str(index))

    def format_table_cells(self, index: int) -> tuple[str, str]:
        """Return the label and the text of the instruction `index`, for a table of configurations."""
        return self.get_encoding(index).address, self.format_instruction(index)

    def get_labels(self, index: int) -> Sequence[str]:
        """Return the labels that the program's author put on the instruction `index`."""
        return ()

    def iterate_symbols(self) -> Iterator[tuple[str, int]]:
        """Yield each name that a debugger accepts for an instruction, with its index. A name may repeat."""
        return ((name, index) for index in range(len(self._instructions)) for name in self.get_labels(index))

    def find_uses(self) -> Iterator[Use]:
        """Yield the instructions and library macros that the author wrote, without the macros' contents."""
        for declaration, _, instruction_span, innermost_call in self._instructions:
            span, call = find_user_location(instruction_span, innermost_call)
            if innermost_call and span != instruction_span:
                library_call = next(caller for caller in innermost_call.walk_chain() if caller.span == span)
                yield Use(library_call.name.lower(), span, call, GADGETS)
            else:
                yield Use(declaration.mnemonic, span, call)

    @property
    def text_formats(self) -> Mapping[str, Callable[[], str]]:
        """The function that generates each text format, by name. The first is the default."""
        return {"listing": self.disassemble}

    @property
    def binary_formats(self) -> Mapping[str, Callable[[], bytes]]:
        """The function that generates each binary format, by name."""
        return {}

    @property
    def format_names(self) -> list[str]:
        """The names of all formats, the default first."""
        return [*self.text_formats, *self.binary_formats]

    def select_segment(self, name: str) -> Disassembler:
        """Return a disassembler whose machine code formats contain the segment `name`."""
        raise UsageError("the programs of this machine have no segments")

    def create_companion_files(self, path: Path) -> Mapping[Path, str]:
        """Return the path and text of each further file that an output file at `path` needs."""
        return {}

    @property
    def diagram(self) -> Diagram | None:
        """The machine's own graph notation. Without one, a program is drawn as basic blocks."""
        return None
