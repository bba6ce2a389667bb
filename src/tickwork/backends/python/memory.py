"""Generates the Python source of loads and stores, for word-addressed and for byte-addressed memory."""

__lazy_modules__ = ["tickwork.runtime.page_views"]

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from tickwork.ir.nodes import Code, Load, Store
from tickwork.runtime.page_views import SIGNED_FORMATS, UNSIGNED_FORMATS, VIEW_BYTES
from tickwork.runtime.paging import PAGE_BITS, PAGE_WORDS, get_bytes_per_word


class AccessEmitter(Protocol):
    """Emits accesses at the local `address`. The statement `deoptimize` aborts the step."""

    def emit_load(self, load: Load, results: Sequence[str], deoptimize: str) -> list[str]:
        """Return the lines that execute `load`, and assign the locals `results`."""

    def emit_store(self, store: Store, values: Sequence[str], deoptimize: str) -> list[str]:
        """Return the lines that execute `store`. `values` are the sources of its value and its shadows."""


def create_access_emitter(code: Code, bind_global: Callable[[object], str]) -> AccessEmitter:
    """Return the emitter for the memory of `code`. `bind_global` gives the source a name for an object."""
    if code.address_space is None:
        return _WordAccessEmitter(code.has_shadow_memory)
    return _ByteAccessEmitter(bind_global)


class _WordAccessEmitter:
    """Indexes `Memory`, which allocates a page on a lookup, or raises `KeyError` at the limit."""

    def __init__(self, has_shadow_memory: bool) -> None:
        # A page is an array of 32-bit elements, in which each word may be followed by its shadow.
        scaling = f" * {get_bytes_per_word(has_shadow_memory) // 4}" if has_shadow_memory else ""
        self._word = f"state.memory[address >> {PAGE_BITS}][(address & {PAGE_WORDS - 1}){scaling}]"

    def emit_load(self, load: Load, results: Sequence[str], deoptimize: str) -> list[str]:
        lines = [f"try: {results[0]} = {self._word}", f"except KeyError: {deoptimize}"]
        if load.shadow:
            lines.append(f"{results[1]} = state.memory.load_shadow(address)")
        return lines

    def emit_store(self, store: Store, values: Sequence[str], deoptimize: str) -> list[str]:
        lines = [f"try: {self._word} = {values[0]}", f"except KeyError: {deoptimize}"]
        if store.shadow:
            lines.append(f"state.memory.store_shadow(address, {values[1]})")
        return lines


class _ByteAccessEmitter:
    """Indexes the page views of `ByteMemory`. It calls a method if there is none, or for undefined bits."""

    def __init__(self, bind_global: Callable[[object], str]) -> None:
        self._bind_global = bind_global

    def emit_load(self, load: Load, results: Sequence[str], deoptimize: str) -> list[str]:
        formats = SIGNED_FORMATS if load.is_signed else UNSIGNED_FORMATS
        fast_path = [f"{results[0]} = {_emit_element('load_views', formats, load.width)}"]
        if load.shadow:
            fast_path += [
                f"if {_emit_element('validity_views', SIGNED_FORMATS, load.width)} != -1: raise LookupError",
                f"{results[1]} = -1; {results[2]} = 0",
            ]
        slow_path = [
            f"if (loaded := state.memory.try_load({self._bind_global(load)}, address)) is None: {deoptimize}",
            f"{', '.join(results)}, = loaded",
        ]
        return _emit_paths(fast_path, slow_path)

    def emit_store(self, store: Store, values: Sequence[str], deoptimize: str) -> list[str]:
        mask = "" if store.width >= 4 else f" & {(1 << 8 * store.width) - 1}"
        lines = [f"value = {values[0]}"]
        fast_path = [f"{_emit_element('store_views', UNSIGNED_FORMATS, store.width)} = value{mask}"]
        arguments = f"{self._bind_global(store)}, address, value"
        if store.shadow:
            lines.append(f"validity = {values[1]}; origin = {values[2]}")
            # The data is written first, because its view tells that the page is writable.
            fast_path += [
                "if validity != -1 or origin: raise LookupError",
                f"{_emit_element('validity_views', SIGNED_FORMATS, store.width)} = -1",
            ]
            arguments += ", validity, origin"
        return lines + _emit_paths(fast_path, [f"if not state.memory.try_store({arguments}): {deoptimize}"])


def _emit_element(attribute: str, formats: Mapping[int, str], width: int) -> str:
    """Return the source of the element of `width` bytes in the views `attribute`, with one of `formats`."""
    # The key keeps the low bits of the address, so a misaligned address finds no view.
    key = f"address & {-VIEW_BYTES + width - 1}"
    index = f"address & {VIEW_BYTES - 1}"
    if width > 1:
        index = f"({index}) >> {width.bit_length() - 1}"
    return f"state.memory.{attribute}['{formats[width]}'][{key}][{index}]"


def _emit_paths(fast_path: Sequence[str], slow_path: Sequence[str]) -> list[str]:
    """Return lines that run the lines `fast_path`, and `slow_path` if those find no element."""
    return [
        "try:",
        *(f"    {line}" for line in fast_path),
        "except LookupError:",
        *(f"    {line}" for line in slow_path),
    ]
