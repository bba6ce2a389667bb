"""Commands handle any text encoding, line ending and non-ASCII path, in any locale."""

from pathlib import Path

import pytest
from support.project import ASCII_LOCALE
from support.samples import SAMPLES

DOUBLE_SOURCE = "sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm\n"


ECHO_LINE_SOURCE = "include standard\nfunction main\napply read_line, 0, arg\napply print, arg, arg\nend"


def test_output_is_utf8_in_an_ascii_locale(run_cli, write_file):
    process = run_cli("run", write_file('sysout "Größe €"\nsysout t0 # ü'), **ASCII_LOCALE)
    assert process.stdout.startswith("Größe €\n")
    assert "# ü" in process.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_stdin_may_have_a_byte_order_mark_and_crlf(encoding, run_cli, write_file):
    assert run_cli("run", write_file(DOUBLE_SOURCE), stdin="21\r\n".encode(encoding)).stdout == "42\n"


def test_utf8_character_may_span_an_input_buffer_boundary(run_cli, write_file):
    line = "a" + "ü" * 40_000
    assert (
        run_cli("run", write_file(ECHO_LINE_SOURCE, "p.nip"), "--input", write_file(line, "in.txt")).stdout
        == line
    )


@pytest.mark.parametrize("extension", SAMPLES)
@pytest.mark.parametrize(("line_ending", "encoding"), [("\r\n", "utf-16"), ("\r", "utf-8-sig")])
def test_every_command_handles_a_non_ascii_path_and_source_in_an_ascii_locale(
    run_cli, write_file, extension, line_ending, encoding
):
    Path(directory := "Übung 3 (Jörg)").mkdir()
    path = write_file(
        SAMPLES[extension].source.replace("\n", line_ending).encode(encoding),
        f"{directory}/größe 1.{extension}",
    )
    assert "Größe ✓" in run_cli("run", path, **ASCII_LOCALE).stdout
    debug_process = run_cli(
        "debug", path, stdin=f"break two{line_ending}list{line_ending}c{line_ending}c", **ASCII_LOCALE
    )
    assert ("breakpoint 1 at line" in debug_process.stderr, "Größe ✓" in debug_process.stdout) == (True, True)
    for command in ("asm", "disasm", "tokens", "graph"):
        assert "Größe ✓" in run_cli(command, path, **ASCII_LOCALE).stdout
    assert run_cli("fmt", path, **ASCII_LOCALE).returncode == 0
    assert Path(path).read_bytes().decode(encoding).count(line_ending) == SAMPLES[extension].source.count(
        "\n"
    )
    spec = write_file('[[case]]\noutput = "größer"'.encode(encoding), f"{directory}/prüfung.toml")
    grade_process = run_cli("grade", spec, path, **ASCII_LOCALE)
    assert (grade_process.returncode, "größer" in grade_process.stdout) == (1, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_memory_and_input_files_load_in_any_encoding(run_cli, write_file, encoding):
    Path(directory := "Übung 3").mkdir()
    memory_json = '{"größe": {"name": "Größe",\r\n\t"entry_mem": {"0x10": 7}}}\r\n'
    memory = write_file(memory_json.encode(encoding), f"{directory}/wörter.json")
    program = write_file("ldd zero t0 16\nsysout t0\nsysterm")
    utf8_locale = ASCII_LOCALE | {"LC_ALL": "C.UTF-8"}
    assert run_cli("run", program, "--memory", memory, "--env", "größe", **utf8_locale).stdout == "7\n"
    echo = write_file(ECHO_LINE_SOURCE, "p.nip")
    input_path = write_file("Öl für die Tür\r\n".encode(encoding), f"{directory}/eingabe.txt")
    assert run_cli("run", echo, "--input", input_path, **ASCII_LOCALE).stdout == "Öl für die Tür"
