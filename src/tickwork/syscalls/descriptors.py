"""The entries of a process's table of file descriptors."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tickwork.support.files.sandbox import ReopenableFile

STANDARD_INPUT = 0
STANDARD_OUTPUT = 1
STANDARD_ERROR = 2


class Descriptor(NamedTuple):
    """An open file. It is immutable, so that a snapshot can share it."""

    is_readable: bool
    is_writable: bool
    # None for a standard stream.
    file: ReopenableFile | None = None
    offset: int = 0
    is_appending: bool = False


STANDARD_DESCRIPTORS = {
    STANDARD_INPUT: Descriptor(is_readable=True, is_writable=False),
    STANDARD_OUTPUT: Descriptor(is_readable=False, is_writable=True),
    STANDARD_ERROR: Descriptor(is_readable=False, is_writable=True),
}
