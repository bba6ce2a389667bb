"""The output formats of the stack machine."""

from collections.abc import Callable, Mapping, Sequence

from tickwork.isa.disassembler import Disassembler
from tickwork.isa.views import Encoding
from tickwork.machines.stack.listing import Listing
from tickwork.syntax.source import Source


class StackDisassembler(Disassembler):
    """Formats the program in `listing`."""

    def __init__(self, source: Source, listing: Listing) -> None:
        super().__init__(source, listing.instructions)
        self._listing = listing

    def disassemble(self) -> str:
        return self._listing.format_source()

    def format_instruction(self, index: int) -> str:
        return self._listing.format_instruction(index)

    def get_encoding(self, index: int) -> Encoding:
        return Encoding(str(self._listing.addresses[index]))

    def get_labels(self, index: int) -> Sequence[str]:
        return self._listing.source_labels.get(index, ())

    @property
    def text_formats(self) -> Mapping[str, Callable[[], str]]:
        listing = self._listing
        return {
            "listing": listing.format_listing,
            "cells": listing.format_cells,
            "labels": listing.format_labels,
        }
