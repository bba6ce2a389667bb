"""Maps lines, labels and macro calls to instruction indices and IR addresses."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.support.allocation import suspend_gc
from tickwork.syntax.diagnostics import MacroCall, quote, suggest_spelling
from tickwork.syntax.source import Source, Span

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo

_MAX_LINE_DIGITS = 9


class CodeLocation(NamedTuple):
    """A source line that has instructions."""

    source: Source
    line: int
    # The index of the line's first instruction, once for each expansion of the line.
    indices: list[int]


class LineTable:
    """Answers queries about the source lines, labels and macro calls of `assembly`."""

    def __init__(self, assembly: Assembly, executable: ExecutableInfo | None) -> None:
        """With `executable`, no query visits every instruction."""
        self._assembly = assembly
        self._executable = executable

    @cached_property
    def labels(self) -> dict[str, list[int]]:
        """The instruction indices of each label. A label in a macro has one for each expansion."""
        indices: dict[str, list[int]] = {}
        for name, index in self._assembly.disassembler.iterate_symbols():
            indices.setdefault(name, []).append(index)
        return indices

    def find_label(self, name: str) -> list[int]:
        """Return the indices of the label `name`. An exact match precedes a case-insensitive one."""
        matches = (indices for label, indices in self.labels.items() if label.lower() == name.lower())
        return self.labels.get(name) or [index for indices in matches for index in indices]

    def resolve_location(self, location: int | str) -> CodeLocation:
        """Resolve `location`, which is `LINE`, `FILE:LINE` or a label.

        A line without an instruction resolves to the next line that has one.
        """
        file_name, _, name = str(location).strip().removesuffix(":").rpartition(":")
        if name.isascii() and name.isdigit() and len(name) <= _MAX_LINE_DIGITS:
            return self._resolve_line(file_name, int(name))
        indices = self.find_label(name)
        if not indices and self._assembly.debug_info.find_data_range(name):
            raise UsageError(
                f"{quote(name)} labels data and not an instruction; {quote(f'watch {name}')} watches it"
            )
        if not indices:
            message = f"{quote(name)} is not a line number or a label"
            hint = suggest_spelling(name, self.labels)
            raise UsageError(f"{message}; {hint}" if hint else message)
        indices = [index for index in indices if index < len(self._assembly.instructions)]
        if not indices:
            raise UsageError(f"no instruction follows {quote(name)}")
        return self.locate_instructions(indices)

    def locate_instructions(self, indices: list[int]) -> CodeLocation:
        """Return the location of the instructions at `indices`, with the line of the first."""
        # A label in front of a macro call belongs to the caller's line.
        call = self.find_call_starting_at(indices[0]) if len(indices) == 1 else None
        span = call.span if call else self._assembly.get_source_location(indices[0])[0]
        return CodeLocation(span.source, span.line, indices)

    def get_addresses(self, indices: Iterable[int]) -> frozenset[int]:
        """Return the IR addresses of the instructions at `indices`. An instruction may have several."""
        if executable := self._executable:
            return frozenset(
                address for index in indices for address in executable.list_step_addresses(index)
            )
        return frozenset(address for index in indices for address in self._addresses.get(index, ()))

    def find_call_starting_at(self, index: int) -> MacroCall | None:
        """Return the outermost macro call whose first instruction is at `index`."""
        calls = reversed(self._get_enclosing_calls(index))
        return next((call for call in calls if self._is_first_in_call(call, index)), None)

    def get_statement_indices(self, index: int) -> frozenset[int]:
        """Return the instructions that `next` steps over at `index`, or none for a single instruction."""
        origin = self._assembly.get_source_location(index)
        if call := self.find_call_starting_at(index):
            indices = self._get_call_indices(call, index)
        else:
            indices = self._expand_range(
                index, lambda neighbour: self._assembly.get_source_location(neighbour) == origin
            )
        if executable := self._executable:
            # A compiler may split a line into several ranges of instructions.
            function_start = executable.find_function_start(index)
            indices = indices.union(*self._compiled_ranges.get((origin[0], function_start), ()))
            if executable.has_delay_slot(max(indices)):
                indices |= {max(indices) + 1}
        return indices if len(indices) > 1 else frozenset()

    def get_macro_indices(self, index: int, includes_first: bool) -> frozenset[int]:
        """Return the instructions of the innermost macro call around `index`, if there is one.

        A call whose first instruction is at `index` counts only with `includes_first`.
        """
        for call in self._get_enclosing_calls(index):
            if includes_first or not self._is_first_in_call(call, index):
                return self._get_call_indices(call, index)
        return frozenset()

    def _get_enclosing_calls(self, index: int) -> list[MacroCall]:
        call = self._assembly.instructions[index].call
        return list(call.walk_chain()) if call else []

    def _is_in_call(self, call: MacroCall, index: int) -> bool:
        enclosing = self._assembly.instructions[index].call
        while enclosing and enclosing is not call:
            enclosing = enclosing.caller
        return enclosing is call

    def _is_first_in_call(self, call: MacroCall, index: int) -> bool:
        return index == 0 or not self._is_in_call(call, index - 1)

    def _get_call_indices(self, call: MacroCall, index: int) -> frozenset[int]:
        return self._expand_range(index, partial(self._is_in_call, call))

    def _expand_range(self, index: int, predicate: Callable[[int], bool]) -> frozenset[int]:
        """Return the longest run of consecutive indices around `index` that satisfy `predicate`."""
        preceding = takewhile(predicate, range(index - 1, -1, -1))
        following = takewhile(predicate, range(index, len(self._assembly.instructions)))
        return frozenset([*preceding, *following])

    @cached_property
    @suspend_gc()
    def _addresses(self) -> dict[int, list[int]]:
        addresses: dict[int, list[int]] = {}
        for address in filter(self._assembly.is_instruction, range(len(self._assembly))):
            addresses.setdefault(self._assembly.get_instruction_index(address), []).append(address)
        return addresses

    @cached_property
    def _compiled_ranges(self) -> dict[tuple[Span, int | None], list[range]]:
        """The instructions of each line of compiled source, by its span and the start of its function."""
        ranges: dict[tuple[Span, int | None], list[range]] = {}
        if self._executable and self._assembly.source.is_generated:
            for indices in self._executable.iterate_statements():
                span, _ = self._assembly.get_source_location(indices.start)
                function_start = self._executable.find_function_start(indices.start)
                ranges.setdefault((span, function_start), []).append(indices)
        return ranges

    @cached_property
    @suspend_gc()
    def _line_indices(self) -> dict[Source, dict[int, list[int]]]:
        """For each file and line, the index of the first instruction of every expansion of that line."""
        line_indices: dict[Source, dict[int, list[int]]] = {}
        if self._assembly.source.is_generated:
            # A line that was inlined has one location in each function.
            for (span, _), ranges in self._compiled_ranges.items():
                line_indices.setdefault(span.source, {}).setdefault(span.line, []).append(ranges[0].start)
            return line_indices
        first_indices: Iterable[int] = range(len(self._assembly.instructions))
        if self._executable:
            first_indices = (indices.start for indices in self._executable.iterate_statements())
        # A call is keyed by identity, because its hash would traverse all enclosing calls.
        visited: set[tuple[Source, int, int]] = set()
        for index in first_indices:
            span, call = self._assembly.get_source_location(index)
            # If a line has been visited, so have the calls that led to it.
            while (key := (span.source, span.line, id(call))) not in visited:
                visited.add(key)
                line_indices.setdefault(span.source, {}).setdefault(span.line, []).append(index)
                if call:
                    span, call = call.span, call.caller
        return line_indices

    def _find_default_source(self) -> Source:
        """Return the file that a bare line number refers to. In an executable, it is that of `main`."""
        if self._assembly.source.is_generated and (main_indices := self.labels.get("main")):
            return self._assembly.get_source_location(main_indices[0])[0].source
        return self._assembly.source

    def _resolve_line(self, file_name: str, line: int) -> CodeLocation:
        base_name = PurePath(file_name).name
        sources = [*self._line_indices, self._assembly.source]
        # Of two files with one base name, the full name selects the right one.
        sources.sort(key=lambda source: source.name != file_name)
        matches = (source for source in sources if PurePath(source.name).name == base_name)
        source = next(matches, None) if file_name else self._find_default_source()
        if source is None:
            raise UsageError(f"the program has no instructions from a file {quote(file_name)}")
        if source.is_generated and 1 <= line <= len(source.lines):
            # A disassembly has one line for each instruction.
            return CodeLocation(source, line, [line - 1])
        indices = self._line_indices.get(source, {})
        resolved_line = min((number for number in indices if number >= line), default=None)
        if resolved_line is None:
            raise UsageError(f"there is no instruction on line {line} or after it")
        return CodeLocation(source, resolved_line, indices[resolved_line])
