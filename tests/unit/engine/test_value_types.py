"""Unbounded integers and host objects on every engine, in a minimal machine."""

from support.toy_machine import LOG, A, B, N, Toy, run_toy

from tickwork import Program
from tickwork.engine.tuning import Tuning
from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.operations import INT, OBJECT


def decrement_and_loop(cpu):
    """Decrement `n`, and branch to address 0 unless it becomes 0."""
    cpu[N] = N - 1
    cpu.branch(N > 1, 0)


def test_integer_overflows_64_bits_in_a_native_loop(engine):
    def advance_fibonacci(cpu):
        cpu[A], cpu[B] = B, A + B

    program = Program("toy", Toy(advance_fibonacci, decrement_and_loop), [], Tuning(solves_loops=False))
    result = program.run(set={"n": 100}, engine=engine)
    assert (result.registers["a"], result.steps, result.reason) == (354224848179261915075, 200, "left from 1")
    assert result.to_json()["registers"]["a"] == "354224848179261915075"
    assert (100 < result.native_steps < 200) == (engine == "native")


def test_host_call_returns_an_object_or_stops_the_run(engine):
    def append_or_fault(log, n):
        return (*log, n) if n > 5 else StopReason(Status.FAULT, "too low")

    def call_host_function(cpu):
        cpu[LOG] = cpu.call_host(OBJECT, append_or_fault, LOG, N)

    result = run_toy(call_host_function, decrement_and_loop, set={"n": 300}, engine=engine)
    assert (result.reason, result.steps) == ("too low", 590)
    assert result.registers["log"] == tuple(range(300, 5, -1))


def test_input_and_output_of_integers_beyond_64_bits(engine):
    def read_integer(cpu):
        cpu[A] = cpu.read(INT)

    def print_integer(cpu):
        cpu.print(" ", A)

    numbers = [5, -(2**63), 2**63 - 1, 2**63, -(10**30), 2**40] * 30
    result = run_toy(
        read_integer, print_integer, decrement_and_loop, set={"n": 180}, input=numbers, engine=engine
    )
    assert result.output.split() == list(map(str, numbers))
