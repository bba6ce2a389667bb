"""The language service raises on no text, and its diagnostics always equal the assembler's."""

import itertools
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.editing import VALID_EXAMPLE_DIRECTORIES, apply_text_edits, read_sources, to_position

import tickwork
from tickwork.language import Document, EditRefusedError
from tickwork.language.results import TOKEN_KINDS

EXAMPLES = read_sources("examples")
PROGRAMS = read_sources("examples", "tests/machines")
INSERTIONS = [
    "",
    *' \n\r\t,:;#"$()[]{}+-=.@\\😀ü\u2028\x00',
    "->",
    "::=",
    "macro ",
    "endmacro",
    "function ",
    "end",
    "alias ",
]


def run_all_queries(machine, text, cursor_offset):
    """Run every read-only query on `text`, check the results, and return the document and cursor position."""
    document = Document(text, machine)
    position = to_position(text, cursor_offset)
    tokens = document.tokens()
    assert all(kind in TOKEN_KINDS and length > 0 for _, _, length, kind, _ in tokens)
    for (line, column, length, *_), next_token in itertools.pairwise(tokens):
        assert (line, column + length) <= next_token[:2]
    results = [tokens, document.diagnostics(), document.symbols()]
    for method in ("completions", "signature", "hover", "definition", "references"):
        results.append(getattr(document, method)(*position))
    json.dumps(results)
    return document, position


@pytest.mark.parametrize("name", EXAMPLES)
def test_queries_succeed_on_every_prefix_of_an_example(name):
    machine, text = EXAMPLES[name]
    # The only long example is repetitive, so its prefixes past 1,500 characters are sampled.
    for end in [*range(min(len(text), 1500) + 1), *range(1500, len(text), 53)]:
        run_all_queries(machine, text[:end], end)


@settings(max_examples=400)
@given(st.sampled_from(sorted(PROGRAMS)), st.data())
def test_diagnostics_match_the_assembler_after_random_edits(name, data):
    machine, text = PROGRAMS[name]
    for _ in range(data.draw(st.integers(1, 3))):
        cursor_offset = data.draw(st.integers(0, len(text)))
        insertion = data.draw(st.sampled_from(INSERTIONS))
        deleted_count = data.draw(st.integers(0, 9))
        text = text[:cursor_offset] + insertion + text[cursor_offset + deleted_count :]
    document, position = run_all_queries(machine, text, cursor_offset)
    try:
        expected = tickwork.assemble(text, machine).diagnostics
    except tickwork.AssemblyError as error:
        expected = error.diagnostics
    messages = [diagnostic["message"] for diagnostic in document.diagnostics()]
    assert messages == [diagnostic.message for diagnostic in expected]
    with suppress(EditRefusedError):
        assert apply_text_edits(text, document.format()) == document.formatted()
    with suppress(EditRefusedError):
        document.rename(*position, "fresh")


def assemble_operations(text, machine):
    """Return the declaration and operands of each instruction of `text`."""
    return [instruction[:2] for instruction in tickwork.assemble(text, machine).assembly.instructions]


@pytest.mark.parametrize("name", read_sources(*VALID_EXAMPLE_DIRECTORIES))
def test_every_name_in_an_example_resolves_and_renaming_preserves_the_code(name):
    machine, text = EXAMPLES[name]
    document = Document(text, machine)
    expected = assemble_operations(text, machine)
    tokens = document.tokens()
    assert not [kind for _, _, _, kind, _ in tokens if kind in ("name", "invalid")]
    definitions = [(line, column) for line, column, _, _, is_definition in tokens if is_definition]
    for position in definitions[:25]:
        if document.renamable(*position)["text"] != "main":
            renamed = apply_text_edits(text, document.rename(*position, "fresh"))
            assert assemble_operations(renamed, machine) == expected
