"""Normalizes, classifies and sorts the names of registers and labels."""

import re
import unicodedata

from tickwork.support.integers import parse_decimal_digits

_SUBSCRIPTED_NAME = re.compile(r"([rl])_\{?([0-9]+)\}?")
_NUMBERED_NAME = re.compile("([rl])(0|[1-9][0-9]*)")


def normalize_name(name: str) -> str:
    """Return the normalized spelling of `name`: `R₁`, `R_1`, `R_{1}` and `\\mathrm{R}_1` are all `r1`."""
    if name.startswith("\\"):
        name = name.partition("{")[2].replace("}", "", 1)
    name = (name if name.isascii() else unicodedata.normalize("NFKC", name)).lower()
    match = "_" in name and _SUBSCRIPTED_NAME.fullmatch(name)
    return match[1] + match[2] if match else name


def is_digits(name: str) -> bool:
    """Return whether `name` consists of ASCII digits."""
    return name.isascii() and name.isdigit()


def parse_name_number(name: str, letter: str) -> int | None:
    """Return the number that follows `letter` in the normalized `name`, such as 7 for `r7`, or None."""
    match = _NUMBERED_NAME.fullmatch(name)
    return parse_decimal_digits(match[2]) if match and match[1] == letter else None


def format_display_name(name: str) -> str:
    """Return `name` as lecture notes print it: a numbered name such as `r1` is in upper case."""
    return name.upper() if _NUMBERED_NAME.fullmatch(name) else name


def get_natural_sort_key(name: str) -> tuple[object, ...]:
    """Return a sort key for `name` that puts numbered names first, and `r2` before `r10`."""
    # The parts at odd indices are digit runs, which compare by length first.
    parts = re.split("([0-9]+)", name)
    keys = [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)]
    return not _NUMBERED_NAME.fullmatch(name), keys
