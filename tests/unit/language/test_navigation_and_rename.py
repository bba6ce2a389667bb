"""Go to definition, find references and rename."""

from pathlib import Path

import pytest
from support.editing import CURSOR, apply_text_edits, get_text_in_range, open_at_cursor, query_at_cursor

from tickwork.language import EditRefusedError
from tickwork.syntax.files import InMemoryFiles


@pytest.mark.parametrize(
    ("machine", "template"),
    [
        # `§` marks each occurrence of the renamed symbol. A literal `old` is a different symbol.
        ("ourmips", "§: jmp ‸§\nmacro m\nold: jmp old\nendmacro\nmacro n\njmp §\nendmacro"),
        ("ourmips", "old: jmp old\nmacro m\n§: jmp ‸§\nendmacro\nmacro old\nendmacro\nm\nold"),
        ("ourmips", "alias old = t0\nmacro m $‸§\nadd § $§ §\nmacro inner\nsysin §\nmend\nmend\nm old"),
        ("ourmips", 'alias ‸§ = t0\nalias other = §\nadd § § # old\nfrob §\nlw t0 4(§)\nsysout "old"'),
        ("ourmips", "§ 1 2 3\nmacro ‸§\nendmacro\nold: §"),
        ("register", "old: ‸§+ -> old\nmacro m(old)\nold+\nendmacro\nmacro n()\n§-\nendmacro\nm(§)"),
        ("register", "macro m() -> ‸§\nold+ -> §\nendmacro\nold: m() -> old"),
        ("register", 'macro m()\nscratch §\neval "" ‸§ ::= § + 1;\nendmacro\nold+ m()'),
        ("register", "macro m()\na+ -> ‸§\n§:\nendmacro\nm()"),
        ("stack", '§:push §\njz ‸§\npush "old"\njmp § too many'),
        ("stack", "[:entry, :§, :label, :‸§, :push, :§]"),
        ("nip", "function main\nslot ‸§\nret §\nend\nfunction old\ncnt old\nend"),
        ("nip", "function main\nslot f = §\ncnt ‸§\nend\nfunction §\nold: cnt old\nend"),
    ],
)
def test_references_and_rename_respect_scope(machine, template):
    text = template.replace(CURSOR, "").replace("§", "old")
    document, *cursor = open_at_cursor(machine, template.replace("§", "old"))
    references = document.references(*cursor)
    assert len(references) == template.count("§")
    assert document.definition(*cursor)["range"] in [location["range"] for location in references]
    assert document.renamable(*cursor)["text"] == "old"
    expected = template.replace(CURSOR, "").replace("§", "größe")
    assert apply_text_edits(text, document.rename(*cursor, "größe")) == expected


def test_rename_replaces_every_notation_of_a_register():
    text = "init R_1 3\nR₁- -> +0\nr‸1+"
    assert (
        apply_text_edits(text.replace(CURSOR, ""), query_at_cursor("rename", "register", text, "n"))
        == "init n 3\nn- -> +0\nn+"
    )


@pytest.mark.parametrize(
    ("machine", "text", "name", "reason"),
    [
        ("ourmips", "‸a: jmp a\nb: systerm", "b", "defined twice"),
        ("ourmips", "b: macro m\n‸a: jmp b\nendmacro\nm", "b", "would change"),
        ("ourmips", "macro m ‸x\nadd x t0 x\nendmacro", "t0", "would change"),
        ("ourmips", "alias ‸x = t0", "t1", "that is a register"),
        ("ourmips", "‸a: systerm", "two words", "one word"),
        ("ourmips", "‸a: systerm", "", "one word"),
        ("ourmips", "‸a: systerm", "b#", "unknown instruction"),
        ("ourmips", "‸a: systerm", "b:c", "not a name"),
        ("ourmips", "sysin t‸0", "x", "language's own"),
        ("ourmips", "# a‸b", "x", "no name"),
        ("register", "‸a+ b+", "B", "would change"),
        ("register", "‸a: x+ -> L7", "L7", "would change"),
        ("register", "co‸py(a, b)", "c", "library"),
        ("register", "macro ‸m(a)\na+\nendmacro\nzero(b)", "zero", "would change"),
        ("stack", "halt\n‸a: halt", "main", "would change"),
        ("nip", "function ‸main\nend", "other", "no `function main`"),
        (
            "nip",
            "include standard\nfunction main\ncnt print\nend\nfunction ‸f\nend",
            "integer_text",
            "would change",
        ),
    ],
)
def test_invalid_or_behaviour_changing_rename_is_rejected(machine, text, name, reason):
    with pytest.raises(EditRefusedError, match=reason):
        query_at_cursor("rename", machine, text, name)


def test_diagnostics_definition_and_rename_cover_included_files():
    files = InMemoryFiles({"more.nip": b"function helper\n  cnt helper\n  frob\nend"})
    text = 'include "more.nip"\nfunction main\ncnt hel‸per\nend'
    document, *cursor = open_at_cursor("nip", text, name="p.nip", files=files)
    [diagnostic] = document.diagnostics()
    assert (diagnostic["range"][0], diagnostic["message"]) == (0, "more.nip:3:3: unknown operation `frob`")
    assert document.definition(*cursor) == {"file": "more.nip", "range": [0, 9, 0, 15]}
    edits = document.rename(*cursor, "aide")
    assert [(edit["file"], edit["range"][0]) for edit in edits] == [
        (None, 2),
        ("more.nip", 0),
        ("more.nip", 1),
    ]


def test_definition_of_a_library_macro_is_in_the_library_file():
    definition = query_at_cursor("definition", "register", "halve‸(a)")
    library = Path(definition["file"]).read_text(encoding="utf-8")
    assert get_text_in_range(library, definition["range"]) == "halve"
