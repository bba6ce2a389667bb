"""The RPC service of the Memory pane, for memory that is byte-addressed."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, TypedDict

from tickwork.debugger import Debugger
from tickwork.debugger.data_types import MEMORY_TYPES, decode_bits, quote_text
from tickwork.errors import UsageError
from tickwork.ir.address_space import ADDRESS_SPACE_BYTES, Growth, Segment
from tickwork.risc.assembly import RiscAssembly
from tickwork.web.page.rpc import register_method
from tickwork.web.page.run import PageRun
from tickwork.web.page.runs import get_run
from tickwork.web.page.values import NumberBase, ValueView

_PAGE_BYTES = 256
_WORD_BYTES = 4

type MemoryFormat = Literal["words", "bytes", "text", "floats", "doubles"]

_CELL_BYTES: dict[MemoryFormat, int] = {"words": 4, "bytes": 4, "text": 16, "floats": 4, "doubles": 8}
# The debugger's type for each format whose cells are numbers.
_TYPE_NAMES: dict[MemoryFormat, str] = {"words": "word", "floats": "float", "doubles": "double"}


class MemoryQuery(TypedDict):
    """Selects the page `pageOffset` from the expression `address`, or if that is empty, in `segment`."""

    segment: str
    address: str
    pageOffset: int
    format: MemoryFormat
    base: NumberBase


class MemoryBlock(TypedDict):
    """The `cells` from one `label` to the next. The first block of a page may have no label."""

    label: str | None
    cells: list[ValueView]


class MemoryPage(TypedDict):
    """The `blocks` of a page, the name of the `segment` that it starts in, and those of all `segments`."""

    segments: list[str]
    segment: str | None
    blocks: list[MemoryBlock]


@register_method
def read_page(run_id: int, query: MemoryQuery) -> MemoryPage:
    """Return the page that `query` selects in the memory of the run `run_id`."""
    run = get_run(run_id)
    debugger = run.debugger
    address_space = debugger.program.assembly.address_space
    assert address_space
    segments = {segment.name: segment for segment in address_space.segments if not segment.is_device}
    if query["address"].strip():
        origin = _evaluate_address(debugger, query["address"])
    else:
        segment = segments.get(query["segment"]) or segments.get("data") or next(iter(segments.values()))
        origin = _find_first_address(debugger, segment)
    alignment = _CELL_BYTES[query["format"]] if query["format"] in _TYPE_NAMES else 1
    start = (origin // alignment * alignment + query["pageOffset"] * _PAGE_BYTES) % ADDRESS_SPACE_BYTES
    addresses = range(start, min(start + _PAGE_BYTES, ADDRESS_SPACE_BYTES))
    run.values.visible_addresses = list(range(start & -_WORD_BYTES, addresses.stop, _WORD_BYTES))
    return {
        "segments": list(segments),
        "segment": next(
            (name for name, segment in segments.items() if segment.start <= start < segment.reserved_end),
            None,
        ),
        "blocks": [
            {"label": label, "cells": list(_create_cells(run, block, query))}
            for label, block in _split_at_labels(debugger, addresses, alignment)
        ],
    }


def _evaluate_address(debugger: Debugger, expression: str) -> int:
    """Return the value of `expression`, or raise `UsageError` if it is not an integer."""
    value = debugger.evaluate(expression)
    if not isinstance(value, int):
        raise UsageError("an address must be an integer")
    return value


def _find_first_address(debugger: Debugger, segment: Segment) -> int:
    """Return where the used part of `segment` starts: at the stack pointer, or at its first section."""
    assembly = debugger.program.assembly
    if not isinstance(assembly, RiscAssembly):
        return segment.end - _PAGE_BYTES if segment.growth is Growth.DOWN else segment.start
    if segment.growth is Growth.DOWN:
        return _evaluate_address(debugger, assembly.abi.format_register(assembly.abi.stack_pointer))
    starts = [section.address for section in assembly.image.sections if section.size]
    return next(
        (start for start in (*starts, assembly.layout.data_start) if segment.start <= start < segment.end),
        segment.start,
    )


def _split_at_labels(
    debugger: Debugger, addresses: range, alignment: int
) -> Iterator[tuple[str | None, range]]:
    """Yield the blocks of `addresses` with their labels. A block starts at a multiple of `alignment`."""
    debug_info = debugger.program.assembly.debug_info
    labels: dict[int, list[str]] = {addresses.start: []}
    for address in addresses:
        name = debug_info.find_symbol(address)
        if name and (address == addresses.start or "+" not in name):
            offset = address % alignment
            labels.setdefault(address - offset, []).append(f"{name} (at byte {offset})" if offset else name)
    for start, stop in pairwise([*labels, addresses.stop]):
        yield ", ".join(labels[start]) or None, range(start, stop)


def _create_cells(run: PageRun, addresses: range, query: MemoryQuery) -> Iterator[ValueView]:
    """Yield the cells that show `addresses` of `run` in the format of `query`."""
    debugger = run.debugger
    memory = debugger.memory
    assert memory is not None
    cell_bytes = _CELL_BYTES[query["format"]]
    type_name = _TYPE_NAMES.get(query["format"])
    for address in addresses[::cell_bytes]:
        data = memory.read_bytes(address, min(cell_bytes, addresses.stop - address))
        if type_name:
            value = decode_bits(int.from_bytes(data, "little"), MEMORY_TYPES[type_name])
            text = debugger.format_value(value, query["base"])
        elif query["format"] == "bytes":
            text = data.hex(" ")
        else:
            text = quote_text(data.decode(errors="surrogateescape")).replace("\\0", "·")
        word_addresses = range(address & -_WORD_BYTES, address + len(data), _WORD_BYTES)
        yield {
            "name": f"{address:#010x}",
            "alias": None,
            "text": text,
            "expression": f"{type_name or 'byte'}[{address:#x}]",
            "isChanged": any(map(run.values.has_word_changed, word_addresses)),
            "isUninitialized": all(memory.is_garbage(address + offset, 1) for offset in range(len(data))),
        }
