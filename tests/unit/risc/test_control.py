"""The entry rule, indirect jumps, delay slots, and the control flow that tools see."""

import pytest

import tickwork

DELAYED = {"delayed-branches": "on"}
PRINT_A0 = "li $v0, 1\nsyscall\n"
EXIT = "li $v0, 10\nsyscall\n"


def run_mips(source, rules=None, **settings):
    return tickwork.assemble(source, "mips32", rules=rules or {}).run(max_steps=10_000, **settings)


@pytest.mark.parametrize(
    ("before_main", "expected_output"),
    [
        ("li $a0, 7\n", "7"),
        ("li $a0, 7\njr $ra\n", "0"),
        ("li $a0, 7\n" + EXIT, "0"),
        ("li $a0, 7\njal main\n" + EXIT, "7"),
        ("li $a0, 7\nla $t0, main\njalr $t0\n" + EXIT, "7"),
        ("li $a0, 7\njalr $a1\njr $ra\n", "0"),
    ],
)
def test_execution_starts_at_main_only_if_it_is_unreachable(before_main, expected_output):
    result = run_mips(f"{before_main}main: {PRINT_A0}jr $ra")
    assert (result.status, result.output) == ("halted", expected_output)


@pytest.mark.parametrize("source", ["", ".data\n.word 1", ".ktext 0x80000180\nbreak"])
def test_program_without_user_text_halts_at_once(source):
    result = run_mips(source)
    assert (result.status, result.steps) == ("halted", 0)


@pytest.mark.parametrize("engine", ["python", "native"])
def test_indirect_calls_reach_every_block_of_text(engine):
    functions = "".join(
        f".text {0x500000 + 0x1000 * n}\nf{n}: addi $a0, $a0, {10**n}\njr $ra\n" for n in range(4)
    )
    calls = "".join(f"la $t0, f{n}\njalr $t0\n" for n in range(4))
    result = run_mips(
        f"li $s0, 3\nloop: {calls}addi $s0, $s0, -1\nbnez $s0, loop\n{PRINT_A0}{functions}", engine=engine
    )
    assert (result.status, result.output) == ("halted", "3333")


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize(
    ("source", "expected_output"),
    [
        ("li $t0, 300\nloop: addi $t0, $t0, -1\nbnez $t0, loop\naddi $a0, $a0, 1\n" + PRINT_A0, "300"),
        ("la $t0, done\njr $t0\nli $t0, 0\nli $a0, 9\ndone: " + PRINT_A0, "0"),
        ("li $v0, 1\nli $a0, 4\nj done\nsyscall\nli $a0, 5\ndone: syscall", "44"),
        (f"jal f\nli $a0, 1\n{PRINT_A0}{EXIT}f: jr $ra\naddi $a0, $a0, 10", "11"),
    ],
)
def test_delay_slot_runs_before_the_transfer(source, expected_output, engine):
    result = run_mips(source, DELAYED, engine=engine)
    assert (result.status, result.output) == ("halted", expected_output)


def test_profile_counts_a_delay_slot_on_both_edges():
    source = "li $t0, 3\nloop: addi $t0, $t0, -1\nbnez $t0, loop\nnop\n"
    profile = run_mips(source, DELAYED, profile=True).profile
    assert profile.counts == [1, 3, 3, 3]
    assert [(loop.first_line, loop.last_line, loop.steps) for loop in profile.loops] == [(2, 4, 9)]


def test_far_call_is_a_call_in_the_graph_and_a_function_in_the_profile():
    program = tickwork.assemble("main: call f\ncall f\nli a7, 10\necall\nf: nop\nret", "rv32")
    assert 'n0 -> n6 [label="  call "' in program.graph().dot()
    assert program.run(profile=True).profile.functions == [("main", 6), ("f", 4)]


@pytest.mark.parametrize("name", ["t0", "$t0", "$8", "T0"])
def test_register_is_set_by_any_spelling(name):
    assert run_mips("nop", set={name: 5}).registers["t0"] == 5


def test_trace_has_byte_addresses_and_data_symbols():
    steps = []
    run_mips(
        ".data\narray: .space 8\n.text\nla $t0, array\nsb $t0, 5($t0)\nsw $t0, ($t0)", trace=steps.append
    )
    assert [(step.pc, step.writes) for step in steps[1:]] == [
        (0x400004, {"$t0": 0x10010000}),
        (0x400008, {"byte [0x10010005 <array+5>]": 0}),
        (0x40000C, {"[0x10010000 <array>]": 0x10010000}),
    ]
