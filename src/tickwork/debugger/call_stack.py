"""Lists the active calls at the current execution point, with their functions and source locations."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from tickwork.debugger.inspector import Inspector
from tickwork.debugger.replay import ReplayEngine
from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.source import Span

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo


class Frame(NamedTuple):
    """The current instruction, or a call that has not returned."""

    instruction: int
    span: Span
    # The macro calls that produced the instruction, the innermost first.
    macros: list[MacroCall]
    # Empty unless each call has its own locals on this machine.
    locals: dict[str, object]
    # The outermost macro call that starts at the instruction, or else `span`.
    statement: Span
    # The name of the enclosing function. It is None if there is no label, or if no call is active.
    function: str | None
    # The byte address of the instruction, if code has byte addresses.
    pc: int | None = None

    @property
    def call_site(self) -> Span:
        """The statement in the function's own text that produced the instruction."""
        return self.macros[-1].span if self.macros else self.span


class CallStack:
    """The calls of the run of `engine`, whose values `inspector` reads."""

    def __init__(self, engine: ReplayEngine, inspector: Inspector) -> None:
        self._engine = engine
        self._inspector = inspector
        self._assembly = engine.assembly
        self._executable = engine.executable

    def iterate_frames(self) -> Iterator[Frame]:
        """Yield the frames, innermost first."""
        values = self._engine.state.values
        tracker = self._engine.call_tracker
        get_index = self._assembly.get_instruction_index
        if self._executable:
            for index, entry_index in self.iterate_activations():
                pc = self._executable.text.get_pc(index)
                yield self._create_frame(index, {}, self._find_function_name(entry_index))._replace(pc=pc)
            return
        callers = self._assembly.debug_info.unwind_frames(values)
        if tracker:
            callers = ((address, values) for address in tracker.iterate_call_sites(values))
        for address, frame_values in chain([(self._inspector.address, values)], callers):
            function = (
                self._inspector.function_table.get_function(get_index(address))
                if self._inspector.depth
                else None
            )
            local_values = (
                self._inspector.get_values(address, frame_values)
                if self._assembly.call_depth_variable
                else {}
            )
            yield self._create_frame(get_index(address), local_values, function.name if function else None)

    def iterate_activations(self) -> Iterator[tuple[int, int | None]]:
        """Yield the instruction of each frame of a byte-addressed program, and its function's first one."""
        executable, tracker = self._executable, self._engine.call_tracker
        assert executable
        assert tracker
        index = self._assembly.get_instruction_index(self._inspector.address)
        for call_address in chain(tracker.iterate_call_sites(self._engine.state.values), [None]):
            yield index, self._find_entry_index(executable, index, call_address)
            if call_address is not None:
                index = executable.get_call_index(call_address)

    def _find_entry_index(
        self, executable: ExecutableInfo, index: int, call_address: int | None
    ) -> int | None:
        """Return where the function around the instruction `index` starts, if `call_address` called it."""
        if executable.image.entry is not None:
            return executable.find_function_start(index)
        handler_index = executable.find_handler_start(index)
        if call_address is None:
            return self._assembly.start_index if handler_index is None else handler_index
        edges = executable.assembly.control_flow.find_edges(
            self._assembly.get_instruction_index(call_address)
        )
        if edges.callee is None or edges.callee >= len(executable.text):
            function = self._inspector.function_table.get_function(index)
            return function.entry_index if function else None
        return edges.callee if executable.find_handler_start(edges.callee) == handler_index else handler_index

    def _find_function_name(self, entry_index: int | None) -> str | None:
        """Return the name of the function of a byte-addressed program that starts at `entry_index`."""
        assert self._executable
        if entry_index is None:
            return None
        labels = self._assembly.disassembler.get_labels(entry_index)
        if self._executable.find_handler_start(entry_index) == entry_index:
            return labels[0] if labels else "the exception handler"
        is_top_level = not self._inspector.depth and self._executable.image.entry is None
        return labels[0] if labels and not is_top_level else None

    def _create_frame(self, index: int, local_values: dict[str, object], function: str | None) -> Frame:
        span, call = self._assembly.get_source_location(index)
        starting_call = self._inspector.line_table.find_call_starting_at(index) if call else None
        is_macro_statement = starting_call and starting_call.span.source is span.source
        return Frame(
            instruction=index,
            span=span,
            macros=list(call.walk_chain()) if call else [],
            locals=local_values,
            statement=starting_call.span if starting_call and is_macro_statement else span,
            function=function,
        )
