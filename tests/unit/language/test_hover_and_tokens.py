"""Hover texts, semantic tokens, document symbols and the instruction reference."""

import json

import pytest
from support.editing import get_text_in_range, query_at_cursor
from support.editor_sources import NIP_PREFIX, OURMIPS_PREFIX, REGISTER_PREFIX
from support.samples import SAMPLES

import tickwork
from tickwork.language import Document, build_reference


@pytest.mark.parametrize(
    ("machine", "text", "substrings"),
    [
        ("ourmips", "a‸ddi t0 t1 4", ["b = a + n", "011101 aaaaa bbbbb nnnn", "0x75090004"]),
        ("ourmips", "a‸ddi t0", ["b = a + n", "011101 aaaaa"]),
        ("ourmips", "addi t0 t0 -‸3", ["-3", "0xFFFD", "0b1111111111111101"]),
        ("ourmips", "addi t0 t0 1‸Fh", ["31", "0x001F"]),
        ("ourmips", OURMIPS_PREFIX + "addi n n b‸ig", ["alias big = 0xFFFF", "decimal      -1"]),
        ("ourmips", OURMIPS_PREFIX + "add n‸ n n", ["t0 = r8"]),
        ("ourmips", "macro\nalias n = 17\naddi t0 t0 n‸", ["0x0011"]),
        (
            "ourmips",
            OURMIPS_PREFIX + "dr‸ain n top\nbroken!",
            ["Counts down.", "again:\n    subi t0 t0 1", "jmp top"],
        ),
        ("ourmips", OURMIPS_PREFIX + "dr‸ain n", ["subi r r 1"]),
        (
            "ourmips",
            OURMIPS_PREFIX.replace("jmp done", "jmp d‸one"),
            ["parameter `done` of `drain`, a label"],
        ),
        ("register", REGISTER_PREFIX + "te‸st(r1) -> top", ["r1- -> +0, +2\n_s+ -> top"]),
        ("register", "co‸py(a, b)", ["to = from", "expands to 6 instructions"]),
        ("register", "r1+‸\nhalt", ["add 1 to r", "<<2i, j>>", "R1+ -> L1"]),
        ("register", "r1+ -> +‸2\nr2+\nr3+", ["leads to line 3", "r3+"]),
        ("register", "init r1 2‸55", ["0xFF", "0b11111111"]),
        ("stack", "su‸b", ["x - y", "int int -- int"]),
        ("stack", "[:in‸t, 1]", ["the next integer of the input"]),
        ("stack", "push ‸1" + "0" * 5000, ["5,001 digits"]),
        ("nip", "function main\na‸dd @1, 5, @2\nend", ["a + b", "40 00 01 0a 02"]),
        ("nip", NIP_PREFIX + "cnt tw‸ice", ["Doubles it."]),
        ("nip", NIP_PREFIX + "cnt low‸er", ["A to Z converted to lower case"]),
    ],
)
def test_hover_describes_the_token_at_the_cursor(machine, text, substrings):
    hover_text = "\n".join(block["text"] for block in query_at_cursor("hover", machine, text)["blocks"])
    assert [substring for substring in substrings if substring not in hover_text] == []


def format_tokens(machine, text):
    """Return each token of `text` as `text=kind`, with `!` after a definition. Punctuation is omitted."""
    descriptions = []
    for line, column, length, kind, is_definition in Document(text, machine).tokens():
        if kind != "punctuation":
            token_text = get_text_in_range(text, [line, column, line, column + length])
            descriptions.append(f"{token_text}={kind}{'!' if is_definition else ''}")
    return " ".join(descriptions)


@pytest.mark.parametrize(
    ("machine", "text", "expected"),
    [
        (
            "ourmips",
            'ra: beq ra, x, ra #😀\r\nsysout "😀" ?',
            "ra=label! beq=instruction ra=register x=name ra=label #😀=comment "
            'sysout=instruction "😀"=string ?=invalid',
        ),
        (
            "ourmips",
            "\ufeffmacro m $t0\nsysin t0\nmend\nm t0",
            "macro=keyword m=macro! $t0=parameter! sysin=instruction t0=parameter "
            "mend=keyword m=macro t0=register",
        ),
        (
            "register",
            "halt: halt+ -> halt halt",
            "halt=label! halt=register +=instruction ->=operator halt=label halt=instruction",
        ),
        (
            "register",
            'eval "" a ::= 1 +\n; zero(a)',
            'eval=instruction ""=string a=register ::==operator 1=number +=operator zero=macro a=register',
        ),
        (
            "stack",
            'a:b:push "x:y"\njz A',
            'a=label! b=label! push=instruction "x:y"=string jz=instruction A=label',
        ),
        ("stack", "{:label, :dup, :push, :dup}", ":label=keyword :dup=label! :push=instruction :dup=label"),
        (
            "nip",
            "function f\nslot s\nadd.4 s @1 bottom\ncnt F",
            "function=keyword f=function! slot=keyword s=slot! add.4=instruction s=slot @1=slot "
            "bottom=constant cnt=instruction F=function",
        ),
    ],
)
def test_semantic_tokens_follow_the_assemblers_name_resolution(machine, text, expected):
    assert format_tokens(machine, text) == expected


@pytest.mark.parametrize("extension", SAMPLES)
def test_colon_in_a_comment_does_not_define_a_label(extension):
    machine, source, _ = SAMPLES[extension]
    tokens = Document(source, machine).tokens()
    column = source.index("note:")
    kinds = [kind for line, start, length, kind, _ in tokens if line == 0 and start + length > column]
    assert kinds == ["comment"]


def test_symbols_of_a_macro_are_its_children():
    def to_tree(symbols):
        return [(symbol["name"], symbol["kind"], *to_tree(symbol["children"])) for symbol in symbols]

    symbols = Document(REGISTER_PREFIX + "a+ -> -1", "register").symbols()
    children = (
        ("a", "parameter"),
        ("yes", "parameter"),
        ("no", "parameter"),
        ("s", "register"),
        ("again", "label"),
    )
    assert to_tree(symbols) == [("test", "macro", *children), ("top", "label")]
    assert symbols[0]["range"] == [1, 0, 5, 8]


@pytest.mark.parametrize("machine", ["ourmips", "register", "stack", "nip"])
def test_every_reference_entry_has_a_description_and_a_manual_link(machine):
    entries = json.loads(json.dumps(build_reference(machine)))
    assert len(entries) > 20 and all(entry["manual"] and entry["text"] for entry in entries)


def test_unknown_machine_raises_usage_error():
    with pytest.raises(tickwork.UsageError, match="unknown machine"):
        Document("", "z80")
