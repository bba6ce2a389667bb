"""Emits the body of a step: its expressions, actions and writes.

Each temporary is a WebAssembly local, and `variables` caches the variables in locals. Register allocation is
left to the runtime.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tickwork.backends.wasm.byte_memory import ByteMemoryPlan, ByteTranslator
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import (
    I32,
    I64,
    FunctionBody,
    Local,
    Op,
    encode_access,
    i32_const,
    i64_const,
)
from tickwork.backends.wasm.floats.expressions import encode_float_expression
from tickwork.backends.wasm.floats.rounding import RoundingEmitter
from tickwork.backends.wasm.floats.terms import parse_signature
from tickwork.backends.wasm.floats.variables import FloatVariables, Representation
from tickwork.backends.wasm.input import InputEmitter
from tickwork.backends.wasm.kernels import emit_kernel_call, encode_fixed_load, encode_fixed_store
from tickwork.backends.wasm.memory import (
    AddressTranslator,
    EmitDeoptimization,
    MemoryRegionMap,
    ValueEncoder,
    encode_addition,
)
from tickwork.backends.wasm.operations import OperationEncoder
from tickwork.backends.wasm.output import OutputEmitter, PrintTemplate
from tickwork.backends.wasm.variables import VariableCache
from tickwork.backends.wasm.word_memory import WordTranslator
from tickwork.ir import nodes
from tickwork.ir.nodes import Expression, Temp, Var
from tickwork.ir.operations import INT
from tickwork.ir.stream_formats import PrintFormat
from tickwork.runtime.arrays import BOXED


class ModuleContext(NamedTuple):
    """The state that all functions of a module share."""

    accessor: ContextAccessor
    bytes_per_word: int
    memory_regions: MemoryRegionMap
    # The index of each output template. Emitting a print adds to it.
    template_indices: dict[PrintTemplate, int]
    # How the variables that hold floating-point numbers are kept in locals.
    float_representations: Mapping[Var, Representation] = {}
    # None if the memory is word-addressed.
    byte_memory: ByteMemoryPlan | None = None
    # See `OperationEncoder`.
    shares_quotients: bool = False

    def create_translator(self, body: FunctionBody, values: ValueEncoder) -> AddressTranslator:
        """Return the emitter of the memory accesses in `body`, whose operands `values` encodes."""
        if self.byte_memory:
            return ByteTranslator(body, self.accessor, values, self.memory_regions, self.byte_memory)
        return WordTranslator(body, self.accessor, values, self.memory_regions, self.bytes_per_word)


class StepEmitter:
    """Emits the steps of one function. The parameter `deoptimize` emits the exit that aborts a step."""

    def __init__(self, body: FunctionBody, context: ModuleContext) -> None:
        self._body = body
        self._accessor = context.accessor
        self._locals: dict[Var | Temp, Local] = {}
        self._scratch_index = body.add_local(I32)
        self._input = InputEmitter(body, context.accessor)
        self._output = OutputEmitter(body, context.accessor, context.template_indices, self.encode_expression)
        self._operations = OperationEncoder(body, self.encode_expression, context.shares_quotients)
        self._floats = FloatVariables(body, context.float_representations, self.encode_expression)
        self._rounding = RoundingEmitter(body, context.accessor.has_fused_multiply_add)
        self._float_representations = context.float_representations
        self.variables = VariableCache(body, context.accessor, self.get_local)
        self.translator = context.create_translator(body, self)

    def get_local(self, variable: Var | Temp) -> Local:
        """Return the local that holds `variable`, which is declared on first use."""
        local = self._floats.find_view(variable) or self._locals.get(variable)
        if local is None:
            local = self._locals[variable] = self._body.add_local(I64 if variable.type is INT else I32)
        return local

    def encode_expression(self, expression: Expression) -> bytes:
        """Return the code that computes `expression`."""
        if isinstance(expression, Var):
            return self.variables.encode_read(expression)
        if isinstance(expression, nodes.Const):
            return i64_const(expression.value) if expression.type is INT else i32_const(expression.value)
        if isinstance(expression, nodes.Apply):
            if self._has_float_operands(expression) and (code := self._floats.encode_read(expression)):
                return code
            if expression.operation.function:
                return encode_float_expression(
                    expression, list(map(self.encode_expression, expression.operands))
                )
            return self._operations.encode_operation(expression)
        return self.get_local(expression).get

    def _has_float_operands(self, expression: nodes.Apply) -> bool:
        """Return whether the operands of `expression` may be variables that are valid in float locals."""
        return bool(self._float_representations) and all(
            isinstance(operand, Var) and operand in self.variables.valid_variables
            for operand in expression.operands
        )

    def _encode_as_i64(self, expression: Expression) -> bytes:
        """Return the code that computes `expression`, sign-extended to 64 bits."""
        code = self.encode_expression(expression)
        return code if expression.type is INT else code + Op.I64_EXTEND_I32_S

    def emit_writes(self, writes: Sequence[tuple[Var | Temp, Expression]]) -> None:
        """Emit `writes` as a parallel assignment."""
        if not writes:
            return
        assignments, integer_writes = self._floats.split_writes(writes)
        assignments += [
            (self.get_local(variable), self.encode_expression(value)) for variable, value in integer_writes
        ]
        self._body.emit_parallel_assignment(
            [local for local, _ in assignments], [code for _, code in assignments]
        )
        self.variables.emit_write_through([variable for variable, _ in writes if isinstance(variable, Var)])
        self.translator.track_writes(writes)

    def emit_actions(
        self, step: nodes.Step, deoptimize: EmitDeoptimization, predicate: Local | None = None
    ) -> None:
        """Emit the actions of `step`. If it is speculative, `predicate` tells whether it really executes."""
        self._floats.begin_step()
        for action in step.actions:
            if isinstance(action, (nodes.Load, nodes.Store)):
                self.translator.emit_access(step.address, action, deoptimize, predicate)
            else:
                self.emit_action(action, deoptimize)

    def emit_action(self, action: nodes.Action, deoptimize: Callable[[], None]) -> None:
        """Emit `action`, which must not be a load or a store, or need Python."""
        match action:
            case nodes.Let(result, nodes.Apply(operation, operands) as value) if operation.may_deoptimize:
                codes = list(map(self.encode_expression, operands))
                is_flags = parse_signature(operation.name).is_flags
                local = self.get_local(result) if is_flags else self._floats.define_temporary(result)
                self._rounding.emit_operation(value, codes, local, deoptimize)
            case nodes.Let(result, value):
                if isinstance(value, nodes.Apply):
                    self._emit_overflow_check(value, deoptimize)
                self._body.emit_code(self.encode_expression(value), self.get_local(result).set)
            case nodes.Guard(nodes.Apply(operation)) if operation.name == "is_int":
                # Every value in native code is an integer.
                pass
            case nodes.Guard(condition):
                self._emit_exit_if(self.encode_expression(condition) + Op.I32_EQZ, deoptimize)
            case nodes.GuardedLet(let, conditions):
                for condition in conditions:
                    self.emit_action(nodes.Guard(condition), deoptimize)
                self.emit_action(let, deoptimize)
            case nodes.ArrayLoad(result, array) if array.is_fixed:
                element = encode_fixed_load(action, self._accessor, self.encode_expression)
                self._body.emit_code(element, self.get_local(result).set)
            case nodes.ArrayStore(array) if array.is_fixed:
                self._body.emit_code(encode_fixed_store(action, self._accessor, self.encode_expression))
            case nodes.KernelCall():
                self.emit_kernel_call(action)
            case nodes.ArrayLoad():
                self._emit_array_load(action, deoptimize)
            case nodes.ArrayStore():
                self._emit_array_store(action, deoptimize)
            case nodes.Read(result):
                self._input.emit_read(action, self.get_local(result), deoptimize)
            case nodes.Print(format=PrintFormat.MEMORY):
                assert isinstance(self.translator, ByteTranslator)
                self._output.emit_memory_print(action, self.translator.emit_copy_from_guest, deoptimize)
            case nodes.Print():
                self._output.emit_print(action, deoptimize)
            case _:
                raise TypeError(f"`emit_action` cannot emit a {type(action).__name__}")

    def emit_kernel_call(self, call: nodes.KernelCall) -> None:
        """Emit `call`, which cannot fail."""
        emit_kernel_call(self._body, call, self._accessor, self.encode_expression)

    def _emit_overflow_check(self, value: nodes.Apply, deoptimize: Callable[[], None]) -> None:
        """Emit a call of `deoptimize` for the case that `value` exceeds 64 bits, if it can."""
        overflows = self._operations.encode_overflow_check(value)
        if not overflows:
            return
        if may_overflow := self._operations.encode_overflow_filter(value):
            with self._body.emit_if(may_overflow, is_cold=True):
                self._emit_exit_if(overflows, deoptimize)
        else:
            self._emit_exit_if(overflows, deoptimize)

    def _emit_exit_if(self, condition: bytes, deoptimize: Callable[[], None]) -> None:
        """Emit a cold branch that calls `deoptimize` if the code `condition` is true."""
        with self._body.emit_if(condition, is_cold=True):
            deoptimize()

    def _emit_array_load(self, load: nodes.ArrayLoad, deoptimize: Callable[[], None]) -> None:
        """Emit `load`, which deoptimizes at a boxed value."""
        address, offset = self._accessor.locate_element(
            load.array, self.encode_expression(load.element_index)
        )
        element = address + encode_access(Op.I64_LOAD, offset) + self.get_local(load.result).tee
        self._emit_exit_if(element + i64_const(BOXED) + Op.I64_EQ, deoptimize)

    def _emit_array_store(self, store: nodes.ArrayStore, deoptimize: Callable[[], None]) -> None:
        """Emit `store`, which deoptimizes beyond the allocated length, or if a value equals `BOXED`."""
        index = self._scratch_index
        address, offset = self._accessor.locate_element(store.array, index.get)
        last_index = (
            self.encode_expression(store.element_index) + index.tee + encode_addition(len(store.values) - 1)
        )
        self._emit_exit_if(
            last_index + self._accessor.load_array_length(store.array) + Op.I32_GE_U, deoptimize
        )
        for position, expression in enumerate(store.values):
            value = self.encode_expression(expression)
            if not isinstance(expression, nodes.Const) or expression.value == BOXED:
                self._emit_exit_if(value + i64_const(BOXED) + Op.I64_EQ, deoptimize)
            self._body.emit_code(address, value, encode_access(Op.I64_STORE, offset + 8 * position))
