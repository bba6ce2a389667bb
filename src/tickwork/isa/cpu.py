"""The step builder that an instruction's semantics function receives.

The function runs once, on symbolic values, and `Cpu` records its effects as one IR step. By default the step
costs 1, clears all transient flags and falls through to the next address.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from tickwork.ir import nodes
from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Const, Expression, Temp, Var
from tickwork.ir.operations import BOOL, INT, WORD, Type
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.ir.verifier import get_access_type, verify_step
from tickwork.isa.values import Value, to_expression
from tickwork.support.allocation import new_named_tuple

_FALSE = Const(0, BOOL)
_TRUE = Const(1, BOOL)


class Cpu:
    """Records the actions, writes and terminator of one step."""

    def __init__(self, address: int, transients: tuple[Var, ...] = (), quirks: Collection[str] = ()) -> None:
        """Start the step at `address`, which clears the flags `transients`. Semantics may test `quirks`."""
        self.quirks = quirks
        # The amount that the step adds to the step count. Every cycle must contain a step with a cost.
        self.cost = 1
        self._address = address
        self._actions: list[nodes.Action] = []
        self._writes: dict[Var, Expression] = dict(_build_flag_resets(transients)) if transients else {}
        # None means that the step falls through.
        self._terminator: nodes.Terminator | None = None
        self._reads_pc = False
        self._return_address: int | None = None
        self._is_return = False
        self._sanitizer_checks: list[nodes.Guard] = []
        # The number of the temporary that the first action defines.
        self._first_temp = 0
        # The arguments of `only_if`: a condition, and the address to go to if it is false.
        self._predicate: tuple[Expression, int] | None = None

    def __setitem__(self, register: Value, value: Value | int) -> None:
        """Write `value` to `register` at the end of the step. A hardwired register ignores the write."""
        if isinstance(variable := register.expression, Var):
            self._writes[variable] = self._materialize(to_expression(value, variable.type))
        elif not isinstance(variable, Const):
            raise TypeError("only a register can be written")

    @property
    def address(self) -> int:
        """The address of this step. A step that reads it is never copied to another address."""
        self._reads_pc = True
        return self._address

    def require(
        self,
        condition: Value,
        reason: str,
        hint: str | None = None,
        shown: Value | None = None,
        cause: nodes.FaultCause | None = None,
    ) -> None:
        """Fault with `reason`, `hint` and `cause` unless `condition` holds.

        `shown` replaces `{}` in `reason`, and becomes the stop's `reported_value`.
        """
        if condition.expression != _TRUE:
            stop = nodes.StopReason(nodes.Status.FAULT, reason, hint, cause=cause)
            reported_value = None if shown is None else shown.expression
            self._actions.append(nodes.Guard(self._materialize(condition.expression), stop, reported_value))

    def warn_if(self, condition: Value, warning: str, hint: str | None = None) -> None:
        """Make the sanitizer report `warning` and `hint` if `condition` holds. It may only read registers."""
        if condition.expression != _FALSE:
            negation = (condition.as_integer() == 0).expression
            self._sanitizer_checks.append(
                nodes.Guard(negation, nodes.StopReason(nodes.Status.PAUSED, warning, hint))
            )

    def compute_guarded(
        self, conditions: Sequence[Value], compute: Callable[[], Value], otherwise: Value
    ) -> Value:
        """Return the result of `compute()` if all `conditions` hold, and else the fallback `otherwise`.

        `compute` builds a single operation, which is only executed if the conditions hold.
        """
        remaining = tuple([condition.expression for condition in conditions if condition.expression != _TRUE])
        if _FALSE in remaining:
            return otherwise
        value = compute().expression
        if not remaining:
            return Value(self._materialize(value))
        result = self._create_temporary(value.type)
        self._actions.append(nodes.GuardedLet(nodes.Let(result, value), remaining, otherwise.expression))
        return Value(result)

    def bind_temporary(self, value: Value) -> Value:
        """Return `value`, computed once into a temporary, so that expressions that repeat it stay small."""
        expression = self._materialize(value.expression)
        if not isinstance(expression, nodes.Apply):
            return Value(expression)
        result = self._create_temporary(expression.type)
        self._actions.append(nodes.Let(result, expression))
        return Value(result)

    def load_element(self, array: nodes.Array, index: Value | int) -> Value:
        """Return the element of `array` at `index`."""
        result = self._create_temporary(array.element_type)
        self._actions.append(nodes.ArrayLoad(result, array, to_expression(index, WORD)))
        return Value(result)

    def store_elements(self, array: nodes.Array, index: Value, values: Sequence[Value]) -> None:
        """Store `values` in `array` from `index` upward. The old elements there must be dead."""
        expressions = tuple(self._materialize(value.expression) for value in values)
        self._actions.append(nodes.ArrayStore(array, index.expression, expressions))

    def load(
        self, address: Value | int, width: int = 4, is_signed: bool = True, alignment: int | None = None
    ) -> Value:
        """Return the `width` bytes at `address` in guest memory: an `INT` for 8, and otherwise a word.

        `is_signed` selects the extension of 1 or 2 bytes. A byte address must be a multiple of `alignment`,
        which defaults to `width`. Word-addressed memory supports only the defaults.
        """
        pointer = self._materialize(to_expression(address, WORD))
        result = self._create_temporary(get_access_type(width))
        self._actions.append(nodes.Load(result, pointer, None, None, width, is_signed, alignment or width))
        return Value(result)

    def store(
        self, address: Value | int, value: Value | int, width: int = 4, alignment: int | None = None
    ) -> None:
        """Store the lowest `width` bytes of `value` at `address`. `load` describes `alignment`."""
        pointer = self._materialize(to_expression(address, WORD))
        stored = self._materialize(to_expression(value, get_access_type(width)))
        self._actions.append(nodes.Store(pointer, stored, None, width, alignment or width))

    def read(self, result_type: Type, format: ReadFormat = ReadFormat.NUMBER) -> Value:
        """Consume the next value of the input in `format`, and return it as a value of `result_type`."""
        result = self._create_temporary(result_type)
        self._actions.append(nodes.Read(result, format))
        return Value(result)

    def print(
        self,
        text: str,
        number: Value | None = None,
        format: PrintFormat = PrintFormat.DECIMAL,
        byte_count: Value | None = None,
    ) -> None:
        """Write `number` in `format`, if it is given, and then `text` to the output.

        With `PrintFormat.MEMORY`, `number` is the address of `byte_count` bytes, or else of a C string.
        """
        value = None if number is None else self._materialize(number.expression)
        count = None if byte_count is None else byte_count.expression
        self._actions.append(nodes.Print(value, text, format, count))

    def log(self, text: str, number: Value | None = None) -> None:
        """Write a line to the log, with `text` and then `number`, if it is given."""
        self._actions.append(
            nodes.Log(text, None if number is None else self._materialize(number.expression))
        )

    def call_host(self, result_type: Type, function: Callable[..., object], *arguments: Value) -> Value:
        """Return `function(*arguments)` as a value of `result_type`. A stop reason aborts the step."""
        result = self._create_temporary(result_type)
        expressions = tuple([argument.expression for argument in arguments])
        self._actions.append(
            nodes.HostCall(result, function, expressions, getattr(function, "fast_paths", ()))
        )
        return Value(result)

    def branch(self, condition: Value, target: int) -> None:
        """Go to the address `target` if `condition` holds. Otherwise keep the successor recorded so far."""
        if not isinstance(condition.expression, Const):
            previous = self._terminator
            not_taken = previous.target if isinstance(previous, nodes.Goto) else self._address + 1
            self._terminator = nodes.Branch(self._materialize(condition.expression), target, not_taken)
        elif condition.expression.value:
            self.jump(target)

    def only_if(self, condition: Value, otherwise: int) -> None:
        """Predicate the step: unless `condition` holds, write no register and go to `otherwise`."""
        self._predicate = self._materialize(condition.expression), otherwise

    def jump(self, target: Value | int, likely_targets: Sequence[int] = ()) -> None:
        """Go to the address `target`. If that is computed, `likely_targets` are hints for the compiler."""
        address = to_expression(target, WORD)
        if isinstance(address, Const):
            self._terminator = nodes.Goto(address.value)
        else:
            self._terminator = nodes.IndirectJump(address, tuple(likely_targets))

    def call(self, target: Value | int, return_address: int, condition: Value | None = None) -> None:
        """Jump to the procedure at `target`, with the hint that it returns to `return_address`.

        With a `condition`, this is a branch, and `target` must be an `int`. The semantics function itself
        writes the link register.
        """
        if condition is None:
            self.jump(target)
        elif isinstance(target, int):
            self.branch(condition, target)
        else:
            raise TypeError("a conditional call must have a constant target")
        if condition is None or condition.expression != _FALSE:
            self._return_address = return_address

    def return_to(self, target: Value | int) -> None:
        """Jump to `target`, with the hint that it is the return address of the most recent call."""
        self.jump(target)
        self._is_return = isinstance(self._terminator, nodes.IndirectJump)

    def halt(self, reason: str) -> None:
        """End the program normally after this step, with `reason`."""
        self._terminator = nodes.StopReason(nodes.Status.HALTED, reason)

    def hang(self, reason: str) -> None:
        """Block after this step until a limit or an interrupt ends the run, with `reason`."""
        self._terminator = nodes.StopReason(nodes.Status.LIMIT, reason, hangs=True)

    def finish(self) -> nodes.Step:
        """Return the recorded step, or raise a `TypeError` if it is not valid."""
        terminator = self._terminator or new_named_tuple(nodes.Goto, (self._address + 1,))
        if self._predicate:
            if not isinstance(terminator, nodes.Goto):
                raise TypeError("an instruction that calls `only_if` must continue at a constant address")
            condition, not_taken = self._predicate
            terminator = nodes.Branch(condition, terminator.target, not_taken, has_conditional_writes=True)
        step = nodes.Step(
            address=self._address,
            actions=tuple(self._actions),
            writes=tuple(self._writes.items()),
            terminator=terminator,
            cost=self.cost,
            reads_pc=self._reads_pc,
            sanitizer_checks=tuple(self._sanitizer_checks),
            return_address=self._return_address,
            is_return=self._is_return,
        )
        verify_step(step)
        return step

    def _create_temporary(self, result_type: Type) -> Temp:
        """Return the temporary of `result_type` for the action that is appended next."""
        return new_named_tuple(Temp, (self._first_temp + len(self._actions), result_type, True))

    def _materialize(self, expression: Expression) -> Expression:
        """Hoist each operation in `expression` that may deoptimize or be slow into a `Let` action.

        A step can only deoptimize during its actions, so that is where such operations are checked.
        """
        if type(expression) is not nodes.Apply:
            return expression
        operation, operands = expression
        for operand in operands:
            if type(operand) is nodes.Apply:
                expression = nodes.Apply(operation, tuple(map(self._materialize, operands)))
                break
        needs_check = operation.may_overflow_i64 or operation.is_superlinear or operation.may_deoptimize
        if not needs_check or self._is_safe_decrement(expression):
            return expression
        # A result that is used twice, such as a double that is split into two words, is computed once.
        for action in self._actions:
            if type(action) is nodes.Let and action.value == expression:
                return action.result
        result = self._create_temporary(operation.result_type)
        self._actions.append(nodes.Let(result, expression))
        return result

    def _is_safe_decrement(self, expression: nodes.Apply) -> bool:
        """Return whether `expression` is `x - 1` in a step that is predicated on `x > 0`."""
        counter = expression.operands[0]
        if self._predicate is None or self._predicate[0] != apply_operation("gt", counter, Const(0, INT)):
            return False
        return expression == apply_operation("sub", counter, Const(1, INT))


def add_fast_paths[Function](
    *fast_paths: tuple[str, str], **constants: object
) -> Callable[[Function], Function]:
    """Return a decorator that attaches `fast_paths` to a function for `Cpu.call_host`.

    The Python back end inlines them. `ir.nodes.HostCall` describes their format. In them, `{name}` stands for
    the object with that name in `constants`.
    """

    def attach_fast_paths(function: Function) -> Function:
        vars(function).update(fast_paths=fast_paths, fast_path_constants=constants)
        return function

    return attach_fast_paths


@cache
def _build_flag_resets(flags: tuple[Var, ...]) -> dict[Var, Expression]:
    """Return the writes that clear `flags`."""
    return {flag: Const(0, flag.type) for flag in flags}


def relocate_step(step: nodes.Step, address: int, map_target: Callable[[int], int]) -> nodes.Step:
    """Return a copy of `step` at `address`, with `map_target` applied to each static successor."""
    terminator = step.terminator
    if type(terminator) is nodes.Goto:
        terminator = new_named_tuple(nodes.Goto, (map_target(terminator.target),))
    elif type(terminator) is nodes.Branch:
        terminator = nodes.Branch(
            condition=terminator.condition,
            taken=map_target(terminator.taken),
            not_taken=map_target(terminator.not_taken),
            has_conditional_writes=terminator.has_conditional_writes,
        )
    return step.copy_to(address, terminator)
