"""The complete instruction set. Importing the module of an extension declares its instructions."""

from tickwork.machines.rv32 import integer_instructions  # noqa: F401  # isort: skip
from tickwork.machines.rv32 import csr_instructions, float_instructions  # noqa: F401
from tickwork.machines.rv32.encoding import INSTRUCTIONS

__all__ = ["INSTRUCTIONS"]
