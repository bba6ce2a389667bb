"""All tiers and the debugger's replay agree on programs that make system calls in a loop."""

import random
from datetime import datetime

import pytest
from support.random_runs import build_stress_program, get_program_count
from support.system_calls import assemble_calls

from tickwork import Debugger

DATA = '.data; text: .asciiz "a%d€\\n"; empty: .byte 0; buffer: .space 16; .text; li $s0, 12345; '
SCRAMBLE = (
    "li $t0, 1664525; mul $s0, $s0, $t0; addiu $s0, $s0, 12345; rotate: ror $s0, $s0, 7; srav $s1, $s0, $s0; "
)
NATIVE_CALLS = [
    *(f"move $a0, $s1; call({number})" for number in (1, 11, 34, 35, 36)),
    "lui $a0, 0x8000; call(1)",
    "mtc1 $s0, $f12; call(2)",
    "mtc1 $s1, $f12; mtc1 $s0, $f13; call(3)",
    "la $a0, text; call(4)",
    "la $a0, empty; call(4)",
    "li $a0, 1; la $a1, text; andi $a2, $s0, 7; call(15); show($v0)",
    "andi $a0, $s0, 255; call(9); sw $s0, ($v0); show($v0)",
    "li $a0, 1; call(41); show($a0)",
    "li $a0, 1; li $a1, 100; call(42); show($a0)",
    "li $a0, 1; call(43); mov.s $f12, $f0; call(2)",
    "li $a0, 1; call(44); mov.d $f12, $f0; call(3)",
    "call(5); show($v0)",
    "call(12); show($v0)",
]
OTHER_CALLS = [
    "andi $a0, $s0, 1; move $a1, $s1; call(40)",
    "andi $a0, $s0, 3; li $a1, 0x50000001; call(42); show($a0)",
    "la $a0, buffer; li $a1, 16; call(8); call(4)",
    "andi $v0, $s0, 2; addiu $v0, $v0, 34; syscall",
    "andi $a0, $s0, 3; la $a1, text; li $a2, 2; call(15); show($v0)",
    "call(30); show($a0)",
]
TOKENS = ["0", "7", "-12", "+3", "2147483647", "-2147483648", "000000000042", "123456"]
SEPARATORS = [" ", "\n", "\n", " \t\n", "\r\n", "\n\n"]


def create_loop(calls, iteration_count):
    """Return a program that makes `calls` in each of `iteration_count` iterations."""
    body = SCRAMBLE + "; ".join(calls)
    return assemble_calls(
        f"{DATA}li $s7, {iteration_count}; loop: {body}; addiu $s7, $s7, -1; bnez $s7, loop"
    )


def create_random_run(rng):
    """Return a random program, its input and its settings."""
    calls = rng.choices(NATIVE_CALLS, k=rng.randint(1, 4)) + rng.choices(OTHER_CALLS, k=rng.randint(0, 1))
    rng.shuffle(calls)
    tokens = [*rng.choices(TOKENS, k=rng.randrange(50, 300)), rng.choice(["ä", "1x", "-", "2147483648", "1"])]
    input = "".join(token + rng.choice(SEPARATORS) for token in tokens)
    settings = {
        "seed": 1,
        "clock": datetime(2000, 1, 1),
        "max_steps": rng.choice([None, rng.randrange(3000)]),
        "max_output": rng.choice([None, rng.randrange(2000)]),
    }
    return create_loop(calls, 100), input, settings


def summarize_result(result):
    return result.status, result.reason, result.steps, result.output, result.log, result.registers


@pytest.mark.parametrize("seed", range(get_program_count(60)))
def test_tiers_agree(seed):
    rng = random.Random(seed)
    program, input, settings = create_random_run(rng)
    expected = summarize_result(program.run(input, trace=lambda step: None, **settings))
    for engine in "python", "native":
        result = build_stress_program(program, rng).run(input, engine=engine, **settings)
        assert summarize_result(result) == expected


@pytest.mark.parametrize("seed", range(get_program_count(60) // 5))
def test_replay_agrees(seed):
    rng = random.Random(seed)
    program, input, _ = create_random_run(rng)
    debugger = Debugger(program, input, sanitize=seed % 2 == 0)
    debugger.resume().wait()
    expected = summarize_result(debugger.result())
    debugger.goto(rng.randrange(expected[2])).wait()
    debugger.resume().wait()
    assert summarize_result(debugger.result()) == expected


@pytest.mark.parametrize("call", NATIVE_CALLS)
def test_frequent_call_stays_in_native_code(call):
    result = create_loop([call], 5000).run("5\n" * 5000, engine="native")
    assert result.status == "halted"
    assert result.native_steps > 0.97 * result.steps


@pytest.mark.parametrize("sanitize", [False, True])
def test_service_that_is_passed_as_an_argument_runs_in_native_code(sanitize):
    program = assemble_calls(
        "li $s0, 11; jal repeat; li $s0, 1; jal repeat; call(10); "
        "repeat: li $s7, 30000; loop: li $a0, 55; move $v0, $s0; syscall; "
        "addiu $s7, $s7, -1; bnez $s7, loop; jr $ra"
    )
    result = program.run(sanitize=sanitize)
    assert result.output == "7" * 30000 + "55" * 30000
    assert result.native_steps > 0.5 * result.steps


def test_sanitizer_instruments_random_draws():
    program = create_loop([call for call in NATIVE_CALLS if "call(4" in call], 100)
    assert program.run(seed=1, sanitize=True).output == program.run(seed=1).output != ""
