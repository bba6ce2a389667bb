"""Traces the address or the service number of a fault back to the line that has the mistake."""

from typing import NamedTuple

from tickwork.ir.nodes import FaultCause, StopReason, Var
from tickwork.ir.operations import WORD_MASK
from tickwork.risc.checks.call_reports import CallReporter
from tickwork.risc.checks.calls import CHANGED_REGISTER, CallChecker
from tickwork.risc.checks.code import Finding
from tickwork.risc.faults import ACCESS_CAUSES, FETCH_CAUSES, NULL_PAGE_BYTES, is_mapped
from tickwork.runtime.state import State
from tickwork.syntax.diagnostics import Diagnostic, quote

# An address is traced back through at most this many instructions that copy it or add to it.
_MAX_TRACED_INSTRUCTIONS = 4


class Cause(NamedTuple):
    """Why a run has stopped: a `warning` at another line, or else a better `hint`, or neither."""

    warning: Diagnostic | None = None
    hint: str | None = None


class CauseFinder:
    """Finds why the run with `state` stops, from what `checker` records in it."""

    def __init__(self, checker: CallChecker, state: State) -> None:
        self._checker = checker
        self._state = state
        self._reporter = CallReporter(checker, state)
        self._code = checker.code
        self._abi = checker.code.abi
        # The first return with a changed stack pointer. Some programs do that on purpose.
        self._imbalance: Finding | None = None
        # The mistake behind the first return to a wrong address.
        self.return_mistake: Finding | None = None

    def record_pause(self, pause: StopReason) -> None:
        """Remember the breach of the calling convention at which the checker has made `pause`."""
        if pause.reason == CHANGED_REGISTER:
            self._imbalance = self._imbalance or self._reporter.find_stack_imbalance(pause.reported_value)
        else:
            self.return_mistake = self.return_mistake or self._explain_return(pause.reported_value)

    def find_cause(self, stop: StopReason) -> Cause:
        """Return the cause of `stop`. The run must be before the step that stops."""
        if self.return_mistake:
            return self._create_cause(self.return_mistake)
        if stop.cause is FaultCause.SYSTEM_CALL:
            return self._explain_service_number()
        if stop.cause in FETCH_CAUSES and isinstance(stop.reported_value, int):
            return self._explain_jump(stop.reported_value & WORD_MASK)
        if stop.cause in ACCESS_CAUSES and isinstance(stop.reported_value, int):
            return self._explain_access(stop.reported_value & WORD_MASK)
        return Cause()

    def _create_cause(self, finding: Finding | None) -> Cause:
        return Cause(self._code.create_warning(finding) if finding else None)

    def _find_writer(self, register: Var) -> int | None:
        return self._checker.find_writer(self._state.values, register)

    def _describe_current_instruction(self) -> str:
        return self._code.describe_instruction(self._get_current_index())

    def _get_current_index(self) -> int:
        return self._code.program.steps.get_instruction_index(self._state.address)

    def _explain_return(self, target: int | None) -> Finding | None:
        """Return the mistake that makes the next step return to the wrong step address `target`."""
        if mistake := self._reporter.find_return_mistake(target):
            return mistake
        writer_index = self._find_writer(self._abi.return_address)
        if writer_index is None or not self._code.is_load(writer_index) or self._reporter.skips_call(target):
            return None
        # A delay slot may still release the frame.
        if self._imbalance or self._code.program.steps.has_delay_slots:
            return self._imbalance
        return self._reporter.find_stack_imbalance(self._state.values[self._abi.stack_pointer.slot])

    def _explain_jump(self, address: int) -> Cause:
        """Return the cause of the next step's jump to `address`, where there is no instruction."""
        step = self._code.program.get_step(self._state.address)
        link_register = self._abi.return_address
        if link_register not in step.get_read_variables():
            findings = (self._trace_label_load(register) for register in step.get_read_variables())
            return self._create_cause(next(filter(None, findings), None))
        writer_index = self._find_writer(link_register)
        if (finding := self._explain_return(None)) or writer_index is None:
            return self._create_cause(finding)
        link = self._abi.format_register(link_register)
        hint = f"was {link} overwritten by mistake? It must keep its value from the start of the function"
        if self._code.is_load(writer_index):
            hint = f"load {link} from the address at which it was saved, and store nothing else there"
        message = f"this sets {link} to {address:#x}, which is not a return address"
        return self._create_cause(Finding(writer_index, message, hint))

    def _explain_access(self, address: int) -> Cause:
        """Return the cause of the next step's fault at `address`."""
        program = self._code.program
        step = program.get_step(self._state.address)
        register = self._checker.assembly.fault_explainer.find_base_register(address, step, self._state)
        if self._imbalance and register == self._abi.stack_pointer:
            return self._create_cause(self._imbalance)
        if is_mapped(self._state, address):
            return self._explain_misalignment(address)
        if register is None:
            return Cause()
        if finding := self._trace_label_load(register):
            return self._create_cause(finding)
        if address >= NULL_PAGE_BYTES or self._is_set_by_current_statement(register):
            return Cause()
        name = self._abi.format_register(register)
        value = self._state.values[register.slot]
        problem = "a null pointer" if value == 0 else "which is a number and not an address"
        writer_index = self._find_writer(register)
        if writer_index is None:
            return Cause(
                hint=f"{name} is {value}, {problem}: nothing has written it; load an address with `la`"
            )
        writer = self._code.describe_instruction(writer_index)
        advice = "load an address with `la`"
        if self._code.is_load(writer_index):
            advice = "was a pointer stored there? If it may be 0, test it before this line"
        return Cause(hint=f"{name} is {value}, {problem}: {writer} wrote it; {advice}")

    def _explain_misalignment(self, address: int) -> Cause:
        """Return the cause of the fault at `address`, if the label of that address is misaligned."""
        explainer = self._checker.assembly.fault_explainer
        alignment = explainer.get_alignment(self._code.program.get_step(self._state.address))
        symbol = self._code.program.symbols.find_nearest(address)
        if not (symbol and symbol.span and symbol.address % alignment and address % alignment):
            return Cause()
        message = (
            f"{quote(symbol.name)} starts at {symbol.address:#010x}, but "
            f"{self._describe_current_instruction()} needs a multiple of {alignment}"
        )
        hint = f"put `.align {alignment.bit_length() - 1}` before {quote(symbol.name)}"
        return Cause(Diagnostic("warning", message, symbol.span, hint))

    def _is_set_by_current_statement(self, register: Var) -> bool:
        """Return whether the pseudo-instruction that is about to fault has written `register` itself."""
        index = self._get_current_index()
        if self._find_writer(register) != index - 1:
            return False
        statement = self._code.find_statement(index)
        return statement is not None and statement == self._code.find_statement(index - 1)

    def _trace_label_load(self, register: Var) -> Finding | None:
        """Return the load from a label that has put an invalid address in `register`, if there is one."""
        code = self._code
        if self._is_set_by_current_statement(register):
            return None
        registers = [register]
        for _ in range(_MAX_TRACED_INSTRUCTIONS):
            # An operand that is a valid address makes the others offsets, which may well be loaded.
            if any(
                is_mapped(self._state, self._state.values[source.slot] & WORD_MASK) for source in registers
            ):
                return None
            sources: list[Var] = []
            for source in registers:
                index = self._find_writer(source)
                if index is None:
                    continue
                if not code.is_load(index):
                    sources += sorted(code.get_step(index).get_read_variables())
                elif finding := self._describe_label_load(index):
                    return finding
            if not set(registers).isdisjoint(sources):
                return None
            registers = sources
        return None

    def _describe_label_load(self, index: int) -> Finding | None:
        """Return the finding for the load `index`, if its operand is a label."""
        statement = self._code.find_statement(index)
        symbol = statement and self._code.find_label_operand(statement)
        if statement is None or symbol is None:
            return None
        return Finding(
            index,
            f"`{statement.mnemonic}` loads the value that is stored at {quote(symbol.name)}, but "
            f"{self._describe_current_instruction()} uses it as an address",
            f"to get the address of {quote(symbol.name)}, use `la` instead of `{statement.mnemonic}`",
        )

    def _explain_service_number(self) -> Cause:
        """Return the cause of the next step's fault, if its system call number is unknown."""
        convention = self._checker.assembly.system_calls.convention
        register = convention.registers.number.expression
        assert isinstance(register, Var)
        number = self._state.values[register.slot]
        step = self._code.program.get_step(self._state.address)
        if number in convention.services or step.select_variant is None:
            return Cause()
        name = self._abi.format_register(register)
        examples = ", ".join(
            f"{service_number} is {service.name}"
            for service_number, service in convention.services.items()
            if service.name in ("print_int", "print_string", "read_int", "exit")
        )
        advice = f"load the number of a service into {name} just before the call"
        advice += f": {examples}" if examples else ""
        writer_index = self._find_writer(register)
        if writer_index is None:
            return Cause(hint=f"nothing has written {name}; {advice}")
        is_result = self._code.get_step(writer_index).select_variant is not None
        action = "left its result in" if is_result else "wrote"
        return Cause(hint=f"{self._code.describe_instruction(writer_index)} {action} {name}; {advice}")
