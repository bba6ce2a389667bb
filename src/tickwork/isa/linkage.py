"""The names through which one source file refers to others, on a machine that links files."""

from typing import NamedTuple


class Linkage(NamedTuple):
    """What a file offers to other files and needs from them, as estimated without assembling it."""

    labels: frozenset[str]
    # The labels that it makes visible to other files.
    exports: frozenset[str]
    # The names that it jumps to or accesses, and does not define.
    imports: frozenset[str]
    # Whether it defines a label at which a program starts.
    has_entry: bool
