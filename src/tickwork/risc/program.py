"""The parts of a loaded program that the components of its assembly share."""

__lazy_modules__ = ["tickwork.risc.symbols"]

from collections.abc import Callable
from functools import cached_property

from tickwork.assembler.image import ProgramImage
from tickwork.ir.nodes import Step
from tickwork.risc.abi import Abi
from tickwork.risc.instructions import DecodedInstructions
from tickwork.risc.layouts import MemoryLayout
from tickwork.risc.steps import StepMap
from tickwork.risc.symbols import SymbolTable


class LoadedProgram:
    """A program's `image`, its `layout`, its machine's `abi`, and its `instructions` and `steps`."""

    def __init__(
        self,
        image: ProgramImage,
        layout: MemoryLayout,
        abi: Abi,
        instructions: DecodedInstructions,
        steps: StepMap,
        get_step: Callable[[int], Step],
    ) -> None:
        """`get_step` returns the step at a step address."""
        self.image = image
        self.layout = layout
        self.abi = abi
        self.instructions = instructions
        self.steps = steps
        self.text = steps.text
        self.get_step = get_step

    @cached_property
    def symbols(self) -> SymbolTable:
        """The symbols of the image, by address."""
        return SymbolTable(self.image)
