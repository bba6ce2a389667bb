"""Compiles a loop summary to two Python functions, neither of which has side effects."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tickwork.backends.python.emitter import PythonEmitter
from tickwork.ir.loop_summary import ITERATION_COUNT, LoopEffect, LoopSummary


class CompiledLoopSummary(NamedTuple):
    """The compiled functions of a loop summary. Each takes the list of variable values first."""

    # Returns the number of iterations that can be skipped, or None for an infinite loop.
    count_iterations: Callable[[list[Any]], int | None]
    # Also takes an iteration count. Returns its effect, or None if an integer would exceed the size limit.
    compute_effect: Callable[[list[Any], int], LoopEffect | None]


def compile_loop_summary(summary: LoopSummary) -> CompiledLoopSummary:
    """Compile the trip count and the closed form of `summary`."""
    return CompiledLoopSummary(_compile_trip_count(summary), _compile_closed_form(summary))


def _compile_trip_count(summary: LoopSummary) -> Any:
    """Return `count_iterations` for `summary`. It returns 0 if a precondition fails."""
    emitter = PythonEmitter()
    body = [
        line for action in summary.precondition_actions for line in emitter.emit_action(action, "return 0")
    ]
    body.append(f"return {emitter.emit_expression(summary.trip_count) if summary.trip_count else None}")
    return emitter.compile_function("values", body)


def _compile_closed_form(summary: LoopSummary) -> Any:
    """Return `compute_effect` for `summary`."""
    emitter = PythonEmitter()
    iteration_count = emitter.emit_expression(ITERATION_COUNT)
    body = [
        line for action in summary.closed_form_actions for line in emitter.emit_action(action, "return None")
    ]
    writes = ", ".join(
        f"{variable.slot}: {emitter.emit_expression(value)}" for variable, value in summary.writes
    )
    cost = emitter.emit_expression(summary.cost)
    body.append(f"return {emitter.bind_global(LoopEffect)}({iteration_count}, {cost}, {{{writes}}})")
    return emitter.compile_function(f"values, {iteration_count}", body)
