"""The exit codes of `tickwork`. They are documented, and users' scripts depend on them."""

from enum import IntEnum


class ExitCode(IntEnum):
    """An exit code. Each `Status` with which a run can end has a member of the same name."""

    OK = 0
    HALTED = 0
    FAULT = 1
    USAGE = 2
    INVALID = 3
    LIMIT = 4
    # A shell reports these two for a process that SIGINT or SIGPIPE has killed.
    INTERRUPTED = 130
    CLOSED_PIPE = 141
