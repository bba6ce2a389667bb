"""The output formats of the register machine."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from tickwork.isa.disassembler import Disassembler
from tickwork.isa.views import Diagram, Encoding
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.listing import AuthorLabelListing, Listing
from tickwork.syntax.source import Source


class RegisterDisassembler(Disassembler):
    """Formats `program` with the labels L0, L1 and so on."""

    def __init__(self, source: Source, program: ExpandedProgram) -> None:
        super().__init__(source, program.instructions)
        self._program = program

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self._program)

    @cached_property
    def _table_listing(self) -> Listing:
        listing = AuthorLabelListing(self._program)
        return listing if listing.is_complete else self._listing

    def disassemble(self) -> str:
        return self._listing.format_source()

    def format_instruction(self, index: int) -> str:
        return self._listing.format_statement(index)

    def get_encoding(self, index: int) -> Encoding:
        return Encoding(self._listing.format_label(index))

    def format_table_cells(self, index: int) -> tuple[str, str]:
        """Use the author's labels if every statement has one, so that the table matches the source."""
        return self._table_listing.format_label(index), self._table_listing.format_statement(index)

    def iterate_symbols(self) -> Iterator[tuple[str, int]]:
        """Yield the author's labels, and then each label of the listing that the author has not used."""
        # The name of a label's definition ends in a colon.
        labels = [(definition.name[:-1], index) for definition, index, _ in self._program.labels]
        yield from labels
        defined_names = {name for name, _ in labels}
        for number, index in enumerate(range(self._program.input_count, len(self._instructions))):
            if f"l{number}" not in defined_names:
                yield f"l{number}", index

    @property
    def text_formats(self) -> Mapping[str, Callable[[], str]]:
        return {
            "listing": lambda: self._listing.format_source(with_origins=True),
            "expanded": self.disassemble,
            "labels": lambda: self._listing.format_labels(),
        }

    @property
    def diagram(self) -> Diagram:
        return self._listing
