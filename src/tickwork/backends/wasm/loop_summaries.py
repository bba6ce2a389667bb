"""Emits the attempt to skip the iterations of a loop by evaluating its summary."""

from functools import partial

from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import FunctionBody, Op
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.memory import EmitDeoptimization
from tickwork.backends.wasm.steps import StepEmitter
from tickwork.ir.loop_summary import ITERATION_COUNT, LoopSummary
from tickwork.ir.nodes import Guard


def emit_loop_summary(
    summary: LoopSummary,
    body: FunctionBody,
    steps: StepEmitter,
    accessor: ContextAccessor,
    deoptimize: EmitDeoptimization,
) -> None:
    """Emit code into `body` that applies `summary` if its preconditions hold, and then falls through.

    If a value exceeds 64 bits, or the skipped steps exceed their budget, the code exits through `deoptimize`,
    so that Python can apply the summary. `steps` emits the IR, and `accessor` locates the VM context.
    """
    assert summary.trip_count, "native code cannot apply the summary of an infinite loop"
    end_label = object()
    deoptimization_label = object()
    emit_exit = partial(body.emit_branch, deoptimization_label)
    body.begin_block(end_label)
    body.begin_block(deoptimization_label)
    for action in summary.precondition_actions:
        if isinstance(action, Guard):
            body.emit_code(steps.encode_expression(action.condition), Op.I32_EQZ)
            body.emit_branch(end_label, Op.BR_IF)
        else:
            steps.emit_action(action, emit_exit)
    steps.emit_writes([(ITERATION_COUNT, summary.trip_count)])
    for action in summary.closed_form_actions:
        steps.emit_action(action, emit_exit)
    budget = accessor.load_field(ContextField.SKIP_BUDGET, Op.I64_LOAD)
    cost = steps.encode_expression(summary.cost)
    with body.emit_if(cost, budget, Op.I64_GT_S, is_cold=True):
        emit_exit()
    body.emit_code(accessor.store_field(ContextField.SKIP_BUDGET, budget + cost + Op.I64_SUB, Op.I64_STORE))
    steps.emit_writes(summary.writes)
    body.emit_branch(end_label)
    body.end_block(deoptimization_label)
    deoptimize()
    body.end_block(end_label)
