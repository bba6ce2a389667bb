"""Generates Python source for expressions, actions and writes.

In the source, the variable in slot 3 is the local `v3`, and the temporary `%0` is the local `t0`. The list of
all variable values is the parameter `values`. Actions that use memory, a stream or a limit also need the
parameter `state`. The source accesses attributes of those run-time objects by name.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, assert_never

from tickwork.backends.python.memory import create_access_emitter
from tickwork.backends.python.operands import AnalyzedOperand
from tickwork.ir import nodes
from tickwork.ir.nodes import Expression, StopReason, Var
from tickwork.ir.operations import MAX_COMPACT_INT, OPERAND_NAMES, WORD
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.passes.integer_ranges import Ranges, get_range
from tickwork.runtime.arrays import BOXED
from tickwork.support.integers import LARGE_BITS

# Multiplying any integer by a factor of this size takes about as long as a few additions.
_MAX_SMALL_FACTOR_BITS = 128
_MAX_CACHED_KERNELS = 32


class PythonEmitter:
    """Generates the source of one function, and compiles it."""

    def __init__(self, code: nodes.Code | None = None, rejects_large_operands: bool = False) -> None:
        """Start a function. It can access memory only if it is given the `code` that it is a part of.

        With `rejects_large_operands`, a superlinear operation on large integers is left to the interpreter.
        """
        self._rejects_large_operands = rejects_large_operands
        self._accesses = None if code is None else create_access_emitter(code, self.bind_global)
        self._globals: dict[str, Any] = {"StopReason": StopReason}
        self._used_variables: set[Var] = set()
        self._used_array_slots: set[int] = set()
        # The local for each test that is evaluated once, at the start of the function.
        self._hoisted_tests: dict[str, str] = {}
        # The caller sets these: the variables that the function never writes, and at the current point, the
        # variables that hold integers and the bounds of integers.
        self.invariant_variables: frozenset[Var] = frozenset()
        self.integer_variables: frozenset[Var] = frozenset()
        self.ranges: Ranges = {}

    def compile_function(self, parameters: str, body: Sequence[str]) -> Any:
        """Return a function of `parameters` that loads the variables in use, and runs the lines `body`."""
        loads = [f"v{variable.slot} = values[{variable.slot}]" for variable in sorted(self._used_variables)]
        for slot in sorted(self._used_array_slots):
            loads += f"storage{slot} = values[{slot}]", _emit_storage_load(slot)
        loads += (f"{name} = {test}" for test, name in self._hoisted_tests.items())
        exec("\n    ".join([f"def function({parameters}):", *loads, *body]), self._globals)
        return self._globals["function"]

    def bind_global(self, value: object) -> str:
        """Return a new global name by which the generated source can refer to `value`."""
        name = f"constant{len(self._globals)}"
        self._globals[name] = value
        return name

    def emit_expression(self, expression: Expression) -> str:
        """Return the source of `expression`."""
        match expression:
            case nodes.Const(value):
                return f"({value:#x})" if isinstance(value, int) else self.bind_global(value)
            case Var(_, slot):
                self._used_variables.add(expression)
                return f"v{slot}"
            case nodes.Temp(number):
                return f"t{number}"
            case nodes.Apply(operation, operands):
                sources = map(self.emit_expression if operation.is_native else self._emit_operand, operands)
                if operation.function:
                    return f"{self.bind_global(operation.function)}({', '.join(sources)})"
                return operation.python.format_map(dict(zip(OPERAND_NAMES, sources, strict=False)))
        assert_never(expression)

    def emit_writes(self, writes: Sequence[tuple[Var, Expression]]) -> list[str]:
        """Return the lines that assign `writes` in parallel.

        A parallel assignment builds a tuple, so it is used only for variables that depend on each other.
        """
        emit = self.emit_expression
        pending = dict(writes)
        lines = []
        while len(pending) > 1:
            read_by_others = {
                node
                for variable, value in pending.items()
                for node in nodes.walk_expressions([value])
                if isinstance(node, Var) and node != variable
            }
            independent = [variable for variable in pending if variable not in read_by_others]
            if not independent:
                break
            lines += [f"{emit(variable)} = {emit(pending.pop(variable))}" for variable in independent]
        if pending:
            lines.append(f"{', '.join(map(emit, pending))} = {', '.join(map(emit, pending.values()))}")
        return lines

    def emit_action(self, action: nodes.Action, deoptimize: str) -> list[str]:
        """Return the lines of `action`. `deoptimize` is the statement that aborts the step."""
        emit = self.emit_expression
        match action:
            case nodes.Guard(condition):
                return [f"if not {emit(condition)}: {deoptimize}"]
            case nodes.Let(result, value):
                size_test = self._emit_size_test(value)
                guard = [f"if {size_test}: {deoptimize}"] if size_test else []
                return [*guard, f"{emit(result)} = {emit(value)}"]
            case nodes.GuardedLet(let, conditions, fallback):
                fast_path = [f"    {line}" for line in self.emit_action(let, deoptimize)]
                test = " and ".join(map(emit, conditions))
                return [f"if {test}:", *fast_path, f"else: {emit(let.result)} = {emit(fallback)}"]
            case nodes.ArrayLoad(result, array, index) if array.is_fixed:
                return [f"{emit(result)} = values[{array.slot}].elements[{emit(index)}]"]
            case nodes.ArrayStore(array, index, (value,)) if array.is_fixed:
                return [f"values[{array.slot}].elements[{emit(index)}] = {emit(value)}"]
            case nodes.ArrayLoad():
                return self._emit_array_load(action)
            case nodes.ArrayStore():
                return self._emit_array_store(action, deoptimize)
            case nodes.Load() | nodes.Store():
                return self._emit_memory_access(action, deoptimize)
            case nodes.Read(result, read_format) if read_format is not ReadFormat.NUMBER:
                call = f"state.byte_input.read_word({self.bind_global(read_format)})"
                return [f"if type({emit(result)} := {call}) is StopReason: {deoptimize}"]
            case nodes.Print(value, text, print_format, byte_count) if (
                value and print_format is not PrintFormat.DECIMAL
            ):
                arguments = ", ".join(
                    (
                        self.bind_global(print_format),
                        emit(value),
                        emit(byte_count) if byte_count else "None",
                        self.bind_global(text),
                    )
                )
                return [f"if state.print_formatted({arguments}): {deoptimize}"]
            case nodes.Read(result):
                call = f"state.input.read_buffered_integer({result.type is WORD})"
                return [f"if ({emit(result)} := {call}) is None: {deoptimize}"]
            case nodes.Print(value, text):
                name = self.bind_global(text)
                call = f"write({name})" if value is None else f"write_value({emit(value)}, {name})"
                return [f"if not state.output.{call}: {deoptimize}"]
            case nodes.Log(text, value):
                arguments = f"{self.bind_global(text)}, {emit(value) if value else None}"
                return [f"if not state.log.write_line({arguments}): {deoptimize}"]
            case nodes.HostCall():
                return self._emit_host_call(action, deoptimize)
            case nodes.KernelCall(condition, kernel, arguments):
                function = self.bind_global(_compile_kernel(kernel))
                return [f"if {emit(condition)}: {function}({', '.join(['values', *map(emit, arguments)])})"]
        assert_never(action)

    def emit_statements(self, statements: Sequence[nodes.Statement]) -> list[str]:
        """Return the lines of a kernel's `statements`."""
        lines = []
        for statement in statements:
            if isinstance(statement, nodes.Block):
                keyword = "while" if statement.is_loop else "if"
                lines.append(f"{keyword} {self.emit_expression(statement.condition)}:")
                lines += [f"    {line}" for line in self.emit_statements(statement.body)]
                if statement.else_body:
                    lines += ["else:", *(f"    {line}" for line in self.emit_statements(statement.else_body))]
            else:
                lines += self.emit_action(statement, deoptimize="raise AssertionError")
        return lines or ["pass"]

    def _emit_size_test(self, value: Expression) -> str | None:
        """Return a condition that holds if the operands of `value` are too large, if they can be."""
        if not (isinstance(value, nodes.Apply) and value.operation.is_superlinear):
            return None
        left_range, right_range = (get_range(operand, self.ranges) for operand in value.operands)
        limit_test = value.operation.size_limit_test
        if right_range.is_finite and (left_range.is_finite or not limit_test):
            return None
        left_bits, right_bits = (
            str(operand.value.bit_length())
            if isinstance(operand, nodes.Const) and isinstance(operand.value, int)
            else f"{self.emit_expression(operand)}.bit_length()"
            for operand in value.operands
        )
        if not self._rejects_large_operands:
            return limit_test and limit_test.format(a=left_bits, b=right_bits)
        if limit_test:
            # A large product is allowed if it takes linear time, and the run has reserved its memory.
            product_bits = f"{left_bits} + {right_bits}"
            is_large = f"{left_bits} > {LARGE_BITS} - {right_bits}"
            return (
                f"{is_large} and ({product_bits} > state.integer_memory.max_product_bits"
                f" or min({left_bits}, {right_bits}) > {_MAX_SMALL_FACTOR_BITS})"
            )
        # A quotient or a remainder does not grow, and takes linear time unless the divisor is large.
        return f"{right_bits} > {LARGE_BITS}"

    def _emit_array_load(self, load: nodes.ArrayLoad) -> list[str]:
        """Return the lines of `load`, which compare with the large sentinel only after a faster test."""
        slot = load.array.slot
        self._used_array_slots.add(slot)
        result = self.emit_expression(load.result)
        index = self.emit_expression(load.element_index)
        return [
            f"{result} = elements{slot}[{index}]",
            f"if {result} < {-MAX_COMPACT_INT} and {result} == {BOXED}:"
            f" {result} = storage{slot}.boxed_values[{index}]",
        ]

    def _emit_array_store(self, store: nodes.ArrayStore, deoptimize: str) -> list[str]:
        """Return the lines of `store`, with small integers inline. At a limit they execute `deoptimize`."""
        slot = store.array.slot
        self._used_array_slots.add(slot)
        storage = f"storage{slot}"
        sources = list(map(self._emit_operand, store.values))
        first_index = self.emit_expression(store.element_index)
        lines = []
        for offset, (source, value) in enumerate(zip(sources, store.values, strict=True)):
            index = f"{first_index} + {offset}" if offset else first_index
            inline_store = f"elements{slot}[{index}] = {self.emit_expression(value)}"
            is_compact = f"{source.is_int} and {source.is_compact}"
            if is_compact == "True and True":
                lines.append(f"    {inline_store}")
            else:
                lines.append(f"    if {is_compact}: {inline_store}")
                lines.append(f"    elif not {storage}.store_value({index}, {source}): {deoptimize}")
        return [
            f"if {first_index} + {len(sources)} <= length{slot}:",
            *(lines or ["    pass"]),
            f"elif {storage}.store_values({first_index}, {', '.join(sources)}): {_emit_storage_load(slot)}",
            f"else: {deoptimize}",
        ]

    def _emit_memory_access(self, access: nodes.Load | nodes.Store, deoptimize: str) -> list[str]:
        """Return the lines of `access`, which execute `deoptimize` if it needs the interpreter."""
        assert self._accesses
        address, *values = map(self.emit_expression, nodes.get_operands(access))
        if isinstance(access, nodes.Load):
            results = list(map(self.emit_expression, nodes.get_results(access)))
            return [f"address = {address}", *self._accesses.emit_load(access, results, deoptimize)]
        return [f"address = {address}", *self._accesses.emit_store(access, values, deoptimize)]

    def _emit_host_call(self, call: nodes.HostCall, deoptimize: str) -> list[str]:
        """Return lines that try the fast paths of `call`, then call it, and `deoptimize` if it aborts."""
        result = self.emit_expression(call.result)
        function = self.bind_global(call.function)
        arguments = ", ".join(map(self.emit_expression, call.arguments))
        operands = list(map(self._emit_operand, call.arguments)) if call.fast_paths else []
        constants = getattr(call.function, "fast_path_constants", {})
        names = {name: self.bind_global(value) for name, value in constants.items()}
        cases = [
            f"{test}: {statement}".format(*operands, result=result, **names)
            for test, statement in call.fast_paths
        ]
        cases.append(f"type({result} := {function}({arguments})) is StopReason: {deoptimize}")
        return [f"if {cases[0]}", *(f"elif {case}" for case in cases[1:])]

    def _emit_operand(self, expression: Expression) -> AnalyzedOperand:
        """Return the source of `expression` for a machine's template, with what is known of its value."""
        if isinstance(expression, nodes.Const):
            # The template may use `is`, and Python warns about `is` with a literal.
            source = AnalyzedOperand(self.bind_global(expression.value))
            source.known_type = type(expression.value)
        else:
            source = AnalyzedOperand(self.emit_expression(expression))
            if expression in self.integer_variables or expression in self.ranges:
                source.known_type = int
            elif expression in self.invariant_variables:
                source.hoist_test = self._hoist_test
        source.interval = get_range(expression, self.ranges)
        return source

    def _hoist_test(self, test: str) -> str:
        """Return the name of a local that holds the result of `test`, whose operands are invariant."""
        return self._hoisted_tests.setdefault(test, f"test{len(self._hoisted_tests)}")


@lru_cache(_MAX_CACHED_KERNELS)
def _compile_kernel(kernel: nodes.Kernel) -> object:
    """Return a function that executes `kernel`. It takes the variables' values, and then the arguments."""
    emitter = PythonEmitter()
    parameters = ", ".join(["values", *map(emitter.emit_expression, kernel.parameters)])
    return emitter.compile_function(parameters, emitter.emit_statements(kernel.body))


def _emit_storage_load(slot: int) -> str:
    """Return a line that caches the attributes of the array in `slot`. They change when the array grows."""
    return f"elements{slot} = storage{slot}.elements; length{slot} = storage{slot}.allocated_length"
