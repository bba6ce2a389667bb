"""Finds what a file includes, exports and leaves undefined, without assembling it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tickwork.assembler.includes import INCLUDE_DIRECTIVES, parse_include_path
from tickwork.assembler.lines import Line, read_lines
from tickwork.assembler.macros import MACRO_ENDS, MACRO_START
from tickwork.assembler.rules import SyntaxRules
from tickwork.errors import UsageError
from tickwork.isa.linkage import Linkage
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import NullReport
from tickwork.syntax.source import Source

_EXPORT_DIRECTIVES = ".globl", ".global"
_DEFINING_DIRECTIVES = ".eqv", ".equ", ".equiv", ".set", ".extern", ".comm", ".lcomm"
_ENTRY_LABELS = "main", "_start", "__start"
# The instructions whose last operand is commonly a label in another file.
_IMPORTING_MNEMONIC = re.compile(r"j|b|jal|call|tail|la|[lsf][bhwl.][uwdsc1]{0,2}|fs[wd]")
_LABEL_NAME = re.compile(r"[^\W\d][\w.]*")


def _read_matching_file(path: Path, data: bytes, *keywords: str) -> list[Line]:
    """Return the lines of `data`, the file at `path`, if it is text that has one of `keywords`."""
    try:
        source = Source.decode(data, path)
    except UsageError:
        return []
    text = source.text.lower()
    return (
        list(read_lines(source, SyntaxRules(), NullReport()))
        if any(word in text for word in keywords)
        else []
    )


def find_included_paths(path: Path, data: bytes) -> list[Path]:
    """Return the files that `data`, the content of the file at `path`, includes or imports."""
    paths = []
    for line in _read_matching_file(path, data, *INCLUDE_DIRECTIVES):
        if line.tokens and line.tokens[0].text.lower() in INCLUDE_DIRECTIVES:
            with suppress(ParseError):
                paths.append(parse_include_path(line.tokens))
    return paths


# An editor asks about the same neighbouring files after each keystroke.
@lru_cache(maxsize=64)
def find_exported_names(path: Path, data: bytes) -> frozenset[str]:
    """Return the labels that `data`, the content of the file at `path`, defines and declares global."""
    labels = set()
    global_names = set()
    for line in _read_matching_file(path, data, *_EXPORT_DIRECTIVES):
        labels |= {label.text for label in line.labels}
        if line.tokens and line.tokens[0].text.lower() in _EXPORT_DIRECTIVES:
            global_names |= {token.text for token in line.tokens[1:]}
    return frozenset(labels & global_names)


def find_undefined_names(contents: Mapping[Path, bytes]) -> set[str]:
    """Return the operand tokens that the files with `contents`, by path, use and do not define."""
    defined_names = set()
    used_names = set()
    for path, data in contents.items():
        for line in _read_matching_file(path, data, ""):
            defined_names |= {label.text for label in line.labels}
            mnemonic, *operands = [token.text for token in line.tokens] or [""]
            if mnemonic.lower() in _DEFINING_DIRECTIVES and (mnemonic.lower() != ".extern" or operands[1:]):
                defined_names.update(operands[:1])
            if mnemonic.lower() not in _EXPORT_DIRECTIVES:
                used_names.update(operands)
    return used_names - defined_names


def has_only_definitions(path: Path, data: bytes) -> bool:
    """Return whether `data`, the file at `path`, defines macros or names and has no instructions."""
    lines = _read_matching_file(path, data, MACRO_START, ".eqv", ".equ")
    is_in_macro = False
    for line in lines:
        word = line.tokens[0].text.lower() if line.tokens else ""
        if not is_in_macro and (line.labels or not word.startswith(".")):
            return False
        is_in_macro = word == MACRO_START or (is_in_macro and word not in MACRO_ENDS)
    return bool(lines)


def find_linkage(path: Path, data: bytes) -> Linkage:
    """Return the linkage of `data`, the content of the file at `path`."""
    labels: set[str] = set()
    imports: set[str] = set()
    constants: set[str] = set()
    for line in _read_matching_file(path, data, ""):
        labels.update(label.text for label in line.labels)
        if len(line.tokens) < 2:
            continue
        mnemonic, *operands = (token.text for token in line.tokens)
        mnemonic = mnemonic.lower()
        if mnemonic in _DEFINING_DIRECTIVES:
            constants.add(operands[0])
        elif _IMPORTING_MNEMONIC.fullmatch(mnemonic) and _LABEL_NAME.fullmatch(operands[-1]):
            imports.add(operands[-1])
    return Linkage(
        frozenset(labels),
        find_exported_names(path, data),
        frozenset(imports - labels - constants),
        has_entry=not labels.isdisjoint(_ENTRY_LABELS),
    )
