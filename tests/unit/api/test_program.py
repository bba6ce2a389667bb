"""Assembling and running a `Program` through the Python library."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import tickwork

FILL_SOURCE = "sysin t0\nloop: sto t0 t0 0\nsubi t0 t0 1\nbgt t0 zero loop\nsysterm"


def assemble_ourmips(source):
    return tickwork.assemble(source, "ourmips")


def test_every_exported_name_resolves():
    assert all(getattr(tickwork, name).__name__ == name for name in tickwork.__all__)


def test_assembly_error_keeps_its_diagnostics_when_pickled():
    with pytest.raises(tickwork.AssemblyError, match=r"demo:1:1: error: unknown instruction") as raised:
        tickwork.assemble("oops\nworse", "ourmips", name="demo")
    assert [diagnostic.span.line for diagnostic in pickle.loads(pickle.dumps(raised.value)).diagnostics] == [
        1,
        2,
    ]


@pytest.mark.parametrize("is_enabled", [True, False])
def test_failed_assembly_restores_the_garbage_collector_state(is_enabled):
    if is_enabled:
        gc.enable()
    else:
        gc.disable()
    try:
        with pytest.raises(tickwork.AssemblyError):
            assemble_ourmips("nonsense")
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_uninitialized_values_depend_on_the_seed_and_the_address():
    program = assemble_ourmips("systerm")
    first, repeated, other = program.run(seed=1), program.run(seed=1), program.run(seed=2)
    assert (first.registers, first.memory[0:600]) == (repeated.registers, repeated.memory[0:600])
    assert first.registers != other.registers
    assert len({*first.memory[0:600], *other.memory[0:600], *first.memory[0 : 2**32 : 2**24]}) > 1450
    assert first.memory[-1] == first.memory[0xFFFFFFFF]
    assert len({program.run().seed for _ in range(5)}) > 1


def test_hot_loop_is_compiled_and_its_stores_are_visible():
    result = assemble_ourmips(FILL_SOURCE).run("6000000")
    assert result.steps == 18_000_002
    assert 0.9 * result.steps < result.native_steps < result.steps
    assert result.memory[1:6_000_001:9973] == list(range(1, 6_000_001, 9973))


def test_python_engine_ignores_cached_native_code():
    program = assemble_ourmips(FILL_SOURCE)
    assert program.run("9999", engine="native").native_steps > 0
    assert program.run("9999", engine="python").native_steps == 0


def test_memory_limit_is_reached_at_the_same_step_on_every_engine(engine):
    result = assemble_ourmips("loop: sto sp sp 0\nsubi sp sp 256\njmp loop").run(
        engine=engine, max_memory=10 * 2**20
    )
    # 1/32 of the limit is reserved for the lowest addresses.
    assert (result.status, result.steps) == ("limit", 3 * 10 * 1024 * 31 // 32)
    assert "10 MiB" in result.reason


def test_concurrent_runs_of_one_program_are_isolated(engine):
    program = assemble_ourmips(FILL_SOURCE)
    sizes = range(50_000, 50_008)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda size: program.run([size], seed=0, engine=engine), sizes))
    initial_memory = assemble_ourmips("systerm").run(seed=0).memory
    for size, result in zip(sizes, results, strict=True):
        assert (result.steps, result.memory[size : size + 2]) == (
            3 * size + 2,
            [size, initial_memory[size + 1]],
        )


@pytest.mark.parametrize(
    ("machine", "source"),
    [
        ("ourmips", "ldd zero t0 9\nsysout t0\naddi t0 t0 1\nsto zero t0 9\nsysterm"),
        ("register", "r0+\nhalt"),
        ("stack", "push 1\nstore 0\npush 2\ninspect"),
        ("nip", 'function main\nslot s = "a"\njoin s, "b", s\njoin s, "c", s\nret s\nend'),
    ],
)
def test_consecutive_runs_of_one_program_share_no_state(machine, source, engine):
    program = tickwork.assemble(source, machine)
    first = program.run(seed=1, engine=engine).to_json()
    debugger = tickwork.Debugger(program, seed=2, engine=engine)
    debugger.goto(99).wait()
    program.run(seed=3, engine=engine, sanitize=True, profile=True)
    assert program.run(seed=1, engine=engine).to_json() == first


def test_loops_nested_past_the_compilers_depth_limit_run_natively():
    headers = [f"l{depth}: addi t0 t0 1" for depth in range(120)]
    latches = [f"roli t1 t1 7\nadd t0 t1 t1\nbgt t1 zero l{depth}" for depth in reversed(range(120))]
    nested = assemble_ourmips("\n".join([*headers, *latches, "jmp l0"]))
    python, native = (nested.run(seed=5, max_steps=60_000, engine=engine) for engine in ("python", "native"))
    assert python.to_json() == native.to_json()
    assert native.native_steps > 50_000


def test_indirect_jump_target_first_seen_after_compilation_is_compiled():
    source = """
        sysin s0
        addi zero t1 5
    again: add zero s0 t0
    loop: subi t0 t0 1
        stpc t1
        jmp test
    test: sto sp t0 0
        bgt t0 zero loop
        addi t1 t1 1
        addi zero t2 7
        bneq t1 t2 again
        systerm
    """
    result = assemble_ourmips(source).run([3_000_000])
    assert result.native_steps > 0.9 * result.steps > 18_000_000
