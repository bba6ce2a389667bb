"""The language service and the language server for the machines that use the shared assembler."""

import asyncio

import pytest
from lsprotocol import types
from support.editing import apply_text_edits, to_position
from support.lsp import start_session

from tickwork.language import Document, EditRefusedError

PROGRAM = """\
.eqv N 10
.macro print(%x)
        move $a0, %x
again:  j again
.end_macro
.data
table:  .word 0:N               # numbers
.text
main:   li $t0, 100000
again:  lw $t1, table+4($t0)
1:      print($t1)
        bge $t1, N, 1b
        j again
"""
DOCUMENT = Document(PROGRAM, "mips32")


def find_position(fragment):
    return to_position(PROGRAM, PROGRAM.index(fragment))


def get_hover_text(document, line, column):
    return "\n".join(block["text"] for block in document.hover(line, column)["blocks"])


def test_tokens_have_their_roles():
    lines = PROGRAM.split("\n")
    kinds = {
        lines[line][column : column + length]: kind for line, column, length, kind, _ in DOCUMENT.tokens()
    }
    words = ".eqv", "N", "print", "%x", "move", "$a0", "table", "1b", "100000"
    expected = "keyword alias macro parameter instruction register label label number"
    assert [kinds[word] for word in words] == expected.split()


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("li $t0", "0x00400004  342886a0  ori $t0, $at, 0x86a0"),
        ("table+4", "0x10010000 in .data, 40 bytes"),
        ("$t1", "A call may overwrite it."),
        (".word", "32-bit integers"),
        ("N, 1b", "0x0000000A"),
    ],
)
def test_hover_explains_the_word(fragment, expected):
    assert expected in get_hover_text(DOCUMENT, *find_position(fragment))


def test_hover_shows_the_template_while_the_text_has_errors():
    assert "auipc" in get_hover_text(Document("la a0, missing", "rv32"), 0, 0)


@pytest.mark.parametrize(
    ("prefix", "included", "excluded"),
    [
        ("", {"addi", "li", ".asciiz", "print"}, {"$t0", "table"}),
        ("add.s ", {"$f0"}, {"$t0", "table"}),
        ("lw $t0, 4($", {"$sp"}, {"$f0", "table"}),
        ("la $t0, ", {"table", "main"}, {"addi"}),
        ("print(", {"$t0"}, {"table"}),
        (".word 1, ", {"N", "table"}, {"$t0"}),
        ("-)-", set(), {"addi"}),
    ],
)
def test_completion_fits_the_operand(prefix, included, excluded):
    completions = Document(PROGRAM + prefix, "mips32").completions(PROGRAM.count("\n"), len(prefix))
    labels = {item["label"] for item in completions["items"]}
    assert included <= labels
    assert not excluded & labels


def test_numeric_label_has_a_definition():
    assert DOCUMENT.definition(*find_position("1b"))["range"][:2] == list(find_position("1: "))


def test_renaming_respects_the_scope_of_a_macro():
    renamed = apply_text_edits(PROGRAM, DOCUMENT.rename(*find_position("again:  lw"), "loop"))
    assert renamed == PROGRAM.replace("again:  lw", "loop:  lw").replace("        j again", "        j loop")
    with pytest.raises(EditRefusedError):
        DOCUMENT.rename(*find_position("table"), "main")


def test_outline_lists_the_definitions():
    assert [symbol["name"] for symbol in DOCUMENT.symbols()] == ["N", "print", "table", "main", "again", "1"]


def test_formatter_restores_the_layout():
    compressed = "\n".join(" ".join(line.split()).replace(", ", " ,") for line in PROGRAM.split("\n"))
    assert Document(compressed, "mips32").formatted() == PROGRAM
    assert DOCUMENT.formatted() == PROGRAM


@pytest.mark.parametrize(
    "text",
    ["    .word 1 -2, 3 - 4\n", "/* a\n\n   b */\n    nop\n", "    li a0, /* a */ 1\n", "    nop; nop\n"],
)
def test_formatter_keeps_significant_layout(text):
    assert Document(text, "rv32").formatted() == text


def test_language_server_answers_for_a_detected_machine(tmp_path):
    uri = (tmp_path / "p.s").as_uri()

    async def request_hover():
        async with start_session() as session:
            publication = await session.open_document(uri, "li a0, 1\nli a7, 93\necall\n")
            return publication, await session.send_request("hover", uri, position=types.Position(0, 0))

    publication, hover = asyncio.run(request_hover())
    assert not publication.diagnostics
    assert "addi a0, zero, 1" in hover.contents.value
