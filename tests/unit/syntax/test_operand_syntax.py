"""An error names the foreign syntax that caused it, on every machine where it can be typed."""

import pytest
from support.quick_fixes import apply_edits, get_errors, get_quick_fixes

import tickwork

# For each notation: its machine, a program with a number operand, and one with a label.
TEMPLATES = {
    "ourmips": ("ourmips", "alias N = 4\naddi zero t0 {}\nsysterm", "jmp {0}\n{0}: systerm"),
    "lines": ("stack", "push {}\nhalt", "jmp {0}\n{0}: halt"),
    "list": ("stack", "[:push, {},\n:halt]", "[:call_to, :{0},\n:label, :{0}]"),
    "nip": ("nip", "function main\nslot N\nadd 1, {}, arg\nend", "function main\ncnt {0}\n{0}: ret 0\nend"),
}


@pytest.mark.parametrize("notation", TEMPLATES)
@pytest.mark.parametrize(
    ("operand", "expected"),
    [
        *((text, "is an expression") for text in ("N+1", "N-1", "N + 1", "2*3", "1<<4", "N\u22121")),
        ("-N", "only a number can have a sign"),
        ("'a'", "unexpected character"),
    ],
)
def test_operand_is_named(notation, operand, expected):
    machine, template, _ = TEMPLATES[notation]
    [error] = get_errors(template.format(operand), machine)
    assert expected in error.message
    assert error.span.text == operand


@pytest.mark.parametrize("notation", ["ourmips", "lines", "nip"])
@pytest.mark.parametrize("operand", ["#5", "#-5", "#0x10"])
def test_quick_fix_removes_the_hash(notation, operand):
    machine, template, _ = TEMPLATES[notation]
    source = template.format(operand)
    assert apply_edits(source, get_quick_fixes(source, machine)) == template.format(operand[1:])


@pytest.mark.parametrize("notation", TEMPLATES)
@pytest.mark.parametrize("name", ["next-item", "loop-2", "a-b-c"])
def test_quick_fix_replaces_hyphens_in_a_label(notation, name):
    machine, _, template = TEMPLATES[notation]
    source = template.format(name)
    corrected = apply_edits(source, get_quick_fixes(source, machine))
    assert corrected == template.format(name.replace("-", "_"))
    assert tickwork.assemble(corrected, machine).run().status == "halted"


@pytest.mark.parametrize("line", ["adi t0 t0 1 #2 is next", 'sysot "a-b + 1"', "adi t0 t0 1 ; i+1"])
def test_comments_and_strings_are_not_blamed(line):
    [error] = get_errors(line, "ourmips")
    assert "unknown instruction" in error.message


@pytest.mark.parametrize(
    "source",
    [
        "StackMachine.execute [:push, 1,\n:inspect]",
        "iex(1)> StackMachine.execute [:push, 1, :inspect]",
        "[:push, 1, :inspect] |> StackMachine.execute",
    ],
)
def test_quick_fix_deletes_elixir_around_a_list(source):
    [error] = get_errors(source, "stack")
    assert "Elixir" in error.message
    corrected = apply_edits(source, get_quick_fixes(source, "stack"))
    assert tickwork.assemble(corrected, "stack").run().output == "1\n"


def test_lists_in_comments_and_strings_are_not_elixir():
    source = '; as in [:push, 1]\npush "[:push]"\nint 0'
    assert tickwork.assemble(source, "stack").run().output == "[:push]\n"


@pytest.mark.parametrize(
    ("machine", "source"),
    [
        *(("stack", word) for word in ("neq", "lte", "and", "mov 1", "jnz 0")),
        *(("nip", f"function main\n{line}\nend") for line in ("jmp 0", "mov 1, arg", "and 1, 2, arg")),
    ],
)
def test_foreign_mnemonic_is_not_corrected_to_a_different_operation(machine, source):
    assert get_errors(source, machine)[0].hint
    assert not get_quick_fixes(source, machine)
