"""Records what single steps did in the models, from the differences of the models' own counters."""

from collections.abc import Mapping
from typing import NamedTuple

from tickwork.ir.nodes import Branch, Const
from tickwork.ir.operations import WORD_MASK
from tickwork.isa.assembly import Assembly
from tickwork.isa.dependences import Dependences
from tickwork.models.cache_content import CacheContent
from tickwork.models.instrument import Models
from tickwork.models.settings import WORD_BYTES
from tickwork.runtime.state import State


class InstructionLabel(NamedTuple):
    """The disassembly of an instruction, and its source line, which is None if it has no source."""

    text: str
    line: int | None = None


class ObservedStep(NamedTuple):
    """One executed instruction. Counters have qualified names, such as `dcache.misses`."""

    # The step count after it.
    number: int
    label: InstructionLabel
    dependences: Dependences
    is_taken: bool
    # The byte address that it loaded from or stored to, if any.
    data_address: int | None
    # That address in the notation of the machine, or else "".
    formatted_data_address: str
    # The new value of each register that it wrote, by name.
    writes: Mapping[str, object]
    counts_before: Mapping[str, int]
    increments: Mapping[str, int]
    # The lines of each cache, by its name.
    contents_before: Mapping[str, CacheContent]

    @property
    def fetch_address(self) -> int:
        """The byte address of the instruction."""
        return self.dependences.word_address * WORD_BYTES


def create_label(assembly: Assembly, address: int) -> InstructionLabel:
    """Return the label of the instruction whose step is at `address` in `assembly`."""
    index = assembly.get_instruction_index(address)
    span, _ = assembly.get_source_location(index)
    text = " ".join(assembly.disassembler.format_instruction(index).split())
    return InstructionLabel(text, None if span.source.is_generated else span.line)


class StepObserver:
    """Collects an `ObservedStep` in `steps` for each instruction that a run with `models` executes."""

    def __init__(self, assembly: Assembly, models: Models, state: State) -> None:
        """Start at the current step of `state`, which is a run of `assembly`."""
        self.steps: list[ObservedStep] = []
        self._assembly = assembly
        self._models = models
        self._state = state
        self._step_count = state.steps
        self._counts = models.read_counts(state.values)
        self._contents = {cache.name: cache.read_content(state.values) for cache in models.caches}

    def record_step(self, address: int) -> None:
        """Record the step at `address`, which has just been executed, unless it is a hidden one."""
        state = self._state
        if state.steps == self._step_count:
            return
        self._step_count = state.steps
        dependences = self._models.analysis.describe_step(address)
        counts = self._models.read_counts(state.values)
        increments = {name: count - self._counts[name] for name, count in counts.items()}
        label = create_label(self._assembly, address)
        if dependences.is_exception_entry:
            label = label._replace(text=f"{label.text} (exception)")
        debug_info = self._assembly.debug_info
        data_address = (state.last_memory_address or 0) & WORD_MASK
        byte_address = data_address if self._assembly.address_space else data_address * WORD_BYTES
        self.steps.append(
            ObservedStep(
                number=state.steps,
                label=label,
                dependences=dependences,
                is_taken=self._is_taken(address, dependences),
                data_address=byte_address if dependences.access else None,
                formatted_data_address=debug_info.format_memory_address(data_address)
                if dependences.access
                else "",
                writes=debug_info.read_writes(address, state.values, state.address) or {},
                counts_before=self._counts,
                increments=increments,
                contents_before=self._contents,
            )
        )
        self._counts = counts
        self._contents = self._contents | {
            cache.name: cache.read_content(state.values)
            for cache in self._models.caches
            if increments[f"{cache.name}.misses"] or increments[f"{cache.name}.writes"]
        }

    def _is_taken(self, address: int, dependences: Dependences) -> bool:
        """Return whether the step at `address`, which has `dependences`, was a taken branch."""
        terminator = self._assembly.get_step(address).terminator
        if isinstance(terminator, Branch):
            return self._state.address == terminator.taken
        return isinstance(dependences.is_taken, Const) and bool(dependences.is_taken.value)
