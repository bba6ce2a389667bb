"""Rewords a fault with the nearest label, and finds its likely cause."""

from collections.abc import Iterator

from tickwork.assembler.image import SourceStatement
from tickwork.ir.nodes import FaultCause, Load, Step, StopReason, Store, Var
from tickwork.ir.operations import WORD_MASK
from tickwork.risc.layouts import LAYOUTS
from tickwork.risc.program import LoadedProgram
from tickwork.risc.text import INSTRUCTION_BYTES
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.state import State
from tickwork.syscalls.bitmap import FRAME_BUFFER_ADDRESSES

FETCH_CAUSES = FaultCause.UNMAPPED_FETCH, FaultCause.MISALIGNED_FETCH
_MISALIGNED_CAUSES = FaultCause.MISALIGNED_LOAD, FaultCause.MISALIGNED_STORE
_UNMAPPED_CAUSES = FaultCause.UNMAPPED_LOAD, FaultCause.UNMAPPED_STORE
ACCESS_CAUSES = *_MISALIGNED_CAUSES, *_UNMAPPED_CAUSES, FaultCause.READ_ONLY_STORE, FaultCause.STACK_OVERFLOW
# An address below this is a null pointer with an offset, or a small number that is used as a pointer.
NULL_PAGE_BYTES = 4096
# The instructions before a fault that are searched for the write of its base register.
_MAX_SEARCHED_INSTRUCTIONS = 64
# An access that is at most this far outside a segment is taken for a loop that has run past its array.
_MAX_STRIDE_BYTES = 4096


def is_mapped(state: State, address: int) -> bool:
    """Return whether the run with `state` may load the byte at `address`."""
    assert isinstance(state.memory, ByteMemory)
    return state.memory.check_range(address, 1, is_store=False) is None


class FaultExplainer:
    """Explains the faults of `program`. A subclass adds causes by extending `iterate_hints`."""

    def __init__(self, program: LoadedProgram) -> None:
        self._program = program
        self._abi = program.abi

    def explain_fault(self, fault: StopReason, state: State) -> StopReason:
        """Return `fault` with a label in its reason and with a hint. `state` is before the failed step."""
        if fault.cause not in (*FETCH_CAUSES, *ACCESS_CAUSES) or not isinstance(fault.reported_value, int):
            return fault
        address = fault.reported_value & WORD_MASK
        step = self._program.get_step(state.address)
        address_text = self._program.symbols.format_address(address)
        if fault.cause in FETCH_CAUSES:
            action = "return" if step.is_return else "jump"
            reason = f"cannot {action} to address {address_text}, {self._describe_target(address)}"
        else:
            reason = fault.reason.replace(f"{address:#010x}", address_text)
        hint = next(self.iterate_hints(fault, address, step, state), fault.hint)
        return fault._replace(reason=reason, hint=hint)

    def iterate_hints(self, fault: StopReason, address: int, step: Step, state: State) -> Iterator[str]:
        """Yield the possible causes of `fault` at the unsigned `address` in `step`, the likeliest first."""
        if fault.cause in FETCH_CAUSES:
            yield from self._iterate_fetch_hints(address, step)
            return
        register = self.find_base_register(address, step, state)
        if fault.cause is FaultCause.STACK_OVERFLOW:
            stack_pointer = self._abi.format_register(self._abi.stack_pointer)
            yield f"is there a recursion that never ends, or a loop that keeps decreasing {stack_pointer}?"
        if FRAME_BUFFER_ADDRESSES.start <= address < LAYOUTS["fpgrars"].devices.stop and not is_mapped(
            state, address
        ):
            yield "FPGRARS has its devices at this address; set the rule `memory` to `fpgrars`"
        if fault.cause is FaultCause.READ_ONLY_STORE and self._program.text.find_block(address):
            yield "the address is in the text segment; put variables after `.data`. Code cannot modify itself"
        is_invalid = fault.cause is not FaultCause.STACK_OVERFLOW and not is_mapped(state, address)
        if register and is_invalid and (statement := self._find_load_from_label(register, step)):
            yield (
                f"`{statement.span.text}` on line {statement.span.line} loads the value at the label; "
                "to load its address, use `la`"
            )
        if address < NULL_PAGE_BYTES and address not in self._program.layout.data:
            yield self._describe_null_pointer(register, state)
        if fault.cause in _MISALIGNED_CAUSES:
            yield self._describe_misalignment(address, step, register)
        if register == self._abi.stack_pointer:
            yield f"does every function restore {self._abi.format_register(register)} before it returns?"
        if fault.cause in _UNMAPPED_CAUSES:
            yield from self._iterate_overrun_hints(address, state)

    def _iterate_overrun_hints(self, address: int, state: State) -> Iterator[str]:
        """Yield a hint if the unmapped `address` is just outside the data and the heap of `state`."""
        data = self._program.layout.data
        if data.start - _MAX_STRIDE_BYTES <= address < data.start:
            yield "the address is before the start of the data; does a loop count down past its array?"
        elif address - _MAX_STRIDE_BYTES in data and is_mapped(state, address - _MAX_STRIDE_BYTES):
            yield (
                "the address is past the end of the heap; does a loop miss the end of its array, "
                "or does a string lack its zero byte?"
            )

    def _describe_target(self, address: int) -> str:
        """Return the clause that says why no instruction can be fetched from `address`."""
        if address in self._program.layout.data:
            return "which is in the data segment"
        if address % INSTRUCTION_BYTES:
            return f"which is not a multiple of {INSTRUCTION_BYTES}"
        return "where there is no instruction"

    def _iterate_fetch_hints(self, address: int, step: Step) -> Iterator[str]:
        """Yield the possible causes of the jump to `address` by `step`."""
        program = self._program
        link_register = self._abi.format_register(self._abi.return_address)
        if address == 0 and self._abi.return_address in step.get_read_variables():
            main = program.image.find_symbol("main")
            if main and program.text.find_index(main.address):
                yield (
                    f"{link_register} is 0. If this code should run only when it is called, put `main` "
                    "first; and end `main` with the exit system call"
                )
            yield f"{link_register} is 0, so there is no caller; end the program with the exit system call"
        if self._abi.return_address in step.get_read_variables():
            yield f"was {link_register} overwritten, or restored from the wrong stack offset?"
        if address in program.layout.data:
            yield "is `.text` missing before the code, or should the target be loaded from this address?"

    def find_base_register(self, address: int, step: Step, state: State) -> Var | None:
        """Return the register from which `step` computed `address`, also as a system call's argument."""
        registers = set(self._abi.iterate_registers())
        for action in step.actions:
            if isinstance(action, Load | Store):
                sources = step.find_sources(action.address)
                return next(
                    (source for source in sources if isinstance(source, Var) and source in registers), None
                )
        arguments = self._abi.arguments
        return next(
            (register for register in arguments if state.values[register.slot] & WORD_MASK == address), None
        )

    def _find_load_from_label(self, register: Var, step: Step) -> SourceStatement | None:
        """Return the last statement before `step` that writes `register`, if it loads it from a label."""
        program = self._program
        index = program.steps.get_instruction_index(step.address)
        for previous_index in reversed(range(max(0, index - _MAX_SEARCHED_INSTRUCTIONS), index)):
            previous = program.get_step(program.text.get_step_address(previous_index))
            if register in dict(previous.writes):
                statement = program.image.find_statement(program.text.get_pc(previous_index))
                is_load = any(isinstance(action, Load) for action in previous.actions)
                return statement if is_load and statement and "(" not in statement.span.text else None
        return None

    def _describe_null_pointer(self, register: Var | None, state: State) -> str:
        """Return the hint for an access near address 0 through `register`."""
        if register is None:
            return "the address is a small constant; is the base register or the label missing?"
        name = self._abi.format_register(register)
        value = state.values[register.slot]
        if value == 0:
            return f"{name} is 0, a null pointer; was it loaded with an address, as by `la`?"
        return f"{name} is {value}, which is a number and not an address"

    def get_alignment(self, step: Step) -> int:
        """Return the number that the address of the memory access of `step` must be a multiple of."""
        accesses = (action for action in step.actions if isinstance(action, Load | Store))
        return next((access.alignment for access in accesses), 1)

    def _describe_misalignment(self, address: int, step: Step, register: Var | None) -> str:
        """Return the hint for the misaligned access of `step` at `address`, through `register`."""
        alignment = self.get_alignment(step)
        symbol = self._program.symbols.find_nearest(address)
        if symbol and symbol.address % alignment:
            return f"put `.align {alignment.bit_length() - 1}` before `{symbol.name}`"
        if register == self._abi.stack_pointer:
            return f"keep {self._abi.format_register(register)} and its offsets multiples of {alignment}"
        return f"addresses count bytes, so multiply an array index by {alignment}"
