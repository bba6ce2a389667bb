"""The interpreter. It defines the semantics of a step, and is the slow path of the compiled tiers."""

__lazy_modules__ = ["tickwork.ir.printer"]

from collections.abc import Callable, Sequence
from typing import Any

from tickwork.ir import nodes
from tickwork.ir.nodes import Apply, Const, Expression, Status, Step, StopReason, Var
from tickwork.ir.operations import WORD, compile_template
from tickwork.ir.printer import format_value
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.runtime.arrays import ArrayStorage
from tickwork.runtime.state import State
from tickwork.runtime.stops import INTEGER_TOO_LARGE, create_memory_limit_stop
from tickwork.support.integers import divide_with_remainder, multiply_integers

_MAX_SHOWN_CHARACTERS = 100
_SUPERLINEAR_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "mul": multiply_integers,
    "div": lambda a, b: divide_with_remainder(a, b)[0],
    "mod": lambda a, b: divide_with_remainder(a, b)[1],
}


def interpret_step(step: Step, state: State) -> StopReason | None:
    """Execute `step` on `state`. Return the stop reason of a failed action or of the terminator, if any.

    If an action fails, the step has no effect. If the terminator is a stop reason, the step is completed.
    """
    values = state.values
    temps: dict[int, Any] = {}
    if step.select_variant:
        step = step.select_variant(lambda expression: evaluate_before_step(expression, values))
    if step.actions and (stop := _execute_actions(step, state, temps)):
        return stop

    terminator = step.terminator
    writes = step.writes
    if isinstance(terminator, nodes.Goto):
        target = terminator.target
    elif isinstance(terminator, nodes.Branch):
        if _evaluate_expression(terminator.condition, values, temps):
            target = terminator.taken
        else:
            target = terminator.not_taken
            if terminator.has_conditional_writes:
                writes = ()
    elif isinstance(terminator, nodes.IndirectJump):
        target = _evaluate_expression(terminator.target, values, temps)
    else:
        target = step.address
    # The writes are parallel, so all values are computed before the first is assigned.
    new_values = [(variable.slot, _evaluate_expression(value, values, temps)) for variable, value in writes]
    for slot, value in new_values:
        values[slot] = value
    state.address = target
    state.previous_address = step.address
    state.steps += step.cost
    return terminator if isinstance(terminator, StopReason) else None


def interpret_within_limits(step: Step, state: State) -> StopReason | None:
    """Call `interpret_step`. If the writes of `step` exceed a limit on integers, undo them and stop."""
    integer_memory = state.integer_memory
    if not integer_memory.slots or integer_memory.slots.isdisjoint(
        [variable.slot for variable, _ in step.writes]
    ):
        return interpret_step(step, state)
    old_values = {variable.slot: state.values[variable.slot] for variable, _ in step.writes}
    old_position = state.address, state.previous_address, state.steps
    if stop := interpret_step(step, state):
        return stop
    if stop := integer_memory.check_step(state.values, old_values):
        state.address, state.previous_address, state.steps = old_position
    return stop


def evaluate_before_step(expression: Expression, values: list[Any]) -> Any:
    """Return the value of `expression`, which reads no temporary, given the variables' `values`."""
    return _evaluate_expression(expression, values, {})


def _evaluate_expression(expression: Expression, values: list[Any], temps: dict[int, Any]) -> Any:
    """Return the value of `expression`, given the variables' `values` and the step's `temps`."""
    # A failing `isinstance` looks up `__class__`, which takes several times as long as these comparisons.
    if type(expression) is Var:
        return values[expression.slot]
    if type(expression) is Const:
        return expression.value
    if type(expression) is Apply:
        operation = expression.operation
        operands = expression.operands
        if operation.name == "select":
            # Only the selected operand is evaluated, as the sanitizer generates large expressions.
            condition, if_true, if_false = operands
            return _evaluate_expression(
                if_true if _evaluate_expression(condition, values, temps) else if_false, values, temps
            )
        function = operation.function or compile_template(operation.python, len(operands))
        if len(operands) == 2:
            # The commonest case is faster without an argument list.
            return function(
                _evaluate_expression(operands[0], values, temps),
                _evaluate_expression(operands[1], values, temps),
            )
        return function(*[_evaluate_expression(operand, values, temps) for operand in operands])
    assert type(expression) is nodes.Temp
    return temps[expression.number]


def _execute_actions(step: Step, state: State, temps: dict[int, Any]) -> StopReason | None:
    """Execute the actions of `step`, with their results in `temps`. Return the stop of one that fails."""
    if step.allows_undefined_reads and state.memory.checks_host_reads:
        state.memory.checks_host_reads = False
        try:
            return _execute_actions(step, state, temps)
        finally:
            state.memory.checks_host_reads = True
    for action in step.actions:
        if stop := _execute_action(action, state, temps):
            if any(isinstance(load, nodes.Load) and load.result.number in temps for load in step.actions):
                state.memory.retract_load()
            return stop
    return None


def _execute_statements(statements: Sequence[nodes.Statement], state: State, temps: dict[int, Any]) -> None:
    """Execute the `statements` of a kernel whose locals are `temps`."""
    for statement in statements:
        if not isinstance(statement, nodes.Block):
            _execute_action(statement, state, temps)
        elif statement.is_loop:
            while _evaluate_expression(statement.condition, state.values, temps):
                _execute_statements(statement.body, state, temps)
        elif _evaluate_expression(statement.condition, state.values, temps):
            _execute_statements(statement.body, state, temps)
        else:
            _execute_statements(statement.else_body, state, temps)


def _execute_action(action: nodes.Action, state: State, temps: dict[int, Any]) -> StopReason | None:
    """Execute `action`, and store its result in `temps`. Return a stop if it fails."""

    def evaluate(expression: Expression) -> Any:
        return _evaluate_expression(expression, state.values, temps)

    output = state.output
    value: Any
    match action:
        case nodes.Load():
            state.last_memory_address = evaluate(action.address)
            loaded = state.memory.execute_load(action, state.last_memory_address)
            if isinstance(loaded, StopReason):
                return loaded
            for temp, value in zip(nodes.get_results(action), loaded, strict=True):
                temps[temp.number] = value
            return None
        case nodes.Store():
            operands = list(map(evaluate, nodes.get_operands(action)))
            state.last_memory_address = operands[0]
            return state.memory.execute_store(action, *operands)
        case nodes.Guard(condition, stop, reported_value):
            if evaluate(condition):
                return None
            value = None if reported_value is None else evaluate(reported_value)
            return stop._replace(
                reason=stop.reason.replace("{}", format_value(value)[:_MAX_SHOWN_CHARACTERS]),
                reported_value=value,
            )
        case nodes.Let(result, computed):
            if isinstance(computed, Apply) and (operation := computed.operation).is_superlinear:
                a, b = map(evaluate, computed.operands)
                test = operation.size_limit_test
                if test and compile_template(test, 2)(a.bit_length(), b.bit_length()):
                    return INTEGER_TOO_LARGE
                value = _SUPERLINEAR_OPERATIONS[operation.name](a, b)
            else:
                value = evaluate(computed)
        case nodes.ArrayLoad(result, array, index):
            storage: ArrayStorage = state.values[array.slot]
            value = storage.load_value(evaluate(index))
        case nodes.ArrayStore(array, index, values):
            storage = state.values[array.slot]
            first_index = evaluate(index)
            if storage.store_values(first_index, *map(evaluate, values)):
                return None
            if first_index + len(values) <= array.capacity:
                return create_memory_limit_stop(storage.quota.max_bytes)
            return StopReason(
                Status.LIMIT, f"the {array.name} cannot hold more than {array.capacity:,} values"
            )
        case nodes.GuardedLet(let, conditions, fallback):
            if all(map(evaluate, conditions)):
                return _execute_action(let, state, temps)
            result = let.result
            value = evaluate(fallback)
        case nodes.Read(result, read_format) if read_format is not ReadFormat.NUMBER:
            value = state.byte_input.read_word(read_format)
        case nodes.Print(number, text, print_format, byte_count) if (
            number and print_format is not PrintFormat.DECIMAL
        ):
            return state.print_formatted(
                print_format, evaluate(number), byte_count and evaluate(byte_count), text
            )
        case nodes.Read(result):
            value = state.input.read_integer(result.type is WORD, output.flush)
        case nodes.Print(number, text):
            is_written = output.write(text) if number is None else output.write_value(evaluate(number), text)
            return None if is_written else output.limit_stop
        case nodes.Log(text, number):
            is_written = state.log.write_line(text, None if number is None else evaluate(number))
            return None if is_written else state.log.limit_stop
        case nodes.HostCall(result, function, arguments):
            value = function(*map(evaluate, arguments))
        case nodes.KernelCall(condition, kernel, arguments):
            if evaluate(condition):
                _execute_statements(kernel.body, state, dict(enumerate(map(evaluate, arguments))))
            return None
    temps[result.number] = value
    return value if isinstance(value, StopReason) else None
