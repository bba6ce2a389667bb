"""The services, as a MIPS32 program sees them."""

import time
from datetime import datetime

import pytest
from support.system_calls import assemble_calls, run_calls

import tickwork
from tickwork.isa.host import Dialog, DialogKind, Tone
from tickwork.runtime.streams import Input
from tickwork.syscalls import tables
from tickwork.syscalls.descriptions import describe_service

BUFFER = ".data; buffer: .space 32; .text; "
READ_LINE = "la $a0, buffer; li $a1, 32; call(8); call(4); "
ASK = '.data; question: .asciiz "Age?"; buffer: .space 8; .text; la $a0, question; '


@pytest.mark.parametrize(
    ("number", "expected"),
    [(1, "-191"), (11, "A"), (34, "0xffffff41"), (35, "1" * 24 + "01000001"), (36, "4294967105")],
)
def test_integer_formats(number, expected):
    assert run_calls(f"li $a0, -191; call({number})").output == expected


def test_spim_has_its_own_float_formats_and_character_input():
    source = "main: li.s $f12, 0.1\nli $v0, 2\nsyscall\nli.d $f12, 0.1\nli $v0, 3\nsyscall\n"
    source += "li $v0, 12\nsyscall\nli $v0, 12\nsyscall\njr $ra"
    result = tickwork.assemble(source, "mips32", dialect="spim").run("a\nb")
    assert result.output == "0.100000000.100000000000000006"
    assert result.registers["v0"] == ord("\n")


@pytest.mark.parametrize(
    ("source", "input", "expected"),
    [
        ("call(5); show($v0); " + READ_LINE, "12  \r\nnext\r\n", "12 next\n"),
        ("call(5); show($v0); " + READ_LINE, "\n +12 rest", "12  rest\n"),
        ("call(12); show($v0); call(12); show($v0)", "a\nb\n", "97 98 "),
        ("call(12); call(12); call(12); show($v0)", "ab\nc", "10 "),
        ("call(12); show($v0); call(5); show($v0)", "ä\n7", "228 7 "),
        ("call(6); mov.s $f12, $f0; call(2); call(7); mov.d $f12, $f0; call(3)", "2.5 1e10", "2.51.0E10"),
        ("la $a0, buffer; li $a1, 3; call(8); call(4); " + READ_LINE, "abcdef\nxy", "abxy\n"),
        (READ_LINE, "grüße €\n", "grüße €\n"),
        (READ_LINE, "", "\n"),
        ("li $a0, 0; la $a1, buffer; li $a2, 2; call(14); show($v0); call(5); show($v0)", "12345", "2 345 "),
    ],
)
def test_all_reads_share_one_cursor(source, input, expected):
    assert run_calls(BUFFER + source, input).output == expected
    # A reader may deliver any part of the text, and may have nothing yet.
    chunks = iter([chunk for character in input for chunk in (None, character)])
    assert run_calls(BUFFER + source, Input(lambda: next(chunks, ""))).output == expected


def test_invalid_number_is_requested_again_at_a_terminal():
    chunks = iter(["abc 5\n", "7\n"])
    problems = []
    result = run_calls("call(5); show($v0)", Input(lambda: next(chunks, ""), problems.append))
    assert (result.output, problems) == ("7 ", ["the input `abc` is not an integer"])


@pytest.mark.parametrize(
    ("data", "expected"),
    [("€😀".encode(), "€😀"), (b"\xe4 \xc3\xa4", "ä ä"), (b"a\xe2\x82", "aâ\x82")],
)
def test_bytes_form_whole_characters(data, expected):
    assert run_calls("; ".join(f"li $a0, {byte}; call(11)" for byte in data)).output == expected


@pytest.mark.parametrize(
    ("source", "input", "status", "reason"),
    [
        ("call(99)", "", "fault", "no system call with the number 99"),
        ("call(5)", "1.5", "fault", "`1.5` is not an integer"),
        ("call(5)", "2147483648", "fault", "does not fit in 32 bits"),
        ("call(5)", " \n", "fault", "input has ended"),
        ("call(12)", "", "fault", "input has ended"),
        ("call(6)", "x", "fault", "`x` is not a number"),
        ("call(4)", "", "fault", "0x00000000"),
        ("li $a0, -4; call(9)", "", "fault", "negative"),
        ("li $a0, 0x7FFFFFFF; call(9)", "", "fault", "no room"),
        ("loop: li $a0, 4096; call(9); j loop", "", "limit", "memory"),
        ("li $a1, 0; call(42)", "", "fault", "must be positive"),
        ("li $a0, 1; li $a1, 0x10010000; li $a2, 0x7FFFFFFF; call(15)", "", "fault", "0x"),
        ("li $t0, -1; li $a0, 0x7FFFFFFC; sw $t0, ($a0); call(4)", "", "fault", "0x80000000"),
    ],
)
def test_failed_call_names_its_cause_and_prints_nothing(source, input, status, reason):
    result = run_calls(source, input)
    assert (result.status, result.output) == (status, "")
    assert reason in result.reason


def test_failed_call_is_not_counted():
    assert run_calls("call(5)").steps == 1


def test_number_may_be_computed_or_differ_from_the_prediction():
    result = run_calls("li $a0, 65; li $v0, 11; j site; li $v0, 10; site: syscall; call(5); syscall", "34")
    assert result.output == "A0x00000041"


def test_exit_code():
    result = run_calls("li $a0, 3; call(17); call(1)")
    assert (result.status, result.output, result.exit_code, result.to_json()["exit_code"]) == (
        "halted",
        "",
        3,
        3,
    )


def test_arguments_are_on_the_stack():
    result = run_calls(
        "lw $s0, ($sp); show($s0); lw $a0, 4($a1); call(4); lw $a0, ($a1); call(4)", arguments=["ab", "c d"]
    )
    assert result.output == "2 c dab"


def test_seeded_streams_are_independent_java_generators():
    seed = "li $a0, {0}; li $a1, 42; call(40); "
    draw = "li $a0, {0}; call(41); show($a0); "
    source = (
        seed.format(1)
        + seed.format(2)
        + draw.format(1)
        + "li $a0, 9; call(41); "
        + draw.format(2)
        + draw.format(1)
    )
    assert run_calls(source).output == "-1170105035 -1170105035 234785527 "


def test_unseeded_stream_follows_from_the_seed():
    outputs = [run_calls("call(41); show($a0)", seed=seed).output for seed in (1, 1, 2)]
    assert outputs[0] == outputs[1] != outputs[2]


def test_virtual_clock_advances_without_waiting():
    source = (
        "call(30); move $s0, $a0; li $a0, 3600000; "
        "call(32); call(30); subu $s0, $a0, $s0; show($s0); show($a1)"
    )
    assert run_calls(source, clock=datetime(2000, 1, 1), timeout=20).output == "3600001 220 "


def test_real_sleep_takes_its_time_and_can_time_out():
    start = time.monotonic()
    assert run_calls("li $a0, 50; call(32)").steps == 3
    assert time.monotonic() - start >= 0.05
    assert "while sleeping" in run_calls("li $a0, 3600000; call(32)", timeout=0.05).reason


@pytest.mark.parametrize(
    ("input", "expected"), [("42\n", "42 0 "), ("x\n", "0 -1 "), ("", "0 -2 "), ("\n", "0 -3 ")]
)
def test_console_dialog_prompts_once(input, expected):
    chunks = iter([None, None, input])
    result = run_calls(ASK + "call(51); show($a0); show($a1)", Input(lambda: next(chunks, "")))
    assert result.output == "Age?\n" + expected


def test_dialog_with_an_invalid_buffer_prompts_once():
    loop = ASK + "la $a1, buffer; li $s0, 50; loop: li $a2, 8; call(54); addiu $s0, $s0, -1; "
    loop += "la $a1, buffer; movz $a1, $zero, $s0; j loop"
    result = run_calls(loop, "x\n" * 60, engine="python")
    assert (result.status, result.output) == ("fault", "Age?\n" * 51)


def test_user_interface_serves_dialogs_and_tones():
    events = []

    class RecordingInterface:
        def show_dialog(self, dialog):
            events.append(dialog)
            return "a long answer"

        def wait_for_seconds(self, seconds):
            pass

        def play_tone(self, tone):
            events.append(tone)

    source = (
        ASK
        + "la $a1, buffer; li $a2, 8; call(54); call(56); "
        + "la $a0, buffer; call(4); li $a1, 5; li $a3, 90; call(31)"
    )
    assert run_calls(source, user_interface=RecordingInterface()).output == "a long "
    assert events == [
        Dialog(DialogKind.INPUT, "Age?"),
        Dialog(DialogKind.INFORMATION, "Age?-4"),
        Tone(60, 5, 8, 90),
    ]


def test_every_service_has_a_description_with_register_names():
    convention = assemble_calls("nop").assembly.system_calls.convention
    assert describe_service(convention, 7, "$") == "Reads a double into `$f0`."
    assert describe_service(convention, 18, "$") is None
    # Only RV32 has the five argument registers that Linux needs.
    convention = tickwork.assemble("li a7, 1", "rv32").assembly.system_calls.convention
    for table in tables.MARS, tables.SPIM, tables.RARS, tables.VENUS, tables.RIPES, tables.LINUX:
        for number in table:
            assert describe_service(convention._replace(services=table), number).endswith(".")
