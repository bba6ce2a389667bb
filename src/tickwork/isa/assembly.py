"""An assembled program. The engine runs it, and every other tool uses one of its components.

The components are the properties `loader`, `final_state`, `disassembler`, `debug_info` and `control_flow`.
"""

__lazy_modules__ = [
    "tickwork.ir.address_space",
    "tickwork.isa.control_flow",
    "tickwork.isa.debug_info",
    "tickwork.isa.dependences",
    "tickwork.isa.disassembler",
    "tickwork.isa.functions",
    "tickwork.runtime.exceptions",
    "tickwork.runtime.state",
]

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

from tickwork.errors import UsageError
from tickwork.ir.address_space import AddressSpace
from tickwork.ir.nodes import Goto, Status, Step, StopReason, Var
from tickwork.isa.control_flow import ControlFlow, InferredControlFlow
from tickwork.isa.cpu import relocate_step
from tickwork.isa.debug_info import DebugInfo
from tickwork.isa.declarations import Instruction
from tickwork.isa.dependences import DependenceAnalysis
from tickwork.isa.disassembler import Disassembler
from tickwork.isa.final_state import FinalStateReader
from tickwork.isa.functions import ActiveCall, Call, CallContext
from tickwork.isa.loader import Loader
from tickwork.runtime.exceptions import ExceptionDispatcher
from tickwork.runtime.state import State
from tickwork.syntax.diagnostics import MacroCall, find_user_location
from tickwork.syntax.source import Source, Span


class Assembly(ABC):
    """An assembled program, which is the `Code` that the back ends compile.

    A subclass must define `variables` and `lift`. The default components suit a machine of named
    registers, and a subclass replaces one by overriding its property.

    An instruction has an index, and an IR step has an address. The two are equal unless the machine has
    hidden steps: steps of cost 0 between its instructions, such as the one that pops a call frame.
    """

    variables: tuple[Var, ...]
    # Whether an `INT` variable may hold any Python object.
    holds_objects = False
    # Whether memory words have sanitizer shadows, which is true only of instrumented code.
    has_shadow_memory = False
    # The segments of a byte-addressed memory. With None, each address holds one word.
    address_space: AddressSpace | None = None
    # Sends faults and interrupts to the program's own handler. With None, every fault ends the run.
    exception_dispatcher: ExceptionDispatcher | None = None
    # The variable that counts the active calls, on a machine with call instructions.
    call_depth_variable: Var | None = None
    # Whether an instruction's behaviour depends only on its declaration and operands, not on its address.
    is_context_free = False
    # The index of the first instruction that runs.
    start_index = 0
    # The address of the first step that runs.
    entry_address = 0
    # The name that `enter_function` was given, in its result.
    function_name = ""

    def __init__(self, source: Source, instructions: Sequence[Instruction]) -> None:
        self.source = source
        self.instructions = instructions
        self._steps: dict[int, Step] = {}
        # Both are keyed by the declaration and operands of an instruction that falls through. They hold a
        # step to copy for equal instructions, and the first address at which the instruction was lifted.
        self._step_templates: dict[object, Step] = {}
        self._first_addresses: dict[object, int] = {}

    def __len__(self) -> int:
        """Return the number of steps."""
        return len(self.instructions)

    def __bool__(self) -> bool:
        """Return true even for an empty program, so that an optional assembly can be tested with `if`."""
        return True

    @abstractmethod
    def lift(self, address: int) -> Step:
        """Translate the instruction at `address` to an IR step."""

    def get_step(self, address: int) -> Step:
        """Return the step at `address`, which is lifted on the first request."""
        step = self._steps.get(address)
        if step is None:
            lift = self._lift_from_template if self.is_context_free else self.lift
            step = self._steps[address] = lift(address)
        return step

    def _lift_from_template(self, address: int) -> Step:
        """Return the step at `address`, by relocating that of an equal instruction if there is one.

        This avoids lifting each of the many equal instructions that macro expansion produces.
        """
        key = self.instructions[address][:2]
        if template := self._step_templates.get(key):
            return relocate_step(template, address, lambda target: address + 1)
        step = self.lift(address)
        falls_through = (
            isinstance(step.terminator, Goto) and step.terminator.target == address + 1 and not step.reads_pc
        )
        # A jump may target the next address by coincidence, but not at two different addresses.
        if falls_through and self._first_addresses.setdefault(key, address) != address:
            self._step_templates[key] = step
        return step

    def get_exit_reason(self, last_address: int | None, address: int) -> StopReason:
        """Return how the run ends when the step at `last_address` continues at the invalid `address`."""
        return StopReason(Status.FAULT, "the program ran off its end")

    def explain_fault(self, fault: StopReason, state: State) -> StopReason:
        """Return `fault`, which has a cause and ends the run in `state`, with a better reason or hint."""
        return fault

    def get_instruction_index(self, address: int) -> int:
        """Return the index of the instruction that the step at `address` belongs to."""
        return address

    def is_instruction(self, address: int) -> bool:
        """Return whether the step at `address` is an instruction, and not a hidden step of cost 0."""
        return True

    def get_source_location(self, index: int) -> tuple[Span, MacroCall | None]:
        """Return the span of the instruction `index` outside any library, and the macro call around it."""
        _, _, span, call = self.instructions[index]
        return find_user_location(span, call)

    def find_break_addresses(self) -> frozenset[int]:
        """Return the step addresses of the instructions before which a debugger pauses by itself."""
        return frozenset()

    def enter_function(self, name: str) -> Assembly:
        """Return this program with its start at the function `name`. Raise `UsageError` if there is none."""
        raise UsageError("the programs of this machine have no functions to call")

    def start_call(self, call: Call, context: CallContext) -> ActiveCall:
        """Pass the arguments of `call` in the run `context` of a program that `enter_function` returned."""
        raise UsageError("the programs of this machine have no functions to call")

    def copy_for_debugging(self) -> Assembly:
        """Return an equivalent program that preserves dead values, so that a debugger can show them."""
        return self

    @cached_property
    def loader(self) -> Loader:
        """Creates the initial state of a run."""
        return Loader(self)

    @cached_property
    def final_state(self) -> FinalStateReader:
        """Reads the fields of a result from the state of a run."""
        return FinalStateReader(self.variables)

    @cached_property
    def disassembler(self) -> Disassembler:
        """Formats the instructions, for listings, graphs and output files."""
        return Disassembler(self.source, self.instructions)

    @cached_property
    def debug_info(self) -> DebugInfo:
        """Names the values of a run, for the debugger, traces and diagnostics."""
        return DebugInfo(self)

    @cached_property
    def dependence_analysis(self) -> DependenceAnalysis | None:
        """Describes the instructions for the cache, predictor and pipeline models, if they apply."""
        return None

    @cached_property
    def control_flow(self) -> ControlFlow:
        """The control-flow graph of the instructions."""
        if not self.is_context_free:
            return InferredControlFlow(self, range(len(self)))
        # Whether a step reads the program counter is tested on one instruction of each declaration.
        samples = {instruction.declaration: index for index, instruction in enumerate(self.instructions)}
        return InferredControlFlow(self, samples.values())
