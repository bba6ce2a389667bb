"""Files are confined to the allowed directory, and Linux's calls report errors by number."""

import struct

import pytest
from support.system_calls import run_calls

import tickwork
from tickwork.machines.rv32.assembly import Rv32Assembly
from tickwork.syscalls import tables


def format_open(name, flags):
    """Return source that opens `name` with `flags` into `$s0`, and defines `text`."""
    return (
        f'.data; name: .asciiz "{name}"; text: .asciiz "hello"; '
        f".text; la $a0, name; li $a1, {flags}; call(13); move $s0, $v0; "
    )


WRITE_TEXT = "move $a0, $s0; la $a1, text; li $a2, 5; call(15); show($v0); move $a0, $s0; call(16)"


@pytest.mark.parametrize(
    ("flags", "output", "content"),
    [(1, "5 ", "hello"), (9, "5 ", "old texthello"), (0, "-1 ", "old text"), (2, "-1 ", "old text")],
)
def test_flags_select_what_a_write_does(tmp_path, flags, output, content):
    (tmp_path / "a.txt").write_text("old text")
    assert run_calls(format_open("a.txt", flags) + WRITE_TEXT, allow_dir=tmp_path).output == output
    assert (tmp_path / "a.txt").read_text() == content


@pytest.mark.parametrize("name", ["missing.txt", ".", ""])
def test_unreadable_file_gives_minus_one(tmp_path, name):
    assert run_calls(format_open(name, 0) + "show($s0)", allow_dir=tmp_path).output == "-1 "
    assert not list(tmp_path.iterdir())


def test_read_length_may_exceed_the_buffer(tmp_path):
    (tmp_path / "a.txt").write_text("abc")
    source = (
        "move $a0, $s0; la $a1, text; li $a2, 0x7FFFFFFF; "
        "call(14); call(14); show($v0); la $a0, text; call(4)"
    )
    assert run_calls(format_open("a.txt", 0) + source, allow_dir=tmp_path).output == "0 abclo"


@pytest.mark.parametrize("name", ["../outside.txt", "link.txt"])
def test_file_outside_the_directory_is_a_fault(tmp_path, name):
    allowed_directory = tmp_path / "allowed"
    allowed_directory.mkdir()
    (allowed_directory / "link.txt").symlink_to(tmp_path / "outside.txt")
    result = run_calls(format_open(name, 1), allow_dir=allowed_directory)
    assert result.status == "fault"
    assert "--allow-dir" in result.diagnostics[-1].hint
    assert not (tmp_path / "outside.txt").exists()


def test_standard_error_goes_to_the_log():
    result = run_calls('.data; text: .asciiz "hello"; .text; li $s0, 2; ' + WRITE_TEXT)
    assert (result.output, result.log) == ("5 ", "hello")


@pytest.fixture
def run_on_linux(monkeypatch):
    """Return a function that runs RV32 source with Linux's services."""
    create_convention = Rv32Assembly.create_convention
    monkeypatch.setattr(
        Rv32Assembly,
        "create_convention",
        lambda assembly: create_convention(assembly)._replace(services=tables.LINUX, uses_linux_stack=True),
    )
    return lambda text, **settings: tickwork.assemble(text.replace("; ", "\n"), "rv32").run(**settings)


@pytest.mark.parametrize(("number", "expected"), [(57, -9), (63, -9), (80, -9), (999, -38)])
def test_linux_errors_are_negated_numbers(run_on_linux, number, expected):
    assert run_on_linux(f"li a0, 7; li a7, {number}; ecall").registers["a0"] == expected


def test_linux_writes_vectors_and_reports_the_length(run_on_linux, tmp_path):
    source = (
        '.data; status: .space 128; vectors: .word name, 1, name, 5; name: .string "a.txt"; .text; '
        "li a0, -100; la a1, name; li a2, 0x42; li a7, 56; ecall; mv s0, a0; "
        "la a1, vectors; li a2, 2; li a7, 66; ecall; mv a0, s0; la a1, status; li a7, 80; ecall"
    )
    result = run_on_linux(source, allow_dir=tmp_path)
    assert (tmp_path / "a.txt").read_text() == "aa.txt"
    assert struct.unpack("<q", result.memory.read_bytes(result.registers["a1"] + 48, 8)) == (6,)


def test_brk_refuses_too_much_and_clears_released_memory(run_on_linux):
    source = (
        "li a7, 214; li a0, 0; ecall; mv s0, a0; addi a0, s0, 8; ecall; sw s0, (s0); mv a0, s0; ecall; "
        "addi a0, s0, 8; ecall; lw s1, (s0); li a0, 0x70000000; ecall; sub s2, a0, s0"
    )
    registers = run_on_linux(source).registers
    assert (registers["s1"], registers["s2"]) == (0, 8)


def test_linux_stack_starts_with_the_program_name(run_on_linux):
    result = run_on_linux("lw s0, (sp); lw s1, 8(sp); lw s2, 12(sp); li a7, 93; ecall", arguments=["xy"])
    registers = result.registers
    assert (registers["sp"] % 16, registers["s0"], registers["s2"]) == (0, 2, 0)
    assert result.memory.read_bytes(registers["s1"], 3) == b"xy\0"
