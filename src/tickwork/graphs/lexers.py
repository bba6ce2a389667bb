"""Builds the state diagram of a lexer from its transition table."""

from tickwork.graphs.graph import Edge, EdgeStyle, Graph, Node, NodeStyle
from tickwork.syntax.lexer import START, Lexer


def build_lexer_graph(lexer: Lexer) -> Graph:
    """Return the state diagram of `lexer`.

    An accepting state has a double border, and names its token kind if that differs from its own name. The
    next token is read from the same start state, unless a dashed edge leads to another.
    """
    node_names = {state: f"s{number}" for number, state in enumerate(lexer.states)}
    starts = {START, *(state.then for state in lexer.states.values())}
    start_of_state = _map_states_to_starts(lexer, starts)
    nodes = []
    edges = []
    for name, state in lexer.states.items():
        if name in starts:
            nodes.append(Node(node_names[name], NodeStyle.START, name))
        elif state.expects:
            nodes.append(Node(node_names[name], NodeStyle.ROUND, name))
        else:
            suffix = "" if state.emits == name else f": {state.emits or 'dropped'}"
            nodes.append(Node(node_names[name], NodeStyle.FINAL, name + suffix))
            if state.then != start_of_state.get(name, START):
                edges.append(Edge(node_names[name], node_names[state.then], EdgeStyle.DASHED, "then"))
        labels_by_target: dict[str, list[str]] = {}
        for characters, target in state.transitions:
            labels_by_target.setdefault(target, []).append(characters.name)
        edges += [
            Edge(node_names[name], node_names[target], text=" | ".join(labels))
            for target, labels in labels_by_target.items()
        ]
    return Graph(nodes, edges, is_horizontal=True)


def _map_states_to_starts(lexer: Lexer, starts: set[str]) -> dict[str, str]:
    """Map each state of `lexer` to the nearest of `starts` that reaches it, by breadth-first search."""
    start_of_state = {start: start for start in sorted(starts)}
    worklist = list(start_of_state)
    for name in worklist:
        for _, target in lexer.states[name].transitions:
            if target not in start_of_state:
                start_of_state[target] = start_of_state[name]
                worklist.append(target)
    return start_of_state
