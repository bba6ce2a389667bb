"""Helpers for tests of the language service. In a test's source text, `‸` marks the cursor."""

import re

from support.project import PROJECT_ROOT

from tickwork import machines
from tickwork.language import Document
from tickwork.syntax.source import Source

CURSOR = "‸"
LINE_ENDING = re.compile("\r\n|\r|\n")
SOURCE_EXTENSIONS = ".ourMIPS", ".rm", ".asm", ".stack", ".nip"
VALID_EXAMPLE_DIRECTORIES = [f"examples/{name}" for name in ("ourmips", "register", "stack", "nip")]


def read_sources(*directories):
    """Return the machine name and text of each source file in `directories`, by its path in the project."""
    paths = sorted(path for directory in directories for path in (PROJECT_ROOT / directory).rglob("*.*"))
    return {
        str(path.relative_to(PROJECT_ROOT)): (
            machines.detect_machine(path, path.read_bytes),
            Source.read(path).text,
        )
        for path in paths
        if path.suffix in SOURCE_EXTENSIONS
    }


def to_position(text, offset):
    """Convert the character `offset` in `text` to a zero-based line and UTF-16 column."""
    *previous_lines, line_prefix = LINE_ENDING.split(text[:offset])
    return len(previous_lines), len(line_prefix.encode("utf-16-le")) // 2


def to_offset(text, line, column):
    """Convert the zero-based `line` and UTF-16 `column` to a character offset in `text`."""
    line_start = [0, *(match.end() for match in LINE_ENDING.finditer(text))][line]
    return line_start + len(text[line_start:].encode("utf-16-le")[: 2 * column].decode("utf-16-le"))


def open_at_cursor(machine, text, **options):
    """Return a `Document` of `text` without its cursor, followed by the cursor's line and column."""
    return Document(text.replace(CURSOR, ""), machine, **options), *to_position(text, text.index(CURSOR))


def query_at_cursor(method, machine, text, *arguments, **options):
    """Call the `Document` method named `method` with the cursor position of `text`, and `arguments`."""
    document, line, column = open_at_cursor(machine, text, **options)
    return getattr(document, method)(line, column, *arguments)


def get_text_in_range(text, text_range):
    """Return the part of `text` in `text_range`: [start line, start column, end line, end column]."""
    return text[to_offset(text, *text_range[:2]) : to_offset(text, *text_range[2:])]


def apply_text_edits(text, edits):
    """Return `text` after the non-overlapping `edits`, whose columns count UTF-16 code units."""
    for edit in sorted(edits, key=lambda edit: edit["range"], reverse=True):
        start = to_offset(text, *edit["range"][:2])
        end = to_offset(text, *edit["range"][2:])
        text = text[:start] + edit["text"] + text[end:]
    return text
