"""The complete set of basic instructions."""

from tickwork.isa.declarations import InstructionSet
from tickwork.machines.mips32.exceptions import EXCEPTION_INSTRUCTIONS
from tickwork.machines.mips32.float_instructions import FLOAT_INSTRUCTIONS
from tickwork.machines.mips32.integer_instructions import INTEGER_INSTRUCTIONS
from tickwork.machines.mips32.release2_instructions import RELEASE2_INSTRUCTIONS

# These are the instructions of MARS, which SPIM has too.
RELEASE1_INSTRUCTIONS = InstructionSet(INTEGER_INSTRUCTIONS, FLOAT_INSTRUCTIONS, EXCEPTION_INSTRUCTIONS)
INSTRUCTIONS = InstructionSet(RELEASE1_INSTRUCTIONS, RELEASE2_INSTRUCTIONS)
