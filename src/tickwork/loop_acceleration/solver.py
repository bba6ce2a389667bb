"""Finds the solution of a loop from one of its iterations."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from tickwork.ir.nodes import Step, Var
from tickwork.loop_acceleration.closed_form import PolynomialClosedForm, find_closed_form
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.loop_acceleration.iteration import PathConditionSet, Predicate, SymbolicIteration
from tickwork.loop_acceleration.polynomial import Polynomial, UnsolvableLoopError, create_symbol
from tickwork.loop_acceleration.recurrence import Recurrence, find_recurrence

Solution = PolynomialClosedForm | Recurrence


def solve_loop(
    header: int, path: Iterable[Step | Solution], variables: Sequence[Var], get_value: Callable[[int], int]
) -> Interruptible[Solution | None]:
    """Return the solution of the loop whose iteration is `path`, which starts and ends at `header`.

    `get_value` returns the value of a slot at the start. An inner loop's solution precedes its header.
    """
    iteration = SymbolicIteration(variables, get_value)
    address = header
    with suppress(UnsolvableLoopError):
        for element in path:
            if not isinstance(element, Step):
                element.apply_to(iteration)
            elif element.address == address:
                address = iteration.execute_step(element)
            else:
                return None
            yield
        if address != header:
            return None
        _eliminate_invariant_variables(iteration)
        _make_guarded_updates_exact(iteration)
        with suppress(UnsolvableLoopError):
            return find_closed_form(iteration)
        return find_recurrence(iteration)
    return None


def _eliminate_invariant_variables(iteration: SymbolicIteration) -> None:
    """Remove the updates of variables that end `iteration` with their initial value.

    An example is a scratch register that is 0 before and after each iteration. A new guard requires that.
    """
    while True:
        iteration.updates = {
            slot: update for slot, update in iteration.updates.items() if update != create_symbol(slot)
        }
        input_slots = iteration.get_input_slots()
        invariants = {
            slot: update
            for slot, update in iteration.updates.items()
            if slot in input_slots
            and update.symbols.isdisjoint(iteration.updates)
            and iteration.evaluate_concretely(update) == iteration.get_initial_value(slot)
        }
        if not invariants:
            return
        _assume_values(iteration, invariants)


def _assume_values(iteration: SymbolicIteration, values: dict[int, Polynomial]) -> None:
    """Substitute `values`, by slot, throughout `iteration`, and guard that the variables have them."""
    old_guards = iteration.guards
    iteration.guards = PathConditionSet()
    for predicate, value in old_guards:
        iteration.guards.add_guard(predicate, value.substitute_symbols(values))
    for slot, value in values.items():
        iteration.guards.add_guard(Predicate.ZERO, create_symbol(slot) - value)
    iteration.updates = {
        slot: update.substitute_symbols(values)
        for slot, update in iteration.updates.items()
        if slot not in values
    }
    iteration.cost = iteration.cost.substitute_symbols(values)


def _make_guarded_updates_exact(iteration: SymbolicIteration) -> None:
    """Remove the wraparound from each update that the next iteration's guards or cost will read."""
    exact_slots: set[int] = set()
    while True:
        worklist = (
            iteration.cost.symbols.union(*(guard.value.symbols for guard in iteration.guards)) - exact_slots
        )
        if not worklist:
            return
        for slot in worklist:
            iteration.make_update_exact(slot)
        exact_slots |= worklist
