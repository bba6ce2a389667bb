"""The step builder of MIPS32, for the few instructions that depend on the program or its dialect."""

from tickwork.assembler.image import ProgramImage
from tickwork.ir.nodes import Var
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.steps import StepMap, StepOrigin


class Mips32Cpu(RiscCpu):
    """Records one instruction of the program `image`."""

    def __init__(
        self,
        steps: StepMap,
        origin: StepOrigin,
        delayed_target: Var,
        image: ProgramImage,
        double_alignment: int,
    ) -> None:
        """Start a step like `RiscCpu`. The address of a double must be a multiple of `double_alignment`."""
        super().__init__(steps, origin, delayed_target)
        self.image = image
        self.double_alignment = double_alignment
