"""Formats the debugger's state for a terminal: source lines, values and the call stack."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath

import click

from tickwork.cli.terminal import apply_color
from tickwork.debugger import Breakpoint, Debugger, Display, Frame, MemoryRow, RegisterGroup, Watchpoint
from tickwork.ir.operations import WORD_MASK
from tickwork.support.integers import format_approximate_count, format_quantity
from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.render import mask_control_characters
from tickwork.syntax.source import Span

# With more values than this, a stop shows only those that have changed.
_MAX_UNCHANGED_VALUES = 12
_MAX_CHANGED_VALUES = 48
_STACK_VALUES_AT_STOP = 8
_CALLERS_AT_STOP = 3
_MAX_LINE_CHARACTERS = 120
_ITEM_SEPARATOR = "   "
# A register that holds a mapped address in this range is shown as an address. Other values are numbers.
_LIKELY_ADDRESSES = range(0x10000, 0xFFFF0000)
_WATCHPOINT_TITLES = {"write": "watchpoint", "read": "read watchpoint", "access": "access watchpoint"}


class View:
    """Formats lines of text. It remembers the values of the previous stop, to highlight changes."""

    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._assembly = debugger.program.assembly
        self._previous_values = self._format_named_values(debugger.get_shown_values())

    def is_in_compiled_source(self) -> bool:
        """Return whether the next instruction of an executable has a line in a source file, such as C."""
        frames = self._debugger.frames(1)
        return self._assembly.source.is_generated and any(
            not frame.span.source.is_generated for frame in frames
        )

    def format_position(self, context_lines: int | None) -> Iterator[str]:
        """Yield the report of a stop, with `context_lines` around the current line.

        None means that a diagnostic has already shown the source.
        """
        debugger = self._debugger
        frames = debugger.frames(1 + _CALLERS_AT_STOP)
        heading = f"step {format_approximate_count(debugger.steps)}"
        if debugger.has_ended:
            yield apply_color(f"{heading}, at the end", "location")
        elif not frames:
            yield apply_color(heading, "location")
        else:
            yield from self._format_next_instruction(frames[0], heading, context_lines)
        yield from self._format_changes()
        yield from self.format_stack(_STACK_VALUES_AT_STOP)
        if callers := [self._format_frame_line(frame, frame.call_site) for frame in frames[1:]]:
            line = f"  called from {', from '.join(callers)}"
            hidden_count = debugger.depth - len(callers)
            yield f"{line}, and {hidden_count:,} more" if hidden_count > 0 else line

    def format_source(self, current: Span, first_line: int, last_line: int) -> Iterator[str]:
        """Yield the lines from `first_line` to `last_line` of the file of `current`, which is highlighted."""
        source = current.source
        breakpoint_lines = {
            point.line
            for point in self._debugger.breakpoints
            if isinstance(point, Breakpoint) and point.file == source.name
        }
        line_count = len(source.lines) if source.lines[-1] else len(source.lines) - 1
        for line in range(max(1, first_line), min(last_line, line_count) + 1):
            is_current = line == current.line and current.end > current.start
            text = _highlight_span(source.lines[line - 1], current if is_current else None)
            breakpoint_marker = apply_color("*", "error") if line in breakpoint_lines else " "
            current_marker = apply_color(">", "help") if is_current else " "
            margin = apply_color(f"{line:>4} |", "margin")
            yield f"{breakpoint_marker}{current_marker}{margin} {text}".rstrip()

    def format_backtrace(self, max_frames: int) -> Iterator[str]:
        """Yield the innermost `max_frames` frames, with their macro calls and local variables."""
        frames = self._debugger.frames(max_frames)
        for level, frame in enumerate(frames):
            instruction = _truncate_text(self._assembly.disassembler.format_as_written(frame.instruction))
            if frame.pc is not None:
                instruction = _truncate_text(" ".join(frame.span.text.split()))
            if level == 0:
                yield f"at {self._format_frame_line(frame, frame.span)}: {instruction}"
                yield from self._format_macro_calls(frame.macros)
            else:
                statement = _truncate_text(frame.call_site.text) if frame.macros else instruction
                yield f"called from {self._format_frame_line(frame, frame.call_site)}: {statement}"
                # The outermost macro call is the call site itself.
                yield from self._format_macro_calls(frame.macros[:-1])
            yield from _wrap_values(self._format_named_values(frame.locals))
        if frames and (hidden_count := self._debugger.depth + 1 - len(frames)) > 0:
            yield f"and {format_quantity(hidden_count, 'call')} before those"

    def format_values(self, base: str) -> Iterator[str]:
        """Yield rows with the values of the general registers or the local variables, in `base`."""
        return _wrap_values(self._format_named_values(self._debugger.list_register_groups()[0].values, base))

    def format_register_groups(self, groups: Iterable[RegisterGroup]) -> Iterator[str]:
        """Yield the title and the rows of values of each of `groups`."""
        for title, values in groups:
            yield f"{title}:"
            yield from _wrap_values(self._format_named_values(values))

    def format_named_value(self, name: str) -> Iterator[str]:
        """Yield a row with the value of the register `name`."""
        return _wrap_values(self._format_named_values({name: self._debugger.evaluate(name)}))

    def format_stack_frames(self, max_frames: int) -> Iterator[str]:
        """Yield the innermost `max_frames` frames, with their stack words and the registers saved there."""
        if not self._debugger.is_byte_addressed:
            yield from self.format_backtrace(max_frames)
            return
        for level, (frame, addresses, slots) in enumerate(self._debugger.list_stack_frames(max_frames)):
            location = self._format_frame_line(frame, frame.call_site)
            size = format_quantity(len(addresses), "byte")
            yield f"{'called from' if level else 'at'} {location}, with {size} of stack"
            for slot in slots:
                note = f"saved {slot.saved_register}" if slot.saved_register else ""
                if slot.is_uninitialized:
                    note = f"{note} (uninitialized)".lstrip()
                yield f"  {slot.address:#010x}  {self._format_value(slot.value):<28} {note}".rstrip()
            if (hidden_count := len(addresses) // 4 - len(slots)) > 0:
                yield f"  and {format_quantity(hidden_count, 'other word')}"

    def format_rows(self, rows: Sequence[MemoryRow]) -> Iterator[str]:
        """Yield a line for each of `rows`, with aligned columns."""
        label_width = max((len(row.label) for row in rows), default=0) + 1
        has_columns = any(len(row.values) > 1 for row in rows)
        value_width = max(len(value) for row in rows for value in row.values) if has_columns else 0
        has_marker = any(row.is_current for row in rows)
        for row in rows:
            marker = "=> " if row.is_current else "   " if has_marker else ""
            values = "  ".join(value.rjust(value_width) for value in row.values)
            yield mask_control_characters(f"{marker}{row.label + ':':<{label_width}}  {values}")

    def format_displays(self, displays: Iterable[Display]) -> Iterator[str]:
        """Yield the number, the expression and the current value of each of `displays`."""
        for display in displays:
            prefix = f"/{display.format} " if display.format else ""
            text = (
                f"{display.number}: {prefix}{display.expression} = {self._debugger.format_display(display)}"
            )
            yield from map(mask_control_characters, text.replace("\n", "\n    ").split("\n"))

    def format_stack(self, max_values: int) -> Iterator[str]:
        """Yield a line with the top `max_values` values, if the machine has an operand stack."""
        if stack := self._debugger.stack(max_values):
            values, size = stack
            texts = (
                mask_control_characters(self._debugger.format_value(value, brief=True)) for value in values
            )
            line = f"  stack, top first: [{', '.join(texts)}]"
            yield f"{line} and {size - len(values):,} more" if size > len(values) else line

    def format_memory(self, first_address: int, word_count: int, base: str) -> Iterator[str]:
        """Yield a line in `base` for each of the `word_count` words that start at `first_address`."""
        memory = self._debugger.memory
        assert memory is not None
        stride = 4 if self._debugger.is_byte_addressed else 1
        if self._debugger.is_byte_addressed:
            # Only this reports an address that is not mapped.
            self._debugger.examine_memory(first_address, "1xb")
        for address in range(first_address, first_address + stride * word_count, stride):
            name = f"[{self._debugger.format_value(address, 'hex')}]"
            line = f"{name:>12} = {self._debugger.format_value(memory[address], base)}"
            yield f"{line} (uninitialized)" if memory.is_garbage(address) else line

    def format_breakpoint(self, point: Breakpoint | Watchpoint) -> str:
        """Return the number of `point`, and its location and condition or its expression."""
        if isinstance(point, Watchpoint):
            text = f"{_WATCHPOINT_TITLES[point.kind]} {point.number} on {point.expression}"
        else:
            source = self._assembly.source
            location = f"line {point.line}" + (
                "" if point.file == source.name else f" of {self._format_file_name(point.file)}"
            )
            if source.is_generated and point.file == source.name:
                location = self._debugger.format_value(point.pc, "address")
            text = f"{'temporary ' if point.is_temporary else ''}breakpoint {point.number} at {location}"
        if point.condition_text:
            text += f" if {point.condition_text}"
        if point.ignore_count:
            text += f", ignoring {format_quantity(point.ignore_count, 'hit')}"
        if not point.is_enabled:
            text += ", disabled"
        return mask_control_characters(text)

    def _format_next_instruction(
        self, frame: Frame, heading: str, context_lines: int | None
    ) -> Iterator[str]:
        """Yield `heading` with the next statement of `frame`, its source context and its macro calls."""
        span = frame.statement
        instruction = _truncate_text(self._assembly.disassembler.format_instruction(frame.instruction))
        is_one_instruction = span == frame.span and frame.pc is None
        statement = instruction if is_one_instruction else _truncate_text(span.text)
        location = self._format_line(span)
        if self._assembly.source.is_generated:
            location = self._format_frame_line(frame, span)
        yield apply_color(f"{heading}, before {location}: {statement}", "location")
        if context_lines is None:
            return
        if context_lines:
            yield from self.format_source(span, span.line - context_lines, span.line + context_lines)
        if self._is_inside_statement(frame):
            yield f"  partly executed; next is {self._debugger.format_expression('pc')}: {instruction}"
        if span != frame.span:
            yield f"  which starts with {self._format_line(frame.span)}: {instruction}"
        call_spans = [call.span for call in frame.macros]
        first_enclosing = call_spans.index(span) + 1 if span in call_spans else 0
        yield from self._format_macro_calls(frame.macros[first_enclosing:])

    def _is_inside_statement(self, frame: Frame) -> bool:
        """Return whether `frame` is after the first instruction of a pseudo-instruction or a line of C."""
        if frame.pc is None or frame.instruction == 0 or frame.macros:
            return False
        return self._assembly.get_source_location(frame.instruction - 1)[0] == frame.span

    def _format_changes(self) -> Iterator[str]:
        """Yield rows of values, in which those that differ from the previous stop are highlighted."""
        values = self._format_named_values(self._debugger.get_shown_values())
        items = []
        for name, text in values.items():
            if self._previous_values.get(name) != text:
                items.append(apply_color(f"{name} = {text}", "warning"))
            elif len(values) <= _MAX_UNCHANGED_VALUES:
                items.append(f"{name} = {text}")
        self._previous_values = values
        return _wrap_items(items[:_MAX_CHANGED_VALUES])

    def _format_named_values(self, values: Mapping[str, object], base: str = "decimal") -> dict[str, str]:
        uninitialized_names = self._debugger.get_uninitialized_names()
        return {
            mask_control_characters(name): "uninitialized"
            if name in uninitialized_names
            else self._format_value(value, base)
            for name, value in values.items()
        }

    def _format_value(self, value: object, base: str = "decimal") -> str:
        """Return `value` briefly in `base`. A decimal that is likely to be an address is shown as one."""
        debugger = self._debugger
        if base == "decimal" and isinstance(value, int) and debugger.is_byte_addressed:
            address = value & WORD_MASK
            if address in _LIKELY_ADDRESSES and debugger.read_memory(address, 1).data:
                base = "address"
        return mask_control_characters(debugger.format_value(value, base, brief=True))

    def _format_macro_calls(self, calls: Iterable[MacroCall]) -> Iterator[str]:
        for name, span, *_ in calls:
            call_site = f"{self._format_line(span)}: {_truncate_text(span.text)}"
            yield f"  in macro `{mask_control_characters(name)}`, called at {call_site}"

    def _format_frame_line(self, frame: Frame, span: Span) -> str:
        if span.source.is_generated:
            return mask_control_characters(self._debugger.format_value(frame.pc, "address"))
        line = self._format_line(span)
        return f"{line} in `{mask_control_characters(frame.function)}`" if frame.function else line

    def _format_line(self, span: Span) -> str:
        if span.source is self._assembly.source:
            return f"line {span.line}"
        return mask_control_characters(f"line {span.line} of {self._format_file_name(span.source.name)}")

    def _format_file_name(self, name: str) -> str:
        """Return `name`, without its directory if it comes from the debug information of an executable."""
        return PurePath(name).name if self._assembly.source.is_generated else name


def _highlight_span(line: str, span: Span | None) -> str:
    """Return `line`, shortened for a terminal, with the part that `span` covers in colour."""
    start = span.column - 1 if span else 0
    end = start + len(span.text) if span else 0
    prefix = line[:start]
    if start >= _MAX_LINE_CHARACTERS:
        prefix = "..." + prefix[-_MAX_LINE_CHARACTERS // 4 :]
    prefix, middle, suffix = (
        _truncate_text(part).replace("\t", "    ") for part in (prefix, line[start:end], line[end:])
    )
    return prefix + (apply_color(middle, "help") if middle else "") + suffix


def _truncate_text(text: str) -> str:
    prefix = mask_control_characters(text.replace("\n", " ")[:_MAX_LINE_CHARACTERS])
    return f"{prefix}..." if len(text) > _MAX_LINE_CHARACTERS else prefix


def _wrap_values(values: Mapping[str, str]) -> Iterator[str]:
    return _wrap_items(f"{name} = {text}" for name, text in values.items())


def _wrap_items(items: Iterable[str]) -> Iterator[str]:
    """Yield `items` in indented rows that fit the terminal's width."""
    width = shutil.get_terminal_size().columns
    row = ""
    for item in items:
        if row and len(click.unstyle(row + _ITEM_SEPARATOR + item)) > width:
            yield row
            row = ""
        row += _ITEM_SEPARATOR + item if row else f"  {item}"
    if row:
        yield row
