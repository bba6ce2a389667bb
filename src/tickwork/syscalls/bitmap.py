"""The bitmap display, which is a view of plain memory with one word or one byte for each cell."""

import re
import struct
import zlib
from collections.abc import Callable
from typing import NamedTuple

from tickwork import limits
from tickwork.errors import UsageError, parse_choice
from tickwork.ir.address_space import AddressSpace
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.numbers import parse_integer

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# 8 bits for each channel, RGB, and the only methods of compression and filtering, without interlacing.
_PNG_FORMAT = bytes([8, 2, 0, 0, 0])
_CHANNEL_COUNT = 3
_WORD_BYTES = 4
# For red, green and blue, the intensity of each byte in the format `BBGGGRRR`.
_BYTE_PALETTES = [
    bytes((byte >> shift & mask) * 255 // mask for byte in range(256))
    for shift, mask in ((0, 7), (3, 7), (6, 3))
]

# FPGRARS has two frame buffers, and bit 0 of a device register selects the visible one.
FRAME_BUFFER_SEGMENT = "frame buffers"
FRAME_BUFFER_ADDRESSES = range(0xFF00_0000, 0xFF20_0000)
_FRAME_BUFFER_STRIDE = 0x10_0000
_FRAME_SELECT_ADDRESS = 0xFF20_0604

# The base addresses that MARS offers, by the words that its menu has for them.
NAMED_BASES = {
    "global data": 0x10000000,
    "$gp": 0x10008000,
    "static data": 0x10010000,
    "heap": 0x10040000,
    "memory map": 0xFFFF0000,
}
_COMMENT = re.compile(r"#(.*)")
_SIZE = r"\b[^\d\n,;]{0,30}(\d{1,5})\b"
_SIZE_PATTERNS = {
    "cell_width": rf"\b(?:unit|cell|pixel)[ _]*width{_SIZE}",
    "cell_height": rf"\b(?:unit|cell|pixel)[ _]*height{_SIZE}",
    "width": rf"\b(?:display|screen)[ _]*width{_SIZE}",
    "height": rf"\b(?:display|screen)[ _]*height{_SIZE}",
}
_BASE_PATTERN = rf"\bbase[ _]*addr[^\n]{{0,40}}?(0x[0-9a-f]{{1,8}}\b|{'|'.join(map(re.escape, NAMED_BASES))})"


class Bitmap(NamedTuple):
    """The settings of a bitmap display. Its cells lie row by row from the address `base`.

    `width` and `height` are those of the picture in pixels, and `cell_width` and `cell_height` of a cell.
    If `cell_bytes` is 4, a cell is a word `0x00RRGGBB`. If it is 1, it is a byte with the bits `BBGGGRRR`.
    """

    base: int = 0x10010000
    width: int = 512
    height: int = 256
    cell_width: int = 1
    cell_height: int = 1
    cell_bytes: int = _WORD_BYTES

    def validate(self) -> None:
        """Raise `UsageError` unless the settings describe a picture."""
        if self.cell_bytes not in (1, _WORD_BYTES):
            raise UsageError("a cell of the bitmap must have 1 or 4 bytes")
        for name, size in zip(self._fields[1:], self[1:], strict=True):
            if not 1 <= size <= limits.MAX_BITMAP_PIXELS:
                raise UsageError(
                    f"the bitmap's {name.replace('_', ' ')} must be from 1 to {limits.MAX_BITMAP_PIXELS}"
                )
        if self.width % self.cell_width or self.height % self.cell_height:
            raise UsageError("the bitmap's width and height must be multiples of the cell size")
        if self.base % _WORD_BYTES or not 0 <= self.base <= 2**32 - self.byte_count:
            raise UsageError(
                "the bitmap's base must be a multiple of 4, and its cells must have 32-bit addresses"
            )

    @property
    def byte_count(self) -> int:
        """The size of the cells in memory."""
        return self.cell_bytes * (self.width // self.cell_width) * (self.height // self.cell_height)

    def get_visible_base(self, peek_bytes: Callable[[int, int], bytes]) -> int:
        """Return `base`, or the address of the second frame buffer if `peek_bytes` shows it selected."""
        if self.base == FRAME_BUFFER_ADDRESSES.start and peek_bytes(_FRAME_SELECT_ADDRESS, 1)[0] & 1:
            return self.base + _FRAME_BUFFER_STRIDE
        return self.base

    def convert_to_rgba(self, cells: bytes) -> bytes:
        """Return the red, green, blue and alpha bytes of each cell in the memory content `cells`."""
        pixels = bytearray(b"\xff") * (4 * len(cells) // self.cell_bytes)
        for index, channel in enumerate(self._split_channels(cells)):
            pixels[index::4] = channel
        return bytes(pixels)

    def _split_channels(self, cells: bytes) -> list[bytes]:
        """Return the red, the green and the blue intensities of `cells`."""
        if self.cell_bytes == 1:
            return [cells.translate(palette) for palette in _BYTE_PALETTES]
        # A little-endian word holds blue, green and red, in that order.
        return [cells[offset::_WORD_BYTES] for offset in (2, 1, 0)]

    def render_png(self, peek_bytes: Callable[[int, int], bytes]) -> bytes:
        """Return the picture as a PNG file. `peek_bytes` returns a number of bytes at an address."""
        self.validate()
        channels = self._split_channels(peek_bytes(self.get_visible_base(peek_bytes), self.byte_count))
        pixel_stride = _CHANNEL_COUNT * self.cell_width
        pixels = bytearray(len(channels[0]) * pixel_stride)
        for offset in range(pixel_stride):
            pixels[offset::pixel_stride] = channels[offset % _CHANNEL_COUNT]
        row_bytes = _CHANNEL_COUNT * self.width
        # Each row starts with the number of its filter, and 0 is none.
        rows = (
            (b"\0" + pixels[start : start + row_bytes]) * self.cell_height
            for start in range(0, len(pixels), row_bytes)
        )
        return b"".join(
            (
                PNG_SIGNATURE,
                _encode_chunk(b"IHDR", struct.pack(">II", self.width, self.height) + _PNG_FORMAT),
                _encode_chunk(b"IDAT", zlib.compress(b"".join(rows))),
                _encode_chunk(b"IEND", b""),
            )
        )


def _encode_chunk(kind: bytes, content: bytes) -> bytes:
    """Return the PNG chunk of `kind` with `content`."""
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def parse_bitmap(text: str, defaults: Bitmap, option_name: str) -> Bitmap:
    """Return `defaults` with the settings in `text`, such as `base=0x10008000,width=256,cell=8`.

    The result is not validated. `option_name` stands for `text` in an error message.
    """
    settings = defaults._asdict()
    for assignment in text.split(","):
        name, _, value_text = assignment.partition("=")
        name = parse_choice("bitmap setting", name.strip(), (*Bitmap._fields, "cell"))
        value = parse_integer(value_text.strip())
        if value is None:
            raise UsageError(f"{option_name} needs NAME=NUMBER, and {quote(assignment)} is not that")
        settings |= dict.fromkeys(("cell_width", "cell_height") if name == "cell" else (name,), value)
    return Bitmap(**settings)


def get_default_bitmap(address_space: AddressSpace | None) -> Bitmap:
    """Return the settings of FPGRARS if `address_space` has its frame buffers, and otherwise MARS's."""
    if address_space and any(segment.name == FRAME_BUFFER_SEGMENT for segment in address_space.segments):
        return Bitmap(FRAME_BUFFER_ADDRESSES.start, 320, 240, cell_bytes=1)
    return Bitmap()


def find_bitmap_settings(source_text: str) -> Bitmap | None:
    """Return the settings that the comments of `source_text` state, in the words of MARS's dialog.

    They must state the picture's width and height. The result is None if they do not, or if it is invalid.
    """
    comments = "\n".join(_COMMENT.findall(source_text)).lower()
    settings = {
        name: int(match[1])
        for name, pattern in _SIZE_PATTERNS.items()
        if (match := re.search(pattern, comments))
    }
    if not settings.keys() >= {"width", "height"}:
        return None
    if match := re.search(_BASE_PATTERN, comments):
        settings["base"] = NAMED_BASES.get(match[1]) or int(match[1], 16)
    bitmap = Bitmap(**settings)
    try:
        bitmap.validate()
    except UsageError:
        return None
    return bitmap
