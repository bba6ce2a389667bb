"""Lowers NIP functions to IR steps. Each function has its own variables for slots, so calls run natively.

An instruction has one step, and a hidden step after it if it calls or returns. A hidden step has no
instruction of its own and costs 0, so it does not add to the run's step count.

To *select* a value is NIP's only other control transfer: a smallint jumps to that offset, a function is
tail-called, and any other value is returned.

Native code cannot hold bottom, so a slot is initialized only if liveness analysis finds that it can be read
before it is written.
"""

from enum import IntEnum, auto
from functools import cache
from typing import Any, NamedTuple

from tickwork.ir.nodes import Const, Status, Step, StopReason, Var
from tickwork.ir.operations import INT
from tickwork.isa.cpu import add_fast_paths
from tickwork.isa.frames import CallFrames, VariableTable, clear_variables
from tickwork.isa.lowering import Lowering
from tickwork.isa.values import Value
from tickwork.machines.nip.analysis import CallGraph, FunctionAnalysis
from tickwork.machines.nip.instructions import BOTTOM, NipCpu, append_string
from tickwork.machines.nip.module import Argument, Module, Slot, is_smallint
from tickwork.machines.nip.runtime import RUNTIME_VARIABLE
from tickwork.machines.nip.values import Frame, Function
from tickwork.support.integers import format_abbreviated

# The `reason` of a run that ends because `main` returns.
RETURN_REASON = "returned"
# Under the debugger, a slot that needs no initialization starts with this arbitrary integer. The debugger
# displays the slot's declared initial value in its place.
UNWRITTEN_SENTINEL = -0x5A17_C3E9_0B6D_F241


class StepKind(IntEnum):
    """What a step does. Every kind except `INSTRUCTION` is hidden."""

    # A function's prologue for indirect calls, which initializes its slots. Direct calls inline that.
    PROLOGUE = auto()
    INSTRUCTION = auto()
    # Selects an operand that is not a constant jump target.
    SELECT = auto()
    # Pops the frame of an `apply` and stores the result. Its address is the return address.
    RESTORE = auto()
    # The end of a function's code, which returns slot 0.
    END = auto()
    # These two tail-call or return a value that was selected from a slot.
    TAIL_CALL = auto()
    RETURN_VALUE = auto()
    # The last three belong to no function. They enter `main`, return bottom from a call of a value that is
    # not callable, and halt after `main` returns.
    START = auto()
    UNCALLABLE = auto()
    FINISH = auto()


class StepOrigin(NamedTuple):
    """The kind of the step at an IR address, and the instruction that the step belongs to."""

    kind: StepKind
    function_index: int = 0
    # The instruction's position within its function.
    position: int = 0


# The addresses of two of the three steps at the start of `NipLowering.step_origins`.
_UNCALLABLE_ADDRESS = 1
_FINISH_ADDRESS = 2
# The steps that follow the instructions of each function, in address order.
_EPILOGUE_KINDS = StepKind.END, StepKind.TAIL_CALL, StepKind.RETURN_VALUE
# Enum attribute access is slow, and this member is used for every instruction.
_INSTRUCTION = StepKind.INSTRUCTION


class NipLowering(Lowering):
    """Assigns addresses and variables for a module, and builds the step at each address on demand."""

    step_origins: list[StepOrigin]

    def __init__(self, module: Module, preserve_dead_locals: bool) -> None:
        """Analyze and lay out `module`. With `preserve_dead_locals`, also initialize and save dead slots."""
        self._module = module
        self._start_indices = module.start_indices
        self._preserve_dead_locals = preserve_dead_locals
        self.call_graph = CallGraph(module)
        self.analyses = list(map(FunctionAnalysis, module.bodies))
        self._find_in_place_appends = cache(
            lambda index: self.analyses[index].find_in_place_appends(index in self.call_graph.function_values)
        )

        self.variables = VariableTable([RUNTIME_VARIABLE])
        self.frames = CallFrames(self.variables)
        # Carries the argument of `main` or of an indirect call, a selected value, or the result of any call.
        self.transfer_variable = self.variables.add_variable("passed", INT)
        # Carries the function or frame of an indirect call.
        self._callee_variable = self.variables.add_variable("callee", INT)
        # For each function: the variable of each slot in use, by slot number.
        self.slot_variables = [
            {
                number: self.variables.add_variable(f"{analysis.body.function.name}@{number}", INT)
                for number in analysis.slot_numbers
            }
            for analysis in self.analyses
        ]

        self.step_origins = [
            StepOrigin(StepKind.START),
            StepOrigin(StepKind.UNCALLABLE),
            StepOrigin(StepKind.FINISH),
        ]
        # For each group of functions that tail-call each other: the predicted targets of its returns.
        self._return_addresses: dict[int, list[int]] = {}
        self._prologue_addresses: dict[Function, int] = {}
        # For each function: the address of each instruction, and then that of its `END` step.
        self._addresses = [self._lay_out_function(index) for index in range(len(module.bodies))]

    def _lay_out_function(self, function_index: int) -> list[int]:
        """Append the steps of the function `function_index`, and return the address of each position."""
        body = self._module.bodies[function_index]
        origins = self.step_origins
        self._prologue_addresses[body.function] = len(origins)
        origins.append(StepOrigin(StepKind.PROLOGUE, function_index))
        addresses = []
        for position, instruction in enumerate(body.instructions):
            addresses.append(len(origins))
            origins.append(StepOrigin(_INSTRUCTION, function_index, position))
            if instruction.operation.is_call:
                callee = self.call_graph.get_callee(instruction)
                assert callee is not None
                self._return_addresses.setdefault(self.call_graph.tail_call_groups[callee], []).append(
                    len(origins)
                )
                origins.append(StepOrigin(StepKind.RESTORE, function_index, position))
            elif (
                instruction.operation.is_selection and self._get_jump_target(function_index, position) is None
            ):
                origins.append(StepOrigin(StepKind.SELECT, function_index, position))
        addresses.append(len(origins))
        origins += (StepOrigin(kind, function_index, len(body.instructions)) for kind in _EPILOGUE_KINDS)
        return addresses

    def get_instruction_index(self, address: int) -> int:
        _, function_index, position = self.step_origins[address]
        last_index = self._start_indices[function_index + 1] - 1
        return min(self._start_indices[function_index] + position, last_index)

    def is_instruction(self, address: int) -> bool:
        return self.step_origins[address].kind is _INSTRUCTION

    def create_initial_values(self) -> list[Any]:
        values = [0] * len(self.variables)
        self.frames.initialize_values(values, _FINISH_ADDRESS)
        return values

    def list_saved_variables(self, return_address: int) -> list[Var]:
        _, function_index, position = self.step_origins[return_address]
        analysis = self.analyses[function_index]
        instruction = analysis.body.instructions[position]
        slot_variables = self.slot_variables[function_index]
        # Only a call that can reenter this function overwrites its variables.
        if self.call_graph.get_callee(instruction) not in self.call_graph.recursive_groups[function_index]:
            return []
        if self._preserve_dead_locals:
            return list(slot_variables.values())
        destination = instruction.arguments[-1]
        return [
            slot_variables[number]
            for number in analysis.get_live_slots(position + 1)
            if Slot(number) != destination
        ]

    def build_step(self, address: int) -> Step:
        kind, function_index, position = self.step_origins[address]
        cpu = NipCpu(address, self._start_indices[function_index] + position)
        if kind is _INSTRUCTION:
            self._emit_instruction(cpu, address)
            return cpu.finish()
        cpu.cost = 0
        transferred_value = Value(self.transfer_variable)
        match kind:
            case StepKind.SELECT:
                self._emit_select(cpu, function_index, self._get_last_operand(function_index, position))
            case StepKind.RESTORE:
                self.frames.emit_pop(cpu, self.list_saved_variables(address))
                destination = self._get_last_operand(function_index, position)
                cpu[self._lower_operand(function_index, destination)] = transferred_value
                cpu[transferred_value] = 0
            case StepKind.END:
                self._emit_return(cpu, function_index, self._lower_operand(function_index, Slot(0)))
            case StepKind.RETURN_VALUE:
                self._emit_return(cpu, function_index, transferred_value)
            case StepKind.TAIL_CALL:
                self._clear_slots(cpu, function_index)
                self._emit_indirect_call(cpu, transferred_value, self._lower_operand(function_index, Slot(0)))
            case StepKind.PROLOGUE:
                self._emit_prologue(cpu, function_index, transferred_value, Value(self._callee_variable))
                clear_variables(cpu, [self.transfer_variable, self._callee_variable])
            case StepKind.START:
                self._emit_prologue(cpu, self.call_graph.indices[self._module.entry], transferred_value)
                clear_variables(cpu, [self.transfer_variable, self._callee_variable])
            case StepKind.UNCALLABLE:
                cpu[transferred_value] = BOTTOM
                cpu[Value(self._callee_variable)] = 0
                self.frames.emit_return(cpu, [])
            case StepKind.FINISH:
                cpu.halt(RETURN_REASON)
        return cpu.finish()

    def _get_last_operand(self, function_index: int, position: int) -> Argument:
        return self._module.bodies[function_index].instructions[position].arguments[-1]

    def _get_jump_target(self, function_index: int, position: int) -> int | None:
        """Return the position that the instruction at `position` jumps to, if it selects a valid constant."""
        selected = self._get_last_operand(function_index, position)
        return (
            self.analyses[function_index].position_by_offset.get(selected)
            if isinstance(selected, int)
            else None
        )

    def _lower_operand(self, function_index: int, operand: Argument) -> Value:
        """Return the IR variable or constant for an `operand` in the function `function_index`."""
        if isinstance(operand, Slot):
            return Value(self.slot_variables[function_index][operand.number])
        return _create_constant(operand)

    def _clear_slots(self, cpu: NipCpu, function_index: int) -> None:
        clear_variables(cpu, list(self.slot_variables[function_index].values()))

    def _emit_instruction(self, cpu: NipCpu, address: int) -> None:
        """Record the instruction at `address` on `cpu`, with the call or branch that it makes."""
        _, function_index, position = self.step_origins[address]
        operation, arguments, _ = self._module.bodies[function_index].instructions[position]
        operands = [self._lower_operand(function_index, argument) for argument in arguments]
        if operation.mnemonic == "join" and position in self._find_in_place_appends(function_index):
            # The debugger can create an alias that the analysis does not know, by setting a slot.
            results = append_string(cpu, operands[0], operands[1], in_place=not self._preserve_dead_locals)
        else:
            results = operation.meaning(cpu, *operands[: operation.source_count])
        if isinstance(results, Value):
            cpu[operands[-1]] = results
        elif results:
            for destination, result in zip(operands[operation.source_count :], results, strict=True):
                cpu[destination] = result

        hidden_address = address + 1
        if cpu.pending_call:
            callee, argument = cpu.pending_call
            self.frames.emit_depth_check(cpu)
            self.frames.emit_push(cpu, self.list_saved_variables(hidden_address), hidden_address)
            if isinstance(arguments[0], Function):
                self._emit_prologue(cpu, self.call_graph.indices[arguments[0]], argument)
            else:
                self._emit_indirect_call(cpu, callee, argument)
        elif cpu.pending_selection:
            _, condition = cpu.pending_selection
            addresses = self._addresses[function_index]
            target = self._get_jump_target(function_index, position)
            cpu.jump(addresses[position + 1])
            cpu.branch(condition, hidden_address if target is None else addresses[target])

    def _emit_prologue(
        self, cpu: NipCpu, function_index: int, argument: Value, callee: Value | None = None
    ) -> None:
        """Make `cpu` initialize the slots of the function `function_index`, and jump to its code.

        Slot 0 receives `argument`. In an indirect call, the slots that `callee` binds take precedence.
        """
        analysis = self.analyses[function_index]
        for number in analysis.slot_numbers if self._preserve_dead_locals else analysis.get_live_slots(0):
            if number == 0:
                value = argument
            else:
                is_live = analysis.is_live(number, 0)
                value = _create_constant(
                    analysis.body.get_initial_value(number) if is_live else UNWRITTEN_SENTINEL
                )
                if callee is not None:
                    value = cpu.call_host(INT, _get_bound_slot, callee, _create_constant(number), value)
            cpu[Value(self.slot_variables[function_index][number])] = value
        cpu.jump(self._addresses[function_index][0])

    def _emit_indirect_call(self, cpu: NipCpu, callee: Value, argument: Value) -> None:
        """Make `cpu` pass `argument` and jump to the prologue of `callee`, which can be any NIP value."""
        prologue_addresses = self._prologue_addresses

        @add_fast_paths(
            ("type({0}) is {frame_class}", "{result} = {addresses}[{0}.function]"),
            ("type({0}) is {function_class}", "{result} = {addresses}[{0}]"),
            frame_class=Frame,
            function_class=Function,
            addresses=prologue_addresses,
        )
        def resolve_callee(value: Any) -> int:
            function = value.function if type(value) is Frame else value
            return prologue_addresses[function] if type(function) is Function else _UNCALLABLE_ADDRESS

        cpu[Value(self._callee_variable)] = callee
        cpu[Value(self.transfer_variable)] = argument
        cpu.jump(cpu.call_host(INT, resolve_callee, callee).as_word())

    def _emit_return(self, cpu: NipCpu, function_index: int, result: Value) -> None:
        """Make `cpu` return `result` from the function `function_index`."""
        self._clear_slots(cpu, function_index)
        cpu[Value(self.transfer_variable)] = result
        self.frames.emit_return(
            cpu, self._return_addresses.get(self.call_graph.tail_call_groups[function_index], [])
        )

    def _emit_select(self, cpu: NipCpu, function_index: int, selected: Argument) -> None:
        """Make `cpu` select the operand `selected` in the function `function_index`.

        A slot is dispatched at run time. So is a constant smallint, which gets here only if it must fault.
        """
        if isinstance(selected, Function):
            self._clear_slots(cpu, function_index)
            self._emit_prologue(
                cpu, self.call_graph.indices[selected], self._lower_operand(function_index, Slot(0))
            )
            return
        selected_value = self._lower_operand(function_index, selected)
        if not (isinstance(selected, Slot) or is_smallint(selected)):
            self._emit_return(cpu, function_index, selected_value)
            return
        analysis = self.analyses[function_index]
        addresses = self._addresses[function_index]
        tail_call_address = addresses[-1] + _EPILOGUE_KINDS.index(StepKind.TAIL_CALL)
        return_step_address = addresses[-1] + _EPILOGUE_KINDS.index(StepKind.RETURN_VALUE)

        def resolve_selection(value: Any) -> int | StopReason:
            if not is_smallint(value):
                return tail_call_address if type(value) is Function else return_step_address
            if value in analysis.position_by_offset:
                return addresses[analysis.position_by_offset[value]]
            return StopReason(
                Status.FAULT,
                f"no instruction of `{analysis.body.function.name}` "
                f"starts at offset {format_abbreviated(value)}",
                "selecting a smallint jumps to that offset; to return one, use `ret`",
            )

        cpu[Value(self.transfer_variable)] = selected_value
        cpu.jump(cpu.call_host(INT, resolve_selection, selected_value).as_word())


def _create_constant(value: object) -> Value:
    return Value(Const(value, INT))


@add_fast_paths(("True", "{result} = {0}.slots.get({1}, {2})"))
def _get_bound_slot(callee: Function | Frame, slot_number: int, default: object) -> object:
    """Return the value that `callee` binds to the slot `slot_number`, or else `default`."""
    return callee.slots.get(slot_number, default)
