"""Executes one run of a case, in which a sanitizer report is recorded and does not end the run."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.api.execution import Execution
from tickwork.api.instrumented_program import InstrumentedProgram, parse_models
from tickwork.api.program import Program, drive_execution
from tickwork.api.result import Result
from tickwork.grading.case_files import CaseDirectory
from tickwork.grading.console_numbers import NUMBER_END, mark_printed_numbers
from tickwork.grading.contents import Comparison, InitialContents, Location
from tickwork.grading.numbers import SegmentRecorder
from tickwork.grading.run_options import create_run_options
from tickwork.grading.spec import Case
from tickwork.instruments.instrumentation import get_next_temp_number
from tickwork.instruments.sanitizer import Origin, Sanitizer
from tickwork.ir import nodes
from tickwork.ir.nodes import Apply, Const, Expression, Status, Step, StopReason, Temp, Var
from tickwork.ir.operations import BOOL, WORD, to_word
from tickwork.isa.values import Value
from tickwork.models.settings import ModelSettings
from tickwork.runtime.interpreter import interpret_step
from tickwork.runtime.stops import INFINITE_LOOP, create_step_limit_stop
from tickwork.runtime.streams import Output

# Takes the step count of a run, and returns whether to interrupt it.
type ProgressWatcher = Callable[[int], bool] | None

# A run that has reached its step limit gets this many more steps, to find out whether it was about to halt.
EXTRA_STEPS = 100_000
_ERRONEOUS_HALT = StopReason(Status.HALTED, "erroneous halt")
# The sanitizer's checks are removed from an instruction that has caused this many reports.
_MAX_REPORTS_PER_INSTRUCTION = 8
# When more than this many instructions have lost their checks, all checks are removed.
_MAX_UNCHECKED_INSTRUCTIONS = 32
# An address with undefined bits is compared with at most this many addresses of likely data.
_MAX_ADDRESS_TARGETS = 16
# This many steps at the start of the program are searched for loads from constant addresses.
_MAX_SCANNED_STEPS = 500


class Instruments(NamedTuple):
    """The instruments with which a case runs. Cases with equal instruments share their compiled code."""

    sanitize: bool
    check_calls: bool
    models: ModelSettings | None
    # Whether printed numbers are marked, as `console_numbers` describes.
    marks_numbers: bool
    profile: bool = False

    @classmethod
    def from_case(cls, case: Case, program: Program) -> Instruments:
        """Return the instruments that `case` needs for `program`."""
        marks_numbers = case.compare == "numbers" and program.assembly.address_space is not None
        sanitize = case.is_sanitized(program.capabilities)
        return cls(sanitize, case.check_calls, parse_models(case.models), marks_numbers)


class CaseProgram(InstrumentedProgram):
    """A program whose uninitialized words can all be given one value, if it is built with the sanitizer."""

    def __init__(self, program: Program, instruments: Instruments) -> None:
        super().__init__(
            program.assembly,
            program.tuning,
            instruments.sanitize,
            instruments.profile,
            instruments.models,
            instruments.check_calls,
        )
        self.program = program
        self.marks_numbers = instruments.marks_numbers
        if instruments.marks_numbers:
            self.passes.append(mark_printed_numbers)
        # Byte-addressed memory and its machine's registers start as 0, so there is nothing to vary.
        self.varies_contents = self.sanitizer is not None and self.assembly.address_space is None
        if self.varies_contents:
            self.has_fill_value = self.variables.add_variable("has_fill_value", BOOL)
            self.fill_value = self.variables.add_variable("fill_value", WORD)
            self.passes.append(self._fill_uninitialized_words)

    def _fill_uninitialized_words(self, step: Step) -> Step:
        """Make each load of `step` return the fill value for a word that was never written."""
        if not step.uses_memory():
            return step
        actions: list[nodes.Action] = []
        for action in step.actions:
            if isinstance(action, nodes.Load) and action.shadow:
                word = Temp(get_next_temp_number(step) + len(actions), WORD)
                if_unwritten = Value(self.has_fill_value).select(Value(self.fill_value), Value(word))
                filled = (Value(action.shadow) == 0).select(if_unwritten, Value(word))
                actions += action._replace(result=word), nodes.Let(action.result, filled.expression)
            else:
                actions.append(action)
        return step._replace(actions=tuple(actions))


@dataclass(frozen=True)
class _CheckRemover:
    """An IR pass that removes all warnings of the sanitizer, and its checks at `addresses`.

    If `addresses` is None, every check is removed. Both are guards that pause the run, and only a check has a
    `reported_value`.
    """

    addresses: frozenset[int] | None

    def __call__(self, step: Step) -> Step:
        keeps_checks = self.addresses is not None and step.address not in self.addresses

        def is_kept(action: nodes.Action) -> bool:
            if isinstance(action, nodes.Guard) and action.stop_reason.status is Status.PAUSED:
                return keeps_checks and action.reported_value is not None
            return True

        return step._replace(
            actions=tuple(filter(is_kept, step.actions)), allows_undefined_reads=not keeps_checks
        )


class CaseExecution(Execution):
    """A run that continues after a sanitizer report, and records the comparison of the undefined value.

    If the program's contents do not vary, a report is a fault, as in any other run.
    """

    def __init__(
        self,
        program: CaseProgram,
        case: Case,
        engine: str,
        contents: InitialContents,
        recorder: SegmentRecorder | None = None,
    ) -> None:
        """Prepare a run of `case` from `contents`. A `recorder` supplies the input and gets the output."""
        self._case = case
        self._program = program
        self._contents = contents
        self._output_chunks: list[str] = []
        settings: Any = create_run_options(case, program.program) | {"engine": engine, "seed": contents.seed}
        settings["words"] = {key: value for key, value in contents.overrides if not isinstance(key, Var)}
        self._directory = CaseDirectory(case.files) if case.uses_files else None
        settings["allow_dir"] = self._directory.path if self._directory else None
        input_text = settings.pop("input")
        output = Output(partial(_write_output, self._output_chunks, recorder), case.output_limit)
        log = Output(lambda text: None, case.output_limit)
        super().__init__(program, [], settings, recorder.input if recorder else input_text, output, log)

        # The result that the run would have had if the sanitizer's first report had ended it.
        self.first_report: Result | None = None
        self.comparisons: list[Comparison] = []
        # The total step count of a run that exceeds its step limit, but halts within `EXTRA_STEPS` more.
        self.required_steps: int | None = None
        self._result_at_step_limit: Result | None = None
        self._report_counts: Counter[int] = Counter()
        self._check_remover = _CheckRemover(frozenset())
        if program.sanitizer and program.varies_contents:
            self._load_contents(program, program.sanitizer)
            self._apply_check_remover(self._check_remover)
        self._initial_values = list(self.state.values)
        if self.call:
            self.call.record_entry()
        # Whether the run has been proved infinite, or has reached its step limit.
        self.is_endless = False

    @property
    def has_reached_step_limit(self) -> bool:
        return self._result_at_step_limit is not None

    def run_to_end(self, watch: ProgressWatcher) -> Result:
        """Run until the program stops, or `watch` returns true for the number of steps so far."""
        try:
            stop = drive_execution(self, None, watch)
            self.is_endless |= stop.hangs or stop.reason == INFINITE_LOOP.reason
            has_left_program = stop.status is Status.FAULT and not 0 <= self.state.address < len(
                self.assembly
            )
            if has_left_program and self._case.erroneous_halt:
                stop = _ERRONEOUS_HALT
            if self._result_at_step_limit is None:
                return self._add_files(self._create_result(stop))
            if stop.status is Status.HALTED:
                self.required_steps = self.state.steps
            return self._result_at_step_limit
        finally:
            self.host_state.close()
            if self._directory:
                self._directory.close()

    def _add_files(self, result: Result) -> Result:
        """Return `result` with the field `files`, which has the contents of the run's directory."""
        if self._directory is None or result.status is not Status.HALTED:
            return result
        return result._replace(state={**result.state, "files": self._directory.read_files()})

    def advance_slice(self) -> StopReason | None:
        """Run one slice. At a sanitizer report, record it, and execute the step without checks.

        At the step limit, record the result, and allow `EXTRA_STEPS` more.
        """
        stop = self._run_slice_past_report()
        if self._directory and self._directory.count_bytes() > self._case.max_memory * limits.MIB:
            return StopReason(Status.LIMIT, f"the program's files take more than {self._case.max_memory} MiB")
        if stop and not self.has_reached_step_limit and stop == create_step_limit_stop(self.state.steps):
            self.is_endless = True
            if not self._case.halts:
                return stop
            self._result_at_step_limit = self._create_result(stop)
            self.state.max_steps = self._case.max_steps + EXTRA_STEPS
            return None
        return stop

    def _run_slice_past_report(self) -> StopReason | None:
        if not self._program.varies_contents:
            return super().advance_slice()
        stop = self.run_slice()
        if stop is None or stop.status is not Status.PAUSED:
            return stop
        if self.has_reached_step_limit:
            # Reports after the step limit do not count, so the extra steps continue without checks.
            self._check_remover = _CheckRemover(None)
        else:
            self._record_report(stop)
        self._apply_check_remover(_CheckRemover(None))
        stop = self.executor.run_single_step()
        self._apply_check_remover(self._check_remover)
        return stop

    def _create_result(self, stop: StopReason) -> Result:
        output = "".join(self._output_chunks)
        return self.create_result(
            stop, output.replace(NUMBER_END, "") if self._program.marks_numbers else output, ""
        )

    def _apply_check_remover(self, remover: _CheckRemover) -> None:
        """Switch the run to the variant of the code that `remover` produces."""
        self.executor.switch_code(self.instrumented_program.get_code_variant(extra_passes=[remover]))

    def _load_contents(self, program: CaseProgram, sanitizer: Sanitizer) -> None:
        """Write the initial contents to the uninitialized registers, which remain undefined."""
        values = self.state.values
        fill_value = self._contents.fill_value
        if fill_value is not None:
            values[program.has_fill_value.slot] = True
            values[program.fill_value.slot] = fill_value
            for register in self.assembly.loader.uninitialized_registers:
                if sanitizer.get_mask(values, register):
                    values[register.slot] = fill_value
        for location, value in self._contents.overrides:
            if isinstance(location, Var):
                values[location.slot] = value

    def _record_report(self, pause: StopReason) -> None:
        """Record the report `pause` and its comparisons. Stop checking a step that is reported too often."""
        sanitizer = self.instrumented_program.sanitizer
        assert sanitizer
        origin = sanitizer.get_origin(pause)
        fault = sanitizer.create_fault(pause)
        assert origin and fault
        self.first_report = self.first_report or self._create_result(fault)

        address = self.state.address
        step = self.assembly.get_step(address)
        if location_and_value := self._get_initial_value(origin):
            mask = 0
            for register in step.get_read_variables():
                mask |= sanitizer.get_mask(self.state.values, register)
            for left, right in self._find_compared_values(step):
                self.comparisons.append(Comparison(left, right, mask, *location_and_value, address))

        self._report_counts[address] += 1
        unchecked = self._check_remover.addresses
        if unchecked is not None and self._report_counts[address] >= _MAX_REPORTS_PER_INSTRUCTION:
            is_full = len(unchecked) >= _MAX_UNCHECKED_INSTRUCTIONS
            self._check_remover = _CheckRemover(None if is_full else unchecked | {address})

    def _get_initial_value(self, origin: Origin) -> tuple[Location, int] | None:
        """Return the location that `origin` names, and the value that it had at the start of the run.

        Return None for a memory word if the contents have no fill value.
        """
        if origin.register:
            return origin.register, self._initial_values[origin.register.slot]
        fill_value = self._contents.fill_value
        return None if fill_value is None else (origin.word_address, fill_value)

    def _find_compared_values(self, step: Step) -> Iterator[tuple[int, int]]:
        """Yield the pairs of values for which `step` may behave differently if they were equal."""
        if step.actions and isinstance(access := step.actions[0], nodes.Load | nodes.Store):
            # An undefined address matters if it can be the address of other data.
            address = self._evaluate_expression(access.address)
            yield from ((address, target) for target in self._list_data_addresses())
        elif isinstance(step.terminator, nodes.Branch) and not step.actions:
            condition = step.terminator.condition
            if isinstance(condition, Apply) and condition.operation.is_comparison:
                left, right = map(self._evaluate_expression, condition.operands)
                yield left, right

    def _list_data_addresses(self) -> list[int]:
        """Return some addresses that the case or the program is likely to keep data at."""
        sanitizer = self.instrumented_program.sanitizer
        values = self.state.values
        assert sanitizer
        addresses = [
            *self._case.group_words(self._case.expected.get("words", {})),
            *self._case.group_words(self._case.memory),
        ]
        for register in self.assembly.variables:
            if register.type is WORD and not sanitizer.get_mask(values, register):
                addresses.append(values[register.slot])
        for address in range(min(len(self.assembly), _MAX_SCANNED_STEPS)):
            for action in self.assembly.get_step(address).actions:
                if isinstance(action, nodes.Load) and isinstance(action.address, Const):
                    addresses.append(action.address.value)
        return list(dict.fromkeys(map(to_word, addresses)))[:_MAX_ADDRESS_TARGETS]

    def _evaluate_expression(self, expression: Expression) -> int:
        """Return the present value of `expression`, by interpreting a guard that fails and reports it."""
        guard = nodes.Guard(Const(0, BOOL), reported_value=expression)
        stop = interpret_step(
            Step(self.state.address, (guard,), (), nodes.Goto(self.state.address)), self.state
        )
        assert stop
        return int(stop.reported_value)


def _write_output(chunks: list[str], recorder: SegmentRecorder | None, text: str) -> None:
    """Append `text` to `chunks` and `recorder`. A method would keep the run's memory in a reference cycle."""
    chunks.append(text)
    if recorder:
        recorder.append_output(text)
