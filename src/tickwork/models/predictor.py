"""Static and dynamic predictors of conditional branches."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tickwork.instruments.counters import increment_variable
from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Const, Kernel
from tickwork.ir.operations import BOOL, WORD
from tickwork.isa.dependences import Dependences
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.settings import PredictorSettings
from tickwork.models.storage import Counter, EventCounter, ModelStorage

# For each dynamic kind: the initial and the highest state of an entry. The upper half predicts "taken".
_STATE_RANGES = {"1bit": (0, 1), "2bit": (1, 3), "gshare": (1, 3)}


class Predictor:
    """The predictor with `settings`, whose state is declared in `storage`."""

    name = "predictor"

    def __init__(self, settings: PredictorSettings, storage: ModelStorage) -> None:
        self.settings = settings
        initial_state, self._max_state = _STATE_RANGES.get(settings.kind, (0, 0))
        is_dynamic = settings.kind in _STATE_RANGES
        self._states = (
            storage.add_array("predictor states", [initial_state] * settings.entries) if is_dynamic else None
        )
        self._history = storage.add_variable("branch_history", WORD)
        self._branches = storage.add_variable("branches")
        self._mispredictions = EventCounter(storage, "mispredictions")
        self._instruction_outcomes = storage.add_instruction_array("branch outcomes", WORD)

    @property
    def counters(self) -> dict[str, Counter]:
        """The results, by name."""
        return {"branches": Counter(self._branches), "mispredictions": self._mispredictions.counter}

    def read_instruction_counts(self, values: Sequence[Any]) -> dict[str, list[int]]:
        """Return the mispredictions of each instruction in the profiled run with `values`."""
        return {"mispredictions": self._mispredictions.read_instruction_counts(values)}

    def read_outcomes(self, values: Sequence[Any], index: int) -> int:
        """Return the last 32 outcomes of the branch `index` in a profiled run, with the newest in bit 0."""
        assert self._instruction_outcomes
        outcomes: int = values[self._instruction_outcomes.slot].elements[index]
        return outcomes

    def read_state(self, values: Sequence[Any], word_address: int) -> int | None:
        """Return the state that the branch at `word_address` would use now, or None for a static kind."""
        if self._states is None:
            return None
        history = Value(Const(values[self._history.slot], WORD))
        entry = self._select_entry(word_address, history).expression
        assert isinstance(entry, Const)
        state: int = values[self._states.slot].elements[entry.value]
        return state

    def is_statically_taken(self, branch: Dependences) -> bool:
        """Return whether a static kind of predictor predicts that `branch` is taken."""
        kind = self.settings.kind
        return branch.is_backward if kind == "btfn" else kind == "taken"

    def emit_branch(self, step: StepInstrumenter, branch: Dependences, index: int) -> Value:
        """Make `step`, the instruction `index`, predict `branch`. Return whether it is mispredicted."""
        is_taken = Value(branch.is_taken)
        increment_variable(step, self._branches)
        if outcomes := self._instruction_outcomes:
            step.store_element(outcomes, index, step.load_element(outcomes, index) << 1 | is_taken.as_word())
        if self._states is None:
            is_mispredicted = ~is_taken if self.is_statically_taken(branch) else is_taken
            self._mispredictions.emit_events(step, index, is_mispredicted.as_word())
            return is_mispredicted

        history = Value(self._history)
        entry = self._select_entry(branch.word_address, history)
        state = step.load_element(self._states, entry)
        # A state that is saturated in the direction of the outcome has predicted it, and does not change.
        needs_update = state != is_taken.select(Value(Const(self._max_state, WORD)), 0)
        step.call_kernel(needs_update, self._update_kernel, entry, is_taken, Value(Const(index, WORD)))
        if self.settings.kind == "gshare":
            step[history] = (history << 1 | is_taken.as_word()) & 2**self.settings.history - 1
        return is_taken ^ self._predicts_taken(state)

    @cached_property
    def _update_kernel(self) -> Kernel:
        """The kernel that moves an unsaturated entry towards an outcome, and counts a misprediction."""
        assert self._states
        builder = KernelBuilder("update_predictor", (WORD, BOOL, WORD))
        entry, is_taken, index = builder.parameters
        state = builder.load_element(self._states, entry)
        builder.store_element(self._states, entry, is_taken.select(state + 1, state - 1))
        self._mispredictions.emit_increment(builder, index, is_taken ^ self._predicts_taken(state))
        return builder.finish(is_inline=True)

    def _predicts_taken(self, state: Value) -> Value:
        return state > self._max_state // 2

    def _select_entry(self, word_address: int, history: Value) -> Value:
        """Return the index of the entry for the branch at `word_address`, after the outcomes `history`."""
        entry_count = self.settings.entries
        entry = Value(Const(word_address % entry_count, WORD))
        if self.settings.kind != "gshare":
            return entry
        entry ^= history
        is_power_of_two = entry_count.bit_count() == 1
        return entry & entry_count - 1 if is_power_of_two else entry.remainder(entry_count, is_signed=False)
