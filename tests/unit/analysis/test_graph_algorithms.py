"""Components, the loop forest and the dataflow solver, on plain graphs."""

from operator import or_
from random import Random

import pytest

from tickwork.analysis.calls import find_recursive_groups
from tickwork.analysis.components import find_connected_components, find_strongly_connected_components
from tickwork.analysis.dataflow import solve_dataflow
from tickwork.analysis.graph import compute_predecessors, find_reachable_nodes
from tickwork.analysis.loop_forest import Loop, LoopForest

NESTED_LOOPS = {0: [1], 1: [2], 2: [3], 3: [2, 4], 4: [1, 5], 5: [5, 99]}


def generate_graph(seed):
    rng = Random(seed)
    size = rng.randrange(1, 14)
    return {node: [rng.randrange(size) for _ in range(rng.randrange(3))] for node in range(size)}


def format_forest(forest):
    """Return `forest` in Bourdoncle's notation, in which each loop is in parentheses."""
    return " ".join(
        f"({format_forest(node.children)})" if isinstance(node, Loop) else str(node) for node in forest
    )


@pytest.mark.parametrize("seed", range(30))
def test_components_are_the_mutually_reachable_nodes_in_topological_order(seed):
    graph = generate_graph(seed)
    reachable = {node: set(find_reachable_nodes(node, graph.get)) for node in graph}
    components = list(find_strongly_connected_components(graph, graph.get))
    assert sorted(node for component in components for node in component) == list(graph)
    for index, component in enumerate(components):
        node = min(component)
        assert component == {other for other in reachable[node] if node in reachable[other]}
        assert all(reachable[node].isdisjoint(earlier) for earlier in components[:index])


def test_connected_components_are_named_by_their_lowest_node():
    assert find_connected_components(range(5), [(4, 1), (3, 4)]) == {0: 0, 1: 1, 2: 2, 3: 1, 4: 1}


def test_recursive_groups():
    assert find_recursive_groups({0: [1], 1: [2], 2: [1]}) == {0: {0}, 1: {1, 2}, 2: {1, 2}}


def test_nested_loops():
    forest = LoopForest(NESTED_LOOPS, NESTED_LOOPS.get, max_depth=2)
    assert format_forest(forest.roots) == "0 (1 (2 3) 4) (5)"
    assert not forest.is_truncated
    assert [loop.header for loop in forest.walk_loops()] == [1, 5, 2]
    assert [loop.header for loop in forest.compute_enclosing_loops()[3]] == [1, 2]


def test_the_depth_limit_truncates_the_forest():
    forest = LoopForest(NESTED_LOOPS, NESTED_LOOPS.get, max_depth=1)
    assert (format_forest(forest.roots), forest.is_truncated) == ("0 (1 2 3 4) (5)", True)


def test_an_irreducible_loop_can_have_either_header():
    graph = {0: [1, 2], 1: [2], 2: [1]}
    assert format_forest(LoopForest(graph, graph.get, 9, choose_header=min).roots) == "0 (1 2)"
    assert format_forest(LoopForest(graph, graph.get, 9, choose_header=max).roots) == "0 (2 1)"


@pytest.mark.parametrize("seed", range(30))
def test_every_backward_edge_leads_to_an_enclosing_header(seed):
    graph = generate_graph(seed)
    enclosing_loops = LoopForest(graph, graph.get, max_depth=99).compute_enclosing_loops()
    order = list(enclosing_loops)
    assert sorted(order) == list(graph)
    for source, targets in graph.items():
        headers = {loop.header for loop in enclosing_loops[source]}
        assert all(order.index(target) > order.index(source) or target in headers for target in targets)


@pytest.mark.parametrize("seed", range(30))
def test_a_backward_problem_computes_reachability(seed):
    graph = generate_graph(seed)
    masks = solve_dataflow(
        dict.fromkeys(graph, 0),
        compute_predecessors(graph, graph.get).get,
        transfer=lambda node, mask: mask | 1 << node,
        join=or_,
        is_backward=True,
    )
    for node in graph:
        assert masks[node] | 1 << node == sum(1 << other for other in find_reachable_nodes(node, graph.get))


def test_a_forward_problem_computes_dominators_of_reachable_nodes_only():
    graph = {0: [1, 2], 1: [3], 2: [3], 3: [4], 4: [3], 5: [4]}
    dominators = solve_dataflow({0: set()}, graph.get, lambda node, nodes: nodes | {node}, set.intersection)
    assert dominators == {0: set(), 1: {0}, 2: {0}, 3: {0}, 4: {0, 3}}


def test_a_solution_can_be_extended_with_another_entry():
    graph = {0: [2], 1: [2], 2: []}
    states = solve_dataflow({0: 5}, graph.get, lambda node, value: value, min)
    solve_dataflow({1: 3}, graph.get, lambda node, value: value, min, states=states)
    assert states == {0: 5, 1: 3, 2: 3}
