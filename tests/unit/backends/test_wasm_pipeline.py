"""The WebAssembly back end's pipeline and its loop optimizations, on IR text."""

import pytest
from support.compiler import optimize_text
from support.ir_text import format_steps, get_variable, parse_steps, split_lines

from tickwork.backends.wasm.blocks import BasicBlock
from tickwork.backends.wasm.encoding import FunctionBody
from tickwork.backends.wasm.loop_layout import LoopLayout
from tickwork.backends.wasm.loop_predication import hoist_loop_checks
from tickwork.backends.wasm.operations import OperationEncoder
from tickwork.backends.wasm.partitioning import partition_blocks
from tickwork.backends.wasm.trip_counts import find_short_loops, has_long_loop
from tickwork.backends.wasm.unrolling import UnrollPlanner, find_accumulators
from tickwork.backends.wasm.word_memory import WordTranslator
from tickwork.ir.nodes import Apply, Const
from tickwork.ir.operations import INT, OPERATIONS, declare_host_operation
from tickwork.ir.printer import Printer
from tickwork.runtime.paging import DirectMappedRegion

ARRAY_LOOP = """
    0: store a, b; goto 1
    1: a = word.add(a, 1); if word.gt(c, a) goto 0 else 2
"""
DIAMOND = """
    0: if word.gt(a, b) goto 1 else 2
    1: c = a; goto 3
    2: c = b; goto 3
    3: print c, ""; goto 4
"""


def create_translator(region):
    """Return a translator for the accesses of `region`, which can plan checks but emit none."""
    return WordTranslator(FunctionBody(), None, None, region.memory_regions, bytes_per_word=4)


def test_the_passes_work_together():
    before = """
        0: b, flag = word.and(a, d), 0; goto 1
        1: b, flag = word.sub(0, b), 0; goto 2
        2: c, flag = word.and(b, c), 0; goto 3
        3: i = 0; goto 4
        4: log "needs Python"; goto 5
    """
    after = """
        0: b = word.and(a, 1); goto 1
        1: b = word.sub(0, b); goto 2
        2: c = word.select(word.ne(word.and(a, 1), 0), c, 0); goto 3
    """
    region = optimize_text(before, speculated_variables="d", boxed_variables={get_variable("i")})
    assert list(region.blocks) == [0]
    assert format_steps(region.blocks[0].steps) == split_lines(after)
    assert region.propagation.get_assumptions(0) == {get_variable("d"): 1}


@pytest.mark.parametrize(
    ("misprediction_rate", "expected"),
    [(0.1, {0: (1, 2), 1: (3,), 2: (3,), 3: (4,)}), (0.2, {0: (3,), 3: (4,)})],
)
def test_only_an_unpredictable_branch_is_if_converted(misprediction_rate, expected):
    region = optimize_text(DIAMOND, misprediction_rates={0: misprediction_rate})
    assert {address: block.successors for address, block in region.blocks.items()} == expected


def test_an_unprofiled_access_is_expected_where_its_pointer_points():
    values = {get_variable("a"): 2**31 - 5, get_variable("b"): 100}
    region = optimize_text("0: store a, b; goto 1\n1: store b, a; goto 2", variable_values=values)
    assert region.memory_regions == {0: DirectMappedRegion.TOP, 1: DirectMappedRegion.LOW}


def test_loop_predication_hoists_the_exit_test_and_the_bounds_check():
    region = optimize_text(ARRAY_LOOP)
    predication = hoist_loop_checks(region.blocks, 4, create_translator(region))
    to_text = Printer().format_expression
    assert list(map(to_text, predication.conditions)) == ["int.gt(int.sub(word.widen(c), word.widen(a)), 3)"]
    assert [
        (to_text(item.start.to_expression()), item.max_offset) for item in predication.address_ranges
    ] == [("a", 3)]
    assert format_steps(predication.blocks[0].steps) == [
        "0: store a, b; goto 1",
        "1: a = word.add(a, 1); goto 0",
    ]


@pytest.mark.parametrize(
    "update", ["word.sub(a, 1)", "word.xor(a, b)"], ids=["diverges", "no induction variable"]
)
def test_loop_predication_keeps_an_exit_test_that_it_cannot_bound(update):
    region = optimize_text(ARRAY_LOOP.replace("word.add(a, 1)", update))
    predication = hoist_loop_checks(region.blocks, 4, create_translator(region))
    assert (predication.conditions, predication.blocks) == ([], region.blocks)


@pytest.mark.parametrize(
    ("edge_counts", "expected"),
    [({}, (1, 0)), ({(1, 0): 120, (1, 2): 10}, (4, 4)), ({(1, 0): 300}, (8, 16))],
    ids=["no profile", "12 iterations", "never left"],
)
def test_unroll_factors_follow_the_trip_count(edge_counts, expected):
    blocks = optimize_text(ARRAY_LOOP, edge_counts).blocks
    [loop] = LoopLayout(blocks, ()).roots
    planner = UnrollPlanner(blocks, ())
    assert (planner.choose_unroll_factor(loop), planner.plan_fast_path_unrolling(loop)[0]) == expected


def test_the_hottest_entry_of_an_irreducible_loop_is_its_header():
    text = """
        0: if flag goto 1 else 2
        1: goto 2
        2: goto 1
    """
    assert LoopLayout(optimize_text(text, {(0, 1): 9}).blocks, ()).side_entries == {1: {2}}
    assert LoopLayout(optimize_text(text, {(0, 2): 9}).blocks, ()).side_entries == {2: {1}}


def test_partitioning_keeps_loops_whole_and_puts_hot_code_first():
    text = """
        0: if flag goto 1 else 2
        1: goto 0
        2: if flag goto 3 else 4
        3: goto 2
        4: if flag goto 5 else 6
        5: goto 4
    """
    blocks = optimize_text(text, {(4, 5): 50}).blocks
    assert list(map(sorted, partition_blocks(blocks, max_steps=3))) == [[4, 5], [0, 1], [2, 3]]


@pytest.mark.parametrize(
    "operation",
    [OPERATIONS["div", INT, INT]._replace(name="power"), declare_host_operation("add", INT, "{a}")],
)
def test_an_operation_without_a_lowering_is_an_error(operation):
    encoder = OperationEncoder(FunctionBody(), lambda expression: b"")
    with pytest.raises(NotImplementedError, match=f"`int.{operation.name}` has no WebAssembly lowering"):
        encoder.encode_operation(Apply(operation, (Const(2, INT), Const(3, INT))))


def test_only_a_reduction_over_computed_values_is_an_accumulator():
    steps = parse_steps("""
        0: %0 = load a; b = %0; goto 1
        1: b = word.mul(b, a); goto 2
        2: c = word.add(c, b); goto 3
        3: a = word.add(a, d); goto 0
    """).steps
    assert find_accumulators({0: BasicBlock(steps, (0,))}) == {get_variable("c")}


@pytest.mark.parametrize(("iteration_count", "expected"), [(30, False), (3000, True)])
def test_a_loop_that_was_compiled_as_short_is_found_to_be_long(iteration_count, expected):
    region = optimize_text("""
        0: a = word.add(a, b); if word.gt(c, a) goto 0 else 1
        1: a = d; goto 2
    """)
    [loop] = find_short_loops(region)
    assert loop == ([(0, 0)], [(0, 1)])
    assert has_long_loop([loop], {(0, 0): iteration_count, (0, 1): 10}) == expected
