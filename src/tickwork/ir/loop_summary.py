"""Loop summaries: closed forms of loops in the IR, which loop acceleration derives and back ends compile."""

from typing import NamedTuple

from tickwork.ir.nodes import Expression, Guard, Let, Temp, Var, needs_python, walk_expressions
from tickwork.ir.operations import INT

# The number of iterations to skip, which is at least 1. It is the parameter of a summary's closed form.
ITERATION_COUNT = Temp(0, INT)


class LoopSummary(NamedTuple):
    """The effect of many iterations of a loop. Applying it is optional, and never changes the results."""

    # The address of the loop header, where the summary starts and ends.
    header: int
    # The address of the latch, which is the last step of each iteration.
    latch: int
    # Actions that test the preconditions and compute the operands of the trip count.
    precondition_actions: tuple[Let | Guard, ...]
    # If the preconditions hold, the loop runs at least this many iterations. None means an infinite loop.
    trip_count: Expression | None
    # The closed form, in terms of `ITERATION_COUNT`: temporaries, final values, and the number of steps.
    closed_form_actions: tuple[Let, ...]
    writes: tuple[tuple[Var, Expression], ...]
    cost: Expression
    # Every variable that it reads or writes.
    variables: frozenset[Var]

    def needs_python(self) -> bool:
        """Return whether native code cannot apply this summary."""
        if self.trip_count is None:
            return True
        roots = [
            action.condition if isinstance(action, Guard) else action.value
            for action in self.precondition_actions
        ]
        roots += [value for _, value in (*self.closed_form_actions, *self.writes)]
        return any(map(needs_python, walk_expressions([*roots, self.trip_count, self.cost])))


class LoopEffect(NamedTuple):
    """The result of evaluating a loop summary: the iteration count, the step count and new values by slot."""

    iteration_count: int
    cost: int
    values: dict[int, int]
