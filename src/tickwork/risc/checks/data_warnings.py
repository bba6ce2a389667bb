"""Warns of system calls that print a label in a way that does not fit its declaration."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from tickwork.assembler.image import SourceStatement, Symbol
from tickwork.ir.nodes import Print
from tickwork.ir.stream_formats import PrintFormat
from tickwork.risc.checks.code import (
    MAX_SUSPECTS,
    CodeInspector,
    Finding,
    split_words,
)
from tickwork.syntax.diagnostics import Diagnostic, quote

_SYSTEM_CALL_MNEMONICS = "syscall", "ecall"
# A system call is linked to an `la` among this many statements before it.
_MAX_ARGUMENT_DISTANCE = 3
_MAX_STRING_BYTES = 2**16


class DataChecker:
    """Compares what a program in `code` prints with how it has declared that data."""

    def __init__(self, code: CodeInspector) -> None:
        self._code = code
        self._image = code.program.image

    def iterate_warnings(self) -> Iterator[Diagnostic]:
        """Yield a warning for each label whose address is printed, or whose string has no end."""
        for statement, symbol, call_statement in islice(self._iterate_suspects(), MAX_SUSPECTS):
            load_index = self._code.find_last_index(statement)
            call_index = self._code.find_last_index(call_statement)
            if load_index is None or call_index is None or not symbol.span:
                continue
            print_format = self._find_print_format(load_index, call_index)
            name = quote(symbol.name)
            call = self._code.describe_instruction(call_index)
            if print_format is PrintFormat.MEMORY and self._is_unterminated(symbol):
                message = f"{name} has no zero byte at its end, so {call} also prints the data after it"
                hint = "use `.asciiz` instead of `.ascii`"
                if not self._code.abi.name_prefix:
                    hint = "use `.string` instead of `.ascii`"
                yield Diagnostic("warning", message, symbol.span, hint)
            elif print_format in (PrintFormat.DECIMAL, PrintFormat.BYTE):
                yield self._code.create_warning(self._describe_printed_address(load_index, symbol, call))

    def _iterate_suspects(self) -> Iterator[tuple[SourceStatement, Symbol, SourceStatement]]:
        """Yield each `la` shortly before a system call, with its label and that call, unless it is usual."""
        statements = self._image.statements
        for position, call_statement in enumerate(statements):
            if call_statement.mnemonic not in _SYSTEM_CALL_MNEMONICS:
                continue
            preceding = statements[max(0, position - _MAX_ARGUMENT_DISTANCE) : position]
            for statement in preceding:
                symbol = statement.mnemonic == "la" and self._image.find_symbol(split_words(statement)[-1])
                if symbol and self._find_directive(symbol) in (".ascii", ".word", ".half", ".byte"):
                    yield statement, symbol, call_statement

    def _find_directive(self, symbol: Symbol) -> str | None:
        """Return the directive that follows the label `symbol`, in lower case."""
        if symbol.span is None:
            return None
        match = re.match(r"\s*:\s*(\.\w+)", symbol.span.source.text[symbol.span.end : symbol.span.end + 100])
        return match[1].lower() if match else None

    def _find_print_format(self, load_index: int, call_index: int) -> PrintFormat | None:
        """Return the format in which `call_index` prints the result of `load_index`, if it does."""
        registers = dict(self._code.get_step(load_index).writes)
        for index in range(load_index + 1, call_index):
            step = self._code.get_step(index)
            is_straight = step.targets == (step.address + 1,) and step.select_variant is None
            if not is_straight or not registers.keys().isdisjoint(dict(step.writes)):
                return None
        for action in self._code.get_step(call_index).actions:
            if isinstance(action, Print) and action.value in registers and action.byte_count is None:
                return action.format
        return None

    def _is_unterminated(self, symbol: Symbol) -> bool:
        """Return whether `symbol` is declared with `.ascii`, and its string runs on into the next label."""
        if self._find_directive(symbol) != ".ascii":
            return False
        sections = (
            section
            for section in self._image.sections
            if symbol.address in range(section.address, section.end)
        )
        if (section := next(sections, None)) is None:
            return False
        offset = symbol.address - section.address
        text = section.data[offset : offset + _MAX_STRING_BYTES].partition(b"\0")[0]
        # Some programs share the end of a string on purpose, or fill it in at run time.
        return (
            len(text) > symbol.size
            and not text.isspace()
            and symbol.address + symbol.size not in self._stored_addresses
        )

    @cached_property
    def _stored_addresses(self) -> set[int]:
        """The addresses of the labels to which the program stores a byte directly."""
        stores = (statement for statement in self._image.statements if statement.mnemonic == "sb")
        return {symbol.address for symbol in map(self._code.find_label_operand, stores) if symbol}

    def _describe_printed_address(self, load_index: int, symbol: Symbol, call: str) -> Finding:
        """Return the finding that `call` prints the address of `symbol`, which `load_index` loads."""
        load = {".word": "lw", ".half": "lh"}.get(self._find_directive(symbol) or "", "lb")
        name = quote(symbol.name)
        return Finding(
            load_index,
            f"`la` loads the address of {name}, so {call} prints that address and not the value",
            f"to get the value that is stored at {name}, use `{load}` instead of `la`",
        )
