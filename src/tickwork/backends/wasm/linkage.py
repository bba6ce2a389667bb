"""The calling convention of compiled functions, and the code that enters, calls and leaves one.

A function takes the fuel, the guest address at which to start, and a budget of host stack bytes. It returns
the fuel and the guest address at which to continue. All guest state is in the VM context at those points, so
the host stack only predicts returns, and can be discarded at any time.

A call finds its callee through the entry map and the function table, so that a function can be replaced
without its callers. The caller continues if the callee returns the expected address. Otherwise it returns
that address in turn, down to the `dispatcher`. That handles `longjmp`, any other mismatched return, and a
stack budget that has run out. A jump to another function is a tail call.
"""

from collections.abc import Mapping
from enum import IntEnum

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import (
    I32,
    I64,
    FunctionBody,
    Op,
    encode_call,
    encode_indirect_call,
    i32_const,
    i64_const,
)
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.variables import VariableCache
from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT

# The size of the function table. Slot 0 has the function that stands for every address without an entry.
TABLE_SLOT_COUNT = 2**14
# A quarter of wasmtime's default stack. The workers of browsers have about as much or more.
STACK_BUDGET_BYTES = 2**17
# An estimate of a frame's size. A browser's baseline compiler gives each local a stack slot.
_FRAME_BYTES = 96
_FRAME_BYTES_PER_LOCAL = 8

# The address that a function returns if Python must take over. No call has this return address.
_NO_ADDRESS = -1

_TAIL_CALL_LABEL = "tail call"
_RETURN_LABEL = "return"


class ExitReason(IntEnum):
    """Why a function has left native code. It is also the label of the code that does so."""

    NONE = 0
    # The interpreter must execute the next step, or the fuel has run out at a loop header.
    DEOPTIMIZATION = 1
    # No function has an entry at the next step.
    MISSING_ENTRY = 2
    # A variable does not have the constant value that the function assumes at the next step.
    FAILED_ASSUMPTION = 3


# `ExitReason` members equal integers, which are the labels of blocks.
DEOPTIMIZATION_LABEL = "exit", ExitReason.DEOPTIMIZATION
MISSING_ENTRY_LABEL = "exit", ExitReason.MISSING_ENTRY
_FAILED_ASSUMPTION_LABEL = "exit", ExitReason.FAILED_ASSUMPTION
_EXIT_LABELS = DEOPTIMIZATION_LABEL, MISSING_ENTRY_LABEL, _FAILED_ASSUMPTION_LABEL


def create_function_body() -> FunctionBody:
    """Return an empty body with the signature of a compiled function."""
    return FunctionBody(parameter_types=[I64, I32, I64], result_types=[I64, I32])


def encode_slot_lookup(accessor: ContextAccessor, address: bytes) -> bytes:
    """Return the code of the table slot for the guest `address`. `accessor` locates the entry map."""
    offset = address + i32_const(layout.ENTRY_MAP_SIZE - 1) + Op.I32_AND + i32_const(1) + Op.I32_SHL
    return offset + accessor.encode_access(Op.I32_LOAD16_U, layout.ENTRY_MAP)


class Linkage:
    """Emits the transfers between the function `body` and others. `accessor` locates the VM context.

    The function has `slot` in the function table, and `function_index` in its module.
    """

    def __init__(self, body: FunctionBody, accessor: ContextAccessor, slot: int, function_index: int) -> None:
        self._body = body
        self._accessor = accessor
        self._slot = slot
        self._function_index = function_index
        # `target` holds the guest address that a jump, a call, a side entry or an exit leads to.
        self.fuel, self.target, self._stack_budget = body.parameters
        self._frame_size_offsets: list[int] = []

    def emit_prologue(self) -> None:
        """Open the labels of the exits, and return at once if the fuel or the stack budget is negative."""
        body = self._body
        for label in (_RETURN_LABEL, *_EXIT_LABELS, _TAIL_CALL_LABEL):
            body.begin_block(label)
        budgets = self.fuel.get + self._stack_budget.get + Op.I64_OR
        with body.emit_if(budgets, i64_const(0), Op.I64_LT_S, is_cold=True):
            body.emit_branch(_RETURN_LABEL)

    def emit_epilogue(self) -> None:
        """Emit the code at the labels of the exits. The code before it must not fall through."""
        body = self._body
        body.emit_code(Op.UNREACHABLE)
        body.end_block(_TAIL_CALL_LABEL)
        slot = encode_slot_lookup(self._accessor, self.target.get)
        body.emit_code(self.fuel.get, self.target.get, self._stack_budget.get, slot)
        body.emit_code(encode_indirect_call(Op.RETURN_CALL_INDIRECT))
        for label in reversed(_EXIT_LABELS):
            body.end_block(label)
            with body.emit_cold_block():
                self.emit_exit(label[1])
        body.end_block(_RETURN_LABEL)
        body.emit_code(self.fuel.get, self.target.get)
        for offset in self._frame_size_offsets:
            body.patch_i64_constant(offset, _FRAME_BYTES + _FRAME_BYTES_PER_LOCAL * body.local_count)

    def emit_exit(self, reason: ExitReason) -> None:
        """Leave native code before the step at `target`, for `reason`."""
        store_field = self._accessor.store_field
        self._body.emit_code(
            store_field(ContextField.ADDRESS, self.target.get),
            store_field(ContextField.EXIT_REASON, i32_const(reason)),
            store_field(ContextField.EXIT_SLOT, i32_const(self._slot)),
            self.fuel.get,
            i32_const(_NO_ADDRESS),
            Op.RETURN,
        )

    def emit_return(self, source: int) -> None:
        """Return `target` to the caller, after the step at the guest address `source`."""
        self._emit_source_store(source)
        self._body.emit_branch(_RETURN_LABEL)

    def emit_tail_call(self, source: int) -> None:
        """Continue in the function that has an entry at `target`, after the step at `source`."""
        self._emit_source_store(source)
        self._body.emit_branch(_TAIL_CALL_LABEL)

    def emit_call(self, source: int, callee: int | None, is_recursive: bool, return_address: int) -> None:
        """Call the guest address `callee`, or else `target`, from the step at `source`.

        `is_recursive` tells whether this function has that entry. The code falls through if the callee
        returns to `return_address`, and if there is fuel left.
        """
        body = self._body
        self._emit_source_store(source)
        address = self.target.get if callee is None else i32_const(callee)
        body.emit_code(self.fuel.get, address, self._stack_budget.get)
        self._frame_size_offsets.append(body.reserve_i64_constant())
        body.emit_code(Op.I64_SUB)
        if is_recursive:
            body.emit_code(encode_call(self._function_index))
        else:
            body.emit_code(
                encode_slot_lookup(self._accessor, address), encode_indirect_call(Op.CALL_INDIRECT)
            )
        body.emit_code(self.target.set, self.fuel.set)
        body.emit_code(self.target.get, i32_const(return_address), Op.I32_NE)
        body.emit_unlikely_branch(_RETURN_LABEL)
        body.emit_code(self.fuel.get, i64_const(0), Op.I64_LT_S)
        body.emit_unlikely_branch(_RETURN_LABEL)

    def emit_assumption_checks(self, assumptions: Mapping[Var, int], variables: VariableCache) -> None:
        """Exit before the step at `target`, unless the VM context of `variables` has the `assumptions`."""
        for variable, value in sorted(assumptions.items()):
            test = i64_const(value) + Op.I64_NE if variable.type is INT else i32_const(value) + Op.I32_NE
            self._body.emit_code(variables.encode_load(variable), test)
            self._body.emit_unlikely_branch(_FAILED_ASSUMPTION_LABEL)

    def _emit_source_store(self, source: int) -> None:
        self._body.emit_code(self._accessor.store_field(ContextField.LAST_ADDRESS, i32_const(source)))
