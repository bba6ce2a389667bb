"""Describes instructions as a processor sees them, for the cache, predictor and pipeline models.

An optimized step is not enough for that: `xor a a a` reads no variable, and `beq zero zero` has no branch. So
the analysis lifts each instruction again, with operands that the builder cannot fold.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tickwork.ir.builder import build_application
from tickwork.ir.nodes import (
    Apply,
    Branch,
    Const,
    Expression,
    IndirectJump,
    Load,
    Step,
    Store,
    Var,
    walk_expressions,
)
from tickwork.ir.operations import BOOL
from tickwork.isa.values import Value


class ControlKind(Enum):
    """How an instruction selects its successor."""

    NONE = auto()
    BRANCH = auto()
    DIRECT_JUMP = auto()
    INDIRECT_JUMP = auto()


class Dependences(NamedTuple):
    """What one instruction reads, writes and accesses. The zero register is in none of the sets."""

    # The instruction's address, in 32-bit words.
    word_address: int
    # The registers that it computes with, and those that it only stores in memory.
    sources: frozenset[Var] = frozenset()
    stored_sources: frozenset[Var] = frozenset()
    destinations: frozenset[Var] = frozenset()
    # Its memory access. An instruction that updates part of a word counts as a store.
    access: Load | Store | None = None
    control: ControlKind = ControlKind.NONE
    # For a branch: its outcome, in terms of the step's variables, and whether the target is not above it.
    is_taken: Expression = Const(0, BOOL)
    is_backward: bool = False
    # The word address that its label operand names, if it has one.
    target: int | None = None
    # The registers among its operands that it does not write, in the order of its syntax.
    source_operands: Sequence[Var] = ()

    @property
    def is_exception_entry(self) -> bool:
        """Whether the step enters the exception handler in place of running its instruction."""
        return self.control is ControlKind.DIRECT_JUMP and self.target is None


class DependenceAnalysis(ABC):
    """Finds the `Dependences` of a program's steps. A machine that has one supports the models."""

    # Whether the instruction after a branch or jump runs before the target.
    has_delay_slots = False
    # The word addresses of the devices, which bypass the caches.
    uncached_words = range(0)

    def __init__(self, zero_register: Var) -> None:
        self._zero_register = zero_register

    @abstractmethod
    def describe_step(self, address: int) -> Dependences:
        """Return the dependences of the step at `address`, which must have a cost."""

    @abstractmethod
    def find_step_address(self, word_address: int) -> int | None:
        """Return the address of the step for the instruction at `word_address`, or None if there is none."""

    def copy_operand(self, operand: Value) -> Value:
        """Return a copy of the register `operand` that is neither constant nor identical to another."""
        if type(operand) is not Value or isinstance(operand.expression, Apply):
            return operand
        return Value(Var(*(operand.expression if type(operand.expression) is Var else self._zero_register)))

    def analyze_step(
        self,
        step: Step,
        unfolded_step: Step,
        operands: Sequence[Value],
        word_address: int,
        target: int | None,
    ) -> Dependences:
        """Return the dependences of `step`, which is at `word_address`.

        `unfolded_step` is the same instruction, lifted with `operands` from `copy_operand`. `target` is the
        word address that its label operand names, if it has one.
        """
        writes = [
            (variable, value)
            for variable, value in unfolded_step.writes
            if not (variable.transient and isinstance(value, Const))
        ]
        written_identities = {id(variable) for variable, _ in writes}
        source_operands = [
            operand.expression
            for operand in operands
            if isinstance(operand.expression, Var) and id(operand.expression) not in written_identities
        ]
        # A conditional write, which keeps the old value otherwise, does not depend on that value.
        roots = [value for write in writes for value in _list_new_values(*write)]
        roots += unfolded_step._replace(writes=()).get_root_expressions()
        sources = set(_find_variables([*roots, *source_operands]))
        stored_sources = set()
        store = _find_access(unfolded_step)
        if isinstance(store, Store):
            stored_sources = sources - set(_find_variables([store.address]))

        control = ControlKind.NONE
        if target is not None:
            control = ControlKind.BRANCH if sources else ControlKind.DIRECT_JUMP
        elif isinstance(unfolded_step.terminator, IndirectJump):
            control = ControlKind.INDIRECT_JUMP
        zero = {self._zero_register}
        return Dependences(
            word_address=word_address,
            sources=frozenset(sources - stored_sources - zero),
            stored_sources=frozenset(stored_sources - zero),
            destinations=frozenset({variable for variable, _ in writes} - zero),
            access=_find_access(step),
            control=control,
            is_taken=_find_outcome(step, unfolded_step),
            is_backward=target is not None and target <= word_address,
            target=target,
            source_operands=source_operands,
        )


def _find_variables(expressions: Sequence[Expression]) -> Iterator[Var]:
    """Yield the variables in `expressions`."""
    return (node for node in walk_expressions(expressions) if isinstance(node, Var))


def _list_new_values(variable: Var, value: Expression) -> list[Expression]:
    """Return `value`, or its other operands if it selects between `variable` and something else."""
    if isinstance(value, Apply) and value.operation.name == "select":
        return [operand for operand in value.operands if operand != variable]
    return [value]


def _find_access(step: Step) -> Load | Store | None:
    """Return the last memory access of `step`, if any."""
    return next((action for action in reversed(step.actions) if isinstance(action, Load | Store)), None)


def _find_outcome(step: Step, unfolded_step: Step) -> Expression:
    """Return the condition under which `step` is a taken branch, even if folding has removed its branch."""
    if isinstance(step.terminator, Branch):
        return step.terminator.condition
    if isinstance(unfolded_step.terminator, Branch):
        # The condition was folded, so any values of the variables give the same outcome.
        return _substitute_zeros(unfolded_step.terminator.condition)
    return Const(0, BOOL)


def _substitute_zeros(expression: Expression) -> Expression:
    """Return `expression`, folded with 0 in place of each variable."""
    if isinstance(expression, Apply):
        return build_application(expression.operation, tuple(map(_substitute_zeros, expression.operands)))
    return expression if isinstance(expression, Const) else Const(0, expression.type)
