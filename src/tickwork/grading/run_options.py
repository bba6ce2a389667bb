"""Converts a case to the keyword arguments with which one program runs it."""

from typing import Any

from tickwork import limits
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.labels import find_word_addresses
from tickwork.grading.spec import FIXED_CLOCK_TIME, Case
from tickwork.isa.assembly import Assembly
from tickwork.isa.functions import Call


def create_run_options(case: Case, program: Program) -> dict[str, Any]:
    """Return the keyword arguments of `Program.run` for `case`, with the data labels of `program`."""
    assembly = program.assembly
    memory = dict(case.memory)
    for reference, words in case.labeled_memory.items():
        memory.update(zip(find_word_addresses(assembly, reference, len(words)), words, strict=True))
    return {
        "input": case.input,
        "set": case.remove_zeroed_inputs(find_unknown_inputs(case, assembly)).set,
        "memory": memory,
        "arguments": case.arguments,
        "seed": case.seed,
        "max_steps": case.max_steps,
        "sanitize": case.is_sanitized(program.capabilities),
        "check_calls": case.check_calls,
        "max_memory": case.max_memory * limits.MIB,
        "max_output": case.output_limit,
        "clock": FIXED_CLOCK_TIME,
        "call": _create_call(case) if case.call else None,
        **case.models,
    }


def _create_call(case: Case) -> Call:
    expected = case.expected.get("returns")
    result_length = len(expected) if isinstance(expected, list) else 0
    return Call(case.args, case.return_type, result_length, case.convention)


def find_unknown_inputs(case: Case, assembly: Assembly) -> tuple[str, ...]:
    """Return the zeroed inputs of `case` that name no register of `assembly`, and so cannot be set."""
    unknown_names = []
    for name in case.zeroed_inputs:
        try:
            assembly.loader.set_register(assembly.loader.create_unseeded_values(), name, 0)
        except UsageError:
            unknown_names.append(name)
    return tuple(unknown_names)
