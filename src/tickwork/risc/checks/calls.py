"""The instrument that checks the calling convention.

A call pushes its return address and the callee-saved registers on a shadow stack, and a return compares them.
A return also marks the caller-saved registers as undefined in the sanitizer's shadows. The sanitizer then
follows them through copies and memory, and pauses only where the program depends on one.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from tickwork.instruments.definedness import UNDEFINED
from tickwork.instruments.instrumentation import StepInstrumenter, count_pure_actions
from tickwork.instruments.sanitizer import Sanitizer
from tickwork.instruments.shadows import decode_origin
from tickwork.ir.nodes import Branch, Const, Guard, IndirectJump, Status, Step, StopReason, Var
from tickwork.ir.operations import BOOL, WORD, WORD_MASK
from tickwork.isa.declarations import Kind, Operand
from tickwork.isa.frames import VariableTable
from tickwork.isa.values import Value, to_expression
from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.checks.code import CodeInspector
from tickwork.risc.checks.shadow_stack import NO_CALL, SavedRegister, ShadowStack, SymbolicFrame
from tickwork.risc.text import INSTRUCTION_BYTES

# The reasons of the checker's pauses. The first reports the step address of the target. The second reports
# the register's new value, and has the register's name as its hint.
WRONG_RETURN = "wrong return address"
CHANGED_REGISTER = "changed register"

# A writer is the index of an instruction plus 1, or one of these.
_NO_WRITER = 0
_HANDLER_WRITER = -1
# In the origin of a clobbered value, the register's slot takes this many bits, below its writer.
_SLOT_BITS = 8
_MAX_CHECKED_STACK_ELEMENTS = 2**24
_MAX_OBSERVED_STACK_ELEMENTS = 2**19
_ALWAYS = Value(Const(1, BOOL))
_NEVER = Value(Const(0, BOOL))


class Clobber(NamedTuple):
    """A caller-saved `register`, a call that did not have to preserve it, and its last writer by then."""

    register: Var
    call_index: int
    writer_index: int | None


class CallChecker:
    """Instruments the steps of one program. A parameter `values` has the value of each variable in a run."""

    def __init__(self, assembly: RiscAssembly, variables: VariableTable, sanitizer: Sanitizer | None) -> None:
        """Add the state for `assembly` to `variables`. The pass must follow that of `sanitizer`.

        Without a sanitizer, it checks only the return address and the stack pointer.
        """
        self.code = CodeInspector(assembly.program)
        self.assembly = assembly
        self._sanitizer = sanitizer
        abi = self._abi = assembly.abi
        used_registers = _find_used_registers(assembly)
        self._writers = {
            register: variables.add_variable(f"writer_of_{register.name}", WORD)
            for register in used_registers
        }
        self._preserved = [abi.stack_pointer]
        self._clobbered: list[Var] = []
        if sanitizer:
            self._preserved += filter(self._must_be_preserved, used_registers)
            caller_saved = {*abi.temporaries, *abi.arguments}.difference(abi.results)
            self._clobbered = [register for register in used_registers if register in caller_saved]
        # A compiler knows which temporaries a callee leaves alone, and keeps values in those. So in its code,
        # a return clobbers only the registers that were written at the callee's depth or below.
        self._write_depths = {
            register: variables.add_variable(f"write_depth_of_{register.name}", WORD)
            for register in self._clobbered
            if self.code.is_compiled
        }
        max_elements = _MAX_CHECKED_STACK_ELEMENTS if sanitizer else _MAX_OBSERVED_STACK_ELEMENTS
        self.stack = ShadowStack(variables, self._preserved, max_elements)
        self._is_in_handler = _NEVER
        if assembly.steps.has_exceptions:
            self._is_in_handler = Value(variables.add_variable("is_in_handler", BOOL))
            self._interrupted_stack_pointer = Value(variables.add_variable("interrupted_stack_pointer", WORD))
        self._control_registers = {
            register for title in abi.internal_groups for register in abi.groups[title]
        }

    def _must_be_preserved(self, register: Var) -> bool:
        """Return whether `register` is callee-saved, other than the stack pointer."""
        abi = self._abi
        # Position-independent code changes the global pointer, and a soft-float ABI the wide registers.
        if self.code.is_compiled and (register == abi.global_pointer or register.type is not WORD):
            return False
        return register != abi.stack_pointer and register in (*abi.callee_saved, abi.global_pointer)

    def list_clobbered_shadows(self) -> list[Var]:
        """Return the shadow variables that a return writes."""
        if self._sanitizer is None:
            return []
        return [*chain.from_iterable(map(self._sanitizer.get_shadow_variables, self._clobbered))]

    def initialize_values(self, values: list[Any]) -> None:
        """Store the shadow stack of a run that starts with `values` in them."""
        exit_pc = values[self._abi.return_address.slot] & WORD_MASK
        exit_address = self.assembly.text.find_step_address(exit_pc) if exit_pc else None
        self.stack.initialize_stack(values, -1 if exit_address is None else exit_address)

    def find_writer(self, values: Sequence[Any], register: Var) -> int | None:
        """Return the index of the instruction that wrote `register` last, if that is known."""
        writer = values[self._writers[register].slot] if register in self._writers else _NO_WRITER
        return writer - 1 if writer > _NO_WRITER else None

    def decode_clobber(self, pause: StopReason) -> Clobber | None:
        """Return the origin of the value at which the sanitizer has made `pause`, if a call clobbered it."""
        if self._sanitizer is None or pause.reported_value is None:
            return None
        site, details = decode_origin(pause.reported_value)
        if site < self._sanitizer.site_count or details is None:
            return None
        writer, slot = divmod(details, 1 << _SLOT_BITS)
        writer_index = writer - 1 if writer > _NO_WRITER else None
        return Clobber(self.assembly.variables[slot], site - self._sanitizer.site_count, writer_index)

    def instrument_step(self, step: Step, is_checked: bool) -> Step:
        """Return `step` with updates of the checker's state. If `is_checked`, a breach pauses it."""
        origin = self.assembly.steps.find_origin(step.address)
        if origin is None:
            return step
        builder = _CheckedStep(step)
        writer = self._is_in_handler.select(_HANDLER_WRITER, _to_word_value(origin.instruction_index + 1))
        for register, _ in step.writes:
            if register in self._writers:
                builder[Value(self._writers[register])] = writer
            if register in self._write_depths:
                builder[Value(self._write_depths[register])] = Value(self.stack.depth)

        if origin.is_exception_entry:
            builder[self._is_in_handler] = _ALWAYS
            builder[self._interrupted_stack_pointer] = Value(self._abi.stack_pointer)
        elif self._is_exception_return(step):
            builder[self._is_in_handler] = _NEVER
            self._forget_frames(builder, Value(self._abi.stack_pointer) != self._interrupted_stack_pointer)
        elif step.return_address is not None:
            # Position-independent code calls the next instruction to read the program counter.
            if step.targets != (step.return_address,) or not self.code.is_compiled:
                self._emit_call(builder, step.return_address, _ALWAYS)
        elif step.is_return and self._is_in_longjmp(step):
            self._forget_frames(builder, _ALWAYS)
        elif self._follows_manual_link(step):
            link_pc = self.assembly.steps.get_pc(step.address) + INSTRUCTION_BYTES
            is_linked = Value(self._abi.return_address) == _to_word_value(link_pc)
            self._emit_call(
                builder, self.assembly.text.get_step_address(origin.instruction_index) + 1, is_linked
            )
        elif isinstance(step.terminator, IndirectJump):
            self._emit_return(builder, Value(step.terminator.target), is_checked)
        return builder.build_merged_step()

    def _is_exception_return(self, step: Step) -> bool:
        """Return whether `step` leaves an exception handler, by a jump through a control register."""
        if not (self.assembly.steps.has_exceptions and isinstance(step.terminator, IndirectJump)):
            return False
        return not self._control_registers.isdisjoint(step.find_sources(step.terminator.target))

    def _is_in_longjmp(self, step: Step) -> bool:
        """Return whether `step` is in C's `longjmp`, which returns to the caller of `setjmp`."""
        symbol = self.code.program.symbols.find_nearest(self.assembly.steps.get_pc(step.address))
        return symbol is not None and "longjmp" in symbol.name

    def _follows_manual_link(self, step: Step) -> bool:
        """Return whether `step` jumps after an instruction that computes a return address, as `la` does."""
        if step.is_return or step.targets == (step.address + 1,) or isinstance(step.terminator, StopReason):
            return False
        if step.targets and step.targets[0] >= self.assembly.text.step_count:
            return False
        index = self.code.get_transfer_index(step) - 1
        if index < 0 or self._abi.return_address not in dict(self.code.get_step(index).writes):
            return False
        return not (self.code.is_load(index) or self.code.is_call(index))

    def _forget_frames(self, builder: _CheckedStep, condition: Value) -> None:
        """Make `builder` mark all frames as unknown if `condition` holds, because the stack was switched."""
        known_count = Value(self.stack.known_count)
        builder[known_count] = condition.select(0, known_count)

    def _emit_call(self, builder: _CheckedStep, return_address: int, condition: Value) -> None:
        """Make `builder` push a frame with `return_address`, if it jumps and `condition` holds."""
        step = builder.step
        if isinstance(step.terminator, Branch):
            condition &= Value(step.terminator.condition)
        registers = {
            register: SavedRegister(builder.get_result(register), builder.get_result(self._writers[register]))
            for register in self._preserved
        }
        call_index = _to_word_value(self.code.get_transfer_index(step))
        frame = SymbolicFrame(call_index, _to_word_value(return_address), registers)
        self.stack.emit_push(builder, frame, condition)

    def _emit_return(self, builder: _CheckedStep, target: Value, is_checked: bool) -> None:
        """Make `builder` pop a frame if its jump to `target` returns, after checks if `is_checked`."""
        frame = self.stack.emit_top_load(builder)
        is_unknown = Value(self.stack.known_count) == 0
        is_expected = frame.return_address == target
        if builder.step.is_return:
            is_popped = is_expected | is_unknown
            if is_checked:
                builder.pause_unless(is_popped, StopReason(Status.PAUSED, WRONG_RETURN), target)
        else:
            # A jump table in a recursive function may also lead to the address after a call.
            stack_pointer = self._abi.stack_pointer
            is_balanced = frame.registers[stack_pointer].value == builder.get_result(stack_pointer)
            is_popped = is_expected & is_balanced & ~is_unknown
        ends_call = is_popped & ~is_unknown & (frame.call_index != NO_CALL)

        for register, saved in frame.registers.items():
            value = builder.get_result(register)
            writer = self._writers[register]
            is_preserved = _is_preserved(saved.value, value)
            if self.assembly.steps.has_exceptions:
                is_preserved |= builder.get_result(writer) == _HANDLER_WRITER
            if is_checked:
                stop = StopReason(Status.PAUSED, CHANGED_REGISTER, register.name)
                builder.pause_unless(is_preserved | ~ends_call, stop, value)
            # The instruction that restored the register is not the source of its value.
            builder[Value(writer)] = (ends_call & is_preserved).select(
                saved.writer, builder.get_result(writer)
            )
        if builder.step.is_return:
            link_writer = self._writers[self._abi.return_address]
            builder[Value(link_writer)] = ends_call.select(
                frame.call_index + 1, builder.get_result(link_writer)
            )
        # A handler saves only the registers that it and its callees use.
        self._emit_clobbers(builder, frame.call_index, ends_call & ~self._is_in_handler)
        self.stack.emit_pop(builder, is_popped)

    def _emit_clobbers(self, builder: _CheckedStep, call_index: Value, condition: Value) -> None:
        """Make `builder` mark caller-saved registers as clobbered by `call_index`, if `condition` holds."""
        for register in self._clobbered:
            assert self._sanitizer
            is_clobbered = condition
            if write_depth := self._write_depths.get(register):
                is_clobbered &= builder.get_result(write_depth) >= Value(self.stack.depth)
            details = builder.get_result(self._writers[register]) << _SLOT_BITS | register.slot
            new_origin = details.pack_with_high(call_index + self._sanitizer.site_count)
            mask, origin = self._sanitizer.get_shadow_variables(register)
            builder[Value(mask)] = is_clobbered.select(UNDEFINED, builder.get_result(mask))
            builder[Value(origin)] = is_clobbered.select(new_origin, builder.get_result(origin))


class _CheckedStep(StepInstrumenter):
    """An instrumenter that reads and replaces the step's own writes, such as those of a delay slot."""

    def get_result(self, variable: Var) -> Value:
        """Return the value that `variable` has after the step, with the writes recorded so far."""
        return Value(self._writes.get(variable) or dict(self.step.writes).get(variable, variable))

    def pause_unless(self, condition: Value, stop: StopReason, reported_value: Value) -> None:
        """Pause with `stop` and `reported_value` before the step, unless `condition` holds."""
        self._actions.append(Guard(condition.expression, stop, reported_value.expression))

    def build_merged_step(self) -> Step:
        """Return the step with the recorded actions, in which a recorded write replaces the step's own."""
        step = self.build_step(count_pure_actions(self.step))
        return step._replace(writes=tuple(dict(step.writes).items()))


def _to_word_value(number: int) -> Value:
    return Value(to_expression(number, WORD))


def _is_preserved(old_value: Value, new_value: Value) -> Value:
    """Return whether a register that held `old_value` before a call is intact with `new_value`."""
    if old_value.expression.type is WORD:
        return old_value == new_value
    # Saving and restoring a single sets the high word of a register that still had its initial 0.
    is_boxed_zero = (new_value.as_word() == 0) & (new_value.get_high_word() == -1)
    return (old_value == new_value) | (old_value == 0) & is_boxed_zero


def _find_used_registers(assembly: RiscAssembly) -> list[Var]:
    """Return the registers that `assembly` may write, without lifting its instructions."""
    abi = assembly.abi
    operands: set[tuple[Operand, int]] = set()
    for index in {word: index for index, word in enumerate(assembly.text.words)}.values():
        declaration, values = assembly.program.instructions.decode_instruction(index)
        operands.update(
            (operand, value)
            for operand, value in zip(declaration.operands, values, strict=True)
            if operand.kind is Kind.REGISTER
        )
    used = {abi.stack_pointer, abi.return_address, *abi.results}
    general_registers = next(iter(abi.groups.values()))
    for operand, number in operands:
        register = assembly.get_register(operand, number).expression
        if isinstance(register, Var):
            used.add(register)
            # A double may occupy a pair of word registers.
            if register.type is WORD and register not in general_registers:
                used.add(assembly.variables[register.slot + 1])
    return [register for register in abi.iterate_registers() if register in used]
