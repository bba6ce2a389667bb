"""Finds the first difference between what a case expects and what a run gave, and describes it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from tickwork.api.program import Program
from tickwork.api.result import Result
from tickwork.errors import UsageError
from tickwork.grading.labels import WORD_BYTES, find_word_addresses
from tickwork.grading.literals import format_address, format_integer, get_base
from tickwork.grading.output_comparison import count_equal_items, split_lines, split_output
from tickwork.grading.spec import BOTTOM, Case
from tickwork.grading.value_comparison import compare_pixels, compare_values
from tickwork.ir.nodes import Status
from tickwork.ir.operations import WORD_MASK
from tickwork.ir.printer import format_value
from tickwork.isa.assembly import Assembly
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.render import mask_control_characters, render_diagnostic

_MAX_SHOWN_CHARACTERS = 60
_UNINITIALIZED_VALUE = "an uninitialized value: it comes from something that was never written"
_SUBJECTS = {"reason": "the reason for halting", "result": "the result", "exit_code": "the exit code"}
_DEFAULT_LIMIT_HINT = "is there an infinite loop or an infinite recursion?"


def describe_stop(result: Result, limit_hint: str | None = None) -> str:
    """Describe why and where `result` did not halt. The first line is a summary.

    The run's own hint for a limit may be about options, so `limit_hint` or a default replaces it.
    """
    diagnostic = result.diagnostics[-1]
    if result.status is not Status.FAULT:
        diagnostic = diagnostic._replace(hint=limit_hint or _DEFAULT_LIMIT_HINT)
    # The first line of a rendered diagnostic repeats the reason.
    _, *source_lines = render_diagnostic(diagnostic).split("\n")
    return "\n".join([mask_control_characters(result.reason), *source_lines])


def describe_difference(
    case: Case, program: Program, result: Result, segments: Sequence[str] | None = None
) -> str:
    """Describe the first expectation of `case` that the halted `result` misses, or return "".

    `segments` is the output, split at the reads. Without it, no number counts as a prompt by its position.
    """
    return mask_control_characters(
        next(_find_differences(case, program, result, segments or [result.output]), "")
    )


def compute_met_share(case: Case, program: Program, result: Result, segments: Sequence[str] | None) -> float:
    """Return the fraction of the expectations of `case` that `result` meets, as for `describe_difference`."""
    parts: list[dict[str, object]] = []
    for key, expected in case.expected.items():
        if key == "words":
            for first, words in case.group_words(expected).items():
                addresses = range(first, first + len(words) * case.word_stride, case.word_stride)
                parts.append({key: dict(zip(addresses, words, strict=True))})
        elif isinstance(expected, Mapping):
            parts += ({key: {name: value}} for name, value in expected.items())
        else:
            parts.append({key: expected})
    met_count = sum(
        not describe_difference(case._replace(expected=part), program, result, segments) for part in parts
    )
    return met_count / len(parts)


def find_uninitialized_results(case: Case, assembly: Assembly, result: Result) -> Iterator[str]:
    """Yield the names of the registers and words that `case` expects, and that have an undefined bit."""
    for address in case.expected.get("words", ()):
        if result.memory.is_garbage(address):
            yield f"the word at {format_address(address)}"
    if not result.garbage:
        return
    for name in case.expected.get("registers", ()):
        if resolve_register(assembly, name, 0)[0] in result.garbage:
            yield quote(name)


def get_answer(result: Result, name: str) -> Any:
    """Return the field `name` of `result`, as a spec would write it."""
    answer = getattr(result, name)
    return BOTTOM if answer is None else answer


def resolve_register(assembly: Assembly, name: str, value: int) -> tuple[str, int]:
    """Return the canonical name of the register `name`, and `value` wrapped to that register's width."""
    values = assembly.loader.create_unseeded_values()
    register = assembly.loader.set_register(values, name, int(value))
    registers: Any = assembly.final_state.read_fields(values, assembly.entry_address)["registers"]
    return register, registers.get(register, value)


def quote_excerpt(text: str, start: int = 0) -> str:
    """Quote the part of `text` that begins at the index `start`, with an ellipsis for what is left out."""
    end = start + _MAX_SHOWN_CHARACTERS
    prefix = "..." if start > 0 else ""
    suffix = "..." if len(text) > end else ""
    return prefix + format_value(text[start:end]) + suffix


def _find_differences(case: Case, program: Program, result: Result, segments: Sequence[str]) -> Iterator[str]:
    """Yield a description of each difference between `result` and the expectations of `case`."""
    has_memory = program.capabilities.has_memory
    for key, expected in case.expected.items():
        if key == "output":
            for difference in _compare_lists(*split_output(case, program, result.output, segments)):
                yield difference.replace('"', "") if case.compare == "numbers" else difference
        elif key == "words":
            for address, word in sorted(expected.items()):
                yield from _compare_word(format_address(address), word, address, result)
        elif key == "labeled_words":
            yield from _compare_labeled_words(expected, program.assembly, result)
        elif key == "returns":
            subject = (
                "the returned value"
                if has_memory or "stack" not in result.state
                else "the stack after the return"
            )
            yield from compare_values(subject, expected, result.state[key], case.tolerance, has_memory)
        elif key == "args_after":
            for index, value in expected.items():
                subject = f"argument {index + 1} after the call"
                yield from compare_values(
                    subject, value, result.state["args"][index], case.tolerance, has_memory
                )
        elif key == "expected_files":
            yield from _compare_files(expected, result.state["files"], case.compare)
        elif key == "pixels":
            yield from compare_pixels(case.bitmap, expected, result)
        elif key == "registers":
            yield from _compare_registers(expected, program.assembly, result)
        elif key == "stack":
            for difference in _compare_lists("stack, value {} from the top", expected, result.stack):
                yield f"{difference} (it has {format_quantity(len(result.stack), 'value')})"
        elif (actual := get_answer(result, key)) != expected:
            yield f"{_SUBJECTS[key]}: {_format_mismatch(expected, actual)}"


def _compare_files(expected: Mapping[str, bytes], actual: Mapping[str, bytes], compare: str) -> Iterator[str]:
    """Yield the differences between the files `expected` and `actual`. Text follows the mode `compare`."""
    for name, content in expected.items():
        if name not in actual:
            yield f"the program has not written the file {quote(name)}"
            continue
        texts = [data.decode(errors="surrogateescape") for data in (content, actual[name])]
        is_text = texts[0].replace("\n", "").replace("\r", "").replace("\t", "").isprintable()
        expected_lines, actual_lines = (split_lines(text, compare if is_text else "exact") for text in texts)
        for difference in _compare_lists("line {}", expected_lines, actual_lines):
            yield f"the file {quote(name)}, {difference}".encode(errors="backslashreplace").decode()


def _compare_word(location: str, expected: int, address: int, result: Result) -> Iterator[str]:
    """Yield the difference between `expected` and the word at `address` in `result`, named `location`."""
    actual = None if result.memory.is_garbage(address) else result.memory[address]
    return _compare_integers(f"the word at {location}", expected, actual, get_base(expected), is_word=True)


def _compare_labeled_words(
    expected: Mapping[str, Sequence[int]], assembly: Assembly, result: Result
) -> Iterator[str]:
    for reference, words in expected.items():
        try:
            addresses = find_word_addresses(assembly, reference, len(words))
        except UsageError as error:
            yield str(error)
            continue
        for index, (address, word) in enumerate(zip(addresses, words, strict=True)):
            location = quote(f"{reference}+{index * WORD_BYTES}" if index else reference)
            yield from _compare_word(location, word, address, result)


def _compare_registers(expected: Mapping[str, int], assembly: Assembly, result: Result) -> Iterator[str]:
    for name, spec_value in expected.items():
        try:
            register, value = resolve_register(assembly, name, spec_value)
        except UsageError as error:
            yield str(error)
            continue
        actual = None if register in result.garbage else result.registers.get(register, 0)
        if actual != value:
            # Only a 32-bit register wraps 0xFFFFFFFF to a negative number.
            is_word = resolve_register(assembly, name, WORD_MASK)[1] < 0
            subject = f"register {quote(name)}"
            yield from _compare_integers(subject, value, actual, get_base(spec_value), is_word)


def _compare_integers(
    subject: str, expected: int, actual: int | None, base: int, is_word: bool
) -> Iterator[str]:
    """Yield the difference in `base`, if there is one. `actual` is None if it has an undefined bit."""
    if actual != expected:
        expected_text = format_integer(expected, base, is_word=is_word)
        actual_text = (
            _UNINITIALIZED_VALUE if actual is None else format_integer(actual, base, is_word=is_word)
        )
        yield f"{subject}: expected {expected_text}, but got {actual_text}"


def _compare_lists(subject_format: str, expected: Sequence[Any], actual: Sequence[Any]) -> Iterator[str]:
    """Yield each difference. `subject_format` has `{}` for the position, which counts from 1."""
    for position, (expected_item, actual_item) in enumerate(zip_longest(expected, actual), 1):
        if expected_item != actual_item:
            yield f"{subject_format.format(position)}: {_format_mismatch(expected_item, actual_item)}"


def _format_mismatch(expected: object, actual: object) -> str:
    """Return "expected X, but got Y" for `expected` and `actual`. None stands for a missing item.

    Long strings are shown from shortly before their first difference.
    """
    start = 0
    if isinstance(expected, str) and isinstance(actual, str):
        prefix_length = count_equal_items(expected, actual)
        if prefix_length > 2 * _MAX_SHOWN_CHARACTERS // 3:
            start = prefix_length - _MAX_SHOWN_CHARACTERS // 3

    def format_compared_value(value: object) -> str:
        if value is None:
            return "nothing"
        if isinstance(value, str):
            return quote_excerpt(value, start)
        return format_value(value, lambda number: format_integer(number, get_base(expected)))

    return f"expected {format_compared_value(expected)}, but got {format_compared_value(actual)}"
