"""The sanitizer on byte-addressed memory."""

import pytest
from support.byte_machine import UNDEFINED_REGISTER, create_byte_program

STACK = 0x7FFFE000
DATA = 0x10000000
# The registers 5 and 6 point into the stack and into the static data.
PROLOGUE = [("set", 5, STACK), ("set", 6, DATA)]


@pytest.fixture(params=["python", "native"])
def run_sanitized(request):
    return lambda *code: create_byte_program([*PROLOGUE, *code]).run(engine=request.param, sanitize=True)


def test_static_data_is_defined_even_beyond_its_initial_content(run_sanitized):
    result = run_sanitized(("load", 0, 6, 0x3F000), ("print", 0), ("sum_bytes", 0, 6, 0x40000))
    assert (result.status, result.output) == ("halted", "0 ")


@pytest.mark.parametrize("address", [STACK, 0x10040000])
def test_stack_and_heap_are_zero_but_undefined(run_sanitized, address):
    result = run_sanitized(("set", 5, address), ("load", 0, 5), ("print", 0))
    assert result.reason.startswith(f"the memory at address {address:#x} was never written")
    assert result.registers["r0"] == 0


def test_a_copy_is_no_error_and_keeps_the_origin(run_sanitized):
    result = run_sanitized(("load", 0, 5, 8), ("store", 0, 6), ("load", 1, 6, 2, 1), ("print", 1))
    assert result.steps == len(PROLOGUE) + 3
    assert result.reason.startswith(f"the memory at address {STACK + 8:#x} was never written")
    assert result.diagnostics[-1].hint.startswith("line 3 loaded it")


def test_defining_a_byte_keeps_the_origin_of_its_neighbours(run_sanitized):
    result = run_sanitized(
        ("store", UNDEFINED_REGISTER, 5),
        ("store", 6, 5, 0, 1),
        ("load", 0, 5, 0, 1),
        ("print", 0),
        ("load", 0, 5, 1, 1),
        ("print", 0),
    )
    assert result.output == "0 "
    assert result.reason.startswith(f"`r{UNDEFINED_REGISTER}` was never written")


@pytest.mark.parametrize(("is_signed", "status"), [(False, "halted"), (True, "fault")])
def test_only_a_signed_load_extends_undefined_bits(run_sanitized, is_signed, status):
    result = run_sanitized(("load", 0, 5, 0, 1, is_signed), ("and_constant", 0, 0, -256), ("print", 0))
    assert result.status == status


def test_the_host_defines_what_it_writes_and_uses_what_it_reads(run_sanitized):
    result = run_sanitized(
        ("fill_bytes", 0, 5, 3), ("sum_bytes", 0, 5, 3), ("print", 0), ("sum_bytes", 0, 5, 4)
    )
    assert result.output == "21 "
    assert result.reason == (
        f"the memory at address {STACK + 3:#x} was never written, but its value is read by this system call"
    )


def test_an_argument_of_a_host_call_is_a_use(run_sanitized):
    assert "is passed to this system call" in run_sanitized(("sum_bytes", 0, UNDEFINED_REGISTER, 0)).reason
