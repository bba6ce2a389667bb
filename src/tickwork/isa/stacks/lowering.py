"""Lowers stack instructions to IR steps that operate on variables, with static stack caching.

An instruction's step takes its inputs from the cache variables, or from the stack array if too few values are
cached, and leaves its outputs in the cache. Spills, calls and returns are hidden steps with a cost of 0.
Every array store therefore lies above the live part of its array, and needs no rollback if its step aborts.

Long programs repeat the same few steps, so each step is recorded once as a template and then relocated.
"""

from tickwork.ir.nodes import Step
from tickwork.isa.cpu import Cpu, relocate_step
from tickwork.isa.declarations import Kind
from tickwork.isa.frames import MAX_PREDICTED_TARGETS, clear_variables
from tickwork.isa.stacks.analysis import StackControlFlow
from tickwork.isa.stacks.effects import Local, StackCpu
from tickwork.isa.stacks.layout import StackLayout, StepKind, StepOrigin
from tickwork.isa.values import Value
from tickwork.support.integers import format_quantity

# The `reason` of a run that ends with a return.
RETURN_REASON = "ok"

# Enum attribute access is slow, and these members are used for every instruction.
_INSTRUCTION = StepKind.INSTRUCTION
_SPILL = StepKind.SPILL

# The addresses that a template uses for its own instruction and for its label operand. 1 is the fall-through.
_TEMPLATE_ADDRESS = 0
_TEMPLATE_LABEL = 2
_TEMPLATE_OPERANDS = {Kind.LABEL: _TEMPLATE_LABEL}


class StackLowering(StackLayout):
    """Builds the step at each address of the layout, on demand."""

    def __init__(self, flow: StackControlFlow, preserve_dead_locals: bool) -> None:
        super().__init__(flow, preserve_dead_locals)
        # A key consists of everything that the step depends on, except its address and its successors.
        self._templates: dict[object, Step] = {}

    def build_step(self, address: int) -> Step:
        origin = self.step_origins[address]
        kind, analysis, index, target_index = origin
        if kind is _INSTRUCTION:
            return self._build_instruction_step(address)
        depths = self.get_dataflow_state(address).cached_depth, self._get_target_depth(origin)
        if kind is _SPILL:
            if depths not in self._templates:
                self._templates[depths] = self._start_hidden_step(address, *depths).finish()
            return relocate_step(
                self._templates[depths], address, lambda _: self._get_address(analysis, target_index)
            )
        cpu = self._start_hidden_step(address, *depths)
        match kind:
            case StepKind.CALL:
                self._emit_call(cpu, origin, return_address=address + 1)
            case StepKind.RESTORE:
                self.frames.emit_pop(cpu, self.list_saved_variables(address))
                cpu.jump(self._get_address(analysis, index + 1))
            case StepKind.RETURN:
                clear_variables(cpu, self._list_assigned_variables(origin))
                self.frames.emit_return(cpu, self._return_addresses.get(analysis.regions[index], []))
            case StepKind.FINISH:
                cpu.halt(RETURN_REASON)
        return cpu.finish()

    def _build_instruction_step(self, address: int) -> Step:
        """Return the step of the instruction at `address`, by relocating its template."""
        origin = self.step_origins[address]
        _, analysis, index, _ = origin
        flow = self.flow
        cached_depth, definitely_assigned, _ = analysis.states[index]
        declaration, arguments, _, _ = flow.instructions[index]
        summary = flow.summaries[index]
        if summary.jumps or summary.call_kind:
            arguments = tuple(map(_TEMPLATE_OPERANDS.get, declaration.kinds, arguments, strict=False))
        locals_key = (
            (analysis.regions[index], definitely_assigned)
            if summary.loaded_locals or summary.stored_locals
            else None
        )
        call_key = (index in analysis.callees, flow.is_tail_call(index)) if summary.call_kind else None
        key = declaration, arguments, cached_depth, locals_key, call_key
        template = self._templates.get(key)
        if template is None:
            template = self._record_template(origin, arguments)
            self._templates[key] = template
        if summary.call_kind or summary.returns:
            # The hidden step at the next address transfers control.
            return relocate_step(template, address, lambda _: address + 1)

        def resolve_target(template_target: int) -> int:
            target_index = flow.get_label_target(index) if template_target == _TEMPLATE_LABEL else index + 1
            return self._find_edge_address(address, target_index)

        return relocate_step(template, address, resolve_target)

    def _record_template(self, origin: StepOrigin, arguments: tuple[int | str, ...]) -> Step:
        """Record the step of the instruction of `origin`, with the operand values `arguments`."""
        _, analysis, index, _ = origin
        cached_depth, definitely_assigned, _ = analysis.states[index]
        declaration = self.flow.declarations[index]

        def get_local_variables(number: int) -> Local:
            local = self.locals[analysis.regions[index]][number]
            return Local(
                local.variable, local.assigned_flag, bool(definitely_assigned & self.flow.local_bits[number])
            )

        cpu = StackCpu(_TEMPLATE_ADDRESS, get_local_variables)
        height = Value(self.height)
        input_count = len(declaration.input_types)
        # The number of cached values below the inputs, and the number of inputs that are in the array.
        remaining_depth = max(0, cached_depth - input_count)
        uncached_count = max(0, input_count - cached_depth)
        if uncached_count:
            required = format_quantity(input_count, "value")
            message = f"`{declaration.mnemonic}` needs {required}, but the stack has {{}}"
            cpu.require(height > uncached_count - 1, message, shown=height + cached_depth)
            cpu[height] = height.add_without_wrap(-uncached_count)
        inputs = [
            cpu.load_element(self.stack, height.add_without_wrap(offset))
            for offset in range(-uncached_count, 0)
        ]
        inputs += map(Value, self.cache_variables[remaining_depth:cached_depth])

        outputs = cpu.apply_semantics(declaration, inputs, arguments)
        new_depth = remaining_depth + len(outputs)
        clear_variables(cpu, self.cache_variables[new_depth:cached_depth])
        for variable, value in zip(self.cache_variables[remaining_depth:new_depth], outputs, strict=True):
            cpu[Value(variable)] = value
        if cpu.callee is not None:
            self._emit_call_guards(cpu, origin)
        return cpu.finish()

    def _find_edge_address(self, address: int, target_index: int) -> int:
        """Return the address that the step at `address` jumps to, to reach the instruction `target_index`.

        That is the spill step of the edge, if it has one. Spills directly follow their instruction.
        """
        spill_address = address + 1
        while self.step_origins[spill_address].kind is _SPILL:
            if self.step_origins[spill_address].target_index == target_index:
                return spill_address
            spill_address += 1
        return self._get_address(self.step_origins[address].analysis, target_index)

    def _emit_call_guards(self, cpu: StackCpu, origin: StepOrigin) -> None:
        """Add the guards of the call `origin` to `cpu`, and look up the target if the call is indirect.

        They are part of the instruction's own step, so that a fault leaves the operand stack unchanged.
        """
        _, analysis, index, _ = origin
        if isinstance(cpu.callee, Value) and index not in analysis.callees:
            message = "no instruction starts at the address {}"
            hint = "call an address that came from a label"
            cpu.require(cpu.callee > -1, message, hint, shown=cpu.callee)
            cpu.require(cpu.callee < self._call_table.capacity, message, hint, shown=cpu.callee)
            target = cpu.load_element(self._call_table, cpu.callee.as_word())
            cpu.require(target > -1, message, hint, shown=cpu.callee)
            cpu[Value(self._callee_address)] = target.as_word()
        if not self.flow.is_tail_call(index):
            self.frames.emit_depth_check(cpu)

    def _start_hidden_step(self, address: int, cached_depth: int, target_depth: int) -> Cpu:
        """Start a zero-cost step at `address` that spills from `cached_depth` values to `target_depth`."""
        cpu = Cpu(address)
        cpu.cost = 0
        spill_count = cached_depth - target_depth
        if spill_count:
            cpu.store_elements(
                self.stack, Value(self.height), list(map(Value, self.cache_variables[:spill_count]))
            )
            cpu[Value(self.height)] = Value(self.height).add_without_wrap(spill_count)
            clear_variables(cpu, self.cache_variables[:cached_depth])
            for destination, source in zip(
                self.cache_variables, self.cache_variables[spill_count:cached_depth], strict=False
            ):
                cpu[Value(destination)] = Value(source)
        return cpu

    def _emit_call(self, cpu: Cpu, origin: StepOrigin, return_address: int) -> None:
        """Make `cpu` jump to the callee of `origin`. Unless it is a tail call, push `return_address`."""
        _, analysis, index, _ = origin
        is_tail_call = self.flow.is_tail_call(index)
        if not is_tail_call:
            self.frames.emit_push(cpu, self.list_saved_variables(return_address), return_address)
        if is_tail_call or self._may_reenter_region(origin):
            clear_variables(cpu, self._list_assigned_variables(origin))
        if index in analysis.callees:
            cpu.jump(self._get_address(self._precise_analysis, analysis.callees[index]))
        else:
            likely_targets = [
                self._get_address(self._precise_analysis, callee)
                for callee in self.flow.indirect_targets[:MAX_PREDICTED_TARGETS]
            ]
            cpu.jump(Value(self._callee_address), likely_targets)
            cpu[Value(self._callee_address)] = 0
