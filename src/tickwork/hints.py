"""Hints whose wording depends on the front end, because they name an option, a command or a control.

Code that several front ends share calls `get_hints` and never names a command-line option itself.
A process has one front end. The hints are those of the command line until it calls `set_hints`.
"""

from typing import NamedTuple


class Hints(NamedTuple):
    """One front end's wording. There are no defaults, so a new hint needs a wording in every front end."""

    # The file extension does not identify a machine.
    select_machine: str
    # A program's Goedel number exceeds the integer size limit.
    encode_as_list: str
    # A bytecode file prints strings, but its string table file is missing.
    export_string_table: str
    # A binary image was requested as text.
    export_image: str
    # The name of the view that shows a program's numbered instructions.
    listing_view: str
    # A program opens a file outside the allowed directory.
    allow_files: str


COMMAND_LINE_HINTS = Hints(
    select_machine="name the machine, as in --machine ourmips",
    encode_as_list=(
        "`tickwork encode --list` gives the list of its instructions' codes, and `decode` takes that too"
    ),
    export_string_table="`tickwork asm -o NAME.bytecode` writes both files",
    export_image="write it to a file, with -o FILE",
    listing_view="`tickwork disasm`",
    allow_files="`--allow-dir DIRECTORY` lets it open the files in that directory, by names relative to it",
)

_active_hints = COMMAND_LINE_HINTS


def get_hints() -> Hints:
    """Return the hints of this process's front end."""
    return _active_hints


def set_hints(hints: Hints) -> None:
    """Use the wording of `hints` in all later messages of this process."""
    global _active_hints
    _active_hints = hints
