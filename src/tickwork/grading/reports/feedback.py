"""Formats a student's feedback, and names the file for it."""

import re
from collections.abc import Iterable
from textwrap import indent

from tickwork.grading.comparison import quote_excerpt
from tickwork.grading.literals import format_address, format_integer
from tickwork.grading.output_files import FEEDBACK_EXTENSION
from tickwork.grading.results import CaseOutcome, GradedSubmission
from tickwork.grading.spec import Case, Spec
from tickwork.grading.value_comparison import format_argument
from tickwork.syntax.render import mask_control_characters

# Matches a character that Windows forbids, an unsafe first character, or the start of a device name.
_INVALID_IN_FILE_NAME = re.compile(r'[<>:"/\\|?*\ufffd\t]|^[. -]|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))')
_MAX_FILE_NAME_LENGTH = 60
_HIDDEN_CASE_NAME = "a hidden case"
_MAX_MEMORY_ROWS = 3
_MAX_WORDS_PER_ROW = 12


def format_feedback(spec: Spec, graded: GradedSubmission, shows_hidden_cases: bool = False) -> str:
    """Return the feedback for `graded`. Unless it `shows_hidden_cases`, the student may receive it."""
    lines = [
        mask_control_characters(f"{spec.title}: {graded.student}"),
        mask_control_characters(graded.submission),
        f"{graded.score} points",
        *filter(None, [mask_control_characters(graded.override_description)]),
        "",
    ]
    if graded.problem:
        is_concealed = spec.cases[0].hidden and not shows_hidden_cases
        lines.append(graded.problem if is_concealed else format_problem(graded))
    else:
        for case, outcome in zip(spec.cases, graded.cases, strict=True):
            if not shows_hidden_cases:
                case, outcome = conceal_case(case, outcome)
            lines.append(
                mask_control_characters(
                    f"{outcome.status:<7} {case.name} ({outcome.points} / {outcome.possible})"
                )
            )
            if not outcome.passed:
                lines.append(indent(format_failure(case, outcome), " " * 8))
    return "\n".join(lines) + "\n"


def conceal_case(case: Case, outcome: CaseOutcome) -> tuple[Case, CaseOutcome]:
    """Return `case` and its `outcome` as a student may see them: if hidden, only the points and the hint."""
    if not case.hidden:
        return case, outcome
    message = "" if outcome.passed else "the details of this case are hidden"
    concealed = CaseOutcome(
        _HIDDEN_CASE_NAME, outcome.status, outcome.possible, message, partial_points=outcome.partial_points
    )
    return Case(_HIDDEN_CASE_NAME, {}, case.points, hint=case.hint, hidden=True), concealed


def format_hint(case: Case) -> str:
    """Return the line with the hint of `case`, after a line break, or "" if it has none."""
    return f"\nhint: {case.hint}" if case.hint else ""


def format_problem(graded: GradedSubmission) -> str:
    """Return why no case of `graded` could run, with the command that shows it."""
    return graded.problem + _format_replay_line(graded.cases[0])


def format_failure(case: Case, outcome: CaseOutcome) -> str:
    """Return the inputs of `case`, the message of its `outcome`, and the replay command."""
    return format_inputs(case) + outcome.message + format_hint(case) + _format_replay_line(outcome)


def format_inputs(case: Case) -> str:
    """Return the line with the call and the inputs of `case`, and a line break, or "" if it has none."""
    inputs = [f"input {quote_excerpt(case.input)}"] if case.input else []
    if case.call:
        inputs.insert(0, f"{case.call}({', '.join(map(format_argument, case.args))})")
    inputs += [f"the file {name}" for name in case.files]
    inputs += [f"{name} = {format_integer(value)}" for name, value in case.set.items()]
    inputs += [f"argument {quote_excerpt(argument)}" for argument in case.arguments]
    rows = {format_address(address): words for address, words in case.group_words(case.memory).items()}
    for location, words in [*rows.items(), *case.labeled_memory.items()][:_MAX_MEMORY_ROWS]:
        ellipsis = " ..." if len(words) > _MAX_WORDS_PER_ROW else ""
        values = " ".join(format_integer(word, is_word=True) for word in words[:_MAX_WORDS_PER_ROW])
        inputs.append(f"from {location} on: {values}{ellipsis}")
    return mask_control_characters(f"given: {', '.join(inputs)}") + "\n" if inputs else ""


def _format_replay_line(outcome: CaseOutcome) -> str:
    return f"\nreplay: {outcome.replay}" if outcome.replay else ""


def create_file_names(students: Iterable[str]) -> list[str]:
    """Return a file name for each of `students`. The names are unique, also on a case-insensitive disk."""
    file_names = []
    used_stems: set[str] = set()
    for student in students:
        base_stem = (
            _INVALID_IN_FILE_NAME.sub("_", mask_control_characters(student))[:_MAX_FILE_NAME_LENGTH] or "_"
        )
        stem = base_stem
        copy_count = 1
        while stem.casefold() in used_stems:
            copy_count += 1
            stem = f"{base_stem} ({copy_count})"
        used_stems.add(stem.casefold())
        file_names.append(stem + FEEDBACK_EXTENSION)
    return file_names
