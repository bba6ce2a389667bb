"""Assembles programs with the shared assembler, and reads the resulting image."""

import struct

from tickwork import machines
from tickwork.assembler.program import assemble_program
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import InMemoryFiles
from tickwork.syntax.source import Source

DATA_ADDRESS = 0x10010000


def assemble_files(texts, machine="mips32", dialect=None, includes=None):
    """Return the image, or None, and the diagnostics of the files `texts`, which may read `includes`."""
    description = machines.get_machine(machine)
    options = description.language.resolve_options(dialect)
    files = InMemoryFiles({name: text.encode() for name, text in (includes or {}).items()})
    report = Report()
    sources = [Source(text, name) for name, text in texts.items()]
    return assemble_program(sources, description.describe(options), files, report), report.diagnostics


def assemble_image(text, machine="mips32", **options):
    """Return the image of `text`, which must assemble."""
    image, diagnostics = assemble_files({"main.s": text}, machine, **options)
    assert image, diagnostics
    return image


def get_section_bytes(image, name):
    """Return the stored bytes of the sections `name` of `image`."""
    return b"".join(section.data for section in image.sections if section.name == name)


def assemble_words(text, machine="mips32", **options):
    """Return the instruction words of `text`."""
    code = get_section_bytes(assemble_image(text, machine, **options), ".text")
    return [word for (word,) in struct.iter_unpack("<I", code)]


def assemble_data(text, machine="mips32", **options):
    """Return the bytes of `text`, which is put in the data section."""
    return get_section_bytes(assemble_image(f".data\n{text}", machine, **options), ".data")
