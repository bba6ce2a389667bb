"""Scores one program, a case at a time, in this process. A score depends only on the spec and the files."""

from collections.abc import Callable, Mapping
from typing import Any

from tickwork.api.execution import HOST_OUT_OF_MEMORY
from tickwork.api.loader import AssemblyError
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.efficiency import measure_run, score_efficiency
from tickwork.grading.evaluation import Evaluation, Evaluator
from tickwork.grading.exercise_program import count_own_instructions, load_exercise_program
from tickwork.grading.forbidden import find_forbidden_uses
from tickwork.grading.output_comparison import find_wrong_output
from tickwork.grading.requirements import describe_missing_requirement
from tickwork.grading.results import CaseOutcome, Verdict
from tickwork.grading.run_options import create_run_options, find_unknown_inputs
from tickwork.grading.spec import Case, Spec, sum_points
from tickwork.grading.specs.validation import validate_spec
from tickwork.ir.nodes import Status
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import Diagnostic, quote
from tickwork.syntax.render import mask_control_characters, render_diagnostic

_MAX_ERRORS_SHOWN = 5
_PARTIAL_POINTS_DECIMALS = 2


class Attempt:
    """One assembled submission, which can be graded case by case."""

    def __init__(self, spec: Spec, path: str, files: Mapping[str, bytes], engine: str = "auto") -> None:
        """Assemble the program at `path` for `spec`, to run it on `engine`.

        `files` has the content of the program and of its includes, by path. Nothing is read from the disk.
        If the program cannot be graded, `problem` says why, and no exception is raised.
        """
        self.program: Program | None = None
        self._evaluator: Evaluator | None = None
        # Why no case can run, and the status that they all get for it.
        self.problem = ""
        self.status = Verdict.REFUSED
        try:
            program = load_exercise_program(spec, path, files)
            self.program = program
            if spec.machine is None:
                validate_spec(spec, program.machine)
        except AssemblyError as error:
            errors = [diagnostic for diagnostic in error.diagnostics if diagnostic.severity == "error"]
            self.problem = _format_errors("it does not assemble", errors)
            self.status = Verdict.INVALID
        except UsageError as error:
            self.problem = mask_control_characters(str(error))
            self.status = Verdict.UNREADABLE if self.program is None else Verdict.REFUSED
        else:
            self._evaluator = Evaluator(program, engine)
            self.problem = _describe_rule_violation(spec, program) or describe_missing_requirement(
                spec, program, self._evaluator
            )

    def get_program(self, case: Case) -> Program:
        """Return `program` with its start where `case` has it. A missing function raises `UsageError`."""
        assert self._evaluator is not None
        return self._evaluator.get_program(case)

    def get_run_options(self, case: Case) -> dict[str, Any]:
        """Return the keyword arguments of `Program.run` that start `program` as `grade` does for `case`."""
        assert self.program is not None
        return create_run_options(case, self.program)

    def find_wrong_output(self, case: Case) -> int | None:
        """Run `case`, and return the offset of the first character of output that it does not expect."""
        if self.program is None or self._evaluator is None or "output" not in case.expected:
            return None
        return find_wrong_output(case, self.program, self._evaluator.record_segments(case))

    def grade(self, case: Case, watch: Callable[[int], bool] | None = None) -> CaseOutcome:
        """Score `case`. `watch` gets the step count of a run, and interrupts it by returning true."""
        if self.program is None or self._evaluator is None or self.problem:
            return CaseOutcome(case.name, self.status, case.points, self.problem.partition("\n")[0])
        try:
            evaluation = self._evaluator.evaluate_case(case, watch)
        except UsageError as error:
            return CaseOutcome(
                case.name,
                Verdict.FAULT,
                case.points,
                mask_control_characters(f"the case cannot start: {error}"),
            )
        line = None
        result = evaluation.result
        message = evaluation.message
        partial_points: float = 0
        if result.status is Status.HALTED or not message:
            status, partial_points, message = _score_finished_run(case, self.program, evaluation)
        elif result.reason == HOST_OUT_OF_MEMORY.reason:
            status = Verdict.UNGRADED
        else:
            status = Verdict(result.status)
            line = result.diagnostics[-1].span.line
        if status in (Verdict.WRONG, Verdict.LIMIT) and case.call and self.program.assembly.address_space:
            message += "\nnote: at the call, every register that is no argument holds an arbitrary value"
        if message and self.program.assembly.address_space:
            message += _format_first_warning(self.program)
        elif message:
            message += "".join(f"\n{_explain_zeroed_input(name)}" for name in case.zeroed_inputs)
        return CaseOutcome(
            name=case.name,
            status=status,
            possible=case.points,
            message=message,
            steps=result.steps,
            line=line,
            has_false_positive=evaluation.has_false_positive,
            partial_points=partial_points,
            unknown_inputs=find_unknown_inputs(case, self.program.assembly),
        )


def _score_finished_run(case: Case, program: Program, evaluation: Evaluation) -> tuple[Verdict, float, str]:
    """Return the status, partial points and message for `evaluation` of `program` in `case`."""
    if evaluation.message:
        points = round(case.correctness_points * evaluation.met_share, _PARTIAL_POINTS_DECIMALS)
        return Verdict.PARTIAL if points else Verdict.WRONG, sum_points([points]), evaluation.message
    points, message = score_efficiency(case, measure_run(case, program, evaluation.result))
    if message:
        return Verdict.INEFFICIENT, sum_points([case.correctness_points, points]), message
    return Verdict.PASSED, 0, ""


def _format_first_warning(program: Program) -> str:
    """Return a line for the assembler's first warning about `program`, which often names the cause, or ""."""
    if not program.diagnostics:
        return ""
    warning = program.diagnostics[0]
    return "\n" + mask_control_characters(f"warning: line {warning.span.line}: {warning.message}")


def _explain_zeroed_input(name: str) -> str:
    return mask_control_characters(
        f"note: {quote(name)} is an input, because another case sets it, so here it starts at 0"
    )


def _describe_rule_violation(spec: Spec, program: Program) -> str:
    """Describe how `program` breaks `forbid` or `max_instructions` of `spec`, or return ""."""
    if uses := list(find_forbidden_uses(program, spec.forbid)):
        return _format_errors("it breaks a rule", uses)
    if spec.max_instructions is None:
        return ""
    instruction_count = count_own_instructions(program)
    if instruction_count > spec.max_instructions:
        size = format_quantity(instruction_count, "instruction")
        return f"it breaks a rule: it has {size}, and at most {spec.max_instructions:,} are allowed"
    return ""


def _format_errors(summary: str, errors: list[Diagnostic]) -> str:
    """Return a line with `summary` and the first of `errors`, followed by the first few in full."""
    first = errors[0]
    lines = [mask_control_characters(f"{summary}: line {first.span.line}: {first.message}")]
    lines += map(render_diagnostic, errors[:_MAX_ERRORS_SHOWN])
    if len(errors) > _MAX_ERRORS_SHOWN:
        lines.append(f"and {format_quantity(len(errors) - _MAX_ERRORS_SHOWN, 'more error')}")
    return "\n".join(lines)
