"""Splits the expected and actual output of a case into lines or numbers, and finds the first wrong one."""

import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from tickwork.api.program import Program
from tickwork.grading.console_numbers import (
    NUMBER_END,
    find_likely_console_results,
    has_expected_results,
    parse_numbers,
)
from tickwork.grading.numbers import (
    find_bare_numbers,
    find_likely_results,
    find_numbers,
    has_expected_numbers,
    remove_initial_prompt,
)
from tickwork.grading.spec import Case

_LINE = re.compile(r".*\n|.+")


class OutputItems(NamedTuple):
    """The lines or numbers that are compared. The two sequences are equal if the output is accepted."""

    # What an item is called, with `{}` for its position.
    subject_format: str
    expected: Sequence[str]
    actual: Sequence[str]


def split_output(case: Case, program: Program, output: str, segments: Sequence[str]) -> OutputItems:
    """Return the items of `case` for the `output` of `program`. `segments` is that, split at the reads."""
    expected = case.expected["output"]
    if case.compare == "numbers":
        if program.assembly.address_space:
            numbers = _select_console_numbers(case, segments)
        else:
            result_segments = remove_initial_prompt(segments, expected)
            numbers = _select_numbers(expected, result_segments, program.capabilities.prints_only_text)
        return OutputItems("output, number {}", *numbers)
    if case.compare == "after-input":
        lines = (split_lines(text.lstrip(), case.compare) for text in (expected, segments[-1]))
        return OutputItems("output after the input, line {}", *lines)
    return OutputItems("output, line {}", *(split_lines(text, case.compare) for text in (expected, output)))


def find_wrong_output(case: Case, program: Program, segments: Sequence[str]) -> int | None:
    """Return the offset of the first character in `segments` of `program` that `case` does not expect.

    The result is None if the output is accepted, or only lacks something at its end.
    """
    output = "".join(segments)
    _, expected, actual = split_output(case, program, output, segments)
    index = count_equal_items(expected, actual)
    if index == len(actual):
        return None
    # Prompts precede results, so a search from the end is less likely to mistake one for the other.
    offset = len(output)
    for item in reversed(actual[index:]):
        offset = output.rfind(item.lstrip("-") if case.compare == "numbers" else item, 0, offset)
        if offset < 0:
            return None
    if case.compare != "numbers" and index < len(expected):
        offset += count_equal_items(expected[index], actual[index])
    if case.compare == "numbers" and program.assembly.address_space:
        offset -= output.count(NUMBER_END, 0, offset)
    return offset


def count_equal_items(left: Sequence[object], right: Sequence[object]) -> int:
    """Return the length of the common prefix of `left` and `right`."""
    return len(list(takewhile(bool, map(eq, left, right, strict=False))))


def split_lines(text: str, compare: str) -> list[str]:
    """Return the lines of `text`. Trailing white space is removed unless `compare` is `exact`."""
    if compare == "exact":
        return _LINE.findall(text)
    return [line.rstrip() for line in _LINE.findall(text.rstrip())]


def _select_console_numbers(case: Case, segments: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Return the numbers that `case` expects, and the results in the marked output `segments`."""
    expected = parse_numbers(case.expected["output"], case.tolerance)
    if has_expected_results(expected, segments, case.input):
        return expected, expected
    return expected, find_likely_console_results(segments, case.input)


def _select_numbers(
    expected_output: str, segments: Sequence[str], prints_only_text: bool
) -> tuple[Sequence[str], Sequence[str]]:
    """Return the numbers in `expected_output`, and those in `segments` that are most likely results."""
    expected = find_numbers(expected_output)
    if has_expected_numbers(expected, segments, prints_only_text):
        return expected, expected
    output = "".join(segments)
    # For the message, prefer a selection of numbers that omits prompts, if it differs from `expected`.
    candidates = [find_bare_numbers(output), find_likely_results(segments, prints_only_text=True)]
    actual = next((numbers for numbers in candidates if numbers and numbers != expected), None)
    if actual is None:
        actual = [] if expected and not any(candidates) else find_numbers(output)
    return expected, actual
