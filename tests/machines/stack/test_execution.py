"""Calls, integers beyond 64 bits, memory limits and `hcf` on the stack machine."""

import json
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from math import factorial

import pytest
from support.project import PROJECT_ROOT, TICKWORK_COMMAND

import tickwork


def assemble_stack(source):
    """Assemble `source`, whose lines are separated by `;`."""
    return tickwork.assemble(source.replace(";", "\n"), "stack")


def format_countdown_loop(body):
    """Return a loop that runs `body` as often as the top of the stack says."""
    return f"l: dup; jz end; {body}; push -1; add; jmp l; end: drop"


@pytest.mark.parametrize(
    ("step", "apply_step"), [("push 3; mul", lambda x: x * 3), ("push -9; add", lambda x: x - 9)]
)
def test_value_overflows_64_bits_in_a_hot_loop(step, apply_step, engine):
    initial_value = 1 if "mul" in step else -(2**63) + 9 * 150
    source = f"push {initial_value}; store 0; push 300; " + format_countdown_loop(
        f"load 0; {step}; inspect; store 0"
    )
    result = assemble_stack(source).run(engine=engine)
    expected = [initial_value]
    for _ in range(300):
        expected.append(apply_step(expected[-1]))
    assert result.output.split() == list(map(str, expected[1:]))
    assert (300 < result.native_steps < result.steps) == (engine == "native")


def test_unused_boxed_values_do_not_prevent_native_execution():
    prologue = f'push "below"; push {10**30}; store 5; push 0; store 0; push 3000000; '
    result = assemble_stack(
        prologue + format_countdown_loop("push 1009; load 0; push 5; add; mod; store 0") + "; load 5; load 0"
    ).run()
    assert result.stack == [15_000_000 % 1009, 10**30, "below"]
    assert result.native_steps > 0.8 * result.steps


def test_counting_loop_is_accelerated(engine):
    program = assemble_stack(
        f"push 0; store 0; push {10**20}; " + format_countdown_loop("dup; load 0; add; store 0") + "; load 0"
    )
    assert program.run(engine=engine, timeout=30).stack == [10**20 * (10**20 + 1) // 2]


def test_accelerated_loop_keeps_its_type_checks(engine):
    program = assemble_stack(
        'push 0; int 1; jz on; drop; push "x"; on: store 0; push 999; '
        + format_countdown_loop("load 0; push 2; add; store 0")
    )
    assert program.run([0], engine=engine).status == "halted"
    assert program.run([1], engine=engine).reason == '`add` needs an integer, not "x"'


def test_tail_calls_allocate_no_memory(engine):
    result = assemble_stack("push 0; up: push 1; add; inspect; push up; call").run(
        max_steps=500_001, max_memory=0, engine=engine
    )
    assert (result.reason, result.stack) == ("stopped at the limit of 500,001 steps", [100_000])


@pytest.mark.parametrize("max_steps", range(1000, 1005))
def test_step_limit_is_exact_after_compiled_hidden_steps(max_steps, engine):
    program = assemble_stack("push 0; up: push 1; add; inspect; push up; call")
    assert program.run(max_steps=max_steps, max_memory=0, engine=engine).steps == max_steps


def test_infinite_recursion_is_a_fault_with_a_backtrace():
    result = assemble_stack("main: call f; halt; f: call f; halt").run()
    assert (result.status, result.steps) == ("fault", 2_000_000)
    assert sum(caller["times"] for caller in result.to_json()["diagnostics"][0]["callers"]) == 2_000_000


@pytest.mark.parametrize("value", ["1", '"text"', str(10**500)], ids=["small", "string", "bigint"])
def test_unbounded_stack_reaches_the_memory_limit(value, engine):
    program = assemble_stack(f"l: push {value}; jmp l")
    result = program.run(max_memory=2**20, engine=engine)
    assert result.reason == "the program needs more than 1 MiB of memory"
    assert result.steps == program.run(max_memory=2**20, engine="python").steps == 2 * len(result.stack)


def test_concurrent_runs_are_isolated(engine):
    programs = [
        tickwork.load(PROJECT_ROOT / "examples" / "stack" / name) for name in ("factorial.asm", "cube.asm")
    ]
    with ThreadPoolExecutor(8) as pool:
        outputs = pool.map(lambda n: programs[n % 2].run([n], engine=engine).output, range(200))
        assert list(map(int, outputs)) == [n**3 if n % 2 else factorial(n) for n in range(200)]


def test_integers_of_any_length_are_read_and_printed(run_cli, write_file):
    number = "-" + "1234567890" * 20_000
    process = run_cli(
        "run", write_file(f"int 1\ninspect\npush {number}\nint 1", "p.asm"), "--json", stdin=f"{number} 7"
    )
    result = json.loads(process.stdout)
    assert (result["output"], result["stack"]) == (number + "\n", [7, number, number])


def test_trace_shows_instructions_and_the_top_of_the_stack():
    steps = []
    assemble_stack("push 1; " * 7 + 'call f; halt; f: push "a"; store 2').run(trace=steps.append)
    assert [step.text for step in steps[7:]] == ["call f", 'push "a"', "store 2", "halt"]
    assert str(steps[9]).endswith('local 2 = "a", stack = [1, 1, 1, 1, 1, 1, ...]')


def test_hcf_sleeps_until_sigint(write_file):
    command = [TICKWORK_COMMAND, "run", write_file("[:push, 1, :inspect, :hcf]", "p.stack")]
    initial_switch_count = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "1\n"
        time.sleep(0.5)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert (process.wait(), "caught fire" in process.stderr.read()) == (130, True)
    # Repeated voluntary context switches show that the process slept.
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw - initial_switch_count >= 5
    assert tickwork.assemble("hcf", "stack").run(timeout=10**6).status == "limit"


def test_slow_steps_do_not_delay_an_interrupt(engine):
    """A fast loop first makes the time slices long. Each later division has large operands."""
    source = (
        "push 7; push 3; "
        + "dup; mul; " * 17
        + "store 0; push 5000; "
        + format_countdown_loop("push 5; load 0; swap; drop; drop")
    )
    division_loop = "; l2: load 0; dup; dup; mul; div; load 0; eq; int 0; jmp l2"
    output_chunks = []
    assemble_stack(source + division_loop).run(
        engine=engine, output=output_chunks.append, watch=lambda steps: bool(output_chunks)
    )
    assert 0 < "".join(output_chunks).count("1") < 20
