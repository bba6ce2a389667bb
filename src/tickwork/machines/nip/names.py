"""The predefined names of NIP source, and the syntax of the names that a program defines."""

import re

ARGUMENT = "arg"
BOTTOM = "bottom"
MAIN = "main"

# The range at the end allows combining accents.
_NAME = re.compile(r"[^\W\d][\w\u0300-\u036f]*")


def is_valid_name(name: str) -> bool:
    """Return whether a program may define `name` as a function, slot or label."""
    return _NAME.fullmatch(name) is not None and name.lower() not in (ARGUMENT, BOTTOM)
