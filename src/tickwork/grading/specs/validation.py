"""Checks that a spec is valid for a machine, so that a typo in it does not fail every submission."""

from tickwork import machines
from tickwork.api.initial_state import set_registers
from tickwork.api.instrumented_program import parse_models
from tickwork.api.loader import AssemblyError, assemble
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.comparison import resolve_register
from tickwork.grading.forbidden import check_forbidden_names
from tickwork.grading.requirements import RECURSION
from tickwork.grading.spec import LABELED_KEYS, Case, Spec
from tickwork.grading.specs.functions import check_argument_after
from tickwork.grading.specs.values import RANGE_PATTERN, prefix_errors
from tickwork.isa.capabilities import InputKind
from tickwork.isa.functions import get_value_type
from tickwork.isa.machine import Machine
from tickwork.syntax.diagnostics import quote
from tickwork.syscalls.bitmap import Bitmap

_MACHINE_DEPENDENT_FIELDS = (
    "memory",
    "labeled_memory",
    "arguments",
    "check_calls",
    "call",
    "args",
    "convention",
    "files",
    "bitmap",
    "erroneous_halt",
)


def assemble_empty_program(machine: str) -> Program:
    """Return the shortest program for `machine`, with which its register names can be resolved."""
    return assemble(machines.get_capabilities(machine).empty_program, machine)


def validate_spec(spec: Spec, machine: str) -> None:
    """Raise `UsageError` if `spec` has an option, instruction, key or register that `machine` lacks."""
    machines.get_machine(machine).language.resolve_options(**spec.assembler_options)
    check_forbidden_names(spec.forbid, machine)
    has_functions = bool(machines.get_capabilities(machine).argument_types)
    check_forbidden_names(
        [name for name in spec.require if name != RECURSION or not has_functions], machine, "require"
    )
    if spec.driver and type(machines.get_machine(machine)).link_driver is Machine.link_driver:
        raise UsageError(f"`driver`: the machine {machine} links no files; use `call`")
    try:
        empty_program = assemble_empty_program(machine)
    except AssemblyError:
        # A plug-in machine need not declare an empty program. Its cases are then checked when they run.
        return
    for case in spec.cases:
        with prefix_errors(f"case {quote(case.name)}"):
            _check_case(case, empty_program)


def _check_case(case: Case, empty_program: Program) -> None:
    """Raise `UsageError` if `case` is invalid for the machine of `empty_program`."""
    capabilities = empty_program.capabilities
    valid_keys = {"output", "reason", *capabilities.result_fields}
    if capabilities.has_memory:
        valid_keys |= {"memory", "words"}
    assembly = empty_program.assembly
    if assembly.address_space:
        valid_keys |= {*LABELED_KEYS, "arguments", "check_calls", "bitmap", "pixels"}
    if capabilities.argument_types:
        valid_keys |= {"call", "args", "returns"}
    if capabilities.argument_types and capabilities.has_memory:
        valid_keys |= {"args_after", "convention"}
    if capabilities.has_file_access:
        valid_keys |= {"files", "expected_files"}
    if capabilities.has_erroneous_halt:
        valid_keys.add("erroneous_halt")
    if case.models and assembly.dependence_analysis:
        valid_keys.update(case.models)
    options = [key for key in _MACHINE_DEPENDENT_FIELDS if getattr(case, key)]
    for key in [*case.expected, *options, *case.models]:
        if key in LABELED_KEYS and key not in valid_keys:
            raise UsageError(f"`{LABELED_KEYS[key]}`: the machine {empty_program.machine} has no data labels")
        if key not in valid_keys:
            raise UsageError(f"`{key}` means nothing on the machine {empty_program.machine}")
    parse_models(case.models)
    _check_call(case, empty_program)
    if "pixels" in case.expected and len(case.expected["pixels"]) != Bitmap(**case.bitmap).byte_count:
        raise UsageError("`pixels` does not have the size of `bitmap`")
    _check_addresses(case, capabilities.word_stride)
    # Only a machine that reads text could take a range literally.
    if capabilities.input_kind is not InputKind.TEXT and (match := RANGE_PATTERN.search(case.input)):
        raise UsageError(f"`input`: to draw from the range {quote(match[0])}, add `generate = 1` or more")
    if not capabilities.has_program_defined_registers:
        with prefix_errors("`set`"):
            set_registers(assembly, assembly.loader.create_unseeded_values(), case.set)
        with prefix_errors("`registers`"):
            for name, value in case.expected.get("registers", {}).items():
                resolve_register(assembly, name, value)


def _check_addresses(case: Case, word_stride: int) -> None:
    """Raise `UsageError` unless the addresses in `case` suit a machine with `word_stride`."""
    for address in (*case.memory, *case.expected.get("words", ())):
        if case.word_stride != word_stride:
            raise UsageError("its addresses depend on the machine; name that with `machine` at the top")
        if address % word_stride:
            raise UsageError(f"the address {address:#x} of a word is not a multiple of {word_stride}")


def _check_call(case: Case, empty_program: Program) -> None:
    """Raise `UsageError` if the function call of `case` is invalid for the machine of `empty_program`."""
    if not case.call:
        if case.args or case.expected.keys() & {"returns", "args_after"}:
            raise UsageError('`args` and `returns` belong to a function; name it, as in `call = "gcd"`')
        return
    valid_types = empty_program.capabilities.argument_types
    # A list as a result is the whole stack, on a machine that has one.
    result_types = [] if case.return_type == "list" else [case.return_type]
    for value_type in (*map(get_value_type, case.args), *result_types):
        if value_type not in valid_types:
            raise UsageError(
                f"a function on the machine {empty_program.machine} takes and returns no {value_type}"
            )
    for index, content in case.expected.get("args_after", {}).items():
        check_argument_after(case.args, index, content)
    for key, value in case.convention.items():
        with prefix_errors(f"`convention`: `{key}`"):
            for name in () if isinstance(value, int) else [value] if isinstance(value, str) else value:
                resolve_register(empty_program.assembly, name, 0)
