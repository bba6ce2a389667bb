"""Warns of functions that are entered or left in the wrong way, or that leave the stack unbalanced."""

__lazy_modules__ = ["tickwork.risc.checks.paths"]

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from tickwork.assembler.image import SourceStatement
from tickwork.ir.nodes import Branch
from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.checks.code import (
    MAX_SUSPECTS,
    CodeInspector,
    Finding,
    describe_lost_return_address,
    describe_offset,
    split_words,
)
from tickwork.risc.checks.paths import PathFinder
from tickwork.syntax.diagnostics import quote

_CALL_MNEMONICS = "jal", "jalr", "call"
_RETURN_MNEMONICS = "jr", "ret"
_JUMP_MNEMONICS = "j", "b", "tail", *_RETURN_MNEMONICS


def may_have_functions(statements: Iterable[SourceStatement]) -> bool:
    """Return whether one of `statements` looks like a call or a return."""
    return not {statement.mnemonic for statement in statements}.isdisjoint(
        _CALL_MNEMONICS + _RETURN_MNEMONICS
    )


class FunctionChecker:
    """Checks how the functions of `assembly` start and end. A function starts at the label of a call."""

    def __init__(self, assembly: RiscAssembly, code: CodeInspector) -> None:
        self._assembly = assembly
        self._code = code
        self._abi = assembly.abi
        image = assembly.image
        # The statements that call each function, by its byte address.
        self._calls: dict[int, list[SourceStatement]] = defaultdict(list)
        for statement in image.statements:
            if statement.mnemonic in _CALL_MNEMONICS and (
                symbol := image.find_symbol(split_words(statement)[-1])
            ):
                self._calls[symbol.address].append(statement)
        self._starts = sorted(self._calls)
        # The statements before the first function, and then those from each function to the next.
        self._regions: list[list[SourceStatement]] = [[] for _ in range(len(self._starts) + 1)]
        for statement in image.statements:
            self._regions[bisect_right(self._starts, statement.address)].append(statement)

    @cached_property
    def _paths(self) -> PathFinder:
        return PathFinder(self._code)

    def iterate_findings(self) -> Iterator[Finding]:
        """Yield the findings of all checks."""
        for statement in islice(self._iterate_jumps_before_dead_code(), MAX_SUSPECTS):
            yield from self._confirm_jump_to_function(statement)
        if not self._calls:
            return
        yield from self._find_fall_through()
        yield from self._find_missing_return()
        for statement in islice(self._iterate_unprotected_calls(), MAX_SUSPECTS):
            yield from self._confirm_lost_return_address(statement)
        for pc in islice(self._iterate_uneven_functions(), MAX_SUSPECTS):
            yield from self._confirm_stack_imbalance(pc)

    def _is_function(self, index: int) -> bool:
        """Return whether some instruction calls the instruction `index`."""
        calls = self._calls.get(self._assembly.text.get_pc(index), ())
        indices = (self._code.find_last_index(statement) for statement in calls)
        return any(call_index is not None and self._code.is_call(call_index) for call_index in indices)

    def _get_name(self, index: int) -> str:
        return quote(self._code.program.symbols.format_offset(self._assembly.text.get_pc(index)) or "")

    def _find_fall_through(self) -> Iterator[Finding]:
        """Yield a finding if the main program runs on into a function that ends with a return."""
        text = self._assembly.text
        suspects = [
            index
            for region, pc in zip(self._regions, self._starts, strict=False)
            if region and region[-1].mnemonic not in _JUMP_MNEMONICS and (index := text.find_index(pc))
        ]
        suspects = [index for index in suspects[:MAX_SUSPECTS] if self._falls_through(index - 1)]
        if not suspects:
            return
        start_index = self._assembly.start_index
        main_indices = set(
            self._paths.walk_paths(
                start_index, lambda index: index != start_index and self._is_function(index)
            )
        )
        for index in suspects:
            is_entered = index - 1 in main_indices and index in self._paths.list_successors(index - 1)
            if is_entered and index not in main_indices and self._paths.can_return(index):
                name = self._get_name(index)
                yield Finding(
                    index - 1,
                    f"the main program does not end here, but falls through into the function {name}",
                    f"a label does not stop execution; put the exit system call before {name}",
                )

    def _find_missing_return(self) -> Iterator[Finding]:
        """Yield a finding if the last function runs off the end of the text, but should return."""
        text = self._assembly.text
        statements = self._regions[-1]
        entry_index = text.find_index(self._starts[-1])
        if entry_index is None or not statements or statements[-1].mnemonic in _JUMP_MNEMONICS:
            return
        last_index = self._code.find_last_index(statements[-1])
        expects_return = any(map(self._precedes_unlabelled_code, self._calls[self._starts[-1]]))
        if last_index is None or not expects_return or not self._is_function(entry_index):
            return
        # A label at the end of the text is a common way to end a program on purpose.
        if statements[-1].address + statements[-1].size in self._label_addresses:
            return
        step = self._code.get_step(last_index)
        is_reached = last_index in self._paths.walk_paths(entry_index)
        if is_reached and step.address + 1 in step.targets and not self._paths.can_return(entry_index):
            link = self._abi.format_register(self._abi.return_address)
            yield Finding(
                last_index,
                f"the function {self._get_name(entry_index)} never returns, so the program ends here",
                f"end the function with `jr {link}`",
            )

    @cached_property
    def _label_addresses(self) -> set[int]:
        return {symbol.address for symbol in self._assembly.image.symbols}

    def _precedes_unlabelled_code(self, statement: SourceStatement) -> bool:
        """Return whether a useful instruction follows `statement`, without a label that leads to it."""
        address = statement.address + statement.size
        following = self._assembly.image.find_statement(address)
        if following is None or address in self._label_addresses:
            return False
        return following.mnemonic not in ("nop", *_JUMP_MNEMONICS)

    def _iterate_jumps_before_dead_code(self) -> Iterator[SourceStatement]:
        """Yield each `j` that is followed by code which nothing can reach."""
        if not self._assembly.steps.has_delay_slots:
            jumps = (statement for statement in self._assembly.image.statements if statement.mnemonic == "j")
            yield from filter(self._precedes_unlabelled_code, jumps)

    def _confirm_jump_to_function(self, statement: SourceStatement) -> Iterator[Finding]:
        """Yield a finding if the jump `statement` of the main program leads to a function that returns."""
        symbol = self._code.find_label_operand(statement)
        index = self._code.find_last_index(statement)
        entry_index = symbol and self._assembly.text.find_index(symbol.address)
        if index is None or not entry_index:
            return
        # A function is not entered from the instruction above it, and follows the exit of the main program.
        previous = self._code.get_step(entry_index - 1)
        if previous.targets or not self._paths.can_return(entry_index):
            return
        start_index = self._assembly.start_index
        if index in self._paths.walk_paths(start_index, lambda other: other == entry_index):
            name = self._get_name(entry_index)
            yield Finding(
                index,
                f"`j` sets no return address, so {name} cannot return to the line after this one",
                "to call a function, use `jal` instead of `j`",
            )

    def _falls_through(self, index: int) -> bool:
        """Return whether `index` continues with the next instruction, other than as a choice among cases."""
        step = self._code.get_step(index)
        if isinstance(step.terminator, Branch):
            return step.terminator.taken <= step.address
        return step.address + 1 in (*step.targets, step.return_address) or self._code.is_call(index - 1)

    def _iterate_unprotected_calls(self) -> Iterator[SourceStatement]:
        """Yield each last call before a return, if no statement between them names the link register."""
        abi = self._abi
        link_name = abi.return_address.name
        names = [link_name, *(alias for alias, name in abi.aliases.items() if name == link_name)]
        spellings = {abi.name_prefix + name for name in names}
        for region in self._regions:
            is_unprotected = False
            for statement in reversed(region):
                if statement.mnemonic in _RETURN_MNEMONICS:
                    is_unprotected = True
                elif is_unprotected and statement.mnemonic in _CALL_MNEMONICS:
                    yield statement
                elif is_unprotected:
                    is_unprotected = spellings.isdisjoint(split_words(statement))

    def _confirm_lost_return_address(self, statement: SourceStatement) -> Iterator[Finding]:
        """Yield a finding if a return after the call `statement` uses the link of that call."""
        code = self._code
        call_index = code.find_last_index(statement)
        if call_index is None or not code.is_call(call_index):
            return
        link_register = self._abi.return_address
        if link_register not in dict(code.get_step(call_index).writes):
            return

        def is_barrier(index: int) -> bool:
            writes_link = link_register in dict(code.get_step(index).writes)
            return index != call_index and (writes_link or self._is_function(index))

        for index in self._paths.walk_paths(call_index, is_barrier):
            if self._paths.is_return(index):
                return_index = index - 1 if self._assembly.steps.has_delay_slots else index
                yield describe_lost_return_address(code, call_index, return_index)
                return

    def _iterate_uneven_functions(self) -> Iterator[int]:
        """Yield the address of each function whose additions to the stack pointer do not seem to cancel."""
        for pc, region in zip(self._starts, self._regions[1:], strict=True):
            offset = 0
            # The offset after the latest subtraction, at which the code after a return starts again.
            frame_offset = 0
            for statement in region:
                if statement.mnemonic in _RETURN_MNEMONICS:
                    if offset:
                        yield pc
                        break
                    offset = frame_offset
                elif change := self._parse_stack_adjustment(statement):
                    offset += change
                    frame_offset = offset if change < 0 else frame_offset

    def _parse_stack_adjustment(self, statement: SourceStatement) -> int:
        """Return the decimal constant that the text of `statement` adds to the stack pointer, or else 0."""
        if not statement.mnemonic.startswith(("add", "sub")):
            return 0
        words = split_words(statement)
        is_adjustment = words[1:2] == [self._abi.format_register(self._abi.stack_pointer)]
        if not (is_adjustment and re.fullmatch(r"-?\d{1,9}", words[-1])):
            return 0
        return -int(words[-1]) if statement.mnemonic.startswith("sub") else int(words[-1])

    def _confirm_stack_imbalance(self, pc: int) -> Iterator[Finding]:
        """Yield a finding if the function at `pc` moves the stack pointer, unknown to its callers."""
        entry_index = self._assembly.text.find_index(pc)
        if entry_index is None or not self._is_function(entry_index):
            return
        offsets = self._compute_stack_offsets(pc) or {}
        unbalanced = [index for index, offset in offsets.items() if offset and self._paths.is_return(index)]
        if not unbalanced:
            return
        # A function that only pushes or only pops does so on purpose.
        lowest_offset = min(offsets.values())
        takes_values_back = offsets[unbalanced[0]] > lowest_offset or any(
            map(self._loads_from_stack, offsets)
        )
        if lowest_offset >= 0 or not takes_values_back:
            return
        # A program may pass values on the stack, and let the other side of a call remove them.
        callee_indices = {self._paths.find_callee(index) for index in offsets} - {None, entry_index}
        related_pcs = {self._assembly.text.get_pc(index) for index in callee_indices if index is not None}
        for statement in self._calls[pc]:
            position = bisect_right(self._starts, statement.address)
            related_pcs.add(self._starts[position - 1] if position else self._get_start_pc())
        if not all(map(self._is_balanced, related_pcs - {pc})):
            return
        name = self._abi.format_register(self._abi.stack_pointer)
        index = unbalanced[0]
        change = describe_offset(offsets[index])
        yield Finding(
            index - 1 if self._assembly.steps.has_delay_slots else index,
            f"{self._get_name(entry_index)} returns with {name} {change} than at its call",
            f"on every path, a function must add back to {name} exactly what it has subtracted",
        )

    def _loads_from_stack(self, index: int) -> bool:
        return (
            self._code.is_load(index)
            and self._abi.stack_pointer in self._code.get_step(index).get_read_variables()
        )

    def _get_start_pc(self) -> int:
        return self._assembly.text.get_pc(self._assembly.start_index)

    def _compute_stack_offsets(self, pc: int) -> dict[int, int] | None:
        """Return `PathFinder.compute_stack_offsets` for the function at `pc`."""
        index = self._assembly.text.find_index(pc)
        return None if index is None else self._paths.compute_stack_offsets(index, self._is_function)

    def _is_balanced(self, pc: int) -> bool:
        """Return whether every path through the function at `pc` ends with the stack pointer restored."""
        offsets = self._compute_stack_offsets(pc)
        return offsets is not None and all(
            offset == 0 or self._paths.list_successors(index) for index, offset in offsets.items()
        )
