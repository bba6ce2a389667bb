"""Diagnostics, their ranges and quick fixes, and error recovery."""

import pytest
from support.editing import apply_text_edits, query_at_cursor
from support.samples import SAMPLES

from tickwork.language import Document, EditRefusedError


@pytest.mark.parametrize(
    ("machine", "invalid_source", "fixed_source"),
    [
        ("ourmips", "sysuot zero", "sysout zero"),
        ("ourmips", 'sysout "😀"\r\nloop: jmp lopo', 'sysout "😀"\r\nloop: jmp loop'),
        ("ourmips", "alias x = zeor\nsysout x", "alias x = zero\nsysout x"),
        ("ourmips", "sysout $zeor", "sysout $zero"),
        ("ourmips", "go: li t0, 5 # five", "go: addi zero t0 5 # five"),
        ("ourmips", "start systerm", "start: systerm"),
        ("register", "cpoy(a, b)", "copy(a, b)"),
        ("register", "again: a+ -> agian", "again: a+ -> again"),
        ("register", "hlat", "halt"),
        ("stack", "psuh 1", "push 1"),
        ("stack", "[:label, :Loop, :jmp, :lopo]", "[:label, :Loop, :jmp, :Loop]"),
        ("stack", "[dup]", "[:dup]"),
        ("nip", "function main\nstroe.4 1 arg\nend", "function main\nstore.4 1 arg\nend"),
        (
            "nip",
            "include standard\nfunction main\ncnt pritn\nend",
            "include standard\nfunction main\ncnt print\nend",
        ),
    ],
)
def test_quick_fix_produces_valid_source(machine, invalid_source, fixed_source):
    [diagnostic] = Document(invalid_source, machine).diagnostics()
    assert apply_text_edits(invalid_source, diagnostic["fixes"]) == fixed_source
    assert Document(fixed_source, machine).diagnostics() == []


def test_error_in_a_macro_expansion_has_related_locations():
    [diagnostic] = Document("macro m x\nsysin x\nendmacro\nm 5", "ourmips").diagnostics()
    assert diagnostic["range"] == [3, 2, 3, 3]
    assert [location["range"][0] for location in diagnostic["related"]] == [1, 3]


def test_tokens_are_complete_and_rename_is_rejected_after_too_many_errors():
    document = Document("?\n" * 1100 + "jmp top # end", "ourmips")
    assert "giving up" in document.diagnostics()[-1]["message"]
    assert document.tokens()[-1][3] == "comment"
    with pytest.raises(EditRefusedError, match="too many errors"):
        query_at_cursor("rename", "ourmips", "‸top:\n" + "?\n" * 1100 + "jmp top", "other")


@pytest.mark.parametrize(
    "incomplete_line", ["copy(", "copy(a,", "init", 'eval "x"', "a+ ->", "macro m(a) ->"]
)
def test_incomplete_line_causes_no_error_on_the_next_line(incomplete_line):
    suffix = "endmacro" if "macro" in incomplete_line else ""
    diagnostics = Document(f"{incomplete_line}\nnext: a+ -> next\n{suffix}", "register").diagnostics()
    assert [diagnostic["range"][0] for diagnostic in diagnostics] == [0]


@pytest.mark.parametrize("units", ["utf-8", "utf-16", "utf-32"])
def test_columns_are_counted_in_the_requested_code_units(units):
    [diagnostic] = Document('sysout "ü😀" ?', "ourmips", units=units).diagnostics()
    assert diagnostic["range"][1] == {"utf-8": 16, "utf-16": 13, "utf-32": 12}[units]


@pytest.mark.parametrize("extension", SAMPLES)
@pytest.mark.parametrize("line_ending", ["\r\n", "\r"])
def test_positions_do_not_depend_on_the_line_ending(extension, line_ending):
    machine, source, invalid_source = SAMPLES[extension]
    text = f"\n\n{invalid_source}".replace("\n", line_ending)
    line, start, _, end = Document(text, machine).diagnostics()[0]["range"]
    assert text.split(line_ending)[line][start:end] in ("bad", "(")
    assert Document(source.replace("\n", line_ending), machine).tokens() == Document(source, machine).tokens()
