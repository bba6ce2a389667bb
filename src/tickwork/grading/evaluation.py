"""Decides whether a program passes a case, whatever its uninitialized registers and memory hold.

The sanitizer is sound: a run without a report has the same result for all initial contents. It is not
complete: an XOR swap with an uninitialized register is reported, although the undefined bits cancel. So after
a report the case is replayed, which here means run again with other initial contents. The report counts only
if a replay has another outcome than the first run.
"""

from typing import NamedTuple

from tickwork.api.execution import HOST_OUT_OF_MEMORY
from tickwork.api.program import Program
from tickwork.api.result import Result
from tickwork.errors import UsageError
from tickwork.grading.comparison import (
    compute_met_share,
    describe_difference,
    describe_stop,
    find_uninitialized_results,
)
from tickwork.grading.contents import ContentsQueue, InitialContents
from tickwork.grading.execution import EXTRA_STEPS, CaseExecution, CaseProgram, Instruments, ProgressWatcher
from tickwork.grading.numbers import SegmentRecorder, has_number_in_text
from tickwork.grading.spec import Case
from tickwork.ir.nodes import Status
from tickwork.support.integers import format_quantity

MAX_REPLAYS = 100
# The replays of one case together take at most this many times its step limit.
_REPLAY_STEP_FACTOR = 20
# A case that fails anyway is replayed only to find out whether uninitialized values are the reason.
_MAX_REPLAYS_AFTER_FAILURE = 6


class Evaluation(NamedTuple):
    """The verdict on one case, with the result of the run that it is based on."""

    result: Result
    # Why the case has failed, with a summary as the first line. It is empty if the case has passed.
    message: str
    # Whether the sanitizer has made a report that is not the reason for `message`.
    has_false_positive: bool = False
    # The fraction of the expectations that a failed case with `partial` has met.
    met_share: float = 0

    @property
    def is_inconclusive(self) -> bool:
        """Whether the run has ended for a reason that says nothing about the program."""
        return self.result.status is Status.INTERRUPTED or self.result.reason == HOST_OUT_OF_MEMORY.reason


class _Trial(NamedTuple):
    """One run of a case, evaluated without regard to the sanitizer's reports."""

    contents: InitialContents
    execution: CaseExecution
    # The result with the sanitizer's definedness information, which `evaluation.result` omits.
    sanitized_result: Result
    evaluation: Evaluation


class Evaluator:
    """Runs the cases of a spec on one program, whose compiled code they share."""

    def __init__(self, program: Program, engine: str = "auto") -> None:
        self._program = program
        self._assembly = program.assembly
        self._engine = engine
        self._case_programs: dict[tuple[str, Instruments], CaseProgram] = {}
        self._programs_by_function = {"": program}

    def evaluate_case(self, case: Case, watch: ProgressWatcher = None) -> Evaluation:
        """Run `case`, until `watch` returns true. Raises `UsageError` if the case cannot start."""
        first = self._run_trial(case, InitialContents(case.seed), watch)
        if self._assembly.address_space:
            return first.evaluation
        sanitizer_failure = self._get_sanitizer_failure(case, first)
        if sanitizer_failure is None or first.evaluation.is_inconclusive:
            return first.evaluation
        differing_trial = self._find_different_trial(case, first, watch)
        if differing_trial is None:
            return first.evaluation._replace(has_false_positive=True)
        if differing_trial.evaluation.is_inconclusive:
            return differing_trial.evaluation
        failed_trial = first if first.evaluation.message else differing_trial
        summary = failed_trial.evaluation.message.partition("\n")[0]
        example = f"for example, {failed_trial.contents.format_condition(self._assembly)}: {summary}"
        return sanitizer_failure._replace(message=f"{sanitizer_failure.message}\n{example}")

    def record_segments(self, case: Case) -> list[str]:
        """Run `case` from its seed, and return its output, split at the reads."""
        recorder = SegmentRecorder(case.input)
        self._start_execution(case, InitialContents(case.seed), recorder).run_to_end(None)
        return recorder.get_segments()

    def find_executed_instructions(self, case: Case) -> tuple[set[int], bool]:
        """Run `case`, and return the indices of the instructions that have run, and whether it has halted."""
        instruments = Instruments(False, False, None, marks_numbers=False, profile=True)
        try:
            program = self._get_case_program(case, instruments)
            execution = CaseExecution(program, case, self._engine, InitialContents(case.seed))
        except UsageError:
            return set(), False
        result = execution.run_to_end(None)
        assert result.profile
        indices = {index for index, count in enumerate(result.profile.counts) if count}
        return indices, result.status is Status.HALTED or (execution.is_endless and not case.halts)

    def get_program(self, case: Case) -> Program:
        """Return the program that starts where `case` does. Raise `UsageError` if it lacks the function."""
        if case.call not in self._programs_by_function:
            assembly = self._assembly.enter_function(case.call)
            self._programs_by_function[case.call] = Program(
                self._program.machine, assembly, [], self._program.tuning
            )
        return self._programs_by_function[case.call]

    def _get_case_program(self, case: Case, instruments: Instruments) -> CaseProgram:
        key = case.call, instruments
        if key not in self._case_programs:
            self._case_programs[key] = CaseProgram(self.get_program(case), instruments)
        return self._case_programs[key]

    def _start_execution(
        self, case: Case, contents: InitialContents, recorder: SegmentRecorder | None = None
    ) -> CaseExecution:
        program = self._get_case_program(case, Instruments.from_case(case, self._program))
        return CaseExecution(program, case, self._engine, contents, recorder)

    def _run_trial(self, case: Case, contents: InitialContents, watch: ProgressWatcher) -> _Trial:
        """Run `case` from `contents`, and compare the resulting values with the expected ones."""
        is_byte_addressed = self._assembly.address_space is not None
        recorder = None
        # Input that is supplied token by token is slow, so where possible it is done only if it can matter.
        splits_input = case.compare == "after-input" or is_byte_addressed
        if case.compare in ("numbers", "after-input") and "output" in case.expected:
            recorder = SegmentRecorder(case.input, splits_input)
        execution = self._start_execution(case, contents, recorder)
        sanitized_result = execution.run_to_end(watch)
        result = sanitized_result
        if not is_byte_addressed:
            result = result._replace(garbage=frozenset(), memory=result.memory.without_shadows())
        if execution.is_endless and not case.halts:
            evaluation = Evaluation(result, "")
        elif result.status is Status.HALTED and not case.halts:
            steps = format_quantity(result.steps, "step")
            evaluation = Evaluation(
                result, f"the program must not halt in this case, but it halts after {steps}"
            )
        elif result.status is not Status.HALTED:
            evaluation = Evaluation(result, describe_stop(result, _explain_step_limit(case, execution)))
        elif recorder and not splits_input:
            evaluation = self._compare_with_prompts(case, contents, result, recorder, watch)
        else:
            evaluation = self._compare_result(case, result, recorder.get_segments() if recorder else None)
        return _Trial(contents, execution, sanitized_result, evaluation)

    def _compare_result(self, case: Case, result: Result, segments: list[str] | None) -> Evaluation:
        """Return the verdict of `case` on the halted `result`, whose output has `segments`."""
        message = describe_difference(case, self._program, result, segments)
        met_share = (
            compute_met_share(case, self._program, result, segments) if message and case.partial else 0
        )
        return Evaluation(result, message, met_share=met_share)

    def _compare_with_prompts(
        self,
        case: Case,
        contents: InitialContents,
        result: Result,
        prompt_recorder: SegmentRecorder,
        watch: ProgressWatcher,
    ) -> Evaluation:
        """Compare the numbers of `result`, and repeat its run from `contents` if prompts may matter.

        `prompt_recorder` has split the output only at the first read.
        """
        evaluation = self._compare_result(case, result, None)
        if evaluation.message:
            recorder = SegmentRecorder(case.input)
            repeated_result = self._start_execution(case, contents, recorder).run_to_end(watch)
            if repeated_result.status is not Status.HALTED:
                return Evaluation(repeated_result, describe_stop(repeated_result))
            return self._compare_result(case, result, recorder.get_segments())
        # The match may rely on a number in the prompt before the first read.
        prompt, *later_segments = prompt_recorder.get_segments()
        if later_segments and has_number_in_text(result.output):
            return self._compare_result(case, result, [prompt, result.output.removeprefix(prompt)])
        return evaluation

    def _get_sanitizer_failure(self, case: Case, trial: _Trial) -> Evaluation | None:
        """Return the failure that the sanitizer suspects in `trial`, if it suspects one."""
        if first_report := trial.execution.first_report:
            return Evaluation(first_report, describe_stop(first_report))
        result = trial.sanitized_result
        if result.status is Status.HALTED and any(find_uninitialized_results(case, self._assembly, result)):
            locations = {key: case.expected[key] for key in ("registers", "words") if key in case.expected}
            message = describe_difference(case._replace(expected=locations), self._program, result)
            return Evaluation(result, message)
        register = trial.execution.call and trial.execution.call.result_register
        if (
            result.status is Status.HALTED
            and "returns" in case.expected
            and register
            and register.name in result.garbage
        ):
            return Evaluation(
                result, "the returned value is uninitialized: it comes from something that was never written"
            )
        return None

    def _find_different_trial(self, case: Case, first: _Trial, watch: ProgressWatcher) -> _Trial | None:
        """Search for initial contents with which `case` does not end as in `first`."""
        queue = ContentsQueue(case.seed)
        remaining_steps = _REPLAY_STEP_FACTOR * case.max_steps
        trial = first
        for _ in range(_MAX_REPLAYS_AFTER_FAILURE if first.evaluation.message else MAX_REPLAYS):
            queue.add_derived_contents(trial.contents, trial.execution.comparisons)
            contents = queue.pop_contents()
            if contents is None or remaining_steps < 0:
                break
            trial = self._run_trial(case, contents, watch)
            if (
                trial.evaluation.message != first.evaluation.message
                or trial.evaluation.met_share != first.evaluation.met_share
            ):
                return trial
            remaining_steps -= trial.evaluation.result.steps
        return None


def _explain_step_limit(case: Case, execution: CaseExecution) -> str | None:
    """Return the hint for a run that has reached the step limit of `case`, and None for any other run."""
    if not execution.has_reached_step_limit:
        return None
    if execution.required_steps is None:
        return (
            f"it does not halt within {EXTRA_STEPS:,} more steps either: it is too slow, "
            "or it has an infinite loop or an infinite recursion"
        )
    excess = format_quantity(execution.required_steps - case.max_steps, "step")
    return f"it halts after {format_quantity(execution.required_steps, 'step')}, which is {excess} too many"
