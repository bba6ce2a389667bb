"""The `include` directive and the standard library."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import tickwork
from tickwork.machines.nip.literals import format_string_literal


def call_library_function(function, argument):
    """Return the result of the standard library's `function` for the integer or bytes `argument`."""
    literal = format_string_literal(argument) if isinstance(argument, bytes) else argument
    source = f"include standard\nfunction main\napply {function}, {literal}, arg\nend"
    return tickwork.assemble(source, "nip").run().result


@given(st.integers(-(10**25), 10**25), st.text(" \taZß1-", max_size=9))
def test_standard_library_matches_python(number, text):
    assert call_library_function("integer_text", number) == str(number)
    assert call_library_function("parse_integer", str(number).encode()) == number
    assert call_library_function("length", text.encode()) == len(text.encode())
    assert call_library_function("lower", text.encode()) == text.lower()
    digits = text.removeprefix("-")
    assert call_library_function("parse_integer", text.encode()) == (
        int(text) if digits and set(digits) == {"1"} else None
    )


def test_includes_are_relative_and_confined_to_the_program_directory(write_file, run_cli):
    Path("game/more").mkdir(parents=True)
    write_file('include "more/b.nip"\ninclude standard\nfunction main\ncnt b\nend', "game/a.nip")
    write_file('include standard\ninclude "b.nip"\nfunction b\napply print, 7, arg\nend', "game/more/b.nip")
    assert run_cli("run", "game/a.nip").stdout == "7"
    write_file("secret words", "other.nip")
    for name in ("../other.nip", "missing.nip", "a.txt", "a\0.nip"):
        process = run_cli("check", write_file(f'include "{name}"\nfunction main\nend', "game/c.nip"))
        assert (process.returncode, "secret" in process.stderr) == (3, False)
