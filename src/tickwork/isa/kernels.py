"""Builds kernels: small procedures with branches and loops, which an instrument calls from a step.

As with `Cpu`, the builder's methods run once, on symbolic values. Every tier executes the recorded body.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tickwork.ir import nodes
from tickwork.ir.nodes import Array, Const, Kernel, Temp
from tickwork.ir.operations import BOOL, WORD, Type
from tickwork.isa.values import Value, to_expression


class KernelBuilder:
    """Records the body of one kernel. It may only access fixed arrays."""

    def __init__(self, name: str, parameter_types: Sequence[Type]) -> None:
        self._name = name
        self._temp_count = 0
        self._parameters = tuple(map(self._create_temporary, parameter_types))
        self.parameters = [Value(parameter) for parameter in self._parameters]
        # The statements of the innermost block that is open.
        self._statements: list[nodes.Statement] = []

    def declare_local(self, value: Value | int) -> Value:
        """Return a new local that holds `value`. A Python integer is a word."""
        local = Value(self._create_temporary(to_expression(value, WORD).type))
        self[local] = value
        return local

    def __setitem__(self, local: Value, value: Value | int) -> None:
        """Assign `value` to `local` at once, so that later statements read the new value."""
        assert isinstance(local.expression, Temp)
        self._statements.append(nodes.Let(local.expression, to_expression(value, local.expression.type)))

    def load_element(self, array: Array, index: Value | int) -> Value:
        """Return a new local that holds the element of `array` at `index`."""
        result = self._create_temporary(array.element_type)
        self._statements.append(nodes.ArrayLoad(result, array, to_expression(index, WORD)))
        return Value(result)

    def store_element(self, array: Array, index: Value | int, value: Value | int) -> None:
        """Store `value` in `array` at `index`."""
        element = to_expression(value, array.element_type)
        self._statements.append(nodes.ArrayStore(array, to_expression(index, WORD), (element,)))

    def call_kernel(self, kernel: Kernel, *arguments: Value) -> None:
        """Call `kernel` with `arguments`."""
        expressions = tuple(argument.expression for argument in arguments)
        self._statements.append(nodes.KernelCall(Const(1, BOOL), kernel, expressions))

    @contextmanager
    def execute_if(self, condition: Value, is_cold: bool = False) -> Iterator[None]:
        """Execute the statements of this context only if `condition` holds, which is rare if `is_cold`."""
        with self._record_block() as body:
            yield
        self._statements.append(
            nodes.Block(condition.expression, tuple(body), is_loop=False, is_cold=is_cold)
        )

    @contextmanager
    def execute_otherwise(self) -> Iterator[None]:
        """Execute the statements of this context if the condition of the preceding `execute_if` is false."""
        conditional = self._statements.pop()
        assert isinstance(conditional, nodes.Block)
        with self._record_block() as body:
            yield
        self._statements.append(conditional._replace(else_body=tuple(body)))

    @contextmanager
    def repeat_for_range(self, start: Value | int, count: Value | int) -> Iterator[Value]:
        """Repeat the statements of this context for `count` words from `start`. Yield the current one."""
        index = self.declare_local(start)
        stop = self.declare_local(index + count)
        with self.repeat_while(index != stop):
            yield index
            self[index] = index + 1

    @contextmanager
    def repeat_while(self, condition: Value) -> Iterator[None]:
        """Repeat the statements of this context while `condition`, an expression of locals, holds."""
        with self._record_block() as body:
            yield
        self._statements.append(nodes.Block(condition.expression, tuple(body), is_loop=True))

    def finish(self, is_inline: bool = False) -> Kernel:
        """Return the recorded kernel. A short one should be `is_inline`, because a call spills registers."""
        return Kernel(self._name, self._parameters, tuple(self._statements), is_inline)

    @contextmanager
    def _record_block(self) -> Iterator[list[nodes.Statement]]:
        """Yield a list that receives the statements of this context."""
        enclosing_statements = self._statements
        self._statements = []
        yield self._statements
        self._statements = enclosing_statements

    def _create_temporary(self, temp_type: Type) -> Temp:
        self._temp_count += 1
        return Temp(self._temp_count - 1, temp_type)
