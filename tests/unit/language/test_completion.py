"""Completion and signature help."""

import pytest
from support.editing import CURSOR, get_text_in_range, query_at_cursor
from support.editor_sources import (
    NIP_PREFIX,
    OURMIPS_PREFIX,
    REGISTER_PREFIX,
    STACK_LIST_PREFIX,
    STACK_PREFIX,
)

from tickwork.machines.ourmips.registers import REGISTER_NAMES

REGISTERS = [*REGISTER_NAMES, *(f"r{number}" for number in range(32))]


def get_completion_labels(machine, text, **options):
    return [item["label"] for item in query_at_cursor("completions", machine, text, **options)["items"]]


@pytest.mark.parametrize(
    ("machine", "text", "labels"),
    [
        ("ourmips", OURMIPS_PREFIX + "add ‸", ["n", *REGISTERS]),
        ("ourmips", OURMIPS_PREFIX + "addi t0, t0, ‸", ["big"]),
        ("ourmips", OURMIPS_PREFIX + "beq t0 t1 t‸ # why", ["top"]),
        ("ourmips", OURMIPS_PREFIX + "drain ‸", ["n", *REGISTERS]),
        ("ourmips", OURMIPS_PREFIX + "drain t0 ‸", ["top"]),
        ("ourmips", OURMIPS_PREFIX + "macro outer x y\n drain x y\nendmacro\nouter t0 ‸", ["top"]),
        ("ourmips", OURMIPS_PREFIX + "macro open p\nin: jmp ‸", ["p", "in", "top"]),
        ("ourmips", OURMIPS_PREFIX + "macro m\nalias top = 1\njmp ‸\nendmacro", []),
        ("ourmips", OURMIPS_PREFIX + "add $‸", ["$" + name for name in REGISTERS]),
        ("ourmips", OURMIPS_PREFIX + "systerm ‸", []),
        ("ourmips", OURMIPS_PREFIX + "alias ‸", []),
        ("ourmips", OURMIPS_PREFIX + 'sysout "half a‸', []),
        ("ourmips", OURMIPS_PREFIX + "add # ‸", []),
        ("register", REGISTER_PREFIX + "r1- -> top, ‸", ["top"]),
        ("register", REGISTER_PREFIX + "copy(r1, ‸) -> top", ["R1", "R2"]),
        ("register", REGISTER_PREFIX + "copy(ha‸, r2)", ["R1", "R2"]),
        ("register", REGISTER_PREFIX + "test(r1) -> , ‸\nhalt", ["top"]),
        ("register", REGISTER_PREFIX + "macro m(z) -> out\nin: z+ -> ‸", ["out", "in", "top"]),
        ("register", REGISTER_PREFIX + "macro m(z) -> out\nscratch y\nzero(‸", ["z", "y", "R1", "R2"]),
        ("register", REGISTER_PREFIX + "init r1 ‸", []),
        ("stack", STACK_PREFIX + "jz ‸", ["main", "again"]),
        ("stack", STACK_PREFIX + "call a‸", ["main", "again"]),
        ("stack", STACK_PREFIX + "load ‸", ["3"]),
        ("stack", STACK_PREFIX + "int ‸", ["0", "1"]),
        ("stack", STACK_LIST_PREFIX + ":jmp, :t‸, :dup]", [":top"]),
        ("stack", STACK_LIST_PREFIX + ":label, ‸", []),
        ("nip", NIP_PREFIX + "add a, 1, ‸", ["b", "a", "arg"]),
        ("nip", "function main\nslot a\ntop: cnt ‸\nend", ["top", "main", "a", "arg"]),
        ("nip", "function main\nslot a\ntop: apply ‸\nend", ["main", "a", "arg"]),
        ("nip", "include ‸", ["standard"]),
    ],
)
def test_completion_offers_exactly_the_names_valid_for_the_operand(machine, text, labels):
    assert get_completion_labels(machine, text) == labels


@pytest.mark.parametrize(
    ("machine", "text", "included", "excluded"),
    [
        ("ourmips", OURMIPS_PREFIX + "x: a‸", {"add", "drain", "alias", "mend"}, {"top", "t0"}),
        ("ourmips", "add t0 t0\n‸", {"add"}, {"t0"}),
        ("register", REGISTER_PREFIX + "‸", {"R1", "halt", "test", "divide"}, {"top", "s", "+", "kept"}),
        ("register", REGISTER_PREFIX + "r1+ trace ‸", {"R1", "halt"}, {"top"}),
        ("register", REGISTER_PREFIX + 'eval "" r0 ::= 1 + Math.f‸', {"r1", "Math.floor"}, {"R1", "top"}),
        ("stack", STACK_PREFIX + "x:‸", {"mul", "int 0"}, {"main", ":push"}),
        ("stack", STACK_LIST_PREFIX + ":dup, :‸]", {":multiply", ":int, 0", ":label"}, {":top", "push"}),
        ("nip", NIP_PREFIX + "‸", {"add", "slot", "ret"}, {"a"}),
        ("nip", NIP_PREFIX + "apply ‸", {"twice", "print_line"}, {"mine", "screen", "top"}),
    ],
)
def test_completion_includes_and_excludes_names_by_context(machine, text, included, excluded):
    labels = set(get_completion_labels(machine, text))
    assert included <= labels
    assert not excluded & labels


def test_completion_offers_only_the_keywords_of_the_dialect():
    assert {"alias", "endmacro", "mend"} & set(get_completion_labels("ourmips", "‸", dialect="yapjoma")) == {
        "mend"
    }


def test_completion_range_covers_the_whole_token():
    text = "[:push, 1, :dr‸p]"
    assert (
        get_text_in_range(text.replace(CURSOR, ""), query_at_cursor("completions", "stack", text)["range"])
        == ":drp"
    )


@pytest.mark.parametrize(
    ("machine", "text", "form", "operand"),
    [
        ("ourmips", "addi t0, ‸", "addi a b n", "b"),
        ("ourmips", "addi t‸0 t1 4", "addi a b n", "a"),
        ("ourmips", "addi t0 t1 -4‸", "addi a b n", "n"),
        ("ourmips", "sysout t0‸", "sysout a", "a"),
        ("ourmips", 'sysout "a b‸', 'sysout "text"', '"text"'),
        ("ourmips", OURMIPS_PREFIX + "drain t0 ‸", "drain r done", "done"),
        ("register", "r1- -> a, ‸", "r- -> t, u", "u"),
        ("register", "divide(a, b, ‸", "divide(n, d, quotient, remainder) -> done, by_zero", "quotient"),
        ("register", REGISTER_PREFIX + "test(r1) -> , ‸", "test(a) -> yes, no", "no"),
        ("stack", "[:push, ‸", ":push, v", "v"),
        ("nip", NIP_PREFIX + "split a, ‸", "split s, n, d1, d2", "n"),
    ],
)
def test_signature_help_selects_the_form_and_the_active_operand(machine, text, form, operand):
    signature = query_at_cursor("signature", machine, text)
    active_form = signature["forms"][signature["form"]]
    assert (
        active_form["text"],
        active_form["text"][slice(*active_form["operands"][signature["operand"]])],
    ) == (form, operand)
