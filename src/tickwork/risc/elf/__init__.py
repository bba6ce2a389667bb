"""Loads static 32-bit little-endian ELF executables as program images.

Importing the modules of this package imports pyelftools, which is slow. This one imports nothing of it.
"""

from collections.abc import Mapping
from typing import NamedTuple


class ElfTarget(NamedTuple):
    """The executables that a machine runs."""

    # The name of the header's machine number, such as `EM_ARM`.
    machine: str
    # The name of the architecture, and the command that compiles for it. Both appear in refusals.
    title: str
    compiler_command: str
    # For each bit of the header's flags that is refused, the feature that it stands for.
    unsupported_flags: Mapping[int, str] = {}
