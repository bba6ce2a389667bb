"""Combines the selected models into one instrumentation pass, and collects their results."""

from collections.abc import Iterator, Sequence
from typing import Any

from tickwork.errors import UsageError
from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Const, IndirectJump, Step, Store
from tickwork.ir.operations import BOOL
from tickwork.isa.assembly import Assembly
from tickwork.isa.dependences import ControlKind
from tickwork.isa.frames import VariableTable
from tickwork.isa.values import Value
from tickwork.models.block_set import RESERVATION_INTERVAL, BlockSets
from tickwork.models.cache import Cache
from tickwork.models.names import CACHE_NAMES
from tickwork.models.pipeline import Pipeline
from tickwork.models.predictor import Predictor
from tickwork.models.settings import ModelSettings, PredictorSettings
from tickwork.models.storage import Counter, ModelStorage

# The results of each model, by the name of the model and then of the result.
type ModelResults = dict[str, dict[str, int | float]]


class Models:
    """The models that `settings` select for `assembly`. Each attribute for a model is None if it is off."""

    def __init__(
        self, assembly: Assembly, variables: VariableTable, settings: ModelSettings, is_profiled: bool
    ) -> None:
        """Add the models' state to `variables`. If `is_profiled`, they also count for each instruction."""
        if assembly.dependence_analysis is None:
            raise UsageError("this machine has no cache, predictor or pipeline models")
        self.settings = settings
        self.analysis = assembly.dependence_analysis
        self._assembly = assembly
        self._storage = storage = ModelStorage(variables, len(assembly.instructions) if is_profiled else None)
        self._seen_blocks = (
            BlockSets(storage, len(CACHE_NAMES)) if settings.dcache or settings.icache else None
        )
        self.l2 = self._create_cache("l2", None)
        self.dcache = self._create_cache("dcache", self.l2)
        self.icache = self._create_cache("icache", self.l2)
        self.caches = [cache for cache in (self.dcache, self.icache, self.l2) if cache]
        self.predictor = Predictor(settings.predictor, storage) if settings.predictor else None
        self.pipeline = None
        # A pipeline without a predictor has one that is not reported.
        self._active_predictor = self.predictor
        if settings.pipeline:
            self._active_predictor = self.predictor or Predictor(PredictorSettings("not-taken"), storage)
            penalties = (cache.counters["misses"] * cache.settings.penalty for cache in self.caches)
            self.pipeline = Pipeline(
                settings.pipeline,
                storage,
                len(assembly.variables),
                self.analysis.has_delay_slots,
                mispredictions=self._active_predictor.counters["mispredictions"],
                memory_stalls=sum(penalties, Counter()),
            )
        # Each model's counters, by the name of the model and then of the counter.
        self.counters = {model.name: model.counters for model in self._iterate_models()}
        # The same counters by the names that expressions use, such as `dcache.misses`.
        self.qualified_counters = {
            f"{model_name}.{name}": counter
            for model_name, counters in self.counters.items()
            for name, counter in counters.items()
        }

    def initialize_values(self, values: list[Any], seed: int) -> None:
        """Store the initial state of the models in `values`. `seed` determines random replacement."""
        self._storage.initialize_values(values)
        if self._seen_blocks:
            self._seen_blocks.initialize_values(values)
        for index, cache in enumerate(self.caches):
            cache.tags.set_seed(values, seed + index)

    def instrument_step(self, step: Step) -> Step:
        """Return `step` with the updates of the models. This must be the last pass that adds actions."""
        if self._seen_blocks and self._needs_reservation(step.address):
            reservation = StepInstrumenter(step)
            self._seen_blocks.reserve_nodes(reservation)
            step = reservation.build_step()
        if not step.cost:
            return step

        instruction = self.analysis.describe_step(step.address)
        index = self._assembly.get_instruction_index(step.address)
        instrumenter = StepInstrumenter(step)
        if self.icache:
            self.icache.emit_fetch(instrumenter, instruction.word_address, index)
        if self.dcache and instruction.access:
            address = Value(instruction.access.address)
            word_address = address >> 2 if self._assembly.address_space else address
            self.dcache.emit_access(instrumenter, word_address, isinstance(instruction.access, Store), index)
        is_mispredicted = Value(Const(0, BOOL))
        if self._active_predictor and instruction.control is ControlKind.BRANCH:
            is_mispredicted = self._active_predictor.emit_branch(instrumenter, instruction, index)
        if self.pipeline:
            self.pipeline.emit_instruction(instrumenter, instruction, is_mispredicted, index)
        return instrumenter.build_step(len(step.actions))

    def read_results(self, values: Sequence[Any]) -> ModelResults:
        """Return the results of the run whose variables have `values`."""
        results: ModelResults = {
            model_name: {name: counter.read_value(values) for name, counter in counters.items()}
            for model_name, counters in self.counters.items()
        }
        if pipeline := results.get("pipeline"):
            pipeline["cpi"] = (
                pipeline["cycles"] / pipeline["instructions"] if pipeline["instructions"] else 0.0
            )
        return results

    def read_counts(self, values: Sequence[Any]) -> dict[str, int]:
        """Return each counter of the run whose variables have `values`, by its qualified name."""
        return {name: counter.read_value(values) for name, counter in self.qualified_counters.items()}

    def read_instruction_counts(self, values: Sequence[Any]) -> dict[str, dict[str, list[int]]]:
        """Return the misses and stalls of each instruction of a profiled run, keyed as in `read_results`."""
        counts = {model.name: model.read_instruction_counts(values) for model in self._iterate_models()}
        if self.pipeline:
            memory_stalls = [0] * len(self._assembly.instructions)
            for cache in self.caches:
                for index, miss_count in enumerate(counts[cache.name]["misses"]):
                    memory_stalls[index] += miss_count * cache.settings.penalty
            counts["pipeline"]["memory_stalls"] = memory_stalls
        return counts

    def _iterate_models(self) -> Iterator[Cache | Predictor | Pipeline]:
        """Yield the models that are on."""
        return (model for model in (*self.caches, self.predictor, self.pipeline) if model)

    def _create_cache(self, name: str, next_level: Cache | None) -> Cache | None:
        """Return the cache `name` in front of `next_level`, or None if it is off."""
        settings = getattr(self.settings, name)
        if settings is None or self._seen_blocks is None:
            return None
        uncached_words = self.analysis.uncached_words if name == "dcache" else range(0)
        return Cache(name, settings, self._storage, self._seen_blocks, next_level, uncached_words)

    def _needs_reservation(self, address: int) -> bool:
        """Return whether the step at `address` must reserve nodes of the block sets.

        It must unless it can only continue forward, within its aligned group of `RESERVATION_INTERVAL` steps.
        """
        step = self._assembly.get_step(address)
        group_end = address - address % RESERVATION_INTERVAL + RESERVATION_INTERVAL
        return isinstance(step.terminator, IndirectJump) or not all(
            address < target < group_end for target in step.targets
        )
