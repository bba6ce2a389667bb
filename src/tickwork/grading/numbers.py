"""Implements `compare = "numbers"`: finds the numbers in an output, and distinguishes results from prompts.

The output is split into segments at the points where the program reads input. A prompt directly precedes a
read, so every segment but the last may end with numbers that are not results. A bare number is an integer
that is alone on its line.
"""

import re
from collections.abc import Callable, Sequence

from tickwork.runtime.streams import Input
from tickwork.syntax.numbers import DASHES

# Captures the sign and the digits without leading zeros. It skips the 1 of `r1` and the minus of `1-10`.
_NUMBER = re.compile(rf"(?<!\w)([{DASHES}]?)0*([0-9]+)")
_BARE_NUMBER = re.compile(rf"^[^\S\n]*[{DASHES}]?[0-9]+[^\S\n]*$", re.MULTILINE)
_INPUT_TOKEN = re.compile(r"\s*\S+\s*|\s+")


class SegmentRecorder:
    """Supplies a run with its input one token at a time, and splits its output where it reads."""

    def __init__(self, input_text: str, splits_input: bool = True) -> None:
        """Without `splits_input`, all of `input_text` is one token, so only the first read is recorded."""
        tokens = (match[0] for match in _INPUT_TOKEN.finditer(input_text)) if splits_input else [input_text]
        self._tokens = filter(None, tokens)
        self._segments: list[list[str]] = [[]]
        # What the last segment held when the program first tried to read past the end of the input.
        self._text_before_end: str | None = None
        self.input = Input(self._read_token)

    def append_output(self, text: str) -> None:
        """Append `text`, which the program has printed, to the current segment."""
        self._segments[-1].append(text)

    def get_segments(self) -> list[str]:
        """Return the output before the first read, between any two reads, and after the last read."""
        *segments, last = ("".join(chunks) for chunks in self._segments)
        if self._text_before_end:
            # A program that reads until the input ends prints one more prompt. Only that line is exempt,
            # or a final read would hide any number of extra results.
            results, newline, prompt = self._text_before_end.removesuffix("\n").rpartition("\n")
            if not _BARE_NUMBER.match(prompt):
                last = results + newline + last.removeprefix(self._text_before_end)
        return [*segments, last]

    def _read_token(self) -> str:
        token = next(self._tokens, None)
        if token is None:
            if self._text_before_end is None:
                self._text_before_end = "".join(self._segments[-1])
            return ""
        self._segments.append([])
        return token


def find_numbers(text: str) -> list[str]:
    """Return all integers in `text`, each in its shortest decimal form."""
    return [f"-{number}" if sign and number != "0" else number for sign, number in _NUMBER.findall(text)]


def find_bare_numbers(text: str) -> list[str]:
    """Return the integers in `text` that have a line to themselves."""
    return find_numbers(" ".join(_BARE_NUMBER.findall(text)))


def has_number_in_text(output: str) -> bool:
    """Return whether `output` has an integer that does not have a line to itself."""
    return find_numbers(output) != find_bare_numbers(output)


def remove_initial_prompt(segments: Sequence[str], expected_output: str) -> Sequence[str]:
    """Return `segments` without the text lines before the first read, which cannot depend on the input.

    The lines are kept if `expected_output` contains letters, because it may then include that prompt.
    """
    if len(segments) < 2 or any(character.isalpha() for character in expected_output):
        return segments
    return ["".join(f"{line}\n" for line in _BARE_NUMBER.findall(segments[0])), *segments[1:]]


def has_expected_numbers(expected: Sequence[str], segments: Sequence[str], prints_only_text: bool) -> bool:
    """Return whether the results in `segments` are `expected`, counting all numbers or only the bare ones.

    `prints_only_text` is true for a machine that has no instruction to print a number.
    """
    output = "".join(segments)
    finders = [find_numbers]
    if find_bare_numbers(output) or not prints_only_text:
        finders.append(find_bare_numbers)
    return any(find(output) == expected or match_segments(expected, segments, find) for find in finders)


def match_segments(
    expected: Sequence[str], segments: Sequence[str], find_integers: Callable[[str], Sequence[str]]
) -> bool:
    """Return whether `expected` can be concatenated from the numbers in `segments`.

    Each segment contributes a prefix of the numbers that `find_integers` returns for it, and the last segment
    contributes all of them. This is dynamic programming over the length of the matched prefix of `expected`.
    """
    *earlier_segments, last_segment = segments
    # How many of the expected numbers the segments so far can account for.
    match_counts = {0}
    for segment in earlier_segments:
        partial_counts = match_counts
        for number in find_integers(segment):
            partial_counts = {count + 1 for count in partial_counts if number in expected[count : count + 1]}
            match_counts = match_counts | partial_counts
    last_numbers = find_integers(last_segment)
    count = len(expected) - len(last_numbers)
    return count in match_counts and list(expected[count:]) == list(last_numbers)


def find_likely_results(segments: Sequence[str], prints_only_text: bool) -> list[str]:
    """Return the numbers in `segments` that are results, where no expected output tells which ones are.

    On a machine that can print a number, those are the bare numbers. On one that `prints_only_text`, they
    are all numbers outside the prompts.
    """
    if not prints_only_text:
        return find_bare_numbers("".join(segments))
    *earlier_segments, last_segment = segments
    # A line of text before the first read is a prompt, also where it is repeated.
    first_lines = earlier_segments[0].split("\n") if earlier_segments else []
    prompt_lines = {line for line in first_lines if not _BARE_NUMBER.match(line)}
    # So is the text of an unfinished line before any read.
    lines = []
    for segment in earlier_segments:
        *finished_lines, unfinished_line = segment.split("\n")
        lines += [line for line in finished_lines if line not in prompt_lines]
        lines += _BARE_NUMBER.findall(unfinished_line)
    return find_numbers("\n".join([*lines, last_segment]))
