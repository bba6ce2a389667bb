"""Implements the spec key `require`. Only code that runs in some case counts, so dead code meets nothing."""

from collections.abc import Collection

from tickwork import machines
from tickwork.analysis.components import find_strongly_connected_components
from tickwork.api.program import Program
from tickwork.grading.evaluation import Evaluator
from tickwork.grading.exercise_program import is_in_driver
from tickwork.grading.spec import Spec
from tickwork.isa.assembly import Assembly
from tickwork.syntax.diagnostics import find_user_location, quote

RECURSION = "recursion"


def describe_missing_requirement(spec: Spec, program: Program, evaluator: Evaluator) -> str:
    """Describe the first name in `require` of `spec` that `program` does not use, or return "".

    `evaluator` runs the cases until every name has been seen. If no case halts, the cases' own failures are
    the better explanation.
    """
    missing_names = list(spec.require)
    executed_indices: set[int] = set()
    has_halted = False
    for case in spec.cases:
        if not missing_names:
            return ""
        indices, is_complete = evaluator.find_executed_instructions(case)
        has_halted |= is_complete
        if not indices <= executed_indices:
            executed_indices |= indices
            missing_names = [name for name in missing_names if not _is_used(name, program, executed_indices)]
    if not (missing_names and has_halted):
        return ""
    subject = "recursion" if missing_names[0] == RECURSION else quote(missing_names[0])
    return f"it breaks a rule: this exercise requires {subject}, but the program runs none in any case"


def _is_used(name: str, program: Program, executed_indices: Collection[int]) -> bool:
    """Return whether the instructions of `program` at `executed_indices` meet the requirement `name`."""
    assembly = program.assembly
    spans = {index: assembly.get_source_location(index)[0] for index in executed_indices}
    spans = {index: span for index, span in spans.items() if not is_in_driver(span)}
    if name == RECURSION:
        return _has_recursive_call(assembly, spans.keys())
    mnemonics = machines.get_machine(program.machine).expand_mnemonic(name)
    executed_spans = set(spans.values())
    return any(
        (use.name in mnemonics or use.group == name)
        and find_user_location(use.span, use.call)[0] in executed_spans
        for use in assembly.disassembler.find_uses()
    )


def _has_recursive_call(assembly: Assembly, indices: Collection[int]) -> bool:
    """Return whether the callee of a call among the instructions `indices` of `assembly` leads back to it."""
    control_flow = assembly.control_flow
    edges = control_flow.list_edges()
    local_successors = control_flow.list_successors()
    callees = {}
    for index in indices:
        callee = edges[index].callee
        if callee is None and assembly.address_space is None and index in control_flow.inferred_call_sites:
            callee = next(iter(edges[index].targets), None)
        if callee is not None and callee in indices:
            callees[index] = callee
    graph = {index: [target for target in local_successors[index] if target in indices] for index in indices}
    for index, callee in callees.items():
        graph[index].append(callee)
    return any(
        callees.get(index) in component
        for component in find_strongly_connected_components(graph, graph.__getitem__)
        for index in component
    )
