"""Finds the static successors of a step, for the entry rule and the control-flow graph."""

from collections import deque

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Apply, Const, Expression, IndirectJump, Step, Var
from tickwork.risc.program import LoadedProgram

# A far call or jump computes its target in at most this many instructions, as in `lui`, `ori` and `jr`.
_MAX_TARGET_INSTRUCTIONS = 3
_MAX_SEARCHED_STEPS = 256


def resolve_targets(program: LoadedProgram, step: Step) -> tuple[int, ...]:
    """Return the targets of `step`, even of an indirect jump to an address that was just computed."""
    origin = program.steps.find_origin(step.address)
    if origin is None or step.is_return or not isinstance(step.terminator, IndirectJump):
        return step.targets
    constants: dict[Expression, Expression] = {}
    index = origin.instruction_index
    for previous_index in range(max(0, index - _MAX_TARGET_INSTRUCTIONS), index):
        previous = program.get_step(program.text.get_step_address(previous_index))
        if previous.targets not in ((previous.address + 1,), (step.address,)):
            constants = {}
            continue
        values = {variable: substitute_constants(value, constants) for variable, value in previous.writes}
        constants = {key: value for key, value in (constants | values).items() if isinstance(value, Const)}
    target = substitute_constants(step.terminator.target, constants)
    is_valid = isinstance(target, Const) and 0 <= target.value < program.text.step_count
    return (target.value,) if is_valid and isinstance(target, Const) else ()


def substitute_constants(expression: Expression, constants: dict[Expression, Expression]) -> Expression:
    """Return `expression`, folded after each variable in `constants` is replaced by its value."""
    if not isinstance(expression, Apply):
        return constants.get(expression, expression)
    operands = [substitute_constants(operand, constants) for operand in expression.operands]
    if expression.operation.is_native and all(isinstance(operand, Const) for operand in operands):
        return apply_operation(expression.operation.name, *operands)
    return expression


def may_read_initial_value(program: LoadedProgram, start_address: int, register: Var) -> bool:
    """Return whether a short path from the step at `start_address` reads `register` before writing it."""
    visited = {start_address}
    worklist = deque(visited)
    while worklist and len(visited) < _MAX_SEARCHED_STEPS:
        step = program.get_step(worklist.popleft())
        if register in step.get_read_variables():
            return True
        if register not in dict(step.writes):
            successors = _find_successors(program, step)
            worklist += successors - visited
            visited |= successors
    return False


def _find_successors(program: LoadedProgram, step: Step) -> set[int]:
    """Return the targets of `step`, and the address to which it returns if it is a call."""
    successors = set(resolve_targets(program, step))
    if step.return_address is not None:
        successors.add(step.return_address)
    return successors


def is_reachable(program: LoadedProgram, start_address: int, target_address: int) -> bool:
    """Return whether a path of static edges leads from the step at `start_address` to `target_address`."""
    visited = {start_address}
    worklist = deque(visited)
    while worklist and target_address not in visited:
        successors = _find_successors(program, program.get_step(worklist.popleft()))
        worklist += successors - visited
        visited |= successors
    return target_address in visited
