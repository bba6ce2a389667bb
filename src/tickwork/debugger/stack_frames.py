"""Finds the stack memory of each active call of a byte-addressed program, and the registers saved in it."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from tickwork.debugger.call_stack import CallStack, Frame
from tickwork.debugger.inspector import Inspector
from tickwork.debugger.replay import ReplayEngine
from tickwork.ir.builder import build_application
from tickwork.ir.nodes import Apply, Const, Expression, Let, Step, Store, Var
from tickwork.ir.operations import WORD, WORD_MASK, to_word

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo

_WORD_BYTES = 4
_MAX_SEARCHED_INSTRUCTIONS = 2000


class StackSlot(NamedTuple):
    """The word `value` at `address` in a frame."""

    address: int
    value: int
    # The register that the function has stored here, or None.
    saved_register: str | None
    is_uninitialized: bool


class StackFrame(NamedTuple):
    """The call `frame`, whose stack memory has `addresses`. `slots` starts at the lowest address."""

    frame: Frame
    addresses: range
    slots: list[StackSlot]


class _PathState(NamedTuple):
    """What is known after one path through a function."""

    # The variables and temporaries whose values follow from constants and the initial stack pointer.
    constants: Mapping[Expression, Expression]
    # The register that was stored last at each address.
    saved_registers: Mapping[int, Var]


def iterate_stack_frames(engine: ReplayEngine, inspector: Inspector, max_slots: int) -> Iterator[StackFrame]:
    """Yield the frames at the point of `engine`, innermost first, each with at most `max_slots` slots."""
    executable, tracker = engine.executable, engine.call_tracker
    assert executable
    assert tracker
    values = engine.state.values
    memory = inspector.memory
    start = values[executable.abi.stack_pointer.slot] & WORD_MASK
    call_stack = CallStack(engine, inspector)
    activations = zip(call_stack.iterate_frames(), call_stack.iterate_activations(), strict=True)
    for distance, (frame, (index, entry_index)) in enumerate(activations):
        level = inspector.depth - distance
        end = (
            tracker.get_stack_pointer(values, level) if level else engine.initial_stack_pointer
        ) & WORD_MASK
        names = {}
        if entry_index is not None:
            registers = _find_saved_registers(executable, entry_index, index, end)
            names = {
                address: executable.abi.format_register(register) for address, register in registers.items()
            }
        addresses = range(start, max(start, end))
        word_addresses = addresses[::_WORD_BYTES]
        # A large frame shows its saved registers, wherever they are, and its lowest words.
        shown_addresses = [address for address in names if address in addresses][:max_slots]
        shown_addresses += [address for address in word_addresses[:max_slots] if address not in names]
        slots = [
            StackSlot(address, memory[address], names.get(address), memory.is_garbage(address))
            for address in sorted(shown_addresses[:max_slots])
        ]
        yield StackFrame(frame, addresses, slots)
        start = end


def _find_saved_registers(
    executable: ExecutableInfo, entry_index: int, target_index: int, stack_pointer: int
) -> Mapping[int, Var]:
    """Return the registers that the shortest path from `entry_index` to `target_index` stores, by address.

    `stack_pointer` is its value at the entry.
    """
    assembly = executable.assembly
    states = {
        entry_index: _PathState({executable.abi.stack_pointer: Const(to_word(stack_pointer), WORD)}, {})
    }
    worklist = deque([entry_index])
    while worklist and target_index not in states and len(states) < _MAX_SEARCHED_INSTRUCTIONS:
        index = worklist.popleft()
        step = assembly.get_step(executable.text.get_step_address(index))
        state = _apply_step(executable, step, states[index])
        edges = assembly.control_flow.find_edges(index)
        # The targets of a jump table are unknown, so the search goes on with the next instruction.
        for successor in (index + 1,) if edges.is_indirect else edges.targets:
            if successor not in states and successor < len(executable.text):
                states[successor] = state
                worklist.append(successor)
    # If the target was not reached, the last state has passed the prologue.
    return states.get(target_index, next(reversed(states.values()))).saved_registers


def _apply_step(executable: ExecutableInfo, step: Step, state: _PathState) -> _PathState:
    """Return `state` after `step`."""
    abi = executable.abi
    constants = dict(state.constants)
    saved_registers = state.saved_registers

    def fold_expression(expression: Expression) -> Expression:
        if isinstance(expression, Apply):
            return build_application(expression.operation, tuple(map(fold_expression, expression.operands)))
        return constants.get(expression, expression)

    for action in step.actions:
        if isinstance(action, Let):
            constants[action.result] = fold_expression(action.value)
        elif isinstance(action, Store) and isinstance(address := fold_expression(action.address), Const):
            slot_address = address.value & WORD_MASK
            saved_registers = {
                key: register for key, register in saved_registers.items() if key != slot_address
            }
            registers = [source for source in step.find_sources(action.value) if isinstance(source, Var)]
            # A compiler stores its variables from arbitrary registers, which are not saved in that sense.
            if executable.image.entry is not None:
                registers = [
                    register for register in registers if register in (abi.return_address, *abi.callee_saved)
                ]
            if registers and action.width >= _WORD_BYTES:
                saved_registers[slot_address] = registers[0]
    constants |= {variable: fold_expression(value) for variable, value in step.writes}
    preserved = abi.stack_pointer, *abi.callee_saved
    return _PathState(
        {
            variable: value
            for variable, value in constants.items()
            if isinstance(variable, Var)
            and isinstance(value, Const)
            and (step.return_address is None or variable in preserved)
        },
        saved_registers,
    )
