"""Concolic execution of one loop iteration, with polynomials over the initial values as symbolic values.

A symbol is the slot of a variable (`Var.slot`), and stands for its value at the start of the iteration.

Where the path depends on a value, the concrete value decides, and a guard records the outcome. Every method
named `decide_*` does both. Here a guard is a `PathCondition`, and not the IR action `nodes.Guard`.

A word is a signed 32-bit integer. Its polynomial is only congruent to its value modulo 2^32, which suffices
for sums and shifts. Any other use, such as a comparison, needs the exact value from `remove_wraparound`.

`UnsolvableLoopError` abandons the attempt, and the loop is then executed normally. No user sees it.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tickwork.ir import nodes
from tickwork.ir.nodes import Expression, Step, Var
from tickwork.ir.operations import OBJECT, WORD, WORD_MAX, WORD_MIN, Operation, evaluate_operation, to_word
from tickwork.loop_acceleration.polynomial import (
    Number,
    Polynomial,
    UnsolvableLoopError,
    create_constant,
    create_symbol,
)


class Predicate(Enum):
    """What a guard requires of a value: that it is at least 0, equal to 0, or an integer."""

    NONNEGATIVE = auto()
    ZERO = auto()
    # Fractions arise from an inner loop, whose trip count is a distance divided by a stride.
    INTEGRAL = auto()


class PathCondition(NamedTuple):
    """A guard of the path: the polynomial `value` must satisfy `predicate`."""

    predicate: Predicate
    value: Polynomial

    def is_satisfied(self, get_value: Callable[[int], int]) -> bool:
        """Return whether the guard holds. `get_value` returns the value of a symbol."""
        value = self.value.compute_value(get_value)
        if self.predicate is Predicate.INTEGRAL:
            return value.denominator == 1
        return value == 0 if self.predicate is Predicate.ZERO else value >= 0


class PathConditionSet:
    """A set of guards, without those that always hold.

    Of inequalities that differ only in their constant terms, it keeps the strongest: `x - 5 >= 0` replaces
    `x - 3 >= 0`.
    """

    def __init__(self) -> None:
        # The key is the guard itself, without its constant term if it is an inequality.
        self._guards: dict[PathCondition, PathCondition] = {}

    def __iter__(self) -> Iterator[PathCondition]:
        return iter(list(self._guards.values()))

    def add_guard(self, predicate: Predicate, value: Polynomial) -> None:
        """Add the guard that `value` satisfies `predicate`. It must hold for the concrete values."""
        if not value.symbols or (predicate is Predicate.INTEGRAL and value.denominator == 1):
            return
        key = PathCondition(
            predicate, value - value.constant if predicate is Predicate.NONNEGATIVE else value
        )
        if key not in self._guards or value.constant < self._guards[key].value.constant:
            self._guards[key] = PathCondition(predicate, value)


class SymbolicIteration:
    """The effect of the path that has been executed so far, as polynomials over the initial values.

    - `updates` has the current value of each variable that the path has written, by slot.
    - `guards` are the conditions under which an iteration takes this path.
    - `cost` is what the path adds to the run's step count. It is constant unless there is an inner loop.
    """

    def __init__(self, variables: Sequence[Var], get_initial_value: Callable[[int], int]) -> None:
        """Start an empty path over `variables`. `get_initial_value` returns the concrete value of a slot."""
        self.variables = variables
        self.get_initial_value = get_initial_value
        self.updates: dict[int, Polynomial] = {}
        self.guards = PathConditionSet()
        self.cost = Polynomial()
        # Whether an operand was replaced by its concrete value, so that the result holds only for that value.
        self.is_concretized = False

    def execute_step(self, step: Step) -> int:
        """Add the effect of `step`, and return the address of its successor.

        Raise `UnsolvableLoopError` if `step` is impure, fails a `nodes.Guard`, or needs a fallback value.
        """
        temps: dict[int, Polynomial] = {}
        for action in step.actions:
            match action:
                case nodes.Let(result, value):
                    temps[result.number] = self._execute_expression(value, temps)
                case nodes.GuardedLet((result, value), conditions) if self._decide_conditions(
                    conditions, temps
                ):
                    temps[result.number] = self._execute_expression(value, temps)
                case nodes.Guard(condition) if self._decide_conditions([condition], temps):
                    pass
                case _:
                    raise UnsolvableLoopError
        writes = step.writes
        match step.terminator:
            case nodes.Branch(condition, target, not_taken, has_conditional_writes):
                if not self._decide_value(self._execute_expression(condition, temps)):
                    target = not_taken
                    if has_conditional_writes:
                        writes = ()
            case nodes.IndirectJump(computed):
                target = self._decide_value(self.remove_wraparound(self._execute_expression(computed, temps)))
            case _:
                [target] = step.targets
        # The writes are parallel, so all values are computed before the first is assigned.
        self.updates |= {variable.slot: self._execute_expression(value, temps) for variable, value in writes}
        self.cost += step.cost
        return target

    def get_input_slots(self) -> set[int]:
        """Return the slots of the variables whose initial values are read."""
        values = [self.cost, *self.updates.values(), *(guard.value for guard in self.guards)]
        return {slot for value in values for slot in value.symbols}

    def substitute_updates(self, value: Polynomial) -> Polynomial:
        """Rewrite `value`, a polynomial over the current values, as one over the initial values."""
        for slot in value.symbols:
            self.make_update_exact(slot)
        return value.substitute_symbols(self.updates)

    def make_update_exact(self, slot: int) -> None:
        """Make the update of `slot` exact, where it was only correct modulo 2^32."""
        if slot in self.updates and self.variables[slot].type is WORD:
            self.updates[slot] = self.remove_wraparound(self.updates[slot])

    def remove_wraparound(self, word: Polynomial) -> Polynomial:
        """Return the exact value of `word`, by adding the multiple of 2^32 that it concretely needs.

        Two guards require the result to be in the range of a word, so that the same multiple applies.
        """
        # The initial value of a variable is always in range.
        if len(word.symbols) == 1 and word == create_symbol(*word.symbols):
            return word
        value = int(self.evaluate_concretely(word))
        word += to_word(value) - value
        self.decide_at_least(word, WORD_MIN)
        self.decide_at_least(-word, -WORD_MAX)
        return word

    def evaluate_concretely(self, value: Polynomial) -> Number:
        """Return the concrete value of the polynomial `value`."""
        return value.compute_value(self.get_initial_value)

    def decide_at_least(self, value: Polynomial, minimum: int) -> bool:
        """Return whether `value` >= `minimum` concretely, and guard that outcome."""
        holds = self.evaluate_concretely(value) >= minimum
        self.guards.add_guard(Predicate.NONNEGATIVE, value - minimum if holds else -value + (minimum - 1))
        return holds

    def require_guard(self, predicate: Predicate, value: Polynomial) -> None:
        """Guard that `value` satisfies `predicate`, or raise `UnsolvableLoopError` if it does not."""
        if not PathCondition(predicate, value).is_satisfied(self.get_initial_value):
            raise UnsolvableLoopError
        self.guards.add_guard(predicate, value)

    def concretize_value(self, value: Polynomial) -> int:
        """Return the concrete value of `value`, for an operation that is not polynomial.

        Unlike a decision about control flow, this sets `is_concretized`, unless `value` is constant.
        """
        self.is_concretized |= bool(value.symbols)
        return self._decide_value(value)

    def _convert_to_unsigned(self, word: Polynomial) -> Polynomial:
        """Return the unsigned value of the exact, signed `word`, and guard its sign."""
        return word if self.decide_at_least(word, 0) else word + 2**32

    def _decide_conditions(self, conditions: Sequence[Expression], temps: dict[int, Polynomial]) -> bool:
        """Return whether all `conditions` hold concretely, and guard each outcome that is tested."""
        return all(self._decide_value(self._execute_expression(condition, temps)) for condition in conditions)

    def _decide_value(self, value: Polynomial) -> int:
        """Return the concrete value of `value`, and guard that it has this value."""
        concrete = int(self.evaluate_concretely(value))
        self.guards.add_guard(Predicate.ZERO, value - concrete)
        return concrete

    def _execute_expression(self, expression: Expression, temps: dict[int, Polynomial]) -> Polynomial:
        """Return the symbolic value of `expression`. `temps` has those of the temporaries, by number."""
        match expression:
            case nodes.Const(value):
                if not isinstance(value, int):
                    raise UnsolvableLoopError
                return create_constant(value)
            case _ if expression.type is OBJECT or (
                isinstance(expression, nodes.Apply) and not expression.operation.is_native
            ):
                # An operation that is not native is a machine's own, and may work on any Python objects.
                raise UnsolvableLoopError
            case Var(_, slot):
                return self.updates[slot] if slot in self.updates else create_symbol(slot)
            case nodes.Temp(number):
                return temps[number]
            case nodes.Apply(operation, (condition, if_true, if_false)) if operation.name == "select":
                # Evaluating the other operand would add guards that the loop does not depend on.
                is_true = self._decide_value(self._execute_expression(condition, temps))
                return self._execute_expression(if_true if is_true else if_false, temps)
            case nodes.Apply(operation, operands):
                return self._execute_operation(
                    operation, [self._execute_expression(operand, temps) for operand in operands]
                )

    def _execute_operation(self, operation: Operation, operands: list[Polynomial]) -> Polynomial:
        """Return the symbolic result of `operation` on `operands`, and guard each case distinction.

        `ir.operations` defines the operations. A boolean result is the constant 0 or 1.
        """
        # For a unary operation, `b` is the same as `a`.
        a, b = operands[0], operands[-1]
        # These operations do not need the exact value of a word.
        match operation.name:
            case "add":
                return a + b
            case "sub":
                return a - b
            case "mul":
                return a * b
            case "is_int" | "is_none":
                # A solution is applied only if all variables of its loop hold integers.
                return create_constant(int(operation.name == "is_int"))
            case "widen" | "to_word" if operation.operand_types[0] is not WORD:
                # The operand is a boolean, which is already 0 or 1.
                return a
            case "shl":
                return a * (1 << (self.concretize_value(b) % 32))
        operands = [
            self.remove_wraparound(operand) if operand_type is WORD else operand
            for operand, operand_type in zip(operands, operation.operand_types, strict=True)
        ]
        a, b = operands[0], operands[-1]
        match operation.name:
            case "gt":
                outcome = self.decide_at_least(a - b, 1)
            case "ge":
                outcome = self.decide_at_least(a - b, 0)
            case "gt_u" | "ge_u":
                difference = self._convert_to_unsigned(a) - self._convert_to_unsigned(b)
                outcome = self.decide_at_least(difference, 1 if operation.name == "gt_u" else 0)
            case "min":
                return a if self.decide_at_least(b - a, 0) else b
            case "compare":
                if self.decide_at_least(a - b, 1):
                    return create_constant(1)
                return create_constant(0 if self.decide_at_least(a - b, 0) else -1)
            case "eq" | "ne":
                is_equal = not self.decide_at_least(a - b, 1) and self.decide_at_least(a - b, 0)
                outcome = is_equal == (operation.name == "eq")
            case "add_overflows" | "sub_overflows":
                exact = a + b if operation.name == "add_overflows" else a - b
                outcome = not (
                    self.decide_at_least(exact, WORD_MIN) and self.decide_at_least(-exact, -WORD_MAX)
                )
            case _:
                return create_constant(
                    int(evaluate_operation(operation, *map(self.concretize_value, operands)))
                )
        return create_constant(int(outcome))
