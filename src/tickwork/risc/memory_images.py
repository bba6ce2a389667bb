"""The file formats in which hardware courses load a segment into a simulated memory."""

import struct
from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

_INTEL_HEX_RECORD_BYTES = 16
_INTEL_HEX_DATA = 0
_INTEL_HEX_END_OF_FILE = 1
_INTEL_HEX_EXTENDED_LINEAR_ADDRESS = 4
_LOGISIM_WORDS_PER_LINE = 8


class MemoryImage(NamedTuple):
    """The `content` of a segment, which starts at `address`. Its length is a multiple of 4."""

    address: int
    content: bytes

    def iterate_words(self) -> Iterator[int]:
        """Yield each little-endian word."""
        return (word for (word,) in struct.iter_unpack("<I", self.content))

    def format_hexadecimal(self) -> str:
        """Return one word on each line, as 8 hexadecimal digits."""
        return "".join(f"{word:08x}\n" for word in self.iterate_words())

    def format_bits(self) -> str:
        """Return one word on each line, as 32 binary digits."""
        return "".join(f"{word:032b}\n" for word in self.iterate_words())

    def format_readmemh(self) -> str:
        """Return the words for Verilog's `$readmemh`, to fill a memory of 32-bit words from index 0."""
        return f"// 32-bit words from address 0x{self.address:08x}\n@0\n{self.format_hexadecimal()}"

    def format_logisim(self) -> str:
        """Return the words as an image for a Logisim RAM or ROM with 32 data bits."""
        lines = batched(self.format_hexadecimal().split(), _LOGISIM_WORDS_PER_LINE, strict=False)
        return "v2.0 raw\n" + "".join(" ".join(line) + "\n" for line in lines)

    def format_intel_hex(self) -> str:
        """Return the bytes as Intel HEX records, with their absolute addresses."""
        records = []
        current_page = 0
        offset = 0
        while offset < len(self.content):
            page, page_offset = divmod(self.address + offset, 2**16)
            if page != current_page:
                current_page = page
                records.append(_format_record(_INTEL_HEX_EXTENDED_LINEAR_ADDRESS, 0, page.to_bytes(2)))
            # Aligned records never cross a page.
            size = _INTEL_HEX_RECORD_BYTES - page_offset % _INTEL_HEX_RECORD_BYTES
            records.append(_format_record(_INTEL_HEX_DATA, page_offset, self.content[offset : offset + size]))
            offset += size
        return "".join(records) + _format_record(_INTEL_HEX_END_OF_FILE, 0, b"")


def _format_record(record_type: int, offset: int, data: bytes) -> str:
    """Return the line for the Intel HEX record of `record_type`, with `offset`, `data` and a checksum."""
    record = struct.pack(">BHB", len(data), offset, record_type) + data
    return f":{record.hex().upper()}{-sum(record) % 256:02X}\n"
