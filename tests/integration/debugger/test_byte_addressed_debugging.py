"""Typed expressions, watchpoints, `why` and frames on MIPS32 and RV32."""

import pytest
from support.debugging import debug_source, get_current_line

from tickwork import Debugger, UsageError, assemble

DATA = (
    ".data; count: .word -2; bytes: .byte -1, 2, 3, 4; single: .float 0.1; .align 3; wide: .double 2.5; "
    'text: .asciz "hi\\n"; buffer: .space 16; array: .word 0, 0, 0, 0; .text; '
)
# The number of the first line after `DATA`.
FIRST_LINE = 11
SYSTEM_CALLS = {"mips32": "li $v0, {}; syscall", "rv32": "li a7, {}; ecall"}


@pytest.fixture(params=["mips32", "rv32"])
def start(request):
    """Return a function that debugs MIPS-like code on each machine. `SERVICE n` is a system call."""
    machine = request.param

    def start_debugger(code, input="", **settings):
        lines = [
            SYSTEM_CALLS[machine].format(line.split()[1]) if line.startswith("SERVICE") else line
            for line in (DATA + code).split("; ")
        ]
        text = "; ".join(lines)
        text = text.replace("$", "") if machine == "rv32" else text.replace(".asciz", ".asciiz")
        return debug_source(machine, text, input, **settings)

    return start_debugger


@pytest.mark.parametrize(
    ("expression", "expected_text"),
    [
        ("[count]", "-2"),
        ("*&count", "-2"),
        ("uword[count]", "4294967294"),
        ("byte[bytes]", "-1"),
        ("ubyte[bytes] + byte[bytes + 1]", "257"),
        ("half[count]", "-2"),
        ("uhalf[bytes + 1]", "770"),
        ("float[single]", "0.1"),
        ("float[single] == 0.1", "1"),
        ("double[wide] * -2 + byte[bytes]", "-6.0"),
        ("double[wide] > 2.5e-1", "1"),
        ("string[text]", '"hi\\n"'),
        ('string[text] == "hi\\n" and string[text] != "hi"', "1"),
        ("byte[text] == 'h'", "1"),
        ("count", "0x10010000 <count>, which holds -2"),
        ("pc", "0x00400000 <main>"),
        ("$pc == main", "1"),
    ],
)
def test_typed_expressions(start, expression, expected_text):
    assert start("main: nop").format_expression(expression) == expected_text


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("count == 3", "is an address"),
        ("array[1]", "have no type"),
        ("[0]", "0x0"),
        ("string[0]", "0x0"),
        ("string[text] + 1", "a string can only"),
        ("[1.5]", "cannot be an address"),
        ("1.5 & 1", "must be integers"),
        ("cuont", "count"),
    ],
)
def test_invalid_expressions_are_explained(start, expression, message):
    with pytest.raises(UsageError, match=message):
        start("nop").evaluate(expression)


def test_register_spellings():
    mips = debug_source("mips32", "hi: li $t0, 5; nop")
    mips.step().wait()
    assert [mips.evaluate(name) for name in ("$t0", "t0", "$8", "$hi", "hi")] == [5, 5, 5, 0, 0x400000]
    riscv = debug_source("rv32", "li t0, 5; nop")
    riscv.step().wait()
    assert [riscv.evaluate(name) for name in ("$t0", "t0", "$5", "x5")] == [5, 5, 5, 5]


def test_double_occupies_a_register_pair_on_mips32():
    debugger = debug_source("mips32", "nop; add.d $f4, $f2, $f2; nop; nop")
    debugger.set("f2.double", "1.25")
    debugger.add_watchpoint("$f4.double")
    assert debugger.resume().wait().message == "watchpoint 1: $f4.double goes from 0.0 to 2.5"
    groups = dict(debugger.list_register_groups())
    assert (groups["Double precision"]["$f4.double"], debugger.evaluate("f5.bits")) == (2.5, 0x40040000)
    assert debugger.why("f3").wait().message.startswith("you set $f3")
    with pytest.raises(UsageError, match="even number"):
        debugger.evaluate("f3.double")


def test_float_register_keeps_its_precision_on_rv32():
    debugger = debug_source("rv32", "fadd.s fa1, fa0, fa0; nop")
    with pytest.raises(UsageError, match=r"fa0\.float"):
        debugger.set("fa0", "1.5")
    debugger.set("fa0.float", "1")
    debugger.set("fa0", "0.05")
    debugger.step().wait()
    assert (debugger.format_value(debugger.values()["fa1"]), debugger.evaluate("fa1 == 0.1")) == ("0.1", 1)


def test_assignments_are_replayed_and_found_by_overlap(start):
    debugger = start("nop; nop; nop; end: nop")
    debugger.step().wait()
    debugger.set("byte[count + 1]", 0)
    debugger.set("buffer", '"abc"')
    debugger.set("double[wide]", "1 / 4.0")
    debugger.set("pc", "end")
    debugger.goto(0).wait()
    assert debugger.evaluate("[count]") == -2
    assert debugger.resume().wait().reason == "halted"
    values = [debugger.evaluate(text) for text in ("steps", "uhalf[count]", "string[buffer]", "double[wide]")]
    assert values == [2, 0xFE, "abc", 0.25]
    assert (debugger.why("count").wait().message[:7], debugger.steps) == ("you set", 1)
    for name, value in [("byte[count]", "256"), ("count", "1.5"), ("text", '"too long"'), ("pc", "2")]:
        with pytest.raises(UsageError):
            debugger.set(name, value)


def test_watchpoint_sees_every_overlapping_store(start):
    debugger = start(
        "la $t0, array; li $t1, 7; sb $t1, 3($t0); sb $t1, 6($t0); sw $t1, 8($t0); sw $t1, 4($t0)"
    )
    debugger.add_watchpoint("[array + 4]")
    assert debugger.resume().wait().message == "watchpoint 1: [array + 4] goes from 0 to 458752"
    assert debugger.resume().wait().message == "watchpoint 1: [array + 4] goes from 458752 to 7"
    debugger.delete_breakpoint()
    debugger.add_watchpoint("array")
    messages = [debugger.reverse().wait().message for _ in range(3)]
    assert messages[1:] == [
        "watchpoint 2: [array + 8] goes from 0 to 7",
        "watchpoint 2: byte[array + 6] goes from 0 to 7",
    ]
    debugger.why("half[array + 2]").wait()
    assert get_current_line(debugger) == FIRST_LINE + 2


def test_system_calls_write_and_read_only_their_range(start):
    debugger = start("la $a0, buffer; li $a1, 16; SERVICE 8; SERVICE 4; nop", "abc\n")
    debugger.add_watchpoint("byte[buffer + 9]", "access")
    debugger.add_watchpoint("string[buffer]")
    debugger.add_watchpoint("byte[buffer + 1]", "read")
    assert debugger.resume().wait().message == 'watchpoint 2: string[buffer] goes from "" to "abc\\n"'
    assert debugger.resume().wait().message == "watchpoint 3: byte[buffer + 1] is read as 98"
    assert debugger.why("byte[buffer + 5]").wait().message.startswith("no instruction")
    debugger.why("byte[buffer + 4]").wait()
    assert (get_current_line(debugger), debugger.output.text) == (FIRST_LINE + 3, "")


def test_heap_can_be_watched_back_to_before_its_allocation(start):
    debugger = start(
        "la $t0, count; sw $t0, 0($t0); li $a0, 8; SERVICE 9; li $t0, 0x10040000; sw $t0, 4($t0)"
    )
    debugger.resume().wait()
    debugger.add_watchpoint("[t0 + 4]")
    assert [debugger.reverse().wait().reason for _ in range(2)] == ["watchpoint", "start"]


def test_condition_on_unmapped_memory_is_false(start):
    debugger = start("li $t0, 0; li $t1, 2; loop: nop; la $t0, text; addi $t1, $t1, -1; bnez $t1, loop")
    debugger.add_breakpoint("loop", '[t0] != 1 or string[t0] == "x"')
    assert (debugger.resume().wait().reason, debugger.evaluate("t1")) == ("breakpoint", 1)


def test_conditions_and_watchpoints_run_in_native_code(start):
    debugger = start(
        "la $t0, array; li $t1, 3000000; loop: sw $t1, 0($t0); sw $zero, 4($t0); addi $t1, $t1, -1; "
        "bnez $t1, loop"
    )
    debugger.add_watchpoint("[array + 4]")
    debugger.add_watchpoint("count", "read")
    debugger.add_breakpoint("loop", "[t0] == 5 and float[single] < 1.0")
    assert (debugger.resume().wait().reason, debugger.evaluate("t1")) == ("breakpoint", 4)
    result = debugger.result()
    assert result.native_steps > 0.9 * result.steps


def test_unwritten_register_only_warns(start):
    debugger = start("addi $a0, $t3, 0; SERVICE 1")
    assert (debugger.resume().wait().reason, debugger.output.text) == ("halted", "0")
    debugger.goto(0).wait()
    debugger.resume().wait()
    [warning] = debugger.result().diagnostics
    assert (warning.severity, "t3" in warning.message) == ("warning", True)


def test_frames_have_names_and_saved_registers(start):
    debugger = start(
        "main: jal outer; SERVICE 10; outer: addi $sp, $sp, -12; sw $ra, 8($sp); sw $s0, 0($sp); "
        "loop: jal inner; lw $ra, 8($sp); addi $sp, $sp, 12; jr $ra; inner: nop; jr $ra"
    )
    debugger.add_breakpoint("*inner + 4")
    debugger.resume().wait()
    frames = debugger.list_stack_frames()
    assert [(entry.frame.function, len(entry.addresses)) for entry in frames] == [
        ("inner", 0),
        ("outer", 12),
        ("main", 0),
    ]
    assert [(slot.saved_register or "").lstrip("$") for slot in frames[1].slots] == ["s0", "", "ra"]
    assert frames[1].slots[2].value == frames[2].frame.pc + 4


def test_next_steps_over_pseudo_instruction_and_delay_slot():
    source = "li $t0, 0x12345678\njal callee\nli $t1, 1\nli $v0, 10\nsyscall\ncallee: jr $ra\nnop"
    debugger = Debugger(assemble(source, "mips32", rules={"delayed-branches": "on"}))
    debugger.next().wait()
    assert (debugger.steps, get_current_line(debugger)) == (2, 2)
    debugger.next().wait()
    assert (debugger.steps, get_current_line(debugger)) == (6, 4)
    debugger.add_breakpoint(7)
    debugger.reverse().wait()
    assert [frame.span.line for frame in debugger.frames()] == [7, 2]


def test_exception_entry_writes_registers_instead_of_the_instruction():
    debugger = debug_source(
        "mips32",
        DATA.replace("asciz", "asciiz") + "la $t0, count; sw $t0, 1($t0); nop; "
        ".ktext 0x80000180; mfc0 $k0, $14; addi $k0, $k0, 4; mtc0 $k0, $14; eret",
    )
    debugger.add_watchpoint("$cause")
    debugger.add_watchpoint("count", "access")
    assert debugger.resume().wait().message == "watchpoint 1: $cause goes from 0 to 20"
    assert debugger.frames(1)[0].function == "the exception handler"
    assert debugger.resume().wait().reason == "halted"
    assert debugger.why("count").wait().message.startswith("no instruction")
    debugger.why("vaddr").wait()
    assert get_current_line(debugger) == FIRST_LINE + 1


def test_memory_formats(start):
    debugger = start("main: nop; nop")

    def examine_values(address, format):
        return [row.values for row in debugger.examine_memory(address, format)]

    assert examine_values("bytes", "2xb") == [["0xff", "0x02"]]
    assert examine_values("bytes", "-1dw") == [["-2"]]
    assert examine_values("wide", "gf") == [["2.5"]]
    assert examine_values("text", "2c") == [["104 'h'", "105 'i'"]]
    assert examine_values("text", "2s") == [['"hi\\n"'], ['""']]
    assert [row.is_current for row in debugger.examine_memory("pc", "5i")] == [True, False]
    stack_pointer = debugger.evaluate("sp")
    assert debugger.read_memory(stack_pointer - 2, 2).uninitialized_offsets == {0, 1}
    assert (debugger.read_memory(0x10010000, 2).data, debugger.read_memory(0, 4).data) == (b"\xfe\xff", b"")


def test_models_count_only_the_program_and_go_backward(start):
    debugger = start("la $t0, array; lw $t1, 0($t0); sw $t1, 0($t0); lw $t1, 64($t0); nop", dcache="")
    debugger.add_watchpoint("[array]")
    debugger.add_breakpoint(FIRST_LINE + 4, "dcache.misses == 2 and [count] < 0")
    assert debugger.resume().wait().reason == "breakpoint"
    assert "3 (2 reads, 1 writes)" in debugger.format_model_summary()
    debugger.back().wait()
    assert debugger.evaluate("dcache.misses") == 1


def test_replay_repeats_input_random_numbers_time_heap_and_keys(start):
    debugger = start(
        "li $s0, 3; loop:; SERVICE 5; li $a0, 0; SERVICE 41; SERVICE 1; SERVICE 30; SERVICE 1; li $a0, 5000; "
        "SERVICE 9; addi $s0, $s0, -1; bnez $s0, loop; li $t0, 0xffff0000; poll: lw $t1, 0($t0); "
        "beqz $t1, poll; lw $t2, 4($t0); lw $t3, 4($t0); nop",
        "1\n2\n3\nkey",
    )
    states = []
    while not debugger.has_ended:
        states.append((debugger.values(), debugger.output.text, debugger.read_memory(0xFFFF0000, 8).data))
        debugger.step().wait()
    assert debugger.evaluate("t3") == ord("e")
    for step, expected_state in reversed(list(enumerate(states))):
        debugger.goto(step).wait()
        keyboard_data = debugger.read_memory(0xFFFF0000, 8).data
        assert (debugger.values(), debugger.output.text, keyboard_data) == expected_state
