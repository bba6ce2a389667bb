"""Names addresses by the symbols of a program."""

from bisect import bisect_right
from operator import attrgetter

from tickwork.assembler.image import ProgramImage, Symbol

_GET_ADDRESS = attrgetter("address")


class SymbolTable:
    """The symbols of `image`, by address."""

    def __init__(self, image: ProgramImage) -> None:
        self._sections = image.sections
        # Of the symbols at one address, a search finds the last, so temporary ones come first.
        self._symbols = sorted(image.symbols, key=lambda symbol: (symbol.address, not symbol.is_temporary))

    def find_nearest(self, address: int) -> Symbol | None:
        """Return the last symbol at or before `address`, if both are in one section."""
        index = bisect_right(self._symbols, address, key=_GET_ADDRESS) - 1
        if index < 0:
            return None
        symbol = self._symbols[index]
        is_in_section = any(
            section.address <= symbol.address and address < section.end for section in self._sections
        )
        return symbol if is_in_section or address < symbol.address + max(symbol.size, 1) else None

    def format_offset(self, address: int) -> str | None:
        """Return `address` relative to its nearest symbol, such as `array+8`, or None if it has none."""
        symbol = self.find_nearest(address)
        if symbol is None:
            return None
        return symbol.name if symbol.address == address else f"{symbol.name}+{address - symbol.address}"

    def format_address(self, address: int) -> str:
        """Return `address` in hexadecimal and by its nearest symbol, such as `0x10010008 <array+8>`."""
        offset = self.format_offset(address)
        return f"0x{address:08x} <{offset}>" if offset else f"0x{address:08x}"
