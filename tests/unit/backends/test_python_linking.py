"""Tests the linking of trace trees, and the assignments and array accesses in their source."""

from itertools import product

import pytest
from support.ir_text import parse_steps

import tickwork
from tickwork import Program
from tickwork.backends.python.emitter import PythonEmitter
from tickwork.backends.python.linking import find_cyclic_region
from tickwork.backends.python.trace_trees import compile_trace_tree
from tickwork.engine import python_tier
from tickwork.engine.tuning import Tuning
from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT

# `size` returns a string for an argument below 2, and keeps a dictionary and a growing integer in its frame.
RECURSION = """
function main
    apply size, 12, arg
end

function size
    slot t, table, left, right, weight
    sub arg, 2, t
    clt t, leaf
    dict table
    mul arg, 1000000000000000000, weight
    sub arg, 1, left
    apply size, left, left
    put table, 0, left
    apply size, t, right
    get table, 0, left
    add left, right, t
    cbtm t, small
    add t, weight, t
    ret t
small:
    ret 1
leaf:
    ret "leaf"
end
"""
NESTED_LOOPS = """
function main
    slot text = "abc", rows = 200, total = 0, index, byte, t
row:
    store 0, index
column:
    fetch text, index, 1, byte
    add total, byte, total
    add index, 1, index
    sub index, 3, t
    clt t, column
reverse:
    sub index, 1, index
    fetch text, index, 1, byte
    sub byte, total, total
    cgt index, reverse
    sub rows, 1, rows
    cgt rows, row
    ret total
end
"""
LINKING = Tuning(trace_link_threshold=5, python_tier_threshold=2)
INTERPRETING = Tuning(python_tier_threshold=10**9)


def run_with_tuning(source, tuning, **settings):
    program = tickwork.assemble(source, "nip")
    tuned_program = Program(program.machine, program.assembly, program.diagnostics, tuning)
    return tuned_program.run(engine="python", seed=1, **settings)


@pytest.mark.parametrize("source", [RECURSION, NESTED_LOOPS], ids=["recursion", "nested loops"])
def test_linked_trees_agree_with_the_interpreter(source):
    log = []
    result = run_with_tuning(source, LINKING, jit_log=log.append)
    assert any("linked trees" in line for line in log)
    assert result.status == "halted"
    assert result.to_json() == run_with_tuning(source, INTERPRETING).to_json()
    for max_steps in range(1500, 1520):
        expected = run_with_tuning(source, INTERPRETING, max_steps=max_steps)
        assert run_with_tuning(source, LINKING, max_steps=max_steps).to_json() == expected.to_json()


def test_a_short_run_links_nothing():
    log = []
    run_with_tuning(RECURSION, Tuning(), jit_log=log.append)
    assert any("to Python" in line for line in log)
    assert not any("linked trees" in line for line in log)


def test_new_dictionaries_reach_the_memory_limit_at_the_same_step():
    source = "function main\nslot node\nnext:\ndict node\nput node, 0, arg\nstore node, arg\ncnt next\nend"
    result = run_with_tuning(source, LINKING, max_memory=2**20)
    assert result.status == "limit"
    assert result.steps == run_with_tuning(source, INTERPRETING, max_memory=2**20).steps


def test_writes_read_the_old_values():
    variables = [Var(f"x{slot}", slot, INT) for slot in range(4)]
    for sources in product(variables, repeat=4):
        emitter = PythonEmitter()
        lines = emitter.emit_writes(list(zip(variables, sources, strict=True)))
        function = emitter.compile_function("values", [*lines, "return [v0, v1, v2, v3]"])
        assert function([0, 1, 2, 3]) == [source.slot for source in sources]


def test_acyclic_writes_build_no_tuple():
    first, second, third = (Var(f"x{slot}", slot, INT) for slot in range(3))
    assert PythonEmitter().emit_writes([(second, third), (first, second)]) == ["v0 = v1", "v1 = v2"]


def test_a_loop_is_compiled_once_however_many_slices_it_takes():
    source = """
    function main
        slot text = "abc", total = 0, t
    next:
        mod arg, 3, t
        fetch text, t, 1, t
        add total, t, total
        sub arg, 1, arg
        cgt arg, next
        ret total
    end
    """
    log = []
    tuning = Tuning(python_slice_steps=1001, trace_link_threshold=20)
    result = run_with_tuning(source, tuning, set={"arg": 30_000}, jit_log=log.append)
    assert result.result == 10_000 * sum(b"abc")
    assert sum("to Python" in line for line in log) == 1


@pytest.mark.parametrize(
    ("root", "expected_headers"), [(0, [0]), (1, [0]), (2, [0])], ids=["header", "one arm", "other arm"]
)
def test_a_root_on_one_path_through_a_loop_is_no_header(root, expected_headers):
    code = parse_steps("0: if flag goto 1 else 2\n1: goto 0\n2: goto 0")
    assert find_cyclic_region(code, root, range(3), {}).headers == expected_headers


def test_a_tree_inside_a_compiled_loop_ends_at_its_root(monkeypatch):
    # Every seventh iteration deoptimizes at the `add` of bottom, and resumes in the middle of the loop.
    source = """
    function main
        slot text = "abcdef", count = 0, t
    next:
        mod arg, 7, t
        fetch text, t, 1, t
        add t, 1, t
        add count, 1, count
        sub arg, 1, arg
        cgt arg, next
        ret count
    end
    """
    trees = []

    def record_tree(*arguments):
        trees.append(compile_trace_tree(*arguments))
        return trees[-1]

    monkeypatch.setattr(python_tier, "compile_trace_tree", record_tree)
    assert run_with_tuning(source, Tuning(solves_loops=False), set={"arg": 1000}).result == 1000
    loop, *other_trees = trees
    assert loop.has_loop
    assert other_trees
    assert all(tree.addresses.isdisjoint(loop.roots) for tree in other_trees)
