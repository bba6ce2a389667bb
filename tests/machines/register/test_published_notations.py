"""Notations from lecture notes and other simulators assemble to the same program as the arrow notation."""

import pytest
from support.quick_fixes import apply_edits, get_errors

import tickwork
from tickwork.language import Document

EXPECTED = "L0: R1- -> L1, L2\nL1: R0+ -> L0\nL2: HALT\n"
NOTATIONS = {
    "labels": "test: R1- more done\nmore: R0+ test\ndone: HALT",
    "commas": "L0: R1- L1, L2\nL1: R0+ L0\nL2: HALT",
    "indices": "1- 1 2\n0+ 0\nH",
    "offsets": "R1- +1 +2\nR0+ -1\nARRÊT",
    "label and offset": "R1- next +2\nnext: R0+ 0\nhalt",
    "no comma": "L0: R1- -> L1 L2\nL1: R0+ -> L0\nL2: HALT",
    "no colons": "L0 R1- L1 L2\nL1 R0+ L0\nL2 HALT",
    "one line": "L0: R1- L1 2 L1: R0+ L0 halt",
    "keyword label": "a: R1- b halt\nb: R0+ a\nhalt: HALT",
    "goto": "L0: R1- GOTO L1 ELSE GOTO L2\nL1: R0+ goto L0\nL2: HALT",
    "markdown": "L0 : R1- -> L1 , L2\\\nL1 : R0+ -> L0\\\nL2 : H",
    "subscript last": "L_0: R^-_1 L_1 L_2\nL_1: R^+_0 L_0\nL_2: HALT",
    "environment": r"""$\begin{array}{|l|}\hline
        L_0 &: R_1^- \to L_1, L_2 \\
        L_1 &: R_0^+ \to L_0 \\
        L_2 &: \text{ HALT } \\ \hline\end{array}$""",
    "fonts": r"""\mathrm{L}_0: \mathrm{R}_{1}^- \rightarrow \mathrm{L}_1, \text{L2}
        \textbf{L1:} \mathtt{R_0}^{+} \Rightarrow L_0
        L_2 \colon \quad {\tt HALT}""",
}


def disassemble_source(source):
    return tickwork.assemble(source, "register").disassemble()


@pytest.mark.parametrize("source", NOTATIONS.values(), ids=NOTATIONS)
def test_notation_assembles_and_formats(source):
    assert disassemble_source(source) == EXPECTED
    formatted = Document(source, "register").formatted()
    assert disassemble_source(formatted) == EXPECTED
    assert Document(formatted, "register").formatted() == formatted


@pytest.mark.parametrize("source", NOTATIONS.values(), ids=NOTATIONS)
def test_every_prefix_has_editor_services(source):
    for length in range(len(source) + 1):
        lines = source[:length].split("\n")
        document = Document(source[:length], "register")
        position = len(lines) - 1, len(lines[-1])
        assert document.completions(*position)["range"][0] == position[0]
        document.signature(*position)
        document.hover(*position)
        document.tokens()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("r1+ r2+ halt", "L0: R1+ -> L1\nL1: R2+ -> L2\nL2: HALT\n"),
        ("r1- a: halt", "L0: R1- -> L1, L1\nL1: HALT\n"),
        ("r1- -> a halt a: halt", "L0: R1- -> L2, L1\nL1: HALT\nL2: HALT\n"),
        ("goto+ -> goto goto: h+ else+ halt", "L0: goto+ -> L1\nL1: h+ -> L2\nL2: else+ -> L3\nL3: HALT\n"),
        ("1+ halt", "L0: 1+ -> L1\nL1: HALT\n"),
        ("r1-; goto a\na: halt", "L0: R1- -> L1, L1\nL1: goto L2\nL2: HALT\n"),
    ],
)
def test_statements_on_one_line_are_not_targets(source, expected):
    assert disassemble_source(source) == expected


GOTO_PROGRAM = "loop: R1- -> , done\nR0+\nGOTO loop\ndone: HALT"


@pytest.mark.parametrize("engine", ["python", "native"])
def test_goto_is_one_step(engine):
    result = tickwork.assemble(GOTO_PROGRAM, "register").run(set={"r1": 10**20}, engine=engine)
    assert (result.registers, result.steps) == ({"r0": 10**20, "r1": 0}, 3 * 10**20 + 1)


def test_goto_survives_encoding():
    decoded = tickwork.decode(tickwork.instruction_codes(tickwork.assemble(GOTO_PROGRAM, "register")))
    result = tickwork.assemble(decoded, "register").run(set={"r1": 4})
    assert (result.registers["r0"], result.steps) == (4, 13)


def test_single_goto_is_encoded_as_a_decrement():
    assert tickwork.encode("GOTO L3", kind="instruction") == tickwork.encode(
        "R1- -> L3, L3", kind="instruction"
    )


def test_goto_is_traced_and_drawn():
    program = tickwork.assemble("trace goto a\na: goto a", "register")
    result = program.run(max_steps=5)
    assert (result.status, result.log) == ("limit", "line 1: goto\n")
    assert program.graph().dot().count('"goto"') == 2


@pytest.mark.parametrize(
    ("source", "column", "expected"),
    [
        ("a: R1- a b\nb: goto a", 7, "top: R1- top b\nb: goto top"),
        ("a: R1- goto b else a\nb: R0+ a", 19, "top: R1- goto b else top\nb: R0+ top"),
        (r"\mathrm{L}_0: R_1^+ \to \texttt{L0}", 8, r"top: R_1^+ \to \texttt{top}"),
    ],
)
def test_rename_finds_targets(source, column, expected):
    assert apply_edits(source, Document(source, "register").rename(0, column, "top")) == expected


def test_goto_completes_labels():
    items = Document("top: r1+\ngoto ", "register").completions(1, 5)["items"]
    assert [item["label"] for item in items] == ["top"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        *((text, "is an expression") for text in ("N+1", "R1 + 1", "R1-1", "r1+ -> L0+1")),
        ("r1+ -> next-item", "a name cannot contain `-`"),
        ("r1- -> , next-item\nitem: halt", "a name cannot contain `-`"),
        ("r1+ -> -size", "a label takes no sign"),
        ("init r1 #5", "without `#`"),
        ("init r1 5+1", "only `*` and `^`"),
        ("loop: r1+ ; loop", "a comment starts with"),
        (r"\frac{r1}+", "LaTeX command is not known"),
    ],
)
def test_error_names_the_mistake(source, expected):
    [error] = get_errors(source, "register")
    assert expected in f"{error.message}: {error.hint}"


def test_hyphenated_label_gets_a_warning():
    [warning] = tickwork.assemble("next-item: halt", "register").diagnostics
    assert warning.hint == "write `next_item`"
