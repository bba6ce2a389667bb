"""The RPC service of the Tests pane, which grades a program with the code of `tickwork grade SPEC FILE`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from tickwork import grading
from tickwork.api.initial_state import Settings
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.case_files import CaseDirectory
from tickwork.grading.reports.feedback import conceal_case, format_hint, format_inputs
from tickwork.web.page import files
from tickwork.web.page.files import ProgramDescriptor
from tickwork.web.page.rpc import SLICE_SECONDS, register_method


class PreparedSubmission(TypedDict):
    """The names of a spec's `cases`. If `rejectionReason` is not empty, every case fails without running."""

    cases: list[str]
    maxPoints: float
    rejectionReason: str
    warnings: list[str]


class CaseResult(TypedDict):
    """The result of one case. `message` explains a failure."""

    passed: bool
    points: float
    message: str


class LoadedCase(NamedTuple):
    """A `program` as the grader assembles it, and what a debugger needs to run it on one case."""

    program: Program
    input_text: str
    settings: Settings
    # Returns the offset of the first wrong character of the output. A hidden case does not reveal that.
    find_wrong_output: Callable[[], int | None] | None


class _Submission(NamedTuple):
    spec: grading.Spec
    # None if the grader cannot read the program.
    attempt: grading.Attempt | None
    # The reason that every case fails without running, or an empty string.
    rejection_reason: str
    warnings: list[str]


_prepared_submission: _Submission | None = None
# The files of the case that was last opened in the debugger.
_case_directory: CaseDirectory | None = None


@register_method
def prepare_submission(spec_name: str, descriptor: ProgramDescriptor) -> PreparedSubmission:
    """Assemble `descriptor` for `grade_cases`, and describe the cases of the spec `spec_name`."""
    global _prepared_submission
    submission = _prepared_submission = _load_submission(spec_name, descriptor)
    return {
        "cases": [case.name for case in submission.spec.cases],
        "maxPoints": submission.spec.possible,
        "rejectionReason": submission.rejection_reason,
        "warnings": submission.warnings,
    }


@register_method
def grade_cases(first_index: int) -> list[CaseResult]:
    """Grade the prepared submission for one time slice, starting with the case at `first_index`."""
    if _prepared_submission is None or _prepared_submission.attempt is None:
        raise UsageError("the tests were interrupted; run them again")
    deadline = time.monotonic() + SLICE_SECONDS
    case_results: list[CaseResult] = []
    for case in _prepared_submission.spec.cases[first_index:]:
        visible_case, outcome = conceal_case(case, _prepared_submission.attempt.grade(case))
        message = outcome.message and format_inputs(visible_case) + outcome.message + format_hint(case)
        case_results.append({"passed": outcome.passed, "points": outcome.points, "message": message})
        if time.monotonic() >= deadline:
            break
    return case_results


def load_case(spec_name: str, descriptor: ProgramDescriptor, index: int) -> LoadedCase:
    """Return the case at `index` of the spec `spec_name`, for the program `descriptor`."""
    submission = _load_submission(spec_name, descriptor)
    if index >= len(submission.spec.cases):
        raise UsageError(f"{spec_name} no longer has that case")
    if submission.attempt is None or submission.attempt.program is None:
        raise UsageError(submission.rejection_reason)
    case = submission.spec.cases[index]
    settings: Any = submission.attempt.get_run_options(case)
    if case.uses_files:
        global _case_directory
        _case_directory = CaseDirectory(case.files)
        settings["allow_dir"] = _case_directory.path
    program = submission.attempt.get_program(case)
    find_wrong_output = None if case.hidden else partial(submission.attempt.find_wrong_output, case)
    return LoadedCase(program, settings.pop("input"), settings, find_wrong_output)


def _load_submission(spec_name: str, descriptor: ProgramDescriptor) -> _Submission:
    """Load the spec and the program. As in the grader, the program's own settings have no effect."""
    spec = grading.load_spec(spec_name)
    # The grader would take the workspace's other programs for the files of other students.
    dependencies = set(map(Path, files.list_dependencies(descriptor)))
    unrelated_files = [path for path in Path().rglob("*") if path.is_file() and path not in dependencies]
    try:
        prepared = grading.prepare_submission(spec, descriptor["name"], unrelated_files)
    except UsageError as error:
        return _Submission(spec, None, str(error), [])
    attempt = grading.Attempt(prepared.spec, prepared.path, prepared.files)
    return _Submission(prepared.spec, attempt, attempt.problem, prepared.warnings)
