"""Encodings of OurMIPS source files, and the assembler's size limits."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tickwork
from tickwork import limits

SOURCE_FRAGMENTS = [
    "macro",
    "endmacro",
    "alias",
    "=",
    ":",
    ",",
    "\n",
    "\n",
    "a",
    "B",
    "$a",
    "t0",
    "jmp",
    "addi",
    "sysout",
    "1",
    "(",
    '"x"',
    '"',
    "-",
]


def get_error_messages(path):
    """Return the messages of the assembly errors in the file at `path`."""
    return [diagnostic.message for diagnostic in tickwork.check(path) if diagnostic.severity == "error"]


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["ÄÖÜ", "ß", "Größe: 5 €", "„zwölf“ – für Übung", "é", "°", "²³µ§"])
def test_source_loads_in_any_encoding_and_line_ending(text, encoding, line_ending, write_file):
    name = write_file(f'sysout\t"{text}"{line_ending}systerm'.encode(encoding))
    assert tickwork.load(name).run().output == text + "\n"


@pytest.mark.parametrize("text", ["✓", "«✓fürfür", "ÜBERLAUF₀", "−²"])
def test_utf8_symbols_are_not_decoded_as_windows_1252(text, write_file):
    assert tickwork.load(write_file(f'sysout "{text}"\nsysterm')).run().output == text + "\n"


def test_binary_and_oversized_files_are_rejected(write_file):
    with pytest.raises(tickwork.UsageError, match="not text"):
        tickwork.load(write_file(bytes(range(256))))
    with pytest.raises(tickwork.UsageError, match="20 MiB"):
        tickwork.load(write_file(b" " * (limits.MAX_FILE_BYTES + 1)))


@settings(max_examples=300)
@given(st.lists(st.sampled_from(SOURCE_FRAGMENTS) | st.text(max_size=2), max_size=30))
def test_arbitrary_text_assembles_or_raises_assembly_error(fragments):
    try:
        program = tickwork.assemble(" ".join(fragments), "ourmips")
    except tickwork.AssemblyError as error:
        assert ": error: " in str(error)
    else:
        assert program.run(max_steps=50).steps <= 50


def test_jump_offset_and_string_table_are_limited_by_their_field_widths(write_file):
    padding = "systerm\n"
    assert not get_error_messages(write_file("jmp far\n" + padding * 32766 + "far: jmp far"))
    assert "too far away" in get_error_messages(write_file("jmp far\n" + padding * 32767 + "far: jmp far"))[0]
    assert not get_error_messages(write_file(f'sysout "{"𝄞" * 32767}"\nsysout "a"'))
    assert "fill the table" in get_error_messages(write_file(f'sysout "{"𝄞" * 32767}b"\nsysout "a"'))[0]


def test_macro_depth_expansion_size_and_error_count_are_limited(write_file):
    def write_macro_chain(depth, call_count, leaf):
        levels = (f"macro m{n + 1}\n" + f"m{n}\n" * call_count + "mend\n" for n in range(depth))
        return write_file(f"macro m0\n{leaf}\nmend\n{''.join(levels)}m{depth}\nsysterm")

    assert not get_error_messages(write_macro_chain(limits.MAX_MACRO_DEPTH - 1, 1, "systerm"))
    assert "nest deeper" in get_error_messages(write_macro_chain(2000, 1, "systerm"))[0]
    [message] = get_error_messages(write_macro_chain(90, 2, ""))
    assert "expands past the limit" in message
    assert "nest deeper" in get_error_messages(write_file("".join(f"macro m{n}\n" for n in range(2000))))[0]
    assert len(get_error_messages(write_file("oops\n" * 5000))) == limits.MAX_DIAGNOSTICS + 1


def test_forward_jump_past_the_offset_range_is_an_error():
    with pytest.raises(tickwork.AssemblyError, match="32"):
        tickwork.assemble("jmp far\n" + "systerm\n" * 2**15 + "far: systerm", "ourmips")


@pytest.mark.parametrize(("distance", "is_in_range"), [(2**15, True), (2**15 + 1, False)])
def test_backward_branch_assembles_only_within_the_offset_range(distance, is_in_range):
    source = "far: bneq sp zero next\nnext:" + "systerm\n" * (distance - 1) + "beq zero zero far"
    if is_in_range:
        assert tickwork.assemble(source, "ourmips").show("hex").endswith("8000\n")
    else:
        with pytest.raises(tickwork.AssemblyError, match="32"):
            tickwork.assemble(source, "ourmips")
