"""The part of the debugger's public interface that reads the state at the current step."""

from collections.abc import Collection
from itertools import islice, takewhile
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.api.profile import Profile
from tickwork.api.result import MemoryView, map_large_integers
from tickwork.debugger.call_stack import CallStack, Frame
from tickwork.debugger.data_types import GuestFloat, GuestString
from tickwork.debugger.formats import MemoryFormat, ValueFormatter, parse_memory_format
from tickwork.debugger.inspector import Inspector
from tickwork.debugger.memory_rows import MemoryExaminer, MemoryRow
from tickwork.debugger.replay import ReplayEngine
from tickwork.debugger.stack_frames import StackFrame, iterate_stack_frames
from tickwork.debugger.typed_locations import ProgramCounter, SymbolAddress, create_float_register
from tickwork.errors import UsageError
from tickwork.ir.address_space import ADDRESS_SPACE_BYTES, Segment
from tickwork.ir.operations import WORD
from tickwork.isa.cpu import Cpu
from tickwork.support.integers import to_printable_integer
from tickwork.syntax.diagnostics import Diagnostic, quote
from tickwork.syntax.source import Source

_DOUBLE_GROUP_TITLE = "Double precision"


class RegisterGroup(NamedTuple):
    """The registers under `title`. Each key of `values` is an expression for `evaluate` and `set`."""

    title: str
    values: dict[str, object]


class MemoryBlock(NamedTuple):
    """The bytes `data` at `address`. `uninitialized_offsets` are those that were never written."""

    address: int
    data: bytes
    uninitialized_offsets: frozenset[int]


class StateView:
    """Reads the state of `engine`. No method changes the run, and an invalid request raises `UsageError`."""

    def __init__(self, engine: ReplayEngine) -> None:
        self._engine = engine
        self._assembly = engine.assembly
        self._inspector = Inspector(engine)
        self._formatter = ValueFormatter(self._assembly.debug_info, engine.capabilities.has_memory)
        self._examiner = MemoryExaminer(engine, self._inspector, self._formatter)
        self._taken_warning_count = 0

    @property
    def steps(self) -> int:
        return to_printable_integer(self._engine.state.steps)

    @property
    def furthest_step(self) -> int:
        """The highest step that the run has reached since the last `set`."""
        return to_printable_integer(self._engine.furthest_point.steps)

    @property
    def pc(self) -> int | None:
        """The byte address of the next instruction, or None if code has no byte addresses."""
        address = self._engine.execution.address
        return None if address is None else self._assembly.debug_info.get_pc(address)

    @property
    def is_byte_addressed(self) -> bool:
        """Whether memory has bytes, and not words. Only then are there typed expressions and stack frames."""
        return self._engine.executable is not None

    @property
    def seed(self) -> int:
        return self._engine.execution.seed

    @property
    def has_ended(self) -> bool:
        return self._engine.termination is not None

    @property
    def has_profiler(self) -> bool:
        return self._engine.instrumented_program.profiler is not None

    @property
    def depth(self) -> int:
        """The number of calls that have not returned."""
        return self._inspector.depth

    @property
    def memory(self) -> MemoryView | None:
        """The memory at the current step, or None if the machine has no memory."""
        return self._inspector.memory if self._engine.capabilities.has_memory else None

    def frames(self, max_count: int = 20) -> list[Frame]:
        """Return up to `max_count` frames, innermost first, or none after the final return."""
        address = self._engine.execution.address
        if address is None or (self.has_ended and not self._assembly.is_instruction(address)):
            return []
        return list(islice(CallStack(self._engine, self._inspector).iterate_frames(), max_count))

    def values(self) -> dict[str, object]:
        """Return the registers and flags, or the locals of the current call."""
        address = self._engine.execution.address
        return {} if address is None else self._inspector.get_values(address, self._engine.state.values)

    def list_register_groups(self) -> list[RegisterGroup]:
        """Return `values` in the machine's groups. Doubles that occupy two registers have an extra group."""
        values = self.values()
        executable = self._engine.executable
        if executable is None or not values:
            return [RegisterGroup("Locals" if self._assembly.call_depth_variable else "Registers", values)]
        abi = executable.abi
        groups = []
        for title, registers in abi.groups.items():
            names = map(abi.format_register, registers)
            groups.append(RegisterGroup(title.capitalize(), {name: values[name] for name in names}))
            if registers[0] in abi.float_registers and registers[0].type is WORD:
                pairs = (create_float_register(executable, register, "double") for register in registers[::2])
                doubles = {pair.name: self._inspector.observe_location(pair).value for pair in pairs}
                groups.append(RegisterGroup(_DOUBLE_GROUP_TITLE, doubles))
        return groups

    def get_shown_values(self) -> dict[str, object]:
        """Return `values`, with register pairs as doubles if the program's instructions use doubles.

        The single registers are omitted if no instruction uses singles.
        """
        executable = self._engine.executable
        groups = self.list_register_groups()
        values = {name: value for group in groups for name, value in group.values.items()}
        doubles = next((group.values for group in groups if group.title == _DOUBLE_GROUP_TITLE), None)
        if executable is None or doubles is None or {"s", "d"} <= executable.mnemonic_suffixes:
            return values
        hidden_names: Collection[str] = doubles
        if "d" in executable.mnemonic_suffixes:
            hidden_names = set(map(executable.abi.format_register, executable.abi.float_registers))
        return {name: value for name, value in values.items() if name not in hidden_names}

    def list_stack_frames(self, max_count: int = 20, max_slots: int = 64) -> list[StackFrame]:
        """Return `frames(max_count)` with up to `max_slots` stack words each, if memory is byte-addressed."""
        if not (self.is_byte_addressed and self.frames(1)):
            return [StackFrame(frame, range(0), []) for frame in self.frames(max_count)]
        return list(islice(iterate_stack_frames(self._engine, self._inspector, max_slots), max_count))

    def list_segments(self) -> list[Segment]:
        """Return the segments of a byte-addressed memory. The heap's `end` is its initial one."""
        return list(self._assembly.address_space.segments) if self._assembly.address_space else []

    def read_memory(self, address: int, byte_count: int) -> MemoryBlock:
        """Return `byte_count` bytes at `address`, or only those before the first that is not mapped."""
        memory = self._inspector.memory
        if not (0 <= address < ADDRESS_SPACE_BYTES and 0 <= byte_count <= limits.MIB):
            raise UsageError("an address must have 32 bits, and a number of bytes must be from 0 to 2^20")
        data = memory.read_bytes(address, min(byte_count, ADDRESS_SPACE_BYTES - address))
        if self._engine.byte_memory.check_range(address, len(data), is_store=False):
            # That test also fails for a device, whose registers can be shown.
            offsets = takewhile(
                lambda offset: self._inspector.is_mapped(address + offset, 1), range(len(data))
            )
            data = data[: len(list(offsets))]
        candidates = range(len(data) if memory.is_garbage(address, len(data)) else 0)
        return MemoryBlock(
            address,
            data,
            frozenset(offset for offset in candidates if memory.is_garbage(address + offset, 1)),
        )

    def examine_memory(self, address: str | int, format: str = "") -> list[MemoryRow]:
        """Return the memory at the expression `address` in gdb's `format`, such as `8xw`, `s` or `4i`."""
        memory_format = parse_memory_format(format)
        return self._examiner.list_rows(self._inspector.evaluate_address(str(address)), memory_format)

    def stack(self, max_count: int = 20) -> tuple[list[object], int] | None:
        """Return up to `max_count` values from the top down and the stack's size, if there is a stack."""
        state = self._engine.state
        stack = self._assembly.debug_info.operand_stack
        return stack.read_top(state.values, state.address, max_count) if stack else None

    def get_uninitialized_names(self) -> set[str]:
        """Return the names in `values` whose contents are arbitrary. A byte-addressed machine has zeros."""
        if self.is_byte_addressed:
            return set()
        return set(
            map(self._assembly.debug_info.get_variable_name, self._inspector.get_uninitialized_variables())
        )

    def get_flag_names(self) -> list[str]:
        return list(self._inspector.flags)

    def get_labels(self) -> list[str]:
        return list(self._inspector.line_table.labels)

    def get_data_symbols(self) -> list[str]:
        """Return the labels and global variables outside the text."""
        return self._engine.executable.list_data_symbols() if self._engine.executable else []

    def find_instruction(self, pc: int) -> int | None:
        """Return the index of the instruction at `pc`, which is a byte address if code has those."""
        return self._inspector.find_instruction(pc)

    def resolve_line(self, location: int | str) -> tuple[Source, int]:
        """Return the source and the line at which a breakpoint for `location` would be."""
        source, line, _ = self._inspector.resolve_code_location(location)
        return source, line

    def evaluate(self, expression: str) -> Any:
        """Return the current value of `expression`."""
        stack = self._assembly.debug_info.operand_stack
        if stack and expression.strip().lower() == stack.name:
            state = self._engine.state
            return stack.read_top(state.values, state.address, limits.MAX_STACK_VALUES)[0]
        value = self._inspector.observe_expression(self._inspector.parse_expression(expression)).value
        if isinstance(value, GuestFloat | GuestString):
            return value
        if self._assembly.debug_info.format_value(value, lambda number: "") is None:
            raise UsageError(f"{quote(expression)} has no value here: an operand is unset, or a divisor is 0")
        return map_large_integers(to_printable_integer, value) if isinstance(value, int) else value

    def is_uninitialized(self, expression: str) -> bool:
        """Return whether `expression` reads anything that the sanitizer knows to be uninitialized."""
        if self._engine.instrumented_program.sanitizer is None:
            return False
        return self._inspector.observe_expression(
            self._inspector.parse_expression(expression)
        ).is_uninitialized

    def format_value(self, value: object, base: str = "decimal", brief: bool = False) -> str:
        """Return `value` in the machine's notation. With `brief`, a long text is abbreviated.

        `base` is `decimal`, `hex`, `binary`, `octal`, `unsigned`, `character`, `float` or `address`.
        """
        return self._formatter.format_value(value, base, brief)

    def format_expression(self, expression: str, base: str = "decimal") -> str:
        """Return the value of `expression` as `print` shows it. `base` may be `string` or `instruction`."""
        if base in ("string", "instruction"):
            value = self.evaluate(expression)
            if not isinstance(value, int):
                return self.format_value(value)
            [row] = self._examiner.list_rows(
                self._inspector.evaluate_address(expression), MemoryFormat(1, base, 4)
            )
            return row.values[0] if base == "string" else f"{row.label}: {row.values[0]}"
        value = self.evaluate(expression)
        if not (self.is_byte_addressed and base == "decimal"):
            return self.format_value(value, base)
        inspector = self._inspector
        location = inspector.parse_expression(expression)(inspector.create_scope(Cpu(0), inspector.address))
        if isinstance(location, SymbolAddress) and location.contents:
            contents = self.format_value(inspector.observe_location(location.contents).value, brief=True)
            return f"{self.format_value(value, 'address')}, which holds {contents}"
        return self.format_value(
            value, "address" if isinstance(location, SymbolAddress | ProgramCounter) else base
        )

    def take_new_warnings(self) -> list[Diagnostic]:
        """Return the warnings since the last call. The first call also returns the assembler's."""
        warnings = self._engine.warnings[self._taken_warning_count :]
        self._taken_warning_count += len(warnings)
        return warnings

    def get_profile(self) -> Profile | None:
        """Return the profile up to the current point, if the profiler is on."""
        return self._engine.execution.create_profile()

    def format_model_summary(self) -> str | None:
        """Return the counts of the caches, the predictor and the pipeline so far, or None if all are off."""
        models = self._engine.instrumented_program.models
        if models is None:
            return None
        # Pyodide has no lazy imports, and most runs do not need this module.
        from tickwork.models.summary import format_summary

        return format_summary(models.settings, models.read_results(self._engine.state.values))
