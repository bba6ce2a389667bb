"""Runs the reference solution, which must meet each case's expectations and supplies the missing ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.api.program import Program
from tickwork.api.result import Result
from tickwork.errors import UsageError
from tickwork.grading.comparison import (
    find_uninitialized_results,
    get_answer,
    quote_excerpt,
    resolve_register,
)
from tickwork.grading.console_numbers import find_likely_console_results
from tickwork.grading.efficiency import measure_run
from tickwork.grading.evaluation import Evaluator
from tickwork.grading.labels import find_word_addresses, is_label_reference
from tickwork.grading.literals import IntegerLiteral, get_base
from tickwork.grading.numbers import find_likely_results
from tickwork.grading.spec import BOTTOM, Case
from tickwork.grading.specs.efficiency import resolve_limits
from tickwork.grading.specs.values import RANGE_PATTERN, merge_tables, parse_address, prefix_errors
from tickwork.grading.value_comparison import compare_values, read_pixels
from tickwork.isa.functions import Buffer, Double
from tickwork.syntax.diagnostics import quote


class _Answers(NamedTuple):
    """The results of the reference in one case, by expectation key."""

    values: dict[str, Any]
    # Whether the sanitizer has made a report, so that `values` may depend on uninitialized values.
    has_report: bool
    # The measures that the bands of the case limit.
    measures: dict[str, int]


def complete_cases(drafts: Sequence[tuple[Case, list[str] | None]], reference: Program) -> list[Case]:
    """Return the cases of `drafts`, with the answers of `reference` added to their expectations.

    Each draft is a case and the value of its key `check`, which names the answers to add, or None for the
    default answers.
    """
    evaluator = Evaluator(reference)
    answers_by_case = []
    for case, check in drafts:
        with prefix_errors(f"case {quote(case.name)}"):
            answers_by_case.append(_collect_answers(case, check, reference, evaluator))

    # One case may rightly print nothing, so all cases together decide whether the output is the answer.
    pairs = list(zip(drafts, answers_by_case, strict=True))
    is_output_expected = any(
        answers.values["output"] for (draft, check), answers in pairs if check is None and not draft.call
    )
    changed_arguments = _find_changed_arguments(
        [(case, answers) for (case, check), answers in pairs if check is None]
    )
    cases = []
    for (draft, check), answers in pairs:
        if not draft.halts:
            cases.append(draft)
            continue
        expected = {
            key: value
            for key, value in answers.values.items()
            if check is not None or (key == "output") == is_output_expected
        }
        if check is None and draft.call:
            expected = _select_call_answers(draft, answers, changed_arguments)
        with prefix_errors(f"case {quote(draft.name)}"):
            if not (expected or draft.expected):
                raise UsageError(
                    "the reference prints nothing to compare; say where its answer is, "
                    'as in `check = ["r2"]` or `check = ["0x100..0x107"]`'
                )
            case = draft._replace(expected=merge_tables(expected, draft.expected))
            _check_answers(case, answers, reference, evaluator)
        cases.append(resolve_limits(case, answers.measures))
    return cases


def _find_changed_arguments(pairs: Sequence[tuple[Case, _Answers]]) -> set[tuple[str, int | None]]:
    """Return each function and index of an argument that the reference changes in one of `pairs`.

    The index is None for a function that prints.
    """
    changes: set[tuple[str, int | None]] = set()
    for case, answers in pairs:
        if answers.values["output"]:
            changes.add((case.call, None))
        for index, content in answers.values.get("args_after", {}).items():
            argument = case.args[index]
            original = argument.text if isinstance(argument, Buffer) else argument
            if any(compare_values("", original, content, case.tolerance, has_words=True)):
                changes.add((case.call, index))
    return changes


def _select_call_answers(
    case: Case, answers: _Answers, changes: set[tuple[str, int | None]]
) -> dict[str, object]:
    """Return the default expectations of the call `case` among `answers`, given the reference's `changes`."""
    contents = answers.values.get("args_after", {})
    expected: dict[str, object] = {"output": answers.values["output"]} if (case.call, None) in changes else {}
    if changed := {index: content for index, content in contents.items() if (case.call, index) in changes}:
        expected["args_after"] = changed
    return expected or {"returns": answers.values["returns"]}


def _collect_answers(
    case: Case, check: list[str] | None, reference: Program, evaluator: Evaluator
) -> _Answers:
    """Run `case` on `reference`, and return the results that `check` names, or with None the default ones."""
    case = _remove_default_output_limit(case)
    if check and "files" in check:
        case = case._replace(expected={"expected_files": {}, **case.expected})
    evaluation = evaluator.evaluate_case(case)
    _require_pass(case, evaluation.message)
    result = evaluation.result
    values: dict[str, Any] = {}
    if not case.halts:
        return _Answers({"output": ""}, False, {})
    with prefix_errors("`check`"):
        names = (
            ["output", *(["returns", "args"] if case.call else _list_default_answers(reference, result))]
            if check is None
            else check
        )
        for name in names:
            if name == "output":
                values[name] = _get_expected_output(case, reference, result, evaluator)
            elif name == "returns" and case.call:
                returned = result.state["returns"]
                returned = BOTTOM if returned is None else returned
                values[name] = Double(returned) if case.return_type == "double" else returned
            elif name == "args" and case.call:
                contents = enumerate(result.state.get("args", ()))
                if after := {index: value for index, value in contents if isinstance(value, str | list)}:
                    values["args_after"] = after
            elif name == "files" and "files" in result.state:
                files = result.state["files"].items()
                values["expected_files"] = {
                    name: data for name, data in files if data != case.files.get(name)
                }
                if not values["expected_files"]:
                    raise UsageError("the reference writes no file")
            elif name == "bitmap" and reference.assembly.address_space:
                values["pixels"] = read_pixels(case.bitmap, result)
            elif name == "reason" or name in result.state.keys() - {"registers"}:
                values[name] = get_answer(result, name)
            elif name[:1].isdigit() and reference.capabilities.has_memory:
                words = {
                    address: result.memory[address] for address in _parse_addresses(name, case.word_stride)
                }
                values.setdefault("words", {}).update(words)
            elif is_label_reference(name) and reference.assembly.debug_info.find_data_range(
                name.split("+")[0]
            ):
                addresses = find_word_addresses(reference.assembly, name)[: limits.MAX_SPEC_NUMBERS]
                if not addresses:
                    raise UsageError(f"the reference has no whole word at {quote(name)}")
                values.setdefault("labeled_words", {})[name] = [
                    result.memory[address] for address in addresses
                ]
            elif "registers" in result.state:
                register, _ = resolve_register(reference.assembly, name, 0)
                values.setdefault("registers", {})[name] = result.registers.get(register, 0)
            else:
                raise UsageError(
                    f"expected `output`, `reason` or `{next(iter(result.state))}`, not {quote(name)}"
                )
    return _Answers(values, evaluation.has_false_positive, measure_run(case, reference, result))


def _get_expected_output(case: Case, reference: Program, result: Result, evaluator: Evaluator) -> str:
    """Return the part of the output in `result` that `case` compares. `evaluator` can rerun `reference`."""
    if case.compare == "after-input":
        return evaluator.record_segments(case)[-1].lstrip()
    if case.compare != "numbers":
        return result.output
    numbers: Sequence[str]
    if reference.assembly.address_space:
        numbers = find_likely_console_results(evaluator.record_segments(case), case.input)
    else:
        prints_only_text = reference.capabilities.prints_only_text
        segments = evaluator.record_segments(case) if prints_only_text else [result.output]
        numbers = find_likely_results(segments, prints_only_text)
    return "".join(f"{number}\n" for number in numbers)


def _check_answers(case: Case, answers: _Answers, reference: Program, evaluator: Evaluator) -> None:
    """Raise `UsageError` if the answers that `case` has from `reference` depend on uninitialized values."""
    has_locations = (
        answers.values.keys() & {"registers", "words", "labeled_words", "returns"}
        and reference.assembly.loader.uninitialized_registers
    )
    if not (answers.has_report or has_locations):
        return
    evaluation = evaluator.evaluate_case(_remove_default_output_limit(case))
    if evaluation.message:
        for location in find_uninitialized_results(case, reference.assembly, evaluation.result):
            raise UsageError(f"`check`: the reference leaves an uninitialized value in {location}")
    _require_pass(case, evaluation.message)


def _remove_default_output_limit(case: Case) -> Case:
    """Lift the default output limit of `case`, which depends on the output that is yet to be recorded."""
    return case._replace(max_output=limits.MAX_CAPTURED_CHARACTERS) if case.max_output is None else case


def _require_pass(case: Case, message: str) -> None:
    """Raise `UsageError` if the reference has failed `case`, which a nonempty `message` indicates."""
    if message:
        input_description = f" with the input {quote_excerpt(case.input)}" if case.input else ""
        raise UsageError(f"the reference fails it{input_description}: {message}")


def _list_default_answers(reference: Program, result: Result) -> list[str]:
    """Return the names in `result` that hold the answer by the convention of the machine of `reference`."""
    if "registers" not in result.state:
        return list(result.state)
    register = reference.capabilities.answer_register
    return [register] if register is not None and register in result.registers else []


def _parse_addresses(text: str, word_stride: int) -> list[int]:
    """Return the addresses of `text`, which is one address or an inclusive range, `word_stride` apart."""
    match = RANGE_PATTERN.fullmatch(text)
    first = parse_address(match[2] if match else text)
    last = parse_address(match[3]) if match else first
    if not 0 <= last - first < limits.MAX_SPEC_NUMBERS:
        raise UsageError(f"{quote(text)} must have from 1 to {limits.MAX_SPEC_NUMBERS:,} addresses")
    return [
        IntegerLiteral(word_address, get_base(first)) for word_address in range(first, last + 1, word_stride)
    ]
