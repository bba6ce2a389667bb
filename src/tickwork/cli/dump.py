"""Implements `--dump`, which shows the final values of registers and of words of memory."""

__lazy_modules__ = ["tickwork.ir.printer"]

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from tickwork import Program, Result
from tickwork.api.initial_state import set_registers
from tickwork.cli import converters
from tickwork.errors import UsageError
from tickwork.ir.operations import WORD_MASK, fits_word
from tickwork.ir.printer import format_value
from tickwork.syntax.diagnostics import quote

MAX_DUMPED_WORDS = 2**20

_REGISTER_NAME = re.compile(r"[A-Za-z_$]\w*")


class AddressRange(NamedTuple):
    """Consecutive unsigned addresses, and whether the user has typed them in hexadecimal."""

    addresses: range
    is_hexadecimal: bool


# A string is the name of a register or of a data label.
DumpTarget = AddressRange | str


def parse_target(text: str) -> DumpTarget:
    """Parse a value of `--dump`: an address, a range that includes both ends, or a name."""
    if _REGISTER_NAME.fullmatch(text):
        return text
    first_text, separator, last_text = (part.strip() for part in text.partition(".."))
    if not first_text or (separator and not last_text):
        raise click.BadParameter(f"write ADDRESS or FIRST..LAST, not {quote(text)}")
    first = _parse_address(first_text)
    last = _parse_address(last_text) if separator else first
    if last < first:
        raise click.BadParameter(f"the range {quote(text)} is empty; put the lower address first")
    if last - first >= MAX_DUMPED_WORDS:
        raise click.BadParameter(f"the range {quote(text)} has more than {MAX_DUMPED_WORDS:,} words")
    return AddressRange(range(first, last + 1), "0x" in first_text.lower())


def _parse_address(text: str) -> int:
    address = converters.parse_integer_expression(text)
    if not fits_word(address):
        raise click.BadParameter(f"the address {quote(text)} does not fit in 32 bits")
    return address & WORD_MASK


def _resolve_label(program: Program, target: DumpTarget) -> DumpTarget:
    """Return the addresses of `target` if it is a data label of `program`, and otherwise `target` itself."""
    addresses = program.assembly.debug_info.find_data_range(target) if isinstance(target, str) else None
    if addresses is None:
        return target
    if len(addresses) > MAX_DUMPED_WORDS * program.capabilities.word_stride:
        raise UsageError(f"--dump: `{target}` has more than {MAX_DUMPED_WORDS:,} words")
    return AddressRange(addresses, is_hexadecimal=True)


class Dump:
    """The registers and addresses to show after a run."""

    def __init__(self, program: Program, targets: Sequence[DumpTarget]) -> None:
        """Raise `UsageError`, before any run, if `program` lacks one of `targets`."""
        targets = [_resolve_label(program, target) for target in targets]
        stride = program.capabilities.word_stride
        self._ranges = [
            target._replace(addresses=target.addresses[::stride])
            for target in targets
            if isinstance(target, AddressRange)
        ]
        assembly = program.assembly
        if self._ranges and not program.capabilities.has_memory:
            raise UsageError(f"--dump: the machine {program.machine} has no addressable memory")
        # Maps each register name that the user has typed to its canonical name, a key of `Result.registers`.
        self._registers: dict[str, str] = {}
        for name in (target for target in targets if isinstance(target, str)):
            initial_values = assembly.loader.create_unseeded_values()
            if not program.capabilities.has_registers:
                raise UsageError(f"--dump: the machine {program.machine} has no registers")
            if name == "pc" and assembly.debug_info.get_pc(assembly.entry_address) is not None:
                self._registers[name] = name
            else:
                [self._registers[name]] = set_registers(assembly, initial_values, {name: 0})

    def to_json(self, result: Result) -> dict[str, object]:
        """Return the fields to add to the JSON of `result`, which has all registers already."""
        addresses = (address for target in self._ranges for address in target.addresses)
        words = {str(address): result.memory[address] for address in addresses}
        return {"memory": words} if words else {}

    def format_lines(self, result: Result) -> Iterator[str]:
        """Yield a line for each register and each word of `result` that was asked for."""
        for name, register in self._registers.items():
            yield _format_line(name, result.registers.get(register, 0), register in result.garbage)
        for addresses, is_hexadecimal in self._ranges:
            for address in addresses:
                location = f"[{address:#x}]" if is_hexadecimal else f"[{address}]"
                yield _format_line(location, result.memory[address], result.memory.is_garbage(address))


def _format_line(location: str, value: int, is_uninitialized: bool) -> str:
    """Return the line `location = value`. A 32-bit `value` other than 0 to 9 is repeated in hexadecimal."""
    notes = []
    if fits_word(value) and not 0 <= value <= 9:
        notes.append(f"{value & WORD_MASK:#x}")
    if is_uninitialized:
        notes.append("uninitialized")
    suffix = f" ({', '.join(notes)})" if notes else ""
    return f"{location} = {format_value(value)}{suffix}\n"
