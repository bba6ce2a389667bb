"""The `tickwork fmt` command, and how it rewrites a file in place."""

import codecs
import os
import sys
from pathlib import Path

import pytest

import tickwork
from tickwork.language import Document
from tickwork.support.files.in_place import TextFile

UNFORMATTED = 'top :sysout   "Größe €"  \n\tjmp top'
FORMATTED = 'top:    sysout "Größe €"\n        jmp top\n'


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("byte_order_mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_rewrite_preserves_encoding_and_line_endings(write_file, byte_order_mark, encoding, line_ending):
    file = TextFile.read_file(
        write_file(byte_order_mark + UNFORMATTED.replace("\n", line_ending).encode(encoding))
    )
    file.replace_text(Document(file.text, "ourmips").formatted())
    assert file.path.read_bytes() == byte_order_mark + FORMATTED.replace("\n", line_ending).encode(encoding)


@pytest.mark.skipif(sys.platform == "win32", reason="file modes and symbolic links need POSIX")
def test_fmt_preserves_the_file_mode_and_symbolic_links(write_file, run_cli):
    target = Path(write_file(UNFORMATTED, "real.ourMIPS"))
    link = Path("link.ourMIPS")
    target.chmod(0o751)
    link.symlink_to(target)
    assert run_cli("fmt", link).returncode == 0
    assert (link.is_symlink(), target.stat().st_mode & 0o777, target.read_text("utf-8")) == (
        True,
        0o751,
        FORMATTED,
    )
    assert sorted(Path().iterdir()) == [link, target]


def test_failed_or_conflicting_rewrite_leaves_the_file_unchanged(write_file, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    file = TextFile.read_file(write_file(UNFORMATTED))
    with monkeypatch.context() as patch, pytest.raises(tickwork.UsageError, match="No space left"):
        patch.setattr(os, "fsync", raise_disk_full)
        file.replace_text(FORMATTED)
    assert [path.read_text("utf-8") for path in Path().iterdir()] == [UNFORMATTED]
    write_file("newer")
    with pytest.raises(tickwork.UsageError, match="has changed"):
        file.replace_text(FORMATTED)


def test_fmt_does_not_modify_a_binary_image(write_file, run_cli):
    name = write_file(b"NIPX  any  bytes", "p.nipx")
    assert (run_cli("fmt", name).returncode, Path(name).read_bytes()) == (3, b"NIPX  any  bytes")


def test_fmt_rewrites_only_unformatted_valid_sources_and_only_without_check_or_diff(write_file, run_cli):
    files = [
        write_file(UNFORMATTED),
        write_file(FORMATTED, "tidy.ourMIPS"),
        write_file(' push "', "broken.asm"),
        write_file("0" * 32, "b.bytecode"),
    ]
    initial_states = [(Path(name).read_bytes(), Path(name).stat().st_mtime_ns) for name in files]

    def get_unchanged_flags():
        return [(Path(name).read_bytes(), Path(name).stat().st_mtime_ns) in initial_states for name in files]

    assert run_cli("fmt", "--check", files[1]).returncode == 0
    process = run_cli("fmt", "--check", *files[:2])
    assert (process.returncode, process.stderr) == (1, "would format p.ourMIPS\n")
    assert "+        jmp top\n" in run_cli("fmt", "--diff", files[0]).stdout
    assert all(get_unchanged_flags())

    process = run_cli("fmt", *reversed(files))
    assert (process.returncode, get_unchanged_flags()) == (3, [False, True, True, True])
    assert "broken.asm:1:7: error" in process.stderr and "left b.bytecode as it is" in process.stderr
    assert run_cli("fmt", "missing.rm", files[2]).returncode == 2
    assert run_cli("fmt", "-", "--machine", "ourmips", stdin=UNFORMATTED).stdout == FORMATTED
