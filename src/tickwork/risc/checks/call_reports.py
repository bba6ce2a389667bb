"""Turns the pauses and the shadow stack of the call checker into messages and backtraces."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from tickwork.ir.nodes import Status, StopReason, Var
from tickwork.isa.frames import merge_callers
from tickwork.risc.checks.calls import CHANGED_REGISTER, WRONG_RETURN, CallChecker, Clobber
from tickwork.risc.checks.code import Finding, describe_lost_return_address, describe_offset
from tickwork.risc.checks.shadow_stack import NO_CALL, Frame
from tickwork.runtime.state import State
from tickwork.syntax.diagnostics import Caller, quote

# This many frames are searched for a call that a return skips.
_MAX_SEARCHED_FRAMES = 1000


class CallReporter:
    """Explains what `checker` has found in the run with `state`, which is before the step in question."""

    def __init__(self, checker: CallChecker, state: State) -> None:
        self._checker = checker
        self._state = state
        self._code = checker.code
        self._abi = checker.code.abi

    @property
    def _values(self) -> Sequence[Any]:
        return self._state.values

    def create_fault(self, pause: StopReason) -> StopReason | None:
        """Return the fault for `pause`, or None if that is not about the calling convention."""
        if pause.reason == WRONG_RETURN:
            return self._describe_wrong_return(pause.reported_value)
        if pause.reason == CHANGED_REGISTER:
            register = self._abi.find_register(pause.hint or "")
            assert register
            return self._describe_changed_register(register, pause.reported_value)
        clobber = self._checker.decode_clobber(pause)
        return clobber and self._describe_clobber(clobber, pause)

    def create_backtrace(self) -> list[Caller]:
        """Return the active calls, innermost first. A truncated backtrace still ends with the outermost."""
        stack = self._checker.stack
        depth = self._values[stack.depth.slot]
        frames = stack.iterate_known_frames(self._values)
        call_indices = (frame.call_index for frame in frames if frame.call_index != NO_CALL)
        backtrace = merge_callers(call_indices, self._code.get_span, depth)
        if not backtrace or backtrace[-1].span or stack.count_known_frames(self._values) == 0:
            return backtrace
        omitted_count = backtrace.pop().times
        shown_spans = {caller.span for caller in backtrace}
        outermost: list[Caller] = []
        for frame in islice(reversed(stack.list_outermost_calls(self._values)), omitted_count):
            span = self._code.get_span(frame.call_index)
            if span in shown_spans:
                break
            shown_spans.add(span)
            outermost.insert(0, Caller(span, 1))
        if omitted_count > len(outermost):
            backtrace.append(Caller(None, omitted_count - len(outermost)))
        return backtrace + outermost

    def find_return_mistake(self, target: int | None) -> Finding | None:
        """Return the likely mistake that makes the next step return to the wrong step address `target`.

        `target` is None if there is no instruction at the address.
        """
        code = self._code
        frame = self._find_top_frame()
        writer_index = self._checker.find_writer(self._values, self._abi.return_address)
        if frame is None or writer_index is None or self.skips_call(target):
            return None
        if not code.is_call(writer_index):
            return None
        return_index = code.get_transfer_index(code.program.get_step(self._state.address))
        if frame.call_index != NO_CALL:
            return describe_lost_return_address(code, writer_index, return_index)
        link = self._abi.format_register(self._abi.return_address)
        return Finding(
            return_index,
            f"no call is active at this return, and {link} still leads to the instruction after "
            f"{code.describe_instruction(writer_index)}",
            f"end the main program with the exit system call, or save and restore {link} around its calls; "
            "and enter a function only by a call",
        )

    def find_stack_imbalance(self, stack_pointer: int) -> Finding | None:
        """Return the finding if the next step returns from a call with the changed `stack_pointer`."""
        frame = self._find_top_frame()
        if frame is None or frame.call_index == NO_CALL or stack_pointer == frame.stack_pointer:
            return None
        name = self._abi.format_register(self._abi.stack_pointer)
        change = describe_offset(stack_pointer - frame.stack_pointer)
        return Finding(
            self._code.get_transfer_index(self._code.program.get_step(self._state.address)),
            f"the function returns with {name} {change} than at its call, "
            f"{self._code.describe_instruction(frame.call_index)}",
            f"{self._describe_writer(self._abi.stack_pointer)}; on every path, a function must add back to "
            f"{name} exactly what it has subtracted",
        )

    def _find_top_frame(self) -> Frame | None:
        return next(self._checker.stack.iterate_known_frames(self._values), None)

    def skips_call(self, target: int | None) -> bool:
        """Return whether the step address `target` is the return address of an outer call."""
        frames = islice(self._checker.stack.iterate_known_frames(self._values), 1, _MAX_SEARCHED_FRAMES)
        return any(frame.return_address == target for frame in frames)

    def _describe_writer(self, register: Var) -> str:
        """Return the clause that names the last instruction to write `register`, up to the next step."""
        program = self._code.program
        name = self._abi.format_register(register)
        index = self._checker.find_writer(self._values, register)
        if register in dict(program.get_step(self._state.address).writes):
            index = program.steps.get_instruction_index(self._state.address)
        if index is None:
            return f"no instruction of the program has written {name}"
        return f"{self._code.describe_instruction(index)} wrote {name} last"

    def _describe_wrong_return(self, target: int) -> StopReason:
        """Return the fault of a return to the step address `target`."""
        code = self._code
        frame = self._find_top_frame()
        assert frame
        link = self._abi.format_register(self._abi.return_address)
        destination = "the end of the text"
        if origin := code.program.steps.find_origin(target):
            destination = code.describe_location(origin.instruction_index)
        writer = self._describe_writer(self._abi.return_address)
        if frame.call_index == NO_CALL:
            reason = f"this returns to {destination}, but no call is active"
        else:
            call = code.describe_instruction(frame.call_index)
            reason = f"the function returns to {destination}, and not to its call, {call}"
        advice = f"{link} must hold the same address as at the start of the function"
        if self.skips_call(target):
            advice = "the call never returns; to go to a label without returning, use `j`"
        elif mistake := self.find_return_mistake(target):
            advice = mistake.hint
        elif imbalance := self.find_stack_imbalance(self._values[self._abi.stack_pointer.slot]):
            advice = imbalance.message
        return StopReason(Status.FAULT, reason, f"{writer}; {advice}")

    def _describe_changed_register(self, register: Var, value: int) -> StopReason:
        """Return the fault of a return at which the callee-saved `register` has the new `value`."""
        if register == self._abi.stack_pointer and (imbalance := self.find_stack_imbalance(value)):
            return StopReason(Status.FAULT, imbalance.message, imbalance.hint)
        frame = self._find_top_frame()
        assert frame
        name = self._abi.format_register(register)
        call = self._code.describe_instruction(frame.call_index)
        return StopReason(
            Status.FAULT,
            f"the function returns with {name} changed, but must preserve it for its call, {call}",
            f"{self._describe_writer(register)}; save {name} on the stack at the start of the function and "
            "restore it before the return, or use a temporary register",
        )

    def _describe_clobber(self, clobber: Clobber, pause: StopReason) -> StopReason:
        """Return the fault for the sanitizer's `pause` at a value that has the origin `clobber`."""
        name = self._abi.format_register(clobber.register)
        call = self._code.describe_instruction(clobber.call_index)
        reason = f"the call {call} need not preserve {name}, but its value {pause.reason}"
        if pause.hint and pause.hint != name:
            reason += f", by way of {quote(pause.hint)}"
        result = self._abi.format_register(self._abi.results[0])
        hint = (
            f"keep a value across a call in a saved register or on the stack, and return a result in {result}"
        )
        if clobber.writer_index is not None:
            hint = f"{self._code.describe_instruction(clobber.writer_index)} wrote {name}; {hint}"
        return StopReason(Status.FAULT, reason, hint)
