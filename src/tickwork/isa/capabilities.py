"""What a machine can do. Tools test these fields, and never the machine's name."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class MemoryModel(StrEnum):
    """How a program addresses memory."""

    NONE = "none"
    # Each address holds one 32-bit word.
    WORD_ADDRESSED = "word_addressed"
    # Each address holds one byte, and words are little-endian. `Assembly.address_space` has the segments.
    BYTE_ADDRESSED = "byte_addressed"


class InputKind(StrEnum):
    """What a program reads from its input."""

    NONE = "none"
    NUMBERS = "numbers"
    TEXT = "text"


class MachineCapabilities(NamedTuple):
    """The properties of a machine that are the same for all its programs.

    The defaults describe a machine with named registers and no memory, which reads numbers.
    """

    # The name for menus and headings. It defaults to `Machine.name`.
    title: str = ""
    # One line that describes the machine.
    summary: str = ""
    # With the leading dot, and the usual one first. The default is `Machine.name` as an extension.
    file_extensions: tuple[str, ...] = ()
    # The extension of each output format that the machine can load again, by the name of the format.
    format_extensions: Mapping[str, str] = {}
    # The extensions in `file_extensions` whose files are not text.
    binary_extensions: tuple[str, ...] = ()

    memory_model: MemoryModel = MemoryModel.NONE
    input_kind: InputKind = InputKind.NUMBERS
    # Whether programs print numbers only as characters, so that the grader must parse them out of the text.
    prints_only_text: bool = False
    has_clock: bool = False
    has_file_access: bool = False
    # Whether `Assembly.dependence_analysis` is available, which the caches and the pipeline need.
    has_models: bool = False
    # Whether `Machine.goedel_numbering` is available.
    has_goedel_numbers: bool = False

    # The values of `ValueType` that `Assembly.start_call` can pass. It is empty if there are no functions.
    argument_types: tuple[str, ...] = ()
    # Whether leaving the program is an erroneous halt, which an exercise may accept.
    has_erroneous_halt: bool = False

    # The keys of `Result.state`.
    result_fields: tuple[str, ...] = ("registers",)
    # The register that holds a program's answer by convention.
    answer_register: str | None = None
    # Whether `tickwork run` prints the final state, because `FinalStateReader.format_answer` returns it.
    prints_final_state: bool = False
    # Whether each program chooses the names of its registers, so that a name cannot be checked without one.
    has_program_defined_registers: bool = False
    # What messages call a value that is None.
    missing_value_name: str = "missing value"

    # The shortest source that assembles.
    empty_program: str = ""
    # The content of a new file in the workbench.
    starter_program: str = ""
    # An example of a breakpoint condition.
    example_condition: str = ""

    @property
    def has_memory(self) -> bool:
        """Whether programs can address memory."""
        return self.memory_model is not MemoryModel.NONE

    @property
    def word_stride(self) -> int:
        """The difference between the addresses of two consecutive words."""
        return 4 if self.memory_model is MemoryModel.BYTE_ADDRESSED else 1

    @property
    def has_registers(self) -> bool:
        """Whether a result has registers."""
        return "registers" in self.result_fields

    def get_file_format(self, extension: str) -> str | None:
        """Return the output format that a file with `extension` must have, or None if it can have any."""
        format_by_extension = {
            suffix.lower(): format_name for format_name, suffix in self.format_extensions.items()
        }
        return format_by_extension.get(extension.lower())
