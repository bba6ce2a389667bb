"""Emits an if-converted hammock, which executes both arms without a branch.

The variables that the hammock writes are saved, the taken arm runs, its results are saved, the old values are
restored, the other arm runs, and a select gives each result. Each arm works on the variables' own locals, so
the state is exact if an arm deoptimizes. An arm's predicate is true if the guest really executes it. Stores
and deoptimizations take effect only under a true predicate.
"""

from collections.abc import Callable
from functools import partial

from tickwork.backends.wasm.encoding import I32, FunctionBody, Local, Op, i64_const
from tickwork.backends.wasm.steps import StepEmitter
from tickwork.ir.nodes import Branch, Step
from tickwork.passes.if_conversion import Arm, Hammock


class HammockEmitter:
    """Emits the hammocks of one function. `pending_fuel` is the cost that is not yet charged to `fuel`."""

    def __init__(
        self, body: FunctionBody, steps: StepEmitter, fuel: Local, emit_side_exit: Callable[[int, int], None]
    ) -> None:
        """Emit into `body` through `steps`. `emit_side_exit` takes the resume address and pending fuel."""
        self._body = body
        self._steps = steps
        self._fuel = fuel
        self._emit_side_exit = emit_side_exit

    def emit_hammock(self, hammock: Hammock, outer_predicate: Local | None, pending_fuel: int) -> int:
        """Emit `hammock`, after the actions of its branch, and return the new `pending_fuel`.

        `outer_predicate` is the predicate of the enclosing arm, if the hammock is nested.
        """
        steps = self._steps
        branch = hammock.branch
        assert isinstance(branch.terminator, Branch)
        is_taken = self._save_in_local(I32, steps.encode_expression(branch.terminator.condition))
        conditional_writes = branch.writes if branch.has_conditional_writes else ()
        if not conditional_writes:
            steps.emit_writes(branch.writes)
        written_variables = sorted(
            {variable for step in (branch, *hammock.walk_steps()) for variable, _ in step.writes}
        )
        state = [self._fuel, *map(steps.get_local, written_variables)]
        and_outer_predicate = b"" if outer_predicate is None else outer_predicate.get + Op.I32_AND
        initial_checks = steps.translator.available
        initial_state = self._copy_locals(state)

        steps.emit_writes(conditional_writes)
        predicate = self._save_in_local(I32, is_taken.get + and_outer_predicate)
        taken_fuel = self._emit_arm(hammock.taken_arm, predicate, pending_fuel)
        taken_state = self._copy_locals(state)

        self._body.emit_parallel_assignment(state, [local.get for local in initial_state])
        steps.translator.available = initial_checks
        predicate = self._save_in_local(I32, is_taken.get + Op.I32_EQZ + and_outer_predicate)
        not_taken_fuel = self._emit_arm(hammock.not_taken_arm, predicate, pending_fuel)

        # The cost that both arms have in common stays pending, and each arm is charged its excess.
        common_fuel = min(taken_fuel, not_taken_fuel)
        for fuel, arm_fuel in ((taken_state[0], taken_fuel), (self._fuel, not_taken_fuel)):
            self._body.emit_code(fuel.get, i64_const(arm_fuel - common_fuel), Op.I64_SUB, fuel.set)
        selects = [
            if_taken.get + if_not_taken.get + is_taken.get + Op.SELECT
            for if_taken, if_not_taken in zip(taken_state, state, strict=True)
        ]
        self._body.emit_parallel_assignment(state, selects)
        steps.translator.available = initial_checks.invalidate_variables(written_variables)
        return common_fuel

    def _emit_arm(self, arm: Arm, predicate: Local, pending_fuel: int) -> int:
        """Emit `arm` under `predicate`, and return the new `pending_fuel`."""
        for item in arm:
            step = item.branch if isinstance(item, Hammock) else item
            deoptimize = partial(self._emit_deoptimization, step, predicate, pending_fuel)
            self._steps.emit_actions(step, deoptimize, predicate)
            pending_fuel += step.cost
            if isinstance(item, Hammock):
                pending_fuel = self.emit_hammock(item, predicate, pending_fuel)
            else:
                self._steps.emit_writes(step.writes)
        return pending_fuel

    def _emit_deoptimization(
        self, step: Step, predicate: Local, pending_fuel: int, prologue: bytes = b""
    ) -> None:
        """Emit code that runs `prologue` and exits before `step`, but only if `predicate` is true."""
        with self._body.emit_if(predicate.get):
            self._body.emit_code(prologue)
            self._emit_side_exit(step.address, pending_fuel)

    def _copy_locals(self, originals: list[Local]) -> list[Local]:
        """Copy each of `originals` to a new local, and return the copies."""
        return [self._save_in_local(original.type, original.get) for original in originals]

    def _save_in_local(self, value_type: bytes, code: bytes) -> Local:
        """Emit `code`, and return a new local of `value_type` that holds its value."""
        local = self._body.add_local(value_type)
        self._body.emit_code(code, local.set)
        return local
