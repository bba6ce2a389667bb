"""The source formatter."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.editing import VALID_EXAMPLE_DIRECTORIES, apply_text_edits, read_sources

import tickwork
from tickwork.language import Document, EditRefusedError

PROGRAMS = read_sources("examples", "tests/machines", "bench/programs", "src")


def format_source(machine, text):
    return Document(text, machine).formatted()


def assemble_listings(machine, text):
    """Return the code and disassembly of `text`, or None if it is invalid. A listing has line numbers."""
    try:
        program = tickwork.assemble(text, machine)
    except tickwork.AssemblyError:
        return None
    return (
        program.assembly.disassembler.create_image() if machine == "nip" else program.show(),
        program.disassemble(),
    )


VALID_PROGRAM_NAMES = sorted(name for name, program in PROGRAMS.items() if assemble_listings(*program))


@pytest.mark.parametrize(
    ("machine", "source", "expected"),
    [
        (
            "ourmips",
            "  alias  a=t0\n macro m x ,y :\nadd x,y , a;sum\n# why\n   # how\n"
            " macro n\nsysin a\n mend\n  mend\n\n\n",
            "alias a = t0\nmacro m x, y:\n    add x, y, a                 ;sum\n# why\n    # how\n"
            "    macro n\n        sysin a\n    mend\nmend\n",
        ),
        (
            "ourmips",
            'sysout "日本" # one\n              # more\nsysterm #two\n\n'
            "a_label_that_is_very_long: b:jmp b # three",
            f'    sysout "日本"{"":15}# one\n{"":32}# more\n    systerm{"":21}#two\n\n'
            "a_label_that_is_very_long: b: jmp b     # three\n",
        ),
        (
            "register",
            " init R1 2^3*5\nL0 :R1 - ->L1,L0\n // why\nL1:copy( a,b )->-1 r2-->, + 1\n"
            ' r1-\n->L0,\ninit a 1 halt"x"',
            "init R1 2^3*5\nL0: R1- -> L1, L0\n    // why\nL1: copy(a, b) -> -1 r2- -> , +1\n"
            '    r1-\n        -> L0,\n    init a 1 halt "x"\n',
        ),
        (
            "register",
            'eval"e"r0::=Math.max(a ,-1)  *  b ?1:(2) ;->+1\n  $L_0: R_1^+  \\to L_0$ \\\\  ',
            '    eval "e" r0 ::= Math.max(a, -1) * b ?1:(2); -> +1\n  $L_0: R_1^+  \\to L_0$ \\\\\n',
        ),
        (
            "stack",
            "MAIN:One : Push  +1\n\u00a0int\t0;out\n  end:",
            "MAIN: One:  Push +1\n            int 0               ;out\nend:\n",
        ),
        ("stack", " [ :push ,1,\n\t:int,0 ]", "[:push, 1,\n :int, 0]\n"),
        ("stack", "{\n      # start\n:dup,\n   }", "{\n  # start\n  :dup,\n}\n"),
        (
            "nip",
            " include  standard\n function  part\nslot a=1,b\n  x :\ncnt elsewhere\n  end",
            "include standard\nfunction part\n    slot a = 1, b\nx:\n    cnt elsewhere\nend\n",
        ),
        ("nip", "  \n\n", ""),
        ("nip", "; Nothing yet.  ", "; Nothing yet.\n"),
    ],
)
def test_formatter_produces_the_canonical_layout(machine, source, expected):
    assert format_source(machine, source) == expected == format_source(machine, expected)
    assert apply_text_edits(source, Document(source, machine).format()) == expected


@pytest.mark.parametrize("name", VALID_PROGRAM_NAMES)
@settings(max_examples=6)
@given(rng=st.randoms(use_true_random=True))
def test_formatting_preserves_code_and_comments_and_is_idempotent(name, rng):
    machine, text = PROGRAMS[name]
    spaces = [" ", "  ", "\t", " \u00a0", " " * 9]

    def randomize_whitespace(match):
        # An empty match is the start or end of a line, which usually stays as it is.
        return rng.choice(spaces if match[0] else spaces + [""] * 9)

    text = re.sub(" +|^|$", randomize_whitespace, text, flags=re.MULTILINE)
    text = text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    formatted = format_source(machine, text)
    assert assemble_listings(machine, formatted) == assemble_listings(machine, text) is not None
    assert "".join(formatted.split()) == "".join(text.split())
    assert (
        format_source(machine, formatted)
        == formatted
        == apply_text_edits(text, Document(text, machine).format())
    )


@pytest.mark.parametrize(
    ("machine", "text"),
    [
        ("ourmips", " frob t0"),
        ("ourmips", " macro m"),
        ("ourmips", " add t0 t1"),
        ("register", " r1- ->"),
        ("stack", " [:push, 1"),
        ("nip", " cnt 1"),
    ],
)
def test_source_with_a_syntax_error_is_not_formatted(machine, text):
    with pytest.raises(EditRefusedError, match="line 1"):
        format_source(machine, text)


def test_examples_and_libraries_are_already_formatted():
    sources = read_sources(*VALID_EXAMPLE_DIRECTORIES, "src")
    assert [name for name, (machine, text) in sources.items() if format_source(machine, text) != text] == []


def test_mixed_line_endings_are_preserved():
    assert format_source("stack", "dup\r\ndup\ndup") == "    dup\r\n    dup\n    dup\n"
