"""Compiles a kernel to a WebAssembly function, and encodes the accesses to fixed arrays."""

from collections.abc import Callable, Sequence
from functools import lru_cache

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
from tickwork.backends.wasm.operations import OperationEncoder
from tickwork.ir import nodes
from tickwork.ir.nodes import Const, Expression, Kernel, Temp
from tickwork.ir.operations import INT

type EncodeExpression = Callable[[Expression], bytes]

_MAX_CACHED_KERNELS = 32


def encode_fixed_load(load: nodes.ArrayLoad, accessor: ContextAccessor, encode: EncodeExpression) -> bytes:
    """Return the code that computes the result of `load`. `encode` gives the code of an operand."""
    address, offset = accessor.locate_element(load.array, encode(load.element_index))
    return address + encode_access(Op.I64_LOAD if load.result.type is INT else Op.I32_LOAD, offset)


def encode_fixed_store(store: nodes.ArrayStore, accessor: ContextAccessor, encode: EncodeExpression) -> bytes:
    """Return the code of `store`, which has one value. `encode` gives the code of an operand."""
    [value] = store.values
    address, offset = accessor.locate_element(store.array, encode(store.element_index))
    extension = b"" if value.type is INT else Op.I64_EXTEND_I32_S
    return address + encode(value) + extension + encode_access(Op.I64_STORE, offset)


def emit_kernel_call(
    body: FunctionBody, call: nodes.KernelCall, accessor: ContextAccessor, encode: EncodeExpression
) -> None:
    """Emit `call` into `body`. `encode` gives the code of an operand."""
    if isinstance(call.condition, Const) and not call.condition.value:
        return
    with body.emit_if(encode(call.condition), is_cold=not isinstance(call.condition, Const)):
        body.emit_code(*map(encode, call.arguments))
        if call.kernel.is_inline:
            _KernelEmitter(body, accessor).emit_kernel(call.kernel)
        else:
            body.emit_linked_call(_compile_kernel(call.kernel, accessor))


@lru_cache(_MAX_CACHED_KERNELS)
def _compile_kernel(kernel: Kernel, accessor: ContextAccessor) -> FunctionBody:
    """Return the function for `kernel`, whose arrays `accessor` locates."""
    body = FunctionBody([I64 if parameter.type is INT else I32 for parameter in kernel.parameters])
    body.emit_code(*(parameter.get for parameter in body.parameters))
    _KernelEmitter(body, accessor).emit_kernel(kernel)
    return body


class _KernelEmitter:
    """Emits one kernel into the function `body`."""

    def __init__(self, body: FunctionBody, accessor: ContextAccessor) -> None:
        self._body = body
        self._accessor = accessor
        self._locals: dict[Temp, Local] = {}
        self._operations = OperationEncoder(self._body, self._encode_expression)

    def emit_kernel(self, kernel: Kernel) -> None:
        """Emit the body of `kernel`, whose arguments are on the operand stack."""
        self._body.emit_code(*(self._get_local(parameter).set for parameter in reversed(kernel.parameters)))
        self._emit_statements(kernel.body)

    def _emit_statements(self, statements: Sequence[nodes.Statement]) -> None:
        """Emit `statements` in order."""
        body = self._body
        encode = self._encode_expression
        for statement in statements:
            match statement:
                case nodes.Let(result, value):
                    body.emit_code(encode(value), self._get_local(result).set)
                case nodes.ArrayLoad(result):
                    body.emit_code(
                        encode_fixed_load(statement, self._accessor, encode), self._get_local(result).set
                    )
                case nodes.ArrayStore():
                    body.emit_code(encode_fixed_store(statement, self._accessor, encode))
                case nodes.KernelCall():
                    emit_kernel_call(body, statement, self._accessor, encode)
                case nodes.Block(is_loop=False):
                    with body.emit_if(encode(statement.condition), is_cold=statement.is_cold):
                        self._emit_statements(statement.body)
                        if statement.else_body:
                            body.emit_code(Op.ELSE)
                            self._emit_statements(statement.else_body)
                case nodes.Block():
                    # The loop is inverted, so that an iteration takes only one branch.
                    label = object()
                    with body.emit_if(encode(statement.condition)):
                        body.begin_block(label, Op.LOOP)
                        self._emit_statements(statement.body)
                        body.emit_code(encode(statement.condition))
                        body.emit_branch(label, Op.BR_IF)
                        body.end_block(label)

    def _get_local(self, temp: Temp) -> Local:
        """Return the local that holds `temp`, which is declared on first use."""
        if temp not in self._locals:
            self._locals[temp] = self._body.add_local(I64 if temp.type is INT else I32)
        return self._locals[temp]

    def _encode_expression(self, expression: Expression) -> bytes:
        """Return the code that computes `expression`, which reads no variable."""
        if isinstance(expression, Const):
            return i64_const(expression.value) if expression.type is INT else i32_const(expression.value)
        if isinstance(expression, nodes.Apply):
            return self._operations.encode_operation(expression)
        assert isinstance(expression, Temp)
        return self._get_local(expression).get
