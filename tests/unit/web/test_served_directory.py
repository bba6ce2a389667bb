"""Reading and writing the files that `tickwork serve` was given."""

from hashlib import sha256

import pytest

from tickwork import UsageError, limits
from tickwork.web.content import decode_content, encode_content
from tickwork.web.directory import MANIFEST_NAME, EncodingError, ServedDirectory, VersionMismatchError

OUTPUTS = [b"room 3\n", b"", b"a\r\nb\n", b"\xef\xbb\xbfx", bytes(range(256)), "→".encode(), b"\0base64,AA=="]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_a_file_keeps_its_encoding_and_line_endings(tmp_path, encoding, line_ending):
    path = tmp_path / "p.rm"
    path.write_text("// Größe\nhalt\n", encoding, newline=line_ending)
    directory = ServedDirectory(tmp_path)
    text, version = directory.read_file("p.rm")
    assert text == "// Größe\nhalt\n"
    assert directory.write_file("p.rm", f"r1+\n{text}", version) == directory.read_file("p.rm")[1]
    assert path.read_bytes() == "r1+\n// Größe\nhalt\n".replace("\n", line_ending).encode(encoding)


def test_a_file_is_converted_only_on_request(tmp_path):
    path = tmp_path / "p.rm"
    path.write_bytes(b"// Gr\xf6\xdfe\r\n")
    directory = ServedDirectory(tmp_path)
    version = directory.read_file("p.rm")[1]
    with pytest.raises(EncodingError, match="Windows-1252"):
        directory.write_file("p.rm", "// Größe →\n", version)
    assert path.read_bytes() == b"// Gr\xf6\xdfe\r\n"
    directory.write_file("p.rm", "// Größe →\n", version, converts_to_utf8=True)
    assert path.read_bytes() == "// Größe →\r\n".encode()


@pytest.mark.parametrize("name", ["game.save", "scores", "log.txt"])
@pytest.mark.parametrize("data", OUTPUTS)
def test_program_output_is_stored_exactly_and_served_after_a_restart(tmp_path, name, data):
    ServedDirectory(tmp_path).write_file(name, encode_content(data), None, is_program_output=True)
    assert (tmp_path / name).read_bytes() == data
    restarted = ServedDirectory(tmp_path)
    assert list(restarted.get_stamps()) == [name]
    content, version = restarted.read_file(name)
    assert decode_content(content) == data
    restarted.write_file(name, "next\n", version)
    assert (tmp_path / name).read_bytes() == b"next\n"


def test_program_output_replaces_no_existing_file(tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    (tmp_path / "a.rm").write_text("mine")
    directory = ServedDirectory(tmp_path)
    for name in ("notes.md", ".profile", "../outside.save"):
        with pytest.raises(UsageError):
            directory.write_file(name, "output", sha256(b"mine").hexdigest(), is_program_output=True)
    with pytest.raises(VersionMismatchError):
        directory.write_file("a.rm", "output", None, is_program_output=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "notes.md": "mine",
        "a.rm": "mine",
    }


@pytest.mark.parametrize("manifest", ["{", '{"version": 2, "files": []}', '{"version": 1, "files": 3}'])
def test_an_unreadable_manifest_is_a_usage_error(tmp_path, manifest):
    (tmp_path / MANIFEST_NAME).write_text(manifest)
    with pytest.raises(UsageError, match="damaged or from a newer version"):
        ServedDirectory(tmp_path)


def test_the_id_follows_the_target_of_a_symbolic_link(tmp_path):
    week = tmp_path.resolve() / "week1"
    week.mkdir()
    link = tmp_path / "current"
    link.symlink_to(week)
    assert ServedDirectory(link).id == ServedDirectory(week).id != ServedDirectory(tmp_path).id
    # Browser storage 1 is keyed by these values.
    assert ServedDirectory(week).id == sha256(bytes(week)).hexdigest()[:16]
    assert ServedDirectory(link).legacy_id == sha256(bytes(link)).hexdigest()[:16]


def test_a_directory_with_too_many_files_is_refused(tmp_path, monkeypatch):
    for name in ("a.rm", "b.rm"):
        (tmp_path / name).touch()
    monkeypatch.setattr(limits, "MAX_SERVED_FILES", 1)
    with pytest.raises(UsageError, match="serve a part of it"):
        ServedDirectory(tmp_path)
