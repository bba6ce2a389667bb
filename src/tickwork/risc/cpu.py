"""The step builder for instructions that address code by bytes.

It translates each target to a step address. With delay slots, a taken branch leads to a copy of the next
instruction, and that copy performs the transfer.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from tickwork.ir.nodes import Const, FaultCause, Var
from tickwork.ir.operations import BOOL, WORD, WORD_MASK
from tickwork.isa.cpu import Cpu
from tickwork.isa.values import Value, to_expression
from tickwork.risc.steps import StepMap, StepOrigin
from tickwork.risc.text import INSTRUCTION_BYTES, TextBlock

_NEVER = Value(Const(0, BOOL))
_INVALID_TARGET = "there is no instruction at the target address"


class TransferKind(Enum):
    """The hint that a transfer of control has."""

    JUMP = auto()
    CALL = auto()
    RETURN = auto()


class Transfer(NamedTuple):
    """A transfer of control. Both `target` and `return_address` are step addresses."""

    kind: TransferKind
    target: Value | int
    return_address: int


class RiscCpu(Cpu):
    """Records one instruction. `pc` is its byte address, and so is every parameter named `target_pc`."""

    def __init__(self, steps: StepMap, origin: StepOrigin, delayed_target: Var) -> None:
        """Start the step for `origin` in `steps`. `delayed_target` holds a target during a delay slot."""
        super().__init__(steps.get_address(origin))
        self.text = steps.text
        self.pc = self.text.get_pc(origin.instruction_index)
        self.is_in_delay_slot = origin.is_in_delay_slot
        self.is_system_call = False
        # The transfer that takes place after the delay slot of this instruction.
        self.delayed_transfer: Transfer | None = None
        self._origin = origin
        self._steps = steps
        self._delayed_target = Value(delayed_target)

    @property
    def return_pc(self) -> int:
        """The byte address to which a call from this instruction returns."""
        return self.pc + INSTRUCTION_BYTES * (2 if self._steps.has_delay_slots else 1)

    def branch_to(self, condition: Value, target_pc: int) -> None:
        """Go to `target_pc` if `condition` holds."""
        self._record_transfer(TransferKind.JUMP, target_pc, condition)

    def jump_to(self, target_pc: Value | int, has_delay_slot: bool = True) -> None:
        """Go to `target_pc`. Without `has_delay_slot`, as for `eret`, the transfer is never delayed."""
        self._record_transfer(TransferKind.JUMP, target_pc, None, has_delay_slot)

    def call_function(self, target_pc: Value | int, condition: Value | None = None) -> None:
        """Call `target_pc`, if the optional `condition` holds. The caller writes the link register."""
        self._record_transfer(TransferKind.CALL, target_pc, condition)

    def return_from_function(self, target_pc: Value) -> None:
        """Go to `target_pc`, which is expected to be the return address of the most recent call."""
        self._record_transfer(TransferKind.RETURN, target_pc, None)

    def system_call(self) -> None:
        """Make this instruction a system call. It must have no other effect."""
        self.is_system_call = True

    def raise_exception(self, cause: FaultCause, reason: str, hint: str | None = None) -> None:
        """Always raise the exception `cause`. Without a handler, it is a fault with `reason` and `hint`."""
        self.require(_NEVER, reason, hint, cause=cause)

    def perform_transfer(self, transfer: Transfer, condition: Value | None = None) -> None:
        """Make `transfer` at the end of this step, if the optional `condition` holds."""
        if transfer.kind is TransferKind.CALL:
            self.call(transfer.target, transfer.return_address, condition)
        elif transfer.kind is TransferKind.RETURN:
            self.return_to(transfer.target)
        elif condition is None:
            self.jump(transfer.target)
        else:
            assert isinstance(transfer.target, int)
            self.branch(condition, transfer.target)

    def _record_transfer(
        self, kind: TransferKind, target_pc: Value | int, condition: Value | None, has_delay_slot: bool = True
    ) -> None:
        """Record a transfer of `kind` to `target_pc` under `condition`, either now or after a delay slot."""
        is_entry = self._origin.is_exception_entry
        if self.is_in_delay_slot and has_delay_slot and not is_entry:
            # A branch in a delay slot is undefined. The earlier branch's target is kept.
            return
        target = self._translate_target(target_pc, condition)
        if target is None:
            return
        next_address = self._address + 1
        if is_entry or not (has_delay_slot and self._steps.has_delay_slots):
            self.perform_transfer(Transfer(kind, target, next_address), condition)
            return
        slot_index = self.text.find_index(self.pc + INSTRUCTION_BYTES)
        if slot_index is None:
            # The delay slot is past the end of the text, which ends the program.
            return
        if isinstance(target, Value):
            self[self._delayed_target] = target
            target = self._delayed_target
        self.delayed_transfer = Transfer(kind, target, next_address + 1)
        slot_address = self._steps.get_address(StepOrigin(slot_index, is_in_delay_slot=True))
        self.perform_transfer(Transfer(TransferKind.JUMP, slot_address, next_address), condition)

    def _translate_target(self, target_pc: Value | int, condition: Value | None) -> Value | int | None:
        """Return the step address for `target_pc`, after a guard that faults if there is none.

        The guard applies under `condition`. The result is None for a constant that is never valid.
        """
        target = Value(to_expression(target_pc, WORD))
        if isinstance(target.expression, Const):
            address = self.text.find_step_address(target.expression.value & WORD_MASK)
            if address is None:
                is_not_taken = _NEVER if condition is None else ~condition
                self.require(is_not_taken, _INVALID_TARGET, shown=target, cause=FaultCause.UNMAPPED_FETCH)
            return address
        blocks = self.text.blocks
        # The rotation makes a misaligned offset huge, so one comparison also tests the alignment.
        offset = (target - _select_field(blocks, target, attrgetter("first_pc"))).rotate_right(2)
        is_valid = offset.is_less_unsigned(_select_field(blocks, target, attrgetter("step_count")))
        self.require(is_valid, _INVALID_TARGET, shown=target, cause=FaultCause.UNMAPPED_FETCH)
        return offset + _select_field(blocks, target, attrgetter("first_step_address"))


def _select_field(blocks: Sequence[TextBlock], pc: Value, get_field: Callable[[TextBlock], int]) -> Value:
    """Return `get_field` of the one of `blocks` in which `pc` may lie, by a binary search at run time."""
    if len(blocks) == 1:
        return Value(to_expression(get_field(blocks[0]), WORD))
    middle = len(blocks) // 2
    return pc.is_less_unsigned(blocks[middle].first_pc).select(
        _select_field(blocks[:middle], pc, get_field), _select_field(blocks[middle:], pc, get_field)
    )
