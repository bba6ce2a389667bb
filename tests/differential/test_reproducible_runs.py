"""Limits, infinite loops and the JIT's decisions follow from the program, input and settings alone."""

import tracemalloc
from collections import Counter

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork import limits
from tickwork.api.program import Program
from tickwork.engine import executor
from tickwork.engine.tuning import Tuning

BENCHMARKS = PROJECT_ROOT / "bench" / "programs"
ODD_SLICES = Tuning(python_slice_steps=777, native_slice_steps=5003, python_tier_threshold=3)
COUNTERS = " ".join(f"r{number}+" for number in range(10, 110))
COLLATZ = "init a 27 again: halve(a) -> again add(a, b) double(b) move(b, a) a+ a+ a+ a+ a+ -> again halt"
PRINT_THEN_SPIN = """
    addi zero t0 0
    addi zero t1 3000
count: sysout t0
    addi t0 t0 1
    bgt t1 t0 count
spin: xor t0 t1 t0
    addi t0 t0 1
    roli t0 t0 3
    jmp spin
"""
NIP_COPIES = """
function main
    slot n = 20, x = 3, {slots}
square:
    mul x, x, x
    sub n, 1, n
    cgt n, square
    {copies}
end
"""


def get_outcome(result):
    lines = [diagnostic.span.line for diagnostic in result.diagnostics]
    return result.status, result.reason, result.steps, result.output, result.state, lines


def run_in_every_configuration(source, machine, **settings):
    """Return the result of `source`, after checking that no engine, tuning or warm cache changes it."""
    results = []
    for engine, tuning in (("python", None), ("auto", None), ("native", None), ("auto", ODD_SLICES)):
        assembled = tickwork.assemble(source, machine)
        program = Program(machine, assembled.assembly, [], tuning)
        results += [program.run(engine=engine, seed=1, timeout=20, **settings) for _ in range(2)]
    assert [result.steps for result in results] == [results[0].steps] * len(results)
    assert all(get_outcome(result) == get_outcome(results[0]) for result in results)
    return results[0]


@pytest.mark.parametrize(
    ("machine", "source"),
    [
        ("register", "a+ b+ -> 0"),
        ("register", "init n 10^60 l: n- -> , spin a+ -> l spin: b+ -> spin"),
        ("register", "init a 1 l: double(a) -> l"),
        ("register", COLLATZ),
        ("ourmips", PRINT_THEN_SPIN),
        ("stack", "push 1\nint 0\nl: jmp l"),
        ("nip", "function main\nslot n = 0, d\ndict d\nput d, 1, 2\nl:\nadd n, 1, n\ncnt l\nend"),
    ],
    ids=["counters", "after-a-long-loop", "doubling", "no-exit", "after-output", "stack", "nip"],
)
def test_an_infinite_loop_is_reported_at_one_step(machine, source):
    assert "never ends" in run_in_every_configuration(source, machine).reason


@pytest.mark.parametrize("max_steps", [None, 10**30])
@pytest.mark.parametrize(
    "source",
    [
        'eval "" a ::= 2**400000; '
        + " ".join(f'eval "" r{number} ::= a + {number};' for number in range(40)),
        "init a 2^400000 " + " ".join(f"init r{number} 0 copy(a, r{number})" for number in range(25)),
        f"init a 2^400000 l: a- -> , done {COUNTERS} -> l done:",
    ],
    ids=["eval", "many-loops", "one-loop"],
)
def test_the_integer_memory_limit_is_reached_at_one_step(source, max_steps):
    result = run_in_every_configuration(
        f"{source} halt", "register", max_memory=limits.MIB, max_steps=max_steps
    )
    if max_steps is None or "eval" in source:
        assert result.reason == "the program needs more than 1 MiB of memory"
    assert sum(value.bit_length() for value in result.registers.values()) <= 8 * limits.MIB


def test_a_temporary_peak_reaches_the_limit_exactly_as_in_a_trace():
    names = [f"s{number}" for number in range(8)]
    copies = [f"add x, 1, {name}" for name in names] + [f"store 0, {name}" for name in names]
    source = NIP_COPIES.format(slots=", ".join(names), copies="\n".join(copies))
    result = run_in_every_configuration(source, "nip", max_memory=limits.MIB)
    traced = tickwork.assemble(source, "nip").run(max_memory=limits.MIB, trace=lambda step: None)
    assert (result.reason, result.steps) == ("the program needs more than 1 MiB of memory", traced.steps)
    assert run_in_every_configuration(source, "nip", max_memory=2 * limits.MIB).status == "halted"


def test_a_hot_loop_that_creates_large_integers_stops_at_the_exact_step():
    copies = " ".join(f'eval "" r{number} ::= 1 << (i > 200 ? 500000 : 1);' for number in range(30))
    source = f"l: i+ {copies} -> l"
    result = run_in_every_configuration(source, "register", max_memory=limits.MIB)
    assert result.steps == 200 * 31 + 1 + limits.MIB // 62_501


@pytest.mark.parametrize("max_steps", [None, 10**9])
def test_the_size_limit_is_reached_at_one_step(max_steps):
    source = "function main\nslot n = 1000, x = 1, factor = 2, k = 19\nsquare:\nmul factor, factor, factor\n"
    source += "sub k, 1, k\ncgt k, square\nl:\nmul x, factor, x\nsub n, 1, n\ncgt n, l\nend"
    assert "past the limit" in run_in_every_configuration(source, "nip", max_steps=max_steps).reason


def test_allocated_memory_stays_near_the_limit():
    program = tickwork.assemble(f"init a 2^4000000 l: a- -> , done {COUNTERS} -> l done: halt", "register")
    tracemalloc.start()
    try:
        result = program.run(max_memory=2 * limits.MIB, engine="python")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "2 MiB of memory" in result.reason
    assert peak_bytes < 12 * limits.MIB


@pytest.mark.parametrize(
    ("name", "inputs"), [("quicksort.ourMIPS", [20_000, 5]), ("collatz.ourMIPS", [3000, 5])]
)
def test_the_clock_affects_no_decision_of_the_jit(name, inputs, monkeypatch):
    runs = []
    for suspend_after_seconds in (1000, 0.03, 0):
        monkeypatch.setattr(executor, "_SUSPEND_AFTER_SECONDS", suspend_after_seconds)
        log = []
        result = tickwork.load(BENCHMARKS / name).run(inputs, seed=1, max_steps=10**8, jit_log=log.append)
        runs.append((result.native_steps, log))
    assert runs[0] == runs[1] == runs[2]
    assert any("to Python" in line for line in runs[0][1])


def test_a_long_skip_can_be_interrupted(monkeypatch):
    monkeypatch.setattr(executor, "_SUSPEND_AFTER_SECONDS", 0)
    fibonacci = "init a 1 l: n- -> , done move(b, t) add(a, b) move(t, a) -> l done: halt"
    watched_steps = []
    result = tickwork.assemble(fibonacci, "register").run(set={"n": 200_000}, watch=watched_steps.append)
    assert result.status == "halted"
    # The skip of nearly all iterations starts soon after the last checkpoint.
    calls_by_step = Counter(steps for steps in watched_steps if 2**128 <= steps < 2**200)
    assert max(calls_by_step.values()) > 20


def test_the_jit_log_names_compilations_and_exits(run_cli, write_file):
    source = "sysin t0\nloop: addi t0 t1 3\nsubi t0 t0 1\nbgt t0 zero loop\nsysin t0\nsysout t1\nsysterm"
    done = run_cli("run", write_file(source), "--jit-log", "--engine", "native", stdin="1000 2")
    assert done.stdout == "4\n"
    assert "jit: step 0, p.ourMIPS:1: compiled module 1 (steps: 7" in done.stderr
    assert "p.ourMIPS:5: left native code: the input buffer is empty" in done.stderr
    assert "jit: 2 exits from native code: the input buffer is empty" in done.stderr


@pytest.mark.parametrize(
    ("name", "arguments", "keeps_if_conversion"),
    [("shift.rm", {"set": {"r1": 10**7}}, False), ("collatz.ourMIPS", {"input": [100_000, 2]}, True)],
)
def test_only_unpredictable_branches_stay_if_converted(name, arguments, keeps_if_conversion):
    log = []
    tickwork.load(BENCHMARKS / name).run(**arguments, seed=1, jit_log=log.append)
    modules = [line for line in log if "compiled module" in line]
    assert "if-conversions: 0" not in modules[0]
    assert ("if-conversions: 0" not in modules[-1]) == keeps_if_conversion
