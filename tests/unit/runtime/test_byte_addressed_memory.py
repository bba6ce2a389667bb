"""Segments, faults, devices and host access in byte-addressed memory."""

import pytest
from support.byte_machine import LAYOUTS, Counter, create_byte_program
from support.ir_text import parse_steps

from tickwork.ir.address_space import AddressSpace, Segment
from tickwork.ir.nodes import FaultCause, Status
from tickwork.ir.printer import format_code
from tickwork.limits import MIB
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.guest_memory import MemorySnapshot
from tickwork.runtime.interpreter import interpret_step
from tickwork.runtime.state import State

TEXT, DATA, HEAP, HEAP_END, STACK_START = 0x400000, 0x10000000, 0x10040000, 0x10041000, 0x7C000000
COUNTER = 0xFFFF0004


@pytest.fixture
def memory():
    return ByteMemory(LAYOUTS["mars"], 512 * MIB)


def interpret_actions(memory, actions):
    """Interpret a step with the text `actions` on `memory`, and return its stop reason."""
    code = parse_steps(f"0: {actions}; goto 1")
    return interpret_step(code.get_step(0), State([0] * len(code.variables), memory, None, None, None))


@pytest.mark.parametrize(
    ("action", "address", "cause"),
    [
        ("%0 = load {}", DATA + 2, FaultCause.MISALIGNED_LOAD),
        ("store {}, 0 width 2", DATA + 1, FaultCause.MISALIGNED_STORE),
        ("%0 = load {} width 1", 0, FaultCause.UNMAPPED_LOAD),
        ("%0 = load {} align 1", HEAP_END - 2, FaultCause.UNMAPPED_LOAD),
        ("store {}, 0", HEAP_END, FaultCause.UNMAPPED_STORE),
        ("store {}, 0", TEXT, FaultCause.READ_ONLY_STORE),
        ("store {}, 0", STACK_START - 4, FaultCause.STACK_OVERFLOW),
        ("%0 = load {}", 0x80000000, FaultCause.UNMAPPED_LOAD),
    ],
)
def test_a_fault_has_its_cause_and_its_address(memory, action, address, cause):
    stop = interpret_actions(memory, action.format(address))
    assert (stop.status, stop.cause, stop.reported_value) == (Status.FAULT, cause, address)


def test_overlapping_segments_are_rejected():
    with pytest.raises(ValueError, match="`low` and `high` overlap"):
        AddressSpace([Segment("high", 8, 16), Segment("low", 0, 9)])


def test_a_large_heap_costs_nothing_until_it_is_accessed(memory):
    assert memory.extend_segment("heap", HEAP + 500 * MIB) is None
    assert memory.read_bytes(HEAP + 400 * MIB, 2) == b"\0\0"
    assert memory.allocated_bytes < MIB // 4
    assert memory.extend_segment("heap", HEAP + 513 * MIB).status is Status.LIMIT


def test_a_host_write_that_faults_changes_nothing(memory):
    assert memory.write_bytes(HEAP_END - 2, b"abc").reported_value == HEAP_END
    assert memory.peek_bytes(HEAP_END - 2, 3) == b"\0\0\0"


def test_a_string_may_cross_segments_but_must_end(memory):
    memory.write_bytes(HEAP - 300, b"a" * 700)
    assert memory.read_c_string(HEAP - 300) == b"a" * 700
    assert memory.read_c_string(HEAP - 300, max_bytes=2) == b"aa"
    memory.write_bytes(HEAP_END - 2, b"ab")
    assert memory.read_c_string(HEAP_END - 2).cause is FaultCause.UNMAPPED_LOAD


def test_snapshots_share_unchanged_and_empty_chunks(memory):
    memory.write_bytes(0x7F000000, b"deep")
    first = memory.create_snapshot(MemorySnapshot())
    memory.write_bytes(DATA, b"new")
    second = memory.create_snapshot(first)
    assert sum(map(len, {id(chunk): chunk for chunk in first.chunks + second.chunks}.values())) < MIB // 4


def test_an_aborted_step_does_not_consume_a_device_load(memory):
    memory.attach_device("counter", Counter(memory))
    load_and_report = f"%0 = load {COUNTER}; guard 0 report %0"
    assert interpret_actions(memory, load_and_report).reported_value == 0
    memory.restore_snapshot(memory.create_snapshot(MemorySnapshot()))
    assert interpret_actions(memory, f"%0 = load {COUNTER}; guard word.eq(%0, 0)") is None
    assert interpret_actions(memory, load_and_report).reported_value == 1


def test_the_text_form_keeps_segments_and_access_shapes():
    text = """\
0: %0, %1, %2 = load a width 2 unsigned align 1 likely -1; store a, i, %1, %2 width 8 align 4; goto 1
1: stop fault "trap" cause trap
"""
    code = parse_steps(text)
    code.address_space = LAYOUTS["mars"]
    printed = format_code(code)
    assert printed.startswith(text)
    segments = "".join(line for line in printed.splitlines(keepends=True) if line.startswith("segment"))
    assert parse_steps(segments).address_space == LAYOUTS["mars"]


def test_a_step_with_stack_and_data_pointers_stays_in_one_module():
    code = [
        ("set", 5, 0x7FFFE000),
        ("set", 6, DATA),
        ("set", 8, 20_000),
        ("load", 0, 5),
        ("store", 8, 5),
        ("swap", 5, 6),
        ("add_constant", 8, 8, -1),
        ("branch_if_greater", 8, 9, 3),
    ]
    log = []
    result = create_byte_program(code).run(engine="native", jit_log=log.append)
    assert result.registers["r0"] == 3
    assert result.native_steps > 0.99 * result.steps
    assert not any("memory" in line for line in log)
