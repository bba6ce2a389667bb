"""Inspects the models around the current step. It replays steps that have run before, and then returns."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from tickwork.debugger.history import ExecutionPoint
from tickwork.debugger.line_table import LineTable
from tickwork.debugger.replay import ReplayEngine, Slices
from tickwork.errors import UsageError
from tickwork.isa.dependences import ControlKind, Dependences
from tickwork.models.diagram import Diagram
from tickwork.models.instrument import Models
from tickwork.models.observer import ObservedStep, StepObserver
from tickwork.models.settings import PipelineSettings
from tickwork.models.timeline import CONTEXT_STEPS, Timeline

# The steps up to the current one that a diagram shows by default, and those after it.
_PRECEDING_STEP_COUNT = 6
_FOLLOWING_STEP_COUNT = 3
_MAX_SAMPLE_COUNT = 48


class CountSample(NamedTuple):
    """The counters of the models, by qualified name, after `step_count` steps."""

    step_count: int
    counts: Mapping[str, int]


class ExecutedBranch(NamedTuple):
    """The conditional branch at `instruction_index`, whose step is at `address`."""

    instruction_index: int
    address: int
    dependences: Dependences
    execution_count: int


def _complete_slices[T](slices: Slices[T]) -> None:
    """Run `slices` to their end. A replay never waits for input."""
    for _ in slices:
        pass


class ModelInspector:
    """Reads the models of the run of `engine`. No method changes the current point or the furthest one."""

    def __init__(self, engine: ReplayEngine, line_table: LineTable) -> None:
        """Inspect the run of `engine`, whose program has `line_table`."""
        self._engine = engine
        self._line_table = line_table
        self._dependences_by_address: dict[int, Dependences] = {}
        # The version of the engine's history for which the results below are valid.
        self._history_version = engine.history_version
        self._observed_range = range(0)
        self._observed_steps: list[ObservedStep] = []
        self._samples: dict[int, CountSample] = {}

    @property
    def models(self) -> Models | None:
        """The models of the run, if any is on."""
        return self._engine.instrumented_program.models

    @property
    def pipeline_settings(self) -> PipelineSettings | None:
        """The settings of the pipeline model, if it is on."""
        return self.models.settings.pipeline if self.models else None

    @property
    def values(self) -> Sequence[Any]:
        """The values of the variables at the current step, from which a model reads its state."""
        return self._engine.state.values

    def list_branches(self) -> list[ExecutedBranch]:
        """Return the conditional branches that have run. The profiler must be on."""
        profile = self._engine.execution.create_profile()
        assert profile
        assert self.models
        branches = []
        for index, execution_count in enumerate(profile.counts):
            if not execution_count:
                continue
            address = min(self._line_table.get_addresses([index]))
            if address not in self._dependences_by_address:
                self._dependences_by_address[address] = self.models.analysis.describe_step(address)
            dependences = self._dependences_by_address[address]
            if dependences.control is ControlKind.BRANCH:
                branches.append(ExecutedBranch(index, address, dependences, execution_count))
        return branches

    def create_diagram(self, steps: range | None = None) -> Diagram:
        """Return the diagram of those `steps` that have run, or by default of those near the current one."""
        engine = self._engine
        models = self.models
        if models is None or models.pipeline is None:
            raise UsageError("the pipeline model is off")
        if steps is None:
            first_step = max(1, engine.state.steps + 1 - _PRECEDING_STEP_COUNT)
            steps = range(first_step, engine.state.steps + 1 + _FOLLOWING_STEP_COUNT)
        observed_steps = self.observe_steps(range(steps.start - CONTEXT_STEPS, steps.stop))
        return Diagram(Timeline(engine.assembly, models, observed_steps), steps.start, engine.state.steps)

    def observe_steps(self, steps: range) -> Sequence[ObservedStep]:
        """Return the records of `steps`, without those that have never run. The first step is 1."""
        engine = self._engine
        assert self.models
        self._discard_stale_results()
        steps = range(max(1, steps.start), min(steps.stop, engine.furthest_point.steps + 1))
        if steps and not (steps[0] in self._observed_range and steps[-1] in self._observed_range):
            with self._preserve_position():
                _complete_slices(engine.seek_to(ExecutionPoint.after_steps(steps.start - 1)))
                observer = StepObserver(engine.assembly, self.models, engine.state)
                while engine.state.steps < steps[-1]:
                    start = engine.current_point
                    _complete_slices(engine.execute_step())
                    if engine.current_point == start:
                        break
                    assert engine.state.previous_address is not None
                    observer.record_step(engine.state.previous_address)
            self._observed_range = steps
            self._observed_steps = observer.steps
        return [step for step in self._observed_steps if step.number in steps]

    def sample_counts(self, max_seconds: float) -> tuple[list[CountSample], bool]:
        """Return the counters at regular steps up to the current one, and whether no sample is missing.

        After `max_seconds`, the remaining samples are left to the next call.
        """
        engine = self._engine
        self._discard_stale_results()
        current_sample = self._read_sample()
        # With a power of two as the interval, a run that grows keeps using its earlier samples.
        interval = 1 << (current_sample.step_count // _MAX_SAMPLE_COUNT).bit_length()
        step_counts = range(0, current_sample.step_count, interval)
        if missing_counts := [count for count in step_counts if count not in self._samples]:
            deadline = time.monotonic() + max_seconds
            with self._preserve_position():
                for step_count in missing_counts:
                    _complete_slices(engine.seek_to(ExecutionPoint.after_steps(step_count)))
                    self._samples[step_count] = self._read_sample()
                    if time.monotonic() > deadline:
                        break
        samples = [self._samples[count] for count in step_counts if count in self._samples]
        return [*samples, current_sample], len(samples) == len(step_counts)

    def _read_sample(self) -> CountSample:
        assert self.models
        return CountSample(self._engine.state.steps, self.models.read_counts(self._engine.state.values))

    def _discard_stale_results(self) -> None:
        """Forget the records and samples if the user has changed a value, or the run has been restarted."""
        if self._history_version != self._engine.history_version:
            self._history_version = self._engine.history_version
            self._observed_range = range(0)
            self._samples = {}

    @contextmanager
    def _preserve_position(self) -> Iterator[None]:
        """Return to the current point at the end of this context."""
        engine = self._engine
        termination = engine.termination
        # A run that has terminated may have ended in zero-cost steps.
        point = ExecutionPoint.after_steps(engine.state.steps) if termination else engine.current_point
        try:
            yield
        finally:
            _complete_slices(engine.seek_to(point))
            engine.termination = termination
