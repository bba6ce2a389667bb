"""The base class of programs that are decoded from a `ProgramImage`."""

__lazy_modules__ = [
    "tickwork.risc.control_flow",
    "tickwork.risc.debug_info",
    "tickwork.risc.dependences",
    "tickwork.risc.disassembler",
    "tickwork.risc.faults",
    "tickwork.risc.functions",
    "tickwork.isa.functions",
    "tickwork.risc.successors",
]

from abc import abstractmethod
from functools import cached_property

from tickwork.assembler.image import ProgramImage
from tickwork.ir.nodes import Status, Step, StopReason, Var
from tickwork.ir.operations import WORD
from tickwork.isa.assembly import Assembly
from tickwork.isa.declarations import InstructionSet, Operand
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.functions import RETURN_REASON, ActiveCall, Call, CallContext
from tickwork.isa.values import Value
from tickwork.risc import layouts
from tickwork.risc.abi import Abi
from tickwork.risc.address_space import build_address_space
from tickwork.risc.control_flow import RiscControlFlow
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.debug_info import RiscDebugInfo
from tickwork.risc.dependences import RiscDependenceAnalysis
from tickwork.risc.disassembler import RiscDisassembler
from tickwork.risc.exceptions import ExceptionUnit, ExceptionVariables, RiscExceptionDispatcher
from tickwork.risc.faults import FaultExplainer
from tickwork.risc.functions import select_function, start_function_call
from tickwork.risc.instructions import DecodedInstructions
from tickwork.risc.lifter import END_OF_TEXT_REASON, Lifter, lift_end_of_text
from tickwork.risc.loader import RiscFinalStateReader, RiscLoader
from tickwork.risc.program import LoadedProgram
from tickwork.risc.rules import DELAYED_BRANCHES_RULE, ENTRY_RULE, get_setting
from tickwork.risc.steps import StepMap, StepOrigin
from tickwork.risc.successors import is_reachable
from tickwork.risc.text import Text
from tickwork.runtime.state import State
from tickwork.syntax.diagnostics import MacroCall, find_user_location
from tickwork.syntax.source import Span
from tickwork.syscalls.convention import Convention
from tickwork.syscalls.site import SystemCalls

_HIDDEN_VARIABLE_NAMES = "delayed_target", "exception_code", "exception_value", "last_poll_step_count"


class RiscAssembly(Assembly):
    """A program whose instructions are decoded and lifted when they first run.

    A subclass must define `abi`, `instruction_set`, `get_register` and `create_convention`. The methods
    named `create_...` may use `image`, `options`, `layout` and `text`.
    """

    abi: Abi
    instruction_set: InstructionSet

    def __init__(self, image: ProgramImage, options: ResolvedOptions) -> None:
        """Load `image`. `options` select the memory layout, the entry and delayed branches."""
        self.image = image
        self.options = options
        self.layout = layout = self.create_layout()
        self.text = Text.from_image(image, layout.text.start)
        instructions = DecodedInstructions(image, self.text, self.instruction_set)
        super().__init__(image.source, instructions)
        self.address_space = build_address_space(layout, image)
        self._exception_unit = self.create_exception_unit()
        has_delay_slots = get_setting(options, DELAYED_BRANCHES_RULE) == "on"
        self.steps = StepMap(self.text, has_delay_slots, self._exception_unit is not None)
        self.program = LoadedProgram(image, layout, self.abi, instructions, self.steps, self.get_step)

        registers = sorted(self.abi.iterate_registers(), key=lambda register: register.slot)
        hidden = [Var(name, slot, WORD) for slot, name in enumerate(_HIDDEN_VARIABLE_NAMES, len(registers))]
        self.delayed_target = hidden[0]
        self._exception_variables = ExceptionVariables(*hidden[1:])
        self.system_calls = SystemCalls(
            self.create_convention(),
            len(registers) + len(hidden),
            layout.heap_start,
            layout.data.stop,
            encoding=image.string_encoding,
            device_base=layout.devices.start,
        )
        self.variables = (*registers, *hidden, *self.system_calls.variables)
        self.exception_dispatcher = RiscExceptionDispatcher(
            self._exception_unit, self.steps, self._exception_variables, self.system_calls
        )
        self._lifter = Lifter(self.program, self.system_calls, self.create_cpu, self.get_register)

    # What a machine defines

    @abstractmethod
    def get_register(self, operand: Operand, number: int) -> Value:
        """Return the argument that a semantics function gets for the register `number` as `operand`."""

    @abstractmethod
    def create_convention(self) -> Convention:
        """Return the system call services and the registers that they use."""

    def create_exception_unit(self) -> ExceptionUnit | None:
        """Return the machine's exception registers, or None if the program cannot have a handler."""
        return None

    def create_layout(self) -> layouts.MemoryLayout:
        """Return the layout that the options select, or that of an executable with its own entry."""
        if self.image.entry is not None:
            return layouts.derive_layout(self.image)
        return layouts.fit_layout(layouts.get_layout(self.options), self.image)

    def create_cpu(self, origin: StepOrigin) -> RiscCpu:
        """Return the builder for the step of `origin`. A machine may return a subclass with more context."""
        return RiscCpu(self.steps, origin, self.delayed_target)

    def create_initial_registers(self) -> dict[Var, int]:
        """Return the registers that are defined at the start, with their values. All others hold 0."""
        may_return = self.image.entry is None and get_setting(self.options, ENTRY_RULE) != "first"
        user_blocks = [block for block in self.text.blocks if block.first_pc in self.layout.text]
        if self.image.called_function:
            may_return = True
            user_blocks = self.text.blocks
        return {
            self.abi.stack_pointer: self.layout.stack_pointer,
            self.abi.global_pointer: self.layout.global_pointer,
            self.abi.return_address: user_blocks[-1].end_pc if may_return and user_blocks else 0,
        }

    # Steps

    def __len__(self) -> int:
        return self.steps.step_count

    def lift(self, address: int) -> Step:
        origin = self.steps.find_origin(address)
        if origin is None and self.image.called_function and address == self.text.step_count - 1:
            return lift_end_of_text(address, RETURN_REASON)
        if origin is None:
            return lift_end_of_text(address)
        if not origin.is_exception_entry:
            return self._lifter.lift_instruction(origin)
        assert self._exception_unit
        cpu = self.create_cpu(origin)
        variables = self._exception_variables
        self._exception_unit.emit_entry(cpu, Value(variables.code), Value(variables.value))
        return cpu.finish()

    def get_instruction_index(self, address: int) -> int:
        return self.steps.get_instruction_index(address)

    def is_instruction(self, address: int) -> bool:
        return self.steps.find_origin(address) is not None

    def get_source_location(self, index: int) -> tuple[Span, MacroCall | None]:
        return find_user_location(*self.program.instructions.find_source(index))

    def get_exit_reason(self, last_address: int | None, address: int) -> StopReason:
        return StopReason(Status.HALTED, END_OF_TEXT_REASON)

    @cached_property
    def entry_address(self) -> int:  # type: ignore[override]
        """The step at the image's entry, at `main` if the entry rule says so, or at the first instruction."""
        text = self.text
        if self.image.called_function:
            return text.find_step_address(self.image.called_function.address) or 0
        if self.image.entry is not None:
            return text.find_step_address(self.image.entry) or 0
        if text.blocks[0].first_pc not in self.layout.text:
            # The program has only kernel text.
            return text.blocks[0].end_step_address
        main = self.image.find_symbol("main")
        main_index = text.find_index(main.address) if main else None
        setting = get_setting(self.options, ENTRY_RULE)
        if not main_index or setting == "first":
            return 0
        main_address = text.get_step_address(main_index)
        return 0 if setting == "auto" and is_reachable(self.program, 0, main_address) else main_address

    @property
    def start_index(self) -> int:  # type: ignore[override]
        return max(0, self.get_instruction_index(self.entry_address))

    def enter_function(self, name: str) -> Assembly:
        return type(self)(select_function(self.program, name), self.options)

    def start_call(self, call: Call, context: CallContext) -> ActiveCall:
        return start_function_call(self, self.program, self.system_calls.variables.heap_break, call, context)

    def explain_fault(self, fault: StopReason, state: State) -> StopReason:
        return self.fault_explainer.explain_fault(fault, state)

    # Components

    @cached_property
    def fault_explainer(self) -> FaultExplainer:
        """Adds labels and likely causes to the message of a fault."""
        return FaultExplainer(self.program)

    @cached_property
    def loader(self) -> RiscLoader:
        initial_registers = self.create_initial_registers()
        return RiscLoader(self, self.program, self.entry_address, self.system_calls, initial_registers)

    @cached_property
    def final_state(self) -> RiscFinalStateReader:
        return RiscFinalStateReader(self.program, self.system_calls)

    @cached_property
    def dependence_analysis(self) -> RiscDependenceAnalysis:
        return RiscDependenceAnalysis(self.program, self.create_cpu, self.get_register)

    @cached_property
    def disassembler(self) -> RiscDisassembler:
        return RiscDisassembler(self.program)

    @cached_property
    def debug_info(self) -> RiscDebugInfo:
        return RiscDebugInfo(self, self.program)

    @cached_property
    def control_flow(self) -> RiscControlFlow:
        return RiscControlFlow(self.program, self.start_index)
