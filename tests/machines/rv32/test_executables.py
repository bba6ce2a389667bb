"""ELF executables: the ways in which people build them, their source lines, and the refusals."""

import random
import struct

import pytest
from support.rv32 import C_DIRECTORY, FREESTANDING_OPTIONS, LIBRARY_OPTIONS, compile_source, run_qemu

import tickwork
from tickwork import Debugger, limits

STATISTICS_SOURCE = (C_DIRECTORY / "statistics.c").read_text(encoding="utf-8")
STATISTICS_INPUT = "3\n2.5 1 7\n"
STATISTICS_OUTPUT = "1\n2.5\n7\nmean 3.500, standard deviation 2.550\n"
NULL_POINTER_SOURCE = """\
struct node { int value; struct node *next; };
int sum_values(struct node *node) {
    int total = 0;
    for (;;) {
        total += node->value;
        node = node->next;
    }
}
int main(void) {
    struct node last = {4, 0}, first = {3, &last};
    return sum_values(&first);
}
"""
# It adds 1 to a variable at an odd address, and exits with that and the argument count.
FREESTANDING_SOURCE = """\
        .globl _start
_start: la t0, counter
        lw a0, 0(t0)
        addi a0, a0, 1
        sw a0, 0(t0)
        lw a0, 0(t0)
        lw t1, 0(sp)
        add a0, a0, t1
        li a7, 93
        ecall
        .data
        .byte 0
counter: .4byte 40
"""
# The offsets of fields in the file header, and that of the first program header.
TYPE_OFFSET = 16
MACHINE_OFFSET = 18
ENTRY_OFFSET = 24
SECTION_TABLE_OFFSET = 32
SECTION_COUNT_OFFSET = 48
FIRST_SEGMENT_OFFSET = 52


@pytest.fixture(scope="module")
def freestanding_executable(tmp_path_factory):
    """Return the content of a small executable with debug information."""
    path = tmp_path_factory.mktemp("elf") / "program.s"
    return compile_source(path, FREESTANDING_SOURCE, "-g", *FREESTANDING_OPTIONS).read_bytes()


def load_bytes(data):
    return tickwork.load("program", files={"program": data})


def replace_field(data, offset, field_format, value):
    """Return `data` with `value` in the little-endian field at `offset`."""
    changed = bytearray(data)
    struct.pack_into(f"<{field_format}", changed, offset, value)
    return bytes(changed)


def test_c_example_prints_what_it_prints_under_qemu(tmp_path):
    path = compile_source(tmp_path / "statistics.c", STATISTICS_SOURCE, "-O2", *LIBRARY_OPTIONS)
    assert run_qemu(path, STATISTICS_INPUT) == (STATISTICS_OUTPUT, 0)
    assert tickwork.load(path).run(STATISTICS_INPUT).output == STATISTICS_OUTPUT


def test_picolibc_runs_with_its_own_start_up_code_and_semihosting(tmp_path):
    options = "--specs=picolibc.specs", "--oslib=semihost", "--crt0=semihost"
    source = STATISTICS_SOURCE.replace("return 0;", "return 7;")
    result = tickwork.load(compile_source(tmp_path / "statistics.c", source, *options)).run(STATISTICS_INPUT)
    assert (result.output, result.state["exit_code"]) == (STATISTICS_OUTPUT, 7)


@pytest.mark.parametrize(
    "options",
    [(), ("-s",), ("-Wl,-N,--no-warn-rwx-segments",), ("-Wl,-Ttext=0x80000000",), ("-Wl,-Ttext=0",)],
    ids=["default", "stripped", "one-segment", "high-address", "address-zero"],
)
def test_freestanding_program_runs_wherever_it_is_linked(options, tmp_path):
    path = compile_source(tmp_path / "program.s", FREESTANDING_SOURCE, *options, *FREESTANDING_OPTIONS)
    result = tickwork.load(path).run()
    assert (result.status, result.state["exit_code"]) == ("halted", 42), result.reason


def test_executable_may_use_the_console_services_of_rars(tmp_path):
    # Without an `ebreak` after it, the marker of a semihosting call is only a shift.
    source = ".globl _start\n_start: slli zero, zero, 31; li a0, 5; li a7, 1; ecall; li a7, 10; ecall\n"
    result = tickwork.load(compile_source(tmp_path / "program.s", source, *FREESTANDING_OPTIONS)).run()
    assert (result.status, result.output) == ("halted", "5")


def test_instruction_of_another_extension_names_the_compiler_option(tmp_path):
    source = ".globl _start\n_start: amoswap.w a0, a1, (sp)\n"
    path = compile_source(tmp_path / "program.s", source, "-march=rv32imafd", *FREESTANDING_OPTIONS)
    assert "-march=rv32imfd" in tickwork.load(path).run().diagnostics[0].hint


def test_executable_needs_no_section_headers(freestanding_executable):
    data = replace_field(freestanding_executable, SECTION_TABLE_OFFSET, "I", 0)
    data = replace_field(data, SECTION_COUNT_OFFSET, "I", 0)
    assert load_bytes(data).run().state["exit_code"] == 42


@pytest.mark.parametrize("debug_option", ["-gdwarf-4", "-gdwarf-5"])
def test_fault_shows_the_c_line_after_the_directory_has_moved(debug_option, tmp_path):
    build_directory = tmp_path / "build"
    build_directory.mkdir()
    compile_source(build_directory / "list.c", NULL_POINTER_SOURCE, debug_option, *LIBRARY_OPTIONS)
    directory = build_directory.rename(tmp_path / "moved")
    span = tickwork.load(directory / "list.elf").run().diagnostics[0].span
    assert (span.source.name, span.line, span.text) == (str(directory / "list.c"), 5, "total += node->value;")


def test_fault_without_source_shows_the_disassembly(tmp_path):
    path = compile_source(tmp_path / "list.c", NULL_POINTER_SOURCE, "-g", *LIBRARY_OPTIONS)
    (tmp_path / "list.c").unlink()
    span = tickwork.load(path).run().diagnostics[0].span
    assert "<sum_values+" in span.line_text
    assert span.text == "lw a5, 0(a5)"
    assert span.source.text[span.start : span.end] == span.text


def test_debugger_runs_backwards_to_a_function_and_a_c_line(tmp_path):
    path = compile_source(tmp_path / "list.c", NULL_POINTER_SOURCE, "-g", *LIBRARY_OPTIONS)
    debugger = Debugger(tickwork.load(path))
    debugger.resume().wait()
    for location, expected_line in ("6", 6), ("sum_values", 2):
        debugger.add_breakpoint(location)
        debugger.reverse().wait()
        if location == "sum_values":
            # The loop has passed line 6 twice.
            debugger.reverse().wait()
        assert debugger.frames(1)[0].span.line == expected_line


@pytest.mark.parametrize(
    ("options", "expected_message", "expected_option"),
    [
        (["-march=rv32imc", "-mabi=ilp32"], "compressed instructions", "-march=rv32imfd"),
        (["-march=rv64imfd", "-mabi=lp64d"], "64-bit", "-march=rv32imfd"),
        (["-c"], "object file", "-c"),
        (["-Wl,-e,0x100"], "entry point", "-Wl,-e"),
    ],
)
def test_refusal_names_the_compiler_option(options, expected_message, expected_option, tmp_path):
    path = compile_source(tmp_path / "program.s", FREESTANDING_SOURCE, *FREESTANDING_OPTIONS, *options)
    (error,) = tickwork.check(path)
    assert expected_message in error.message
    assert expected_option in error.hint


@pytest.mark.parametrize(
    ("offset", "field_format", "value", "expected_text"),
    [
        (MACHINE_OFFSET, "H", 8, "is for MIPS"),
        (TYPE_OFFSET, "H", 3, "-static"),
        (FIRST_SEGMENT_OFFSET, "I", 3, "-static"),
        (ENTRY_OFFSET, "I", 0x10076, "not a multiple of 4"),
        # This is the memory size of the third segment, which has the data.
        (FIRST_SEGMENT_OFFSET + 2 * 32 + 20, "I", 0xFFFF0000, "-Os"),
    ],
    ids=["foreign", "shared-object", "interpreter", "misaligned", "oversized"],
)
def test_unsuitable_header_is_refused(offset, field_format, value, expected_text, freestanding_executable):
    with pytest.raises(tickwork.AssemblyError, match=expected_text):
        load_bytes(replace_field(freestanding_executable, offset, field_format, value))


def test_file_above_the_size_limit_is_refused(freestanding_executable):
    with pytest.raises(tickwork.UsageError, match="--gc-sections"):
        load_bytes(freestanding_executable + bytes(limits.MAX_FILE_BYTES))


def test_every_truncation_is_refused(freestanding_executable):
    for length in range(4, len(freestanding_executable), 41):
        with pytest.raises(tickwork.AssemblyError, match="truncated"):
            load_bytes(freestanding_executable[:length])


def test_damaged_files_are_refused_or_run(freestanding_executable):
    generator = random.Random(0)
    outcomes = set()
    for _ in range(150):
        data = bytearray(freestanding_executable)
        for _ in range(4):
            data[generator.randrange(4, generator.choice([150, len(data)]))] = generator.randrange(256)
        try:
            outcomes.add(load_bytes(bytes(data)).run(max_steps=100, engine="python").status)
        except tickwork.AssemblyError:
            outcomes.add("refused")
    assert {"refused", "halted"} <= outcomes
