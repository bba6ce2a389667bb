"""The base of machines with call instructions, which are lowered to hidden steps between the instructions.

A hidden step has no instruction of its own and costs 0. It does work such as pushing or popping a call frame.

A `Lowering` assigns every step an address, and keeps each function's locals in variables. Checking, listing
and editing a program do not need it, so it is created by the first run.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from copy import copy
from functools import cached_property
from typing import Any

from tickwork.ir.nodes import Code, Status, Step, StopReason, Var
from tickwork.isa.assembly import Assembly
from tickwork.isa.frames import CallFrames, VariableTable
from tickwork.isa.loader import Loader
from tickwork.support.allocation import suspend_gc

# The cached properties of a `LoweredAssembly` that refer to its lowering.
_LOWERING_PROPERTIES = "lowering", "variables", "loader", "final_state", "debug_info", "control_flow"


class Lowering(ABC):
    """The steps and variables of a program."""

    variables: VariableTable
    frames: CallFrames
    # The origin of the step at each address.
    step_origins: Sized
    # The address of the first step that runs.
    entry_address = 0

    @abstractmethod
    def build_step(self, address: int) -> Step:
        """Return the step at `address`."""

    @abstractmethod
    def get_instruction_index(self, address: int) -> int:
        """Return the index of the instruction that the step at `address` belongs to."""

    @abstractmethod
    def is_instruction(self, address: int) -> bool:
        """Return whether the step at `address` is an instruction, and not a hidden step."""

    @abstractmethod
    def create_initial_values(self) -> list[Any]:
        """Return the initial value of each variable."""

    @abstractmethod
    def list_saved_variables(self, return_address: int) -> Sequence[Var]:
        """Return the variables in the frame that the step at `return_address` pops."""


class LoweredLoader[L: Lowering](Loader):
    """Takes the initial values of `code` from `lowering`. There are no registers to set."""

    def __init__(self, code: Code, lowering: L) -> None:
        super().__init__(code, registers=())
        self._lowering = lowering

    def create_values(self, random_words: Sequence[int]) -> list[object]:
        return self._lowering.create_initial_values()


class LoweredAssembly[L: Lowering](Assembly):
    """An assembly whose steps and variables are those of its `lowering`."""

    holds_objects = True
    # The reason in the result of a run that ends by returning from its first function.
    return_reason: str
    _preserve_dead_locals = False

    @abstractmethod
    def create_lowering(self, preserve_dead_locals: bool) -> L:
        """Lower the program. With `preserve_dead_locals`, a local keeps a value that is never read again."""

    @cached_property
    @suspend_gc()
    def lowering(self) -> L:
        return self.create_lowering(self._preserve_dead_locals)

    @cached_property
    def variables(self) -> tuple[Var, ...]:  # type: ignore[override]
        return tuple(self.lowering.variables)

    @property
    def call_depth_variable(self) -> Var:  # type: ignore[override]
        return self.lowering.frames.depth

    @property
    def entry_address(self) -> int:  # type: ignore[override]
        return self.lowering.entry_address

    def __len__(self) -> int:
        return len(self.lowering.step_origins)

    def lift(self, address: int) -> Step:
        return self.lowering.build_step(address)

    def get_instruction_index(self, address: int) -> int:
        return self.lowering.get_instruction_index(address)

    def is_instruction(self, address: int) -> bool:
        return self.lowering.is_instruction(address)

    def get_exit_reason(self, last_address: int | None, address: int) -> StopReason:
        return StopReason(Status.HALTED, self.return_reason)

    def copy_for_debugging(self) -> Assembly:
        duplicate = copy(self)
        duplicate._preserve_dead_locals = True
        duplicate._steps = {}
        for name in _LOWERING_PROPERTIES:
            vars(duplicate).pop(name, None)
        return duplicate

    @cached_property
    def loader(self) -> Loader:
        return LoweredLoader(self, self.lowering)
