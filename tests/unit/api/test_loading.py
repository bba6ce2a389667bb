"""Loading programs from in-memory files and from zip archives."""

import zipfile
from pathlib import Path

import pytest
from support.downloads import create_zip

import tickwork
from tickwork import limits

HELLO_SOURCE = 'sysout "Grüß dich"\nsysterm'


@pytest.mark.parametrize(
    ("source", "machine", "name"),
    [(HELLO_SOURCE, "ourmips", "p.bytecode"), ("function main\nret 7\nend", "nip", "p.nipx")],
)
def test_bytecode_and_images_load_from_bytes_and_from_a_zip(write_file, source, machine, name):
    program = tickwork.assemble(source, machine)
    program.save(name)
    files = {f"a/{path.name}": path.read_bytes() for path in Path().iterdir()}
    write_file(create_zip(files), "class.zip")
    expected = program.run(seed=1)
    for loaded in (tickwork.load(f"a/{name}", files=files), tickwork.load(f"class.zip/a/{name}")):
        result = loaded.run(seed=1)
        assert (result.output, result.state) == (expected.output, expected.state)


def test_files_argument_disables_disk_access(write_file):
    tickwork.assemble(HELLO_SOURCE, "ourmips").save("p.bytecode")
    with pytest.raises(tickwork.AssemblyError, match=r"there is no p\.strings"):
        tickwork.load("p.bytecode", files={"p.bytecode": Path("p.bytecode").read_bytes()})
    with pytest.raises(tickwork.UsageError, match="not among"):
        tickwork.load("p.bytecode", files={})


def test_path_resolves_through_nested_zips_with_unnormalized_names(write_file, run_cli):
    inner = create_zip({"..\\Lo\u0308sung\\p.ourMIPS": HELLO_SOURCE})
    # macOS writes UTF-8 names without setting the UTF-8 flag.
    write_file(create_zip({"Jxxrg/work.ZIP": inner}).replace(b"Jxxrg", "Jörg".encode()), "class.zip")
    assert run_cli("run", "class.zip/Jörg/work.ZIP/Lösung/p.ourMIPS").stdout.strip() == "Grüß dich"


@pytest.mark.parametrize(
    ("create_archive", "message"),
    [
        (lambda: b"PK nonsense", "not a zip file"),
        (lambda: create_zip({"q.ourMIPS": HELLO_SOURCE}), "no such file"),
        (
            lambda: create_zip({"p.ourMIPS": HELLO_SOURCE}, zipfile.ZIP_STORED).replace(b"dich", b"mich"),
            "damaged",
        ),
        (lambda: create_zip({"p.ourMIPS": HELLO_SOURCE}, zipfile.ZIP_BZIP2), "Deflate"),
        (lambda: create_zip({"p.ourMIPS": b" " * (limits.MAX_FILE_BYTES + 1)}), "larger than the limit"),
    ],
)
def test_invalid_zip_raises_usage_error(write_file, create_archive, message):
    with pytest.raises(tickwork.UsageError, match=message):
        tickwork.load(write_file(create_archive(), "class.zip") + "/p.ourMIPS")


def test_includes_resolve_only_within_the_files_argument(write_file):
    write_file("function secret\nend", "secret.nip")
    main = b'include standard\ninclude "more/b.nip"\nfunction main\ncnt b\nend'
    files = {"a.nip": main, "more/b.nip": b"function b\napply print, 7, arg\nend"}
    assert tickwork.load("a.nip", files=files).run().output == "7"
    assert tickwork.load(write_file(create_zip(files), "all.zip") + "/a.nip").run().output == "7"
    with pytest.raises(tickwork.AssemblyError, match="not among the program's own files"):
        tickwork.load("a.nip", files={"a.nip": b'include "secret.nip"\nfunction main\nend'})


@pytest.mark.parametrize(
    ("data", "description"),
    [
        (rb"{\rtf1\ansi systerm\par}", "an RTF document"),
        (b"%PDF-1.7\n", "a PDF"),
        (create_zip({"word/document.xml": "systerm"}), "a Word document"),
    ],
    ids=["rtf", "pdf", "docx"],
)
@pytest.mark.parametrize("name", ["a.ourMIPS", "a.rm", "a.stack", "a.nip"])
def test_office_document_with_a_source_extension_is_identified(name, data, description):
    with pytest.raises(tickwork.UsageError, match=f"{name}: it is {description}.*save it as plain text"):
        tickwork.load(name, files={name: data})


def test_path_with_a_null_character_raises_usage_error():
    with pytest.raises(tickwork.UsageError, match="no file can have that name"):
        tickwork.load("a\0.rm")
