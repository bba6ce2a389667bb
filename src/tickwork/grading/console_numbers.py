"""Implements `compare = "numbers"` for machines whose programs print numbers in the midst of text.

A terminal's echo is not part of the output, so results and prompts run together on one line. The grader
therefore makes each system call that prints a number append `NUMBER_END`. A number with that marker was
computed, whereas one without it is usually part of a string. The output is split into segments at the reads,
as in the module `numbers`.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from functools import partial

from tickwork.grading.numbers import match_segments
from tickwork.ir.nodes import Print, Step
from tickwork.ir.stream_formats import PrintFormat
from tickwork.syntax.numbers import DASHES

# The ASCII unit separator.
NUMBER_END = "\x1f"

_TEXT_FORMATS = PrintFormat.BYTE, PrintFormat.MEMORY
_DIGITS = r"0x[0-9a-fA-F]{1,16}|[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]{1,3}+)?+"
# A dash directly after a digit is no sign, as in `1-10`.
_SIGN = rf"(?:(?<![0-9{NUMBER_END}])([{DASHES}]))?"
_ANY_NUMBER = re.compile(rf"(?<!\w){_SIGN}({_DIGITS})")
_MARKED_NUMBER = re.compile(rf"(?:(?<![0-9])([{DASHES}]))?(?<![0-9])({_DIGITS}){NUMBER_END}")
_LABEL_SYMBOL = re.compile(r"[^\W\d]|[=:]")
_RESULT_INTRODUCTION = re.compile(r"(?:[=:]|\bist?)\s*$")
_INTRODUCTION_CHARACTERS = 16


class Number(str):
    """A number in decimal. If either of two numbers has a fraction, they are equal within `tolerance`."""

    tolerance = 0.0
    __hash__ = None  # type: ignore[assignment]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Number):
            return NotImplemented
        if str(self) == str(other):
            return True
        if self.lstrip("-").isdigit() and other.lstrip("-").isdigit():
            return False
        return is_close(float(self), float(other), max(self.tolerance, other.tolerance))

    def __ne__(self, other: object) -> bool:
        return not self == other


class _Echo(Enum):
    """Which numbers in the label of a result are dropped, if the input has them too."""

    NONE = auto()
    # Those that do not follow `:`, `=` or `is`, such as 12 and 18 in `The gcd of 12 and 18 is 6`.
    LIKELY = auto()
    ALL = auto()


def is_close(left: float, right: float, tolerance: float) -> bool:
    """Return whether `left` and `right` differ by at most `tolerance`, relatively or absolutely."""
    both_are_nan = math.isnan(left) and math.isnan(right)
    return both_are_nan or math.isclose(left, right, rel_tol=tolerance, abs_tol=tolerance)


def mark_printed_numbers(step: Step) -> Step:
    """Return `step` with `NUMBER_END` after each number that it prints. This is an IR pass."""
    actions = (
        action._replace(text=NUMBER_END + action.text)
        if isinstance(action, Print) and action.value is not None and action.format not in _TEXT_FORMATS
        else action
        for action in step.actions
    )
    return step._replace(actions=tuple(actions))


def parse_numbers(text: str, tolerance: float = 0.0) -> list[Number]:
    """Return all numbers in `text`. Fractions among them compare within `tolerance`."""
    numbers = list(map(_convert_match, _ANY_NUMBER.finditer(text)))
    for number in numbers:
        number.tolerance = tolerance
    return numbers


def has_expected_results(expected: list[Number], segments: Sequence[str], input_text: str) -> bool:
    """Return whether the results in `segments`, of a run that has read `input_text`, are `expected`."""
    segments = _remove_initial_prompt(segments)
    inputs = set(map(str, parse_numbers(input_text)))
    patterns = [_MARKED_NUMBER, _ANY_NUMBER] if NUMBER_END in "".join(segments) else [_ANY_NUMBER]
    return any(
        match_segments(expected, segments, partial(_find_numbers, pattern=pattern, inputs=inputs, echo=echo))
        for pattern in patterns
        for echo in _Echo
    )


def find_likely_console_results(segments: Sequence[str], input_text: str) -> list[Number]:
    """Return the numbers in `segments` that are most likely results, for a run that has read `input_text`."""
    *earlier_segments, last_segment = segments
    first_lines = earlier_segments[0].split("\n") if earlier_segments else []
    prompts = {_remove_digits(line) for line in first_lines if _LABEL_SYMBOL.search(line)}
    lines = []
    for segment in earlier_segments:
        *finished_lines, unfinished_line = segment.split("\n")
        lines += [line for line in finished_lines if _remove_digits(line) not in prompts]
        # A result and the next prompt share a line if the program prints no line break between them.
        prompt_start = max(unfinished_line.rfind(prompt) for prompt in ["\n", *prompts])
        if not _LABEL_SYMBOL.search(unfinished_line):
            lines.append(unfinished_line)
        elif prompt_start > 0:
            lines.append(unfinished_line[:prompt_start])
    text = "\n".join([*lines, last_segment])
    inputs = set(map(str, parse_numbers(input_text)))
    return _find_numbers(text, _MARKED_NUMBER, inputs, _Echo.LIKELY) or _find_numbers(
        text, _ANY_NUMBER, inputs, _Echo.LIKELY
    )


def _remove_digits(line: str) -> str:
    """Return `line` without its numbers, so that `Number 1:` and `Number 2:` are the same prompt."""
    return re.sub(rf"[0-9]+{NUMBER_END}", "", line)


def _remove_initial_prompt(segments: Sequence[str]) -> Sequence[str]:
    """Return `segments` without the lines of text before the first read, which cannot depend on the input."""
    if len(segments) < 2:
        return segments
    lines = (line for line in segments[0].split("\n") if not _LABEL_SYMBOL.search(line))
    return ["\n".join(lines), *segments[1:]]


def _find_numbers(text: str, pattern: re.Pattern[str], inputs: Collection[str], echo: _Echo) -> list[Number]:
    """Return the matches of `pattern` in `text`, without those of `inputs` that `echo` selects."""
    if pattern is _ANY_NUMBER:
        # This joins a number that the program has printed digit by digit.
        text = text.replace(NUMBER_END, "")
    return [number for line in text.split("\n") for number in _scan_line(line, pattern, inputs, echo)]


def _scan_line(line: str, pattern: re.Pattern[str], inputs: Collection[str], echo: _Echo) -> Iterator[Number]:
    """Yield the numbers of one `line` for `_find_numbers`, which describes the other parameters."""
    matches = list(pattern.finditer(line))
    if not matches:
        return
    # The label reaches to the last word, `=` or `:` before the last number.
    symbols = _LABEL_SYMBOL.finditer(
        pattern.sub(lambda match: " " * len(match[0]), line), 0, matches[-1].start()
    )
    label_end = max((symbol.start() for symbol in symbols), default=0)
    for match in matches:
        number = _convert_match(match)
        is_echo = echo is not _Echo.NONE and match.start() < label_end and str(number) in inputs
        if is_echo and echo is _Echo.LIKELY:
            search_start = max(0, match.start() - _INTRODUCTION_CHARACTERS)
            is_echo = _RESULT_INTRODUCTION.search(line, search_start, match.start()) is None
        if not is_echo:
            yield number


def _convert_match(match: re.Match[str]) -> Number:
    """Return the number whose sign and digits are the groups of `match`."""
    sign, digits = match.groups()
    if digits.startswith("0x"):
        digits = str(int(digits, 16))
    elif digits.isdigit():
        digits = digits.lstrip("0") or "0"
    return Number(f"-{digits}" if sign and digits != "0" else digits)
