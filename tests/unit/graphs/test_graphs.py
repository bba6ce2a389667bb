"""Control flow graphs and lexer diagrams, and their rendering by Graphviz."""

from xml.etree import ElementTree

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork

EXAMPLE_PATHS = sorted(path for path in EXAMPLES_DIRECTORY.glob("*/*.*") if path.suffix != ".json")


def render_node_labels(graph):
    """Render `graph` as SVG, assert that every edge is present, and return the sorted node labels."""
    groups = list(ElementTree.fromstring(graph.svg()).iterfind(".//{*}g"))
    assert sum(group.get("class") == "edge" for group in groups) == len(graph.edges)
    texts = (
        [text.text for text in group.iterfind("{*}text")] for group in groups if group.get("class") == "node"
    )
    return sorted("\n".join(lines).replace("\xa0", " ") for lines in texts)


def get_edges(source, machine, expand=False):
    """Return the edges of the graph of `source`, as (source label, edge label or style, target label)."""
    graph = tickwork.assemble(source, machine).graph(expand)
    texts = {node.name: " ".join(node.text.split()) for node in graph.nodes}
    return {(texts[edge.source], edge.text or edge.style.name, texts[edge.target]) for edge in graph.edges}


def test_register_machine_graph_omits_init_statements():
    assert get_edges('init a 1 a- -> , +4 init b 2 init c 3 b+ -> 0 eval "e" a ::= 1; -> L9', "register") == {
        ("Start", "PLAIN", "a-"),
        ("a-", "PLAIN", "b+"),
        ("a-", "ON_ZERO", "e"),
        ("b+", "PLAIN", "a-"),
        ("e", "PLAIN", "erroneous halt (L9)"),
    }


def test_macro_call_is_one_node_unless_expanded():
    source = "l: is_zero(r1) -> , l halt"
    assert get_edges(source, "register") == {
        ("Start", "PLAIN", "is_zero(r1)"),
        ("is_zero(r1)", "yes", "Halt"),
        ("is_zero(r1)", "no", "is_zero(r1)"),
    }
    assert ("R1+", "PLAIN", "R1-") in get_edges(source, "register", expand=True)


def test_ourmips_graph_has_basic_blocks_and_return_edges():
    source = "sysin t0\nldpc ra\naddi ra ra 3\njmp f\nsysterm\nf: subi t0 t0 1\nbgt t0 zero f\nstpc ra"
    entry = "1 sysin t0 2 ldpc ra 3 addi ra ra 3 4 jmp f"
    loop = "f: 6 subi t0 t0 1 7 bgt t0 zero f"
    assert get_edges(source, "ourmips") == {
        ("Start", "PLAIN", entry),
        (entry, "PLAIN", loop),
        (loop, "yes", loop),
        (loop, "no", "8 stpc ra"),
        ("8 stpc ra", "DASHED", "5 systerm"),
    }


@pytest.mark.parametrize(
    "text", ['"]; x -> y; "', "<b>&amp;&#65;</b>", r"\N \l \n \\ end" + "\\", "Größe {a|b} 𝄞"]
)
def test_dot_and_xml_metacharacters_are_escaped(text):
    literal = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    assert render_node_labels(tickwork.assemble(f"halt {literal}", "register").graph()) == sorted(
        ["Start", text]
    )
    block = f"  1  sysout {literal}\n  2  systerm"
    assert render_node_labels(tickwork.assemble(f"sysout {literal}\nsysterm", "ourmips").graph()) == [
        block,
        "Start",
    ]


def test_control_characters_are_replaced():
    graph = tickwork.assemble('halt "a\0\x1b\uffffb"', "register").graph()
    assert render_node_labels(graph) == ["Start", "a\ufffd\ufffd\ufffdb"]


@pytest.mark.parametrize("path", EXAMPLE_PATHS, ids=lambda path: path.name)
def test_example_graph_has_no_dangling_edge(path):
    for expand in (False, True):
        graph = tickwork.load(path).graph(expand)
        assert len(render_node_labels(graph)) == len(graph.nodes)


@pytest.mark.parametrize("machine", sorted({path.parent.name for path in EXAMPLE_PATHS}))
def test_lexer_graph_has_a_node_for_every_state_and_empty_program_has_a_start_node(machine):
    assert len(render_node_labels(tickwork.lexer_graph(machine))) == len(
        tickwork.machines.get_machine(machine).lexer.states
    )
    empty_source = "function main\nend" if machine == "nip" else ""
    assert "Start" in render_node_labels(tickwork.assemble(empty_source, machine).graph())


@pytest.mark.parametrize("size", [110, 600])
def test_large_irreducible_graph_is_rendered(size):
    source = "\n".join(f"a- -> , {address * 7919 % size}" for address in range(size))
    assert len(render_node_labels(tickwork.assemble(source, "register").graph())) == size + 2
