"""Rewriting the references to a file that is renamed in the workbench."""

import pytest

from tickwork import UsageError
from tickwork.web.page.references import rewrite_references

MAIN = """include standard
include "lib.nip" ; not "lib.nip"
include "other.nip"
function main
    apply print_line, "lib.nip", arg
end
"""


def rewrite_file(old_name, new_name, **fields):
    file = {"machine": None, "text": "", "memory": "", "set": ""} | fields
    return rewrite_references([file], old_name, new_name)[0]


@pytest.mark.parametrize("directory", ["", "sheet 1/"])
def test_an_include_is_rewritten_and_other_strings_are_not(directory):
    result = rewrite_file(
        f"{directory}lib.nip",
        f"{directory}util/ü 1.nip",
        name=f"{directory}main.nip",
        machine="nip",
        text=MAIN,
    )
    assert result["text"] == MAIN.replace('include "lib.nip"', 'include "util/ü 1.nip"')


def test_a_moved_program_keeps_its_includes():
    result = rewrite_file("a/main.nip", "main.nip", name="a/main.nip", machine="nip", text=MAIN)
    assert result["name"] == "main.nip"
    assert result["text"] == MAIN.replace('include "', 'include "a/')


@pytest.mark.parametrize(
    ("old_name", "new_name"), [("lib.nip", "lib.txt"), ("lib.nip", 'a"b.nip'), ("main.nip", "sub/main.nip")]
)
def test_a_rename_that_would_break_an_include_is_refused(old_name, new_name):
    with pytest.raises(UsageError, match=r"would break an `include` in `main\.nip`"):
        rewrite_file(old_name, new_name, name="main.nip", machine="nip", text=MAIN)


@pytest.mark.parametrize(
    ("old_name", "new_name", "expected"),
    [
        ("a/m.json", "data.json", "../data.json"),
        ("a/p.ourMIPS", "p.ourMIPS", "a/m.json"),
        ("m.json", "x.json", "m.json"),
    ],
)
def test_the_memory_setting_follows_a_rename(old_name, new_name, expected):
    assert (
        rewrite_file(old_name, new_name, name="a/p.ourMIPS", machine="ourmips", memory="m.json")["memory"]
        == expected
    )


def test_initial_values_follow_a_rename():
    values = "r1 = @add 2.rm, r2 = @add.rm r3=@add 2.rm\nr4 = [3, 4]"
    result = rewrite_file("add 2.rm", "sum.rm", name="universal.rm", machine="register", set=values)
    assert result["set"] == values.replace("add 2", "sum")


def test_a_spec_follows_a_rename_except_for_the_submission_name():
    spec = 'file = "a.rm"\nreference = \'a.rm\'\n[[case]]\nset = { r1 = "@a.rm" }\nmemory = "m.json"\n'
    result = rewrite_file("x/a.rm", "x/b.rm", name="x/spec.toml", text=spec)
    assert result["text"] == spec.replace("'a.rm'", "'b.rm'").replace("@a.rm", "@b.rm")
    assert 'memory = "n.json"' in rewrite_file("x/m.json", "x/n.json", name="x/spec.toml", text=spec)["text"]
