"""Runs the WebAssembly back end's passes on IR text."""

from support.ir_text import get_variable, parse_steps

from tickwork.analysis.control_flow import ObservedFlow
from tickwork.backends.profile import ExecutionProfile
from tickwork.backends.wasm.pipeline import build_optimized_region
from tickwork.backends.wasm.region import CompilerInput, FunctionPlan


def optimize_text(
    text, edge_counts=None, misprediction_rates=None, speculated_variables="", plan=None, **changes
):
    """Run the pipeline on the steps in `text` that `plan` lists, by default all of them.

    Each variable has the value 1, which is assumed for the names in `speculated_variables`. `changes` set
    other fields of the compiler's input.
    """
    code = parse_steps(text)
    jump_targets = changes.pop("jump_targets", {})
    inputs = CompilerInput(
        code=code,
        entry_address=0,
        variable_values=dict.fromkeys(code.variables, 1),
        invariant_variables=set(map(get_variable, speculated_variables)),
        max_top_region_pages=4,
        flow=ObservedFlow(jump_targets).add_calls(code.steps),
        loop_summaries=[],
        profile=ExecutionProfile(edge_counts or {}, misprediction_rates or {}, {}),
        boxed_variables=set(),
        unspeculated_loads=set(),
        min_mispredictions_per_step=0.025,
        max_inlined_steps=60,
    )
    plan = plan or FunctionPlan(frozenset(range(len(code))), entries={0})
    return build_optimized_region(inputs._replace(**changes), plan)
