"""Resolves the data labels by which a case names memory, which differ in address from program to program."""

import re

from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.numbers import parse_integer

WORD_BYTES = 4
# The groups are the label and an optional offset in bytes.
_LABEL_REFERENCE = re.compile(r"([^\W\d][\w.$]*)(?: ?\+ ?(0x[0-9a-fA-F]{1,8}|[0-9]{1,9}))?")


def is_label_reference(text: str) -> bool:
    """Return whether `text` has the form `array` or `array+8`, and is not a number."""
    return _LABEL_REFERENCE.fullmatch(text) is not None and parse_integer(text) is None


def find_word_addresses(assembly: Assembly, reference: str, word_count: int | None = None) -> range:
    """Return the addresses of `word_count` words from the label `reference` in `assembly`.

    By default they reach to the next label. Raise `UsageError` if the label is missing or has fewer words.
    """
    match = _LABEL_REFERENCE.fullmatch(reference)
    extent = assembly.debug_info.find_data_range(match[1]) if match else None
    if not match or extent is None:
        raise UsageError(f"the program has no data label {quote(match[1] if match else reference)}")
    offset = parse_integer(match[2] or "0") or 0
    addresses = (
        extent[offset : len(extent) - WORD_BYTES + 1 : WORD_BYTES] if len(extent) >= WORD_BYTES else range(0)
    )
    if word_count is not None and word_count > len(addresses):
        raise UsageError(
            f"the case needs {format_quantity(word_count, 'word')} at {quote(reference)}, "
            f"but the program reserves {len(addresses):,} there"
        )
    return addresses[:word_count]
