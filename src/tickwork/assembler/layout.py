"""Assigns addresses: the location counter and the bytes of each section."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from tickwork import limits
from tickwork.assembler.description import WORD_BYTES, MachineDescription
from tickwork.assembler.image import Section
from tickwork.assembler.notation import format_address
from tickwork.assembler.symbols import SymbolEntry
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.lexer import Token
from tickwork.syntax.source import Span

TEXT = ".text"
DATA = ".data"
EXTERN = ".extern"
TEXT_SECTIONS = TEXT, ".ktext"
KERNEL_SECTIONS = ".ktext", ".kdata"

_ADDRESS_SPACE = range(2**32)
# A run of zeros of at least this length is not stored.
_MIN_SPARSE_BYTES = 4096


class Fragment:
    """Consecutive bytes of the section `name` from `address`: `data`, and then `zero_count` zeros.

    `span` is the statement that set the address, if any.
    """

    def __init__(self, name: str, address: int, span: Span | None) -> None:
        self.name = name
        self.address = address
        self.span = span
        self.is_text = name in TEXT_SECTIONS
        self.data = bytearray()
        self.zero_count = 0
        # The labels that were defined last, which move along if the next item aligns itself.
        self.last_labels: list[SymbolEntry] = []

    @property
    def end(self) -> int:
        """The address after the last byte."""
        return self.address + len(self.data) + self.zero_count

    def patch_bytes(self, address: int, data: bytes) -> None:
        """Replace the bytes at `address` with `data`."""
        offset = address - self.address
        self.data[offset : offset + len(data)] = data


class Layout:
    """The sections of a program for the machine `description`. Bytes are appended to `fragment`."""

    def __init__(self, description: MachineDescription) -> None:
        self._ranges: Mapping[str, range] = description.section_ranges
        self._pads_kernel_data = description.syntax.pads_kernel_data
        self._padding_word = description.padding_word.to_bytes(WORD_BYTES, "little")
        self._fragments = [
            Fragment(name, start, None) for name, start in description.section_addresses.items()
        ]
        self._open_fragments = {fragment.name: fragment for fragment in self._fragments}
        self.fragment = self._open_fragments[TEXT]
        # The bytes that directives have stored and reserved.
        self._stored_byte_count = 0
        self._reserved_byte_count = 0

    def has_section(self, name: str) -> bool:
        """Return whether the machine has the section `name`."""
        return name in self._open_fragments

    def select_section(self, name: str) -> None:
        """Continue the section `name` where it ended."""
        self.fragment = self._open_fragments[name]

    def set_address(self, address: int, token: Token) -> None:
        """Continue at `address`, which is written at `token`, in the section of this kind that has it.

        Labels may name any other data address, such as a device register, but nothing is stored there.
        """
        for name in TEXT_SECTIONS if self.fragment.is_text else (DATA, ".kdata"):
            if self.has_section(name) and address in self._ranges.get(name, ()):
                self.select_section(name)
        if self.fragment.is_text or address not in _ADDRESS_SPACE:
            self._require_range(address, 0, token)
        if self.fragment.is_text and address % WORD_BYTES:
            message = f"instructions need an address that is a multiple of 4, but this is {address:#x}"
            raise ParseError(message, token)
        if address != self.fragment.end:
            self._open_fragment(address, token.span)

    def _open_fragment(self, address: int, span: Span | None) -> None:
        self.fragment = self._open_fragments[self.fragment.name] = Fragment(self.fragment.name, address, span)
        self._fragments.append(self.fragment)

    def _is_loaded(self, fragment: Fragment) -> bool:
        """Return whether `fragment` starts within the range of its section, or directly after it."""
        allowed = self._ranges.get(fragment.name, _ADDRESS_SPACE)
        return allowed.start <= fragment.address <= allowed.stop

    def _require_range(self, address: int, size: int, token: Token) -> None:
        """Raise `ParseError` at `token` unless the current section may have `size` bytes at `address`."""
        name = self.fragment.name
        allowed = self._ranges.get(name, _ADDRESS_SPACE)
        if not allowed.start <= address <= allowed.stop - size:
            subject = (
                f"{size:,} bytes at {address:#x} do not fit" if size else f"the address {address:#x} is not"
            )
            hint = f"it reaches from {format_address(allowed.start)} to {format_address(allowed.stop - 1)}"
            if address < allowed.start:
                hint += "; `--rule memory=text-at-zero` and `memory=data-at-zero` select lower addresses"
            raise ParseError(f"{subject} in the `{name}` section", token, hint)

    def bind_label(self, entry: SymbolEntry) -> None:
        """Give the label `entry` the current address."""
        fragment = self.fragment
        entry.value = fragment.end
        entry.section = fragment.name
        if fragment.last_labels and fragment.last_labels[0].value != entry.value:
            fragment.last_labels = []
        fragment.last_labels.append(entry)

    def create_location(self) -> SymbolEntry:
        """Return an unnamed label for the current address."""
        entry = SymbolEntry()
        entry.value = self.fragment.end
        entry.section = self.fragment.name
        return entry

    def store_bytes(self, data: bytes, count: int, token: Token) -> None:
        """Append `count` copies of `data`. Raise `ParseError` at `token` if a limit does not allow it."""
        size = len(data) * count
        max_size = (
            limits.MAX_INSTRUCTIONS * WORD_BYTES if self.fragment.is_text else limits.MAX_INITIALIZED_BYTES
        )
        if max(self._stored_byte_count, len(self.fragment.data)) + size > max_size:
            message = f"here the program passes the limit of {max_size:,} initialized bytes"
            raise ParseError(message, token, "allocate a large array on the heap, and fill it with a loop")
        if self._is_loaded(self.fragment) or any(data):
            self._require_range(self.fragment.end, size, token)
        self._stored_byte_count += size
        self.fragment.data += data * count

    def reserve_bytes(self, size: int, token: Token) -> None:
        """Append `size` zeros. Raise `ParseError` at `token` if a limit does not allow it."""
        if size < _MIN_SPARSE_BYTES or self.fragment.is_text:
            self.store_bytes(b"\0", size, token)
            return
        if self._reserved_byte_count + size > limits.MAX_RESERVED_BYTES:
            message = f"here the program passes the limit of {limits.MAX_RESERVED_BYTES:,} reserved bytes"
            raise ParseError(message, token, "allocate a large array on the heap")
        if self._is_loaded(self.fragment):
            self._require_range(self.fragment.end, size, token)
        self._reserved_byte_count += size
        self.fragment.zero_count = size
        self._open_fragment(self.fragment.end, self.fragment.span)

    def align_address(self, alignment: int, token: Token) -> None:
        """Pad to a multiple of `alignment` for the statement at `token`. Labels at the end move along."""
        fragment = self.fragment
        address = fragment.end
        size = -address % alignment
        if size == 0:
            return
        if self._pads_kernel_data and address >= 2**31 and not fragment.is_text:
            size += alignment
        word_count = size // WORD_BYTES if fragment.is_text else 0
        self.reserve_bytes(size - word_count * WORD_BYTES, token)
        self.store_bytes(self._padding_word, word_count, token)
        for entry in fragment.last_labels:
            if entry.value == address:
                entry.value = address + size
        self.fragment.last_labels = fragment.last_labels

    def build_sections(self, report: Report, default_span: Span) -> list[Section]:
        """Return the sections by address. Add overlapping code to `report`, at `default_span` if need be."""
        sections = []
        for group in self._group_overlapping_fragments():
            name = group[0].name
            if any(fragment.is_text for fragment in group):
                self._check_text_fragments(group, report, default_span)
            start = min(fragment.address for fragment in group)
            data = bytearray(max(fragment.address + len(fragment.data) for fragment in group) - start)
            # Data that the program places at the same address again replaces the earlier data.
            for fragment in group:
                offset = fragment.address - start
                data[offset : offset + len(fragment.data)] = fragment.data
            is_text = group[0].is_text
            if is_text:
                data += bytes(-len(data) % WORD_BYTES)
            size = max(len(data), max(fragment.end for fragment in group) - start)
            sections.append(Section(name, start, bytes(data), size, is_text, not is_text))
        return sections

    def _check_text_fragments(self, group: list[Fragment], report: Report, default_span: Span) -> None:
        for earlier, later in pairwise(group):
            address = format_address(max(earlier.address, later.address))
            message = f"the `{later.name}` section overlaps `{earlier.name}` at {address}"
            report.error(
                message, later.span or earlier.span or default_span, "give one of them another address"
            )
        for fragment in group:
            allowed = self._ranges.get(fragment.name, _ADDRESS_SPACE)
            if fragment.end > allowed.stop:
                message = f"the `{fragment.name}` section passes its end at {format_address(allowed.stop)}"
                report.error(message, fragment.span or default_span)

    def _group_overlapping_fragments(self) -> Iterator[list[Fragment]]:
        """Yield the groups of fragments that overlap, by address. Each group is in source order."""
        indices = {
            fragment: index
            for index, fragment in enumerate(self._fragments)
            if fragment.end > fragment.address and self._is_loaded(fragment)
        }
        group: list[Fragment] = []
        end = 0
        for fragment in sorted(indices, key=lambda fragment: fragment.address):
            if group and fragment.address >= end:
                yield sorted(group, key=indices.__getitem__)
                group = []
            group.append(fragment)
            end = max(end, fragment.end)
        if group:
            yield sorted(group, key=indices.__getitem__)
