"""Builds small NIP programs and images."""

import zlib

from support.project import EXAMPLES_DIRECTORY

import tickwork

GAME_PATH = EXAMPLES_DIRECTORY / "nip" / "lighthouse.nip"
IMAGE_HEADER_BYTES = 14


def assemble_main(body, prelude=""):
    """Assemble `prelude`, then a `main` with the slots a, b and c, and the `;`-separated lines of `body`."""
    lines = body.replace(";", "\n")
    return tickwork.assemble(f"{prelude}\nfunction main\nslot a, b, c\n{lines}\nend", "nip")


def build_image(path):
    """Return the `.nipx` image of the source file at `path`."""
    return tickwork.load(path).assembly.disassembler.create_image()


def add_image_header(payload):
    """Return a version 1 image that has the length and checksum of `payload`."""
    return (
        b"NIPX\1\0" + len(payload).to_bytes(4, "little") + zlib.crc32(payload).to_bytes(4, "little") + payload
    )
